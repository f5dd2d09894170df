"""Establishing a claim, and deciding whether a false one is refuted, carried or only in doubt."""

from dataclasses import dataclass, replace

from derive.notation import unicode
from derive.notation.syntax import Kind, Node, relate, symbol_name
from derive.notes.context.entries import CarriedSlip, Entry, OpenGoal
from derive.notes.documents.source import Place
from derive.notes.finding import Outcome
from derive.notes.prose import trees
from derive.notes.prose.sentences import Cue
from derive.notes.readings import constants, goals
from derive.notes.readings.attempts import Result, attempt, survives, would_follow
from derive.notes.readings.goals import Candidate
from derive.notes.readings.links import Link
from derive.notes.readings.objections import objections
from derive.notes.readings.posing import Question, gained
from derive.notes.readings.reshaping import reshaped
from derive.notes.readings.rounding import as_rounded
from derive.notes.readings.slips import with_the_slip_in_view
from derive.notes.readings.trial import examine
from derive.terms import Statement


@dataclass(frozen=True)
class Standing:
    result: Result
    candidate: Candidate | None = None  # the goals that it was tried as a consequence of


def question_of(link: Link, left: Node | None = None) -> Question:
    left = left or link.left.tree
    assert left is not None and link.right.tree is not None
    return Question(left, "=", link.right.tree, provisional=not link.is_first or trees.has_moment(left))


def establish(link: Link, question: Question, *, as_identity: bool = True) -> Standing:
    restated = _in_the_latest_form(link, question)
    if restated and link.run.derivative:
        question, restated = restated, None
    standing = first_standing(link, question, as_identity=as_identity)
    if restated and not standing.result.is_proved and (other := examine(restated, link.knowledge)).is_proved:
        return Standing(other)
    if not link.line.is_display or link.is_proportional or standing.result.is_lenient:
        return standing
    return replace(standing, result=with_the_slip_in_view(standing.result, link.knowledge))


def _in_the_latest_form(link: Link, question: Question) -> Question | None:
    """tr(P), and its derivative by K, are taken of the form in which the chain on P ended."""
    knowledge, names = link.knowledge, link.knowledge.names(question.left)
    variables = knowledge.names(*trees.bound_variables(question.left))
    forms = [
        form
        for name in sorted(names - variables - knowledge.names(question.right))
        if (form := knowledge.forms.get(name))
    ]
    if link.run.derivative:  # only a form that shows the variable, where the definition does not
        bodies = (known.body for form in forms if (known := knowledge.meanings.get(form.subject)))
        shown = knowledge.names(*(body for body in bodies if not trees.has_moment(body)))
        forms = [form for form in forms if variables & knowledge.names(form.body) - shown]
    return replace(question, instead=tuple(forms)) if forms and not trees.head_of(question.left) else None


def first_standing(link: Link, question: Question, *, as_identity: bool = True) -> Standing:
    """As an identity, or else as a consequence of what its unknowns satisfy."""
    is_about_unknowns = not (question.is_random or link.run.derivative or (link.run.head and link.run.head.parameters))
    is_about_unknowns |= (
        not question.is_random
        and any(map(trees.is_estimate, link.knowledge.names(question.left)))
        and not link.run.derivative
    )
    found = list(goals.candidates(question, link.line, link.knowledge)) if is_about_unknowns else []
    if found:  # an older value of the unknown must not stand in for the goal
        question = replace(question, unknowns=found[0].unknowns)
    identity = examine(question, link.knowledge) if as_identity or not found else None
    if identity and (identity.is_proved or not found):
        return Standing(_leniently(link, identity))
    standings = []
    for candidate in found:
        standings.append(Standing(examine(candidate.put_to(question), link.knowledge), candidate))
        if standings[-1].result.is_proved:
            is_overruled = found[0].is_firm and candidate.goals[0].section != found[0].goals[0].section
            return standings[0] if is_overruled and standings[0].result.is_false else standings[-1]
    is_step = identity and identity.is_false and not link.is_first and not standings[0].result.seems_true
    if identity and is_step and (identity.is_near_miss or not standings[0].result.is_false):  # the goals are idle
        return Standing(_leniently(link, identity))
    if standings[0].result.status == "unread" and identity:
        return Standing(
            identity.but("unknown", standings[0].result.reason) if identity.status == "refuted" else identity
        )
    return standings[0]


def _leniently(link: Link, result: Result) -> Result:
    """Allow for a hat that appears on the way, and for constants that are dropped."""
    if result.status not in ("refuted", "unknown") or result.problem is None:
        return result
    run = link.run
    if (run.derivative or (run.head and run.head.parameters)) and gained(result.problem):
        merged = examine(replace(result.question, merges=True), link.knowledge)
        result = merged if merged.problem and not gained(merged.problem) else result
    problem = result.problem
    parameters = [name for each in (run.head.parameters if run.head else ()) if (name := symbol_name(each))]
    variable = constants.main_variable(problem, parameters) if problem and not run.derivative else None
    if link.sign.text == "∝" and variable is None and result.is_false:
        return result.but("unknown", "the sides are not equal; what may the factor depend on?")
    if result.is_proved or problem is None or variable is None:
        return result
    if link.sign.text == "∝":
        return constants.up_to_a_factor(result, problem, variable)
    if link.right.is_loose or link.left.is_loose or run.is_loose:
        return constants.up_to_a_term(result, problem, variable)
    is_announced = link.line.says(Cue.CONSTANTS)
    if result.is_false and (is_announced or constants.is_likelihood(problem)):
        if constants.seems_to_drop_terms(problem, variable):
            dropped = constants.up_to_a_term(result, problem, variable)
            is_asked = dropped.is_proved and not is_announced
            return dropped.but("unknown", f"it holds only {dropped.reason}; is that meant?") if is_asked else dropped
        if is_announced and constants.seems_rescaled(problem, variable):
            return result.but("unknown", "it holds only up to a constant factor; is that meant?")
    return result


def conclude(link: Link, result: Result, entry: Entry | None = None, goal: OpenGoal | None = None) -> Outcome:
    """`entry` and `goal` are what the line would have added to what is known, had it been right."""
    if not result.is_false:
        return link.outcome(result)
    if link.line.says(Cue.DENIED):
        return link.outcome(result, "unknown", "it is false, and the text seems to say so; is it shown as a mistake?")
    if link.is_unfinished:
        return link.outcome(result, "unknown", "it is false as read; does the next row belong to it?")
    if rounded := as_rounded(result):
        return link.outcome(rounded)
    question, knowledge = result.question, link.knowledge
    slip = CarriedSlip(link.place, relate(question.left, question.sign, question.right), entry or link.form, goal)
    onward = _from_the_row_above(link, result)
    if origin := _carried_from(link, result, onward):
        knowledge.slips.append(replace(slip, place=origin))
        return link.outcome(result, "carried", f"it is false, but follows from line {origin.line}, which is refuted")
    if onward and link.run.slipped:
        onward = with_the_slip_in_view(onward, knowledge) if link.line.is_display else onward
        if not onward.is_false or _objection(link, onward):
            link.run.is_tainted = True
            knowledge.slips.append(replace(slip, place=link.run.slipped[1]))
            return link.outcome(result, "unknown", f"it is false; does it follow from line {link.run.slipped[1].line}?")
        result = onward if onward.is_near_miss else result  # a second slip
    chain = link.line.chain
    if (chain.words or not link.line.is_display) and not chain.members[0] and link.sign is chain.signs[0]:
        return link.outcome(result, "unknown", "it is false as a further row; are the words its left side?")
    if link.skips_a_member and not result.is_near_miss:
        return link.outcome(result, "unknown", "it is false as read; does it rest on the member that is unread?")
    if question_to_ask := _objection(link, result):
        return link.outcome(result, "unknown", question_to_ask)
    outcome = link.outcome(result, reason="it differs from the last member that could be read" * link.skips_a_member)
    if result.status == "misshapen":
        outcome = replace(outcome, repairs=_repairs(reshaped(question, knowledge)))
    knowledge.slips.append(slip)
    return outcome


def _objection(link: Link, result: Result) -> str | None:
    earlier = link.knowledge.names(*(member.tree for member in link.run.good[:-1] if member.tree))
    return next(objections(result, link.line, link.knowledge, earlier), None)


def _repairs(mended: Result | None) -> tuple[tuple[str, Statement], ...]:
    if mended is None or mended.problem is None or not mended.is_proved:
        return ()
    written, is_one_side = mended.problem.written, mended.question.left is mended.question.right
    return ((f"the shapes fit in {unicode(written.left)}" if is_one_side else f"holds as {unicode(written)}", written),)


def _from_the_row_above(link: Link, result: Result) -> Result | None:
    """How the line fares against the member before it, where that member was false."""
    slipped = link.run.slipped[0].tree if link.run.slipped else None
    if slipped is None or result.question.sign == "~":
        return None
    return _leniently(link, examine(replace(result.question, left=slipped), link.knowledge))


def _carried_from(link: Link, result: Result, onward: Result | None) -> Place | None:
    question, knowledge = result.question, link.knowledge
    if onward and link.run.slipped and (onward.is_proved or onward.status == result.status == "misshapen"):
        return link.run.slipped[1]
    reached = question.context(knowledge)[1]
    for slip in reversed(knowledge.slips):
        if (
            (believing := _believing(slip, question, reached, link))
            and (attempt(believing, knowledge).is_proved if question.is_random else would_follow(believing, knowledge))
            and not (believing.hypotheses and _vanishes(believing, link))
        ):
            return slip.place
    return None


def _vanishes(question: Question, link: Link) -> bool:
    """A false g = 2g implies g = 0, and with it every false line about g."""
    return not trees.is_zero(question.right) and survives(replace(question, right=trees.zero()), link.knowledge)


def _believing(slip: CarriedSlip, question: Question, reached: set[str], link: Link) -> Question | None:
    """The question as it stands for one who takes the slip for true."""
    if slip.entry and slip.entry.subject in reached:
        return replace(question, instead=(slip.entry,), goals=(), unknowns=frozenset(), optional=True)
    if slip.goal and question.goals:
        others = tuple(goal for goal in question.goals[1:] if repr(goal.variable) != repr(slip.goal.variable))
        return replace(question, goals=(slip.goal, *others))
    if (
        slip.entry
        and question.goals
        and any(goal.group == (slip.entry.subject, goal.section) for goal in question.goals)
    ):
        return replace(question, goals=tuple(replace(goal, tree=slip.entry.body) for goal in question.goals))
    is_recent = slip in list(link.knowledge.slips)[-2:] and not trees.has(slip.equation, Kind.OPTIMUM, Kind.DERIVATIVE)
    if is_recent and link.knowledge.variables(slip.equation) <= reached:
        return replace(question, hypotheses=(slip.equation,), optional=True)
    return None
