"""What a name means where it is written: a constant, an entry, a size, or else a symbol or a definition."""

import re

from derive import operators as ops
from derive.notation.choices import Amendment, Gap
from derive.notation.elaboration import constants, functions, indices, superscripts
from derive.notation.elaboration.evidence import Use
from derive.notation.elaboration.naming import whole_number
from derive.notation.elaboration.reader import Reader, is_column, is_matrix
from derive.notation.elaboration.symbols import lookup
from derive.notation.names import SQUARED, Name
from derive.notation.printing.text import show_name
from derive.notation.syntax import Kind, Node
from derive.terms import InputError, Term, build
from derive.terms.statement import nonnegative

_ENTRY = re.compile("[1-9kl](,?[1-9kl])?")  # x_0 is left out: it is an intercept or a starting point


def name(reader: Reader, node: Node) -> Term:
    written: Name = node.data
    key = reader.survey.key(written)
    if (call := functions.with_its_argument(reader, node)) is not node:
        return reader.term(call)
    if term := superscripts.as_an_operation(reader, node):
        return term
    if term := reader.local.get(key) or constants.constant(reader, node) or indices.member(reader, node):
        return term
    if key in reader.bound or key in reader.survey.subscripts & {"i", "j"} or key in reader.survey.conditioned:
        return indices.as_a_number(reader, key)
    if key in reader.sizes and _is_size(reader, node, key):
        reader.numbers.add(key)
        return _size(reader, node, key)
    if reader.solved and (size := reader.solved.get(("count", key))):
        return build.size(size)
    if key + SQUARED in reader.survey.variances and not reader.survey.is_defined(key):
        return _root(reader, node, key)
    _check_is_symbol(reader, written, key)
    _check_is_no_entry(reader, written, key)
    return lookup(reader, key)


def _size(reader: Reader, node: Node, key: str) -> Term:
    """An earlier formula may have made up this name for a size, and the letter may now be meant as a coefficient."""
    if key not in reader.survey.unwritten - {"n"} or Use.COUNT in reader.survey.uses[key]:
        return _from_one_or_zero(reader, node, key)
    other = Name(key).marked("prime").text
    return reader.doubt(
        ("count", key),
        node.span,
        (build.symbol(other), Amendment(f"{key} is any real number", "give it another letter")),
        (build.size(other), whole_number(key)),
        (build.size(key), Amendment(f"{key} is the size that was inferred", "declare the shapes", "convention", 1.5)),
    )


def _from_one_or_zero(reader: Reader, node: Node, key: str) -> Term:
    """A size is at least 1, so whoever gives k ≥ 0 asks about k = 0 too. That is the claim about k − 1."""
    size, facts = build.size(key), reader.facts if key in reader.survey.bounded else reader.scope.facts
    if reader.is_in_given or nonnegative(size) not in (fact.oriented() for fact in facts or ()):
        return size
    limits = (limit for each in reader.survey.nodes if each.kind in (Kind.SUM, Kind.PROD) for limit in each.args[1:])
    shapes = (*reader.survey.shapes.values(), *(symbol.shape for symbol in reader.scope.symbols.values()))
    if any(Name(key) in limit.names() for limit in limits) or any(key in n.names for shape in shapes for n in shape):
        question = f'{key} is a length, and so at least 1. Give "{key} ≥ 1", and state the case {key} = 0 on its own.'
        reader.gaps.setdefault(Gap(question, frozenset([key]), node.span, spoils_proofs=True, spares_refutations=True))
        return size
    from_one = Amendment(f"{key} is at least 1", f'give "{key} ≥ 1"')
    from_zero = Amendment(f"{key} may be 0", f"write {key} − 1 for {key}, with {key} ≥ 1")
    return reader.doubt(("from zero", key), node.span, (size, from_one), (build.size(size.data - 1), from_zero))


def _root(reader: Reader, node: Node, key: str) -> Term:
    """σ, where σ² is a symbol. A deviation is positive by custom, but any other number has two roots."""
    root, shown = ops.sqrt(lookup(reader, key + SQUARED)), show_name(key)
    if node.data.letter == "sigma" or reader.survey.is_random:
        return root
    positive = Amendment(f"{shown} is not negative", f'give "{shown} > 0"')
    negative = Amendment(f"{shown} is negative", f'give "{shown} < 0"')
    return reader.doubt(("root", key), node.span, (root, positive), (build.neg(root), negative))


def _is_size(reader: Reader, node: Node, key: str) -> bool:
    """A letter may name both a size and a matrix, as K does in K ∈ ℝᴷˣᴷ."""
    survey = reader.survey
    symbol = reader.scope.symbols.get(key)
    shape = survey.shapes.get(key, symbol.shape if symbol else None)
    if node.data.font in ("bold", "cal") or survey.is_defined(key):
        return False
    if (shape.is_scalar if shape else Use.TRANSPOSED not in survey.uses[key]) or survey.fonts.get(key):
        return True
    return reader.choose(("size", node), (False, 0), (True, 1))


def _check_is_symbol(reader: Reader, written: Name, key: str) -> None:
    if written.font == "blackboard" and written.letter in ("R", "N", "S", "C", "Z"):
        raise InputError("a set is not a value; it may only follow ∈")
    if reader.survey.is_known(key):
        return
    if written.is_word and written.letter.islower():
        raise InputError(f"{key} is not a known word; if it is a symbol declare it, and if a product add spaces")
    if key == "O":
        raise InputError("write 0 for the zero matrix, or declare O if it is another")
    if key == "E" and reader.survey.is_random:
        raise InputError("write an expectation with brackets, E[x], or declare E if it is a matrix")
    if indices.indexed_definition(reader, written):
        raise InputError(f"only the entries of {key} are defined; define {key} itself")


def _check_is_no_entry(reader: Reader, written: Name, key: str) -> None:
    """A scalar x_1 beside a vector x, or A_{12} beside A, is meant as a part of it. As a free symbol it is misread."""
    survey = reader.survey
    if reader.is_draft or not written.labels or survey.is_known(key):
        return
    if not (_ENTRY.fullmatch(written.labels[-1]) or (written.labels[-1] == "0" and survey.counts_from_zero)):
        return
    stem, is_pair = written._replace(labels=written.labels[:-1]), len(written.labels[-1]) > 1
    parent = stem.capitalised.text if is_pair else stem.text
    is_explained = key in reader.symbols or (reader.is_in_given and parent in {*survey.tied, *survey.definitions})
    moves = f"declare the shape of {parent}, define it by its blocks, or declare {key} if it is a symbol of its own"
    if not is_explained and Use.INDEXED in survey.uses[stem.text]:
        raise InputError(f"{key} looks like one of the {stem.text}_i; {moves}")
    if is_explained or parent not in {*survey.mentioned, *survey.shapes}:
        return
    met = dict(reader.symbols)
    whole, part = lookup(reader, parent), lookup(reader, key)
    reader.symbols = met if parent not in survey.definitions else reader.symbols  # The parent may be no symbol at all.
    is_countable = not whole.shape.rows.names and part.shape != whole.shape
    if is_matrix(whole) if is_pair else is_column(whole) and (part.is_scalar or is_countable):
        raise InputError(f"{key} looks like a part of {parent}; {moves}")
