"""A problem and its steps, told as a textbook tells them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from derive.notation import describe, latex, unicode
from derive.report.account import Account, DerivationAccount, ProblemAccount, chain
from derive.report.introductions import Introductions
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
    paragraph,
)
from derive.report.working import Working
from derive.terms import Op, Relation, Statement, Term, build

_TITLES = {
    "rewrite": "A form to work with",
    "gradient": "The gradient",
    "calculus": "One summand",
    "hessian": "The Hessian",
    "convex": "A plane beneath the objective",
    "newton": "Newton's step",
    "stationary": "Stationary points",
    "optimal": "A global optimum",
    "unique": "Uniqueness",
    "closed form": "The closed form",
}
_STANDING = {"proved": "Proved", "cited": "Cited, not proved", "conditional": "Rests on a citation"}


@dataclass(frozen=True)
class Passage:
    """One step: its reason leads into its formulas, and its conditions and its working follow them."""

    number: int
    title: str
    reason: str
    display: Display
    conditions: Text
    working: Working
    verdict: str
    checked: str

    @property
    def standing(self) -> str:
        return _STANDING[self.verdict]


def setting(derivation: DerivationAccount) -> Prose:
    """The symbols, what is given of them, and the problems to be solved."""
    return _setting(derivation, _introductions(derivation))


def passages(derivation: DerivationAccount) -> list[Passage]:
    """They follow the setting, and each introduces what is new in it."""
    _setting(derivation, reader := _introductions(derivation))
    known = {name for problem in derivation.problems for name in names_in(problem.named.args[:1])}
    functions = {problem.named.data for problem in derivation.problems}
    told = []
    for place, step in enumerate(derivation.steps):
        earlier, statements = derivation.steps[:place], (*step.claims, *step.given)
        sides = [side for statement in statements for side in statement.sides]
        calls = {name: call for name, call in _calls(sides, derivation).items() if name not in functions}
        names = [*calls.values(), *(name for name in step.definitions if name not in known)]
        functions |= set(calls)
        where = [*reader.symbols(symbols_of(sides), step.given), *_defined(names, earlier, reader, statements)]
        told.append(passage(step, earlier, [*where, *reader.orders(step.claims)]))
    return told


def _introductions(derivation: DerivationAccount) -> Introductions:
    sides = (side for step in derivation.steps for each in (*step.claims, *step.given) for side in each.sides)
    return Introductions([*derivation.scope.symbols.values(), *(p.named for p in derivation.problems), *sides])


def _defined(
    names: Sequence[Term], earlier: Sequence[Account], reader: Introductions, statements: Sequence[Statement]
) -> list[Text]:
    """The definitions, and then the notation that they and the statements are the first to use."""
    reader.symbols(names)
    return [*(defined(name, earlier) for name in names), *reader.notation([*statements, *map(definition, names)])]


def _calls(sides: Sequence[Term], derivation: DerivationAccount) -> dict[str, Term]:
    """For each named function, its definition, or else the call with the plainest arguments."""
    calls = [node for side in sides for node in side.walk() if node.op is Op.NAMED and len(node.args) > 1]
    calls.sort(key=lambda call: any(argument.op is not Op.SYMBOL for argument in call.args[1:]))
    plainest = {name: next(call for call in calls if call.data == name) for name in (call.data for call in calls)}
    return {name: derivation.scope.definitions.get(name, call) for name, call in plainest.items()}


def passage(step: Account, earlier: Sequence[Account], where: Iterable[Text]) -> Passage:
    """`where` introduces what the reader has not met."""
    conditions = _conditions(hypotheses(step.given, earlier), map(in_words, step.conditions), where)
    is_scalar = step.role == "gradient" and all(claim.left.is_scalar for claim in step.claims)
    title = "The derivative" if is_scalar else _TITLES.get(step.role, "")
    display = chains(step.claims)
    return Passage(step.number, title, step.reason, display, conditions, step.working, step.verdict, checked(step))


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


def _setting(derivation: DerivationAccount, reader: Introductions) -> Prose:
    scope, prose = derivation.scope, Prose()
    if scope.symbols:
        shapes = listed(reader.symbols(scope.symbols.values()))
        facts = (" Throughout, ", *listed(map(in_words, scope.facts)), ".") if scope.facts else ()
        notation = listed(reader.notation(scope.facts))
        prose.append(paragraph("Let ", *shapes, ".", *facts, *((" Here ", *notation, ".") if notation else ())))
    if guessed := [(formula(symbol),) for name, symbol in scope.symbols.items() if name not in scope.declared]:
        noun, were = ("shapes", "were") if len(guessed) > 1 else ("shape", "was")
        prose.append(paragraph(f"The {noun} of ", *listed(guessed), f" {were} inferred from the formulas."))
    return prose + readings([note.says for note in scope.notes]) + _tasks(derivation.problems, reader)


def readings(inferred: Sequence[str]) -> Prose:
    return [paragraph(f"Notation: {'; '.join(inferred)}.")] if inferred else []


def definitions(names: Iterable[Term], steps: Sequence[Account] = ()) -> Prose:
    """What follows a display that uses these names."""
    return _where(defined(name, steps) for name in names)


def defined(name: Term, earlier: Sequence[Account] = ()) -> Text:
    body = name.args[0]
    step = next((s for s in earlier if s.role == "rewrite" and s.claims[-1].right == body), None)
    return (formula(name), " is the right side of ", Reference(step.number)) if step else (formula(definition(name)),)


def _where(clauses: Iterable[Text]) -> Prose:
    return [paragraph("where ", *where, ".")] if (where := listed(clauses)) else []


def _tasks(problems: Sequence[ProblemAccount], reader: Introductions) -> Prose:
    prose = Prose()

    def introducing(statements: Sequence[Statement], terms: Iterable[Term]) -> list[Text]:
        return _defined([name for name in names_in(terms) if reader.is_new(name)], (), reader, statements)

    for place, problem in enumerate(problems):
        objective, density = definition(problem.named), reader.density([problem.named])
        unknowns = listed((formula(unknown),) for unknown in problem.named.args[1:])
        prose.append(paragraph(f"We {'also ' * bool(place)}{problem.verb.lower()}, over ", *unknowns, ","))
        prose.append(Display((formula(objective),)))
        where = introducing([objective, *problem.constraints], [objective.right])
        if constraints := listed(map(in_words, problem.constraints)):
            prose.append(paragraph("subject to ", *constraints, *((", where ", *listed(where)) if where else ()), "."))
        else:
            prose += _where(where)
        if density:
            point, mean, spread = density.left.args
            words = ("The Gaussian density at ", point, ", with mean ", mean, " and covariance ", spread, ", is")
            prose.append(paragraph(*words))
            prose.append(Display((formula(density),)))
            size = build.size(point.shape.rows)
            prose.append(paragraph("where ", size, " is the number of entries of ", point, "."))
        if answer := problem.answer:
            needs = listed(map(in_words, problem.conditions))
            prose.append(paragraph("We will find that", *((", if ", *needs, ",") if needs else ())))
            prose += [Display(tuple(map(formula, answer))), *_where(introducing(answer, (c.right for c in answer)))]
    return prose


def _says_zero(hypothesis: Statement, claims: Sequence[Statement]) -> bool:
    is_zero = hypothesis.relation is Relation.EQUAL and hypothesis.right == build.zero(hypothesis.right.shape)
    return is_zero and any(claim.right == hypothesis.left for claim in claims)
