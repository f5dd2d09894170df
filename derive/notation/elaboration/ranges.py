"""Sums, products and lists over an index, and the conditions that restrict them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, reduce
from typing import NamedTuple

from derive.notation.choices import Amendment
from derive.notation.comparisons import Bound, Comparison, free_letters, is_subscript
from derive.notation.elaboration.indices import index_unit, is_counted_from_zero
from derive.notation.elaboration.reader import Reader, is_column, is_matrix, is_row
from derive.notation.elaboration.sizes import written_size
from derive.notation.printing.text import show_name
from derive.notation.syntax import Kind, Node, product
from derive.operators import conditions, extremes
from derive.operators.conditions import MIRRORED, Condition
from derive.operators.eigenvalues import eigenvalues
from derive.operators.singular_values import singular_values
from derive.terms import ONE, InputError, Op, ShapeError, Size, Term, build
from derive.terms.binding import free_symbols, size_names

_LENGTHS = (*"nNmMpPdDKT",)
_TIGHTER = {("≥", 1): ">", ("≤", -1): "<", (">", -1): "≥", ("<", 1): "≤"}  # j ≥ r + 1 is j > r


class _Ranged(NamedTuple):
    body: Term
    units: list[Term]  # the outermost first
    factor: Term | None  # of the conditions


def indexed(reader: Reader, node: Node) -> Term:
    """A sum or a product over an index."""
    if node.kind is Kind.PROD and (narrower := _without_last_factors(reader, node)):
        return reader.term(narrower)
    body, units, factor = _ranged(reader, node)
    if node.kind is Kind.SUM:
        return reduce(build.summation, reversed(units), restrict(reader, factor, body) if factor else body)
    if not body.is_scalar:
        raise InputError("only numbers are multiplied over an index; name a product of matrices, or write Aᵏ")
    return reduce(build.product, reversed(units), conditions.factor_where(factor, body) if factor else body)


def _without_last_factors(reader: Reader, node: Node) -> Node | None:
    """In Πᵢ xᵢ · c, the c may stand outside. The product in that way, if it is taken."""
    if (narrower := _narrower(node, *_running(reader, node))) is None:
        return None
    is_dotted = narrower.data[1] in ("·", "×", "*") or (narrower.data[1], narrower.args[1].kind) == ("/", Kind.PROD)
    whole = Amendment(f"∏ takes all of {node.args[0].text}", "bracket its factors", "guess" if is_dotted else "stated")
    part = Amendment(f"∏ ends before {narrower.args[1].text}", "put that first")
    return reader.doubt(("factors", node), node.span, (None, whole), (narrower, part))


@lru_cache(maxsize=256)  # each pass must meet the same nodes
def _narrower(node: Node, *letters: str) -> Node | None:
    body = node.args[0]
    if body.kind is not Kind.PRODUCT:
        return None
    varies = [bool({*letters} & {*free_letters(each), *(name.text for name in each.names())}) for each in body.args]
    end = max((place + 1 for place, is_varying in enumerate(varies) if is_varying), default=len(varies))
    if end == len(varies):
        return None
    inner = replace(node, args=(product(list(body.args[:end]), list(body.data[:end])), *node.args[1:]))
    inner = replace(inner, data=letters[0], over="".join(letters[1:]))
    return product([Node(Kind.GROUP, (inner,), "{", node.span), *body.args[end:]], ["", *body.data[end:]])


def restrict(reader: Reader, factor: Term, body: Term) -> Term:
    return build.mul(factor, body) if reader.is_draft else conditions.where(factor, body)


def _ranged(reader: Reader, node: Node) -> _Ranged:
    for limit in (name for each in node.args[1:] for name in each.names()):
        if any(each in reader.survey.indices for each in limit.labels) or limit.text in {
            *reader.bound,
            node.data,
            *"ij",
        }:
            raise InputError(f"the limit {limit.text} varies with an index; only i, i + 1 and i − 1 may be such limits")
    letters, last = _running(reader, node), written_size(node.args[1]) if node.args[1:] else None
    text = node.span.text if node.span and reader.is_in_given else ""
    if last and last.name and re.search(rf"\b{last.name} *= *1 *,", text):
        raise InputError(f"{last.name} is one number here; for every partial sum write \\sum_{{i=1}}^j")
    is_partial = last is not None and _is_partial(reader, node, last)
    whole = None if is_partial else last
    units = [build.unit(each, whole or reader.size(("range", node, each))) for each in letters]
    outside = reader.bound, reader.from_zero
    reader.bound = {**reader.bound, **dict(zip(letters, units, strict=True))}
    reader.from_zero = reader.from_zero - {*letters} | {*letters * (node.start == 0)}
    body = reader.term(node.args[0])
    found = list(read_conditions(reader, node, node.where, may_fit=last is None))
    if last and is_partial:
        found += [each for unit in units for each in _beside_a_place(reader, reader.now(unit), "≤", last)]
    reader.bound, reader.from_zero = outside
    if whole and not reader.is_draft:
        _check_is_whole(reader, node, body, units[0])
    if node.start is not None and not reader.is_draft and is_subscript(node):
        if reader.starts.setdefault(units[0].shape.rows, node.start) != node.start:
            raise InputError("one sum starts at 0 and another of the same length at 1; count both alike")
        reader.note("entries are counted from 0" if node.start == 0 else "")
    return _Ranged(reader.now(body), list(map(reader.now, units)), conditions.all_of(found) if found else None)


def _running(reader: Reader, node: Node) -> list[str]:
    """Σ_{i<j} is over both letters, unless one has a meaning outside it."""
    if not node.over:
        return [node.data]
    survey = reader.survey
    clause = next((each for each in (*survey.stated, *survey.claims) if node in each.walk()), reader.clause or node)
    around = (each for each in clause.walk() if each.kind is Kind.DERIVATIVE and node in each.args[0].walk())
    varied = {letter for each in around for variable in each.args[1:] for letter in free_letters(variable)}
    if node.data < node.over and (shared := varied & {node.data, *node.over}):
        raise InputError(f"this sum may run over {min(shared)} too; give the variable another subscript, such as k")
    outside = {*free_letters(clause, skipping=node), *reader.bound, *(reader.sizes - survey.indices)}
    outside |= survey.written - {*"ij"} - free_letters(node.args[0])
    letters = [letter for letter in (node.data, *node.over) if letter not in outside] or [node.data]
    letters = [letter for letter in letters if letter in free_letters(node.args[0])] or letters
    if len(letters) != 2 or len(node.where) > 1:
        return letters
    both = letters, Amendment(f"the sum runs over both {' and '.join(letters)}", f"write ∑_{{{','.join(letters)}: …}}")
    one = letters[:1], Amendment(f"the sum runs over {letters[0]} alone", f"write ∑_{{{letters[0]}: …}}")
    usual, other = (one, both) if node.where[0].sign == "≠" and letters[0] > letters[1] else (both, one)
    return reader.doubt(("running", node), node.span, (usual[0], usual[1]._replace(licence="convention")), other)


def _is_partial(reader: Reader, node: Node, last: Size) -> bool:
    """Whether the last value falls short of the length. An n or a p does so only if something shows it."""
    if node.start == 0 or not (node.kind is Kind.CHAIN or is_subscript(node)):
        return False
    survey, scope, names = reader.survey, reader.scope, {*last.names}
    shapes = [*survey.shapes.values(), *(scope.symbols[name].shape for name in scope.declared)]
    is_declared = any(last in shape for shape in shapes)
    bounded = (side for fact in scope.facts for side in fact.sides if side.op is Op.SIZE)
    is_compared = not names.isdisjoint({*survey.in_facts, *size_names(bounded)})
    is_continued = any(each.right.letter in names for n in survey.nodes for each in n.where if each.sign in ">≥")
    limits = (written_size(n.args[1]) for n in survey.nodes if n.kind in (Kind.SUM, Kind.PROD) and n.args[1:])
    is_continued |= any((other - last).is_positive and not (other - last).names for other in limits)
    if not (is_compared or is_continued) and (is_declared or last.name in _LENGTHS):
        return False
    is_likely = is_continued and not is_declared
    key = "family", "partial", node if is_declared else last
    return reader.choose(key, (is_likely, 0), (not is_likely, 3 if is_declared else 0.9))


def _stated_numbers(reader: Reader) -> set[str]:
    """The names that a given uses, other than as the limit of a sum or of a list."""
    nodes = [node for clause in reader.survey.given for node in clause.walk()]
    limits = {limit for node in nodes if node.kind in (Kind.SUM, Kind.PROD) for limit in node.args[1:]}
    return {node.data.text for node in nodes if node.kind is Kind.NAME and node not in limits}


def _check_is_whole(reader: Reader, node: Node, body: Term, unit: Term) -> None:
    """A sum to n − 1, to 2 or to k < n gives an undeclared x that length, but beside x it may leave entries out."""
    survey, length = reader.survey, unit.shape.rows
    is_short = length.constant < 0 or not length.names or {*length.names} & _stated_numbers(reader) - {"n", "N"}
    if any(length in shape for shape in survey.shapes.values()):
        return
    wholes = [each.args[0] for each in body.walk() if each.args[1:] == (unit,)]
    spectra = [x for each in wholes if each.op in (eigenvalues, singular_values) for x in free_symbols(each)]
    arrays = wholes * bool(is_short) + spectra * bool(is_short or length.name not in (*"nNmpdD",))
    for array in (each for each in arrays if each.op is Op.SYMBOL and each.data in survey.mentioned):
        if not array.is_scalar and array.data not in {*survey.shapes, *reader.scope.declared}:
            question = f"Does the sum run over all of {show_name(array.data)}? Declare its shape."
            reader.gap(question, node.span, array.data, spoils_proofs=True)


def is_index(reader: Reader, bound: Bound) -> bool:
    return bound.letter in reader.bound or bound.letter in reader.survey.indices - reader.sizes


def read_conditions(reader: Reader, node: Node, written: Sequence[Comparison], *, may_fit: bool) -> Iterator[Condition]:
    """With `may_fit`, the n of i ≤ n is the length, if it can be."""
    for left, sign, right in sorted(
        written, key=lambda each: not (is_index(reader, each[0]) and is_index(reader, each[2]))
    ):
        if not is_index(reader, left):
            left, sign, right = right, MIRRORED[sign], left
        if not is_index(reader, left):
            raise InputError(
                f"{right} {MIRRORED[sign]} {left} is no condition on an index; state it as a given of its own"
            )
        unit, right = index_unit(reader, left.letter), right.moved(-left.offset)
        if is_index(reader, right):
            yield _between_indices(reader, Comparison(Bound(left.letter), sign, right))
            continue
        if is_counted_from_zero(reader, left.letter) or (sign == "≥" and right == Bound("", 0)):
            raise InputError("an index that starts at 0 runs over all of its values; count from 1 for a part of them")
        place = Size.of(right.letter or 0) + right.offset
        is_last = may_fit and sign == "≤" and right.letter and not right.offset and not _is_partial(reader, node, place)
        if is_last and not reader.fit(place, unit.shape.rows):
            length = reader.now(unit).shape.rows
            raise InputError(f"{left.letter} has {length} values here; for fewer, give {place} ≤ {length}")
        yield from _beside_a_place(reader, reader.now(unit), sign, place)


def _between_indices(reader: Reader, written: Comparison) -> Condition:
    left, sign, right = written
    first, second = reader.alike(index_unit(reader, left.letter), index_unit(reader, right.letter))
    if first.shape != second.shape:
        lengths = f"{left.letter} has {first.shape.rows} values and {right.letter} has {second.shape.rows}"
        raise InputError(f"only indices with the same values are compared, and {lengths}")
    if right.offset and (sign, right.offset) not in _TIGHTER:
        raise InputError(f"{written} shifts an index, which is outside the notation; compare them with <, ≤, = or ≠")
    if is_counted_from_zero(reader, left.letter) != is_counted_from_zero(reader, right.letter):
        raise InputError(f"of {left.letter} and {right.letter}, one starts at 0 and the other at 1; count both alike")
    if sign in "=≠" and right.letter < left.letter:
        first, second = second, first
    return Condition(first, _TIGHTER.get((sign, right.offset), sign), second)


def _beside_a_place(reader: Reader, unit: Term, sign: str, place: Size) -> list[Condition]:
    """None, if the condition always holds."""
    length = unit.shape.rows
    if (sign, place) in (("≥", ONE), ("≤", length), (">", Size()), ("<", length + 1)):
        return []
    if (place - length - (sign == "≥")).is_positive:
        raise InputError(f"an index with {length} values does not reach {place}")
    step = {"≥": 1, "≤": -1}.get(sign, 0)
    if place.constant * step > 0 and (place - step).is_positive:  # then the range may be empty
        sign, place = _TIGHTER[sign, step], place - step
    return [Condition(unit, sign, build.unit(place, length))]


def gathered(reader: Reader, node: Node) -> Term:
    """The values of a formula side by side, or one below the other, or the largest or the smallest of them."""
    inner, how = node.args[0], node.data
    body, units, factor = _ranged(reader, inner)
    if factor or units[1:]:
        move = "state a bound on each, as in x_i ≤ c for i > r" if how in ("max", "min") else "use a sum"
        raise InputError(f"a part of the entries is neither listed nor searched here; {move}")
    (unit,) = units
    if is_matrix(body) or (not body.is_scalar and how in ("entries", "max", "min")):
        raise ShapeError(f"each of these is {body.shape}, where a number is needed", node.span)
    if body.is_scalar:
        vector = _columns(body, unit)
        if how in ("max", "min"):
            return (extremes.largest if how == "max" else extremes.smallest)(vector)
        is_flat = how == "row" or (how == "list" and reader.choose(("layout", node), (False, 0), (True, 1)))
        return build.transpose(vector) if is_flat else vector
    if is_row(body) != (how == "column"):
        raise InputError("only columns go side by side, and rows one below the other; transpose these")
    return _columns(build.transpose(body), unit) if is_row(body) else build.transpose(_columns(body, unit))


def _columns(member: Term, unit: Term) -> Term:
    """The array whose entry or row i is the member."""
    while member.op is Op.TRANSPOSE and member.args[0].op is Op.TRANSPOSE:
        member = member.args[0].args[0]
    if member.op in (Op.ENTRY, Op.ROW) and member.args[1] == unit and unit not in free_symbols(member.args[0]):
        return member.args[0]
    return build.summation(
        build.mul(unit, build.transpose(member)) if is_column(member) else build.mul(member, unit), unit
    )
