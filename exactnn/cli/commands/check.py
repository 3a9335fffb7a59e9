"""Confirm a certificate, and say what it proves."""

import functools
from contextlib import suppress
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import click

import exactnn as xn
from exactnn.base.errors import InputError, InvalidCertificate
from exactnn.base.numerals import format_names
from exactnn.base.result import Json
from exactnn.certificates.check import read_certificate
from exactnn.certificates.markup import as_latex
from exactnn.certificates.networks.subjects import domain_axes
from exactnn.certificates.tables import label_columns
from exactnn.cli.finite import finite_options
from exactnn.cli.loading import load_networks, load_options
from exactnn.cli.options import Command, domain_options, json_option, timeout_option
from exactnn.cli.printing import show, show_json
from exactnn.cli.separating import latex_option, proof_option, refuse_two_formats
from exactnn.cli.tables import table_in_full, table_options
from exactnn.runtime.progress import watch

_DOMAIN = ("box", "where", "grid", "points_file")
_LABELS = ("label", "positive", "case")
_LAYOUT = ("ignore", "header", "decimal")
"""These say how to read ``--table`` and ``--points`` alike."""


def _with_certificate(command: Command) -> Command:
    """Pass ``certificate`` and ``networks``, and as ``net`` the inputs of a domain."""

    @functools.wraps(command)
    def with_certificate(path: str, network_files: tuple[str, ...], **given: Any) -> None:
        refuse_two_formats(given["as_json"], given["proof"], given["latex"])
        typed = click.get_current_context().params
        if given["source"] is None and any(typed[key] not in (None, ()) for key in _LABELS):
            raise click.UsageError("--label, --positive and --case go with --table")
        if given["source"] is not None:
            typed = dict.fromkeys(_LAYOUT) | {"ignore": ()}
        given |= {key: typed[key] for key in _LAYOUT}
        certificate, networks = read_certificate(path), load_networks(network_files, given)
        try:
            has_domain = any(given[key] not in (None, ()) for key in _DOMAIN)
            net = SimpleNamespace(
                input_names=domain_axes(certificate, networks) if has_domain else ()
            )
            command(certificate=certificate, networks=networks, net=net, **given)
        except InvalidCertificate as error:
            if given["as_json"]:
                show_json({"valid": False, "reason": str(error)})
            raise InvalidCertificate(f"{path} is not valid: {error}") from error

    return with_certificate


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
@_with_certificate
@domain_options
@finite_options
@proof_option
@latex_option
@json_option
@timeout_option
def command(
    certificate: Json,
    source: str | None,
    read_table: Any,
    networks: list[Any],
    net: Any,
    property_file: str | None,
    proof: bool,
    latex: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """Confirm a certificate, and say what it proves.

    Exits with 1 if it does not prove its claim, or is not about the files and the domain that are
    given.

    \b
    exactnn check proof.json --table=data.csv --latex
    exactnn check proof.json --network=net.onnx --property=prop.vnnlib
    exactnn check proof.json --network=net.json --box=0:9 --grid=1
    """
    given["network"] = networks or None
    given["property"] = None if property_file is None else xn.load_property(property_file)
    table, notes = (None, []) if source is None else _table(source, read_table, certificate)
    with watch("checking", progress=True) as bar:
        if proof or latex:
            text = xn.proof(certificate, table, latex=latex, progress=bar.report, **given)
        else:
            proved = xn.check(certificate, table, progress=bar.report, **given)
    if proof or latex:
        click.echo("\n".join([text, *(f"\n{as_latex([[n]])}" if latex else n for n in notes)]))
    else:
        show(replace(proved, statement="\n".join([proved.statement, *notes])), as_json)


command.params = list({each.name: each for each in command.params}.values())  # _LAYOUT came twice.


def _table(source: str, read_table: Any, certificate: Json) -> tuple[Any, list[str]]:
    """Unless --label says otherwise, the labels are where the proof had them, or else last.

    A proof that chooses another column than the user's changes the question, so that is said.
    """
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
