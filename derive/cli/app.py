"""The `derive` command. Each command's module imports what it needs only when it runs, so start-up is quick."""

import sys

import typer

from derive.cli.terminal import say
from derive.terms import InputError

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.callback()
def derive() -> None:
    """Check matrix derivations for all sizes, and generate solvers from them."""


def main() -> None:
    try:
        app(prog_name="derive")
    except InputError as error:
        say(f"error: {error}", verdict="refuted", error=True)
        sys.exit(2)
