"""What a name means: a symbol, a size, a constant or a definition."""

import re

from derive import operators as ops
from derive.notation.choices import Amendment, Note
from derive.notation.elaboration import constants, dependence, indices
from derive.notation.elaboration.evidence import VECTOR_LETTERS, Use
from derive.notation.elaboration.naming import whole_number
from derive.notation.elaboration.reader import Reader, is_column, is_matrix
from derive.notation.limits import check_extent
from derive.notation.names import SQUARED, Name
from derive.notation.printing.text import show_name
from derive.notation.syntax import Kind, Node
from derive.terms import ONE, InputError, Misfit, Op, Shape, ShapeError, Term, build
from derive.terms.binding import resize, substitute

_SOMETIMES_VECTORS = {*"BCDEFGRTUVWZ", "Theta"}
_SOMETIMES_SCALARS = {*"CDEFJKLMNRSTZ"}
_OFTEN_SCALARS = {*"CLNT"}
_ENTRY = re.compile("[1-9kl](,?[1-9kl])?")  # x_0 is left out: it is an intercept or a starting point


def name(reader: Reader, node: Node) -> Term:
    written: Name = node.data
    key = reader.survey.key(written)
    if term := constants.constant(reader, node) or indices.member(reader, node):
        return term
    if key in reader.bound or key in reader.survey.subscripts & {"i", "j"}:
        raise InputError(f"{key} is an index here, and can only be a subscript")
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
        return build.size(key)
    other = Name(key).marked("prime").text
    return reader.doubt(
        ("count", key),
        node.span,
        (build.symbol(other), Amendment(f"{key} is any real number", "give it another letter")),
        (build.size(other), whole_number(key)),
        (build.size(key), Amendment(f"{key} is the size that was inferred", "declare the shapes", "convention", 1.5)),
    )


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
    moves = f"use the indices i and j, define {parent} by its blocks, or declare {key} if it is a symbol of its own"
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


def lookup(reader: Reader, key: str) -> Term:
    """The definition or the symbol of this name. A new symbol gets the shape that its letter and its use allow."""
    survey = reader.survey
    if survey.is_defined(key):
        return definition(reader, key)
    if key in survey.shapes:
        term = build.symbol(key, *survey.shapes[key])
    elif key in reader.scope.symbols:
        term = reader.known(reader.scope.symbols[key])
    elif _is_a_number_after_all(reader, key):
        term = build.symbol(key)
    elif Use.DOTTED in survey.uses[key] and _is_dot_product(reader):
        term = build.symbol(key, reader.size((0, key)), ONE)
    else:
        kind = reader.choose(("symbol", key), *_kinds(key, survey.uses[key]))
        term = build.symbol(key, *(reader.size((axis, key)) if is_long else ONE for axis, is_long in enumerate(kind)))
    reader.symbols.setdefault(key, term)
    return reader.now(term)


def _is_dot_product(reader: Reader) -> bool:
    plain = Amendment("a letter beside · is a number", "declare the numbers")
    inner = Amendment("· is the inner product of two vectors", "declare the vectors")
    is_inner = reader.doubt("dots", None, (False, plain), (True, inner))
    reader.notes.pop(Note(plain.says), None)
    return is_inner


def _is_a_number_after_all(reader: Reader, key: str) -> bool:
    """Most capitals are numbers in some field, as T is in Tσ²."""
    if not reader.is_lenient:
        return False
    written, uses = Name.of(key), reader.survey.uses[key]
    is_array = key in ("A", "B", "X") or not uses.isdisjoint({Use.TRANSPOSED, Use.SQUARE})
    is_array = is_array or (Use.AFTER_MATRIX in uses and Kind.TRANSPOSE in reader.survey.kinds)
    return written.is_capital and not is_array and reader.excuse(key, f"{show_name(key)} is a number", "declare it")


_SCALAR, _VECTOR, _ROW, _MATRIX = (False, False), (True, False), (False, True), (True, True)
_Options = list[tuple[tuple[bool, bool], float]]


def _kinds(key: str, uses: set[Use]) -> _Options:
    """Whether the symbol has several rows and several columns: the reasonable answers, each with its cost."""
    written = Name.of(key)
    if key.endswith(SQUARED):
        return [(_SCALAR, 0)]
    if written.is_word:
        return [(_SCALAR, 0), (_VECTOR, 1), (_MATRIX, 2)]
    if written.is_capital:
        return _capital_kinds(written, uses)
    if Use.MATRIX in uses:
        return [(_MATRIX, 0), (_VECTOR, 1), (_SCALAR, 2)]
    if Use.TRANSPOSED in uses:
        return [(_VECTOR, 0)] if Use.AFTER_MATRIX in uses else [(_VECTOR, 0), (_ROW, 4)]
    if Use.JOINED in uses and Use.SCALAR not in uses:
        return [(_VECTOR, 0), (_SCALAR, 1), (_MATRIX, 2)]
    is_vector_letter = written.letter in VECTOR_LETTERS
    if Use.AFTER_MATRIX in uses and written.letter in "uvwxyz" and Use.SCALAR not in uses and Use.SQUARED in uses:
        return [(_VECTOR, 0), (_SCALAR, 1)]
    is_signed = Use.ORDERED in uses and Use.SQUARED not in uses  # x ≥ 0 is said of vectors too
    if (
        (is_signed if Use.AFTER_MATRIX in uses else Use.AFTER_ARRAY in uses)
        and is_vector_letter
        and Use.SCALAR not in uses
    ):
        return [(_VECTOR, 0), (_SCALAR, 2)]
    if uses & {Use.SCALAR, Use.SQUARE, Use.SQUARED, Use.ORDERED} and Use.INDEXED not in uses:
        return [(_SCALAR, 0), (_VECTOR, 2)]
    if Use.AFTER_MATRIX in uses and is_vector_letter and written.letter not in ("a", "b"):
        return [(_VECTOR, 0)]
    if Use.PAIRED in uses and not uses & {Use.INDEXED, Use.AFTER_MATRIX}:
        return [(_SCALAR, 0), (_VECTOR, 1)]
    is_operand = Use.AFTER_MATRIX in uses and written.letter in (*"cdmpst", "alpha", "gamma")
    if is_vector_letter or is_operand or uses & {Use.INDEXED, Use.LONG}:
        return [(_VECTOR, 0), (_SCALAR, 1 if written.letter in "uvwxyz" else 0.9), (_ROW, 4)]
    return [(_SCALAR, 0), (_VECTOR, 1)]


def _capital_kinds(name: Name, uses: set[Use]) -> _Options:
    """A capital is a matrix. Some may be scalars where they stand as such, but never A or B: e^A is no number."""
    letter = name.letter
    kinds: _Options = [(_MATRIX, 0)]
    if Use.ARROW in uses and Use.SQUARE not in uses:
        return [(_VECTOR, 0), (_MATRIX, 2)]
    if Use.SQUARE in uses and Use.SCALAR not in uses:
        return kinds
    if letter == "Y" or letter in _SOMETIMES_VECTORS or uses & {Use.ALONE, Use.INDEXED, Use.LONG}:
        kinds.append((_VECTOR, 0.9 if letter == "Y" else 2))
    if (Use.DRAWN in uses or "bar" in name.marks) and Use.TRANSPOSED not in uses:
        return [*kinds, (_SCALAR, 2.5)]
    if uses & {Use.TRANSPOSED, Use.AFTER_MATRIX, Use.EXPONENTIATED} or letter not in _SOMETIMES_SCALARS:
        return kinds
    if Use.SCALAR in uses or (Use.ORDERED in uses and letter in _OFTEN_SCALARS):
        return [(_SCALAR, 0), *((kind, cost + 2) for kind, cost in kinds)]
    is_possible = uses & {Use.ALONE, Use.ORDERED, Use.COUNT, Use.WEIGHT} or letter in ("N", "R")
    return [*kinds, (_SCALAR, 2.5)] if is_possible else kinds


def definition(reader: Reader, key: str) -> Term:
    """Definitions are read when first needed, so their order does not matter."""
    if key not in reader.survey.definitions:
        return reader.now(reader.known(reader.scope.definitions[key]))
    if key in reader.defining:
        raise InputError(f"{key} is defined in terms of itself; give the new value a new name")
    if key not in reader.definitions:
        start = len(reader.consulted)
        reader.definitions[key] = _define(reader, key)
        reader.rests_on[key] = list(dict.fromkeys(reader.consulted[start:]))
    reader.consulted += reader.rests_on[key]
    return reader.now(reader.definitions[key])


def _define(reader: Reader, key: str) -> Term:
    head, parameter_nodes, body_node = reader.survey.definitions[key]
    outside = reader.clause, reader.bound
    reader.clause, reader.bound = head, {}
    reader.defining.append(key)
    parameters = [reader.term(parameter) for parameter in parameter_nodes]
    for parameter in parameters:
        if parameter.op is not Op.SYMBOL or parameters.count(parameter) > 1:
            reader.suspects = []  # no choice of shapes helps
            raise InputError("the arguments of a function that is being defined are distinct symbols", parameter.span)
    declared = reader.survey.shapes.get(key)
    body = constants.operand(reader, body_node) if declared else reader.term(body_node)
    if declared and not reader.fit_shapes(declared, body.shape):
        raise ShapeError(f"{key} is declared as {declared}, but this is {reader.now(body).shape}", body_node.span)
    reader.defining.pop()
    reader.clause, reader.bound = outside
    body = dependence.following(reader, body, parameters) if parameters else body
    term = build.named(key, reader.now(body), *parameters)
    return term if reader.is_draft else check_extent(term)


def parameters_of(reader: Reader, function: Term) -> list[Term]:
    return [reader.now(reader.known(parameter)) for parameter in function.args[1:]]


def apply(reader: Reader, function: Term, arguments: list[Term]) -> Term:
    parameters = parameters_of(reader, function)
    if len(arguments) != len(parameters):
        reader.suspects = []
        raise InputError(f"{function.data} is defined with {len(parameters)} arguments, and here has {len(arguments)}")
    for parameter, argument in zip(parameters, arguments, strict=True):
        if not reader.fit_shapes(parameter.shape, argument.shape):
            needed: Shape = reader.now(parameter).shape
            message = f"{function.data} takes {needed} here, not {argument.shape}"
            if needed.is_scalar:
                raise InputError(f"{message}; a function applied entry by entry is outside the notation", argument.span)
            raise ShapeError(message, argument.span, Misfit("argument", (needed, argument.shape)))
    if reader.is_draft:
        return Term(Op.NAMED, (function.args[0], *arguments), function.shape, function.data)
    body = substitute(function.args[0], dict(zip(parameters, arguments, strict=True)))
    return check_extent(build.named(function.data, body, *arguments))


def given_term(reader: Reader, node: Node) -> Term:
    """A term that came as one, or from SymPy. Its symbols must agree with the scope."""
    term: Term = resize(node.data, reader.resized) if reader.resized else node.data
    if term.op is Op.SYMBOL and term.is_scalar and term.data in reader.sizes:
        return build.size(term.data)
    for symbol in term.walk():
        if symbol.op is Op.SYMBOL and (symbol is term or not reader.survey.is_defined(symbol.data)):
            known = lookup(reader, symbol.data)
            if not reader.fit_shapes(known.shape, reader.known(symbol).shape):
                raise InputError(f"{symbol.data} is {symbol.shape} here and {known.shape} elsewhere; rename one")
    return lookup(reader, term.data) if term.op is Op.SYMBOL else reader.known(term)
