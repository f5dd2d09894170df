"""The moves that only open a term up. Each takes one node, and gives what it becomes and the name of the move."""

from collections.abc import Callable, Sequence
from itertools import combinations, pairwise, product
from math import prod
from typing import NamedTuple

from derive import operators as ops
from derive.prover.products import Product, Scale
from derive.prover.working.blocks import by_blocks
from derive.prover.working.factors import by_factors
from derive.prover.working.forms import (
    everywhere,
    is_run,
    leaves,
    length,
    look,
    minus,
    multiplied,
    negated,
    parts_of,
    product_of,
    rebuilt,
    reciprocal,
    shown_in,
    summands,
    term_of,
    tidied,
    times,
    total,
    whole_power,
    word_of,
)
from derive.prover.working.lines import Why, Words, joined
from derive.prover.working.values import Values
from derive.terms import ONE, Op, Term, build
from derive.terms.binding import free_symbols
from derive.terms.linearity import linear_in
from derive.terms.statement import equal

_MOST_PRODUCTS, _HIGHEST_POWER = 6, 4
CANCEL = Why.of("cancel equal terms", "add and subtract")


class View(NamedTuple):
    values: Values
    keeps: Callable[[Term], bool] = lambda _: False  # the brackets to leave shut
    around: Sequence[Term] = ()  # what else is in sight, about which a square may be expanded
    bases: list[Term] | None = None  # those of them that a square has been expanded about, which stay whole


Opened = tuple[Term, Why] | None


def difference_between(term: Term, other: Term, values: Values) -> Words:
    """Why two summands that are written differently are the same."""
    ours, theirs = ({look(n): n for n in shown_in(each) if n.args} for each in (term, other))
    changed = [node for key, node in (ours | theirs).items() if key not in ours or key not in theirs]
    kinds = {node.op for node in changed}
    if Op.SUM in kinds and all(any(x.op is Op.SUM for x in each.values()) for each in (ours, theirs)):
        return ("rename the index",)
    if Op.SUM in kinds:
        return ("a product of matrices is a sum over rows or entries",)
    if Op.BLOCK in kinds:
        return ("multiply block by block",)
    if kinds & {Op.ENTRY, Op.ROW}:
        return ("eᵢᵀu is the entry uᵢ, and Xᵀeᵢ is row i of X",)
    if norms := [node for node in changed if node.op is ops.norm]:
        return ("‖u‖² = uᵀu" if ONE in norms[0].args[0].shape else "‖A‖² = tr(AᵀA)",)
    named = [kind for kind in kinds if isinstance(kind, ops.Operator) and kind not in (ops.power, ops.inverse)]
    if named := [kind for kind in named if kind is not ops.trace]:
        noun = min(kind.name for kind in named)
        return (f"transposing does not change the {noun}" if Op.TRANSPOSE in kinds else f"the meaning of the {noun}",)
    cycles = [word_of(x.args[0] if x.op is ops.trace else x) for x in changed if x.op is ops.trace or is_run(x)]
    is_turned = len({frozenset(word[k:] + word[:k] for k in range(len(word))) for word in cycles}) > 1
    same = [(x, " is symmetric") for word in cycles[:1] for x in word if is_turned and values.flipped((x,)) == (x,)]
    if ops.trace in kinds:
        return joined([("the trace is cyclic",), ("tr Aᵀ = tr A",) * is_turned, *same])
    return joined([("a number is its own transpose",), *same]) if is_turned else ()


def collect(node: Term, view: View) -> Opened:
    if node.op is not Op.ADD:
        return None
    groups: list[list[Term]] = []
    for part in summands(node):
        group = next((group for group in groups if view.values.ratio(part, group[0])), None)
        group.append(part) if group else groups.append([part])
    if all(len(group) == 1 for group in groups):
        return None
    groups = [sorted(group, key=lambda part: not all(map(view.keeps, _factors(part)))) for group in groups]
    sums = [sum(view.values.ratio(part, group[0]) or 0 for part in group) for group in groups]
    parts = [g[0] if c == 1 else times(g[0], scale=Scale.of(c)) for g, c in zip(groups, sums, strict=True)]
    notes = joined(difference_between(_bare(g[0]), _bare(part), view.values) for g in groups for part in g[1:])
    cancels = not any(c for group, c in zip(groups, sums, strict=True) if group[1:])
    why = CANCEL if cancels else Why.of("collect like terms", "split a term")
    return total(parts, node.shape), Why(joined([why.says, notes], ": "), joined([why.back, notes], ": "))


def _factors(term: Term) -> list[Term]:
    return [atom for atom, _ in product_of(term).scale.powers if atom.args]


def _bare(term: Term) -> Term:
    scale, word = product_of(term)
    return term_of(Product(Scale(powers=scale.powers), word), term.shape)


def cancel(node: Term, view: View) -> Opened:
    """A letter beside its inverse."""
    scale, word = (Scale(), node.args) if is_run(node) else product_of(node)
    for k, pair in enumerate(pairwise(word)):
        if pair[0].shape == pair[1].shape and view.values(build.mul(*pair)).constant == 1:
            one = equal(build.mul(*pair), build.identity(pair[0].shape.rows))
            rest = term_of(multiplied(scale, word[:k] + word[k + 2 :]), node.shape)
            return (cancel(rest, view) or (rest,))[0], Why((one,), ("insert ", one))
    return None


def evaluate(node: Term, view: View) -> Opened:
    """log 1 = 0, tr I = n and 1ᵀ1 = n."""
    is_one_thing = isinstance(node.op, ops.Operator) or node.op is Op.ENTRY or is_run(node)
    if not is_one_thing or leaves(node) or not node.shape.is_square:
        return None
    sizes = (build.size(size) for part in node.walk() for size in part.shape if node.is_scalar)
    constant = view.values(node).constant
    found = [term_of(Product(Scale.of(constant)), node.shape)] if constant is not None else sizes
    value = next((value for value in found if view.values(value) == view.values(node)), None)
    return (value, Why((equal(node, value),))) if value and look(value) != look(node) else None


def transpose(node: Term, view: View) -> Opened:
    if node.op is not Op.TRANSPOSE:
        return None
    (inner,), values = node.args, view.values
    if inner.is_scalar:
        return inner, Why.of("a number is its own transpose")
    if inner.op is ops.inverse and values.is_symmetric(inner):
        return inner, Why(("the inverse of the symmetric ", inner.args[0], " is symmetric"))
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


def square(node: Term, view: View, only_about: bool = False) -> Opened:
    """‖a + b‖² = ‖a‖² + 2aᵀb + ‖b‖², where a is by preference a bracket that is squared elsewhere."""
    scale, word = product_of(node)
    for atom, k in scale.powers:
        if (found := _squared(atom, k, view.values)) and not view.keeps(
            atom if atom.op is Op.MUL else ops.power(atom, 2)
        ):
            inside, middle, squared = found
            if any(view.values(x) == view.values(inside) and look(x) != look(inside) for x in view.around):
                continue  # the two are made alike inside
            about = _about(inside, view)
            if only_about and not about:
                continue
            pieces = about or summands(inside)
            if pieces[1:] and (about or middle or atom.op is not Op.MUL):
                rest = scale / Scale.of(atom) ** (1 if atom.op is Op.MUL else 2)
                crossed = [times(_inner(b, middle, a, view), scale=2) for a, b in combinations(pieces, 2)]
                first, *others = (times(squared(_bare_of(x)), scale=product_of(x).scale ** 2) for x in pieces)
                parts = (term_of(multiplied(rest, [x, *word]), node.shape) for x in [first, *crossed, *others])
                says: Words = ("expand the square",)
                if about and about[0].op is Op.ADD:
                    step = summands(about[1])[0]
                    rest_of = (
                        (" − ", negated(about[1])) if step.op is Op.NEG and step == about[1] else (" + ", about[1])
                    )
                    says = ("expand the square of (", about[0], ")", *rest_of)
                return total(parts, node.shape), Why(says, ("complete the square",))
    return None


def square_about(node: Term, view: View) -> Opened:
    return square(node, view, only_about=True)


def turn_bracket(node: Term, view: View) -> Opened:
    """To match its negative, which the other side has."""
    if node.op is Op.ADD or not node.args:
        return None
    for inner in parts_of(node):
        bracket = inner.args[0] if inner.op is Op.TRANSPOSE else inner
        if bracket.op is Op.ADD and node.op in (Op.MUL, ops.norm) and not view.keeps(bracket):
            turned = total(summands(negated(bracket))[::-1], bracket.shape)
            if view.keeps(turned):
                new = (
                    turned
                    if node.op is ops.norm
                    else build.neg(turned if inner == bracket else inner.with_args(turned))
                )
                return rebuilt(node, [new if x == inner else x for x in parts_of(node)]), Why.of("a − b = −(b − a)")
    return None


def unbracket(node: Term, view: View) -> Opened:
    is_bracket = node.op is Op.NEG and node.args[0].op is Op.ADD and not view.keeps(node.args[0])
    return (negated(node.args[0]), Why.of("remove the brackets", "put in brackets")) if is_bracket else None


def _bare_of(term: Term) -> Term:
    return term_of(Product(Scale(), product_of(term).word), term.shape)


def _squared(atom: Term, k: int, values: Values) -> tuple[Term, Sequence[Term], Callable[[Term], Term]] | None:
    """What is squared, the weight between its two copies, and how to square something else alike."""
    if k == 2 and atom.op is ops.norm and not atom.args[0].is_scalar:
        return atom.args[0], (), ops.squared_norm
    if k == 2 and atom.op is Op.ADD:
        return atom, (), lambda x: ops.power(x, 2)
    if k == 1 and atom.op is Op.MUL and atom.args[0] == build.transpose(atom.args[-1]):
        middle = atom.args[1:-1]
        if not middle or values.is_symmetric(build.mul(*middle)):
            return atom.args[-1], middle, lambda x: times(*values.flipped(product_of(x).word), *middle, x)
    return None


def _inner(a: Term, middle: Sequence[Term], b: Term, view: View) -> Term:
    if a.is_scalar:
        return times(b, a)
    (ours, left), (theirs, right) = product_of(a), product_of(b)
    inner = term_of(
        multiplied(Scale(), [*view.values.flipped(left), *middle, *right]), build.mul(build.transpose(a), b).shape
    )
    return times(inner if inner.is_scalar else ops.trace(inner), scale=ours * theirs)


def _about(inside: Term, view: View) -> list[Term]:
    """The bracket as one that is in sight plus a rest, which is in sight too or else is a part of it."""
    values, whole = view.values, view.values(inside)
    if view.bases is None or inside in view.bases:
        return []
    nearby = [x for x in view.around if x.shape == inside.shape and values(x) != whole and len(values(x)) <= len(whole)]
    for other in sorted(nearby, key=lambda other: -len(values(other))):
        rest = whole - values(other)
        steps = [times(x, scale=c) for x in nearby for c in (1, -1) if values(x) * c == rest and other.op is Op.ADD]
        if len(rest) + len(values(other)) == len(whole) and (len(rest) == 1 or other.op is Op.ADD):
            steps.append(flat(minus(inside, other), values, (*LIGHT, unbracket, _multiply_out_matrices)))
        if steps:
            view.bases.extend([other, _bare_of(steps[0])])
            return [other, steps[0]]
    return []


def scale_out(node: Term, view: View) -> Opened:
    is_square = whole_power(node) == 2 and node.args[0].op is ops.norm
    if not (is_square or (node.op is ops.inverse and not node.is_scalar)) or view.keeps(node):
        return None
    inner = node.args[0].args[0] if is_square else node.args[0]
    if (scale := product_of(inner).scale) == Scale() or inner.is_scalar:
        return None
    if is_square:
        return times(ops.squared_norm(_bare_of(inner)), scale=scale**2), Why.of("‖cu‖² = c²‖u‖²")
    return times(tidied(ops.inverse(_bare_of(inner))), scale=reciprocal(scale)), Why.of("(cA)⁻¹ = A⁻¹/c")


def factor_by_factor(node: Term, view: View) -> Opened:
    found = None if view.keeps(node) else by_factors(node)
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


def _multiply_out_matrices(node: Term, view: View) -> Opened:
    return multiply_out(node, view._replace(keeps=lambda inner: inner.is_scalar and not node.is_scalar))


def write_power(node: Term, view: View) -> Opened:
    k = whole_power(node)
    if node.is_scalar or k is None or abs(k) > _HIGHEST_POWER or view.keeps(node):
        return None
    factors = [node.args[0] if k > 0 else ops.inverse(node.args[0])] * abs(k)
    return times(build.identity(node.shape.rows), *factors), Why.of("write out the power", "write it as a power")


Stage = Callable[[Term, View], Opened]
LIGHT: tuple[Stage, ...] = (cancel, evaluate, collect)
STAGES: tuple[Stage, ...] = (
    *LIGHT,
    unbracket,
    scale_out,
    factor_by_factor,
    blocks,
    square_about,
    transpose,
    turn_bracket,
    square,
    write_power,
    multiply_out,
    linear,
)
LONGEST = 90


def staged(term: Term, stage: Stage, view: View) -> Opened:
    """One kind of move, made wherever it applies."""
    whys: list[Why] = []

    def change(node: Term) -> Term | None:
        if node.args and (found := stage(node, view)):
            whys.append(found[1])
            return found[0]
        return None if node.args else node

    after = everywhere(term, change)
    if not whys or after == term or length(after) > LONGEST:
        return None
    return after, Why(joined(why.says for why in whys), joined(why.reversed.says for why in whys))


def flat(term: Term, values: Values, stages: tuple[Stage, ...] = STAGES) -> Term:
    """With all of those moves made."""
    if (key := (term, stages)) not in values.remembered:
        view = View(values, around=squared_in(term), bases=[])
        while found := next(filter(None, (staged(term, stage, view) for stage in stages)), None):
            term = found[0]
        values.remembered[key] = term
    return values.remembered[key]


def squared_in(*terms: Term) -> list[Term]:
    nodes = [node for term in terms for node in shown_in(term)]
    forms = (node for node in nodes if node.op is ops.norm or (is_run(node) and node.args[0].args == node.args[-1:]))
    return [
        *(node.args[-1] for node in forms),
        *(x.args[0] for x in nodes if x.is_scalar and whole_power(x) == 2 and x.args[0].op is Op.ADD),
    ]
