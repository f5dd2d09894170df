"""An index in an exponent, as in Σₜ Aᵗ."""

from dataclasses import replace

from derive import operators as ops
from derive.notation.elaboration import constants, raised
from derive.notation.elaboration.reader import Reader, scalar
from derive.notation.names import Name
from derive.notation.syntax import Kind, Node
from derive.terms import InputError, Term
from derive.terms.places import counts_steps


def power(reader: Reader, node: Node) -> Term:
    base_node, exponent_node = node.args
    if not any(name.text in reader.bound for name in exponent_node.names()) or constants.is_euler(reader, base_node):
        return raised.power(reader, node)
    base, exponent = reader.term(base_node), scalar(reader.term(exponent_node), "an exponent")
    reader.exponents.update(name.text for name in exponent_node.names())
    if not base.is_scalar and not reader.square(base).shape.is_square:
        raise InputError(
            f"only numbers and square matrices have powers; for a member of a family write x_{exponent_node.text}"
        )
    if not (base.is_scalar or reader.is_draft or counts_steps(exponent)):
        raise InputError("the exponent of a matrix must be a whole number that is never negative", exponent_node.span)
    return ops.power(reader.now(base), exponent)


def transpose(reader: Reader, node: Node) -> Term:
    """Under Σₜ, the t of Aᵗ is the index."""
    if node.data != "t" or "t" not in reader.bound:
        return raised.transpose(reader, node)
    exponent = Node(Kind.NAME, data=Name("t"), span=node.span)
    return power(reader, replace(node, kind=Kind.POWER, args=(node.args[0], exponent), data=None))
