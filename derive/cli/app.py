"""The `derive` command. Each command's module imports what it needs only when it runs, so start-up is quick."""

from typing import Annotated

import typer

from derive.cli.arguments import Command
from derive.cli.audit import audit
from derive.cli.check import check
from derive.cli.code import code
from derive.cli.exits import ExitingGroup, reporting_failures
from derive.cli.lesson import lesson
from derive.cli.list import list_library
from derive.cli.prove import prove
from derive.cli.run import run
from derive.cli.solve import solve
from derive.cli.terminal import prepare_output, say
from derive.garbage import collect_old_garbage_rarely

app = typer.Typer(
    cls=ExitingGroup,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        say(f"derive {version('matrix-derive')}")
        raise typer.Exit


@app.callback()
def commands(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Check matrix derivations for all sizes, and generate solvers from them."""


app.command(cls=Command, short_help="Check derivations, and test their solvers.")(run)
app.command("list", cls=Command)(list_library)
app.command(cls=Command)(code)
app.command(cls=Command, short_help="Derive the optimum of an objective.")(solve)
app.command(cls=Command, short_help="Prove or refute a claim.")(prove)
app.command(cls=Command, short_help="Check the mathematics in notes.")(check)
app.command(cls=Command)(audit)
app.command(cls=Command, short_help="Build lessons with the proof beside the code.")(lesson)


def main() -> None:
    collect_old_garbage_rarely()
    with reporting_failures():
        prepare_output()
        app(prog_name="derive", windows_expand_args=False)  # A formula's * is no wildcard.
