"""`name = formula` is first tried as a claim. A false one is an error only where the text offers it as a result."""

from dataclasses import replace

from derive.notation.syntax import Kind, Node, relate, symbol_name
from derive.notes.context.entries import Entry, Role
from derive.notes.finding import Outcome
from derive.notes.prose import trees
from derive.notes.prose.sentences import Cue
from derive.notes.prose.trees import Head, is_estimate
from derive.notes.readings import constants, definitions, estimators, goals, hypotheses
from derive.notes.readings.attempts import Result
from derive.notes.readings.claims import conclude, establish, question_of
from derive.notes.readings.definitions import define
from derive.notes.readings.goals import Candidate
from derive.notes.readings.links import Link
from derive.notes.readings.posing import gained, sides_of, symbols_of
from derive.notes.readings.trial import examine, reading_of


def named(link: Link, head: Head) -> Outcome:
    """The first link of a chain that starts with a name."""
    knowledge, body = link.knowledge, link.right.tree
    assert body is not None
    key = knowledge.key(head.name)
    known = knowledge.meanings.get(key)
    if key in knowledge.names(body) and not trees.has(body, Kind.SUM):
        if link.sign.text == "=" and not known and _is_property(head, body):
            return hypotheses.property_of(link, relate(head.tree, "=", body))
        if link.sign.text != "=" or link.line.says(Cue.UPDATE) or not known:
            return Outcome("assumed", "an update rule")
    is_special = definitions.is_special_case(link, key)
    if link.sign.text == ":=" or (is_special and trees.is_constant(body)):
        return define(link, head)
    question = question_of(link, link.run.first.tree)
    known = known if known and not known.provisional and known.role is not Role.RESPONSE else None
    is_fixed = bool(known) or "bar" in head.name.marks or knowledge.is_circular(key, body)
    if not is_fixed and (head.parameters or not any(goals.candidates(question, link.line, knowledge))):
        return _by_its_name(link, head) or define(link, head)
    standing = establish(link, question, as_identity=is_fixed)
    result = standing.result
    if is_special and not result.is_proved:
        return define(link, head)
    if standing.candidate:
        offered = _as_offered(link, key, result, standing.candidate)
        if offered:
            return _solution(link, head, offered)
        return (not result.is_near_miss and _by_its_name(link, head)) or define(link, head)
    if result.is_proved:
        definitions.restate(link, head)
        return link.outcome(result)
    cases = {entry.subject for entry in link.local if entry.role is Role.VALUE}
    if known and cases & question.context(knowledge)[1] - {key}:  # the same name, in a case that the sentence gives
        return conclude(link, result) if result.status == "refuted" else link.outcome(result, "unknown")
    if known and cases and not (known.optional or link.line.says(Cue.DEFINES)):
        return link.outcome(result, "unknown", "does it hold in the case of this sentence?" * result.is_false)
    if known is None or _is_redefinition(link, known, result):
        return _by_its_name(link, head) or define(link, head)
    if result.status == "unknown" and not known.optional and head.parameters:
        define(link, head)
    elif result.status == "refuted" and known.place and _may_be_rescaled(link, head, known, result):
        define(link, head)
        return link.outcome(result, "unknown", f"it is a multiple of line {known.place.line}; is it a new definition?")
    return conclude(link, result, entry=replace(known, tree=relate(head.tree, ":=", body), replaces=None))


def _is_property(head: Head, body: Node) -> bool:
    """A = Aᵀ or P = PP, but not t = t + 1."""
    is_product = body.kind in (Kind.TRANSPOSE, Kind.POWER) or (body.kind is Kind.PRODUCT and len(body.names()) > 1)
    return head.name.is_capital and is_product and {name.text for name in body.names()} == {head.name.text}


def _by_its_name(link: Link, head: Head) -> Outcome | None:
    result = estimators.as_least_squares(link, head)
    return _solution(link, head, result) if result else None


def _as_offered(link: Link, key: str, result: Result, candidate: Candidate) -> Result | None:
    """The result to report, unless the line is about something other than the optimum."""
    knowledge, line, problem, goal = link.knowledge, link.line, result.problem, candidate.goals[0]
    is_awaited = knowledge.minimisers.pop(key, None) == knowledge.section
    if result.is_proved or (problem and gained(problem)):
        return result if result.is_proved else None
    if candidate.is_firm or link.run.optimum:
        return result
    if problem is None:
        return result if result.status == "misshapen" and is_estimate(key) and line.says(Cue.OPTIMUM) else None
    if goal.is_weak or not candidate.is_latest:
        return None
    is_aside = line.says(Cue.RECALLED | Cue.IF)
    if is_awaited and result.is_near_miss and not is_aside:
        return result
    is_announced = line.says(Cue.OPTIMUM | Cue.THEREFORE)
    is_next = is_estimate(key) and knowledge.section - goal.section < 2 and not goals.is_spread(key)
    is_next = is_next and not (is_aside or line.says(Cue.DEFINES | Cue.CHANGED | Cue.UPDATE | Cue.SUPPOSES))
    kept = symbols_of(*problem.claim.sides)
    wanted = symbols_of(*sides_of(problem.equations))
    lost = {name for name in wanted if name not in kept and not name.startswith("sigma")}
    if not lost:
        return result if is_announced or (is_next and result.is_near_miss) else None
    if is_aside or not (is_announced or is_next) or not all(wanted[name].is_scalar for name in lost):
        return None
    # An intercept or a penalty that the formula lacks may be meant to be 0. A slip is wrong even so.
    other = examine(replace(result.question, goals=goals.with_zeros(candidate.goals, lost)), knowledge)
    zeroed = {each.subject for each in knowledge.lapsed if each.role is Role.VALUE and trees.is_zero(each.body)}
    if other.is_proved and lost <= zeroed:
        return other.but("proved", f"where {' = '.join(sorted(lost))} = 0")
    return other if other.is_near_miss else None


def _solution(link: Link, head: Head, result: Result) -> Outcome:
    knowledge, body = link.knowledge, link.right.tree
    assert body is not None
    key = knowledge.key(head.name)
    value = Entry(Role.VALUE, relate(head.tree, ":=", body), frozenset([key]), link.place, True)
    outcome = conclude(link, result, entry=value)
    is_general = not any(entry.tree.data[0].text in ("=", ":=") and entry.optional for entry in link.local)
    if outcome.verdict in ("proved", "unknown") and is_general and not knowledge.is_circular(key, body):
        knowledge.add(replace(value, is_proved=outcome.verdict == "proved"))
    return outcome


def _is_redefinition(link: Link, known: Entry, result: Result) -> bool:
    assert link.right.tree is not None
    line, problem = link.line, result.problem
    is_elsewhere, is_same = known.section != link.knowledge.section, line.says(Cue.SAME)
    is_derived = line.says(Cue.SAME | Cue.THEREFORE)
    if result.status == "unread" or (known.optional and known.role is not Role.VALUE):
        return True
    if link.run.head and definitions.is_a_value_of(link.run.head, link.right.tree, link.knowledge):
        return True
    if line.says(Cue.DEFINES) or (line.says(Cue.CHANGED | Cue.RECALLED) and not is_same):
        return True
    if problem is None:
        return (is_elsewhere or not is_same) and reading_of(link.right.tree, link.knowledge).problem is not None
    if gained(problem) or not (line.is_display or (is_derived and result.is_near_miss)):
        return True
    left, right = (symbols_of(side) for side in problem.claim.sides)
    if left.keys() - right.keys() and (is_elsewhere or not (is_derived and line.is_display)):
        return True
    return is_elsewhere and not is_same and not (result.verdict and result.verdict.repair)


def _may_be_rescaled(link: Link, head: Head, known: Entry, result: Result) -> bool:
    """Losses gain and lose a ½ or a 1/n without a word. That is a slip only where the text says "the same"."""
    problem = result.problem
    if problem is None or (link.line.says(Cue.SAME) and known.section == link.knowledge.section):
        return False
    variable = constants.main_variable(problem, [name for each in head.parameters if (name := symbol_name(each))])
    if variable is None and problem.claim.left.is_scalar:
        variable = next(iter(symbols_of(problem.claim.left).values()), None)
    return variable is not None and constants.seems_rescaled(problem, variable)
