"""What opens mathematics, code and comments in each format, and what closes it."""

import re
from dataclasses import dataclass
from typing import Literal

from derive.notes.documents.macros import DEFINERS
from derive.notes.documents.tokens import MATH_ENVIRONMENTS

Action = Literal[
    "inline", "display", "environment", "dollar", "hidden", "comment", "define", "input", "heading", "text"
]

_PARAGRAPH_END = r"\n[ \t]*\n"


@dataclass(frozen=True)
class Construct:
    """`closer` is a pattern in which NAME stands for the opener's first group. Without one, the opener is all."""

    action: Action
    opener: str
    closer: str = ""
    within_paragraph: bool = False


class Syntax:
    def __init__(self, *constructs: Construct) -> None:
        self.constructs = [(re.compile(construct.opener, re.MULTILINE), construct) for construct in constructs]
        self.any_opener = re.compile("|".join(f"(?:{construct.opener})" for construct in constructs), re.MULTILINE)

    def next_opener(self, text: str, start: int, end: int) -> tuple[re.Match[str], Construct] | None:
        found = self.any_opener.search(text, start, end)
        if found is None:
            return None
        matches = ((opener.match(text, found.start(), end), construct) for opener, construct in self.constructs)
        return next((match, construct) for match, construct in matches if match)


_TEX_MATH = (
    Construct("define", "(?:{})(?![a-zA-Z])".format("|".join(map(re.escape, DEFINERS)))),
    Construct(
        "input", r"\\(input|include|usepackage|RequirePackage)(?:\[[^\]\n]*\])?(?: *\{([^{}\n]+)\}| +([\w./-]+))"
    ),
    Construct("environment", rf"\\begin *\{{((?:{MATH_ENVIRONMENTS})\*?)\}}", r"\\end *\{NAME\}"),
    Construct("display", r"\\\[", r"(?<!\\)\\\]"),
    Construct("inline", r"\\\(", r"\\\)", within_paragraph=True),
    Construct("display", r"\$\$", r"\$\$"),
    Construct("heading", r"\\(?:part|chapter|(?:sub)*section)\b"),
)
_ANY_COMMAND = Construct("text", r"\\(?:[a-zA-Z]+|[$%\\`])")
_WIKI = (
    Construct("comment", "<!--", "-->"),
    Construct("hidden", r"<(pre|code|script|style|nowiki|syntaxhighlight|source)\b[^<>\n]*>", "</NAME>"),
    Construct("display", r"<math\b[^<>\n]*>", "</math>"),
    Construct("display", r"\[math\]", r"\[/math\]"),
    Construct("heading", r"^==+[^=\n]+==+[ \t]*$"),
)
_DOLLAR = Construct("dollar", r"\$", r"(?<!\\)\$", within_paragraph=True)

TEX = Syntax(
    Construct("comment", "%", r"\n|\Z"),
    Construct("hidden", r"\\begin\{(verbatim\*?|Verbatim|lstlisting|minted|comment|tikzpicture)\}", r"\\end\{NAME\}"),
    Construct("hidden", r"\\iffalse\b", r"\\(?:fi|else)\b"),
    Construct("hidden", r"\\(?:verb\*?|lstinline)([^a-zA-Z\s{\[])", "NAME", within_paragraph=True),
    Construct("hidden", r"\\(?:url|href|lstinline|texttt)\{", r"\}", within_paragraph=True),
    Construct("hidden", r"\\end\{document\}", r"\Z"),
    *_TEX_MATH,
    Construct("inline", r"\$", r"(?<!\\)\$", within_paragraph=True),
    _ANY_COMMAND,
)
PLAIN = Syntax(*_WIKI, Construct("comment", r"^[ \t]*%", r"\n|\Z"), *_TEX_MATH, _DOLLAR, _ANY_COMMAND)
MARKDOWN = Syntax(
    *_WIKI,
    Construct("comment", r"^%|^\[(?://|comment)\]: *(?:#|<>) *[(\"]?", r"\n|\Z"),
    Construct("hidden", r"\{%-? *(comment|highlight)\b", r"\{%-? *endNAME"),
    Construct("inline", r"\{math\}`", "`", within_paragraph=True),
    Construct("inline", r"\$`", r"`\$", within_paragraph=True),
    Construct("text", "`{3,}"),
    Construct("hidden", "(``?)", "(?<!`)NAME(?!`)", within_paragraph=True),
    Construct("hidden", r"\]\((?=[\w./#])[^\s()$]*\)"),
    Construct("display", r"\\\\\[", r"\\\\\]"),
    Construct("inline", r"\\\\\(", r"\\\\\)", within_paragraph=True),
    *_TEX_MATH,
    _DOLLAR,
    _ANY_COMMAND,
)

_WORDS = re.compile(r"(?<![\\\w])[a-zA-Z]{2,}\b")
_BRACED = re.compile(r"\{[^{}]*\}")
PARAGRAPH_END = re.compile(_PARAGRAPH_END)


def is_price(before: str, between: str, after: str) -> bool:
    """Whether a dollar sign is money, judging by the character before it and the text up to and after the next."""
    words = len(_WORDS.findall(_BRACED.sub("", between)))
    if between[:1].isdigit():
        return after.isdigit() or (words > 0 and (between[-1].isspace() or between[-1] in "(*_"))
    loose = between[:1].isspace() or between[-1:].isspace() or between[:1] in ",.)"
    return loose and (words > 2 or (words > 0 and (before.isdigit() or after.isdigit())))
