"""`name = formula`: a definition, a special case or a model."""

from dataclasses import replace

from derive.notation.names import Name
from derive.notation.printing.text import show_name
from derive.notation.syntax import Kind, Node, product, relate
from derive.notation.times import steps
from derive.notes.context.entries import Entry, Role
from derive.notes.context.knowledge import Filter, Knowledge
from derive.notes.finding import Outcome
from derive.notes.prose import trees
from derive.notes.prose.sentences import Cue
from derive.notes.prose.trees import Head, is_estimate
from derive.notes.readings import estimators, goals
from derive.notes.readings.claims import conclude
from derive.notes.readings.links import Link
from derive.notes.readings.trial import reading_of

_NOISES = ("epsilon", "e", "u", "eta", "xi", "z", "Z", "E", "delta", "nu", "r", "n", "v", "w")
_RESPONSES = ("y", "Y", "t", "b")


def is_special_case(link: Link, key: str) -> bool:
    """ "When λ = 0", or "for Γ = αI": it holds for one sentence."""
    assert link.right.tree is not None
    is_bare = not link.line.is_display and len(link.line.chain.signs) == 1
    if trees.is_constant(link.right.tree) and not trees.has(link.right.tree, Kind.BLOCK, Kind.TRANSPOSE):
        known = link.knowledge.meanings.get(key)
        return is_bare and not (link.line.says(Cue.THEREFORE) and known and not trees.is_constant(known.body))
    is_a_point = link.right.tree.kind is Kind.NAME and link.right.tree.data.letter == trees.parts(key).letter
    is_a_point = is_a_point and not link.line.says(Cue.DEFINES)  # "at μ = μ₀"
    return is_bare and (is_a_point or link.line.says(Cue.IF | Cue.FOR)) and key in link.knowledge.used


def restate(link: Link, head: Head) -> None:
    """A function that is proved equal to an explicit form is differentiated in that form."""
    assert link.right.tree is not None
    known = link.knowledge.meanings.get(link.knowledge.key(head.name))
    defined = trees.head_of(known.tree.args[0]) if known else None
    if known and defined and head.parameters and not link.local_special_case:
        _leave_the_optimum(head, link.knowledge)
        if not _mentions_parameters(known.body, defined, link.knowledge) and not link.right.is_loose:
            define(link, head)


def is_a_value_of(head: Head, body: Node, knowledge: Knowledge) -> bool:
    """f(v₁) = w₁ and f(v₂) = w₂ give two values of f, and no formula."""
    is_labelled = any(name.labels for each in head.parameters for name in each.names())
    return is_labelled and not _mentions_parameters(body, head, knowledge)


def _mentions_parameters(body: Node, head: Head, knowledge: Knowledge) -> bool:
    reached = knowledge.context(knowledge.names(body), Filter(optional=False))[1]
    return not reached.isdisjoint(knowledge.names(*head.parameters))


def _leave_the_optimum(head: Head, knowledge: Knowledge) -> None:
    """A plain θ that was solved for is a variable again."""
    for name in knowledge.names(*head.parameters):
        if (value := knowledge.meanings.get(name)) and value.role is Role.VALUE and not is_estimate(name):
            del knowledge.meanings[name]


def define(link: Link, head: Head, body: Node | None = None) -> Outcome:
    knowledge, body = link.knowledge, body or link.right.tree
    assert body is not None
    if head.is_logged:
        body = Node(Kind.FUNCTION, (body,), "exp")
    elif head.parameters and link.is_proportional:
        body = _with_a_free_factor(head, body, knowledge)
    key = knowledge.key(head.name)
    known = knowledge.meanings.get(key)
    is_aside = known is not None and known.role is Role.RESPONSE and not _noise(head, body, knowledge)
    is_aside |= known is not None and not known.optional and _lists_parts(head, body)
    is_special = link.sign.text == "=" and not head.parameters and (is_aside or is_special_case(link, key))
    entry = Entry(Role.VALUE, relate(head.tree, ":=", body), frozenset([key]), link.place, True, replaces=known)
    if is_special:
        if not knowledge.is_circular(key, body):
            link.local.append(knowledge.add(entry))
        return Outcome("assumed", "a special case")
    if not head.parameters and (model := _model(link, head, body)):
        return model
    is_soft = link.sign.text == "=" and not head.parameters and _is_soft(key, body, known, knowledge)
    role = Role.VALUE if is_estimate(key) and _is_parameter(key) and not head.parameters else Role.DEFINITION
    if knowledge.is_circular(key, body):
        about = knowledge.variables(head.tree, body) | {key}
        knowledge.add(Entry(Role.FACT, relate(head.tree, "=", body), about, link.place, True))
        return Outcome("assumed", "a hypothesis")
    entry = replace(
        entry, role=role, optional=is_soft or role is Role.VALUE, replaces=known and replace(known, replaces=None)
    )
    if not is_soft:
        knowledge.forget(key)
    knowledge.add(entry)
    if head.parameters:
        knowledge.functions.add(head.name.text)
    else:
        knowledge.functions.discard(head.name.text)
    if head.name.is_word:
        knowledge.words.add(head.name.letter)
    return _validated(link, head, entry)


def _lists_parts(head: Head, body: Node) -> bool:
    """x = [x₁; x₂] takes nothing from what x means."""
    return body.kind is Kind.BLOCK and {name.letter for name in body.names()} == {head.name.letter}


def _with_a_free_factor(head: Head, body: Node, knowledge: Knowledge) -> Node:
    factor = Node(Kind.NAME, data=Name(f"c[{show_name(head.name.text).replace('_', '')}]"))
    knowledge.add(Entry(Role.FACT, relate(factor, ">", trees.zero()), knowledge.names(factor), None))
    return product([factor, Node(Kind.GROUP, (body,), "(")], ["", "·"])


def _validated(link: Link, head: Head, entry: Entry) -> Outcome:
    """A definition cannot be false, but it can be ill-shaped or out of reach."""
    knowledge = link.knowledge
    result = reading_of(head.tree, knowledge, optional=entry.optional)
    if result.problem is None or not result.question.declared:
        alone = reading_of(entry.body, knowledge)
        result = alone if alone.status == "misshapen" else result
        if alone.status == "unread" and _retires_a_meaning(entry, knowledge):
            alone = reading_of(entry.body, knowledge)
        if alone.problem and not result.problem:  # the name has an older shape, which it now gives up
            knowledge.shapes.pop(entry.subject, None)
            result = reading_of(head.tree, knowledge, optional=entry.optional)
        if result.problem is None:
            obscure(link, head)
            is_slip = alone.status == "misshapen" and alone.misfit.where == "product" and link.line.is_display
            return (
                conclude(link, alone) if is_slip else link.outcome(alone if alone.problem is None else result, "unread")
            )
    link.run.awaits_body = bool(head.parameters) and not _mentions_parameters(entry.body, head, knowledge)
    outcome = Outcome("assumed", "a definition", inferred=tuple(result.problem.scope.inferred))
    is_objective = result.problem.claim.left.is_scalar and entry.role is Role.DEFINITION
    if is_objective and knowledge.key(head.name) == head.name.text and (head.parameters or not entry.optional):
        _leave_the_optimum(head, knowledge)
        body = entry.body.args[0] if head.is_logged else entry.body
        if link.line.says(Cue.EQUIVALENT):
            outcome = (
                estimators.as_equivalent(link, body, [*head.parameters], goals.senses(link.line, "")[-1]) or outcome
            )
        _add_objective(link, head, body)
    return outcome


def _retires_a_meaning(entry: Entry, knowledge: Knowledge) -> bool:
    """ŷ was one prediction, and ŷᵢ now shows it to be a vector: the letter is in use for something else."""
    for name in sorted(knowledge.names(entry.body) - knowledge.functions - {entry.subject}):
        if (older := knowledge.meanings.get(name)) and older.place:
            del knowledge.meanings[name]
            if reading_of(entry.body, knowledge).problem:
                knowledge.opaque.add(name)
                return True
            knowledge.meanings[name] = older
    return False


def residual(link: Link) -> Outcome | None:
    """eᵀe = (y − Xb)ᵀ(y − Xb) says what e is, if nothing else has."""
    name, body = (trees.squared_in(member.tree) if member.tree else None for member in (link.left, link.right))
    head, knowledge = trees.head_of(name) if name else None, link.knowledge
    if head is None or body is None or body.kind is not Kind.ADD or head.parameters:
        return None
    key = knowledge.key(head.name)
    if key in knowledge.meanings or key in knowledge.names(body):
        return None
    knowledge.add(Entry(Role.DEFINITION, relate(head.tree, ":=", body), frozenset([key]), link.place))
    assert link.right.tree is not None
    goals.add_objective(link.right.tree, [], (key, knowledge.section), link.line, link.place, knowledge)
    return Outcome("assumed", f"a definition of {head.tree.text}")


def _add_objective(link: Link, head: Head, body: Node | None) -> None:
    letter = head.name.letter
    is_loss = head.name.is_word or letter in ("J", "L", "E", "S", "Q", "R", "C", "f", "F", "ell", "e")
    is_model = letter in ("h", "phi", "K", "k", "y") or (letter == "f" and bool(head.name.labels))
    is_model = is_model and not link.line.says(Cue.MINIMISES)
    if (head.parameters and not is_model) or (is_loss and not head.parameters):
        group = (link.knowledge.key(head.name), link.knowledge.section)
        goals.add_objective(body, list(head.parameters), group, link.line, link.place, link.knowledge)


def rewrite_objective(link: Link) -> None:
    """A later member of a function's chain is the form that the text goes on to minimise."""
    head, body = link.run.head, link.right.tree
    is_exact = link.sign.text == "=" and not (link.right.is_loose or link.run.is_loose)
    if head and head.parameters and body and is_exact and _mentions_parameters(body, head, link.knowledge):
        groups = (
            goal.group
            for name in link.knowledge.names(*head.parameters)
            for goal in link.knowledge.goals[trees.family(name)]
        )
        if (link.knowledge.key(head.name), link.knowledge.section) in groups:
            _add_objective(link, head, body)


def obscure(link: Link, head: Head) -> None:
    """The name now means something that could not be read."""
    knowledge, key = link.knowledge, link.knowledge.key(head.name)
    knowledge.meanings.pop(key, None)
    knowledge.opaque.add(key)
    link.run.awaits_body = True
    if head.parameters:
        knowledge.functions.add(head.name.text)
        _add_objective(link, head, None)


def _is_parameter(key: str) -> bool:
    return Name.of(key).letter not in (*_RESPONSES[:3], "epsilon", "e", "u", "r") and not Name.of(key).is_word


def _is_soft(key: str, body: Node, known: Entry | None, knowledge: Knowledge) -> bool:
    """Data, and symbols that have stood for themselves, do not become abbreviations: X = UDVᵀ is a premise."""
    has_stood_alone = key in knowledge.used and not (known and not known.optional) and not is_estimate(key)
    is_matrix_of_numbers = trees.has(body, Kind.BLOCK) or trees.is_constant(body)
    return key in (*_RESPONSES, "X") or is_matrix_of_numbers or (has_stood_alone and not Name.of(key).is_word)


def _noise(head: Head, body: Node, knowledge: Knowledge) -> Node | None:
    key = knowledge.key(head.name)
    *signal, noise = trees.summands(body)
    if not signal or noise.kind is not Kind.NAME or is_estimate(key):
        return None
    name = knowledge.key(noise.data)
    has_law = any(fact.role is Role.LAW for fact in knowledge.facts[name])
    is_observed = head.name.letter in _RESPONSES or (head.name.letter == "z" and bool(steps([key]) & steps([name])))
    if not (is_observed and (noise.data.letter in _NOISES or has_law)) or is_estimate(name):
        return None
    return None if name in knowledge.names(*signal) or key in knowledge.names(body) else noise


def _model(link: Link, head: Head, body: Node) -> Outcome | None:
    """y = Xβ + ε. It gives y where something is random, and ε elsewhere."""
    knowledge = link.knowledge
    if (noise := _noise(head, body, knowledge)) is None:
        return None
    key, name, signal = knowledge.key(head.name), knowledge.key(noise.data), trees.summands(body)[:-1]
    residual = Node(Kind.ADD, (head.tree, *(Node(Kind.NEG, (term,)) for term in signal)))
    for subject in (key, name):
        knowledge.meanings.pop(subject, None)
    result = reading_of(Node(Kind.ADD, (head.tree, body)), knowledge)
    if result.problem is None:
        knowledge.opaque |= {name}
        return link.outcome(result, "unread")
    knowledge.opaque -= {key, name}
    knowledge.add(Entry(Role.RESPONSE, relate(head.tree, ":=", body), frozenset([key]), link.place))
    knowledge.add(Entry(Role.NOISE, relate(noise, ":=", residual), frozenset([name]), link.place))
    return Outcome("assumed", "a model", inferred=tuple(result.problem.scope.inferred))


def is_second_name(link: Link) -> bool:
    """In w* = ŵ = (XᵀX)⁻¹Xᵀy, the formula is offered for w*, whatever ŵ was before."""
    heads = [trees.head_of(each.tree) for each in (link.run.first, link.right) if each.tree]
    keys = [link.knowledge.key(head.name) for head in heads if head and not head.parameters]
    is_inner = link.is_first and link.sign.text == "=" and link.sign is not link.line.chain.signs[-1]
    return is_inner and len([*filter(trees.is_estimate, keys)]) == 2 and len({*map(trees.family, keys)}) == 1
