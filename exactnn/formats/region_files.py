"""Writing regions to a file one by one, in memory that does not grow."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TextIO

from exactnn.base.errors import InputError, Unsupported
from exactnn.base.files import PathLike, replacing, suffix_of
from exactnn.base.numerals import excerpt
from exactnn.base.result import Json
from exactnn.geometry.plane import require_plane
from exactnn.piecewise.regions.region import Region

_SUFFIXES = (".jsonl", ".geojson")


def save_regions(regions: Iterable[Region], path: PathLike, fields: Sequence[str] = ()) -> int:
    """Write regions to a file one by one. The file appears only once it is whole.

    Parameters
    ----------
    regions : iterable of Region
        Given `iter_regions`, none of them is kept in memory.
    path : path
        A .jsonl file gets one region on each line. A .geojson file is for bounded regions of two
        inputs. Its polygons are rounded to floats, and are null where a region is too thin for
        them. Its properties hold the exact data.
    fields : sequence of str, optional
        Only these keys of `Region.to_json`, which is faster. By default all.

    Returns
    -------
    int
        The number of regions.

    Examples
    --------
    >>> import exactnn as xn
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     xn.save_regions(xn.iter_regions(xn.puzzles.star()), Path(folder, "star.jsonl"))
    32
    """
    suffix, regions = suffix_of(path), _checked(regions)
    if suffix not in _SUFFIXES:
        raise InputError(f"{path}: a file of regions must end in {' or '.join(_SUFFIXES)}")
    with replacing(path) as draft, open(draft, "w", encoding="utf-8", newline="\n") as file:
        if suffix == ".jsonl":
            count = _write_each(file, (region.to_json(fields) for region in regions), "\n")
            file.write("\n" if count else "")
        else:
            file.write('{"type":"FeatureCollection","features":[\n')
            count = _write_each(file, (_feature(region, fields) for region in regions), ",\n")
            file.write("\n]}\n")
    return count


def _checked(regions: Any) -> Iterator[Region]:
    for region in regions if isinstance(regions, Iterable) else [regions]:
        if not isinstance(region, Region):
            raise InputError(f"expected regions, as iter_regions gives, not {excerpt(region)}")
        yield region


def _write_each(file: TextIO, records: Iterator[Json], between: str) -> int:
    count, encode = 0, json.JSONEncoder(separators=(",", ":")).encode
    for count, record in enumerate(records, 1):
        file.write(between * (count > 1) + encode(record))
    return count


def _feature(region: Region, fields: Sequence[str]) -> Json:
    """A region too thin for floats keeps its place, with no geometry."""
    require_plane(region.network.input_count, "GeoJSON")
    if region.rays:
        raise Unsupported("GeoJSON cannot hold an unbounded region: give a bounded domain")
    shape: Any = region.polyhedron.to_shapely()
    geometry = None if shape.is_empty else shape.__geo_interface__
    return {"type": "Feature", "geometry": geometry, "properties": region.to_json(fields)}
