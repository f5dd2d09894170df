"""What the members xᵢ are: entries of a vector, rows or columns of a matrix, or unit vectors."""

from derive.notation.choices import Amendment
from derive.notation.elaboration import symbols
from derive.notation.elaboration.evidence import Use
from derive.notation.elaboration.reader import Reader
from derive.notation.names import FAMILY, GREEK, Name
from derive.notation.printing.text import show_name
from derive.notation.scope import Family
from derive.notation.syntax import Kind, Node, symbol_name
from derive.terms import Term

_SAYS = {"rows": "row i of {}, as a column", "columns": "column i of {}", "row vectors": "row i of {}"}


def is_scalar(reader: Reader, key: str) -> bool:
    symbol, survey = reader.scope.symbols.get(key), reader.survey
    shape = survey.shapes.get(key, symbol.shape if symbol else None)
    if shape or key not in survey.bounded or Use.SQUARE in survey.uses[key]:
        return bool(shape and shape.is_scalar)
    return symbols.lookup(reader, key).is_scalar  # w > 0 may be said of a vector too


def _uses(reader: Reader, name: Name, stem: Name) -> set[Use]:
    """What is seen of vᵢ counts for vⱼ too."""
    members = {name.text, *(stem.labelled(index).text for index in reader.survey.indices)}
    return set().union(*(reader.survey.uses[member] for member in members))


def options(reader: Reader, name: Name, stem: Name) -> list[tuple[Family, float]]:
    survey = reader.survey
    small, capital = survey.key(stem), stem.capitalised.text
    if is_scalar(reader, small) or small in reader.sizes or f"{small}^2" in survey.variances:
        small += FAMILY
    lines = [(Family(capital, "rows"), 0.0), (Family(capital, "row vectors"), 2.0)]
    if stem.is_capital:
        return lines
    has_small, has_capital = (survey.is_known(key) or key in survey.mentioned for key in (small, capital))
    is_target = stem.letter in (*"bdertyz",)  # ‖yᵢ − xᵢᵀw‖ is written of numbers too
    looks_long = bool(_uses(reader, name, stem) & {Use.TRANSPOSED, Use.JOINED, *[Use.LONG] * (not is_target)})
    is_sample = stem.letter in ("x", "phi") and (has_capital or not (has_small or stem.labels))
    if looks_long or is_sample or (has_capital and not has_small and stem.letter not in GREEK):
        return [lines[0], (Family(small, "entries"), 1.5 if has_capital and not has_small else 1), *lines[1:]]
    may_be_long = has_capital or not has_small or stem.letter == "x"
    is_apart = has_small and not survey.is_known(small) and stem.letter in ("lambda", "sigma", "alpha")
    others = [(family, cost + (3 if survey.is_known(small) and not has_capital else 1)) for family, cost in lines]
    others = others if may_be_long else []
    return [(Family(small, "entries"), 0), *others, *[(Family(small + FAMILY, "entries"), 1.0)] * is_apart]


def is_diagonal(reader: Reader, key: str) -> bool:
    described = (clause.args[-1] for clause in reader.survey.given if symbol_name(clause.args[0]) == key)
    return any(words.kind is Kind.PROPERTY and "diagonal" in words.data for words in described)


def is_on_a_diagonal(reader: Reader, name: Name, stem: Name) -> bool:
    """Beside a diagonal D, a number dⱼ is Dⱼⱼ, unless there is a vector d."""
    survey, matrix = reader.survey, stem.capitalised.text
    if stem.is_capital or stem.text in reader.scope.families or not is_diagonal(reader, matrix):
        return False
    has_vector = stem.text in survey.mentioned or survey.is_known(stem.text)
    is_number = is_scalar(reader, stem.text) or stem.text in reader.sizes or f"{stem.text}^2" in survey.variances
    if (has_vector and not is_number) or _uses(reader, name, stem) & {Use.TRANSPOSED, Use.JOINED}:
        return False
    entry = Amendment(f"{show_name(stem.text + '_i')} is on the diagonal of {show_name(matrix)}", "", "convention")
    entry = entry._replace(move=f"write {show_name(matrix)}_{{ii}}")
    other = Amendment(f"it is no entry of {show_name(matrix)}", "rename it")
    return reader.doubt(("family", "diagonal", matrix), None, (True, entry), (False, other), reshapes=True)


def line_of(stem: Name, family: Family) -> Amendment:
    member, parent = show_name(f"{stem.text}_i"), show_name(family.parent)
    move = f"write {parent}_{{:,i}}" if family.part == "columns" else f"write {parent}_{{i,:}}^T"
    return Amendment(f"{member} is {_SAYS[family.part].format(parent)}", move, cost=1.2)


def rows_or_columns(reader: Reader, stem: Name, parent: Term) -> Family:
    """Samples are rows, and the vectors of a basis are columns."""
    key, is_sample = ("family", "lines", stem.text), stem.letter in ("x", "X", "phi")
    families = [Family(parent.data, "rows"), Family(parent.data, "columns")]
    if parent.data in reader.survey.bases and not is_sample:
        families.reverse()
    first, second = ((family, line_of(stem, family)) for family in families)
    is_declared = parent.data in {*reader.survey.shapes, *reader.scope.declared}
    is_design = parent.shape.rows.names in (("n",), ("N",), ("m",)) if is_declared else not parent.shape.is_square
    if not (is_sample and is_design):
        return reader.doubt(key, None, (first[0], first[1]._replace(licence="convention")), second, reshapes=True)
    family, answer = reader.choose(key, (first, 0), (second, second[1].cost))
    reader.note(answer.says)
    if family.part == "columns" and is_declared and parent.shape.cols.names not in (("n",), ("N",)):
        question = f"It fits only if {answer.says}; is a transpose missing? If not, {answer.move}."
        reader.gap(question, None, parent.data, spoils_proofs=True)
    return family


def strain(reader: Reader) -> float:
    """In Σuᵢvᵢᵀ = UVᵀ, rows would leave U and V square though nothing says that they are."""
    parents = {family.parent for family in reader.families.values()} - {*reader.survey.shapes, *reader.scope.declared}
    return sum(2 for name in parents if (symbol := reader.symbols.get(name)) and symbol.shape.is_square)


def is_unit_vector(reader: Reader, name: Name, stem: Name, *, is_bound: bool) -> bool:
    """e_i is the unit vector, unless it is a residual: a scalar, or in a sum such as Σxᵢeᵢ."""
    survey = reader.survey
    if stem.text != "e" or "e" in reader.scope.families or survey.is_known(name.text):
        return False
    if any(survey.name_of(clause.args[0]) in ("e_i", "e_j", name.text) for clause in survey.given):
        return False
    is_likely = not is_bound or bool(survey.uses[name.text] & {Use.TRANSPOSED, Use.AFTER_MATRIX, Use.JOINED})
    is_likely = is_likely and not survey.is_known("e") and "e" not in survey.mentioned
    is_unit = reader.choose(("family", "unit"), (is_likely, 0), (not is_likely, 0.8))
    reader.note("eᵢ is the unit vector" if is_unit else "")
    return is_unit


def is_fixed_unit_vector(reader: Reader, node: Node) -> bool:
    survey, key = reader.survey, node.data.text
    is_vector = bool(survey.uses[key] & {Use.TRANSPOSED, Use.AFTER_MATRIX})
    if key == "e_0" or not is_vector or "e" in survey.mentioned or survey.is_known(key) or key in survey.in_facts:
        return False
    symbol = Amendment("e with a number is any vector", "declare it", "stated")
    unit = Amendment("e with a number is a unit vector", "write \\mathbf{e}", "convention")
    return node.data.font == "bold" or reader.doubt("unit vectors", node.span, (False, symbol), (True, unit))
