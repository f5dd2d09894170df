"""The block structure of Markdown: which lines are code, which are mathematics, and which are only markup."""

import re
from collections.abc import Iterator
from typing import Literal

from markdown_it import MarkdownIt
from mdit_py_plugins.colon_fence import colon_fence_plugin
from mdit_py_plugins.front_matter import front_matter_plugin

from derive.notes.documents.source import Source
from derive.notes.documents.syntax import MARKDOWN_INCLUDE

Kind = Literal["code", "math", "equations", "rst", "preamble", "heading", "item", "quote"]
Block = tuple[Kind, int, int]

_PARSER = MarkdownIt("commonmark").use(front_matter_plugin).use(colon_fence_plugin).disable(["inline", "reference"])
# Admonitions, tabs, footnotes, definitions and pandoc's lists hold what is indented under them, as a list item does.
_CONTAINER = re.compile(
    r"(?m)^([ \t>]*)(?:!!!|\?\?\?\+?|===[!+]*(?= \")|\[\^[\w-]+\]:|[:~](?=\s)"
    r"|\(?(?:[a-zA-Z#]|[ivx]+|@\w*)[.)](?=\s)|\(\d+\))[ \t]*(?=\S)"
)
_FENCES: dict[str, Kind] = {"math": "math", "{math}": "equations", "{eval-rst}": "rst"}
_PROSE_FENCE = re.compile(
    r"\{(note|admonition|tip|hint|important|warning|caution|attention|danger|error|seealso|margin|sidebar|dropdown"
    r"|toggle|topic|card|grid[\w-]*|tab-[\w-]+|tabbed|div|epigraph|exercise|solution|prf:\w+|proof|theorem|lemma"
    r"|corollary|proposition|conjecture|definition|example|remark|block2?|=latex|=tex|figure|(?:list-)?table|only"
    r"|container|aside|asis|raw\} +(?:la)?tex)\b"
)
_CODE_COLON_FENCE = re.compile(r"\{(code|literalinclude|mermaid|raw)")
_OPTION = re.compile(r"\s*:[\w-]+:")
_DISPLAY = re.compile(r"\s*(?:\$|\\\[|\\begin\{)")
_QUOTE_MARKS = re.compile(r"^(?: *>)+", re.MULTILINE)
_MAX_NESTING = 12


def blocks(source: Source, has_indented_code: bool) -> tuple[str, list[Block]]:
    """The blocks in order, and the text with a space for each > of a block quote, which is no relation."""
    first = int(source.cell is not None)  # a line that is put before a cell keeps it from having front matter
    text = "\n" * first + _CONTAINER.sub(r"\1-   ", source.text)
    starts, lines = [*source.line_starts, len(source.text)], source.text.split("\n")
    found: list[Block] = []
    for kind, a, b in _by_line(text, -first, 0, has_indented_code):
        if kind == "quote":
            lines[a:b] = [_QUOTE_MARKS.sub(lambda marks: " " * len(marks[0]), line) for line in lines[a:b]]
        elif a < min(b, len(lines)):
            found.append((kind, starts[a], starts[min(b, len(lines))]))
    return "\n".join(lines), sorted(found, key=lambda block: block[1])


def _by_line(text: str, first: int, depth: int, has_indented_code: bool) -> Iterator[Block]:
    items = 0
    for token in _PARSER.parse(text):
        items += token.nesting * token.type.startswith("list_item")
        if token.map is None:
            continue
        start, end = first + token.map[0], first + token.map[1]
        if token.type in ("fence", "colon_fence"):
            info, lines = token.info.strip(), token.content.removesuffix("\n").split("\n")
            inner = start + 1 + next((k for k, line in enumerate(lines) if not _OPTION.match(line)), len(lines))
            holds_prose = _PROSE_FENCE.match(info) if token.type == "fence" else not _CODE_COLON_FENCE.match(info)
            if kind := _FENCES.get(info.partition(" ")[0]):
                yield "code", start, start + 1
                yield kind, start + 1, start + 1 + len(lines)
                yield "code", start + 1 + len(lines), end
            elif re.match(MARKDOWN_INCLUDE, info):
                yield "code", start + 1, end
            elif holds_prose and depth < _MAX_NESTING:
                yield from _by_line(
                    "\n".join(["", *lines[inner - start - 1 :]]), inner - 1, depth + 1, has_indented_code
                )
            else:
                yield "code", start, end
        elif token.type == "code_block":
            if depth < _MAX_NESTING and (not has_indented_code or (items and _DISPLAY.match(token.content))):
                yield from _by_line("\n" + token.content, start - 1, depth + 1, has_indented_code)
            else:
                yield "code", start, end
        elif token.type == "front_matter":
            yield "preamble", start, end
        elif token.type == "heading_open":
            yield "heading", start, end
        elif token.type == "inline":
            yield "item", start, end
        elif token.type == "blockquote_open":
            yield "quote", start, end
