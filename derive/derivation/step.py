"""What a derivation records: its steps, its slips, and the error that stops it."""

from __future__ import annotations

import functools
import traceback
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from derive.notation import latex, unicode
from derive.prover.verdict import Verdict, how_checked
from derive.report.counterexample import show_values
from derive.terms import Op, Statement, Term

if TYPE_CHECKING:
    from derive.derivation.derivation import Derivation

Role = Literal["", "rewrite", "gradient", "stationary", "optimal", "unique", "closed form"]
# For some claims of a step, the few of its hypotheses that they need.
Narrower = Mapping[Statement, Sequence[Statement]] | None


@dataclass(frozen=True)
class Step:
    """A checked line of a derivation. It is "conditional" if it is proved only from a cited theorem."""

    number: int
    claims: tuple[Statement, ...]  # a chain a = b ≥ c, or several statements side by side
    reason: str
    verdict: Literal["proved", "cited", "conditional"]
    given: tuple[Statement, ...] = ()  # hypotheses of this step alone
    conditions: tuple[Statement, ...] = ()  # what must exist, beyond what is given
    definitions: tuple[Term, ...] = ()  # the names that first appear here
    rests_on: tuple[int, ...] = ()  # the cited steps beneath it
    source: str = ""  # of a cited step
    trials: int = 0  # the exact trials that a cited step held in
    role: Role = ""  # its place in an optimisation
    read_as: tuple[str, ...] = ()  # shapes and readings that its own text left open
    proofs: tuple[Verdict, ...] = field(default=(), repr=False)

    @property
    def statement(self) -> str:
        return chain(self.claims, unicode, ",   ")

    @property
    def checked(self) -> str:
        """How, in a sentence."""
        if self.verdict == "cited":
            return f"cited from {self.source}; not proved, but it holds in {self.trials} exact trials"
        return "; ".join(self.accounts("The kernel checked it"))

    def accounts(self, verb: str, method: str = "") -> list[str]:
        """What a step that is not cited rests on, and how each of its claims was checked."""
        resting = [f"rests on cited step {' and '.join(map(str, self.rests_on))}"] if self.rests_on else []
        told = (
            how_checked(claim, proof.forced, verb, method)
            for claim, proof in zip(self.claims, self.proofs, strict=True)
        )
        return [*resting, *dict.fromkeys(sentence.rstrip(".") for sentence in told)]

    @property
    def latex(self) -> str:
        return chain(self.claims, latex, r",\qquad ")

    def introducing(self, shown: Collection[Term]) -> Step:
        """The step with its `definitions`: those that it uses and that are not yet shown, inner ones first."""
        sides = (side for statement in (*self.claims, *self.given) for side in statement.sides)
        names = (node for side in sides for node in reversed(list(side.walk())) if node.op is Op.NAMED)
        return replace(self, definitions=tuple(dict.fromkeys(n for n in names if len(n.args) == 1 and n not in shown)))

    def __str__(self) -> str:
        return f"{self.number}. {self.statement}    {self.reason}"

    def _repr_markdown_(self) -> str:
        from derive.report.markdown import of_step

        return of_step(self)


@dataclass(frozen=True)
class Slip:
    """A common mistake, with the verdict that refutes it."""

    about: str
    refutation: Verdict
    given: tuple[Statement, ...] = ()


def chain(claims: Sequence[Statement], show: Callable[[Term | Statement], str], separator: str) -> str:
    """The claims on one line, with a side that two of them share written once."""
    text = show(claims[0])
    for before, claim in pairwise(claims):
        shown, shared = show(claim), show(claim.left)
        continues = claim.left == before.right and shown.startswith(shared) and text.endswith(shared)
        text += shown.removeprefix(shared) if continues else separator + shown
    return text


class StepError(Exception):
    """A step did not check. `derivation` holds the steps before it."""

    def __init__(self, problem: str, verdict: Verdict, derivation: Derivation) -> None:
        super().__init__(problem)
        self.problem = problem
        self.verdict = verdict
        self.derivation = derivation
        self.file, self.line = _script_line()

    @property
    def headline(self) -> str:
        return f"{self.file}:{self.line}: {self.problem}" if self.file else self.problem

    def details(self) -> list[str]:
        verdict = self.verdict
        lines = [unicode(verdict.statement)] if verdict.statement else []
        lines += [f"Read with: {'; '.join(verdict.inferred)}."] if verdict.inferred else []
        lines.append(verdict.reason)
        if verdict.counterexample:
            lines.append(show_values(verdict.counterexample, verdict.sides))
        return [*lines, f"repair: {verdict.repair.says}"] if verdict.repair else lines

    def __str__(self) -> str:
        return "\n  ".join([self.headline, *self.details()])


def _script_line() -> tuple[str, int]:
    """The innermost caller outside this package. A command has no line to point at."""
    package = Path(__file__).parent
    frames = (frame for frame in reversed(traceback.extract_stack()) if frame.filename != functools.__file__)
    frame = next(frame for frame in frames if package not in Path(frame.filename).parents)
    return ("", 0) if Path(frame.filename).parent == package.with_name("cli") else (frame.filename, frame.lineno or 0)
