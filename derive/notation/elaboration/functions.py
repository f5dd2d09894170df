"""Calls of functions that the text defines, or only declares as in f: ℝⁿ → ℝ."""

from dataclasses import replace
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

from derive import operators as ops
from derive.notation.choices import Amendment
from derive.notation.elaboration import constants, entrywise, indices, neighbours, symbols
from derive.notation.elaboration.reader import Reader, is_column, is_matrix
from derive.notation.limits import check_extent
from derive.notation.names import PLACE
from derive.notation.printing.text import show_name
from derive.notation.syntax import Kind, Node, unbracketed
from derive.terms import ONE, InputError, Misfit, Op, Relation, Shape, ShapeError, Statement, Term, build
from derive.terms.binding import free_symbols, substitute, unfold
from derive.terms.statement import ORDERS, symmetric
from derive.terms.term import Unknown

_NUMBER, _VECTOR, _MATRIX = (False, False), (True, False), (True, True)


class Arbitrary(NamedTuple):
    """The data of a call that is read as any function. Its shapes are inferred."""

    is_positive: bool = False


def defined_function(reader: Reader, head: Node) -> Term | None:
    key = reader.survey.key(head.data) if head.kind is Kind.NAME else ""
    if not reader.survey.is_defined(key):
        return _component(reader, head) if key else None
    return term if len((term := symbols.definition(reader, key)).args) > 1 else None


def _component(reader: Reader, head: Node) -> Term | None:
    """rᵢ, for a function r whose values are vectors."""
    *labels, index = head.data.labels or [""]
    if index not in reader.survey.indices:
        return None
    whole = defined_function(reader, replace(head, data=head.data._replace(labels=tuple(labels))))
    if whole is None or not is_column(whole):
        return None
    return build.named(head.data.text, indices.select(reader, whole, [index]), *whole.args[1:])


def with_its_argument(reader: Reader, node: Node) -> Node:
    """An undefined K stands for K(θ), if that is its only call, or θ the only variable of a derivative."""
    survey = reader.survey
    definition = survey.definitions.get(survey.name_of(node) or "") if node.kind is Kind.NAME else None
    if definition is None or definition.body.kind is not Kind.MAPPING:
        return node
    calls = [each.args[1:] for each in survey.nodes if each.kind is Kind.CALL and each.args[0].data == node.data]
    calls = calls or [each.args[1:2] for each in survey.nodes if each.kind is Kind.DERIVATIVE and each.args[1:]]
    if len({repr(arguments) for arguments in calls}) != 1 or not all(map(survey.name_of, calls[0])):
        raise InputError(f"{node.text} is a function; write it with its argument, as in {node.text}(x)", node.span)
    return Node(Kind.CALL, (node, *calls[0]), span=node.span)


def call(reader: Reader, node: Node) -> Term:
    head, *argument_nodes = node.args
    order = head.data.marks.count("prime")
    plain = replace(head, data=head.data._replace(marks=tuple(mark for mark in head.data.marks if mark != "prime")))
    if isinstance(node.data, Arbitrary):
        if not (order and len(argument_nodes) == 1):
            return _arbitrary(reader, node, head, [reader.term(each) for each in argument_nodes])
        defined: Term | None = _arbitrary(reader, node, plain, [build.symbol(PLACE)])
    elif defined := defined_function(reader, head):
        order = 0
    elif not (order and (defined := defined_function(reader, plain)) and len(defined.args) == len(node.args) == 2):
        raise neighbours.undefined(head.data, head.span)
    assert defined is not None
    parameters = symbols.parameters_of(reader, defined)
    takes_numbers = defined.is_scalar and all(parameter.is_scalar for parameter in parameters)
    entrywise.expect_arrays(reader, *argument_nodes * takes_numbers)
    arguments = [constants.operand(reader, argument) for argument in argument_nodes]
    if order and not parameters[0].is_scalar:
        raise InputError("a prime is a derivative only of a function of a number; write ∇f(x) or ∂f(x)/∂x", head.span)

    if order == 1 and not defined.is_scalar and not any(each.data in ("T", "⊤") for each in reader.survey.nodes):
        slope = Amendment(f"{node.text} is a derivative", "write d/dt", "stated")
        turned = Amendment(f"{node.text} is a transpose", "write ^T")
        if reader.doubt("prime", node.span, (False, slope), (True, turned), reshapes=True):
            return build.transpose(apply(reader, defined, arguments))

    def at(*point: Term) -> Term:
        if not order:
            return apply(reader, defined, list(point))
        if not point[0].is_scalar:
            raise InputError(f"{head.text} takes a number here, not {point[0].shape}", point[0].span)
        return build.derivative(reduce(build.derivative, parameters * (order - 1), defined), parameters[0], point[0])

    if not takes_numbers or len(arguments) != len(parameters):
        return at(*arguments)
    arguments = [build.number(0) if each.op is Op.ZERO else each for each in arguments]
    return entrywise.mapped(reader, at, defined.data, *arguments, beside=defined)


def _arbitrary(reader: Reader, node: Node, head: Node, point: list[Term]) -> Term:
    name, is_positive = head.data.text, node.data.is_positive
    for place, argument in enumerate(point):
        needed = Shape(*(reader.size((axis, name, place, len(point)), may_be_one=True) for axis in (0, 1)))
        if not reader.fit_shapes(needed, argument.shape):
            raise InputError(f"{show_name(name)} has no formula, and takes arguments of different shapes", node.span)
    point = [reader.now(each) for each in point]
    kind = _NUMBER if is_positive else _kind_of_value(reader, head, any(map(is_matrix, point)))
    shape = Shape(*(reader.size((axis, name)) if is_long else ONE for axis, is_long in enumerate(kind)))
    value = Term(Op.APPLIED, tuple(point), shape, Unknown(f"log {name}" if is_positive else name))
    return build.named(name, ops.exp(value) if is_positive else value, *point)


def _kind_of_value(reader: Reader, head: Node, takes_a_matrix: bool) -> tuple[bool, bool]:
    """A number would commute, so the value is an array wherever it stands as one."""

    def is_call(node: Node) -> bool:
        return (inner := unbracketed(node)).kind is Kind.CALL and inner.args[0].data.text == head.data.text

    nodes, name = reader.survey.nodes, show_name(head.data.text)
    pairs = (pair for node in nodes if node.kind is Kind.PRODUCT for pair in pairwise(node.args))
    is_array = any(node.kind in (Kind.TRANSPOSE, Kind.NORM) and is_call(node.args[0]) for node in nodes)
    is_array |= any(left.kind is Kind.TRANSPOSE and is_call(right) for left, right in pairs)
    if is_array:
        first, second = (_MATRIX, _VECTOR) if head.data.is_capital else (_VECTOR, _MATRIX)
        return reader.choose(("value", name), (first, 0), (second, 2))
    if takes_a_matrix or head.data.is_capital:
        number, matrix = (Amendment(f"{name} gives a {what}", f"define {name}") for what in ("number", "matrix"))
        if reader.doubt(("matrix value", name), head.span, (False, number), (True, matrix), reshapes=True):
            return _MATRIX
    return reader.choose(("value", name), (_NUMBER, 0), (_VECTOR, 0.5))


def apply(reader: Reader, function: Term, arguments: list[Term]) -> Term:
    parameters = symbols.parameters_of(reader, function)
    if len(arguments) != len(parameters):
        reader.suspects = []
        raise InputError(f"{function.data} is defined with {len(parameters)} arguments, and here has {len(arguments)}")
    for parameter, argument in zip(parameters, arguments, strict=True):
        if not reader.fit_shapes(parameter.shape, argument.shape):
            needed = reader.now(parameter).shape
            message = f"{function.data} takes {needed} here, not {argument.shape}"
            if needed.is_scalar:
                raise InputError(f"{message}; only a function of numbers is taken entry by entry", argument.span)
            raise ShapeError(message, argument.span, Misfit("argument", (needed, argument.shape)))
    if reader.is_draft:
        return Term(Op.NAMED, (function.args[0], *arguments), function.shape, function.data)
    body = substitute(function.args[0], dict(zip(parameters, arguments, strict=True)))
    return check_extent(build.named(function.data, body, *arguments))


def find_gaps(reader: Reader, facts: list[Statement]) -> None:
    """A fact on f(x) is read at this x, and may be meant at every x. Only a sign is kept so by a counterexample."""
    for name in reader.survey.mappings if reader.scope.is_from_prose else ():
        if name and reader.survey.definitions[name].body.kind is Kind.MAPPING:
            reader.gap(f"Is {show_name(name)} any function? If not, define it.", None)
    for fact in (fact.map(unfold) for fact in facts) if Kind.MAPPING in reader.survey.kinds else ():
        calls = [node for node in fact.walk() if node.op is Op.APPLIED]
        is_signed = fact.relation in ORDERS and fact.right == build.zero(fact.left.shape)
        if not calls or (fact.left.op is Op.APPLIED and (is_signed or fact == symmetric(fact.left))):
            continue
        others = (other for other in facts if other.relation is Relation.EQUAL and other.map(unfold) != fact)
        is_new = fact.left.op is Op.SYMBOL and not any(fact.left in other.sides for other in others)
        if fact.relation is not Relation.EQUAL or not is_new or fact.left in free_symbols(fact.right):
            name = show_name(calls[0].data.name)
            reader.gap(f"What is given of {name} is taken only at the points written. Define {name} with :=.", None)
