"""A problem, a step and a refutation, told as a textbook tells them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from derive.exact import Value
from derive.notation import latex, unicode
from derive.proof.display.text import (
    Display,
    Math,
    Paragraph,
    Reference,
    Text,
    assignments,
    exact_value,
    formula,
    in_words,
    listed,
    membership,
    paragraph,
)
from derive.proof.step import Step, chain
from derive.terms import Op, Relation, Statement, Term, build
from derive.terms.binding import free_symbols, size_names
from derive.terms.statement import equal

if TYPE_CHECKING:
    from derive.proof.derivation import Derivation
    from derive.proof.optimisation import Optimisation
    from derive.proof.verdict import Verdict

Prose = list[Paragraph | Display]

_TITLES = {
    "rewrite": "A form to work with",
    "gradient": "Differentiate",
    "stationary": "Stationary points",
    "optimal": "A global optimum",
    "unique": "Uniqueness",
    "closed form": "The closed form",
}
_STANDING = {"proved": "Proved", "cited": "Cited, not proved", "conditional": "Rests on a citation"}


@dataclass(frozen=True)
class Passage:
    """One step: its reason leads into its formulas, and its conditions follow them."""

    number: int
    title: str
    reason: str
    display: Display
    conditions: Text
    verdict: str
    checked: str

    @property
    def standing(self) -> str:
        return _STANDING[self.verdict]


def passages(derivation: Derivation) -> list[Passage]:
    problems = derivation.problems
    known = {*derivation.scope.symbols.values(), *(name for p in problems for name in _names_in([p.objective]))}
    functions = {problem.named.data for problem in problems}
    told = []
    for place, step in enumerate(derivation.steps):
        sides = [side for statement in (*step.claims, *step.given) for side in statement.sides]
        calls = {name: call for name, call in _calls(sides, derivation).items() if name not in functions}
        names = [*calls.values(), *(name for name in step.definitions if name not in known)]
        symbols = [s for s in symbols_of(sides) if s not in known and not s.is_scalar]
        functions, known = functions | set(calls), known | set(symbols)
        told.append(passage(step, derivation.steps[:place], names, symbols))
    return told


def _calls(sides: Sequence[Term], derivation: Derivation) -> dict[str, Term]:
    """For each named function, its definition, or else the call with the plainest arguments."""
    calls = [node for side in sides for node in side.walk() if node.op is Op.NAMED and len(node.args) > 1]
    calls.sort(key=lambda call: any(argument.op is not Op.SYMBOL for argument in call.args[1:]))
    plainest = {name: next(call for call in calls if call.data == name) for name in (call.data for call in calls)}
    return {name: derivation.scope.definitions.get(name, call) for name, call in plainest.items()}


def passage(step: Step, earlier: Sequence[Step], names: Sequence[Term], symbols: Sequence[Term]) -> Passage:
    """`names` and `symbols` are those that the reader has not met."""
    where = [*((membership(symbol),) for symbol in symbols), *(_definition(name, earlier) for name in names)]
    conditions = _clauses(
        {"where": where, "if": hypotheses(step.given, earlier), "provided that": map(in_words, step.conditions)}
    )
    checked = f"{step.checked[:1].upper()}{step.checked[1:].rstrip('.')}."
    title = _TITLES.get(step.role, "")
    return Passage(step.number, title, step.reason, chains(step.claims), conditions, step.verdict, checked)


def chains(claims: Sequence[Statement]) -> Display:
    """Claims that share a side run on as one formula."""
    printed = (chain(claims, show, "\n").split("\n") for show in (latex, unicode))
    return Display(tuple(map(Math, *printed)))


def hypotheses(given: Sequence[Statement], earlier: Sequence[Step]) -> list[Text]:
    """Those that an earlier step displays are cited by its number."""
    told: list[Text] = []
    for hypothesis in given:
        whole = (s for s in earlier if hypothesis in s.claims and set(s.claims) <= set(given))
        gradients = (s for s in earlier if s.role == "gradient" and _says_zero(hypothesis, s.claims))
        if step := next(whole, None):
            told.append((Reference(step.number), " holds"))
        elif step := next(gradients, None):
            subject, verb = ("derivatives", "are") if len(step.claims) > 1 else ("derivative", "is")
            told.append((f"the {subject} in ", Reference(step.number), f" {verb} zero"))
        else:
            told.append(in_words(hypothesis))
    return list(dict.fromkeys(told))


def setting(derivation: Derivation) -> Prose:
    """The symbols, what is given of them, and the problems to be solved."""
    scope, prose = derivation.scope, Prose()
    if scope.symbols:
        shapes = listed((membership(symbol),) for symbol in scope.symbols.values())
        facts = (" Throughout, ", *listed(map(in_words, derivation.facts)), ".") if derivation.facts else ()
        prose.append(paragraph("Let ", *shapes, ".", *facts))
    if guessed := [(formula(symbol),) for name, symbol in scope.symbols.items() if name not in scope.declared]:
        noun, were = ("shapes", "were") if len(guessed) > 1 else ("shape", "was")
        prose.append(paragraph(f"The {noun} of ", *listed(guessed), f" {were} inferred from the formulas."))
    return prose + readings(scope.readings) + tasks(derivation.problems)


def readings(inferred: Sequence[str]) -> Prose:
    return [paragraph(f"Read as: {'; '.join(inferred)}.")] if inferred else []


def tasks(problems: Sequence[Optimisation]) -> Prose:
    prose = Prose()
    for place, problem in enumerate(problems):
        unknowns = listed((formula(unknown),) for unknown in problem.unknowns)
        prose.append(paragraph(f"We {'also ' * bool(place)}{problem.verb.lower()}, over ", *unknowns, ","))
        prose.append(Display((formula(equal(problem.named, problem.objective)),)))
        where = [_definition(name, ()) for name in _names_in([problem.objective])]
        if clauses := _clauses({"where": where, "subject to": map(in_words, problem.constraints)}):
            prose.append(Paragraph(clauses))
    return prose


def counterexample(verdict: Verdict) -> Prose:
    """The values at which a claim fails, and what differs there."""
    if verdict.counterexample is None or verdict.statement is None:
        return [paragraph(verdict.reason)]
    sides = [side for statement in (verdict.statement, *verdict.facts) for side in statement.sides]
    shown_by_shape = size_names(symbol for symbol in symbols_of(sides) if symbol.data in verdict.counterexample)
    written = {name for side in sides for node in side.walk() if node.op is Op.SIZE for name in node.data.names}
    values = {k: v for k, v in verdict.counterexample.items() if k in written or k not in shown_by_shape}
    outcomes, lead = verdict.sides, "For a counterexample, take"
    if shown_by_shape and all(verdict.counterexample.get(size) == 1 for size in shown_by_shape):
        values, outcomes = ({k: _as_number(v) for k, v in group.items()} for group in (values, outcomes))
        lead = "It already fails for single numbers. Take"
    outcome = listed((_label(label), exact_value(value)) for label, value in outcomes.items())
    start: Prose = [paragraph(lead), assignments(values)] if values else []
    return start + ([paragraph("Then ", *outcome, ".")] if outcome else [])


def symbols_of(terms: Iterable[Term]) -> list[Term]:
    return list(dict.fromkeys(s for term in terms for s in free_symbols(term) if s.op is Op.SYMBOL))


def _as_number(value: Value) -> Value:
    return _as_number(value[0]) if isinstance(value, list) and len(value) == 1 else value


def _label(label: str) -> str:
    return f"{label} is " if label.startswith(("a ", "the ")) else f"the {label} is "


def _names_in(terms: Iterable[Term]) -> list[Term]:
    return [node for term in terms for node in term.walk() if node.op is Op.NAMED and len(node.args) == 1]


def _definition(name: Term, earlier: Sequence[Step]) -> Text:
    body = name.args[0]
    step = next((s for s in earlier if s.role == "rewrite" and s.claims[-1].right == body), None)
    return (formula(name), " is the right side of ", Reference(step.number)) if step else (formula(equal(name, body)),)


def _says_zero(hypothesis: Statement, claims: Sequence[Statement]) -> bool:
    is_zero = hypothesis.relation is Relation.EQUAL and hypothesis.right == build.zero(hypothesis.right.shape)
    return is_zero and any(claim.right == hypothesis.left for claim in claims)


def _clauses(by_lead: dict[str, Iterable[Text]]) -> Text:
    """where a and b; if c."""

    def parts() -> Iterator[Text]:
        for lead, items in by_lead.items():
            if joined := listed(items):
                yield (f"{lead} ", *joined, "; ")

    text = [part for clause in parts() for part in clause]
    return (*text[:-1], ".") if text else ()
