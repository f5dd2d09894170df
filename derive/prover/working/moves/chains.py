"""The search for a chain of equal terms. It simplifies from both ends until bookkeeping alone joins them."""

from __future__ import annotations

import heapq
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from derive.kernel.polynomial import Polynomial
from derive.prover.working.bookkeeping.bridges import Halves, bridge, straightened
from derive.prover.working.bookkeeping.collecting import CANCEL
from derive.prover.working.bookkeeping.forms import length, look
from derive.prover.working.bookkeeping.opening import LONGEST
from derive.prover.working.bookkeeping.stages import collected
from derive.prover.working.desk import Desk
from derive.prover.working.lines import Link, Why, joined
from derive.prover.working.moves.offer import Offer
from derive.prover.working.moves.sites import Move
from derive.terms import ShapeError, Term

EFFORTS = (3, 8, 24, 70)  # turns
_LOOK_FURTHER, _MOST_WRITTEN = 2, 6  # turns after the ends have met, and meetings that are compared
_PER_MOVE, _FOR_UNTIDINESS, _LONG = 4, 20, 32  # in symbols


class _State(NamedTuple):
    term: Term
    cost: int = 0
    move: Move | None = None
    parent: _State | None = None


class Search:
    def __init__(self, desk: Desk, start: Term, end: Term) -> None:
        self.values, self.offer = desk.values, Offer(desk, (start, end))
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
        found, self.meetings = (
            [halves for pair in self.meetings[:_MOST_WRITTEN] if (halves := self._written(*pair))],
            [],
        )
        return min(found, key=lambda halves: _size(halves[0]) + _size(halves[1]), default=None)

    def _turn(self) -> None:
        side = self.turns % 2 if all(self.queues) else int(not self.queues[0])
        self.turns += 1
        if self.queues[side]:
            state = heapq.heappop(self.queues[side])[2]
            for move in _suitable(self.offer.moves(state.term, self.offer.ends[1 - side])):
                self._reach(side, _State(move.after, state.cost + _PER_MOVE + move.cost, move, state))

    def _reach(self, side: int, state: _State) -> None:
        value = self.values(state.term)
        self.values.spend(length(state.term))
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
        return middle and (_shortened(halves[0] + middle[0][1:]), _shortened(halves[1] + middle[1][1:]))

    def _path(self, state: _State) -> list[Link] | None:
        if state.parent is None or state.move is None:
            return [Link(state.term)]
        earlier = self._path(state.parent)
        between = earlier and bridge(earlier[-1].term, state.move.before, self.values)
        if not earlier or not between:
            return None

        def cost(way: list[Link]) -> int:
            return _size(way) + _FOR_UNTIDINESS * (collected(way[-2].term, self.values) != way[-2].term)

        return earlier + min(self._ways(between, state.move), key=cost)[1:]

    def _ways(self, between: Halves, move: Move) -> Iterator[list[Link]]:
        """The move was found on one form of the term, and may be in view on a form that comes sooner."""
        yield [*straightened(between), Link(move.after, move.why)]
        for k, link in enumerate(between[0] if straightened(between)[1:] else ()):
            for other in _suitable(move.again(link.term)) if move.again else ():
                is_the_same = self.values(other.after) == self.values(move.after)
                if is_the_same and (rest := bridge(link.term, other.before, self.values)):
                    yield [*between[0][: k + 1], *straightened(rest)[1:], Link(other.after, other.why)]


def _suitable(moves: Iterator[Move]) -> Iterator[Move]:
    with suppress(ShapeError, ZeroDivisionError):  # a rewrite that does not suit these shapes, or these numbers
        yield from (move for move in moves if length(move.after) <= LONGEST)


def _size(chain: Sequence[Link]) -> int:
    return sum(3 + length(link.term) for link in chain[1:])


def _shortened(chain: Sequence[Link]) -> list[Link]:
    """Without a loop, and without a long line that is shown only to have its terms cancel in the next."""
    kept: list[Link] = []
    for link in chain:
        if kept[1:] and link.why == CANCEL and length(kept[-1].term) > _LONG + length(link.term) // 2:
            whys = kept.pop().why, link.why
            says, back = (why.says for why in whys), (why.reversed.says for why in whys[::-1])
            link = Link(link.term, Why(joined(says, ", and "), joined(back, ", and ")))
        earlier = next((k for k, old in enumerate(kept) if look(old.term) == look(link.term)), None)
        kept = [*kept, link] if earlier is None else kept[: earlier + 1]
    return kept


def as_one(halves: Halves) -> list[Link]:
    (first, *links), end = _shortened(straightened(halves)), halves[1][0].term
    if not links:
        return [first] if first.term == end else [first, Link(end, Why.of("the same terms, in another order"))]
    return [first, *links[:-1], links[-1]._replace(term=end)]


def chain_between(desk: Desk, start: Term, end: Term) -> list[Link] | None:
    halves = next(filter(None, map(Search(desk, start, end).run, EFFORTS)), None)
    return as_one(halves) if halves else None
