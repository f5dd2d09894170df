"""Reasons not to call a false line refuted: what the author may mean, or may have said in words."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from derive.exact import refute
from derive.notation import describe, unicode
from derive.notation.syntax import Kind
from derive.notes.meaning.knowledge import Knowledge, Role
from derive.notes.meaning.lines import Line
from derive.notes.meaning.posing import Problem, pose, sides_of, symbols_of
from derive.notes.meaning.prose import Cue
from derive.notes.meaning.trees import family, is_estimate, parts
from derive.notes.meaning.trial import Result, would_follow
from derive.terms import ONE, InputError, Op, Relation, Statement, Term, build
from derive.terms import statement as say
from derive.terms.binding import free_symbols, size_names, substitute

_TRIALS = 30
_BROADCAST = re.compile(r"cannot add (1×1 and \S+|\S+ and 1×1)")
_SIDES = re.compile(r"the left side is")


@dataclass(frozen=True)
class Case:
    result: Result
    problem: Problem
    line: Line
    knowledge: Knowledge
    earlier: frozenset[str]  # the names in earlier members of the chain

    @property
    def symbols(self) -> dict[str, Term]:
        return symbols_of(*self.problem.claim.sides)

    def survives(self, *guesses: Statement) -> bool:
        facts = [*self.problem.facts, *self.problem.equations, *guesses]
        trials = refute(self.problem.claim, facts, _TRIALS, shrink=False)
        return trials.counterexample is None and trials.held > 0


def gained(problem: Problem) -> list[Term]:
    """The symbols that only the right side has, and that no equation or law accounts for."""
    tied = [fact for fact in problem.facts if len(symbols_of(*fact.sides)) > 1 or fact.relation is Relation.DISTRIBUTED]
    accounted = symbols_of(*sides_of((*tied, *problem.equations)), *([] if problem.equations else [problem.claim.left]))
    own = problem.claim.sides if problem.equations else [problem.claim.right]
    return [symbol for name, symbol in symbols_of(*own).items() if name not in accounted]


def _new_symbols(case: Case) -> str | None:
    new = [symbol for symbol in gained(case.problem) if symbol.data not in case.earlier]
    return f"it is false for an arbitrary {unicode(new[0])}; how is {unicode(new[0])} defined?" if new else None


def _undefined_symbols(case: Case) -> str | None:
    """A symbol that vanishes from one side may have been replaced by a meaning that was not read."""
    left, right = (symbols_of(side) for side in case.problem.claim.sides)
    solved_for = symbols_of(*sides_of(case.problem.equations))
    for name, symbol in case.symbols.items():
        has_a_meaning = name in case.knowledge.opaque or is_estimate(name) or parts(name).is_word
        if has_a_meaning and name not in solved_for and not (name in left and name in right):
            return f"it is false for an arbitrary {unicode(symbol)}; how is {unicode(symbol)} defined?"
    return None


def _blocks(case: Case) -> str | None:
    """β₀ may be an entry of β, and X₁ a block of X."""
    symbols = symbols_of(*case.problem.written.sides)
    wholes = {family(name): symbol for name, symbol in symbols.items() if not symbol.is_scalar}
    for name, symbol in symbols.items():
        written = parts(family(name))
        if written.labels and (whole := wholes.get(written.letter)):
            return f"it is false unless {unicode(symbol)} is tied to {unicode(whole)}; is it?"
    return None


def _guessed_sizes(case: Case) -> str | None:
    nodes = (node for side in case.problem.claim.sides for node in side.walk() if node.op is Op.SIZE)
    guessed = {name for node in nodes for name in node.data.names} & case.problem.scope.invented - set("nNm")
    left, right = (symbols_of(side) for side in case.problem.claim.sides)
    counts = (name for name in left.keys() ^ right.keys() if case.symbols[name].is_scalar)
    if unlinked := [case.symbols[name] for name in counts if parts(name).letter in ("p", "k", "d", "r", "K", "D")]:
        return f"it is false for an arbitrary {unicode(unlinked[0])}; is that one of the sizes?"
    return f"it is false if {min(guessed)} is the size that was inferred; what are the shapes?" if guessed else None


def _scalars(case: Case) -> str | None:
    known = case.knowledge.matrices | set(case.knowledge.shapes)
    arrays = [name for name, symbol in case.symbols.items() if not symbol.is_scalar]
    has_entries = any(node.op is Op.UNIT for side in case.problem.claim.sides for node in side.walk())
    if arrays and known.isdisjoint(arrays) and not has_entries:
        return f"it is false if {unicode(case.symbols[arrays[0]])} is not a scalar; is it one?"
    return None


def _randomness(case: Case) -> str | None:
    laws = {entry.subject for entry in case.result.question.context(case.knowledge)[0] if entry.role is Role.LAW}
    return "it is false if the random symbols are independent, and nothing is held fixed; is that meant?" * (
        len(laws) > 1
    )


def _squares(case: Case) -> list[Term]:
    """The matrices that are square by their use elsewhere, and not only by a transpose lost in this line."""
    squares = [each for each in case.symbols.values() if each.shape.is_square and not each.is_scalar]
    question = case.result.question
    for side in (question.left, question.right) if squares else ():
        try:
            alone = pose(replace(question, left=side, right=side, sign="="), case.knowledge).scope.symbols
        except InputError:
            continue
        squares = [each for each in squares if alone.get(each.data, each).shape.is_square]
    return squares


def _properties(case: Case) -> str | None:
    squares = [] if re.search(_GENERAL, case.line.nearby) else _squares(case)
    scalars = [each for each in case.symbols.values() if each.is_scalar]
    for adjective, guess, symbols in (
        ("symmetric", say.symmetric, squares),
        ("positive", say.positive, scalars),
        ("positive definite", say.positive, squares + scalars),
    ):
        open_ = [each for each in symbols if guess(each) not in case.problem.facts]
        if open_ and case.survives(*map(guess, open_)):
            needed = next(([each] for each in open_[: len(open_) > 1 and None] if case.survives(guess(each))), open_)
            names = " and ".join(map(unicode, needed))
            return f"it is false in general; {'are' if needed[1:] else 'is'} {names} {adjective}?"
    return None


def _gram(term: Term) -> Statement:
    return say.equal(build.mul(build.transpose(term), term), build.identity(term.shape.cols))


def _centred(term: Term) -> Statement:
    total = build.mul(build.ones(1, term.shape.rows), term)
    return say.equal(total, build.zero(total.shape))


def _is_square(term: Term) -> bool:
    return term.shape.is_square


_GENERAL = (
    r"not (?:necessarily |be |assumed )*symmetric|non-?symmetric|asymmetric|(?:general|arbitrary) (?:square )?matri"
)
# Words near the line, with what they may say of a symbol, and of which symbols.
_HINTS: list[tuple[str, Callable[[Term], Statement], Callable[[Term], bool]]] = [
    (r"symmetr", say.symmetric, _is_square),
    (
        r"orthonormal|orthogonal(?! (?:to|proj))|unitary|unit (?:vector|norm|length)|normali[sz]ed",
        _gram,
        lambda _: True,
    ),
    (r"diagonal", say.is_diagonal, _is_square),
    (r"idempot|projection|projector", lambda term: say.equal(build.power(term, 2), term), _is_square),
    (
        r"cent(?:e?red|e?ring)|standardi[sz]|demean|mean[- ]zero|zero[- ]mean",
        _centred,
        lambda term: term.shape.rows != ONE,
    ),
]


def _hinted(case: Case) -> Iterator[list[Statement]]:
    arrays = [each for each in case.symbols.values() if not each.is_scalar]
    for words, guess, applies in _HINTS:
        if re.search(words, case.line.nearby, re.IGNORECASE) and not re.search(_GENERAL, case.line.nearby):
            guesses = [guess(each) for each in arrays if applies(each)]
            yield from ([each] for each in guesses)
            yield from [guesses] * (len(guesses) > 1)


def _words(case: Case) -> str | None:
    guesses = next((guesses for guesses in _hinted(case) if case.survives(*guesses)), None)
    return guesses and f"it is false in general; is it meant that {' and '.join(map(describe, guesses))}?"


def _lapsed(case: Case) -> str | None:
    """The hypothesis of an earlier sentence, or the earlier meaning of a name, may still be in the author's mind."""
    question = case.result.question
    entries, reached = question.context(case.knowledge)
    older = [entry.replaces for entry in entries if entry.replaces and entry.replaces.section == case.knowledge.section]
    for entry in (*older, *(each for each in case.knowledge.lapsed if each.about <= reached)):
        is_fact = entry.role in (Role.FACT, Role.LAW)
        other = replace(question, hypotheses=(entry.tree,)) if is_fact else replace(question, instead=(entry,))
        if entry.place and would_follow(replace(other, optional=True), case.knowledge):
            return f"it is false unless line {entry.place.line} still applies; does it?"
    return None


def _indices(case: Case) -> str | None:
    sides = case.problem.claim.sides
    free = {each.data for side in sides for each in free_symbols(side) if each.op is Op.UNIT}
    summed = {node.args[1].data for side in sides for node in side.walk() if node.op in (Op.SUM, Op.PRODUCT)}
    if len(free) > 1 or free & summed:
        return f"it is false for some values of {' and '.join(sorted(free))}; which are meant?"
    return None


def _rescaled_penalty(case: Case) -> str | None:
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


def _spellings(case: Case) -> str | None:
    left, right = (symbols_of(side) for side in case.problem.claim.sides)
    for name, symbol in case.symbols.items():
        twin = case.symbols.get(name.swapcase())
        if twin and twin is not symbol and twin.shape.rows == symbol.shape.rows and name in ("y", "Y"):
            return f"it is false unless {unicode(symbol)} and {unicode(twin)} are the same; are they?"
    return None


def _unread_lines(case: Case) -> str | None:
    """A line that could not be read may say something of these symbols. But a near miss is no accident."""
    unread = case.knowledge.unread
    names = [name for name in symbols_of(*case.problem.written.sides) if name in unread]
    if names and not case.result.is_near_miss:
        return f"it is false in general; does it rest on line {max(unread[name].line for name in names)}, which is undecided?"
    return None


_DOUBTS = (
    _spellings,
    _indices,
    _rescaled_penalty,
    _new_symbols,
    _undefined_symbols,
    _blocks,
    _guessed_sizes,
    _scalars,
    _randomness,
    _properties,
    _words,
    _lapsed,
    _unread_lines,
)


def doubt(result: Result, line: Line, knowledge: Knowledge, earlier: frozenset[str] = frozenset()) -> str | None:
    """The question to ask instead of refuting, if there is one."""
    if result.problem is None:
        return _shape_doubt(result, knowledge)
    if line.says(Cue.UNREAD_CONDITION):
        return "it is false in general; does it rest on the condition that the sentence puts in words?"
    case = Case(result, result.problem, line, knowledge, earlier)
    return next((question for each in _DOUBTS if (question := each(case))), None)


def _shape_doubt(result: Result, knowledge: Knowledge) -> str | None:
    if _BROADCAST.search(result.reason):
        return f"{result.reason}; is the scalar added to each entry?"
    left, right = (knowledge.names(side) for side in (result.question.left, result.question.right))
    lone = next((min(side) for side in (left, right) if len(side) == 1), None)
    if lone and _SIDES.search(result.reason) and result.question.left.kind is Kind.POWER and parts(lone).is_capital:
        return f"{result.reason}; is {result.question.left.text} a name of its own?"
    nodes = [node for side in (result.question.left, result.question.right) for node in side.walk()]
    matrices = {name for name in left | right if parts(name).is_capital} & {*knowledge.matrices, *knowledge.shapes}
    is_matrix_algebra = matrices or any(node.kind is Kind.TRANSPOSE and node.data != "'" for node in nodes)
    is_opaque = " takes " in result.reason or any(node.kind is Kind.BLOCK for node in nodes)
    if is_opaque or not is_matrix_algebra or (_SIDES.search(result.reason) and (left ^ right) & knowledge.opaque):
        return f"{result.reason}; what are the shapes?"
    return None
