"""Polynomials and steps as terms again, for people to read. Nothing rests on this."""

from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction
from itertools import groupby

from derive import operators as ops
from derive.kernel.algebra import Algebra
from derive.kernel.inference import instance
from derive.kernel.letters import OutOfBudget, value_of
from derive.kernel.normal_form import Fact, FactKind, NoNormalForm, Normaliser
from derive.kernel.polynomial import Atom, Letter, Monomial, Polynomial, Rational, Word, flip
from derive.operators import full_column_rank
from derive.operators.eigenvalues import largest_eigenvalue, smallest_eigenvalue
from derive.prover.search.inferences import Applied
from derive.prover.search.monomials import is_open, sign_parts
from derive.terms import Op, Relation, Shape, Statement, Term
from derive.terms import build as b
from derive.terms.binding import resize, substitute, transform
from derive.terms.term import Unknown

_RELATIONS = {
    FactKind.ZERO: Relation.EQUAL,
    FactKind.SEMIDEFINITE: Relation.AT_LEAST,
    FactKind.DEFINITE: Relation.GREATER,
}
_INDICES = "ijklm"


class Speller:
    """Prefers the spellings in which the values were written."""

    def __init__(self, algebra: Algebra, written: Iterable[Statement]) -> None:
        self.algebra, self.written = algebra, dict[Polynomial, Term]()
        reader = Normaliser(algebra)
        for side in (side for statement in written for side in statement.sides):
            with suppress(NoNormalForm, OutOfBudget):
                reader(side)
        for term, value in reader.known.items():
            if value.constant is None and (value not in self.written or term.op is Op.NAMED):
                self.written[value] = term

    def __call__(self, value: Polynomial) -> Term:
        return self.written.get(value) or self.expanded(value)

    def expanded(self, value: Polynomial) -> Term:
        ordered = sorted(value, key=lambda pair: (pair[1] < 0, -pair[0].length, pair[0]))
        parts = [self._monomial(monomial, coefficient, value.shape) for monomial, coefficient in ordered]
        return b.add(*parts) if parts else b.zero(value.shape)

    def fact(self, fact: Fact) -> Statement:
        if fact.kind is FactKind.INJECTIVE:
            return full_column_rank(self(fact.value))
        upright = min(fact.value, fact.value.T, key=lambda value: repr(self.expanded(value)).count("transpose"))
        left, right = sign_parts(upright)
        if not left and fact.kind is FactKind.ZERO:
            left, right = right, left
        return Statement(self.expanded(left), _RELATIONS[fact.kind], self.expanded(right))

    def conclusion(self, step: Applied) -> Statement:
        """The rule's conclusion at the step's values."""
        reader = instance(step.rule, self.algebra, step.values)
        values = {x: self(reader(x)) for x in step.rule.symbols}
        inverses = (node for node in step.rule.gives.walk() if node.op is ops.pinv)
        values |= {node: self(reader(node)) for node in inverses if reader(node) in self.written}
        sized = {resize(pattern, reader.sizes): value for pattern, value in values.items()}
        return step.rule.gives.map(lambda side: transform(substitute(resize(side, reader.sizes), sized), _tidy))

    def _monomial(self, monomial: Monomial, coefficient: Rational, shape: Shape) -> Term:
        size = abs(Fraction(coefficient))
        above = [b.number(size.numerator)] if size.numerator != 1 else []
        below = [b.number(size.denominator)] if size.denominator != 1 else []
        for atom, repeats in groupby(reversed(monomial.atoms)):
            is_below = atom.word[0].op is ops.pinv and atom.word[0].shape.is_scalar
            base, times = self(atom.word[0].args[0]) if is_below else self._atom(atom), len(list(repeats))
            (below if is_below else above).append(ops.power(base, times) if times > 1 else base)
        scalars = [b.div(b.mul(*above or [b.number(1)]), b.mul(*below))] if below else above
        word = self._word(monomial.word) or ([] if shape.is_scalar else [b.identity(shape.rows)])
        product = b.mul(*(scalars + word) or [b.number(1)])
        return b.neg(product) if coefficient < 0 else product

    def _atom(self, atom: Atom) -> Term:
        for *rest, unit in (atom.word, flip(atom.word)):
            if rest and unit.op is Op.UNIT and unit.is_column and all(x.op is not Op.UNIT for x in rest):
                return b.row(b.mul(*self._word(flip(tuple(rest)))), self._letter(unit))
        product = b.mul(*self._word(atom.word))
        return product if is_open(atom) or atom.word[0].shape.is_scalar else ops.trace(product)

    def _word(self, word: Word) -> list[Term]:
        def is_turned(letter: Letter) -> bool:
            return value_of(letter) not in self.written and (letter.is_transpose or value_of(letter.T) in self.written)

        return [b.transpose(self._letter(x.T)) if is_turned(x) else self._letter(x) for x in word]

    def _letter(self, letter: Letter) -> Term:
        if written := self.written.get(value_of(letter)):
            return written
        args = tuple(map(self, letter.args))
        match letter.op:
            case Op.SIZE:
                return b.size(letter.data)
            case Op.UNIT if str(letter.data).startswith("#"):
                return b.unit(_INDICES[int(letter.data[1:]) % len(_INDICES)], letter.shape.rows)
            case ops.pinv if letter.shape.is_square:
                return ops.inverse(args[0])
            case op if op is largest_eigenvalue and all(c < 0 for _, c in letter.args[0]):
                return b.neg(smallest_eigenvalue(self(-letter.args[0])))
            case Op.SUM:
                return b.summation(args[0], self._letter(letter.data))
            case Op.APPLIED:
                return _partial(Unknown(*letter.data), args)
            case Op.BLOCK:
                *halves, half = letter.data
                zeros = b.zero(Shape(halves[1 - half], halves[half]))
                return b.block([[zeros], [b.identity(halves[1])]] if half else [[b.identity(halves[0])], [zeros]])
        return letter.data if isinstance(letter.data, Term) else Term(letter.op, args, letter.shape, letter.data)


def _partial(function: Unknown, args: tuple[Term, ...]) -> Term:
    count = len(args) - 2 * len(function.by) - 2
    (row, column), *directions = zip(args[count::2], args[count + 1 :: 2], strict=True)
    along = (_tidy(b.mul(down, _tidy(b.transpose(across)))) for down, across in directions)
    whole = Term(Op.APPLIED, (*args[:count], *along), Shape(row.shape.rows, column.shape.rows), function)
    return _tidy(b.mul(_tidy(b.transpose(row)), whole, column))


def _tidy(term: Term) -> Term:
    """Without the factors I and 1, and the transposes and traces of scalars, that a rule's general form leaves."""
    match term:
        case Term(Op.MUL, factors):
            flat = [part for factor in factors for part in (factor.args if factor.op is Op.MUL else [factor])]
            kept = [factor for factor in flat if factor.op is not Op.IDENTITY and factor != b.number(1)]
            kept.sort(key=lambda factor: not factor.is_scalar)
            is_whole = (kept and not all(factor.is_scalar for factor in kept)) or term.is_scalar
            if len(kept) == 2 and kept[0] == kept[1] and kept[0].is_scalar and is_whole:
                return ops.power(kept[0], 2)
            if (
                len(factors) == 3
                and factors[1].op is Op.IDENTITY
                and factors[0] == b.transpose(factors[2])
                and term.is_scalar
            ):
                return ops.squared_norm(factors[2])
            return b.mul(*(kept if is_whole else [*kept, b.identity(term.shape.rows)]) or [b.number(1)])
        case Term(Op.ADD, parts):
            return b.add(*(inner for part in parts for inner in (part.args if part.op is Op.ADD else [part])))
        case Term(Op.IDENTITY) if term.is_scalar:
            return b.number(1)
        case Term(Op.TRANSPOSE | ops.trace | ops.det, [value]) if value.is_scalar:
            return value
        case Term(Op.TRANSPOSE, [Term(Op.IDENTITY) as value]) | Term(Op.TRANSPOSE, [Term(Op.TRANSPOSE, [value])]):
            return value
        case Term(ops.log, [Term(ops.absolute, [value])]):
            return ops.log(value)
    return term
