"""What the kernel's own proof of a statement says, spelled in the claim's terms. It guides the working."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from derive import operators as ops
from derive.kernel.normal_form import Normaliser
from derive.kernel.polynomial import Polynomial
from derive.operators import inverses
from derive.operators.symbols import at_least
from derive.prover.search.inferences import Applied, Cases, Combined, Derived, Given, Inference, Summed, in_order
from derive.prover.spelling import Speller
from derive.prover.working.bookkeeping.forms import equates_values, everywhere, negated, shown_in, tidied
from derive.prover.working.desk import Desk
from derive.prover.working.lines import Known, Words, because
from derive.prover.working.moves.laws import said, without_bars
from derive.rules import definiteness as signs
from derive.rules.table import laws_of
from derive.terms import Op, Statement, Term
from derive.terms.chance import MOMENTS
from derive.terms.statement import nonnegative

_BUDGET, _WITHOUT_BARS = 120_000, 25_000
# A reader takes these for granted, and wants only what they start from.
PLAIN = {
    *(signs.WEAKEN, signs.SIZE, signs.PI_POSITIVE, *signs.MULTIPLE),
    *(inverses.MULTIPLE, inverses.PRODUCT, inverses.SCALAR_FACTOR, inverses.SQUARE),
}
PLAIN_OF_NUMBERS = {
    *(*signs.SUM, *signs.GRAM, *signs.TRACE, *signs.COMMUTING, signs.STRENGTHEN),
    *(*laws_of(ops.pinv), inverses.DEFINITE, inverses.RIGHT_FACTOR),
}


class Guide(NamedTuple):
    desk: Desk
    last: Inference
    speller: Speller

    def term(self, value: Polynomial) -> Term:
        return self._shown(self.speller(value))

    def _shown(self, term: Term) -> Term:
        return self.desk.values.reopened(without_bars(term))

    def statement(self, step: Inference) -> Statement:
        if isinstance(step, Given) and not step.indices:
            return step.statement.map(self._shown)
        spelled = self.speller.conclusion(step) if isinstance(step, Applied) else self.speller.fact(step.fact)
        return spelled.map(self._shown).map(tidied)

    @property
    def has_cases(self) -> bool:
        return any(isinstance(step, Cases) for step in in_order(self.last))

    def grounds(self, step: Inference) -> list[Known]:
        """What to cite for a premise: the hypotheses, where they plainly give it, or else a lemma."""
        if isinstance(step, Summed):
            return [known for each in in_order(step) if isinstance(each, Given) for known in self.grounds(each)]
        if isinstance(step, Combined) and step.base:
            return self.grounds(step.base)
        if type(step) is Inference or _is_plain(step):
            return [known for source in step.sources for known in self.grounds(source)]
        if not isinstance(step, Given):
            return [self.desk.lemma(self.statement(step))]
        stated = step.statement.map(self._shown)
        return [Known(stated) if self.desk.proof(stated, ()) else self.desk.lemma(stated)]

    def by_rule(self, step: Inference) -> Words:
        if isinstance(step, Combined) and step.base:
            return self.by_rule(step.base)
        if not isinstance(step, Applied) or _is_plain(step):
            return because((), self.grounds(step))
        cited = (known for premise in step.premises if premise.value for known in self.grounds(premise))
        return because([(said(step.rule),)], cited)


def _is_plain(step: Inference) -> bool:
    is_of_numbers = all(each.value.is_scalar for each in (step, *step.sources))
    return isinstance(step, Applied) and (step.rule in PLAIN or (is_of_numbers and step.rule in PLAIN_OF_NUMBERS))


def guides(desk: Desk, goal: Statement) -> Iterator[Guide]:
    """The fewer names are opened and the fewer equations used, the nearer the proof stays to what was written."""
    stated = tuple(each for each in desk.stated if all(side.op not in (Op.OPTIMUM, Op.TUPLE) for side in each.sides))
    symmetries = desk.values.symmetric.values()
    signed = tuple(x for x in stated if not equates_values(x) or x in symmetries)
    tried = set()
    for change, bounds, budget in _views(desk, goal):
        claim = goal.map(change)
        offers = (tuple(each.map(change) for each in (*some, *bounds)) for some in (signed, stated))
        proofs = (desk.guess(claim, hypotheses, budget) for hypotheses in offers if claim not in tried)
        if proof := next(filter(None, proofs), None):
            outline = proof.outline
            while not isinstance(outline, Derived):
                outline = outline.parts[0]
            # The proof has symbols of its own for the moments that are not given. They are shown as those moments.
            added = (h for h in outline.sequent.hypotheses if h not in proof.theorem.context and h.left.op in MOMENTS)
            names = {h.right: h.left for h in added if h.right.op is Op.SYMBOL}
            speller = Speller(outline.algebra, [claim, *proof.theorem.context, *[outline.sequent.goal] * (not names)])
            speller.written |= {Normaliser(outline.algebra)(name): moment for name, moment in names.items()}
            yield Guide(desk, outline.step, speller)
        tried.add(claim)


def _views(desk: Desk, goal: Statement) -> Iterator[tuple[Callable[[Term], Term], Sequence[Statement], int]]:
    """Every name shut; the functions written out, with and without a letter for each |t|; and all written out."""
    closed = desk.values.closed
    yield closed, (), _BUDGET
    if bars := [x for side in goal.sides for x in shown_in(_calls_opened(side)) if x.op is ops.absolute]:
        meanings = {x: _unbarred(desk, x) for x in bars}
        bounds = [at_least(x, side) for x in meanings for side in (x.args[0], negated(x.args[0]))]
        yield lambda term: closed(everywhere(_calls_opened(term), meanings.get)), bounds, _WITHOUT_BARS
    yield lambda term: closed(_calls_opened(term)), (), _BUDGET
    yield lambda term: term, (), _BUDGET


def _calls_opened(term: Term) -> Term:
    return everywhere(term, lambda x: _calls_opened(x.args[0]) if x.op is Op.NAMED and x.args[1:] else None)


def _unbarred(desk: Desk, bars: Term) -> Term:
    """|t| as t or −t where its sign is known, and else as a letter, so that the proof need not split into cases."""
    sides = (bars.args[0], negated(bars.args[0]))
    return next((side for side in sides if desk.holds(nonnegative(side))), None) or desk.values.stand_in(bars, bars)
