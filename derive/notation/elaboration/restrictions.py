"""Conditions outside a sum: an indicator, pieces that indices choose, and a statement under a condition."""

from derive import operators as ops
from derive.notation.choices import Amendment
from derive.notation.comparisons import Bound, comparisons_of, letters_in
from derive.notation.elaboration import constants, pieces
from derive.notation.elaboration.ranges import is_index, read_conditions, restrict
from derive.notation.elaboration.reader import Reader, scalar
from derive.notation.syntax import Node, links
from derive.operators import conditions
from derive.operators.conditions import MIRRORED, Condition
from derive.terms import InputError, Op, Relation, Statement, Term, build
from derive.terms.binding import free_symbols
from derive.terms.existence import indices_in


def indicator(reader: Reader, node: Node) -> Term:
    """1[a > b] is max(sign(a − b), 0)."""
    if node.over:
        question = f"How many members has {node.over}, and which? It was read as any set of indices."
        reader.gap(question, node.span)
    factors = [each.factor for each in read_conditions(reader, node, node.where, may_fit=False)]
    one = build.number(1)
    for left, sign, right in (link for chain in node.args for link in links(chain)):
        if sign.text not in MIRRORED:
            raise InputError("an indicator compares numbers or indices, with <, ≤, >, ≥, = or ≠", sign.span)
        first, second = (scalar(reader.term(side), "a side of an indicator") for side in (left, right))
        first, second = (second, first) if sign.text in "<≥" else (first, second)
        excess = ops.sign(first if second == build.number(0) else build.sub(first, second))
        strict = ops.absolute(excess) if sign.text in "=≠" else ops.larger(excess, 0)
        factors.append(build.sub(one, strict) if sign.text in "=≤≥" else strict)
    return build.mul(*factors or [one])


def in_cases(reader: Reader, node: Node) -> Term:
    """Pieces that are chosen by indices alone are a sum of values, each under its condition and no earlier one."""
    written = [comparisons_of(each) for each in node.args[1::2]]
    if not all(any(is_index(reader, Bound(letter)) for letter in letters_in(each)) for each in written):
        return pieces.in_pieces(reader, node)
    values = reader.alike(*(constants.operand(reader, value) for value in node.args[::2]))
    found = [list(read_conditions(reader, node, each, may_fit=False)) for each in written]
    if len(found) == len(values) and not _leave_nothing_out(found):
        raise InputError("these pieces may leave some indices out; write otherwise for the last condition")
    term, one = values[-1], build.number(1)
    for value, each in zip(values[-2::-1], found[len(values) - 2 :: -1], strict=False):
        factor = conditions.all_of(each) if each else one
        term = build.add(restrict(reader, factor, value), restrict(reader, build.sub(one, factor), term))
    return term


def _leave_nothing_out(found: list[list[Condition]]) -> bool:
    """Whether they compare one pair, and allow each of its three orders."""
    single = [each[0] for each in found if len(each) == 1]
    turned = [each if each.left == single[0].left else each.mirrored for each in single]
    signs = "".join({"≤": "<=", "≥": ">=", "≠": "<>"}.get(each.sign, each.sign) for each in turned)
    return len({(each.left, each.right) for each in turned}) == 1 and {*signs} == {*"<=>"}


def restricted(reader: Reader, clause: Node, statements: list[Statement]) -> list[Statement]:
    """The statements of a clause, under its conditions."""
    if not (written := clause.where) and not clause.maybe_where:
        return statements
    if clause.maybe_where:
        shown = ", ".join(map(str, clause.maybe_where))
        subject = clause.text if reader.is_in_given else "the claim"
        only = True, Amendment(f"{subject} is only for {shown}", f'write ", {shown}" after it')
        every = False, Amendment(f"{subject} is for all values of its indices", "use other letters in it")
        (first, answer), second = (only, every) if reader.is_in_given else (every, only)
        is_only = reader.doubt(("where", clause), clause.span, (first, answer._replace(licence="convention")), second)
        written += clause.maybe_where * is_only
    with reader.at(clause):
        found = list(read_conditions(reader, clause, written, may_fit=True))
        if not found or reader.is_draft:
            return statements
        _check_can_be_restricted(reader, clause, statements, found)
    return [conditions.under(statement, conditions.all_of(found)) for statement in statements]


def _check_can_be_restricted(reader: Reader, clause: Node, statements: list[Statement], found: list[Condition]) -> None:
    nodes = [node for statement in statements for node in statement.walk()]
    indices = {each for condition in found for each in free_symbols(condition.factor)}
    if not statements or any(node.op in (Op.NORMAL, Op.TUPLE, Op.OPTIMUM) for node in nodes):
        move = "use an indicator in it, as in 1[i < j], or state it of the whole vector"
        raise InputError(f"a definition, a shape, a distribution or an optimum holds for all indices; {move}")
    if reader.is_in_given and any(node.op in (Op.EXPECTATION, Op.COVARIANCE) for node in nodes):
        raise InputError("a moment is given for all indices at once; write δ_{ij}, or give it as in Cov(ε) = σ²I")
    if missing := indices - {*indices_in(*statements)}:
        raise InputError(
            f"{min(each.data for each in missing)} is no index here; declare the shape of what it is the subscript of"
        )
    for statement in statements if reader.is_in_given else ():
        left, right = (indices & {*free_symbols(side)} for side in statement.sides)
        is_order = statement.relation not in (Relation.EQUAL, Relation.UNEQUAL)
        if is_order and left and right and left.isdisjoint(right) and all(each.sign == "≠" for each in found):
            letters = " and ".join(letters_in(clause.where + clause.maybe_where))
            reader.gap(
                f"Is one of {letters} a fixed place? Use another letter for it, as in i ≠ k with k ∈ ℕ.",
                clause.span,
                spoils_proofs=True,
            )
