"""Reading and writing files, with errors that name the file."""

import gzip
import json
import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

from exactnn.base.errors import InputError, LimitError
from exactnn.base.numerals import check_exponents, excerpt, parse_number

PathLike = str | os.PathLike[str]

MAX_FILE_BYTES = 512 * 2**20
MAX_JSON_VALUES = 2**27
MAX_JSON_OBJECTS = 2**25
"""The most lists, dicts and decimals, each of which takes far more room than its text."""
MAX_LINE_LENGTH = 2**24
"""For the formats that are read a line at a time."""


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put a place (a file, a row, a key) in front of the message of any error about the input."""
    try:
        yield
    except (InputError, LimitError) as error:
        error.args = (f"{place}: {error}",)
        raise


def as_path(given: Any) -> Path:
    """A user's path. ``open`` would take a number for a file descriptor, and close it."""
    if not isinstance(given, str | os.PathLike) or "\0" in str(given):
        raise InputError(f"the path must be text or a Path, not {excerpt(given)}")
    return Path(given)


def _is_gzip(path: PathLike) -> bool:
    return as_path(path).suffix.lower() == ".gz"


def suffix_of(path: PathLike) -> str:
    """The extension that names the format, which stands before any .gz."""
    named = as_path(path)
    return (Path(named.stem) if _is_gzip(named) else named).suffix.lower()


def read_bytes(path: PathLike) -> bytes:
    """The contents of a file, unpacked if its name ends in .gz."""
    try:
        with (gzip.open if _is_gzip(path) else open)(as_path(path), "rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is no gzip file, or a damaged one ({error})") from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if len(data) > MAX_FILE_BYTES:
        unpacked = ", unpacked," * _is_gzip(path)
        raise LimitError(f"{path}{unpacked} is past the limit of {MAX_FILE_BYTES // 2**20} MiB")
    return data


def read_text(path: PathLike) -> str:
    """The text of a UTF-8 file, without its byte-order mark."""
    try:
        text = read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text (byte {error.start}): save it so") from error
    with located(path):
        check_exponents(text)
    return text


def check_marks(text: str, marks: str, limit: int, what: str) -> None:
    """Refuse a text with too many of the marks that part its items, before it is split at them."""
    if len(text) > limit and sum(map(text.count, marks)) > limit:
        raise LimitError(f"it is past the limit of {limit:,} {what}")


def check_line_lengths(text: str) -> None:
    start = 0
    while (stop := start + MAX_LINE_LENGTH + 1) <= len(text):
        start = 1 + max(text.rfind(end, start, stop) for end in "\n\r")
        if not start:
            raise LimitError(f"a line is past the limit of {MAX_LINE_LENGTH:,} characters")


def parse_json(text: str) -> Any:
    """Parse JSON with exact numbers: an int if whole, even as ``2.0``, else a Fraction."""
    check_marks(text, ",", MAX_JSON_VALUES, "values")
    check_marks(text, "[{.", MAX_JSON_OBJECTS, "lists, objects and decimals")
    try:
        return json.loads(
            text,
            parse_float=_exact,
            parse_int=lambda digits: int(digits if len(digits) < 99 else parse_number(digits)),
            parse_constant=parse_number,
            object_pairs_hook=_without_repeats,
        )
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"{place}: {_fault(text, error)}") from error
    except RecursionError as error:
        raise LimitError("the JSON is nested too deeply") from error


def read_json(path: PathLike) -> Any:
    text = read_text(path)
    with located(path):
        return parse_json(text)


def _exact(text: str) -> int | Fraction:
    number = parse_number(text)
    return number.numerator if number.denominator == 1 else number


def _fault(text: str, error: json.JSONDecodeError) -> str:
    found = text[error.pos : error.pos + 20].partition("\n")[0]
    if not found:
        return "the JSON ends too soon" if text.strip() else "the file is empty"
    if found[0] in "]}" and text[: error.pos].rstrip().endswith(","):
        return f"JSON allows no comma before {found[0]}"
    return f"this is not JSON, near {excerpt(found)} ({error.msg})"


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for key, value in pairs:
        if key in result:
            raise InputError(f"the key {excerpt(key)} is given twice")
        result[key] = value
    return result


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Give a path to write to, which takes the place of ``path`` only once it is whole.

    It is then packed, if the name ends in .gz.
    """
    target = as_path(path)
    try:
        if target.exists() and not target.is_file():  # A device or a pipe is not replaced.
            yield target
            return
        target = target.resolve()
        draft = target.with_name(f".{target.stem}.{os.getpid()}{target.suffix}")
        try:
            yield draft
            if _is_gzip(path):
                draft.write_bytes(gzip.compress(draft.read_bytes(), compresslevel=6, mtime=0))
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        if isinstance(error, LimitError | BrokenPipeError):
            raise
        raise InputError(f"cannot write {path}: {error.strerror}") from error


def write_json(data: Any, path: PathLike) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(data) + "\n", encoding="utf-8")
