"""Certificates as files. Trees are written and read a step at a time, in bounded memory.

Such a file is one JSON document. Its first line holds the claim, and each later one a bracket or a
step. Any other layout is read whole.
"""

import gzip
import io
import json
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any, NoReturn

from exactnn.base import files
from exactnn.base.errors import InputError, LimitError
from exactnn.base.files import PathLike, as_path, is_gzip, located, parse_json, replacing
from exactnn.base.numerals import check_exponents, excerpt, format_number
from exactnn.base.result import Json

_OPENING = '"stream": true, "trees": [\n'


def write_certificate(
    certificate: Json, path: PathLike, trees: Iterable[Iterable[Any]] | None = None
) -> None:
    """Write a certificate, gzipped if the path ends in .gz. The file appears once it is whole.

    ``trees`` takes the place of the certificate's own. Each is used up before the next is asked
    for. A step may hold Fractions, and must hold an integer of thousands of digits as text.
    """
    trees = certificate.get("trees") if trees is None else trees
    claim = json.dumps({k: v for k, v in certificate.items() if k not in ("trees", "stream")})
    encode = json.JSONEncoder(separators=(",", ":"), default=format_number).encode
    with (
        replacing(path, pack=False) as draft,
        open(draft, "wb") as raw,
        _text(raw, path, "w") as file,
    ):
        if trees is None:
            file.write(claim + "\n")
            return
        file.write(f"{claim[:-1]}, {_OPENING}")
        for index, tree in enumerate(trees):
            file.write(",\n[" if index else "[")
            for place, step in enumerate(tree):
                file.write((",\n" if place else "\n") + encode(step))
            file.write("\n]")
        file.write("\n]}\n")


def read_file(path: PathLike) -> Any:
    """The JSON in a file. If its trees are a stream, they are read when they are asked for."""
    with _opened(path) as (file, _), located(path):
        text = _limited(file.readline(files.MAX_FILE_BYTES + 1), "a line")
        is_stream = text.endswith(_OPENING) and as_path(path).is_file()  # A pipe is read only once.
        if is_stream:
            text += "]}"
        else:
            text = _limited(text + file.read(files.MAX_FILE_BYTES + 1 - len(text)), "the text")
        check_exponents(text)
        data = parse_json(text)
    return data | {"trees": Trees(path)} if is_stream else data


class Trees:
    """The trees of a file. Each pass reads them anew, and takes each as an iterator of steps."""

    def __init__(self, path: PathLike) -> None:
        self._path, self._line = path, 1
        self._raw: IO[bytes] | None = None

    @property
    def share_read(self) -> float:
        if self._raw is None or self._raw.closed:
            return 1.0
        return min(1.0, self._raw.tell() / self._size)

    def __iter__(self) -> Iterator[Iterator[Any]]:
        lines = self._lines()
        next(lines)
        while (line := next(lines)) != "]}":
            if line != "[":
                self._refuse(line)
            yield (steps := self._steps(lines))
            for _ in steps:
                pass
        if line := next(lines):
            self._refuse(line)

    def _lines(self) -> Iterator[str]:
        """Those that are not blank, without their commas, and then empty ones without end."""
        with _opened(self._path) as (file, self._raw), located(self._path):
            self._line, self._size = 0, max(1, as_path(self._path).stat().st_size)
            while line := _limited(file.readline(files.MAX_FILE_BYTES + 1), "a line"):
                self._line += 1
                if line := line.strip(", \t\n"):
                    yield line
        while True:
            yield ""

    def _steps(self, lines: Iterator[str]) -> Iterator[Any]:
        while (line := next(lines)) != "]":
            if len(line) > 1000 and '"' in line:
                check_exponents(line)
            try:
                step, end = _PLAIN.raw_decode(line)
            except (ValueError, RecursionError):
                step, end = self._slowly(line), len(line)
            if end < len(line):
                self._refuse(line)
            yield step

    def _slowly(self, line: str) -> Any:
        try:
            return parse_json(line)
        except InputError:
            self._refuse(line)

    def _refuse(self, line: str) -> NoReturn:
        if not line:
            raise InputError(f"{self._path}: the JSON ends too soon")
        wanted = "a stream has one step or one bracket to a line"
        raise InputError(f"{self._path}: line {self._line}: {wanted}, not {excerpt(line)}")


def _unusual(_: object) -> NoReturn:
    raise ValueError


_PLAIN = json.JSONDecoder(parse_float=_unusual, parse_constant=_unusual, object_hook=_unusual)
"""Reads arrays of short integers and texts at full speed, and leaves the rest to ``parse_json``."""


def _limited(text: str, name: str) -> str:
    if len(text) > files.MAX_FILE_BYTES:
        raise LimitError(f"{name} is past the limit of {files.MAX_FILE_BYTES // 2**20} MiB")
    return text


def _text(raw: Any, path: PathLike, mode: str) -> IO[str]:
    if is_gzip(path):
        raw = gzip.GzipFile("", mode, compresslevel=1, fileobj=raw, mtime=0)
    return io.TextIOWrapper(raw, "utf-8-sig" if mode == "r" else "utf-8")


@contextmanager
def _opened(path: PathLike) -> Iterator[tuple[IO[str], IO[bytes]]]:
    try:
        with open(as_path(path), "rb") as raw, _text(raw, path, "r") as file:
            yield file, raw
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text: save it so, or name it .gz") from error
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', 0) or error}") from error
