"""Relations of logarithms, exponentials, powers, absolute values and norms."""

from collections import Counter
from fractions import Fraction
from itertools import combinations
from math import isqrt

from derive import operators as ops
from derive.kernel.letters import sole_letter, value_of
from derive.kernel.normal_form import FactKind
from derive.kernel.polynomial import Letter, Polynomial
from derive.kernel.renaming import is_bound
from derive.operators import absolute_values, logarithms, norms, powers
from derive.operators.kronecker_products import KRONECKER_POWER, kron
from derive.prover.search.factoring import factors
from derive.prover.search.monomials import atoms_of, coefficient_of, ratio, right_factors, single
from derive.prover.tactics.workspace import Workspace
from derive.rules import definiteness
from derive.terms import Op, Size, build
from derive.terms.existence import is_count

HALF = Polynomial.scalar(Fraction(1, 2))
_MINUS_ONE = Polynomial.scalar(-1)
_LARGEST_PRIME = 1000


def reduce_arguments(space: Workspace, letter: Letter) -> None:
    if (args := tuple(map(space.reduce, letter.args))) != letter.args:
        space.learn(space.congruent(letter, *args))


def _two_factors(space: Workspace, value: Polynomial) -> dict[str, Polynomial] | None:
    head, *rest = factors(value)
    return {"a": head, "b": space.algebra.product(*rest)} if rest else None


def describe_logarithm(space: Workspace, letter: Letter) -> None:
    (value,) = letter.args
    if (number := value.constant) is not None and number < 0:
        space.learn(space.use(logarithms.LOG_SIGN, a=value))
    elif number and number.denominator > 1:
        space.learn(space.use(logarithms.LOG_PRODUCT, a=value, b=Polynomial.scalar(number.denominator)))
    elif number and (prime := next((p for p in range(2, _LARGEST_PRIME) if p < number and number % p == 0), 0)):
        space.learn(space.use(logarithms.LOG_PRODUCT, a=Polynomial.scalar(prime), b=value * Fraction(1, prime)))
    elif parts := _two_factors(space, value):
        space.learn(space.use(logarithms.LOG_PRODUCT, **parts))
    elif reciprocals := [x for atom in atoms_of(value) if (x := atom.word[0]).op is ops.pinv and x.shape.is_scalar]:
        space.learn(space.use(logarithms.LOG_PRODUCT, a=value, b=reciprocals[0].args[0]))


def describe_power(space: Workspace, letter: Letter) -> None:
    base, exponent = letter.args
    if (k := as_size(exponent)) and k.is_positive:
        _describe_whole_power(space, letter, k)
    if exponent == HALF:
        space.learn(space.use(powers.ROOT_SQUARED, A=base))
        if (simpler := _root(space, base)) != value_of(letter):
            space.learn(space.use(powers.ROOT_UNIQUE, A=value_of(letter), B=simpler))
    elif exponent.constant == Fraction(1, 3) and base.is_scalar:
        space.learn(space.use(powers.CUBE_ROOT[0], a=base))
        for root in (part * sign for part in factors(base) for sign in (1, -1) if part * part * part * sign == base):
            space.learn(space.use(powers.CUBE_ROOT[1], a=root))
    elif (size := as_size(exponent)) and size.constant:
        # Step towards the exponent without a constant: from k + 1 down to k, or from k − 1 up to k.
        lower = size - 1 if size.constant > 0 else size
        for rule in powers.NEXT_POWER if is_count(build.size(lower)) else ():
            space.learn(space.use(rule, A=base, k=lower + 1))
    elif size and size.is_positive and not size.name:
        (names, multiple), *others = size.multiples
        if others:
            space.learn(space.use(powers.SUM_POWER, A=base, j=size - Size.total(others), k=Size.total(others)))
        else:
            rest = Size.total([(names[1:], multiple)])
            space.learn(space.use(powers.PRODUCT_POWER, A=base, j=Size.of(names[0]), k=rest))


def _describe_whole_power(space: Workspace, letter: Letter, k: Size) -> None:
    base, exponent = letter.args
    with space.limited(1):
        for rule in (*powers.POWER_SIGN, powers.POWER_INVERTIBLE):
            space.use(rule, A=base, k=k)
        if all(multiple % 2 == 0 for _, multiple in k.parts):
            half, unit = space.algebra.power(base, exponent * HALF), Polynomial.identity(base.shape.rows)
            space.restate(space.use(definiteness.GRAM.weak, X=half, G=unit), value_of(letter))
    if base.is_scalar or not k.name:
        return
    if (inner := sole_letter(base)) is not None and inner.op is kron and inner.args[0].shape.is_square:
        space.learn(space.use(KRONECKER_POWER, G=inner.args[0], A=inner.args[1], k=k))
    if space.goal.is_scalar and (factor := ratio(space.reduce(base * base), space.reduce(base))):
        # Induction on a claim about a trace would suppose too little of the power.
        space.learn(space.use(powers.POWER_OF_MULTIPLE, A=base, a=Polynomial.scalar(factor), k=k))
    passing = dict.fromkeys([base, *map(value_of, space.stated(Op.SYMBOL))])
    for other in (x.args[0] for x in space.letters(ops.power) if x.args[1] == exponent):
        for between in (x for x in passing if x.shape == (base.shape.rows, other.shape.rows) and not x.is_scalar):
            space.learn(space.use(powers.POWER_EXCHANGE, G=base, X=between, A=other, k=k))
        for left, right in (
            pair for pair in right_factors(base) if other != base and pair[1] * pair[0] in (other, other.T)
        ):
            space.learn(space.use(powers.POWER_CYCLIC, X=left, V=right, k=k))


def as_size(exponent: Polynomial) -> Size | None:
    if any(c.denominator > 1 for _, c in exponent) or any(x.op is not Op.SIZE for x in exponent.letters):
        return None
    return Size.total((tuple(x.data for x in m.letters()), int(c)) for m, c in exponent)


def _root(space: Workspace, value: Polynomial) -> Polynomial:
    """A guess at the root of the value, in the roots of its factors."""
    algebra = space.algebra
    if (letter := sole_letter(value)) is not None and letter.op is ops.pinv:
        return algebra.pinv(algebra.power(letter.args[0], HALF))
    if (number := value.constant) is not None and number > 0:
        whole = number.numerator * number.denominator
        square = max(k for k in (*range(1, _LARGEST_PRIME), isqrt(whole)) if whole % (k * k) == 0)
        rest = algebra.power(Polynomial.scalar(whole // square**2), HALF)
        return rest * Fraction(square, number.denominator) * Polynomial.identity(value.shape.rows)
    if value.is_scalar:
        roots = [Polynomial.scalar()]
        for factor, times in Counter(factors(value)).items():
            roots += [algebra.apply(ops.absolute, factor)] * (times // 2) + [algebra.power(factor, HALF)] * (times % 2)
        return algebra.product(*roots)
    scalar, rest = value.split()
    word = rest.lead.word
    if len(rest) == 1 and word and word == word[: len(word) // 2] * 2:
        return algebra.power(scalar, HALF) * Polynomial.spelled(word[: len(word) // 2])
    return algebra.power(scalar, HALF) * algebra.power(rest, HALF)


def describe_absolute(space: Workspace, letter: Letter) -> None:
    """Of |a| and of sign a."""
    (value,) = letter.args
    is_sign = letter.op is ops.sign
    of_positive, of_product = (
        (absolute_values.SIGN_POSITIVE, absolute_values.SIGN_PRODUCT)
        if is_sign
        else (absolute_values.ABS_POSITIVE, absolute_values.ABS_PRODUCT)
    )
    if space.learn(space.use(of_positive, a=value)):
        return
    if space.learn(space.use(of_positive, a=-value)):
        space.learn(space.use(of_product, a=_MINUS_ONE, b=value))
    elif parts := _two_factors(space, value):
        space.learn(space.use(of_product, **parts))
    else:
        space.learn(space.use(absolute_values.SIGN_ABS if is_sign else absolute_values.ABS_SQUARED, a=value))
        if (inner := sole_letter(value)) is not None and inner.op is ops.pinv:
            space.learn(space.use(of_product, a=value, b=inner.args[0]))


def describe_norm(space: Workspace, letter: Letter) -> None:
    (value,) = letter.args
    scalar, rest = value.split_with_sign()
    if scalar.constant != 1:
        space.learn(space.use(norms.NORM_MULTIPLE[letter.op], a=scalar, u=rest, X=rest))
    elif letter.op is ops.one_norm:
        _describe_l1(space, value)


def _describe_l1(space: Workspace, vector: Polynomial) -> None:
    units = [monomial.word for monomial in vector.terms if monomial.length == 1 and monomial.word[0].op is Op.UNIT]
    if units:
        unit, step = Polynomial.spelled(units[0]), coefficient_of(units[0], vector)
        space.learn(space.use(norms.L1_STEP, u=vector - step * unit, a=step, i=unit))
    elif any(is_bound(unit) for unit in space.stated(Op.UNIT)):
        space.learn(space.use(norms.L1_SUM, u=vector))


def merge_exponentials(space: Workspace, value: Polynomial) -> None:
    for monomial in value.terms:
        exponents = [atom.word[0].args[0] for atom in monomial.atoms if atom.word[0].op is ops.exp]
        for left, right in combinations(exponents, 2):
            space.learn(space.use(logarithms.EXP_SUM, a=left, b=right))
    for letter in space.stated(ops.exp) if len(space.letters(ops.exp)) > 1 else ():
        space.learn(space.use(logarithms.EXP_SUM, a=letter.args[0], b=-letter.args[0]))


def take_logarithms(space: Workspace) -> None:
    """An equation between products says something about the logarithms of their factors."""
    for step, lead in list(space.equations.equations.values()) if space.letters(ops.log) else ():
        if step.value.is_scalar and any(letter.op in (ops.det, ops.power, ops.exp) for letter in lead.letters()):
            product = single(lead, step.value.shape)
            if not any(letter.op is ops.log for letter in step.value.letters):
                space.learn(space.restate(space.show(FactKind.INJECTIVE, product - step.value), product))
                space.meet(space.algebra.apply(ops.log, product))
