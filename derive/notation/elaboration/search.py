"""The search for readings: the cheapest choices under which the shapes fit, and then each rival answer to a doubt."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from heapq import heappop, heappush
from itertools import count
from math import inf
from typing import NamedTuple

from derive.notation.choices import Doubt
from derive.notation.elaboration.reader import Choices, Reader
from derive.notation.scope import Reading
from derive.notation.syntax import Kind
from derive.terms import InputError, LimitError, ShapeError

MAX_ATTEMPTS = 400
MAX_SUSPECTS = 30  # choices that are reconsidered after one failure
MAX_RIVALS = 24
_CAREFUL_ATTEMPTS = 100  # after these the search follows progress, not cost
# Choices that can fit where they are made, and fail elsewhere.
_FAR_REACHING = ("family", "layout", "order", "reach", "sign", "product")
_FAR_FETCHED = 4  # the cost of a choice that only ill-fitting shapes can justify, such as I for the number 1
_LEEWAY = 1  # how much more a rival may pay to make its shapes fit


class Elaborated(NamedTuple):
    draft: Reader  # the attempt that fits, or else the one that came furthest
    error: InputError | None = None
    is_certain: bool = True  # every reasonable reading was tried, and each failed on its shapes
    cost: float = 0


class _Candidate(NamedTuple):
    cost: float
    progress: int  # of the attempt that it amends
    choices: Choices
    is_certain: bool


def fit_shapes(
    attempt: Callable[[Choices], tuple[Reader, InputError | None]], answers: Choices, patience: int, most_cost: float
) -> Elaborated:
    """The cheapest choices, beyond these answers to doubts, under which the shapes fit."""
    pending = [_Candidate(0, 0, answers, True)]
    seen: set[frozenset[tuple[Hashable, int]]] = set()
    failures: list[Elaborated] = []
    work = 0
    while pending and len(failures) < MAX_ATTEMPTS and work < patience:
        is_careful = len(failures) < _CAREFUL_ATTEMPTS and work < patience / 4
        candidate = min(pending, key=lambda c: (c.cost, -c.progress) if is_careful else (-c.progress, c.cost))
        pending.remove(candidate)
        draft, error = attempt(candidate.choices)
        if error is None:
            return Elaborated(draft, cost=candidate.cost)
        if isinstance(error, LimitError):
            raise error
        error.__traceback__ = None  # it leads back to this frame, and a cycle would keep every draft alive
        work += draft.progress + len(draft.consulted)
        suspects = _suspects(draft)
        is_misshapen = isinstance(error, ShapeError)
        is_whole = len(suspects) <= MAX_SUSPECTS and not draft.unifier.gave_up
        is_certain = candidate.is_certain and is_misshapen and is_whole
        failures.append(Elaborated(draft, error, is_certain))
        for cost, choices in _amendments(draft, suspects[:MAX_SUSPECTS]):
            is_reasonable = candidate.cost + cost <= most_cost and (is_misshapen or cost < _FAR_FETCHED)
            if is_reasonable and (key := frozenset(choices.items())) not in seen:
                seen.add(key)
                pending.append(_Candidate(candidate.cost + cost, draft.progress, choices, is_certain))
    furthest = max(failures, key=lambda failure: failure.draft.progress)
    return furthest._replace(is_certain=furthest.is_certain and not pending)


def _suspects(draft: Reader) -> list[Hashable]:
    """The choices that the failure may rest on and that are not amended yet, the latest first."""
    far: list[Hashable] = [key for key in draft.costs if isinstance(key, tuple) and key[0] in _FAR_REACHING]
    blocks = (node for node in draft.survey.nodes if node.kind is Kind.BLOCK)  # a size goes on from there, unseen
    far += [key for node in blocks for name in node.names() if (key := ("symbol", name.text)) in draft.costs]
    return [key for key in dict.fromkeys([*reversed(draft.suspects or ()), *far]) if key not in draft.choices]


def _amendments(draft: Reader, suspects: list[Hashable]) -> list[tuple[float, Choices]]:
    options = ((key, option, cost) for key in suspects for option, cost in enumerate(draft.costs[key]) if option)
    return [(cost, {**draft.choices, key: option}) for key, option, cost in options]


class Readings:
    """The natural readings of one text. `read` takes answers to doubts, and the most that the shapes may cost."""

    def __init__(self, read: Callable[[Choices, float], Reading], most: int = MAX_RIVALS) -> None:
        self._read, self._most = read, most
        self._answers, self.first = next(self._cheapest_first({}, read({}, inf), lambda _: True))

    def rivals(self, *, only_open: bool = False) -> Iterator[Reading]:
        """The other readings, cheapest first and within a budget; or only those that a proof must hold under."""
        doubts = [doubt for doubt in self.first.doubts if doubt.is_open]
        if only_open and len(doubts) > self._most:
            first, second = (answer.says for answer in doubts[0].answers[:2])
            raise InputError(f"too many places can be read in two ways: here {first}, or {second}", doubts[0].because)
        found = self._cheapest_first(self._answers, self.first, lambda doubt: doubt.is_open or not only_open)
        return (reading for _, reading in found if reading.departures(self.first))

    def _cheapest_first(
        self, given: Choices, start: Reading, is_wanted: Callable[[Doubt], bool]
    ) -> Iterator[tuple[Choices, Reading]]:
        """An entry waits twice: at the cost of its answers to be read, and then with its strain to be yielded."""
        turn, seen, left = count(), {frozenset(given.items())}, self._most
        queue: list[tuple[float, int, Choices, Reading | None]] = []

        def add(cost: float, answers: Choices, reading: Reading) -> None:
            heappush(queue, (cost + reading.strain, next(turn), answers, reading))
            for doubt in (doubt for doubt in reading.doubts if is_wanted(doubt) and doubt.key not in answers):
                # An answer before the one that was taken does not fit.
                for place in range(doubt.taken + 1, len(doubt.answers)):
                    amended = {**answers, doubt.key: place}
                    if (key := frozenset(amended.items())) not in seen:
                        seen.add(key)
                        heappush(queue, (cost + doubt.answers[place].cost, next(turn), amended, None))

        add(0, given, start)
        while queue:
            cost, _, answers, reading = heappop(queue)
            if reading:
                yield answers, reading
            elif (left := left - 1) >= 0:
                with suppress(InputError):
                    add(cost, answers, self._read(answers, start.cost + _LEEWAY))
