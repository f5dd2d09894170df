"""Text to tokens. Spacing and sizing commands go, each sign gets one spelling, and fonts become marks on letters."""

import re
from collections.abc import Collection
from typing import NamedTuple

from derive.notation.limits import MAX_LENGTH
from derive.notation.parsing import lexicon, spellings
from derive.notation.parsing.characters import JOINER, respell
from derive.terms import InputError, LimitError, Span

_PIECE = re.compile(
    r"(?P<space>[\s$]+|\\\s|\\$)|\\(?P<command>[A-Za-z]+|.)|(?P<run>[A-Za-z]+)"
    r"|(?P<number>(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE]-?[0-9]+(?![0-9.]))?)"
    r"|(?P<sign><=>|\*\*|:=|=:|[<>!=]=|=>|->|\.{2,6}|\.T(?![a-z])|.)",
    re.DOTALL,
)
_BRACE = re.compile(r"\*?\s*\{")
_ARGUMENT = re.compile(r"\*?\s*\{([^{}]*)\}")
_NULL_DELIMITER = re.compile(r"\s*\.")
_EQUALS = re.compile(r"\s*=")
_UPRIGHT_WORD = re.compile(r"\s*\\(?:rm|sf)\s+[A-Za-z]{2,}\s*\}")
_TILDE_EQUALS = re.compile(r" ~= ")
_RANDOM = re.compile(r"\s*(?:N|\\N|\\math(?:cal|rm|scr)\s*\{?\s*N|\\(?:text|operatorname)\{N|Normal|MVN)")


class Token(NamedTuple):
    kind: str  # name, number, sign, function, accent, property, begin, end, or stop at the end of the text
    text: str
    start: int
    end: int
    font: str = ""
    gap: int = 0  # before it: 0 nothing, 1 a space, 2 a quad
    side: str = ""  # "open" or "close", where \left, \rVert or the like says so


def tokenize(text: str, known: Collection[str]) -> list[Token]:
    if len(text) > MAX_LENGTH:
        raise LimitError(f"a formula may have {MAX_LENGTH:,} characters, and this has {len(text):,}; split it up")
    return _Scanner(text, known).scan()


class _Scanner:
    def __init__(self, source: str, known: Collection[str]) -> None:
        self.source, self.known = source, known
        self.text, self.origin = respell(source)
        self.tokens: list[Token] = []
        self.start = self.place = self.gap = 0
        self.font = self.side = ""
        self.lead: int | None = None  # where the font or \left before the next token starts
        self.font_depth = 0  # how many braces were open once the font was set
        self.font_once: str | None = None  # after \mathbf with no braces
        self.braces: list[tuple[str, bool]] = []  # for each open brace: the font outside, and whether it is a token

    def scan(self) -> list[Token]:
        while piece := _PIECE.match(self.text, self.place):
            self.start, self.place = piece.span()
            kind = piece.lastgroup or ""
            if kind == "space":
                self.space(1)
            elif kind == "number":
                self.number(piece[kind])
            else:
                {"command": self.command, "run": self.letters, "sign": self.sign}[kind](piece[kind])
        if any(not is_token for _, is_token in self.braces):
            raise InputError("a { is never closed; add the }", Span(self.source, len(self.source), len(self.source)))
        return [*self.tokens, Token("stop", "", len(self.source), len(self.source))]

    def emit(self, kind: str, text: str, font: str | None = None) -> None:
        if font is None:
            font = self.font if self.font_once is None else self.font_once
        _, start, end = self.span()
        self.tokens.append(Token(kind, text, start if self.lead is None else self.lead, end, font, self.gap, self.side))
        self.gap, self.side, self.lead = 0, "", None
        self.font_once = self.font_once if kind == "accent" else None

    def number(self, text: str) -> None:
        """In \\mathbf{X^{-1}} the 1 is bold only by the way, and is no vector."""
        is_inner = self.font_once is None and (len(self.braces) > self.font_depth or self.follows("^", "_"))
        self.emit("number", text, "" if is_inner else None)

    def space(self, width: int) -> None:
        self.gap = max(self.gap, width)

    def span(self) -> Span:
        return Span(self.source, self.origin[self.start], self.origin[self.place - 1] + 1)

    def error(self, message: str) -> InputError:
        return InputError(message, self.span())

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.place):
            self.place = found.end()
        return found

    def follows(self, *signs: str) -> bool:
        return bool(self.tokens) and self.tokens[-1].kind == "sign" and self.tokens[-1].text in signs

    def awaits_argument(self) -> bool:
        return self.follows("^", "_", "frac", "√") or (bool(self.tokens) and self.tokens[-1].kind == "accent")

    def sign(self, text: str) -> None:
        text = spellings.TYPED_SIGNS.get(text, "…" if text.startswith("..") else text)
        if text == "{":
            is_word = _UPRIGHT_WORD.match(self.text, self.place) and not (
                self.awaits_argument() or self.follows("}")
            )  # {\rm tr}(A)
            self.open_brace(self.font if self.font_once is None else self.font_once, is_token=not is_word)
        elif text == "}":
            self.close_brace()
        elif text == "~" and _TILDE_EQUALS.match(self.text, max(self.place - 2, 0)):
            raise self.error("~= has several meanings; write =, or != for unequal")
        elif text == "~" and not _RANDOM.match(self.text, self.place):
            self.space(1)  # LaTeX's tie
        elif text == JOINER:
            pass
        elif text == "Σ":
            self.emit("name", "Sigma")
        elif text in ("<", ">") and self.side:
            self.emit("sign", "⟨" if text == "<" else "⟩")
        elif text in spellings.SIGNS:
            self.emit("sign", text)
        else:
            shown = text if text.isprintable() else f"U+{ord(text):04X}"
            raise self.error(f"the character {shown} is outside the notation; see docs/notation.md")

    def open_brace(self, font: str, *, is_token: bool) -> None:
        self.braces.append((self.font, is_token))
        if is_token:
            self.emit("sign", "{")
        self.font = font

    def close_brace(self) -> None:
        if not self.braces:
            raise self.error("this } closes nothing; remove it, or add the {")
        self.font, is_token = self.braces.pop()
        self.font_depth = min(self.font_depth, len(self.braces))
        if is_token:
            self.emit("sign", "}")
        elif self.tokens:
            self.tokens[-1] = self.tokens[-1]._replace(end=self.span().end)

    def command(self, name: str) -> None:
        if name in spellings.LETTER_COMMANDS:
            self.emit("name", spellings.LETTER_COMMANDS[name])
        elif name in spellings.SIGN_COMMANDS:
            self.side = {"l": "open", "r": "close"}[name[0]] if name[1:].lower() == "vert" else self.side
            self.emit("sign", spellings.SIGN_COMMANDS[name])
        elif name in spellings.FONTS:
            self.set_font(spellings.FONTS[name])
        elif name in spellings.ACCENT_COMMANDS:
            self.emit("accent", spellings.ACCENT_COMMANDS[name])
        elif name in spellings.FUNCTIONS:
            self.emit("function", spellings.FUNCTIONS[name])
        elif name in spellings.BLACKBOARD_COMMANDS:
            self.emit("name", spellings.BLACKBOARD_COMMANDS[name], "blackboard")
        elif name in ("begin", "end"):
            self.environment(name)
        else:
            self.layout(name)

    def layout(self, name: str) -> None:
        if name in spellings.FONT_SWITCHES:
            self.font, self.font_depth = spellings.FONT_SWITCHES[name], len(self.braces)
        elif name in spellings.SIDES:
            self.side = "" if self.take(_NULL_DELIMITER) else spellings.SIDES[name]
            self.lead = self.span().start if self.side else None
        elif name in spellings.WIDE_SPACES:
            self.space(2)
        elif name in spellings.IGNORED or (name in spellings.IGNORED_WITH_ARGUMENT and self.take(_ARGUMENT)):
            self.space(name in ",;:")
        elif name == "not" and self.take(_EQUALS):
            self.emit("sign", "≠")
        elif name == "boxed":
            pass  # its braces group what it holds
        elif name in spellings.OUT_OF_REACH or name in ("pm", "mp"):
            raise self.error(f"\\{name} is outside the notation; see docs/notation.md for what is in it")
        else:
            raise self.error(f"\\{name} is not a known command; if it is a macro, write out what it stands for")

    def set_font(self, font: str) -> None:
        """A font's braces do not group: \\mathbf{bc}^T is b cᵀ. They stay where a command needs an argument."""
        self.lead = self.span().start if self.lead is None else self.lead
        font = self.font if self.font == "bold" or not font else font
        if not self.take(_BRACE):
            self.font_once = font
            return
        self.open_brace(font, is_token=self.awaits_argument())
        self.font_depth = len(self.braces)

    def environment(self, command: str) -> None:
        name = found[1].rstrip("*") if (found := self.take(_ARGUMENT)) else ""
        if name not in spellings.MATRICES:
            raise self.error(f"the environment {{{name}}} is outside the notation; give one formula at a time")
        if command == "begin" and name == "array":
            self.take(_ARGUMENT)
        self.emit(command, name)

    def letters(self, run: str) -> None:
        if self.follows("_") and not self.gap:
            stem = self.tokens[-2].text if len(self.tokens) > 1 else ""
            is_last = not self.text.startswith("_", self.place)
            self.place = self.start + lexicon.label_length(run, self.known, stem, is_last=is_last)
            self.emit("name", self.text[self.start : self.place])
        elif self.font_once is not None or (self.follows("^") and run[0] in "Tt" and run not in spellings.GREEK):
            self.place = self.start + 1
            self.emit("name", run[0])
        elif not self.phrase(longer_than=len(run) if run in self.known else 0):
            for word in lexicon.split(run, self.known, upright=self.font in ("upright", "cal")):
                self.place = self.start + len(word)
                self.word(word)
                self.start = self.place

    def phrase(self, longer_than: int) -> bool:
        for kind, meaning, pattern in spellings.PHRASES if spellings.ANY_PHRASE.match(self.text, self.start) else ():
            if (found := pattern.match(self.text, self.start)) and len(found[0]) > longer_than:
                self.place = found.end()
                self.emit(kind, meaning)
                return True
        return False

    def word(self, word: str) -> None:
        if word in self.known:
            self.emit("name", word)
        elif word in spellings.FUNCTIONS:
            self.emit("function", spellings.FUNCTIONS[word])
        elif word in spellings.TYPED_WORDS:
            self.emit("sign", spellings.TYPED_WORDS[word])
        else:
            self.emit("name", word)
