"""The likely repair of a refuted claim: a small edit, or one more hypothesis, with which it is proved."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import combinations, islice, takewhile
from typing import Literal

from derive.exact import sieve, small_witness
from derive.notation import describe, unicode
from derive.operators import full_column_rank
from derive.prover.allowance import FOR_REPAIRS, Allowance, try_out
from derive.prover.attempt import Proof, attempt
from derive.prover.edits import Edit, left_edits, right_edits
from derive.prover.hypotheses import needs, with_needs
from derive.prover.simplify import simplified
from derive.terms import Op, Relation, Size, Statement, Term
from derive.terms import build as b
from derive.terms.binding import resize, unfold
from derive.terms.chance import MOMENTS
from derive.terms.existence import symbols_in
from derive.terms.statement import equal, positive, symmetric

_MOST_NODES = 200
_MOST_EDITS, _MOST_SCREENED, _MOST_PROOFS = 400, 60, 4
_LONGEST_VALUE = 80
_TRIALS = 6
_REMEMBERED = 64
_BUDGET = 60_000


@dataclass(frozen=True)
class Repair:
    says: str  # "a factor 2 is missing: holds with 2λw in place of λw", "holds if A is symmetric"
    statement: Statement  # the claim after the repair
    facts: tuple[Statement, ...]  # from which it is proved
    kind: Literal["edit", "side", "hypothesis", "size"] = "edit"  # "side" replaces the whole right side

    @property
    def is_edit(self) -> bool:
        """Whether it changes the formula. Otherwise it narrows the claim."""
        return self.kind in ("edit", "side")


@lru_cache(maxsize=_REMEMBERED)
def likeliest_repair(claim: Statement, facts: tuple[Statement, ...]) -> Repair | None:
    if sum(1 for _ in claim.walk()) > _MOST_NODES:
        return None
    first_proved, passes = partial(_first_proved, Allowance(FOR_REPAIRS)), sieve(claim, facts)
    return (
        first_proved(_edited(right_edits(claim, facts), facts, passes))
        or missing_hypothesis(claim, facts)
        or first_proved(_completed(claim, facts))
        or first_proved(_edited(left_edits(claim, facts), facts, passes))
    )


@lru_cache(maxsize=_REMEMBERED)
def missing_hypothesis(claim: Statement, facts: tuple[Statement, ...]) -> Repair | None:
    return _first_proved(Allowance(FOR_REPAIRS // 2), _restricted(claim, facts))


@lru_cache(maxsize=_REMEMBERED)
def miscopied(claim: Statement) -> Repair | None:
    """The edit that makes the sides the same. It is a likely repair only where a value was put into the left one."""
    edits = islice(right_edits(claim, ()), _MOST_EDITS)
    same = (edit for edit in edits if unfold(edit.claim.left) == unfold(edit.claim.right))
    return next((Repair(_says(edit), edit.claim, ()) for edit in same), None)


def _first_proved(allowance: Allowance, candidates: Iterator[Repair]) -> Repair | None:
    affordable = takewhile(lambda _: allowance.left > 0, islice(candidates, _MOST_SCREENED))
    likely = (repair for repair in affordable if _survives_trials(repair, allowance))
    return next((repair for repair in islice(likely, _MOST_PROOFS) if _is_proved(repair, allowance)), None)


def _survives_trials(repair: Repair, allowance: Allowance) -> bool:
    trials = try_out(repair.statement, repair.facts, _TRIALS, allowance, shrink=False)
    return trials.counterexample is None and trials.held > 0


def _is_proved(repair: Repair, allowance: Allowance) -> bool:
    claim, facts = repair.statement, repair.facts
    if not isinstance(attempt(claim, with_needs(facts, claim), _BUDGET, allowance=allowance), Proof):
        return False
    example = small_witness([*facts, *needs(claim)], claim.sides)
    return example is not None and not example.forced


def _edited(
    edits: Iterator[Edit], facts: tuple[Statement, ...], passes: Callable[[Statement], bool]
) -> Iterator[Repair]:
    seen = set()
    for edit in islice(edits, _MOST_EDITS):
        is_new = edit.claim not in seen and unfold(edit.claim.left) != unfold(edit.claim.right)
        seen.add(edit.claim)
        if is_new and passes(edit.claim):
            yield Repair(_says(edit), edit.claim, facts)


def _completed(claim: Statement, facts: tuple[Statement, ...]) -> Iterator[Repair]:
    """Where the two sides differ by little, that difference; and for a derivative or a moment, its value."""
    if claim.relation is not Relation.EQUAL:
        return
    gap = simplified(b.sub(*claim.sides), with_needs(facts, claim), _BUDGET)
    if gap and gap.op is not Op.ADD and claim.right != b.zero(gap.shape):
        total = b.add(*(claim.right.args if claim.right.op is Op.ADD else [claim.right]), gap)
        yield Repair(f"a term is missing: holds with {unicode(total)} on the right", equal(claim.left, total), facts)
    if any(node.op in (Op.DERIVATIVE, *MOMENTS) for node in claim.left.walk()):
        value = simplified(claim.left, with_needs(facts, claim), _BUDGET)
        if value and len(unicode(value)) < _LONGEST_VALUE:
            yield Repair(f"holds with {unicode(value)} on the right", equal(claim.left, value), facts, "side")


def _says(edit: Edit) -> str:
    change = f"holds as {unicode(edit.claim)}"
    if edit.new and edit.old:
        change = f"holds with {unicode(edit.new)} in place of {unicode(edit.old)}"
    return f"{edit.cause}: {change}" if edit.cause else change


def _restricted(claim: Statement, facts: tuple[Statement, ...]) -> Iterator[Repair]:
    symbols = symbols_in(claim, *facts)
    for says, more in _hypotheses(symbols):
        if not set(more) <= set(facts):
            yield Repair(f"holds if {says}", claim, (*facts, *more), "hypothesis")
    for symbol in symbols:
        rows, cols = symbol.shape
        if rows != cols and rows.names and len(cols.names) == 1 and cols == Size.of(cols.names[0]):
            square, *given = (s.map(partial(resize, sizes={cols.names[0]: rows})) for s in (claim, *facts))
            says = f"holds only for square {unicode(symbol)}, where {rows} = {cols}"
            yield Repair(says, square, tuple(given), "size")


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
