"""Rational functions of exponentials, such as the logistic function: clear the denominators, and relate the rest."""

from itertools import permutations

from derive import operators as ops
from derive.kernel.letters import sole_letter, value_of
from derive.kernel.normal_form import Fact, FactKind
from derive.kernel.polynomial import Letter, Monomial, Polynomial, total
from derive.operators import inverses, logarithms
from derive.prover.search.inferences import Combined, Inference, Row
from derive.prover.search.monomials import atoms_of, sign_parts
from derive.prover.tactics.workspace import Workspace
from derive.rules import definiteness

_MOST_TERMS = 400


def relate_exponentials(space: Workspace) -> None:
    """eᵃ = eᵇeᵃ⁻ᵇ where that leaves less, eᵃe⁻ᵃ = 1, and log(1 + eᵃ) = a + log(1 + e⁻ᵃ)."""
    exponents = [letter.args[0] for letter in space.stated(ops.exp)]
    for a, other in permutations(exponents, 2):
        for b in (other, -other):
            if a == b:
                space.learn(space.use(logarithms.EXP_SUM, a=a, b=-a))
            elif _extent(a - b) + _extent(b) == _extent(a):
                space.learn(space.use(logarithms.EXP_SUM, a=b, b=a - b))
                space.learn(space.use(logarithms.EXP_SUM, a=b, b=-b) if b != other else None)
    for letter in (letter for letter in space.stated(ops.log) if len(letter.args[0]) > 1):
        for inner in (x for x in letter.args[0].letters if x.op is ops.exp and -x.args[0] in exponents):
            if inner.args[0].key < (-inner.args[0]).key:
                reciprocal = space.algebra.apply(ops.exp, -inner.args[0])
                space.learn(space.use(logarithms.LOG_PRODUCT, a=letter.args[0], b=reciprocal))


def describe_exponential(space: Workspace, letter: Letter) -> None:
    """exp(b + log t) = eᵇt, and exp(b − log t) t = eᵇ."""
    (exponent,) = letter.args
    for inner in (x for x in exponent.letters if x.op is ops.log):
        if weight := exponent.terms.get((part := value_of(inner)).lead):
            rest = exponent - part if weight > 0 else exponent
            if not -1 < weight < 1 and (undone := space.use(logarithms.EXP_LOG, a=inner.args[0])):
                space.learn(undone)
                space.learn(space.use(logarithms.EXP_SUM, a=rest, b=part) if rest else None)
            return


def bound_logarithms(space: Workspace) -> None:
    """log(1 + eᵃ) is at least 0 and at least a."""
    for (argument,) in (letter.args for letter in space.stated(ops.log) if len(letter.args[0]) == 2):
        for monomial, coefficient in argument if any(letter.op is ops.exp for letter in argument.letters) else ():
            part = Polynomial.scalar(coefficient, monomial.atoms)
            space.learn(space.use(logarithms.LOG_INCREASING, a=argument, b=part))


def by_arguments(space: Workspace, fact: Fact) -> Inference | None:
    """log a > log b, from a > b."""
    if fact.kind is not FactKind.DEFINITE or len(fact.value) != 2:
        return None
    logs = [x.args[0] for x in map(sole_letter, sign_parts(fact.value)) if x is not None and x.op is ops.log]
    return space.use(logarithms.LOG_STRICTLY_INCREASING, a=logs[0], b=logs[1]) if len(logs) == 2 else None


def _extent(value: Polynomial) -> float:
    return sum(abs(float(coefficient)) for _, coefficient in value)


def by_fractions(space: Workspace, fact: Fact) -> Inference | None:
    """With r = 1/D at most to the power k, the value is rᵏ times one that is free of r."""
    value = fact.value
    letters = [atom.word[0] for atom in atoms_of(value) if atom.word[0].op is ops.pinv and atom.word[0].shape.is_scalar]
    if len(value) > _MOST_TERMS or not any(map(_holds_an_exponential, letters)):
        return None
    letter = max(letters, key=lambda each: each.weight)
    (denominator,), r = letter.args, value_of(letter)
    if not (cancels := space.use(inverses.LEFT_INVERSE, X=denominator)):
        return None
    algebra, (atom,) = space.algebra, r.lead.atoms
    k = max(monomial.atoms.count(atom) for monomial in value.terms)
    by_power = [
        Polynomial(value.shape, [(_without(m, atom), c) for m, c in value if m.atoms.count(atom) == j])
        for j in range(k + 1)
    ]
    cleared = total(value.shape, (algebra.product(part, *[denominator] * (k - j)) for j, part in enumerate(by_power)))
    # rʲ − Dᵏ⁻ʲrᵏ = −(rD − 1) rʲ Σᵢ (rD)ⁱ
    series = (algebra.product(-by_power[j], *[r] * (j + i), *[denominator] * i) for j in range(k) for i in range(k - j))
    scale, row = algebra.product(*[r] * k), Row(cancels, total(value.shape, series))
    if fact.kind is FactKind.ZERO:
        step = space.show(fact.kind, cleared)
        return step and Combined(fact, [Row(step, scale), row])
    rule = definiteness.MULTIPLE[fact.kind is FactKind.DEFINITE]
    step = space.use(rule, a=scale, A=cleared) or space.use(rule, a=-scale, A=-cleared)
    return step and Combined(fact, [row], step)


def _holds_an_exponential(letter: Letter) -> bool:
    return letter.op is ops.exp or any(_holds_an_exponential(inner) for arg in letter.args for inner in arg.letters)


def _without(monomial: Monomial, atom: object) -> Monomial:
    return Monomial.of(monomial.word, [each for each in monomial.atoms if each != atom])
