"""The same formula in a form that does not overflow, underflow or cancel in its exponentials.

Exponentials, determinants, long products and powers leave the range of float64 long before the formulas that hold them
do. Each is written as m·eˢ with a moderate m, and the shifts s are added, compared and subtracted in its place.
The result is only for printing: a node's `data` may name the function that stands in for its operator.
"""

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

from derive import operators as ops
from derive.codegen.entries import with_entries_in_view
from derive.optimise.algebra.expander import Expander, whole_exponent
from derive.prover.products import Scale, Sum
from derive.terms import SCALAR, AnyOp, Op, Term, build
from derive.terms.binding import unfold
from derive.terms.existence import constant_value, is_count

_ZERO, _ONE = build.number(0), build.number(1)
_PASSING = (Op.NAMED, Op.NEG, Op.MUL, Op.ADD, Op.SUM, Op.DIV, Op.TRANSPOSE, ops.absolute)


class Shifted(NamedTuple):
    """mantissa · exp(shift)"""

    mantissa: Term
    shift: Term = _ZERO

    def at(self, shift: Term) -> Term:
        """The value over exp(shift)."""
        exponent = _minus(self.shift, shift)
        return self.mantissa if exponent == _ZERO else _times(ops.exp(exponent), self.mantissa)


def has_stand_in(term: Term) -> bool:
    return any(node.data for node in term.walk() if node.op in (ops.log, ops.exp, ops.larger, Op.SUM, ops.det, Op.ADD))


class Stabiliser:
    def __init__(self, is_known_positive: Callable[[Term], bool]) -> None:
        self.is_known_positive = is_known_positive

    def is_positive(self, term: Term) -> bool:
        """Whether its form shows it."""
        match term:
            case Term(Op.NUMBER, _, value):
                return value > 0
            case Term(ops.exp | Op.PI):
                return True
            case Term(Op.SIZE):
                return is_count(term) and term.data.constant >= 0
            case Term(Op.NAMED | Op.SUM | Op.PRODUCT | ops.power | ops.inverse, [inner, *_]):
                return term.is_scalar and self.is_positive(inner)
            case Term(Op.ADD, parts):
                return any(map(self.is_positive, parts)) and self.is_nonnegative(term)
            case Term(Op.MUL | Op.DIV, parts):
                return all(part.is_scalar and self.is_positive(part) for part in parts)
        return term.is_scalar and term.op in (Op.SYMBOL, Op.ENTRY) and self.is_known_positive(term)

    def is_nonnegative(self, term: Term) -> bool:
        if term.op in (Op.ADD, Op.MUL, Op.DIV, Op.SUM, Op.NAMED) and term.is_scalar:
            return all(map(self.is_nonnegative, term.args[:1] if term.op in (Op.SUM, Op.NAMED) else term.args))
        is_even = term.op is ops.power and term.is_scalar and (whole_exponent(term) or 1) % 2 == 0
        return is_even or term.op in (*ops.NORMS, ops.absolute) or self.is_positive(term)

    def is_far(self, term: Term) -> bool:
        """Whether it can leave the range on ordinary data."""
        if term.op is ops.power and term.is_scalar and constant_value(term.args[1]) is None:
            return self.is_positive(term.args[0]) or not is_count(term.args[1])
        if term.op in _PASSING or (term.op in (ops.power, ops.inverse) and term.is_scalar):
            return any(map(self.is_far, term.args[:1] if term.op is Op.NAMED else term.args))
        return term.op in (ops.exp, Op.PRODUCT) or (term.op is ops.det and not term.args[0].is_scalar)

    def stable(self, term: Term) -> Term:
        term = with_entries_in_view(term)
        term = self._over_one_divisor(term)
        if term.op is ops.log and self.is_far(term.args[0]):
            return self._logarithm(term.args[0])
        if term.op is ops.log and _ONE in (parts := list(_summands(term.args[0]))):
            parts.remove(_ONE)
            return _standing(ops.log, "np.log1p", self.stable(build.add(*parts)))
        if self.is_far(term) and (term.op is ops.det or self._may_return_to_range(term)):
            return self.shifted(term).at(_ZERO)
        return term.with_args(*map(self.stable, term.args)) if term.args else term

    def sign_of(self, term: Term) -> Term:
        """A term with the same sign."""
        return self.shifted(term).mantissa

    def _may_return_to_range(self, term: Term) -> bool:
        match term:
            case Term(Op.MUL, factors):
                return sum(map(self.is_far, factors)) > 1
            case Term(Op.DIV, [_, inner]) | Term(ops.inverse | ops.power, [inner, *_]):
                return self.is_far(inner)
        return self._exponents_of_difference(term) is not None

    def shifted(self, term: Term) -> Shifted:
        if not self.is_far(term := self._over_one_divisor(term)):
            return Shifted(self.stable(term))
        if exponents := self._exponents_of_difference(term):
            # One of the two shares is 0. Unlike a form with a sign, this has the right derivative where both are.
            gaps = _minus(*exponents), _minus(*exponents[::-1])
            first, second = (_standing(ops.exp, "np.expm1", build.neg(ops.larger(_ZERO, gap))) for gap in gaps)
            return Shifted(build.sub(second, first), ops.larger(*exponents))
        match term:
            case Term(ops.exp, [exponent]):
                return Shifted(_ONE, self.stable(exponent))
            case Term(ops.det, [square]):
                return Shifted(*(_standing(ops.det, part, self.stable(square)) for part in ("sign", "logarithm")))
            case Term(ops.power, [base, exponent]) if constant_value(exponent) is None:
                return Shifted(_ONE, _times(self.stable(exponent), self._logarithm(base)))
            case Term(Op.NAMED, [body, *_]):
                return self.shifted(body)
            case Term(Op.MUL, factors):
                parts = list(map(self.shifted, build.group_scalars(factors)))
                return Shifted(_times(*(part.mantissa for part in parts)), _plus(*(part.shift for part in parts)))
            case Term(Op.ADD, summands):
                parts = list(map(self.shifted, summands))
                top = reduce(ops.larger, dict.fromkeys(part.shift for part in parts))
                return Shifted(build.add(*(part.at(top) for part in parts)), top)
        first, *others = term.args
        mantissa, shift = inner = self.shifted(first)
        match term.op:
            case Op.SUM:
                top = _standing(Op.SUM, "np.max", shift, *others)
                return Shifted(build.summation(inner.at(top), *others), top)
            case Op.PRODUCT:
                size = _plus(shift, _standing(ops.log, "log_size", mantissa))
                return Shifted(build.product(ops.sign(mantissa), *others), build.summation(size, *others))
            case Op.DIV:
                below = self.shifted(*others)
                return Shifted(
                    mantissa if below.mantissa == _ONE else build.div(mantissa, below.mantissa),
                    _minus(shift, below.shift),
                )
            case ops.inverse | ops.power:
                shift = _times(*others, shift) if others else _minus(_ZERO, shift)
        return Shifted(term.with_args(mantissa, *others), shift)

    def _exponents_of_difference(self, term: Term) -> tuple[Term, Term] | None:
        """a and b in eᵃ − eᵇ, where 1 is e⁰."""
        parts = sorted(_summands(term), key=lambda part: part.op is Op.NEG)
        if [part.op is Op.NEG for part in parts] != [False, True]:
            return None
        a, b = (ops.exp(_ZERO) if side == _ONE else side for side in (parts[0], parts[1].args[0]))
        return (self.stable(a.args[0]), self.stable(b.args[0])) if a.op is b.op is ops.exp else None

    def _logarithm(self, term: Term) -> Term:
        """log |term|, for a term that is not 0."""
        term, log = self._over_one_divisor(term), self._logarithm
        if not self.is_far(term):
            size = term if self.is_nonnegative(term) else ops.absolute(term)
            return _ZERO if term == _ONE else self.stable(ops.log(size))
        if exponents := self._exponents_of_difference(term):
            gap = ops.absolute(_minus(*exponents))
            return _plus(ops.larger(*exponents), _standing(ops.log, "log_complement", gap))
        match term:
            case Term(Op.NAMED | Op.NEG | ops.absolute, [inner, *_]):
                return log(inner)
            case Term(Op.MUL, factors) if all(factor.is_scalar for factor in factors):
                return _plus(*map(log, factors))
            case Term(Op.DIV, [above, Term(Op.ADD, summands) as below]) if self.is_positive(below):
                return _minus(_ZERO, _log_of_sum([_minus(log(part), log(above)) for part in summands]))
            case Term(Op.DIV, [above, below]):
                return _minus(log(above), log(below))
            case Term(ops.inverse, [below]):
                return _minus(_ZERO, log(below))
            case Term(ops.power, [base, exponent]):
                return _times(self.stable(exponent), log(base))
            case Term(Op.PRODUCT, [factor, index]):
                return build.summation(log(factor), index)
            case Term(Op.ADD, summands) if self.is_positive(term):
                return _log_of_sum(list(map(log, summands)))
        mantissa, shift = self.shifted(term)
        size = mantissa if self.is_positive(term) else ops.absolute(mantissa)
        return shift if term.op in (ops.exp, ops.det) else _plus(shift, ops.log(size))

    def _over_one_divisor(self, term: Term) -> Term:
        """1 − 1/(1 + eᶻ) cancels, and eᶻ/(1 + eᶻ) does not. The sum is replaced if some of it cancels on paper."""
        if not (term.op is Op.ADD and term.is_scalar and self.is_far(term)):
            return term
        algebra = Expander(())

        def expanded(value: Term) -> Sum:
            return algebra.expand(value, lambda node: node.op is Op.ADD and self.is_far(node))

        products, divisor = expanded(unfold(term)).products, dict[Term, int]()
        for atom, k in (power for product in products for power in product.scale.powers):
            if k < 0 and atom.op is Op.ADD and self.is_far(atom):
                divisor[atom] = max(-k, divisor.get(atom, 0))
        below = Scale(powers=tuple(divisor.items()))
        if not 0 < sum(divisor.values()) <= 4:
            return term
        above = sum((expanded((product.scale * below).term()) for product in products), Sum(SCALAR))
        return build.div(above.term(), below.term()) if len(above.products) < len(term.args) else term


def _standing(op: AnyOp, function: str, *arguments: Term) -> Term:
    return Term(op, arguments, SCALAR, function)


def _log_of_sum(logarithms: list[Term]) -> Term:
    return reduce(lambda a, b: _standing(ops.larger, "np.logaddexp", a, b), logarithms)


def _summands(term: Term) -> tuple[Term, ...]:
    return term.args if term.op is Op.ADD else ()


def _plus(*parts: Term) -> Term:
    """Shifts are meant to cancel, so their sum is marked."""
    first, *rest = [part for part in parts if part != _ZERO] or [_ZERO]
    return _standing(Op.ADD, "shifts", first, *rest) if rest else first


def _minus(left: Term, right: Term) -> Term:
    negated = right.args[0] if right.op is Op.NEG else right if right == _ZERO else build.neg(right)
    return _ZERO if left == right else _plus(left, negated)


def _times(*factors: Term) -> Term:
    return build.mul(*([factor for factor in factors if factor != _ONE] or [_ONE]))
