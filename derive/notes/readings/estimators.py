"""Claims made in words: a formula is "the least squares estimator", or an objective is "equivalent" to another."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from derive.notation import Family
from derive.notation.syntax import Kind, Node, product, unbracketed, unsigned
from derive.notes.context.entries import OpenGoal, Role
from derive.notes.context.knowledge import Filter
from derive.notes.finding import Outcome
from derive.notes.prose import trees
from derive.notes.prose.sentences import Cue
from derive.notes.prose.trees import Head, family
from derive.notes.readings import goals
from derive.notes.readings.attempts import Result
from derive.notes.readings.claims import conclude
from derive.notes.readings.links import Link
from derive.notes.readings.posing import Question, gained
from derive.notes.readings.trial import examine

_RESPONSES = ("y", "Y", "t", "b")
_COEFFICIENTS = ("beta", "theta", "w", "x", "b", "B")


class _Fitting(NamedTuple):
    objective: Node
    coefficients: list[Node]
    is_stated: bool  # the text has just given this model, so a formula that is far from its minimiser is wrong too


def as_least_squares(link: Link, head: Head) -> Result | None:
    """Proved if it minimises the sum of squares. None if it is false, and the words may have been misread."""
    knowledge, formula = link.knowledge, link.right.tree
    assert formula is not None
    labels = {label.lower() for label in head.name.labels}
    is_ridge = link.line.says(Cue.RIDGE) or "ridge" in labels
    is_named = is_ridge or link.line.says(Cue.LEAST_SQUARES) or labels & {"ls", "ols", "ml", "mle"}
    strength = _beside_the_identity(formula) if is_ridge else None
    if not is_named or head.parameters or link.local_special_case or (is_ridge and not strength):
        return None
    unknown, slip = trees.symbol(family(head.name.text)), None
    penalty = [product([strength, _squared(Node(Kind.NORM, (unknown,)))])] if strength else []
    what = f"the minimiser of the {'penalised ' * is_ridge}sum of squares"
    for squares, coefficients, is_stated in (*_of_the_model(link, unknown), *_of_the_letters(link, unknown, strength)):
        objective = Node(Kind.ADD, (squares, *penalty)) if penalty else squares
        aims = (OpenGoal(objective, each, head, link.place, True, section=knowledge.section) for each in coefficients)
        unknowns, rows = knowledge.names(unknown, head.tree), _rows(objective, link)
        result = examine(Question(head.tree, "=", formula, (*aims,), unknowns=unknowns, families=rows), knowledge)
        if result.problem is None or gained(result.problem):
            continue
        if result.is_proved:
            return replace(result, reason=f"as {what}", problem=replace(result.problem, rests_on=()))
        # How a penalty is scaled against the sum of squares is the author's choice.
        if result.status == "refuted" and not (is_ridge and trees.has(formula, Kind.FRACTION)):
            slip = slip or (
                result
                if result.is_near_miss or (is_stated and not is_ridge and labels.isdisjoint({"ml", "mle"}))
                else None
            )
    return slip and slip.but("refuted", f"it is not {what}")


def _of_the_model(link: Link, unknown: Node) -> Iterator[_Fitting]:
    knowledge, formula, (key,) = link.knowledge, link.right.tree, link.knowledge.names(unknown)
    models = [each for each in knowledge.meanings.values() if each.role is Role.NOISE]
    assert formula is not None
    data = knowledge.context(knowledge.variables(formula), Filter(optional=False))[1]
    for model in sorted(models, key=lambda each: each.serial)[-1:]:
        response, *signal = model.body.args
        coefficients = [_coefficient(term, key, link) for term in signal]
        if key in coefficients and all(coefficients) and knowledge.names(response) <= data:
            squares = _squared(Node(Kind.NORM, (model.body,)))
            for index in knowledge.indices & {*response.names()[0].labels}:
                term = _squared(Node(Kind.GROUP, (model.body,), "("))
                squares = Node(Kind.SUM, (term, trees.symbol(knowledge.sample[1])), index, start=1)
            has_intercept = any(len(term.names()) == 1 for term in signal)
            is_stated = model.section == knowledge.section and knowledge.names(model.body) <= {*data, *coefficients}
            is_centred = any("bar" in name.marks for name in formula.names())
            yield _Fitting(squares, [*map(trees.symbol, coefficients)], is_stated and has_intercept == is_centred)


def _of_the_letters(link: Link, unknown: Node, strength: Node | None) -> Iterator[_Fitting]:
    """A formula in one matrix and one vector fits the vector to the columns of the matrix, or to its rows."""
    assert link.right.tree is not None
    letters = link.knowledge.variables(link.right.tree) - (link.knowledge.names(strength) if strength else set())
    vectors = [trees.symbol(name) for name in letters if trees.parts(name).letter in _RESPONSES]
    matrices = [
        trees.symbol(name) for name in letters if trees.parts(name).is_capital and trees.parts(name).letter != "Y"
    ]
    if len(letters) == 2 and vectors and matrices and unknown.names()[0].letter in _COEFFICIENTS:
        for design in (matrices[0], Node(Kind.TRANSPOSE, (matrices[0],), "T")):
            residual = Node(Kind.ADD, (vectors[0], Node(Kind.NEG, (product([design, unknown]),))))
            yield _Fitting(_squared(Node(Kind.NORM, (residual,))), [unknown], False)


def _coefficient(term: Node, wanted: str, link: Link) -> str:
    """The name in a term of a model that is not data: data are matrices, or vary with the sample."""
    names = [name for name in term.names() if link.knowledge.key(name) == name.text]
    free = {name.text for name in names if not name.is_capital and name.text not in trees.DATA | trees.CONSTANTS}
    return wanted if wanted in link.knowledge.names(term) else min(free) if len(free) == 1 else ""


def _rows(objective: Node, link: Link) -> tuple[tuple[str, Family], ...]:
    """A regressor zᵢ that the model transposes is a vector."""
    turned = (node.args[0].data for node in objective.walk() if node.kind is Kind.TRANSPOSE and not node.args[0].args)
    stems = {stem for name in turned if (stem := link.knowledge.key(name)) != name.text and not name.is_capital}
    return tuple((stem, Family(stem.capitalize(), "rows")) for stem in sorted(stems - link.knowledge.families.keys()))


def _squared(base: Node) -> Node:
    return Node(Kind.POWER, (base, Node(Kind.NUMBER, data=Fraction(2))))


def _is_identity(node: Node) -> bool:
    return node.kind is Kind.NAME and node.data.letter == "I"


def _beside_the_identity(formula: Node) -> Node | None:
    """The c of … + cI."""
    terms = (unsigned(term) for node in formula.walk() if node.kind is Kind.ADD for term in node.args)
    scaled = (term for term in terms if term.kind is Kind.PRODUCT and _is_identity(term.args[-1]))
    return next((product([*term.args[:-1]], [*term.data[:-1]]) for term in scaled), None)


def as_equivalent(link: Link, objective: Node, variables: list[Node], sense: str) -> Outcome | None:
    """Whether an objective has the optimum of the last one. Its own goals must not have been added yet."""
    knowledge, line = link.knowledge, link.line
    older = knowledge.goals.get(family(knowledge.key(variables[0].names()[0])), ()) if variables else ()
    last = next((goal for goal in reversed(older) if not goal.tree or goal.tree.kind is not Kind.CHAIN), None)
    if not (sense and last and last.tree and last.variable) or last.is_weak:
        return None
    before = Node(Kind.OPTIMUM, (last.tree, last.variable), "arg" + (last.sense or goals.senses(line, sense)[-2:][0]))
    result = examine(
        Question(before, "=", Node(Kind.OPTIMUM, (unbracketed(objective), variables[0]), "arg" + sense)), knowledge
    )
    if result.is_proved and repr(last.tree) != repr(objective):
        return link.outcome(result.but("proved", f"with the optimum of line {last.place.line}"))
    is_offered = line.says(Cue.EQUIVALENT) and not line.says(Cue.CONSTRAINED) and last.section == knowledge.section
    if is_offered and last.sense and result.status == "refuted" and result.problem and not gained(result.problem):
        return conclude(link, result.but("refuted", f"its optimum is not that of line {last.place.line}"))
    return None
