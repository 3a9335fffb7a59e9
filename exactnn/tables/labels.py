"""What the label cells of a table mean, which spellings are one label, and which is positive."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from fractions import Fraction
from typing import Literal

import numpy as np

from exactnn.base.errors import InputError
from exactnn.base.numerals import excerpt, format_number, parse_number

Label = Fraction | str
LetterCase = Literal["ignore", "keep"] | None
"""Whether labels such as A and a are one label or two. None asks where it matters."""
Locator = Callable[[int], AbstractContextManager[object]]
"""From the position of a cell, the context that names its place in an error."""

DONT_CARE = -1
"""The code of a label cell that asks for nothing."""

TRUTH_WORDS = {"true": 1, "yes": 1, "false": 0, "no": 0}
DONT_CARE_MARKS = frozenset("-xX*?")

# Only words that are themselves a sign or a truth value. A unit may as well fire on "reject" as on
# "accept", and on "fail" as on "pass".
_POSITIVE_WORDS = frozenset({"true", "yes", "+", "positive", "pos", "on", "t", "y"})
_NEGATIVE_WORDS = frozenset({"false", "no", "-", "negative", "neg", "off", "f", "n"})
_DASHES = str.maketrans("\N{MINUS SIGN}\N{EN DASH}\N{HYPHEN}", "---")


def label_of_text(text: str) -> Label:
    """A number where the text is one, so that 1 and 1.0 are one label; else the text."""
    try:
        return parse_number(text)
    except InputError:
        return text.strip()


def label_text(label: Label) -> str:
    return label if isinstance(label, str) else format_number(label)


def label_number(label: Label) -> Fraction | None:
    """The number that a label stands for, if any: true and yes are 1, false and no are 0."""
    if not isinstance(label, str):
        return label
    return Fraction(TRUTH_WORDS[label.lower()]) if label.lower() in TRUTH_WORDS else None


def list_labels(labels: Sequence[Label]) -> str:
    return ", ".join(map(excerpt, labels[:6])) + (", ..." if len(labels) > 6 else "")


def folded(text: str) -> str:
    """A text without its letter case, its Unicode form, unseen characters and a last full stop."""
    return _normalized(_normalized(text).casefold())


def _normalized(text: str) -> str:
    text = " ".join(text.split())
    if not (text.isascii() and text.isprintable()):
        seen = "".join(one for one in text if unicodedata.category(one) not in ("Cc", "Cf"))
        text = unicodedata.normalize("NFKC", seen).translate(_DASHES).strip()
    return text.removesuffix(".") if text[-2:-1].isalpha() else text


def label_key(label: Label, case: LetterCase = None) -> tuple[bool, Label, str]:
    """Sorts numbers by size, then words by the alphabet. Labels with equal keys are one label."""
    if not isinstance(label, str):
        return False, label, ""
    is_kept = case == "keep" and label.lower() not in TRUTH_WORDS
    return True, folded(label), _normalized(label) if is_kept else ""


def find_class(classes: Sequence[Label], label: Label) -> int | None:
    """The index of the class that a label spells: exactly, or else in the only way that fits."""
    views: list[Callable[[Label], object]] = [lambda one: label_key(one, "keep"), label_key]
    for view in views + [label_number] * (label_number(label) is not None):
        wanted = view(label)
        found = [index for index, one in enumerate(classes) if view(one) == wanted]
        if len(found) == 1:
            return found[0]
    return None


def usual_positive(classes: Sequence[Label]) -> Label | None:
    """Of at most two labels, the one that is positive unless the user says otherwise."""
    if not classes or (len(classes) == 1 and _sign(classes[0]) < 0):
        return None
    return max(reversed(classes), key=_sign)


def is_self_evident(classes: Sequence[Label]) -> bool:
    """Whether two labels themselves show which is positive: numbers, or a pair like + and -."""
    if all(label_number(label) is not None for label in classes):
        return True
    return sorted(map(_sign, classes)) == [-1, 1]


def ask_for_positive(undecided: Sequence[Label]) -> None:
    """Refuse to go on if there are labels of which only the user knows the positive one."""
    if undecided:
        raise InputError(
            f"the answer depends on which label is positive ({list_labels(undecided)}): name it "
            "with --positive=LABEL (in Python, positive= of load_table or Table.of)"
        )


def _sign(label: Label) -> int:
    if isinstance(label, str):
        return (folded(label) in _POSITIVE_WORDS) - (folded(label) in _NEGATIVE_WORDS)
    return 1 if label == 1 else -1 if label in (0, -1) else 0


def encode_labels(
    distinct: Sequence[Label | None],
    positions: np.ndarray,
    case: LetterCase = None,
    at: Locator = nullcontext,
) -> tuple[tuple[Label, ...], np.ndarray]:
    """The sorted classes, and the code of each cell ``distinct[positions[...]]``.

    None asks for nothing. So does a mark such as x or -, unless it stands among other words, as in
    "x" and "o" or "+" and "-", where it names a class. A class keeps its first spelling.
    """
    given = {index: label for index, label in enumerate(distinct) if label is not None}
    numbers = {index: label_number(one) for index, one in given.items() if not _is_mark(one)}
    keys: dict[int, tuple]
    if numbers and all(number is not None for number in numbers.values()):
        keys = {index: (number,) for index, number in numbers.items()}
    else:
        keys = {index: label_key(label, case) for index, label in given.items()}
        if case is None:
            _check_case(given, lambda index: at(int(np.argmax(positions.ravel() == index))))
    classes: list[Label] = []
    codes = np.full(len(distinct), DONT_CARE)
    last = None
    for index in sorted(keys, key=keys.__getitem__):
        if keys[index] != last:
            classes.append(given[index])
            last = keys[index]
        codes[index] = len(classes) - 1
    return tuple(classes), codes[positions]


def _is_mark(label: Label) -> bool:
    return isinstance(label, str) and label.translate(_DASHES) in DONT_CARE_MARKS


def _check_case(labels: dict[int, Label], at: Locator) -> None:
    """Setosa and setosa are one word. A and a, or the genotypes AaBb and AABB, may be two."""
    spellings: dict[Label, dict[str, int]] = defaultdict(dict)
    for index, label in labels.items():
        key = folded(label) if isinstance(label, str) else label
        spellings[key].setdefault(_normalized(label) if isinstance(label, str) else "", index)
    if len(spellings) == 2 and is_self_evident(list(spellings)):
        return
    for key, found in spellings.items():
        if len(found) == 1 or key in TRUTH_WORDS or (len(spellings) > 1 and _is_one_word(found)):
            continue
        first, second, *_ = found
        with at(found[second]):
            raise InputError(
                f"the labels {excerpt(first)} and {excerpt(second)} differ only in case: say with "
                "--case=ignore that they are one label, or with --case=keep that they are two "
                "(in Python, case= of load_table or Table.of)"
            )


def _is_one_word(spellings: Iterable[str]) -> bool:
    """Whether each has three letters or more, and its capitals where a typist would put them."""
    return all(
        sum(map(str.isalpha, text)) >= 3
        and text in (text.lower(), text.upper(), text.capitalize(), text.title())
        for text in spellings
    )
