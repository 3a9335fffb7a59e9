"""Runs a command in this process, as the shell would."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass

from exactnn.cli.main import main
from exactnn.cli.status import ExitStatus


@dataclass(frozen=True)
class Run:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def run(*arguments, may_fail=False):
    """``run("max", path, "--json").json["value"]``. An unexpected failure fails the test."""
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        status = main([str(argument) for argument in arguments])
    assert may_fail or status != ExitStatus.FAILED, err.getvalue()
    return Run(status, out.getvalue(), err.getvalue())
