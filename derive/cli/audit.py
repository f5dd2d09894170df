"""derive audit: property-test anyone's function against a derivation."""

from typing import Annotated

import typer

from derive.cli.exits import status_of
from derive.cli.terminal import progress, say, say_json


def audit(
    target: Annotated[str, typer.Argument(metavar="FILE.py:FUNCTION")],
    against: Annotated[str, typer.Option(metavar="NAME | SCRIPT.py", help="The derivation that it should solve.")],
    role: Annotated[str, typer.Option(help="The derivation's function that it stands for, such as path.")] = "solve",
    digits: Annotated[
        float | None, typer.Option(help="Ask for only this many digits on well-conditioned data, not full stability.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one object.")] = False,
) -> None:
    """Test a function of yours against the exact solution. It takes the parameters of the derivation's solve."""
    from derive.audit.loading import load_function
    from derive.report.terminal import mark
    from derive.testing import audit_solver

    function, name = load_function(target)
    with progress(f"testing {name} against {against}"):
        report = audit_solver(function, against, role=role, digits=digits, name=name)
    if as_json:
        say_json(report.as_json())
    else:
        say(f"{mark(report.verdict)} {report.summary}\n", verdict=report.verdict)
        say("\n".join(report.lines()))
    raise typer.Exit(status_of([report.verdict]))
