"""Sums of log Σⱼ exp(zⱼ), the one summand that is a function of a whole row."""

from functools import cached_property

from derive import operators as ops
from derive.operators.activations import logsumexp, softmax
from derive.optimise.convex.entries import summed, times
from derive.optimise.convex.forms import AffineForm
from derive.optimise.convex.part import ArrayNames
from derive.optimise.convex.smooth import Smooth
from derive.terms import Statement, Term, build
from derive.terms.statement import equal, nonnegative


def _spread(chances: Term) -> Term:
    return build.sub(ops.diag(chances), build.mul(chances, build.transpose(chances)))


class RowLogSumExp(Smooth):
    """The form's last index runs along a row."""

    def __init__(self, form: AffineForm, written: Term, naming: ArrayNames, weight: Term) -> None:
        super().__init__(form, written, naming)
        self.weight, self.rows = weight, form.indices[:-1]

    def _row(self, array: Term) -> Term:
        return build.row(array, *self.rows) if self.rows else array

    def _over_rows(self, entry: Term) -> Term:
        return summed(times(self.weight, entry), self.rows)

    @property
    def value(self) -> Term:
        return self._over_rows(logsumexp(self._row(self.argument)))

    @property
    def _chances(self) -> Term:
        return softmax(self._row(self.argument))

    @cached_property
    def slopes(self) -> Term:
        row = build.mul(*self.rows, build.transpose(self._chances)) if self.rows else self._chances
        return build.named(
            self.naming.reserve("P", "U") if self.rows else self.naming.reserve("u", "v"), self._over_rows(row)
        )

    def gaps(self, array: Term) -> Term:
        return summed(self.gap(array), self.rows)

    def gap(self, array: Term) -> Term:
        end, start = self._row(array), self._row(self.argument)
        rise = build.mul(build.transpose(self._chances), build.sub(end, start))
        return times(self.weight, build.add(logsumexp(end), build.neg(logsumexp(start)), build.neg(rise)))

    def calculus(self, name: str) -> tuple[list[Statement], list[Statement]]:
        t = build.symbol(name, self.indices[-1].shape.rows)
        slope, spread = softmax(t), _spread(softmax(t))
        claims = [equal(build.derivative(logsumexp(t), t), slope), equal(build.derivative(slope, t), spread)]
        return [*claims, nonnegative(spread)], []

    @property
    def hessian(self) -> Term:
        return times(self.weight, _spread(self._chances))

    def bend(self, move: Term) -> Term:
        row = self._row(move)
        return self._over_rows(build.mul(build.transpose(row), _spread(self._chances), row))

    def slope_change(self, move: Term) -> Term:
        row, chances = self._row(move), self._chances
        change = build.sub(ops.hadamard(chances, row), build.mul(build.mul(build.transpose(chances), row), chances))
        return self._over_rows(build.mul(*self.rows, build.transpose(change)) if self.rows else change)

    def completed(self, move: Term) -> list[Statement]:
        """A variance is the weighted sum of the squared distances from the mean."""
        row, chances = self._row(move), self._chances
        centred = build.sub(row, build.mul(build.mul(build.transpose(chances), row), build.ones(row.shape.rows)))
        forms = (
            build.mul(build.transpose(v), m, v) for v, m in ((row, _spread(chances)), (centred, ops.diag(chances)))
        )
        return [equal(*forms)]
