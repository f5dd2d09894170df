"""One question under one reading of the document, and how it fares."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from derive.notation.choices import Gap
from derive.notation.scope import Reading
from derive.notes.context.knowledge import Knowledge
from derive.notes.prose.trees import is_estimate
from derive.notes.readings.deciding import decide, follows, screened, seems_true
from derive.notes.readings.posing import PosedLine, Question, pose, readings_of, sides_of, symbols_of
from derive.prover.repairs import Repair, miscopied
from derive.prover.verdict import Verdict
from derive.prover.weighing import Posed, weigh
from derive.terms import InputError, Misfit, Op, Relation, ShapeError, Statement, Term
from derive.terms.binding import substitute

_SCREENING_TRIALS = 8
Status = Literal["proved", "refuted", "misshapen", "unknown", "unread"]


@dataclass(frozen=True)
class Result:
    status: Status
    question: Question
    reason: str = ""
    problem: PosedLine | None = None
    verdict: Verdict | None = None
    error: InputError | None = None
    loose: "Result | None" = None  # for a line that is misshapen: how it fares without the lines that it does not fit
    question_to_ask: Verdict | None = None  # for a false line that another reading may save

    @property
    def is_proved(self) -> bool:
        return self.status == "proved"

    @property
    def is_false(self) -> bool:
        return self.status in ("refuted", "misshapen")

    @property
    def misfit(self) -> Misfit:
        return self.error.misfit if isinstance(self.error, ShapeError) else Misfit()

    @property
    def small_repair(self) -> Repair | None:
        """One small edit that makes it true. No edit is small that changes a value, or replaces a whole side."""
        if self.verdict is None or self.verdict.statement is None or _is_valuation(self.verdict.statement):
            return None
        repair = self.verdict.repair
        if repair and repair.kind == "edit":
            return repair
        written = self.problem.written.left if self.problem else None
        is_filled = written and written.args and written.op is not Op.NAMED and written != self.verdict.statement.left
        return miscopied(self.verdict.statement) if is_filled and self.is_false else None

    @property
    def is_near_miss(self) -> bool:
        return self.small_repair is not None

    @property
    def doubt(self) -> str | None:
        """What another reading asks. A small slip explains the line better than a reading that cannot be tried."""
        asked = self.question_to_ask
        is_untried = asked and isinstance(asked.asks, Gap) and not asked.asks.spoils_proofs
        return as_clause(asked) if asked and not (is_untried and self.is_near_miss) else None

    @property
    def is_lenient(self) -> bool:
        """What was decided is the line up to a constant, or that it solves an equation."""
        return bool(self.problem and self.verdict and self.verdict.statement != self.problem.claim)

    @property
    def seems_true(self) -> bool:
        """It is not proved, but holds in exact trials."""
        problem = self.problem if self.status == "unknown" else None
        return problem is not None and seems_true(problem.claim, problem.premises, _SCREENING_TRIALS)

    def is_mended_with(self, symbols: Iterable[Term]) -> bool:
        """One small edit makes it true, and leaves these symbols in it."""
        repair = self.small_repair
        return repair is not None and set(symbols) <= set(symbols_of(*repair.statement.sides).values())

    def is_mended_around(self, names: Iterable[str]) -> bool:
        """One small edit makes it true, and neither adds nor removes any of these names: no meaning of theirs would."""
        repair = self.small_repair
        if repair is None or self.verdict is None or self.verdict.statement is None:
            return False
        before, after = (_occurrences(*each.sides) for each in (self.verdict.statement, repair.statement))
        calls = [{x for x in each.walk() if x.op is Op.APPLIED} for each in (self.verdict.statement, repair.statement)]
        return all(before[name] == after[name] for name in names) and calls[0] == calls[1]

    def but(self, status: Status, reason: str) -> "Result":
        return replace(self, status=status, reason=reason)


def _occurrences(*terms: Term) -> Counter[str]:
    return sum(
        (Counter([each.data]) if each.op is Op.SYMBOL else _occurrences(*each.args) for each in terms), Counter()
    )


def _is_valuation(claim: Statement) -> bool:
    """Such as x₁ = 1, Σ = I or 2 = b₀ + 3b₁."""
    symbols = [symbols_of(side) for side in claim.sides]
    is_scalar = all(each.is_scalar for side in symbols for each in side.values())
    is_bare = any(side.op is Op.SYMBOL for side in claim.sides)
    return (is_scalar or is_bare) and not all(symbols) and not any(node.op is Op.DERIVATIVE for node in claim.walk())


def posed(question: Question, knowledge: Knowledge) -> Result:
    try:
        return Result("unknown", question, problem=pose(question, knowledge))
    except InputError as error:
        return _unposed(question, error)


def guessed(question: Question, knowledge: Knowledge) -> PosedLine | None:
    """No time is spent on why a guess cannot be read."""
    try:
        return pose(question, knowledge, explains=False)
    except InputError:
        return None


def _unposed(question: Question, error: InputError) -> Result:
    if isinstance(error, ShapeError) and error.excuse:
        error = InputError(f"{error.message}{'.' * (not error.misfit.mend)} {error.excuse}", error.span)
    if isinstance(error, ShapeError):
        return Result("misshapen", question, f"the shapes do not fit: {error.message}", error=error)
    return Result("unread", question, error.message, error=error)


def attempt(question: Question, knowledge: Knowledge) -> Result:
    """A line that is false as read stays so for the lines after it, even where another reading saves it."""

    def asked_by(reading: Reading) -> Posed:
        problem = problem_of(reading)
        return Posed([problem.claim], problem.premises)

    try:
        readings, problem_of = readings_of(question, knowledge)
        reading, weighed = weigh(readings, asked_by, lambda posed: decide(posed.claims[0], posed.facts))
    except InputError as error:
        return _unposed(question, error)
    result = _decided(question, problem := problem_of(reading))
    solved_for = {name for name in symbols_of(*sides_of(problem.equations)) if is_estimate(name)}
    if isinstance(weighed.asks, Gap) and weighed.asks.symbols & solved_for:  # the goals say what it is
        return result
    if weighed.asks and result.is_false:
        return replace(result, question_to_ask=weighed)
    is_doubtful = weighed.asks and result.is_proved and not result.reason
    return result.but("unknown", as_clause(weighed)) if is_doubtful else result


def as_clause(verdict: Verdict) -> str:
    return verdict.reason[0].lower() + verdict.reason[1:].removesuffix(".")


def _decided(question: Question, problem: PosedLine) -> Result:
    verdict = decide(problem.claim, problem.premises)
    if verdict.verdict != "proved" and (solves := _as_a_solution(problem, verdict)):
        return Result(
            solves.verdict, question, "it solves the equation" * (solves.verdict == "proved"), problem, solves
        )
    reason = as_clause(verdict) if verdict.verdict == "unknown" else ""
    return Result(verdict.verdict, question, reason, problem, verdict)


def would_follow(question: Question, knowledge: Knowledge) -> bool:
    """Whether a guessed reading is provable. Guesses are many, so only one that survives exact trials is searched."""
    problem = guessed(question, knowledge)
    if problem is None:
        return False
    facts = problem.premises
    trials = screened(problem.claim, facts, _SCREENING_TRIALS)
    return trials.counterexample is None and trials.held >= _SCREENING_TRIALS // 2 and follows(problem.claim, facts)


def survives(question: Question, knowledge: Knowledge) -> bool:
    """Whether a guessed reading holds in exact trials."""
    problem = guessed(question, knowledge)
    return problem is not None and seems_true(problem.claim, problem.premises, _SCREENING_TRIALS)


def _as_a_solution(problem: PosedLine, verdict: Verdict) -> Verdict | None:
    """Where there are many solutions, "ŵ = X⁺y" offers one. And what does not solve the equation is wrong."""
    unknown, formula = problem.claim.sides
    if len(problem.equations) != 1 or problem.claim.relation is not Relation.EQUAL or unknown.op is not Op.SYMBOL:
        return None
    (equation,) = problem.equations
    if unknown.data in symbols_of(formula) or unknown.data not in symbols_of(*equation.sides):
        return None
    facts = [fact for fact in problem.facts if unknown.data not in symbols_of(*fact.sides)]
    solves = decide(equation.map(partial(substitute, values={unknown: formula})), facts)
    return solves if solves.verdict == "proved" or (solves.verdict, verdict.verdict) == ("refuted", "unknown") else None
