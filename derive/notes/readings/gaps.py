"""What the author may mean and no reading can try. A gap bars a refutation, unless a small edit that leaves its
symbols alone makes the line true: then the slip explains the line better."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from derive import operators as ops
from derive.notation import unicode
from derive.notation.choices import Gap
from derive.notation.elaboration.conditions import with_laws
from derive.notation.syntax import Kind, Node, relate, unbracketed
from derive.notes.context.entries import Entry, Role
from derive.notes.context.knowledge import Filter, Knowledge
from derive.notes.context.lines import NoteLine
from derive.notes.prose import trees
from derive.notes.prose.sentences import Cue
from derive.notes.prose.trees import DATA, family, is_estimate, parts
from derive.notes.readings import constants
from derive.notes.readings.attempts import Result, attempt
from derive.notes.readings.deciding import seems_true
from derive.notes.readings.posing import PosedLine, Question, gained, sides_of, symbols_of
from derive.terms import ONE, Op, Term, build
from derive.terms.binding import free_symbols, size_names, substitute, unfold
from derive.terms.statement import equal

_FIXED = DATA | {"beta", "theta", "w", "mu", "sigma", "A", "B", "a", "b", "c"}  # by custom neither random nor special
_UNBIASED = re.compile(r"unbiased|correct(?:ed|ion)", re.IGNORECASE)
_APPLIED = re.compile(r"(?:[fgh]|phi|psi|sigma)(?:_\S+)?\s*(?:'|′|\^\{?\\prime\}?)\s*(?:\\left)?\(")


def _gap(question: str, *symbols: str) -> Gap:
    return Gap(question, frozenset(symbols))


def of_writing(question: Question, knowledge: Knowledge) -> Iterator[Gap]:
    """Signs that have a second meaning."""
    arguments = [unbracketed(node.args[-1]) for node in question.nodes if node.kind in (Kind.FUNCTION, Kind.CALL)]
    for node in question.nodes:
        base = node.args[0] if node.args else node
        if node.kind in (Kind.TRANSPOSE, Kind.POWER) and _is_in_unseen_braces(base):
            yield _gap(
                f"it is false if the superscript is on all of {base.text}; is it, as printed, on the last factor?"
            )
        elif node.kind is Kind.TRANSPOSE and node.data == "'" and not base.args:
            is_rare = knowledge.overview.primes_are_rare or node in arguments
            if is_rare or (node.span and _APPLIED.search(node.span.text)):
                yield _gap(f"it is false if the prime on {base.text} is a transpose; is it one?")
        elif node.kind is Kind.POWER and base.kind is Kind.NAME and base.data.letter not in ("e", "sigma"):
            if not trees.is_constant(node.args[1]):
                yield _gap(f"it is false if {node.text} is a power; is the superscript an index?")
        elif node.kind is Kind.POWER and base.kind is Kind.FUNCTION and base.data == "log":
            yield _gap(f"it is false if {node.text} is a power of the logarithm; is the power inside it?")
        elif node.kind is Kind.DERIVATIVE and node.data.is_open and _starts_with_a_call(base):
            yield _gap(f"it is false if all of {base.text} is differentiated; is only {base.args[0].text}?")


def _is_in_unseen_braces(node: Node) -> bool:
    return node.kind is Kind.GROUP and node.data == "{" and node.args[0].kind is Kind.PRODUCT


def _starts_with_a_call(node: Node) -> bool:
    return node.kind is Kind.PRODUCT and node.args[0].kind is Kind.CALL


def of_setting(result: Result, problem: PosedLine, line: NoteLine, knowledge: Knowledge) -> Iterator[Gap]:
    """Conditions, indices and sizes that the line leaves unsaid."""
    claim, scope, question = problem.claim, problem.scope, result.question
    symbols, nodes = symbols_of(*claim.sides), list(claim.walk())
    if line.says(Cue.UNREAD_CONDITION):
        yield _gap("it is false in general; does it rest on the condition that the sentence puts in words?")
    if any(node.op is ops.pinv and node.is_scalar for node in nodes):
        yield _gap("it is false if ⁺ is a pseudoinverse; is it the positive part?")
    is_value = any(trees.is_constant(side) and not trees.is_zero(side) for side in (question.left, question.right))
    is_value &= all(each.is_scalar for each in symbols.values()) and not trees.has(question.left, Kind.DERIVATIVE)
    if is_value and (symbols or not line.is_display):
        yield _gap("it is false in general; is it the value in an example?")
    free = {each.data for side in claim.sides for each in free_symbols(side) if each.op is Op.UNIT}
    summed = {node.args[1].data for node in nodes if node.op in (Op.SUM, Op.PRODUCT)}
    if len(free) > 1 or free & summed:
        yield _gap(f"it is false for some values of {' and '.join(sorted(free))}; which are meant?", *free)
    if doubled := _mixed_indices(question.nodes, knowledge) & {*scope.families}:
        yield _gap(f"it is false as {min(doubled)} is indexed here; is a column meant?")
    if {note.topic for note in scope.notes} & {"loose size", "matrix of ones"}:
        yield _gap("it is false for the size that was guessed; what size has the I, the 1 or the sum?")
    shaped = set(size_names(symbols.values()))
    guessed = set(size_names(node for node in nodes if node.op in (Op.IDENTITY, Op.ONES))) - shaped
    guessed = guessed if shaped & scope.invented else set()
    counted = {name for node in nodes if node.op is Op.SIZE for name in node.data.names}
    guessed |= (counted & scope.invented | counted - _stated_sizes(question, knowledge)) - set("nNm")
    left, right = (symbols_of(side) for side in claim.sides)
    guessed |= {name for name in left.keys() ^ right.keys() if symbols[name].is_scalar and name in "pkdrKD"}
    limits = knowledge.names(*(size for node in question.nodes if node.kind is Kind.SUM for size in node.args[1:]))
    guessed |= {name for name in limits & knowledge.meanings.keys() if not knowledge.meanings[name].is_example}
    if guessed:
        yield _gap(f"it is false with the sizes that were inferred; which size is {min(guessed)}?")
    arrays = [name for name, symbol in symbols.items() if not symbol.is_scalar]
    is_bare = arrays and {*knowledge.matrices, *knowledge.shapes}.isdisjoint(arrays) and not (free or summed)
    if is_bare and not _is_false_of_scalars(question, arrays, knowledge):
        yield _gap(f"it is false if {unicode(symbols[arrays[0]])} is not a scalar; is it one?")
    entries, reached = question.context(knowledge)
    for entry in entries:
        if entry.is_example and entry.optional and entry.place and entry.section != knowledge.section:
            yield _gap(f"it is false with the numbers of line {entry.place.line}; do they still hold?", entry.subject)
    # Residuals sum to zero, and sums of squares add up, only if a column of X is constant.
    kinds, means = {node.op for node in nodes}, [name for name in reached if "bar" in parts(name).marks]
    if ops.inverse in kinds and (means or (kinds & {Op.SUM, Op.ONES} and not right)):
        yield _gap("it is false for a general design matrix; is one of its columns constant?", *means)


def _is_false_of_scalars(question: Question, arrays: list[str], knowledge: Knowledge) -> bool:
    said = (relate(trees.symbol(name), "∈", Node(Kind.SET, data="R")) for name in arrays)
    return attempt(replace(question, hypotheses=(*question.hypotheses, *said)), knowledge).is_near_miss


def _stated_sizes(question: Question, knowledge: Knowledge) -> set[str]:
    """The letters of declared shapes, of the limits of sums, and of subscripts such as that of Iₚ."""
    nodes = [*question.nodes, *(node for entry in question.context(knowledge)[0] for node in entry.tree.walk())]
    sizes = [size for node in nodes if node.kind in (Kind.SUM, Kind.PROD) for size in node.args[1:]]
    sizes += [node for node in nodes if node.kind is Kind.SET]
    labels = {label for node in nodes if node.kind is Kind.NAME for label in node.data.labels}
    return labels | {name.text for size in sizes for name in size.names()}


def _mixed_indices(nodes: Iterable[Node], knowledge: Knowledge) -> set[str]:
    """Beside xᵢⱼ, xⱼ is a column, whatever xᵢ is."""
    names = [node.data for node in nodes if node.kind is Kind.NAME and knowledge.key(node.data) != node.data.text]
    spelled = {(knowledge.key(name), name.labels[-1].replace(",", "")) for name in names}
    return {stem for stem, indices in spelled if len(indices) == 2 and (stem, indices[1]) in spelled}


def of_meaning(result: Result, line: NoteLine, knowledge: Knowledge, earlier: frozenset[str]) -> Iterator[Gap]:
    """Symbols that are read as arbitrary, though the text means something by them."""
    assert result.problem is not None
    problem, question = result.problem, result.question
    left, right = (symbols_of(side) for side in problem.claim.sides)
    symbols, solved_for = left | right, symbols_of(*sides_of(problem.equations))
    unread = {name for name in knowledge.opaque if not trees.is_data(name)} | {
        entry.subject for entry in question.without if entry.is_meaning and not entry.is_example
    } - DATA
    meant = [each.data for each in gained(problem) if each.data not in earlier]
    meant += [name for name in symbols if name in unread or is_estimate(name) or parts(name).is_word]
    for name in (name for name in meant if name not in solved_for or name in unread):
        shown = unicode(symbols[name])
        yield _gap(f"it is false for an arbitrary {shown}; how is {shown} defined?", name)
    for name in sorted(problem.generalised):
        yield _gap(f"it is false in general; is more known of {name}?", name)
    for node in (node for node in unfold(problem.claim.left).walk() if node.op is Op.DERIVATIVE):
        inside, variable = symbols_of(node.args[0]), node.args[1]
        for name in (name for name in inside if family(name) != family(variable.data)):
            if name in unread or variable.data not in inside:
                asks = f"it is false if {unicode(inside[name])} is a constant; does it depend on {unicode(variable)}?"
                yield _gap(asks, *[name] * (variable.data in inside))
    written = symbols_of(*problem.written.sides)
    wholes = {family(name): symbol for name, symbol in written.items() if not symbol.is_scalar}
    for name, symbol in written.items():  # β₀ may be an entry of β, and X₁ a block of X
        if parts(family(name)).labels and (whole := wholes.get(parts(name).letter)):
            tied = (name, whole.data) if whole.shape == symbol.shape else ()
            yield _gap(f"it is false unless {unicode(symbol)} is tied to {unicode(whole)}; is it?", *tied)
    laws = {entry.subject for entry in question.context(knowledge)[0] if entry.role is Role.LAW}
    if len(with_laws(problem.facts)) > 1:
        yield _gap("it is false as read; is more known of how the random symbols are tied?", *symbols)
    for name in sorted(left.keys() - right.keys() - laws) if question.is_random else ():
        if family(name) not in _FIXED and left[name].shape.cols == ONE:
            yield _gap(f"it is false if {unicode(left[name])} is a constant; is it random?", name)
    yield from _of_namesakes(question, problem, line, knowledge)


def _of_namesakes(question: Question, problem: PosedLine, line: NoteLine, knowledge: Knowledge) -> Iterator[Gap]:
    """An estimate or a function may not be the one of that name above."""
    inside = knowledge.names(question.right) - knowledge.names(question.left) if question.right.args else frozenset()
    for name in filter(is_estimate, sorted(knowledge.names(question.left, question.right))):
        if solved := knowledge.solutions.get(family(name)):
            is_new = solved.subject != name and name not in knowledge.meanings
            is_corrected = family(name) == "sigma" and not question.is_random and _UNBIASED.search(line.nearby)
            if is_corrected or (is_new and (name in inside or is_estimate(solved.subject))):
                yield _gap(
                    f"it is false if {unicode(build.symbol(name))} is the optimum above; is it another estimate?"
                )
    for call in filter(None, map(trees.head_of, question.nodes)):
        known = knowledge.meanings.get(call.name.text)
        defined = trees.head_of(known.tree.args[0]) if known else None
        if not (known and known.place and defined and defined.parameters):
            continue
        # Where τ = 1/σ², L(τ) is L(σ²) written with τ, and not L with τ put for σ².
        for argument, parameter in zip(call.parameters, defined.parameters, strict=False):
            new, old = knowledge.names(argument), knowledge.names(parameter)
            if {*map(family, new)} != {*map(family, old)} and old <= knowledge.context(new, Filter())[1]:
                yield _gap(
                    f"it is false with {argument.text} put for {parameter.text}; is the function reparametrised?"
                )
        if known.section != knowledge.section and _differentiates_a_multiple(problem):
            yield _gap(f"it differentiates a multiple of line {known.place.line}; is that a new definition?")


def _differentiates_a_multiple(problem: PosedLine) -> bool:
    left, right = map(unfold, problem.claim.sides)
    if not (left.op is right.op is Op.DERIVATIVE and left.args[0].is_scalar and right.args[0].is_scalar):
        return False
    return constants.seems_rescaled(replace(problem, claim=equal(left.args[0], right.args[0])), left.args[1])


def of_distance(result: Result, problem: PosedLine, line: NoteLine, knowledge: Knowledge) -> Iterator[Gap]:
    """A slip leaves a line nearly true. One that no small edit mends may rest on whatever was not read."""
    question, claim = result.question, problem.claim
    if line.says(Cue.EQUIVALENT) and claim.left.op is Op.OPTIMUM:  # a symbol goes only if it leaves the optimum alone
        return
    before = symbols_of(claim.left, *sides_of(problem.equations))
    after = symbols_of(*claim.sides) if problem.equations else symbols_of(claim.right)
    lost = [symbol for name, symbol in before.items() if name not in after and not _drops_out(symbol, result, problem)]
    lost = [each for each in lost if each not in with_laws(problem.facts)]  # it is averaged out
    if any("bar" in name.marks for name in question.right.names()):  # means take the place of an intercept
        lost = [each for each in lost if all(each.data != repr(goal.variable) for goal in question.goals)]
    if repair := result.small_repair:  # a term with b₀ is dropped where b₀ = 0
        written = symbols_of(problem.written.left).keys() - symbols_of(problem.written.right).keys()
        valued = {each.data for each in lost if each.is_scalar and parts(each.data).labels}
        valued -= symbols_of(repair.statement.right).keys()
        if any(map(trees.is_zero, trees.summands(question.right))):
            valued |= written  # the 0 of "0 + …" stands for what is known to vanish
        lost = [each for each in lost if each.data in written & {*valued, *knowledge.unread}]
    for symbol in lost:
        yield _gap(f"it is false for an arbitrary {unicode(symbol)}; has {unicode(symbol)} a value here?")
    if result.is_near_miss or not (before or after):
        return
    if not line.is_display or line.says(Cue.CONSTANTS):
        yield _gap("it is false in general; does it rest on something that the words say?")
    for name in sorted(
        knowledge.unread.keys() & {*symbols_of(*problem.written.sides), *knowledge.names(question.left)}
    ):
        yield _gap(f"it is false in general; does it rest on line {knowledge.unread[name].line}, which is undecided?")
    old = [entry.place for entry in question.context(knowledge)[0] if _is_old(entry, knowledge)]
    old += [goal.place for goal in question.goals if goal.section != knowledge.section and not knowledge.is_solving]
    yield from (_gap(f"it is false if line {place.line} still applies; does it?") for place in old if place)
    yield from (
        _gap(f"it is false without line {each.place.line}, which does not fit it; what are the shapes?")
        for each in question.without
        if each.place and not each.is_example
    )


def _is_old(entry: Entry, knowledge: Knowledge) -> bool:
    if entry.role is Role.FACT:  # an equation that was only supposed, and may stand for more than it says
        return entry.optional
    is_value = entry.role in (Role.DEFINITION, Role.VALUE) and entry.subject not in knowledge.functions
    return is_value and entry.section != knowledge.section


def _drops_out(symbol: Term, result: Result, problem: PosedLine) -> bool:
    """Whether the left side is the same for every value of the symbol, as ∇(aᵀx) is for x."""
    if problem.equations or result.question.is_random:
        return parts(symbol.data).letter in ("sigma", "beta", "epsilon") or symbol.data in DATA
    left = problem.claim.left
    return seems_true(equal(left, substitute(left, {symbol: build.mul(build.number(2), symbol)})), problem.facts, 4)


def of_shapes(result: Result, knowledge: Knowledge) -> Iterator[Gap]:
    """For a misshapen line that no small edit makes true: signs that its notation is misread."""
    question, misfit, nodes = result.question, result.misfit, result.question.nodes
    names = knowledge.names(question.left, question.right)
    if misfit.where == "sum" and any(shape.is_scalar for shape in misfit.shapes):
        yield _gap("is the scalar added to each entry?")
    for below in (trees.squared_in(node.args[1]) for node in nodes if node.kind is Kind.FRACTION):
        if below and below.kind is Kind.NAME and below.data.is_capital:
            yield _gap(f"is {below.text} a vector?")
    if question.is_random and not any(entry.role is Role.LAW for entry in question.context(knowledge)[0]):
        yield _gap("is this a moment of a sample?")
    if misfit.where == "sides" and question.left.kind is Kind.POWER and len(knowledge.names(question.left)) == 1:
        yield _gap(f"is {question.left.text} a name of its own?")
    has_matrix = any(parts(name).is_capital for name in names & {*knowledge.matrices, *knowledge.shapes})
    has_transpose = any(node.kind is Kind.TRANSPOSE and node.data != "'" for node in nodes)
    lacks_transpose = misfit.mend in ("transpose a factor", "fill") and names & knowledge.overview.transposed
    spellings = {node.data for node in nodes if node.kind is Kind.NAME and knowledge.key(node.data) != node.data.text}
    is_indexed_twice = len({name.text for name in spellings}) > len({*map(knowledge.key, spellings)})
    is_written_out = misfit.where == "argument" or any(node.kind is Kind.BLOCK for node in nodes)
    is_unread = misfit.where == "sides" and names & knowledge.opaque
    if is_written_out or is_indexed_twice or is_unread or not (has_matrix or has_transpose or lacks_transpose):
        yield _gap("what are the shapes?")
