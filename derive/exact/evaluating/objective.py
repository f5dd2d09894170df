"""The part of an objective that decides where its optimum lies, and its coefficients where that is a quadratic."""

from collections.abc import Callable, Collection, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import combinations

from flint import fmpq, fmpq_mat

from derive import operators as ops
from derive.arithmetic.linear import column, diagonal_matrix, from_columns
from derive.exact.evaluating.inspection import factors, free, plain
from derive.terms import Op, Term, build
from derive.terms.binding import bound_by, transform

PENALTY = build.symbol("‖·‖₁")  # stands for the 1-norm of the variable
Vector = Sequence[fmpq | int]


@lru_cache(maxsize=256)
def essence(optimum: Term) -> tuple[Term, bool]:
    """An increasing function of the objective, without its constant terms, which are often irrational.

    The flag says that a logarithm was taken, so that this holds only where the objective is positive.
    """
    objective, variables = optimum.args[0], bound_by(optimum)
    if objective.op is ops.norm:
        objective = ops.power(objective, 2)
    is_logarithm = is_exponential(objective, variables)
    varying = _varying(plain(logarithm(objective, variables) if is_logarithm else objective), variables)
    if len(variables) == 1:
        varying = transform(varying, lambda node: PENALTY if _is_one_norm(node, variables[0]) else node)
    return plain(varying), is_logarithm


def _varying(term: Term, variables: Collection[Term]) -> Term:
    if free(term).isdisjoint(variables):
        return build.zero(term.shape)
    if term.op is ops.log and is_exponential(term.args[0], variables):
        return _varying(plain(logarithm(term.args[0], variables)), variables)
    if term.op is Op.ADD:
        return term.with_args(*(_varying(part, variables) for part in term.args))
    moving = [part for part in term.args if not free(part).isdisjoint(variables)]
    is_linear = term.op in (Op.NEG, Op.MUL, Op.SUM) or (term.op is Op.DIV and term.args[1] not in moving)
    if is_linear and len(moving) == 1:
        return term.with_args(*(_varying(part, variables) if part in moving else part for part in term.args))
    return term


def is_exponential(term: Term, variables: Collection[Term]) -> bool:
    """Whether it is an exponential or a density that varies, or a scalar product with such a factor."""
    if term.is_scalar and term.op in (Op.MUL, Op.DIV, Op.PRODUCT):
        return any(part.is_scalar and is_exponential(part, variables) for part in term.args)
    return term.op in (ops.exp, ops.density) and not free(term).isdisjoint(variables)


def logarithm(term: Term, variables: Collection[Term]) -> Term:
    """log(term) up to a constant, with no exponential of the variables left inside a logarithm."""
    if not is_exponential(term, variables):
        return ops.log(term)
    match term:
        case Term(ops.exp, [argument]):
            return argument
        case Term(ops.density, [point, mean, spread]):
            return build.mul(build.number(Fraction(-1, 2)), _deviance(build.sub(point, mean), spread))
        case Term(Op.DIV, [above, below]):
            return build.sub(logarithm(above, variables), logarithm(below, variables))
        case Term(Op.PRODUCT, [body, index]):
            return build.summation(logarithm(body, variables), index)
    return build.add(*(logarithm(factor, variables) for factor in factors(term)[0]))


def _deviance(offset: Term, spread: Term) -> Term:
    """log det Σ + rᵀΣ⁻¹r. Where Σ = sI, no matrix is made, so that r may be long."""
    scalars, matrices = factors(spread) if spread.op is Op.MUL else ((), ())
    if [matrix.op for matrix in matrices] == [Op.IDENTITY]:
        variance, count = build.mul(*scalars), build.size(offset.shape.rows)
        distance = build.div(build.mul(build.transpose(offset), offset), variance)
        return build.add(build.mul(count, ops.log(variance)), distance)
    return build.add(ops.log(ops.det(spread)), build.mul(build.transpose(offset), ops.inverse(spread), offset))


def _is_one_norm(term: Term, variable: Term) -> bool:
    match term:
        case Term(ops.one_norm, [argument]) | Term(ops.absolute, [argument]):
            return argument == variable
        case Term(Op.SUM, [Term(ops.absolute, [Term(Op.ENTRY, [vector, place])]), index]):
            return vector == variable and place == index
    return False


def read_quadratic(
    f: Callable[[Vector], fmpq], count: int, kinked: bool
) -> tuple[fmpq_mat, fmpq_mat, list[fmpq], fmpq]:
    """H, g, α and f(0) in f(z) = ½zᵀHz − gᵀz + Σ αⱼ|zⱼ| + f(0), from values of f. Unless `kinked`, α is 0."""
    constant, axes = f(_step(count)), range(count)
    ahead, behind = ([f(_step(count, j, times=times)) - constant for j in axes] for times in (1, -1))
    # f(teⱼ) − f(0) = ½Hⱼⱼt² − gⱼt + αⱼ|t|, so a third value tells the kink from the curvature.
    diagonal = [f(_step(count, j, times=2)) - constant - 2 * ahead[j] if kinked else ahead[j] + behind[j] for j in axes]
    H = diagonal_matrix(diagonal)
    for i, j in combinations(axes, 2):
        H[i, j] = H[j, i] = f(_step(count, i, j)) - constant - ahead[i] - ahead[j]
    g, alphas = [(behind[j] - ahead[j]) / 2 for j in axes], [(ahead[j] + behind[j] - diagonal[j]) / 2 for j in axes]
    return H, column(g), alphas, constant


def read_affine(residuals: Callable[[Vector], Vector], count: int) -> tuple[fmpq_mat, fmpq_mat]:
    """C and d in residuals(z) = Cz − d."""
    d = -column(residuals(_step(count)))
    return from_columns([(column(residuals(_step(count, j))) + d).entries() for j in range(count)], d.nrows()), d


def _step(count: int, *places: int, times: int = 1) -> list[int]:
    """A multiple of the sum of the unit vectors at these places."""
    return [times * (j in places) for j in range(count)]
