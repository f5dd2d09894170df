"""How far a derivative reaches into the product that follows it."""

from dataclasses import replace

from derive.notation.choices import Amendment, Licence
from derive.notation.elaboration.reader import Reader
from derive.notation.syntax import Kind, Node, unbracketed


def narrowed(reader: Reader, node: Node) -> Node | None:
    """The product with only its first factor differentiated, if it is taken so."""
    return _of_the_bracket_alone(reader, node) or _of_the_call_alone(reader, node)


def _of_the_bracket_alone(reader: Reader, node: Node) -> Node | None:
    """d/dx (u) v is u′v to some, and (uv)′ to others. The product in the first way, if that is taken."""
    operand, *below = node.args
    if operand.kind is not Kind.PRODUCT or (bracket := operand.args[0]).kind is not Kind.GROUP:
        return None
    if operand.data[1] == "/" or {*bracket.names()}.isdisjoint(name for each in below for name in each.names()):
        return None
    is_needed = unbracketed(bracket).kind is Kind.ADD
    whole = Amendment(
        f"the derivative applies to all of {operand.text}", "bracket it", "convention" if is_needed else "guess"
    )
    part = Amendment(f"the derivative applies only to {bracket.text}", "put the other factors first")
    return reader.doubt(("bracket", bracket), operand.span, (None, whole), (_of_the_first_factor(node), part))


def _of_the_call_alone(reader: Reader, node: Node) -> Node | None:
    """In ∇f(x) g(x) the derivative ends with the call, unless it is the whole left side of a claim."""
    operand = node.args[0]
    first = operand.args[0] if operand.kind is Kind.PRODUCT else operand
    inside = first.args[0] if first.kind is Kind.FUNCTION and first.data == "log" else first
    if node.data.is_open and inside.kind in (Kind.PRODUCT, Kind.TRANSPOSE) and inside.args[0].kind is Kind.CALL:
        reader.gap(f"Where does the derivative in {node.text} end? Add brackets.", node.span)
    if not node.data.is_open or first is operand or inside.kind is not Kind.CALL:
        return None
    is_side = any(node is clause.args[0] for clause in reader.survey.claims)
    goes_on = operand.data[1] == "/" or any(each.kind is Kind.DERIVATIVE for each in operand.walk())
    licence: Licence = "guess" if is_side and goes_on else "convention"
    whole = None, Amendment(f"the derivative applies to all of {operand.text}", "bracket it")
    part = (
        _of_the_first_factor(node),
        Amendment(f"the derivative applies only to {first.text}", "add brackets"),
    )
    (usual, says), other = (whole, part) if is_side and not goes_on else (part, whole)
    return reader.doubt(("call", first), operand.span, (usual, says._replace(licence=licence)), other, reshapes=True)


def _of_the_first_factor(node: Node) -> Node:
    operand, *below = node.args
    first, *rest = operand.args
    closed = Node(Kind.GROUP, (replace(node, args=(first, *below)),), "(", first.span)
    return replace(operand, args=(closed, *rest), data=("", operand.data[1] or " ", *operand.data[2:]))
