"""A symbol may mean more than was read: a definition, a tie to another symbol, or a hypothesis from elsewhere."""

from dataclasses import replace
from functools import partial

from derive.notation import unicode
from derive.notation.syntax import Kind, relate
from derive.notes.meaning import constants, trees
from derive.notes.meaning.doubts.case import Case
from derive.notes.meaning.knowledge import Role
from derive.notes.meaning.overview import skeleton
from derive.notes.meaning.posing import gained, sides_of, symbols_of
from derive.notes.meaning.trees import family, is_estimate, parts
from derive.notes.meaning.trial import survives, would_follow
from derive.terms import Op, build
from derive.terms.binding import size_names, substitute, unfold


def new_symbols(case: Case) -> str | None:
    new = [symbol for symbol in gained(case.problem) if symbol.data not in case.earlier]
    if not new or case.result.is_mended_with(new):
        return None
    return f"it is false for an arbitrary {unicode(new[0])}; how is {unicode(new[0])} defined?"


def undefined_symbols(case: Case) -> str | None:
    """A symbol that vanishes from one side may have been replaced by a meaning that was not read."""
    left, right = (symbols_of(side) for side in case.problem.claim.sides)
    solved_for = symbols_of(*sides_of(case.problem.equations))
    for name, symbol in case.symbols.items():
        has_a_meaning = name in case.knowledge.opaque or is_estimate(name) or parts(name).is_word
        if has_a_meaning and name not in solved_for and not (name in left and name in right):
            return f"it is false for an arbitrary {unicode(symbol)}; how is {unicode(symbol)} defined?"
    return None


def _hidden_dependence(case: Case) -> str | None:
    """Under a derivative a free symbol is a constant, but eᵀe was surely meant to depend on the variable."""
    knowledge = case.knowledge
    for node in unfold(case.problem.claim.left).walk():
        if node.op is Op.DERIVATIVE:
            inside, variable = symbols_of(node.args[0]), node.args[1]
            others = (name for name in inside if family(name) != family(variable.data))
            hidden = [name for name in others if name in knowledge.opaque or variable.data not in inside]
            if hidden:
                return (
                    f"it is false if {unicode(inside[hidden[0]])} is a constant; does it depend on {unicode(variable)}?"
                )
    return None


def blocks(case: Case) -> str | None:
    """β₀ may be an entry of β, and X₁ a block of X. One that is as large as the whole, on both sides, is neither."""
    symbols = symbols_of(*case.problem.written.sides)
    wholes = {family(name): symbol for name, symbol in symbols.items() if not symbol.is_scalar}
    before = symbols_of(case.problem.claim.left, *sides_of(case.problem.equations))
    for name, symbol in symbols.items():
        written = parts(family(name))
        whole = wholes.get(written.letter) if written.labels else None
        if whole and not (whole.shape == symbol.shape and name in before and case.result.is_near_miss):
            return f"it is false unless {unicode(symbol)} is tied to {unicode(whole)}; is it?"
    return None


def _randomness(case: Case) -> str | None:
    laws = {entry.subject for entry in case.result.question.context(case.knowledge)[0] if entry.role is Role.LAW}
    return "it is false if the random symbols are independent, and nothing is held fixed; is that meant?" * (
        len(laws) > 1
    )


def _rescaled_penalty(case: Case) -> str | None:
    """Away from the objective, λ commonly absorbs a factor 2 or n."""
    goals, penalty = case.result.question.goals, case.symbols.get("lambda")
    if penalty is None or not goals or goals[0].section == case.knowledge.section:
        return None
    factors = [
        build.number(2),
        *map(build.size, size_names(case.problem.claim.sides)),
        *(build.mul(build.number(2), build.size(name)) for name in size_names(case.problem.claim.sides)),
    ]
    for scaled in (each for factor in factors for each in (build.mul(factor, penalty), build.div(penalty, factor))):
        claim = case.problem.claim.map(partial(substitute, values={penalty: scaled}))
        if replace(case, problem=replace(case.problem, claim=claim)).survives():
            return f"it holds with {unicode(scaled)} in place of λ; has λ absorbed that factor?"
    return None


def _rescaled_function(case: Case) -> str | None:
    """In ∇ℓ = ∇(…) the author recalls ℓ, which may have changed its sign or its scale since an earlier section."""
    question, knowledge = case.result.question, case.knowledge
    left, right = (unfold(side) for side in case.problem.claim.sides)
    entries = (knowledge.meanings.get(name) for name in knowledge.names(question.left) & knowledge.functions)
    old = [entry.place for entry in entries if entry and entry.place and entry.section != knowledge.section]
    if old and left.op is right.op is Op.DERIVATIVE and left.args[0].is_scalar and right.args[0].is_scalar:
        functions = replace(case.problem.claim, left=left.args[0], right=right.args[0])
        if constants.seems_rescaled(replace(case.problem, claim=functions), left.args[1]):
            return f"it differentiates a multiple of line {old[0].line}; is that a new definition?"
    return None


def _lapsed(case: Case) -> str | None:
    """The hypothesis of an earlier sentence, or the earlier meaning of a name, may still be in the author's mind."""
    question = case.result.question
    entries, reached = question.context(case.knowledge)
    older = [entry.replaces for entry in entries if entry.replaces and entry.replaces.section == case.knowledge.section]
    for entry in (*older, *(each for each in case.knowledge.lapsed if each.about <= reached)):
        is_fact = entry.role in (Role.FACT, Role.LAW)
        other = replace(question, hypotheses=(entry.tree,)) if is_fact else replace(question, instead=(entry,))
        if entry.place and would_follow(replace(other, optional=True), case.knowledge):
            return f"it is false unless line {entry.place.line} still applies; does it?"
    return None


def _said_elsewhere(case: Case) -> str | None:
    """A part of the line may be set to 0 or I in a constraint, in a remark, or further on."""
    question, knowledge = case.result.question, case.knowledge
    if question.goals or trees.has(question.left, Kind.DERIVATIVE):
        return None
    spelled = {skeleton(text): node for text, node in trees.parts_with_text(question.left, question.right)}
    for aside in knowledge.overview.asides:
        is_here = aside.place.source is case.line.source and aside.place.start <= case.line.chain.signs[0].start
        is_here = is_here and case.line.chain.signs[0].start < aside.place.end and not case.line.chain.remarks
        for text, node in () if is_here else spelled.items():
            if len(text) > 3 and aside.before.endswith(text) and not aside.before[: -len(text)].endswith(("+", "-")):
                value = trees.zero() if aside.value == "0" else trees.symbol("I")
                if survives(replace(question, hypotheses=(relate(node, "=", value),)), knowledge):
                    return f"it is false unless {node.text} = {aside.value}, as near line {aside.place.line}; is it?"
    return None


def _unread_lines(case: Case) -> str | None:
    """A line that could not be read may say something of these symbols. But a near miss is no accident."""
    unread = case.knowledge.unread
    names = [name for name in symbols_of(*case.problem.written.sides) if name in unread]
    if names and not case.result.is_near_miss:
        return f"it is false in general; does it rest on line {max(unread[name].line for name in names)}, which is undecided?"
    return None


DOUBTS = (
    _rescaled_penalty,
    _rescaled_function,
    new_symbols,
    undefined_symbols,
    _hidden_dependence,
    blocks,
    _randomness,
)
LAST_DOUBTS = (_lapsed, _said_elsewhere, _unread_lines)
