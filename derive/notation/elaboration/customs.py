"""Letters and superscripts that have a meaning by custom: ι, Jₙ, the horizon T of Aᵀ, and the iterate Xᵏ."""

import re
from collections.abc import Iterator, Sequence

from derive.notation.elaboration.naming import SIZE_LETTERS
from derive.notation.elaboration.reader import Reader
from derive.notation.elaboration.survey import Survey
from derive.notation.names import Name
from derive.notation.printing.text import show_name
from derive.notation.syntax import Kind, Node, links, symbol_name

_STEP_BACK = re.compile(r"\^\{T ?- ?1\}$")


def find_gaps(reader: Reader) -> None:
    _find_customary_names(reader)
    _find_superscripts(reader)


def _find_customary_names(reader: Reader) -> None:
    """ι and Jₙ hold ones. Beside ⊗ or ⊙ so do e, jₙ and J, and Kₘₙ, Dₙ and Eₙ are special matrices."""
    survey = reader.survey
    described = {symbol_name(clause.args[0]) for clause in survey.given} | survey.definitions.keys()
    for node in (node for node in survey.nodes if node.kind is Kind.NAME and node.data.text not in described):
        name = node.data
        is_sized = bool(name.labels) and {*name.labels[0]} <= {*SIZE_LETTERS, *survey.sizes}
        is_customary = name.letter in {*("DEJKej" if is_sized else "" if name.labels else "Je")}
        is_customary |= name.text == "K" and survey.has_products and not (survey.is_known("K") or "K" in survey.sizes)
        is_subscripted = name.letter in ("I", "1") and bool(name.labels)
        if is_subscripted and (survey.has_products or name.labels[0] in survey.written) and _is_tagged(survey, name):
            reader.gap(f"Is {show_name(name.text)} an identity? Write its size as the subscript.", node.span)
        is_ones = name.letter == "iota" or (name.letter == "J" and is_sized)
        if is_ones or (is_customary and (survey.has_products or survey.has_entrywise)):
            reader.gap(
                f"What is {show_name(name.text)}? Define it with :=, or rename it if it is arbitrary.",
                node.span,
                name.text,
            )
    for word in sorted(word for word in survey.sizes if word[1:] and {*word} <= survey.sizes):
        reader.gap(f"Is the size {word} a product? Write ({' '.join(word)}) for that.", None, spoils_proofs=True)


def _is_tagged(survey: Survey, name: Name) -> bool:
    """I_B may be the identity of the part B, whatever its size."""
    sizes = {each for shape in survey.shapes.values() for size in shape for each in size.names}
    label = name.labels[0]
    return name.text in survey.shapes or (len(label) == 1 and label.isupper() and label not in {*SIZE_LETTERS, *sizes})


def _last_powers(nodes: Sequence[Node]) -> Iterator[Node]:
    """Beside a sum of the Aᵏ up to T or T − 1, Aᵀ may be one of them."""
    for total in (node for node in nodes if node.kind in (Kind.SUM, Kind.PROD) and node.args[1:]):
        limits = {name.text for name in total.args[1].names()}
        powers = (each for each in total.args[0].walk() if total.data in _above_the_line(each))
        bases = {repr(each.args[0]) for each in powers if any(name.is_capital for name in each.args[0].names())}
        yield from (
            n for n in nodes if n.kind is Kind.TRANSPOSE and repr(n.args[0]) in bases and limits & {*n.text[-2:]}
        )


def _above_the_line(node: Node) -> set[str]:
    if node.kind is Kind.TRANSPOSE:
        return {node.data}
    return {name.text for name in node.args[1].names()} if node.kind is Kind.POWER else set()


def _find_superscripts(reader: Reader) -> None:
    """Aᵀ may be a power where T counts something. What a given says of Xᵏ alone, it may say of an iterate."""
    said = [link for clause in reader.survey.stated for link in links(clause)]
    counts = {symbol_name(left) for left, _, right in said if right.kind is Kind.SET and right.data == "N"}
    counts |= reader.exponents | (reader.survey.bounded & {"t"})
    suspects = [node for letter, node in reader.transposing.items() if letter in counts]
    suspects += _last_powers(reader.survey.nodes)
    for node in (
        *suspects,
        *(node for node in reader.survey.nodes if node.data == "inv" and _STEP_BACK.search(node.text)),
    ):
        reader.gap(
            f"Is {node.text} a power? Write ^\\top for a transpose, or rename the exponent.",
            node.span,
            spoils_proofs=True,
        )
    for left, _, right in said:
        is_raised = left.kind is Kind.POWER and left.args[0].kind is Kind.NAME and left.args[1].names()
        is_constant = right.kind is Kind.NUMBER or symbol_name(right) == "I"
        if is_raised and not is_constant and symbol_name(left.args[0]) != "e":
            question = f"Is the superscript of {left.text} a label? Write it in brackets, or as a subscript."
            reader.gap(question, left.span, spoils_proofs=True)
