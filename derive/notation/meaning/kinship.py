"""One name is one object. Where x, xᵢ, xₜ, x̄ and X were read as unrelated, a gap says so."""

import re

from derive.notation.meaning.evidence import Use
from derive.notation.meaning.reader import Reader, is_column, is_matrix
from derive.notation.names import FAMILY, Name
from derive.notation.printing.text import show_name
from derive.notation.scope import Family
from derive.terms import Term

_RUNNING = re.compile("[ijklmnst]([-+][0-9])?")
_PLACE = re.compile("[a-z]([-+][0-9])?|[0-9]+")
_PAIR = re.compile("[a-z],?[a-z]")


def find_gaps(reader: Reader) -> None:
    """A symbol that was read as a constant may be random through its kin, so beside moments a proof is spoilt too."""
    is_random = reader.survey.has_moments
    for key, symbol in reader.symbols.items():
        if question := _of_a_symbol(reader, Name.of(key), symbol):
            reader.gap(question, None, key, spoils_proofs=is_random)
    for stem, family in reader.families.items():
        if question := _of_a_family(reader, Name.of(stem), family):
            reader.gap(question, None, family.parent, spoils_proofs=is_random)
        transposed = (Use.TRANSPOSED in reader.survey.uses.get(f"{stem}_{i}", ()) for i in reader.survey.indices)
        if family.part == "entries" and not _is_there(reader, family.parent) and any(transposed):
            member = show_name(f"{stem}_i")
            question = f"{member} is written as a vector, and fits only as a number; is a transpose missing?"
            reader.gap(question, None, family.parent, spoils_proofs=True)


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
    if name.text in survey.in_facts or name.text in reader.scope.symbols or name.text in survey.variables:
        return ""
    label, stem = name.labels[-1] if name.labels else "", _stem(name)
    if _PLACE.fullmatch(label):
        for stated in (each for names in survey.facts for each in names if each.labels):
            if _stem(stated).text == stem.text and _RUNNING.fullmatch(stated.labels[-1]):
                asked = f"Does what is given of {show_name(stated.text)} hold of {shown} too?"
                return f"{asked} If so, give it of {shown}, or of the whole vector; if not, rename one."
    if name.text in survey.shapes:
        return ""
    whole = reader.symbols.get(stem.capitalised.text if _PAIR.fullmatch(label) else stem.text) if label else None
    is_entry = len(label) == 1 and label.isalpha() and symbol.is_scalar
    if whole and (is_matrix(whole) if _PAIR.fullmatch(label) else is_entry and is_column(whole)):
        return f"Is {shown} a part of {show_name(whole.data)}? Use the indices i and j for that, or declare {shown}."
    if {"hat", "bar"} & {*name.marks} and not any(stem in survey.in_facts for stem in _members(reader, name)):
        return f"What is {shown}? Define it with :=, or declare its shape if it is arbitrary."
    return ""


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
