"""The answer to a claim."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

from derive.exact import Value, Values
from derive.notation import describe, unicode
from derive.notation.choices import Doubt, Gap
from derive.prover.attempt import Proof
from derive.prover.repairs import Repair, likeliest_repair, missing_hypothesis
from derive.report.account import Account
from derive.report.working import Working, sentences
from derive.terms import Statement


@dataclass(frozen=True)
class Verdict:
    verdict: Literal["proved", "refuted", "unknown"]
    statement: Statement | None  # what was checked; None if its shapes do not fit
    reason: str  # one sentence: how it was checked, why it fails, or what was tried
    facts: tuple[Statement, ...] = ()  # what was given
    inferred: tuple[str, ...] = ()  # shapes and readings that the input left open
    asks: Doubt | Gap | None = None  # where it is unknown only because the text may mean several things

    conditions: tuple[Statement, ...] = ()  # what must exist, beyond what is given
    premises: tuple[Statement, ...] = ()  # every hypothesis and condition that the proof rests on, through lemmas too
    forced: tuple[str, ...] = ()  # equations between sizes that every example of the hypotheses needed: "n = p"
    rules: tuple[str, ...] = ()  # the names of the rules that it rests on, through lemmas too
    proofs: tuple[Proof, ...] = field(default=(), repr=False, compare=False)  # one for each link of a chain

    counterexample: Values | None = None  # by symbol name, sizes included
    sides: dict[str, Value] = field(default_factory=dict)  # what differs there, by label: "left side", ...

    @property
    def used(self) -> tuple[Statement, ...]:
        """The given facts that the proof rests on."""
        return tuple(fact for fact in self.facts if fact in self.premises)

    @property
    def claims(self) -> tuple[Statement, ...]:
        """What the verdict is about: every link of a proved chain, or else the one statement."""
        return tuple(proof.theorem.claim for proof in self.proofs) or ((self.statement,) if self.statement else ())

    @cached_property
    def working(self) -> Working:
        """The proof as a textbook prints it."""
        from derive.prover.working.explanation import working  # only a form that shows it needs it

        return working([proof.theorem for proof in self.proofs])

    @property
    def argument(self) -> tuple[str, ...]:
        return sentences(self.working)

    @property
    def certificate(self) -> list[dict[str, Any]]:
        """All that the kernel checked, as plain data."""
        return [proof.certificate for proof in self.proofs]

    @cached_property
    def repair(self) -> Repair | None:
        """The likeliest small change that makes a refuted claim provable. It is searched for on first use."""
        is_false = self.counterexample is not None
        return likeliest_repair(self.statement, self.facts) if self.statement and is_false else None

    @cached_property
    def repairs(self) -> tuple[Repair, ...]:
        """At most one edit, and at most one further hypothesis."""
        if self.statement is None or self.repair is None:
            return ()
        return tuple(dict.fromkeys(filter(None, (self.repair, missing_hypothesis(self.statement, self.facts)))))

    def account(self, with_repairs: bool = True) -> Account:
        stated = Account(self.verdict, self.reason, self.claims, self.facts, self.conditions, self.inferred, (self,))
        repairs = tuple((repair.says, repair.statement) for repair in self.repairs) if with_repairs else ()
        return replace(stated, counterexample=self.counterexample, sides=self.sides, repairs=repairs)

    def __repr__(self) -> str:
        claim = f" {unicode(self.statement)}" if self.statement else ""
        where = f", where {' and '.join(map(describe, self.conditions))}" if self.conditions else ""
        return f"<{self.verdict}:{claim}{where}. {self.reason}>"

    def _repr_markdown_(self) -> str:
        from derive.report.markdown import account_markdown  # only a notebook needs it

        return account_markdown(self.account())
