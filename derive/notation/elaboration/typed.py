"""What plain text leaves open, having no scripts or arrays: Xs′Xs, W1, e^-kt and MATLAB's [A B]."""

import re
from itertools import pairwise

from derive.notation.elaboration.evidence import Use
from derive.notation.elaboration.reader import Reader
from derive.notation.elaboration.survey import Survey
from derive.notation.syntax import Kind, Node, symbol_name, unscripted

_RUN_WITH_SCRIPT = re.compile(r"(?<![A-Za-z\\_^])[A-Z][a-z]{1,3}(?=['^ᵀ⁻]|\.T)")
_WIDE_SPACE = re.compile(r"\\(?:q?quad|[; ])|~")
_WITH_A_BASE = re.compile(r"\\?(?:log|exp)(?:2|10|1p)\(|log(?:2|10) +(?!pi)[A-Za-z]")
_MIXED_NUMBER = re.compile(r"[0-9]+(?: [0-9]+/[0-9]+| ?\\[dt]?frac(?:\{\d+\}|\d){2}| ?[¼-¾⅐-⅞])")
# A product would need no bracket around one letter.
_SPREAD_OF = re.compile(r"(?:(?:\\sigma|σ|\bs)(?:\^\{?2\}?|²)|\bs[de])\([A-Za-z]\)")
_NEEDS_BRACKETS = (Kind.POWER, Kind.SUBSCRIPT, Kind.FUNCTION, Kind.DERIVATIVE, Kind.AT, Kind.SUM, Kind.PROD)


def find_gaps(reader: Reader) -> None:
    survey = reader.survey
    _find_names(reader)
    needed = {each for node in survey.nodes if node.kind in _NEEDS_BRACKETS for each in node.args}
    for node in (node for node in survey.nodes if node.span):
        is_square = node.kind in (Kind.GROUP, Kind.BLOCK) and re.match(r"(\\left)?\[", node.text)
        is_idle = node.text[0] == "[" and (node.kind is Kind.BLOCK or node not in needed)
        if is_square and any(_may_be_a_row(entry, by_any_space=is_idle) for entry in node.args):
            question = f"Do spaces part the entries of {node.text}? Use commas for that, or else round brackets."
            reader.gap(question, node.span, spoils_proofs=True)
        if node.kind is Kind.FUNCTION and _WITH_A_BASE.match(node.text):
            question = f"Is the number in {node.text} a base? Write log(x)/log(2) for that, or else add brackets."
            reader.gap(question, node.span, spoils_proofs=True)
        if node.kind is Kind.PRODUCT and (first := node.args[0]).data == "[" and symbol_name(first):
            reader.gap(f"Is {first.text} a symbol of its own? Give it a plain name.", first.span)
        if node.kind is Kind.PRODUCT and _MIXED_NUMBER.match(node.text):
            reader.gap(f"Is {node.text} a mixed number? Write it as a sum, or else with \\cdot.", node.span)
        if script := _flattened_script(survey, node):
            reader.gap(
                f"Has {script.text} lost its ^ or _? If not, put a space before it.", script.span, spoils_proofs=True
            )
        if index := _index_in_brackets(node):
            reader.gap(
                f"Is {index.text} an index? Use the subscripts i and j for that.", index.span, spoils_proofs=True
            )
        if _may_go_on_in_the_exponent(node):
            reader.gap(f"Where does the exponent end in {node.text}? Add braces.", node.span, spoils_proofs=True)


def _find_names(reader: Reader) -> None:
    """Xs′Xs may hold one name twice, and W1 may be W times a vector of ones."""
    survey = reader.survey
    text = " ".join(clause.text for clause in (*survey.given, *survey.claims))
    subjects = [run for clause in survey.given if re.fullmatch("[a-z]{2}", run := clause.args[0].text)]
    for run in (*_RUN_WITH_SCRIPT.findall(text), *(run for run in subjects if f"{run}^" in text)):
        if text.count(run) > 1 and run not in survey.mentioned and {*run} <= survey.mentioned - survey.shapes.keys():
            reader.gap(f"Is {run} one name? Declare it, or write {run[0]}_{{{run[1:]}}}.", None, run[0])
    if (spread := _SPREAD_OF.search(text)) and not any(map(survey.is_known, ("s", "sigma"))):
        reader.gap(f"Is {spread[0]} a spread? Write it with Var, or for a product leave out the bracket.", None)
    for letter in (each for each in re.findall("[A-Z)]([tT]) ?[A-Z]", text) if _is_only_trailing(survey, each)):
        reader.gap(f"Is {letter} a transpose? Write ^T for that, or declare it.", None, letter)
    for node in (node for node in survey.nodes if node.kind is Kind.NAME and re.fullmatch("[A-Za-z]1", node.text)):
        is_outer = Use.TRANSPOSED in survey.uses[node.data.text]  # f1ᵀ
        if (node.data.is_capital or is_outer) and _may_be_times_ones(survey, letter := node.text[0]):
            reader.gap(f"Is {letter}1 a product? Write {letter} 1 for that, or {letter}_1.", None, f"{letter}_1")


def _may_be_times_ones(survey: Survey, letter: str) -> bool:
    if f"{letter}_2" in survey.mentioned or survey.is_known(f"{letter}_1"):
        return False
    has_ones = any(node.kind is Kind.TRANSPOSE and node.args[0].is_number(1) for node in survey.nodes)
    return has_ones or letter in survey.mentioned


def _between(left: Node, right: Node) -> str:
    return left.span.text[left.span.end : right.span.start] if left.span and right.span else ""


def _may_be_a_row(entry: Node, *, by_any_space: bool) -> bool:
    """[A B] and [1 -1]. After a command, or in a form such as [wᵀA w], a space is only a habit."""
    if entry.kind not in (Kind.PRODUCT, Kind.ADD):
        return False
    for left, right in pairwise(entry.args):
        between = _between(left, right)
        if entry.kind is Kind.ADD:
            is_parted = by_any_space and between == " " and bool(re.match(r"-\S", right.text))
        else:
            is_habit = "\\" in left.text or entry.args[0].kind is Kind.TRANSPOSE
            is_parted = bool(_WIDE_SPACE.search(between)) or (by_any_space and between.isspace() and not is_habit)
        if is_parted:
            return True
    return entry.kind is Kind.ADD and any(_may_be_a_row(each, by_any_space=False) for each in entry.args)


def _flattened_script(survey: Survey, node: Node) -> Node | None:
    """Pasted text has ‖x‖2, (X′X)-1X′, (AB)T and \\beta0."""
    for left, right in pairwise(node.args if node.kind in (Kind.PRODUCT, Kind.ADD) else ()):
        if left.span and right.span and not _between(left, right):
            is_norm = unscripted(left).kind is Kind.NORM and unscripted(right).kind is Kind.NUMBER
            is_inverse = left.text.endswith(")") and re.match("[-−]1[A-Z(]", right.text)
            is_transpose = left.kind is Kind.GROUP and right.text == "T" and _is_only_trailing(survey, "T")
            is_label = left.kind is Kind.NAME and left.text[0] == "\\" and re.match("[02-9]", right.text)
            if is_inverse if node.kind is Kind.ADD else is_norm or is_transpose or is_label:
                return right
    return None


def _index_in_brackets(node: Node) -> Node | None:
    """x[0], (x + y)[i] and x(1)², but not the a(2)ⁿ of a geometric series."""
    for left, right in pairwise(node.args if node.kind is Kind.PRODUCT else ()):
        bracket = unscripted(right)
        is_place = bracket.kind is Kind.GROUP and re.fullmatch(r".([0-9]+|[ijk]).", bracket.text)
        if is_place and not _between(left, right) and (bracket.data == "[" or symbol_name(left) in (*"uvwxyz",)):
            return bracket
    return None


def _is_only_trailing(survey: Survey, letter: str) -> bool:
    letters = [node for node in survey.nodes if node.kind is Kind.NAME and node.text == letter]
    trailing = {each for node in survey.nodes if node.kind is Kind.PRODUCT for each in node.args[1:]}
    return not survey.is_known(letter) and letter not in survey.sizes and trailing.issuperset(letters)


def _is_unbraced(node: Node) -> bool:
    return node.kind is Kind.POWER and bool(re.search(r"\^-?\\?\w+$", node.text))


def _may_go_on_in_the_exponent(node: Node) -> bool:
    """D^-1/2, e^-kt, e^2x and e^-x^2."""
    if node.kind is Kind.POWER:
        return _is_unbraced(node) and _is_unbraced(node.args[0]) and symbol_name(node.args[0].args[0]) == "e"
    for left, right in pairwise(node.args if node.kind is Kind.PRODUCT else ()):
        if _is_unbraced(left) and (between := _between(left, right)) in ("", "/"):
            is_half = left.text.endswith("^-1") and between == "/" and right.is_number(2)
            is_more = right.kind is not Kind.GROUP and right.text[0] != "e" and (not between or "^-" in left.text)
            if is_half or (symbol_name(left.args[0]) == "e" and is_more):
                return True
    return False
