"""The wording of the questions. It uses none of the author's reasons, which give the answers away."""

from collections.abc import Sequence

from derive.exercises.demands import Demand, visible
from derive.exercises.questions import Question
from derive.operators.activations import ACTIVATIONS
from derive.report.passages import setting
from derive.report.text import Display, Math, Prose, Text, formula, in_words, listed, membership, paragraph
from derive.script import Derivation
from derive.terms import Op, Statement, Term, build
from derive.terms.statement import equal

_TITLES = {
    "calculus": "one summand",
    "gradient": "the derivative",
    "hessian": "the second derivative",
    "stationary": "the equations",
    "optimal": "the change in the objective",
}
_LEAST_HIDDEN = 5  # parts: a shorter answer, such as p or Xᵀy, may turn up anywhere


def title(question: Question) -> str:
    if question.solves:
        return f"the best {formula(question.sought).text}"
    return "the Lagrangian" if question.is_of_lagrangian else _TITLES.get(question.step.role, "")


def introduction(derivation: Derivation) -> Prose:
    problems = [problem.account._replace(answer=()) for problem in derivation.problems]
    return [paragraph(derivation.about), *setting(derivation.account._replace(problems=problems))]


def prompt(question: Question, earlier: Sequence[Question], derivation: Derivation) -> Prose:
    """It stands on its own, but for the introduction and the answers to the earlier questions."""
    asked, hide = question.demand, _Hider(earlier)
    role, subject = question.step.role, [hide(asked.subject)] if asked else []
    given = [each for each in question.given if role != "stationary" or each not in question.step.given]
    suppositions = [_supposition(each, question, hide) for each in given]
    written = [*subject, *(hide(side) for each in given if not hide.source(each) for side in each.sides)]
    letters = _letters(asked.result) if asked and asked.needs_names else []
    prose = _lets(written + letters, question, hide, derivation)
    if question.step.conditions:
        suppositions.append(_solvability(question) if question.solves else ("all that is written exists",))
    suppositions = list(dict.fromkeys(suppositions))
    prose += [paragraph("Suppose that ", *listed(suppositions), ".")] if suppositions else []
    if role == "stationary":
        gradients = [each for each in earlier if each.step.role == "gradient" and each.problem is question.problem]
        last = [each.number for each in gradients if each.step is gradients[-1].step]
        lead = f"Set the {'derivatives in exercises' if last[1:] else 'derivative in exercise'} "
        prose.append(paragraph(lead, *listed((str(number),) for number in last), " to zero."))
    if asked is None:
        count = len(question.claims)
        return [*prose, paragraph(f"Write the {f'{count} equations' if count > 1 else 'equation'} that you get.")]
    shown = formula(subject[0])
    prose += [paragraph("Find"), Display((Math(f"{shown.latex} = \\; ?", f"{shown.text} = ?"),))]
    return [*prose, paragraph(*_aim(asked, letters, question.absent))]


def _aim(asked: Demand, letters: Sequence[Term], absent: Sequence[Term]) -> Text:
    """It names all that makes an answer a restatement."""
    aims: list[Text] = [("in terms of ", *listed((formula(each),) for each in letters))] if letters else []
    if list(letters) == [asked.result]:
        aims = [("as simply as you can",)]
    if any(part.op is Op.BLOCK for part in visible(asked.result)):
        aims.append(("with block matrices",))
    if asked.subject.op is not Op.DERIVATIVE:
        new = {part.op for part in visible(asked.result)} - {part.op for part in asked.subject.walk()}
        aims += [(f"with the {function.name}",) for function in ACTIVATIONS if function in new]
    is_limited = letters and list(letters) != [asked.result]
    if banned := asked.also_without([] if is_limited else list(absent)).banned:
        *others, last = banned
        aims.append((f"without {', '.join(others)}{' or ' * bool(others)}{last}",))
    return ("Write it ", *listed(aims), ".")


class _Hider:
    """Puts the name of each earlier answer in the place of its formula."""

    def __init__(self, earlier: Sequence[Question]) -> None:
        self.earlier = earlier
        results = ((each.number, each.demand.result) for each in reversed(earlier) if each.demand)
        self.names = {
            result: build.symbol(f"answer_{number}", *result.shape)
            for number, result in results
            if sum(1 for _ in visible(result)) >= _LEAST_HIDDEN
        }

    def __call__(self, term: Term) -> Term:
        return self.names.get(term) or term.with_args(*map(self, term.args))

    def source(self, statement: Statement) -> Question | None:
        return next((each for each in reversed(self.earlier) if statement in each.claims), None)


def _supposition(hypothesis: Statement, question: Question, hide: _Hider) -> Text:
    if source := hide.source(hypothesis):
        return (f"the result of exercise {source.number} holds",)
    shared = {node for side in hypothesis.sides for node in side.walk() if node.args}
    if question.solves and shared & set(question.claims[0].right.walk()):
        return _solvability(question)  # The matrix that must be invertible is most of the answer.
    return in_words(hypothesis.map(hide))


def _solvability(question: Question) -> Text:
    is_one_of_many = question.claims[0].left.op is Op.OPTIMUM
    return ("there is a solution, of which any will do" if is_one_of_many else "there is only one solution",)


def _letters(result: Term) -> list[Term]:
    named = (node for node in visible(result) if node.op in (Op.SYMBOL, Op.NAMED))
    return list(dict.fromkeys(build.symbol(node.data, *node.shape) if node.args[1:] else node for node in named))


def _lets(terms: Sequence[Term], question: Question, hide: _Hider, derivation: Derivation) -> Prose:
    """Introduces each symbol and name that the introduction does not. A definition comes after those that it uses."""
    known = {*derivation.scope.symbols, *(problem.named.data for problem in derivation.problems)}
    known |= {name.data for name in hide.names.values()}
    symbols: list[Text] = []
    names: list[Text] = []

    def introduce(term: Term) -> None:
        for node in visible(term):
            if node.op in (Op.SYMBOL, Op.NAMED) and node.data not in known:
                known.add(node.data)
                meaning = question.scope.definitions.get(node.data, node)
                if meaning.op is Op.SYMBOL:
                    symbols.append((membership(node),))
                else:
                    introduce(body := hide(meaning.args[0]))
                    names.append((formula(equal(meaning, body)),))

    for term in terms:
        introduce(term)
    return [paragraph("Let ", *listed(symbols + names), ".")] if symbols or names else []
