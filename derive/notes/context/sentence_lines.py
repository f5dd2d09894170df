"""A sentence as lines: each chain with the cues that the words around it give."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from derive.notes.context.lines import NoteLine
from derive.notes.documents.document import MARK, Document, Formula
from derive.notes.documents.tokens import TexToken, spell, tokenize
from derive.notes.equations.chains import Chain, chains
from derive.notes.equations.tidy import ROW, WORDS, tidy
from derive.notes.prose.sentences import EXPLANATION, NEAR, Cue, Sentence, cues

_SIZE = re.compile(r"\(?[a-zA-Z\d]{1,4}(?: ?[-+] ?\d)?\)?(?: ?(?:\\times|×) ?\(?[a-zA-Z\d]{1,4}(?: ?[-+] ?\d)?\)?)?")
_SIZE_PRECEDES = re.compile(r"(?:(?:length|size|dimensions?|rank) |⟧[ -](?:by|x|×)[ -])$")
_SIZE_FOLLOWS = re.compile(r"[ -](?:dimensional|by\b|vector|rows|columns|entries|elements|components|length|×|x )")
_REASON = re.compile(r"\b(?:since|because|as)\W*(?:⟦\d+⟧ *(?:,|and)? *)*$", re.I)
_ORDINAL = re.compile(r"^[a-z]\W*(?:\\[a-z]+ ?)?\W+th\W*$")
_ORDINAL_FOLLOWS = re.compile(r"['’-]?th\b")
_NAMED_IN_WORDS = re.compile(r"\$([^$]+)\$|\b([A-Z])(?= (?:is|has)\b)")
_MARKUP = re.compile(r"\\(?:emph|text(?:bf|it))\b|[\[\]*{}_]")  # of links and of emphasis
_CONJUNCTION = re.compile(r"[\s,;]*(?:and|or|as well as)?[\s,]*")
_AFTERTHOUGHT = re.compile(
    r"^\W*(?:where|with|if|provided|when(?:ever)?|given|for|since|because|using|assuming|in which"
    r"|here|due to|subject to|s\.t|such that|satisfying)\b"
)
_EXPLAINS = re.compile(r"\W*(?:Here|Where|Since|Because|Note|This (?:uses|holds|follows)|We (?:have )?used|The last)\b")
_RETRACTION = re.compile(
    r"\b(?:this|that|it|which) (?:is|does|was|would be|looks) ?(?:n't|not) (?:\w+ )?(?:work|right|correct|true|hold)"
    r"|\b(?:this|that|which) is (?:\w+ )?(?:wrong|false|incorrect|a mistake|nonsense)",
    re.I,
)
_CONDITION = re.compile(
    r"\b(?:if|when(?:ever)?|provided|in the (?:[\w-]+ ){0,2}case|assuming|under)\b"
    r"(?! (?:we|you|one|I|it)\b)[^,⟦]*(?:,|$|then)",
    re.I,
)


class SentenceLines:
    """One sentence, with the chains of its formulas."""

    def __init__(self, sentence: Sentence, before: str, after: str, document: Document) -> None:
        self.sentence, self.before, self.after = sentence, before, after
        items = ((k, document.items[k]) for k in sentence.items)
        self.formulas = {k: item for k, item in items if isinstance(item, Formula)}
        self.chains = {k: [*map(_unbracketed, chains(formula.tokens))] for k, formula in self.formulas.items()}
        self.words = MARK.sub(self._shown, sentence.text)

    def _is_statement(self, k: int) -> bool:
        return k in self.chains and (self.formulas[k].display or any(chain.signs for chain in self.chains[k]))

    def text_of(self, k: int) -> str:
        return self.chains[k][0].texts[0] if self.chains.get(k) else ""

    def _shown(self, mark: re.Match[str]) -> str:
        k = int(mark[1])
        return mark[0] if self._is_statement(k) else f"${self.text_of(k)}$" if k in self.chains else ""

    def with_sizes(self) -> str:
        """The sentence with each formula that is a size spelled out between ‹ and ›."""
        text = _MARKUP.sub("", self.sentence.text)

        def shown(mark: re.Match[str]) -> str:
            k = int(mark[1])
            written = self.text_of(k)
            if _ORDINAL.search(written) or _ORDINAL_FOLLOWS.match(text, mark.end()):
                return "ith" if _ORDINAL.search(written) else "i"
            if self._is_statement(k) or not _SIZE.fullmatch(written):
                return mark[0] if k in self.chains else ""
            is_size = r"\times" in written or "×" in written or written == "0" or _SIZE_FOLLOWS.match(text, mark.end())
            return (
                f"‹{written}›"
                if is_size or _SIZE_PRECEDES.search(text[max(0, mark.start() - 12) : mark.start()])
                else mark[0]
            )

        return " ".join(MARK.sub(shown, text).split())

    @cached_property
    def remarks(self) -> dict[int, "SentenceLines"]:
        """The words inside each formula, as a sentence of their own: "(since A is symmetric)"."""
        worded = (k for k, found in self.chains.items() if any(chain.words or chain.remarks for chain in found))
        documents = ((k, _words_within(self.formulas[k])) for k in worded)
        return {
            k: SentenceLines(replace(self.sentence, text=" ".join(inner.prose.split())), "", "", inner)
            for k, inner in documents
        }

    def lines(self, has_condition: bool) -> list[NoteLine]:
        """In reading order, except that "where H = …" comes before the formula that uses H."""
        found = list(self._lines(has_condition))
        main = max((k for k, (_, is_afterthought) in enumerate(found) if not is_afterthought), default=len(found))
        heads = {
            line.chain.texts[0] for line, _ in found[: main + 1] if line.chain.signs and line.chain.signs[0].text == "="
        }
        after = [line for line, _ in found[main + 1 :]]
        early = [
            line
            for line in after
            if line.chain.signs and not any(head and head in "".join(line.chain.texts) for head in heads)
        ]
        return [
            *early,
            *(line for line, _ in found[: main + 1]),
            *(line for line in after if not any(line is each for each in early)),
        ]

    def _lines(self, has_condition: bool) -> Iterator[tuple[NoteLine, bool]]:
        near, is_afterthought, seen = Cue.NONE, False, False
        nearby = f"{self.before} {self.words} {self.after if _EXPLAINS.match(self.after) else ''}"
        for k, formula in self.formulas.items():
            if not self._is_statement(k):
                lead = self.sentence.text.partition(f"⟦{k}⟧")[0]
                if self.chains[k]:
                    yield (
                        NoteLine(
                            self.chains[k][0], k, formula.place.source, False, cues(lead[-50:]) & Cue.MINIMISES, nearby
                        ),
                        is_afterthought,
                    )
                continue
            lead, _, trail = self.words.partition(f"⟦{k}⟧")
            if len(re.findall(r"[A-Za-z]{2,}", lead)) < 1 and not seen:
                lead = f"{self.before.rpartition('⟧')[2]} {lead}"
            gap = lead.rpartition("⟧")[2]
            if not (seen and _CONJUNCTION.fullmatch(gap)):
                explains = _AFTERTHOUGHT.match(gap) or (EXPLANATION.match(gap) and not formula.display)
                near, is_afterthought = cues(gap) & NEAR, seen and bool(explains)
            wide = cues(lead) & ~NEAR | cues(trail) & (Cue.DENIED | Cue.CONSTANTS | Cue.CONSTRAINED)
            if "⟦" not in trail and _RETRACTION.search(self.after[:120]):
                wide |= Cue.DENIED
            if _CONDITION.search(self.words) and not has_condition:
                wide |= Cue.UNREAD_CONDITION
            seen, near = True, near | Cue.IF if self.sentence.is_aside else near
            yield from self._chains(k, near, wide, is_afterthought, nearby)
            yield from ((replace(line, formula=k), True) for line in self._reasons(k))

    def _reasons(self, k: int) -> Iterator[NoteLine]:
        """The equations of remarks such as "(since UᵀU = I)", which belong to no chain of the formula."""
        own = [chain.texts for chain in self.chains[k]]
        for line in self.remarks[k].lines(True) if k in self.remarks else ():
            lead = self.remarks[k].words.partition(f"⟦{line.formula}⟧")[0]
            if line.chain.signs and all(line.chain.members) and line.chain.texts not in own and _REASON.search(lead):
                yield line

    def _chains(
        self, k: int, near: Cue, wide: Cue, is_afterthought: bool, nearby: str
    ) -> Iterator[tuple[NoteLine, bool]]:
        found, formula = self.chains[k], self.formulas[k]
        inner = cues(" ".join(f"{chain.words} {chain.remarks}" for chain in found))
        wide |= inner & (Cue.CONSTANTS | Cue.CONSTRAINED | Cue.ZERO)
        for position, chain in enumerate(found):
            own, is_later = near, is_afterthought
            if chain.words:
                own, is_later = cues(chain.words) & NEAR, position > 0 and bool(_AFTERTHOUGHT.match(chain.words))
            elif chain.joint == "arrow":
                own = Cue.THEREFORE
            if chain.joint != "arrow" and any(cues(each.words) & Cue.CONSTRAINED for each in found[: position + 1]):
                own |= Cue.SUPPOSES  # one "s.t." serves for a list
            if chain.joint != "arrow" and found[position + 1 : position + 2] and found[position + 1].joint == "arrow":
                own |= Cue.DEFINES  # "f(x) = eˣ → f′(x) = eˣ"
            shared = _shared(found, position)
            yield (
                NoteLine(
                    shared,
                    k,
                    formula.place.source,
                    formula.display,
                    own | wide,
                    f"{nearby} {chain.words} {chain.remarks}",
                ),
                is_later,
            )


def _unbracketed(chain: Chain) -> Chain:
    """A bracket that the words before it opened is no part of the formula."""
    last = chain.members[-1]
    if (
        chain.words.startswith("(")
        and last
        and last[-1].text == ")"
        and spell(last).count(")") > spell(last).count("(")
    ):
        last.pop()
    return chain


def _words_within(formula: Formula) -> Document:
    """Its words, with the short formulas that stand among them. A side of a relation is none of those."""
    inner, piece = Document(), list[TexToken]()

    def add(tokens: list[TexToken]) -> None:
        surplus = spell(tokens).count("(") - spell(tokens).count(")")
        solid = [at for at, token in enumerate(tokens) if token.text not in (" ", ".", ",", r"\left", r"\right")]
        if solid := solid[surplus > 0 : len(solid) - (surplus < 0)]:
            inner.add(Formula(formula.place, tokens[solid[0] : solid[-1] + 1], False))

    for token in (*tidy(formula.tokens), TexToken(ROW, 0, 0)):
        if token.text.startswith(WORDS):
            add(piece)
            for at, part in enumerate(_NAMED_IN_WORDS.split(token.text.removeprefix(WORDS))):
                if at % 3 == 0:
                    inner.write(f" {part} ")
                elif part:
                    add([token._replace(text=each.text) for each in tokenize(part)])
        elif token.text in (ROW, "&", r"\quad") and not inner.prose.endswith(". "):
            add(piece if inner.prose else [])
            inner.write(". " * bool(inner.prose and (piece or token.text == ROW)))
        is_gap = token.text in (ROW, "&", r"\quad") or token.text.startswith(WORDS)
        piece = [] if is_gap else [*piece, token] if piece or token.text != " " else piece
    return inner


def _shared(found: list[Chain], position: int) -> Chain:
    """In "x, y ∈ ℝⁿ" the relation is about x as well."""
    chain = found[position]
    if chain.signs or len(chain.texts[0]) > 24:
        return chain
    for later in found[position + 1 :]:
        if later.joint != "comma":
            break
        if later.signs:
            if later.signs[0].text in ("∈", ">", "≥", "≻", "⪰") and not re.search(r"dots|\.\.|^\d", chain.texts[0]):
                return Chain(chain.joint, chain.words, "", [chain.members[0], later.members[1]], later.signs[:1])
            break
    return chain
