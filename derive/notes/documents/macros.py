"""Macro definitions and their expansion. Nothing is executed: a macro is only ever a pattern of tokens."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from derive.notes.documents.tokens import (
    Stream,
    TexToken,
    peek,
    spell,
    take_argument,
    take_if,
    take_option,
    take_until,
    tokenize,
)
from derive.terms import LimitError

MAX_EXPANDED_TOKENS = 20_000
_FROZEN = "\0"  # marks a command that \let copied before it was redefined


@dataclass(frozen=True)
class Macro:
    body: tuple[str, ...]
    arity: int = 0
    default: tuple[str, ...] | None = None  # of the first argument, which is then optional
    sizable: bool = False  # may be called as \norm*{x} or \norm[\big]{x}


def _words(tokens: Iterable[TexToken]) -> tuple[str, ...]:
    return tuple(token.text for token in tokens)


def _name(stream: Stream) -> str:
    take_if(stream, "*")
    return spell(take_argument(stream)).strip()


class Macros:
    def __init__(self) -> None:
        self.known: dict[str, Macro] = {}

    def copy(self) -> "Macros":
        other = Macros()
        other.known = dict(self.known)
        return other

    def expand(self, tokens: Iterable[TexToken]) -> list[TexToken]:
        """Learn the definitions among the tokens and expand the rest. A body takes the place of its call."""
        stream, done, budget = deque(tokens), [], MAX_EXPANDED_TOKENS
        while stream:
            token = stream.popleft()
            if token.text in DEFINERS:
                DEFINERS[token.text](self, stream)
            elif token.text in self.known:
                body = self._call(token, stream)
                budget -= len(body) + 1
                if budget < 0:
                    raise LimitError(
                        f"the macro {token.text} is recursive, or expands to over {MAX_EXPANDED_TOKENS:,} tokens"
                    )
                stream.extendleft(reversed(body))
            else:
                done.append(token._replace(text=token.text.removeprefix(_FROZEN)))
        return done

    def _call(self, call: TexToken, stream: Stream) -> list[TexToken]:
        def placed(words: Iterable[str]) -> list[TexToken]:
            return [call._replace(text=word) for word in words]

        macro, arguments = self.known[call.text], []
        if macro.sizable and not take_if(stream, "*"):
            take_option(stream)
        if macro.default is not None:
            option = take_option(stream)
            arguments.append(placed(macro.default) if option is None else option)
        arguments += [take_argument(stream) for _ in range(macro.arity - len(arguments))]
        by_number = {f"#{k}": argument for k, argument in enumerate(arguments, 1)}
        body: list[TexToken] = []
        for word in macro.body:
            body += by_number[word] if word in by_number else placed([word])
            if len(body) > MAX_EXPANDED_TOKENS:
                break
        return body

    def _newcommand(self, stream: Stream, replace: bool = True) -> None:
        name = _name(stream)
        count = spell(take_option(stream) or []).strip()
        default = take_option(stream)
        body = _words(take_argument(stream))
        if replace or name not in self.known:
            arity = int(count) if count in tuple("123456789") else 0
            self.known[name] = Macro(body, arity, None if default is None else _words(default))

    def _providecommand(self, stream: Stream) -> None:
        self._newcommand(stream, replace=False)

    def _def(self, stream: Stream) -> None:
        name, arity = _name(stream), 0
        while peek(stream) not in ("{", ""):
            arity += stream.popleft().text.startswith("#")
        self.known[name] = Macro(_words(take_until(stream, "}")) if take_if(stream, "{") else (), arity)

    def _let(self, stream: Stream) -> None:
        name = _name(stream)
        take_if(stream, "=")
        other = _name(stream)
        self.known[name] = self.known.get(other) or Macro((_FROZEN + other,))
        if other in ("", r"\relax", r"\undefined"):
            del self.known[name]

    def _operator(self, stream: Stream) -> None:
        name = _name(stream)
        self.known[name] = Macro((r"\operatorname", "{", *_words(take_argument(stream)), "}"))

    def _paired(self, stream: Stream) -> None:
        name, left, right = _name(stream), _words(take_argument(stream)), _words(take_argument(stream))
        self.known[name] = Macro((*left, "#1", *right), 1, sizable=True)

    def learn(self, text: str, start: int) -> int:
        """Learn the one definition that starts here, outside any formula. Returns where it ends."""
        window = 100
        while True:
            tokens = tokenize(text, start, start + window)
            stream = deque(tokens)
            trial = Macros()
            DEFINERS[stream.popleft().text](trial, stream)
            if len(stream) > 1 or start + window >= len(text) or window > MAX_EXPANDED_TOKENS:
                used = tokens[: len(tokens) - len(stream)]
                self.expand(used)
                return used[-1].end
            window *= 4


DEFINERS: dict[str, Callable[[Macros, Stream], None]] = {
    r"\newcommand": Macros._newcommand,
    r"\renewcommand": Macros._newcommand,
    r"\DeclareRobustCommand": Macros._newcommand,
    r"\providecommand": Macros._providecommand,
    r"\def": Macros._def,
    r"\gdef": Macros._def,
    r"\let": Macros._let,
    r"\DeclareMathOperator": Macros._operator,
    r"\DeclarePairedDelimiter": Macros._paired,
}
