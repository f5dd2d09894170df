"""derive solve: from an objective to its derivation and its solver."""

from typing import Annotated

import typer

from derive.cli.code import Output, signatures
from derive.cli.exits import status_of, verdict_of
from derive.cli.terminal import progress, say, say_json


def solve(
    objective: Annotated[str, typer.Argument(help="In LaTeX or plain text: '||y - X w||^2 + lambda ||w||^2'.")],
    over: Annotated[list[str], typer.Option("--for", metavar="UNKNOWN", help="Repeat it, or use commas: w,b.")],
    given: Annotated[list[str] | None, typer.Option(metavar="FACT", help="A shape or a hypothesis; repeat it.")] = None,
    subject_to: Annotated[list[str] | None, typer.Option(metavar="EQUATION", help="A linear constraint.")] = None,
    maximize: Annotated[bool, typer.Option("--maximize", help="Look for a maximum.")] = False,
    output: Output = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one object.")] = False,
) -> None:
    """Derive the optimum of a quadratic objective or a Gaussian likelihood, and check each step."""
    import derive
    from derive.cli.report import derivation_json, failure_json, show_conditions, show_derivation, show_failure
    from derive.codegen.files import write_generated

    optimise = derive.maximize if maximize else derive.minimize
    try:
        with progress("deriving and checking each step"):
            derivation = optimise(objective, over, given or (), subject_to or ())
    except derive.StepError as error:
        if as_json:
            say_json(failure_json(error))
        else:
            show_derivation(error.derivation, finished=False)
            show_failure(error)
        raise typer.Exit(status_of([verdict_of(error)])) from None
    written = {}
    if output:
        source = derive.generate(derivation)
        write_generated([(output, source)])
        written = {"signature": signatures(source)["solve"]}
    if as_json:
        say_json(derivation_json(derivation) | written)
        return
    show_derivation(derivation)
    say()
    show_conditions(derivation)
    say(f"wrote {output}\n  {written['signature']}" if output else "Add -o solver.py to write the solver.")
