"""derive code: the solver of a derivation, and its tests."""

import ast
from pathlib import Path
from typing import Annotated

import typer

from derive.cli.terminal import progress, say
from derive.terms import InputError

Output = Annotated[Path | None, typer.Option("--output", "-o", metavar="solver.py", help="Write the solver here.")]
Textbook = Annotated[bool, typer.Option("--textbook", help="The formula as it was derived, for teaching.")]
Portable = Annotated[bool, typer.Option("--portable", help="Short, stable code for NumPy, JAX and PyTorch.")]


def code(
    target: Annotated[str, typer.Argument(metavar="NAME | SCRIPT.py")],
    output: Output = None,
    tests: Annotated[
        Path | None, typer.Option(metavar="test_solver.py", help="Write property tests of that file here.")
    ] = None,
    textbook: Textbook = False,
    portable: Portable = False,
) -> None:
    """Print a derivation's solver as a standalone module."""
    from derive import library
    from derive.codegen import form_of, generate, refusals
    from derive.codegen.files import write_generated

    form = form_of(textbook, portable)
    if tests and not output:
        raise InputError("--tests needs the solver in a file; add -o solver.py")
    with progress(f"{target}: checking each step"):
        derivation = library.load(target)
        source = generate(derivation, textbook, portable)
    for refusal in refusals(derivation) if portable else ():
        say(refusal, error=True)
    if not output:
        typer.echo(source, nl=False)
        return
    files = [(output, source)]
    if tests:
        from derive.audit import pytest_source

        against = Path(target) if target.endswith(".py") else target
        files.append((tests, pytest_source(derivation, against, output, tests, signatures(source), form)))
    write_generated(files)
    for path, _ in files:
        say(f"wrote {path}")


def signatures(source: str) -> dict[str, str]:
    """How to call each function of a module, by name."""
    functions = (node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef))
    return {each.name: f"{each.name}({', '.join(parameter.arg for parameter in each.args.args)})" for each in functions}
