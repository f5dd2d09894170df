"""The way in: strings, syntax trees, terms and SymPy objects, read together."""

from collections.abc import Sequence
from typing import Any

from derive.notation.meaning.joint import read_trees
from derive.notation.parsing.parse import learn, parse_text
from derive.notation.scope import Reading, Scope
from derive.notation.syntax import Kind, Node, relate
from derive.terms import InputError, Op, Relation, Statement, Term

Formula = Any  # str | Node | Term | Statement | a SymPy object; SymPy is not imported to say so


def parse(text: str, scope: Scope | None = None) -> Node:
    """The syntax tree of a formula. The scope only says which names and functions are in use."""
    return parse_text(text, (scope or Scope()).vocabulary())


def read(formulas: Sequence[Formula], given: Sequence[Formula] = (), scope: Scope | None = None) -> Reading:
    """Read formulas in a scope, which is not changed. Undeclared shapes are inferred from all of them together.

    A ShapeError means that one of `formulas` fits no reasonable shapes. Any other fault is a plain InputError.
    """
    scope = scope.copy() if scope else Scope()
    given, formulas = ([each] if isinstance(each, str) else list(each) for each in (given, formulas))
    trees, assumed = _convert([*given, *formulas], scope)
    vocabulary = scope.vocabulary()
    for tree in trees.values():
        vocabulary.names.update(_symbol_names(tree))
    for _ in range(2 if len(given) > 1 else 1):  # a given may use a name that a later one introduces
        before = len(vocabulary.names) + len(vocabulary.functions)
        for place, formula in enumerate(given):
            if isinstance(formula, str):
                trees[place] = parse_text(formula, vocabulary)
            learn(vocabulary, trees[place])
        if len(vocabulary.names) + len(vocabulary.functions) == before:
            break
    for place, formula in enumerate(formulas, len(given)):
        if isinstance(formula, str):
            trees[place] = parse_text(formula, vocabulary)
    ordered = [trees[place] for place in sorted(trees)]
    return read_trees(ordered[len(given) :], [*ordered[: len(given)], *assumed], scope)


def _symbol_names(tree: Node) -> list[str]:
    terms = (term for node in tree.walk() if node.kind is Kind.TERM for term in node.data.walk())
    return [term.data for term in terms if term.op is Op.SYMBOL]


def _convert(formulas: list[Formula], scope: Scope) -> tuple[dict[int, Node], list[Node]]:
    """Trees for all that is not text, by place, and what SymPy's symbols assume."""
    trees: dict[int, Node] = {}
    assumed: list[Node] = []
    for place, formula in enumerate(formulas):
        if isinstance(formula, Node):
            trees[place] = formula
        elif isinstance(formula, Term):
            trees[place] = _leaf(formula)
        elif isinstance(formula, Statement):
            trees[place] = _statement(formula)
        elif type(formula).__module__.startswith(("sympy", "derive.notation")) or isinstance(formula, int):
            from derive.notation.bridge.from_sympy import convert

            trees[place], assumptions = convert(formula, scope)
            assumed += assumptions
        elif not isinstance(formula, str):
            raise InputError(f"a formula is a string or a SymPy object, not a {type(formula).__name__}")
    return trees, assumed


def _leaf(term: Term) -> Node:
    return Node(Kind.TERM, data=term, span=term.span)


def _statement(statement: Statement) -> Node:
    left, right = map(_leaf, statement.sides)
    if statement.relation is Relation.DISTRIBUTED:
        right = Node(Kind.FUNCTION, tuple(map(_leaf, statement.right.args)), "N", right.span)
    sign = statement.relation.value
    return relate(left, sign if statement.left.is_scalar else sign.translate(str.maketrans("<≤>≥", "≺⪯≻⪰")), right)
