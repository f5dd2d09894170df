"""The questions that a derivation's steps answer."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from derive.derivation.step import Step
from derive.exercises.demands import Demand, demand
from derive.exercises.lagrangian import slopes_of_lagrangian
from derive.notation import Scope
from derive.optimise.optimisation import Optimisation
from derive.report.symbols import symbols_of
from derive.script import Derivation
from derive.terms import Op, Relation, Statement, Term, build
from derive.terms.binding import size_names, substitute
from derive.terms.statement import equal

# These bound or compare, and a weaker answer would be as true. Newton's step only completes a square.
_UNASKED = ("unique", "convex", "newton")


@dataclass(frozen=True)
class Question:
    """It asks for the value of a subject or, where there is no demand, for equations."""

    step: Step
    claims: tuple[Statement, ...]  # the derivation's own answer
    demand: Demand | None
    given: tuple[Statement, ...]
    scope: Scope  # the derivation's, with the symbols and names that belong to this step alone
    problem: Optimisation | None
    unknowns: tuple[Term, ...] = ()  # of all the derivation's problems
    number: int = 0

    @property
    def hypotheses(self) -> tuple[Statement, ...]:
        return tuple(dict.fromkeys([*self.scope.facts, *self.given, *self.step.conditions]))

    @property
    def solves(self) -> bool:
        """Whether it asks for the best value of an unknown."""
        return self.demand is not None and self.step.role in ("stationary", "closed form")

    @property
    def is_of_lagrangian(self) -> bool:
        return self.step.role == "optimal" and self.claims[0].left.op is Op.DERIVATIVE

    @property
    def sought(self) -> Term:
        """The unknown, where it solves for one."""
        subject = self.claims[0].left
        return subject.args[1] if subject.op is Op.OPTIMUM else subject

    @property
    def absent(self) -> list[Term]:
        """The unknowns that it says nothing of. In an answer, one would surely mean the optimum."""
        written = symbols_of(side for statement in (*self.claims, *self.given) for side in statement.sides)
        return [unknown for unknown in self.unknowns if unknown not in written]

    @property
    def digest(self) -> str:
        """Of what is asked, and not of how the step words its answer."""
        setting = self.problem.named if self.problem else self.given
        asked = (self.step.role, self.demand and self.demand.subject, setting, self.scope.facts)
        return hashlib.sha256(repr(asked).encode()).hexdigest()[:6]


def questions(derivation: Derivation) -> list[Question]:
    """Of the proved steps. One whose answer an earlier question has had to state is left out."""
    found: list[Question] = []
    unknowns = unknowns_of(derivation)
    problems = {step.number: problem for problem in derivation.problems for step in steps_of(problem)}
    for step in (step for step in derivation.steps if step.verdict == "proved" and step.role not in _UNASKED):
        for question in _asked_by(step, derivation, problems.get(step.number)):
            is_old = any(set(question.claims) <= {*each.given, *each.claims} for each in found)
            if not is_old or step.role not in ("", "calculus"):
                given = tuple(dict.fromkeys([*question.given, *_solved_before(question, found)]))
                found.append(replace(question, given=given, unknowns=unknowns, number=len(found) + 1))
    return found


def _solved_before(question: Question, earlier: Sequence[Question]) -> list[Statement]:
    """The best σ² may be written with the best w put in."""
    solved = (each for each in earlier if each.solves and each.problem is question.problem)
    return [fact for each in solved for fact in each.given] if question.solves else []


def unknowns_of(derivation: Derivation) -> tuple[Term, ...]:
    return tuple(dict.fromkeys(unknown for problem in derivation.problems for unknown in problem.unknowns))


def steps_of(problem: Optimisation) -> list[Step]:
    """Those that its method took. A problem that is only stated has no method."""
    gradients = (step.claims[0].left for step in problem.derivation.steps if step.role == "gradient")
    is_started = problem.iteration or any(problem.working in gradient.walk() for gradient in gradients)
    return [step for part in problem.parts for step in part.done.values()] if is_started else []


def is_forced(closed_form: Step, problem: Optimisation) -> bool:
    """Whether it follows from the equations. Otherwise it is one optimum, perhaps among many."""
    stationary = (step for step in steps_of(problem) if step.role == "stationary")
    return any({*step.claims} <= {*closed_form.given} for step in stationary)


def _asked_by(step: Step, derivation: Derivation, problem: Optimisation | None) -> Iterator[Question]:
    if any(step is each.rewritten and _only_names(each) for each in derivation.problems):
        return
    if step.role == "optimal" and problem and (steps := problem.iteration):
        is_multiplied = steps.kinked or steps.multipliers
        step = replace(step, claims=tuple(slopes_of_lagrangian(steps) if is_multiplied else ()), given=())
    unknowns, claims, given = problem.unknowns if problem else (), step.claims, step.given
    scope = _scope_at(step, derivation)
    is_solved = all(c.left.op is Op.SYMBOL and c.left not in symbols_of([c.right]) for c in claims)
    if step.role == "stationary" and not (is_solved and len(claims) == 1):
        yield Question(step, claims, None, given, scope, problem)
        return
    if step.role == "rewrite" and given:
        return  # It only puts the equations or the constraints in another form.
    if step.role == "closed form" and problem and problem.solution and not (is_solved and is_forced(step, problem)):
        best = build.together(*problem.solution)
        claims = (equal(optimiser(problem), best),) if len(unknowns) == 1 else ()
        given = tuple(each for each in given if not set(symbols_of(each.sides)) & set(unknowns))
    # A closed form is in the data alone: it has no other unknown, and no multiplier.
    data = [parameter.symbol for parameter in problem.parameters] if problem else []
    is_solving = problem and step.role in ("stationary", "closed form")
    sought = [each for each in symbols_of(_sides(step)) if each not in data] if is_solving else []
    for claim in _ends(claims):
        if asked := demand(*claim.sides):
            yield Question(step, (claim,), asked.also_without(sought), given, scope, problem)


def _only_names(problem: Optimisation) -> bool:
    """Whether its rewriting only names the linear forms, and takes no logarithm."""
    return problem.iteration is not None and problem.working.data == problem.named.data


def optimiser(problem: Optimisation) -> Term:
    constraints = (constraint.as_constraint() for constraint in problem.constraints)
    return build.optimum(f"arg{problem.sense}", problem.working, build.together(*problem.unknowns), *constraints)


def _ends(claims: Sequence[Statement]) -> list[Statement]:
    """a = c for a chain a = b = c. An inequality has no one answer: a weaker bound is as true."""
    found: list[Statement] = []
    for claim in claims:
        if claim.relation is Relation.EQUAL:
            goes_on = found and found[-1].right == claim.left
            found.append(equal(found.pop().left, claim.right) if goes_on else claim)
    return found


def _scope_at(step: Step, derivation: Derivation) -> Scope:
    scope, sides = derivation.scope.copy(), _sides(step)
    nearest = sorted(derivation.steps, key=lambda other: abs(other.number - step.number))
    for node in (node for side in sides for node in side.walk()):
        if node.op is Op.SYMBOL:
            scope.symbols.setdefault(node.data, node)
        elif node.op is Op.NAMED and (definition := _definition(node, nearest)):
            scope.definitions.setdefault(node.data, definition)
    scope.declared |= scope.symbols.keys()
    scope.sizes |= set(size_names(sides))
    scope.gaps = []  # they were about the author's text
    return scope


def _definition(call: Term, steps: Sequence[Step]) -> Term | None:
    """A function that only steps define is known from a call at plain symbols."""
    for node in (call, *(node for step in steps for side in _sides(step) for node in side.walk())):
        parameters = node.args[1:]
        is_alike = node.op is Op.NAMED and (node.data, len(node.args)) == (call.data, len(call.args))
        is_plain = is_alike and all(parameter.op is Op.SYMBOL for parameter in parameters)
        if is_plain and call in (node, substitute(node, dict(zip(parameters, call.args[1:], strict=True)))):
            return node
    return None


def _sides(step: Step) -> list[Term]:
    return [side for statement in (*step.claims, *step.given) for side in statement.sides]
