"""The search for the cheapest choices under which the shapes fit."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

from derive.notation.meaning.reader import Choices, Reader
from derive.terms import InputError, LimitError, ShapeError

MAX_ATTEMPTS = 400
MAX_SUSPECTS = 30  # choices that are reconsidered after one failure
_CAREFUL_ATTEMPTS = 100  # after these the search follows progress, not cost
_FAR_REACHING = ("family", "layout")  # choices that can fit where they are made, and fail elsewhere


class Outcome(NamedTuple):
    draft: Reader  # the attempt that fits, or else the one that came furthest
    error: InputError | None = None
    is_certain: bool = True  # every reasonable reading was tried, and each failed on its shapes


class _Candidate(NamedTuple):
    cost: float
    progress: int  # of the attempt that it amends
    choices: Choices
    is_certain: bool


def search(attempt: Callable[[Choices], tuple[Reader, InputError | None]], patience: int) -> Outcome:
    pending = [_Candidate(0, 0, {}, True)]
    seen: set[frozenset[tuple[Hashable, int]]] = set()
    failures: list[Outcome] = []
    work = 0
    while pending and len(failures) < MAX_ATTEMPTS and work < patience:
        is_careful = len(failures) < _CAREFUL_ATTEMPTS and work < patience / 4
        candidate = min(pending, key=lambda c: (c.cost, -c.progress) if is_careful else (-c.progress, c.cost))
        pending.remove(candidate)
        draft, error = attempt(candidate.choices)
        if error is None:
            return Outcome(draft)
        if isinstance(error, LimitError):
            raise error
        work += draft.progress + len(draft.consulted)
        suspects = _suspects(draft)
        is_certain = candidate.is_certain and isinstance(error, ShapeError) and len(suspects) <= MAX_SUSPECTS
        failures.append(Outcome(draft, error, is_certain))
        for cost, choices in _amendments(draft, suspects[:MAX_SUSPECTS]):
            if (key := frozenset(choices.items())) not in seen:
                seen.add(key)
                pending.append(_Candidate(candidate.cost + cost, draft.progress, choices, is_certain))
    furthest = max(failures, key=lambda failure: failure.draft.progress)
    return furthest._replace(is_certain=furthest.is_certain and not pending)


def _suspects(draft: Reader) -> list[Hashable]:
    """The choices that the failure may rest on and that are not amended yet, the latest first."""
    far = [key for key in draft.costs if isinstance(key, tuple) and key[0] in _FAR_REACHING]
    return [key for key in dict.fromkeys([*reversed(draft.suspects or ()), *far]) if key not in draft.choices]


def _amendments(draft: Reader, suspects: list[Hashable]) -> list[tuple[float, Choices]]:
    options = ((key, option, cost) for key in suspects for option, cost in enumerate(draft.costs[key]) if option)
    return [(cost, {**draft.choices, key: option}) for key, option, cost in options]
