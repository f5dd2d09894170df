"""What else a decorated name may mean: A⁻ a generalised inverse, x⁺ a positive part, and x^k a power."""

import re
from dataclasses import replace

from derive import operators as ops
from derive.notation.choices import Amendment
from derive.notation.elaboration import entrywise
from derive.notation.elaboration.reader import Reader, is_matrix
from derive.notation.names import SIDES, Name
from derive.notation.printing.text import show_name
from derive.notation.syntax import Kind, Node
from derive.terms import InputError, Term, build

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


def _is_explained(reader: Reader, name: Name) -> bool:
    """Whether the sign is surely a part of the name. Notes give the shapes of generalised inverses too."""
    survey, key, plain = reader.survey, name.text, name.without(*SIDES.values()).text
    is_timed = "hat" in name.marks or any(_TIME.fullmatch(label) for label in name.labels)
    if survey.is_defined(key) or (survey.is_declared(key) and not reader.scope.is_from_prose):
        return True
    if is_timed:
        return key in survey.valued or plain not in survey.variables
    return plain not in survey.mentioned and (name.is_capital or key in survey.valued)


def _of_a_sign(reader: Reader, node: Node, side: str) -> None:
    """What holds of any matrix holds of an inverse too, unless the matrix is varied or random."""
    survey, key, plain = reader.survey, node.data.text, node.data.without(side).text
    if not _is_explained(reader, node.data):
        question = f"Is {show_name(key)} {_MEANINGS[side]}? If it is a symbol of its own, declare it or define it."
        is_moved = plain in survey.variables or (survey.has_moments and plain in survey.mentioned)
        reader.gap(question, node.span, key, spoils_proofs=is_moved)


def generalised_inverse(reader: Reader, node: Node, matrix: Term) -> Term:
    """(M)⁻ is any G with MGM = M. Those are M⁺ + Z − M⁺MZMM⁺, for an arbitrary Z."""
    if not is_matrix(matrix):
        raise InputError(f"{node.text} may be a negative part; write max(-x, 0) for that")
    inverted = [*dict.fromkeys(repr(each) for each in reader.survey.nodes if each.over == "-" and each.data == "pinv")]
    key = Name("Z", labels=("any", str(inverted.index(repr(node)) + 1))).text
    free, least = reader.symbols.setdefault(key, build.symbol(key, *matrix.shape.T)), ops.pinv(matrix)
    free = reader.now(free)
    general = build.add(least, free, build.neg(build.mul(least, matrix, free, matrix, least)))
    anyone = Amendment(f"{node.text} is any generalised inverse", "give its equations", "convention")
    pseudoinverse = Amendment("it is the pseudoinverse", "write ^+")
    return reader.doubt(("raised", repr(node)), node.span, (general, anyone), (least, pseudoinverse))


def as_an_operation(reader: Reader, node: Node) -> Term | None:
    """A⁻ as the pseudoinverse, which is one generalised inverse, or x⁻ as the negative part, if that is taken."""
    name: Name = node.data
    plain = name.without(*SIDES.values())
    if plain == name or _is_explained(reader, name):
        return None
    own = Amendment(f"{show_name(name.text)} is a symbol of its own", "declare it", "stated")
    inverse = Amendment(f"it is a generalised inverse of {show_name(plain.text)}", "give its equations")
    part = Amendment(f"it is a part of {show_name(plain.text)} by sign", "write max(x, 0) or max(-x, 0)")
    if not reader.doubt(("raised", plain.text), node.span, (False, own), (True, inverse if name.is_capital else part)):
        return None
    whole = reader.term(replace(node, data=plain))
    if name.is_capital:
        return ops.pinv(whole)
    signed = build.neg(whole) if "minus" in name.marks else whole
    return entrywise.mapped(reader, ops.larger, "", signed, build.number(0))
