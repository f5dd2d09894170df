"""Gives each relation of a line its verdict, and keeps what the line adds to what is known."""

import re
from collections.abc import Callable

from derive.notation.syntax import Kind, Node, inverted, relate, unbracketed
from derive.notes.context.entries import Entry, Role
from derive.notes.context.knowledge import Knowledge
from derive.notes.context.lines import Member, NoteLine, learn_word, member
from derive.notes.documents.source import Place
from derive.notes.equations.tidy import SET_EQUAL
from derive.notes.finding import LineFinding, Outcome
from derive.notes.prose import trees
from derive.notes.prose.sentences import Cue
from derive.notes.readings import definitions, examples, goals, hypotheses, laws
from derive.notes.readings.equalities import equality
from derive.notes.readings.links import Link, Run
from derive.notes.readings.trial import reading_of

_EQUALITIES = ("=", ":=", "=:", "≡", "∝", SET_EQUAL)
_HANDLERS: dict[str, Callable[[Link], Outcome | None]] = {
    **dict.fromkeys(_EQUALITIES, equality),
    **dict.fromkeys("≠<>≤≥≻⪰≺⪯", hypotheses.order),
    "∈": lambda link: equality(link) if "arg" in link.right.text else hypotheses.membership(link),
    "~": laws.distribution,
    "←": lambda link: Outcome("assumed", "an update rule"),
    "≈": lambda link: Outcome("unread", "an approximation is neither true nor false"),
}
_INDEX_RANGE = re.compile(r"[a-z] *= *\d+ *(?::.*)?")


class LineJudge:
    def __init__(self, knowledge: Knowledge) -> None:
        self.knowledge = knowledge
        self.findings: list[LineFinding] = []
        self.local: list[Entry] = []  # what lapses at the end of the sentence
        self.run: Run | None = None
        self.displayed: Run | None = None  # a display that starts with = goes on from here, past any inline remark

    def line(self, line: NoteLine) -> None:
        chain, knowledge = line.chain, self.knowledge
        if not chain.signs:
            self._expression(line)
            return
        if _INDEX_RANGE.fullmatch("=".join(chain.texts)) and chain.texts[0] in {*knowledge.indices, "k", "t"}:
            return
        if chain.members[0] or self.run is None:
            if chain.signs[0].text in _EQUALITIES:
                learn_word(chain.texts[0], chain.texts[1], knowledge)
            self.run = self._start(member(chain.members[0], knowledge))
        elif line.is_display and self.displayed:
            self.run = self.displayed
        run = self.run
        self.displayed = run if line.is_display else self.displayed
        members = [run.first]
        for k, (sign, tokens) in enumerate(zip(chain.signs, chain.members[1:], strict=True)):
            if not tokens:
                continue
            members.append(goals.with_its_variable(member(tokens, knowledge), run.first, knowledge))
            self._notice(line.place(sign), members[0], members[-1])
            link = Link(line, run, sign, members[-1], knowledge, self.local, bool(chain.unfinished & {k, k + 1}))
            if definitions.is_second_name(link):
                self._record(link, Outcome("assumed", "a second name"))
                continue
            if outcome := self._outcome(link):
                self._record(link, outcome)
            self._advance(link, outcome)
        if chain.signs[0].text != "∈":
            knowledge.used |= knowledge.names(*(each.tree for each in members if each.tree))

    def end_sentence(self) -> None:
        for entry in reversed(self.local):
            self.knowledge.remove(entry)
        self.knowledge.lapsed += self.local
        self.local.clear()

    def _start(self, first: Member) -> Run:
        return Run(first, [first] if first.tree else [], previous=first)

    def _expression(self, line: NoteLine) -> None:
        """A formula with no relation may be an objective, or the start of a chain in the next display."""
        if not (
            line.is_display or line.says(Cue.MINIMISES) or "min" in line.chain.texts[0] or "max" in line.chain.texts[0]
        ):
            return
        found = member(line.chain.members[0], self.knowledge)
        if line.is_display and line.chain.joint == "start":
            self.run = self.displayed = self._start(found)
        if not found.tokens or (found.tree and trees.head_of(found.tree)):
            return
        self._notice(place := line.place(found.tokens[0]), found)
        is_optimum = found.tree is not None and unbracketed(found.tree).kind is Kind.OPTIMUM
        if is_optimum or line.says(Cue.MINIMISES):
            problem = reading_of(found.tree, self.knowledge).problem if found.tree else None
            if is_optimum and found.tree:
                goals.add_optimum(found.tree, problem is not None, line, place, self.knowledge)
            elif problem and problem.claim.left.is_scalar:
                goals.add_objective(found.tree, [], found, line, place, self.knowledge)

    def _notice(self, place: Place, *members: Member) -> None:
        """Evidence that a name is no scalar or is a covariance, and the range of the samples."""
        knowledge = self.knowledge
        for node in (node for each in members if each.tree for node in each.tree.walk()):
            if (
                node.kind in (Kind.TRANSPOSE, Kind.NORM)
                or _is_inverse_or_trace(node)
                or (node.kind is Kind.NAME and node.data.font in ("bold", "blackboard"))
            ):
                knowledge.matrices |= knowledge.names(node)
            if spread := laws.spread_in(node):
                laws.note_covariance(spread, place, knowledge)
            if node.kind is Kind.SUM and len(node.args) > 1 and node.args[1].text.strip("{} ") in ("n", "N", "m"):
                knowledge.sample = node.data, node.args[1].text.strip("{} ")

    def _outcome(self, link: Link) -> Outcome | None:
        if not link.run.first.tokens:
            return None
        calculated = examples.calculation(link) if link.sign.text == "=" else None
        return calculated or _HANDLERS[link.sign.text](link)

    def _record(self, link: Link, outcome: Outcome) -> None:
        if outcome.verdict in ("unread", "unknown") and link.is_first and link.sign.text == "=" and not link.run.head:
            self._note_undecided(link)
        sign = "=" if link.sign.text == SET_EQUAL else link.sign.text
        left = link.left if outcome.verdict == "proved" and link.run.slipped else link.previous
        text = " ".join(f"{left.written} {sign} {link.right.written}".split())
        self.findings.append(LineFinding(link.place, link.line.place(link.sign, link.right.tokens[-1]), text, outcome))

    def _note_undecided(self, link: Link) -> None:
        """It may be a hypothesis that later lines rest on."""
        knowledge, sides = self.knowledge, [each.tree for each in (link.previous, link.right) if each.tree]
        if link.run.derivative or not sides:
            return
        knowledge.unread |= dict.fromkeys(knowledge.variables(*sides), link.place)
        if len(sides) == 2 and (about := knowledge.variables(*sides)):
            knowledge.lapsed.append(Entry(Role.FACT, relate(sides[0], "=", sides[1]), about, link.place))

    def _advance(self, link: Link, outcome: Outcome | None) -> None:
        run, right = link.run, link.right
        run.length += 1
        run.previous = right
        verdict = outcome.verdict if outcome else ""
        if link.sign.text not in _EQUALITIES:
            if link.sign.text not in ("∈", "~"):
                run.good, run.head, run.slipped, run.first = [right] if right.tree else [], None, None, right
            return
        if verdict in ("refuted", "carried") or run.is_tainted:
            run.slipped = right, run.slipped[1] if verdict != "refuted" and run.slipped else link.place
            run.is_tainted = False
            return
        run.slipped, run.left_is_proved = None, verdict == "proved"
        run.is_loose = run.is_loose or right.is_loose
        if link.sign.text == "∝":
            run.good = []
        if right.tree is None or (run.is_at_zero and trees.is_zero(right.tree)):
            return
        if verdict != "unread" or reading_of(right.tree, self.knowledge).problem:
            run.good.append(right)
            if not self.local and (form := link.form):
                self.knowledge.forms[form.subject] = self.knowledge.stamped(form)


def _is_inverse_or_trace(node: Node) -> bool:
    return (inverted(node) is not None and all(name.is_capital for name in node.names())) or (
        node.kind is Kind.FUNCTION and node.data in ("tr", "det", "inv")
    )
