"""Two things side by side are not always a product: f(x), dX, Δw and A*A are refused, not misread."""

from derive.notation.meaning.evidence import Use
from derive.notation.meaning.reader import Reader, is_matrix
from derive.notation.names import Name
from derive.notation.printing.text import show_name
from derive.notation.syntax import Kind, Node, cover
from derive.terms import ONE, InputError
from derive.terms.binding import free_symbols

_FUNCTION_LETTERS = {*"fghopqFJLOP", "ell", "phi", "psi", "sigma", "kappa"}


def _unscripted(node: Node) -> Node:
    while node.kind in (Kind.POWER, Kind.TRANSPOSE):
        node = node.args[0]
    return node


def _is_bracket(node: Node) -> bool:
    return node.kind is Kind.GROUP and node.data in ("(", "[")


def is_reminder(reader: Reader, head: Node, bracket: Node) -> bool:
    """Where MSE is defined without arguments, MSE(w) only recalls that it depends on w."""
    survey = reader.survey
    if head.kind is not Kind.NAME or not _is_bracket(bracket) or not survey.is_defined(survey.key(head.data)):
        return False
    argument = survey.name_of(bracket)
    if argument is None:
        return False
    term = reader.term(head)
    symbol = next((each for each in free_symbols(term) if each.data == argument), None)
    return symbol is not None and not (is_matrix(term) and is_matrix(symbol))  # M(P) is a product


def check_is_product(reader: Reader, head: Node, factor: Node) -> None:
    doubt = _doubt(reader, head, factor) if head.kind is Kind.NAME else _scripted_doubt(reader, head, factor)
    if doubt:
        reader.suspects = []
        raise InputError(doubt, cover(head, factor))


def undefined(name: Name) -> str:
    shown = show_name(name.text)
    return f"{shown} is not a known function; define it, as in {shown}(x) := ..."


def _holds_one_symbol(reader: Reader, factor: Node) -> bool:
    return _is_bracket(factor) and (factor.args[0].kind is Kind.NUMBER or bool(reader.survey.name_of(factor)))


def _scripted_doubt(reader: Reader, head: Node, factor: Node) -> str:
    """f′(x), g²(x) and φᵀ(x)."""
    base = _unscripted(head)
    if base.kind is not Kind.NAME or not _is_bracket(factor):
        return ""
    name, key = base.data, reader.survey.key(base.data)
    if reader.survey.is_declared(key) or key in reader.sizes or name.letter == "sigma":
        return ""
    is_derivative = head.data == "'" and name.letter in ("f", "g", "h", "ell", "J", "L", "F")
    is_applied = _holds_one_symbol(reader, factor) and (is_derivative or not name.is_capital)
    return undefined(name) if is_applied or name.is_word or (is_derivative and name.letter == "f") else ""


def _doubt(reader: Reader, head: Node, factor: Node) -> str:
    survey, inner = reader.survey, _unscripted(factor)
    name: Name = head.data
    key = survey.key(name)
    is_open = not survey.is_declared(key) and key not in reader.sizes
    is_vague = is_open and Use.TRANSPOSED not in survey.uses[key]
    if key == "V" and is_vague and survey.is_random and _is_bracket(factor):
        return "write a variance as Var(x), or declare V if it is a matrix"
    is_array = key in survey.shapes and ONE not in survey.shapes[key]
    is_array = is_array or (survey.is_defined(key) and is_matrix(reader.term(head)))
    if (_holds_one_symbol(reader, factor) and not is_array) or (
        _is_bracket(inner) and is_vague and _looks_applied(name, inner)
    ):
        return f"{undefined(name)}, or write \\cdot for a product"
    is_letter = inner.kind is Kind.NAME and inner.data.letter not in ("I", "1")
    if key == "d" and (name.font == "upright" or (is_vague and (is_letter or _is_bracket(inner)))):
        return "differentials are outside the notation; write a derivative, or declare d if it is a symbol"
    if key in ("delta", "Delta") and is_open and is_letter:
        return f"give an increment a name of its own, such as h, or declare {head.text} if it is a factor"
    if is_letter and _is_adjoint(reader, name, inner.data):
        return "write ^T for a transpose, or declare the starred matrix if it is another one"
    return ""


def _looks_applied(name: Name, bracket: Node) -> bool:
    if name.letter in ("F", "P") and any(each.is_capital for each in bracket.names()):
        return False
    return (
        name.letter in _FUNCTION_LETTERS or name.is_word or name.font == "cal" or bool({"max", "min"} & {*name.labels})
    )


def _is_adjoint(reader: Reader, left: Name, right: Name) -> bool:
    plain, starred = sorted((left, right), key=lambda name: len(name.marks))
    return plain.is_capital and plain.marked("star").text == starred.text and not reader.survey.is_known(starred.text)
