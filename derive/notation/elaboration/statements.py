"""Chains of relations, sets and properties, as statements."""

import re
from collections.abc import Callable
from functools import partial
from typing import Literal

from derive import operators as ops
from derive.notation.choices import Amendment, Licence
from derive.notation.elaboration import algebra, constants, constraints, gaussians, randomness
from derive.notation.elaboration.reader import Reader, is_column, is_matrix, is_row
from derive.notation.elaboration.survey import space_shape
from derive.notation.parsing.spellings import TRIANGULAR
from derive.notation.printing.text import unicode
from derive.notation.syntax import Kind, Node, Sign, links, unbracketed
from derive.operators.triangles import is_lower, is_upper
from derive.terms import ONE, InputError, Op, Relation, Shape, ShapeError, Statement, Term, build
from derive.terms import statement as say
from derive.terms.binding import free_symbols

Role = Literal["given", "claim", "constraint"]

_RELATIONS = {relation.value: relation for relation in Relation} | {
    "≡": Relation.EQUAL,
    "≻": Relation.GREATER,
    "⪰": Relation.AT_LEAST,
    "≺": Relation.LESS,
    "⪯": Relation.AT_MOST,
}
_DECIMAL = re.compile(r"[-−]?([0-9]*\.[0-9]{2,})")
_ENDS = {"(": ">", "[": "≥", ")": "<", "]": "≤"}
_MOVES = {
    ":=": "a definition belongs with what is given",
    "=:": "a definition belongs with what is given",
    "⇒": "state what it follows from as given, and claim only what follows",
    "⇔": "claim each direction on its own, with the other side as given",
}


def _gram_is_identity(term: Term) -> Statement:
    return say.equal(build.mul(build.transpose(term), term), build.identity(term.shape.cols))


def _triangular(name: str, term: Term) -> list[Statement]:
    if name == "triangular":
        raise InputError("say which is meant: upper triangular or lower triangular", term.span)
    filling = {"strictly": build.zero(Shape(term.shape.rows, ONE)), "unit": build.ones(term.shape.rows)}
    on_the_diagonal = [say.equal(ops.diagonal(term), value) for word, value in filling.items() if word in name]
    return [is_upper(term) if "upper" in name else is_lower(term), *on_the_diagonal]


_OF_SQUARES: dict[str, Callable[[Term], list[Statement]]] = {
    "square": lambda term: [],
    "symmetric": lambda term: [say.symmetric(term)],
    "skew-symmetric": lambda term: [say.equal(build.transpose(term), build.neg(term))],
    "positive definite": lambda term: [say.positive(term)],
    "positive semidefinite": lambda term: [say.nonnegative(term)],
    "negative definite": lambda term: [Statement(term, Relation.LESS, build.zero(term.shape))],
    "negative semidefinite": lambda term: [Statement(term, Relation.AT_MOST, build.zero(term.shape))],
    "invertible": lambda term: [ops.full_column_rank(term)],
    "diagonal": lambda term: [ops.is_diagonal(term)],
    **{name: partial(_triangular, name) for name in TRIANGULAR},
    "idempotent": lambda term: [say.equal(ops.power(term, 2), term)],
    "orthogonal": lambda term: [_gram_is_identity(term)],
}
_OF_ANY: dict[str, Callable[[Term], list[Statement]]] = {
    "full column rank": lambda term: [ops.full_column_rank(term)],
    "full rank": lambda term: [ops.full_column_rank(term)],
    "full row rank": lambda term: [say.equal(ops.rank(term), build.size(term.shape.rows))],
    "orthonormal columns": lambda term: [_gram_is_identity(term)],
    "nonzero": lambda term: [say.nonzero(term)],
    "real": lambda term: [],
}
_SHAPES: dict[str, Callable[[Term], bool]] = {
    "scalar": lambda term: term.is_scalar,
    "vector": is_column,
    "matrix": is_matrix,
}


def chain(reader: Reader, node: Node, role: Role) -> list[Statement]:
    found: list[Statement] = []
    with reader.at(node):
        left = _side(reader, _defined_head(reader, node.args[0], role))
        for before, sign, member in links(node):
            if member.kind is Kind.SET:
                found += _in_set(reader, reader.now(left), member, role)
            elif member.kind is Kind.PROPERTY and {*member.data} & {*randomness.PROPERTIES}:
                for name in member.data:
                    has = (
                        partial(_has, role=role)
                        if name not in randomness.PROPERTIES
                        else partial(randomness.described, words=member)
                    )
                    found += has(reader, reader.now(left), name=name)
            elif member.kind is Kind.PROPERTY:
                found += [each for name in member.data for each in _has(reader, reader.now(left), name, role)]
            elif sign.text == "~":
                law = gaussians.law_of(reader, left, unbracketed(member))
                found += randomness.distributed(reader, *law, is_given=role == "given")
            elif not (role == "given" and _defines(reader, before if sign.text == "=:" else member)):
                right = _side(reader, member)
                related = _related(reader, left, sign, right, role)
                found += _rounded(reader, related, (before, member)) if role == "claim" else related
                left = right
    return found


def _defined_head(reader: Reader, node: Node, role: Role) -> Node:
    """In J(θ) := ... the left side stands for J."""
    heads = (each.head for each in reader.survey.definitions.values() if node.args and each.head is node.args[0])
    return next(heads, node) if role == "given" else node


def _defines(reader: Reader, body: Node) -> bool:
    return any(each.body is body for each in reader.survey.definitions.values())


def _side(reader: Reader, node: Node) -> Term:
    if node.kind is Kind.GROUP and len(node.args) > 1:
        return build.together(*(constants.operand(reader, item) for item in node.args)).at(node.span)
    return constants.operand(reader, node)


def _parts(term: Term) -> tuple[Term, ...]:
    while term.op is Op.NAMED:
        term = term.args[0]
    return build.parts(term.args[1] if term.op is Op.OPTIMUM and term.data.startswith("arg") else term)


def _related(reader: Reader, left: Term, sign: Sign, right: Term, role: Role) -> list[Statement]:
    if sign.text == "∈" and right.op is Op.OPTIMUM:
        sign = sign._replace(text="=")
    if sign.text not in _RELATIONS:
        raise InputError(_MOVES.get(sign.text, f"{sign.text} is not a relation that can be checked"), sign.span)
    if len(_parts(left)) > 1 or len(_parts(right)) > 1:
        if role == "claim" and left.op is right.op is Op.TUPLE and len(left.args) == 2:
            reader.gap("Is (a, b) an inner product? Write ⟨a, b⟩ for that.", left.span)
        _check_tuples(reader, _parts(left), _parts(right), sign)
        if left.op is right.op is Op.TUPLE:
            return [say.equal(*reader.alike(*pair)) for pair in zip(left.args, right.args, strict=True)]
    if sign.text in ("<", "≤", ">", "≥") and role != "constraint" and (bound := _with_a_number(reader, left, right)):
        reader.note("each entry is compared with the number")
        return [Statement(bound[0], _RELATIONS[sign.text], bound[1])]
    left, right = reader.alike(left, right)
    if left.shape != right.shape:
        if build.number(1) in (left, right):
            algebra.check_is_no_identity(reader, build.number(1), right if left.is_scalar else left)
        raise algebra.unlike(f"the left side is {left.shape} and the right side is {right.shape}", "sides", left, right)
    relation = _RELATIONS[sign.text]
    if relation is Relation.EQUAL and role == "claim" and Kind.OPTIMUM in reader.survey.kinds:
        left, right = (constraints.claimed(reader, side) for side in (left, right))
    if relation not in say.ORDERS:
        return [Statement(left, relation, right)]
    return _ordered(reader, left, sign, right, role)


def _with_a_number(reader: Reader, left: Term, right: Term) -> tuple[Term, Term] | None:
    """w ≤ 1 bounds each entry, if w is declared as a vector, or if that is a constraint of an objective."""
    array, number = (right, left) if left.is_scalar else (left, right)
    is_declared = array.op is Op.SYMBOL and array.data in {*reader.survey.shapes, *reader.scope.declared}
    is_declared |= _bounds_an_unknown(reader, array, number)
    if not is_declared or array.shape.is_square or not number.is_scalar or any(not x.is_scalar for x in number.walk()):
        return None
    return (number, _any_entry(array, number)) if left.is_scalar else (_any_entry(array, number), number)


def _bounds_an_unknown(reader: Reader, array: Term, number: Term) -> bool:
    """A bound with letters may be a vector, as in Ax ≤ b. It is a number for the unknown itself, if it has a sign."""
    survey, letters = reader.survey, {symbol.data for symbol in free_symbols(number)}
    is_unknown = array.op is Op.SYMBOL and array.data in map(survey.name_of, survey.unknowns)
    return (
        survey.is_objective and not reader.is_in_given and (not letters or (is_unknown and letters <= survey.bounded))
    )


def _rounded(reader: Reader, claims: list[Statement], sides: tuple[Node, Node]) -> list[Statement]:
    """In √2 = 1.414 and in x/3 = 0.333x, the decimal may be rounded or cut off."""
    found = [(place, _DECIMAL.match(side.text)) for place, side in enumerate(sides) if side.kind is not Kind.ADD]
    decimals = [(place, int(match[1].replace(".", ""))) for place, match in found if match]
    if not decimals or len(claims) != 1 or claims[0].relation is not Relation.EQUAL:
        return claims
    (place, digits), (left, right) = decimals[-1], claims[0].sides
    last_digit = build.div(ops.norm(claims[0].sides[place]), build.number(digits + 1))  # a little less than it
    close = Statement(ops.norm(build.add(left, build.neg(right))), Relation.AT_MOST, last_digit)
    exact = Amendment("a decimal is exact", "write it as a fraction", "stated")
    rounded = Amendment("it is rounded", "claim a bound on the error")
    return reader.doubt("rounded", sides[place].span, (claims, exact), ([close], rounded))


def _check_tuples(reader: Reader, left: tuple[Term, ...], right: tuple[Term, ...], sign: Sign) -> None:
    if len(left) != len(right) or sign.text != "=":
        raise InputError("several unknowns can only equal a list of as many values, such as (a, b)", sign.span)
    for pair in zip(left, right, strict=True):
        ours, theirs = reader.alike(*map(reader.known, pair))
        if ours.shape != theirs.shape:
            raise ShapeError(f"this part is {theirs.shape} where {ours.shape} is needed", theirs.span)


def _ordered(
    reader: Reader, left: Term, sign: Sign, right: Term, role: Role, *, in_words: bool = False
) -> list[Statement]:
    """Vectors are compared entry by entry, and matrices by definiteness or entry by entry."""
    relation, is_plain = _RELATIONS[sign.text], sign.text in "<≤>≥"
    if is_column(left) or is_row(left):
        if role == "constraint" or (role == "claim" and not is_plain):
            raise InputError("an order between vectors is outside the notation here", sign.span)
        reader.note("vectors are compared entry by entry")
        return [Statement(_any_entry(left, right), relation, _any_entry(right, left))]
    is_signed = role == "given" and Op.ZERO in (left.op, right.op)
    if is_plain and not left.is_scalar and _is_entrywise(reader, sign, in_words or (is_signed and _is_typeset(sign))):
        if role == "constraint":
            raise InputError("an order between the entries of matrices is outside the notation here", sign.span)
        return [Statement(_any_entry(left, right), relation, _any_entry(right, left))]
    left, right = reader.alike(reader.square(left), right)
    found = [Statement(left, relation, right)]
    if role == "given" and not left.is_scalar and not is_signed:
        found += [say.symmetric(side) for side in (left, right) if any(map(is_matrix, free_symbols(side)))]
    return found


def _is_typeset(sign: Sign) -> bool:
    """Whoever writes ≥ could have written ⪰, which a keyboard lacks. By custom P > 0 is definite in either."""
    return sign.text in "≤≥" and sign.span is not None and sign.span.text[sign.span.start] not in "<>"


def _is_entrywise(reader: Reader, sign: Sign, is_open: bool) -> bool:
    licence: Licence = "guess" if is_open else "convention"
    definite = Amendment("an order between matrices says that the difference is definite", "write ⪰ or ≻", licence)
    entrywise = Amendment("matrices are compared entry by entry", "write A_{ij} for A")
    return reader.doubt(("order",), sign.span, (False, definite), (True, entrywise), reshapes=True)


def _any_entry(array: Term, beside: Term) -> Term:
    if array.op is Op.ZERO:
        return build.number(0)
    taken = {node.data for term in (array, beside) for node in term.walk() if node.op is Op.UNIT}
    indices = (index for index in (*"ijkl", "i′", "j′") if index not in taken)
    entry = build.transpose(array) if is_row(array) else array
    while not entry.is_scalar:
        entry = build.row(entry, build.unit(next(indices), entry.shape.rows))
    return entry


def _in_set(reader: Reader, term: Term, space: Node, role: Role) -> list[Statement]:
    shape = space_shape(space)
    if role == "claim" and space.data == "R":
        raise InputError("a shape is not a claim; it belongs with what is given", space.span)
    if not reader.fit_shapes(term.shape, shape):
        raise ShapeError(f"this is {reader.now(term).shape}, not {shape}; give each symbol one shape", term.span)
    term, zero = reader.now(term), build.zero(shape)
    if space.data == "N" and term.op is not Op.SIZE:
        raise InputError("only a size can be declared a whole number", term.span)
    if space.data in ("R", "N"):
        return []
    if space.data == "S":
        if re.fullmatch("[n-z](_.*)?", name := term.data if term.op is Op.SYMBOL else ""):
            raise InputError(f"is {space.text} a sphere? Give ‖{name}‖ = 1, or that it is symmetric", space.span)
        return [say.symmetric(term)]
    if space.data[0] in "RS":
        is_strict = space.data.endswith("++")
        if space.data == "R+" and "0" not in space.text:
            closed = Amendment("ℝ₊ holds 0", "write ≥ 0", "stated")
            is_strict = reader.doubt("ℝ₊", space.span, (False, closed), (True, Amendment("it does not", "write > 0")))
        if space.data[0] == "R" and is_matrix(term):
            relation = Relation.GREATER if is_strict else Relation.AT_LEAST
            return [Statement(_any_entry(term, zero), relation, build.number(0))]
        signs = "≥>" if space.data[0] == "R" else "⪰≻"
        return _ordered(reader, term, Sign(signs[is_strict], space.span), zero, role)
    ends = [(bracket, end) for bracket, end in zip(space.data, space.args, strict=True) if repr(end) != "infty"]
    return [Statement(term, Relation(_ENDS[bracket]), reader.term(end)) for bracket, end in ends]


def _has(reader: Reader, term: Term, name: str, role: Role) -> list[Statement]:
    if name in _SHAPES:
        if not _SHAPES[name](term):
            raise ShapeError(f"this is {term.shape}, not a {name}", term.span)
        return []
    if name in ("positive", "nonnegative"):
        sign = Sign(">" if name == "positive" else "≥", term.span)
        return _ordered(reader, term, sign, build.zero(term.shape), role, in_words=True)
    if name == "full rank" and not term.shape.is_square:
        if role == "claim":
            raise InputError("say which is meant: full column rank or full row rank", term.span)
        columns = Amendment("full rank is read as full column rank", "say full column rank", "convention")
        rows = Amendment("full rank is read as full row rank", "say full row rank")
        name = reader.doubt(("rank", unicode(term)), term.span, (name, columns), ("full row rank", rows))
    if name in _OF_ANY:
        return _OF_ANY[name](term)
    term = reader.square(term)
    if name == "orthogonal" and not term.shape.is_square and is_matrix(term):
        reader.note("a matrix that is orthogonal but not square has orthonormal columns")
    elif not term.shape.is_square:
        raise ShapeError(f"only a square matrix is {name}, and this is {term.shape}", term.span)
    return _OF_SQUARES[name](term)
