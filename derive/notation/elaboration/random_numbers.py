"""Whether an undeclared random variable is a number, as X is in Var(aX + b), or a vector."""

from derive.notation.choices import Amendment
from derive.notation.elaboration.reader import Reader
from derive.notation.elaboration.survey import MOMENTS, Survey
from derive.notation.names import Name
from derive.notation.syntax import Kind, Node

_LETTERS = {*"uvwxyzUVWXYZ"}


def is_a_number(reader: Reader, key: str) -> bool:
    """Only where nothing in the text is written as for arrays. Var is usually of numbers, and Cov of either."""
    survey = reader.survey
    if not survey.is_random or Name.of(key).letter not in _LETTERS or not _could_be_of_numbers(survey):
        return False
    moments = [node for node in survey.nodes if node.kind is Kind.FUNCTION and node.data in MOMENTS]
    if not any(name.text == key for node in moments for name in node.names()):
        return False
    is_usual = any(node.data == "Var" for node in moments) or all(node.data == "E" for node in moments)
    numbers = Amendment("the random variables are numbers", "declare them in ℝ", "convention" if is_usual else "guess")
    arrays = Amendment("the random variables are arrays", "declare their shapes")
    return reader.doubt("random numbers", None, (True, numbers), (False, arrays), reshapes=True)


def _could_be_of_numbers(survey: Survey) -> bool:
    return not survey.scope.symbols and not any(map(_tells_shapes, survey.nodes))


def _tells_shapes(node: Node) -> bool:
    if node.kind is Kind.NAME:
        return bool(
            node.data.font == "bold" or node.data.labels or (node.data.is_capital and node.data.letter not in _LETTERS)
        )
    is_of_arrays = node.kind is Kind.FUNCTION and node.data in ("tr", "det", "diag", "inner", "N")
    return (
        is_of_arrays
        or node.kind in (Kind.TRANSPOSE, Kind.NORM, Kind.BLOCK, Kind.TERM)
        or (node.kind is Kind.SET and bool(node.args))
    )
