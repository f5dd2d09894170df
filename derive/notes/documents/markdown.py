"""The block structure of Markdown: which lines are code, which are mathematics, and which are only markup."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt
from mdit_py_plugins.colon_fence import colon_fence_plugin
from mdit_py_plugins.front_matter import front_matter_plugin

from derive.notes.documents.source import Source

Kind = Literal["code", "math", "preamble", "heading", "quote"]

_PARSER = MarkdownIt("commonmark").use(front_matter_plugin).use(colon_fence_plugin).disable(["inline", "reference"])
_MATH_FENCE = re.compile(r"\{?math\b")
_PROSE_FENCE = re.compile(
    r"\{(note|admonition|tip|hint|important|warning|caution|attention|danger|error|seealso|margin|sidebar|dropdown"
    r"|toggle|topic|card|grid[\w-]*|tab-[\w-]+|tabbed|div|epigraph|exercise|solution|prf:\w+|proof|theorem|lemma"
    r"|corollary|proposition|definition|example|remark|block2?|=latex|=tex)\b"
)
_CODE_COLON_FENCE = re.compile(r"\{(code|literalinclude|mermaid|raw)")
_OPTION = re.compile(r"\s*:[\w-]+:")
_MAX_NESTING = 12


class MarkdownBlock(NamedTuple):
    kind: Kind
    start: int
    end: int


def blocks(source: Source) -> list[MarkdownBlock]:
    starts = [*source.line_starts, len(source.text)]
    last = len(starts) - 1
    found = (
        MarkdownBlock(kind, starts[min(a, last)], starts[min(b, last)]) for kind, a, b in _by_line(source.text, 0, 0)
    )
    return sorted((block for block in found if block.start < block.end), key=lambda block: block.start)


def _by_line(text: str, first: int, depth: int) -> Iterator[tuple[Kind, int, int]]:
    for token in _PARSER.parse(text):
        if token.map is None:
            continue
        start, end = first + token.map[0], first + token.map[1]
        if token.type in ("fence", "colon_fence"):
            yield from _fence(token.type, token.info.strip(), token.content, start, end, depth)
        elif token.type == "code_block":
            yield "code", start, end
        elif token.type == "front_matter":
            yield "preamble", start, end
        elif token.type == "heading_open":
            yield "heading", start, end
        elif token.type == "blockquote_open" and token.level == 0:
            yield "quote", start, end


def _fence(style: str, info: str, content: str, start: int, end: int, depth: int) -> Iterator[tuple[Kind, int, int]]:
    lines = content.removesuffix("\n").split("\n")
    options = next((k for k, line in enumerate(lines) if not _OPTION.match(line)), len(lines))
    inner_start, inner_end = start + 1 + options, start + 1 + len(lines)
    holds_prose = _PROSE_FENCE.match(info) if style == "fence" else not _CODE_COLON_FENCE.match(info)
    if _MATH_FENCE.match(info):
        yield from (("code", start, inner_start), ("math", inner_start, inner_end), ("code", inner_end, end))
    elif holds_prose and depth < _MAX_NESTING:
        yield from _by_line("\n".join(["", *lines[options:]]), inner_start - 1, depth + 1)
    else:
        yield "code", start, end
