"""Differentials. dX is a symbol of its own, and d(f) is the slope of f as each such X moves along its dX."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from derive import operators as ops
from derive.notation.choices import Amendment
from derive.notation.elaboration import dependence, symbols
from derive.notation.elaboration.reader import Reader
from derive.notation.names import DIFFERENTIAL, PLACE, Name
from derive.notation.printing.text import show_name
from derive.notation.scope import Scope
from derive.notation.syntax import Kind, Node, cover, product, symbol_name, unbracketed, unscripted
from derive.terms import InputError, Op, Relation, Statement, Term, build
from derive.terms.binding import free_symbols, substitute
from derive.terms.existence import mentions

_SIBLINGS = ("ABC", "UV", "XYZ", "uv", "fg")  # beside the differential of one of these, another is hardly a constant


def with_differentials(trees: Sequence[Node], scope: Scope) -> list[Node]:
    """A d is the operator if it is upright, or if it names nothing and only ever stands before a factor."""
    nodes = [node for tree in trees for node in tree.walk()]
    letters = [node for node in nodes if _is_d(node)]
    if not letters:
        return list(trees)
    operands = _operands(nodes)
    is_named = "d" in {*scope.symbols, *scope.sizes, *scope.definitions} or any(
        n.data.labels for n in nodes if _has_d(n)
    )
    is_free = not is_named and all(d in operands for d in letters) and any(map(_is_symbol, operands.values()))
    is_free = is_free and _shows_a_change(nodes, operands)
    signs = {d for d in operands if is_free or d.data.font == "upright"}
    return [_rewritten(tree, signs) for tree in trees] if signs else list(trees)


def _operands(nodes: Sequence[Node]) -> dict[Node, Node]:
    """Each d that stands before a factor, with that factor."""
    return {
        left: right
        for node in nodes
        if node.kind is Kind.PRODUCT
        for left, join, right in zip(node.args, node.data[1:], node.args[1:], strict=False)
        if _is_d(left) and join in ("", " ") and right.kind is not Kind.NUMBER
    }


def _shows_a_change(nodes: Sequence[Node], operands: Mapping[Node, Node]) -> bool:
    """As d(XY) does, or dy beside y = Ax, or x + dx. In cx + dy and in A + dI, d is a coefficient."""
    names = {d: symbol_name(each) for d, each in operands.items()}
    lefts = (node.args[0] for node in nodes if node.kind is Kind.CHAIN and node.data[0].text in ("=", ":="))
    subjects = {symbol_name(left.args[0] if left.kind is Kind.CALL else left) for left in lefts}
    steps = (pair for node in nodes if node.kind is Kind.ADD for pair in pairwise(node.args))
    return "I" not in names.values() and (
        any(each.kind not in (Kind.NAME, Kind.TRANSPOSE, Kind.POWER) for each in operands.values())
        or any(unscripted(each).kind is not Kind.NAME for each in operands.values())
        or not (subjects - {None}).isdisjoint(names.values())
        or any(step.args and symbol_name(x) and symbol_name(x) == names.get(step.args[0]) for x, step in steps)
    )


def find_gaps(reader: Reader) -> None:
    """A d that is read as a number may be the operator all the same, if nothing but its place says what it is."""
    survey = reader.survey
    if "d" in reader.symbols and not survey.is_known("d") and survey.written.isdisjoint("cI"):
        letters = [node for node in survey.nodes if _is_d(node)]
        operands = _operands(survey.nodes)
        if letters[1:] and ({*letters} == operands.keys() or any(x.kind is Kind.FUNCTION for x in operands.values())):
            reader.gap("Is d a number? Declare it in ℝ, or write \\mathrm{d} for a differential.", None, "d")


def _has_d(node: Node) -> bool:
    return node.kind is Kind.NAME and node.data.letter == "d"


def _is_d(node: Node) -> bool:
    return _has_d(node) and node.data.text == "d" and node.data.font in ("", "upright")


def _is_symbol(node: Node) -> bool:
    node = unscripted(unbracketed(node))
    return node.kind is Kind.NAME and node.data.letter not in ("I", "1")


def _rewritten(node: Node, signs: set[Node]) -> Node:
    if signs.isdisjoint(node.walk()):
        return node
    args = [_rewritten(arg, signs) if arg not in signs else arg for arg in node.args]
    if node.kind is not Kind.PRODUCT:
        return replace(node, args=tuple(args))
    joins = list(node.data)
    for place in reversed([place for place, arg in enumerate(args) if arg in signs]):
        args[place : place + 2] = [Node(Kind.DIFFERENTIAL, (args[place + 1],), span=cover(*args[place : place + 2]))]
        del joins[place + 1]
    return product(args, joins)


def of_the_whole(reader: Reader, node: Node) -> Node | None:
    """In d xᵀAx the d may apply to the whole product. The product in that way, if it is taken."""
    first, *rest = node.args
    if first.kind is not Kind.DIFFERENTIAL or unscripted(first.args[0]).kind is Kind.GROUP:
        return None
    if any(each.kind is Kind.DIFFERENTIAL for factor in rest for each in factor.walk()):
        return None
    whole = Node(Kind.DIFFERENTIAL, (replace(node, args=(first.args[0], *rest)),), span=node.span)
    is_side = any(node in clause.args[:1] for clause in reader.survey.claims)
    narrow = Amendment(f"d applies only to {first.args[0].text}", "add brackets", "guess" if is_side else "stated")
    wide = Amendment(f"d applies to all that follows it in {node.text}", "add brackets")
    return reader.doubt(("reach", node.text), node.span, (None, narrow), (whole, wide)) if is_side else None


def differential(reader: Reader, node: Node) -> Term:
    if (power := node.args[0]).kind is Kind.POWER and power.args[0].kind is Kind.NAME:
        inner = Amendment(f"{node.text} is the differential of a power", "write d(x^2)", "stated")
        outer = Amendment(f"{node.text} is a power of a differential", "write (dx)^2")
        if reader.doubt(("power", node.text), node.span, (False, inner), (True, outer)):
            return reader.term(replace(power, args=(replace(node, args=power.args[:1]), power.args[1])))
    term = reader.term(node.args[0])
    if reader.is_draft:
        return Term(Op.NAMED, (term, term), term.shape, DIFFERENTIAL)
    variables = _variables(reader)
    if not variables:
        raise InputError("say which symbols vary, by writing the differential of each, as in d(AX) = A dX")
    function = dependence.following(reader, term, variables)
    _check_variables(reader, node, function, variables)
    if function in variables:
        return _change(function)
    t = build.symbol(PLACE)
    moved = substitute(function, {x: build.add(x, build.mul(t, _change(x))) for x in variables})
    return build.named(DIFFERENTIAL, build.derivative(moved, t, build.number(0)), function)


def _change(variable: Term) -> Term:
    return build.named(DIFFERENTIAL, build.symbol("d" + show_name(variable.data), *variable.shape), variable)


def _variables(reader: Reader) -> list[Term]:
    """The symbols whose differentials are written, less those that a given sets equal to a formula."""
    survey = reader.survey
    operands = [unbracketed(node.args[0]) for node in survey.nodes if node.kind is Kind.DIFFERENTIAL]
    marked = [survey.name_of(each.args[0] if each.kind is Kind.TRANSPOSE else each) for each in operands]
    subjects = {fact.left.data for fact in reader.facts or () if _is_a_formula(fact)}
    names = [name for name in dict.fromkeys(marked) if name and name not in subjects and not survey.is_defined(name)]
    if any(set(Name.of(name).labels) & survey.indices for name in names):
        raise InputError("write the differential of the whole vector or matrix, and then take an entry of it")
    return [symbols.lookup(reader, name) for name in names]


def _check_variables(reader: Reader, node: Node, function: Term, variables: list[Term]) -> None:
    names = {variable.data for variable in variables}
    fixed = [each.data for each in free_symbols(function) if each.op is Op.SYMBOL and each.data not in names]
    if fixed:
        reader.note(f"only {' and '.join(show_name(x.data) for x in variables)} varies under d")
    for name in (name for name in fixed for group in _SIBLINGS if name in group and names & set(group)):
        question = f"Does {name} vary too? Write d{name} where it does, or give a constant another letter."
        reader.gap(question, node.span, name, spoils_proofs=True)
    if function in variables and any(node in each.args for each in reader.survey.claims):
        reader.gap(f"Is {function.data} a constant, or a function of the others? Define it with :=.", node.span)
    for fact in reader.facts or ():
        is_stated = not any(each.data == DIFFERENTIAL for each in fact.walk())
        tied = [x.data for x in variables if mentions(fact, x)]
        if tied and is_stated and not (_is_open(fact) or _is_a_formula(fact)):
            question = f"Does what is given of {show_name(tied[0])} stay true as it varies?"
            reader.gap(f"{question} Give what follows for its differential.", node.span, tied[0])


def _is_a_formula(fact: Statement) -> bool:
    return fact.relation is Relation.EQUAL and fact.left.op is Op.SYMBOL and fact.left not in free_symbols(fact.right)


def _is_open(fact: Statement) -> bool:
    """Whether it stays true under every small change."""
    is_strict = fact.relation in (Relation.GREATER, Relation.LESS) and fact.left.is_scalar
    return is_strict or fact.relation is Relation.UNEQUAL or fact.left.op is ops.rank
