"""An example of a distribution for what has only some moments given. All that is given is checked on it afterwards.

What is not given is a further symbol to draw, such as μₓ for the mean of x.
"""

from collections.abc import Callable, Iterator, Sequence

from derive import operators as ops
from derive.exact.evaluating.inspection import both_ways, free, indices, plain, symbols_in, uses
from derive.terms import ONE, Op, Relation, Statement, Term, build
from derive.terms.binding import fresh
from derive.terms.chance import MOMENTS, gathered, independent, line_of, operand_of
from derive.terms.statement import equal


class Unstated:
    def __init__(self, facts: Sequence[Statement], terms: Sequence[Term], is_drawn: Callable[[str], bool]) -> None:
        """A symbol that is not drawn takes its plainest value."""
        self.facts, self._is_drawn = facts, is_drawn
        self._beside = [*terms, *(side for fact in facts for side in fact.sides)]
        equations = [fact for fact in facts if fact.relation is Relation.EQUAL]
        pairs = [pair for fact in equations for pair in both_ways(fact) if pair[0].op in MOMENTS]
        # A conditional mean, taken for the mean of the law, makes the law conditional.
        pairs = [
            (moment.with_args(*map(operand_of, moment.args)), value) for moment, value in sorted(pairs, key=_is_plain)
        ]
        self._moments = [moment for moment, _ in pairs]
        self._given = {moment: value for moment, value in reversed(pairs) if not uses([value], *MOMENTS)}
        self.related = {x for each in self._moments if len(free(each)) > 1 for x in free(each)}  # to another symbol
        self.meanings: dict[Term, Term | None] = {}  # of each further symbol; None for the size of the jumps
        self.guides: list[Statement] = []  # what the facts ask of the symbols in the laws

    def symbols(self) -> Iterator[Term]:
        """Those that the facts make random."""
        for moment in self._moments:
            for part in _squared(moment) if moment.op is Op.EXPECTATION else moment.args:
                if (symbol := (line_of(part) or [part])[0]).op is Op.SYMBOL:
                    yield symbol
            if moment.op is Op.EXPECTATION and (symbol := (line_of(*moment.args) or moment.args)[0]).op is Op.SYMBOL:
                yield symbol

    def drawn(self, letter: str, moment: Term | None, plainest: Term) -> Term:
        label = "".join(x.data for x in symbols_in([moment] if moment else []) if x.data.isalpha())
        like = build.symbol(f"{letter}_{label or 0}", *plainest.shape)
        symbol = plain(fresh(like, [*self._beside, *self.meanings]))
        if not self._is_drawn(symbol.data):
            return plainest
        self.meanings[symbol] = moment
        return symbol

    def mean(self, x: Term) -> Term:
        for moment, value in self._given.items():
            if moment.op is Op.EXPECTATION and _is_all_of(part := moment.args[0], x, value):
                return value if part == x else gathered(part, value)
        return self.drawn("mu", build.expectation(x), build.zero(x.shape))

    def spread(self, x: Term, mean: Term) -> tuple[Term, Term | None]:
        """The covariance; for a matrix, that of the line which comes with it."""
        stated = dict(self._spreads(x, mean))
        if x.shape.cols != ONE:
            line = next((each for each in stated if each.op is Op.ROW), build.row(x, build.unit("i", x.shape.rows)))
            return stated.get(line, build.identity(line.shape.rows)), line
        entries = next((ops.diag(gathered(part, value)) for part, value in stated.items() if part != x), None)
        is_apart = independent(x) in self.facts
        plainest = entries or build.identity(x.shape.rows)
        spread = stated.get(x) or (entries if is_apart else None) or self.drawn("Sigma", build.covariance(x), plainest)
        if spread != entries:
            self.fit_entries(x, mean, spread)
        return spread, None

    def fit_entries(self, x: Term, mean: Term, spread: Term) -> None:
        for part, value in self._spreads(x, mean):
            if part.op is Op.ENTRY:
                self.guides.append(equal(build.row(build.row(spread, part.args[1]), part.args[1]), value))
        self.guides += [ops.is_diagonal(spread)] if independent(x) in self.facts and not x.is_scalar else []

    def _spreads(self, x: Term, mean: Term) -> Iterator[tuple[Term, Term]]:
        """x or a line of it, with what its covariance seems to be."""
        for moment, value in self._given.items():
            is_central = moment.op is Op.COVARIANCE and len({*moment.args}) == 1
            for part in moment.args[:1] if is_central else _squared(moment):
                if part.op is Op.ADD and _is_all_of(part.args[0], x, value) and not is_central:
                    yield part.args[0], value
                elif _is_all_of(part, x, value) and (is_central or part == x or part.args[0] == x):
                    own = mean if part == x else build.row(mean, part.args[1]) if not is_central else mean
                    yield part, value if is_central else build.sub(value, build.mul(own, build.transpose(own)))

    def between(self, x: Term, y: Term, means: dict[Term, Term], *, is_open: bool) -> Term | None:
        """Cov(x, y), unless it is 0."""
        for u, v in ((x, y), (y, x)):
            value = self._given.get(build.covariance(u, v))
            products = (build.expectation(build.mul(u, w)) for w in (build.transpose(v), *[v] * v.is_scalar))
            if second := next(filter(None, map(self._given.get, products)), None):
                value = value or build.sub(second, build.mul(means[u], build.transpose(means[v])))
            if value:
                return None if value == build.zero(value.shape) else value if u == x else build.transpose(value)
        if not is_open or any(each.op is Op.DEPENDENCE and {x, y} <= {*each.args} for each in self._moments):
            return None
        value = self.drawn("C", build.covariance(y, x), build.zero(build.covariance(y, x).shape))
        return build.transpose(value) if value in self.meanings else None


def _is_plain(pair: tuple[Term, Term]) -> bool:
    return pair[0].args[0].op is not Op.GIVEN


def _squared(moment: Term) -> list[Term]:
    """u, of E[uuᵀ] and E[u²]."""
    match moment:
        case Term(Op.EXPECTATION, [Term(ops.power, [u, Term(Op.NUMBER, _, 2)])]) if u.is_scalar:
            return [u]
        case Term(Op.EXPECTATION, [Term(Op.MUL, [u, v])]) if u.shape.cols == ONE and v == build.transpose(u):
            return [u]
    return []


def _is_all_of(part: Term, x: Term, value: Term) -> bool:
    """Whether a fact that gives the part this value speaks of the whole of x."""
    is_whole = (line_of(part) or [part])[0] == x and x not in free(value)
    return is_whole and indices(equal(part, part)) == tuple(symbols_in([part, value], Op.UNIT))
