"""Claims made in words: a formula is "the least squares estimator", or an objective is "equivalent" to another."""

from collections.abc import Iterator
from dataclasses import replace

from derive.notation.syntax import Kind, Node, product, unbracketed, unsigned
from derive.notes.context.knowledge import Filter, OpenGoal, Role
from derive.notes.finding import Outcome
from derive.notes.prose import trees
from derive.notes.prose.sentences import Cue
from derive.notes.prose.trees import Head, family
from derive.notes.readings import goals
from derive.notes.readings.claims import conclude
from derive.notes.readings.links import Link
from derive.notes.readings.posing import Question, gained
from derive.notes.readings.trial import Result, examine

_COEFFICIENTS = ("beta", "theta", "w", "x", "b", "B")


def as_least_squares(link: Link, head: Head) -> Result | None:
    """Proved if it minimises the sum of squares, and false if it nearly does. Otherwise the words were misread."""
    knowledge, formula = link.knowledge, link.right.tree
    assert formula is not None
    labels = {label.lower() for label in head.name.labels}
    is_ridge = link.line.says(Cue.RIDGE) or "ridge" in labels
    is_named = is_ridge or link.line.says(Cue.LEAST_SQUARES) or labels & {"ls", "ols"}
    if not is_named or head.parameters or link.local_special_case:
        return None
    strength = _beside_the_identity(formula) if is_ridge else None
    unknown, key = trees.symbol(family(head.name.text)), knowledge.key(head.name)
    found = []
    for objective, variables in _sums_of_squares(link, unknown, strength):
        if strength:
            objective = Node(Kind.ADD, (objective, product([strength, _squared(Node(Kind.NORM, (unknown,)))])))
        aims = tuple(OpenGoal(objective, each, key, link.place, True, section=knowledge.section) for each in variables)
        result = examine(Question(head.tree, "=", formula, aims, unknowns=knowledge.names(unknown) | {key}), knowledge)
        if result.problem and not gained(result.problem):
            found.append(replace(result, problem=replace(result.problem, rests_on=())))
        if found and found[-1].is_proved:
            return found[-1].but("proved", f"as the minimiser of the {'penalised ' * bool(strength)}sum of squares")
    # How a penalty is scaled against the sum of squares is the author's choice.
    is_plain = not is_ridge or (strength and not trees.has(formula, Kind.FRACTION))
    slip = next((each for each in found if each.is_near_miss and is_plain), None)
    return slip and slip.but("refuted", "the words call it a least squares estimator, and it is not the minimiser")


def _sums_of_squares(link: Link, unknown: Node, strength: Node | None) -> Iterator[tuple[Node, list[Node]]]:
    """That of the stated model, with its coefficients. Failing that, those of the formula's one matrix and vector."""
    knowledge, (key,) = link.knowledge, link.knowledge.names(unknown)
    assert link.right.tree is not None
    models = [each for each in knowledge.meanings.values() if each.role is Role.NOISE]
    data = knowledge.context(knowledge.variables(link.right.tree), Filter(optional=False))[1]
    for model in sorted(models, key=lambda each: each.serial)[-1:]:
        response, *signal = model.body.args
        coefficients = [_coefficient(term, key, link) for term in signal]
        if key in coefficients and all(coefficients) and knowledge.names(response) <= data:
            residual, (index, limit) = Node(Kind.GROUP, (model.body,), "("), knowledge.sample
            index = next((each for each in response.names()[0].labels if each in knowledge.indices), "")
            total = Node(Kind.SUM, (_squared(residual), trees.symbol(limit)), index, start=1)
            yield total if index else _squared(Node(Kind.NORM, (model.body,))), [*map(trees.symbol, coefficients)]
            return
    letters = knowledge.variables(link.right.tree) - (knowledge.names(strength) if strength else set())
    vectors = [name for name in letters if trees.parts(name).letter in ("y", "Y", "t", "b")]
    if len(letters) == 2 and len(vectors) == 1 and unknown.names()[0].letter in _COEFFICIENTS and key not in letters:
        matrix = trees.symbol(min(letters - {*vectors}))
        for design in (matrix, Node(Kind.TRANSPOSE, (matrix,), "T")) if matrix.names()[0].is_capital else ():
            residual = Node(Kind.ADD, (trees.symbol(vectors[0]), Node(Kind.NEG, (product([design, unknown]),))))
            yield _squared(Node(Kind.NORM, (residual,))), [unknown]


def _coefficient(term: Node, wanted: str, link: Link) -> str:
    """The name in a term of a model that is not data: data are matrices, or vary with the sample."""
    names = [name for name in term.names() if link.knowledge.key(name) == name.text]
    free = {name.text for name in names if not name.is_capital and name.text not in trees.DATA | trees.CONSTANTS}
    return wanted if wanted in link.knowledge.names(term) else min(free) if len(free) == 1 else ""


def _squared(base: Node) -> Node:
    return Node(Kind.POWER, (base, trees.symbol("s^2").args[1]))


def _beside_the_identity(formula: Node) -> Node | None:
    """The c of … + cI."""
    terms = (unsigned(term) for node in formula.walk() if node.kind is Kind.ADD for term in node.args)
    scaled = (term for term in terms if term.kind is Kind.PRODUCT and trees.names_identity(term.args[-1]))
    return next((product([*term.args[:-1]], [*term.data[:-1]]) for term in scaled), None)


def as_equivalent(link: Link, objective: Node, variables: list[Node], sense: str) -> Outcome | None:
    """Whether an objective has the optimum of the last one. Its own goals must not have been added yet."""
    knowledge, line = link.knowledge, link.line
    older = knowledge.goals.get(family(knowledge.key(variables[0].names()[0])), ()) if variables else ()
    last = next((goal for goal in reversed(older) if not goal.tree or goal.tree.kind is not Kind.CHAIN), None)
    if not (sense and last and last.tree and last.variable) or last.is_weak or line.says(Cue.CONSTRAINED):
        return None
    before = Node(Kind.OPTIMUM, (last.tree, last.variable), "arg" + (last.sense or goals.senses(line, sense)[-2:][0]))
    result = examine(
        Question(before, "=", Node(Kind.OPTIMUM, (unbracketed(objective), variables[0]), "arg" + sense)), knowledge
    )
    if result.is_proved and repr(last.tree) != repr(objective):
        return link.outcome(result.but("proved", f"with the optimum of line {last.place.line}"))
    is_offered = line.says(Cue.EQUIVALENT) and last.section == knowledge.section and last.sense
    if is_offered and result.status == "refuted" and result.problem and not gained(result.problem):
        return conclude(link, result.but("refuted", f"its optimum is not that of line {last.place.line}"))
    return None
