"""The check of a certificate. It believes nothing that it is handed: it only expands and compares.

A certificate is JSON. It is {"rule", "parts"}, for a reformulation and a certificate of each part that it leaves, or
{"letters", "steps"}. A step has its kind under "by", and the earlier steps that it rests on under "from".
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import InitVar, dataclass
from typing import Any, NamedTuple

from derive.kernel.algebra import Algebra
from derive.kernel.inference import by_entries, instance, multiple, sign_cases
from derive.kernel.letters import value_of
from derive.kernel.normal_form import Fact, FactKind, NoNormalForm, Normaliser, symmetric_symbols
from derive.kernel.polynomial import total
from derive.kernel.renaming import remade
from derive.kernel.sums import summed
from derive.kernel.values import Values
from derive.operators import OPERATORS
from derive.rules.context import carries_over
from derive.rules.sequent import Sequent
from derive.rules.table import REFORMULATIONS, RULES
from derive.terms import Op, Size, Statement
from derive.terms.existence import indices_in, mentions
from derive.terms.term import Tabled

BUDGET = 2_200_000  # products of monomials, for each goal
_SEAL = object()


class Rejected(Exception):
    """The certificate does not prove the claim."""


@dataclass(frozen=True, eq=False)
class Theorem:
    """The claim holds at all sizes, wherever the hypotheses do, if the rules are right."""

    claim: Statement
    hypotheses: frozenset[Statement]  # those that were used
    context: tuple[Statement, ...]  # all that were on offer, which say what is random and where a variable ranges
    rules: tuple[str, ...]
    seal: InitVar[object]

    def __post_init__(self, seal: object) -> None:
        _require(seal is _SEAL, "only `check` makes theorems")


def check(
    claim: Statement,
    hypotheses: Iterable[Statement],
    certificate: Any,
    lemmas: Sequence[Theorem] = (),
    grounds: Sequence[Theorem] = (),
) -> Theorem:
    """The claims of `lemmas` follow the hypotheses. What a lemma needs is a hypothesis, or the claim of a ground."""
    hypotheses = tuple(hypotheses)
    _require(all(type(each) is Theorem for each in (*lemmas, *grounds)), "a lemma is a theorem")
    _require(
        all(carries_over(each.claim, each.context, claim, hypotheses) for each in lemmas), "a lemma does not apply"
    )
    _require(all(each.context == hypotheses for each in grounds), "a ground was proved from other hypotheses")
    nodes = {node for each in (claim, *hypotheses) for node in each.walk()}
    operators = {each for node in nodes for each in (node.op, node.data) if isinstance(each, Tabled)}
    _require(operators <= {*OPERATORS.values()}, "an operator is not in the table")
    positive = {
        size for node in nodes for size in (*node.shape, node.data) if isinstance(size, Size) and node.op is not Op.SIZE
    }
    sequent = Sequent.of(claim, (*hypotheses, *(lemma.claim for lemma in lemmas)))
    rules: list[str] = []
    try:
        used = _used_by(sequent, json.loads(json.dumps(certificate)), positive, rules)
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, NoNormalForm) as flaw:
        raise Rejected(f"the certificate is malformed: {flaw!r}") from None
    for theorem in (*lemmas, *grounds):
        if theorem.claim in used and theorem.claim not in hypotheses:
            used = used - {theorem.claim} | theorem.hypotheses
            rules += theorem.rules if theorem in lemmas else ()
    _require(used.issubset(hypotheses), "a lemma needs what is not given")
    return Theorem(claim, used, hypotheses, tuple(dict.fromkeys(rules)), _SEAL)


def _used_by(sequent: Sequent, certificate: Any, positive: set[Size], rules: list[str]) -> frozenset[Statement]:
    if "rule" in certificate:
        rule = REFORMULATIONS[certificate["rule"]]
        rules.append(rule.name)
        parts = rule.apply(sequent) or ()
        _require(0 < len(parts) == len(certificate["parts"]), f"the rule {rule.name} does not apply")
        pairs = zip(parts, certificate["parts"], strict=True)
        return frozenset().union(*(_used_by(part, proof, positive, rules) for part, proof in pairs))
    algebra = Algebra(symmetric_symbols(sequent.hypotheses), BUDGET)
    steps = _Steps(sequent, Values(algebra, sequent, positive, certificate["letters"]), rules)
    for step in certificate["steps"]:
        steps.add(step)
    _require(steps.lines[-1].fact == Normaliser(algebra).fact(sequent.goal), "the last step is not the goal")
    _require(not steps.lines[-1].supposed, "a supposition is never discharged")
    read = [sequent.goal, *steps.given]
    symmetries = [why for symbol, why in algebra.symmetric.items() if any(mentions(each, symbol) for each in read)]
    return sequent.used | sequent.origins([*steps.given, *symmetries])


class _Line(NamedTuple):
    fact: Fact
    supposed: frozenset[Fact]  # the cases within which it holds


class _Steps:
    def __init__(self, sequent: Sequent, values: Values, rules: list[str]) -> None:
        self.hypotheses, self.values, self.algebra, self.rules = list(sequent.hypotheses), values, values.algebra, rules
        self.lines: list[_Line] = []
        self.given: list[Statement] = []

    def add(self, step: dict[str, Any]) -> None:
        sources = [self.lines[place] for place in step.get("from", ())]
        fact = self._conclusion(step, [source.fact for source in sources])
        supposed = [source.supposed for source in sources]
        if step["by"] == "supposed":
            supposed = [frozenset([fact])]
        elif step["by"] == "cases":
            cases = sign_cases(self.values(step["scalar"]))
            supposed = [facts - {case} for facts, case in zip(supposed, cases, strict=True)]
        elif step["by"] == "summed":
            index = self.values.letter(step["index"], Op.UNIT)
            _require(
                not any(index in each.value.indices for each in supposed[0]), "the index of a sum is not arbitrary"
            )
        self.lines.append(_Line(fact, frozenset().union(*supposed)))

    def _conclusion(self, step: dict[str, Any], premises: list[Fact]) -> Fact:
        values, algebra = self.values, self.algebra
        match step["by"], premises:
            case "supposed", []:
                return self._stated(step)
            case "evident", [] if (fact := self._stated(step)).is_evident:
                return fact
            case "picked", []:
                return Fact(FactKind.ZERO, (whole := values(step["whole"])) - by_entries(algebra, whole))
            case "given", []:
                self.given.append(hypothesis := self.hypotheses[step["hypothesis"]])
                units = dict(zip(indices_in(hypothesis), map(values, step["indices"]), strict=True))
                return Normaliser(algebra, units).fact(hypothesis)
            case "combined", _:
                return self._combined(step["rows"], premises)
            case "applied", _:
                rule, sizes = RULES[step["rule"]], {name: values.size(size) for name, size in step["sizes"].items()}
                reader = instance(rule, algebra, sizes | {name: values(each) for name, each in step["values"].items()})
                if premises == [reader.fact(need) for need in rule.needs]:
                    self.rules.append(rule.name)
                    return reader.fact(rule.gives)
            case "congruent", _ if all(premise.kind is FactKind.ZERO for premise in premises):
                letter = values.letter(step["letter"])
                args = [old - premise.value for old, premise in zip(letter.args, premises, strict=True)]
                return Fact(FactKind.ZERO, value_of(letter) - remade(algebra, letter, args))
            case "summed", [(kind, value)] if (
                value.is_scalar if step["as_diagonal"] else kind is not FactKind.INJECTIVE
            ):
                index = values.letter(step["index"], Op.UNIT)
                body = value * value_of(index) * value_of(index.T) if step["as_diagonal"] else value
                return Fact(kind, summed(algebra, body, index))
            case "cases", [first, second, third] if first == second == third and values(step["scalar"]).is_scalar:
                return first
            case "absurd", [premise] if premise.value.constant is not None and not premise.is_evident:
                if premise.value.shape.is_square:  # a number, or a multiple of the identity
                    return self._stated(step)
        raise Rejected("a step does not follow")

    def _stated(self, step: dict[str, Any]) -> Fact:
        return Fact(FactKind[step["is"].upper()], self.values(step["value"]))

    def _combined(self, rows: Sequence[Any], premises: list[Fact]) -> Fact:
        """Each row is a multiple of one premise, which is an equation. With one more premise, they are added to it."""
        equations, base = (premises[:-1], premises[-1]) if len(premises) > len(rows) else (premises, None)
        _require(all(each.kind is FactKind.ZERO for each in equations), "only equations are combined")
        parts = [
            multiple(self.algebra, self.values(left), op, equation.value, self.values(right))
            for (left, op, right), equation in zip(rows, equations, strict=True)
        ]
        parts += [base.value] if base else []
        return Fact(base.kind if base else FactKind.ZERO, total(parts[0].shape, parts))


def _require(holds: bool, complaint: str) -> None:
    if not holds:
        raise Rejected(complaint)
