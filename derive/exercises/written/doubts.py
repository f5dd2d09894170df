"""What a student may mean, under which a line that is false as read is not known to be false."""

from dataclasses import dataclass, replace

from derive.exercises.demands import visible
from derive.exercises.spellings import names_in
from derive.exercises.written.context import Context, Version
from derive.exercises.written.credit import is_about
from derive.exercises.written.trial import Premises, Tried, averaged, is_derivative
from derive.notation import describe, unicode
from derive.notation.syntax import Node
from derive.notes.context.lines import NoteLine
from derive.notes.prose.sentences import Cue
from derive.report.symbols import symbols_of
from derive.terms import ONE, Op, Shape, Statement, Term, build
from derive.terms.statement import equal


@dataclass(frozen=True)
class Claim:
    """`left sign right`, in the student's letters."""

    left: Node
    sign: str
    right: Node
    line: NoteLine
    at: int  # the number of the line
    goes_on: bool  # it is a later link of a chain
    is_special: bool  # its words speak of a special case
    is_bare: bool  # its words only link formulas
    is_setting: bool = False  # its words and its place say that it sets the problem up
    is_loose: bool = False  # a constant or a factor may be dropped on purpose
    previous: Node | None = None  # the member before it
    slip: int = 0  # the line of that member, if it is false


class Doubts:
    def __init__(self, context: Context, premises: Premises, may_rescale: bool) -> None:
        self.context, self.premises = context, premises
        self.may_rescale = may_rescale  # the text speaks of a mean, a half or another fraction
        self.lapsed: list[list[Statement]] = []  # what earlier sentences supposed
        self.found: set[Term] = set()  # the unknowns that the text has solved for
        self.is_unsure = False  # this sentence supposes something that could not be read
        self.of_objective = ""  # why the student's problem may not be the derivation's

    def unread_objective(self, line: int) -> None:
        self.of_objective = f"the objective on line {line} could not be read"

    def about(self, claim: Claim, stated: Statement, version: Version, tried: Tried) -> str:
        """The first doubt, in words; or nothing."""
        is_about_objective = bool(version.guessed) or tried.goal is not None
        is_solved = {*symbols_of(stated.sides)} & {*self.context.letters.unknowns} <= self.found
        if tried.goal and is_solved and not (claim.is_bare or claim.goes_on):
            return "the optimum is found above, so this may be a remark on something else"
        return (
            self._of_letters(stated, version)
            or self._of_sizes(stated)
            or self._of_own_objective(claim, stated)
            or self.of_words(claim, is_about_objective)
            or self._of_scale(claim, stated, version, is_about_objective)
            or self._of_hypotheses(claim, stated, version)
        )

    def of_words(self, claim: Claim, is_about_objective: bool) -> str:
        if claim.line.says(Cue.DENIED):
            return "its words may say so too"
        if self.is_unsure or claim.line.says(Cue.UNREAD_CONDITION):
            return "its sentence has a condition that could not be read"
        if other := self.context.letters.other_estimate(names_in(claim.left, claim.right)):
            return f"{unicode(build.symbol(other.text))} may not be the optimum that is asked for"
        return self.of_objective if is_about_objective else ""

    def _of_letters(self, stated: Statement, version: Version) -> str:
        known = self.context.explained | {*(version.question.scope.symbols.values() if version.question else ())}
        written = [*(build.symbol(name.text) for name in version.strangers), *symbols_of(stated.sides)]
        if new := [symbol for symbol in written if symbol not in known]:
            return f"the derivation has no {unicode(new[0])}"
        is_vague = averaged(stated) & {*self.context.letters.unknowns, *self.premises.estimates}
        return "it does not say which estimator is meant" if is_vague else ""

    def _of_sizes(self, stated: Statement) -> str:
        """In XᵀX + pI, the letter of a size may be the student's for the number that the line lacks."""
        sides = [stated.right] if is_derivative(stated.left) else stated.sides
        sizes = [node for side in sides for node in side.walk() if node.op is Op.SIZE]
        present = {*symbols_of(sides), *self.context.letters.unknowns}
        lacking = [each for each in self.context.derivation.scope.symbols.values() if each not in present]
        number = next((each for each in lacking if each.is_scalar), None)
        if not sizes or number is None:
            return ""
        return f"{unicode(sizes[0])} is a size in the derivation, and here it may stand for {unicode(number)}"

    def _of_own_objective(self, claim: Claim, stated: Statement) -> str:
        """The slip may be in the objective. A link between two formulas that are written out is false either way."""
        left = claim.previous or claim.left
        used = [name.text for name in names_in(left, claim.right) if name.text in self.context.objectives]
        for version in self.context.with_our_objective(left, claim.sign, claim.right) if used else ():
            if self.premises.tried(version.found, is_identity=is_derivative(stated.left)).is_proved:
                line = self.context.objectives[used[0]]
                return f"it holds for the derivation's objective, which differs from that of line {line}"
        return ""

    def _of_scale(self, claim: Claim, stated: Statement, version: Version, is_about_objective: bool) -> str:
        left, problems = stated.left, self.context.derivation.problems
        is_variance = left.is_scalar and left.op is Op.SYMBOL
        has_scale = any(node.op in (Op.SIZE, Op.DIV) or node.data == 2 for node in visible(stated.right))
        is_stated = self.premises.own and self.premises.own.is_whole
        if is_about_objective and self.may_rescale and has_scale and not (is_variance or is_stated):
            return "the words may scale the objective otherwise; state it in a formula"
        if not is_derivative(left):
            return "a constant may be dropped on purpose" if claim.is_loose and left.is_scalar and left.args else ""
        may_be_logged = any(each.named != each.working and each.named in left.walk() for each in problems)
        if (version.guessed or claim.is_loose or may_be_logged or self.may_rescale) and self.premises.vanishes(
            stated.right
        ):
            return "it is zero at the optimum; is the objective scaled, or a factor dropped on purpose?"
        return ""

    def _of_hypotheses(self, claim: Claim, stated: Statement, version: Version) -> str:
        """An exercise may have the hypothesis, or an earlier sentence, or the words may speak of a special case."""
        asked = [[*each.given] for each in self.context.questions if stated.left.args and is_about(stated.left, each)]
        may_be_a_term = version.guessed not in ("", "f", "J", "L")  # as RSS may
        special = self._special_cases(stated) if claim.is_special or may_be_a_term else []
        for more in () if version.question else (*asked, *self.lapsed, *special):
            premises = replace(self.premises, supposed=more)
            if more and premises.tried(version.found, is_identity=is_derivative(stated.left)).is_proved:
                return f"it holds if {' and '.join(map(describe, more))}"
        return ""

    def _special_cases(self, stated: Statement) -> list[list[Statement]]:
        """A symbol that the line lacks is zero, or the columns of a matrix are orthonormal or centred."""
        data = [
            each for each in self.context.derivation.scope.symbols.values() if each not in self.context.letters.unknowns
        ]
        written = symbols_of([stated.right] if is_derivative(stated.left) else stated.sides)
        cases = [equal(each, build.zero(each.shape)) for each in data if each not in written]
        for matrix in (each for each in data if each.shape.cols != ONE):
            rows, cols = matrix.shape
            cases.append(equal(build.mul(build.transpose(matrix), matrix), build.identity(cols)))
            cases.append(equal(build.mul(build.transpose(matrix), build.ones(rows)), build.zero(Shape(cols, ONE))))
        return [[case] for case in cases]
