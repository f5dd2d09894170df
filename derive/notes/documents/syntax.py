"""What opens mathematics, code and comments in each format, and what closes it."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from derive.notes.documents.macros import DEFINERS
from derive.notes.documents.tokens import COMMAND, MATH_ENVIRONMENTS

Action = Literal[
    "inline", "display", "environment", "equations", "dollar", "role",
    "hidden", "comment", "obey", "input", "preamble", "end", "heading", "brace", "command", "text",
]  # fmt: skip


@dataclass(frozen=True)
class Construct:
    """Without a closer, the opener is all. In the closer, NAME stands for the opener's first group, and INDENT for
    more indentation than the opener's line has."""

    action: Action
    opener: str
    closer: str = ""
    within_paragraph: bool = False


class Syntax:
    def __init__(self, *constructs: Construct) -> None:
        self.constructs = constructs

    @cached_property
    def _any_opener(self) -> re.Pattern[str]:
        return re.compile("|".join(f"(?:{construct.opener})" for construct in self.constructs), re.MULTILINE)

    @cached_property
    def _openers(self) -> list[re.Pattern[str]]:
        return [re.compile(construct.opener, re.MULTILINE) for construct in self.constructs]

    def next_opener(self, text: str, start: int, end: int) -> tuple[re.Match[str], Construct] | None:
        found = self._any_opener.search(text, start, end)
        if found is None:
            return None
        matches = (opener.match(text, found.start(), end) for opener in self._openers)
        return next((match, construct) for match, construct in zip(matches, self.constructs, strict=True) if match)


BRACED = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}"
DEFINITION = r"(?:{})(?=\s*[*{{\\])".format("|".join(map(re.escape, DEFINERS)))
_LINE_END = r"\n|\Z"
_ENVIRONMENT = Construct("environment", rf"\\begin *\{{((?:{MATH_ENVIRONMENTS})\*?)\}}", r"\\end *\{NAME\}")
_DOLLARS = Construct("display", r"\$\$", r"\$\$")
_DOLLAR = Construct("dollar", r"\$", r"\$", within_paragraph=True)
_DELIMITED = (
    _ENVIRONMENT,
    Construct("display", r"\\\[", r"\\\]"),
    Construct("inline", r"\\\(", r"\\\)", within_paragraph=True),
    _DOLLARS,
)
_TEX_DOLLAR = Construct("inline", r"\$", r"\$", within_paragraph=True)
_TEX_MATH = (
    Construct("obey", DEFINITION),
    Construct("input", r"\\((?:sub)?(?:import|inputfrom|includefrom))\*? *\{([^{}\n]*)\} *\{([^{}\n]+)\}"),
    Construct(
        "input",
        r"\\(input|include|subfile(?:include)?|InputIfFileExists|usepackage|RequirePackage)"
        r"(?:\[[^\[\]]*\])?(?: *\{([^{}]+)\}| +([\w./-]+))",
    ),
    *_DELIMITED,
    Construct("inline", rf"\\ensuremath *({BRACED})"),
    Construct("heading", r"\\(?:part|chapter|(?:sub)*section)\b"),
)
_COMMANDS = (Construct("command", COMMAND), Construct("text", r"\\[$%\\`{}]"))
_WIKI = (
    Construct("comment", "<!--", "-->"),
    Construct("hidden", r"<(pre|code|script|style|nowiki|syntaxhighlight|source)\b[^<>\n]*>", "</NAME>"),
    Construct("display", r"<math\b[^<>\n]*>", "</math>"),
    Construct("display", r"\[math\]", r"\[/math\]"),
    Construct("heading", r"^==+[^=\n]+==+[ \t]*$"),
)

DELIMITERS = Syntax(*_DELIMITED, _TEX_DOLLAR)
TEX = Syntax(
    Construct("comment", "%", _LINE_END),
    Construct(
        "hidden",
        r"\\begin *\{([BL]?[Vv]erbatim\*?|alltt|lstlisting|minted|comment|filecontents\*?|tikzpicture)\}",
        r"\\end *\{NAME\}",
    ),
    Construct("hidden", r"^<<.*>>=", r"^@"),
    Construct(
        "hidden", r"\\(?:verb\*?|url|(?:lst|mint)inline(?:\[[^\[\]]*\])?(?:\{\w+\})?)([^a-zA-Z\s{\[\\])", "NAME", True
    ),
    Construct("hidden", rf"\\(?:url|path|href|texttt|Sexpr|lstinline(?:\[[^\[\]]*\])?|mintinline\{{\w+\}}){BRACED}"),
    Construct("hidden", r"\\end\{document\}", r"\Z"),
    Construct("end", r"\\endinput\b"),
    Construct("preamble", r"\\documentclass\[([^\[\]]+)\]\{subfiles\}"),
    Construct("obey", r"\\(?:if(?!f\b)[a-zA-Z@]*|else\b|fi\b)"),
    Construct("brace", r"[{}]|\\(?:begin|end|b|e)group\b"),
    *_TEX_MATH,
    _TEX_DOLLAR,
    *_COMMANDS,
)
PLAIN = Syntax(*_WIKI, Construct("comment", r"^[ \t]*%", _LINE_END), *_TEX_MATH, _DOLLAR, *_COMMANDS)

MARKDOWN_INCLUDE = r"(?:\{(include)\} +(\S+)|\{r\b.{0,200}?\b(child) *= *(?:c\()?((?:['\"][^'\"\n]+['\"][, ]*)+).*)"
MARKDOWN = Syntax(
    *_WIKI,
    Construct("comment", r"^%|^\[(?://|comment)\]: *(?:#|<>) *[(\"]?", _LINE_END),
    Construct("hidden", r"\{%-? *(comment|highlight)\b", r"\{%-? *endNAME"),
    Construct("input", r"(?<!\{)\{\{< *(include) +([^<>\n]+)>\}\}"),
    Construct("input", r"(?<!;)(--8<--) +\"([^\":\n]+)\""),
    Construct("input", rf"(?<![`:~])[`:~]{{3,}}+ *{MARKDOWN_INCLUDE}"),
    Construct("inline", r"\{math\}`", "`", within_paragraph=True),
    Construct("inline", r"\$`", r"`\$", within_paragraph=True),
    Construct("text", "`{3,}"),
    Construct("hidden", "(``?)", "(?<!`)NAME(?!`)", within_paragraph=True),
    Construct("hidden", r"\]\((?=[\w./#])[^\s()$]*\)|\{#eq[-:][^{}\n]*\}|(?<=\$\$) *\([\w:.-]+\) *$"),
    Construct("display", r"\\\\\[", r"\\\\\]"),
    Construct("inline", r"\\\\\(", r"\\\\\)", within_paragraph=True),
    *_TEX_MATH,
    _DOLLAR,
    *_COMMANDS,
)
MDX = Syntax(Construct("comment", r"\{/\*", r"\*/\}"), *MARKDOWN.constructs)

_DEDENT = r"\n(?!INDENT|[ \t]*$)|\Z"
_MARKUP = r" *(?:[\w:.-]+ ?::|\[[\w#*-]+\])"  # a directive or a footnote
RST = Syntax(
    Construct("equations", r"\.\. +math *::", _DEDENT),
    Construct("input", r"\.\. +(include):: +([^\s<]+)"),
    Construct(
        "hidden",
        r"\.\. +(?:(?:source)?code(?:-block|-cell)?|literalinclude|doctest|test\w+|ipython|jupyter-execute|plot"
        r"|parsed-literal|graphviz|tikz|raw(?!:: +(?:la)?tex))::",
        _DEDENT,
    ),
    Construct("text", rf"\.\. {_MARKUP}"),
    Construct("comment", rf"^[ \t]*\.\.(?= |\n[ \t]+\S)(?!{_MARKUP})", _DEDENT),
    Construct("hidden", r"::[ \t]*(?=\n[ \t]*\n)", _DEDENT),
    Construct("hidden", r"^[ \t]*>>> ", r"\n[ \t]*$|\Z"),
    Construct("heading", r"^[ \t]*([=~^\"#*+-])\1{2,}[ \t]*$"),
    Construct("inline", ":math:`", "`", within_paragraph=True),
    Construct("inline", r"`([^`]+)`:math:"),
    Construct("equations", r"```math\b", "```"),
    Construct("hidden", "(```)", "NAME"),
    Construct("hidden", "(``|(?<=:)`)", "NAME", within_paragraph=True),
    Construct("role", "`", "`", within_paragraph=True),
    _ENVIRONMENT,
    _DOLLARS,
    _DOLLAR,
    Construct("obey", DEFINITION),
    Construct("text", r"\\."),
)

SYNTAX_BY_SUFFIX = {
    **dict.fromkeys((".md", ".markdown", ".qmd", ".rmd", ".ipynb"), MARKDOWN),
    ".mdx": MDX,
    **dict.fromkeys((".txt", ".wiki", ".mediawiki"), PLAIN),
    **dict.fromkeys((".tex", ".ltx", ".rnw"), TEX),
    **dict.fromkeys((".rst", ".py"), RST),
}

_WORDS = re.compile(r"(?<![\\\w])[a-zA-Z]{2,}\b")
_ARGUMENT = re.compile(BRACED)
_ASCII_WORD = re.compile(r"[\w\])]", re.ASCII)


def is_stray(before: str, between: str, after: str) -> bool:
    """Whether a dollar sign is money or code, by the character before it and the text up to and after the next."""
    words = len(_WORDS.findall(_ARGUMENT.sub("", between)))
    is_glued, is_plain = bool(_ASCII_WORD.match(before)), not re.search(r"[\\^=<>]", between)
    next_opens = between[-1:] in " \n\t(*" and bool(re.match(r"[^\s.,;:)]", after))
    if "`" in between and is_plain:
        return True
    if between[:1].isdigit():
        return after.isdigit() or (words > 0 and (between[-1].isspace() or between[-1] in "(*_"))
    if next_opens and (words > 0) + is_glued + is_plain >= 2:
        return True
    if is_glued and is_plain and words > 0 and _ASCII_WORD.match(after):
        return True
    loose = between[:1].isspace() or between[-1:].isspace() or between[:1] in ",.)"
    return loose and (words > 2 or (words > 0 and (before.isdigit() or after.isdigit())))


def is_prose(between: str) -> bool:
    """Whether a display would hold a paragraph of words, so that its opener has lost its partner."""
    paragraphs = re.split(r"\n[ \t]*\n", _ARGUMENT.sub("", between))[1:]
    return any(re.match(r"[#\s]*(?:[A-Za-z][a-z]+,? ){3}", paragraph) for paragraph in paragraphs)
