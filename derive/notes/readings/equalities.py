"""What an equals sign says: a step of a chain, a gradient set to zero, an optimum, an identity or a premise."""

from dataclasses import replace

from derive import operators as ops
from derive.notation import Family
from derive.notation.syntax import Kind, Node, relate, unbracketed
from derive.notes.context.calls import Density
from derive.notes.context.entries import Role
from derive.notes.context.knowledge import Filter
from derive.notes.finding import Outcome
from derive.notes.prose import trees
from derive.notes.prose.sentences import Cue
from derive.notes.prose.trees import Head, head_of
from derive.notes.readings import abbreviations, definitions, estimators, formulas, goals, hypotheses, laws, results
from derive.notes.readings.attempts import Result
from derive.notes.readings.claims import conclude, establish, first_standing, question_of
from derive.notes.readings.links import Link, unread
from derive.notes.readings.posing import gained, symbols_of
from derive.notes.readings.reshaping import reshaped
from derive.notes.readings.trial import examine, reading_of
from derive.terms import Op


def equality(link: Link) -> Outcome:
    known = link.knowledge.meanings.values()
    for entry in [each for each in known if each.is_ahead and each.place == link.place]:
        link.knowledge.remove(entry)
    repeated = _assumed_before(link)
    outcome = _equality(link)
    return Outcome("assumed", f"it repeats line {repeated}") if repeated and outcome.verdict == "proved" else outcome


def _assumed_before(link: Link) -> int | None:
    """The line that only assumed this very equation. To follow from that is no proof."""
    if link.left.tree is None or link.right.tree is None:
        return None
    sides, knowledge = (link.left.tree, link.right.tree), link.knowledge
    usable = Filter(any(map(trees.has_moment, sides)), provisional=False)
    for entry in knowledge.context(knowledge.names(*sides), usable)[0]:
        if entry.place and not entry.is_proved and {*map(repr, entry.tree.args)} == {*map(repr, sides)}:
            return entry.place.line if entry.tree.data[0].text in ("=", ":=") else None
    return None


def _equality(link: Link) -> Outcome:
    run, right = link.run, link.right.tree
    if law := laws.equality(link):
        return law
    if link.is_first:
        run.head = _head(link)
    if right is None:
        if link.is_first and run.head and not _is_only_displayed(link, run.head):
            definitions.obscure(link, run.head)
        return unread(link, link.right)
    if link.is_first and run.head and (listed := _names_its_members(link, run.head, unbracketed(right))):
        return listed
    abbreviations.look_ahead(link)
    if defined := formulas.about_a_function(link) or _objective_defined_here(link):
        return defined
    if trees.is_optimiser(right) and (run.head or run.optimum or link.left.tree is None):
        return _optimum(link)
    if run.head and (link.is_first or run.awaits_body or run.optimum):
        return _about_a_name(link, run.head)
    if link.left.tree is None:
        return unread(link, link.left)
    if link.is_first and (residual := definitions.residual(link)):
        return residual
    if _sets_to_zero(link):
        return _stationarity(link)
    if (name := head_of(right)) and _is_new_name(link, name):
        return definitions.define(link, name, link.left.tree)
    return _equation(link) if link.is_first and not run.derivative else _step(link)


def _head(link: Link) -> Head | None:
    """log p(w) = f defines p, where p is not known yet."""
    tree = link.run.first.tree
    head = head_of(tree) if tree else None
    if head and head.parameters and head.tree.kind is not Kind.CALL:
        key = link.knowledge.key(head.name)
        is_product = key in link.knowledge.shapes and link.knowledge.shapes[key].section == link.knowledge.section
        return None if is_product and key not in link.knowledge.opaque else head
    if tree and tree.kind is Kind.FUNCTION and tree.data == "log" and (inner := head_of(tree.args[0])):
        return inner._replace(is_logged=True) if inner.parameters or inner.name.letter == "L" else None
    return head


def _is_only_displayed(link: Link, head: Head) -> bool:
    """A name that has a meaning keeps it when a line merely writes it out with dots."""
    known = link.knowledge.meanings.get(link.knowledge.key(head.name))
    return known is not None and not head.parameters and known.section == link.knowledge.section


def _names_its_members(link: Link, head: Head, table: Node) -> Outcome | None:
    """X = [x₁ … xₙ] defines nothing: it says that xᵢ is a column of X."""
    table = unbracketed(table.args[0]) if (is_turned := table.kind is Kind.TRANSPOSE) else table
    if table.kind is not Kind.GATHERED or table.data not in ("row", "column", "list") or head.parameters:
        return None
    member = unbracketed(table.args[0].args[0])
    member = unbracketed(member.args[0]) if (is_long := member.kind is Kind.TRANSPOSE) else member
    stem = link.knowledge.key(member.data) if member.kind is Kind.NAME else ""
    if not stem or not (is_long or stem.lower() == head.name.text.lower()):
        return None
    if stem != head.name.text:
        is_stacked = not is_turned if table.data == "column" else is_turned or is_long
        link.knowledge.families[stem] = Family(head.name.text, "rows" if is_stacked else "columns")
    return Outcome("assumed", "a declaration")


def _about_a_name(link: Link, head: Head) -> Outcome:
    run = link.run
    if run.awaits_body and not link.is_first:
        has_left = len(run.good) > (run.good[:1] == [run.first])
        outcome = _step(link) if has_left else None
        if outcome is None or outcome.verdict in ("proved", "unknown"):
            defined = definitions.define(link, head)
            return outcome or defined
        return outcome
    if link.right.tree and trees.is_zero(link.right.tree) and (body := _gradient_named(link, head)):
        return hypotheses.premise(link, relate(body, "=", link.right.tree))
    outcome = results.named(link, head)
    run.optimum = None
    return outcome


def _gradient_named(link: Link, head: Head) -> Node | None:
    """After g = …, "g = 0" is an equation to solve, and no new meaning for g."""
    known = link.knowledge.meanings.get(link.knowledge.key(head.name))
    if not known or known.role is not Role.DEFINITION or known.section != link.knowledge.section or head.parameters:
        return None
    is_solved = link.line.says(Cue.ZERO) or (link.knowledge.is_solving and link.line.is_display)
    return known.body if is_solved and not trees.is_constant(known.body) else None


def _is_new_name(link: Link, name: Head) -> bool:
    key, knowledge = link.knowledge.key(name.name), link.knowledge
    if link.sign.text == "=:":
        return True
    assert link.left.tree is not None
    is_unseen = key not in knowledge.used | knowledge.names(link.left.tree) and key not in knowledge.meanings
    is_quantity = not (link.run.derivative or trees.has_moment(link.left.tree)) and key not in knowledge.shapes
    is_label = not link.is_first or link.sign.text in (":=", "≡")
    return (
        is_unseen
        and is_quantity
        and is_label
        and bool(knowledge.variables(name.tree))
        and not trees.is_constant(link.left.tree)
    )


def _step(link: Link) -> Outcome:
    """A row of a chain is compared with the last member that was not refuted."""
    run, knowledge = link.run, link.knowledge
    assert link.left.tree is not None and link.right.tree is not None
    result = establish(link, question_of(link)).result
    others = [] if run.left_is_proved else run.good[-3:-1]
    others += [link.previous] * (link.skips_a_member and link.previous.tree is not None)  # it may differ in one part
    for earlier in reversed(others) if not result.is_proved else ():
        if (other := first_standing(link, question_of(link, earlier.tree)).result).is_proved:
            return link.outcome(other)
    if not result.is_proved and (named := abbreviations.introduced(link, result)):
        return named
    names = knowledge.names(link.left.tree)
    is_valued = trees.is_constant(link.right.tree) and not (link.line.is_display or run.derivative)
    is_free = is_valued and names and names.isdisjoint(knowledge.meanings)  # "… = 1ᵀy = 0" in a sentence supposes it
    if is_free and result.status == "refuted" and not (result.question.is_random or result.is_near_miss):
        return hypotheses.premise(link, relate(link.left.tree, "=", link.right.tree))
    goal = None
    if run.derivative:
        goal = goals.gradient_goal(run.derivative, link.right.tree, link.place, knowledge, run.is_at_zero)
        if result.status == "refuted" and _vanishes_too(link, result):
            result = result.but(
                "unknown", "the two sides vanish together, but they differ; is a factor dropped on purpose?"
            )
    outcome = conclude(link, result, goal=goal)
    if outcome.verdict == "proved" and not result.reason and result.problem and not result.problem.rests_on:
        definitions.rewrite_objective(link)
    if goal and outcome.verdict not in ("refuted", "carried") and not trees.has(link.right.tree, Kind.DERIVATIVE):
        is_read = outcome.verdict != "unread" or reading_of(link.right.tree, knowledge).problem
        if is_read and result.status != "misshapen":
            knowledge.add_goal(goal)
    return outcome


def _vanishes_too(link: Link, result: Result) -> bool:
    """In ∇f = g = 0 everything is zero, so g may be any multiple of the gradient."""
    if not (link.run.is_at_zero or link.line.chain.texts[-1].strip() in ("0", r"\mathbf{0}")):
        return False
    assert link.run.derivative is not None and link.right.tree is not None and link.left.tree is not None
    goal = goals.gradient_goal(link.run.derivative, link.left.tree, link.place, link.knowledge, is_stated=True)
    question = replace(
        result.question, left=link.right.tree, right=trees.zero(), goals=(goal,) if goal else (), merges=False
    )
    return examine(question, link.knowledge).is_proved


def _sets_to_zero(link: Link) -> bool:
    assert link.left.tree is not None and link.right.tree is not None
    if trees.is_zero(link.right.tree):
        return link.run.derivative is not None
    return link.is_first and trees.is_zero(link.left.tree) and unbracketed(link.right.tree).kind is Kind.DERIVATIVE


def _stationarity(link: Link) -> Outcome:
    assert link.left.tree is not None and link.right.tree is not None
    knowledge = link.knowledge
    value = link.left.tree if trees.is_zero(link.right.tree) else link.right.tree
    derivative = link.run.derivative or unbracketed(value)
    result = examine(replace(question_of(link), optional=not knowledge.is_solving), knowledge)
    is_hidden = _hides_its_variable(link, derivative)
    if result.is_proved and not is_hidden:
        return link.outcome(result)
    link.run.is_at_zero = True
    if goal := goals.gradient_goal(derivative, value, link.place, knowledge, is_stated=True):
        latest = knowledge.latest_goal(goal)
        if result.problem is None or (is_hidden and result.is_proved):
            known = latest.tree if latest and value.kind is Kind.DERIVATIVE else None
            goal = replace(goal, tree=known if known and known.kind is Kind.CHAIN else None)
        knowledge.add_goal(goal)
    knowledge.is_solving = True
    return Outcome("assumed", "the derivative is set to zero")


def _hides_its_variable(link: Link, derivative: Node) -> bool:
    """∇_K tr(P) vanishes only if P is constant, and nobody differentiates tr(P) unless it is not."""
    knowledge = link.knowledge
    reached = knowledge.context(knowledge.variables(derivative.args[0]), Filter())[1]
    variables = {*map(trees.family, knowledge.names(*trees.variables_of(derivative)))}
    if reached & knowledge.opaque - trees.DATA:
        return True
    is_constant = link.line.says(Cue.CONSTANTS) or (reached <= trees.DATA - {"Phi", "D"} and not knowledge.is_solving)
    return bool(variables) and variables.isdisjoint(map(trees.family, reached)) and not is_constant


def _objective_defined_here(link: Link) -> Outcome | None:
    """argmin J(w) := f, or argmin J(w) = argmin f, where J is new."""
    before = link.run.optimum or link.run.first
    assert link.right.tree is not None
    outer = unbracketed(before.tree) if before.tree else None
    head = head_of(outer.args[0]) if outer and outer.kind is Kind.OPTIMUM else None
    if head is None or not head.parameters or outer is None or isinstance(head.tree.data, Density):
        return None
    right = unbracketed(link.right.tree)
    is_new = link.knowledge.key(head.name) not in link.knowledge.meanings or link.sign.text in (":=", "≡")
    body = right.args[0] if right.kind is Kind.OPTIMUM and right.data == outer.data else right
    if (
        not is_new
        or trees.has(body, Kind.OPTIMUM)
        or link.knowledge.names(body).isdisjoint(link.knowledge.names(*head.parameters))
    ):
        return None
    outcome = definitions.define(link, head, body)
    link.run.optimum = replace(link.right, tree=replace(outer, args=(body, *outer.args[1:])))
    return outcome


def _optimum(link: Link) -> Outcome:
    run, knowledge = link.run, link.knowledge
    assert link.right.tree is not None
    reading = reading_of(link.right.tree, knowledge)
    previous = run.optimum or (None if link.is_first else link.left)
    if previous and previous.tree and reading_of(previous.tree, knowledge).problem and previous is not run.first:
        outcome = conclude(link, examine(question_of(link, previous.tree), knowledge))
        if outcome.verdict not in ("unknown", "unread"):
            run.optimum = link.right if outcome.verdict == "proved" else run.optimum
            return outcome
    else:
        is_read = reading.problem or head_of(unbracketed(link.right.tree).args[0])
        outcome = Outcome("assumed", "a definition") if is_read else link.outcome(reading, "unread")
        optimum = unbracketed(link.right.tree)
        variables = trees.variables_of(optimum)
        is_again = run.head and knowledge.key(run.head.name) in knowledge.minimisers
        if reading.problem and [*optimum.args[1:]] == variables and (is_again or link.line.says(Cue.EQUIVALENT)):
            outcome = estimators.as_equivalent(link, optimum.args[0], variables, optimum.data[-3:]) or outcome
    if run.head and (value := knowledge.meanings.get(knowledge.key(run.head.name))) and not value.provisional:
        knowledge.meanings.pop(value.subject)
    if run.head:
        knowledge.minimisers[knowledge.key(run.head.name)] = knowledge.section
    run.optimum, run.awaits_body = link.right, False
    goals.add_optimum(link.right.tree, reading.problem is not None, link.line, link.place, knowledge)
    return outcome


def _equation(link: Link) -> Outcome:
    """An equation that stands alone is an identity, a consequence of the lines above, or something supposed."""
    question = question_of(link)
    if link.line.says(Cue.IF) and not link.line.says(Cue.THEREFORE):  # a condition does not follow from old examples
        entries = question.context(link.knowledge)[0]
        question = question.forgetting(e for e in entries if e.optional and e.section != link.knowledge.section)
    standing = establish(link, question)
    result, candidate = standing.result, standing.candidate
    equation = relate(question.left, "=", question.right)
    derivatives = [node for node in equation.walk() if node.kind is Kind.DERIVATIVE]
    is_condition = derivatives and any(map(trees.is_zero, equation.args))  # ∇f + 2λw = 0 is one for an optimum
    is_hidden = is_condition and any(_hides_its_variable(link, each) for each in derivatives)
    if result.is_proved and candidate and candidate.goals[0].variable is None and not link.line.says(Cue.IF):
        link.knowledge.add_goal(replace(candidate.goals[0], tree=equation, group=link.place, place=link.place))
    if (result.is_proved and not is_hidden) or result.status == "unread":
        return link.outcome(result)
    if is_condition or (link.line.says(Cue.CONSTRAINED) and link.line.says(Cue.SUPPOSES) and result.is_false):
        return hypotheses.premise(link, equation)
    is_firm = candidate and candidate.is_firm and (link.line.is_display or link.line.says(Cue.THEREFORE))
    if candidate and (is_firm or not result.is_false or result.is_near_miss) and not link.line.says(Cue.IF):
        is_system = candidate.goals[0].variable is None and link.line.chain.joint != "arrow"
        if not (result.status == "refuted" and is_system and not (result.is_near_miss and link.line.is_display)):
            return conclude(link, result, goal=replace(candidate.goals[0], tree=equation, place=link.place))
    is_mended = result.status == "misshapen" and link.line.is_display and reshaped(result.question, link.knowledge)
    if is_mended or ((not candidate or result.status == "misshapen") and _is_offered_as_identity(link, result)):
        return conclude(link, result)
    if result.status == "misshapen":
        return link.outcome(result, "unknown", f"{result.reason}; what are the shapes?")
    if result.status == "unknown" and not link.line.says(Cue.SUPPOSES | Cue.IF):
        return link.outcome(result)
    return hypotheses.premise(link, equation)


def _is_offered_as_identity(link: Link, result: Result) -> bool:
    question, problem, knowledge = result.question, result.problem, link.knowledge
    if link.line.says(Cue.IF | Cue.DENIED) or link.sign.text != "=":
        return False
    if question.is_random or trees.has(question.left, Kind.DERIVATIVE, Kind.OPTIMUM):
        return not link.line.says(Cue.SUPPOSES) or result.is_near_miss
    if problem is None:
        return link.line.is_display or link.line.says(Cue.SAME)
    has_meanings = any(
        entry.role in (Role.DEFINITION, Role.VALUE) and not entry.optional for entry in question.context(knowledge)[0]
    ) or bool(problem.rests_on and problem.claim != problem.written)
    if link.line.says(Cue.SUPPOSES) and not (has_meanings and result.is_near_miss):
        return False
    left, right = (symbols_of(side).keys() for side in problem.claim.sides)
    is_property = any(
        side.op in (Op.SYMBOL, Op.IDENTITY, Op.ZERO)
        or (side.op in (Op.TRANSPOSE, ops.inverse) and side.args[0].op in (Op.SYMBOL, Op.NAMED))
        for side in problem.claim.sides
    )
    if has_meanings:
        return result.is_mended_with(gained(problem)) or (result.status == "unknown" and not gained(problem))
    return (
        (left == right or result.is_mended_with(symbols_of(*problem.claim.sides).values()))
        and not is_property
        and bool(left)
        and (link.line.is_display or len(link.line.chain.signs) > 1 or result.is_near_miss)
    )
