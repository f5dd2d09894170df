"""A bound on how many terms a piece of work may make. It counts, so it ends the work alike on every machine."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


class TooManyTerms(Exception):
    """The quota is used up."""


@dataclass
class Quota:
    left: int


_CURRENT: ContextVar[Quota | None] = ContextVar("quota", default=None)


@contextmanager
def within(quota: Quota) -> Iterator[None]:
    token = _CURRENT.set(quota)
    try:
        yield
    finally:
        _CURRENT.reset(token)


def count_one() -> None:
    if quota := _CURRENT.get():
        quota.left -= 1
        if quota.left < 0:
            raise TooManyTerms
