"""derive prove: the verdict on one claim."""

from typing import Annotated

import typer

from derive.cli.exits import status_of
from derive.cli.terminal import say_json, show


def prove(
    claim: Annotated[str, typer.Argument(help="In LaTeX or plain text: '(AB)^T = B^T A^T'.")],
    given: Annotated[list[str] | None, typer.Option(metavar="FACT", help="A shape or a hypothesis; repeat it.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one object, with the certificate.")] = False,
) -> None:
    """Prove a claim for all sizes and show the working, or refute it with an exact counterexample."""
    import derive
    from derive.report.json import account_json, working_json
    from derive.report.terminal import claim_lines

    verdict = derive.prove(claim, given or ())
    if as_json:
        say_json(
            account_json(account := verdict.account()) | working_json(account) | {"certificate": verdict.certificate}
        )
    else:
        show(claim_lines(verdict.account()))
    raise typer.Exit(status_of([verdict.verdict]))
