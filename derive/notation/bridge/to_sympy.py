"""Terms as SymPy expressions. What is 1×1 becomes a SymPy scalar, and a defined name gives way to its body."""

import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixElement

from derive import operators as ops
from derive.notation import symbolic
from derive.notation.scope import Scope
from derive.terms import AnyOp, InputError, Op, Relation, Size, Statement, Term, build
from derive.terms.statement import nonnegative, positive

_PLAIN: dict[AnyOp, Callable[..., Any]] = {
    Op.PI: lambda: sp.pi,
    Op.ADD: lambda *terms: reduce(operator.add, terms),
    Op.NEG: operator.neg,
    Op.DIV: operator.truediv,
    Op.TRANSPOSE: lambda value: value.T if value.is_Matrix else value,
    ops.power: operator.pow,
    Op.TUPLE: sp.Tuple,
    Op.EXPECTATION: symbolic.Expectation,
    Op.COVARIANCE: symbolic.Covariance,
    Op.GIVEN: symbolic.Given,
    Op.INTEGRAL: symbolic.Integrated,
    Op.NORMAL: symbolic.Normal,
}
_ORDERS = {
    Relation.UNEQUAL: sp.Ne,
    Relation.GREATER: sp.Gt,
    Relation.AT_LEAST: sp.Ge,
    Relation.LESS: sp.Lt,
    Relation.AT_MOST: sp.Le,
}


def convert(formula: Term | Statement, scope: Scope) -> Any:
    converter = _ToSympy(scope)
    return converter.statement(formula) if isinstance(formula, Statement) else converter.term(formula)


class _ToSympy:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.done: dict[Term, Any] = {}

    def statement(self, statement: Statement) -> Any:
        if statement.left.op is Op.DEPENDENCE:
            return symbolic.Independent(*map(self.term, statement.left.args))
        left, right = map(self.term, statement.sides)
        if statement.relation is Relation.EQUAL:
            return symbolic.Equal(left, right)
        if statement.left.is_scalar and statement.relation in _ORDERS:
            return _ORDERS[statement.relation](left, right, evaluate=False)
        return symbolic.relation(statement.relation.value, left, right)

    def size(self, size: Size) -> Any:
        def symbol(name: str) -> Any:
            original = self.scope.originals.get(name)
            return original if isinstance(original, sp.Symbol) else sp.Symbol(name, integer=True, positive=True)

        return sp.Add(*(sp.Mul(k, *map(symbol, factors)) for factors, k in size.parts))

    def term(self, term: Term) -> Any:
        if term not in self.done:
            value = self._value(term)
            self.done[term] = sp.Trace(value) if term.is_scalar and value.is_Matrix else value
        return self.done[term]

    def _value(self, term: Term) -> Any:
        if term.op is Op.NAMED:
            return self.term(term.args[0])
        if term.op is Op.APPLIED:
            raise InputError(f"the undefined function {term.data.name} has no SymPy form; state this as a string")
        if term.op in _PLAIN:
            return _PLAIN[term.op](*map(self.term, term.args))
        if isinstance(term.op, ops.Operator):
            return self._applied(term.op, term.args)
        return self._compound(term) if term.args else self._leaf(term)

    def _applied(self, record: ops.Operator, args: tuple[Term, ...]) -> Any:
        """SymPy's own class if it has one, which takes no number for a matrix."""
        if record in ops.NORMS:
            return symbolic.Norm(self.term(args[0]), ops.NORMS[record])
        if own := getattr(sp, record.written.sympy, None):
            if any(arg.is_scalar for arg in args) and (meaning := record.means(*args)):
                return self.term(meaning)
            return own(*(self.term(arg) if record.takes_numbers else _as_expression(self.term(arg)) for arg in args))
        made = getattr(symbolic, record.written.sympy, None) or partial(symbolic.Applied, record.written.word)
        return made(*map(self.term, args))

    def _leaf(self, term: Term) -> Any:
        shape = [self.size(size) for size in term.shape]
        match term.op:
            case Op.NUMBER:
                return sp.Rational(term.data.numerator, term.data.denominator)
            case Op.SIZE:
                return self.size(term.data)
            case Op.SYMBOL:
                return self._symbol(term, shape)
            case _ if term.is_scalar:
                return sp.Integer(term.op is not Op.ZERO)
            case Op.IDENTITY:
                return sp.Identity(shape[0])
            case Op.UNIT:
                return sp.MatrixSlice(sp.Identity(shape[0]), (0, shape[0]), (_index(term), _index(term) + 1))
        return (sp.ZeroMatrix if term.op is Op.ZERO else sp.OneMatrix)(*shape)

    def _symbol(self, term: Term, shape: list[Any]) -> Any:
        original = self.scope.originals.get(term.data)
        if original is not None and list(symbolic.shape_of(original)) == shape:
            return original
        if not term.is_scalar:
            return sp.MatrixSymbol(term.data, *shape)
        said = [
            name
            for name, fact in (("positive", positive), ("nonnegative", nonnegative))
            if fact(term) in self.scope.facts
        ]
        return sp.Symbol(term.data, **dict.fromkeys(said or ["real"], True))

    def _compound(self, term: Term) -> Any:
        if term.op is Op.MUL:
            factors = build.group_scalars(term.args)
            long = [self.term(factor) for factor in factors if not factor.is_scalar]
            scalar = sp.Mul(*(self.term(factor) for factor in factors if factor.is_scalar))
            matrix = reduce(operator.mul, long, sp.S.One)
            return scalar * (sp.Trace(matrix) if long and term.is_scalar else matrix)
        if term.op is Op.CONSTRAINT:
            return self.statement(Statement.from_constraint(term))
        first, *rest = (self.term(part) for part in term.args)
        match term.op:
            case Op.BLOCK:
                return self._block(term)
            case Op.DERIVATIVE:
                by = self.term(term.data(term.args[1])) if term.data else rest[0]
                return symbolic.Gradient(first, by, None if term.args[1] == term.args[2] else rest[1])
            case Op.OPTIMUM:
                return symbolic.optimum(term.data, first, rest[0], rest[1:])
        return self._indexed(term, first, _index(term.args[1]), self.size(term.args[1].shape.rows))

    def _indexed(self, term: Term, inner: Any, index: Any, length: Any) -> Any:
        if term.op is Op.ENTRY and term.args[0].op is Op.ROW:
            matrix, row = term.args[0].args
            return MatrixElement(self.term(matrix), _index(row), index)
        if term.op is Op.ENTRY:
            return MatrixElement(_as_expression(inner), index, 0)
        if term.op is Op.ROW:
            return sp.Transpose(sp.MatrixSlice(_as_expression(inner), (index, index + 1), (0, inner.cols)))
        if not term.is_scalar:
            return symbolic.SumOver(inner, index, length)
        return (sp.Sum if term.op is Op.SUM else sp.Product)(inner, (index, 0, length - 1))

    def _block(self, term: Term) -> Any:
        if all(block.is_scalar for block in term.args):
            return sp.ImmutableMatrix([list(map(self.term, row)) for row in build.block_rows(term)])
        return sp.BlockMatrix([[_as_expression(self.term(each)) for each in row] for row in build.block_rows(term)])


def _index(unit: Term) -> Any:
    if isinstance(unit.data, Size):
        return (
            sum(k * sp.Mul(*(sp.Symbol(n, integer=True, positive=True) for n in names)) for names, k in unit.data.parts)
            - 1
        )
    return sp.Symbol(unit.data, integer=True)


def _as_expression(value: Any) -> Any:
    return value if value.is_Matrix else value * sp.Identity(1)
