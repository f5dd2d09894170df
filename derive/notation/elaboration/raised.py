"""What stands above the line: transposes, powers, roots and the plus of a pseudoinverse."""

import re
from dataclasses import replace
from fractions import Fraction

from derive import operators as ops
from derive.notation.choices import Amendment, Licence
from derive.notation.elaboration import constants, entrywise, indices, superscripts, symbols
from derive.notation.elaboration.reader import Reader, is_column, is_matrix, is_row, scalar
from derive.notation.names import DIFFERENTIAL, SQUARED, Name
from derive.notation.printing.text import show_name, unicode
from derive.notation.syntax import Kind, Node, symbol_name, unbracketed
from derive.terms import InputError, Op, Term, build
from derive.terms.existence import constant_value, is_count, size_value

_TYPED_TRANSPOSE = re.compile(r"\^\{?-?([TtH])\}?$")


def transpose(reader: Reader, node: Node) -> Term:
    inner = node.args[0]
    if node.over == "-" and inner.data.is_capital and (inverted := _inverse_transposed(reader, node)):
        return reader.term(inverted)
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
    if node.data == "'" and any(_is_a_curve(each) for each in term.walk()):
        raise InputError(f"the prime of {node.text} may be a derivative or a transpose; write d/dt, or ^T")
    is_a_measure = {each.kind for each in inner.walk()} & {Kind.FUNCTION, Kind.TRANSPOSE} == {Kind.FUNCTION}  # tr(A)
    if term.is_scalar and is_a_measure and _TYPED_TRANSPOSE.search(node.text):
        reader.gap(f"Is {node.text} a power? Write its exponent in brackets.", node.span, spoils_proofs=True)
    may_be_square = term.shape.is_square or not any(reader.survey.is_known(name.text) for name in node.names())
    if is_matrix(term) and may_be_square and (letter := _TYPED_TRANSPOSE.search(node.text)):
        reader.transposing.setdefault(letter[1], node)
    return transposed(term)


def _inverse_transposed(reader: Reader, node: Node) -> Node | None:
    """Beside Pₖ⁻, Pₖ⁻ᵀ is its transpose. The transposed inverse of Pₖ, if that is taken."""
    marked = node.args[0]
    plain = replace(marked, data=marked.data.without("minus"))
    inverted = replace(node, args=(Node(Kind.FUNCTION, (plain,), "inv", node.span),), over="")
    turned = Amendment(f"{node.text} is the transpose of {show_name(marked.data.text)}", "bracket it", "convention")
    inverse = Amendment(f"{node.text} is a transposed inverse", "write ^{-1} and ^T apart")
    return reader.doubt(("minus", marked.data.text), node.span, (None, turned), (inverted, inverse))


def _is_a_curve(term: Term) -> bool:
    """A(t), for a number t."""
    return term.op is Op.NAMED and len(term.args) == 2 and term.args[1].is_scalar and term.data != DIFFERENTIAL


def _has_only_numbers(term: Term) -> bool:
    """Nobody transposes such a term, so a sign that looks like a transpose means something else on it."""
    return all(node.is_scalar for node in term.walk())


def _is_typed_on_numbers(node: Node, term: Term) -> bool:
    """(1 + r)^T, but not cᵀ, which is how a transposed number is printed."""
    return _has_only_numbers(term) and not node.text.endswith("ᵀ")


def plus(reader: Reader, node: Node, term: Term) -> Term:
    """A⁺ is a pseudoinverse, but (s − k)⁺ may be a positive part."""
    if node.over == "-":
        return superscripts.generalised_inverse(reader, node, term)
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
    entrywise.expect_arrays(reader, *[exponent_node] * constants.is_euler(reader, base_node))
    exponent = reader.term(exponent_node)
    if not exponent.is_scalar and constants.is_euler(reader, base_node):
        return entrywise.mapped(reader, ops.exp, "exp", exponent)
    scalar(exponent, "an exponent")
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
    if node.data == "⊙":
        return entrywise.mapped(reader, ops.power, "", base, exponent)
    if base_node.kind is Kind.NORM and base.op is ops.power and value == 2:
        return base.args[0]  # a weighted norm is a root
    if (size := size_value(exponent)) and is_count(whole := build.size(size)):
        exponent = whole.at(exponent.span)  # as n − 1 is; such a power exists at any base
    elif size and size.names and is_matrix(base) and is_count(whole := build.size(size * -1)):
        return ops.power(ops.inverse(reader.square(base)), whole)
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
    if not base.shape.is_square and entrywise.holds_a_map(base) and (value != -1 or not is_matrix(base)):
        return entrywise.mapped(reader, ops.power, "", base, exponent)
    if is_column(base) or is_row(base):
        move = "for its squared length write \\|v\\|^2, and for each entry v^{\\odot 2}"
        raise InputError(f"a vector has no powers; {move}", base.span)
    if is_matrix(base) and value != -1 and entrywise.holds_a_map(base):
        reader.gap("Is this a power of the matrix? For each entry write A^{\\odot 2}.", base.span)
    if value == -1:
        return ops.inverse(reader.square(base))
    is_allowed = is_count(exponent) if value is None else value.denominator <= 2
    if not (base.is_scalar or is_allowed or reader.is_draft):
        raise InputError(
            "a matrix takes only whole powers and halves, or k, k − 1 and the like for a declared k ∈ ℕ", exponent.span
        )
    return ops.power(reader.square(base), exponent)


def root(reader: Reader, term: Term) -> Term:
    if is_column(term):
        return entrywise.mapped(reader, ops.sqrt, "", term)
    return _raised(reader, term, build.number(Fraction(1, 2)))
