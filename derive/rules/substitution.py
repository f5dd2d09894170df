"""Rules that use a hypothesis as it stands."""

from collections.abc import Iterator, Set
from functools import partial

from derive import operators as ops
from derive.operators import is_diagonal
from derive.rules.moments import laws
from derive.rules.sequent import Reformulation, Sequent
from derive.terms import Op, Relation, Statement, Term
from derive.terms import build as b
from derive.terms.binding import free_symbols, fresh, substitute, unfold
from derive.terms.chance import MOMENTS, varying
from derive.terms.existence import mentions
from derive.terms.statement import equal


def _unfold(sequent: Sequent) -> list[Sequent] | None:
    hypotheses = {hypothesis.map(unfold): origins for hypothesis, origins in sequent.hypotheses.items()}
    unfolded = Sequent(sequent.goal.map(unfold), hypotheses, sequent.used)
    return None if unfolded == sequent else [unfolded]


def _assumption(sequent: Sequent) -> list[Sequent] | None:
    goal = sequent.goal
    twins = [goal, equal(goal.right, goal.left)] if goal.relation is Relation.EQUAL else [goal]
    known = [twin for twin in twins if twin in sequent.hypotheses]
    trivial = equal(b.number(0), b.number(0))
    return [sequent.aimed_at(trivial, known[:1])] if known and goal != trivial else None


def _parts(sequent: Sequent) -> list[Sequent] | None:
    goal = sequent.goal
    if goal.relation is not Relation.EQUAL or not goal.left.op is goal.right.op is Op.TUPLE:
        return None
    if [part.shape for part in goal.left.args] != [part.shape for part in goal.right.args]:
        return None
    return [sequent.aimed_at(equal(*pair)) for pair in zip(goal.left.args, goal.right.args, strict=True)]


def _solved(sequent: Sequent) -> Iterator[tuple[Statement, Term, Term]]:
    """Hypotheses that give the value of a symbol."""
    random = laws(sequent.hypotheses)
    everything = [side for statement in (sequent.goal, *sequent.hypotheses) for side in statement.sides]
    stated = {hypothesis for law in random.values() for hypothesis in law.stated_in}
    others = [h for h in sequent.hypotheses if h not in stated]
    stated |= {h for h in others if _describes_noise(h, random.keys()) or _is_all_that_is_said(h, sequent)}
    for hypothesis in (hypothesis for hypothesis in sequent.hypotheses if hypothesis not in stated):
        for symbol, value in (hypothesis.sides, hypothesis.sides[::-1]):
            if hypothesis.relation is not Relation.EQUAL or symbol.op is not Op.SYMBOL:
                continue
            if symbol.shape.is_square and hypothesis == is_diagonal(symbol):
                yield hypothesis, symbol, ops.diag(fresh(b.symbol(symbol.data, symbol.shape.rows), everything))
            inside = free_symbols(value)
            is_plain = not any(node.op is Op.OPTIMUM for node in value.walk())
            keeps_noise = symbol not in random or random.keys() & varying(value)
            if is_plain and keeps_noise and symbol not in inside and all(other.op is Op.SYMBOL for other in inside):
                yield hypothesis, symbol, value


def _describes_noise(hypothesis: Statement, random: Set[Term]) -> bool:
    """Cov(x, y) = C says that x and y vary together. With C replaced, they would seem independent, or constant."""
    moments = [node for node in hypothesis.left.walk() if node.op in MOMENTS]
    inside = {x for moment in moments for x in free_symbols(moment) if x in random}
    inside |= {x for moment in moments for x in moment.args if x.op is Op.SYMBOL}
    return bool(moments) and not (len(inside) == 1 and inside <= random)


def _is_all_that_is_said(hypothesis: Statement, sequent: Sequent) -> bool:
    """Without E[xxᵀ] = S, an x of which nothing else is given would seem constant."""
    others = (each for each in sequent.hypotheses if each != hypothesis)
    return hypothesis.left.op in MOMENTS and laws(others).keys() != laws(sequent.hypotheses).keys()


def _substitute(sequent: Sequent) -> list[Sequent] | None:
    for hypothesis, symbol, value in _solved(sequent):
        put = partial(substitute, values={symbol: value})
        because = sequent.hypotheses[hypothesis]
        hypotheses = {
            other.map(put): origins | because if mentions(other, symbol) else origins
            for other, origins in sequent.hypotheses.items()
            if other != hypothesis
        }
        used = sequent.used | because if mentions(sequent.goal, symbol) else sequent.used
        return [Sequent(sequent.goal.map(put), hypotheses, used)]
    return None


UNFOLD = Reformulation("definition", _unfold, "Write out the definitions.")
ASSUMPTION = Reformulation("assumption", _assumption, "It is one of the hypotheses.")
PARTS = Reformulation("parts", _parts, "Compare part by part.")
SUBSTITUTE = Reformulation("substitution", _substitute, "Substitute what the hypotheses give.")
