"""A place in the tokens, and the brackets that are open there. The parser never goes back."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from derive.notation.limits import MAX_NESTING, too_deep
from derive.notation.parsing.index_letters import with_plain_indices
from derive.notation.parsing.lexicon import Lexicon
from derive.notation.parsing.spellings import RELATIONS
from derive.notation.parsing.tokens import Token, tokenize
from derive.notation.syntax import Kind, Node
from derive.terms import InputError, Span

CLOSERS = {"(": ")", "[": "]", "{": "}", "\\{": "\\}", "⟨": "⟩"}


class Cursor:
    def __init__(self, text: str, vocabulary: Lexicon) -> None:
        self.text, self.vocabulary = text, vocabulary
        self.tokens = tokenize(text, vocabulary.names)
        if "ell" in text or "ℓ" in text or any(token.text in ("∑", "∏") for token in self.tokens):
            self.tokens = with_plain_indices(self.tokens)
        self.place = 0
        self.open: list[str] = [""]
        self.depth = 0

    def peek(self, ahead: int = 0) -> Token:
        try:
            return self.tokens[self.place + ahead]
        except IndexError:
            return self.tokens[-1]

    def advance(self) -> Token:
        token = self.peek()
        self.place += token.kind != "stop"
        return token

    def sees(self, *signs: str, ahead: int = 0) -> bool:
        token = self.peek(ahead) if ahead else self.tokens[self.place]
        return token.kind == "sign" and token.text in signs

    def sees_name(self, *names: str, ahead: int = 0) -> bool:
        token = self.peek(ahead)
        return token.kind == "name" and token.text in names

    def accept(self, *signs: str) -> Token | None:
        return self.advance() if self.sees(*signs) else None

    def expect(self, sign: str) -> Token:
        if not self.sees(sign):
            raise self.error(f"expected {sign} here")
        return self.advance()

    def close(self, opener: Token, closer: str) -> None:
        if self.peek().kind == "stop":
            raise self.error(f"this {opener.text} is never closed; add the {closer}", opener)
        if not self.accept(closer):
            raise self.error(f"expected {closer} here, to close the {opener.text}")

    def first_digit(self) -> None:
        """Break a number after its first digit, as \\frac12 does."""
        token = self.peek()
        if token.kind == "number" and len(token.text) > 1 and token.text[:2].isdigit():
            rest = token._replace(text=token.text[1:], start=token.start + 1, gap=0)
            self.tokens[self.place : self.place + 1] = [token._replace(text=token.text[0], end=rest.start), rest]

    def find_angles(self, *, after_operand: bool) -> None:
        """Respell <a, b> as an inner product. After an operand it must not be two orders, as in 0 < a, b > c."""
        if not self.sees("<"):
            return
        signs = (token for token in self.inside(1) if token.kind == "sign" and token.text in (",", *RELATIONS))
        found = list(islice(signs, 2))
        if [token.text for token in found] != [",", ">"]:
            return
        end = self.tokens.index(found[1], self.place)
        before, after = self.tokens[self.place - 1], self.tokens[end + 1]
        is_tight = not (self.peek(1).gap or found[1].gap or "0" in (before.text, after.text))
        if not after_operand or is_tight or after.kind == "stop" or after.text in (")", *RELATIONS):
            self.tokens[self.place], self.tokens[end] = self.peek()._replace(text="⟨"), found[1]._replace(text="⟩")

    def inside(self, ahead: int = 0) -> Iterator[Token]:
        """The tokens from here to the end of the innermost bracket, without those in deeper brackets."""
        depth = 0
        for place in range(self.place + ahead, len(self.tokens) - 1):
            token = self.tokens[place]
            depth -= token.kind == "sign" and token.text in CLOSERS.values()
            if depth < 0:
                return
            if depth == 0:
                yield token
            depth += token.kind == "sign" and token.text in CLOSERS

    @contextmanager
    def nested(self, bracket: str | None = None) -> Iterator[None]:
        """One level deeper: in a bracket, or else in an operator's operand."""
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise too_deep(self.span(self.peek()))
        self.open.append(self.open[-1] if bracket is None else bracket)
        yield
        self.open.pop()
        self.depth -= 1

    def span(self, token: Token) -> Span:
        return Span(self.text, token.start, token.end)

    def node(self, kind: Kind, first: Token | Node, *args: Node, data: Any = None, reading: str = "") -> Node:
        """A node that reaches from `first` to the last token taken."""
        start = first.start if isinstance(first, Token) else first.span.start if first.span else 0
        return Node(kind, args, data, Span(self.text, start, self.tokens[self.place - 1].end), reading)

    def error(self, message: str, at: Token | Node | None = None) -> InputError:
        at = at or self.peek()
        return InputError(message, self.span(at) if isinstance(at, Token) else at.span)
