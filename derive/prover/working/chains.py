"""The search for a chain of equal terms. It simplifies from both ends until bookkeeping alone joins them."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import count
from typing import NamedTuple

from derive.kernel.polynomial import Polynomial
from derive.prover.working.bookkeeping import CANCEL, LIGHT, LONGEST, flat
from derive.prover.working.bridges import Halves, bridge, straightened
from derive.prover.working.desk import Desk
from derive.prover.working.forms import length, look
from derive.prover.working.lines import Link, Why, joined
from derive.prover.working.moves import Moves
from derive.prover.working.sites import Move
from derive.terms import ShapeError, Term

_PER_MOVE, _LOOK_FURTHER, _LONG = 4, 2, 28


class _State(NamedTuple):
    term: Term
    cost: int = 0
    move: Move | None = None
    parent: _State | None = None


class Search:
    def __init__(self, desk: Desk, start: Term, end: Term) -> None:
        self.desk, self.values, self.moves = desk, desk.values, Moves(desk, (start, end))
        self.seen: tuple[dict[Polynomial, _State], ...] = ({}, {})
        self.queues: tuple[list[tuple[int, int, _State]], ...] = ([], [])
        self.meetings: list[tuple[_State, _State]] = []
        self.tickets, self.turns = count(), 0
        for side, term in enumerate((start, end)):
            self._reach(side, _State(term))

    def run(self, turns: int) -> Halves | None:
        """Go on, up to this many turns in all."""
        while self.turns < turns and any(self.queues) and not self.meetings:
            self._turn()
        for _ in range(_LOOK_FURTHER if self.meetings and self.turns else 0):
            self._turn()
        self.meetings.sort(key=lambda pair: pair[0].cost + pair[1].cost)
        found, self.meetings = [halves for pair in self.meetings[:6] if (halves := self._written(*pair))], []
        return min(found, key=lambda halves: size(halves[0]) + size(halves[1]), default=None)

    def _turn(self) -> None:
        side = self.turns % 2 if all(self.queues) else int(not self.queues[0])
        self.turns += 1
        if self.queues[side]:
            state = heapq.heappop(self.queues[side])[2]
            for move in self._moves(state.term, partial(self.moves, target=self.moves.ends[1 - side])):
                if length(move.after) <= LONGEST:
                    self._reach(side, _State(move.after, state.cost + _PER_MOVE + move.cost, move, state))

    def _moves(self, term: Term, kind: Callable[[Term], Iterator[Move]]) -> Iterator[Move]:
        with suppress(ShapeError, ZeroDivisionError):  # a rewrite that does not suit these shapes, or these numbers
            yield from kind(term)

    def _reach(self, side: int, state: _State) -> None:
        value = self.values(state.term)
        self.desk.spend(length(state.term))
        if other := self.seen[1 - side].get(value):
            self.meetings.append((other, state) if side else (state, other))
        if (old := self.seen[side].get(value)) and old.cost <= state.cost:
            return
        self.seen[side][value] = state
        heapq.heappush(self.queues[side], (state.cost + self.values.weight(value) // 2, next(self.tickets), state))

    def _written(self, ours: _State, theirs: _State) -> Halves | None:
        halves = self._path(ours), self._path(theirs)
        if halves[0] is None or halves[1] is None:
            return None
        middle = bridge(halves[0][-1].term, halves[1][-1].term, self.values)
        return middle and (_without_loops(halves[0] + middle[0][1:]), _without_loops(halves[1] + middle[1][1:]))

    def _path(self, state: _State) -> list[Link] | None:
        if state.parent is None or state.move is None:
            return [Link(state.term)]
        earlier = self._path(state.parent)
        between = earlier and bridge(earlier[-1].term, state.move.before, self.values)
        if not earlier or not between:
            return None
        ways = [[*straightened(between), Link(state.term, state.move.why)]]
        # The move was found on one form of the term, and may be in view on a form that comes sooner.
        for k, link in enumerate(between[0] if state.move.again and straightened(between)[1:] else ()):
            for move in self._moves(link.term, state.move.again):
                if self.values(move.after) == self.values(state.term) and (
                    rest := bridge(link.term, move.before, self.values)
                ):
                    ways.append([*between[0][: k + 1], *straightened(rest)[1:], Link(move.after, move.why)])
        untidy = [way for way in ways if flat(way[-2].term, self.values, LIGHT) != way[-2].term]
        return earlier + min(ways, key=lambda way: size(way) + 20 * (way in untidy))[1:]


def size(chain: Sequence[Link]) -> int:
    return sum(3 + length(link.term) for link in chain[1:])


def _without_loops(chain: Sequence[Link]) -> list[Link]:
    """And a long line is not shown just to have its terms cancel in the next."""
    kept: list[Link] = []
    for link in chain:
        if (
            kept[1:]
            and link.why.says == CANCEL.says
            and length(kept[-1].term) > _LONG + length(link.term) // 2 + 14 * ("square" in str(kept[-1].why.says[0]))
        ):
            link = Link(
                link.term,
                Why(
                    joined([kept[-1].why.says, link.why.says], ", and "),
                    joined([link.why.reversed.says, kept.pop().why.reversed.says], ", and "),
                ),
            )
        earlier = next((k for k, old in enumerate(kept) if look(old.term) == look(link.term)), None)
        kept = [*kept, link] if earlier is None else kept[: earlier + 1]
    return kept


def as_one(halves: Halves) -> list[Link]:
    chain = _without_loops(straightened(halves))
    end = halves[1][0].term
    return (
        [*chain[:-1], chain[-1]._replace(term=end)]
        if chain[1:]
        else [*chain, *[Link(end, _REORDER)] * (chain[0].term != end)]
    )


_REORDER = Why.of("the same terms, in another order")
EFFORTS = (3, 8, 24, 70)


def chain_between(desk: Desk, start: Term, end: Term) -> list[Link] | None:
    search = Search(desk, start, end)
    halves = next(filter(None, map(search.run, EFFORTS)), None)
    return as_one(halves) if halves else None
