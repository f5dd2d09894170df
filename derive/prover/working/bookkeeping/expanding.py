"""The stages that remove brackets."""

from collections.abc import Callable
from functools import partial
from itertools import product
from math import prod

from derive import operators as ops
from derive.prover.products import Product, Scale
from derive.prover.working.bookkeeping.blocks import by_blocks
from derive.prover.working.bookkeeping.factors import by_factors
from derive.prover.working.bookkeeping.forms import (
    multiplied,
    negated,
    parts_of,
    product_of,
    rebuilt,
    reciprocal,
    summands,
    term_of,
    tidied,
    times,
    total,
    unscaled,
    whole_power,
    word_of,
)
from derive.prover.working.bookkeeping.opening import Opened, Stage, View, flat
from derive.prover.working.lines import Why, Words, joined
from derive.terms import Op, Term, build
from derive.terms.binding import free_symbols
from derive.terms.existence import constant_value
from derive.terms.linearity import linear_in

_MOST_PRODUCTS, _HIGHEST_POWER = 6, 4


def transpose(node: Term, view: View) -> Opened:
    if node.op is not Op.TRANSPOSE:
        return None
    (inner,), values = node.args, view.values
    if inner.is_scalar:
        return inner, Why.of("a number is its own transpose")
    if inner.op is ops.inverse and values.is_symmetric(inner):
        return inner, Why(("the inverse of the symmetric ", inner.args[0], " is symmetric"))
    if isinstance(inner.op, ops.Operator) and inner.op.transposes_inside and inner.op.linear_in[1:]:
        turned = inner.op(*(tidied(flat(build.transpose(x), values, (transpose,))) for x in inner.args))
        return None if view.keeps(node) else (turned, Why.of(f"transpose each factor of the {inner.op.name}"))
    if inner.op is Op.TRANSPOSE or inner.op not in (Op.ADD, Op.MUL, Op.NEG, Op.DIV):
        (turned,) = values.flipped((inner,))
        says: Words = ("transpose twice",) if inner.op is Op.TRANSPOSE else (inner, " is symmetric")
        return (turned, Why(says)) if turned != node else None
    if view.keeps(inner if inner.op is Op.ADD else node):
        return None
    notes: list[Words] = [("(AB)ᵀ = BᵀAᵀ",)] * any(product_of(part).word[1:] for part in summands(inner))
    turned_parts = []
    for scale, word in map(product_of, summands(inner)):
        notes += [(x, " is symmetric") for x in word if x.op is not Op.TRANSPOSE and values.is_symmetric(x)]
        turned_parts.append(term_of(Product(scale, values.flipped(word)), node.shape))
    return total(turned_parts, node.shape), Why(joined(notes) or ("transpose each term",))


def turn_bracket(node: Term, view: View) -> Opened:
    """To match its negative, which the other side has."""
    for inner in parts_of(node) if node.op in (Op.MUL, ops.norm) else ():
        bracket = inner.args[0] if inner.op is Op.TRANSPOSE else inner
        turned = total(summands(negated(bracket))[::-1], bracket.shape)
        if bracket.op is Op.ADD and not view.keeps(bracket) and view.keeps(turned):
            turned = turned if inner == bracket else build.transpose(turned)
            new = turned if node.op is ops.norm else build.neg(turned)
            return rebuilt(node, [new if x == inner else x for x in parts_of(node)]), Why.of("a − b = −(b − a)")
    return None


def unbracket(node: Term, view: View) -> Opened:
    is_bracket = node.op is Op.NEG and node.args[0].op is Op.ADD and not view.keeps(node.args[0])
    return (negated(node.args[0]), Why.of("remove the brackets", "put in brackets")) if is_bracket else None


def scale_out(node: Term, view: View) -> Opened:
    is_square = whole_power(node) == 2 and node.args[0].op is ops.norm
    if not (is_square or (node.op is ops.inverse and not node.is_scalar)) or view.keeps(node):
        return None
    inner = node.args[0].args[0] if is_square else node.args[0]
    if (scale := product_of(inner).scale) == Scale() or inner.is_scalar:
        return None
    if is_square:
        return times(ops.squared_norm(unscaled(inner)), scale=scale**2), Why.of("‖cu‖² = c²‖u‖²")
    return times(tidied(ops.inverse(unscaled(inner))), scale=reciprocal(scale)), Why.of("(cA)⁻¹ = A⁻¹/c")


def factor_by_factor(node: Term, view: View, splits_squares: bool = False) -> Opened:
    found = None if view.keeps(node) else by_factors(node, splits_squares)
    return found and (found[0], Why.of(found[1], "join the logarithms" if node.op is ops.log else ""))


def blocks(node: Term, view: View) -> Opened:
    found = None if view.keeps(node) else by_blocks(node)
    return found and (found[0], Why.of(found[1]))


def linear(node: Term, view: View) -> Opened:
    """An operator goes inside a sum, and past a number."""
    if node.op in (Op.MUL, Op.NEG, Op.DIV, Op.TRANSPOSE) or view.keeps(node):
        return None
    for k in linear_in(node):
        parts = [_out_of(node, k, part) for part in summands(node.args[k])]
        if parts != [node]:
            noun = node.op.name if isinstance(node.op, ops.Operator) else "sum" if node.op is Op.SUM else "entry"
            return total(parts, node.shape), Why.of(f"the {noun} is linear")
    return None


def _out_of(node: Term, k: int, part: Term) -> Term:
    scale, word = product_of(part)
    bound = node.args[1] if node.op is Op.SUM else None
    stays = Scale(powers=tuple(power for power in scale.powers if bound in free_symbols(power[0])))
    if part.is_scalar and not bound:
        return part if node.op is ops.trace else node
    inside = term_of(Product(stays, word), part.shape) if scale != stays else part
    return times(node.with_args(*node.args[:k], inside, *node.args[k + 1 :]), scale=scale / stays)


def multiply_out(node: Term, view: View) -> Opened:
    if node.op is Op.ADD:
        return None
    scale, word = product_of(node)
    factors = [*word]
    for atom, k in scale.powers:
        inner = word_of(atom) if atom.op is Op.MUL else (atom,)
        if (
            0 < k <= _HIGHEST_POWER
            and not view.keeps(atom)
            and any(x.op is Op.ADD and not view.keeps(x) for x in inner)
        ):
            scale, factors = scale / Scale.of(atom) ** k, [*inner * k, *factors]
    choices = [summands(x) if x.op is Op.ADD and not view.keeps(x) else [x] for x in factors]
    if (count := prod(map(len, choices))) == 1:
        return None
    for k in range(len(choices)):  # too many at once would hide where each comes from
        if count > max(_MOST_PRODUCTS, len(choices[k])):
            count, choices[k] = count // len(choices[k]), [factors[k]]
    parts = (term_of(multiplied(scale, choice), node.shape) for choice in product(*choices))
    return total(parts, node.shape), Why.of("multiply out", "take out the common factor")


def write_power(node: Term, view: View) -> Opened:
    if node.op is ops.power and not node.is_scalar and constant_value(node.args[1]) == -0.5:
        return ops.inverse(ops.sqrt(node.args[0])), Why.of("a negative power is an inverse")
    k = whole_power(node)
    if node.is_scalar or k is None or abs(k) > _HIGHEST_POWER or view.keeps(node):
        return None
    factors = [node.args[0] if k > 0 else ops.inverse(node.args[0])] * abs(k)
    return times(build.identity(node.shape.rows), *factors), Why.of("write out the power", "write it as a power")


def keeping(stage: Stage, keeps: Callable[[Term, Term], bool]) -> Stage:
    """The stage, leaving shut those brackets of a node that `keeps` picks."""
    return lambda node, view: stage(node, view._replace(keeps=partial(keeps, node)))
