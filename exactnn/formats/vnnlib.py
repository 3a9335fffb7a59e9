"""The files of the verification competition (VNN-COMP): VNN-LIB 1.0 properties, and results."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import reduce

from exactnn.base.arguments import check_choice
from exactnn.base.errors import ExactNNError, InputError, LimitError, Unsupported
from exactnn.base.files import PathLike, located, read_json, read_text, replacing, suffix_of
from exactnn.base.numerals import excerpt, parse_number
from exactnn.formats.exporting import as_decimal
from exactnn.geometry.sets import Box
from exactnn.network.builder import Form, of_node
from exactnn.network.expressions.operations import joined, over, times
from exactnn.properties.constraint import Formula, compared
from exactnn.properties.property import Property

MAX_NESTING = 10_000
"""The most brackets that may be open at once."""

_TOKEN = re.compile(r";[^\r\n]*|[()]|\"[^\"]*\"|\|[^|]*\||[^\s();]+")
_VARIABLE = re.compile(r"([XY])_([0-9]{1,9})")
_IGNORED = ("set-logic", "set-info", "set-option", "check-sat", "get-model", "exit")
_RESULTS = ("sat", "unsat", "timeout", "unknown", "error")
_VERSION_2 = ("vnnlib-version", "declare-network")

_Value = Form | Formula


def load_property(path: PathLike) -> Property:
    """Read a property from a file. Numbers are exact: 0.1 is 1/10.

    Parameters
    ----------
    path : path
        A .json file that holds `Property.to_json`, or with any other extension, VNN-LIB 1.0. Its
        assertions describe the counterexamples, in the inputs X_0, X_1, ... and the outputs Y_0,
        Y_1, ....

    Returns
    -------
    Property
        It holds of a network if no input meets all the assertions.

    Raises
    ------
    InputError
        If the file is malformed, is not linear, or is VNN-LIB 2.0. The message gives the line.

    See Also
    --------
    verify : Prove a property, or find a counterexample.

    Examples
    --------
    >>> import exactnn as xn
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> text = "(declare-const X_0 Real) (declare-const Y_0 Real) (assert (< Y_0 0))"
    >>> with TemporaryDirectory() as folder:
    ...     _ = Path(folder, "p.vnnlib").write_text(text)
    ...     never_negative = xn.load_property(Path(folder, "p.vnnlib"))
    >>> xn.verify(xn.Network.from_expression("abs(x)"), never_negative)
    proved: the property holds
    """
    if suffix_of(path) == ".json":
        data = read_json(path)
        with located(path):
            return Property.from_json(data)
    text = read_text(path)
    with located(path):
        return parse_vnnlib(text)


def parse_vnnlib(text: str) -> Property:
    """Read the text of a VNN-LIB 1.0 file.

    >>> parse_vnnlib("(declare-const X_0 Real) (declare-const Y_0 Real) (assert (> Y_0 (- 1)))")
    No input is a counterexample:
      X in (-inf, inf) with
        Y_0 > -1
    """
    reader = _VnnlibReader(text)
    try:
        reader.read()
    except ExactNNError:
        with located(f"line {len((text[: reader.offset] + '.').splitlines())}"):
            raise
    if not reader.assertions:
        raise InputError("there is no assertion")
    input_count, output_count = (_declared_count(reader.nodes, letter) for letter in "XY")
    space = Box([(None, None)] * input_count)
    return Property.of_formula(joined("and", reader.assertions), space, output_count or None)


def _declared_count(nodes: dict[str, int], letter: str) -> int:
    indices = {max(node, ~node) for name, node in nodes.items() if name[0] == letter}
    if missing := set(range(max(len(indices), letter == "X"))) - indices:
        raise InputError(f"{letter}_{min(missing)} is not declared")
    return len(indices)


class _VnnlibReader:
    """Evaluates each term as its bracket closes, with a stack of its own in place of recursion."""

    def __init__(self, text: str) -> None:
        self.offset = 0
        """Where an error raised now would be."""
        self.nodes: dict[str, int] = {}
        """The variables by name: X_k has the number k, and Y_k has ~k."""
        self._names: dict[int, str] = {}
        self.assertions: list[Formula] = []
        self._is_asked = False
        self._words = self._scan(text)

    def _scan(self, text: str) -> Iterator[str]:
        for match in _TOKEN.finditer(text):
            if match[0][0] != ";":
                self.offset = match.start()
                yield match[0]

    def read(self) -> None:
        for word in self._words:
            if word != "(":
                raise InputError(f"expected a command in brackets, but found {excerpt(word)}")
            start = self.offset
            try:
                self._command(next(self._words))
            except StopIteration:
                self.offset = start
                raise InputError("this bracket is never closed") from None

    def _command(self, name: str) -> None:
        self._is_asked |= name in ("check-sat", "exit")
        if name == "assert":
            if self._is_asked:
                raise InputError("an assertion after check-sat or exit is no part of the question")
            self.assertions.append(_conditions(name, [self._term()])[0])
            self._expect(")")
        elif name in ("declare-const", "declare-fun"):
            self._declare(next(self._words))
            for word in ("(", ")") * (name == "declare-fun") + ("Real", ")"):
                self._expect(word)
        elif name in _IGNORED:
            depth = 1
            while depth:
                depth += {"(": 1, ")": -1}.get(next(self._words), 0)
        elif name in _VERSION_2:
            raise Unsupported("this is VNN-LIB 2.0, and only 1.0 can be read")
        else:
            raise Unsupported(f"the command {excerpt(name)} is not part of VNN-LIB 1.0")

    def _expect(self, wanted: str) -> None:
        if (word := next(self._words)) != wanted:
            raise InputError(f"expected {wanted!r}, but found {excerpt(word)}")

    def _declare(self, name: str) -> None:
        match = _VARIABLE.fullmatch(name)
        if match is None:
            raise InputError(f"{excerpt(name)} is no input X_0, X_1, ... or output Y_0, Y_1, ...")
        node = int(match[2]) if match[1] == "X" else ~int(match[2])
        if (earlier := self._names.setdefault(node, name)) != name:
            raise InputError(f"{name} and {earlier} are two variables with one number")
        self.nodes[name] = node

    def _term(self) -> _Value:
        unfinished: list[tuple[str, list[_Value]]] = []
        while True:
            word = next(self._words)
            if word == "(":
                if (operator := next(self._words)) not in _OPERATORS:
                    raise Unsupported(
                        f"{excerpt(operator)} is not among the operators {' '.join(_OPERATORS)}"
                    )
                if len(unfinished) == MAX_NESTING:
                    raise LimitError(f"brackets are nested past the limit of {MAX_NESTING:,}")
                unfinished.append((operator, []))
                continue
            if word == ")" and unfinished:
                operator, operands = unfinished.pop()
                value = _OPERATORS[operator](operator, operands)
            else:
                value = self._atom(word)
            if not unfinished:
                return value
            unfinished[-1][1].append(value)

    def _atom(self, word: str) -> _Value:
        if word in self.nodes:
            return of_node(self.nodes[word])
        if word in ("true", "false"):
            return joined("and" if word == "true" else "or", [])
        if word[0].isalpha():
            raise InputError(f"{excerpt(word)} is neither declared nor a finite number")
        return Form({}, parse_number(word))


def _numbers(operator: str, operands: Sequence[_Value], least: int) -> list[Form]:
    forms = [operand for operand in operands if isinstance(operand, Form)]
    if len(forms) < max(len(operands), least):
        raise InputError(f"{operator!r} takes {least} or more numbers, and no condition")
    return forms


def _conditions(operator: str, operands: Sequence[_Value]) -> list[Formula]:
    formulas = [operand for operand in operands if not isinstance(operand, Form)]
    if len(formulas) < len(operands):
        raise InputError(f"{operator!r} takes conditions, but is given a number")
    return formulas


def _connective(operator: str, operands: list[_Value]) -> Formula:
    parts = _conditions(operator, operands)
    if operator == "not" and len(parts) != 1:
        raise InputError("'not' takes one condition")
    if operator != "=>":
        return joined(operator, parts)
    if len(parts) < 2:
        raise InputError("'=>' takes 2 or more conditions")
    return joined("or", [joined("not", [joined("and", parts[:-1])]), parts[-1]])


def _comparison(operator: str, operands: list[_Value]) -> Formula:
    return compared(operator, _numbers(operator, operands, 2))


def _arithmetic(operator: str, operands: list[_Value]) -> Form:
    first, *rest = _numbers(operator, operands, 2 if operator == "/" else 1)
    if operator in "*/":
        return reduce(times if operator == "*" else over, rest, first)
    for form in rest:
        first.absorb(form, 1 if operator == "+" else -1)
    return -first if operator == "-" and not rest else first


_OPERATORS: dict[str, Callable[[str, list[_Value]], _Value]] = {
    **dict.fromkeys(["and", "or", "not", "=>"], _connective),
    **dict.fromkeys(["<=", "<", ">=", ">", "="], _comparison),
    **dict.fromkeys("+-*/", _arithmetic),
}


def result_text(result: str, x: Sequence[Fraction] = (), y: Sequence[Fraction] = ()) -> str:
    """The verdict on the first line, and after "sat" the counterexample's inputs and outputs.

    The format has decimals only. One that ends, as every float does, is written in full; any other
    number is rounded to 20 digits.

    >>> print(result_text("sat", [Fraction(1, 8)], [Fraction(-1, 3)]), end="")
    sat
    ((X_0 0.125)
     (Y_0 -0.33333333333333333333))
    """
    check_choice(result, "the result", _RESULTS)
    if result != "sat":
        return result + "\n"
    pairs = [
        f"({letter}_{index} {as_decimal(value):f})"
        for letter, values in (("X", x), ("Y", y))
        for index, value in enumerate(values)
    ]
    return "sat\n(" + "\n ".join(pairs) + ")\n"


def write_result(
    path: PathLike, result: str, x: Sequence[Fraction] = (), y: Sequence[Fraction] = ()
) -> None:
    text = result_text(result, x, y)
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")
