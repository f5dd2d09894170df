"""A question under each reading that convention allows, the likeliest first."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from derive import operators as ops
from derive.notation import unicode
from derive.notation.scope import Layout
from derive.notation.syntax import Kind, Node, relate, unbracketed
from derive.notes.context.entries import Entry, Role
from derive.notes.context.knowledge import Filter, Knowledge
from derive.notes.prose import trees
from derive.notes.readings.attempts import Result, attempt, posed, would_follow
from derive.notes.readings.deciding import follows
from derive.notes.readings.fitting import collapsed, fit, tried
from derive.notes.readings.narrowing import distinct, inside, narrowings, without_laws
from derive.notes.readings.posing import Question, symbols_of
from derive.terms import Op, build
from derive.terms.binding import unfold
from derive.terms.statement import equal

_MANY_MEANINGS = 3


def examine(question: Question, knowledge: Knowledge) -> Result:
    """Proved if some such reading is, and false only if the one that grants the most is false."""
    is_deep = sum(each.is_meaning for each in question.context(knowledge)[0]) > _MANY_MEANINGS
    if is_deep and (narrow := _proved_with_less(question, knowledge)):
        return narrow
    results: list[Result] = []
    for reading in _with_and_without_premises(question, knowledge):
        result = tried(reading, knowledge)
        if result.is_proved and reading.optional and _is_vacuous(result):
            continue
        if (result := _unless_misread(result, knowledge)).is_proved:
            return result
        results.append(result)
        if result.status == "refuted" and reading.optional and not trees.has(question.left, Kind.DERIVATIVE):
            break
    fullest = max(results, key=lambda result: (result.status != "unread", result.question.optional), default=result)
    if other := _first_proved(_amended(fullest, knowledge), knowledge):
        return other
    is_untried = fullest.question.without != question.without or not (is_deep or fullest.is_false)
    if is_untried and (narrow := _proved_with_less(fullest.question, knowledge)):
        return narrow
    part = None if fullest.is_false else inside(question, knowledge)
    if part and (inner := examine(part[0], knowledge)).is_proved:
        return inner.but("proved", f"inside the {part[1]}")
    if core := _proved_at_its_core(fullest, knowledge):
        return core
    return _without_examples(fullest, knowledge)


def _proved_at_its_core(result: Result, knowledge: Knowledge) -> Result | None:
    """A line that holds in trials, and whose proof is lost among what its sides share."""
    question = result.question
    left, right = trees.parts_that_differ(question.left, question.right)
    is_plain = question.sign == "=" and not question.goals and not any(trees.bound_variables(question.left))
    is_plain = is_plain and not (trees.has(left, Kind.GIVEN) or trees.has(right, Kind.GIVEN))
    if not (is_plain and left is not unbracketed(question.left) and result.seems_true):
        return None
    core = _unless_misread(attempt(replace(question, left=left, right=right), knowledge), knowledge)
    return core if core.is_proved and _scalars(core) <= _scalars(result) else None


def _scalars(result: Result) -> set[str]:
    return {name for name, each in result.problem.scope.symbols.items() if each.is_scalar} if result.problem else set()


def _first_proved(readings: Iterable[tuple[Question, str]], knowledge: Knowledge) -> Result | None:
    for reading, how in readings:
        other = attempt(reading, knowledge) if would_follow(reading, knowledge) else None
        if other and _unless_misread(other, knowledge).is_proved and not (reading.optional and _is_vacuous(other)):
            return other.but("proved", how or other.reason)
    return None


def _proved_with_less(question: Question, knowledge: Knowledge) -> Result | None:
    narrow = narrowings(question, knowledge)[::-1]
    lawless = [without_laws(each, knowledge) for each in narrow or [question] if question.is_random]
    readings = distinct([question, *narrow, *lawless], knowledge)[1:]
    return _first_proved(((replace(each, is_hasty=True), "") for each in readings), knowledge)


def _with_and_without_premises(question: Question, knowledge: Knowledge) -> list[Question]:
    """The one that is likelier to succeed comes first."""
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


def _amended(result: Result, knowledge: Knowledge) -> Iterator[tuple[Question, str]]:
    """Readings that add no fact: with fewer meanings, which asks more, or in another layout."""
    question, problem = result.question, result.problem
    entries = question.context(knowledge)[0]
    meant = [each for each in entries if each.is_meaning and each.place]
    meant = [each for each in meant if each.subject not in knowledge.functions]
    if old := [each for each in meant if each.section != knowledge.section and result.is_false]:
        yield question.forgetting(old), ""
    used = knowledge.names(question.left, question.right)
    for name, twin in ("yY", "Yy"):  # authors write the response both ways
        is_meant = twin in question.context(knowledge)[1] or (question.is_random and twin in knowledge.meanings)
        if name in used and twin not in used and is_meant and not any(each.subject == name for each in meant):
            same = Entry(Role.DEFINITION, relate(trees.symbol(name), ":=", trees.symbol(twin)), frozenset([name]), None)
            renamed = replace(question, instead=(*question.instead, same)).forgetting(knowledge.facts[name])
            yield from ((each, f"with {name} for {twin}") for each in (renamed, *narrowings(renamed, knowledge)[:2]))
    nodes = problem.claim.walk() if problem and result.is_false else ()
    # Shapes tell a row gradient from a column, but not a square Jacobian from its transpose.
    if any(node.op is Op.DERIVATIVE and node.shape.is_square and not node.is_scalar for node in nodes):
        is_nabla = question.left.text.lstrip().startswith((r"\nabla", "∇"))
        layouts: tuple[Layout, ...] = ("denominator",) if is_nabla else ("denominator", "numerator")
        yield from ((replace(question, layout=layout), f"in the {layout} layout") for layout in layouts)


def _without_examples(result: Result, knowledge: Knowledge) -> Result:
    """The numbers of an example say nothing of a line that they do not settle."""
    examples = [each for each in result.question.context(knowledge)[0] if each.is_example and each.optional]
    if not (examples and result.is_false) or (result.problem and not symbols_of(*result.problem.claim.sides)):
        return result
    general = tried(result.question.forgetting(examples), knowledge)
    return _unless_misread(general, knowledge) if general.is_proved else general


def _unless_misread(result: Result, knowledge: Knowledge) -> Result:
    asked = next(_accidents(result, knowledge), None) if result.is_proved else None
    return result.but("unknown", asked) if asked else result


def _accidents(result: Result, knowledge: Knowledge) -> Iterator[str]:
    """How a line can hold by a misreading: a matrix commutes as a scalar, or what varies is constant."""
    assert result.problem is not None
    scope, question, nodes = result.problem.scope, result.question, result.question.nodes
    varied = knowledge.names(
        *(each for node in (question.left, question.right) for each in trees.bound_variables(node))
    )
    kept, fullest = question.context(knowledge)[0], replace(question, optional=True, without=frozenset())
    left_out = [each for each in fullest.context(knowledge)[0] if each.is_meaning and each not in kept]
    for entry in (each for each in left_out if each.subject in scope.symbols):
        reached = knowledge.context(knowledge.names(entry.body), Filter(question.is_random))[1]
        is_array = entry.subject in knowledge.matrices or trees.parts(entry.subject).is_capital
        is_varied = entry.subject not in varied and reached & varied and entry.section == knowledge.section
        is_varied = is_varied and not (entry.optional and entry.subject in trees.DATA | {"b"})  # y = Xw leaves y fixed
        if is_varied or (is_array and entry in question.without and scope.symbols[entry.subject].is_scalar):
            yield f"it holds without line {entry.place.line if entry.place else 0}; does that line still apply?"
    unread = knowledge.opaque | {
        entry.subject for entry in question.without if entry.is_meaning and not entry.is_example
    }
    for node in (
        node for side in result.problem.claim.sides for node in unfold(side).walk() if node.op is Op.DERIVATIVE
    ):
        inside, variable = symbols_of(node.args[0]), node.args[1]
        if variable.data not in inside and (hidden := inside.keys() & unread - trees.DATA):
            yield f"it holds if {unicode(inside[min(hidden)])} is a constant; does it depend on {unicode(variable)}?"
    design = scope.symbols.get("X") if knowledge.overview.has_design and "X" not in scope.declared else None
    uses = {node.op for node in result.problem.claim.walk() if design in node.args}
    is_multiplied = any(node.kind is Kind.PRODUCT for node in nodes) and uses.isdisjoint({ops.inverse, ops.det})
    if design and design.shape.is_square and is_multiplied:
        yield "it holds only because X is read as square; is a transpose missing?"
    transposed = knowledge.names(*(node for node in nodes if node.kind is Kind.TRANSPOSE and not node.args[0].args))
    shrunk = [stem for stem, family in scope.families.items() if family.part == "entries" and stem in transposed]
    if shrunk and not any(node.kind is Kind.NAME and node.data.text == shrunk[0] for node in nodes):
        yield f"it holds only because the {shrunk[0]}_i are read as scalars; is a transpose missing?"


def _is_vacuous(result: Result) -> bool:
    """Under y = Xw both sides of a wrong gradient vanish, and on the plane wᵀx = b so do those of wᵀx − b ≥ 0."""
    question, problem = result.question, result.problem
    if problem and problem.rests_on and question.sign in "≤≥⪰⪯":
        return follows(equal(*problem.claim.sides), problem.facts)
    if problem is None or question.goals or question.sign != "=" or not trees.has(question.left, Kind.DERIVATIVE):
        return False
    side = problem.claim.left
    return not trees.is_zero(question.right) and follows(equal(side, build.zero(side.shape)), problem.facts)


def reading_of(tree: Node, knowledge: Knowledge, *, optional: bool = False, law: Node | None = None) -> Result:
    """Whether an expression has a meaning here, with what fits it of the lines above. Nothing is decided."""
    subject = Node(Kind.FUNCTION, (tree,), "E") if law else tree
    question = Question(subject, "=", subject, optional=optional, hypotheses=(law,) if law else ())
    head, strict = trees.head_of(tree), posed(question, knowledge)
    if strict.problem:
        return strict
    reading, clashes = fit(strict, knowledge, frozenset([knowledge.key(head.name)] if head else []))
    is_shrunk = collapsed(reading, [entry for entry in clashes if entry.section == knowledge.section])
    return replace(strict, loose=reading) if is_shrunk else reading
