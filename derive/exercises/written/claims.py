"""The verdict on a student's claim. A false line is refuted only if nothing that the student may mean makes it true."""

from contextlib import suppress
from dataclasses import replace

from derive.exercises.demands import posed_by
from derive.exercises.spellings import letter_of, names_in, strangers
from derive.exercises.written import goals
from derive.exercises.written.context import Context, Version
from derive.exercises.written.credit import Credit, is_about
from derive.exercises.written.doubts import Claim, Doubts
from derive.exercises.written.trial import Premises, Tried, averaged, has_moments, is_derivative
from derive.notation import describe, unicode
from derive.notation.syntax import Kind, Node, relate
from derive.notes.finding import Name, Outcome
from derive.notes.prose import trees
from derive.notes.prose.sentences import Cue
from derive.report.symbols import symbols_of
from derive.terms import InputError, Op, Relation, ShapeError, Statement, Term, build
from derive.terms.binding import substitute
from derive.terms.chance import MOMENTS
from derive.terms.statement import equal

_SUPPOSING = Cue.IF | Cue.FOR | Cue.SUPPOSES | Cue.DEFINES


class ClaimJudge:
    def __init__(self, context: Context, may_rescale: bool) -> None:
        self.context, self.letters = context, context.letters
        problems, self.credit = context.derivation.problems, Credit(context.questions)
        given = [each for question in context.questions for each in question.given]
        self.premises = Premises(
            facts=context.scope.facts,
            regular=[condition for problem in problems for condition in problem.conditions],
            laws=[each for each in given if has_moments(each) and {*symbols_of(each.sides)} <= context.explained],
            goals=[goal for problem in problems for goal in goals.of_problem(problem)],
            estimates=self.letters.estimates,
            solutions={u: v for each in problems[:1] for u, v in zip(each.unknowns, each.solution, strict=False)},
        )
        self.doubts = Doubts(context, self.premises, may_rescale)
        self.slip: tuple[int, Statement] | None = None  # the last false line, as an equation for the unknown
        self.is_solving = False
        self.has_begun = False  # some line has claimed something of the unknown

    def suppose(self, tree: Node) -> None:
        try:
            self.premises.supposed += self.context.facts(tree)
        except InputError:
            self.doubts.is_unsure = True

    def end_sentence(self) -> None:
        self.doubts.lapsed += [self.premises.supposed] if self.premises.supposed else []
        self.premises.supposed, self.context.bounds, self.doubts.is_unsure = [], [], False

    def aim_at(self, objective: Term, line: int, *, is_stated: bool) -> bool:
        """Take a formula as the student's objective, or as one that it might be. A term does not replace the whole."""
        goal, own = goals.of_objective(objective, line, self.context.derivation.problems), self.premises.own
        if goal is None or (not goal.is_whole and (not is_stated or (own and own.is_whole))):
            return False
        if not is_stated:
            self.premises.rivals.append(goal)
            return False
        self.premises.own, self.slip = goal, None
        if not {*symbols_of([objective])} <= self.context.explained:
            self.doubts.of_objective = f"{goal.says} depends on letters that the derivation does not have"
        return True

    def holds(self, left: Node, right: Node) -> bool:
        version = next(self.context.versions(left, "=", right))
        return isinstance(version, Version) and self.premises.tried(version.found, is_identity=True).is_proved

    def as_an_answer(self, tree: Node) -> Outcome | None:
        """For a formula that stands alone, or under a new name. Nothing says what it should be, so none is refuted."""
        asked = [each for each in self.context.questions if each.solves or each.step.role == "gradient"]
        with suppress(InputError):
            term = substitute(self.context.term(tree), self.premises.estimates)
            for question in self.credit.for_formula(term, asked):
                claim = equal(question.claims[0].left, term)
                return Outcome("proved", f"this formula is {unicode(claim.left)}", (claim,))
        return None

    def outcome(self, claim: Claim) -> Outcome:
        trials: list[tuple[Version, Tried]] = []
        errors: list[InputError] = []
        for version in self.context.versions(claim.left, claim.sign, claim.right):
            if isinstance(version, InputError):
                errors += [] if errors or trials else [version]
            elif tried := self._tried(version, claim):
                if tried.is_proved:
                    return self._proved(claim, version, tried)
                trials += [] if version.renaming else [(version, tried)]
        if not trials:
            return self._unread(claim, errors[0])
        version, tried = max(trials, key=lambda pair: (pair[0].question is not None, not pair[1].is_false))
        stated = self.premises.claim(version.found.first)
        problems = self.context.derivation.problems
        if goals.changes_a_density(stated, problems):
            self.doubts.of_objective = f"line {claim.at} has another distribution than the derivation"
        if goals.is_model(stated, problems) and stated.left not in self.letters.unknowns:
            return self._model(claim, stated, tried)
        if not self._is_claimed(claim, stated, version):
            return self._supposed(claim, stated, version, tried)
        self.has_begun |= self._unknowns_in(stated)
        if not tried.is_false:
            return _outcome("unknown", tried.verdict.reason, tried)
        if doubt := self.doubts.about(claim, stated, version, tried):
            return _outcome("unknown", f"it is false as read, but {doubt}", tried)
        return self._false(claim, stated, version, tried)

    def _tried(self, version: Version, claim: Claim) -> Tried | None:
        """None if the line does not use an exercise's letters, or the derivation's, as those are used."""
        stated = self.premises.claim(version.found.first)
        if version.question:
            is_asked = is_about(stated.left, version.question)
            return Tried(self.premises.under(version.found, version.question.given)) if is_asked else None
        if version.renaming and not self._unknowns_in(stated):
            return None
        has_estimate = any(map(self.letters.is_estimate, names_in(self.context.translated(claim.left))))
        is_expansion = stated.left.args[1:] and stated.left.op is Op.NAMED and not self.is_solving
        is_identity = bool(is_derivative(stated.left) or is_expansion) and not has_estimate
        labels = [label.lower() for name in names_in(claim.left) for label in name.labels]
        tried = self.premises.tried(version.found, is_identity=is_identity, labels=labels)
        return tried if tried.is_proved or claim.slip else self._from_previous(claim) or tried

    def _from_previous(self, claim: Claim) -> Tried | None:
        if claim.previous is None:
            return None
        version = next(self.context.versions(claim.previous, claim.sign, claim.right))
        tried = self.premises.tried(version.found, is_identity=True) if isinstance(version, Version) else None
        return tried if tried and tried.is_proved else None

    def _proved(self, claim: Claim, version: Version, tried: Tried) -> Outcome:
        self.letters.renaming |= version.renaming
        stated = self.premises.claim(version.found.first)
        if stated in (*self.premises.facts, *self.premises.regular):
            return Outcome("assumed", "the derivation supposes it too", (stated,))
        self.is_solving |= is_derivative(stated.left)
        self.has_begun |= tried.goal is not None
        if stated.relation is Relation.EQUAL:
            self.credit.for_claim(stated)
            self.doubts.found = {each.sought for each in self.credit.earned if each.solves}
            if tried.goal and stated.left.op is not Op.SYMBOL:
                self.credit.for_equation(stated)
        used = [each for each in tried.verdict.used if not tried.goal or each not in tried.goal.equations]
        parts = [f"it holds at {tried.goal.says}" if tried.goal else "it holds for all sizes"]
        parts += [f"given that {' and '.join(map(describe, used))}"] if used else []
        parts += self.letters.described(names_in(claim.left, claim.right))
        return _outcome("proved", ", ".join(parts), tried)

    def _is_claimed(self, claim: Claim, stated: Statement, version: Version) -> bool:
        """Otherwise it may be a model or a hypothesis, which need not be true."""
        line, (left, right) = claim.line, stated.sides
        written = trees.head_of(self.context.translated(claim.left))
        if claim.goes_on or version.question or (written and self.letters.is_estimate(written.name)):
            return True
        if left in self.letters.unknowns and stated.relation is Relation.EQUAL:
            return bool(symbols_of([right])) or line.says(Cue.THEREFORE)
        is_law = has_moments(stated) and all(each.op in (Op.SYMBOL, *MOMENTS) for each in averaged(stated))
        if line.says(Cue.IF) or is_law or stated.relation is not Relation.EQUAL:
            return False
        if self._unknowns_in(stated) and not version.strangers:
            return bool(posed_by(left)) or self.is_solving or claim.is_bare or line.says(Cue.THEREFORE)
        is_asked = any(is_about(left, question) for question in self.context.questions)
        is_balanced = {*symbols_of([left])} == {*symbols_of([right])}
        return (is_asked or is_balanced or bool(posed_by(left))) and not line.says(_SUPPOSING)

    def _model(self, claim: Claim, stated: Statement, tried: Tried) -> Outcome:
        """y = Xw is harmless as the model, and a classic error as a result."""
        names = names_in(*map(self.context.translated, (claim.left, claim.right)))
        if claim.is_setting and not claim.goes_on and not any(map(self.letters.is_estimate, names)):
            return Outcome("assumed", "a model", (stated,))
        return _outcome("unknown", f"{_at_optimum(tried)}; is it only the model?", tried)

    def _may_be_deduced(self, claim: Claim, stated: Statement, version: Version) -> bool:
        """Of an equation that is not proved. "The gradient is zero when …" is a result in the words of a hypothesis."""
        if stated.relation is not Relation.EQUAL or version.strangers or has_moments(stated):
            return False
        is_a_case = stated.left.op in (Op.SYMBOL, Op.SIZE) and not symbols_of([stated.right])
        if self._unknowns_in(stated) and not is_a_case:
            return True
        is_drawn = claim.line.says(Cue.THEREFORE) or not is_a_case
        return is_drawn and stated.left.op is not Op.SIZE and not claim.line.says(_SUPPOSING)

    def _supposed(self, claim: Claim, stated: Statement, version: Version, tried: Tried) -> Outcome:
        is_plain = stated.left.op in (Op.SYMBOL, Op.SIZE, Op.NAMED) or has_moments(stated)
        if not (is_plain or claim.line.says(_SUPPOSING)):
            self.doubts.lapsed.append([stated])
            return _outcome("unknown", "it does not follow from the derivation's givens; is it supposed?", tried)
        self.suppose(relate(claim.left, claim.sign, claim.right))
        if self._may_be_deduced(claim, stated, version):
            return _outcome("unknown", f"{_at_optimum(tried)}; is it only supposed?", tried)
        return Outcome("assumed", "a hypothesis", (stated,))

    def _false(self, claim: Claim, stated: Statement, version: Version, tried: Tried) -> Outcome:
        is_gradient = is_derivative(stated.left)
        self.is_solving |= is_gradient
        earlier = claim.slip if claim.slip and self._from_previous(claim) else 0
        if not earlier and self.slip and tried.goal:
            earlier = self.slip[0] * (self.premises.under(version.found, self.slip[1:]).verdict == "proved")
        if earlier:
            return _outcome("carried", f"it is false, but follows from line {earlier}, which is refuted", tried)
        if is_gradient or tried.goal:
            self.slip = claim.at, equal(stated.right, build.zero(stated.right.shape)) if is_gradient else stated
        reason = f"it is false at {tried.goal.says}" if tried.goal else "the two sides differ"
        return _outcome("refuted", reason, tried)

    def _unread(self, claim: Claim, error: InputError) -> Outcome:
        """Shapes that do not fit refute a line only if all its letters are surely the derivation's."""
        sides = [self.context.translated(tree) for tree in (claim.left, claim.right)]
        head = trees.head_of(sides[0])
        is_sought = head and (
            self.letters.is_estimate(head.name) or names_in(head.tree)[0] in map(letter_of, self.letters.unknowns)
        )
        is_equation = self.is_solving and not head
        is_claimed = is_sought or is_equation or claim.goes_on or trees.has(sides[0], Kind.DERIVATIVE)
        if not isinstance(error, ShapeError) or error.misfit.mend == "fill":
            self.doubts.is_unsure |= claim.line.says(_SUPPOSING) and not is_claimed
            return Outcome("unread", error.message)
        if head and not is_claimed and head.name.text in self.context.scope.symbols:
            self.doubts.of_objective = f"line {claim.at} gives {unicode(build.symbol(head.name.text))} another meaning"
        scopes = self.context.with_objectives(relate(claim.left, "=", claim.right))
        is_ours = not (self.letters.renaming or self.letters.has_own_shapes or strangers(sides, scopes[0]))
        if is_claimed and is_ours and not error.excuse and not self.doubts.of_words(claim, True):
            return Outcome("refuted", f"the shapes do not fit: {error.message}")
        return Outcome("unknown", f"with the derivation's shapes, {error.message}")

    def _unknowns_in(self, stated: Statement) -> bool:
        return bool({*symbols_of(stated.sides)} & {*self.letters.unknowns, *self.premises.estimates})


def _at_optimum(tried: Tried) -> str:
    place = f"at {tried.goal.says}" if tried.goal else "in general"
    return f"it {'does not hold' if tried.is_false else 'was not shown to hold'} {place}"


def _outcome(verdict: Name, reason: str, tried: Tried) -> Outcome:
    """What the prover found is shown only if it is also the verdict on the line."""
    if tried.verdict.verdict != verdict:
        return Outcome(verdict, reason, tried.verdict.claims)
    return replace(Outcome(**vars(tried.verdict.account())), reason=reason)
