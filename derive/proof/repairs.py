"""The likely repair of a refuted claim: a small edit, or one more hypothesis, with which it is proved."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations, islice

from derive.exact import Values, holds, refute, witness
from derive.notation import describe, unicode
from derive.proof.attempt import Proof, attempt
from derive.proof.edits import Edit, edits
from derive.proof.hypotheses import needs, with_gaussian_noise, with_needs
from derive.terms import Op, Size, Statement, Term
from derive.terms import build as b
from derive.terms.binding import free_symbols, resize, unfold
from derive.terms.statement import equal, full_column_rank, positive, symmetric

_MOST_NODES = 200
_MOST_EDITS, _MOST_SCREENED, _MOST_PROOFS = 400, 60, 4
_TRIALS = 6
_BUDGET = 60_000


@dataclass(frozen=True)
class Repair:
    says: str  # "a factor 2 is missing: holds with 2λw in place of λw", "holds if A is symmetric"
    statement: Statement  # the claim after the repair
    facts: tuple[Statement, ...]  # from which it is proved


def find_repair(claim: Statement, facts: tuple[Statement, ...], counterexample: Values) -> Repair | None:
    if sum(1 for side in claim.sides for _ in side.walk()) > _MOST_NODES:
        return None
    for candidates in (_edited(claim, facts, counterexample), _restricted(claim, facts)):
        likely = (c for c in islice(candidates, _MOST_SCREENED) if _survives_trials(c))
        if repair := next(filter(_is_proved, islice(likely, _MOST_PROOFS)), None):
            return repair
    return None


def _survives_trials(repair: Repair) -> bool:
    trials = refute(repair.statement, with_gaussian_noise(repair.facts), _TRIALS, shrink=False)
    return trials.counterexample is None and trials.held > 0


def _is_proved(repair: Repair) -> bool:
    claim, facts = repair.statement, repair.facts
    if not isinstance(attempt(claim, with_needs(facts, claim), _BUDGET), Proof):
        return False
    example = witness([*with_gaussian_noise(facts), *needs(claim)], claim.sides)
    return example is not None and not example.forced


def _edited(claim: Statement, facts: tuple[Statement, ...], counterexample: Values) -> Iterator[Repair]:
    seen, examples = {claim}, with_gaussian_noise(facts)
    for edit in islice(edits(claim, facts), _MOST_EDITS):
        is_new = edit.claim not in seen and unfold(edit.claim.left) != unfold(edit.claim.right)
        seen.add(edit.claim)
        if is_new and holds(edit.claim, counterexample, examples) is not False:
            yield Repair(_says(edit), edit.claim, facts)


def _says(edit: Edit) -> str:
    change = f"holds as {unicode(edit.claim)}"
    if edit.new and edit.old:
        change = f"holds with {unicode(edit.new)} in place of {unicode(edit.old)}"
    return f"{edit.cause}: {change}" if edit.cause else change


def _restricted(claim: Statement, facts: tuple[Statement, ...]) -> Iterator[Repair]:
    symbols = list(dict.fromkeys(s for side in claim.sides for s in free_symbols(side) if s.op is Op.SYMBOL))
    for says, more in _hypotheses(symbols):
        if not set(more) <= set(facts):
            yield Repair(f"holds if {says}", claim, (*facts, *more))
    for symbol in symbols:
        rows, cols = symbol.shape
        if rows != cols and rows.names and len(cols.names) == 1 and cols == Size.of(cols.names[0]):
            square, *given = (s.map(partial(resize, sizes={cols.names[0]: rows})) for s in (claim, *facts))
            yield Repair(f"holds only for square {unicode(symbol)}, not for {rows} ≠ {cols}", square, tuple(given))


def _hypotheses(symbols: Sequence[Term]) -> Iterator[tuple[str, list[Statement]]]:
    squares = [x for x in symbols if x.shape.is_square and not x.is_scalar]
    yield from ((f"{unicode(x)} is symmetric", [symmetric(x)]) for x in squares)
    if len(squares) > 1:
        yield f"{' and '.join(map(unicode, squares))} are symmetric", list(map(symmetric, squares))
    for x, y in combinations(squares, 2):
        if x.shape == y.shape:
            yield f"{unicode(x)} and {unicode(y)} commute", [equal(b.mul(x, y), b.mul(y, x))]
    matrices = [x for x in symbols if x.shape.cols.multiples]
    singles = [full_column_rank(x) for x in matrices] + [positive(x) for x in symbols if x.shape.is_square]
    singles += [full_column_rank(b.transpose(x)) for x in matrices if not x.shape.is_square]
    yield from ((describe(statement), [statement]) for statement in singles)
