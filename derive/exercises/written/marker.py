"""The way through a student's text: each relation is a definition, a supposition, or a claim to be judged."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from derive.exercises.demands import is_rearranged
from derive.exercises.questions import Question
from derive.exercises.spellings import is_known, letter_of
from derive.exercises.written.claims import ClaimJudge
from derive.exercises.written.context import Context, may_name_an_objective
from derive.exercises.written.doubts import Claim
from derive.exercises.written.letters import Letters
from derive.exercises.written.mentions import Mention, unchecked
from derive.exercises.written.prose import StudentText, is_bare, sets_a_model
from derive.notation import Scope
from derive.notation.names import Name
from derive.notation.syntax import Derivative, Kind, Node, unbracketed
from derive.notes.context.lines import Member, NoteLine
from derive.notes.context.sentence_lines import SentenceLines
from derive.notes.documents.document import Document, Unreadable
from derive.notes.equations.tidy import SET_EQUAL
from derive.notes.finding import LineFinding, Outcome
from derive.notes.prose import trees
from derive.notes.prose.sentences import Cue, cues
from derive.report.symbols import symbols_of
from derive.script import Derivation
from derive.terms import InputError, Term, build

_EQUALITIES = ("=", ":=", "=:", "≡", SET_EQUAL)
_REDEFINING = Cue.DEFINES | Cue.CHANGED | Cue.CONSTANTS
_NOT_CLAIMS = {
    "∈": Outcome("assumed", "a declaration"),
    "←": Outcome("assumed", "an update rule"),
    "≈": Outcome("unread", "an approximation is neither true nor false"),
    "∝": Outcome("unread", "a proportion is not checked; write the constant, and use ="),
}


@dataclass
class Run:
    """A chain so far. Each member is compared with its anchor, which is what the chain is about."""

    anchor: Member
    previous: Member
    slip: int = 0  # the line of the previous member, if that is false
    is_at_zero: bool = False

    @property
    def is_new(self) -> bool:
        return self.anchor is self.previous


def marked(
    document: Document, derivation: Derivation, name: str, scope: Scope, questions: Sequence[Question]
) -> tuple[list[LineFinding], list[Question]]:
    """The findings, and the questions that the text answers.

    A text that ends well may have recalled a special case on its way, so it is then read again with that in mind.
    """
    for ends_well in (False, True):
        marker = Marker(document, derivation, name, scope, questions, ends_well)
        if not marker.doubts.found or all(finding.verdict != "refuted" for finding in marker.findings):
            break
    return marker.findings, marker.judge.credit.earned


class Marker:
    def __init__(
        self,
        document: Document,
        derivation: Derivation,
        name: str,
        scope: Scope,
        questions: Sequence[Question],
        ends_well: bool,
    ) -> None:
        self.ends_well = ends_well
        self.text = StudentText(document, scope)
        self.letters = Letters(derivation, name, self.text.names(), self.text.shapes())
        self.letters.has_own_shapes |= self.text.has_own_shapes
        self.context = Context(derivation, scope, questions, self.letters)
        self.judge = ClaimJudge(self.context, self.text.may_rescale)
        self.doubts = self.judge.doubts
        self.stated: set[str] = set()  # the names that the text has given a formula
        self.run: Run | None = None
        self.mentions: list[Mention] = []  # formulas that stand in no relation, and that nothing has checked
        unreadable = (item for item in document.items if isinstance(item, Unreadable))
        self.findings = [LineFinding(each.place, each.place, "", Outcome("unread", each.reason)) for each in unreadable]
        for passage in self.text.passages:
            self._sentence(passage)
        self.findings += list(unchecked(self.mentions, self.findings, self.context, self.judge.premises))
        self.findings.sort(key=lambda finding: (finding.place.source.cell or 0, finding.place.start))

    def _sentence(self, passage: SentenceLines) -> None:
        self.judge.is_solving |= bool(cues(passage.words) & Cue.ZERO)
        for said in self.text.properties(passage):
            self.judge.suppose(said)
        for line in self.text.lines(passage):
            self._line(line, passage)
        self.judge.end_sentence()

    def _line(self, line: NoteLine, passage: SentenceLines) -> None:
        chain = line.chain
        first = self.text.member(chain.members[0])
        if not chain.signs:
            self.run = Run(first, first) if line.is_display else self.run
            self._expression(Mention(first, line, passage))
            return
        if chain.members[0] or self.run is None:
            self.run = Run(first, first)
            if first.tree:
                self._objective(first.tree, line.place(first.tokens[0]).line, is_stated=False)
        if chain.texts[0] in self.text.knowledge.indices:
            return
        run = self.run
        self.mentions = [each for each in self.mentions if each.member is not run.anchor or each.is_a_derivative]
        for sign, tokens in zip(chain.signs, chain.members[1:], strict=True):
            if not tokens or not run.anchor.tokens:
                continue
            right, place = self.text.member(tokens), line.place(sign)
            is_equality = sign.text in _EQUALITIES or (sign.text == "∈" and "arg" in right.text)
            shown = " ".join(f"{run.previous.text} {'=' if is_equality else sign.text} {right.text}".split())
            outcome = self._link(run, "=" if is_equality else sign.text, right, line, passage)
            self.findings.append(LineFinding(place, line.place(sign, tokens[-1]), shown, outcome))
            run.slip = (run.slip or place.line) if outcome.verdict in ("refuted", "carried") else 0
            run.anchor = run.anchor if is_equality and run.anchor.tree else right
            run.previous = replace(right)

    def _link(self, run: Run, sign: str, right: Member, line: NoteLine, passage: SentenceLines) -> Outcome:
        if sign in _NOT_CLAIMS:
            return _NOT_CLAIMS[sign]
        left, at = run.anchor, line.place(right.tokens[0]).line
        if left.tree is None or right.tree is None:
            return self._unread(left, right, line)
        if sign == "=" and (outcome := self._not_claimed(run, left.tree, right, line, at)):
            return outcome
        assert run.anchor.tree is not None
        is_special = self.ends_well or self.text.may_be_a_special_case(line, passage)
        claim = Claim(run.anchor.tree, sign, right.tree, line, at, not run.is_new, is_special, is_bare(passage))
        ends_in_zero = run.is_at_zero or line.chain.texts[-1].strip() in ("0", r"\mathbf{0}")
        is_loose = right.is_loose or left.is_loose or ends_in_zero or line.says(Cue.CONSTANTS)
        previous = None if run.is_new else run.previous.tree
        is_opening = not (self.judge.has_begun or self.judge.is_solving)
        is_setting = sets_a_model(line, passage, is_opening=is_opening, is_first=not self.findings)
        claim = replace(claim, is_setting=is_setting, is_loose=is_loose, previous=previous, slip=run.slip)
        return self.judge.outcome(claim)

    def _not_claimed(self, run: Run, left: Node, right: Member, line: NoteLine, at: int) -> Outcome | None:
        """An objective, a definition, or a derivative that is set to zero."""
        assert right.tree is not None
        left, value = unbracketed(left), unbracketed(right.tree)
        if trees.is_zero(left) and value.kind is Kind.DERIVATIVE:
            run.anchor, left, value = right, value, left
        if trees.is_zero(value) and trees.has(left, Kind.DERIVATIVE):
            run.is_at_zero = self.judge.is_solving = True
            return Outcome("assumed", "the derivative is set to zero")
        if left.kind is Kind.OPTIMUM and run.is_new:
            head = trees.head_of(left.args[0])
            # "min J(w) = …" may give J its formula.
            if head and head.parameters and head.name.text not in self.stated and _has(value, head.parameters[0]):
                return self._define(head, value.args[0] if value.kind is Kind.OPTIMUM else value, at)
            self._objective(left, at)
            if trees.is_optimiser(left) and (best := self._best(left)):
                run.anchor = replace(run.anchor, tree=best)
        if value.kind is Kind.OPTIMUM and (trees.is_optimiser(value) or left.kind is Kind.OPTIMUM):
            self._objective(value, at)
            return Outcome("assumed", "it says what is sought, and does not find it")
        head = trees.head_of(left)
        if head and self._is_defined_here(head, run, value, line):
            return self._define(head, value, at)
        return None

    def _is_defined_here(self, head: trees.Head, run: Run, right: Node, line: NoteLine) -> bool:
        """A student may give a name of the derivation a meaning of their own. But ŵ = … is always a claim."""
        scope, names = self.context.scope, self.context.translated(head.tree).names()
        name = names[0]
        if any(map(self.letters.is_estimate, names)):
            return False
        if not is_known(name, scope) or (name.text == "e" and name.text not in self.stated | {*scope.symbols}):
            # ŷ is a new name. The x̂ of a text that has its own letters may be the optimum.
            may_be_sought = trees.is_estimate(name.text) and not (head.parameters or may_name_an_objective(name))
            return not may_be_sought or is_known(Name(name.letter.lower()), scope)
        if name.text not in scope.definitions:
            return False
        is_asked = any(scope.definitions[name.text] == each.claims[0].left for each in self.context.questions)
        is_changed = line.says(_REDEFINING) or self._gains_a_symbol(scope.definitions[name.text], right)
        is_open = is_changed if name.text in self.stated else head.parameters or not is_asked
        self.stated.add(name.text)
        return bool(is_open) and run.is_new and not self.judge.holds(head.tree, right)

    def _gains_a_symbol(self, old: Term, new: Node) -> bool:
        """As L does when the penalty is added to it."""
        with suppress(InputError):
            return not {*symbols_of([self.context.term(new)])} <= {*symbols_of([old])}
        return False

    def _define(self, head: trees.Head, body: Node, at: int) -> Outcome:
        try:
            defined = self.context.define(head, body)
        except InputError as error:
            if head.parameters:
                self.doubts.unread_objective(at)
            return Outcome("unread", error.message)
        self.stated.add(head.name.text)
        self.text.learn(self.context.scope)
        if self.judge.aim_at(defined, at, is_stated=bool(head.parameters) or may_name_an_objective(head.name)):
            self.context.objectives[head.name.text] = at
            return Outcome("assumed", "the student's own objective")
        return self.judge.as_an_answer(body) or Outcome("assumed", "a definition")

    def _objective(self, tree: Node, at: int, *, is_stated: bool = True) -> None:
        """From "argmin f" or "we minimise f". Any other function of the unknown may be the objective unannounced."""
        tree = unbracketed(tree)
        is_optimum = tree.kind is Kind.OPTIMUM
        body = tree.args[0] if is_optimum or tree.kind is Kind.DERIVATIVE else tree
        if trees.head_of(body):
            return
        if is_stated:
            self.context.adopt_letters(body, trees.variables_of(tree) if is_optimum else [])
        try:
            self.judge.aim_at(self.context.term(body), at, is_stated=is_stated)
        except InputError:
            if is_stated:
                self.doubts.unread_objective(at)

    def _expression(self, mention: Mention) -> None:
        """A formula with no relation may be the objective, a part of it, or an answer with its left side in words."""
        member, line = mention.member, mention.line
        if not member.tokens or (member.tree and not member.tree.args):
            return
        place = line.place(member.tokens[0], member.tokens[-1])
        is_stated = line.says(Cue.MINIMISES) or "min" in member.text or "max" in member.text
        is_stated |= mention.is_the_objective
        if member.tree is None:
            self.mentions.append(mention)
            if is_stated and member.text.strip() not in (r"\min", r"\max"):
                self.doubts.unread_objective(place.line)
        elif outcome := self._gradient(mention, place.line) or self.judge.as_an_answer(member.tree):
            self.findings.append(LineFinding(place, place, member.text, outcome))
        else:
            self.doubts.may_rescale |= "frac" in member.text or "/" in member.text
            self._objective(member.tree, place.line, is_stated=is_stated)
            self.mentions.append(mention)

    def _gradient(self, mention: Mention, at: int) -> Outcome | None:
        """For "the gradient is …". None if the words leave open of what, or in which variable."""
        said, value, problems = mention.as_gradient(), mention.member.tree, self.context.derivation.problems
        if said is None or value is None or len(problems) != 1 or trees.has(value, Kind.DERIVATIVE):
            return None
        operand, variable = (None if k is None else self._formula(mention.passage, k) for k in said)
        if (said[0] is not None and operand is None) or (variable is None and self.letters.unknowns[1:]):
            return None
        variable = variable or Node(Kind.NAME, data=letter_of(self.letters.unknowns[0]))
        name, own = self.context.spare_name(), self.judge.premises.own
        if operand is None and own and own.objective and own.is_whole:
            self.context.scope.definitions[name] = build.named(name, own.objective, *own.unknowns)
            self.context.objectives[name] = own.line
        left = Node(Kind.DERIVATIVE, (operand or trees.symbol(name), variable), Derivative(1, False, True), value.span)
        claim = Claim(left, "=", value, mention.with_cues, at, False, True, False)
        outcome = self.judge.outcome(replace(claim, is_loose=claim.line.says(Cue.CONSTANTS)))
        self.context.scope.definitions.pop(name, None)
        self.context.objectives.pop(name, None)
        if outcome.verdict == "refuted" and operand is None and self._may_be_of_another(outcome):
            self.judge.slip = None
            return Outcome("unknown", "it is not the gradient of the objective; is it that of another formula?")
        return outcome

    def _may_be_of_another(self, gradient: Outcome) -> bool:
        """It lacks a symbol, as the gradient of one term does; or the text has another function that "it" may be."""
        objective, premises = self.context.derivation.problems[0].working, self.judge.premises
        if any(not {*symbols_of([objective])} <= {*symbols_of([claim.right])} for claim in gradient.claims):
            return True
        rivals = (each.objective for each in premises.rivals if each.objective and each.is_whole)
        is_rivalled = any(not is_rearranged(rival, objective) for rival in rivals)
        return is_rivalled or any(unchecked(self.mentions, self.findings, self.context, premises))

    def _formula(self, passage: SentenceLines, k: int) -> Node | None:
        """Of an equation, the left side."""
        chains = passage.chains.get(k, [])
        is_one = len(chains) == 1 and all(sign.text in _EQUALITIES for sign in chains[0].signs)
        return self.text.member(chains[0].members[0]).tree if is_one else None

    def _unread(self, left: Member, right: Member, line: NoteLine) -> Outcome:
        broken = right if right.tree is None else left
        assert broken.error is not None
        head = trees.head_of(left.tree) if left.tree else None
        if head and head.parameters and head.name.text not in self.stated:
            self.doubts.unread_objective(line.place(right.tokens[0]).line)
        self.doubts.is_unsure |= line.says(Cue.IF | Cue.FOR | Cue.SUPPOSES) and not head
        return Outcome("unread", broken.error.message)

    def _best(self, optimum: Node) -> Node | None:
        """ŵ, for argmin over w."""
        variables = trees.variables_of(optimum)
        if len(variables) != 1 or variables[0].kind is not Kind.NAME:
            return None
        best = replace(variables[0], data=variables[0].data.marked("hat"))
        return best if self.letters.is_estimate(self.context.translated(best).data) else None


def _has(tree: Node, symbol: Node) -> bool:
    return any(name.text == repr(symbol) for name in tree.names())
