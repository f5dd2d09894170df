"""Distributions and moments: a model or a hypothesis where nothing above accounts for them, and else a claim."""

import re
from dataclasses import replace

from derive.notation.syntax import Kind, Node, inverted, product, relate, symbol_name, unbracketed, unscripted, unsigned
from derive.notes.context.calls import Density
from derive.notes.context.entries import Entry, Role
from derive.notes.context.knowledge import Filter, Knowledge
from derive.notes.documents.source import Place
from derive.notes.finding import Outcome
from derive.notes.prose import trees
from derive.notes.prose.overview import skeleton
from derive.notes.prose.sentences import Cue
from derive.notes.readings.attempts import Result
from derive.notes.readings.claims import conclude
from derive.notes.readings.customs.moments import described, is_moment, is_parameter, operands, parted
from derive.notes.readings.links import Link, unread
from derive.notes.readings.posing import Question
from derive.notes.readings.trial import examine, reading_of

_SUPPOSED = Cue.SUPPOSES | Cue.IF
_STACKS = (Kind.BLOCK, Kind.GROUP)
_BEYOND = Outcome("unread", "the only distribution that can be derived is N(mean, covariance)")
_NAMED_LAW = re.compile(r"(?!O\()[A-Za-z\\.-]+(?:[_^][^(]*)?(?:\(.*\))?")


def spread_in(node: Node) -> Node | None:
    """The S of N(x | m, S), and the Σ of a Gaussian's exponent (x − m)ᵀΣ⁻¹(x − m)."""
    if _is_normal(node):
        return node.args[-1] if node.args[2:] else None
    factors = node.args[-3:] if node.kind is Kind.PRODUCT else ()
    if len(factors) < 3 or factors[0].kind is not Kind.TRANSPOSE or not trees.alike(factors[0].args[0], factors[2]):
        return None
    inner = inverted(factors[1])
    return inner if inner and inner.kind is Kind.NAME and inner.data.letter == "Sigma" else None


def note_covariance(spread: Node, place: Place | None, knowledge: Knowledge) -> None:
    """In σ²V, V is a covariance matrix, and so symmetric and semidefinite. In β⁻¹I, β is a precision."""
    spread = unbracketed(spread)
    *scales, last = spread.args if spread.kind is Kind.PRODUCT else (spread,)
    if scales and last.kind is Kind.NAME and last.data.letter == "I":
        last = scales.pop()
    subject = inverted(last) or last
    if (
        subject.kind is not Kind.NAME
        or subject.data.letter in trees.CONSTANTS
        or subject.data.text in knowledge.meanings
    ):
        return
    is_matrix, is_precision = subject.data.is_capital, subject is not last and not scales
    said = trees.with_property(subject, "positive semidefinite" if is_matrix else "positive")
    about = knowledge.names(subject)
    is_new = all(repr(each.tree) != repr(said) for each in knowledge.facts[min(about)])
    is_plain = all((symbol_name(scale) or "").startswith("sigma") for scale in scales)
    if is_new and is_plain and (is_matrix or is_precision):
        knowledge.add(Entry(Role.FACT, said, about, place))


def add_moment(subject: Node, kind: str, value: Node, place: Place, knowledge: Knowledge) -> None:
    _add_law(relate(Node(Kind.FUNCTION, (subject,), kind), "=", value), knowledge.names(subject), place, knowledge)


def _add_law(law: Node, about: frozenset[str], place: Place, knowledge: Knowledge) -> None:
    """It takes the place of what said as much before. A noise that gets a new covariance keeps its mean of zero."""
    order = _order(law)
    if order in ("~", "mean"):
        knowledge.means.pop(about, None)
    for older in _laws_of(about, knowledge):
        if older.place and older.about == about and (order == _order(older.tree) or "~" in (order, _order(older.tree))):
            knowledge.remove(older)
            subject, normal = older.tree.args
            if order not in ("~", "mean") and _is_normal(normal) and trees.is_zero(normal.args[-2]):
                mean = knowledge.means.get(about) or relate(Node(Kind.FUNCTION, (subject,), "E"), "=", trees.zero())
                knowledge.add(Entry(Role.LAW, mean, about, older.place))
    if order == "spread":
        note_covariance(law.args[1], place, knowledge)
    knowledge.add(Entry(Role.LAW, law, about, place))


def _order(law: Node) -> str:
    """What a law tells: the distribution, the mean, the spread, or some other moment."""
    if not is_moment(moment := law.args[0]):
        return "~" if law.args[1].kind is not Kind.PROPERTY or "random" in law.args[1].data else repr(law.args[1])
    factors = [repr(each) for each in _factors(moment)]
    return "mean" if len(factors) == 1 else "spread" if factors == factors[:1] * 2 else " ".join(sorted(factors))


def _factors(moment: Node) -> list[Node]:
    """u and v, of E[uvᵀ] and of Cov(u, v); u twice, of Var(u) and of E[u²]."""
    parts = operands(moment)
    if moment.data != "E":
        return parts if parts[1:] else parts * 2
    if parts[0].kind is Kind.POWER and parts[0].args[1].kind is Kind.NUMBER and parts[0].args[1].data in (2, 3, 4):
        return [unbracketed(parts[0].args[0])] * int(parts[0].args[1].data)
    factors = parts[0].args if parts[0].kind is Kind.PRODUCT else parts
    return [unbracketed(each.args[0] if each.kind is Kind.TRANSPOSE else each) for each in factors]


def _laws_of(names: frozenset[str], knowledge: Knowledge) -> list[Entry]:
    return [fact for name in sorted(names) for fact in knowledge.facts.get(name, ()) if fact.role is Role.LAW]


def _is_normal(tree: Node) -> bool:
    return tree.kind is Kind.FUNCTION and tree.data == "N" and len(tree.args) in (2, 3)


def _is_derived(subject: Node, knowledge: Knowledge) -> bool:
    """Whether a formula gives it, or a joint law, or a model whose noise has a law."""
    key = min(knowledge.names(subject), default="")
    laws = (law for law in _laws_of(frozenset([key]), knowledge) if law.section == knowledge.section)
    if any(parted(law.tree.args[0])[0].kind in _STACKS for law in laws):
        return True
    if (meaning := knowledge.meanings.get(key)) is None:
        return "bar" in trees.parts(key).marks and _is_driven(subject, knowledge)
    is_defined = meaning.role in (Role.DEFINITION, Role.VALUE) and not meaning.provisional
    return is_defined or (meaning.role is not Role.NOISE and _is_driven(subject, knowledge))


def _is_driven(tree: Node, knowledge: Knowledge) -> bool:
    """Whether the laws stated so far bear on it through other symbols."""
    entries, _ = knowledge.context(knowledge.names(tree), Filter(True, provisional=True))
    own = knowledge.names(tree) if symbol_name(tree) else frozenset()
    return any(entry.role is Role.LAW and _subjects(entry.tree, knowledge) - own for entry in entries)


def _subjects(law: Node, knowledge: Knowledge) -> frozenset[str]:
    return knowledge.names(*described(law))


def _suppose(link: Link, law: Node, about: frozenset[str]) -> None:
    knowledge = link.knowledge
    if about and not link.line.says(Cue.DENIED):
        for model in (knowledge.meanings.get(key) for key in about if len(about) == 1):
            if model and model.role is Role.RESPONSE:
                del knowledge.meanings[model.subject]
        _add_law(law, about, link.place, knowledge)


def _as_normal(tree: Node | None) -> Node | None:
    """N(m, S) itself, or the law that a + B·N(m, S) stands for."""
    if tree is None or _is_normal(unbracketed(tree)):
        return tree and unbracketed(tree)
    *shift, last = sorted(trees.summands(tree), key=lambda each: any(map(_is_normal, each.walk())))
    *scale, normal = last.args if last.kind is Kind.PRODUCT else (last,)
    if not _is_normal(normal) or len(normal.args) != 2 or (scale and "/" in last.data):
        return None
    mean, spread = (Node(Kind.GROUP, (each,), "(") for each in normal.args)
    if scale:
        matrix = Node(Kind.GROUP, (product(scale),), "(")
        mean, spread = product([matrix, mean]), product([matrix, spread, Node(Kind.TRANSPOSE, (matrix,), "T")])
    terms = (*shift, *[mean] * (not trees.is_zero(normal.args[0]))) or (trees.zero(),)
    return replace(normal, args=(Node(Kind.ADD, terms) if terms[1:] else terms[0], spread))


def distribution(link: Link) -> Outcome:
    knowledge, law = link.knowledge, _as_normal(link.right.tree)
    is_literal = link.previous.tree and not _is_at_a_value(link) and link.previous is link.left
    written = link.previous.tree if is_literal else link.run.first.tree
    if written and isinstance(written.data, Density) and len(written.data.variables) == 1:  # p(y | x) ~ N(…)
        written = Node(Kind.GIVEN, written.args[1:]) if written.args[2:] else written.args[1]
    if law and (before := _as_normal(link.previous.tree)):
        return _between_laws(link, before, law)
    if written is None:
        return unread(link, link.run.first)
    subject, conditions = parted(written)
    is_free = bool(symbol_name(subject)) and not _is_derived(subject, knowledge)
    if is_free and (law is None or _is_at_a_value(link)):
        return _other_law(link, subject)
    if law is None:
        return unread(link, link.right) if link.right.tree is None else _BEYOND
    written = replace(written, data=None) if conditions else written
    is_posterior = _is_posterior(subject, conditions, knowledge)
    is_restated = any(repr(law) == repr(each.tree.args[1]) for each in _laws_of(knowledge.names(subject), knowledge))
    if (_is_driven(subject, knowledge) and not (is_free and is_restated)) or is_posterior:
        result = examine(Question(written, "~", law, provisional=True), knowledge)
        if result.is_proved or ((is_posterior or not is_free) and not (link.line.says(_SUPPOSED) and link.is_first)):
            if link.line.is_display or not result.is_false:
                return conclude(link, result)
            return link.outcome(result, "unknown", "it does not follow from the model above; is it a new model?")
        if is_posterior:
            return Outcome("assumed", "a posterior, on which nothing rests")
    note_covariance(law.args[-1], link.place, knowledge)
    reading = reading_of(subject, knowledge, law=relate(subject, "~", law))
    if reading.problem is None:
        return link.outcome(reading, "unread")
    parts = subject.args if subject.kind in _STACKS else ()
    if parts and all(symbol_name(each) and not _is_derived(each, knowledge) for each in parts):
        for each in parts:
            _suppose(link, relate(written, "~", law), knowledge.names(each))
    elif not symbol_name(subject) or (not is_free and not _is_modelled(subject, knowledge)):
        if link.line.says(_SUPPOSED):
            return Outcome("assumed", "a distribution, on which nothing rests")
        return Outcome("unknown", "nothing above gives the distribution of its symbols")
    else:
        _suppose(link, relate(written, "~", law), knowledge.names(subject))
    return Outcome("assumed", "a distribution")


def _is_modelled(subject: Node, knowledge: Knowledge) -> bool:
    meaning = knowledge.meanings.get(min(knowledge.names(subject), default=""))
    return meaning is not None and meaning.role is Role.RESPONSE


def _is_posterior(subject: Node, conditions: tuple[Node, ...], knowledge: Knowledge) -> bool:
    """Whether what is given rests on the subject, which has a law already."""
    names = knowledge.names(subject)
    reached = knowledge.context(knowledge.names(*conditions), Filter(True, provisional=True))[1]
    is_data = not {name.letter for each in conditions for name in each.names()}.isdisjoint("yYtD")
    return bool(_laws_of(names, knowledge)) and (is_data or not names.isdisjoint(reached))


def _is_at_a_value(link: Link) -> bool:
    """x | y = 1 ~ N(μ, Σ) has been cut at its equals sign."""
    signs, first = link.line.chain.signs, link.run.first.tree
    is_barred = first is not None and bool(parted(first)[1])
    value = link.right if link.is_first else link.previous
    is_simple = value.tree is not None and not unsigned(value.tree).args
    return is_barred and is_simple and [sign.text for sign in signs[:2]] == ["=", "~"]


def _other_law(link: Link, subject: Node) -> Outcome:
    """Of a law outside the notation, all that is kept is that its subject is random."""
    knowledge, law, names = link.knowledge, link.right.tree, link.knowledge.names(subject)
    if law and law.kind is Kind.GROUP and len(law.args) == 2:
        add_moment(subject, "E", law.args[0], link.place, knowledge)
        add_moment(subject, "Var", law.args[1], link.place, knowledge)
        return Outcome("assumed", "a mean and a covariance")
    is_result = any(trees.is_estimate(name) or name in knowledge.opaque for name in names)
    if (is_result or link.line.says(Cue.THEREFORE)) and not link.line.says(_SUPPOSED):
        return _BEYOND
    if not _NAMED_LAW.fullmatch(skeleton(link.right.text)):
        return unread(link, link.right) if law is None else _BEYOND
    _suppose(link, trees.with_property(subject, "random"), names)
    return Outcome("assumed", "a distribution outside the notation, so its symbol may have any")


def _between_laws(link: Link, before: Node, law: Node) -> Outcome:
    """Two Gaussians are the same if their means and their covariances are."""
    knowledge, results = link.knowledge, list[Result]()
    if all(symbol_name(each) and knowledge.names(each).isdisjoint(knowledge.used) for each in law.args[-2:]):
        return Outcome("assumed", "names for a mean and a covariance")
    for ours, theirs in zip(before.args[-2:], law.args[-2:], strict=True):
        if repr(ours) != repr(theirs) and all(each.is_proved for each in results):
            results.append(examine(Question(ours, "=", theirs, provisional=True), knowledge))
    result = results[-1] if results else examine(Question(law.args[-1], "=", before.args[-1]), knowledge)
    slip = knowledge.slips[-1] if knowledge.slips else None
    follows_a_slip = slip is not None and repr(slip.equation.args[1]) in map(repr, (before, *before.args))
    if slip and follows_a_slip and result.is_proved:
        knowledge.slips.append(replace(slip, equation=relate(before, "=", law)))
        return link.outcome(
            result, "carried", f"it is false, but follows from line {slip.place.line}, which is refuted"
        )
    if not result.is_proved and (subject := link.run.first.tree) and not _as_normal(subject):
        subject = replace(subject, data=None) if subject.kind is Kind.GIVEN else subject
        if (derived := examine(Question(subject, "~", law, provisional=True), knowledge)).is_proved:
            return link.outcome(derived)
    return conclude(link, result)


def equality(link: Link) -> Outcome | None:
    """An equals sign that joins two laws, stands in a condition, or states a moment. None for any other."""
    left, right = link.previous.tree, link.right.tree
    if left is None or right is None:
        return None
    if (before := _as_normal(left)) and (law := _as_normal(right)) and len(before.args) == len(law.args) == 2:
        return _between_laws(link, before, law)
    is_a_law = isinstance(left.data, Density) or left.kind is Kind.GIVEN  # p(z | x) = N(m, S)
    if link.is_first and is_a_law and _is_normal(right) and len(right.args) == 2:
        return distribution(link)
    if link.is_first and _is_at_a_value(link):
        return Outcome("assumed", "a condition")
    members = [unbracketed(each.tree) for each in (link.run.first, link.previous) if each.tree]
    is_plain = all(is_moment(each) and all(f.kind is Kind.NAME for f in _factors(each)) for each in members)
    return _moment(link, unbracketed(left), right) if is_plain and not trees.has_moment(right) else None


def _moment(link: Link, moment: Node, value: Node) -> Outcome | None:
    """E[ε] = 0, Var(ε) = σ²I and E[uvᵀ] = 0 are hypotheses, unless what stands above accounts for them."""
    knowledge, factors = link.knowledge, _factors(moment)
    about = knowledge.names(*factors)
    is_supposed = link.line.says(_SUPPOSED) and not link.line.says(Cue.THEREFORE)
    is_result = any(_is_derived(each, knowledge) or trees.is_estimate(each.data.text) for each in factors)
    is_cross = len(about) > 1
    if len(about) > 2 or (is_result and not (is_cross and is_supposed)) or about & knowledge.names(value):
        return None
    older = _laws_of(about, knowledge)
    is_new = bool(knowledge.names(value) - knowledge.names(*(each.tree for each in older)))
    is_fixed = any(is_parameter(each.data) for each in factors)
    if is_cross and (is_fixed or not (is_supposed or trees.is_zero(value) or (is_new and symbol_name(value)))):
        return None
    law = relate(moment, "=", value)
    if len({*map(repr, factors)}) > len(about) or any("," in label for f in factors for label in f.data.labels):
        return _between_entries(link, moment, value)
    if older and all(repr(each.tree) != repr(law) for each in older):
        result = examine(Question(moment, "=", value, provisional=True), knowledge)
        settings = knowledge.names(*(each.tree.args[1] for each in older))
        is_deduced = link.line.says(Cue.THEREFORE) or knowledge.names(value) == settings
        is_other = all(repr(each.tree.args[0]) != repr(moment) for each in older)
        if result.is_proved and _order(law) == "mean":
            knowledge.means[about] = law
        if result.is_proved or (is_deduced and is_other and result.is_near_miss and not (is_new or is_supposed)):
            return conclude(link, result)
    _suppose(link, law, about)
    return Outcome("assumed", "a moment of a random symbol")


def in_passing(link: Link, moment: Node, value: Node) -> Outcome | None:
    """A step that puts Xβ for E[y], where nothing gives y a law or a model, states that moment."""
    knowledge = link.knowledge
    if not is_moment(moment) or trees.has_moment(value) or len(about := knowledge.names(*operands(moment))) != 1:
        return None
    subject, law = operands(moment)[0], relate(moment, "=", value)
    is_stated = any(_order(each.tree) in ("~", _order(law)) for each in _laws_of(about, knowledge))
    if (
        subject.kind is not Kind.NAME
        or is_stated
        or _is_driven(subject, knowledge)
        or about & {*knowledge.meanings, *knowledge.names(value)}
    ):
        return None
    if trees.is_estimate(subject.data.text) or examine(Question(moment, "=", value), knowledge).problem is None:
        return None
    _suppose(link, law, about)
    return Outcome("assumed", f"a moment of {subject.text}")


def _between_entries(link: Link, moment: Node, value: Node) -> Outcome | None:
    """Cov(εᵢ, εⱼ) = 0 is said of different entries."""
    knowledge, subject = link.knowledge, unscripted(_factors(moment)[0])
    about = knowledge.names(subject)
    older = [each.tree for each in _laws_of(about, knowledge)]
    if not trees.is_zero(value):
        return None
    is_centred = any(_order(each) == "mean" and trees.is_zero(each.args[1]) for each in older)
    if (moment.data == "Cov" or is_centred) and not any(_is_normal(each.args[1]) for each in older):
        _suppose(link, trees.with_property(subject, "uncorrelated"), about)
    return Outcome("assumed", "different entries are uncorrelated")
