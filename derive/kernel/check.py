"""The check of a certificate. It only expands and compares."""

from collections.abc import Iterable
from dataclasses import InitVar, dataclass

from derive.kernel.algebra import FUNCTIONS, Algebra, value_of
from derive.kernel.certificate import (
    Absurd,
    Applied,
    Cases,
    Certificate,
    Combined,
    Congruent,
    Derived,
    Given,
    Reformulation,
    Rule,
    Sequent,
    Step,
    Summed,
    Supposed,
    in_order,
)
from derive.kernel.normal_form import Fact, Kind, Reader, symmetric_symbols
from derive.kernel.polynomial import Polynomial, total
from derive.kernel.sums import summed
from derive.terms import Op, Statement
from derive.terms.existence import mentions

_SEAL = object()


class Rejected(Exception):
    """The certificate does not prove the claim."""


@dataclass(frozen=True)
class Theorem:
    """The claim holds at all sizes, wherever the hypotheses do, if the rules are right."""

    claim: Statement
    hypotheses: frozenset[Statement]
    rules: tuple[Rule | Reformulation, ...]
    seal: InitVar[object]

    def __post_init__(self, seal: object) -> None:
        _require(seal is _SEAL, "only `check` makes theorems")


def check(claim: Statement, hypotheses: Iterable[Statement], certificate: Certificate) -> Theorem:
    rules: list[Rule | Reformulation] = []

    def used_by(sequent: Sequent, certificate: Certificate) -> frozenset[Statement]:
        if isinstance(certificate, Derived):
            steps = in_order(certificate.step)
            rules.extend(step.rule for step in steps if isinstance(step, Applied))
            return sequent.used | sequent.origins(_check_steps(sequent, certificate.algebra, steps))
        rules.append(certificate.rule)
        parts = certificate.rule.apply(sequent)
        if not parts or len(parts) != len(certificate.parts):
            raise Rejected(f"the rule {certificate.rule.name} does not apply")
        return frozenset().union(*map(used_by, parts, certificate.parts))

    used = used_by(Sequent.of(claim, hypotheses), certificate)
    return Theorem(claim, used, tuple(dict.fromkeys(rules)), _SEAL)


def _check_steps(sequent: Sequent, algebra: Algebra, steps: list[Step]) -> list[Statement]:
    """The hypotheses that the steps use."""
    _require(algebra.symmetric == symmetric_symbols(sequent.hypotheses), "a symbol is not known to be symmetric")
    _require(steps[-1].fact == Reader(algebra).fact(sequent.goal), "the last step is not the goal")
    supposed: dict[Step, frozenset[Fact]] = {}
    for step in steps:
        _require(_follows(step, sequent, algebra), "a step does not follow")
        supposed[step] = _suppositions(step, [supposed[source] for source in step.sources])
    _require(not supposed[steps[-1]], "a supposition is never discharged")
    given = [step.statement for step in steps if isinstance(step, Given)]
    read = [sequent.goal, *given]
    return given + [why for symbol, why in algebra.symmetric.items() if any(mentions(s, symbol) for s in read)]


def _follows(step: Step, sequent: Sequent, algebra: Algebra) -> bool:
    kind, value = step.fact
    premises = [source.fact for source in step.sources]
    match step:
        case Given(_, statement, indices):
            is_instance = statement in sequent.hypotheses and all(index.op is Op.UNIT for index in indices)
            return is_instance and step.fact == Reader(algebra, indices).fact(statement)
        case Combined(_, rows, base):
            start = base.fact if base else Fact(Kind.ZERO, Polynomial(value.shape))
            found = total(value.shape, [start.value, *(row.value(algebra) for row in rows)])
            return all(row.source.fact.kind is Kind.ZERO for row in rows) and step.fact == (start.kind, found)
        case Applied(_, _, rule, values):
            reader = rule.reader(algebra, values)
            return premises == [reader.fact(need) for need in rule.needs] and step.fact == reader.fact(rule.gives)
        case Congruent(_, _, letter) if letter.op in FUNCTIONS and not letter.is_transpose:
            args = [old - premise.value for old, premise in zip(letter.args, premises, strict=True)]
            difference = value_of(letter) - algebra.apply(letter.op, *args, data=letter.data)
            return all(premise.kind is Kind.ZERO for premise in premises) and step.fact == (Kind.ZERO, difference)
        case Summed(_, [premise], index, as_diagonal) if index.op is Op.UNIT and not index.is_transpose:
            body = premise.value * value_of(index) * value_of(index.T) if as_diagonal else premise.value
            allowed = premise.value.is_scalar if as_diagonal else kind is not Kind.INJECTIVE
            return allowed and step.fact == (premise.fact.kind, summed(algebra, body, index))
        case Cases(_, _, scalar):
            return scalar.is_scalar and premises == [step.fact] * 3
        case Absurd(_, [premise]):
            return premise.value.constant is not None and not premise.fact.is_evident
        case Supposed():
            return True
    return step.fact.is_evident


def sign_cases(scalar: Polynomial) -> tuple[Fact, Fact, Fact]:
    return Fact(Kind.DEFINITE, scalar), Fact(Kind.ZERO, scalar), Fact(Kind.DEFINITE, -scalar)


def _suppositions(step: Step, of_sources: list[frozenset[Fact]]) -> frozenset[Fact]:
    if isinstance(step, Supposed):
        return frozenset([step.fact])
    if isinstance(step, Cases):
        of_sources = [facts - {case} for facts, case in zip(of_sources, sign_cases(step.scalar), strict=True)]
    facts = frozenset().union(*of_sources)
    if isinstance(step, Summed):
        _require(not any(step.index in fact.value.indices for fact in facts), "the index of a sum is not arbitrary")
    return facts


def _require(holds: bool, complaint: str) -> None:
    if not holds:
        raise Rejected(complaint)
