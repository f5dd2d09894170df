"""An objective and its inequalities, read as a quadratic and a list of convex parts."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

from derive import operators as ops
from derive.notation import describe
from derive.optimise.algebra.expander import Expander, summands
from derive.optimise.convex.entries import Entries, Summand, summed, times
from derive.optimise.convex.forms import Form, OutOfReach, affine_parts
from derive.optimise.convex.kinked import Inequality, kinked
from derive.optimise.convex.log_sum_exp import LogSumExp
from derive.optimise.convex.numbers import T
from derive.optimise.convex.part import WRONG_WAY, Assumptions, Naming, Part
from derive.optimise.convex.segments import first_kink, switch
from derive.optimise.convex.smooth import Loss, loss
from derive.optimise.rewriting.index_sums import without_sums
from derive.prover.products import Scale, Sum
from derive.terms import InputError, Op, Relation, Statement, Term, build
from derive.terms.binding import substitute
from derive.terms.entrywise import entry_at, spare_indices
from derive.terms.existence import indices_in, mentions
from derive.terms.statement import ORDERS, nonnegative


@contextmanager
def blaming(written: Term) -> Iterator[None]:
    try:
        yield
    except OutOfReach as cause:
        raise cause.about(written) from None


@dataclass
class _Group:
    """Summands that are functions of the same form. Together they may be convex where each is not."""

    form: Form
    has_kinks: bool
    members: list[Summand] = field(default_factory=list)

    @property
    def written(self) -> Term:
        terms = list(dict.fromkeys(member.written for member in self.members))
        return terms[0] if len(terms) == 1 else build.add(*terms).at(terms[0].span)


class Reading:
    """`sign` times the objective is `quadratic` plus the values of the parts."""

    def __init__(
        self, objective: Term, sign: int, constraints: Sequence[Statement], known: Assumptions, naming: Naming
    ) -> None:
        self.known, self.naming, self.unknowns = known, naming, known.unknowns
        self.entries, self.algebra = (
            Entries(self.unknowns, [objective, *(side for each in constraints for side in each.sides)]),
            Expander(known.facts, self.unknowns),
        )
        self._groups, self._quadratic = list[_Group](), list[Term]()
        self.parts: list[Part] = []
        self._take(objective, sign)
        self.restated: list[tuple[Statement, list[Statement]]] = []  # each with what says the same
        constraints = [plain for each in constraints for plain in self._without_bars(each)]
        facts = [fact for fact in known.facts if any(mentions(fact, unknown) for unknown in self.unknowns)]
        stated = {each: self._inequality(each) for each in (*facts, *constraints) if each.relation in ORDERS}
        self.parts += [part for group in self._groups for part in self._parts(group, list(stated.values()))]
        self._restrict(facts, stated)
        self.quadratic = without_sums(self.algebra, build.add(*self._quadratic or [build.number(0)]), self.unknowns)
        self.equalities = {each: self._equality(each) for each in constraints if each not in stated}

    def _take(self, objective: Term, sign: int) -> None:
        """What is linear waits for the others, since it joins a smooth function of its form."""
        terms = [
            (times(*[build.neg(build.number(1))] * (k != sign)), term) for k, term in summands(objective, self.unknowns)
        ]
        waiting: list[tuple[Term, list[Summand]]] = []
        for factor, term in terms:
            degree = self.entries.degree(term)
            if degree in (0, 2):
                self._quadratic.append(times(factor, term))
                continue
            split = [
                self._renamed(each._replace(weight=times(factor, each.weight))) for each in self.entries.summands(term)
            ]
            with blaming(term):
                rest = [each for each in split if not self._place(each)]
            waiting.append((times(factor, term), rest) if degree == 1 else (build.number(0), rest))
        for whole, rest in waiting:
            left = [each for each in rest if not self._join(each)]
            is_whole = whole != build.number(0) and left == rest
            self._quadratic += [whole] if is_whole else [summed(each.body, each.indices) for each in left]

    def _renamed(self, summand: Summand) -> Summand:
        """With the indices i and j."""
        if len(summand.indices) > 2:
            raise OutOfReach("is a sum over more than two indices; write it with matrices").about(summand.written)
        names = {old: build.unit(new, old.shape.rows) for old, new in zip(summand.indices, "ij", strict=False)}
        weight, formula = (substitute(each, names) for each in (summand.weight, summand.formula))
        return Summand(tuple(names.values()), weight, formula, summand.written)

    def _place(self, summand: Summand) -> bool:
        """Whether it is beyond a quadratic, and so has become a part or joined a group."""
        match summand.formula:
            case formula if self.entries.degree(formula) < 3:
                return False
            case Term(ops.log, [Term(Op.SUM, [Term(ops.exp, [exponent]), index])]) if (
                self.entries.degree(exponent) == 1
            ):
                self.parts.append(self._log_sum_exp(summand, exponent, index))
                return True
        first, *_ = affine_parts(summand.formula, self.entries)
        kink = first_kink(summand.formula, list(self.unknowns))
        decider = switch(kink)[0] if kink and self.entries.degree(switch(kink)[0]) == 1 else first
        form = Form.of(self.algebra, summand.indices, decider)
        alike = (g for g in self._groups if g.has_kinks == bool(kink) and g.form.is_along(form))
        group = next((g for g in alike if not kink or g.form.factor.powers == form.factor.powers), None)
        if group is None:
            self._groups.append(group := _Group(form if kink else form.unscaled(), bool(kink)))
        group.members.append(summand)
        return True

    def _join(self, summand: Summand) -> bool:
        smooth = [group for group in self._groups if not group.has_kinks and group.form.indices == summand.indices]
        with suppress(OutOfReach):
            if smooth and self.entries.degree(summand.formula) == 1:
                form = Form.of(self.algebra, summand.indices, summand.formula)
                if group := next((group for group in smooth if group.form.is_along(form)), None):
                    group.members.append(summand)
                    return True
        return False

    def _log_sum_exp(self, summand: Summand, exponent: Term, index: Term) -> Part:
        if len(summand.indices) > 1:
            raise OutOfReach("is a sum over more than two indices; write it with matrices")
        along = build.unit("ij"[len(summand.indices)], index.shape.rows)
        form = Form.of(self.algebra, (*summand.indices, along), substitute(exponent, {index: along}))
        self.known.require(summand.weight, WRONG_WAY)
        return LogSumExp(form.multiplied_out(), summand.written, self.naming, summand.weight)

    def _parts(self, group: _Group, stated: Sequence[tuple[Form, int]]) -> list[Part]:
        with blaming(group.written):
            formula = build.add(*(times(each.weight, group.form.formula(each.formula)) for each in group.members))
            if group.has_kinks:
                return kinked(group.form, formula, group.written, self.naming, self.known)
            bounds = [bound for each in stated if (bound := _as_bound(group.form, *each))]
            return [loss(group.form, formula, group.written, self.naming, self.known, bounds)]

    def _without_bars(self, constraint: Statement) -> list[Statement]:
        """‖v‖∞ ≤ c is |vᵢ| ≤ c, and |t| ≤ c is t ≤ c and −t ≤ c."""
        upper = constraint.oriented()
        size = upper.right
        if upper.relation not in ORDERS or size.op not in (ops.absolute, ops.max_norm) or not self.entries.degree(size):
            return [constraint]
        entry = entry_at(size.args[0], spare_indices(size.args[0].shape, upper.sides)).at(size.span)
        sides = (entry, build.neg(entry)) if size.op is ops.absolute else (ops.absolute(entry),)
        self.restated.append((constraint, [replace(upper, right=side) for side in sides]))
        return [plain for each in self.restated[-1][1] for plain in self._without_bars(each)]

    def _inequality(self, statement: Statement) -> tuple[Form, int]:
        """A form that is not negative, for the sign 1, or not positive."""
        larger, smaller = statement.oriented().sides
        difference = self.entries.number(build.sub(larger, smaller)) if larger.is_scalar else larger
        if not larger.is_scalar or self.entries.degree(difference) != 1:
            why = "holds no unknown; state it as given instead" if not self.entries.degree(difference) else _NOT_LINEAR
            raise InputError(f"the constraint {describe(statement)} {why}", statement.left.span)
        each = self._renamed(Summand(tuple(indices_in(statement)), build.number(1), difference, statement.left))
        with blaming(statement.left):
            form = Form.of(self.algebra, each.indices, each.formula)
        if form.factor.number > 0 or form.factor.powers:
            return form, 1
        return replace(form, factor=-form.factor, offset=-form.offset), -1

    def _restrict(self, facts: Sequence[Statement], stated: dict[Statement, tuple[Form, int]]) -> None:
        """What holds wherever the objective exists restricts nothing."""
        losses = [part for part in self.parts if isinstance(part, Loss) and part.domain]
        for statement in dict.fromkeys([*facts, *stated]):
            bounds = ((part, _as_bound(part.form, *stated[statement])) for part in losses if statement in stated)
            if any(bound and self.known.holds(bound, *part.domain) for part, bound in bounds):
                continue
            if statement in facts:
                move = "state it as a constraint, or a definition with :="
                raise InputError(f"{describe(statement)} restricts an unknown: {move}", statement.left.span)
            if statement.oriented().relation is Relation.GREATER:
                why = "is strict, so the optimum may not be attained; use ≥ or ≤"
                raise InputError(f"the constraint {describe(statement)} {why}", statement.left.span)
            self.parts.append(part := Inequality(stated[statement][0], statement, self.naming, stated[statement][1]))
            self.restated.append((statement, part.allowed(part.argument)))

    def _equality(self, statement: Statement) -> Term:
        """An array that must be zero."""
        difference = build.sub(*statement.sides)
        if statement.relation is not Relation.EQUAL or self.entries.degree(difference) != 1:
            why = "holds no unknown; state it as given instead" if not self.entries.degree(difference) else _NOT_LINEAR
            raise InputError(f"the constraint {describe(statement)} {why}", statement.left.span)
        if indices := indices_in(statement):
            with blaming(statement.left):
                return Form.of(self.algebra, indices, self.entries.number(difference)).multiplied_out().array
        return without_sums(self.algebra, difference, self.unknowns)


_NOT_LINEAR = "is not linear; only linear equations, and linear inequalities entry by entry, are supported"


def _as_bound(own: Form, form: Form, sign: int) -> Statement | None:
    """An inequality as one on the variable T of another form, if both are along the same line."""
    if own.indices != form.indices or not own.is_along(form):
        return None
    return nonnegative(((Sum.letter(T) - own.offset).times(form.factor) + form.offset).times(Scale.of(sign)).term())
