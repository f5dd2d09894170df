"""Which subscripts select from an array, beyond i and j: other letters, as in X_{kl}, and places, as in x₁ and xₙ."""

from collections.abc import Sequence

from derive.notation.comparisons import Bound, labels_of, subscripts_of
from derive.notation.elaboration.evidence import Use
from derive.notation.elaboration.survey import Survey
from derive.notation.names import Name
from derive.notation.syntax import Kind, Node
from derive.terms import ONE, Shape

ALL = ":"  # X_{i,:} is a row, and X_{:,j} a column
_AS_A_BLOCK = {Use.TRANSPOSED, Use.SQUARE, Use.MATRIX, Use.JOINED}
_AS_AN_ARRAY = {*_AS_A_BLOCK, Use.AFTER_MATRIX, Use.AFTER_ARRAY}
_PAIRS = ("kl", "lk", "kk", "ll", "rs", "sr", "pq", "qp")


def _shape(survey: Survey, key: str) -> Shape | None:
    return survey.shapes.get(key) or (survey.scope.symbols[key].shape if key in survey.scope.declared else None)


def _stem(name: Name) -> Name:
    return name._replace(labels=name.labels[:-1])


def more_indices(survey: Survey) -> set[str]:
    """The letters of X_{kl}, (AB)_{rs} and xₖ, where every name that bears them is a part of an array."""
    found, others = set[str](), set[str]()
    for node in (node for node in survey.nodes if labels_of(node)):
        label = labels_of(node)[-1].replace(",", "")
        letters = {letter for each in labels_of(node) if len(each) < 4 for letter in each if letter.isalpha()}
        is_selecting = letters == subscripts_of(node) and (
            node.kind is Kind.SUBSCRIPT or _selects(survey, node.data, label)
        )
        (found if is_selecting else others).update(letters)
    return {
        letter for letter in found - others - survey.sizes if letter in "klmnpqrst" and not survey.is_known(letter)
    } - survey.written


def _selects(survey: Survey, name: Name, label: str) -> bool:
    stem = _stem(name)
    if survey.is_known(name.text):
        return False
    if len(label) == 1:
        shape = _shape(survey, stem.text)
        is_vector = shape is not None and ONE in shape and not shape.is_scalar
        is_given = name.text in survey.in_facts  # and then k may be one place, or any
        return is_vector and not is_given and label in "kl" and _AS_AN_ARRAY.isdisjoint(survey.uses[name.text])
    shape = _shape(survey, stem.capitalised.text)
    has_matrix = ONE not in shape if shape else stem.text == "delta" or stem.capitalised.text in survey.written
    return has_matrix and (label in _PAIRS or name.text in survey.variables or not {*label}.isdisjoint("ijkl:"))


def selectors(survey: Survey, label: str, count: int) -> list[str]:
    """The parts of a label with a place in it, as for one subscript or for two."""
    parts = label.split(",") if "," in label or count == 1 else list(label)
    places = [part for part in parts if part not in {*survey.indices - survey.sizes, ALL}]
    are_sizes = all(
        (at := Bound.of(part)) and (at.letter in survey.sizes if at.letter else at.offset) for part in places
    )
    return parts if places and are_sizes and len(parts) == count and not survey.counts_entries_from_zero else []


def placed(survey: Survey, name: Name) -> list[str]:
    """The selectors of x₁, xₙ or A_{1j}, unless a sibling shows signs of being an array or a symbol of its own."""
    stem, label = _stem(name), name.labels[-1]
    shape, matrix = _shape(survey, stem.text), _shape(survey, stem.capitalised.text)
    is_vector = shape is not None and ONE in shape and not shape.is_scalar
    is_family = not stem.is_capital and (Use.INDEXED in survey.uses[stem.text] or stem.text in survey.scope.families)
    parts = selectors(survey, label, 1) if is_vector or is_family else []
    parts = parts or (selectors(survey, label, 2) if matrix and ONE not in matrix else [])
    siblings = _siblings(survey, stem) if parts else []
    if any(survey.is_defined(each.text) or _shape(survey, each.text) or "0" in each.labels for each in siblings):
        return []
    if not parts or _are_blocks(survey.nodes, siblings) or survey.is_defined(stem.text):
        return []
    is_written_out = shape and not shape.rows.names and any(key.endswith("_11") for key in survey.written)
    signs = _AS_A_BLOCK if parts[1:] or is_written_out else _AS_AN_ARRAY if is_vector else set()
    return parts if all(signs.isdisjoint(survey.uses[each.text]) for each in siblings) else []


def _siblings(survey: Survey, stem: Name) -> list[Name]:
    """The names of this stem whose subscript is more than indices, and is no whole row or column."""
    names = (each for each in map(Name.of, survey.written) if each.labels and _stem(each).text == stem.text)
    return [each for each in names if ALL not in each.labels[-1] and not {*each.labels[-1]} <= {*survey.indices, ","}]


def _are_blocks(nodes: Sequence[Node], siblings: Sequence[Name]) -> bool:
    texts = {each.text for each in siblings}
    return any(node.kind is Kind.BLOCK and not texts.isdisjoint(each.text for each in node.names()) for node in nodes)
