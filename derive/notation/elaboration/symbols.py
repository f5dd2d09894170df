"""Symbols and definitions, by name."""

from derive.notation.choices import Amendment, Note
from derive.notation.elaboration import constants, dependence, random_numbers
from derive.notation.elaboration.evidence import Use
from derive.notation.elaboration.likely_shapes import PLAINEST, kinds
from derive.notation.elaboration.reader import Reader
from derive.notation.elaboration.survey import space_shape
from derive.notation.limits import check_extent
from derive.notation.names import PLACE, Name
from derive.notation.parsing.spellings import BY_WORD
from derive.notation.printing.text import show_name
from derive.notation.syntax import Kind, Node
from derive.terms import ONE, SCALAR, InputError, Op, ShapeError, Term, build
from derive.terms.binding import resize
from derive.terms.term import Unknown

_OF_NUMBERS = {Kind.NAME, Kind.NUMBER, Kind.GROUP, Kind.ADD, Kind.NEG, Kind.PRODUCT, Kind.FRACTION, Kind.POWER}
_OF_NUMBERS |= {Kind.FUNCTION, Kind.PIECES, Kind.CHAIN}


def lookup(reader: Reader, key: str) -> Term:
    """The definition or the symbol of this name. A new symbol gets the shape that its letter and its use allow."""
    survey = reader.survey
    if survey.is_defined(key):
        return definition(reader, key)
    if key in survey.shapes:
        term = build.symbol(key, *survey.shapes[key])
    elif key in reader.scope.symbols:
        term = reader.known(reader.scope.symbols[key])
    elif random_numbers.are_numbers(reader) or _is_a_number_after_all(reader, key):
        term = build.symbol(key)
    elif Use.DOTTED in survey.uses[key] and _is_dot_product(reader):
        term = build.symbol(key, reader.size((0, key)), ONE)
    elif _is_a_matrix_after_all(reader, key):
        term = build.symbol(key, *[reader.size((0, key))] * 2)
    else:
        kind = reader.choose(
            ("symbol", key), *(PLAINEST if _is_a_budget(reader, key) else kinds(key, survey.uses[key]))
        )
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
    """Most capitals are numbers in some field, as T is in Tσ². So is the c of cᵀ, where T is a size."""
    written, uses = Name.of(key), reader.survey.uses[key]
    is_array = not uses.isdisjoint({Use.TRANSPOSED, Use.SQUARE})
    if written.is_capital and not is_array and Use.ORDERED in uses and uses & {Use.SCALAR, Use.NUMERATOR}:
        matrix = Amendment(f"{show_name(key)} is a matrix", "declare its shape", "stated")
        number = Amendment(f"{show_name(key)} is a number", f'give "{show_name(key)} ∈ ℝ"', "convention")
        return Use.SCALAR in uses or reader.doubt(("family", key), None, (False, matrix), (True, number), reshapes=True)
    is_array = (
        is_array
        or (key in ("A", "B", "X") and not _is_only_a_side(reader, key))
        or (Use.AFTER_MATRIX in uses and Kind.TRANSPOSE in reader.survey.kinds)
    )
    is_base = key in ("c", "k", "rho", "lambda", "gamma", "alpha") and "T" in reader.sizes
    return (is_base or (written.is_capital and not is_array)) and reader.excuse(
        key, f"{show_name(key)} is a number", "declare it"
    )


def _is_a_matrix_after_all(reader: Reader, key: str) -> bool:
    """In mechanics ω̂ and r̃ are the matrices of cross products."""
    written = Name.of(key)
    is_marked = written.marks in (("hat",), ("tilde",)) and written.letter in ("omega", "r")
    return is_marked and reader.excuse(key, f"{show_name(key)} is a matrix", "declare its shape")


def _is_only_a_side(reader: Reader, key: str) -> bool:
    """As in tr(H) = A, where A may count something."""
    places = [node for node in reader.survey.nodes if node.kind is Kind.NAME and node.data.text == key]
    return len(places) == 1 and any(places[0] in clause.args for clause in reader.survey.claims)


def _is_a_budget(reader: Reader, key: str) -> bool:
    """In a problem in vectors, a capital that is only ever a whole side, as in 1ᵀx = P, is likely a number."""
    survey = reader.survey
    has_vectors = survey.is_objective and not any(name.is_capital for each in survey.unknowns for name in each.names())
    if not (has_vectors and Name.of(key).is_capital) or Use.SQUARE in survey.uses[key]:
        return False
    sides = [side for clause in (*survey.claims, *survey.stated) for side in clause.args]
    places = [node for node in survey.nodes if node.kind is Kind.NAME and node.data.text == key]
    return bool(places) and all(any(place is side for side in sides) for place in places)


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
    if body_node.kind is Kind.MAPPING:
        *takes, gives = map(space_shape, body_node.args)
        point = tuple(build.symbol(PLACE * place, *shape) for place, shape in enumerate(takes, 1))
        return build.named(key, Term(Op.APPLIED, point, gives, Unknown(key)), *point)
    outside = reader.clause, reader.bound, reader.local
    reader.clause, reader.bound, reader.local = head, {}, _own_letter(reader, parameter_nodes, body_node)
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
    if mapping := reader.survey.mappings.get(key):
        spaces, shapes = list(map(space_shape, mapping.args[-1].args)), [each.shape for each in (*parameters, body)]
        if len(spaces) != len(shapes) or not all(map(reader.fit_shapes, spaces, shapes)):
            raise ShapeError(f"this definition does not fit {mapping.text}", body_node.span)
    reader.defining.pop()
    reader.clause, reader.bound, reader.local = outside
    body = dependence.following(reader, body, parameters) if parameters else body
    term = build.named(key, reader.now(body), *parameters)
    return term if reader.is_draft else check_extent(term)


def _own_letter(reader: Reader, parameters: tuple[Node, ...], body: Node) -> dict[str, Term]:
    """σ(z) := 1/(1 + e⁻ᶻ) is a function of a number, even where z is also a vector or is defined."""
    survey = reader.survey
    name = survey.name_of(parameters[0]) if len(parameters) == 1 else None
    if name is None or Name.of(name).is_capital or {each.text for each in body.names()} - {name, "e"}:
        return {}
    words = {node.data for node in body.walk() if node.kind is Kind.FUNCTION}
    is_of_numbers = all(word in BY_WORD and BY_WORD[word].takes_numbers for word in words)
    is_of_numbers &= all(node.kind in _OF_NUMBERS for node in body.walk())
    is_taken = survey.is_defined(name) or not survey.shapes.get(name, SCALAR).is_scalar or name in survey.valued
    is_curved = words or "e" in {each.text for each in body.names()} or body.kind is Kind.PIECES
    return {name: build.symbol(name)} if is_of_numbers and is_taken and is_curved else {}


def parameters_of(reader: Reader, function: Term) -> list[Term]:
    return [reader.now(reader.known(parameter)) for parameter in function.args[1:]]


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
