"""The steps and exports of a derivation. A step is entered only after it is checked."""

from __future__ import annotations

import functools
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from derive.derivation.exports import Export, Routine, function_name, parameters_of
from derive.derivation.step import Slip, Step, step_of
from derive.derivation.vocabulary import Claim, Vocabulary, listed
from derive.exact import refute
from derive.kernel.check import Theorem
from derive.notation import Formula, Scope, describe, to_sympy, unicode
from derive.notation.bridge.errors import NameClash
from derive.notation.choices import Gap
from derive.prover.decide import decide, follows
from derive.prover.prove import decide_chain
from derive.prover.verdict import Verdict
from derive.prover.weighing import Posed, by_shapes
from derive.report.account import Account, DerivationAccount, Role
from derive.report.json import account_json, derivation_json
from derive.report.markdown import derivation_markdown
from derive.report.terminal import FAILED_STEP, details
from derive.terms import InputError, Op, ShapeError, Statement, Term
from derive.terms.binding import unfold
from derive.terms.existence import conditions
from derive.terms.statement import equal

Formulas = Formula | Sequence[Formula]
Hypotheses = Formula | Step | Sequence[Formula | Step]
Result = Any  # what a step returns to a script: a SymPy object that also has the attributes of its Step
# For some claims of a step, the few of its hypotheses that they need.
Narrower = Mapping[Statement, Sequence[Statement]] | None

_BENEATH_A_SCRIPT = ("derivation", "optimise", "prover", "script.py")


class Ledger:
    """All of a derivation but its problems, which add their steps to it."""

    def __init__(self, title: str, about: str = "", given: Formulas = ()) -> None:
        self.title = str(title)
        self.about = " ".join(str(about).split())
        self.vocabulary = Vocabulary(listed(given))
        self.steps: list[Step] = []
        self.slips: list[Slip] = []
        self.exports: list[Export] = []
        self.routines: list[Routine] = []
        self._decided: dict[object, Verdict] = {}

    def define(self, name: str, formula: Formula) -> Any:
        """Name a formula. Later steps show the name; the result stands for it in SymPy expressions."""
        return self.vocabulary.define(name, formula)

    def step(self, claim: Claim, reason: str, given: Hypotheses = (), using: Result | Sequence[Result] = ()) -> Result:
        """Prove a claim. `given` holds for this step alone, and `using` lists the cited steps that it may rest on."""
        borrowed = _borrowed(list(map(_as_step, listed(using))))

        def judge(posed: Posed) -> Verdict:
            return self._verdicts(posed.claims, [*posed.facts, *_claims(borrowed)], borrowed)[-1]

        posed, verdict = self._weigh(claim, given, judge)
        self._check_borrowing(borrowed, self.vocabulary.beyond_facts(posed.facts))
        if verdict.verdict != "proved":
            raise self._stop(verdict)
        step = self.establish(posed.claims, reason, posed.facts, using=borrowed, read_as=verdict.inferred)
        return self.result(step, self.vocabulary.weighed)

    def cite(self, claim: Claim, reason: str, source: str, given: Hypotheses = ()) -> Result:
        """Take a theorem on trust. It is tested on exact examples, and is never shown as proved."""
        (claims, facts), verdict = self._weigh(claim, given, _tested)
        if verdict.verdict != "proved":
            raise self._stop(verdict)
        trials = min(refute(statement, facts).held for statement in claims)
        needed = tuple(c for c in conditions(*_sides(claims)) if not follows(c, facts))
        hypotheses = self.vocabulary.beyond_facts(facts)
        step = Step("cited", reason, tuple(claims), hypotheses, needed, source=source, trials=trials)
        return self.result(self._record(step), self.vocabulary.weighed)

    def slip(self, claim: Claim, about: str, given: Hypotheses = ()) -> Slip:
        """Record a common mistake. It must be refuted; the author answers what the reader cannot try."""
        judged: list[Verdict] = []

        def judge(posed: Posed) -> Verdict:
            judged.append(decide_chain(posed))
            return judged[-1]

        try:
            posed, verdict = self.vocabulary.weigh(claim, _unpacked(given), judge)
            verdict = judged[0] if isinstance(verdict.asks, Gap) and judged[0].verdict == "refuted" else verdict
        except ShapeError as error:
            posed, verdict = Posed((), ()), Verdict("refuted", None, str(error))
        if verdict.verdict != "refuted":
            raise StepError(f"a slip must be refuted, but this one is {verdict.verdict}", verdict, self)
        self.slips.append(Slip(about, verdict, self.vocabulary.beyond_facts(posed.facts)))
        return self.slips[-1]

    def export(self, name: str, formula: Formula | Step, about: str, parameters: Formulas = ()) -> Export:
        """Have a formula of a checked step printed as a function. A step stands for its last side."""
        if step := step_of(formula):
            term = step.formula
        else:
            (term,) = self.vocabulary.terms([formula])
            step = self._step_that_has(term)
        order = parameters_of([term], self.vocabulary.declared, self.vocabulary.terms(listed(parameters)))
        self.exports.append(Export(function_name(name, self.functions), term, order, about, step))
        return self.exports[-1]

    def routine(
        self, name: str, routine: str, arguments: Sequence[Formula], about: str, /, **keywords: Export | Formula
    ) -> Routine:
        """Have a function call a routine of `numeric.routines`, with exported formulas as its callbacks."""
        terms = self.vocabulary.terms(listed(arguments))
        passed = {k: v if isinstance(v, Export) else self.vocabulary.terms([v])[0] for k, v in keywords.items()}
        exports = [value for value in passed.values() if isinstance(value, Export)]
        values = [*terms, *(value for value in passed.values() if isinstance(value, Term))]
        values += [parameter.symbol for export in exports for parameter in export.fixed_parameters]
        stated = list(dict.fromkeys(values)) if all(value.op is Op.SYMBOL for value in values) else []
        order = parameters_of(values, self.vocabulary.declared, stated)
        self.routines.append(Routine(function_name(name, self.functions), routine, terms, passed, order, about))
        return self.routines[-1]

    @contextmanager
    def if_it_holds(self, topic: str) -> Iterator[None]:
        """Steps and functions that suit only some objectives. If one fails, all are left out, and `about` says so."""
        try:
            with self.all_or_nothing():
                yield
        except (StepError, Inapplicable, NameClash) as error:
            why = "does not hold for this objective"
            if isinstance(error, NameClash):
                why = f"needs the name {error.name}, which is taken"
            elif isinstance(error, StepError) and error.verdict.verdict == "unknown":
                why = "could not be checked for this objective"
            self.about = f"{self.about} Left out, as it {why}: {topic}.".lstrip()

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """After an error, nothing that the block recorded stays."""
        records: list[list[Any]] = [self.steps, self.slips, self.exports, self.routines]
        lengths = list(map(len, records))
        try:
            yield
        except Exception:
            for record, length in zip(records, lengths, strict=True):
                del record[length:]
            raise

    def result(self, step: Step, scope: Scope | None = None) -> Result:
        """In SymPy, what the step found, or else its claims."""
        from derive.notation.bridge.results import result

        return result([to_sympy(item, scope or self.scope) for item in step.found or step.claims], step)

    def establish(
        self,
        claims: Sequence[Statement],
        reason: str,
        given: Sequence[Statement] = (),
        *,
        role: Role = "",
        using: Sequence[Step] = (),
        only: Narrower = None,
        read_as: Sequence[str] = (),
        found: Sequence[Term] = (),
    ) -> Step:
        """`step`, for claims that are already read."""
        given, borrowed = self.vocabulary.beyond_facts(given), _borrowed(using)
        self._check_borrowing(borrowed, given)
        proofs = self.check(claims, [*given, *_claims(borrowed)], borrowed, only)
        cited = tuple(sorted({number for step in borrowed for number in step.rests_on or (step.number,)}))
        needed = [c for proof in proofs for c in proof.conditions] + [c for step in borrowed for c in step.conditions]
        verdict, reason = "conditional" if cited else "proved", " ".join(str(reason).split())
        step = Step(verdict, reason, tuple(claims), given, tuple(dict.fromkeys(needed)), tuple(read_as), proofs)
        return self._record(replace(step, role=role, rests_on=cited, found=tuple(found)))

    def check(
        self, claims: Sequence[Statement], given: Sequence[Statement], using: Sequence[Step] = (), only: Narrower = None
    ) -> tuple[Verdict, ...]:
        """Prove claims for the next step, without recording them."""
        narrowed = {claim: [*self.facts, *needed] for claim, needed in (only or {}).items()}
        proofs = self._verdicts(claims, [*self.facts, *given], using, narrowed)
        if proofs and proofs[-1].verdict != "proved":
            raise self._stop(proofs[-1])
        return tuple(proofs)

    def _verdicts(
        self, claims: Sequence[Statement], facts: Sequence[Statement], using: Sequence[Step], only: Narrower = None
    ) -> list[Verdict]:
        """On each claim, up to the first that is not proved."""
        verdicts: list[Verdict] = []
        for claim in claims:
            hypotheses = tuple(dict.fromkeys(fact for fact in facts if fact in (only or {}).get(claim, facts)))
            lemmas = (*self.lemmas, *_theorems([*_proofs(using), *verdicts]))
            verdicts.append(self._decide(claim, hypotheses, lemmas))
            if verdicts[-1].verdict != "proved":
                break
        return verdicts

    @property
    def facts(self) -> list[Statement]:
        return self.scope.facts

    @property
    def scope(self) -> Scope:
        return self.vocabulary.scope

    @property
    def lemmas(self) -> list[Theorem]:
        return _theorems(_proofs([step for step in self.steps if step.verdict == "proved"]))

    @property
    def functions(self) -> list[str]:
        """The names of the functions that the generated module will have."""
        return [*(routine.name for routine in self.routines), *(export.name for export in self.exports)]

    @property
    def account(self) -> DerivationAccount:
        slips = [(slip.about, slip.refutation.statement) for slip in self.slips]
        return DerivationAccount(self.title, self.about, self.scope, self.steps, slips)

    def __repr__(self) -> str:
        return "\n".join([self.title, *map(str, self.steps)])

    def _repr_markdown_(self) -> str:
        return derivation_markdown(self.account)

    def _weigh(self, claim: Claim, given: Hypotheses, judge: Callable[[Posed], Verdict]) -> tuple[Posed, Verdict]:
        try:
            return self.vocabulary.weigh(claim, _unpacked(given), judge)
        except ShapeError as error:
            raise self._stop(by_shapes(error)) from None

    def _decide(self, claim: Statement, facts: tuple[Statement, ...], lemmas: tuple[Theorem, ...]) -> Verdict:
        """A step is decided once as its readings are weighed, and asked for again as it is recorded."""
        if (key := (claim, facts, lemmas)) not in self._decided:
            self._decided[key] = decide(*key)
        return self._decided[key]

    def _check_borrowing(self, steps: Sequence[Step], given: Sequence[Statement]) -> None:
        """A cited step may be used only where its own hypotheses hold."""
        for step in steps:
            for hypothesis in step.given:
                if hypothesis not in given and not follows(hypothesis, [*self.facts, *given], self.lemmas):
                    raise InputError(f"step {step.number} needs that {describe(hypothesis)}; add that to `given`")

    def _record(self, step: Step) -> Step:
        shown = {name for earlier in self.steps for name in earlier.definitions}
        self.steps.append(replace(step.introducing(shown), number=len(self.steps) + 1, earlier=tuple(self.steps)))
        return self.steps[-1]

    def _stop(self, verdict: Verdict) -> StepError:
        outcome = "is false" if verdict.verdict == "refuted" else "could not be proved"
        return StepError(f"step {len(self.steps) + 1} {outcome}", verdict, self)

    def _step_that_has(self, term: Term) -> Step:
        """The last step in which the term appears, or else the last with a side that is equal to it."""
        sides = [(step, side) for step in reversed(self.steps) for side in _sides(step.claims)]
        plain = unfold(term)
        same = (step for step, side in sides if plain in unfold(side).walk())
        alike = (step for step, side in sides if side.shape == term.shape and follows(equal(term, side), self.facts))
        if found := next(same, None) or next(alike, None):
            return found
        raise InputError(f"{unicode(term)} appears in no step; derive it before exporting it")


class Inapplicable(InputError):
    """A step was asked for that has no meaning for this problem."""


class StepError(Exception):
    """A step did not check. `derivation` holds the steps before it."""

    def __init__(self, problem: str, verdict: Verdict, derivation: Ledger) -> None:
        super().__init__(problem)
        self.problem, self.verdict, self.derivation = problem, verdict, derivation
        self.file, self.line = _script_line()
        self.headline = f"{self.file}:{self.line}: {problem}" if self.file else problem

    @property
    def account(self) -> Account:
        return replace(self.verdict.account(), given=self.derivation.vocabulary.beyond_facts(self.verdict.facts))

    def as_json(self) -> dict[str, Any]:
        failure = {"file": self.file, "line": self.line, **account_json(self.account)}
        return derivation_json(self.derivation.account, failure)

    def __str__(self) -> str:
        return "\n  ".join([self.headline, *(line.text for line in details(self.account, FAILED_STEP))])


def _script_line() -> tuple[str, int]:
    """The line that asked for the step. A command has none to point at."""
    root = Path(__file__).parents[1]
    own = [Path(functools.__file__), *(root / name for name in _BENEATH_A_SCRIPT)]
    frames = reversed(traceback.extract_stack())
    frame = next(frame for frame in frames if not any(map(Path(frame.filename).is_relative_to, own)))
    return ("", 0) if Path(frame.filename).parent == root / "cli" else (frame.filename, frame.lineno or 0)


def _sides(claims: Sequence[Statement]) -> list[Term]:
    return [side for claim in claims for side in claim.sides]


def _as_step(item: object) -> Step:
    if (step := step_of(item)) is None:
        raise InputError("`using` lists earlier steps; a formula belongs in `given`")
    return step


def _borrowed(using: Sequence[Step]) -> list[Step]:
    return [step for step in using if step.verdict != "proved"]


def _claims(steps: Sequence[Step]) -> list[Statement]:
    return [claim for step in steps for claim in step.claims]


def _tested(posed: Posed) -> Verdict:
    """For weighing the readings of a cited claim, to hold in exact trials counts as proved."""
    for statement in posed.claims:
        trials = refute(statement, posed.facts)
        if trials.counterexample:
            return decide(statement, posed.facts)
        if not trials.held:
            return Verdict("unknown", statement, "a cited claim needs a test, and no example was found")
    return Verdict("proved", posed.claims[0], "it holds in exact trials")


def _theorems(verdicts: Sequence[Verdict]) -> list[Theorem]:
    return [proof.theorem for verdict in verdicts for proof in verdict.proofs]


def _proofs(steps: Sequence[Step]) -> list[Verdict]:
    return [proof for step in steps for proof in step.proofs]


def _unpacked(given: Hypotheses) -> list[Formula]:
    """An earlier step among the hypotheses stands for its claims."""
    return [part for item in listed(given) for part in (_as_step(item).claims if step_of(item) else [item])]
