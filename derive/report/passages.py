"""A problem and its steps, told as a textbook tells them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from derive.notation import describe, latex, unicode
from derive.report.account import Account, DerivationAccount, ProblemAccount, chain
from derive.report.symbols import definition, names_in, symbols_of
from derive.report.text import (
    Display,
    Math,
    Prose,
    Reference,
    Text,
    formula,
    in_words,
    listed,
    membership,
    paragraph,
)
from derive.terms import Op, Relation, Statement, Term, build

_TITLES = {
    "rewrite": "A form to work with",
    "gradient": "The gradient",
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


def passages(derivation: DerivationAccount) -> list[Passage]:
    problems = derivation.problems
    known = {*derivation.scope.symbols.values(), *(name for p in problems for name in names_in(p.named.args[:1]))}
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


def _calls(sides: Sequence[Term], derivation: DerivationAccount) -> dict[str, Term]:
    """For each named function, its definition, or else the call with the plainest arguments."""
    calls = [node for side in sides for node in side.walk() if node.op is Op.NAMED and len(node.args) > 1]
    calls.sort(key=lambda call: any(argument.op is not Op.SYMBOL for argument in call.args[1:]))
    plainest = {name: next(call for call in calls if call.data == name) for name in (call.data for call in calls)}
    return {name: derivation.scope.definitions.get(name, call) for name, call in plainest.items()}


def passage(step: Account, earlier: Sequence[Account], names: Sequence[Term], symbols: Sequence[Term]) -> Passage:
    """`names` and `symbols` are those that the reader has not met."""
    where = [*((membership(symbol),) for symbol in symbols), *(_definition(name, earlier) for name in names)]
    conditions = _conditions(hypotheses(step.given, earlier), map(in_words, step.conditions), where)
    is_scalar = step.role == "gradient" and all(claim.left.is_scalar for claim in step.claims)
    title = "The derivative" if is_scalar else _TITLES.get(step.role, "")
    return Passage(step.number, title, step.reason, chains(step.claims), conditions, step.verdict, checked(step))


def checked(step: Account, method: str = "") -> str:
    """It follows the step's standing, so it does not say that again."""
    is_cited = step.verdict == "cited"
    told = (
        [f"from {step.source}", f"it holds in {step.trials} exact trials"]
        if is_cited
        else step.checks("Checked", method)
    )
    return " ".join(f"{sentence[:1].upper()}{sentence[1:]}." for sentence in told)


def _conditions(given: Iterable[Text], needed: Iterable[Text], where: Iterable[Text]) -> Text:
    """if a and b, provided that c. Here d."""
    given_text, needed_text, where_text = listed(given), listed(needed), listed(where)
    text: Text = ("if ", *given_text) if given_text else ()
    if needed_text:
        text += (", provided that " if text else "provided that ", *needed_text)
    if where_text:
        text += (". Here " if text else "where ", *where_text)
    return (*text, ".") if text else ()


def chains(claims: Sequence[Statement]) -> Display:
    """Claims that share a side run on as one formula."""
    printed = (chain(claims, show, "\n").split("\n") for show in (latex, unicode))
    return Display(tuple(map(Math, *printed)))


def hypotheses(given: Sequence[Statement], earlier: Sequence[Account]) -> list[Text]:
    """Those that an earlier step displays are cited by its number, unless words say them better."""
    cited: list[Account] = []
    told: list[Text] = []
    for hypothesis in given:
        whole = (s for s in earlier if hypothesis in s.claims and set(s.claims) <= set(given))
        gradients = (s for s in reversed(earlier) if s.role == "gradient" and _says_zero(hypothesis, s.claims))
        if describe(hypothesis) == unicode(hypothesis) and (step := next(whole, None)):
            cited.append(step)
        elif step := next(gradients, None):
            subject, verb = ("derivatives", "are") if len(step.claims) > 1 else ("derivative", "is")
            told.append((f"the {subject} in ", Reference(step.number), f" {verb} zero"))
        else:
            told.append(in_words(hypothesis))
    numbers = sorted({step.number for step in cited})
    holding = (*listed((Reference(number),) for number in numbers), " hold" if len(numbers) > 1 else " holds")
    return list(dict.fromkeys([holding, *told] if numbers else told))


def setting(derivation: DerivationAccount) -> Prose:
    """The symbols, what is given of them, and the problems to be solved."""
    scope, prose = derivation.scope, Prose()
    if scope.symbols:
        shapes = listed((membership(symbol),) for symbol in scope.symbols.values())
        facts = (" Throughout, ", *listed(map(in_words, scope.facts)), ".") if scope.facts else ()
        prose.append(paragraph("Let ", *shapes, ".", *facts))
    if guessed := [(formula(symbol),) for name, symbol in scope.symbols.items() if name not in scope.declared]:
        noun, were = ("shapes", "were") if len(guessed) > 1 else ("shape", "was")
        prose.append(paragraph(f"The {noun} of ", *listed(guessed), f" {were} inferred from the formulas."))
    return prose + readings([note.says for note in scope.notes]) + _tasks(derivation.problems)


def readings(inferred: Sequence[str]) -> Prose:
    return [paragraph(f"Notation: {'; '.join(inferred)}.")] if inferred else []


def definitions(names: Iterable[Term]) -> Prose:
    """What follows a display that uses these names."""
    where = listed(_definition(name, ()) for name in names)
    return [paragraph("where ", *where, ".")] if where else []


def _tasks(problems: Sequence[ProblemAccount]) -> Prose:
    prose, known = Prose(), set[Term]()
    for place, problem in enumerate(problems):
        unknowns = listed((formula(unknown),) for unknown in problem.named.args[1:])
        prose.append(paragraph(f"We {'also ' * bool(place)}{problem.verb.lower()}, over ", *unknowns, ","))
        prose.append(Display((formula(definition(problem.named)),)))
        names = [name for name in names_in(problem.named.args[:1]) if name not in known]
        if constraints := listed(map(in_words, problem.constraints)):
            where = listed(_definition(name, ()) for name in names)
            prose.append(paragraph("subject to ", *constraints, *((", where ", *where) if where else ()), "."))
        else:
            prose += definitions(names)
        known.update(names)
        if answer := problem.answer:
            needs = listed(map(in_words, problem.conditions))
            names = [name for name in names_in(claim.right for claim in answer) if name not in known]
            prose.append(paragraph("We will find that", *((", if ", *needs, ",") if needs else ())))
            prose += [Display(tuple(map(formula, answer))), *definitions(names)]
            known.update(names)
    return prose


def _definition(name: Term, earlier: Sequence[Account]) -> Text:
    body = name.args[0]
    step = next((s for s in earlier if s.role == "rewrite" and s.claims[-1].right == body), None)
    return (formula(name), " is the right side of ", Reference(step.number)) if step else (formula(definition(name)),)


def _says_zero(hypothesis: Statement, claims: Sequence[Statement]) -> bool:
    is_zero = hypothesis.relation is Relation.EQUAL and hypothesis.right == build.zero(hypothesis.right.shape)
    return is_zero and any(claim.right == hypothesis.left for claim in claims)
