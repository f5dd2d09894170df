"""A student's text as sentences of parsed formulas, with what their words declare or leave in doubt."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from derive.exercises.spellings import names_in
from derive.notation import Scope
from derive.notation.names import Name
from derive.notation.syntax import Kind, Node, symbol_name
from derive.notes.context.knowledge import Knowledge
from derive.notes.context.lines import Member, NoteLine, learn_word, member, parse
from derive.notes.context.sentence_lines import SentenceLines
from derive.notes.documents.document import Document
from derive.notes.documents.tokens import TexToken
from derive.notes.prose import trees
from derive.notes.prose.declarations import Declaration, declarations
from derive.notes.prose.overview import overview
from derive.notes.prose.sentences import Cue, Sentence, sentences
from derive.terms import InputError

_REGULAR = re.compile(r"invertible|inverse|singular|rank|definite|independent|unique|exists?\b|positive", re.I)
_ASIDE = re.compile(r"\b(?:without|OLS|ordinary|plain|standard|least.squares|no (?:pen|reg)|un(?:pen|reg))", re.I)
_ASSUMPTION = re.compile(r"\b(?:absorb|augment|cent(?:re|er)|orthonormal|orthogonal|whiten|standardi|of ones)", re.I)
_RESCALED = re.compile(
    r"\b(?:mean.squared?|MSE|averag\w+|half|halv\w+|normali[sz]\w+|rescal\w+|negative log|NLL)\b", re.I
)
_OTHER_SHAPES = re.compile(
    r"\bcolumns? (?:of \S+ )?(?:are|is) (?:\w+ )?(?:sample|example|data|observation|point)|\bas (?:\w+ )?columns"
    r"|\$n\$ (?:(?:is|be) the number of )?features"
)
_LINKING = re.compile(
    r"\b(?:so|or|and|also|hence|thus|therefore|then|finally|equivalent(?:ly)?|alternatively|that|this|which|it|is|we"
    r"|get|have|obtain|gives|can|be|written|write|as|in|the|its|dual|form|answer|solution)\b",
    re.I,
)
_A_MODEL = re.compile(r"\bmodel(?: (?:is|as|says|reads)(?: that)?)?\W*$", re.I)
_NO_SOLUTION = re.compile(r" (?:\w+ )?has no (?:exact )?solution")
_A_SETTING = re.compile(r"\b(?:model\w*|fit\w*|regress\w*|system|assum\w+|suppos\w+|consider|given|data)\b", re.I)
_A_RESULT = re.compile(
    r"\b(?:so|thus|hence|therefore|then|gives?|get|cancel\w*|zero|vanish\w*|exact\w*|perfect\w*|best|must|when"
    r"|m(?:in|ax)imum|optim\w+|solution)\b",
    re.I,
)


def sets_a_model(line: NoteLine, passage: SentenceLines, *, is_opening: bool, is_first: bool) -> bool:
    """Whether y = Xw here is surely not deduced. The opening lasts until the first claim about the unknown."""
    lead, _, trail = passage.words.partition(f"⟦{line.formula}⟧")
    if line.chain.joint == "arrow":
        return False
    if _NO_SOLUTION.match(trail) or (_A_MODEL.search(lead) and (is_opening or not _A_RESULT.search(lead))):
        return True
    words = f"{lead} {line.chain.words}"
    if not is_opening or _A_RESULT.search(words):
        return False
    if _A_SETTING.search(f"{words} {trail.partition('⟦')[0]}"):
        return not _A_RESULT.search(trail.partition(",")[0].partition("⟦")[0])
    has_words = any(character.isalpha() for character in words + trail.partition("⟦")[0])
    return is_first and not has_words and not _A_RESULT.search(passage.before)


def is_bare(passage: SentenceLines) -> bool:
    """Whether its words only lead from one formula to the next."""
    return not any(character.isalpha() for character in _LINKING.sub("", passage.words))


class StudentText:
    def __init__(self, document: Document, scope: Scope) -> None:
        self.knowledge = Knowledge(overview(document))
        self.learn(scope)
        self.passages: list[SentenceLines] = []
        for sentence, following in pairwise([*sentences(document), Sentence("")]):
            before = self.passages[-1].words if self.passages else ""
            self.passages.append(SentenceLines(sentence, before, following.text, document))
        self.has_own_shapes = any(_OTHER_SHAPES.search(passage.words) for passage in self.passages)
        self.may_rescale = bool(_RESCALED.search(document.prose))

    def learn(self, scope: Scope) -> None:
        words = scope.vocabulary()
        self.knowledge.words |= words.names
        self.knowledge.used |= words.names
        self.knowledge.functions |= words.functions

    def member(self, tokens: list[TexToken]) -> Member:
        return member(tokens, self.knowledge)

    def lines(self, passage: SentenceLines) -> list[NoteLine]:
        """A condition such as "if the inverse exists" is one that every formula is read under anyway."""
        lines = passage.lines(bool(_REGULAR.search(passage.words)) or any(self.properties(passage)))
        for chain in (line.chain for line in lines if line.chain.signs):
            learn_word(chain.texts[0], chain.texts[1], self.knowledge)
        return lines

    def may_be_a_special_case(self, line: NoteLine, passage: SentenceLines) -> bool:
        """An aside colours its own sentence, and an assumption in words all that follow."""
        so_far = self.passages[: self.passages.index(passage) + 1]
        is_aside = line.says(Cue.RECALLED) or _ASIDE.search(passage.words)
        return bool(is_aside) or any(_ASSUMPTION.search(each.words) for each in so_far)

    def names(self) -> list[Name]:
        members = (tokens for each in self.passages for line in self.lines(each) for tokens in line.chain.members)
        return names_in(*filter(None, (self.member(tokens).tree for tokens in members if tokens)))

    def shapes(self) -> dict[str, tuple[str, ...]]:
        """The sizes that the text gives its letters, in words or in formulas."""
        found: dict[str, tuple[str, ...]] = {}
        for passage in self.passages:
            found |= {name: each.sizes for name, each in self._declared(passage) if each.sizes}
            for chain in (line.chain for line in self.lines(passage) if line.chain.signs):
                with suppress(InputError):
                    name, space = parse(f"{chain.texts[0]} ∈ {chain.texts[1]}", self.knowledge).args
                    if chain.signs[0].text == "∈" and space.kind is Kind.SET and symbol_name(name):
                        found[repr(name)] = tuple(size.text for size in space.args)
        return {name: tuple(size.strip("{} ") for size in sizes) for name, sizes in found.items()}

    def properties(self, passage: SentenceLines) -> Iterator[Node]:
        """What a sentence says of a letter in words: "X has orthonormal columns"."""
        for name, declaration in self._declared(passage):
            yield from (trees.with_property(trees.symbol(name), word) for word in declaration.properties)

    def _declared(self, passage: SentenceLines) -> Iterator[tuple[str, Declaration]]:
        for declaration in declarations(passage.with_sizes()):
            with suppress(InputError):
                if name := symbol_name(parse(passage.text_of(declaration.subject), self.knowledge)):
                    yield name, declaration
