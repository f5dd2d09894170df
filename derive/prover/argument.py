"""A checked proof in words."""

from collections.abc import Iterator, Sequence

from derive import operators as ops
from derive.kernel.letters import sole_letter
from derive.kernel.normal_form import FactKind, Normaliser
from derive.kernel.polynomial import Polynomial
from derive.notation import describe, unicode
from derive.operators import inverses
from derive.prover.attempt import Proof
from derive.prover.search.inferences import Applied, Cases, Combined, Derived, Given, Inference, Outline, in_order
from derive.prover.search.monomials import ratio
from derive.prover.spelling import Speller
from derive.rules import definiteness, expansions, optima, structure, substitution
from derive.rules.sequent import Sequent
from derive.rules.table import laws_of
from derive.terms import Op, Relation, Statement, Term, build
from derive.terms.statement import equal

_LONGEST_FORMULA = 150
_MOST_INSTANCES, _MOST_EQUATIONS = 3, 4
_NAMES = "MNGFTZ"
_SIGNS = {
    FactKind.DEFINITE: ("positive definite", "positive"),
    FactKind.SEMIDEFINITE: ("positive semidefinite", "not negative"),
}
_CANCELLING = (inverses.LEFT_INVERSE, inverses.RIGHT_INVERSE)
_BUILDING_SIGNS = {*definiteness.SUM, *definiteness.GRAM, *definiteness.MULTIPLE, *definiteness.TRACE}
# What a reader takes for granted.
_UNSAID = {
    *_BUILDING_SIGNS,
    *laws_of(ops.pinv),
    definiteness.WEAKEN,
    definiteness.SIZE,
    definiteness.PI_POSITIVE,
    inverses.DEFINITE,
    inverses.MULTIPLE,
    inverses.PRODUCT,
    inverses.SCALAR_FACTOR,
    *_CANCELLING,
    substitution.PARTS,
    expansions.EVEN_NORM,
}


def argument(proof: Proof, facts: Sequence[Statement]) -> list[str]:
    theorem = proof.theorem
    used = [describe(fact) for fact in facts if fact in theorem.hypotheses]
    lines = [f"Given: {'; '.join(used)}."] if used else []
    sequent = Sequent.of(theorem.claim, proof.hypotheses)
    lines += _explain(sequent, proof.outline, [theorem.claim, *facts], "The difference of the two sides")
    return list(dict.fromkeys(lines))


def _explain(sequent: Sequent, outline: Outline, written: list[Statement], subject: str) -> Iterator[str]:
    """`subject` names what the goal's difference is to the reader. A side goal has none, and is only mentioned."""
    if isinstance(outline, Derived):
        if subject:
            yield from _Telling(sequent.goal, outline, [*written, sequent.goal], subject).lines()
        elif isinstance(outline.step, Combined | Applied) and (text := _short(sequent.goal)):
            yield f"Also {text}."
        return
    rule, parts = outline.rule, outline.rule.apply(sequent) or ()
    if rule not in _UNSAID and (parts[0].goal != sequent.goal or rule is optima.USE_OPTIMA):
        yield rule.says
    if rule is optima.GLOBAL_OPTIMUM:
        subject = "The amount by which the other point is worse"
    for position, (part, proof) in enumerate(zip(parts, outline.parts, strict=True)):
        is_main = not position or rule in (substitution.PARTS, expansions.GAUSSIAN)
        if rule is not substitution.ASSUMPTION:
            yield from _explain(part, proof, written, subject if is_main else "")


class _Telling:
    """The steps for one goal."""

    def __init__(self, goal: Statement, derived: Derived, written: list[Statement], subject: str) -> None:
        self.goal, self.last, self.subject = goal, derived.step, subject
        self.steps, self.spell = in_order(derived.step), Speller(derived.algebra, written)
        self.taken = {node.data for s in written for node in s.walk() if isinstance(node.data, str)}

    def lines(self) -> Iterator[str]:
        last, spell = self.last, self.spell
        if type(last) is Inference:
            is_equation = self.goal.relation is Relation.EQUAL
            common = _short(spell.expanded(Normaliser(spell.algebra)(self.goal.left))) if is_equation else ""
            yield f"Both sides expand to {common}." if common else f"{self.subject} is {unicode(spell(last.value))}."
            return
        yield from self._inverses()
        yield from self._rules()
        if isinstance(last, Cases):
            yield f"Take the cases in which {unicode(spell(last.scalar))} is positive, zero and negative."
        elif last.fact.kind is FactKind.ZERO and isinstance(last, Combined):
            yield from self._equations()
        elif last.fact.kind in _SIGNS:
            form = _short(_plainly_signed(last, spell)) or "a sum of squares"
            yield f"{self.subject} is {form}, which is {_SIGNS[last.fact.kind][last.value.is_scalar]}."

    def _inverses(self) -> Iterator[str]:
        """Long inverses get short names."""
        spell, names = self.spell, (name for name in _NAMES if name not in self.taken)
        uses = (s for s in self.steps if isinstance(s, Applied) and s.rule in _CANCELLING)
        values = [value for step in uses for value in step.values.values() if isinstance(value, Polynomial)]
        turned = (v.T if v.shape.is_square and v not in spell.written and v.T in spell.written else v for v in values)
        relations, definitions = [], []
        for value in (value for value in dict.fromkeys(turned) if not value.is_scalar):
            inverse, inverted = spell.algebra.pinv(value), spell(value)
            is_long = len(value) > 1 and sole_letter(inverse) is not None and spell(inverse).op is not Op.NAMED
            if is_long and (name := next(names, "")):
                definitions.append(unicode(spell.abbreviate(inverse, name)))
            relations.append(unicode(equal(build.mul(spell(inverse), inverted), build.identity(value.shape.cols))))
        if definitions:
            yield f"Write {' and '.join(definitions)}."
        if relations:
            yield f"An inverse cancels what it inverts: {'; '.join(relations)}."

    def _rules(self) -> Iterator[str]:
        """Each rule once, with a few of its instances."""
        instances: dict[str, list[str]] = {}
        for step in self.steps:
            is_turning = (
                isinstance(step, Applied) and step.rule is inverses.SQUARE and isinstance(step.sources[0], Given)
            )
            if isinstance(step, Applied) and step.rule not in _UNSAID and not is_turning:
                text = "" if step.rule in structure.BLOCKS else _short(self.spell.conclusion(step))
                instances.setdefault(step.rule.says, []).append(text)
        for says, texts in instances.items():
            shown = list(dict.fromkeys(filter(None, texts)))[:_MOST_INSTANCES]
            yield f"{says} Here {'; '.join(shown)}." if shown else says

    def _equations(self) -> Iterator[str]:
        """The equations that the search had to combine from several others, and the end."""
        found: dict[Polynomial, str] = {}
        for step in self.steps[:-1]:
            is_combined = isinstance(step, Combined) and step.fact.kind is FactKind.ZERO and len(set(step.sources)) > 1
            is_plain = all(letter.op in (Op.SYMBOL, ops.pinv, Op.SIZE) for letter in step.value.letters)
            if is_combined and is_plain and not any(ratio(step.value, old) for old in (self.last.value, *found)):
                found[step.value] = _short(self.spell.fact(step.fact))
        if texts := list(filter(None, found.values()))[-_MOST_EQUATIONS:]:
            yield f"Multiplying and combining these gives {'; '.join(texts)}."
        difference = _short(self.spell.expanded(self.last.value))
        yield f"{self.subject}{f' is {difference}, which' if difference else ''} reduces to 0 with these."


def _plainly_signed(step: Inference, spell: Speller) -> Term:
    """The value, in the form in which its sign was shown."""
    if isinstance(step, Combined) and step.base:
        return _plainly_signed(step.base, spell)
    if isinstance(step, Applied) and step.rule in (*_BUILDING_SIGNS, definiteness.WEAKEN, definiteness.STRENGTHEN):
        needs = zip(step.rule.needs, step.premises, strict=True)
        parts = {
            need.left.data: _plainly_signed(p, spell) for need, p in needs if p.fact.kind is not FactKind.INJECTIVE
        }
        return spell.conclusion(step, parts).left
    if isinstance(step, Applied):
        left, right = spell.conclusion(step).sides
        return left if right == build.zero(right.shape) else build.sub(left, right)
    return spell(step.value)


def _short(formula: Statement | Term) -> str:
    if sum(1 for side in getattr(formula, "sides", [formula]) for _ in side.walk()) > _LONGEST_FORMULA:
        return ""
    text = describe(formula) if isinstance(formula, Statement) else unicode(formula)
    return text if len(text) <= _LONGEST_FORMULA else ""
