"""Trying a question under each reasonable reading."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from derive import operators as ops
from derive.exact import refute
from derive.notation.elaboration.survey import space_shape
from derive.notation.scope import Layout, Reading
from derive.notation.syntax import Kind, Node
from derive.notes.context.knowledge import Entry, Filter, Knowledge, Role
from derive.notes.prose import trees
from derive.notes.readings.deciding import decide, follows, seems_true
from derive.notes.readings.posing import PosedLine, Question, pose, readings_of, symbols_of
from derive.prover.repairs import Repair
from derive.prover.verdict import Verdict
from derive.prover.weighing import Posed, weigh
from derive.terms import InputError, Misfit, Op, Relation, ShapeError, Statement, Term, UndefinedFunction, build
from derive.terms.binding import substitute
from derive.terms.statement import equal

_SCREENING_TRIALS = 8
_DENSITIES = ("p_of", "P_of", "q_of")  # p(y | β) goes by the name p_ofy
Status = Literal["proved", "refuted", "misshapen", "unknown", "unread"]


@dataclass(frozen=True)
class Result:
    status: Status
    question: Question
    reason: str = ""
    problem: PosedLine | None = None
    verdict: Verdict | None = None
    error: InputError | None = None
    loose: "Result | None" = None  # for a line that is misshapen: how it fares without the declared shapes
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
        is_small = repair is not None and repair.facts == self.verdict.facts and repair.kind != "side"
        return repair if is_small else None

    @property
    def is_near_miss(self) -> bool:
        return self.small_repair is not None

    def is_mended_with(self, symbols: Iterable[Term]) -> bool:
        """One small edit makes it true, and leaves these symbols in it."""
        repair = self.verdict.repair if self.verdict and self.is_near_miss else None
        return repair is not None and set(symbols) <= set(symbols_of(*repair.statement.sides).values())

    def but(self, status: Status, reason: str) -> "Result":
        return replace(self, status=status, reason=reason)


def _is_valuation(claim: Statement) -> bool:
    """Such as x₁ = 1 or 2 = b₀ + 3b₁."""
    symbols = [symbols_of(side) for side in claim.sides]
    is_scalar = all(each.is_scalar for side in symbols for each in side.values())
    return is_scalar and not all(symbols) and not any(node.op is Op.DERIVATIVE for node in claim.walk())


def examine(question: Question, knowledge: Knowledge) -> Result:
    """Proved if some reading is, and false only if the reading that grants the most is false."""
    results = []
    for reading in _readings(question, knowledge):
        results.append(result := attempt(reading, knowledge))
        if result.is_proved and not (reading.optional and _is_vacuous(result)):
            return result.but("unknown", asked) if (asked := _only_if_shrunk(result, knowledge)) else result
        if result.is_proved:
            results.pop()
        elif (
            result.is_false and reading.optional and len(results) == 1 and not trees.has(question.left, Kind.DERIVATIVE)
        ):
            break
    fullest = max(results, key=lambda result: (result.status != "unread", result.question.optional), default=result)
    unread = [each.reason for each in results if each.status == "unread" and each.question.optional]
    if fullest.status == "refuted" and unread and not trees.has(question.left, Kind.DERIVATIVE):
        return fullest.but("unknown", f"it is false without the premises above, and with them {unread[0]}")
    if fullest.is_false and (other := _with_letters_reused(fullest, knowledge)):
        return other
    if fullest.status == "refuted" and (other := _in_another_layout(fullest, knowledge)):
        return other
    if fullest.status in ("misshapen", "unread"):
        fullest = _without_declarations(fullest, knowledge)
    if fullest.status in ("unread", "unknown") and (other := _as_it_stands(fullest, knowledge)):
        return other
    return fullest


def posed(question: Question, knowledge: Knowledge) -> Result:
    try:
        return Result("unknown", question, problem=pose(question, knowledge))
    except InputError as error:
        return _unposed(question, error)


def _unposed(question: Question, error: InputError) -> Result:
    if isinstance(error, ShapeError) and error.excuse:
        error = InputError(f"{error.message}{'.' * (not error.misfit.mend)} {error.excuse}", error.span)
    if isinstance(error, ShapeError):
        return Result("misshapen", question, f"the shapes do not fit: {error.message}", error=error)
    is_density = isinstance(error, UndefinedFunction) and error.name.startswith(_DENSITIES)
    return Result(
        "unread", question, "no formula is given for this density" if is_density else error.message, error=error
    )


def attempt(question: Question, knowledge: Knowledge) -> Result:
    """A line that is false as read stays so for the lines after it, even where another reading saves it."""

    def asked_by(reading: Reading) -> Posed:
        problem = problem_of(reading)
        return Posed([problem.claim], (*problem.facts, *problem.equations))

    try:
        readings, problem_of = readings_of(question, knowledge)
        reading, weighed = weigh(readings, asked_by, lambda posed: decide(posed.claims[0], posed.facts))
    except InputError as error:
        return _unposed(question, error)
    result = _decided(question, problem_of(reading))
    if weighed.asks and result.is_false:
        return replace(result, question_to_ask=weighed)
    is_doubtful = weighed.asks and result.is_proved and not result.reason
    return result.but("unknown", as_clause(weighed)) if is_doubtful else result


def as_clause(verdict: Verdict) -> str:
    return verdict.reason[0].lower() + verdict.reason[1:].removesuffix(".")


def _decided(question: Question, problem: PosedLine) -> Result:
    verdict = decide(problem.claim, (*problem.facts, *problem.equations))
    if verdict.verdict != "proved" and (solves := _as_a_solution(problem, verdict)):
        return Result(
            solves.verdict, question, "it solves the equation" * (solves.verdict == "proved"), problem, solves
        )
    reason = as_clause(verdict) if verdict.verdict == "unknown" else ""
    return Result(verdict.verdict, question, reason, problem, verdict)


def would_follow(question: Question, knowledge: Knowledge) -> bool:
    """Whether a guessed reading is provable. Guesses are many, so only one that survives exact trials is searched."""
    problem = posed(question, knowledge).problem
    if problem is None:
        return False
    facts = (*problem.facts, *problem.equations)
    trials = refute(problem.claim, facts, _SCREENING_TRIALS, shrink=False)
    return trials.counterexample is None and trials.held >= _SCREENING_TRIALS // 2 and follows(problem.claim, facts)


def survives(question: Question, knowledge: Knowledge) -> bool:
    """Whether a guessed reading holds in exact trials."""
    problem = posed(question, knowledge).problem
    return problem is not None and seems_true(problem.claim, (*problem.facts, *problem.equations), _SCREENING_TRIALS)


def _as_it_stands(result: Result, knowledge: Knowledge) -> Result | None:
    """An identity of algebra holds whatever its symbols stand for, even if their meanings are out of reach."""
    question = result.question
    sides = question.left, question.right
    if question.is_random or question.goals or any(trees.has(side, Kind.DERIVATIVE, Kind.OPTIMUM) for side in sides):
        return None
    meant = {name for name in knowledge.names(*sides) if name in knowledge.meanings} - knowledge.functions
    bare = replace(question, unknowns=question.unknowns | meant, optional=False)
    if not meant or not would_follow(bare, knowledge):
        return None
    other = attempt(bare, knowledge)
    symbols = other.problem.scope.symbols if other.problem else {}
    # A name that was taken for a scalar would commute, where what it stands for may not.
    return None if any(symbols[name].is_scalar for name in meant & symbols.keys()) else other


def _with_letters_reused(result: Result, knowledge: Knowledge) -> Result | None:
    """An identity about any a and b does not mean the a and b of an earlier section."""
    entries = (
        entry for entry in result.question.context(knowledge)[0] if entry.role is Role.DEFINITION and entry.place
    )
    old = {entry.subject for entry in entries if entry.section != knowledge.section} - knowledge.functions
    fresh = replace(result.question, unknowns=result.question.unknowns | old)
    return attempt(fresh, knowledge) if old and would_follow(fresh, knowledge) else None


def _readings(question: Question, knowledge: Knowledge) -> list[Question]:
    """With and without premises and values. The one that is likelier to succeed comes first."""
    optional = [entry for entry in question.context(knowledge)[0] if entry.optional]
    if question.goals or not question.optional:
        return [question]
    plain = replace(question, optional=False)
    if not optional:
        return [plain]
    usable = Filter(question.is_random, optional=False)
    left, right = (knowledge.context(knowledge.names(side), usable)[1] for side in (question.left, question.right))
    is_needed = any(entry.role is not Role.FACT and entry.subject in left ^ right for entry in optional)
    return [question, plain] if is_needed or question.is_random else [plain, question]


def _only_if_shrunk(result: Result, knowledge: Knowledge) -> str | None:
    """A lost transpose can leave a line true for a square X, or for xᵢ that are scalars."""
    assert result.problem is not None
    scope, question = result.problem.scope, result.question
    nodes = question.nodes
    design = scope.symbols.get("X") if knowledge.overview.has_design and "X" not in scope.declared else None
    if design and design.shape.is_square and any(node.kind is Kind.PRODUCT for node in nodes):
        kinds = {node.op for node in result.problem.claim.walk() if design in node.args}
        if kinds.isdisjoint({ops.inverse, ops.det}):
            return "it holds only because X is read as square; is a transpose missing?"
    transposed = knowledge.names(*(node for node in nodes if node.kind is Kind.TRANSPOSE and not node.args[0].args))
    shrunk = [stem for stem, family in scope.families.items() if family.part == "entries" and stem in transposed]
    if shrunk and not any(node.kind is Kind.NAME and node.data.text == shrunk[0] for node in nodes):
        return f"it holds only because the {shrunk[0]}_i are read as scalars; is a transpose missing?"
    return None


def _is_vacuous(result: Result) -> bool:
    """Under y = Xw both sides of a wrong gradient vanish, which shows nothing."""
    question, problem = result.question, result.problem
    if problem is None or question.goals or question.sign != "=" or not trees.has(question.left, Kind.DERIVATIVE):
        return False
    side = problem.claim.left
    return not trees.is_zero(question.right) and follows(equal(side, build.zero(side.shape)), problem.facts)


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


def _in_another_layout(result: Result, knowledge: Knowledge) -> Result | None:
    """Shapes tell a row gradient from a column, but not a square Jacobian from its transpose."""
    question = result.question
    nodes = question.nodes
    if not any(node.kind is Kind.DERIVATIVE for node in nodes) or not _has_square_derivative(result.problem):
        return None
    is_nabla = question.left.text.lstrip().startswith((r"\nabla", "∇"))
    layouts: tuple[Layout, ...] = ("denominator",) if is_nabla else ("denominator", "numerator")
    for layout in layouts:
        if (other := attempt(replace(question, layout=layout), knowledge)).is_proved:
            return other.but("proved", f"in the {layout} layout")
    return None


def _has_square_derivative(problem: PosedLine | None) -> bool:
    nodes = (node for side in problem.claim.sides for node in side.walk()) if problem else ()
    return any(node.op is Op.DERIVATIVE and node.shape.is_square and not node.is_scalar for node in nodes)


def _without_declarations(result: Result, knowledge: Knowledge) -> Result:
    """Authors reuse letters, and write p here and p + 1 there. That alone refutes nothing."""
    if not knowledge.families and not _declared(result.question, knowledge):
        return result
    loose = attempt(replace(result.question, declared=False), knowledge)
    if result.status == "unread" or loose.status == "unread":
        return loose
    if loose.is_false or _collapses(loose, knowledge):
        return replace(result, loose=loose if loose.is_false else None)
    return loose.but("unknown", f"{result.reason}; do the shapes declared above still hold?")


def _declared(question: Question, knowledge: Knowledge) -> list[Entry]:
    return [entry for entry in replace(question, declared=True).context(knowledge)[0] if entry.role is Role.SHAPE]


def _collapses(loose: Result, knowledge: Knowledge) -> bool:
    """Whether the line fits only if an oblong matrix of this section is square, or an array shrinks to a scalar."""
    symbols = loose.problem.scope.symbols if loose.problem else {}
    for entry in _declared(loose.question, knowledge):
        if entry.subject in symbols and (entry.section == knowledge.section or entry.place is None):
            declared, inferred = space_shape(entry.body), symbols[entry.subject].shape
            if (inferred.is_square and not declared.is_square) or (inferred.is_scalar and not declared.is_scalar):
                return True
    return False


def reading_of(tree: Node, knowledge: Knowledge, *, optional: bool = False, law: Node | None = None) -> Result:
    """Whether an expression has a meaning here, with the declared shapes or without. Nothing is decided."""
    subject = Node(Kind.FUNCTION, (tree,), "E") if law else tree
    question = Question(subject, "=", subject, optional=optional, hypotheses=(law,) if law else ())
    strict = posed(question, knowledge)
    loose = strict if strict.problem else posed(replace(question, declared=False), knowledge)
    return strict if strict.status == "misshapen" and _collapses(loose, knowledge) else loose
