"""Notation from outside that looks like notation that we read: a commutator, a cross product, R², xᵏ with k = 0."""

import re
from collections import defaultdict

from derive.notation.meaning.reader import Reader
from derive.notation.meaning.survey import MOMENTS
from derive.notation.printing.text import show_name
from derive.notation.syntax import Kind, Node, links, symbol_name, unbracketed

_VARIANT = re.compile(r"\\var(?!epsilon|Sigma|Phi|Gamma)|\\underline|[ϑϕϱ]")
_DESIGNS = {"X", "Z", "Phi"}


def find_gaps(reader: Reader) -> None:
    survey = reader.survey
    for node in survey.nodes:
        if question := _as_another_operation(reader, node):
            reader.gap(question, node.span, spoils_proofs=True)
    for left, sign, right in (link for clause in survey.given for link in links(clause)):
        if sign.text == "=" and _may_be_a_name(left, right):
            reader.gap(f"Is {left.text} a name of its own? Give it a plain one.", left.span, spoils_proofs=True)
        if _has_loose_pi(left, right) and "pi" not in reader.symbols:
            reader.gap("Is π a symbol of its own? Declare its shape.", sign.span, spoils_proofs=True)
    _find_spellings(reader)
    _find_conditions(reader)


def find_excuses(reader: Reader) -> None:
    """For a formula whose shapes do not fit. With no matrix in sight, (uv)′ = u′v + uv′ is about derivatives."""
    find_gaps(reader)
    nodes = reader.survey.nodes
    primed = [node for node in nodes if node.kind is Kind.TRANSPOSE and node.data == "'"]
    has_derivative = Kind.DERIVATIVE in reader.survey.kinds or any(node.args[0].kind is Kind.GROUP for node in primed)
    is_undeclared = not reader.survey.shapes and not any(
        node.kind is Kind.NAME and node.data.is_capital for node in nodes
    )
    if primed and has_derivative and is_undeclared:
        reader.gap("A prime is read as a transpose, and never as a derivative.", primed[0].span)


def _as_another_operation(reader: Reader, node: Node) -> str:
    if node.kind is Kind.POWER and node.args[0].kind is Kind.NAME and any(map(node.args[1].is_number, (0, 1))):
        return f"Is the superscript of {node.text} a label? Write it in brackets, or as a subscript."
    if node.kind is Kind.TRANSPOSE and node.data == node.args[0].data == "'":
        return (
            "" if node.names()[0].is_capital else f"Is {node.text} a second derivative? That is outside the notation."
        )
    if node.kind is Kind.PRODUCT and "×" in node.data:
        place = node.data.index("×")
        names = [
            symbol_name(each.args[0] if each.kind is Kind.NEG else each) for each in node.args[place - 1 : place + 1]
        ]
        is_open = (
            name and name[0].islower() and name in reader.symbols.keys() - reader.survey.shapes.keys() for name in names
        )
        return "Is × a cross product? That is outside the notation; for a product leave it out." * all(is_open)
    return ""


def _may_be_a_name(left: Node, right: Node) -> bool:
    """R² = 1 − …, P⁺ = (I − KH)P and W′ = W − ηG define their left sides."""
    base = left.args[0] if left.args and left.args[0].kind is Kind.NAME else None
    if base is None:
        return False
    if left.kind is Kind.POWER:
        return base.data.letter == "R" and left.args[1].is_number(2) and right.kind in (Kind.ADD, Kind.FRACTION)
    if left.kind is Kind.TRANSPOSE:
        return left.data == "'" and right.kind is Kind.ADD and symbol_name(right.args[0]) == base.data.text
    is_inverted = any(each.kind is Kind.POWER or each.data in ("inv", "pinv") for each in right.walk())
    return (
        left.over == "+" and right.kind in (Kind.ADD, Kind.PRODUCT) and base.data in right.names() and not is_inverted
    )


def _has_loose_pi(*sides: Node) -> bool:
    """The constant comes with a number, as in 2π. In i = r + π and x = πz + v it is a rate or a coefficient."""
    summands = [each for side in sides for each in (side.args if side.kind is Kind.ADD else [side])]
    firsts = (each.args[0] if each.kind in (Kind.NEG, Kind.PRODUCT) else each for each in summands)
    return any(symbol_name(each) == "pi" for each in firsts)


def _find_spellings(reader: Reader) -> None:
    """L and 𝓛, or θ and ϑ, are one name to the reader. Whoever writes both means two."""
    spellings = defaultdict(set)
    for node in (node for node in reader.survey.nodes if node.kind is Kind.NAME):
        is_special = node.data.font in ("cal", "blackboard") or bool(_VARIANT.search(node.text.partition("_")[0]))
        spellings[reader.survey.key(node.data)].add(is_special)
    for key in (
        key for key, kinds in spellings.items() if len(kinds) > 1 and key in {*reader.symbols, *reader.definitions}
    ):
        question = f"{show_name(key)} is spelled in two ways; are they two symbols? If so, rename one."
        reader.gap(question, None, key, spoils_proofs=True)


def _find_conditions(reader: Reader) -> None:
    """A condition or a subscript is passed over as fixed. That is sound only if every moment and law has the same."""
    moments = [node for node in reader.survey.nodes if node.kind is Kind.FUNCTION and node.data in MOMENTS]
    subjects = [(node.over, unbracketed(node.args[-1])) for node in moments]
    subjects += [("", node.args[0]) for node in reader.survey.given if node.data[0].text == "~"]
    conditions = {
        frozenset(repr(each) for each in subject.args[1:] if subject.kind is Kind.GIVEN and repr(each) not in _DESIGNS)
        for _, subject in subjects
    }
    subscripts = {over for over, _ in subjects}
    is_timed = any(re.fullmatch("[tkn]([-+][0-9])?", over) for over in subscripts)
    if len(conditions) > 1 or len(subscripts if is_timed else subscripts - {""}) > 1:
        question = "The moments have different conditions or subscripts, and those are outside the notation."
        reader.gap(question, None, spoils_proofs=True)
