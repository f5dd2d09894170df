"""One name is one object. Where x, xᵢ, xₜ, x̄ and X were read as unrelated, a gap says so."""

import re

from derive.notation.comparisons import free_letters, omitted_by
from derive.notation.elaboration.evidence import Use
from derive.notation.elaboration.reader import Reader, is_column, is_matrix
from derive.notation.names import FAMILY, GREEK, Name
from derive.notation.printing.text import show_name
from derive.notation.scope import Family
from derive.notation.syntax import Kind, Node, symbol_name
from derive.terms import Op, Term
from derive.terms.binding import free_symbols

_DOTS = ("dot", "ddot")
_PLACE = re.compile("[a-z]([-+][0-9])?|[1-9][0-9]*")
_BY_CUSTOM = {"iota": "a vector of ones? Write \\mathbf{1} for that."}
_BY_CUSTOM |= dict.fromkeys("ij", "the imaginary unit? Complex numbers are outside the notation.")
_PAIR = re.compile("[a-z],?[a-z]")


def find_gaps(reader: Reader) -> None:
    """A symbol that was read as a constant may be random through its kin, so beside moments a proof is spoilt too."""
    is_random = reader.survey.has_moments
    for key, symbol in reader.symbols.items():
        if question := _of_a_symbol(reader, Name.of(key), symbol):
            reader.gap(question, None, key, spoils_proofs=is_random)
    for key, term in (*reader.symbols.items(), *reader.definitions.items()):
        if whole := _may_be_a_part_of(reader, Name.of(key), term):
            question = f"Is {show_name(key)} a part of {show_name(whole)}? It was read as unrelated; tie them with =."
            reader.gap(question, None, whole)
    for clause in reader.survey.given:
        if clause.data[0].text == "=" and _picks_a_place(*clause.args[:2]):
            question = "Is the index in this given one place, or any? For one place use k, with k ∈ ℕ."
            reader.gap(question, clause.span, spoils_proofs=True)
    if is_random:
        _find_joint_laws(reader)
    for stem, family in reader.families.items():
        if question := _of_a_family(reader, Name.of(stem), family):
            reader.gap(question, None, family.parent, spoils_proofs=is_random)
        signs = {Use.TRANSPOSED, Use.LONG} if stem == "x" else {Use.TRANSPOSED}  # ‖yᵢ − ŷᵢ‖ is written of numbers too
        transposed = (signs & reader.survey.uses[f"{stem}_{i}"] for i in reader.survey.indices)
        if family.part == "entries" and not _is_there(reader, family.parent) and any(transposed):
            member = show_name(f"{stem}_i")
            question = f"{member} is written as a vector, and fits only as a number; is a transpose missing?"
            reader.gap(question, None, family.parent, spoils_proofs=True)


def _may_be_a_part_of(reader: Reader, name: Name, term: Term) -> str:
    """The Q of an undeclared vector q₁, or the p of a number p₁ that has a range or a definition of its own."""
    survey, stem = reader.survey, _stem(name)
    if not re.fullmatch("[1-9]{1,2}|n", name.labels[-1] if name.labels else ""):
        return ""
    is_entry = term.is_scalar and (name.text in survey.in_facts or survey.is_defined(name.text))
    is_line = is_column(term) and not (survey.is_known(name.text) or name.text in survey.in_facts)
    is_single = is_entry and len(name.labels[-1]) == 1
    whole = reader.symbols.get(stem.text if is_single else stem.capitalised.text) if is_entry or is_line else None
    return whole.data if whole and (is_column(whole) if is_single else is_matrix(whole)) else ""


def _picks_a_place(*sides: Node) -> bool:
    """As in |xⱼ| = maxᵢ |xᵢ|, where only one side has j."""
    return any(_is_extreme(side) and free_letters(other) - free_letters(side) for side, other in (sides, sides[::-1]))


def _is_extreme(node: Node) -> bool:
    is_largest = node.kind is Kind.NORM and bool(re.search(r"(infty|∞)}?$", node.text))
    return is_largest or (node.kind is Kind.GATHERED and node.data in ("max", "min"))


def _find_joint_laws(reader: Reader) -> None:
    """Separate laws are read as independent. But β̂ is made from the data, and Σ₁₁ is a block of a joint covariance."""
    survey = reader.survey
    laws = [clause for clause in survey.given if clause.data[0].text == "~"]
    subjects = {name for law in laws for name in law.args[0].names()[:1]}
    for moment in (clause.args[-1] for clause in survey.given if clause.args[0].kind is Kind.NAME):
        is_cross = moment.kind is Kind.FUNCTION and moment.data in ("Cov", "E") and len(moment.names()) == 2
        if is_cross and len(subjects & {*moment.names()}) == 2:
            question = f"Is {moment.text} left open? Then write it on the left, so that it withdraws independence."
            reader.gap(question, moment.span, *(name.text for name in moment.names()), spoils_proofs=True)
    for key in sorted(survey.in_facts - survey.related - survey.in_formulas) if laws else ():
        name = Name.of(key)
        if name.letter == "rho" or (name.letter == "sigma" and name.labels):
            question = f"What is {show_name(key)} a moment of? Nothing uses it; give it as Var(x) or Cov(x, y)."
            reader.gap(question, None, spoils_proofs=True)
    for law in laws if len(laws) > 1 else ():
        drawn, spread = law.args[0].names(), [name for each in law.args[1].args[-1:] for name in each.names()]
        is_block = any(re.fullmatch(r"(.),?\1", label) for name in spread for label in name.labels)
        is_part = any(_is_part_of_the_data(law, other) for other in laws)
        if drawn and (is_block or is_part or {"hat", "bar"} & {*drawn[0].marks}):
            question = f"Is {law.args[0].text} independent of the rest? Give the joint distribution, or define it."
            reader.gap(question, law.span, drawn[0].text, spoils_proofs=True)


def _is_part_of_the_data(law: Node, data: Node) -> bool:
    """The noise ε or the signal f, beside a law of y that does not mention it."""
    name = symbol_name(law.args[0])
    return name in ("epsilon", "f") and symbol_name(data.args[0]) == "y" and Name(name) not in data.names()


def _is_there(reader: Reader, key: str) -> bool:
    return key in reader.survey.mentioned or reader.survey.is_known(key)


def _are_tied(reader: Reader, *keys: str) -> bool:
    """Whether one given speaks of them all, whole or by their entries."""
    spellings = ({text for name in names for text in (name.text, _stem(name).text)} for names in reader.survey.facts)
    return any(spelled.issuperset(keys) for spelled in spellings)


def _stem(name: Name) -> Name:
    return name._replace(labels=name.labels[:-1])


def _of_a_symbol(reader: Reader, name: Name, symbol: Term) -> str:
    survey, shown = reader.survey, show_name(name.text)
    plain = name._replace(marks=tuple(mark for mark in name.marks if mark not in _DOTS))
    if plain != name and plain.text in survey.in_facts:
        return f"Is {shown} the derivative of {show_name(plain.text)}? It was read as unrelated; give its equation too."
    label, stem = name.labels[-1] if name.labels else "", _stem(name)
    if stem.text == "e" and label.isdigit() and is_column(symbol) and name.text not in {*survey.tied, *survey.shapes}:
        is_tried = "unit vectors" in reader.doubts and survey.shapes  # else that reading may find no length
        return (
            "" if is_tried else f"Is {shown} a unit vector? Write \\mathbf{{e}}_{label} for that, or declare {shown}."
        )
    if omitted_by(name) and name.text not in {*survey.shapes, *survey.valued, *reader.scope.declared}:
        return f"What is {shown}? Define it with :=, as by a sum over j ≠ i, or declare its shape if it is arbitrary."
    is_idle = name.text in survey.in_facts - survey.in_formulas - survey.shapes.keys()
    is_loose = is_idle or is_unexplained(reader, name) or (label.isdigit() and name.text not in survey.related)
    if stem.text in reader.families and _PLACE.fullmatch(label) and is_loose:
        return f"Is {shown} one of the {show_name(stem.text + '_i')}? Use the indices i and j for that, or declare it."
    if is_idle and name.text in reader.families and reader.families[name.text].parent != name.text and symbol.is_scalar:
        return f"Is what is given of {shown} meant of each entry? Give it of {show_name(name.text + '_i')}."
    is_split = stem.text in reader.symbols and name.text not in {*survey.shapes, *reader.scope.declared}
    if len(label) == 2 and {*label} <= {*"ijkl"} and is_matrix(symbol) and (is_split or is_unexplained(reader, name)):
        return f"Is {shown} an entry? Declare the shape of {show_name(stem.text)}, or of {shown} if it is a matrix."
    if subject := _named_after_an_equation(reader, name):
        return f"Is {shown} a mean or a covariance of {show_name(subject)}? Define it with :=, or rename it."
    if not is_unexplained(reader, name):
        return ""
    if name.text in _BY_CUSTOM:
        return f"Is {shown} {_BY_CUSTOM[name.text]} Declare {shown} if it is a symbol."
    whole = reader.symbols.get(stem.capitalised.text if _PAIR.fullmatch(label) else stem.text) if label else None
    is_entry = len(label) == 1 and label.isalpha() and symbol.is_scalar
    if whole and (is_matrix(whole) if _PAIR.fullmatch(label) else is_entry and is_column(whole)):
        return f"Is {shown} a part of {show_name(whole.data)}? Use the indices i and j for that, or declare {shown}."
    if {"hat", "bar"} & {*name.marks} or (name.marks == ("tilde",) and name.letter in reader.symbols):
        return f"What is {shown}? Define it with :=, or declare its shape if it is arbitrary."
    return ""


def _named_after_an_equation(reader: Reader, name: Name) -> str:
    """The y of C_y or ȳ, where only y = Ax is given, and nothing ties the claim to that."""
    survey = reader.survey
    if name.text not in survey.in_formulas - survey.related:
        return ""
    subjects = {name.letter} if "bar" in name.marks else {*name.labels[-1]} if name.labels else set()
    return min(subjects & survey.valued - survey.in_formulas, default="") if len(subjects) == 1 else ""


def is_unexplained(reader: Reader, name: Name) -> bool:
    """No given speaks of it, and nothing varies it."""
    survey = reader.survey
    known = {*survey.in_facts, *reader.scope.symbols, *survey.variables, *survey.shapes}
    return known.isdisjoint([name.text, *_members(reader, name)])


def check_variables(reader: Reader, function: Term, *variables: Term) -> None:
    """A symbol is a constant, but its name may say that it changes with a variable: w_{2:p}, K_θ, ŷ or ẋ."""
    if reader.is_draft:
        return
    symbols = [each for each in free_symbols(function) if each.op is Op.SYMBOL and each not in variables]
    for variable in (each for each in variables if each.op is Op.SYMBOL):
        for gap in (gap for gap in reader.scope.gaps if gap.limits_range and variable.data in gap.symbols):
            reader.gap(gap.question, variable.span, variable.data, spoils_proofs=True)
        is_idle = variable.is_scalar and variable not in free_symbols(function)
        is_time = variable.data == "t" and any({*_DOTS} & {*Name.of(key).marks} for key in reader.survey.mentioned)
        for symbol in symbols:
            is_constant = symbol.data in reader.survey.shapes and not is_time and variable.data != "t"
            if (is_idle and not is_constant) or is_time or _is_named_after(reader, symbol, variable):
                name = show_name(symbol.data)
                move = "If so, define it with :=; if not, declare its shape."
                question = f"Does {name} change with {show_name(variable.data)}? {move}"
                reader.gap(question, function.span, symbol.data, spoils_proofs=True)


def _is_named_after(reader: Reader, symbol: Term, variable: Term) -> bool:
    """One of the same letter and shape, such as w₀ or ŵ, is another point. β₀ is an intercept."""
    name, own = Name.of(symbol.data), Name.of(variable.data)
    if not is_unexplained(reader, name):
        return False
    if name.letter != own.letter:
        is_fitted = name.marks == ("hat",) and name.letter in ("y", "Y", "p", "r", "e")
        is_listed = any("," in label and own.text.replace("_", "") in label.split(",") for label in name.labels)
        return is_fitted or (own.text in GREEK and own.text in name.labels and name.is_capital) or is_listed
    is_range = any(":" in label or label.startswith("-") for label in name.labels)
    is_part = bool(name.labels) and not own.labels and name.labels != ("0",) and symbol.shape != variable.shape
    return is_range or is_part or ("bar" in name.marks and own.text in reader.families)


def _members(reader: Reader, name: Name) -> list[str]:
    return [name.labelled(index).text for index in reader.survey.indices]


def _of_a_family(reader: Reader, stem: Name, family: Family) -> str:
    """The parent was made up, though the letter is there in its other case."""
    is_entries = family.part == "entries"
    other = stem.capitalised.text if is_entries else stem.text
    if _is_there(reader, family.parent.removesuffix(FAMILY)) or not _is_there(reader, other):
        return ""
    is_long = any(Use.TRANSPOSED in reader.survey.uses.get(member, ()) for member in _members(reader, stem))
    if _are_tied(reader, stem.text, other) if is_entries else is_long and other not in reader.survey.tied:
        return ""
    member = show_name(f"{stem.text}_i")
    return f"Is {member} a part of {show_name(other)}? It was read as unrelated; say how they are tied, or rename one."
