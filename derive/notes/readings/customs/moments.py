"""Which symbols of a line are random, where the text gives them no law.

What a line pulls out of a mean is fixed, and so is a parameter or a design. All else that stays inside is random, with
any joint law and no independence.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import filterfalse

from derive.notation.elaboration.survey import MOMENTS
from derive.notation.names import Name
from derive.notation.syntax import Kind, Node, product, relate, symbol_name, unbracketed, unsigned
from derive.notation.times import steps
from derive.notes.context.entries import Role
from derive.notes.context.knowledge import Knowledge
from derive.notes.prose import trees
from derive.notes.readings.customs.wording import Wording

_PARAMETERS = {*"abck", "alpha", "beta", "gamma", "theta", "kappa", "lambda", "mu", "rho", "sigma", "tau"}
_VARIATES = {*"UVX"}


def completed(wording: Wording, knowledge: Knowledge) -> Wording:
    said = [each for each in _trees(wording) if _sign(each) == "is" and each.args[1].data == ("fixed",)]
    fixed = knowledge.names(*said)
    wording = wording._replace(given=tuple(each for each in wording.given if each not in said))
    if any(trees.has(each, Kind.GIVEN) for each in _trees(wording)):
        wording = _without_idle_conditions(_rewritten(wording, _without_common_bar), fixed, knowledge)
    if not any(map(_is_about_chance, _trees(wording))):
        return wording
    wording = _with_spherical_noise(_at_the_time_in_use(wording, knowledge), knowledge)
    wording = _with_values_as_symbols(wording, knowledge)
    wording = _with_errors_as_sources(_without_circular_definitions(wording, knowledge), knowledge)
    wording, fixed = _over_the_subscript(wording, fixed, knowledge)
    cast = _Cast(wording, fixed, knowledge)
    random = cast.random()
    if _has_idle_subscripts(cast, random):
        wording = _rewritten(wording, lambda node: replace(node, over="") if is_moment(node) else node)
    said = [trees.with_property(Node(Kind.NAME, data=cast.written[key]), "random") for key in sorted(random)]
    loose = random | {key for key, laws in cast.laws.items() if not _is_settled(laws, knowledge)}
    return wording._replace(given=(*wording.given, *said), generalised=wording.generalised | loose)


def _over_the_subscript(
    wording: Wording, fixed: frozenset[str], knowledge: Knowledge
) -> tuple[Wording, frozenset[str]]:
    """Under E_δ, a θ with a law of its own is held fixed, if neither law speaks of the other."""
    overs = {node.over for tree in _trees(wording)[:1] for node in tree.walk() if is_moment(node)}
    laws = {each: knowledge.names(*described(each)) for each in _trees(wording)[1:] if described(each)}
    own = [law for law, subjects in laws.items() if subjects == overs]
    others = [law for law in laws if law not in own and law in wording.given]
    held = knowledge.names(*(part for law in others for part in described(law)))
    if not own or overs & knowledge.names(*others) or held & knowledge.names(*own) or held & knowledge.meanings.keys():
        return wording, fixed
    return wording._replace(given=tuple(each for each in wording.given if each not in others)), fixed | held


def _has_idle_subscripts(cast: "_Cast", random: set[str]) -> bool:
    """All the moments have the same, and it names all that is random, or a true value where no law is in use."""
    overs = {moment.over for moment in cast.moments}
    if len(overs) != 1 or not (over := min(overs)):
        return False
    has_laws = any(_sign(law) != "is" for laws in cast.laws.values() for law in laws)
    name = Name.of(over)
    is_true_value = is_parameter(name) and (name.labels == ("0",) or "star" in name.marks)
    return {*random, *cast.laws} == {*over.split(",")} or (is_true_value and not has_laws)


def is_moment(node: Node) -> bool:
    return node.kind is Kind.FUNCTION and node.data in MOMENTS


def parted(tree: Node) -> tuple[Node, tuple[Node, ...]]:
    """The y and the X of y | X."""
    tree = unbracketed(tree)
    return (unbracketed(tree.args[0]), tree.args[1:]) if tree.kind is Kind.GIVEN else (tree, ())


def operands(moment: Node) -> list[Node]:
    return [parted(each)[0] for each in moment.args]


def is_parameter(name: Name) -> bool:
    return name.letter in _PARAMETERS and not trees.is_estimate(name.text) and "tilde" not in name.marks


def _is_about_chance(tree: Node) -> bool:
    return trees.has_moment(tree) or _sign(tree) == "~"


def _sign(tree: Node) -> str:
    return tree.data[0].text if tree.kind is Kind.CHAIN else ""


def _trees(wording: Wording) -> list[Node]:
    return [wording.claim, *wording.beside, *(each for each in wording.given if isinstance(each, Node))]


def _rewritten(wording: Wording, change: Callable[[Node], Node]) -> Wording:
    return wording._replace(
        claim=trees.rewritten(wording.claim, change),
        beside=tuple(trees.rewritten(each, change) for each in wording.beside),
        given=tuple(trees.rewritten(each, change) if isinstance(each, Node) else each for each in wording.given),
    )


def described(law: Node) -> list[Node]:
    """What a given says the distribution or a moment of."""
    if _sign(law) == "~" or (_sign(law) == "is" and {"random", "uncorrelated"} & {*law.args[1].data}):
        subject = parted(law.args[0])[0]
        return [*subject.args] if subject.kind in (Kind.BLOCK, Kind.GROUP) else [subject]
    return operands(law.args[0]) if _sign(law) == "=" and is_moment(law.args[0]) else []


def _is_settled(laws: list[Node], knowledge: Knowledge) -> bool:
    """Whether they give a distribution, or two moments of the whole vector."""
    moments = (law for law in laws if _sign(law) == "=")
    wholes = [law for law in moments if all(knowledge.key(name) == name.text for name in law.args[0].names())]
    return any(_sign(law) == "~" for law in laws) or len(wholes) > 1


def _without_common_bar(node: Node) -> Node:
    """u | X = v | X holds if u = v does."""
    if _sign(node) != "=":
        return node
    (left, ours), (right, theirs) = map(parted, node.args[:2])
    return replace(node, args=(left, right)) if ours and repr(ours) == repr(theirs) else node


def _at_the_time_in_use(wording: Wording, knowledge: Knowledge) -> Wording:
    """Q = E[wwᵀ] is said of wₖ, in a line that has w at that one time and never bare."""
    used = {name.text: name for name in wording.claim.names()}
    timed = [name for name in used.values() if steps([name.text]) and len(name.labels) == 1 and not name.is_capital]
    bare = [name._replace(labels=()).text for name in timed]
    renamed = {old: name for old, name in zip(bare, timed, strict=True) if bare.count(old) == 1 and old not in used}
    stated = knowledge.names(*(part for tree in _trees(wording)[1:] for part in _averaged(tree)))
    renamed = {old: name for old, name in renamed.items() if old in stated and knowledge.key(name) == name.text}

    def change(node: Node) -> Node:
        return (
            replace(node, data=renamed[node.data.text])
            if node.kind is Kind.NAME and node.data.text in renamed
            else node
        )

    return _rewritten(wording, change) if renamed else wording


def _averaged(tree: Node) -> list[Node]:
    return [*described(tree), *(part for node in tree.walk() if is_moment(node) for part in operands(node))]


def _with_spherical_noise(wording: Wording, knowledge: Knowledge) -> Wording:
    """Beside y = Xβ + ε with a matrix X, ε ~ N(0, σ²) is said of each entry."""
    sums = [node for tree in _trees(wording) for node in tree.walk() if node.kind is Kind.ADD]

    def is_array(name: Name) -> bool:
        return name.is_capital and name.text in knowledge.matrices and not name.labels

    def change(law: Node) -> Node:
        if _sign(law) != "~" or law is wording.claim or len(law.args[1].args) != 2:
            return law
        subject, (mean, spread) = parted(law.args[0])[0], law.args[1].args
        beside = [*(term for each in sums if repr(subject) in map(repr, each.args) for term in each.args), mean]
        firsts = (each.args[0] for each in beside if each.kind is Kind.PRODUCT)
        is_long = any(each.kind is Kind.NAME and is_array(each.data) for each in firsts)
        if not is_long or subject.kind is not Kind.NAME or not all(map(is_parameter, spread.names())):
            return law
        sphere = product([Node(Kind.GROUP, (spread,), "("), trees.symbol("I")])
        is_whole = knowledge.key(subject.data) == subject.data.text
        return replace(law, args=(law.args[0], replace(law.args[1], args=(mean, sphere)))) if is_whole else law

    return wording._replace(given=tuple(change(each) if isinstance(each, Node) else each for each in wording.given))


def _without_idle_conditions(wording: Wording, fixed: frozenset[str], knowledge: Knowledge) -> Wording:
    """To be given what is fixed, or a parameter that has no law, says nothing."""
    drawn = knowledge.names(*(each for tree in _trees(wording)[1:] for each in described(tree)))

    def is_idle(condition: Node) -> bool:
        return bool(symbol_name(condition)) and all(
            (is_parameter(name) or name.text in fixed) and knowledge.key(name) not in {*drawn, *knowledge.meanings}
            for name in condition.names()
        )

    def change(node: Node) -> Node:
        if node.kind is not Kind.GIVEN:
            return node
        kept = [each for each in node.args[1:] if not is_idle(each)]
        return replace(node, args=(node.args[0], *kept)) if kept or node.data else node.args[0]

    return _rewritten(wording, change)


def _with_values_as_symbols(wording: Wording, knowledge: Knowledge) -> Wording:
    """A function with no formula that is used at one fixed point only is a quantity, and may be random as f̂(x) is."""
    every = _trees(wording)
    nodes = [node for tree in every for node in tree.walk()]
    calls = [node for node in nodes if node.kind is Kind.CALL and isinstance(node.data, str | None)]
    if not calls or any(node.kind is Kind.FUNCTION and node.data == "∫" for node in nodes):
        return wording
    inside = {part for call in calls for part in call.walk()}
    subjects = [each for node in nodes for each in (operands(node) if is_moment(node) else described(node))]
    averaged = [part for each in subjects for part in each.walk()]
    moving = {
        *knowledge.names(*(part for part in averaged if part.kind is Kind.NAME and part not in inside)),
        *knowledge.names(*(each for tree in every for each in trees.bound_variables(tree))),
        *knowledge.meanings,
        *_conditions_that_vary(wording.claim),
        *(word for node in nodes if is_moment(node) for word in node.over.split(",") if word.islower()),
    }

    def is_a_quantity(call: Node) -> bool:
        kin = {repr(other) for other in calls if repr(other.args[0]) == repr(call.args[0])}
        is_plain = all(symbol_name(each) in knowledge.names(each) for each in call.args)
        return is_plain and len(kin) == 1 and moving.isdisjoint(knowledge.names(call))

    gone = {repr(call): call.args[0] for call in calls if is_a_quantity(call)}
    names = knowledge.names(*gone.values())
    stale = [each for each in every if trees.has(each, Kind.MAPPING) and symbol_name(each.args[0]) in names]
    wording = wording._replace(given=tuple(each for each in wording.given if each not in stale))
    changed = _rewritten(wording, lambda node: node.args[0] if node.kind is Kind.CALL and repr(node) in gone else node)
    return changed._replace(generalised=changed.generalised | names)


def _conditions_that_vary(claim: Node) -> set[str]:
    """Where all the moments of a line have X after the bar, X may as well be fixed."""
    bars = (parted(node.args[-1])[1] for node in claim.walk() if is_moment(node))
    each = [{name.text for condition in bar for name in condition.names()} for bar in bars]
    return set.union(*each) - set.intersection(*each) if each else set()


def _without_circular_definitions(wording: Wording, knowledge: Knowledge) -> Wording:
    """Beside w ~ N(0, Q), Q := E[wwᵀ] says nothing. A joint law comes once for each of its parts."""
    laws = [each for each in _trees(wording)[1:] if described(each)]

    def is_circular(given: Node | str) -> bool:
        if isinstance(given, str) or _sign(given) != ":=" or not is_moment(unbracketed(given.args[1])):
            return False
        name, body = map(knowledge.names, given.args)
        return any(name <= knowledge.names(law.args[1]) and body & knowledge.names(law.args[0]) for law in laws)

    return wording._replace(
        given=tuple({repr(each): each for each in filterfalse(is_circular, wording.given)}.values())
    )


def _with_errors_as_sources(wording: Wording, knowledge: Knowledge) -> Wording:
    """Where moments of e := x − x̂ are stated, e is the free symbol, and x := e + x̂."""
    given = [each for each in wording.given if isinstance(each, Node)]
    stated, drawn = (
        knowledge.names(*(part for law in given if _sign(law) == sign for part in described(law))) for sign in "=~"
    )
    taken, changes = {*stated, *drawn, *knowledge.meanings}, dict[Node | str, list[Node]]()
    for each in (each for each in given if _sign(each) == ":=" and each.args[0].kind is Kind.NAME):
        name, body = each.args
        if knowledge.key(name.data) not in stated - drawn:
            continue
        terms = trees.summands(body)
        uses = [knowledge.key(used) for used in body.names()]
        free = (t for t in terms if t.kind is Kind.NAME and t.data.text not in taken and uses.count(t.data.text) == 1)
        if knowledge.names(body).isdisjoint(knowledge.names(*(tree for tree in _trees(wording) if tree is not each))):
            changes[each] = []
        elif source := next(free, None):
            rest = (Node(Kind.NEG, (Node(Kind.GROUP, (term,), "("),)) for term in terms if term is not source)
            changes[each] = [relate(source, ":=", Node(Kind.ADD, (name, *rest)) if terms[1:] else name)]
            taken |= set(uses)
    return wording._replace(given=tuple(new for each in wording.given for new in changes.get(each, [each])))


class _Cast:
    """The part that each name plays in the moments of a wording."""

    def __init__(self, wording: Wording, fixed: frozenset[str], knowledge: Knowledge) -> None:
        self.key, self.claim, self.trees = knowledge.key, wording.claim, _trees(wording)
        given = self.trees[1 + len(wording.beside) :]
        values = [t for t in wording.beside if _sign(t) == "=" and symbol_name(t.args[0]) in knowledge.meanings]
        values.reverse()  # the ties of shapes, such as that of β̂ to β, come after the values
        definitions = (
            (trees.head_of(t.args[0]), t.args[1]) for t in (*values, *given) if t in values or _sign(t) == ":="
        )
        self.bodies = {self.key(head.name): body for head, body in definitions if head}
        means = {
            name for tree in self.trees for name in tree.names() if name == Name(name.letter, ("bar",), (), name.font)
        }
        members = {name.text: Name(name.letter, labels=knowledge.sample[:1]) for name in means}
        self.bodies = {key: Node(Kind.NAME, data=name) for key, name in members.items()} | self.bodies
        self.matrices = knowledge.matrices | knowledge.shapes.keys()
        self.laws: dict[str, list[Node]] = {}
        for law in given:
            for key in knowledge.names(*(part for part in described(law) if len(knowledge.names(part)) == 1)):
                self.laws.setdefault(key, []).append(law)
        nodes = [node for tree in (*self.trees, *self.bodies.values()) for node in tree.walk()]
        self.moments = [node for node in nodes if is_moment(node)]
        self.written = {self.key(node.data): node.data for node in reversed(nodes) if node.kind is Kind.NAME}

        variables = knowledge.names(*(each for tree in self.trees for each in trees.bound_variables(tree)))
        powers = (node.args for node in nodes if node.kind is Kind.POWER and not trees.is_constant(node.args[1]))
        called = {self.key(node.args[0].data) for node in nodes if node.kind is Kind.CALL}
        self.never = {
            *fixed,
            *variables,
            *knowledge.indices,
            *called,
            *("e" for base, _ in powers if repr(base) == "e"),
        }
        self.never |= {key for key, name in self.written.items() if name.letter in trees.CONSTANTS or name.is_word}
        self.sizes = knowledge.names(*self.trees) - knowledge.variables(*self.trees)
        models = (each for key, each in knowledge.meanings.items() if key in self.bodies and each.role is Role.RESPONSE)
        signals = [part for model in models for part in trees.summands(model.body)[:-1]]
        signals += [law.args[1] for law in given if described(law) and _sign(law) != "is"]
        self.settings = self.leaves(signals) | self.leaves(self.claim.args[_sign(self.claim) == "~" :], inside=False)
        self.noises = {
            key for key in self.written if key in knowledge.meanings and knowledge.meanings[key].role is Role.NOISE
        } - self.bodies.keys()

    def leaves(self, parts: Iterable[Node], *, inside: bool = False) -> set[str]:
        """The names that these come to, through definitions. Those in a moment count only if `inside` is set."""
        seen: set[str] = set()
        pending = list(parts)
        while pending:
            node = pending.pop()
            if node.kind is Kind.NAME and (key := self.key(node.data)) not in seen:
                seen.add(key)
                pending += [self.bodies[key]] if key in self.bodies else []
            elif inside or not is_moment(node):
                pending += node.args
        return seen - self.bodies.keys() - self.never

    def random(self) -> set[str]:
        """Those that have no law of their own."""
        averaged = [part for moment in self.moments for part in operands(moment)]
        averaged += [parted(self.claim.args[0])[0]] if _sign(self.claim) == "~" else []
        conditions = self.leaves(c for moment in self.moments for c in parted(moment.args[-1])[1])
        held = conditions - self.leaves(map(trees.symbol, _conditions_that_vary(self.claim)))
        found = {*self.laws, *self.noises, *(conditions - held)}
        for part in averaged:
            found |= {key for key in self.leaves([part]) - self.settings - held if self._may_be_random(key, part)}
        for part in sorted(averaged, key=lambda each: len(self.leaves([each]))):
            keys = self.leaves([part]) - held
            if symbol_name(part) and not part.args and self.leaves([part]) == {self.key(part.data)}:
                found |= {key for key in keys if not (key in self.settings and is_parameter(self.written[key]))}
            elif found.isdisjoint(keys) and not trees.has_moment(part):  # nobody averages what is plainly fixed
                found |= self._likeliest(keys, part)
        return found - self.laws.keys() - self.bodies.keys()

    def _may_be_random(self, key: str, part: Node) -> bool:
        name = self.written[key]
        if key in self.sizes or is_parameter(name):
            return False
        is_added = key in map(repr, map(unsigned, trees.summands(part)))
        is_variate = is_added or name.letter in ("Y", "Z") or (name.letter in _VARIATES and key not in self.matrices)
        return not name.is_capital or is_variate or trees.is_estimate(key)

    def _likeliest(self, keys: set[str], part: Node) -> set[str]:
        """Of the names in a moment with nothing else that is random. E[Xβ] = Xβ has none."""
        names = {key: self.written[key] for key in keys - (self.sizes & self.settings)}
        plain = {key for key, name in names.items() if not is_parameter(name)}
        is_signal = plain != names.keys() and all(re.fullmatch("[xA-Z]|Phi|f", names[key].letter) for key in plain)
        return keys - self.settings - self.sizes or (set() if is_signal else _smallest(plain, names))


def _smallest(keys: set[str], names: dict[str, Name]) -> set[str]:
    """In Ax it is x."""
    return {key for key in keys if not names[key].is_capital} or keys
