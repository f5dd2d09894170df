"""Sums and products over all eigenvalues, and the optima that the extreme ones are."""

from contextlib import suppress

from derive import operators as ops
from derive.operators.eigenvalues import eigenvalues, largest_eigenvalue, smallest_eigenvalue
from derive.operators.singular_values import gram, largest_singular_value, singular_values, smallest_singular_value
from derive.operators.symbols import at_least
from derive.rules.expansions import Expansion, expansion
from derive.rules.moments import MOMENTS
from derive.rules.sequent import Reformulation, Sequent
from derive.terms import ONE, Op, Relation, Statement, Term
from derive.terms import build as b
from derive.terms.binding import free_symbols, fresh
from derive.terms.existence import constant_value, indices_in, is_count, mentions
from derive.terms.optimum import Optimum
from derive.terms.statement import equal, nonnegative, positive, symmetric


class _NoMatrixForm(Exception):
    """The term is no rational function of one eigenvalue, nor a root of one."""


class _Lift:
    """f(A) from f(λᵢ(A)). A rational f needs no symmetry: tr f(A) = Σ f(λᵢ) holds of complex eigenvalues too."""

    def __init__(self, body: Term, index: Term) -> None:
        lists = {x.args[0] for x in body.walk() if x.op is Op.ENTRY and x.args[1] == index}
        if len(lists) != 1 or (values := lists.pop()).op not in (eigenvalues, singular_values):
            raise _NoMatrixForm
        if index in free_symbols(values):
            raise _NoMatrixForm
        self.index, self.entry, self.needs = index, b.row(values, index), list[Statement]()
        self.is_singular, self.identity = values.op is singular_values, b.identity(index.shape.rows)
        self.matrix = gram(*values.args) if self.is_singular else values.args[0]

    def __call__(self, term: Term) -> Term:
        if not term.is_scalar:
            raise _NoMatrixForm
        if self.index not in free_symbols(term):
            return self.identity if term == b.number(1) else b.mul(term, self.identity)
        if term == self.entry:
            return ops.sqrt(self.matrix) if self.is_singular else self.matrix
        match term:
            case Term(Op.ADD | Op.NEG | Op.MUL, parts):
                return Term(term.op, tuple(map(self, parts)), self.identity.shape)
            case Term(Op.DIV, [above, below]) if self.index not in free_symbols(below):
                return b.div(self(above), below)
            case Term(Op.DIV, [above, below]):
                return b.mul(self(above), self._inverse(self(below)))
            case Term(ops.inverse, [inner]):
                return self._inverse(self(inner))
            case Term(ops.power, [base, exponent]):
                return self._power(base, exponent)
        raise _NoMatrixForm

    def _inverse(self, matrix: Term) -> Term:
        self.needs.append(ops.full_column_rank(matrix))
        return ops.inverse(matrix)

    def _power(self, base: Term, exponent: Term) -> Term:
        if is_count(exponent):
            return ops.power(self(base), exponent)
        if (k := constant_value(exponent)) is None or k.denominator > 2:
            raise _NoMatrixForm
        if k < 0:
            return self._inverse(self._power(base, b.number(-k)))
        if self.is_singular and base == self.entry and k % 2 == 0:
            return self.matrix if k == 2 else ops.power(self.matrix, k / 2)
        if k.denominator == 2:
            self.needs += [symmetric(self.matrix), nonnegative(self(base))]
        return self(base) if k == 1 else ops.power(self(base), k)


def _total(body: Term, index: Term, needs: list[Statement]) -> Term:
    """Σᵢ body, as traces and logarithms of determinants."""
    if index not in free_symbols(body):
        return b.mul(b.size(index.shape.rows), body)
    with suppress(_NoMatrixForm):
        lift = _Lift(body, index)
        matrix = lift(body.args[0] if body.op is ops.log else body)
        needs += lift.needs + ([symmetric(lift.matrix), positive(matrix)] if body.op is ops.log else [])
        return ops.log(ops.det(matrix)) if body.op is ops.log else ops.trace(matrix)
    varies = [index in free_symbols(part) for part in body.args]
    if body.op in (Op.ADD, Op.NEG):
        return body.with_args(*(_total(part, index, needs) for part in body.args))
    if (body.op is Op.MUL and sum(varies) == 1) or (body.op is Op.DIV and not varies[1]):
        return body.with_args(*(_total(x, index, needs) if index in free_symbols(x) else x for x in body.args))
    raise _NoMatrixForm


def _over_the_spectrum(term: Term, record: Expansion) -> Term:
    (body, index), needs = term.args, list[Statement]()
    with suppress(_NoMatrixForm):
        if any(node.op in (eigenvalues, singular_values) for node in body.walk()):
            if term.op is Op.SUM:
                term = _total(body, index, needs)
            else:
                term, needs = ops.det((lift := _Lift(body, index))(body)), lift.needs
            record.needs += needs
    return term


def extreme(term: Term) -> tuple[Term, Term, list[Statement]] | None:
    """A symmetric matrix and an eigenvalue of it that the term gives, with what that needs."""
    if term.op in (largest_eigenvalue, smallest_eigenvalue):
        return term.args[0], term, [symmetric(*term.args)]
    if term.op in (ops.spectral_norm, largest_singular_value):
        return gram(*term.args), ops.power(term, 2), []
    if term.op is smallest_singular_value:
        return gram(*term.args), ops.power(term, 2), [at_least(*map(b.size, term.args[0].shape))]
    return None


def _at_an_eigenvector(sequent: Sequent) -> list[Sequent] | None:
    """max f = c, if no point does better than c, and a unit eigenvector for the eigenvalue in c attains it."""
    goal = sequent.goal
    optimum, value = goal.sides if goal.left.op is Op.OPTIMUM else goal.sides[::-1]
    if goal.relation is not Relation.EQUAL or optimum.op is not Op.OPTIMUM or optimum.data not in ("min", "max"):
        return None
    problem, found = Optimum.of(optimum), next(filter(None, map(extreme, value.walk())), None)
    x, *others = problem.variables
    if not found or others or x.shape != (found[0].shape.rows, ONE) or indices_in(goal):
        return None
    is_restricted = any(mentions(h, x) and h.relation is not Relation.UNEQUAL for h in sequent.hypotheses)
    if is_restricted or any(node.op in MOMENTS for node in goal.walk()):
        return None
    matrix, eigenvalue, needs = found
    if not {*free_symbols(matrix)} <= {*free_symbols(value)}:  # it stands under a sum or another optimum
        return None
    v = fresh(b.symbol("u", *x.shape), [side for each in (goal, *sequent.hypotheses) for side in each.sides])
    there, allowed = problem.at([v])(problem.objective), [c.map(problem.at([v])) for c in problem.constraints]
    allowed += [need.map(problem.at([v])) for need in problem.existence]
    bound = sequent.aimed_at(at_least(there, value) if problem.is_minimum else at_least(value, there))
    image, across = b.mul(matrix, v), b.transpose(v)
    pairs = [(image, b.mul(eigenvalue, v)), (b.mul(across, v), b.number(1)), (b.mul(across, image), eigenvalue)]
    eigenvector = sequent.assuming(equal(*pair) for pair in pairs)
    attained = [eigenvector.aimed_at(each) for each in (equal(there, value), *allowed)]
    return [bound.assuming(allowed), *attained, *map(sequent.aimed_at, needs)]


SPECTRAL_MAPPING = expansion(
    "spectral-mapping",
    (Op.SUM, Op.PRODUCT),
    _over_the_spectrum,
    "The eigenvalues of f(A) are the f(λᵢ): their sum is its trace, and their product its determinant.",
)
EIGENVECTOR = Reformulation(
    "eigenvector", _at_an_eigenvector, "No point does better than this value, and a unit eigenvector attains it."
)
