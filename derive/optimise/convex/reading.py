"""An objective, read as a quadratic and a list of convex parts."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from derive import operators as ops
from derive.optimise.algebra.expander import Expander, summands
from derive.optimise.convex.constraints import LinearConstraints
from derive.optimise.convex.entries import EntryTaker, Summand, summed, times
from derive.optimise.convex.forms import AffineForm, affine_parts
from derive.optimise.convex.kinked import kinked
from derive.optimise.convex.log_sum_exp import RowLogSumExp
from derive.optimise.convex.part import ArrayNames, Assumptions, ConvexPart
from derive.optimise.convex.refusals import WRONG_WAY, OutOfReach, blaming
from derive.optimise.convex.segments import first_kink, switch
from derive.optimise.convex.smooth import loss
from derive.optimise.rewriting.index_sums import without_sums
from derive.terms import Op, Term, build


@dataclass
class _Group:
    """Summands that are functions of the same form. Together they may be convex where each is not."""

    form: AffineForm
    has_kinks: bool
    members: list[Summand] = field(default_factory=list)

    @property
    def written(self) -> Term:
        return self.members[0].written


class Summands:
    """`sign` times the objective is `quadratic` plus the values of the parts."""

    def __init__(
        self, objective: Term, sign: int, limits: LinearConstraints, known: Assumptions, naming: ArrayNames
    ) -> None:
        self.known, self.naming, self.limits = known, naming, limits
        self.entries, self.algebra = EntryTaker(known.unknowns, [objective]), Expander(known.facts, known.unknowns)
        self._groups, self.parts = list[_Group](), list[ConvexPart]()
        rest = list(self._sorted(objective, sign)) or [build.number(0)]
        self.parts += [part for group in self._groups for part in self._parts(group)]
        self.quadratic = without_sums(self.algebra, build.add(*rest), known.unknowns)

    def _sorted(self, objective: Term, sign: int) -> Iterator[Term]:
        """The quadratic terms. What is linear waits for the others, since it joins a smooth function of its form."""
        waiting: list[tuple[Term, list[Summand]]] = []
        for way, term in summands(objective, self.known.unknowns):
            signed = (lambda each: each) if way == sign else (lambda each: times(build.neg(each)))
            if self.entries.degree(term) in (0, 2):
                yield signed(term)
                continue
            with blaming(term):
                split = [each._replace(weight=signed(each.weight)).renamed() for each in self.entries.summands(term)]
                waiting.append((signed(term), [each for each in split if not self._place(each)]))
        for whole, rest in waiting:
            left = [each for each in rest if not self._join(each)]
            is_untouched = left == rest and self.entries.degree(whole) == 1
            yield from [whole] if is_untouched else (summed(each.body, each.indices) for each in left)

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
        kink = first_kink(summand.formula, list(self.known.unknowns))
        decider = switch(kink)[0] if kink and self.entries.degree(switch(kink)[0]) == 1 else first
        form = AffineForm.of(self.algebra, summand.indices, decider)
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
                form = AffineForm.of(self.algebra, summand.indices, summand.formula)
                if group := next((group for group in smooth if group.form.is_along(form)), None):
                    group.members.append(summand)
                    return True
        return False

    def _log_sum_exp(self, summand: Summand, exponent: Term, index: Term) -> ConvexPart:
        inner = summand._replace(indices=(*summand.indices, index), formula=exponent).renamed()
        form = AffineForm.of(self.algebra, inner.indices, inner.formula)
        self.known.require(summand.weight, WRONG_WAY)
        return RowLogSumExp(form.multiplied_out(), summand.written, self.naming, summand.weight)

    def _parts(self, group: _Group) -> list[ConvexPart]:
        with blaming(group.written):
            formula = build.add(*(times(each.weight, group.form.formula(each.formula)) for each in group.members))
            if group.has_kinks:
                return kinked(group.form, formula, group.written, self.naming, self.known)
            bounds = list(self.limits.bounds(group.form).values())
            return [loss(group.form, formula, group.written, self.naming, self.known, bounds)]
