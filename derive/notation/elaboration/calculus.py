"""Derivatives, evaluation bars and optima."""

from dataclasses import replace

from derive import operators as ops
from derive.notation.choices import Amendment, Licence
from derive.notation.elaboration import constants, dependence, functions, gaussians, kinship, reach, statements, symbols
from derive.notation.elaboration.constraints import check_subjects, find_gaps
from derive.notation.elaboration.evidence import ORDERS
from derive.notation.elaboration.reader import Reader, is_column, is_matrix, is_row, scalar
from derive.notation.elaboration.unlikely_shapes import find_intercepts
from derive.notation.names import DIFFERENTIAL, PLACE, Name
from derive.notation.printing.text import show_name
from derive.notation.syntax import Kind, Node, inverted, unbracketed
from derive.operators import is_diagonal
from derive.operators.triangles import is_lower, is_upper
from derive.terms import ONE, InputError, Op, ShapeError, Statement, Term, build
from derive.terms.binding import free_symbols, substitute, transform
from derive.terms.entrywise import each as entry_by_entry
from derive.terms.statement import nonnegative, positive, symmetric

_USUAL_VARIABLES = ("w", "x", "theta", "beta")
_USUAL: Licence = "convention"
_OTHER: Licence = "guess"
_JACOBIANS = {
    False: Amendment("a Jacobian has a row for each output", "write ∂f/∂xᵀ", cost=2.2),
    True: Amendment("a Jacobian has a row for each input", "write ∂fᵀ/∂x", cost=2.2),
}


def derivative(reader: Reader, node: Node) -> Term:
    if narrower := reach.narrowed(reader, node):
        return reader.term(narrower)
    operand, *below = node.args
    if node.data.order == 1 and len(below) == 1 and (matrix := inverted(below[0])) and matrix.kind is Kind.NAME:
        # dA = −A d(A⁻¹) A, so the gradient by A⁻¹ is −AᵀGAᵀ.
        gradient, turned = reader.term(replace(node, args=(operand, matrix))), build.transpose(reader.term(matrix))
        if reader.term(operand).is_scalar:
            turned = reader.square(turned)
            return build.neg(build.mul(turned, reader.now(gradient), turned))
    transposed = [each.kind is Kind.TRANSPOSE for each in map(unbracketed, below)]
    variables = [reader.term(each.args[0] if each.kind is Kind.TRANSPOSE else each) for each in map(unbracketed, below)]
    operand = functions.with_its_argument(reader, unbracketed(operand))
    if len(variables) == 1 and variables[0].op is Op.NAMED and variables[0].data != DIFFERENTIAL:
        function, variables, point = _by_a_name(reader, reader.term(operand), variables[0])
    else:
        function, variables, point = _function_and_point(reader, operand, variables)
    function = gaussians.with_moving_laws(reader, function, [*map(_symbol_of, variables)])
    function = dependence.following(reader, function, dict.fromkeys(map(_symbol_of, variables)))
    _check_depends(reader, function, _symbol_of(variables[-1]))
    kinship.check_variables(reader, function, *map(_symbol_of, variables))
    if node.data.order == 2:
        if node.data.is_nabla and reader.excuse(node, "∇² is the Laplacian", "write the trace of the Hessian"):
            return function  # only its shape matters
        return _second(reader, function, variables, transposed, point)
    if is_row(function) and is_column(variables[0]):
        return build.transpose(_by(reader, build.transpose(function), variables[0], point))
    term = _by(reader, function, variables[0], point)
    if is_matrix(variables[0]) and function.is_scalar:
        term = _by_a_symmetric(reader, term, variables[0])
    if variables[0].is_scalar or (any(transposed) and not function.is_scalar):
        return term
    is_turned = any(transposed) or _is_turned(reader, function, variables[0], is_nabla=node.data.is_nabla)
    return build.transpose(term) if is_turned else term


def _by_a_symmetric(reader: Reader, gradient: Term, variable: Term) -> Term:
    """Some authors keep the variable symmetric as it varies, in one of two ways."""
    if not variable.shape.is_square or reader.is_draft:
        return gradient
    if is_diagonal(variable) in (reader.facts or ()):
        reader.gap(f"Does only the diagonal of {variable.data} vary? Write it as diag of a vector.", gradient.span)
    if not {is_upper(variable), is_lower(variable)}.isdisjoint(reader.facts or ()):
        reader.gap(f"Does only a triangle of {variable.data} vary? Take triu or tril of the gradient.", gradient.span)
    if not _is_symmetric(reader, variable):
        return gradient
    both = build.add(gradient, build.transpose(gradient))
    return reader.doubt(
        ("symmetric", variable.data),
        gradient.span,
        (gradient, Amendment("every entry of the variable is free", "claim the gradient G as it is", "stated")),
        (build.div(both, build.number(2)), Amendment("the gradient is made symmetric", "write (G + G^T)/2")),
        (
            build.add(both, build.neg(ops.diag(ops.diagonal(gradient)))),
            Amendment("mirrored entries are one variable", "write G + G^T - diag(G)"),
        ),
    )


def _is_symmetric(reader: Reader, variable: Term) -> bool:
    if reader.is_draft or not variable.shape.is_square:
        return False
    return not {symmetric(variable), positive(variable), nonnegative(variable)}.isdisjoint(reader.facts or ())


def _symbol_of(variable: Term) -> Term:
    while variable.op in (Op.ENTRY, Op.ROW, Op.TRANSPOSE, ops.power) or _lists_entries(variable):
        variable = variable.args[0]
    return variable


def _lists_entries(variable: Term) -> bool:
    """As vec X does: the entries of a symbol, in another arrangement."""
    return isinstance(variable.op, ops.Operator) and variable.op.rearranges and variable.args[0].op is Op.SYMBOL


def _names(term: Term) -> set[str]:
    return {symbol.data for symbol in free_symbols(term)}


def _by_a_name(reader: Reader, function: Term, name: Term) -> tuple[Term, list[Term], Term | None]:
    """∂L/∂z for a defined z: z alone moves, and all else stays as it is."""
    variable = build.symbol(name.data, *name.shape)
    if reader.is_draft:
        return function, [variable], None
    moved = transform(function, lambda node: variable if node == name else node)
    if variable not in free_symbols(moved):
        raise InputError(f"this is not written in terms of {show_name(name.data)}; differentiate by a symbol")
    return moved, [variable], name


def _function_and_point(reader: Reader, operand: Node, variables: list[Term]) -> tuple[Term, list[Term], Term | None]:
    """∇f(a), and ∂f(ŵ)/∂w, mean the derivative of f at that point."""
    function = reader.term(operand)
    defined = functions.defined_function(reader, operand.args[0] if operand.kind is Kind.CALL else operand)
    defined = defined if function.op is Op.NAMED else None  # taken entry by entry, it is a formula like any other
    parameters = symbols.parameters_of(reader, defined) if defined else []
    is_implied = not variables
    variables = variables or [parameters[0] if len(parameters) == 1 else _usual_variable(reader, function, parameters)]
    inner = _symbol_of(variables[-1])
    places = [place for place, parameter in enumerate(parameters) if parameter.data == inner.data]
    if defined and not places and parameters[0].data == PLACE:
        _check_is_an_argument(reader, function, inner)
    if not (defined and places and operand.kind is Kind.CALL):
        return function, variables, None
    arguments = list(function.args[1:])
    if not is_implied and any(inner.data in _names(argument) for argument in arguments):
        return function, variables, None
    if is_implied and (composed := _of_the_composition(reader, operand, function)):
        return function, [composed], None
    point, arguments[places[0]] = arguments[places[0]], inner
    return functions.apply(reader, defined, arguments), variables, point


def _of_the_composition(reader: Reader, call: Node, function: Term) -> Term | None:
    """As a whole left side, ∇f(Ax + b) may be the gradient by x. That variable, if it is taken so."""
    usual = [name for name in _USUAL_VARIABLES if any(name in _names(each) for each in function.args[1:])]
    lefts = (clause.args[0] for clause in reader.survey.claims)
    is_side = any(
        left.kind is Kind.DERIVATIVE and left.text[0] != "(" and unbracketed(left.args[0]) is call for left in lefts
    )
    if not (usual and is_side) or any(each.op is Op.SYMBOL for each in function.args[1:]):
        return None
    at_the_point = Amendment(f"∇{call.text} is the gradient at that point", "write (∇f)(a)", "stated")
    composed = Amendment(f"it is by {show_name(usual[0])}", f"write ∇_{show_name(usual[0])}")
    name = reader.doubt(("composed", call.text), call.span, ("", at_the_point), (usual[0], composed))
    return symbols.lookup(reader, name) if name else None


def _check_is_an_argument(reader: Reader, call: Term, variable: Term) -> None:
    """An undefined function has no variable of its own, so ∂f(a)/∂x does not say what is meant."""
    if not (reader.is_draft or variable.data in _names(call) or _names(call) & reader.survey.related):
        name, by = show_name(call.data), show_name(variable.data)
        raise InputError(f"write {name} with {by} in its argument, or ∇{name}(a) for the gradient at a point")


def _usual_variable(reader: Reader, function: Term, parameters: list[Term]) -> Term:
    """w, θ and β are variables by custom. x is data just as often, or one coordinate of several."""
    candidates = [name for name in _USUAL_VARIABLES if name in _names(function)]
    if len(candidates) != 1:
        raise InputError("say which variable this derivative is by, as in \\nabla_w")
    (usual,) = candidates
    others = {each.data for each in parameters} if parameters or usual != "x" else _names(function)
    others &= {*reader.symbols, *reader.scope.symbols}
    options = [
        (name, Amendment(f"∇ is with respect to {show_name(name)}", f"write ∇_{show_name(name)}", licence))
        for name, licence in [(usual, _USUAL), *((each, _OTHER) for each in sorted(others - {usual}))]
    ]
    variable = symbols.lookup(reader, reader.doubt(("variable", usual), function.span, *options))
    if variable.is_scalar and usual == "x" and others & {"y", "z"}:
        reader.gap("Is ∇ taken by all the coordinates? Gather them into a vector.", function.span, spoils_proofs=True)
    return variable


def _check_depends(reader: Reader, function: Term, variable: Term) -> None:
    """A symbol is a constant. In ∂L/∂w it was meant as a function, and the derivative 0 would be a misreading."""
    while function.op in (Op.ENTRY, Op.ROW):
        function = function.args[0]
    if function.op is Op.IDENTITY and reader.survey.identity is None:
        raise InputError("I is the identity; if it is another symbol, declare it or define it with :=", function.span)
    if variable.op is Op.SYMBOL and (own := Name.of(variable.data)).labels and variable.data not in _names(function):
        parent = own._replace(labels=own.labels[:-1]).text
        if parent in _names(function) - reader.survey.tied:
            raise InputError(f"{variable.data} does not occur here; for any entry of {parent}, use the index i or j")
    for symbol in free_symbols(function):
        name = Name.of(symbol.data)
        if symbol.data in reader.survey.in_facts and reader.facts is None:
            continue  # a given equation may yet say how it changes
        looks_like_a_function = symbol.is_scalar and (name.is_word or name.letter in ("f", "g", "L", "J", "ell"))
        # A draft lets it pass, or the search would take this for shapes that do not fit.
        is_undefined = looks_like_a_function and not (reader.is_draft or reader.survey.is_declared(symbol.data))
        is_constant = symbol.data in reader.survey.shapes and symbol.data not in reader.survey.tied
        is_bare = function.op is Op.SYMBOL and not (is_constant and name.letter in (*"abcd", *"ABCD"))
        if symbol.data != variable.data and (is_bare or is_undefined):
            raise InputError(f"{symbol.data} is not a known function; define it, as in {symbol.data} := ...")


def _by(reader: Reader, function: Term, variable: Term, point: Term | None = None) -> Term:
    """The derivative in the layout of `build.derivative`."""
    function, variable = reader.now(function), reader.now(variable)
    if variable.op in (Op.ENTRY, Op.ROW, Op.TRANSPOSE) and function.is_scalar:
        whole = _by(reader, function, variable.args[0], point)
        return Term(variable.op, (whole, *variable.args[1:]), variable.shape)
    if variable.op is Op.ENTRY and point is None:  # of a vector or a matrix, by one entry
        return entry_by_entry(lambda entry: _by(reader, entry, variable), function, beside=[variable])
    if variable.op is ops.power and variable.is_scalar and variable.args[1] == build.number(2) and point is None:
        root = variable.args[0]  # d/d(σ²) = 1/(2σ) · d/dσ
        return build.div(_by(reader, function, root), build.mul(build.number(2), root))
    if _lists_entries(variable) and point is None and is_column(variable) and function.shape.cols == ONE:
        symbol = reader.now(variable.args[0])
        if _is_symmetric(reader, symbol):
            reader.gap(f"Does {symbol.data} stay symmetric as it varies? Every entry is taken as free.", variable.span)
        if function.is_scalar:
            return variable.with_args(build.derivative(function, symbol))
        return build.derivative(function, symbol, by=variable)
    if variable.op is not Op.SYMBOL:
        raise InputError("can only differentiate by a symbol, or by an entry", variable.span)
    if not (function.is_scalar or variable.is_scalar or (is_column(function) and is_column(variable))):
        raise InputError(f"the derivative of {function.shape} by {variable.shape} is outside the notation")
    return build.derivative(function, variable, point and reader.alike(point, variable)[0])


def _is_turned(reader: Reader, function: Term, variable: Term, *, is_nabla: bool) -> bool:
    """Whether the layout is the transpose of ours: a gradient as a row, or a Jacobian with a row for each input."""
    layout = reader.scope.layout
    if is_matrix(variable) and layout != "numerator":
        return False
    if function.is_scalar:
        first = layout == "numerator"
    else:
        first = layout == "denominator" or (is_nabla and layout == "gradient" and function.op is not Op.DERIVATIVE)
    key = "layout", function.is_scalar, first
    if not function.is_scalar:
        usual, other = _JACOBIANS[first]._replace(licence="convention"), _JACOBIANS[not first]
        return reader.doubt(key, function.span, (first, usual), (not first, other), reshapes=True)
    is_turned = reader.choose(key, (first, 0), (not first, 2.2))
    reader.note("a gradient is laid out as the transpose of its variable" if is_turned else "")
    return is_turned


def _second(reader: Reader, function: Term, variables: list[Term], transposed: list[bool], point: Term | None) -> Term:
    """∂²f/∂a∂bᵀ has a row for each entry of a."""
    rows, columns = variables[::-1] if transposed == [True, False] else (variables[0], variables[-1])
    if point is not None and rows != columns:
        raise InputError("write a mixed derivative at a point with an evaluation bar")
    if not (rows.is_scalar and columns.is_scalar):
        scalar(function, "a Hessian")
    return _by(reader, _by(reader, function, rows), columns, point)


def evaluated(reader: Reader, node: Node) -> Term:
    term, values = reader.term(node.args[0]), {}
    for limit in node.args[1:]:
        if limit.kind is Kind.CHAIN and [sign.text for sign in limit.data] == ["="]:
            variable, value = reader.term(limit.args[0]), constants.operand(reader, limit.args[1])
        elif limit.kind is not Kind.CHAIN and term.op is Op.DERIVATIVE:
            variable, value = term.args[1], constants.operand(reader, limit)
        else:
            raise InputError("an evaluation bar takes values, as in |_{w = a}", limit.span)
        variable, value = reader.alike(variable, value)
        if variable.op is not Op.SYMBOL:
            raise InputError("only a symbol can be given a value", variable.span)
        if variable.shape != value.shape:
            raise ShapeError(f"{variable.data} is {variable.shape}, and this is {value.shape}", value.span)
        values[variable] = value
    return term if reader.is_draft else substitute(dependence.following(reader, term, values), values)


def optimum(reader: Reader, node: Node) -> Term:
    objective_node, *limits = node.args
    variables = [reader.term(each) for limit in limits for each in _variables_in(reader, limit, objective_node)]
    objective = reader.term(objective_node)
    constraints = [
        statement.as_constraint()
        for limit in limits
        if limit.kind is Kind.CHAIN
        for statement in statements.chain(reader, limit, role="constraint")
    ]
    if not variables:
        constrained = {symbol.data: symbol for each in constraints for symbol in free_symbols(each)}
        if len(constrained) != 1:
            raise InputError(f"say which variable this is over, as in {node.data}_w")
        variables = list(constrained.values())
    for variable in variables:
        if variable.op is not Op.SYMBOL:
            raise InputError(f"{node.data} is over symbols, and this is not one", variable.span)
        if variable.data in reader.survey.subscripts and variable.data not in _names(objective):
            raise InputError(f"{node.data} over an index is outside the notation", variable.span)
    written = list(map(Statement.from_constraint, constraints))
    objective = dependence.following(reader, objective, variables, written)
    constraints = [dependence.following(reader, each, variables) for each in constraints]
    for variable in variables:
        _check_depends(reader, objective, variable)
    kinship.check_variables(reader, objective, *variables)
    unknowns = build.together(*{variable.data: reader.now(variable) for variable in variables}.values())
    term = build.optimum(node.data, objective, unknowns, *constraints)
    find_gaps(reader, term)
    check_subjects(reader, objective, variables, written)
    find_intercepts(reader, variables)
    return term


def _variables_in(reader: Reader, limit: Node, objective: Node) -> tuple[Node, ...]:
    """Under min, w ∈ ℝᵖ and s > 0 name their variables. After "subject to" they do not."""
    if limit.kind is not Kind.CHAIN:
        return limit.args if limit.kind is Kind.GROUP else (limit,)
    is_under = bool(limit.span and objective.span and limit.span.start < objective.span.start)
    names = is_under and limit.data[0].text in ("∈", *ORDERS) and reader.survey.name_of(limit.args[0])
    return limit.args[:1] if names else ()
