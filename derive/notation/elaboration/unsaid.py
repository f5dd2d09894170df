"""Facts that a writer may leave unsaid, because the letters say them: E = I, σ ≥ 0, or QᵀQ = I beside A = QR.

A guess may not add a fact, so no proof rests on these. But a claim that holds with them is not refuted.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations

from derive import operators as ops
from derive.notation.choices import Amendment
from derive.notation.elaboration.reader import Reader, is_column, is_matrix
from derive.notation.names import Name
from derive.notation.printing.text import unicode
from derive.notation.syntax import Kind, Node, relate, symbol_name, unscripted
from derive.terms import Op, Relation, Shape, Statement, Term, build
from derive.terms.existence import symbols_in
from derive.terms.statement import equal, nonnegative

_ORTHONORMAL = ("Q", "U", "V")
_DIAGONAL = ("Lambda", "Sigma", "D", "S")
_BREAK = re.compile(r"[<>≤≥=;≺⪯]|\\[lg]e|prec|quad")  # what ends a list of letters
_ONES = ("e", "i", "j", "l", "ell")


def by_custom(reader: Reader, facts: Sequence[Statement]) -> list[Statement]:
    """The facts that one reading adds."""
    if not reader.survey.claims:
        return []
    stated = {symbol_name(clause.args[0]) for clause in reader.survey.given if clause.data[0].text in ("=", "~")}
    free = {key: symbol for key, symbol in reader.symbols.items() if key not in stated | reader.survey.variables}
    found = [fact for key in free for fact in _of_a_letter(reader, Name.of(key), free[key])]
    found += [fact for clause in reader.survey.given for side in clause.args for fact in _of_factors(side, free)]
    found += [equal(ops.squared_norm(vector), build.number(1)) for fact in facts for vector in _eigenvectors(fact)]
    if not (added := [fact for fact in dict.fromkeys(found) if fact not in facts]):
        return []
    said = " and ".join(map(unicode, added))
    plain = Amendment("the letters have no meaning by custom", "rename them", "stated")
    return reader.doubt("unsaid", None, ([], plain), (added, Amendment(said, "give that")))


def shared_bounds(reader: Reader, given: Sequence[Node]) -> list[Node]:
    """0 < α, β < 1 is two givens, but may put both letters between both bounds."""
    orders = [each for each in given if each.kind is Kind.CHAIN and len(each.data) == 1 and each.data[0].text in "<≤≺⪯"]
    added = []
    for lower, upper in permutations(orders, 2):
        (low, first), (second, high) = lower.args, upper.args
        if low.names() or not (symbol_name(first) and symbol_name(second) and first.span and second.span):
            continue
        is_listed = first.span.text is second.span.text and first.span.end < second.span.start
        if is_listed and not _BREAK.search(first.span.text[first.span.end : second.span.start]):
            added += [relate(low, lower.data[0], second), relate(first, upper.data[0], high)]
    if not added:
        return []
    own = Amendment("each bound is on the letter beside it", "part the givens with ;", "stated")
    shared = Amendment("both bounds are on each letter", "give them for each")
    return reader.doubt("bounds", added[0].span, ([], own), (added, shared))


def _of_a_letter(reader: Reader, name: Name, symbol: Term) -> Iterator[Statement]:
    survey, has_count = reader.survey, not reader.survey.mentioned.isdisjoint("nN")
    if name.text == "E" and is_matrix(symbol) and symbol.shape.is_square and "I" not in survey.mentioned:
        yield equal(symbol, build.identity(symbol.shape.rows))
    if name.letter in _ONES and is_column(symbol) and not (name.marks or name.labels):
        yield equal(symbol, build.ones(*symbol.shape))
    is_deviation = name.letter == "sigma" or (name.letter == "s" and has_count)
    if is_deviation and symbol.is_scalar and not survey.is_declared(name.text) and name.text not in survey.variances:
        yield nonnegative(symbol)
    weights = (symbol_name(node.args[1]) for node in survey.nodes if node.kind is Kind.NORM and node.args[1:])
    if is_matrix(symbol) and symbol.shape.is_square and (name.text in ("Sigma", "Omega") or name.text in weights):
        yield nonnegative(symbol)
    if name.text in ("n", "N") and symbol.is_scalar:
        parts = [part for key, part in reader.symbols.items() if re.fullmatch(f"{name.text}_[0-9]", key)]
        if len(parts) > 1 and all(part.is_scalar for part in parts):
            yield equal(symbol, build.add(*parts))
    if (mirror := _mirror(reader, name)) and symbol.shape == Shape(*reversed(mirror.shape)):
        yield equal(symbol, build.transpose(mirror))
    is_estimate = name.text == "beta_hat" and name.text in survey.in_facts and Kind.DERIVATIVE not in survey.kinds
    if is_estimate and (design := reader.symbols.get("X")) and (data := reader.symbols.get("y")):
        yield from _normal_equations(design, data, symbol)


def _eigenvectors(fact: Statement) -> Iterator[Term]:
    """The v of Av = λv, of Kv = λMv and of (A − λI)v = 0."""
    sides = [side for side in fact.sides if side.op is not Op.ZERO]
    if fact.relation is Relation.EQUAL and sides and all(side.op is Op.MUL for side in sides):
        vector, *others = {side.args[-1] for side in sides}
        has_eigenvalue = any(symbol.is_scalar for symbol in symbols_in(fact))
        if vector.op is Op.SYMBOL and is_column(vector) and has_eigenvalue and not others:
            yield vector


def _mirror(reader: Reader, name: Name) -> Term | None:
    """K_{uf}, beside K_{fu}."""
    label = name.labels[-1] if name.labels else ""
    is_pair = len(label.replace(",", "")) == 2 and label[0] < label[-1]
    return reader.symbols.get(name._replace(labels=(*name.labels[:-1], label[::-1])).text) if is_pair else None


def _normal_equations(design: Term, data: Term, estimate: Term) -> Iterator[Statement]:
    if is_column(data) and is_column(estimate) and design.shape == Shape(data.shape.rows, estimate.shape.rows):
        turned = build.transpose(design)
        yield equal(build.mul(turned, design, estimate), build.mul(turned, data))


def _of_factors(side: Node, free: Mapping[str, Term]) -> Iterator[Statement]:
    """QR, QΛQᵀ and UΣVᵀ."""
    keys = [symbol_name(unscripted(each)) or "" for each in side.args if side.kind is Kind.PRODUCT]
    letters = [Name.of(key).letter for key in keys]
    is_spectral = len(keys) == 3 and letters[1] in _DIAGONAL and side.args[2].kind is Kind.TRANSPOSE
    if not (letters == ["Q", "R"] or (is_spectral and letters[0] in _ORTHONORMAL)):
        return
    for letter, factor in zip(letters, map(free.get, keys), strict=True):
        if factor and is_matrix(factor) and letter in _ORTHONORMAL:
            yield equal(build.mul(build.transpose(factor), factor), build.identity(factor.shape.cols))
        elif factor and is_matrix(factor) and factor.shape.is_square and letter in _DIAGONAL:
            yield ops.is_diagonal(factor)
