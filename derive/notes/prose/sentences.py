"""Sentences, and what their words say about the formulas in them."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Flag, auto
from functools import lru_cache
from itertools import pairwise

from derive.notes.documents.document import MARK, Document, Formula, Heading
from derive.notes.documents.source import Place
from derive.notes.prose.glossary import in_english

_MAX_SENTENCE = 4000


class Cue(Flag):
    NONE = 0
    DEFINES = auto()  # "let", "where", "is defined as"
    SUPPOSES = auto()  # a hypothesis that stays in force
    IF = auto()  # a hypothesis for this sentence alone
    ZERO = auto()  # a gradient is set to zero
    OPTIMUM = auto()  # a minimiser is meant
    THEREFORE = auto()
    SAME = auto()  # the same quantity in another form
    CHANGED = auto()  # another quantity, perhaps under an old name
    CONSTANTS = auto()  # constants are dropped
    DENIED = auto()  # the formula is shown as a mistake, or as a question
    CONSTRAINED = auto()
    UPDATE = auto()
    FOR = auto()  # "For Γ = αI, …"
    MINIMISES = auto()  # an objective follows
    UNREAD_CONDITION = auto()  # the sentence has an "if" that no formula or known phrase accounts for
    THEOREM = auto()
    RECALLED = auto()  # a result from elsewhere, or a special case
    EQUIVALENT = auto()  # an objective follows that has the optimum of the one before
    LEAST_SQUARES = auto()  # the formula that follows is called the least squares estimator
    RIDGE = auto()  # or the ridge estimator


_ZERO = r"(?:zero|nought|\$?(?:\\\w+ ?\{?)?0\}?\$?)(?![\w.]\d)"
_ESTIMATOR = r"\W+(?:\w+\W+)?(?:estimat(?:e|or)|solution|coefficient)s?\b[^⟦]{0,100}$"
_PATTERNS = {
    Cue.DEFINES: r"let(?!'s| us)|letting|defin\w+|denot\w+|where|put|call(?:ed|ing)?|introduc\w+|abbreviat\w+"
    r"|^\W*(?:write|writing|set|with)(?=\W*$)",
    Cue.SUPPOSES: r"assum\w+|suppos\w+|let(?!'s| us)|such that|s\.t|subject to|models?|constraints?|requir\w+|where"
    r"|^\W*(?:given|consider|with)|solve|system|decomposition|factori[sz]ation|must|want|needs?|conditions?|imposing",
    Cue.IF: r"(?:if|when)(?! (?:we|you|one)\b)|iff|whenever|unless|provided|in (?:the|this) (?:special )?case"
    r"|hypotheses|null hypothesis|hypothesis that|means|example|e\.g|say|i\.e|otherwise|until",
    Cue.FOR: r"for(?=\W*$)|(?:taking|choosing|setting|with)(?=\W*$)",
    Cue.MINIMISES: r"m(?:in|ax)imi[sz]\w+[^⟦.]{0,40}$",
    Cue.ZERO: rf"(?:set|sett|equat|put|putt|mak|forc)(?:s|e|es|ing|ed)?\b.{{0,120}}?(?:to|equals?|with|=) *{_ZERO}"
    rf"|(?:gradient|derivative|partial)s?\b.{{0,80}}?(?:vanish\w*|(?:is|are|be|equals?|to) {_ZERO})"
    r"|first[- ]order (?:\w+ )?conditions?|FOCs?|stationar\w+|critical points?|normal equations?|score equations?"
    r"|optimality conditions?",
    Cue.OPTIMUM: r"m(?:in|ax)im(?:i[sz]\w+|um|al)|optim\w+|solutions?|solving|solves?|closed[- ]form"
    r"|estimat\w+|MLEs?|MAP|best|answers?",
    Cue.EQUIVALENT: r"(?:equivalent(?:ly)?|same (?:thing )?as|amounts? to|boils? down to)"
    r"[^⟦.]{0,60}m(?:in|ax)imi[sz]\w+",
    Cue.LEAST_SQUARES: rf"(?:(?:the|ordinary|an?|our|usual)\W+least\W+squares?|OLS){_ESTIMATOR}",
    Cue.RIDGE: rf"ridge(?: regression)?{_ESTIMATOR}",
    Cue.THEREFORE: r"therefore|thus|hence|so|then|gives?|giving|yield\w*|impl(?:y|ies|ying)|obtain\w*|get|find|follows"
    r"|rearrang\w+|solving|leads?|becomes?|simplif\w+|multiplying|dividing|equivalently|finally|arrive|have|^\W*or",
    Cue.SAME: r"same|equivalent\w*|re-?writ\w+|written|expand\w*|expansion|multipl\w+ (?:\w+ )?out|develop\w+"
    r"|simplif\w+|(?:matrix|vector\w*|compact|other|dual|quadratic) (?:form|notation)|vectori[sz]\w+|compactly|becomes?"
    r"|substitut\w+|express\w*|then",
    Cue.CHANGED: r"now|new|instead|redefin\w+|modif\w+|add(?:ing|ed)?|another|different|alternative\w*|second|replac\w+"
    r"|penal\w+|regulari[sz]\w+|weighted|similarly|consider",
    Cue.CONSTANTS: r"constants?|drop\w*|ignor\w+|omit\w*|discard\w*|neglect\w*|up to|irrelevant|convenien\w+"
    r"|(?:not|n't) (?:depend|affect|change|matter|involve)\w*|independent of|scal(?:e|ed|ing)|rid of|remov\w+"
    r"|proportional",
    Cue.DENIED: r"(?:not|n't|never) (?:\w+ ){0,2}"
    r"(?:true|hold|case|follow|imply|mean|valid|correct|have|write|say|conclude)"
    r"|cannot|wrong\w*|incorrect\w*|false|mistake\w*|erroneous\w*|tempt\w+|fails?|naive\w*|disprove|whether|pitfall"
    r"|might (?:think|expect|guess|hope)|contradiction",
    Cue.CONSTRAINED: r"subject to|s\.t|constrain\w+|restrict\w+",
    Cue.UPDATE: r"updat\w+|iterat\w+|repeat\w*|descent|step size|learning rate",
    Cue.RECALLED: r"recall|remember|compar\w+|contrast|unlike|reduces?|recover\w*|special case|similar|previous\w*"
    r"|earlier|usual|familiar|whereas|limit",
}
_CUES = {cue: re.compile(rf"(?<![\w\\])(?:{words})(?!\w)", re.I | re.S) for cue, words in _PATTERNS.items()}
# These speak of the next formula only. The others colour a whole sentence.
NEAR = Cue.DEFINES | Cue.SUPPOSES | Cue.IF | Cue.FOR | Cue.THEREFORE

_BREAK = re.compile(
    r"(?<!\b[a-z]\.[a-z])(?<!\b[Ee]q)(?<!\bcf)[.?!][*_)\"]*\s|[。？！]|\n\s*\n|\n\s*(?:[-*+]|\d+[.)]|\\item)\s|⟦(\d+)⟧"
)
_ANOTHER_CASE = re.compile(
    r"[,;]? ?(?:(?P<weak>and)|but|while|whereas),? (?:if|when)\b"
    r"|(?:[,;]|[,;]? ?(?:and|but|while)) (?:otherwise|in general)"
)
EXPLANATION = re.compile(
    r"[\s.,]*(?:Here|Where|This (?:uses|holds|follows|is because)|We (?:have )?used"
    r"|(?:In the|The) (?:\w+ ){1,3}(?:step|line|equality|equation)s?)\b"
)
_BRACED = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]{0,200}\}){0,500}\}){0,2000}\}"
_BRACKETED = r"\[(?:[^\[\]]|\[[^\[\]]{0,200}\]){0,2000}\]"
_ASIDE = re.compile(
    rf"\\(?:caption|footnote|sidenote|marginpar){_BRACED}|\^{_BRACKETED}|<figcaption.{{0,2000}}?</figcaption>"
    r"|(?:!\[|^\[\^[\w-]+\]:|^[*_]*Fig(?:ure|\.) ?[\d.]+[*_]*[:.])[^\n]*",
    re.MULTILINE | re.DOTALL,
)
_EXERCISE = re.compile(  # with its solution, if that is set apart too
    r"(?:\\begin\{(?:exercise|problem|question)\}|:::+ *\{? *[.#]ex(?:ercise|r-))"
    r"(?>.{0,9000}?(?:\\end\{(?:exercise|problem|question)\}|\n:::+ *\n))"
    r"(?:\s*\\begin\{(solution|answer|proof)\}.{0,30000}?\\end\{\1\}|(?!.{0,40}?(?i:solution|answer|proof)))",
    re.DOTALL,
)
_THEOREM = re.compile(
    r"\\begin\{(?:theorem|thm|lemma|lem|prop\w*|cor\w*|claim)\*?\}|\{#(?:thm|lem|prp|cor)-"
    r"|^\W*(?:\\textbf\W*|⟦\d+⟧\W*)?(?:Theorem|Lemma|Proposition|Corollary|Claim)\b[^.:*\n]{0,60}(?:[.:*]|$)"
)
_PROOF = re.compile(r"\\end\{(?:theorem|thm|lemma|lem|prop\w*|cor\w*|claim)\*?\}|^\W*(?:\\\w+\W*|⟦\d+⟧\W*)?[Pp]roof\b")


@lru_cache(maxsize=512)
def cues(words: str) -> Cue:
    found = Cue.NONE
    for cue, pattern in _CUES.items():
        if pattern.search(words):
            found |= cue
    return found


@dataclass(frozen=True)
class Sentence:
    text: str  # with a mark for each item
    is_aside: bool = False  # it stands in a caption or a footnote, so what it supposes holds only there
    closes: Place | None = None  # the formulas of an exercise that ends with it

    @property
    def items(self) -> list[int]:
        return [int(number) for number in MARK.findall(self.text)]

    @property
    def opens_theorem(self) -> bool:
        return bool(_THEOREM.search(self.text))

    @property
    def closes_theorem(self) -> bool:
        return bool(_PROOF.search(self.text))


def sentences(document: Document) -> Iterator[Sentence]:
    """A caption or a footnote comes after the sentence that it interrupts."""
    prose, asides = _without_asides(document.prose)
    exercises = {found.end(): MARK.findall(found[0]) for found in _EXERCISE.finditer(prose)}
    start = 0
    for end in sorted({*_ends(prose, document), *exercises}):
        places = [document.items[int(k)].place for k in exercises.get(end, ())]
        closes = Place(places[0].source, places[0].start, places[-1].end) if places else None
        yield Sentence(_plain(prose[start:end]), closes=closes)
        while asides and asides[0][0] < end:
            aside = asides.popleft()[1]
            parts = pairwise([0, *_ends(aside, document)])
            yield from (Sentence(_plain(aside[a:b]), is_aside=True) for a, b in parts)
        start = end


def _plain(text: str) -> str:
    return " ".join(in_english(text).split())


def _without_asides(prose: str) -> tuple[str, deque[tuple[int, str]]]:
    """The prose with its asides blanked, and each of them with its place."""
    asides = deque((found.start(), found[0]) for found in _ASIDE.finditer(prose) if "⟦" in found[0])
    return _ASIDE.sub(lambda found: " " * len(found[0]), prose), asides


def _ends(prose: str, document: Document) -> list[int]:
    """A sentence runs on through its displays, whatever blank lines surround them, and through what explains them."""
    ends = [0]
    for found in _BREAK.finditer(prose):
        end = _end_at(found, prose, document)
        if end is None and found.end() - ends[-1] > _MAX_SENTENCE:
            end = found.end()
        if end is not None and prose[ends[-1] : end].strip():
            ends.append(end)
    ends.append(len(prose))
    texts = [prose[start:end] for start, end in pairwise(ends)]
    is_joined = [_explains(text, before, document) for before, text in pairwise(texts)]
    return [end for end, goes_on in zip(ends[1:], [*is_joined, False], strict=True) if not goes_on]


def _explains(text: str, before: str, document: Document) -> bool:
    """ "Here H = …", or "The last step uses UᵀU = I", with no display or condition of its own."""
    if not EXPLANATION.match(text) or "⟦" not in text or cues(text) & (Cue.IF | Cue.DENIED):
        return False
    last, own = ([document.items[int(k)] for k in MARK.findall(each)] for each in (before, text))
    is_inline = all(isinstance(item, Formula) and not item.display for item in own)
    return is_inline and any(isinstance(item, Formula) and item.display for item in last)


def _end_at(found: re.Match[str], prose: str, document: Document) -> int | None:
    following = prose[found.end() : found.end() + 40].lstrip()
    if found[1] is not None:
        item = document.items[int(found[1])]
        if isinstance(item, Heading):
            return found.start()
        is_display = isinstance(item, Formula) and item.display
        if (turn := _ANOTHER_CASE.match(following)) and (is_display or not turn["weak"]):
            return found.end()
        return found.end() if is_display and re.match(r"\W*?[A-Z⟦]", following) and following[0] != "," else None
    if found[0].isspace():
        mark = MARK.match(following)
        opening = document.items[int(mark[1])] if mark else None
        if (isinstance(opening, Formula) and opening.display) or following[:1].islower():
            return None
    return found.end()
