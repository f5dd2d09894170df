"""A given on xₖ may be meant for every k, and so for xₖ₊₁, xₛ and x₀ too. Their names alone do not tie them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice, product

from derive.notation.choices import Amendment
from derive.notation.elaboration.reader import Reader
from derive.notation.names import Name
from derive.notation.printing.text import show_name
from derive.notation.times import Shift, running_letters
from derive.terms import Statement, Term, build
from derive.terms.binding import substitute, unfold
from derive.terms.existence import symbols_in

_MOST_FACTS = 24


def _shifts(keys: Sequence[str], present: set[str]) -> Iterator[tuple[Shift, str]]:
    """Each shift that takes one of these names to another that is present, with that name."""
    letters = sorted({letter for key in present for letter in running_letters(key)})
    for old, new, offset in product(
        sorted({c for key in keys for c in running_letters(key)}), [*letters, ""], range(-2, 4)
    ):
        shift = Shift(old, new, offset)
        yield from islice(((shift, key) for key in keys if shift(key) != key and shift(key) in present), 1)


def _may_be_random(reader: Reader) -> bool:
    """Beside moments, xₖ₋₁ is no constant if xₖ is random. A line of notes comes with all that is random in it."""
    return reader.survey.has_moments and not reader.scope.is_from_prose


def of_definitions(reader: Reader) -> None:
    survey = reader.survey
    for key in survey.definitions:
        for shift, _ in _shifts([key], survey.mentioned - survey.definitions.keys()):
            reader.gap(_question(key, shift(key)), None, shift(key), spoils_proofs=_may_be_random(reader))


def _of_recurrences(reader: Reader) -> None:
    """xₖ₊₁ = Axₖ may tie x₃ to x₀ through members that nobody wrote."""
    for names in reader.survey.facts:
        running = {name for name in names if running_letters(name.text)}
        for stem in (stem for stem, count in Counter(name[:2] for name in running).items() if count > 1):
            stated = min(name.text for name in running if name[:2] == stem)
            for other in (Name.of(key) for key in reader.symbols):
                if other[:2] == stem and other.labels and other.text not in {name.text for name in names}:
                    reader.gap(_question(stated, other.text), None, other.text)


def _is_next_step(reader: Reader, key: str, shifted: str) -> bool:
    """Whether a given says how the one comes from the other, and each has a law or an equation of its own."""
    is_linked = any({key, shifted} <= {name.text for name in names} for names in reader.survey.facts)
    return is_linked and {key, shifted} <= reader.survey.tied


def at_other_times(reader: Reader, facts: Sequence[Statement]) -> list[Statement]:
    """The facts that one reading adds. Beside moments, and for a definition, no reading is tried: it is a gap."""
    present, added = {*reader.symbols, *reader.definitions}, dict[Statement, None]()
    of_definitions(reader)
    _of_recurrences(reader)
    example = ("", "")
    for fact in facts:
        symbols = {symbol.data: symbol for symbol in symbols_in(fact)}
        for shift, key in _shifts(list(symbols), present):
            if reader.survey.has_moments and _is_next_step(reader, key, shift(key)):
                reader.gap(_question(key, shift(key)), None, shift(key))
                continue
            moved: dict[Term, Term] = {each: build.symbol(shift(name), *each.shape) for name, each in symbols.items()}
            shifted = fact.map(unfold).map(partial(substitute, values=moved))
            is_apart = any(reader.symbols.get(each.data, each) != each for each in moved.values())  # as inferred
            if is_apart or shift.old in symbols:  # in aₙ = 2ⁿ, the n would have to move too
                reader.gap(_question(key, shift(key)), None, shift(key), spoils_proofs=_may_be_random(reader))
            elif shifted not in facts:
                added[shifted], example = None, example if added else (key, shift(key))
        if len(added) > _MOST_FACTS:
            break
    if not added:
        return []
    if reader.survey.has_moments:
        reader.gap(_question(*example), None, *example, spoils_proofs=_may_be_random(reader))
        return []
    stated, other = map(show_name, example)
    alone = Amendment(f"what is given of {stated} holds of it alone", "rename one", "stated")
    always = Amendment(f"it holds of {other} too", f"give it of {other}")
    return reader.doubt("shifts", None, ([], alone), (list(added), always))


def _question(stated: str, other: str) -> str:
    asked = f"Does what is given of {show_name(stated)} hold of {show_name(other)} too?"
    return f"{asked} If so, give it of the whole vector; if not, rename one."
