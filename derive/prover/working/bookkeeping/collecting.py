"""The stages that only make a term shorter."""

from itertools import pairwise

from derive import operators as ops
from derive.operators.eigenvalues import smallest_eigenvalue
from derive.prover.products import Product, Scale
from derive.prover.working.bookkeeping.forms import (
    is_run,
    leaves,
    look,
    multiplied,
    product_of,
    shown_in,
    summands,
    term_of,
    times,
    total,
    word_of,
)
from derive.prover.working.bookkeeping.opening import Opened, Stage, View
from derive.prover.working.bookkeeping.values import Values
from derive.prover.working.lines import Why, Words, joined
from derive.terms import ONE, Op, Term, build
from derive.terms.statement import equal

CANCEL = Why.of("cancel equal terms", "add and subtract")


def collect(node: Term, view: View) -> Opened:
    if node.op is not Op.ADD:
        return None
    groups: list[list[Term]] = []
    for part in summands(node):
        if group := next((group for group in groups if view.values.ratio(part, group[0])), None):
            group.append(part)
        else:
            groups.append([part])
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


def difference_between(term: Term, other: Term, values: Values) -> Words:
    """Why two summands that are written differently are the same."""
    ours, theirs = ({look(n): n for n in shown_in(each) if n.args} for each in (term, other))
    changed = [node for key, node in (ours | theirs).items() if key not in ours or key not in theirs]
    kinds = {node.op for node in changed}
    sums = [[x for x in each.values() if x.op is Op.SUM] for each in (ours, theirs)]
    if Op.SUM in kinds and all(sums):
        is_renamed = {x.args[1:] for x in sums[0]} != {x.args[1:] for x in sums[1]}
        return ("rename the index" if is_renamed else "the sum is linear",)
    if counts := [x for x in changed if x.op is Op.SUM and not leaves(x.args[0])]:
        return ("the sum has ", build.size(counts[0].args[1].shape.rows), " equal terms")
    if Op.SUM in kinds:
        return ("a product of matrices is a sum over rows or entries",)
    if Op.BLOCK in kinds:
        return ("multiply block by block",)
    if kinds & {Op.ENTRY, Op.ROW}:
        return ("eᵢᵀu is the entry uᵢ, and Xᵀeᵢ is row i of X",)
    if norms := [node for node in changed if node.op is ops.norm]:
        return ("‖u‖² = uᵀu" if ONE in norms[0].args[0].shape else "‖A‖² = tr(AᵀA)",)
    if smallest_eigenvalue in kinds:
        return ("λ_min(A) = −λ_max(−A)",)
    named = [kind for kind in kinds if isinstance(kind, ops.Operator) and kind not in (ops.power, ops.inverse)]
    if named := [kind for kind in named if kind is not ops.trace]:
        noun = min(kind.name for kind in named)
        return (f"transposing does not change the {noun}" if Op.TRANSPOSE in kinds else f"the meaning of the {noun}",)
    cycles = [word_of(x.args[0] if x.op is ops.trace else x) for x in changed if x.op is ops.trace or is_run(x)]
    if lost := [x for x in changed if x.op is ops.inverse and not x.is_scalar]:
        one = equal(build.mul(*lost[0].args, lost[0]), build.identity(lost[0].shape.rows))
        return joined([("the trace is cyclic",) * (ops.trace in kinds), (one,)])
    is_turned = len({frozenset(word[k:] + word[:k] for k in range(len(word))) for word in cycles}) > 1
    same = [(x, " is symmetric") for word in cycles[:1] for x in word if is_turned and values.flipped((x,)) == (x,)]
    if ops.trace in kinds:
        return joined([("the trace is cyclic",), ("tr Aᵀ = tr A",) * is_turned, *same])
    return joined([("a number is its own transpose",), *same]) if is_turned else ()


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


LIGHT: tuple[Stage, ...] = (cancel, evaluate, collect)
