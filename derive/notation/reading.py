"""The way in: strings, syntax trees, terms and SymPy objects, read together."""

from collections.abc import Sequence
from typing import Any

from derive.notation.elaboration.joint import read_trees
from derive.notation.elaboration.search import Readings
from derive.notation.limits import MAX_GIVENS, MAX_LENGTH
from derive.notation.names import GREEK
from derive.notation.parsing.lexicon import Lexicon
from derive.notation.parsing.parse import learn, numbered_names, parse_text
from derive.notation.scope import Reading, Scope
from derive.notation.syntax import Kind, Node, clauses, relate
from derive.terms import InputError, LimitError, Op, Relation, Statement, Term
from derive.terms.binding import size_names

Formula = Any  # str | Node | Term | Statement | a SymPy object; SymPy is not imported to say so


def parse(text: str, scope: Scope | None = None) -> Node:
    """The syntax tree of a formula. The scope only says which names and functions are in use."""
    tree = parse_text(text, (scope or Scope()).vocabulary())
    if any(node.kind is Kind.CHAIN and node.where for node in tree.walk()):  # its links are not true one by one
        raise InputError("a list or a chain with dots is read only as a whole claim or given", tree.span)
    return tree


def read(formulas: Sequence[Formula], given: Sequence[Formula] = (), scope: Scope | None = None) -> Reading:
    """The likeliest reading. A verdict must weigh the others too: see `readings`."""
    return readings(formulas, given, scope).first


def readings(
    formulas: Sequence[Formula],
    given: Sequence[Formula] = (),
    scope: Scope | None = None,
    unknowns: int = 0,
    *,
    explains: bool = True,
) -> Readings:
    """Read formulas in a scope, which is not changed. Undeclared shapes are inferred from all of them together.

    A ShapeError means that one of `formulas` fits no reasonable shapes. Any other fault is a plain InputError.
    The first formula may be an objective, and the last few its `unknowns`.
    A caller that only asks whether the text can be read saves time if no error `explains` or classifies the fault.
    """
    scope = scope.copy() if scope else Scope()
    return read_trees(*parse_all(formulas, given, scope), scope, unknowns, explains)


def parse_all(
    formulas: Sequence[Formula], given: Sequence[Formula], scope: Scope | None = None
) -> tuple[list[Node], list[Node]]:
    """The trees of the formulas and of the givens, parsed together. The scope learns SymPy's symbols."""
    scope = scope or Scope()
    assumed: list[Node] = []
    trees = [_tree(formula, scope, assumed) for formula in _listed(formulas)]
    facts = [_tree(fact, scope, assumed) for fact in _listed(given) if not _is_true(fact)]
    if len(facts) < len(_listed(given)) and not any(symbol.is_Symbol for symbol in scope.originals.values()):
        raise InputError("SymPy turned a given into True before it could be read; give the symbol itself, or a string")
    if sum(len(fact) for fact in facts if isinstance(fact, str)) > MAX_LENGTH:
        raise LimitError(f"the givens may have {MAX_LENGTH:,} characters in all; split the claim into steps")
    vocabulary = scope.vocabulary()
    vocabulary.names.update(name for tree in (*trees, *facts) if isinstance(tree, Node) for name in _names(tree))
    vocabulary.names |= numbered_names(text for text in (*trees, *facts) if isinstance(text, str))
    parsed = [_as_given(fact) for fact in _parse_given(facts, vocabulary)]
    vocabulary.names.update(name.text for tree in parsed for name in tree.names() if name.labels == ("1",))
    if sum(len(clauses(tree)) for tree in parsed) > MAX_GIVENS:
        raise LimitError(f"there may be {MAX_GIVENS} givens; gather symbols into vectors, or split it into steps")
    trees = [parse_text(tree, vocabulary) if isinstance(tree, str) else tree for tree in trees]
    return trees, [*parsed, *assumed]


def _listed(formulas: Sequence[Formula]) -> list[Formula]:
    return [formulas] if isinstance(formulas, str) else list(formulas)


def _is_true(formula: Formula) -> bool:
    """λ > 0 is simply True in SymPy if λ is a positive symbol. Then the symbol itself brings the fact."""
    return formula is True or type(formula).__name__ == "BooleanTrue"


def _parse_given(given: list[Node | str], vocabulary: Lexicon) -> list[Node]:
    """Twice if need be, since one given may use a name that a later one introduces."""
    trees: list[Node] = []
    for _ in range(2):
        before, trees = (len(vocabulary.names), len(vocabulary.functions)), []
        for each in given:
            trees.append(parse_text(each, vocabulary) if isinstance(each, str) else each)
            learn(vocabulary, trees[-1])
        if len(given) == 1 or before == (len(vocabulary.names), len(vocabulary.functions)):
            break
        given = [tree if _gives_letters_a_shape(tree) else each for each, tree in zip(given, trees, strict=True)]
    return trees


def _gives_letters_a_shape(tree: Node) -> bool:
    """Such a given reads the same whatever the others introduce."""
    parts = (Kind.LIST, Kind.CHAIN, Kind.SET, Kind.NAME)
    is_plain = all(len(name.text) == 1 or name.text in GREEK for name in tree.names())
    return (
        is_plain
        and all(node.kind in parts for node in tree.walk())
        and all(each.args[1:] and each.args[1].kind is Kind.SET for each in clauses(tree))
    )


def _as_given(tree: Node) -> Node:
    """A symbol that comes with its shape, as SymPy's do, declares itself."""
    if tree.kind is Kind.TERM and tree.data.op is Op.SYMBOL:
        return relate(tree, "is", Node(Kind.PROPERTY, data=("real",)))
    return tree


def _names(tree: Node) -> list[str]:
    terms = [node.data for node in tree.walk() if node.kind is Kind.TERM]
    return [*(part.data for term in terms for part in term.walk() if part.op is Op.SYMBOL), *size_names(terms)]


def _tree(formula: Formula, scope: Scope, assumed: list[Node]) -> Any:
    """The tree of all but text, which waits until the names are known. What SymPy's symbols assume is collected."""
    if isinstance(formula, str | Node):
        return formula
    if isinstance(formula, Term | Statement):
        return _leaf(formula) if isinstance(formula, Term) else _statement(formula)
    if not isinstance(formula, int) and not any(kind.__module__.startswith("sympy") for kind in type(formula).__mro__):
        raise InputError(f"a formula is a string or a SymPy object, not a {type(formula).__name__}")
    from derive.notation.bridge.from_sympy import convert

    tree, assumptions = convert(formula, scope)
    assumed += assumptions
    return tree


def _leaf(term: Term) -> Node:
    return Node(Kind.TERM, data=term, span=term.span)


def _statement(statement: Statement) -> Node:
    left, right = map(_leaf, statement.sides)
    if statement.relation is Relation.DISTRIBUTED:
        right = Node(Kind.FUNCTION, tuple(map(_leaf, statement.right.args)), "N", right.span)
    sign = statement.relation.value
    return relate(left, sign if statement.left.is_scalar else sign.translate(str.maketrans("<≤>≥", "≺⪯≻⪰")), right)
