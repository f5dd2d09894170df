"""One pass over a source, which sorts it into prose, formulas, directives and what is to be left alone."""

import re
from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from pathlib import Path

from derive.notes.documents import inputs
from derive.notes.documents.document import Directive, Document, Formula, Heading, Unreadable
from derive.notes.documents.macros import Macros
from derive.notes.documents.source import Place, Source
from derive.notes.documents.syntax import (
    BRACED,
    DEFINITION,
    DELIMITERS,
    MARKDOWN,
    MDX,
    RST,
    SYNTAX_BY_SUFFIX,
    TEX,
    Construct,
    Syntax,
    is_prose,
    is_stray,
)
from derive.notes.documents.tokens import COMMAND, Reader, TexToken, owners, spell, tokenize
from derive.terms import LimitError

MAX_FORMULA_CHARACTERS = 20_000
_DIRECTIVE = re.compile(r"\s*derive:\s*(\w*)")
_DIRECTIVE_IN_FORMULA = re.compile(r"%(?=\s*derive:)([^\n]*)")
_PARAGRAPH_END = r"\n[ \t]*\n"
_INDENTATION = re.compile(r"[ \t]*(?:(?:[-*+]|[\d#]+[.)]) +)*")
_OPTIONS = re.compile(r"^[ \t>]*(?::[\w-]+:.*|---\n(?:[ \t>]*\w+:.*\n)+[ \t>]*---)$", re.MULTILINE)
_BEFORE_ARGUMENT = re.compile(r"(?:[ \t*]|\n(?![ \t]*\n)|%.*|\[[^\[\]]*\]|<[^<>]*>)*+")
_ENDS = r"(?: |\\end\{[^{}]*\})*"


class Scanner:
    """Adds one source to a document. `parents` are the files through which it was input."""

    def __init__(self, source: Source, syntax: Syntax, into: Document, macros: Macros, parents: tuple[Path, ...] = ()):
        self.source, self.syntax, self.document, self.macros = source, syntax, into, macros
        self.parents = (*parents, source.path)
        self.folder = self.parents[0].parent  # from which inputs are looked for first
        self.text, self.end = source.text, len(source.text)
        self.origins: list[TexToken] | None = None  # for the expansion of a macro: the token behind each character
        self.unclosed: dict[str, int] = {}  # how far each closer is known not to occur
        self.braces: list[bool] = []  # for each open one, whether it is a group and not an argument
        self.argument_from = -1  # the end of the last command or argument
        self.has_math_role = syntax is RST and "default-role:: math" in self.text

    def run(self, start: int = 0) -> None:
        self._scan(self._blocks() if self.syntax in (MARKDOWN, MDX) else start, self.end)
        self.document.write("\n\n")

    def _blocks(self) -> int:
        from derive.notes.documents import markdown

        self.text, blocks = markdown.blocks(self.source, has_indented_code=self.syntax is not MDX)
        at = 0
        for kind, start, end in blocks:
            at = self._scan(at, start)
            if at > start:  # the block is only an indented row of a formula
                continue
            if kind == "heading":
                self.document.add(Heading(self._place(start, end)))
            elif kind == "math":
                self._formula(start, end, display=True)
            elif kind == "equations":
                self._equations(start, end)
            elif kind == "rst":
                self._part(syntax=RST, end=end).run(start)
            elif kind == "preamble":
                part = self._part(end=end)
                for definition in re.compile(DEFINITION).finditer(self.text, start, end):
                    at = part._obey(definition) if definition.start() >= at else at
            if kind not in ("heading", "item"):
                self.document.write("\n\n")
                at = end
        return at

    def _part(self, **changes: object) -> "Scanner":
        part = copy(self)
        vars(part).update(changes, unclosed={})
        return part

    def _scan(self, at: int, end: int) -> int:
        """What opens before `end` may close after it, unless it is code."""
        while at < end and (found := self.syntax.next_opener(self.text, at, min(end, self.end))):
            self.document.write(self.text[at : found[0].start()])
            at = self._enclosed(*found, end) if found[1].closer else self._lone(*found)
        self.document.write(self.text[at : min(end, self.end)])
        return max(at, end)

    def _enclosed(self, opener: re.Match[str], construct: Construct, block_end: int) -> int:
        start, is_display = opener.end(), construct.action in ("display", "environment")
        is_code_span = construct.action == "hidden" and construct.within_paragraph
        closer = self._closer(opener, construct, start, block_end if is_code_span else self.end)
        between = self.text[start : closer.start()] if closer else ""
        if closer is None or (is_display and is_prose(between)):
            if is_display or (construct.action == "inline" and self.syntax is TEX):
                self._unreadable(*opener.span(), f"{opener[0]} is never closed")
            return start
        end = closer.start()
        before, after = self.text[opener.start() - 1 : opener.start()], self.text[closer.end() : closer.end() + 1]
        match construct.action:
            case "dollar" if is_stray(before, between, after):
                return start
            case "role" if not self.has_math_role or after == "_":
                self.document.write(between)
            case "inline" | "dollar" | "display" | "role":
                is_marked = is_display and (self.syntax is TEX or "\n" in between)
                self._formula(start, end, is_marked or self._stands_alone(opener.start(), closer.end()))
            case "environment":
                self._formula(opener.start(), closer.end(), display=True)
            case "equations":
                self._equations(start, end)
            case "comment":
                self._directive(start, end)
        return end if closer[0] == "\n" and self.syntax is RST else closer.end()

    def _closer(self, opener: re.Match[str], construct: Construct, start: int, end: int) -> re.Match[str] | None:
        r"""In mathematics it is not one that is escaped, in \text or commented out, and a macro may stand for it."""
        pattern = construct.closer.replace("NAME", re.escape(opener[1])) if opener.groups() else construct.closer
        if "INDENT" in pattern:
            line = self.source.line_starts[self.source.line_of(start - 1) - 1]
            indentation = _INDENTATION.findall(self.text[line : line + 200])[0]
            pattern = pattern.replace("INDENT", rf"[ \t]{{{len(indentation) + 1}}}")
        if start < self.unclosed.get(pattern, 0):
            return None
        is_math = construct.action in ("inline", "display", "environment", "dollar")
        patterns = [f"(?P<closer>{pattern})", f"(?P<stop>{_PARAGRAPH_END if construct.within_paragraph else '(?!)'})"]
        patterns += [rf"\\(?:text\w*|[mhf]box|tag) *{BRACED}|{COMMAND}|\\."] * is_math
        patterns += ["%.*"] * (is_math and self.syntax is TEX)
        for found in re.compile("|".join(patterns), re.MULTILINE).finditer(self.text, start, end):
            if found["stop"]:
                end = found.start()
                break
            outline = self.macros.outline(found[0])
            if found["closer"] is not None or (outline and re.fullmatch(f"{_ENDS}(?:{pattern}){_ENDS}", outline)):
                return found
        self.unclosed[pattern] = end
        return None

    def _lone(self, opener: re.Match[str], construct: Construct) -> int:
        word = opener[0]
        match construct.action:
            case "obey":
                return self._obey(opener)
            case "input":
                self._inputs(opener)
            case "preamble" if len(self.parents) == 1:
                self._preamble(opener)
            case "inline":
                self._formula(*opener.span(1), display=False)
            case "end" if all(self.macros.branches):  # under any other test, it only guards against a second input
                self.end = min(self.end, self.text.find("\n", opener.end()) % (self.end + 1))
            case "heading":
                self.document.add(Heading(self._place(*opener.span())))
            case "brace" if word in ("{", r"\begingroup", r"\bgroup"):
                gap = self.argument_from >= 0 and _BEFORE_ARGUMENT.fullmatch(
                    self.text, self.argument_from, opener.start()
                )
                self.braces.append(word != "{" or not gap)
                self.argument_from = -1
                if self.braces[-1]:
                    self.macros.open_group()
            case "brace" if self.braces:
                if self.braces.pop():
                    self.macros.close_group()
                else:
                    self.argument_from = opener.end()
            case "command":
                if self.origins is None and (end := self._call(opener)):
                    return end
                if self.syntax is TEX and word[-1] == "}" and not word.endswith("{document}"):
                    (self.macros.open_group if word.startswith(r"\begin") else self.macros.close_group)()
                self.argument_from = -1 if word[-1] == "}" else opener.end()
        if construct.action in ("heading", "brace", "command", "text"):
            self.document.write(word)
        return opener.end()

    def _obey(self, command: re.Match[str]) -> int:
        reader = Reader(self.text, command.start(), self.end)
        if not self.macros.obey(reader.popleft(), reader):
            self.argument_from = command.end()
            return command.end()
        if reader.has_run_out:
            self._unreadable(*command.span(), f"{command[0]} is never closed, and hides the rest of the file")
        return reader.end

    def _call(self, call: re.Match[str]) -> int | None:
        r"""Scans the expansion of a macro that matters in prose, such as \beq … \eeq. Returns where the call ends."""
        name = call[0].replace(" ", "")
        outline = self.macros.outline(name)
        opened = DELIMITERS.next_opener(outline, 0, len(outline))
        if opened and re.search(opened[1].closer.replace("NAME", r"[\w*]+"), outline[opened[0].end() :]):
            opened = None
        if not outline or (name[-1] == "}" and not opened):
            return None
        reader = Reader(self.text, call.start(), self.end)
        self.macros.call(reader.popleft(), reader)
        end = reader.end
        if opened:
            opener, construct = opened
            if name[-1] == "}":
                construct = replace(construct, closer=re.escape(name.replace("begin", "end", 1)))
            if not (closer := self._closer(opener, construct, end, self.end)):
                self._unreadable(*call.span(), f"{name} is never closed")
                return end
            end = closer.end()
        tokens = self._expanded(call.start(), end)
        if tokens is not None:
            shown = [token._replace(text=self._as_prose(token)) for token in tokens]
            text = spell(shown)
            self._part(text=text, end=len(text), syntax=TEX, origins=owners(shown))._scan(0, len(text))
        return end

    def _as_prose(self, token: TexToken) -> str:
        return "\n\n" if token.text == " " and self.text.count("\n", token.start, token.end) > 1 else token.text

    def _stands_alone(self, start: int, end: int) -> bool:
        before = self.text[max(0, start - 10) : start].rpartition("\n")[2]
        return not (before + self.text[end : end + 10].partition("\n")[0]).strip(" :.,*")

    def _equations(self, start: int, end: int) -> None:
        """The content of a math directive: options, and equations that blank lines part."""
        for first, last in _pieces(self.text, start, end):
            if self.text[first:last].strip():
                self._formula(first, last, display=True)

    def _formula(self, start: int, end: int, display: bool) -> None:
        if end - start > MAX_FORMULA_CHARACTERS:
            self._unreadable(
                start, end, f"the formula is longer than the limit of {MAX_FORMULA_CHARACTERS:,} characters"
            )
        elif (tokens := self._expanded(start, end, is_group=self.syntax is TEX)) is not None:
            self.document.add(Formula(self._place(start, end), tokens, display))

    def _expanded(self, start: int, end: int, is_group: bool = False) -> list[TexToken] | None:
        if self.origins is not None:
            behind = {id(token): token for token in self.origins[start:end]}.values()
            return [token._replace(text=token.text.replace("\n\n", " ")) for token in behind]
        for comment in _DIRECTIVE_IN_FORMULA.finditer(self.text, start, end):
            self._directive(*comment.span(1))
        try:
            return self.macros.expand(tokenize(self.text, start, end), is_group)
        except LimitError as error:
            self._unreadable(start, end, error.message)
            return None

    def _directive(self, start: int, end: int) -> None:
        if found := _DIRECTIVE.match(self.text, start, end):
            try:
                tokens = self.macros.expand(each for each in tokenize(self.text, found.end(), end) if each.text != "$")
                self.document.add(Directive(self._place(found.start(1), end), found[1].lower(), tokens))
            except LimitError as error:
                self._unreadable(found.start(1), end, error.message)

    def _inputs(self, call: re.Match[str]) -> None:
        command, *parts = (group for group in call.groups() if group is not None)
        place, is_tex, written = self._place(*call.span()), call[0][0] == "\\", "/".join(filter(None, parts))
        if is_tex and "\\" in written:
            written = spell(self.macros.expand(tokenize(written)))
        for name in filter(None, (each.strip(" \n'\"") for each in re.sub("%.*", "", written).split(","))):
            path = inputs.locate(name, command, is_tex, (self.folder, self.parents[0].parent, self.source.path.parent))
            if path is None and command not in inputs.OPTIONAL:
                kind = ".tex or .sty file" if is_tex else "document"
                self.document.add(Unreadable(place, f"there is no {kind} {name} to input"))
            elif path and not (command in inputs.OPTIONAL and path.resolve() in self.document.inputs):
                source = inputs.admit(path, place, self.parents, self.document)
                syntax = TEX if is_tex else SYNTAX_BY_SUFFIX.get(path.suffix.lower(), self.syntax)
                into = self.document.for_definitions() if path.suffix == ".sty" else self.document
                folder = path.parent if re.search("sub|import|from", command) else self.folder
                self._child(source, syntax, into, folder)

    def _preamble(self, call: re.Match[str]) -> None:
        """A subfile that is checked by itself has the macros of its main file."""
        if path := inputs.locate(call[1], "input", True, (self.folder,)):
            source = inputs.admit(path, self._place(*call.span()), self.parents, aside := Document())
            self._child(Source(path, source.text.partition(r"\begin{document}")[0]), TEX, aside, path.parent)

    def _child(self, source: Source, syntax: Syntax, into: Document, folder: Path) -> None:
        scanner = Scanner(source, syntax, into, self.macros, self.parents)
        scanner.folder = folder
        scanner.run()

    def _unreadable(self, start: int, end: int, reason: str) -> None:
        self.document.add(Unreadable(self._place(start, end), reason))

    def _place(self, start: int, end: int) -> Place:
        if self.origins is None:
            return Place(self.source, start, end)
        behind = self.origins[start:end] or self.origins
        return Place(self.source, min(token.start for token in behind), max(token.end for token in behind))


def _pieces(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    depth = 0
    for found in re.compile(rf"\\(begin|end)\b|{_PARAGRAPH_END}|{_OPTIONS.pattern}", re.M).finditer(text, start, end):
        depth += {"begin": 1, "end": -1, None: 0}[found[1]]
        if depth <= 0 and not found[1]:
            yield start, found.start()
            start = found.end()
    yield start, end
