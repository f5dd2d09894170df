"""What can be read off a term without evaluating it."""

from collections.abc import Iterable, Mapping
from functools import lru_cache

from derive import operators as ops
from derive.terms import ONE, AnyOp, Op, Relation, Size, Statement, Term, build
from derive.terms.binding import bound_by, free_symbols, operations, transform
from derive.terms.chance import MOMENTS, conditions_of, operand_of
from derive.terms.existence import constant_value
from derive.terms.linearity import degree_from
from derive.terms.optimum import is_optimiser

_remembered = lru_cache(maxsize=1 << 14)


@_remembered
def shared(term: Term) -> Term:
    """One object for all equal terms, which makes looking a term up cheap."""
    return term


@_remembered
def plain(term: Term) -> Term:
    """The term that the evaluator works on: names unfolded, and equal parts shared."""
    return transform(term, lambda node: node.args[0] if node.op is Op.NAMED else shared(node))


@_remembered
def free(term: Term) -> frozenset[Term]:
    return frozenset(map(shared, free_symbols(term)))


def symbols_in(terms: Iterable[Term], op: Op = Op.SYMBOL) -> list[Term]:
    """The free symbols, or with Op.UNIT the free indices, in the order written."""
    return list(dict.fromkeys(shared(found) for term in terms for found in free_symbols(term) if found.op is op))


@_remembered
def indices(statement: Statement) -> tuple[Term, ...]:
    return tuple(symbols_in(statement.sides, Op.UNIT))


def uses(terms: Iterable[Term], *kinds: AnyOp) -> bool:
    return any(op in operations(term) for term in terms for op in kinds)


@_remembered
def factors(product: Term) -> tuple[tuple[Term, ...], tuple[Term, ...]]:
    """The scalar factors of a product, and its matrices in order."""
    grouped = [shared(factor) for factor in build.group_scalars(product.args)]
    return tuple(f for f in grouped if f.is_scalar), tuple(f for f in grouped if not f.is_scalar)


def both_ways(statement: Statement) -> tuple[tuple[Term, Term], ...]:
    return statement.sides, (statement.right, statement.left)


def parts_like(term: Term) -> tuple[Term, ...]:
    """A term with the shape of each part of the value. Only several unknowns have more than one part."""
    return build.parts(term.args[1] if is_optimiser(term) else term)


def difference(statement: Statement) -> Term:
    return plain(build.sub(statement.left, statement.right))


def is_zero(term: Term) -> bool:
    return term.op is Op.ZERO or (term.op is Op.NUMBER and term.data == 0)


def is_laborious(term: Term) -> bool:
    """A function of a matrix that is not linear, such as an inverse, takes an elimination or the like."""
    return isinstance(term.op, ops.Operator) and not (term.op.linear_in or term.op.takes_numbers)


@_remembered
def growth(term: Term) -> int:
    """Roughly how many times longer its numbers are than those of its symbols. Only long ones need measuring."""
    if term.op is Op.NUMBER:
        return 1 + max(term.data.numerator.bit_length(), term.data.denominator.bit_length()) // 8
    inner = [growth(argument) for argument in term.args] or [1]
    if term.op is ops.power:
        exponent = constant_value(term.args[1])
        return inner[0] * (int(abs(exponent)) + 1 if exponent is not None else 100)
    if is_laborious(term) or term.op in (Op.PRODUCT, Op.SUM, Op.OPTIMUM, *MOMENTS):
        return 4 * sum(inner)
    return sum(inner)


def degree(term: Term, degrees: Mapping[Term, int], *, noise: bool = False) -> int | None:
    """A bound on the degree as a polynomial, given that of some symbols; None if it may not be a polynomial.

    With `noise`, the symbols are the random ones, so a moment is a constant.
    """
    done: dict[Term, int | None] = {}

    def visit(node: Term) -> int | None:
        if node in degrees:
            return degrees[node]
        if free(node).isdisjoint(degrees):
            return 0
        if noise and node.op in MOMENTS:
            return conditional(node)
        if node not in done:
            done[node] = (
                _under_binder(node, degrees, noise) if node.op in (Op.DERIVATIVE, Op.OPTIMUM) else combine(node)
            )
        return done[node]

    def conditional(moment: Term) -> int | None:
        """Given what is linear in Gaussians, a mean has no higher degree than what is averaged."""
        seen, inside = {*map(visit, conditions_of(moment.args[0]))}, [visit(operand_of(part)) for part in moment.args]
        return 0 if seen <= {0} else sum(filter(None, inside)) if seen <= {0, 1} and None not in inside else None

    def combine(node: Term) -> int | None:
        match node:
            case Term(ops.power, [base, exponent]) if (k := constant_value(exponent)) is not None and k >= 0:
                is_norm = base.op is ops.norm and k % 2 == 0
                inner = visit(base.args[0] if is_norm else base)
                if inner is not None and k.denominator == 1:
                    return inner * int(k)
        found = [d for argument in node.args if (d := visit(argument)) is not None]
        if len(found) < len(node.args):
            return None
        return found[0] if node.op is Op.NAMED else sum(found) if node.op in MOMENTS else degree_from(node, found)

    return visit(term)


def _under_binder(term: Term, degrees: Mapping[Term, int], noise: bool) -> int | None:
    if term.op is Op.DERIVATIVE:
        function, variable, point = term.args
        at = degree(point, degrees, noise=noise)
        inner = None if at is None else degree(function, {**degrees, variable: at}, noise=noise)
        if inner and not (at or noise) and (joint_degree := degree(function, {**degrees, variable: 1})):
            return min(inner, joint_degree - 1)  # What does not hold the variable drops out.
        return None if inner is None or at is None else max(inner - at, 0)
    # The unique minimiser of a joint quadratic, under affine equations, is affine in the other symbols.
    objective, _, *constraints = term.args
    joint = {**degrees, **dict.fromkeys(bound_by(term), 1)}
    sides = [side for constraint in constraints for side in constraint.args]
    is_affine = all(c.data is Relation.EQUAL for c in constraints) and all(
        degree(side, joint, noise=noise) in (0, 1) for side in sides
    )
    if not is_affine or degree(objective, joint, noise=noise) not in (0, 1, 2):
        return None
    return 1 if is_optimiser(term) else 2


@_remembered
def rank_limits(term: Term) -> frozenset[Size]:
    """Sizes that the rank cannot exceed: those that the matrix factors through."""
    own = frozenset(term.shape)
    if term.op in (Op.NEG, Op.TRANSPOSE, ops.pinv, Op.DIV):
        return own | rank_limits(term.args[0])
    if term.op is Op.MUL and not term.is_scalar:
        return own.union(*map(rank_limits, factors(term)[1]))
    if term.op is Op.SUM and ONE in rank_limits(term.args[0]):
        return own | {term.args[1].shape.rows}
    return own
