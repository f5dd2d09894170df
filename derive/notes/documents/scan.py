"""One pass over a source, which sorts it into prose, formulas, directives and what is to be left alone."""

import re
from pathlib import Path

from derive.notes.documents import markdown
from derive.notes.documents.document import Directive, Document, Formula, Heading, Unreadable
from derive.notes.documents.macros import DEFINERS, Macros
from derive.notes.documents.source import MAX_TEXT_BYTES, Place, Source, read_text
from derive.notes.documents.syntax import (
    MARKDOWN,
    MATH_ENVIRONMENTS,
    PARAGRAPH_END,
    TEX,
    Construct,
    Syntax,
    is_price,
)
from derive.notes.documents.tokens import tokenize
from derive.terms import InputError, LimitError

MAX_FORMULA_CHARACTERS = 20_000
MAX_INPUT_DEPTH = 20
MAX_INPUTS = 1000
_DIRECTIVE = re.compile(r"\s*derive:\s*(\w*)")
_DIRECTIVE_IN_FORMULA = re.compile(r"%(?=\s*derive:)([^\n]*)")
_DEFINITION = re.compile("(?:{})(?![a-zA-Z])".format("|".join(map(re.escape, DEFINERS))))
_TEX_COMMENT = re.compile(r"(?<!\\)%.*")
_QUOTE_MARKS = re.compile(r"^(?: *>)+", re.MULTILINE)
_OPENS_DISPLAY = re.compile(rf"\s*(?:\\begin\{{(?:{MATH_ENVIRONMENTS})\*?\}}|\\\[)")
_CLOSES_DISPLAY = re.compile(rf"(?:\\end\{{(?:{MATH_ENVIRONMENTS})\*?\}}|\\\])\s*$")


class Scanner:
    """Adds one source to a document. `parents` are the files through which it was input."""

    def __init__(self, source: Source, syntax: Syntax, into: Document, macros: Macros, parents: tuple[Path, ...] = ()):
        self.source, self.syntax, self.document, self.macros = source, syntax, into, macros
        self.parents = (*parents, source.path)
        self.blocks = markdown.blocks(source) if syntax is MARKDOWN else []
        self.text = _without_quote_marks(source.text, self.blocks)
        self.uncommented = _TEX_COMMENT.sub(_blank, self.text) if syntax is TEX else self.text
        self.unclosed: set[str] = set()  # closers known to occur nowhere further on

    def run(self) -> None:
        at = 0
        for block in self.blocks:
            at = self._scan(at, block.start)
            if at == block.start:  # otherwise the block is only an indented row of a formula
                at = self._block(block)
        self._scan(at, len(self.text))
        self.document.write("\n\n")

    def _block(self, block: markdown.MarkdownBlock) -> int:
        if block.kind == "heading":
            self.document.add(Heading(self._place(block.start, block.end)))
        if block.kind in ("heading", "quote"):
            return block.start
        if block.kind == "math":
            self._formula(block.start, block.end, display=True)
        elif block.kind == "preamble":
            for definition in _DEFINITION.finditer(self.text, block.start, block.end):
                self.macros.learn(self.text[: block.end], definition.start())
        self.document.write("\n\n")
        return block.end

    def _scan(self, at: int, end: int) -> int:
        while at < end and (found := self.syntax.next_opener(self.text, at, end)):
            self.document.write(self.text[at : found[0].start()])
            at = self._construct(*found)
        self.document.write(self.text[at:end])
        return max(at, end)

    def _construct(self, opener: re.Match[str], construct: Construct) -> int:
        if not construct.closer:
            return self._lone(opener, construct)
        closer = self._closer(opener, construct)
        if closer is None:
            if construct.action in ("display", "environment"):
                self.document.add(Unreadable(self._place(*opener.span()), f"{opener[0]} is never closed"))
            return opener.end()
        start, end = opener.end(), closer.start()
        before, after = self.text[opener.start() - 1 : opener.start()], self.text[closer.end() : closer.end() + 1]
        match construct.action:
            case "dollar" if is_price(before, self.text[start:end], after):
                return start
            case "inline" | "dollar" | "display":
                is_marked = construct.action == "display" and (self.syntax is TEX or "\n" in self.text[start:end])
                self._formula(start, end, is_marked or self._stands_alone(opener.start(), closer.end()))
            case "environment":
                self._formula(opener.start(), closer.end(), display=True)
            case "comment":
                self._directive(start, end)
        return closer.end()

    def _closer(self, opener: re.Match[str], construct: Construct) -> re.Match[str] | None:
        pattern = construct.closer.replace("NAME", re.escape(opener[1])) if opener.groups() else construct.closer
        start = opener.end()
        text = self.uncommented if construct.action in ("inline", "display", "environment") else self.text
        if construct.within_paragraph:
            closer = re.compile(pattern).search(text, start, start + MAX_FORMULA_CHARACTERS)
            return None if closer is None or PARAGRAPH_END.search(self.text, start, closer.start()) else closer
        closer = None if pattern in self.unclosed else re.compile(pattern).search(text, start)
        if closer is None:
            self.unclosed.add(pattern)
        return closer

    def _lone(self, opener: re.Match[str], construct: Construct) -> int:
        match construct.action:
            case "define":
                return self.macros.learn(self.text, opener.start())
            case "input":
                for name in (opener[2] or opener[3]).split(","):
                    self._input(name.strip(), is_package=opener[1] not in ("input", "include"), span=opener.span())
            case "heading":
                self.document.add(Heading(self._place(*opener.span())))
                self.document.write(opener[0])
            case "text":
                if end := self._end_of_abbreviated_display(opener):
                    self._formula(opener.start(), end, display=True)
                    return end
                self.document.write(opener[0])
        return opener.end()

    def _end_of_abbreviated_display(self, call: re.Match[str]) -> int | None:
        r"""For macros that stand for delimiters, as in \beq … \eeq, or that wrap their argument in them."""
        macro = self.macros.known.get(call[0])
        if macro is None or not _OPENS_DISPLAY.match("".join(macro.body)):
            return None
        wraps, depth = _CLOSES_DISPLAY.search("".join(macro.body)), 0
        for token in tokenize(self.text, call.end(), call.end() + MAX_FORMULA_CHARACTERS // 4):
            depth += (token.text == "{") - (token.text == "}")
            other = self.macros.known.get(token.text)
            if (wraps and token.text == "}" and depth == 0) or (other and _CLOSES_DISPLAY.search("".join(other.body))):
                return token.end
        return None

    def _stands_alone(self, start: int, end: int) -> bool:
        before = self.text[max(0, start - 10) : start].rpartition("\n")[2]
        return not (before + self.text[end : end + 10].partition("\n")[0]).strip(" :.,*")

    def _formula(self, start: int, end: int, display: bool) -> None:
        place = self._place(start, end)
        for comment in _DIRECTIVE_IN_FORMULA.finditer(self.text, start, end):
            self._directive(*comment.span(1))
        try:
            if end - start > MAX_FORMULA_CHARACTERS:
                raise LimitError(f"the formula is longer than the limit of {MAX_FORMULA_CHARACTERS:,} characters")
            self.document.add(Formula(place, self.macros.expand(tokenize(self.text, start, end)), display))
        except LimitError as error:
            self.document.add(Unreadable(place, error.message))

    def _directive(self, start: int, end: int) -> None:
        if found := _DIRECTIVE.match(self.text, start, end):
            place = self._place(found.start(1), end)
            try:
                tokens = [token for token in tokenize(self.text, found.end(), end) if token.text != "$"]
                self.document.add(Directive(place, found[1].lower(), self.macros.expand(tokens)))
            except LimitError as error:
                self.document.add(Unreadable(place, error.message))

    def _input(self, name: str, is_package: bool, span: tuple[int, int]) -> None:
        place = self._place(*span)
        names = [f"{name}.sty"] if is_package else [name, f"{name}.tex"]
        paths = (folder / each for folder in (self.parents[0].parent, self.source.path.parent) for each in names)
        path = next((path for path in paths if _is_tex_file(path)), None)
        if path is None:
            if not is_package:
                self.document.add(Unreadable(place, f"there is no .tex or .sty file {name} to input"))
            return
        if is_package and path.resolve() in self.document.inputs:
            return
        if path.resolve() in (parent.resolve() for parent in self.parents):
            raise InputError(f"{place}: recursive input: {path} inputs itself")
        text = read_text(path)
        self.document.input_sizes.append(len(text))
        sizes = self.document.input_sizes
        if len(self.parents) > MAX_INPUT_DEPTH or len(sizes) > MAX_INPUTS or sum(sizes) > MAX_TEXT_BYTES:
            limits = f"{MAX_INPUTS} files, {MAX_INPUT_DEPTH} deep and {MAX_TEXT_BYTES // 1_000_000} MB"
            raise LimitError(f"{place}: the inputs are past the limit of {limits}")
        self.document.inputs.add(path.resolve())
        into = self.document if path.suffix == ".tex" else self.document.for_definitions()
        Scanner(Source(path, text), TEX, into, self.macros, self.parents).run()

    def _place(self, start: int, end: int) -> Place:
        return Place(self.source, start, end)


def _is_tex_file(path: Path) -> bool:
    try:
        return path.is_file() and path.resolve().suffix in (".tex", ".sty")
    except OSError:  # a name too long for the file system
        return False


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])


def _without_quote_marks(text: str, blocks: list[markdown.MarkdownBlock]) -> str:
    """The > of a block quote is not a relation. It becomes a space, so that places stay as they are."""
    parts, at = [], 0
    for block in blocks:
        if block.kind == "quote" and block.start >= at:
            quoted = _QUOTE_MARKS.sub(_blank, text[block.start : block.end])
            parts += [text[at : block.start], quoted]
            at = block.end
    return "".join([*parts, text[at:]])
