"""From two members and what is known to a claim and its facts, as terms."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

from derive import operators as ops
from derive.notation import Family, Readings, Scope
from derive.notation.names import SQUARED, Name
from derive.notation.scope import Layout, Reading
from derive.notation.syntax import Kind, Node, relate, symbol_name
from derive.notes.context.entries import Entry, OpenGoal, Role
from derive.notes.context.knowledge import Filter, Knowledge
from derive.notes.documents.source import Place
from derive.notes.prose import trees
from derive.notes.prose.trees import family, is_estimate
from derive.notes.readings.customs import forgotten, functions, moments
from derive.notes.readings.customs.wording import Wording
from derive.notes.readings.deciding import worked_out
from derive.notes.readings.rereading import read_claim
from derive.terms import InputError, Op, Relation, Statement, Term, build
from derive.terms.binding import free_symbols, substitute, transform
from derive.terms.statement import equal

Item = Term | tuple[Statement, ...]
_PATIENCE = 7_000  # a document asks many times, and a line that fits only after a long search is likely misread


@dataclass(frozen=True)
class Question:
    left: Node
    sign: str
    right: Node
    goals: tuple[OpenGoal, ...] = ()

    # How it is read.
    optional: bool = True
    provisional: bool = False
    declared: bool = True
    layout: Layout = "gradient"
    instead: tuple[Entry, ...] = ()
    without: frozenset[Entry] = frozenset()
    unknowns: frozenset[str] = frozenset()
    solved: frozenset[str] = frozenset()  # other unknowns of the goals, whose values are known
    hypotheses: tuple[Node, ...] = ()
    families: tuple[tuple[str, Family], ...] = ()  # these take the place of what the words say of xᵢ and X
    is_hasty: bool = False  # one of many guesses, so its shapes get only a short search
    merges: bool = False  # the left side has β where the right side has β̂, and they mean the same

    @property
    def nodes(self) -> list[Node]:
        return [*self.left.walk(), *self.right.walk()]

    @property
    def is_random(self) -> bool:
        return self.sign == "~" or trees.has_moment(self.left) or trees.has_moment(self.right)

    def forgetting(self, entries: Iterable[Entry]) -> "Question":
        return replace(self, without=self.without.union(entries))

    def usable(self, knowledge: Knowledge) -> Filter:
        options = self.optional, self.provisional, self.declared, self.instead, self.unknowns, self.without
        return Filter(self.is_random, *options)

    def context(self, knowledge: Knowledge) -> tuple[list[Entry], set[str]]:
        goals = (tree for goal in self.goals for tree in (goal.tree, goal.variable) if tree)
        return knowledge.context(
            knowledge.names(self.left, self.right, *goals, *self.hypotheses) | self.solved, self.usable(knowledge)
        )


@dataclass(frozen=True)
class PosedLine:
    claim: Statement
    written: Statement  # the claim before any value was put in
    facts: tuple[Statement, ...]
    equations: tuple[Statement, ...]  # what the goals say
    scope: Scope
    rests_on: tuple[Place, ...]  # the premises, values and goals that were at hand
    generalised: frozenset[str]  # names read as any function or law, where the text means one of them

    @property
    def premises(self) -> tuple[Statement, ...]:
        return *self.facts, *self.equations


def symbols_of(*terms: Term) -> dict[str, Term]:
    return {each.data: each for term in terms for each in free_symbols(term) if each.op is Op.SYMBOL}


def pose(question: Question, knowledge: Knowledge, *, explains: bool = True) -> PosedLine:
    found, problem_of = readings_of(question, knowledge, explains=explains)
    return problem_of(found.first)


def readings_of(
    question: Question, knowledge: Knowledge, *, explains: bool = True
) -> tuple[Readings, Callable[[Reading], PosedLine]]:
    """The readings, and what each asks. Raises ShapeError only if the claim itself is at fault."""
    entries, reached = question.context(knowledge)
    restated = knowledge.names(*(part for each in question.hypotheses for part in moments.described(each)))
    entries = [each for each in entries if each.role is not Role.LAW or each.subject not in restated]
    entries, remnants = forgotten.remnants(entries, question.without, reached - restated, knowledge, question.is_random)
    claim = _with_variables_in_use(relate(question.left, question.sign, question.right), knowledge)
    goals = [replace(g, tree=_with_variables_in_use(g.tree, knowledge)) for g in question.goals if g.tree]
    written = [claim, *question.hypotheses, *(entry.tree for entry in entries), *(g.tree for g in goals if g.tree)]
    variables = [goal.variable for goal in goals if goal.variable]
    bound = knowledge.names(*variables, *(each for tree in written for each in trees.bound_variables(tree)))
    varied = knowledge.names(*trees.bound_variables(claim))
    fixed = [each for each in entries if each.role is Role.VALUE and not _moves_with(each, varied, bound, knowledge)]
    values = [entry for entry in entries if entry in fixed or _is_variable(entry, bound)]
    stated_facts = [entry.tree for entry in entries if entry not in values]
    variances = _variances([*written, *variables], {entry.subject for entry in entries if entry not in values})
    given: list[Node | str] = [*variances, *stated_facts, *question.hypotheses, *remnants]
    given += _means(written, reached, entries, knowledge)
    beside = [
        *(goal.tree for goal in goals if goal.tree),
        *variables,
        *(relate(entry.tree.args[0], "=", entry.body) for entry in values),
        *_ties(written, bound, entries, knowledge),
    ]
    places = [entry.place for entry in entries if entry.optional and entry.place] + [goal.place for goal in goals]
    unknowns = {family(name) for name in knowledge.names(*variables)}
    problem_of = partial(_problem, goals=goals, values=len(values), unknowns=unknowns, merges=question.merges)
    wording = moments.completed(functions.completed(Wording(claim, tuple(beside), tuple(given)), knowledge), knowledge)
    found = read_claim(wording.beside, wording.claim, wording.given, _scope(question, knowledge), explains=explains)
    return found, partial(problem_of, places=tuple(places), generalised=wording.generalised)


def _problem(
    reading: Reading,
    goals: list[OpenGoal],
    values: int,
    unknowns: set[str],
    merges: bool,
    places: tuple[Place, ...],
    generalised: frozenset[str],
) -> PosedLine:
    items = iter(reading.items)
    aims = [next(items) for _ in goals]
    worked = [
        worked_out(each, tuple(reading.scope.facts))
        for goal, aim in zip(goals, aims, strict=True)
        for each in _zero(aim, next(items) if goal.variable else None)
    ]
    equations = [equation for equation, *_ in worked]
    known = {said.left: said.right for said in map(_statement, islice(items, values)) if said.left.op is Op.SYMBOL}
    as_written = _statement(reading.items[-1])
    stated = _merged(as_written) if merges else as_written
    renamed = _points(stated, equations, unknowns, known)
    equations = [each.map(partial(substitute, values=renamed)) for each in equations]
    facts = [*reading.scope.facts, *(need for _, *needed in worked for need in needed)]
    facts += [fact.map(partial(substitute, values=renamed)) for fact in facts]
    fill = partial(_filled, values=known)
    return PosedLine(
        stated.map(fill),
        as_written,
        tuple(dict.fromkeys(fact.map(fill) for fact in facts if not _is_about_any(fact, known))),
        tuple(each.map(fill) for each in equations),
        reading.scope,
        places,
        generalised,
    )


def _scope(question: Question, knowledge: Knowledge) -> Scope:
    families = (knowledge.families if question.declared else {}) | dict(question.families)
    return Scope(
        families=families,
        indices=set(knowledge.indices),
        layout=question.layout,
        is_from_prose=True,
        patience=_PATIENCE // 6 if question.is_hasty else _PATIENCE,
    )


def _is_variable(entry: Entry, bound: frozenset[str]) -> bool:
    return entry.role is Role.DEFINITION and entry.subject in bound and symbol_name(entry.tree.args[0]) is not None


def _moves_with(value: Entry, varied: frozenset[str], bound: frozenset[str], knowledge: Knowledge) -> bool:
    """Under ∂/∂λ, ŵ = (XᵀX + λI)⁻¹Xᵀy is no constant to put in afterwards."""
    if not varied or family(value.subject) in map(family, bound):
        return False
    return not varied.isdisjoint(knowledge.context(knowledge.names(value.body), Filter())[1])


def _is_about_any(fact: Statement, values: dict[Term, Term]) -> bool:
    """σ̂² > 0 only served to make σ̂² a symbol."""
    return fact.left in values and fact.left.data.endswith(SQUARED)


def _variances(written: Sequence[Node], defined: set[str]) -> list[Node]:
    """σ² is a positive symbol of its own, unless σ itself is a variable or has a value."""
    nodes = [node for tree in written for node in tree.walk()]
    heads = (node.args[0] for node in nodes if node.kind is Kind.CHAIN and node.data[0].text in (":=", "="))
    plain = {symbol_name(each) for each in (*heads, *written, *(v for t in written for v in trees.bound_variables(t)))}
    squares = {name for node in nodes if (name := symbol_name(node)) and name.endswith(SQUARED)}
    sigmas = {name.text for tree in written for name in tree.names() if name.letter == "sigma"}
    squares |= {name + SQUARED for name in sigmas}
    roots = {*plain, *(name for name in sigmas if family(name) in plain)}  # where σ is the variable, σ̂ is its value
    chosen = {root if (root := name.removesuffix(SQUARED)) in roots else name for name in squares}
    chosen = {name for name in chosen if name.startswith("sigma") or name in plain}
    is_free = (name for name in sorted(chosen) if name.removesuffix(SQUARED) not in defined)
    return [relate(trees.symbol(name), ">", trees.zero()) for name in is_free if not _is_indexed(name)]


def _is_indexed(name: str) -> bool:
    return bool(set(Name.of(name.removesuffix(SQUARED)).labels) & {"i", "j", "ij", "ii"})


def _means(written: list[Node], reached: set[str], entries: list[Entry], knowledge: Knowledge) -> list[str]:
    """x̄ is the mean of the xᵢ, unless the text defines it."""
    index, limit = knowledge.sample
    indexed = {name.letter for tree in written for name in tree.names() if knowledge.key(name) != name.text}
    defined = {entry.subject for entry in entries if entry.role is not Role.SHAPE}
    means = (name for name in map(Name.of, sorted(reached - defined)) if name == Name(name.letter, ("bar",)))
    letters = (name.letter for name in means if name.letter in indexed or name.letter not in trees.UNKNOWNS)
    spelled = ("\\" * (len(letter) > 1) + letter for letter in letters)
    return [rf"\bar{{{x}}} := \frac{{1}}{{{limit}}} \sum_{{{index}=1}}^{{{limit}}} {x}_{index}" for x in spelled]


def _ties(written: Sequence[Node], bound: frozenset[str], entries: list[Entry], knowledge: Knowledge) -> list[Node]:
    """β̂ has the shape of β."""
    defined = {entry.subject for entry in entries if entry.role in (Role.DEFINITION, Role.NOISE, Role.RESPONSE)} - bound
    names = {name.text: None for tree in written for name in tree.names() if knowledge.key(name) == name.text}
    first: dict[str, str] = {}
    pairs = [(first.setdefault(family(name), name), name) for name in names if name not in defined]
    families = {family(name) for name in (*bound, *(e.subject for e in entries if e.role is Role.VALUE))} - {"sigma"}
    return [relate(trees.symbol(a), "=", trees.symbol(b)) for a, b in pairs if a != b and family(a) in families]


def _with_variables_in_use(claim: Node, knowledge: Knowledge) -> Node:
    """In ∂(β̂ᵀβ̂)/∂β the variable is surely β̂."""

    def change(node: Node) -> Node:
        variables = knowledge.names(*trees.variables_of(node)) if node.kind is Kind.DERIVATIVE else frozenset()
        if len(variables) != 1 or any(
            each.data.text not in variables for each in trees.variables_of(node) if not each.args
        ):
            return node
        _, inside = knowledge.context(knowledge.names(node.args[0]), Filter(optional=False))
        kin = [name for name in inside if family(name) == family(min(variables))]
        if len(kin) != 1 or kin[0] in variables:
            return node
        renamed = partial(trees.rewritten, change=lambda x: trees.symbol(kin[0]) if x.kind is Kind.NAME else x)
        return replace(node, args=(node.args[0], *map(renamed, node.args[1:])))

    return trees.rewritten(claim, change) if trees.has(claim, Kind.DERIVATIVE) else claim


def _statement(item: Item) -> Statement:
    assert not isinstance(item, Term)
    return item[0]


def _zero(aim: Item, variable: Item | None) -> Iterable[Statement]:
    if not isinstance(aim, Term):
        return aim
    if not isinstance(variable, Term) or variable.op is not Op.SYMBOL or not aim.is_scalar:
        raise InputError("the objective is not a scalar function of a symbol")
    return [equal(build.derivative(aim, variable), build.zero(variable.shape))]


def _points(
    claim: Statement, equations: list[Statement], families: set[str], known: dict[Term, Term]
) -> dict[Term, Term]:
    """Each variable of the goals, with the name that the claim has for the point where they hold."""
    own = sorted(symbols_of(*claim.sides).values(), key=lambda each: not is_estimate(each.data))
    points = {}
    for variable in symbols_of(*(side for each in equations for side in each.sides)).values():
        kin = [each for each in (*own, *known) if family(each.data) == family(variable.data)]
        is_unknown = family(variable.data) in families or (variable not in own and kin and is_estimate(kin[0].data))
        if kin and is_unknown and kin[0].shape == variable.shape:
            is_square, wants_square = (each.data.endswith(SQUARED) for each in (kin[0], variable))
            power = ops.sqrt(kin[0]) if is_square else ops.power(kin[0], 2) if wants_square else kin[0]
            points[variable] = kin[0] if is_square == wants_square else power
    return points


def _merged(claim: Statement) -> Statement:
    left, right = (symbols_of(side) for side in claim.sides)
    pairs = ((a, b) for a in left.values() for b in right.values() if a.data not in right and b.data not in left)
    same = {a: b for a, b in pairs if family(a.data) == family(b.data) and a.shape == b.shape}
    return replace(claim, left=substitute(claim.left, same))


def _filled(term: Term, values: dict[Term, Term]) -> Term:
    """A value may use others, but never itself."""
    for _ in values:
        term = substitute(term, values)
    return transform(term, _without_log_of_exp)


def _without_log_of_exp(term: Term) -> Term:
    inner = term.args[0] if term.op is ops.log else term
    if inner is not term and inner.op is Op.NAMED and inner.args[0].op is ops.exp:
        return inner.args[0].args[0]
    return term


def sides_of(statements: Iterable[Statement]) -> list[Term]:
    return [side for statement in statements for side in statement.sides]


def gained(problem: PosedLine) -> list[Term]:
    """The symbols that only the right side has, and that no equation or law accounts for."""
    tied = [fact for fact in problem.facts if len(symbols_of(*fact.sides)) > 1 or fact.relation is Relation.DISTRIBUTED]
    accounted = symbols_of(*sides_of((*tied, *problem.equations)), *([] if problem.equations else [problem.claim.left]))
    own = problem.claim.sides if problem.equations else [problem.claim.right]
    return [symbol for name, symbol in symbols_of(*own).items() if name not in accounted]
