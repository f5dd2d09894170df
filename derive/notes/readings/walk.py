"""The way through a document: sentence by sentence, with theorems held back until their proofs are read."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from derive.notation.parsing.decorations import raised_labels
from derive.notation.syntax import relate
from derive.notes.context.entries import Entry, Role
from derive.notes.context.knowledge import Filter, Knowledge
from derive.notes.context.lines import NoteLine, member
from derive.notes.context.sentence_lines import SentenceLines
from derive.notes.documents.document import Directive, Document, Formula, Heading, Unreadable
from derive.notes.documents.source import Place
from derive.notes.documents.tokens import spell
from derive.notes.finding import LineFinding, Outcome
from derive.notes.prose import trees
from derive.notes.prose.overview import overview
from derive.notes.prose.sentences import Cue, Sentence, cues, sentences
from derive.notes.readings.judge import LineJudge
from derive.notes.readings.stated import read_words, state
from derive.terms import InputError

_THEOREM_SENTENCES = 8
_VERBS = "declare, assume, skip, off or on"


def findings(document: Document, given: Sequence[str]) -> list[LineFinding]:
    return [finding for part in document.parts() for finding in _findings(part, given)]


def _findings(document: Document, given: Sequence[str]) -> list[LineFinding]:
    walk = Walk(document, given)
    passages: list[SentenceLines] = []
    for sentence, following in pairwise([*sentences(document), Sentence("")]):
        passages.append(SentenceLines(sentence, passages[-1].words if passages else "", following.text, document))
    for k, found in sorted(each for passage in passages for each in passage.chains.items()):
        for chain in found:
            walk.knowledge.upcoming.add(k, document.items[k].place, chain)
    for passage in passages:
        walk.passage(passage)
    walk.close_theorem()
    order = {id(item.place.source): k for k, item in reversed(list(enumerate(document.items)))}
    return sorted(walk.judge.findings, key=lambda each: (order[id(each.place.source)], each.place.start))


class Walk:
    def __init__(self, document: Document, given: Sequence[str]) -> None:
        self.document = document
        self.knowledge = Knowledge(overview(document))
        formulas = (spell(item.tokens) for item in document.items if isinstance(item, Formula))
        self.knowledge.words |= raised_labels(formulas)
        self.judge = LineJudge(self.knowledge)
        for text in given:
            state(text, None, self.knowledge)
        self.stating = 0  # how many more sentences may belong to the statement of a theorem
        self.held: list[NoteLine] = []
        self.is_off = False
        self.pending: Directive | None = None  # a bare "skip" or "assume", which is about the next formula

    def passage(self, passage: SentenceLines) -> None:
        self._structure(passage.sentence)
        overrides = self._directives(passage)
        if cues(passage.words) & Cue.ZERO:
            self.knowledge.is_solving = True
        has_condition = read_words(passage, self.judge) if not self.is_off else False
        for line in passage.lines(has_condition):
            if line.says(Cue.ZERO):
                self.knowledge.is_solving = True
            verb = overrides.get(line.formula)
            if verb and line.chain.signs:
                self._override(line, verb)
            elif self.stating and _is_conclusion(line):
                self._hold(line)
            elif not verb:
                self.judge.line(line)
        self.judge.end_sentence()

    def _structure(self, sentence: Sentence) -> None:
        has_heading = any(isinstance(self.document.items[k], Heading) for k in sentence.items)
        is_proof = sentence.closes_theorem
        if sentence.opens_theorem or (has_heading and not is_proof) or r"\end{proof}" in sentence.text:
            self.close_theorem()
        if has_heading and not is_proof:
            self.knowledge.next_section()
        is_over = is_proof or has_heading
        self.stating = _THEOREM_SENTENCES if sentence.opens_theorem else 0 if is_over else max(0, self.stating - 1)

    def _hold(self, line: NoteLine) -> None:
        """The proof may use the theorem's formula for a name, until it derives or defines that name itself."""
        self.held.append(line)
        knowledge = self.knowledge
        left, right = (member(tokens, knowledge).tree for tokens in line.chain.members[:2])
        head = trees.head_of(left) if left else None
        if head and right and line.chain.signs[0].text == "=" and not head.parameters:
            key = knowledge.key(head.name)
            if (
                key not in knowledge.meanings
                and key not in knowledge.context(knowledge.names(right), Filter(provisional=True))[1]
            ):
                place = line.place(line.chain.signs[0])
                knowledge.add(Entry(Role.VALUE, relate(head.tree, ":=", right), frozenset([key]), place, True, True))

    def close_theorem(self) -> None:
        held, self.held = self.held, []
        for line in held:
            self.judge.line(replace(line, cues=line.cues | Cue.SAME | Cue.THEREFORE | Cue.THEOREM))
        self.judge.end_sentence()

    def _directives(self, passage: SentenceLines) -> dict[int, str]:
        """Carries out the comments in a sentence. Returns the verb, if any, that overrides each formula."""
        overrides: dict[int, str] = {}
        last: tuple[int, Formula] | None = None
        for k in passage.sentence.items:
            item = self.document.items[k]
            if isinstance(item, Directive):
                self._directive(item)
                if self.pending and last and _ends_on_line_of(last[1].place, item.place):
                    overrides[last[0]], self.pending = self.pending.verb, None
            elif isinstance(item, Unreadable) and not self.is_off:
                self._report(item.place, Outcome("unread", item.reason))
            elif isinstance(item, Formula):
                is_statement = any(chain.signs for chain in passage.chains[k])
                last = (k, item) if is_statement else last
                if self.is_off:
                    overrides[k] = "skip"
                elif self.pending and is_statement:
                    overrides[k], self.pending = self.pending.verb, None
        return overrides

    def _directive(self, directive: Directive) -> None:
        text = spell(directive.tokens).strip(' )"')
        if directive.verb in ("off", "on"):
            self.is_off = directive.verb == "off"
        elif directive.verb == "skip" or (directive.verb == "assume" and not text):
            self.pending = directive
        elif directive.verb in ("declare", "assume"):
            self._assume(spell(directive.tokens).strip(), directive.place)
        else:
            self._report(directive.place, Outcome("unread", f"a comment for derive starts with {_VERBS}"))

    def _override(self, line: NoteLine, verb: str) -> None:
        texts = line.chain.texts
        for k, sign in enumerate(line.chain.signs if verb == "assume" else ()):
            self._assume(f"{texts[k]} {sign.text} {texts[k + 1]}", line.place(sign))

    def _assume(self, text: str, place: Place) -> None:
        try:
            state(text, place, self.knowledge)
            self._report(place, Outcome("assumed", "the author says so in a comment"), text)
        except InputError as error:
            self._report(place, Outcome("unread", error.message), text)

    def _report(self, place: Place, outcome: Outcome, text: str = "") -> None:
        self.judge.findings.append(LineFinding(place, place, text or " ".join(place.text[:200].split()), outcome))


def _ends_on_line_of(formula: Place, comment: Place) -> bool:
    return formula.source is comment.source and formula.source.line_of(formula.end) == comment.line


def _is_conclusion(line: NoteLine) -> bool:
    signs = line.chain.signs
    if not signs or not line.chain.members[0] or signs[0].text not in ("=", "~", "≤", "≥", "⪰"):
        return False
    return not line.says(Cue.DEFINES | Cue.SUPPOSES | Cue.IF | Cue.FOR)
