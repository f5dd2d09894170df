"""Markdown for GitHub and for Jupyter, which differ only in how they mark mathematics."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from derive.report import breaks
from derive.report.account import Account, DerivationAccount
from derive.report.passages import Passage, chains, passage, passages, readings, setting
from derive.report.refutation import counterexample
from derive.report.text import (
    Display,
    Inline,
    Math,
    Paragraph,
    Reference,
    Verbatim,
    in_words,
    listed,
    paragraph,
    tidy,
)

_LINE = 56  # glyphs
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
        return "\n\n".join([title, self.prose([step.display, Paragraph(step.conditions)]), checked])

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
        return JUPYTER.passage(passage(account, (), account.definitions, ()))
    prose: list[Paragraph | Display] = [chains(account.claims)] if account.claims else []
    for lead, statements in {"Given: ": account.given, "Provided that ": account.conditions}.items():
        prose += [paragraph(lead, *listed(map(in_words, statements)), ".")] if statements else []
    prose += readings(account.inferred)
    if account.counterexample is not None:
        prose += counterexample(account, account.given)
        prose += [paragraph(f"Repair: {account.repair}.")] if account.repair else []
    return f"**{account.verdict.capitalize()}.** {escaped(account.reason)}\n\n{JUPYTER.prose(prose)}".strip()


def _lines(formulas: Iterable[Math]) -> list[str]:
    """Formulas share a line while they fit. A long one breaks before a relation, or failing that a sign."""
    lines = [""]
    for item in formulas:
        parts = [(item.latex, r", \qquad ", "")]
        if breaks.width(item.latex) > _LINE:
            links = (breaks.pieces(k) if breaks.width(k) > _LINE else [k] for k in breaks.links(item.latex))
            first, *rest = (piece for link in links for piece in link)
            parts = [(first, r", \qquad ", ""), *((piece, " ", r"\quad {}") for piece in rest)]
        for piece, gap, indent in parts:
            if lines[-1] and breaks.width(lines[-1] + piece) > _LINE:
                lines.append(indent + piece)
            else:
                lines[-1] += gap * bool(lines[-1]) + piece
    return lines
