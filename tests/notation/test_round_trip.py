"""What is printed reads back with the same value, in Unicode, in LaTeX and through SymPy."""

import random
from fractions import Fraction

import pytest

from derive import operators as ops
from derive.exact import evaluate
from derive.notation import latex, read, to_sympy, unicode
from derive.terms import ONE, InputError, Op, Shape, Size, build
from derive.terms.existence import conditions

SCOPE = read(
    [],
    [
        "A, B_k: n x n; X, Gamma: n x p; S_real: p x p; y, u, m_0, t: n; w, w_star, beta_hat: p",
        r"c, d, lambda, RSS, x_{t+1} \in \R; \sigma^2 > 0",
    ],
).scope
N, P = Size.of("n"), Size.of("p")
SIZES = {"n": 3, "p": 2}


class Terms:
    """Random terms whose values are rational."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def size(self):
        return self.random.choice([N, P, ONE])

    def term(self, rows, cols, depth, indices=()):
        def inner(rows, cols):
            return self.term(rows, cols, depth - 1, indices)

        shape, middle = Shape(rows, cols), self.size()
        if depth <= 0:
            return self.leaf(shape, indices)
        makers = [
            lambda: self.leaf(shape, indices),
            lambda: build.add(inner(rows, cols), inner(rows, cols)),
            lambda: build.sub(inner(rows, cols), inner(rows, cols)),
            lambda: build.neg(inner(rows, cols)),
            lambda: build.mul(inner(rows, middle), inner(middle, cols)),
            lambda: build.mul(inner(ONE, ONE), inner(rows, cols), inner(ONE, ONE)),
            lambda: build.div(inner(rows, cols), inner(ONE, ONE)),
            lambda: build.transpose(inner(cols, rows)),
            lambda: ops.pinv(inner(cols, rows)),
            lambda: ops.hadamard(inner(rows, cols), inner(rows, cols)),
            lambda: self.summation(shape, depth, indices),
        ]
        if shape.is_square:
            makers += [
                lambda: ops.inverse(inner(rows, rows)),
                lambda: ops.power(inner(rows, rows), self.random.choice([2, 3, -2])),
            ]
        if shape.is_scalar:
            makers += [
                lambda: ops.trace(inner(middle, middle)),
                lambda: ops.det(inner(middle, middle)),
                lambda: ops.rank(inner(middle, self.size())),
                lambda: ops.squared_norm(inner(middle, self.size())),
                lambda: self.random.choice([ops.one_norm, ops.max_norm])(inner(middle, ONE)),
                lambda: ops.absolute(inner(ONE, ONE)),
                lambda: ops.larger(inner(ONE, ONE), ops.sign(inner(ONE, ONE))),
                lambda: ops.power(inner(ONE, ONE), build.size(P)),
                lambda: ops.trace(build.block([[inner(N, N), inner(N, P)], [inner(P, N), inner(P, P)]])),
            ]
        elif shape.is_square:
            makers.append(lambda: ops.diag(inner(rows, ONE)))
        elif cols == ONE:
            makers += [lambda: ops.diagonal(inner(rows, rows)), lambda: self.gradient(rows, inner)]
        return self.random.choice(makers)()

    def gradient(self, rows, inner):
        variable = SCOPE.symbols["y" if rows == N else "w"]
        function = build.mul(build.transpose(variable), self.leaf(Shape(rows, rows), ()), variable)
        return build.derivative(function, variable, self.random.choice([variable, inner(rows, ONE)]))

    def summation(self, shape, depth, indices):
        unit = build.unit("ijkl"[len(indices)], self.random.choice([N, P]))
        return build.summation(self.term(*shape, depth - 1, (*indices, unit)), unit)

    def leaf(self, shape, indices):
        symbols = list(SCOPE.symbols.values())
        symbols += [build.transpose(symbol) for symbol in symbols if not symbol.is_scalar]
        symbols += [build.row(each, unit) for each in symbols for unit in indices if each.shape.rows == unit.shape.rows]
        leaves = [symbol for symbol in symbols if symbol.shape == shape]
        if shape.is_scalar:
            leaves += [build.number(value) for value in (1, 2, 11, -3, Fraction(1, 2), Fraction(-2, 3))]
            leaves += [build.size(N), build.size(N - P)]
        else:
            leaves += [build.ones(*shape), build.zero(shape), *[build.identity(shape.rows)] * shape.is_square]
        return self.random.choice(leaves)

    def values(self):
        def entry():
            return self.random.choice([-3, -2, -1, 1, 2, 3, 5])

        values = dict(SIZES)
        for name, symbol in SCOPE.symbols.items():
            rows, cols = (size.value(SIZES) for size in symbol.shape)
            matrix = [[entry() for _ in range(cols)] for _ in range(rows)]
            values[name] = abs(entry()) if symbol.is_scalar else matrix if cols > 1 else [row[0] for row in matrix]
        return values


def value_of(term, values):
    try:
        return evaluate(term, values)
    except InputError:
        return None


def cases(count):
    for seed in range(count):
        terms = Terms(seed)
        term, values = terms.term(terms.size(), terms.size(), 3), terms.values()
        if term.op is not Op.ZERO and (value := value_of(term, values)) is not None:
            yield term, values, value


@pytest.mark.parametrize("show", [unicode, latex])
def test_text_reads_back_with_the_same_value_and_conditions(show):
    count = 0
    for term, values, value in cases(300):
        (back,) = read([show(term)], scope=SCOPE).items
        assert (back.shape, evaluate(back, values)) == (term.shape, value), show(term)
        assert bool(conditions(back)) >= any(node.op is ops.inverse for node in term.walk()), show(term)
        count += 1
    assert count > 240


def test_sympy_reads_back_with_the_same_value():
    count = 0
    for term, values, value in cases(120):
        (back,) = read([to_sympy(term, SCOPE)], scope=SCOPE).items
        assert (back.shape, evaluate(back, values)) == (term.shape, value), unicode(term)
        count += 1
    assert count > 90
