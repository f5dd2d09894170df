"""Two things side by side are not always a product: f(x), dX, Δw and A*A are refused, not misread."""

from itertools import pairwise

from derive.notation.elaboration.evidence import Use
from derive.notation.elaboration.reader import Reader, is_matrix
from derive.notation.elaboration.survey import FILLED
from derive.notation.names import Name
from derive.notation.printing.text import show_name
from derive.notation.syntax import Kind, Node, cover, product, unbracketed, unscripted
from derive.terms import ONE, InputError, Span, UndefinedFunction
from derive.terms.binding import free_symbols

_FUNCTION_LETTERS = {*"fghopqFJLOP", "ell", "phi", "psi", "sigma", "kappa"}
_SOMETIMES_FUNCTIONS = {*"kruvDRV", "Gamma", "gamma", "delta", "Phi", "rho"}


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
    place = cover(head, factor)
    if _is_call(reader, head, factor) if head.kind is Kind.NAME else _is_scripted_call(reader, head, factor):
        reader.suspects = []
        raise undefined(unscripted(head).data, place, ", or write \\cdot for a product" * (head.kind is Kind.NAME))
    if _is_evaluated(reader, head, factor):
        reader.suspects = []
        move = "put the argument right after the function's name, or use an evaluation bar; for a product write \\cdot"
        raise InputError(f"{factor.text} looks like an argument here; {move}", place)
    if head.kind is Kind.NAME and (doubt := _doubt(reader, head, factor)):
        reader.suspects = []
        raise InputError(doubt, place)
    if head.kind is Kind.NAME and _may_be_call(reader, head, factor):
        question = (
            f"Is {head.text} a function in {product([head, factor]).text}? Define it, or write \\cdot for a product."
        )
        reader.gap(question, place, spoils_proofs=True)
    elif head.kind is Kind.NAME and _is_bracket(factor) and _is_often_a_function(reader, head.data, factor):
        question = f"Is {head.text} a function? Define it with its argument, or write \\cdot for a product."
        reader.gap(
            question, place, spoils_proofs=head.data.letter in ("u", "rho") or len(_arguments(reader, head.data)) > 1
        )


def undefined(name: Name, place: Span | None, other_move: str = "") -> UndefinedFunction:
    shown = show_name(name.text)
    message = (
        f"{shown} is not a known function; define it, as in {shown}(x) := ..., or give {shown}: ℝⁿ → ℝ{other_move}"
    )
    return UndefinedFunction(message, place, name.text)


def _holds_one_symbol(reader: Reader, factor: Node) -> bool:
    return _is_bracket(factor) and (factor.args[0].kind is Kind.NUMBER or bool(reader.survey.name_of(factor)))


def _is_argument(reader: Reader, factor: Node) -> bool:
    """One symbol in brackets, which a script after them does not explain as it does in (x⁽ⁱ⁾)ᵀ and (2)ⁿ."""
    bracket = unscripted(factor)
    is_explained = bracket is not factor and ("^" in bracket.text or not bracket.names())
    return _holds_one_symbol(reader, bracket) and not is_explained


def _is_scripted_call(reader: Reader, head: Node, factor: Node) -> bool:
    """f′(x), g²(x), φᵀ(x) and K⁻¹(θ)."""
    base = unscripted(head)
    if base.kind is not Kind.NAME or not _is_bracket(factor):
        return False
    name, key = base.data, reader.survey.key(base.data)
    if reader.survey.is_declared(key) or key in reader.sizes or (name.letter == "sigma" and head.data != "'"):
        return False
    is_derivative = head.data == "'" and name.letter in ("f", "g", "h", "ell", "J", "L", "F", "sigma", "phi", "psi")
    return _holds_one_symbol(reader, factor) or name.is_word or (is_derivative and name.letter in ("f", "sigma"))


def _is_evaluated(reader: Reader, head: Node, factor: Node) -> bool:
    """f²(x) and (f + g)(x) for functions that are defined, and (∂L/∂w)(0)."""
    if head.kind is Kind.NAME or not _is_bracket(unscripted(factor)):
        return False
    if is_function(reader, unscripted(head)):
        return True
    if not _is_argument(reader, factor) or head.kind not in (Kind.GROUP, Kind.DERIVATIVE):
        return False
    called = {node.args[0] for node in head.walk() if node.kind is Kind.CALL}
    return any(
        node.kind is Kind.DERIVATIVE or (node not in called and is_function(reader, node)) for node in head.walk()
    )


def is_function(reader: Reader, node: Node) -> bool:
    """Whether the node is the name of a definition with arguments."""
    if node.kind is not Kind.NAME or not reader.survey.is_defined(key := reader.survey.key(node.data)):
        return False
    own = reader.survey.definitions.get(key)
    return bool(own.parameters) or own.body.kind is Kind.MAPPING if own else len(reader.scope.definitions[key].args) > 1


def _is_open(reader: Reader, key: str) -> bool:
    return not reader.survey.is_declared(key) and key not in reader.sizes


def _is_vague(reader: Reader, key: str) -> bool:
    return _is_open(reader, key) and Use.TRANSPOSED not in reader.survey.uses[key]


def _is_call(reader: Reader, head: Node, factor: Node) -> bool:
    """Nobody brackets one symbol to multiply by it."""
    survey, inner, key = reader.survey, unscripted(factor), reader.survey.key(head.data)
    if key == "V" and survey.is_random:
        return False
    is_array = key in survey.shapes and ONE not in survey.shapes[key]
    is_array = is_array or (survey.is_defined(key) and is_matrix(reader.term(head)))
    if not is_array and _is_argument(reader, factor):
        return True
    return _is_bracket(inner) and _is_vague(reader, key) and looks_applied(head.data, inner)


def _may_be_call(reader: Reader, head: Node, factor: Node) -> bool:
    """A product would need no such bracket, or the letter is that of an eigenvalue, and it never stands without one."""
    bracket, name, key = unscripted(factor), head.data, reader.survey.key(head.data)
    if not _is_bracket(bracket) or name.letter in FILLED:
        return False
    if _is_argument(reader, factor):
        return True
    if not _is_open(reader, key) or Use.FACTOR in reader.survey.uses[key]:
        return False
    is_spectral = name.letter == "rho" or (name.letter in ("lambda", "s", "mu") and bool(name.labels))
    is_needless = bracket is factor and bracket.args[0].kind is not Kind.ADD
    return is_needless or (is_spectral and all(each.is_capital for each in bracket.names()[:1]))


def _is_often_a_function(reader: Reader, name: Name, bracket: Node) -> bool:
    """Γ(n + 1) and δ(x − y), which never stand without a bracket, and r(x + d) given r = b − Ax."""
    survey = reader.survey
    if name.letter in _SOMETIMES_FUNCTIONS and _is_open(reader, name.text) and Use.FACTOR not in survey.uses[name.text]:
        return True
    values = (clause.args[1] for clause in survey.given if survey.name_of(clause.args[0]) == name.text)
    return name.letter in ("r", "e", "u", "v", "y", "z") and any({*bracket.names()} & {*v.names()} for v in values)


def _arguments(reader: Reader, name: Name) -> set[str]:
    pairs = (pair for node in reader.survey.nodes if node.kind is Kind.PRODUCT for pair in pairwise(node.args))
    return {repr(unscripted(right)) for left, right in pairs if left.kind is Kind.NAME and left.data == name}


def _doubt(reader: Reader, head: Node, factor: Node) -> str:
    name: Name = head.data
    inner, key = unscripted(factor), reader.survey.key(name)
    is_open, is_vague = _is_open(reader, key), _is_vague(reader, key)
    if key == "V" and is_vague and reader.survey.is_random and _is_bracket(factor):
        return "write a variance as Var(x), or declare V if it is a matrix"
    is_letter = inner.kind is Kind.NAME and inner.data.letter not in ("I", "1")
    if key == "d" and (name.font == "upright" or (is_vague and (is_letter or _is_bracket(inner)))):
        return "is d a differential here? Write \\mathrm{d} for that, or declare d if it is a symbol"
    if key in ("delta", "Delta") and is_open and (is_letter or unbracketed(inner).kind is Kind.PRODUCT):
        return f"give an increment a name of its own, such as h, or declare {head.text} if it is a factor"
    if is_letter and _is_adjoint(reader, name, inner.data):
        return "write ^T for a transpose, or declare the starred matrix if it is another one"
    return ""


def looks_applied(name: Name, bracket: Node) -> bool:
    has_identity = name.is_capital and any(each.letter == "I" for each in bracket.names())
    if has_identity or (name.letter in ("F", "P") and any(each.is_capital for each in bracket.names())):
        return False
    return (
        name.letter in _FUNCTION_LETTERS or name.is_word or name.font == "cal" or bool({"max", "min"} & {*name.labels})
    )


def _is_adjoint(reader: Reader, left: Name, right: Name) -> bool:
    plain, starred = sorted((left, right), key=lambda name: len(name.marks))
    return plain.is_capital and plain.marked("star").text == starred.text and not reader.survey.is_known(starred.text)
