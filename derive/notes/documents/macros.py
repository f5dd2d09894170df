"""Macros, their scopes and their expansion. Nothing is executed: a macro is only ever a pattern of tokens."""

import re
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

from derive.notes.documents.tokens import (
    MATH_ENVIRONMENTS,
    Stream,
    TexToken,
    peek,
    spell,
    take_argument,
    take_if,
    take_option,
)
from derive.terms import LimitError

MAX_EXPANDED_TOKENS = 20_000
_FROZEN = "\0"  # marks a command that \let copied before it was redefined
_TRUTHS = {r"\iftrue": True, r"\iffalse": False, r"\ifmmode": True}
_CONDITIONAL = re.compile(r"\\if(?!f$|thenelse).*")
_MATH_ENVIRONMENT = re.compile(rf"(?:{MATH_ENVIRONMENTS})\*?")
_STRUCTURE = re.compile(
    rf"\$|\\(?:[\[\]()]|(?:begin|end)\{{{_MATH_ENVIRONMENT.pattern}\}}"
    r"|ensuremath|input|include|subfile|(?:sub)?import|iffalse|iftrue|let|g?def|(?:re)?newcommand)"
)


@dataclass(frozen=True)
class Macro:
    body: tuple[str, ...]
    arity: int = 0
    default: tuple[str, ...] | None = None  # of the first argument, which is then optional
    sizable: bool = False  # may be called as \norm*{x} or \norm[\big]{x}
    outline: str = ""  # what matters of it in prose: delimiters, inputs, definitions, and # if it drops an argument


def _words(tokens: Iterable[TexToken]) -> tuple[str, ...]:
    return tuple(token.text for token in tokens)


def _name(stream: Stream) -> str:
    take_if(stream, "*")
    return spell(take_argument(stream)).strip()


def _parameters(stream: Stream) -> Macro:
    count, default = spell(take_option(stream) or []).strip(), take_option(stream)
    return Macro((), int(count) if count in tuple("123456789") else 0, None if default is None else _words(default))


def _specified(stream: Stream) -> Macro | None:
    """The parameters of \\NewDocumentCommand, if \\newcommand could have had them too."""
    specification = deque(take_argument(stream))
    default = _words(take_argument(specification)) if take_if(specification, "O") else None
    rest = re.sub("[ +]", "", spell(specification))
    return None if rest.strip("m") else Macro((), len(rest) + (default is not None), default)


class Macros:
    def __init__(self) -> None:
        self.known: dict[str, Macro] = {}
        self.groups: list[dict[str, Macro | None]] = []  # for each open one, the meanings that its end brings back
        self.branches: list[bool] = []  # for each open conditional, whether its test is known
        self.is_global = False  # of the definition that is being read

    def copy(self) -> "Macros":
        other = Macros()
        other.known = dict(self.known)
        return other

    def outline(self, word: str) -> str:
        return self.known[word].outline if word in self.known else ""

    def open_group(self) -> None:
        self.groups.append({})

    def close_group(self) -> None:
        for name, macro in (self.groups.pop() if self.groups else {}).items():
            if macro is None:
                self.known.pop(name, None)
            else:
                self.known[name] = macro

    def expand(self, tokens: Iterable[TexToken], is_group: bool = False) -> list[TexToken]:
        """Learn the definitions among the tokens and expand the rest. A body takes the place of its call."""
        depth = len(self.groups)
        if is_group:
            self.open_group()
        try:
            return self._expand(deque(tokens), is_group)
        finally:
            while len(self.groups) > depth:
                self.close_group()

    def _expand(self, stream: Stream, is_scoped: bool) -> list[TexToken]:
        done, budget, depth = [], MAX_EXPANDED_TOKENS, len(self.groups)
        while stream:
            token = stream.popleft()
            if self.obey(token, stream):
                continue
            if token.text in self.known:
                body = self.call(token, stream)
                budget -= len(body) + 1
                if budget < 0:
                    raise LimitError(
                        f"the macro {token.text} is recursive, or expands to over {MAX_EXPANDED_TOKENS:,} tokens"
                    )
                stream.extendleft(reversed(body))
                continue
            done.append(token._replace(text=token.text.removeprefix(_FROZEN)))
            if is_scoped and token.text == "{":
                self.open_group()
            elif token.text == "}" and len(self.groups) > depth:
                self.close_group()
        return done

    def obey(self, token: TexToken, stream: Stream) -> bool:
        """Carries out a definition or a conditional. Both branches of a test that cannot be told are kept."""
        word = token.text
        if word in DEFINERS:
            DEFINERS[word](self, stream)
            return True
        if word in (r"\else", r"\fi") and self.branches:
            is_known = self.branches[-1]
            if word == r"\fi" or is_known:
                self.branches.pop()
            if word == r"\else" and is_known:
                self._skip_branch(stream)
            return is_known
        if not self._is_conditional(word, stream):
            return False
        truth = False if word == r"\if" and peek(stream) == "0" else self._truth(word)
        if truth is not False or self._skip_branch(stream) == r"\else":
            self.branches.append(truth is not None)
        return truth is not None

    def _truth(self, word: str) -> bool | None:
        meaning = "".join(self.known[word].body[:2]) if word in self.known else word
        return _TRUTHS.get(meaning.removeprefix(_FROZEN))

    def _is_conditional(self, word: str, stream: Stream) -> bool:
        r"""Those such as \iftoggle{…} take their branches as arguments, and have no \fi."""
        if not _CONDITIONAL.fullmatch(word.removeprefix(_FROZEN)):
            return False
        return self._truth(word) is not None or (word not in self.known and peek(stream) != "{")

    def _skip_branch(self, stream: Stream) -> str:
        depth = 0
        while stream:
            word = stream.popleft().text
            if depth == 0 and word in (r"\else", r"\fi"):
                return word
            if word == r"\newif":
                take_argument(stream)
            depth += self._is_conditional(word, stream) - (word == r"\fi")
        return ""

    def call(self, call: TexToken, stream: Stream) -> list[TexToken]:
        def placed(words: Iterable[str]) -> list[TexToken]:
            return [call._replace(text=word[word.startswith("##") :]) for word in words]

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

    def _define(self, name: str, macro: Macro) -> None:
        if self.is_global:
            for group in self.groups[-100:]:
                group.pop(name, None)
        elif self.groups:
            self.groups[-1].setdefault(name, self.known.get(name))
        parts = (word if _STRUCTURE.fullmatch(word) else self.outline(word)[:200] or " " for word in macro.body)
        drops = name[-1:] != "}" and any(f"#{k + 1}" not in macro.body for k in range(macro.arity))
        outline = re.sub(" +", " ", "".join(parts)).strip() + "#" * drops
        self.known[name], self.is_global = replace(macro, outline=macro.outline or outline), False

    def _global(self, stream: Stream) -> None:
        self.is_global = peek(stream) in DEFINERS or peek(stream) in self.known

    def _command(self, stream: Stream, parameters: Callable[[Stream], Macro | None], replaces: bool = True) -> None:
        name, macro, body = _name(stream), parameters(stream), _words(take_argument(stream))
        if macro and (replaces or name not in self.known):
            self._define(name, replace(macro, body=body))

    def _environment(self, stream: Stream, parameters: Callable[[Stream], Macro | None], parts: int = 2) -> None:
        r"""With one part, \BODY stands for the content. Within either, \align means \begin{align}."""
        name, macro = _name(stream), parameters(stream)
        text = r"\BODY".join("\n".join(_words(take_argument(stream))) for _ in range(parts))
        text = re.sub(rf"(?m)\\(end)?({MATH_ENVIRONMENTS})$", lambda m: f"\\{m[1] or 'begin'}{{{m[2]}}}", text)
        begin, _, end = (tuple(filter(None, part.split("\n"))) for part in text.partition(r"\BODY"))
        if macro and not _MATH_ENVIRONMENT.fullmatch(name):
            self._define(rf"\begin{{{name}}}", replace(macro, body=begin))
            self._define(rf"\end{{{name}}}", Macro(end))

    def _def(self, stream: Stream, is_global: bool = False) -> None:
        name, arity = _name(stream), 0
        while peek(stream) not in ("{", ""):
            arity += stream.popleft().text.startswith("#")
        self.is_global |= is_global
        self._define(name, Macro(_words(take_argument(stream)), arity))

    def _let(self, stream: Stream) -> None:
        name = _name(stream)
        take_if(stream, "=")
        other = _name(stream)
        outline = other if _STRUCTURE.fullmatch(other) and other != r"\let" else ""
        self._define(name, self.known.get(other) or Macro((_FROZEN + other,), outline=outline))
        if other in ("", r"\relax", r"\undefined"):
            del self.known[name]

    def _newif(self, stream: Stream) -> None:
        name = _name(stream)
        for truth in ("true", "false"):
            self._define(f"\\{name[3:]}{truth}", Macro((r"\let", name, rf"\if{truth}")))
        self._define(name, Macro((r"\iffalse",)))

    def _operator(self, stream: Stream) -> None:
        self._define(_name(stream), Macro((r"\operatorname", "{", *_words(take_argument(stream)), "}")))

    def _paired(self, stream: Stream) -> None:
        name, left, right = _name(stream), _words(take_argument(stream)), _words(take_argument(stream))
        self._define(name, Macro((*left, "#1", *right), 1, sizable=True))


_DEFINERS_BY_NAMES: dict[str, Callable[[Macros, Stream], None]] = {
    "newcommand renewcommand DeclareRobustCommand": partial(Macros._command, parameters=_parameters),
    "providecommand": partial(Macros._command, parameters=_parameters, replaces=False),
    "NewDocumentCommand RenewDocumentCommand DeclareDocumentCommand": partial(Macros._command, parameters=_specified),
    "newenvironment renewenvironment": partial(Macros._environment, parameters=_parameters),
    "NewEnviron": partial(Macros._environment, parameters=_parameters, parts=1),
    "NewDocumentEnvironment": partial(Macros._environment, parameters=_specified),
    "def": Macros._def,
    "gdef": partial(Macros._def, is_global=True),
    "global": Macros._global,
    "let": Macros._let,
    "newif": Macros._newif,
    "DeclareMathOperator": Macros._operator,
    "DeclarePairedDelimiter": Macros._paired,
}
DEFINERS = {"\\" + name: definer for names, definer in _DEFINERS_BY_NAMES.items() for name in names.split()}
