"""Markdown for GitHub and for Jupyter, which differ only in how they mark mathematics."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, zip_longest
from unicodedata import category

from derive.report import breaks
from derive.report.account import Account, DerivationAccount
from derive.report.passages import Passage, chains, defined, passage, passages, readings, setting
from derive.report.refutation import counterexample
from derive.report.text import (
    Display,
    Inline,
    Math,
    Paragraph,
    Reference,
    Text,
    Verbatim,
    in_words,
    listed,
    paragraph,
    plain,
    tidy,
)
from derive.report.working import Working, WorkingLine

_LINE, _CHAIN, _PAGE = 56, 40, 61  # in glyphs: a display, the formulas of a working, and those with their reasons
_LETTER = 0.65  # of prose, in glyphs of a formula
# MathJax and KaTeX disagree about escapes within \text, so these stand outside it.
_SIGNS = {"\\": r"\backslash ", "^": r"{\wedge}", "~": r"{\sim}", "`": r"\text{'}", "<": r"{\lt}", ">": r"{\gt}"}
_SIGNS |= {"$": r"\text{(U+0024)}"} | {character: "\\" + character for character in "{}#%&_"}
# MathJax reads the page after Markdown has, and would still see \$ and \\(. It does not look across a tag.
_ESCAPES = {"$": "<span>&#36;</span>", "\\": "<span>&#92;</span>", "`": "&#96;", "<": "&lt;", ">": "&gt;", "&": "&amp;"}
_ESCAPES |= {character: "\\" + character for character in "*_[]{}#|~"}
# What would start a list, underline a heading, or become a link, an image or an emoji.
_STARTS = re.compile(r"^ *(?=[-+=])|^ *\d+(?=[.)])|(?=:[/\w])|www(?=\.)|(?=@)|(?=!$)")


def escaped(text: str) -> str:
    return _STARTS.sub(r"\g<0>\\", "".join(_ESCAPES.get(character, character) for character in tidy(text)))


@dataclass(frozen=True)
class Markdown:
    inline_math: str
    display_math: str

    def text(self, parts: Iterable[Inline]) -> str:
        return "".join(map(self._inline, parts)).strip()

    def prose(self, blocks: Iterable[Paragraph | Display]) -> str:
        shown = (self.text(block.text) if isinstance(block, Paragraph) else self.display(block) for block in blocks)
        return "\n\n".join(filter(None, shown))

    def display(self, display: Display) -> str:
        lines = _lines(display.formulas)
        body = lines[0] if len(lines) == 1 else "\\begin{aligned}\n& " + " \\\\ & ".join(lines) + "\n\\end{aligned}"
        return self.display_math.format(body)

    def passage(self, step: Passage) -> str:
        title = f"**Step {step.number}.{f' {step.title}.' if step.title else ''}** {escaped(step.reason)}".strip()
        checked = f"> *{step.standing}.* {escaped(step.checked)}"
        parts = [title, self.prose([step.display, Paragraph(step.conditions)]), self.working(step.working), checked]
        return "\n\n".join(filter(None, parts))

    def working(self, working: Working) -> str:
        """Aligned at the relations, with the reasons at the right. Empty if there is none."""
        parts = ["*Working.*"] if working else []
        for run in breaks.runs(working):
            parts += [self.text(run[0].heading)] if run[0].heading else []
            parts.append(self.display_math.format(_aligned(run)))
        return "\n\n".join(parts)

    def _inline(self, part: Inline) -> str:
        match part:
            case Math(latex):
                return self.inline_math.format(latex)
            case Verbatim(text):
                return f"`{text}`"
            case Reference(number):
                return f"({number})"
        return escaped(part)


# In these two forms GitHub leaves underscores, asterisks, backslashes and braces alone.
GITHUB = Markdown("$`{}`$", "```math\n{}\n```")
JUPYTER = Markdown("${}$", "$$\n{}\n$$")


def derivation_markdown(derivation: DerivationAccount) -> str:
    head = JUPYTER.prose([paragraph(derivation.about), *setting(derivation)])
    return "\n\n".join([f"### {escaped(derivation.title)}", head, *map(JUPYTER.passage, passages(derivation))])


def account_markdown(account: Account) -> str:
    if account.number:
        return JUPYTER.passage(passage(account, (), map(defined, account.definitions)))
    prose: list[Paragraph | Display] = [chains(account.claims)] if account.claims else []
    for lead, statements in {"Given: ": account.given, "Provided that ": account.conditions}.items():
        prose += [paragraph(lead, *listed(map(in_words, statements)), ".")] if statements else []
    prose += readings(account.inferred)
    if account.counterexample is not None:
        prose += counterexample(account, account.given)
        prose += [paragraph(f"Repair: {account.repair}.")] if account.repair else []
    head = f"**{account.verdict.capitalize()}.** {escaped(account.reason)}".strip()
    return "\n\n".join(filter(None, [head, JUPYTER.prose(prose), JUPYTER.working(account.working)]))


def _aligned(run: Working) -> str:
    """Nothing wraps in a display, so long formulas and long reasons are given further rows here."""
    is_aligned = breaks.is_aligned(run, _CHAIN)
    lefts = [line.left.latex if is_aligned else "" for line in run]
    indent = max(map(breaks.width, lefts))
    rights = [_rows(line, is_aligned, _CHAIN - indent) for line in run]
    room = _PAGE - indent - max(breaks.width(row) for rows in rights for row in rows)
    table = []
    for line, left, rows in zip(run, lefts, rights, strict=True):
        rows[-1] += rf" \quad {_as_math(line.label)}" if line.label else ""
        reasons = [""] * (len(rows) - 1) + [rf"{{\small {row}}}" for row in _wrapped(line.because, room)]
        cells = zip_longest([left], rows, reasons, fillvalue="")
        table.append(" \\\\ ".join(f"{a} & {b} && {c}".strip() for a, b, c in cells))
    return "\\begin{aligned}\n" + " \\\\[2pt]\n".join("{}" + row for row in table) + "\n\\end{aligned}"


def _rows(line: WorkingLine, is_aligned: bool, room: int) -> list[str]:
    if is_aligned:
        return _lines([Math(breaks.continued(line.right.latex), line.right.text)], room, r"\qquad")
    if line.left.latex or not line.is_move:
        return _lines([Math(line.latex, line.text)], room)
    first, *rest = _lines([line.right], room, r"\qquad")
    return [r"\quad {}" + first, *rest]


def _wrapped(text: Text, room: float) -> list[str]:
    """Prose as rows of a display. A formula in it, with its punctuation, stays whole if it can."""
    rows: list[str] = []
    used = room
    for latex, size, may_break in _words(text, room):
        if not rows or (may_break and used + size > room):
            rows, used = [*rows, ""], 0
        rows[-1], used = rows[-1] + latex, used + size
    return [row.replace(r" }\text{", " ") for row in rows]


def _words(text: Text, room: float) -> Iterator[tuple[str, float, bool]]:
    """Each with its width, and whether a row may start with it."""
    for part in text:
        if isinstance(part, Math):
            rows = _lines([part], int(room), "")
            yield from ((f"{{{row}}}", breaks.width(row), True) for row in rows)
        else:
            words = re.findall(r"\S+ ?| ", tidy(plain((part,))))
            yield from ((_as_math(word), len(word) * _LETTER, word[0] not in " ,.;:)") for word in words)


def _as_math(text: str) -> str:
    """KaTeX refuses some mathematical signs within \\text, so they too stand outside it."""
    runs = groupby(text, lambda c: c in _SIGNS or (not c.isascii() and category(c) == "Sm"))
    return "".join(
        "".join(_SIGNS.get(c, f"{{{c}}}") for c in run) if is_sign else rf"\text{{{''.join(run)}}}"
        for is_sign, run in runs
    )


def _lines(formulas: Iterable[Math], room: int = _LINE, hang: str = r"\quad") -> list[str]:
    """Formulas share a line while they fit. A long one breaks before a relation, or failing that a sign."""
    lines = [""]
    for item in formulas:
        parts = [(item.latex, r", \qquad ", "")]
        if breaks.width(item.latex) > room:
            links = (breaks.pieces(k) if breaks.width(k) > room else [k] for k in breaks.links(item.latex))
            first, *rest = (piece for link in links for piece in link)
            parts = [(first, r", \qquad ", ""), *((piece, " ", hang + " {}") for piece in rest)]
        for piece, gap, indent in parts:
            if breaks.width(lines[-1]) and breaks.width(lines[-1] + piece) > room:
                lines.append(indent + piece)
            else:
                lines[-1] += gap * bool(lines[-1]) + piece
    return lines
