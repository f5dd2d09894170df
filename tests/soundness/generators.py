"""Seeded random terms, true claims, and small corruptions of them."""

from fractions import Fraction
from functools import cache
from random import Random
from typing import NamedTuple

from derive import operators as ops
from derive.notation import read
from derive.operators import activations, full_column_rank, is_diagonal
from derive.operators.eigenvalues import largest_eigenvalue, smallest_eigenvalue
from derive.operators.induced_norms import column_norm
from derive.operators.pieces import pieces
from derive.operators.singular_values import smallest_singular_value
from derive.terms import ONE, SCALAR, Op, Relation, Shape, ShapeError, Size, Statement
from derive.terms import build as b
from derive.terms.binding import bound_by, free_symbols, resize, substitute, transform
from derive.terms.entrywise import each
from derive.terms.statement import ORDERS, equal, nonnegative, nonzero, positive
from tests.claims.cases import cases

N, P = Size.of("n"), Size.of("p")
SHAPES = {"ABC": (N, N), "G": (P, P), "XY": (N, P), "Z": (P, N), "uv": (N, ONE), "wz": (P, ONE), "abc": (ONE, ONE)}
OF_SYMMETRIC = (largest_eigenvalue, smallest_eigenvalue)
VECTOR_NORMS = (ops.one_norm, ops.norm, ops.max_norm)
SYMBOLS = [b.symbol(name, *shape) for names, shape in SHAPES.items() for name in names]
OF_NUMBERS = (ops.exp, ops.absolute, activations.sigmoid, activations.tanh)
NUMBERS = (0, 1, 1, 2, 2, 3, -1, Fraction(1, 2))


class Case(NamedTuple):
    claim: Statement
    facts: tuple[Statement, ...]

    @property
    def sides(self):
        return [side for statement in (self.claim, *self.facts) for side in statement.sides]

    def map(self, change):
        return Case(self.claim.map(change), tuple(fact.map(change) for fact in self.facts))


class Terms:
    """Random well-shaped terms. `exotic` is the share of operations that are not rational in the entries."""

    def __init__(self, random: Random, exotic: float = 0.25, symbols=SYMBOLS):
        self.random, self.exotic, self.symbols = random, exotic, symbols
        self.indices = []

    def size(self):
        return self.random.choice((N, N, P, ONE))

    def leaf(self, shape):
        fitting = [symbol for symbol in self.symbols if symbol.shape == shape]
        fitting += [b.transpose(symbol) for symbol in self.symbols if symbol.shape.T == shape != symbol.shape]
        if self.indices and self.random.random() < 0.6:
            index = self.random.choice(self.indices)
            if shape.cols == ONE:
                return b.row(self.leaf(Shape(index.shape.rows, shape.rows)), index)
        if fitting and self.random.random() < 0.85:
            return self.random.choice(fitting)
        if shape.is_scalar:
            return self.random.choice([*map(b.number, NUMBERS), b.size(N), b.size(P), b.size(N - P)])
        return (
            b.identity(shape.rows) if shape.is_square else self.random.choice((b.ones(*shape),) * 3 + (b.zero(shape),))
        )

    def term(self, shape, depth):
        if depth == 0 or self.random.random() < 0.15:
            return self.leaf(shape)
        is_exotic = self.random.random() < self.exotic
        options = self._exotic if is_exotic else self._rational
        return self.random.choice(options(shape, lambda *sizes: self.term(Shape(*sizes or shape), depth - 1)))()

    def _over_index(self, binder, body):
        self.indices.append(index := b.unit("ijkl"[len(self.indices)], self.random.choice((N, N, P))))
        term = binder(body(), index)
        self.indices.pop()
        return term

    def _rational(self, shape, t):
        (rows, cols), k = shape, self.size()
        options = [
            lambda: b.add(t(), t()),
            lambda: b.sub(t(), t()),
            lambda: b.mul(t(rows, k), t(k, cols)),
            lambda: b.mul(t(rows, N), t(N, k), t(k, cols)),
            lambda: b.mul(t(*SCALAR), t()),
            lambda: b.transpose(t(cols, rows)),
            lambda: b.div(t(), t(*SCALAR)),
            lambda: self._over_index(b.summation, t),
            lambda: b.mul(b.block([[t(rows, k), t(rows, P)]]), b.block([[t(k, cols)], [t(P, cols)]])),
        ]
        if shape.is_square:
            options += [lambda: ops.inverse(t()), lambda: ops.power(t(), self.random.choice((2, 2, 3, 0, -1)))]
            options += [lambda: b.mul(b.transpose(factor := t(k, cols)), factor), lambda: ops.diag(t(rows, ONE))]
        if cols == ONE:
            options += [lambda: ops.diagonal(t(rows, rows)), lambda: ops.hadamard(t(), t())]
        if shape.is_scalar:
            options += [lambda: ops.trace(t(k, k)), lambda: ops.det(t(k, k)), lambda: ops.squared_norm(t(N, k))]
            options += [lambda: self._over_index(b.product, t)]
        return options

    def _exotic(self, shape, t):
        options = [lambda: ops.pinv(t(*shape.T)), lambda: ops.hadamard(t(), t()), lambda: b.named("F", t())]
        options += [lambda: each(self.random.choice(OF_NUMBERS), t()), lambda: each(ops.larger, t(), t())]
        if shape.is_square:
            options += [lambda: ops.sqrt(t()), lambda: ops.power(t(), b.size(P)), lambda: ops.adj(t())]
        if shape.is_scalar:
            options += [
                lambda function=function: function(t()) for function in (ops.log, ops.exp, ops.absolute, ops.sign)
            ]
            options += [lambda: self.random.choice(VECTOR_NORMS)(t(N, ONE)), lambda: ops.larger(t(), t())]
            options += [lambda: ops.spectral_norm(t(N, P)), lambda: ops.rank(t(N, P)), lambda: ops.power(t(), t())]
            options += [lambda: pieces(t(), t(), t()), lambda: activations.logsumexp(t(N, ONE))]
            options += [lambda: self.random.choice(OF_SYMMETRIC)(b.add(half := t(N, N), b.transpose(half)))]
            options += [lambda: self.random.choice((smallest_singular_value, column_norm))(t(N, P))]
            options += [lambda: b.PI, lambda: ops.density(t(N, ONE), t(N, ONE), t(N, N))]
        return options

    def fact(self, symbol):
        """A random hypothesis on a symbol."""
        other, unit = self.term(symbol.shape, 1), b.identity(symbol.shape.cols)
        options = [nonzero(symbol), full_column_rank(symbol), equal(b.mul(b.transpose(symbol), symbol), unit)]
        left = self.leaf(Shape(self.size(), symbol.shape.rows))
        options += [equal(symbol, other), equal(b.mul(left, symbol), b.mul(left, other))]
        if symbol.shape.is_square:
            options += [positive(symbol), nonnegative(symbol)] * 2 + [nonnegative(b.sub(symbol, other))]
            options += [equal(ops.power(symbol, 2), symbol), equal(symbol, b.transpose(symbol)), is_diagonal(symbol)]
        return self.random.choice(options)


@cache
def identities():
    shapes = [f"{symbol.data}: {symbol.shape.rows} x {symbol.shape.cols}" for symbol in SYMBOLS]
    readings = [read([case.claim], shapes + case.given) for case in cases("soundness")]
    return [Case(reading.items[0][0], tuple(reading.scope.facts)) for reading in readings]


def symbols_of(case):
    return list(dict.fromkeys(s for side in case.sides for s in free_symbols(side) if s.op is Op.SYMBOL))


def true_case(random):
    """An identity, with random terms for some symbols, inside a random context, at random sizes."""
    case = random.choice(identities())
    nodes = [node for side in case.sides for node in side.walk()]
    # A bound or random symbol plays a part of its own, so it neither is replaced nor replaces.
    kept = {variable for node in nodes for variable in bound_by(node)}
    if any(node.op in (Op.EXPECTATION, Op.COVARIANCE, Op.NORMAL) for node in nodes):
        kept |= {symbol for symbol in SYMBOLS if symbol.data in "uvw"}
    terms = Terms(random, symbols=[symbol for symbol in SYMBOLS if symbol not in kept])
    values = {s: terms.term(s.shape, random.choice((0, 1, 1, 2))) for s in symbols_of(case) if s not in kept}
    chosen = {symbol: value for symbol, value in values.items() if random.random() < 0.35}
    case = case.map(lambda side: substitute(side, chosen))
    if (
        case.claim.relation is Relation.EQUAL
        and Op.OPTIMUM not in {node.op for node in nodes}
        and random.random() < 0.4
    ):
        case = _in_context(case, terms)
    sizes = random.choice([{}] * 6 + [{"p": N}, {"p": Size.of(2)}, {"n": Size.of(2)}, {"n": Size.of(3)}, {"p": N + 1}])
    return case.map(lambda side: resize(side, sizes))


def _in_context(case, terms):
    hole = b.symbol("hole", *case.claim.left.shape)
    context = Terms(terms.random, symbols=[hole] * 3 + terms.symbols).term(terms.random.choice((hole.shape, SCALAR)), 2)
    if hole not in free_symbols(context):
        return case
    return case._replace(claim=case.claim.map(lambda side: substitute(context, {hole: side})))


def corrupted(case, random):
    """The case with a hypothesis dropped, or one small slip in one statement. It may still be true."""
    statements = [case.claim, *case.facts]
    place = random.randrange(len(statements))
    if place and random.random() < 0.5:
        del statements[place]
    else:
        statements[place] = _slip(statements[place], random)
    return Case(statements[0], tuple(statements[1:]))


def _slip(statement, random):
    left, relation, right = statement.left, statement.relation, statement.right
    if relation is not Relation.DISTRIBUTED and random.random() < (0.4 if relation in ORDERS else 0.1):
        others = [*sorted(ORDERS, key=str)] * 2 * left.shape.is_square + [Relation.EQUAL, Relation.UNEQUAL]
        return Statement(left, random.choice(others), right)
    for _ in range(20):
        sides, k = [left, right], random.randrange(2)
        binders = [variable for node in sides[k].walk() for variable in bound_by(node)]
        nodes = [n for n in sides[k].walk() if n not in binders and n.op not in (Op.NORMAL, Op.CONSTRAINT, Op.UNIT)]
        node = random.choice(nodes)
        try:
            slip = random.choice(_slips(node, random))()
        except ShapeError:
            continue
        if slip.shape == node.shape and slip != node:
            sides[k] = transform(sides[k], lambda part, node=node, slip=slip: slip if part == node else part)
            return Statement(sides[0], relation, sides[1])
    return statement


def _slips(node, random):
    args = node.args
    slips = [lambda: b.neg(node), lambda: b.transpose(node), lambda: Terms(random).leaf(node.shape)]
    slips += [lambda: b.mul(b.number(2), node), lambda: random.choice(args)] if args else [lambda: ops.absolute(node)]
    match node.op:
        case Op.MUL:
            slips += [lambda: b.mul(*random.sample(args, len(args))), lambda: b.add(*args)] * 2
        case ops.inverse | Op.DIV:
            slips += [lambda: ops.pinv(args[0]) if len(args) == 1 else b.mul(args[0], ops.pinv(args[1]))] * 6
        case kind if kind in ops.NORMS and args[0].shape.cols == ONE:
            slips += [lambda: random.choice(VECTOR_NORMS)(args[0])] * 3
        case Op.OPTIMUM:
            kind = node.data.replace("min", "max") if "min" in node.data else node.data.replace("max", "min")
            slips = [lambda: b.optimum(kind, *args)]
        case Op.ENTRY | Op.ROW:
            slips += [lambda: b.row(args[0], b.unit("j", args[1].shape.rows))] * 3
    return slips


def loose_case(random):
    """A guess that a small term has a sign, vanishes, or equals another, under random hypotheses."""
    terms = Terms(random, symbols=random.sample(SYMBOLS, 4))
    shape = random.choice((SCALAR, SCALAR, Shape(N, N), Shape(N, ONE)))
    left = terms.term(shape, random.choice((1, 2, 2, 3)))
    right = b.zero(shape) if random.random() < 0.6 else terms.term(shape, 1)
    relations = [Relation.EQUAL, Relation.UNEQUAL] + [Relation.AT_LEAST, Relation.GREATER] * 2 * shape.is_square
    case = Case(Statement(left, random.choice(relations), right), ())
    return case._replace(
        facts=tuple(terms.fact(s) for s in symbols_of(case) for _ in range(random.choice((0, 1, 1, 2))))
    )


def doubtful_case(random):
    return loose_case(random) if random.random() < 0.3 else corrupted(true_case(random), random)
