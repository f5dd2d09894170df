"""Errors that are the input's fault. The command line shows them without a traceback."""

from typing import Literal, NamedTuple

from derive.terms.sizes import Shape


class Span(NamedTuple):
    """The characters `text[start:end]` of a formula as it was written."""

    text: str
    start: int
    end: int

    def caret(self, width: int = 100) -> str:
        """The line that holds the span, cut to `width`, above a row of carets."""
        first = max(self.text.rfind("\n", 0, self.start) + 1, self.start - width // 2)
        line = self.text[first : first + width].split("\n")[0].replace("\t", " ")
        offset = self.start - first
        return f"{line}\n{' ' * offset}{'^' * max(1, min(self.end - self.start, len(line) - offset))}"


class InputError(ValueError):
    """The input cannot be used. The message names the cause and the next move."""

    def __init__(self, message: str, span: Span | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.span = span

    def __str__(self) -> str:
        return f"{self.message}\n{self.span.caret()}" if self.span else self.message


class Misfit(NamedTuple):
    """Where shapes clash, which they are, and the small change that would make them fit there."""

    where: Literal["sum", "product", "sides", "argument", "other"] = "other"
    shapes: tuple[Shape, ...] = ()
    mend: Literal["", "transpose a factor", "transpose a term", "swap", "fill"] = ""


class UnsettledShapes(InputError):
    """No shapes were found that fit, and not all could be tried."""


class ShapeError(InputError):
    """The shapes do not fit."""

    def __init__(self, message: str, span: Span | None = None, misfit: Misfit | None = None) -> None:
        super().__init__(message, span)
        self.misfit = misfit or Misfit()
        self.excuse = ""  # a question, if they would fit under an unusual reading


class UndefinedFunction(InputError):
    """A name is applied to an argument, and nothing defines it."""

    def __init__(self, message: str, span: Span | None = None, name: str = "") -> None:
        super().__init__(message, span)
        self.name = name


class LimitError(InputError):
    """The input is past a stated limit."""
