"""Built-in functions, and calls of defined ones."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce

from derive import operators as ops
from derive.notation.choices import Amendment
from derive.notation.elaboration import constants, entrywise, gaussians, norms, operands, raised, randomness, spectra
from derive.notation.elaboration.products import multiply
from derive.notation.elaboration.reader import Reader, is_column, is_matrix, is_row
from derive.notation.limits import MAX_NODES
from derive.notation.parsing.spellings import BY_WORD
from derive.notation.syntax import Kind, Node, product, unbracketed
from derive.terms import InputError, LimitError, Op, Shape, Term, build

_UNARY: dict[str, Callable[[Reader, Term], Term]] = {
    "logdet": lambda reader, term: ops.log(ops.det(reader.square(term))),
    "sqrt": raised.root,
    "relu": lambda reader, term: entrywise.mapped(reader, ops.larger, "relu", term, build.number(0)),
    "transpose": lambda _, term: raised.transposed(term),
}


def function(reader: Reader, node: Node) -> Term:
    name, count = node.data, len(node.args)
    if name in ("min", "relu") or (name in BY_WORD and BY_WORD[name].takes_numbers):
        entrywise.expect_arrays(reader, *node.args)
    if count == 1 and spectra.is_spectral(node):
        return spectra.spectral(reader, node)
    if name == "pinv" and count == 1:
        return raised.plus(reader, node, reader.term(node.args[0]))
    if name == "norm" and count <= 2:
        return norms.norm(reader, node)
    if name in gaussians.FUNCTIONS:
        return gaussians.FUNCTIONS[name](reader, node)
    if count == 1 and name in ("softmax", "logsumexp"):
        _check_is_a_vector(reader, node)
    if count == 1 and name != "diag" and (name in (*_UNARY, "E") or name in BY_WORD):
        return _to_a_base(reader, node, _unary(reader, node))
    terms = [reader.term(argument) for argument in node.args]
    if name == "diag":
        return _diag(reader, node, terms)
    if name == "inner" and count == 2:
        left, right = reader.alike(*terms)
        both = multiply(reader, [left, build.transpose(right)] if is_row(left) else [build.transpose(left), right])
        return both if both.is_scalar else ops.trace(both)
    if (name == "Cov" and count <= 2) or (name == "Var" and count == 1):
        return randomness.moment(reader, node, terms)
    if name in ("max", "min") and count > 1:
        terms = [build.number(0) if term.op is Op.ZERO else term for term in terms]
        if name == "max":
            return reduce(partial(operands.apply, reader, ops.larger), terms)
        return build.neg(reduce(partial(operands.apply, reader, ops.larger), map(build.neg, terms)))
    if name in BY_WORD:
        return operands.apply(reader, BY_WORD[name], *terms)
    raise InputError(f"{name} cannot take {count} argument{'s' * (count != 1)}")


def _check_is_a_vector(reader: Reader, node: Node) -> None:
    """Of one number, softmax says nothing. Who writes softmax(zᵢ) with no Z in sight means an entry of softmax(z)."""
    argument, survey = unbracketed(node.args[0]), reader.survey
    is_indexed = argument.kind is Kind.NAME and not survey.indices.isdisjoint(argument.data.labels)
    is_entry = is_indexed and not any(map(survey.is_known, (argument.data.text, argument.data.letter.upper())))
    if is_entry or (not survey.is_known(survey.name_of(argument) or "") and reader.term(argument).is_scalar):
        raise InputError(f"{node.data} takes a whole vector; declare it, and for one entry write {node.data}(z)_i")


def _to_a_base(reader: Reader, node: Node, term: Term) -> Term:
    """A log counts bits to some, and decades to others. Not so in calculus; and a bound may hold by chance."""
    if node.data not in ("log", "logdet") or "log" not in node.text.partition("(")[0]:
        return term
    signs = {sign.text for clause in reader.survey.claims for sign in clause.data}
    if signs != {"="} or not reader.survey.kinds.isdisjoint({Kind.DERIVATIVE, Kind.OPTIMUM}):
        return term
    natural = Amendment("log is natural", "write ln", "stated")
    others = [(base, Amendment(f"it is to base {base}", f"divide by ln {base}", cost=3)) for base in (2, 10)]
    base = reader.doubt("base", node.span, (0, natural), *others)
    return build.div(term, ops.log(build.number(base))) if base else term


def _unary(reader: Reader, node: Node) -> Term:
    """With no brackets, a function takes the whole product after it, unless only its first factor fits."""
    argument = node.args[0]
    meaning = _UNARY.get(node.data) or (lambda reader, term: operands.apply(reader, BY_WORD[node.data], term))
    meaning = (lambda reader, term: randomness.moment(reader, node, [term])) if node.data == "E" else meaning
    if argument.kind is not Kind.PRODUCT:
        if node.data == "log" and constants.is_euler(reader, unbracketed(argument)):
            return ops.log(ops.exp(build.number(1)))
        return meaning(reader, reader.term(argument))
    is_plain = argument.args[0].kind is Kind.NUMBER or node.data in ("tr", "E")
    whole = Amendment(
        f"{node.data} applies to all of {argument.text}", "add brackets", "stated" if is_plain else "convention"
    )
    part = Amendment(f"in {node.text}, {node.data} applies only to {argument.args[0].text}", "add brackets")
    if reader.doubt(("whole", node.text), node.span, (True, whole), (False, part), reshapes=True):
        return meaning(reader, reader.term(argument))
    return reader.term(product([replace(node, args=argument.args[:1], reading=""), *argument.args[1:]], argument.data))


def _diag(reader: Reader, node: Node, terms: list[Term]) -> Term:
    """A vector as a matrix, a matrix's diagonal, or blocks down a diagonal."""
    if len(terms) ** 2 > MAX_NODES:
        raise LimitError(f"written out, this has more than {MAX_NODES:,} parts; split it into steps")
    if len(terms) > 1:
        rows = [
            [term if j == k else build.zero(Shape(term.shape.rows, other.shape.cols)) for j, other in enumerate(terms)]
            for k, term in enumerate(terms)
        ]
        return build.block(rows)
    term = terms[0]
    if term.is_scalar:
        raise InputError("diag takes a vector, a square matrix or a list of blocks")
    if not is_matrix(term):
        return ops.diag(term if is_column(term) else build.transpose(term))
    diagonal = ops.diagonal(reader.square(term))
    return diagonal if reader.choose(("diagonal", node), (True, 0), (False, 0.5)) else ops.diag(diagonal)
