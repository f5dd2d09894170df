"""Linear constraints: equations as arrays that must vanish, and inequalities as parts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from derive import operators as ops
from derive.notation import describe
from derive.optimise.algebra.expander import Expander
from derive.optimise.convex.entries import EntryTaker, Summand
from derive.optimise.convex.forms import AffineForm
from derive.optimise.convex.kinked import Inequality
from derive.optimise.convex.numbers import T
from derive.optimise.convex.part import ArrayNames, Assumptions, ConvexPart
from derive.optimise.convex.refusals import blaming
from derive.optimise.convex.smooth import SmoothLoss
from derive.optimise.rewriting.index_sums import without_sums
from derive.prover.decide import follows
from derive.prover.products import Scale, Sum
from derive.terms import InputError, Relation, Statement, Term, build
from derive.terms.entrywise import entry_at, spare_indices
from derive.terms.existence import indices_in, mentions
from derive.terms.places import is_place
from derive.terms.statement import ORDERS, nonnegative, positive


class LinearConstraints:
    def __init__(self, constraints: Sequence[Statement], known: Assumptions) -> None:
        self.known, self.algebra = known, Expander(known.facts, known.unknowns)
        self.entries = EntryTaker(known.unknowns, [side for each in constraints for side in each.sides])
        constraints = [plain for each in constraints for plain in self._without_bars(each)]
        facts = (fact for fact in known.facts if fact.relation is not Relation.DISTRIBUTED)
        self._facts = [fact for fact in facts if any(mentions(fact, unknown) for unknown in known.unknowns)]
        self._orders = {each: self._form(each) for each in (*self._facts, *constraints) if each.relation in ORDERS}
        self.equations = {each: self._array(each) for each in constraints if each not in self._orders}

    def bounds(self, form: AffineForm) -> dict[Statement, Statement]:
        """The inequalities that are along a form, each as one on its variable T."""
        found = {}
        for statement, (other, sign) in self._orders.items():
            if form.indices == other.indices and form.is_along(other):
                value = (Sum.letter(T) - form.offset).times(other.factor) + other.offset
                found[statement] = nonnegative(value.times(Scale.of(sign)).term())
        return found

    def inequalities(self, parts: Sequence[ConvexPart], naming: ArrayNames) -> Iterator[Inequality]:
        losses = [part for part in parts if isinstance(part, SmoothLoss) and part.domain]
        for statement in dict.fromkeys([*self._facts, *self._orders]):
            if any(self._is_idle(statement, loss) for loss in losses):
                continue
            if statement in self._facts:
                move = "state it as a constraint, or a definition with :="
                raise InputError(f"{describe(statement)} restricts an unknown: {move}", statement.left.span)
            if _is_strict(statement):
                raise _refusal(statement, "is strict, so the optimum may not be attained; use ≥ or ≤")
            form, sign = self._orders[statement]
            yield (part := Inequality(form, statement, naming, sign))
            self.confirm_same(statement, part.allowed(part.argument))

    def _is_idle(self, statement: Statement, loss: SmoothLoss) -> bool:
        """Whether the loss's domain says as much. Where a weight may be 0, as in y log z, the edge is within reach."""
        if not (bound := self.bounds(loss.form).get(statement)) or not self.known.holds(bound, *loss.domain):
            return False
        is_open = statement in self._facts or _is_strict(statement)
        return is_open or self.known.holds(positive(loss.curvature), *loss.domain)

    def confirm_same(self, constraint: Statement, restated: Sequence[Statement]) -> None:
        """The steps use a constraint in another form. The kernel checks both ways."""
        forth = (follows(each, [*self.known.facts, constraint]) for each in restated)
        if not (all(forth) and follows(constraint, [*self.known.facts, *restated])):
            raise _refusal(constraint, "could not be written with matrices; please write it so")

    def _without_bars(self, constraint: Statement) -> list[Statement]:
        """‖v‖∞ ≤ c is |vᵢ| ≤ c, and |t| ≤ c is t ≤ c and −t ≤ c."""
        upper = constraint.oriented()
        size = upper.right
        if upper.relation not in ORDERS or size.op not in (ops.absolute, ops.max_norm) or not self.entries.degree(size):
            return [constraint]
        entry = entry_at(size.args[0], spare_indices(size.args[0].shape, upper.sides)).at(size.span)
        sides = (entry, build.neg(entry)) if size.op is ops.absolute else (ops.absolute(entry),)
        self.confirm_same(constraint, restated := [replace(upper, right=side) for side in sides])
        return [plain for each in restated for plain in self._without_bars(each)]

    def _difference(self, statement: Statement) -> Term:
        difference = build.sub(*statement.oriented().sides)
        if not (degree := self.entries.degree(difference)):
            raise _refusal(statement, "holds no unknown; state it as given instead")
        is_entrywise = statement.relation in ORDERS and difference.is_scalar
        if degree > 1 or not (is_entrywise or statement.relation is Relation.EQUAL):
            raise _refusal(statement, "is not linear; state linear equations, or inequalities such as W_{ij} ≥ 0")
        return difference

    def _typical(self, statement: Statement) -> AffineForm:
        entry, one = self.entries.number(self._difference(statement)), build.number(1)
        with blaming(statement.left):
            typical = Summand(tuple(indices_in(statement)), one, entry, statement.left).renamed()
            return AffineForm.of(self.algebra, typical.indices, typical.formula)

    def _form(self, statement: Statement) -> tuple[AffineForm, int]:
        """A form that is not negative, for the sign 1, or not positive."""
        form = self._typical(statement)
        if form.factor.number > 0 or form.factor.powers:
            return form, 1
        return replace(form, factor=-form.factor, offset=-form.offset), -1

    def _array(self, equation: Statement) -> Term:
        if indices_in(equation):
            return self._typical(equation).multiplied_out().array
        difference = self._difference(equation)
        has_places = difference.is_scalar and any(map(is_place, difference.walk()))
        return without_sums(
            self.algebra, self.entries.number(difference) if has_places else difference, self.known.unknowns
        )


def _is_strict(statement: Statement) -> bool:
    return statement.oriented().relation is Relation.GREATER


def _refusal(constraint: Statement, why: str) -> InputError:
    return InputError(f"the constraint {describe(constraint)} {why}", constraint.left.span)
