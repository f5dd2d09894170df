"""Sums, powers, transposes, bars and blocks."""

import re
from dataclasses import replace
from fractions import Fraction
from typing import Literal

from derive import operators as ops
from derive.notation.choices import Amendment, Licence
from derive.notation.elaboration import constants, indices, symbols
from derive.notation.elaboration.reader import Reader, is_column, is_matrix, is_row, scalar
from derive.notation.names import SQUARED, Name
from derive.notation.printing.text import unicode
from derive.notation.syntax import Kind, Node, cover, symbol_name, unbracketed, unsigned
from derive.terms import InputError, Misfit, Op, ShapeError, Term, build
from derive.terms.binding import free_symbols
from derive.terms.existence import constant_value, is_count, size_value

_TYPED_TRANSPOSE = re.compile(r"\^\{?-?([TtH])\}?$")
_NORMS = {"2": "2", "ell2": "2", "1": "1", "ell1": "1", "infty": "inf", "inf": "inf", "op": "spectral"}
_NORMS |= dict.fromkeys(("F", "fro", "Fro"), "F")


def group(reader: Reader, node: Node) -> Term:
    if len(node.args) > 1:
        raise InputError("a list is not a value; for a block matrix write [A, B; C, D]")
    return reader.term(node.args[0])


def add(reader: Reader, node: Node) -> Term:
    indices.check_sums_are_closed(node)
    terms = []
    for place, summand in enumerate(node.args):
        if wider := _widened(reader, summand, node.args[place + 1 :] if summand.kind is Kind.DERIVATIVE else ()):
            terms.append(reader.term(wider))
            break
        terms.append(constants.operand(reader, summand, is_summand=True))
    terms = reader.alike(*terms)
    for term in terms:
        if term.shape != terms[0].shape:
            _check_is_no_other_sum(reader, node, terms[0], term)
            raise unlike(f"cannot add {terms[0].shape} and {term.shape}", "sum", terms[0], term)
    return build.add(*terms)


def _check_is_no_other_sum(reader: Reader, node: Node, *terms: Term) -> None:
    """1 − p may subtract entry by entry, and x − x′ may hold two symbols. X′X + λ is a known slip."""
    number, array = sorted(
        (term.args[0] if term.op is Op.NEG else term for term in terms), key=lambda t: not t.is_scalar
    )
    is_plain = reader.survey.has_entrywise or not (number.args or array.shape.is_square)
    if number.is_scalar and is_plain:
        reader.gap("A number is not added entry by entry.", node.span)
    # A − λ and 1 − P are written on purpose, for A − λI and I − P.
    is_shift = any(term.op is Op.NEG and term.is_scalar for term in terms)
    if number.is_scalar and not number.args and (is_shift or number == build.number(1)):
        check_is_no_identity(reader, number, array)
    plain = list(map(unsigned, node.args))
    for primed in (each for each in plain if each.kind is Kind.TRANSPOSE and each.data == "'"):
        if not is_matrix(array) and symbol_name(primed.args[0]) in map(symbol_name, plain):
            reader.gap(f"Declare {primed.text} if it is a symbol of its own.", node.span)


def check_is_no_identity(reader: Reader, number: Term, array: Term) -> None:
    """Beside a square matrix, a number may stand for that multiple of I. Beside xxᵀ, a transpose is misplaced."""
    if array.shape.is_square and any(map(is_matrix, free_symbols(array))):
        meant = "I" if number == build.number(1) else f"{unicode(number)}I"
        reader.gap(f"Does {unicode(number)} stand for {meant}? Write {meant}.", number.span)


def _widened(reader: Reader, summand: Node, rest: tuple[Node, ...]) -> Node | None:
    """∇f + g is (∇f) + g, unless only ∇(f + g) fits."""
    if not rest or not summand.data.is_open:
        return None
    whole = Node(Kind.ADD, (summand.args[0], *rest), span=cover(summand.args[0], rest[-1]))
    wider = replace(summand, args=(whole, *summand.args[1:]), span=cover(summand, whole))
    narrow = Amendment(f"the derivative applies only to {summand.args[0].text}", "add brackets", "stated")
    wide = Amendment(f"the derivative applies to all of {whole.text}", "add brackets", cost=0.5)
    return reader.doubt(("wide", summand), summand.span, (None, narrow), (wider, wide), reshapes=True)


def unlike(message: str, where: Literal["sum", "sides"], first: Term, second: Term) -> ShapeError:
    """The error for two terms that should have the same shape, with the likely move."""
    misfit = Misfit(where, (first.shape, second.shape))
    if first.shape == second.shape.T:
        return ShapeError(f"{message}; is a transpose missing?", second.span, misfit._replace(mend="transpose a term"))
    for number, other in ((first, second), (second, first)):
        if number.is_scalar and (other.shape.is_square or is_column(other)):
            number = number.args[0] if number.op is Op.NEG else number
            filled = build.ones(other.shape.rows) if is_column(other) else build.identity(other.shape.rows)
            if not number.args:
                meant = unicode(filled if number == build.number(1) else build.mul(number, filled))
                return ShapeError(f"{message}; did you mean {meant}?", second.span, misfit._replace(mend="fill"))
    return ShapeError(message, second.span, misfit)


def fraction(reader: Reader, node: Node) -> Term:
    return divide(reader.term(node.args[0]), reader.term(node.args[1]))


def divide(numerator: Term, denominator: Term) -> Term:
    if not denominator.is_scalar:
        raise InputError(f"cannot divide by what is {denominator.shape}; use an inverse", denominator.span)
    return build.div(numerator, denominator)


def transpose(reader: Reader, node: Node) -> Term:
    inner = node.args[0]
    if entry := indices.entry_of_the_whole(reader, node):
        return reader.term(entry)
    if exponent := _exponent_like_a_transpose(reader, node):
        return power(
            reader, replace(node, kind=Kind.POWER, args=(inner.args[0] if node.data[0] == "-" else inner, exponent))
        )
    term = constants.factor(reader, inner, likely_filled=True)
    is_plain = inner.kind in (Kind.NAME, Kind.NUMBER)
    if node.data == "'" and ((is_plain and (term.is_scalar or term.op is Op.IDENTITY)) or _has_only_numbers(term)):
        raise InputError(f"the prime on {inner.text} is no transpose; if this is another symbol, declare it")
    may_be_a_name = node.data == "'" and inner.kind is Kind.NAME and is_column(term)
    if may_be_a_name and reader.excuse(node.text, f"{node.text} is a symbol of its own", "declare it"):
        return term
    may_be_square = term.shape.is_square or not any(reader.survey.is_known(name.text) for name in node.names())
    if is_matrix(term) and may_be_square and (letter := _TYPED_TRANSPOSE.search(node.text)):
        reader.transposing.setdefault(letter[1], node)
    return transposed(term)


def _has_only_numbers(term: Term) -> bool:
    """Nobody transposes such a term, so a sign that looks like a transpose means something else on it."""
    return all(node.is_scalar for node in term.walk())


def _is_typed_on_numbers(node: Node, term: Term) -> bool:
    """(1 + r)^T, but not cᵀ, which is how a transposed number is printed."""
    return _has_only_numbers(term) and not node.text.endswith("ᵀ")


def plus(reader: Reader, node: Node, term: Term) -> Term:
    """A⁺ is a pseudoinverse, but (s − k)⁺ may be a positive part."""
    inner = unbracketed(node.args[0])
    is_difference = inner.kind is Kind.ADD and all(len(each.names()) == 1 for each in inner.args)
    if node.over == "+" and not term.is_scalar and (is_difference or not is_matrix(term)):
        reader.gap(f"Is {node.text} a positive part? Write ^\\dagger for a pseudoinverse.", node.span)
    if "†" in node.text or "dag" in node.text.rpartition("^")[2]:
        if is_column(term) and reader.excuse(node.text, f"{node.text} is a symbol of its own", "rename it"):
            return term
        pseudoinverse = ops.pinv(term), Amendment("† is the pseudoinverse", "write pinv(A)", "stated")
        return reader.doubt(
            "dagger", node.span, pseudoinverse, (transposed(term), Amendment("† is the adjoint", "write ^T"))
        )
    if node.over != "+" or not term.is_scalar:
        return ops.pinv(term)
    licence: Licence = "guess" if _has_only_numbers(term) else "convention"
    inverse = ops.pinv(term), Amendment("⁺ on a number is a pseudoinverse", "write ^\\dagger", licence)
    part = ops.larger(term, build.number(0)), Amendment("⁺ is the positive part", "write (a)_+")
    return reader.doubt("plus", node.span, inverse, part)


def transposed(term: Term) -> Term:
    """X_{i,:}ᵀ is x_i itself."""
    is_line = term.op is Op.TRANSPOSE and term.args[0].op is Op.ROW
    return term.args[0] if is_line else build.transpose(term)


def _exponent_like_a_transpose(reader: Reader, node: Node) -> Node | None:
    """In γᵗ, and in Aᵗ where t is a size, t is an exponent."""
    letter = node.data.lstrip("-")
    base = unbracketed(node.args[0].args[0] if node.data[0] == "-" else node.args[0])
    if letter not in ("t", "T") or base.is_number(1) or base.is_number(0):
        return None
    is_number = letter in reader.sizes or indices.is_scalar(reader, letter) or letter in reader.bound
    if is_number and base.kind is Kind.FUNCTION and base.data == "det":  # nobody transposes a determinant
        return _as_exponent(reader, node, letter)
    is_plain = all(each.data == "log" for each in base.walk() if each.kind in (Kind.TRANSPOSE, Kind.FUNCTION))
    if not is_plain or (letter == "T" and not is_number and any(name.is_capital for name in base.names())):
        return None
    term = reader.term(base)
    if letter == "T":
        if term.is_scalar and term.op is not Op.NAMED and (is_number or _is_typed_on_numbers(node, term)):
            raise InputError("T may be a number here; write ^\\top for a transpose, or ^{(T)} for a power")
        return None
    is_power = (
        (is_number or term.op is not Op.NAMED)
        if term.is_scalar
        else "t" in reader.bound or ("t" in reader.sizes and term.shape.is_square)
    )
    return _as_exponent(reader, node, letter) if is_power else None


def _as_exponent(reader: Reader, node: Node, letter: str) -> Node:
    reader.exponents.add(letter)
    reader.note(f"in {node.text}, {letter} is an exponent")
    exponent = Node(Kind.NAME, data=Name(letter), span=node.span)
    return Node(Kind.NEG, (exponent,), span=node.span) if node.data[0] == "-" else exponent


def power(reader: Reader, node: Node) -> Term:
    base_node, exponent_node = node.args
    if other := indices.entry_of_the_whole(reader, node) or _power_inside(reader, node):
        return reader.term(other)
    if symbol_name(exponent_node) == "t" and reader.excuse(node, f"{node.text} is a transpose", "write ^T"):
        return transposed(reader.term(base_node))
    exponent = scalar(reader.term(exponent_node), "an exponent")
    reader.exponents.update(name.text for name in exponent_node.names())
    value = constant_value(exponent)
    if _is_exponential(reader, base_node, value):
        return ops.exp(exponent)
    exponent = exponent if value is None else build.number(value).at(exponent.span)
    name = reader.survey.name_of(base_node)
    if name and name + SQUARED in reader.survey.variances and value is not None and value % 2 == 0:
        variance = symbols.lookup(reader, name + SQUARED)
        return variance if value == 2 else _raised(reader, variance, build.number(value / 2))
    base = reader.term(base_node)
    if base_node.kind is Kind.NORM and base.op is ops.power and value == 2:
        return base.args[0]  # a weighted norm is a root
    if base.is_scalar and (size := size_value(exponent)) and is_count(whole := build.size(size)):
        exponent = whole.at(exponent.span)  # as n − 1 is; such a power exists at any base
    if base.is_scalar and constant_value(base) is None and name not in reader.survey.bounded:
        return _of_any_sign(reader, node, base, exponent)
    return _raised(reader, base, exponent)


def _power_inside(reader: Reader, node: Node) -> Node | None:
    """log(x)² is a power of the logarithm, but may be meant as log x²."""
    function, exponent = node.args
    if function.kind is not Kind.FUNCTION or function.data not in ("log", "tr", "E"):
        return None
    is_difference = function.args[0].kind is Kind.GROUP and unbracketed(function.args[0]).kind is Kind.ADD
    if function.args[0].data != "(" and not is_difference:
        return None
    if (function.data == "tr" and symbol_name(function.args[0])) or function.span == node.span:
        return None
    inside = replace(function, args=(replace(node, args=(function.args[0], exponent)),))
    outer = Amendment(f"{node.text} is a power of {function.text}", f"write ({function.text})^k", "stated")
    inner = Amendment(f"the power in {node.text} is inside the function", "put it inside the brackets")
    return reader.doubt(("inside", node.text), node.span, (None, outer), (inside, inner))


def _of_any_sign(reader: Reader, node: Node, base: Term, exponent: Term) -> Term:
    """A power needs a positive base, unless it is whole. But ∛a has a value at any a, and so may aᵇ in a given."""
    value, raised = constant_value(exponent), _raised(reader, base, exponent)
    if value is not None and node.data == "√" and value.denominator % 2:
        principal = Amendment(f"{node.text} is taken only of what is not negative", "write it as a power")
        real = Amendment(f"{node.text} is the real root", "write sign(a) |a|^{1/3}")
        signed = build.mul(ops.sign(base), ops.power(ops.absolute(base), exponent))
        return reader.doubt(("odd root",), node.span, (raised, principal), (signed, real))
    is_loose = not is_count(exponent) if value is None else value.denominator > 1 and value.denominator % 2
    if is_loose and reader.is_in_given and not reader.defining and base.op is Op.SYMBOL:
        question = f"Is {unicode(base)} positive in {node.text}? Say so, or declare the exponent as k ∈ ℕ."
        reader.gap(question, node.span, base.data, spoils_proofs=True)
    return raised


def _is_exponential(reader: Reader, base: Node, value: Fraction | None) -> bool:
    if constants.is_euler(reader, base):
        return value != 2 or reader.term(base).op is ops.exp
    return reader.survey.name_of(base) == "e" and value is None and not reader.term(base).is_scalar


def _raised(reader: Reader, base: Term, exponent: Term) -> Term:
    value = constant_value(exponent)
    if is_column(base) and value == 2 and reader.choices.get("dots"):
        return ops.squared_norm(base)  # whoever writes a·b for vectors writes a² for a·a
    if is_column(base) or is_row(base):
        raise InputError("a vector has no powers; for its squared length write \\|v\\|^2", base.span)
    if value == -1:
        return ops.inverse(reader.square(base))
    is_allowed = is_count(exponent) if value is None else value.denominator <= 2
    if not (base.is_scalar or is_allowed or reader.is_draft):
        raise InputError(
            "a matrix takes only whole powers and halves, or one letter that is declared as k ∈ ℕ", exponent.span
        )
    return ops.power(reader.square(base), exponent)


def root(reader: Reader, term: Term) -> Term:
    return _raised(reader, term, build.number(Fraction(1, 2)))


def bars(reader: Reader, node: Node) -> Term:
    term = reader.term(node.args[0])
    if term.is_scalar:
        return ops.absolute(term)
    if is_matrix(term):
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
            raise InputError(f"the {label}-norm is in the notation only for a vector, and this is {term.shape}")
        return (ops.one_norm if kind == "1" else ops.max_norm)(build.transpose(term) if is_row(term) else term)
    if not is_matrix(term) or kind == "F":
        return ops.norm(term)
    frobenius = ops.norm, Amendment(f"{node.text} is the Frobenius norm", "write _F", "guess" if kind else "convention")
    spectral = (
        ops.spectral_norm,
        Amendment(f"{node.text} is the spectral norm", "write _{op}", "convention" if kind else "guess"),
    )
    # A penalty ‖W‖₂² is commonly meant as the sum of the squares.
    may_be_penalty = kind == "2" and not reader.survey.kinds.isdisjoint({Kind.DERIVATIVE, Kind.OPTIMUM})
    options = [frobenius, spectral] if not kind else [spectral, frobenius] if may_be_penalty else [spectral]
    return reader.doubt(("norm", kind), node.span, *options)(term)


def _weighted_norm(reader: Reader, term: Term, weight_node: Node) -> Term:
    """‖x‖_W is the root of xᵀWx."""
    if not any(name.is_capital for name in weight_node.names()) or not is_column(term):
        raise InputError("the norms are 1, 2, ∞, F, and a vector's weighted by a matrix", weight_node.span)
    weight = reader.square(reader.term(weight_node))
    if not is_matrix(weight):
        raise InputError("the weight of a norm is a square matrix", weight_node.span)
    reader.fit(weight.shape.rows, term.shape.rows)
    term, weight = reader.now(term), reader.now(weight)
    if (name := symbol_name(weight_node)) in ("Sigma", "Gamma"):  # by a covariance, a norm is often Mahalanobis's
        says = f"the norm with the subscript {unicode(weight)} is weighted by"
        plain = Amendment(f"{says} that matrix", "write x^T W x", "guess" if name == "Sigma" else "convention")
        inverted = Amendment(f"{says} its inverse", "write the inverse in the subscript")
        weight = reader.doubt(("weight", name), weight_node.span, (weight, plain), (ops.inverse(weight), inverted))
    return ops.sqrt(build.mul(build.transpose(term), weight, term))


def _is_column_after_all(reader: Reader, node: Node) -> bool:
    """In Python [[1, 2], [3, 4]] lists rows, and [1, 2] is a vector."""
    if node.data != len(node.args) or not node.text.startswith("["):
        return False
    if all(each.kind in (Kind.BLOCK, Kind.GROUP) and re.fullmatch(r"\[[^;]*\]", each.text) for each in node.args):
        reader.note("a list of lists is read row by row")
        return True
    return reader.excuse(node, f"{node.text} is a column", "part its entries with ;")


def block(reader: Reader, node: Node) -> Term:
    entries = [constants.operand(reader, entry) for entry in node.args]
    if reader.survey.has_only_pairs and all(map(is_matrix, entries)):
        reader.gap(f"Is {node.text} a commutator? Write it out, or use bmatrix for a row of blocks.", node.span)
    width = 1 if _is_column_after_all(reader, node) else node.data
    rows = [entries[start : start + width] for start in range(0, len(entries), width)]
    for row in rows:
        for entry, top in zip(row, rows[0], strict=True):
            reader.fit(entry.shape.rows, row[0].shape.rows)
            reader.fit(entry.shape.cols, top.shape.cols)
    heights, widths = [row[0].shape.rows for row in rows], [top.shape.cols for top in rows[0]]
    reader.unifier.partitions = [*reader.unifier.partitions[-20:], *(p for p in (heights, widths) if len(p) > 1)]
    return build.block([[reader.now(entry) for entry in row] for row in rows]) if len(entries) > 1 else entries[0]
