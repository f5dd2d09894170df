"""Small whole numbers that meet some hypotheses, and for which the answers are small too."""

import math
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import islice, product
from operator import itemgetter
from typing import Any, NamedTuple

from derive.exact import Value, Values, evaluate, holds, witness
from derive.optimise.optimisation import Optimisation
from derive.report.symbols import symbols_of
from derive.terms import ONE, InputError, Op, Relation, Size, Statement, Term
from derive.terms.binding import resize, size_names

_DRAWS, _SIZE_CHOICES, _SIZES_COMPARED, _MOST_ENTRIES = 240, 8, 3, 64
MISSES_THE_POINT = 30.0  # against the awkwardness of the numbers

# The values that a lesson would show at an example; it raises InputError where there are none.
Answers = Callable[[Values], Sequence[Value]]
# A price on answers that would miss the point of the lesson; 0 for those that make it.
Taste = Callable[[Sequence[Value]], float]


def drawn(symbol: Term, sizes: dict[str, int], rng: random.Random, turn: int) -> Value:
    rows, cols = (size.value(sizes) for size in symbol.shape)
    if symbol.is_scalar:
        return rng.choice((2, 2, 3, 4))  # Not 1, where λ, λ² and 1/λ all agree.
    if symbol.shape.cols == ONE:
        return [rng.randint(1, 6) for _ in range(rows)]
    table = [[rng.choice((0, 0, 1, 1, 1, 1, 2, -1)) for _ in range(cols)] for _ in range(rows)]
    if not symbol.shape.is_square or turn % 4 == 3:
        return table
    # Square matrices are mostly asked to be definite, and sometimes diagonal.
    beside = [[int(turn % 4 > 0 and abs(i - j) == 1) for j in range(cols)] for i in range(rows)]
    return [[rng.randint(1, 3) if i == j else beside[i][j] for j in range(cols)] for i in range(rows)]


class Search(NamedTuple):
    draw: Callable[[Term, dict[str, int], random.Random, int], Value] = drawn
    enough: int = 80  # examples to compare at each size
    lengths: Mapping[str, tuple[int, int, int]] = {}  # for some sizes, the values to try, the best first


_USUAL = Search()


def friendly(
    terms: Sequence[Term],
    hypotheses: Sequence[Statement],
    answers: Answers,
    taste: Taste = lambda _: 0.0,
    search: Search = _USUAL,
) -> Values | None:
    """Values for the symbols and sizes of the terms and the hypotheses. The first term has the answer's shape."""
    everything = [*terms, *(side for hypothesis in hypotheses for side in hypothesis.sides)]
    choices = list(islice(_size_choices(terms[0], everything, search), _SIZE_CHOICES))
    for examples in (partial(_drawn, search, symbols_of(everything[1:])), partial(_witnessed, everything)):
        best: list[tuple[float, Values]] = []
        for sizes in choices:
            best += _best(examples(sizes, hypotheses), answers, taste, search)
            if len(best) == _SIZES_COMPARED or (best and not taste(answers(best[-1][1]))):
                break
        if best:
            return min(best, key=itemgetter(0))[1]
    return None


def friendly_with(
    fixed: Values, symbols: Sequence[Term], hypotheses: Sequence[Statement], answers: Answers
) -> Values | None:
    """The same, where all sizes and some symbols have their values already."""
    examples = (values | fixed for values in _drawn(_USUAL, symbols, sizes_in(fixed), hypotheses))
    allowed = (values for values in examples if all(holds(h, values, hypotheses) for h in hypotheses))
    return next((values for _, values in _best(allowed, answers, lambda _: 0.0, _USUAL)), None)


def entries(value: Value) -> list[Value]:
    return [entry for part in value for entry in entries(part)] if isinstance(value, list | tuple) else [value]


def floating(value: Value) -> Any:
    """Whole numbers stay whole, since they are shown."""
    if isinstance(value, list):
        return list(map(floating, value))
    if isinstance(value, str):
        return float(value.removeprefix("≈"))
    return int(value) if value == int(value) else float(value)


def sizes_in(values: Values) -> dict[str, int]:
    """Whole scalars come too, and do no harm."""
    return {name: value for name, value in values.items() if isinstance(value, int)}


def about_data(problem: Optimisation) -> list[Statement]:
    """The hypotheses that an example of its data must meet."""
    data, stated = {symbol for _, symbol in problem.parameters}, [*problem.derivation.facts, *problem.conditions]
    return [h for h in stated if set(symbols_of(h.sides)) <= data and h.relation is not Relation.DISTRIBUTED]


def _best(examples: Iterator[Values], answers: Answers, taste: Taste, search: Search) -> list[tuple[float, Values]]:
    """The least awkward of the first few that have answers, with its score; or none."""
    scored: list[tuple[float, Values]] = []
    for values in examples:
        with suppress(InputError):
            results = answers(values)
            score = 2 * sum(map(_awkwardness, results)) + sum(map(_awkwardness, values.values())) / 3
            scored.append((score + taste(results), values))
        if len(scored) == search.enough:
            break
    return sorted(scored, key=itemgetter(0))[:1]


def _awkwardness(value: Value) -> float:
    """Large numbers and fractions are hard to follow. Zeros, repeats and identities hide what the formula does."""
    numbers = [Fraction(entry) for entry in entries(value) if not isinstance(entry, str)]
    if not numbers:
        return 0.0
    denominator = math.lcm(*(number.denominator for number in numbers))
    size = 2 * math.log2(denominator) + math.log2(1 + max(map(abs, numbers))) / 2
    rows = [tuple(entries(row)) for row in value] if isinstance(value, list) else [(value,)]
    is_matrix = len(rows[0]) > 1
    dull = len(rows) - len(set(rows)) + sum(not any(row) for row in rows)
    dull += is_matrix and rows == [tuple(int(i == j) for j in range(len(rows))) for i in range(len(rows))]
    return size + (20 if is_matrix else 3) * dull + 9 * (not any(numbers))


def _size_choices(answer: Term, terms: Sequence[Term], search: Search) -> Iterator[dict[str, int]]:
    """Two unknowns and three samples if that can be, and then what is nearest."""
    symbols, names = symbols_of(terms), size_names(terms)
    tables = [symbol.shape for symbol in symbols if ONE not in symbol.shape and not symbol.shape.is_square]
    own = size_names([answer]) if answer.op is Op.SYMBOL else ()
    lengths = [name for shape in [*tables, *(s.shape for s in symbols)] for size in shape for name in size.names]
    samples = next((name for name in lengths if name not in own), None)
    options = [search.lengths.get(name, (3, 4, 2) if name == samples else (2, 1, 3)) for name in names]
    shapes = {node.shape for term in terms for node in term.walk()}
    nearest = sorted(islice(product(range(3), repeat=len(names)), 3**6), key=sum)
    for picks in nearest:
        sizes = {name: option[pick] for name, option, pick in zip(names, options, picks, strict=True)}
        pairs = [(rows.value(sizes), cols.value(sizes)) for rows, cols in shapes]
        if all(min(pair) >= 1 and math.prod(pair) <= _MOST_ENTRIES for pair in pairs):
            yield sizes


def _drawn(
    search: Search, symbols: Sequence[Term], sizes: dict[str, int], hypotheses: Sequence[Statement]
) -> Iterator[Values]:
    """A hypothesis of the form symbol = formula is met by computing that symbol."""
    rng, met = random.Random(0), False
    formulas = [h for h in hypotheses if h.relation is Relation.EQUAL and h.left in symbols]
    formulas = [h for h in formulas if h.left not in h.right.walk()]
    for turn in range(_DRAWS):
        if turn == _DRAWS // 8 and not met:
            return
        values: Values = sizes | {symbol.data: search.draw(symbol, sizes, rng, turn) for symbol in symbols}
        try:
            for hypothesis in formulas:
                values[hypothesis.left.data] = evaluate(hypothesis.right, values, hypotheses)
        except InputError:
            continue
        if all(h.relation is Relation.DISTRIBUTED or holds(h, values, hypotheses) for h in hypotheses):
            met = True
            yield values


def _witnessed(terms: Sequence[Term], sizes: dict[str, int], hypotheses: Sequence[Statement]) -> Iterator[Values]:
    """For equations that chance does not meet, such as QᵀQ = I."""
    fix = partial(resize, sizes={name: Size.of(size) for name, size in sizes.items()})
    if found := witness([hypothesis.map(fix) for hypothesis in hypotheses], [fix(term) for term in terms[1:]]):
        shaped = {s.data: _shaped(found.values[s.data], s, sizes) for s in symbols_of(terms) if s.data in found.values}
        yield sizes | shaped


def _shaped(value: Value, symbol: Term, sizes: dict[str, int]) -> Value:
    """A size that was fixed at 1 has lost its axis."""
    flat, cols = entries(value), symbol.shape.cols.value(sizes)
    if symbol.shape.cols == ONE:
        return flat[0] if symbol.is_scalar else flat
    return [flat[start : start + cols] for start in range(0, len(flat), cols)]
