"""What is shown of a verdict, a step or a derivation. Every form of output is made from these records alone."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, NamedTuple, Protocol

from derive.exact import Value, Values
from derive.notation import Scope, latex, unicode
from derive.report.working import Working, sentences
from derive.terms import Statement, Term
from derive.terms.optimum import optimum_claim

Role = Literal[
    "",
    "rewrite",
    "gradient",
    "stationary",
    "optimal",
    "unique",
    "calculus",
    "hessian",
    "convex",
    "newton",
    "closed form",
]


class Grounds(Protocol):
    """What a proof tells of itself. Putting it in words takes a search, which is made only if a form shows it."""

    @property
    def working(self) -> Working: ...
    @property
    def used(self) -> Sequence[Statement]: ...
    @property
    def rules(self) -> Sequence[str]: ...
    @property
    def forced(self) -> Sequence[str]: ...


@dataclass(frozen=True)
class Account:
    """Some claims and how they stand, whether they were typed, found in notes or made a step."""

    verdict: str
    reason: str  # the author's, for a step
    claims: tuple[Statement, ...] = ()  # a chain a = b ≥ c, or several side by side; none if they could not be read
    given: tuple[Statement, ...] = ()  # hypotheses, less those that hold throughout a derivation
    conditions: tuple[Statement, ...] = ()  # what must exist, beyond what is given
    inferred: tuple[str, ...] = ()  # shapes and readings that the text left open
    proofs: Sequence[Grounds] = field(default=(), repr=False)

    counterexample: Values | None = None
    sides: Mapping[str, Value] = field(default_factory=dict)  # what differs there, by label
    repairs: tuple[tuple[str, Statement], ...] = ()  # each in words, and the claim after it

    number: int = 0  # of a step
    role: Role = ""  # its place in an optimisation
    definitions: tuple[Term, ...] = ()  # the names that first appear in it
    rests_on: tuple[int, ...] = ()  # the cited steps beneath it
    source: str = ""  # of a cited step
    trials: int = 0  # the exact trials that a cited step held in

    @property
    def statement(self) -> str:
        return chain(self.claims, unicode, ",   ") if self.number else " and ".join(map(unicode, self.claims))

    @property
    def latex(self) -> str:
        return chain(self.claims, latex, r",\qquad ") if self.number else r",\quad ".join(map(latex, self.claims))

    @property
    def argument(self) -> tuple[str, ...]:
        return sentences(self.working)

    @property
    def working(self) -> Working:
        return tuple(line for proof in self.proofs for line in proof.working)

    @property
    def used(self) -> tuple[Statement, ...]:
        return tuple(dict.fromkeys(fact for proof in self.proofs for fact in proof.used))

    @property
    def rules(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(rule for proof in self.proofs for rule in proof.rules))

    @property
    def repair(self) -> str | None:
        return next((says for says, _ in self.repairs), None)

    @property
    def checked(self) -> str:
        """How a step was checked, in a sentence."""
        if self.verdict == "cited":
            return f"cited from {self.source}; not proved, but it holds in {self.trials} exact trials"
        return "; ".join(self.checks("The kernel checked it"))

    def checks(self, verb: str, method: str = "") -> list[str]:
        """What a step that is not cited rests on, and how each of its claims was checked."""
        resting = [f"rests on cited step {' and '.join(map(str, self.rests_on))}"] if self.rests_on else []
        pairs = zip(self.claims, self.proofs, strict=True)
        return [*resting, *dict.fromkeys(how_checked(c, proof.forced, verb, method).rstrip(".") for c, proof in pairs)]


class ProblemAccount(NamedTuple):
    verb: str
    named: Term  # f(w), whose body is the objective
    constraints: Sequence[Statement]
    answer: Sequence[Statement]  # empty until every unknown is found; a line may use the unknowns before it
    conditions: Sequence[Statement]


class DerivationAccount(NamedTuple):
    title: str
    about: str
    scope: Scope
    steps: Sequence[Account]
    slips: Sequence[tuple[str, Statement | None]]  # why each is wrong, and its claim if the shapes fit
    problems: Sequence[ProblemAccount] = ()
    solution: Sequence[Statement] = ()  # of the main problem, in terms of the data
    conditions: Sequence[Statement] = ()


def how_checked(claim: Statement, forced: Sequence[str], verb: str = "The kernel checked it", method: str = "") -> str:
    if forced:
        return f"{verb}, but every example found that meets the hypotheses has {' and '.join(forced)}."
    only = " The point is an optimum; the claim does not say that it is the only one." if optimum_claim(claim) else ""
    return f"{verb} for all sizes{method}.{only}"


def chain(claims: Sequence[Statement], show: Callable[[Term | Statement], str], separator: str) -> str:
    """The claims on one line, with a side that two of them share written once."""
    text = show(claims[0])
    for before, claim in pairwise(claims):
        shown, shared = show(claim), show(claim.left)
        continues = claim.left == before.right and shown.startswith(shared) and text.endswith(shared)
        text += shown.removeprefix(shared) if continues else separator + shown
    return text
