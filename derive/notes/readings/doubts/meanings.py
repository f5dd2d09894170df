"""A symbol may mean more than was read: a definition, a tie to another symbol, or a hypothesis from elsewhere."""

import re
from dataclasses import replace
from functools import partial

from derive import operators as ops
from derive.notation import unicode
from derive.notation.syntax import Kind, relate
from derive.notes.context.knowledge import Entry, Filter, Knowledge, Role
from derive.notes.prose import trees
from derive.notes.prose.overview import skeleton
from derive.notes.prose.sentences import Cue
from derive.notes.prose.trees import DATA, family, is_estimate, parts
from derive.notes.readings import constants
from derive.notes.readings.deciding import seems_true
from derive.notes.readings.doubts.case import FalseLine
from derive.notes.readings.posing import gained, sides_of, symbols_of
from derive.notes.readings.trial import survives
from derive.terms import ONE, Op, Term, build
from derive.terms.binding import size_names, substitute, unfold
from derive.terms.statement import equal

_FIXED = DATA | {"beta", "theta", "w", "mu", "sigma", "A", "B", "a", "b", "c"}  # by custom neither random nor special
_FITTED = ("y", "Y", "e", "epsilon", "u", "r", "mu")
_UNBIASED = re.compile(r"unbiased|correct(?:ed|ion)", re.IGNORECASE)


def new_symbols(case: FalseLine) -> str | None:
    new = [symbol for symbol in gained(case.problem) if symbol.data not in case.earlier]
    if not new or case.result.is_mended_with(new):
        return None
    return f"it is false for an arbitrary {unicode(new[0])}; how is {unicode(new[0])} defined?"


def undefined_symbols(case: FalseLine) -> str | None:
    """A symbol that vanishes from one side may have been replaced by a meaning that was not read."""
    left, right = (symbols_of(side) for side in case.problem.claim.sides)
    solved_for = symbols_of(*sides_of(case.problem.equations))
    for name, symbol in case.symbols.items():
        has_a_meaning = name in case.knowledge.opaque or is_estimate(name) or parts(name).is_word
        if has_a_meaning and name not in solved_for and not (name in left and name in right):
            return f"it is false for an arbitrary {unicode(symbol)}; how is {unicode(symbol)} defined?"
    return None


def _vanishing_term(case: FalseLine) -> str | None:
    """Fitted values and residuals are orthogonal, though the text may never define them."""
    question = case.result.question
    left, right = ({*map(repr, trees.summands(side))} for side in (question.left, question.right))
    fits = [each for name, each in case.symbols.items() if is_estimate(name) and parts(name).letter in _FITTED]
    return f"it is false for an arbitrary {unicode(fits[0])}; is the dropped term 0?" if fits and right < left else None


def _hidden_dependence(case: FalseLine) -> str | None:
    """Under a derivative a free symbol is a constant, but eᵀe was surely meant to depend on the variable."""
    knowledge = case.knowledge
    for node in unfold(case.problem.claim.left).walk():
        if node.op is Op.DERIVATIVE:
            inside, variable = symbols_of(node.args[0]), node.args[1]
            others = (name for name in inside if family(name) != family(variable.data))
            unread = knowledge.opaque - DATA
            if hidden := [unicode(inside[name]) for name in others if name in unread or variable.data not in inside]:
                return f"it is false if {hidden[0]} is a constant; does it depend on {unicode(variable)}?"
    return None


def blocks(case: FalseLine) -> str | None:
    """β₀ may be an entry of β, and X₁ a block of X. One that is as large as the whole, on both sides, is neither."""
    symbols = symbols_of(*case.problem.written.sides)
    wholes = {family(name): symbol for name, symbol in symbols.items() if not symbol.is_scalar}
    before = symbols_of(case.problem.claim.left, *sides_of(case.problem.equations))
    named = case.knowledge.names(case.result.question.left, case.result.question.right)
    for name, symbol in symbols.items():
        written = parts(family(name))
        whole = wholes.get(written.letter) if written.labels else None
        is_like = whole and whole.shape == symbol.shape and whole.data in named and name in before
        if whole and not (is_like and case.result.is_near_miss):
            return f"it is false unless {unicode(symbol)} is tied to {unicode(whole)}; is it?"
    return None


def _randomness(case: FalseLine) -> str | None:
    laws = {entry.subject for entry in case.result.question.context(case.knowledge)[0] if entry.role is Role.LAW}
    if len(laws) > 1:
        return "it is false as read; is more known of how the random symbols are tied, or is something held fixed?"
    left, right = (symbols_of(side) for side in case.problem.claim.sides)
    lost = (each for name, each in left.items() if name not in {*right, *laws} and family(name) not in _FIXED)
    latent = next((each for each in lost if each.shape.cols == ONE), None) if case.result.question.is_random else None
    return f"it is false if {unicode(latent)} is a constant; is it random?" if latent else None


def _two_estimates(case: FalseLine) -> str | None:
    """After β = …, the β̂ of β̂ − Kλ is not that β. Nor need σ̂² be σ²_MLE, least of all if it is called unbiased."""
    question, knowledge = case.result.question, case.knowledge
    inside = knowledge.names(question.right) - knowledge.names(question.left) if question.right.args else frozenset()
    for name in filter(is_estimate, sorted(knowledge.names(question.left, question.right))):
        solved = knowledge.solutions.get(family(name))
        is_new = solved and solved.subject != name and name not in knowledge.meanings
        is_other = solved and is_new and (name in inside or is_estimate(solved.subject))
        is_variance = solved and family(name) == "sigma" and not question.is_random
        if is_other or (is_variance and _UNBIASED.search(case.line.nearby)):
            return f"it is false if {unicode(build.symbol(name))} is the optimum above; is it another estimate?"
    return None


def _only_if_square(case: FalseLine) -> str | None:
    """With a square X the hat matrix is I, and almost any line about it holds. That shows no slip."""
    repair = case.result.small_repair
    free = [each for name, each in case.symbols.items() if family(name) not in _FIXED]
    free = [each for each in free if each.data not in case.knowledge.shapes]
    if repair and not repair.is_edit and free:
        return f"it is false for an arbitrary {unicode(free[0])}; how is {unicode(free[0])} defined?"
    return None


def _rescaled_penalty(case: FalseLine) -> str | None:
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


def _rescaled_function(case: FalseLine) -> str | None:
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


def _reparametrised(case: FalseLine) -> str | None:
    """Where τ = 1/σ², L(τ) is L(σ²) written with τ, and not L with τ put for σ²."""
    question, knowledge = case.result.question, case.knowledge
    for call in filter(None, map(trees.head_of, question.nodes)):
        known = knowledge.meanings.get(call.name.text)
        defined = trees.head_of(known.tree.args[0]) if known else None
        for argument, parameter in zip(call.parameters, defined.parameters if defined else (), strict=False):
            new, old = knowledge.names(argument), knowledge.names(parameter)
            if {*map(family, new)} != {*map(family, old)} and old <= knowledge.context(new, Filter())[1]:
                return f"it is false with {argument.text} put for {parameter.text}; is the function reparametrised?"
    return None


def _lapsed(case: FalseLine) -> str | None:
    """The hypothesis of an earlier sentence, or the earlier meaning of a name, may still be in the author's mind."""
    question = case.result.question
    entries, reached = question.context(case.knowledge)
    older = [entry.replaces for entry in entries if entry.replaces]
    for entry in (*older, *(each for each in case.knowledge.lapsed if each.about <= reached)):
        is_fact = entry.role in (Role.FACT, Role.LAW)
        other = replace(question, hypotheses=(entry.tree,)) if is_fact else replace(question, instead=(entry,))
        if entry.place and survives(replace(other, optional=True), case.knowledge):
            return f"it is false unless line {entry.place.line} still applies; does it?"
    return None


def _said_elsewhere(case: FalseLine) -> str | None:
    """A part of the line may be set to 0 or I in a constraint, in a remark, or further on."""
    question, knowledge = case.result.question, case.knowledge
    if question.goals or trees.has(question.left, Kind.DERIVATIVE):
        return None
    spelled = {skeleton(text): node for text, node in trees.parts_with_text(question.left, question.right)}
    for aside in knowledge.overview.asides:
        is_here = aside.place.source is case.line.source and aside.place.start <= case.line.chain.signs[0].start
        is_here = is_here and case.line.chain.signs[0].start < aside.place.end and not case.line.chain.remarks
        for text, node in () if is_here else spelled.items():
            if len(text) > 3 and aside.has_left_side(text):
                value = trees.zero() if aside.value == "0" else trees.symbol("I")
                if survives(replace(question, hypotheses=(relate(node, "=", value),)), knowledge):
                    return f"it is false unless {node.text} = {aside.value}, as near line {aside.place.line}; is it?"
    return None


def _unread_lines(case: FalseLine) -> str | None:
    """A line that could not be read may say something of these symbols. But a near miss is no accident."""
    unread, question = case.knowledge.unread, case.result.question
    names = unread.keys() & {*symbols_of(*case.problem.written.sides), *case.knowledge.names(question.left)}
    repair = case.result.small_repair
    if names and not (repair and repair.is_edit):
        line = max(unread[name].line for name in names)
        return f"it is false in general; does it rest on line {line}, which is undecided?"
    return None


def _examples(case: FalseLine) -> str | None:
    """Numbers from a worked example need not outlive it, and a system of them need not have a solution."""
    for entry in case.result.question.context(case.knowledge)[0]:
        is_number = entry.role in (Role.VALUE, Role.DEFINITION) and trees.is_constant(entry.body)
        if is_number and entry.optional and entry.place and not trees.names_identity(entry.body):
            return f"it is false with the numbers of line {entry.place.line}; do they still hold?"
    return None


def _intercept(case: FalseLine) -> str | None:
    """Residuals sum to zero, and sums of squares add up, only if a column of X is constant."""
    claim = case.problem.claim
    kinds = {node.op for node in claim.walk()}
    has_mean = any("bar" in parts(name).marks for name in case.result.question.context(case.knowledge)[1])
    is_total = bool(kinds & {Op.SUM, Op.ONES}) and not symbols_of(claim.right)
    if ops.inverse in kinds and (has_mean or is_total) and not (has_mean and case.result.is_near_miss):
        return "it is false for a general design matrix; is one of its columns constant?"
    return None


def _far_from_true(case: FalseLine) -> str | None:
    """A slip leaves a line nearly true. One that no small edit mends is likelier to have been misread."""
    question, problem, knowledge = case.result.question, case.problem, case.knowledge
    before = symbols_of(problem.claim.left, *sides_of(problem.equations))
    after = symbols_of(*problem.claim.sides) if problem.equations else symbols_of(problem.claim.right)
    lost = [symbol for name, symbol in before.items() if name not in after]
    if case.result.is_near_miss:
        written = symbols_of(problem.written.left).keys() - symbols_of(problem.written.right).keys()
        lost = [each for each in lost if each.data in written and each.is_scalar and parts(each.data).labels]
        lost = [] if case.result.is_mended_with(lost) else lost
    elif not case.line.is_display or case.line.says(Cue.CONSTANTS):
        return "it is false in general; does it rest on something that the words say?"
    if lost := [each for each in lost if not _drops_out(each, case)]:
        return f"it is false for an arbitrary {unicode(lost[0])}; has {unicode(lost[0])} a value here?"
    old = [entry.place for entry in question.context(knowledge)[0] if _is_old_value(entry, knowledge)]
    old += [goal.place for goal in question.goals if goal.section != knowledge.section and not knowledge.is_solving]
    if old and old[0] and not case.result.is_near_miss:
        return f"it is false if line {old[0].line} still applies; does it?"
    return None


def _is_old_value(entry: Entry, knowledge: Knowledge) -> bool:
    if entry.role is Role.FACT:  # an equation that was only supposed, and may stand for more than it says
        return entry.optional and entry.place is not None
    is_meaning = entry.role in (Role.DEFINITION, Role.VALUE) and entry.subject not in knowledge.functions
    return is_meaning and entry.place is not None and entry.section != knowledge.section


def _drops_out(symbol: Term, case: FalseLine) -> bool:
    """Whether the left side is the same for every value of the symbol, as ∇(aᵀx) is for x."""
    left = case.problem.claim.left
    if case.problem.equations or case.result.question.is_random:
        return parts(symbol.data).letter in ("sigma", "beta", "epsilon") or symbol.data in DATA
    other = substitute(left, {symbol: build.mul(build.number(2), symbol)})
    return seems_true(equal(left, other), case.problem.facts, 4)


DOUBTS = (
    _examples,
    _rescaled_penalty,
    _rescaled_function,
    _reparametrised,
    new_symbols,
    undefined_symbols,
    _vanishing_term,
    _hidden_dependence,
    blocks,
    _randomness,
    _two_estimates,
)
LAST_DOUBTS = (_intercept, _lapsed, _said_elsewhere, _unread_lines, _only_if_square, _far_from_true)
