"""Means and integrals, by exact cubature.

Each random vector is mean + Σ zₖlₖ, from the LDLᵀ factors of its covariance, with independent coordinates zₖ. A
condition, or an exponential in the integrand, puts another Gaussian on those coordinates. Values alone find it.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import combinations, combinations_with_replacement
from typing import NamedTuple

from flint import fmpq, fmpq_mat

from derive import operators as ops
from derive.arithmetic import elementary, linear
from derive.arithmetic import matrices as ar
from derive.arithmetic.limits import Declined, Undefined
from derive.arithmetic.matrices import Matrix
from derive.arithmetic.order import Truth, definite
from derive.exact.evaluating.cubature import Node, Variable, cubature
from derive.exact.evaluating.distributions import Distribution, Laws, parameters
from derive.exact.evaluating.inspection import plain
from derive.exact.evaluating.integrands import Degrees, Part, parts, polynomial_degree
from derive.exact.evaluating.point import Point
from derive.terms import ONE, Term, build
from derive.terms.chance import conditions_of, operand_of


class _Cloud(NamedTuple):
    variables: Sequence[Variable]
    at: Callable[[Node], Point]
    degrees: Degrees  # of the symbols, as polynomials in the coordinates
    is_flat: bool = False  # the coordinates run over all values with no weight

    def under(self, centre: fmpq_mat, spread: fmpq_mat) -> tuple[list[Variable], Callable[[Node], fmpq_mat]]:
        """New coordinates, in which the old ones are a Gaussian with these moments."""
        if any(variable.jump for variable in self.variables):
            raise Declined("the distribution is not Gaussian")
        axes = linear.squares(spread)
        return [Variable(d) for d, _ in axes], lambda node: sum((axes[k][1] * step for k, step in node), centre)

    def at_vector(self, coordinates: fmpq_mat) -> Point:
        return self.at(list(enumerate(coordinates.entries())))

    @property
    def spread(self) -> fmpq_mat:
        return linear.diagonal_matrix([variable.variance for variable in self.variables])


def expectation(point: Point, term: Term) -> Matrix:
    return _mean(point, _noise(point, [operand_of(term)], conditions_of(term)), operand_of(term))


def covariance(point: Point, left: Term, right: Term) -> Matrix:
    u, v = operand_of(left), plain(build.transpose(operand_of(right)))
    cloud = _noise(point, [u, v], conditions_of(left))
    both, *means = (_mean(point, cloud, term) for term in (plain(build.mul(u, v)), u, v))
    return ar.subtract(both, ar.multiply(*means))


def integral(point: Point, term: Term) -> Matrix:
    point.model.check_binding(term)
    body, x, *normal = term.args
    length = point.shape(x)[0]
    centre, axes = fmpq_mat(length, 1), linear.squares(linear.identity(length))
    is_flat = not normal or type(point.value(normal[0].args[1])) is not fmpq_mat
    if not is_flat:
        centre, axes = point.value(normal[0].args[0]), _axes(point.value(normal[0].args[1]))
    elif normal:
        if any(x in each.walk() for each in normal):
            raise Declined("the variable has the name of a parameter")
        body = plain(build.mul(ops.density(x, *normal[0].args), body))

    def at(node: Node) -> Point:
        return point.inside({x: reduce(ar.add, (axes[k][1] * step for k, step in node), centre)})

    return _mean(point, _Cloud([Variable(d) for d, _ in axes], at, {x: 1}, is_flat), body)


def dependence(point: Point, term: Term) -> Matrix:
    """0 for what is plainly independent, and the size of a covariance that is not 0."""
    model, (first, *others) = point.model, term.args
    sources = [{x for x, law in model.laws_behind([part]).items() if law.spread} for part in term.args]
    if others:
        is_zero = all(ours.isdisjoint(theirs) for ours, theirs in combinations(sources, 2))
        pairs = () if is_zero else combinations(term.args, 2)
        for spread in (
            point.value(plain(build.covariance(*pair)))
            for pair in pairs
            if pair[0].shape.cols == pair[1].shape.cols == ONE
        ):
            if ar.rational(spread):
                return ar.inner(spread, spread)
        is_zero = is_zero or all(part.shape.cols == ONE and is_gaussian(point, part) for part in term.args)
    elif first.shape.cols != ONE:
        is_zero = sources == [{first}] and (line := model.laws[first].line) is not None and line.args[0] == first
    else:
        spread = ar.rational(point.value(plain(build.covariance(first))))
        is_zero = spread == ar.diag(ar.diagonal(spread)) and (sources == [{first}] or is_gaussian(point, first))
    if not is_zero:
        raise Declined("they may not be independent")
    return ar.scalar(0)


def is_gaussian(point: Point, term: Term) -> bool:
    """Whether it plainly is, given its conditions."""
    cloud = _noise(point, [operand_of(term)], conditions_of(term))
    return polynomial_degree(operand_of(term), cloud.degrees) <= 1 and not any(v.jump for v in cloud.variables)


def can_occur(outcome: Matrix, mean: Matrix, spread: Matrix) -> Truth:
    """A singular Gaussian takes only values whose offset from the mean lies in the range of its covariance."""
    if definite(spread, strictly=True) is Truth.TRUE:
        return Truth.TRUE
    if linear.solve(ar.rational(spread), ar.rational(outcome - mean)) is None:
        raise Declined("the value cannot occur under its distribution")
    return Truth.TRUE


def _mean(point: Point, cloud: _Cloud, term: Term) -> Matrix:
    return ar.total(value for part in parts(term, cloud.degrees) for value in _weighted(point, cloud, part))


def _weighted(point: Point, cloud: _Cloud, part: Part) -> Iterator[Matrix]:
    """The part's values, each times its weight. Divided by the Gaussian of its own shape, a part is a polynomial."""
    if not (part.exponents or cloud.is_flat) or not cloud.variables:
        for node, weight in cubature(cloud.variables, part.degree, point.budget).items():
            yield ar.times(weight, cloud.at(node).value(part.term))
        return
    slope, curvature = _quadratic(point, cloud, part.exponents)
    precision = curvature if cloud.is_flat else curvature + cloud.spread.inv()
    if definite(precision, strictly=True) is not Truth.TRUE:
        raise Undefined("an integral does not converge")
    spread = precision.inv()
    variables, coordinates = cloud.under(spread * slope, spread)
    # A derivative of the exponential brings a quadratic down from it.
    for node, weight in cubature(variables, part.degree + 2 * point.depth, point.budget).items():
        z = coordinates(node)
        point.budget.spend(20)
        ratio = ar.inverse(elementary.density(z, spread * slope, spread))
        ratio = ratio if cloud.is_flat else ratio * elementary.density(z, z * 0, cloud.spread)
        yield ar.scale(ar.times(weight, ratio), cloud.at_vector(z).value(part.term))


def _quadratic(point: Point, cloud: _Cloud, exponents: Sequence[Term]) -> tuple[fmpq_mat, fmpq_mat]:
    """b and A, where the exponents add up to c + bᵀz − ½zᵀAz."""
    if any(polynomial_degree(each, cloud.degrees) > 2 for each in exponents):
        raise Declined("an exponent is not quadratic")
    count = len(cloud.variables)
    point.budget.spend(2 * count**2)

    def height(*places: int) -> fmpq:
        inner = cloud.at([(k, 1) for k in places])
        return sum((ar.rational(ar.primal(inner.value(each)))[0, 0] for each in exponents), fmpq(0))

    origin, curvature = height(), fmpq_mat(count, count)
    steps = [height(k) - origin for k in range(count)]
    for i, j in combinations_with_replacement(range(count), 2):
        curvature[i, j] = curvature[j, i] = origin + steps[i] + steps[j] - height(i, j)
    return linear.column(step + curvature[k, k] / 2 for k, step in enumerate(steps)), curvature


def _noise(point: Point, terms: Sequence[Term], conditions: Sequence[Term]) -> _Cloud:
    laws = point.model.laws_behind([*terms, *conditions])
    if point.model.is_truncated():
        raise Declined("an inequality restricts a random symbol")
    for symbol in list(laws):  # one that is observed, with all that it rests on, keeps its value
        if symbol in conditions and laws.keys().isdisjoint(parameters([laws[symbol]])):
            del laws[symbol]
    axes = [(symbol, *axis) for symbol, law in laws.items() for axis in _directions(point, symbol, law)]
    degrees = _degrees(laws)

    def at(node: Node) -> Point:
        scope = point.with_noise(laws)
        for symbol, law in laws.items():
            shifts = (axes[k][2] * step for k, step in node if axes[k][0] == symbol)
            scope.known[symbol] = reduce(ar.add, shifts, scope.value(law.mean))
        return scope

    cloud = _Cloud([variable for _, variable, _ in axes], at, degrees)
    observed = [each for each in conditions if polynomial_degree(each, degrees)]
    return _given(point, cloud, observed) if observed else cloud


def _given(point: Point, cloud: _Cloud, observed: Sequence[Term]) -> _Cloud:
    """The coordinates z, given that Bz has the value that it has at the point."""
    if any(polynomial_degree(each, cloud.degrees) > 1 for each in observed) or not cloud.variables:
        raise Declined("a condition is not linear in the noise")

    def entries(where: Point) -> fmpq_mat:
        return linear.column(entry for each in observed for entry in ar.rational(where.value(each)).entries())

    origin, count = entries(cloud.at([])), len(cloud.variables)
    point.budget.spend(10 + count**2)
    slopes = [(entries(cloud.at([(k, 1)])) - origin).entries() for k in range(count)]
    plane = linear.solve(linear.from_columns(slopes, origin.nrows()), entries(point) - origin)
    if plane is None:
        raise Declined("the value cannot occur under its distribution")
    # On that plane, the density is centred on the point at which it is greatest.
    along, precision = plane.directions, cloud.spread.inv()
    spread = along * (along.transpose() * precision * along).inv() * along.transpose()
    variables, coordinates = cloud.under(plane.particular - spread * precision * plane.particular, spread)
    return _Cloud(variables, lambda node: cloud.at_vector(coordinates(node)), cloud.degrees)


def _degrees(laws: Laws) -> Degrees:
    degrees: dict[Term, int] = {}
    for symbol, law in laws.items():
        if law.spread is not None and polynomial_degree(law.spread, degrees):
            raise Declined("a covariance is itself random")
        degrees[symbol] = max(polynomial_degree(law.mean, degrees), law.spread is not None)
    return degrees


def _directions(point: Point, symbol: Term, law: Distribution) -> Iterator[tuple[Variable, fmpq_mat]]:
    jump = ar.rational(point.value(law.jump))[0, 0] if law.jump else fmpq(0)
    for inner in point.each_index(law.line.args[1:] if law.line else ()):
        for variance, direction in _axes(inner.value(law.spread)) if law.spread else ():
            placed = inner.value(law.line.args[1]) * direction.transpose() if law.line else direction
            yield Variable(variance, jump), placed.transpose() if law.line and law.line.args[0] != symbol else placed


def _axes(spread: Matrix) -> list[tuple[fmpq, fmpq_mat]]:
    if definite(ar.rational(spread), strictly=False) is not Truth.TRUE:
        raise Undefined("a covariance is not positive semidefinite")
    return linear.squares(spread)
