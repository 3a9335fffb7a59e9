"""The commands that check a certificate, and that write one for bounds."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import click

import exactnn as xn
from exactnn.base.errors import InputError, InvalidCertificate
from exactnn.base.files import replacing
from exactnn.base.numerals import format_names, format_numbers
from exactnn.base.result import Json
from exactnn.cli.command import Commands
from exactnn.cli.networks import (
    BOX_AND_WHERE,
    GRID_AND_POINTS,
    domain_options,
    finite_domain,
    finite_options,
    load_networks,
    load_options,
    network_options,
    output_option,
    read_domain,
)
from exactnn.cli.options import json_option, timeout_option
from exactnn.cli.parameters import NUMBER, output_file
from exactnn.cli.printing import show, show_either, show_json, wants_json
from exactnn.cli.queries import side_by_side
from exactnn.cli.status import ExitStatus
from exactnn.cli.tables import (
    LAYOUT_KEYS,
    TableReader,
    latex_option,
    proof_option,
    read_points,
    refuse_two_formats,
    table_in_full,
    table_options,
)

topic = Commands()


@topic.command(python="check proof to_lean", guesses="validate certificate")
@click.argument("path", metavar="CERTIFICATE")
@click.option(
    "--table", "source", metavar="FILE", help="Confirm that the proof is about this file."
)
@table_options
@click.option(
    "--network",
    "network_files",
    metavar="FILE",
    multiple=True,
    help="Confirm that it is about this network. Give several for a comparison or a query.",
)
@load_options
@click.option(
    "--property", "property_file", metavar="FILE", help="Confirm that it is about this property."
)
@BOX_AND_WHERE
@GRID_AND_POINTS
@proof_option
@latex_option
@click.option("--lean", type=output_file(), help="Also write the proof here as a Lean 4 theorem.")
@json_option
@timeout_option
def check(
    path: str,
    source: str | None,
    read_table: TableReader,
    network_files: Sequence[str],
    property_file: str | None,
    proof: bool,
    latex: bool,
    lean: Path | None,
    timeout: float | None,
    **given: Any,
) -> None:
    """Confirm a certificate, and say what it proves.

    Exits with 1 if it does not prove its claim, or is not about the files and the domain that are
    given.

    \b
    exactnn check proof.json --table=data.csv --latex
    exactnn check proof.json --network=net.onnx --property=prop.vnnlib
    exactnn check proof.json --network=net.json --box=0:9 --grid=1
    exactnn check proof.json --lean=Claim.lean
    """
    from exactnn.certificates.check import read_certificate
    from exactnn.certificates.markup import as_latex
    from exactnn.runtime.progress import watch

    refuse_two_formats(proof, latex)
    if source is None:  # The options for a table's layout then say how to read --points.
        if read_table.options.keys() - LAYOUT_KEYS:
            raise click.UsageError("--label, --positive and --case go with --table")
        given |= read_table.options
    certificate, networks = read_certificate(path), load_networks(network_files, given)
    try:
        claim = None if property_file is None else xn.load_property(property_file)
        if networks and claim is not None:
            networks = side_by_side(claim, networks)
        options: dict[str, Any] = {"network": networks or None, "property": claim}
        options |= {"domain": _domain(certificate, networks, **given), "timeout": timeout}
        table, notes = (None, []) if source is None else _table(source, read_table, certificate)
        with watch("checking", progress=True) as bar:
            if lean is not None:
                theorem = xn.to_lean(certificate, table, progress=bar.report, **options)
                with replacing(lean) as draft:
                    draft.write_text(theorem, encoding="utf-8")
            if proof or latex:
                text = xn.proof(certificate, table, latex=latex, progress=bar.report, **options)
            else:
                proved = xn.check(certificate, table, progress=bar.report, **options)
    except InvalidCertificate as error:
        if wants_json():
            show_json({"valid": False, "reason": str(error)})
        raise InvalidCertificate(f"{path} is not valid: {error}") from error
    if proof or latex:
        click.echo("\n".join([text, *(f"\n{as_latex([[n]])}" if latex else n for n in notes)]))
    else:
        show(replace(proved, statement="\n".join([proved.statement, *notes])))


def _domain(
    certificate: Json,
    networks: list[xn.Network],
    box: str | None,
    where: Sequence[str],
    grid: Fraction | None,
    points: str | None,
    **layout: Any,
) -> Any:
    """The domain that the user gave, if any. Its axes are the inputs of the certificate's claim."""
    from exactnn.certificates.networks.subjects import domain_axes

    is_given = where or any(option is not None for option in (box, grid, points))
    names = domain_axes(certificate, networks) if is_given else ()
    return finite_domain(read_domain(box, where, names), grid, read_points(points, names, layout))


def _table(source: str, read_table: TableReader, certificate: Json) -> tuple[xn.Table, list[str]]:
    """The table, and notes on how it was read.

    Unless --label says otherwise, the labels are read from the columns where the proof has them.
    If that is not the default column, the question is another one, and a note says so.
    """
    from exactnn.certificates.tables import label_columns

    wanted, own = label_columns(certificate), None
    with suppress(InputError):
        own = table_in_full(source, read_table)
    if wanted and (own is None or list(own.label_columns) != wanted):
        with suppress(InputError):
            table = table_in_full(source, read_table, label=wanted)
            if own is not None and own.label_columns == table.label_columns:
                return table, []
            names = ", ".join(format_names(table.label_columns))
            return table, [f"The labels were read from {names}, where the proof has them."]
    return table_in_full(source, read_table) if own is None else own, []


@topic.command(python="certify_bounds", guesses="certify prove bounds")
@network_options
@domain_options
@finite_options
@output_option
@click.option("--low", type=NUMBER, help="The output is at least this.")
@click.option("--high", type=NUMBER, help="The output is at most this.")
@click.option("--certificate", type=output_file(), required=True, help="Write the proof here.")
@json_option
@timeout_option
def certify_bounds(net: xn.Network, certificate: Path, **given: Any) -> ExitStatus:
    """Write a proof that an output stays within bounds.

    If it does not, this gives such a point, and the exit status is 1.

    Bounds with room to spare have a shorter proof than `exactnn max` writes.

    \b
    exactnn certify-bounds --expr="abs(x)" --box=-1:2 --low=0 --high=5 --certificate=proof.json
    """
    try:
        xn.certify_bounds(net, path=certificate, progress=True, **given)
        point, text = None, "proved: the bounds hold"
    except xn.BoundFails as error:
        point, text = format_numbers(error.counterexample), f"false: {error}"
    show_either({"holds": point is None, "counterexample": point}, text)
    return ExitStatus.ANSWERED if point is None else ExitStatus.CLAIM_FALSE
