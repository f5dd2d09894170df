"""Bars: absolute values, determinants and norms."""

import re
from collections.abc import Callable

from derive import operators as ops
from derive.notation.choices import Amendment
from derive.notation.elaboration.reader import Reader, is_column, is_matrix, is_row
from derive.notation.printing.text import unicode
from derive.notation.syntax import Kind, Node, symbol_name
from derive.operators.induced_norms import column_norm, row_norm
from derive.operators.kronecker_products import vec
from derive.operators.singular_values import nuclear_norm
from derive.terms import InputError, Term, build

_NORMS = {
    "2": "2",
    "ell2": "2",
    "1": "1",
    "ell1": "1",
    "infty": "inf",
    "inf": "inf",
    "op": "spectral",
    "ast": "nuclear",
}
_NAMES_A_NORM = re.compile(r"[LH][_^]?\d|[A-Z]{2,}")  # L₂, H¹, TV
_NORMS |= dict.fromkeys(("F", "fro", "Fro"), "F")


def bars(reader: Reader, node: Node) -> Term:
    term = reader.term(node.args[0])
    if term.is_scalar:
        return ops.absolute(term)
    if is_matrix(term):
        if reader.excuse("bars", "bars on a matrix give a matrix of absolute values", "write det for a determinant"):
            return term  # only its shape matters
        is_compared = any(sign.text in "<≤>≥" for clause in reader.survey.claims for sign in clause.data)
        if (
            is_compared
            and node.args[0].kind is Kind.ADD
            and not any(reader.survey.is_known(n.text) for n in node.names())
        ):
            reader.gap(f"Is {node.text} an absolute value or a norm? Write det for a determinant.", node.span)
        return ops.det(reader.square(term))
    reader.note(f"{node.text} is the length of a vector")
    reader.gap(f"Is {node.text} taken entry by entry? That is outside the notation; for a length write ‖·‖.", node.span)
    return ops.norm(term)


def norm(reader: Reader, node: Node) -> Term:
    term = reader.term(node.args[0])
    label = repr(node.args[1]) if len(node.args) > 1 else ""
    if label and label not in _NORMS:
        return _weighted_norm(reader, term, node.args[1])
    kind = _NORMS.get(label, "")
    if kind in ("1", "inf"):
        if is_matrix(term):
            return _induced_norm(reader, node, term, kind)
        return (ops.one_norm if kind == "1" else ops.max_norm)(build.transpose(term) if is_row(term) else term)
    if kind == "nuclear":
        if not is_matrix(term):
            raise InputError(f"{node.text} of a vector may be any dual norm; write _1, _2 or _\\infty")
        reader.note(f"{node.text} is the nuclear norm")
        return nuclear_norm(term)
    if not is_matrix(term) or kind == "F":
        return ops.norm(term)
    frobenius = ops.norm, Amendment(f"{node.text} is the Frobenius norm", "write _F", "guess" if kind else "convention")
    spectral = (
        ops.spectral_norm,
        Amendment(f"{node.text} is the spectral norm", "write _{op}", "convention" if kind else "guess"),
    )
    # ‖W‖₂² is commonly meant as the sum of the squares.
    options = [frobenius, spectral] if not kind else [spectral]
    options += [frobenius] if kind == "2" and not _is_written(reader, "F") else []
    return reader.doubt(("norm", kind), node.span, *options)(term)


def _is_written(reader: Reader, kind: str) -> bool:
    """Whether the text has a subscript of its own for this norm, so that no other stands for it."""
    norms = (node for node in reader.survey.nodes if node.kind is Kind.NORM and node.args[1:])
    return any(_NORMS.get(repr(node.args[1])) == kind for node in norms)


def _induced_norm(reader: Reader, node: Node, matrix: Term, kind: str) -> Term:
    """In numerical analysis ‖A‖₁ is the largest column sum. As a penalty it is the sum over all entries."""
    record, of_entries = (column_norm, ops.one_norm) if kind == "1" else (row_norm, ops.max_norm)
    induced = Amendment(f"{node.text} is the {record.name}", f"write {record.written.word}(A)", "convention")
    entrywise = Amendment(f"{node.text} is taken over all entries", "write vec(A) inside the bars")
    if reader.survey.is_objective or not reader.survey.kinds.isdisjoint({Kind.DERIVATIVE, Kind.OPTIMUM}):
        raise InputError(f"if {induced.says}, {induced.move}; if it is taken over all entries, {entrywise.move}")
    options: list[tuple[Callable[[Term], Term], Amendment]]
    options = [(record, induced), (lambda whole: of_entries(vec(whole)), entrywise)]
    # Schatten's norms are those of the vector of singular values.
    other, schatten, script = ("nuclear", nuclear_norm, "*") if kind == "1" else ("spectral", ops.spectral_norm, "{op}")
    if not _is_written(reader, other):
        options.append((schatten, Amendment(f"{node.text} is the {other} norm", f"write _{script}")))
    chosen = reader.doubt(("norm", kind), node.span, *options)
    return (record if reader.is_draft else chosen)(matrix)


def _weighted_norm(reader: Reader, term: Term, weight_node: Node) -> Term:
    """‖x‖_W is the root of xᵀWx."""
    if not any(name.is_capital for name in weight_node.names()) or not is_column(term):
        raise InputError("the norms are 1, 2, ∞, F, and a vector's weighted by a matrix", weight_node.span)
    survey = reader.survey
    is_described = all(survey.is_known(name.text) or name.text in survey.in_facts for name in weight_node.names())
    if _NAMES_A_NORM.fullmatch(word := re.sub(r"[{}\s]", "", weight_node.text)) and not is_described:
        raise InputError(f"is {word} the name of a norm? Write _1 or _2, or declare the weight", weight_node.span)
    weight = reader.square(reader.term(weight_node))
    if not is_matrix(weight):
        raise InputError("the weight of a norm is a square matrix", weight_node.span)
    reader.fit(weight.shape.rows, term.shape.rows)
    term, weight = reader.now(term), reader.now(weight)
    # By a covariance, a norm is often Mahalanobis's.
    name, says = symbol_name(weight_node), f"the norm with the subscript {unicode(weight)} is weighted by"
    if name:
        plain = Amendment(f"{says} that matrix", "write x^T W x", "guess" if name == "Sigma" else "convention")
        inverted = Amendment(f"{says} its inverse", "write the inverse in the subscript")
        weight = reader.doubt(("weight", name), weight_node.span, (weight, plain), (ops.inverse(weight), inverted))
    return ops.sqrt(build.mul(build.transpose(term), weight, term))
