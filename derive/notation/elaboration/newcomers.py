"""A symbol that nothing explains, on one side of a claim, may have a meaning by custom: Σ_y, ρ or λ_min."""

from derive.notation.elaboration.kinship import is_unexplained
from derive.notation.elaboration.naming import SIZE_LETTERS
from derive.notation.elaboration.reader import Reader, is_matrix
from derive.notation.elaboration.survey import MOMENTS
from derive.notation.names import SQUARED, Name
from derive.notation.printing.text import show_name
from derive.notation.syntax import Kind, Node, links, symbol_name, unscripted, unsigned


def find_gaps(reader: Reader) -> None:
    """Read as arbitrary, such a symbol makes any claim false. That answers a question which nobody asked."""
    for left, _, right in (link for clause in reader.survey.claims for link in links(clause)):
        for side, other in ((left, right), (right, left)):
            opposite = set(other.names())
            for name in (each for each in dict.fromkeys(_plain_names(side)) if each not in opposite):
                if _is_new(reader, name) and _may_be_customary(reader, name, side, other, is_result=side is right):
                    reader.ask_what(name.text, side.span)
                elif _is_a_measure(reader, name, other):
                    question = f"What is {show_name(name.text)}? Tie it to the rest by an equation, or rename it."
                    reader.gap(question, side.span)
                elif (family := reader.families.get(name.letter)) and _is_a_spectrum(reader, name, other):
                    reader.ask_what(family.parent, side.span)
    if any(map(_is_features_and_one, reader.survey.nodes)) and "X" in reader.symbols.keys() - reader.survey.shapes:
        reader.gap("Has X a column for an intercept? Declare its shape.", None, "X")


def _plain_names(node: Node) -> list[Name]:
    """A derivative, an optimum or a moment may be free of a symbol that it holds."""
    if node.kind in (Kind.DERIVATIVE, Kind.OPTIMUM) or (node.kind is Kind.FUNCTION and node.data in MOMENTS):
        return []
    return [node.data] if node.kind is Kind.NAME else [name for part in node.args for name in _plain_names(part)]


def _is_new(reader: Reader, name: Name) -> bool:
    is_free = name.text in reader.symbols or name.text + SQUARED in reader.symbols
    return is_free and name.text not in {*SIZE_LETTERS} and is_unexplained(reader, name)


def _may_be_customary(reader: Reader, name: Name, side: Node, other: Node, *, is_result: bool) -> bool:
    if any(not label.isdigit() or len(label) > 1 for label in name.labels):
        return True
    is_summand = side.kind is Kind.ADD and name.text in (symbol_name(unsigned(each)) for each in side.args)
    if is_summand and name.text in ("c", "C") and reader.symbols[name.text].is_scalar and other.names():
        return True  # whatever is constant
    if symbol_name(unscripted(side)) == name.text:
        return bool(other.args) or (other.kind is Kind.NAME and other.data.text in reader.survey.in_facts)
    numbers = {key for key, symbol in reader.symbols.items() if symbol.is_scalar}
    return is_result and name.text in numbers and (reader.survey.has_moments or len(numbers) < len(reader.symbols))


def _is_a_measure(reader: Reader, name: Name, other: Node) -> bool:
    """λ₁ opposite a matrix, or σ and ρ opposite a moment. A sign that is given does not make them arbitrary."""
    survey = reader.survey
    tied = {*survey.related, *survey.valued, *survey.definitions, *reader.scope.symbols, *survey.variables}
    if name.text in tied or (name.letter in reader.families and name.letter in tied):
        return False
    if any(node.kind is Kind.FUNCTION and node.data in MOMENTS for node in other.walk()):
        return name.letter in ("sigma", "Sigma", "rho") and name.text in survey.in_facts
    is_spectral = name.letter in ("lambda", "sigma") and bool(name.labels) and name.text not in survey.shapes
    return is_spectral and any(map(is_matrix, reader.symbols.values()))


def _is_a_spectrum(reader: Reader, name: Name, other: Node) -> bool:
    """The λᵢ of tr A = Σλᵢ."""
    elsewhere = {each.letter for names in (other.names(), *reader.survey.facts) for each in names}
    is_spectral = name.letter in ("lambda", "sigma", "mu", "s", "d") and name.letter not in elsewhere
    return is_spectral and not reader.survey.is_known(reader.families[name.letter].parent)


def _is_features_and_one(node: Node) -> bool:
    """p + 1, or n − p − 1."""
    summands = [unsigned(each) for each in node.args if node.kind is Kind.ADD]
    return any(each.is_number(1) for each in summands) and not {*"pkd"}.isdisjoint(map(symbol_name, summands))
