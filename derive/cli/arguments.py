"""Telling options from operands, where a formula or a file name may begin with a minus sign."""

import os
import re
from collections.abc import Collection, Sequence
from typing import Any

from typer.core import TyperCommand

_LONG_OPTION = re.compile(r"--[a-z][a-z-]*(=.*)?", re.DOTALL)


class Command(TyperCommand):
    """The parser gets the options, then `--`, then the operands. No word is changed."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        parameters = self.get_params(ctx)
        options = [each for each in parameters if each.param_type_name == "option"]
        flags = {name for each in options if getattr(each, "is_flag", False) for name in each.opts}
        valued = {name for each in options for name in each.opts} - flags
        needs_operand = any(each.required for each in parameters if each not in options)
        return super().parse_args(ctx, _arranged(args, flags, valued, needs_operand))


def _arranged(words: Sequence[str], flags: Collection[str], valued: Collection[str], needs_operand: bool) -> list[str]:
    """`-x` and `-omega^2` could be options. Such a word is an operand if it names a file, or the command needs one."""
    options: list[str] = []
    operands: list[str] = []
    doubtful: list[str] = []
    rest = iter(words)
    for word in rest:
        if word == "--":
            operands += rest
        elif word in valued:
            if (value := next(rest, None)) is None:
                return [word]  # The parser says that its value is missing.
            options += [word, value]
        elif word in flags or _LONG_OPTION.fullmatch(word):
            options.append(word)
        elif (word[:2] in valued or re.fullmatch("-[a-zA-Z]+", word)) and not os.path.exists(word):
            doubtful.append(word)
        else:
            operands.append(word)
    if needs_operand and doubtful and not operands:
        operands.append(doubtful.pop(0))
    return [*doubtful, *options, "--", *operands]
