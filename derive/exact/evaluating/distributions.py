"""Which symbols the facts make random, and how. Whatever is read here is checked again as a hypothesis."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from derive import operators as ops
from derive.exact.evaluating.inspection import both_ways, difference, free, indices, plain, symbols_in, uses
from derive.exact.evaluating.unstated import Unstated
from derive.terms import ONE, Op, Relation, Shape, Statement, Term, build
from derive.terms.binding import fresh, substitute
from derive.terms.chance import MOMENTS, gathered, line_of


class Distribution(NamedTuple):
    """symbol = mean + noise. The mean may be random. A symbol that only follows others has no noise of its own."""

    mean: Term
    spread: Term | None
    source: Statement | None  # the fact that says just this, and so holds by construction
    line: Term | None = None  # of a matrix: the row or column of which `spread` is the covariance
    is_example: bool = False  # the facts give only moments, so it need not be Gaussian
    jump: Term | None = None  # what makes it skew; see `cubature.Variable`

    @property
    def terms(self) -> tuple[Term, ...]:
        return tuple(filter(None, (self.mean, self.spread, self.jump)))


Laws = dict[Term, Distribution]
_MOST_CORRELATED = 3  # symbols whose covariances are drawn where the facts leave them open


def parameters(laws: Iterable[Distribution]) -> list[Term]:
    return symbols_in(term for law in laws for term in law.terms)


def read_laws(facts: Sequence[Statement], unstated: Unstated) -> Laws:
    """Declared symbols first, then those that equations tie to them, then those with only loose descriptions."""
    laws: Laws = {}
    for fact in facts:
        if fact.relation is Relation.DISTRIBUTED and (found := _declaration(fact)):
            laws.setdefault(*found)
    for fact in (fact for fact in facts if fact.relation is Relation.DISTRIBUTED):
        laws |= _blocks(fact)
    for symbol, law in laws.items():
        if law.spread and not law.line:
            unstated.fit_entries(symbol, law.mean, law.spread)
    equations = [f for f in facts if f.relation is Relation.EQUAL and not uses(f.sides, ops.rank, Op.TUPLE, *MOMENTS)]
    while found := next(_followers(equations, laws), None) or next(_described(facts, laws, unstated), None):
        laws[found[0]] = found[1]
        equations = [equation for equation in equations if equation != found[1].source]
    return laws | _correlated(laws, unstated)


def _declaration(fact: Statement) -> tuple[Term, Distribution] | None:
    mean, spread = fact.right.args
    if fact.left.op is Op.SYMBOL and not indices(fact):
        return fact.left, Distribution(mean, spread, fact)
    if (whole := _whole_of_lines(fact)) and fact.left.op is Op.ROW:
        return whole, Distribution(_collected(mean, fact), spread, fact, fact.left)
    if whole:
        return whole, Distribution(_collected(mean, fact), plain(ops.diag(_collected(spread, fact))), fact)
    return None


def _whole_of_lines(fact: Statement) -> Term | None:
    """y, for a fact on each y_i."""
    line = line_of(fact.left)
    return line[0] if line and indices(fact) == line[1:] else None


def _collected(entry: Term, fact: Statement) -> Term:
    return plain(gathered(fact.left, entry))


def _followers(equations: Sequence[Statement], laws: Laws) -> Iterator[tuple[Term, Distribution]]:
    """Symbols that an equation makes random: y in y = Xβ + ε; failing such, β̂ in XᵀXβ̂ = Xᵀy."""
    fixed = parameters(law for law in laws.values() if law.spread is not None)
    equations = [equation for equation in equations if not laws.keys().isdisjoint(symbols_in(equation.sides))]
    for fact in equations:
        vector = _whole_of_lines(fact)
        readings = ((vector, _collected(fact.right, fact)),) if vector else () if indices(fact) else both_ways(fact)
        for symbol, body in readings:
            is_open = symbol not in laws or _is_declared_too(symbol, body, laws)
            if symbol.op is Op.SYMBOL and is_open and symbol not in (*fixed, *free(body)):
                yield symbol, Distribution(body, None, None if vector else fact)
    for fact in equations:
        open_symbols = (s for s in symbols_in(fact.sides) if s not in laws and s not in fixed)
        unknowns = [s for s in open_symbols if s.shape.cols == ONE and not s.is_scalar]
        if len(unknowns) == 1 and not indices(fact) and not uses(fact.sides, Op.OPTIMUM):
            variable = fresh(unknowns[0], fact.sides)
            misfit = ops.squared_norm(substitute(difference(fact), {unknowns[0]: variable}))
            yield unknowns[0], Distribution(plain(build.optimum("argmin", misfit, variable)), None, None)


def _is_declared_too(symbol: Term, body: Term, laws: Laws) -> bool:
    """With y = Xβ + ε and distributions for both y and ε, y follows ε, and its distribution is a fact to check."""
    behind = [laws[other] for other in free(body) if other in laws]
    return laws[symbol].spread is not None and bool(behind) and symbol not in parameters(behind)


def _described(facts: Sequence[Statement], laws: Laws, unstated: Unstated) -> Iterator[tuple[Term, Distribution]]:
    """An example of y − Xβ ~ N(0, C), or of a symbol of which only moments are given."""
    for fact in facts:
        left = fact.left
        if fact.relation is Relation.DISTRIBUTED and left.op is Op.ADD and laws.keys().isdisjoint(free(left)):
            first, (mean, spread) = left.args[0], fact.right.args
            if first.op is Op.SYMBOL and not indices(fact):
                yield first, Distribution(plain(build.sub(mean, build.add(*left.args[1:]))), spread, None)
    defined = {(line_of(f.left) or [f.left])[0] for f in facts if f.relation is Relation.EQUAL}
    for symbol in sorted((s for s in unstated.symbols() if s not in laws), key=defined.__contains__):
        spread, line = unstated.spread(symbol, mean := unstated.mean(symbol))
        yield symbol, Distribution(plain(mean), plain(spread), None, line and plain(line), is_example=True)


def _blocks(fact: Statement) -> Laws:
    """x and y, from [x; y] ~ N(μ, Σ)."""
    if fact.left.op is not Op.BLOCK or fact.left.data > 1 or any(x.op is not Op.SYMBOL for x in fact.left.args):
        return {}
    symbols, (mean, spread) = fact.left.args, fact.right.args
    bands = {x: build.block([[_band(x, y) for y in symbols]]) for x in symbols}
    means = {x: build.mul(band, mean) for x, band in bands.items()}
    spreads = {(x, y): build.mul(bands[x], spread, build.transpose(bands[y])) for x in symbols for y in symbols}
    return _in_turn(means, spreads, ops.pinv)


def _band(x: Term, y: Term) -> Term:
    return build.identity(x.shape.rows) if x == y else build.zero(Shape(x.shape.rows, y.shape.rows))


def _correlated(laws: Laws, unstated: Unstated) -> Laws:
    """The laws that change once covariances between symbols are counted. Gaussians come first, and so stay Gaussian."""
    is_root = {x: law.spread and not law.line and laws.keys().isdisjoint(parameters([law])) for x, law in laws.items()}
    roots = sorted(filter(is_root.get, laws), key=lambda x: laws[x].is_example)
    means = {x: laws[x].mean for x in roots}
    spreads = {(x, x): spread for x in roots if (spread := laws[x].spread)}
    known = len(unstated.meanings)
    examples = [x for x in roots if laws[x].is_example][:_MOST_CORRELATED]
    for x, y in combinations([x for x in roots if x in examples or x in unstated.related], 2):
        if between := unstated.between(y, x, means, is_open=x in examples and y in examples):
            spreads |= {(y, x): between, (x, y): build.transpose(between)}
    means = {x: mean for x, mean in means.items() if any(x == u != v for u, v in spreads)}
    found = _in_turn(means, spreads, ops.pinv if known == len(unstated.meanings) else ops.inverse)
    return {x: law._replace(is_example=laws[x].is_example) for x, law in list(found.items())[1:]}


def _in_turn(means: dict[Term, Term], spreads: dict[tuple[Term, Term], Term], inverse: ops.Operator) -> Laws:
    """Each symbol as its regression on those before it, plus a noise of its own."""
    symbols, laws = list(means), Laws()

    def table(rows: Sequence[Term], cols: Sequence[Term]) -> Term:
        return _joined([[spreads.get((x, y)) or _band(x, y) for y in cols] for x in rows])

    for k, x in enumerate(symbols):
        mean, spread, before = means[x], spreads[x, x], symbols[:k]
        if before:
            gain = build.mul(table([x], before), inverse(table(before, before)))
            mean = build.add(mean, build.mul(gain, _joined([[build.sub(y, means[y])] for y in before])))
            spread = build.sub(spread, build.mul(gain, table(before, [x])))
        laws[x] = Distribution(plain(mean), plain(spread), None)
    return laws


def _joined(rows: list[list[Term]]) -> Term:
    return build.block(rows) if rows[1:] or rows[0][1:] else rows[0][0]
