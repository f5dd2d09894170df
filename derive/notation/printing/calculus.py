"""Derivatives and optima as they are printed."""

from derive.notation.names import PLACE
from derive.notation.printing.levels import Level, Piece, notation_of
from derive.notation.printing.writer import Writer
from derive.operators.written import Function
from derive.terms import Op, Statement, Term, build
from derive.terms.binding import transform
from derive.terms.entrywise import typical_entry, whole_array


def derivative(printer: Writer, term: Term) -> Piece:
    function, variable, point = term.args
    if at_a_point := _derivative_of_a_name(printer, term):
        return at_a_point
    shown = printer.piece(term.data(variable) if term.data else variable)
    is_hessian = function.op is Op.DERIVATIVE and function.args[1:] == (variable, variable)
    if is_hessian and function.args[0].is_scalar and not variable.is_scalar:
        function, operator = function.args[0], printer.sign("∇") + printer.above("2") + printer.below(shown.text)
    elif function.is_scalar and not variable.is_scalar:
        operator = printer.sign("∇") + printer.below(shown.text)
    else:
        operator = printer.partial(shown)
    operand = printer.piece(function)
    is_plain = isinstance(notation_of(function), Function) or operand.level > Level.PRODUCT
    text = f"{operator} {operand.text if is_plain else printer.enclose(operand.text)}"
    point = variable if point.op is Op.NAMED and point.data == variable.data and not point.args[1:] else point
    if point != variable:
        text += printer.sign("at") + printer.below(f"{printer.free(variable)} = {printer.free(point)}")
    return Piece(text, Level.OPERATOR if point == variable else Level.OPTIMUM)


def derivative_by_an_entry(printer: Writer, term: Term) -> Piece | None:
    """∂F/∂Xᵢⱼ, which is made of the entry (i, j) of the gradient of each entry of F."""
    entry, indices = typical_entry(term) or (term, [])
    gradient = entry
    while gradient.op in (Op.ENTRY, Op.ROW) and gradient.args[1] not in indices:
        gradient = gradient.args[0]
    if gradient is entry or gradient.op is not Op.DERIVATIVE or gradient.args[1] != gradient.args[2]:
        return None
    function = whole_array(gradient.args[0], indices, term.shape)
    if function is None or function.is_scalar:
        return None
    variable = transform(entry, lambda node: gradient.args[1] if node == gradient else node)
    return Piece(f"{printer.partial(printer.piece(variable))} {printer.at(Level.SCRIPTED, function)}", Level.OPERATOR)


def _derivative_of_a_name(printer: Writer, term: Term) -> Piece | None:
    """f′(a), ∇f(a) and ∇²f(a), for a function of one variable."""
    (function, variable, point), order = term.args, 1
    while function.op is Op.DERIVATIVE and function.args[1:] == (variable, variable):
        function, order = function.args[0], order + 1
    is_call = function.op in (Op.NAMED, Op.APPLIED) and function.args[function.op is Op.NAMED :] == (variable,)
    if not is_call or point == variable or not (variable.is_scalar or (variable.data == PLACE and function.is_scalar)):
        return None
    name, at = (
        printer.name(function.data if function.op is Op.NAMED else function.data.name),
        printer.enclose(printer.free(point)),
    )
    if variable.is_scalar:
        return Piece(name + printer.sign("′") * order + at, Level.ATOM)
    return Piece(printer.sign("∇") + printer.above("2") * (order > 1) + " " + name + at, Level.OPERATOR)


def optimum(printer: Writer, term: Term) -> Piece:
    objective, variables, *constraints = term.args
    over = ", ".join(map(printer.free, build.parts(variables)))
    text = f"{printer.word(term.data)}{printer.below(over)} {printer.at(Level.SUM, objective)}"
    subject_to = f" {printer.sign('s.t.')} {', '.join(map(printer.free, constraints))}" if constraints else ""
    return Piece(text + subject_to, Level.OPTIMUM)


def constraint(printer: Writer, term: Term) -> Piece:
    return Piece(printer.statement(Statement.from_constraint(term)), Level.OPTIMUM)
