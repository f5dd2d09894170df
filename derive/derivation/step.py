"""What a derivation records: its steps and its slips."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from derive.prover.verdict import Verdict
from derive.report.account import Account
from derive.report.markdown import account_markdown
from derive.report.working import Working
from derive.terms import Op, Statement, Term


@dataclass(frozen=True)
class Step(Account):
    """A checked line of a derivation: "proved", "cited", or "conditional" if it is proved from a cited theorem."""

    proofs: tuple[Verdict, ...] = field(default=(), repr=False)  # one for each claim
    found: tuple[Term, ...] = ()  # the formulas that a problem's step is for: a gradient, or the solution
    earlier: tuple["Step", ...] = field(default=(), repr=False, compare=False)  # the steps that its working may cite

    @cached_property
    def working(self) -> Working:
        from derive.prover.working.explanation import working  # only a form that shows it needs it

        steps = (step for step in self.earlier if step.verdict == "proved")
        theorems = {proof.theorem: step.number for step in steps for each in step.proofs for proof in each.proofs}
        return working([proof.theorem for verdict in self.proofs for proof in verdict.proofs], theorems)

    @property
    def formula(self) -> Term:
        """What the step stands for in an export: the one formula that it found, or else its last side."""
        return self.found[0] if len(self.found) == 1 else self.claims[-1].right

    @property
    def read_as(self) -> tuple[str, ...]:
        return self.inferred

    def introducing(self, shown: Collection[Term]) -> Self:
        """The step with its `definitions`: those that it uses and that are not yet shown, inner ones first."""
        sides = (side for statement in (*self.claims, *self.given) for side in statement.sides)
        names = (node for side in sides for node in reversed(list(side.walk())) if node.op is Op.NAMED)
        return replace(self, definitions=tuple(dict.fromkeys(n for n in names if len(n.args) == 1 and n not in shown)))

    def __str__(self) -> str:
        return f"{self.number}. {self.statement}    {self.reason}"

    def _repr_markdown_(self) -> str:
        return account_markdown(self)


def step_of(item: object) -> Step | None:
    """The step, if the item is one or is what one returned to a script."""
    step = getattr(item, "step", item)
    return step if isinstance(step, Step) else None


@dataclass(frozen=True)
class Slip:
    """A common mistake, with the verdict that refutes it."""

    about: str
    refutation: Verdict
    given: tuple[Statement, ...] = ()
