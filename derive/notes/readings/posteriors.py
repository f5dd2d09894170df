"""Once Gaussian densities are stated, the parameters of a posterior or a marginal are claims about moments."""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from derive.notation.syntax import Kind, Node, inverted, relate, symbol_name, unbracketed
from derive.notes.context.calls import Density
from derive.notes.context.entries import Role
from derive.notes.context.knowledge import Filter, Knowledge
from derive.notes.finding import Outcome
from derive.notes.prose import trees
from derive.notes.readings import definitions
from derive.notes.readings.claims import conclude
from derive.notes.readings.customs.densities import stated
from derive.notes.readings.links import Link
from derive.notes.readings.posing import Question
from derive.notes.readings.trial import examine


class Gaussian(NamedTuple):
    point: Node
    mean: Node
    spread: Node
    conditions: tuple[Node, ...]

    @staticmethod
    def of(head: Node, body: Node) -> "Gaussian | None":
        """p(u | t) = N(u | a, V)"""
        body = unbracketed(body)
        if not isinstance(head.data, Density) or (body.kind, body.data, len(body.args)) != (Kind.FUNCTION, "N", 3):
            return None
        own = head.args[1 : 1 + len(head.data.variables)]
        is_own = {name.text for each in own for name in each.names()} == {name.text for name in body.args[0].names()}
        point, mean, spread = body.args
        return Gaussian(point, mean, spread, head.args[1 + len(own) :]) if is_own else None

    @property
    def law(self) -> Node:
        return relate(self.point, "~", Node(Kind.FUNCTION, (self.mean, self.spread), "N"))


class Moments(NamedTuple):
    """The parameters as they are written, each with the moment that it must be."""

    pairs: tuple[tuple[Node, Node], ...]
    laws: tuple[Node, ...]


def claimed(link: Link) -> Outcome | None:
    left, right, knowledge = link.left.tree, link.right.tree, link.knowledge
    if not (link.is_first and left and right and link.sign.text == "="):
        return None
    if gaussian := Gaussian.of(unbracketed(left), right):
        moments = _moments(gaussian, knowledge, knowledge.serial + 1)
        return _whole(link, moments) if moments else None
    name = _parameter(left)
    for entry, head in stated(knowledge) if name and _is_unexplained(name, knowledge) else ():
        gaussian = Gaussian.of(head, entry.body) if entry.section == knowledge.section else None
        if gaussian and name in map(_parameter, (gaussian.mean, gaussian.spread)):
            moments = _moments(gaussian, knowledge, entry.serial)
            return _one(link, left, right, moments) if moments else None
    return None


def _whole(link: Link, moments: Moments) -> Outcome | None:
    """A parameter that is only named here is checked where it gets its formula."""
    if any((name := _parameter(written)) and _is_unexplained(name, link.knowledge) for written, _ in moments.pairs):
        return None
    results = [examine(Question(b, "=", a, hypotheses=moments.laws), link.knowledge) for a, b in moments.pairs]
    result = min(results, key=lambda each: (each.is_proved, not each.is_false))
    return _adopted(link, conclude(link, result)) if result.problem else None


def _one(link: Link, left: Node, right: Node, moments: Moments) -> Outcome | None:
    values = {
        name: moment if symbol_name(written) else _inverse(moment)
        for written, moment in moments.pairs
        if (name := _parameter(written)) and _is_unexplained(name, link.knowledge)
    }

    def filled(node: Node) -> Node:
        return values.get(node.data.text, node) if node.kind is Kind.NAME else node

    sides = [trees.rewritten(side, filled) for side in (left, right)]
    result = examine(Question(sides[0], "=", sides[1], hypotheses=moments.laws), link.knowledge)
    return _adopted(link, conclude(link, result)) if result.problem else None


def _adopted(link: Link, outcome: Outcome) -> Outcome:
    if link.run.head and outcome.verdict in ("proved", "unknown"):
        definitions.define(link, link.run.head)
    return outcome


def _parameter(tree: Node) -> str | None:
    """The name in V or in V⁻¹."""
    inner = inverted(tree) or unbracketed(tree)
    return inner.data.text if inner.kind is Kind.NAME and not trees.is_constant(inner) else None


def _is_unexplained(name: str, knowledge: Knowledge) -> bool:
    return name not in knowledge.meanings or knowledge.meanings[name].provisional


def _inverse(tree: Node) -> Node:
    minus_one = Node(Kind.NEG, (Node(Kind.NUMBER, data=Fraction(1)),))
    return Node(Kind.GROUP, (Node(Kind.POWER, (Node(Kind.GROUP, (tree,), "("), minus_one)),), "(")


def _gaussians(knowledge: Knowledge, before: int) -> Iterator[tuple[int, Gaussian]]:
    for entry, head in stated(knowledge):
        if entry.serial < before and (found := Gaussian.of(head, entry.body)):
            yield entry.serial, found
    for entry in (each for facts in knowledge.facts.values() for each in facts if each.role is Role.LAW):
        subject, law = map(unbracketed, entry.tree.args[:2])
        if entry.serial < before and entry.tree.data[0].text == "~" and law.data == "N" and len(law.args) == 2:
            point, *conditions = subject.args if subject.kind is Kind.GIVEN else [subject]
            yield entry.serial, Gaussian(point, *law.args, tuple(conditions))


def _moments(wanted: Gaussian, knowledge: Knowledge, before: int) -> Moments | None:
    """None unless the model above has the variable, and the density is not itself a part of a model."""
    names = knowledge.names

    def reach(*found: Node) -> set[str]:
        return knowledge.context(names(*found), Filter(optional=False))[1]

    model: dict[frozenset[str], Gaussian] = {}
    for _, each in sorted(_gaussians(knowledge, before), key=lambda pair: -pair[0]):
        if not (_is_posterior(each, knowledge, before) or any(names(each.point) <= later for later in model)):
            model[names(each.point)] = each
    own, observed = names(wanted.point), names(*wanted.conditions)
    used = [each for about, each in model.items() if about & (own | observed)]
    for each in used:
        used += [other for about, other in model.items() if about & reach(each.mean) and other not in used]
    random = names(*(each.point for each in used))
    source = next((each for each in used if own <= names(each.point)), None)
    if source is None or random & reach(*(each.spread for each in used)):
        return None
    parents = random & reach(source.mean)
    is_informed = any(own & reach(each.mean) and names(each.point) <= observed for each in used)
    is_marginal = bool(parents - observed - reach(wanted.mean)) or own < names(source.point)
    fixed = reach(*(part for each in used for part in (each.mean, each.spread, *each.conditions)))
    if not (is_informed or is_marginal) or not observed <= random | fixed:
        return None
    given = [each for each in wanted.conditions if names(each) <= random]
    inside = Node(Kind.GIVEN, (wanted.point, *given)) if given else wanted.point
    pairs = zip(
        (wanted.mean, wanted.spread), (Node(Kind.FUNCTION, (inside,), kind) for kind in ("E", "Cov")), strict=True
    )
    definite = (trees.with_property(each.spread, "positive definite") for each in used if symbol_name(each.spread))
    return Moments(tuple(pairs), (*(each.law for each in reversed(used)), *definite))


def _is_posterior(gaussian: Gaussian, knowledge: Knowledge, before: int) -> bool:
    """It is conditional on something that was drawn given its own variable, before it."""
    found = sorted(_gaussians(knowledge, before), key=lambda pair: pair[0])
    earlier = [each for _, each in found][: [each.point for _, each in found].index(gaussian.point)]
    names = knowledge.names
    return any(
        names(each.point) <= names(*gaussian.conditions) and names(gaussian.point) & names(each.mean)
        for each in earlier
    )
