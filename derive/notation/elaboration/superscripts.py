"""What else a decorated name may mean: A⁻ a generalised inverse, x⁺ a positive part, and x^k a power."""

import re

from derive.notation.elaboration.reader import Reader
from derive.notation.names import SIDES, Name
from derive.notation.printing.text import show_name
from derive.notation.syntax import Kind, Node

_TIME = re.compile("[knt]([-+][0-9])?")
_MEANINGS = {"minus": "a generalised inverse or a negative part", "plus": "a pseudoinverse or a positive part"}


def find_gaps(reader: Reader) -> None:
    for node in (node for node in reader.survey.nodes if node.kind is Kind.NAME):
        if node.over:
            _of_a_label(reader, node)
        for side in (mark for mark in node.data.marks if mark in SIDES.values()):
            _of_a_sign(reader, node, side)


def _of_a_label(reader: Reader, node: Node) -> None:
    """The raised letter was taken for a label. Where it is a number too, it may be an exponent."""
    survey, plain = reader.survey, node.data._replace(labels=node.data.labels[1:]).text
    reader.note(f"the superscript of {node.text} is a label")
    is_varied = plain in survey.variables and node.data.font != "bold"
    if node.over in survey.written - survey.sizes or is_varied:
        question = f"Is {node.text} a power? If so, put its base in brackets; if not, its superscript."
        reader.gap(question, node.span, node.data.text, spoils_proofs=is_varied)


def _of_a_sign(reader: Reader, node: Node, side: str) -> None:
    """What holds of any matrix holds of an inverse too, unless the matrix is varied or random."""
    survey = reader.survey
    name: Name = node.data
    key, plain = name.text, name.without(side).text
    is_timed = "hat" in name.marks or any(_TIME.fullmatch(label) for label in name.labels)
    is_explained = survey.is_defined(key) or (survey.is_declared(key) and not reader.scope.is_from_prose)
    is_explained |= key in survey.valued and (is_timed or plain not in survey.mentioned)
    is_varied = plain in survey.variables
    if not is_explained and (is_varied or not is_timed) and (plain in survey.mentioned or not name.is_capital):
        question = f"Is {show_name(key)} {_MEANINGS[side]}? If it is a symbol of its own, declare it or define it."
        is_random = survey.has_moments and plain in survey.mentioned
        reader.gap(question, node.span, key, spoils_proofs=is_varied or is_random)
