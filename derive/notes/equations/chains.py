"""Cuts a formula into chains such as a = b = c, joining what its rows broke and parting what shares a row."""

import re
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

from derive.notes.documents.tokens import TexToken, spell
from derive.notes.equations.tidy import ROW, SET_EQUAL, WORDS, tidy

RELATIONS = {
    spelling: sign
    for sign, spellings in {
        "=": "=",
        SET_EQUAL: SET_EQUAL,
        ":=": ":=",
        "=:": "=:",
        "≡": r"\equiv ≡",
        "∝": r"\propto ∝",
        "≈": r"\approx \simeq \cong ≈",
        "~": r"\sim ∼",
        "∈": r"\in ∈",
        "≠": r"\neq \ne ≠",
        "<": "<",
        ">": ">",
        "≤": r"\leq \le \leqslant ≤",
        "≥": r"\geq \ge \geqslant ≥",
        "≻": r"\succ ≻",
        "⪰": r"\succeq \succcurlyeq ⪰ ≽",
        "≺": r"\prec ≺",
        "⪯": r"\preceq ⪯",
        "←": r"\leftarrow \gets \longleftarrow ←",
    }.items()
    for spelling in spellings.split()
}
_ARROW_SPELLINGS = (
    r"\Rightarrow \Longrightarrow \implies \iff \Leftrightarrow \Longleftrightarrow \therefore \longrightarrow "
    r"\rightarrow \leftrightarrow \to \leadsto ⇒ ⟹ ⇔ ⟺ ∴ →"
)
_ARROWS = set(_ARROW_SPELLINGS.split())
_PROSE_SIGNS = {r"\forall": "for all", "∀": "for all", r"\because": "since", "∵": "since", r"\exists": "for some"}
_OPERATORS = {"+", "-", "−", "–", r"\times", r"\cdot", "×", "·", r"\pm"}
_OPENERS, _CLOSERS = {"(", "[", r"\{", r"\langle"}, {")", "]", r"\}", r"\rangle"}
_GAPS = {" ", "&", r"\quad"}
_BARS = {"|", r"\mid", r"\vert"}
_SIZES = re.compile(r"\\(?:left|right|[bB]igg?[lrm]?)")

Joint = Literal["start", "row", "arrow", "comma", "words"]


@dataclass
class Chain:
    """`members[k] signs[k] members[k + 1]`. A first member that is empty goes on from the formula before."""

    joint: Joint  # what parts it from the chain before, in the same formula
    words: str = ""  # prose within the formula, before it
    remarks: str = ""  # prose within the formula, beside its rows
    members: list[list[TexToken]] = field(default_factory=lambda: [[]])
    signs: list[TexToken] = field(default_factory=list)
    unfinished: set[int] = field(default_factory=set)  # members that a stray row may belong to

    @property
    def texts(self) -> list[str]:
        return [spell(member) for member in self.members]


def chains(tokens: list[TexToken]) -> list[Chain]:
    found: list[Chain] = []
    main: Chain | None = None  # the chain that a row may go on from
    for row in _joined(_rows(tidy(tokens))):
        for position, clause in enumerate(_clauses(row, "row" if found else "start")):
            if not any(clause.members) and not clause.signs:
                if main:
                    main.remarks += f" {clause.words}"
            elif main and clause.signs and not clause.members[0]:
                main.members += clause.members[1:]
                main.signs += clause.signs
                main.remarks += f" {clause.words}"
            else:
                if main and position == 0 and clause.joint == "row" and not clause.signs:
                    main.unfinished.add(len(main.members) - 1)
                found.append(clause)
                main = clause if main is None or position == 0 or clause.joint == "arrow" else main
    return [_without_reasons(chain) for chain in found]


def _without_reasons(chain: Chain) -> Chain:
    """Some write a step's reason between two equals signs, in brackets."""
    for k in range(len(chain.signs) - 1, 0, -1):
        inner = [word for word in _solid(chain.members[k]) if not _SIZES.fullmatch(word)]
        is_set = bool({":", r"\colon", *_BARS} & {*inner})
        is_reason = any(word.startswith(WORDS) or (word == "=" and inner[0] == r"\{") for word in inner)
        is_bracket = bool(inner) and inner[0] in _OPENERS and _is_aside(_unsized(chain.members[k]))
        if is_bracket and is_reason and not is_set and chain.signs[k - 1].text == chain.signs[k].text == "=":
            chain.remarks += " " + spell(chain.members.pop(k))
            del chain.signs[k - 1]
            chain.unfinished = {each - (each >= k) for each in chain.unfinished}
    return chain


def _unsized(tokens: list[TexToken]) -> list[TexToken]:
    return [token for token in tokens if not _SIZES.fullmatch(token.text)]


def _depths(tokens: list[TexToken], brackets: bool) -> list[int]:
    """How deep each token is in braces and matrices, and in brackets if asked. A delimiter counts as inside."""
    depths, depth = [], 0
    for token in tokens:
        word = token.text
        depth += word == "{" or word.startswith(r"\begin{") or (brackets and word in _OPENERS)
        depths.append(depth)
        depth -= depth > 0 and (word == "}" or word.startswith(r"\end{") or (brackets and word in _CLOSERS))
    return depths


def _rows(tokens: list[TexToken]) -> list[list[TexToken]]:
    rows: list[list[TexToken]] = [[]]
    for token, depth in zip(tokens, _depths(tokens, brackets=False), strict=True):
        if token.text == ROW and depth == 0:
            rows.append([])
        elif token.text != "\\":
            rows[-1].append(token)
    return [row for row in rows if _solid(row)]


def _solid(tokens: list[TexToken]) -> list[str]:
    """Without gaps, and without a sign that is only a superscript."""
    words = [token.text for token in tokens if token.text not in _GAPS]
    return [word for before, word in pairwise(["", *words]) if before != "^" or word not in _OPERATORS]


def _has_relation(tokens: list[TexToken]) -> bool:
    depths = _depths(tokens, brackets=True)
    return any(token.text in RELATIONS and depth == 0 for token, depth in zip(tokens, depths, strict=True))


def _joined(rows: list[list[TexToken]]) -> list[list[TexToken]]:
    """One expression may break across rows."""
    joined: list[list[TexToken]] = []
    for row in rows:
        if joined and _goes_on(joined[-1], row):
            if _solid(joined[-1])[-1] == _solid(row)[0] and _solid(row)[0] in ("=", "+"):
                row = row[next(k for k, token in enumerate(row) if token.text not in _GAPS) + 1 :]
            joined[-1] += [token._replace(text=" ") if token.text in _GAPS else token for token in row]
        else:
            joined.append(row)
    return joined


def _goes_on(above: list[TexToken], row: list[TexToken]) -> bool:
    last, first = _solid(above)[-1], _solid(row)[0]
    if first in RELATIONS:
        return last == first
    if last in _OPERATORS or last in RELATIONS:
        return True
    if _is_open(above):
        return not (_has_relation(row) and _is_open(above + row))
    return first in _OPERATORS and (first not in "-−–" or not _has_relation(row))


def _is_open(tokens: list[TexToken]) -> bool:
    return _depths([*tokens, tokens[0]._replace(text=" ")], brackets=True)[-1] > 0


def _clauses(row: list[TexToken], joint: Joint) -> list[Chain]:
    clauses = [Chain(joint)]
    depths = _depths(row, brackets=True)
    for k, (token, depth, braces) in enumerate(zip(row, depths, _depths(row, brackets=False), strict=True)):
        word, clause = token.text, clauses[-1]
        if clause.signs and depth == (word in _OPENERS) and _opens_remark(clause.members[-1], row, k):
            clause.remarks += " " + spell(row[k:])
            break
        if depth > 0:
            clause.members[-1].append(token._replace(text=" ") if word == "&" and not braces else token)
        elif word in RELATIONS:
            clause.signs.append(token._replace(text=RELATIONS[word]))
            clause.members.append([])
        elif word.startswith(WORDS) or word in _PROSE_SIGNS:
            clauses.append(Chain("words", _PROSE_SIGNS.get(word, word.removeprefix(WORDS))))
        elif word in _ARROWS:
            clauses.append(Chain("arrow"))
        elif word in (",", ";") and _lists_conditions(clause, row[k:], depths[k:]):
            clause.members[-1].append(token)
        elif word in (",", ";", ":") or (word in ("&", r"\quad") and _ends_clause(clause, row[k:])):
            clauses.append(Chain("comma"))
        else:
            clause.members[-1].append(token._replace(text=" ") if word in _GAPS else token)
    return _merged([_trimmed(clause) for clause in clauses])


def _lists_conditions(clause: Chain, rest: list[TexToken], depths: list[int]) -> bool:
    """The comma of y | X, β ~ N(Xβ, Σ) parts no clauses."""
    bars = sum(token.text in _BARS for token in clause.members[-1])
    signs = (RELATIONS.get(token.text) for token, depth in zip(rest, depths, strict=True) if depth == 0)
    return bars == 1 and not clause.signs and next(filter(None, signs), "") == "~"


def _opens_remark(member: list[TexToken], row: list[TexToken], k: int) -> bool:
    """Set apart at the end of a row: a bracket with a number or a reason, or a bar and what is done to both sides."""
    if row[k].text not in ("(", *_BARS):
        return False
    before, after = _solid(_unsized(member)), _solid(row[k + 1 :])
    if not before or before[-1] in _OPERATORS:
        return False
    is_apart = [token.text for token in _unsized(row[:k]) if token.text != " "][-1] in ("&", r"\quad")
    if row[k].text == "(":
        is_factor = {"+", "-"} & {*after} and not any(word in RELATIONS or word.startswith(WORDS) for word in after)
        return is_apart and not is_factor and _is_aside(_unsized(row[k:]))
    is_lone = sum(word in _BARS for word in before) % 2 == 0 and not _BARS & {*after}
    return is_lone and bool(after) and (is_apart or after[0].startswith((r"\text", WORDS)))


def _is_aside(rest: list[TexToken]) -> bool:
    """A bracket that closes the row: an equation number, or a reason."""
    depths = _depths(rest, brackets=True)
    return all(depth > 0 or token.text in (*_GAPS, ".", ",") for token, depth in zip(rest, depths, strict=True))


def _ends_clause(clause: Chain, rest: list[TexToken]) -> bool:
    """A wide gap parts two equations, but not an operator from its operand."""
    before, after = _solid(clause.members[-1]), _solid(rest)
    if not (clause.signs and before and after):
        return False
    return (
        before[-1] not in _OPERATORS
        and after[0] not in RELATIONS
        and (_has_relation(rest) if after[0] not in _OPERATORS else after[0] == "-" and _has_relation(rest))
    )


def _trimmed(clause: Chain) -> Chain:
    for member in clause.members:
        while member and _is_punctuation(member, "(" in clause.words or bool(clause.remarks)):
            member.pop()
        while member and member[0].text == " ":
            member.pop(0)
        if _solid(member) == ["{", "}"]:
            member.clear()
    return clause


def _is_punctuation(member: list[TexToken], in_remark: bool) -> bool:
    """Whether the last token is. A remark's bracket may open among its words and close after its formula."""
    last = member[-1].text
    if last == ")":
        return in_remark and spell(member).count(")") > spell(member).count("(")
    is_dot = last == "." and _solid(member)[-2:-1] not in ([r"\right"], ["."])
    return is_dot or last in (" ", "?") or bool(_SIZES.fullmatch(last))


def _merged(clauses: list[Chain]) -> list[Chain]:
    """An empty clause hands its words and its arrow to the next."""
    kept: list[Chain] = []
    for clause in clauses:
        if kept and not any(kept[-1].members) and not kept[-1].signs:
            empty = kept.pop()
            clause.words = f"{empty.words} {clause.words}".strip()
            clause.joint = empty.joint if clause.joint == "comma" else clause.joint
        kept.append(clause)
    return kept
