"""Unknowns, and the equations that they satisfy: which goals a line may be a consequence of."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from derive.notation.names import Name
from derive.notation.syntax import Kind, Node, relate, symbol_name, unbracketed
from derive.notes.context.entries import OpenGoal, Role
from derive.notes.context.knowledge import Filter, Knowledge
from derive.notes.context.lines import Member, NoteLine
from derive.notes.documents.source import Place
from derive.notes.prose import trees
from derive.notes.prose.sentences import Cue
from derive.notes.prose.trees import DATA, family, head_of, is_estimate
from derive.notes.readings.posing import Question

_SPREADS = ("sigma", "Sigma", "tau")
_MOST_GROUPS = 3
_SENSE = re.compile(r"\bm(?:in|ax)(?=imi[sz])")


@dataclass(frozen=True)
class Candidate:
    goals: tuple[OpenGoal, ...]
    unknowns: frozenset[str]
    solved: frozenset[str]
    is_latest: bool
    is_firm: bool  # the text is solving these goals here, so a line that does not follow from them is wrong

    def put_to(self, question: Question) -> Question:
        return replace(question, goals=self.goals, unknowns=self.unknowns, solved=self.solved, optional=True)


def senses(line: NoteLine, otherwise: str) -> list[str]:
    """Each "min" or "max" of the verbs that lead up to a formula."""
    lead = line.nearby.partition(f"⟦{line.formula}⟧")[0]
    return _SENSE.findall(lead.lower()) or [otherwise]


def add_objective(
    body: Node | None,
    variables: list[Node],
    group: object,
    line: NoteLine,
    place: Place,
    to: Knowledge,
    sense: str = "",
) -> None:
    """With no variables, the objective is over whichever symbol a later line solves for."""
    is_smooth = body is None or not any(_is_kinked(node) for node in body.walk())
    is_weak = line.says(Cue.CONSTRAINED) and not any("agrang" in word for word in line.nearby.split())
    fixed = DATA if variables[1:] else {"lambda"}  # RSS(λ) is still minimised over β
    free: list[Node | None] = [each for each in variables if to.key(each.names()[0]) not in fixed]
    sense = sense or (senses(line, "")[-1] if line.says(Cue.MINIMISES) else "")
    for variable in free or [None]:
        to.add_goal(OpenGoal(body if is_smooth else None, variable, group, place, is_weak=is_weak, sense=sense))


def add_optimum(tree: Node, is_read: bool, line: NoteLine, place: Place, knowledge: Knowledge) -> None:
    optimum = unbracketed(tree)
    is_free = all(each.kind is not Kind.CHAIN or each.args[1].kind is Kind.SET for each in optimum.args[1:])
    body = optimum.args[0] if is_read and is_free else None
    head = head_of(optimum.args[0])
    group = (knowledge.key(head.name) if head else repr(optimum.args[0]), knowledge.section)
    add_objective(body, trees.variables_of(optimum), group, line, place, knowledge, optimum.data[-3:])


def with_its_variable(found: Member, subject: Member, knowledge: Knowledge) -> Member:
    """ŵ = argmin f is over w."""
    head = head_of(subject.tree) if subject.tree else None
    if not (head and found.tree and found.tree.kind is Kind.OPTIMUM and trees.is_optimiser(found.tree)):
        return found
    variable = family(knowledge.key(head.name))
    if found.tree.args[1:] or variable not in knowledge.names(found.tree):
        return found
    return replace(found, tree=replace(found.tree, args=(*found.tree.args, trees.symbol(variable))))


def with_zeros(goals: tuple[OpenGoal, ...], names: set[str]) -> tuple[OpenGoal, ...]:
    def zeroed(node: Node) -> Node:
        return trees.zero() if symbol_name(node) in names else node

    kept = (goal for goal in goals if not (goal.variable and symbol_name(goal.variable) in names))
    return tuple(replace(goal, tree=trees.rewritten(goal.tree, zeroed)) for goal in kept if goal.tree)


def _is_kinked(node: Node) -> bool:
    is_one_norm = node.kind is Kind.NORM and len(node.args) > 1 and node.args[1].is_number(1)
    is_absolute = node.kind is Kind.BARS and any(not name.is_capital for name in node.names()[:1])
    return is_one_norm or is_absolute or (node.kind is Kind.FUNCTION and node.data in ("max", "abs", "sign"))


def gradient_goal(
    derivative: Node, value: Node, place: Place, knowledge: Knowledge, is_stated: bool
) -> OpenGoal | None:
    """The goal that `value`, which is this derivative, vanishes."""
    operand = unbracketed(derivative.args[0])
    names = [name for name in knowledge.names(operand) if name in knowledge.functions or name in knowledge.opaque]
    inner = unbracketed(operand.args[0]) if operand.kind is Kind.FUNCTION and operand.data == "log" else operand
    head = head_of(inner)
    function = knowledge.meanings.get(knowledge.key(head.name) if head else min(names, default=""))
    defined = head_of(function.tree.args[0]) if function else None
    variables = trees.variables_of(derivative) or [
        *(head.parameters if head else ()),
        *(defined.parameters if defined else ()),
    ]
    if not variables or derivative.data.order != 1:
        return None
    group = (function.subject, function.section) if function else (repr(operand), knowledge.section)
    is_weak = not (head or names or is_stated)
    return OpenGoal(relate(value, "=", trees.zero()), variables[0], group, place, is_stated, is_weak)


def candidates(question: Question, line: NoteLine, knowledge: Knowledge) -> Iterator[Candidate]:
    """The sets of goals that the question may follow from, the likeliest first."""
    usable = Filter(optional=False)
    reached = knowledge.context(knowledge.names(question.left, question.right), usable)[1]
    own = {
        name
        for name in reached
        if name not in knowledge.meanings or knowledge.meanings[name].optional or is_estimate(name)
    }
    found = [(goal, name) for name in sorted(own) for goal in _goals_for(name, line, knowledge)]
    found.sort(key=lambda pair: (pair[0].is_weak, -pair[0].serial, not is_estimate(pair[1])))
    seen: list[object] = []
    is_blocked = False
    for goal, name in found:
        if (
            goal.group in seen
            or len(seen) == _MOST_GROUPS
            or (is_spread(name) and not _solves_for(name, question, own))
        ):
            continue
        if goal.tree is None:
            is_blocked = True
            continue
        goals, solved = _with_siblings(goal, name, own, knowledge)
        if _covers(goals, question, knowledge):
            is_firm = not (seen or is_blocked) and _is_firm(goal, line, knowledge)
            seen.append(goal.group)
            families = {family(knowledge.key(each.variable.names()[0])) for each in goals if each.variable} | {
                family(name)
            }
            unknowns = frozenset(
                each
                for each in own
                if family(each) in families
                and (is_estimate(each) or each not in knowledge.meanings or knowledge.meanings[each].optional)
            )
            unknowns |= knowledge.names(*(each.variable for each in goals if each.variable)) - own - solved
            yield Candidate(goals, unknowns, solved, len(seen) == 1 and not is_blocked, is_firm)


def _goals_for(name: str, line: NoteLine, knowledge: Knowledge) -> Iterator[OpenGoal]:
    """An estimate always satisfies its goals. A plain variable does so only while the text solves for it."""
    value = knowledge.meanings.get(name)
    is_solved_for = is_estimate(name) or knowledge.is_solving or line.says(Cue.OPTIMUM)
    for goal in (*knowledge.goals.get(family(name), ()), *knowledge.goals.get("", ())):
        is_current = goal.section == knowledge.section
        if value and value.serial > goal.serial and not value.provisional:
            continue
        if not (is_solved_for or (goal.is_stated and is_current)):
            continue
        if goal.variable:
            yield goal
        elif goal.tree and _is_solved(goal.tree, goal.serial, knowledge):
            continue
        elif goal.tree and (variable := _variable_for(name, goal, knowledge)):
            yield goal if goal.tree.kind is Kind.CHAIN else replace(goal, variable=variable)


def _is_solved(equation: Node, serial: int, knowledge: Knowledge) -> bool:
    """Once its estimate has a value, an equation says nothing more of the other names in it."""
    values = (knowledge.meanings.get(name) for name in filter(is_estimate, knowledge.names(equation)))
    return equation.kind is Kind.CHAIN and any(each and each.is_proved and each.serial > serial for each in values)


def _variable_for(name: str, goal: OpenGoal, knowledge: Knowledge) -> Node | None:
    assert goal.tree is not None
    is_equation = goal.tree.kind is Kind.CHAIN
    if family(name) in DATA and not (is_equation or family(name) == "x"):
        return None
    if not is_equation and not is_estimate(name) and Name.of(name).is_capital and name not in ("W", "B"):
        return None
    if is_equation and goal.section != knowledge.section and not is_estimate(name):
        return None
    reached = knowledge.context(knowledge.names(goal.tree), Filter(optional=False))[1]
    kin = sorted((each for each in reached if family(each) == family(name)), key=lambda each: each != name)
    if not kin or (
        name == "x" and "X" in reached and not is_equation and {"w", "beta", "theta"} & {*map(family, reached)}
    ):
        return None
    return trees.symbol(kin[0] + "^2" * (Name.of(kin[0]).letter == "sigma"))


def is_spread(name: str) -> bool:
    return Name.of(name).letter in _SPREADS


def _solves_for(name: str, question: Question, own: set[str]) -> bool:
    """σ² appears in the equation for β without being solved for."""
    head = head_of(question.left)
    return is_estimate(name) or (head is not None and head.name.text == name) or "beta" not in own


def _with_siblings(
    goal: OpenGoal, name: str, own: set[str], knowledge: Knowledge
) -> tuple[tuple[OpenGoal, ...], frozenset[str]]:
    """The other partial derivatives vanish too, unless their unknowns are solved already or are only spreads."""
    if goal.variable is None:
        return tuple(each for each in knowledge.goals[""] if each.group == goal.group and each.tree), frozenset()
    found, solved = [goal], set()
    reached = knowledge.context(knowledge.names(*filter(None, [goal.tree])), Filter())[1]
    for other in sorted({family(each) for each in reached | own} - {family(name)}):
        latest = [each for each in knowledge.goals.get(other, ()) if each.group == goal.group and each.tree][-1:]
        value = knowledge.solutions.get(other)
        if latest and value and value.serial > latest[0].serial and knowledge.meanings.get(value.subject) is value:
            solved.add(value.subject)
        elif not is_spread(other):
            found += latest
    return tuple(found), frozenset(solved)


def _covers(goals: tuple[OpenGoal, ...], question: Question, knowledge: Knowledge) -> bool:
    """A consequence brings in no new letter."""

    def letters(*found: Node) -> set[str]:
        reached = knowledge.context(knowledge.variables(*found), Filter())[1]
        meant = {
            name
            for name in reached
            if name in knowledge.meanings and not is_estimate(name) and not knowledge.meanings[name].optional
        }
        return {Name.of(name).letter.lower() for name in reached - meant} - set("npmdkij")

    return letters(question.left, question.right) <= letters(
        *(goal.tree for goal in goals if goal.tree)
    ) | _optional_letters(question, knowledge)


def _optional_letters(question: Question, knowledge: Knowledge) -> set[str]:
    """The letters that reach the question only through a value, or that a special case replaces."""
    own = knowledge.context(knowledge.names(question.left, question.right), Filter(optional=False))[1]
    every = question.context(knowledge)[1]
    replaced = {
        name
        for name in own
        if name in knowledge.meanings and knowledge.meanings[name].role is Role.DEFINITION and not is_estimate(name)
    }
    return {Name.of(name).letter.lower() for name in (every - own) | replaced}


def _is_firm(goal: OpenGoal, line: NoteLine, knowledge: Knowledge) -> bool:
    if goal.is_weak and not (goal.tree and goal.tree.kind is Kind.CHAIN and goal.variable and knowledge.is_solving):
        return False
    is_current = goal.section == knowledge.section
    if goal.variable is None:
        return is_current and (line.says(Cue.THEREFORE) or line.chain.joint in ("row", "arrow"))
    return (knowledge.is_solving or (goal.is_stated and is_current)) and not line.says(Cue.RECALLED | Cue.IF)
