"""Confirm a certificate, and say what it proves."""

from contextlib import suppress
from typing import Any

import click

import exactnn as xn
from exactnn.base.errors import InputError, InvalidCertificate
from exactnn.certificates.check import read_certificate
from exactnn.certificates.tables import label_columns
from exactnn.cli.loading import load_networks, load_options
from exactnn.cli.options import json_option, timeout_option
from exactnn.cli.printing import show, show_json
from exactnn.cli.separating import latex_option, proof_option, refuse_two_formats
from exactnn.cli.tables import table_in_full, table_options
from exactnn.runtime.progress import watch


@click.command()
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
    help="Confirm that it is about this network. Give two for a comparison.",
)
@load_options
@click.option(
    "--property", "property_file", metavar="FILE", help="Confirm that it is about this property."
)
@proof_option
@latex_option
@json_option
@timeout_option
def command(
    path: str,
    source: str | None,
    read_table: Any,
    network_files: tuple[str, ...],
    property_file: str | None,
    proof: bool,
    latex: bool,
    as_json: bool,
    timeout: float | None,
    **loading: Any,
) -> None:
    """Confirm a certificate, and say what it proves.

    Exits with 1 if it does not prove its claim, or is not about the files that are given.

    \b
    exactnn check proof.json --table=data.csv --latex
    exactnn check proof.json --network=net.onnx --property=prop.vnnlib
    """
    refuse_two_formats(as_json, proof, latex)
    certificate = read_certificate(path)
    subjects = {
        "network": load_networks(network_files, loading) or None,
        "property": None if property_file is None else xn.load_property(property_file),
    }
    try:
        table = None if source is None else _table(source, read_table, label_columns(certificate))
        with watch("checking", progress=True) as bar:
            proved = xn.check(certificate, table, timeout=timeout, progress=bar.report, **subjects)
    except InvalidCertificate as error:
        if as_json:
            show_json({"valid": False, "reason": str(error)})
        raise InvalidCertificate(f"{path} is not valid: {error}") from error
    if proof or latex:
        click.echo(xn.proof(certificate, table, latex=latex))
    else:
        show(proved, as_json)


def _table(source: str, read_table: Any, labels: list[str]) -> Any:
    """Unless --label says otherwise, the labels are where the proof had them, or else last."""
    if labels:
        with suppress(InputError):
            return table_in_full(source, read_table, label=labels)
    return table_in_full(source, read_table)
