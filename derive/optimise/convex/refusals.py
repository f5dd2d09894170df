"""Why a term is refused, and the error that names it as it was written."""

from collections.abc import Iterator
from contextlib import contextmanager

from derive.notation import unicode
from derive.terms import InputError, Term

WRONG_WAY = "curves the wrong way: it is concave where the objective must be convex, or the reverse"


class OutOfReach(Exception):
    """Its message goes on from the term, which `blaming` supplies."""


@contextmanager
def blaming(written: Term) -> Iterator[None]:
    try:
        yield
    except OutOfReach as cause:
        raise InputError(f"{unicode(written)} {cause}", written.span) from None
