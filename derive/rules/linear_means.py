"""What holds of a mean whatever the distribution: it is linear, and what is fixed comes out of it.

Each moment becomes a polynomial in the closed forms of `Noise`, and in the means of products that have none.
"""

from collections.abc import Sequence
from contextlib import suppress
from itertools import product
from typing import NamedTuple

from derive import operators as ops
from derive.rules.moments import MAX_DEGREE, UnknownMoment
from derive.rules.noise import Noise
from derive.terms import Op, Term
from derive.terms import build as b
from derive.terms.binding import bound_by, free_symbols
from derive.terms.chance import conditions_of, given, operand_of, varying
from derive.terms.existence import constant_value
from derive.terms.linearity import linear_in


def moment(noise: Noise, term: Term) -> Term:
    """Of an expectation or a covariance."""
    operands, conditions = [*map(operand_of, term.args)], conditions_of(term.args[0])
    if not noise.laws or any(conditions_of(each) != conditions for each in term.args):
        raise UnknownMoment
    mean = _Mean(noise, conditions)
    if term.op is Op.EXPECTATION:
        return mean(*operands)
    left, right = operands
    with suppress(UnknownMoment):
        return noise.covariance(left, right, conditions)
    return b.sub(mean(b.mul(left, b.transpose(right))), b.mul(mean(left), b.transpose(mean(right))))


class _Product(NamedTuple):
    scalars: tuple[Term, ...] = ()
    word: tuple[Term, ...] = ()


class _Mean:
    def __init__(self, noise: Noise, conditions: Sequence[Term]) -> None:
        self.noise, self.conditions = noise, conditions
        self.random = noise.random - {*conditions}

    def varies(self, term: Term) -> bool:
        return term not in self.conditions and not self.random.isdisjoint(varying(term))

    def __call__(self, term: Term) -> Term:
        if not self.varies(term):
            return term
        with suppress(UnknownMoment):
            return self.noise.expectation(term, self.conditions)
        return b.add(*map(self._of_product, self._products(term)))

    def _products(self, term: Term) -> list[_Product]:
        """The term multiplied out, as far as it is random."""
        match term if self.varies(term) else None:
            case Term(Op.ADD, parts):
                return [each for part in parts for each in self._products(part)]
            case Term(Op.NEG, [value]):
                return self._products(b.mul(b.number(-1), value))
            case Term(Op.DIV, [above, below]):
                return self._products(b.mul(ops.inverse(below), above))
            case Term(Op.TRANSPOSE, [value]):
                return [_Product(scalars, _flipped(word)) for scalars, word in self._products(value)]
            case Term(ops.power, [Term(ops.norm, [value]), k]) if constant_value(k) == 2:
                square = b.mul(b.transpose(value), value)
                return self._products(square if square.is_scalar else ops.trace(square))
            case Term(ops.power, [base, k]) if constant_value(k) in range(1, MAX_DEGREE + 1):
                return self._products(b.mul(*[base] * int(constant_value(k) or 0)))
            case Term(Op.MUL, factors):
                choices = product(*map(self._products, b.group_scalars(factors)))
                return [_multiplied(chosen, is_scalar=term.is_scalar) for chosen in choices]
        return [_Product((term,)) if term.is_scalar else _Product(word=(term,))]

    def _of_product(self, whole: _Product) -> Term:
        outside = [each for each in whole.scalars if not self.varies(each)]
        scalars, word = sorted(filter(self.varies, whole.scalars), key=repr), whole.word
        if len(scalars) == 1 and scalars[0].op is Op.MUL and not word:
            scalars, word = [], scalars[0].args
        places = [k for k, letter in enumerate(word) if self.varies(letter)]
        first, last = (places[0], places[-1] + 1) if places else (0, 0)
        inside = self._of_core(scalars, word[first:last]) if scalars or places else b.number(1)
        return b.mul(*outside, b.mul(*word[:first], inside, *word[last:]))

    def _of_core(self, scalars: list[Term], word: tuple[Term, ...]) -> Term:
        """Of a product that starts and ends with what is random. It and its transpose get one mean."""
        if _order(_flipped(word)) < _order(word):
            return b.transpose(self._of_core(scalars, _flipped(word)))
        factors = [*scalars, *word]
        core = b.mul(*factors)
        with suppress(UnknownMoment):
            return self.noise.expectation(core, self.conditions)
        moving = [k for k, arg in enumerate(core.args) if self.varies(arg)]
        captures = any(index in free_symbols(each) for index in bound_by(core) for each in self.conditions)
        if len(moving) == 1 and moving[0] in linear_in(core) and not captures:
            return core.with_args(*(self(arg) if k in moving else arg for k, arg in enumerate(core.args)))
        if simpler := self._by_iterating(factors):
            return self(simpler)
        for cut in () if self.conditions else range(1, len(factors)):
            ours, theirs = b.mul(*factors[:cut]), b.mul(*factors[cut:])
            if self._are_independent(ours, theirs):
                return b.mul(self(ours), self(theirs))
        return b.expectation(given(core, self.conditions))

    def _by_iterating(self, factors: list[Term]) -> Term | None:
        """E[g(y) E[u | y]] = E[g(y) u]. Where g(y) is that conditional mean itself, it is used from right to left."""
        inside = [each.args[0] if each.op is Op.TRANSPOSE else each for each in factors]
        means = {k: each.args[0] for k, each in enumerate(inside) if each.op is Op.EXPECTATION and self.varies(each)}
        if len(means) != 1:
            return None
        ((place, argument),) = means.items()
        if not {*self.conditions} <= {*conditions_of(argument)}:
            return None
        finer = _Mean(self.noise, conditions_of(argument))
        match [k for k, each in enumerate(factors) if k != place and finer.varies(each)]:
            case []:
                value = operand_of(argument)
                value = value if inside[place] == factors[place] else b.transpose(value)
            case [place] if factors[place] in (operand := operand_of(argument), b.transpose(operand)):
                value = b.expectation(argument)
                value = value if factors[place] == operand else b.transpose(value)
            case _:
                return None
        return b.mul(*factors[:place], value, *factors[place + 1 :])

    def _are_independent(self, *terms: Term) -> bool:
        ours, theirs = (self.random & varying(term) for term in terms)
        both = sorted(ours | theirs, key=repr)
        return ours.isdisjoint(theirs) and all(map(self.noise.is_a_source, both)) and self.noise.are_independent(both)


def _flipped(word: tuple[Term, ...]) -> tuple[Term, ...]:
    return tuple(each.args[0] if each.op is Op.TRANSPOSE else b.transpose(each) for each in reversed(word))


def _order(word: tuple[Term, ...]) -> tuple[int, str]:
    return sum(each.op is Op.TRANSPOSE for each in word), repr(word)


def _multiplied(factors: Sequence[_Product], *, is_scalar: bool) -> _Product:
    scalars, word = (tuple(part for factor in factors for part in factor[k]) for k in (0, 1))
    return _Product((*scalars, b.mul(*word))) if is_scalar and word else _Product(scalars, word)
