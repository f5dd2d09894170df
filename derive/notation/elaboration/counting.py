"""An index in an exponent, as in Σₜ Aᵗ."""

from dataclasses import replace

from derive import operators as ops
from derive.notation.elaboration import constants, raised
from derive.notation.elaboration.evidence import VECTOR_LETTERS, is_last_power
from derive.notation.elaboration.reader import Reader, scalar
from derive.notation.names import Name
from derive.notation.syntax import Kind, Node, symbol_name
from derive.terms import InputError, Term
from derive.terms.places import counts_steps


def power(reader: Reader, node: Node) -> Term:
    base_node, exponent_node = node.args
    if not any(name.text in reader.bound for name in exponent_node.names()) or constants.is_euler(reader, base_node):
        return raised.power(reader, node)
    if _may_be_a_label(reader, node):
        question = f"Is {node.text} a power? If so, declare {base_node.text}; if not, write the index below the line."
        reader.gap(question, node.span, base_node.data.text)
    base, exponent = reader.term(base_node), scalar(reader.term(exponent_node), "an exponent")
    reader.exponents.update(name.text for name in exponent_node.names())
    if not base.is_scalar and not reader.square(base).shape.is_square:
        raise InputError(
            f"only numbers and square matrices have powers; for a member of a family write x_{exponent_node.text}"
        )
    if not (base.is_scalar or reader.is_draft or counts_steps(exponent)):
        raise InputError("the exponent of a matrix must be a whole number that is never negative", exponent_node.span)
    return ops.power(reader.now(base), exponent)


def _may_be_a_label(reader: Reader, node: Node) -> bool:
    """Some write xⁱ for sample i, and wᵗ for step t. Beside xⁿ, or counted from 0, it is a power."""
    (base, exponent), survey = node.args, reader.survey
    index = symbol_name(exponent)
    if base.kind is not Kind.NAME or base.data.letter not in {*VECTOR_LETTERS, "X", "Y"} - {*"qr"} or not index:
        return False
    others = (each for each in survey.nodes if each.kind is Kind.POWER and repr(each.args[0]) == repr(base))
    is_power = index in reader.from_zero or any(
        not reader.sizes.isdisjoint(map(repr, each.args[1].walk())) for each in others
    )
    return not (is_power or survey.is_known(base.data.text))


def transpose(reader: Reader, node: Node) -> Term:
    """Under Σₜ, the t of Aᵗ is the index. Beside Σₜ γᵗ up to T, so is the T of γᵀ a number."""
    is_last = is_last_power(node, reader.survey.nodes, reader.sizes)
    if not (is_last or (node.data == "t" and "t" in reader.bound)):
        return raised.transpose(reader, node)
    exponent = Node(Kind.NAME, data=Name(node.data), span=node.span)
    return power(reader, replace(node, kind=Kind.POWER, args=(node.args[0], exponent), data=None))
