"""What the routines that follow a penalty must return. At each of its values, the objective gives the answer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from flint import fmpq_mat

from derive.audit.case import Array, Data, Sizes
from derive.audit.contracts import Contract
from derive.audit.exact_answer import ExactAnswer, gauge, size_of
from derive.audit.objective import Objective
from derive.audit.probing import MOST_READ, Probed, probing_work
from derive.audit.quadratic import ExactQuadratic
from derive.derivation.exports import Routine
from derive.optimise.optimisation import Optimisation
from derive.script import Derivation
from derive.terms import InputError, build
from derive.terms.statement import nonnegative
from numeric.promises import Returns
from numeric.reference.rational import exact, leave_one_out, number, rounded


class Path(Contract):
    is_exacting = True

    def __init__(self, derivation: Derivation, problem: Optimisation, routine: Routine) -> None:
        self.along, self.arguments = Objective(problem), routine.arguments
        super().__init__(routine.name, routine.parameters, [self.along.cost], derivation.facts)
        swept = [symbol for _, symbol in problem.parameters if symbol not in self.symbols]
        if len(swept) != 1 or not swept[0].is_scalar:
            raise InputError(f"{routine.name} must take all of the objective's data but for one scalar, the penalty")
        self.penalty = swept[0]

    def work(self, sizes: Sizes) -> int:
        """For each penalty: a probe; or the whole problem, and a small solve for each sample."""
        count, samples = self.along.count(sizes), self.arguments[0].shape.rows.value(sizes)
        penalties = self.arguments[2].shape.rows.value(sizes) if self.arguments[2:] else 2
        if count > MOST_READ:
            return penalties * probing_work(self.along, sizes)
        return penalties * (self.along.work(sizes, (count + 2) ** 2) + samples * 300 * count**2)

    def data_at(self, data: Data, penalty: object) -> Data:
        return data.with_values({self.penalty: exact(penalty)})

    def model_at(self, data: Data, penalty: object) -> ExactQuadratic:
        return self.along.quadratic(self.data_at(data, penalty))


class LeaveOneOutPath(Path):
    """For each penalty given, a row of coefficients and the error found by fitting again without each sample."""

    def __init__(self, derivation: Derivation, problem: Optimisation, routine: Routine) -> None:
        super().__init__(derivation, problem, routine)
        penalties = self.arguments[2]
        self.hypotheses.append(nonnegative(build.row(penalties, build.unit("i", penalties.shape.rows))))

    def large_truth(self, data: Data) -> ExactAnswer:
        """With many features, only the coefficients are judged."""
        if (count := self.along.count(data.sizes)) <= MOST_READ:
            return self.truth(data)
        problems = [self.data_at(data, penalty) for penalty in data.value(self.arguments[2]).entries()]
        shapes = [(len(problems), count), (len(problems),)]
        return Probed.of(self.along, shapes, lambda answer: list(zip(problems, answer[0][:, None], strict=True)))

    def truth(self, data: Data) -> ExactAnswer:
        X, y, penalties = map(data.value, self.arguments)
        models = [self.model_at(data, penalty) for penalty in penalties.entries()]
        groups = [model.minimiser.entries() for model in models]
        groups += [[leave_one_out(X, y, penalty)] for penalty in penalties.entries()]
        entries, ends = [entry for group in groups for entry in group], np.cumsum(list(map(len, groups)))
        sizes = [size_of(group) or 1.0 for group in groups]
        gauges = [
            gauge(len(entries), range(end - len(g), end), s) for g, end, s in zip(groups, ends, sizes, strict=True)
        ]
        rows = [list(range(k * X.ncols(), (k + 1) * X.ncols())) for k in range(len(models))]
        many = [k for k, model in enumerate(models) if not model.is_unique]
        unpredictable = [k for k, penalty in enumerate(penalties.entries()) if not penalty and _has_lone_row(X)]
        return ExactAnswer(
            entries,
            [(len(models), X.ncols()), (len(models),)],
            np.array(gauges),
            max(model.condition for model in models),
            max(model.sensitivity(size) for model, size in zip(models, sizes, strict=False)),
            cancellation=np.append(np.zeros(len(models)), _cancellation(X, y, penalties, sizes[len(models) :])),
            is_unique=not many,
            open_gauges=[*many, *(len(models) + k for k in {*many, *unpredictable})],
            choices=[(models[k], rows[k]) for k in many],
        )


def _cancellation(X: fmpq_mat, y: fmpq_mat, penalties: fmpq_mat, errors: Sequence[float]) -> Array:
    """A left-out residual is (y − ŷ)/(1 − h), with the leverage h, and both differences cancel."""
    U, s, _ = np.linalg.svd(rounded(X), full_matrices=False)
    totals = s**2 + rounded(penalties)
    leverages = np.divide(s**2, totals, out=np.zeros_like(totals), where=totals > 0) @ (U**2).T
    return np.abs(rounded(y)).max() / np.sqrt(errors) / np.maximum(1 - leverages.max(axis=1), 2.0**-52)


def _has_lone_row(X: fmpq_mat) -> bool:
    """Whether some row lies outside the span of the others. With no penalty, they then say nothing about it."""
    gram, rows = X.transpose() * X, (fmpq_mat([row]) for row in X.tolist())
    return any((gram - row.transpose() * row).rank() < gram.rank() for row in rows)


@dataclass(frozen=True, kw_only=True)
class Knots(ExactAnswer):
    """The function chooses the knots, so its rows are held to the optimality conditions at them and between them."""

    at_one: ExactQuadratic  # the problem at a penalty of 1

    def errors(self, answer: Sequence[Array]) -> Array:
        knots, rows = answer
        if len(knots) != len(rows) or not len(knots) or knots[-1] != 0 or (np.diff(knots) >= 0).any() or rows[0].any():
            return np.array([np.inf])
        points = [*zip(knots, rows, strict=True), *zip(_halfway(knots), _halfway(rows), strict=True)]
        misses = [self._at(knot).violation(row, by_column=True) for knot, row in points]
        return np.array([max(*misses, abs(knots[0] - self.values[0]) * self.gauges[0, 0])])

    def _at(self, knot: float) -> ExactQuadratic:
        return replace(self.at_one, alphas=[alpha * number(knot) for alpha in self.at_one.alphas])

    def parts(self) -> list[Array]:
        return []


class KnottedPath(Path):
    """Knots that fall from the least penalty at which 0 is optimal to 0, and a row of coefficients at each."""

    def large_truth(self, data: Data) -> ExactAnswer:
        """With many features, only the middle of the path and its end are judged."""

        def claims(answer: Sequence[Array]) -> list[tuple[Data, Sequence[Array]]]:
            knots, rows = answer
            if len(knots) != len(rows) or len(knots) < 2 or knots.min() < 0:
                return []
            middle = len(knots) // 2 - 1
            return [
                (self.data_at(data, _halfway(knots)[middle]), [_halfway(rows)[middle]]),
                (self.data_at(data, 0), [rows[-1]]),
            ]

        count = self.along.count(data.sizes)
        return Probed.of(self.along, [(None,), (None, count)], claims) if count > MOST_READ else self.truth(data)

    def truth(self, data: Data) -> ExactAnswer:
        model = self.model_at(data, 1)
        top = max(abs(g) / alpha for g, alpha in zip(model.g.entries(), model.alphas, strict=True))
        size = float(model.lengths.max() * np.sqrt(2 * abs(float(model.constant)))) or 1.0
        shapes = [(None,), (None, model.H.nrows())]
        return Knots([top], shapes, np.array([[1 / size]]), model.smooth.condition, 1.0, at_one=model)


def _halfway(values: Array) -> Array:
    return (values[1:] + values[:-1]) / 2


PATHS = {Returns.LEAVE_ONE_OUT: LeaveOneOutPath, Returns.KNOTS: KnottedPath}
