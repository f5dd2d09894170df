"""A chain in its context: its members parsed with the names known so far, and the cues of the words around it."""

import re
from dataclasses import dataclass, replace

from derive.notation.elaboration.survey import operator_words
from derive.notation.parsing.lexicon import Lexicon
from derive.notation.parsing.parse import parse_text
from derive.notation.parsing.spellings import FUNCTIONS
from derive.notation.syntax import Kind, Node, symbol_name
from derive.notes.context.calls import with_calls_named
from derive.notes.context.knowledge import Knowledge
from derive.notes.context.shorthand import without_dittos, written_out
from derive.notes.documents.source import Place, Source
from derive.notes.documents.tokens import TexToken, owners, spell
from derive.notes.equations.chains import Chain
from derive.notes.equations.tidy import WORDS
from derive.notes.prose.sentences import Cue
from derive.notes.prose.trees import summands
from derive.terms import InputError, Span

_CONSTANT = re.compile(r"\s*[-+]\s*(?:\\\w+\s*\{\s*)?\(?(?:[Cc]onst|cst|terms)[^{}]*\}?(?:\(.*\))?\s*$")
_LISTED_DATA = re.compile(r"(?:;|\||\\mid)[^()|;]*(?:\\[lc]?dots|\.\.\.)[^()|;]*?(?=(?:\\right\s*)?\))")
_WORD = re.compile(r"([A-Z][a-z]{2,}|[a-z]{4,}|[A-Z]{2,})\s*(?:_\S+\s*)?(\(.*\))?")
_FEATURES = re.compile(
    r"(?P<name>\\phi|\\[a-z]+ ?\{\\phi\}) ?(?:\\left)?\( ?(?:\\[a-z]+ ?)?\{?x\}?"
    r"(?:_(?P<brace>\{)?(?P<lower>[a-z])(?(brace)\})|\^\{\((?P<upper>[a-z])\)\}) ?(?:\\right)?\)"
)
_ORDER = re.compile(r"(?<![A-Za-z])O\}? ?(?:\\left)?\(")
_EXPECTATION = re.compile(r"E ?(?:\\left)?\[")
_ERROR = re.compile(r"E ?(?:\\left)?\([^()]*?(?P<variable>\\theta|\\beta|(?<![\\a-z])[wW](?![a-z]))[^()]*\)")
_CONSTANT_LETTERS = ("C", "c", "k", "K")


@dataclass(frozen=True)
class NoteLine:
    chain: Chain
    formula: int  # its place among the items of the document
    source: Source
    is_display: bool
    cues: Cue
    nearby: str  # the words of this sentence and of the one before

    def place(self, first: TexToken, last: TexToken | None = None) -> Place:
        return Place(self.source, first.start, max(first.end, (last or first).end))

    def says(self, cue: Cue) -> bool:
        return bool(self.cues & cue)


@dataclass(frozen=True, eq=False)
class Member:
    tokens: list[TexToken]
    text: str
    tree: Node | None
    error: InputError | None = None
    is_loose: bool = False  # it ended in "+ const"

    @property
    def written(self) -> str:
        return spell(self.tokens).replace(WORDS, "")

    def extent(self, span: Span | None) -> tuple[TexToken, TexToken] | None:
        """The first and last tokens of a span, if it lies in this member."""
        if span is None or span.text is not self.text or not self.tokens:
            return None
        written = owners(self.tokens)
        last = len(written) - 1
        return written[min(span.start, last)], written[min(max(span.start, span.end - 1), last)]


def parse(text: str, knowledge: Knowledge) -> Node:
    names = {*knowledge.words, *knowledge.shapes, *knowledge.meanings, *knowledge.used}
    if "E" not in knowledge.shapes and _EXPECTATION.search(text):
        names.discard("E")
    tree = parse_text(text, Lexicon(names, knowledge.functions))
    for node in tree.walk() if knowledge.overview.homonyms else ():
        for word in operator_words(node) & knowledge.overview.homonyms.keys():
            raise InputError(
                f'the text speaks of "{knowledge.overview.homonyms[word]}", so this may mean another operation',
                node.span,
            )
    return tree


def _with_feature_rows(text: str, knowledge: Knowledge) -> str:
    """Where φ has no formula, φ(xᵢ) is only a name for row i of Φ. The text keeps its length, and so its places."""

    def row(found: re.Match[str]) -> str:
        index = found["lower"] or found["upper"]
        return f"{found['name']}_{index}".ljust(len(found[0])) if index in knowledge.indices else found[0]

    return text if "phi" in knowledge.meanings else _FEATURES.sub(row, text)


def member(tokens: list[TexToken], knowledge: Knowledge) -> Member:
    written = spell(tokens)
    text = _LISTED_DATA.sub(lambda dots: " " * len(dots[0]), _CONSTANT.sub("", written))
    text = without_dittos(_with_feature_rows(text, knowledge))
    if _ORDER.search(text) and "O" not in knowledge.functions:
        return Member(tokens, text, None, InputError("an order of growth, O(…), is not a value"))
    if WORDS in text:
        return Member(tokens, text.replace(WORDS, ""), None, InputError("words stand inside this formula"))
    try:
        tree = with_calls_named(written_out(parse(text, knowledge), knowledge), knowledge)
    except InputError as error:
        return Member(tokens, text, None, error)
    *rest, last = summands(tree)
    name = symbol_name(last)
    is_spare = name in _CONSTANT_LETTERS and name not in {*knowledge.used, *knowledge.shapes, *knowledge.names(*rest)}
    if is_spare and any(node.kind in (Kind.NUMBER, Kind.FUNCTION) for each in rest for node in each.walk()):
        return Member(tokens, text, replace(tree, args=tuple(rest)) if rest[1:] else rest[0], is_loose=True)
    return Member(tokens, text, tree, is_loose=len(text) < len(written))


def learn_word(text: str, body: str, knowledge: Knowledge) -> None:
    """On the left of =, SSR is a name unless it may be a product of known symbols, and E(w) may be an error."""
    error = _ERROR.fullmatch(text.strip())
    if error and error["variable"] in body and not re.search(r"hat|(?<![A-Za-z])E\b", text[1:] + body):
        knowledge.words.add("E")
        knowledge.functions.add("E")
    found = _WORD.fullmatch(text.strip())
    if found and (len(found[1]) > 2 or found[2]) and not found[1].startswith(("Var", "Cov")):
        if found[2] and found[1] in FUNCTIONS:
            return
        is_product = set(found[1]) <= {*knowledge.used, *knowledge.shapes} or found[1] in "ABCD XYZ UDV"
        if not is_product:
            knowledge.words.add(found[1])
