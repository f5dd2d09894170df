"""derive solve: from an objective to its derivation and its solver."""

from typing import Annotated

import typer

from derive.cli.code import Output, Portable, Textbook, signatures
from derive.cli.exits import status_of, verdict_of
from derive.cli.terminal import Verbose, progress, say, say_json, show


def solve(
    objective: Annotated[str, typer.Argument(help="In LaTeX or plain text: '||y - X w||^2 + lambda ||w||^2'.")],
    over: Annotated[list[str], typer.Option("--for", metavar="UNKNOWN", help="Repeat it, or use commas: w,b.")],
    given: Annotated[list[str] | None, typer.Option(metavar="FACT", help="A shape or a hypothesis; repeat it.")] = None,
    subject_to: Annotated[
        list[str] | None, typer.Option(metavar="CONSTRAINT", help="A linear equation or inequality.")
    ] = None,
    maximize: Annotated[bool, typer.Option("--maximize", help="Look for a maximum.")] = False,
    output: Output = None,
    textbook: Textbook = False,
    portable: Portable = False,
    verbose: Verbose = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one object.")] = False,
) -> None:
    """Derive the optimum of a convex objective or a Gaussian likelihood, and check each step."""
    import derive
    from derive.codegen import form_of
    from derive.codegen.files import write_generated
    from derive.codegen.source import function_names
    from derive.notation import describe
    from derive.report.json import derivation_json
    from derive.report.terminal import derivation_lines, failure_lines

    form_of(textbook, portable)
    optimise = derive.maximize if maximize else derive.minimize
    try:
        with progress("deriving and checking each step"):
            derivation = optimise(objective, over, given or (), subject_to or ())
    except derive.StepError as error:
        if as_json:
            say_json(error.as_json())
        else:
            show(failure_lines(error.derivation.account, error.headline, error.account))
        raise typer.Exit(status_of([verdict_of(error)])) from None
    # What has no portable form is refused, with or without a file.
    written, source = {}, derive.generate(derivation, textbook, portable) if output or portable else ""
    if output:
        write_generated([(output, source)])
        written = {
            "signature": "; ".join(map(signatures(source).__getitem__, function_names(source, derivation, portable)))
        }
    if as_json:
        say_json(derivation_json(derivation.account) | written)
        return
    show(derivation_lines(derivation.account, verbose))
    say()
    if derivation.conditions:
        what = "closed form" if derivation.problem and derivation.problem.is_solved else "solver"
        say(f"The {what} needs {',  '.join(map(describe, derivation.conditions))}", indent=2)
    say(f"wrote {output}\n  {written['signature']}" if output else "Add -o solver.py to write the solver.")
