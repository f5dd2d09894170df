"""Whether an undeclared random variable is a number, as X is in Var(aX + b), or a vector."""

from derive.notation.choices import Amendment
from derive.notation.elaboration.reader import Reader
from derive.notation.elaboration.survey import MOMENTS, Survey
from derive.notation.syntax import Kind, Node, unbracketed

_LETTERS = {*"uvwxyzUVWXYZ"}


def are_numbers(reader: Reader) -> bool:
    """Only where nothing in the text is written as for arrays. Var is usually of numbers, and Cov of either."""
    survey = reader.survey
    if not survey.is_random:
        return False
    moments = [node for node in survey.nodes if node.kind is Kind.FUNCTION and node.data in MOMENTS]
    alone = {name.data.letter for node in moments for name in map(unbracketed, node.args) if name.kind is Kind.NAME}
    letters = _LETTERS | (alone if any(node.data == "Var" for node in moments) else set())
    is_plain = any(name.letter in letters for node in moments for name in node.names())
    if not is_plain or survey.scope.symbols or any(_tells_shapes(survey, node, letters) for node in survey.nodes):
        return False
    is_usual = any(node.data == "Var" for node in moments) or all(node.data == "E" for node in moments)
    numbers = Amendment("the random variables are numbers", "declare them in ℝ", "convention" if is_usual else "guess")
    arrays = Amendment("the random variables are arrays", "declare their shapes")
    return reader.doubt("random numbers", None, (True, numbers), (False, arrays), reshapes=True)


def _tells_shapes(survey: Survey, node: Node, letters: set[str]) -> bool:
    if node.kind is Kind.NAME:
        is_member = node.data.labels and node.data._replace(labels=()).text in survey.written
        return bool(node.data.font == "bold" or is_member or (node.data.is_capital and node.data.letter not in letters))
    is_of_arrays = node.kind is Kind.FUNCTION and node.data in ("tr", "det", "diag", "inner", "N")
    return (
        is_of_arrays
        or node.kind in (Kind.TRANSPOSE, Kind.SUM, Kind.NORM, Kind.BLOCK, Kind.TERM)
        or (node.kind is Kind.SET and bool(node.args))
    )
