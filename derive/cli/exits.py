"""The exit status. 1 is a verdict on the user's work, so no failure of the program may end in it."""

import sys
import traceback
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from typer.core import TyperGroup

import derive
from derive.cli.terminal import say
from derive.terms import InputError

REFUTED, TROUBLE, UNDECIDED = 1, 2, 3
INTERRUPTED, CLOSED_PIPE = 130, 141  # as a shell reports SIGINT and SIGPIPE


def status_of(verdicts: Collection[str]) -> int:
    return REFUTED if "refuted" in verdicts else UNDECIDED if "unknown" in verdicts else 0


def verdict_of(error: "derive.StepError") -> str:
    """On the script. A slip that turns out to be true refutes it, as a false step does."""
    return "unknown" if error.verdict.verdict == "unknown" else "refuted"


@contextmanager
def reporting_failures(caught: tuple[type[BaseException], ...] = (BaseException,)) -> Iterator[None]:
    """Turn such exceptions into a message and an exit."""
    try:
        yield
    except SystemExit:
        raise
    except caught as error:
        message, status = _described(error)
        with suppress(OSError):
            if message:
                say(message, verdict="refuted", error=True)
        _drop_unwritable_output()
        sys.exit(status)


def _described(error: BaseException) -> tuple[str, int]:
    if isinstance(error, KeyboardInterrupt):
        return "", INTERRUPTED
    if isinstance(error, BrokenPipeError):
        return "", CLOSED_PIPE
    if isinstance(error, InputError):
        return f"error: {error}", TROUBLE
    if isinstance(error, OSError):
        return f"error: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}", TROUBLE
    if isinstance(error, MemoryError):
        return "error: out of memory", TROUBLE
    with suppress(ImportError):  # A broken installation may be the very failure.
        if isinstance(error, derive.StepError):
            return str(error), status_of([verdict_of(error)])
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{'/'.join(Path(frame.filename).parts[-3:])}:{frame.lineno}"
    return f"error: derive itself failed, so there is no verdict: {type(error).__name__}: {error} ({place})", TROUBLE


def _drop_unwritable_output() -> None:
    """Python would try again as it exits, complain, and change the status."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            with suppress(OSError):
                stream.close()


class ExitingGroup(TyperGroup):
    """Typer exits with 1 on a closed pipe and at the end of input, so it is not shown either."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        with reporting_failures((OSError, EOFError)):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        with reporting_failures((OSError, EOFError)):
            return super().invoke(ctx)
