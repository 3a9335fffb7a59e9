"""Writing regions to a file one by one, in memory that does not grow."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TextIO

from exactnn.base.errors import InputError, Unsupported
from exactnn.base.files import PathLike, replacing, suffix_of
from exactnn.base.numerals import excerpt
from exactnn.base.result import Json
from exactnn.geometry.rounding import require_plane
from exactnn.piecewise.region import Region

_SUFFIXES = (".jsonl", ".geojson")


def save_regions(regions: Iterable[Region], path: PathLike, fields: Sequence[str] = ()) -> int:
    """Write regions as JSON Lines (.jsonl) or GeoJSON (.geojson), and return how many there were.

    Given ``iter_regions``, this keeps none of them. GeoJSON is for bounded regions of two inputs:
    its polygons are rounded to floats, and its properties hold the exact data. ``fields`` keeps
    only some keys of ``Region.to_json``. The file appears only once it is whole.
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
