"""A proof written out as plain data, in the form that `derive.kernel.check` and `derive.kernel.values` describe."""

from collections.abc import Iterable
from typing import Any

from derive.kernel.letters import OutOfBudget
from derive.kernel.polynomial import Letter, Polynomial, Word
from derive.kernel.values import subterms
from derive.prover.search.inferences import (
    Applied,
    Cases,
    Combined,
    Congruent,
    Derived,
    Given,
    Inference,
    Outline,
    Picked,
    Summed,
    in_order,
)
from derive.rules.sequent import Sequent
from derive.rules.table import REFORMULATIONS, RULES
from derive.terms import Op, Size, Term
from derive.terms.existence import indices_in

Certificate = dict[str, Any]
_NAMES = {rule: name for table in (RULES, REFORMULATIONS) for name, rule in table.items()}


def certificate_of(outline: Outline, *, is_full: bool = False) -> Certificate:
    """A full one has every letter that the search made, and not only those that its steps show."""
    if not isinstance(outline, Derived):
        return {
            "rule": _NAMES[outline.rule],
            "parts": [certificate_of(part, is_full=is_full) for part in outline.parts],
        }
    steps = in_order(outline.step)
    writer = _Writer(outline.sequent, steps, outline.algebra.made if is_full else [])
    return {"letters": list(map(writer.letter, writer.places)), "steps": list(map(writer.step, steps))}


def _size(size: Size) -> list[Any]:
    return [size.constant, *([k, *names] for names, k in size.multiples)]


def _values_in(step: Inference) -> Iterable[Polynomial]:
    match step:
        case Given(_, _, indices):
            return step.value, *indices.values()
        case Combined(_, rows):
            return step.value, *(factor for row in rows for factor in (row.left, row.right))
        case Applied(_, _, _, values):
            return step.value, *(value for value in values.values() if isinstance(value, Polynomial))
        case Cases(_, _, other) | Picked(_, other):
            return step.value, other
    return [step.value]


class _Writer:
    def __init__(self, sequent: Sequent, steps: list[Inference], also: list[Letter]) -> None:
        self.sequent, self.numbers = sequent, {step: number for number, step in enumerate(steps)}
        pending = [letter for step in steps for value in _values_in(step) for letter in value.letters]
        pending += also
        pending += [step.index for step in steps if isinstance(step, Summed)]
        pending += [step.letter for step in steps if isinstance(step, Congruent)]
        letters: set[Letter] = set()
        while pending:
            if (letter := pending.pop()) not in letters:
                letters.add(letter)
                pending += [inner for arg in letter.args for inner in arg.letters]
                pending += [letter.data] if letter.op is Op.SUM else []
        # The normal form depends on the order of the letters, so the kernel must make them in the same one.
        self.places = {letter: place for place, letter in enumerate(sorted(letters))}

    def letter(self, letter: Letter) -> dict[str, Any]:
        op = letter.op.name.lower() if isinstance(letter.op, Op) else letter.op.name
        sizes, data = [], letter.data
        if isinstance(data, Term):
            op, data = "subterm", subterms(self.sequent).index(data)
        elif letter.op is Op.SUM:
            data = self.places[data]
        elif letter.op is Op.APPLIED:
            data = [data[0], list(data[1])]
        elif letter.op is Op.BLOCK:
            *sizes, data = data
        elif isinstance(data, Size):
            sizes, data = [letter.shape.rows, data], None
        elif letter.op in (Op.SYMBOL, Op.ONES, Op.UNIT):
            sizes = list(letter.shape[: 2 if letter.op is Op.SYMBOL else 1])
        described = {"sizes": list(map(_size, sizes)), "args": list(map(self.value, letter.args)), "data": data}
        return {"op": op} | {field: each for field, each in described.items() if each not in (None, [])}

    def value(self, value: Polynomial) -> list[Any]:
        if value.is_too_long:
            raise OutOfBudget
        monomials = [[str(c), self._word(m.word), *(self._word(atom.word) for atom in m.atoms)] for m, c in value]
        return [*map(_size, value.shape), monomials]

    def _word(self, word: Word) -> list[int]:
        return [2 * self.places[min(letter, letter.T)] + letter.is_transpose for letter in word]

    def step(self, step: Inference) -> dict[str, Any]:
        sources = [self.numbers[source] for source in step.sources]
        return self._reason(step) | ({"from": sources} if sources else {})

    def _reason(self, step: Inference) -> dict[str, Any]:
        by = {"by": type(step).__name__.lower()}
        match step:
            case Given(_, statement, indices):
                place = list(self.sequent.hypotheses).index(statement)
                return by | {"hypothesis": place, "indices": [self.value(indices[i]) for i in indices_in(statement)]}
            case Combined(_, rows) if step.sources:
                return by | {"rows": [[self.value(r.left * r.factor), r.op, self.value(r.right)] for r in rows]}
            case Applied(_, _, rule, values):
                sizes = {name: _size(each) for name, each in values.items() if isinstance(each, Size)}
                matrices = {name: self.value(each) for name, each in values.items() if isinstance(each, Polynomial)}
                return by | {"rule": _NAMES[rule], "sizes": sizes, "values": matrices}
            case Congruent(_, _, letter):
                return by | {"letter": self.places[letter]}
            case Summed(_, _, index, as_diagonal):
                return by | {"index": self.places[index], "as_diagonal": as_diagonal}
            case Picked(_, whole):
                return by | {"whole": self.value(whole)}
            case Cases(_, _, scalar):
                return by | {"scalar": self.value(scalar)}
        by = {"by": "evident"} if type(step) in (Inference, Combined) else by
        return by | {"is": step.fact.kind.name.lower(), "value": self.value(step.value)}
