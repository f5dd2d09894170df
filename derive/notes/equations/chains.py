"""Cuts a formula into chains such as a = b = c, joining what its rows broke and parting what shares a row."""

from dataclasses import dataclass, field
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
_GAPS = {" ", "&", r"\quad", "~"}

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
    return found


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
    return [token.text for token in tokens if token.text not in _GAPS]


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
    for k, (token, depth) in enumerate(zip(row, depths, strict=True)):
        word, clause = token.text, clauses[-1]
        if depth > 0 and not (
            word == "(" and depth == 1 and _is_set_apart(row, k) and clause.signs and _is_aside(row[k:])
        ):
            clause.members[-1].append(token)
        elif depth > 0:
            clauses[-1].remarks += " " + spell(row[k:])
            break
        elif word in RELATIONS:
            clause.signs.append(token._replace(text=RELATIONS[word]))
            clause.members.append([])
        elif word.startswith(WORDS) or word in _PROSE_SIGNS:
            clauses.append(Chain("words", _PROSE_SIGNS.get(word, word.removeprefix(WORDS))))
        elif word in _ARROWS:
            clauses.append(Chain("arrow"))
        elif word in (",", ";", ":") or (word in ("&", r"\quad") and _ends_clause(clause, row[k:])):
            clauses.append(Chain("comma"))
        else:
            clause.members[-1].append(token._replace(text=" ") if word in _GAPS else token)
    return _merged([_trimmed(clause) for clause in clauses])


def _is_set_apart(row: list[TexToken], k: int) -> bool:
    before = [token.text for token in row[:k] if token.text not in (" ", r"\left")]
    return (
        len(before) > 1 and before[-1] in ("&", r"\quad") and not ({*_solid(row[:k])[-1:]} & {*RELATIONS, *_OPERATORS})
    )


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
        while (
            member and member[-1].text in (" ", ".", "?") and _solid(member)[-2:] not in ([r"\right", "."], [".", "."])
        ):
            member.pop()
        while member and member[0].text == " ":
            member.pop(0)
        if _solid(member) == ["{", "}"]:
            member.clear()
    return clause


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
