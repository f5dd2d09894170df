"""Inferred shapes that fit, and are likely not the ones that were meant."""

from collections.abc import Collection
from typing import Any

from derive.notation.elaboration.evidence import VECTOR_LETTERS, Use
from derive.notation.elaboration.reader import Reader, is_column, is_matrix, is_row
from derive.notation.names import Name
from derive.notation.printing.text import show_name
from derive.notation.syntax import Kind, Node, links, symbol_name, unbracketed, unscripted, unsigned
from derive.terms import Term

_INTERCEPTS = {*"abc", "alpha", "mu", "b_0", "beta_0", "theta_0", "w_0"}
_DESIGNS = {"X", "Phi", "Z", "H", "J"}
_ARITHMETIC = {Kind.NUMBER, Kind.NAME, Kind.GROUP, Kind.ADD, Kind.NEG, Kind.PRODUCT, Kind.POWER, Kind.CHAIN, Kind.LIST}
_OF_RECTANGLES = {"full column rank", "full row rank", "orthonormal columns"}


def _inferred(reader: Reader) -> dict[str, Term]:
    declared = {*reader.survey.shapes, *reader.scope.declared}
    return {key: symbol for key, symbol in reader.symbols.items() if key not in declared}


def find_gaps(reader: Reader, unknowns: Collection[Term]) -> None:
    survey, inferred = reader.survey, _inferred(reader)
    if not any(map(is_matrix, reader.symbols.values())):
        for key in (key for key, symbol in inferred.items() if is_row(symbol)):
            question = f"{show_name(key)} fits only as a row; is a transpose misplaced? If not, declare its shape."
            reader.gap(question, None, key, spoils_proofs=True)
    for key in (key for key, symbol in inferred.items() if symbol.is_scalar and reader.choices.get(("symbol", key))):
        follows_array = Name.of(key).letter in VECTOR_LETTERS and survey.uses[key] & {Use.AFTER_ARRAY, Use.AFTER_MATRIX}
        is_a_point = Use.LONG in survey.uses[key] and Kind.NORM in survey.kinds and Kind.TRANSPOSE not in survey.kinds
        is_data = survey.is_objective and Name.of(key).letter == "x" and Kind.NORM in survey.kinds
        if follows_array or is_a_point or (is_data and inferred[key] not in unknowns):
            question = f"{show_name(key)} stands as a vector, and fits only as a number. If it is one, declare it."
            reader.gap(question, None, key, spoils_proofs=True)
    for key in survey.bases & inferred.keys():  # UᵀU = I is said of tall matrices too
        is_alone = survey.in_formulas <= {key, "I"} and not survey.uses[key] & {Use.SQUARE, Use.SQUARED}
        if is_alone and inferred[key].shape.is_square and sum(len(each.data) for each in survey.given) == 1:
            reader.gap(f"Is {show_name(key)} square? Declare its shape.", None, key, spoils_proofs=True)
    if any(node.is_number(3) for node in survey.nodes):  # a tensor of mechanics is 3×3 without a word
        is_volume = any(map(_is_third, survey.nodes)) and any(node.data in ("det", "tr") for node in survey.nodes)
        for key in (key for key, symbol in inferred.items() if is_matrix(symbol) and (is_volume or key.islower())):
            reader.gap(f"Is {show_name(key)} 3×3? Declare its shape.", None, key)
    for key in sorted(_rectangles(reader) & inferred.keys()):
        if inferred[key].shape.is_square:
            question = (
                f"{show_name(key)} fits only as a square matrix; is a transpose missing? If not, declare its shape."
            )
            reader.gap(question, None, key, spoils_proofs=True)
    divisors = [each for each in "nNmM" if Use.SCALAR in survey.uses[each] and each not in survey.shapes]
    if len(divisors) > 1 and (guessed := reader.numbers.intersection(divisors) - survey.sizes):
        question = f"Which sizes are {' and '.join(divisors)}? Declare the shapes."
        reader.gap(question, None, *guessed, spoils_proofs=survey.is_objective)
    for names in ({name.text for name in names} for names in survey.facts):
        if len(names) > 1 and names <= {*"nmpd"} and (loose := names & inferred.keys() - survey.in_formulas):
            reader.gap(f"Which size is {min(loose)}? Declare the shapes.", None, *loose)
    find_intercepts(reader, unknowns)
    _find_operators(reader)
    _find_quantities(reader)


def _find_quantities(reader: Reader) -> None:
    """With no sign of a matrix, N − K and LC are about numbers. Neighbours such as M and N are a pair of matrices."""
    survey, inferred = reader.survey, _inferred(reader)
    letters = sorted({Name.of(key).letter for key in reader.symbols})
    is_plain = survey.kinds <= _ARITHMETIC and inferred.keys() == reader.symbols.keys() and "I" not in survey.mentioned
    if is_plain and {*letters} <= {*"CKLMNRT"} and "".join(letters) not in ("KL", "LM", "MN"):
        for key in (key for key in inferred if is_matrix(inferred[key]) and Use.SQUARE not in survey.uses[key]):
            reader.gap(f"Is {show_name(key)} a number? Declare its shape.", None, key)


def _find_operators(reader: Reader) -> None:
    """Physics writes ρ, σₓ and p̂ for matrices. Whoever moves one within a product does not take it for a number."""
    numbers = {key for key, symbol in _inferred(reader).items() if symbol.is_scalar} - reader.survey.bounded
    moved = {key for key in numbers if Use.BETWEEN in reader.survey.uses[key] and reader.choices.get(("symbol", key))}
    for left, _, right in (link for clause in reader.survey.claims for link in links(clause)):
        products = [
            unsigned(each) for side in (left, right) for each in (side.args if side.kind is Kind.ADD else [side])
        ]
        orders = [[*map(repr, each.args)] for each in products if each.kind is Kind.PRODUCT]
        if len(orders) == 2 and orders[0] != orders[1] and sorted(orders[0]) == sorted(orders[1]):
            is_adjoint = any(node.data == "pinv" for node in left.walk())
            operators = (n for n in left.names() if is_adjoint or n.letter in ("rho", "sigma") or "hat" in n.marks)
            moved |= numbers & {name.text for name in operators}
    for key in sorted(moved):
        question = f"Is {show_name(key)} a matrix? It was read as a number; declare its shape."
        reader.gap(question, None, key, spoils_proofs=True)


def _is_third(node: Node) -> bool:
    is_quotient = node.kind is Kind.FRACTION or (node.kind is Kind.PRODUCT and node.data[1] == "/")
    return is_quotient and node.args[1].is_number(3)


def _rectangles(reader: Reader) -> set[Any]:
    """What has full column rank or the like, and a design that is fitted or whose Gram matrix is inverted."""
    survey = reader.survey
    said = [(left, right) for clause in survey.given for left, _, right in links(clause) if right.kind is Kind.PROPERTY]
    found = {symbol_name(subject) for subject, words in said if _OF_RECTANGLES & {*words.data}}
    found -= {symbol_name(subject) for subject, words in said if {"square", "orthogonal"} & {*words.data}}
    for node in survey.nodes:
        is_inverse = (node.kind is Kind.FUNCTION and node.data == "inv") or (
            node.kind is Kind.POWER and node.args[1].kind is Kind.NEG
        )
        if is_inverse and (gram := unbracketed(node.args[0])).kind is Kind.PRODUCT:
            first, last = gram.args[0], gram.args[-1]
            if Kind.TRANSPOSE in (first.kind, last.kind) and symbol_name(unscripted(first)) == symbol_name(
                unscripted(last)
            ):
                found |= {symbol_name(unscripted(first))} & _DESIGNS - survey.in_facts
        if node.kind is Kind.OPTIMUM and symbol_name(node.args[1]) not in _DESIGNS:
            found |= {name.text for name in node.args[0].names()} & {"X", "Phi"} - survey.in_facts
    return found


def find_intercepts(reader: Reader, unknowns: Collection[Term] = (), *, has_failed: bool = False) -> None:
    """As a vector, an intercept that is solved for would fit any data exactly."""
    survey, inferred = reader.survey, _inferred(reader)
    for key, symbol in sorted(inferred.items()):
        matters = has_failed or key in survey.variables or symbol in unknowns
        is_named = matters and key in _INTERCEPTS and is_column(symbol) and _is_intercept(reader, key)
        if is_named or (symbol in unknowns and not symbol.is_scalar and _absorbs_a_residual(reader, key, unknowns)):
            name = show_name(key)
            question = f"Is {name} one number, added to every entry? Write {name} 1 for that, or declare its shape."
            reader.gap(question, None, key, spoils_proofs=symbol in unknowns)


def _is_intercept(reader: Reader, key: str) -> bool:
    """It is added to Xw, or to the data in a text that sums over them."""
    survey = reader.survey
    if Use.TRANSPOSED in survey.uses[key]:
        return False
    sums = [node for node in survey.nodes if node.kind is Kind.ADD and key in map(_summand_name, node.args)]
    has_design = any(name.letter in ("X", "Phi") for node in sums for name in node.names())
    return has_design or (bool(sums) and key in survey.variables and Kind.SUM in survey.kinds)


def _absorbs_a_residual(reader: Reader, key: str, unknowns: Collection[Term]) -> bool:
    """It is listed as an unknown, and otherwise stands only once: alone, in a sum with data and another unknown."""
    nodes, others = reader.survey.nodes, {each.data for each in unknowns} - {key}
    sums = (node for node in nodes if node.kind is Kind.ADD and key in map(_summand_name, node.args))
    is_once = sum(node.kind is Kind.NAME and node.data.text == key for node in nodes) <= 2
    beside = ({name.text for name in node.names()} - {key} for node in sums)
    return is_once and any(names & others and names - others for names in beside)


def _summand_name(node: Node) -> str | None:
    return symbol_name(unsigned(node))
