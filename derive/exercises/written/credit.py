"""Which exercises a student's proved lines answer. Each is marked as in the notebook, whatever the text supposed."""

from collections.abc import Sequence

from derive.exercises.demands import is_rearranged
from derive.exercises.marking import mark_equations, mark_formula
from derive.exercises.questions import Question
from derive.report.symbols import symbols_of
from derive.terms import Op, Statement, Term, build


class Credit:
    def __init__(self, questions: Sequence[Question]) -> None:
        self.open = list(questions)
        self.earned: list[Question] = []
        self.equations: list[Statement] = []

    def for_claim(self, claim: Statement) -> None:
        for left, right in (claim.sides, claim.sides[::-1]):
            for subject, answer in ((left, right), (_transposed(left), _transposed(right))):
                self.for_formula(answer, [each for each in self.open if is_about(subject, each)])

    def for_formula(self, answer: Term, questions: Sequence[Question]) -> list[Question]:
        fitting = (each for each in questions if each.claims[0].left.shape == answer.shape and _has(each, [answer]))
        return self._earn([each for each in fitting if mark_formula(each, answer)])

    def for_equation(self, equation: Statement) -> None:
        """The equations of a system may stand on lines of their own."""
        self.equations.append(equation)
        sides = [side for each in self.equations for side in each.sides]
        asked = [each for each in self.open if each.demand is None and _has(each, sides[-2 * len(each.claims) :])]
        self._earn([each for each in asked if mark_equations(each, self.equations[-len(each.claims) :])])

    def _earn(self, questions: list[Question]) -> list[Question]:
        self.earned += [each for each in questions if each in self.open]
        self.open = [each for each in self.open if each not in questions]
        return questions


def is_about(term: Term, question: Question) -> bool:
    """Whether the term is what the question asks for. The function under a derivative may have any name."""
    if question.demand is None:
        return False
    subject = question.demand.subject
    if question.solves:
        return term == question.sought
    return term.op is subject.op is Op.DERIVATIVE or is_rearranged(term, subject)


def _transposed(term: Term) -> Term:
    return term.args[0] if term.op is Op.TRANSPOSE else build.transpose(term)


def _has(question: Question, terms: Sequence[Term]) -> bool:
    return {*symbols_of(terms)} <= {*question.scope.symbols.values()}
