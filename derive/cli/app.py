"""The `derive` command. Each command's module imports what it needs only when it runs, so start-up is quick."""

import re
import sys

import typer

import derive
from derive.cli.audit import audit
from derive.cli.check import check
from derive.cli.code import code
from derive.cli.lesson import lesson
from derive.cli.list import list_library
from derive.cli.prove import prove
from derive.cli.run import run
from derive.cli.solve import solve
from derive.cli.terminal import say
from derive.terms import InputError

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.callback()
def commands() -> None:
    """Check matrix derivations for all sizes, and generate solvers from them."""


app.command(short_help="Check derivations, and test their solvers.")(run)
app.command("list")(list_library)
app.command()(code)
app.command(short_help="Derive the optimum of an objective.")(solve)
app.command(short_help="Prove or refute a claim.")(prove)
app.command(short_help="Check the mathematics in notes.")(check)
app.command()(audit)
app.command(short_help="Build lessons with the proof beside the code.")(lesson)


def _shielded(argument: str) -> str:
    """A formula may start with a minus sign. A space before it keeps it from being taken for an option."""
    return f" {argument}" if re.match(r"-(?!-|o|[a-z]?$)", argument) else argument


def main() -> None:
    try:
        app(args=list(map(_shielded, sys.argv[1:])), prog_name="derive")
    except InputError as error:
        say(f"error: {error}", verdict="refuted", error=True)
        sys.exit(2)
    except derive.StepError as error:
        say(str(error), verdict=error.verdict.verdict, error=True)
        sys.exit(1)
