"""The files of the verification competition (VNN-COMP): VNN-LIB properties, and results."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from fractions import Fraction

from exactnn.base.arguments import check_choice
from exactnn.base.errors import ExactNNError, InputError, LimitError, Unsupported
from exactnn.base.files import (
    PathLike,
    check_marks,
    located,
    read_json,
    read_text,
    replacing,
    suffix_of,
)
from exactnn.base.memory import collector_paused
from exactnn.base.numerals import excerpt, parse_number
from exactnn.formats.exporting import as_decimal
from exactnn.formats.vnnlib2 import parse_query
from exactnn.formats.vnnlib_terms import OPERATORS, Assertions, Value, conditions
from exactnn.network.builder import Form, of_node
from exactnn.network.expressions.operations import joined
from exactnn.properties.property import Property
from exactnn.properties.query import Query

MAX_NESTING = 10_000
"""The most brackets that may be open at once."""

MAX_CHARACTERS = 2**27
MAX_WORDS = 20_000_000
"""The most opening brackets, spaces and line ends of a file."""

_TOKEN = re.compile(
    r"\(assert \((?P<side>[<>])= (?P<bounded>X_[0-9]+) "
    r"(?P<end>-?[0-9]{1,99}(?:\.[0-9]{0,99})?(?:[eE][-+]?[0-9]{1,3})?)\)\)"
    r"|\(declare-const (?P<declared>[XY]_[0-9]+) Real\)"
    r"|;[^\r\n]*|[()]|\"[^\"]*\"|\|[^|]*\||[^\s();]+"
)
"""The two commands that fill large files are each one token, in their usual spelling."""
_VARIABLE = re.compile(r"([XY])_([0-9]{1,9})")
_IGNORED = ("set-logic", "set-info", "set-option", "check-sat", "get-model", "exit")
_RESULTS = ("sat", "unsat", "timeout", "unknown", "error")
_VERSION_2 = re.compile(r"(?:\s|;[^\r\n]*+)*+\(\s*(?:vnnlib-version|declare-network)")


def load_property(path: PathLike) -> Property:
    """Read a property from a file. Numbers are exact: 0.1 is 1/10.

    Parameters
    ----------
    path : path
        A .json file that holds `Property.to_json`, or with any other extension, VNN-LIB. A further
        .gz means gzip. The assertions describe the counterexamples. In VNN-LIB 1.0 the inputs are
        X_0, X_1, ... and the outputs Y_0, Y_1, .... VNN-LIB 2.0 needs the extra ``vnnlib``. Its
        tensors are read row by row, and its floats of any width range over the reals.

    Returns
    -------
    Property
        It holds of a network if no input meets all the assertions. If the file declares several
        networks, `verify` takes them all.

    Raises
    ------
    InputError
        If the file is malformed or is not linear. The message gives the line.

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


@collector_paused()
def parse_vnnlib(text: str) -> Property:
    """Read the text of a VNN-LIB file of either version.

    >>> parse_vnnlib("(declare-const X_0 Real) (declare-const Y_0 Real) (assert (> Y_0 (- 1)))")
    No input is a counterexample:
      X in (-inf, inf) with
        Y_0 > -1
    """
    if len(text) > MAX_CHARACTERS:
        raise LimitError(f"it is past the limit of {MAX_CHARACTERS:,} characters")
    check_marks(text, "( \t\n", MAX_WORDS, "words")
    if _VERSION_2.match(text):
        return parse_query(text)
    reader = _VnnlibReader(text)
    try:
        reader.read()
    except ExactNNError:
        with located(f"line {len((text[: reader.offset] + '.').splitlines())}"):
            raise
    if not reader.assertions:
        raise InputError("there is no assertion")
    input_count, output_count = (_declared_count(reader.nodes, letter) for letter in "XY")
    return Property(input_count, output_count or None, reader.assertions.cases(input_count))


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
        self.assertions = Assertions()
        self._is_asked = False
        self._tokens = _TOKEN.finditer(text)
        self._words = self._scan()

    def _scan(self) -> Iterator[str]:
        for match in self._tokens:
            if match[0][0] != ";":
                self.offset = match.start()
                yield match[0]

    def read(self) -> None:
        for match in self._tokens:
            word, self.offset = match[0], match.start()
            if match["bounded"]:
                self._check_not_asked()
                end = Fraction(*Decimal(match["end"]).as_integer_ratio())
                self.assertions.add_bound(self._node(match["bounded"]), match["side"] == ">", end)
            elif match["declared"]:
                self._declare(match["declared"])
            elif word == "(":
                try:
                    self._command(next(self._words))
                except StopIteration:
                    self.offset = match.start()
                    raise InputError("this bracket is never closed") from None
            elif word[0] != ";":
                raise InputError(f"expected a command in brackets, but found {excerpt(word)}")

    def _check_not_asked(self) -> None:
        if self._is_asked:
            raise InputError("an assertion after check-sat or exit is no part of the question")

    def _command(self, name: str) -> None:
        self._is_asked |= name in ("check-sat", "exit")
        if name == "assert":
            self._check_not_asked()
            self.assertions.formulas += conditions(name, [self._term()])
            self._expect(")")
        elif name in ("declare-const", "declare-fun"):
            self._declare(next(self._words))
            for word in ("(", ")") * (name == "declare-fun") + ("Real", ")"):
                self._expect(word)
        elif name in _IGNORED:
            depth = 1
            while depth:
                depth += {"(": 1, ")": -1}.get(next(self._words), 0)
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

    def _term(self) -> Value:
        unfinished: list[tuple[str, list[Value]]] = []
        while True:
            word = next(self._words)
            if word == "(":
                if (operator := next(self._words)) not in OPERATORS:
                    raise Unsupported(
                        f"{excerpt(operator)} is not among the operators {' '.join(OPERATORS)}"
                    )
                if len(unfinished) == MAX_NESTING:
                    raise LimitError(f"brackets are nested past the limit of {MAX_NESTING:,}")
                unfinished.append((operator, []))
                continue
            if word == ")" and unfinished:
                operator, operands = unfinished.pop()
                value = OPERATORS[operator](operator, operands)
            else:
                value = self._atom(word)
            if not unfinished:
                return value
            unfinished[-1][1].append(value)

    def _atom(self, word: str) -> Value:
        if word in ("true", "false"):
            return joined("and" if word == "true" else "or", [])
        return of_node(self._node(word)) if word[0].isalpha() else Form({}, parse_number(word))

    def _node(self, name: str) -> int:
        if name not in self.nodes:
            raise InputError(f"{excerpt(name)} is neither declared nor a finite number")
        return self.nodes[name]


def result_text(
    result: str, x: Sequence[Fraction] = (), y: Sequence[Fraction] = (), of: Property | None = None
) -> str:
    """The verdict on the first line, and after "sat" the counterexample's inputs and outputs.

    The format has decimals only. One that ends, as every float does, is written in full; any other
    number is rounded to 20 digits. The result ``of`` a VNN-LIB 2.0 query lists each declared
    tensor, with a line for each entry.

    >>> print(result_text("sat", [Fraction(1, 8)], [Fraction(-1, 3)]), end="")
    sat
    ((X_0 0.125)
     (Y_0 -0.33333333333333333333))
    """
    check_choice(result, "the result", _RESULTS)
    if result != "sat":
        return result + "\n"
    if isinstance(of, Query):
        lines = ["sat"]
        for variable, values in of.assignment(x, y):
            lines += [str(variable), *(f"{as_decimal(value):f}" for value in values)]
        return "\n".join(lines) + "\n"
    pairs = [
        f"({letter}_{index} {as_decimal(value):f})"
        for letter, values in (("X", x), ("Y", y))
        for index, value in enumerate(values)
    ]
    return "sat\n(" + "\n ".join(pairs) + ")\n"


def write_result(
    path: PathLike,
    result: str,
    x: Sequence[Fraction] = (),
    y: Sequence[Fraction] = (),
    of: Property | None = None,
) -> None:
    text = result_text(result, x, y, of)
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")
