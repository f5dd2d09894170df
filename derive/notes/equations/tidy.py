"""Drops what does not change a formula's meaning: labels, tags, boxes, colours, braces and layout environments."""

import re
from collections import deque
from collections.abc import Iterable
from itertools import islice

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
from derive.notes.equations.bars import with_plain_bars
from derive.notes.equations.overlays import last_slide

ROW = "\\\\"
WORDS = "\\words "  # the start of a token that holds prose met inside a formula
SET_EQUAL = "≟"  # an equals sign marked "!" or "set": an equation to solve


def _commands(names: str) -> list[str]:
    return ["\\" + name for name in names.split()]


# How many arguments go with each command. Any further argument stays.
_DROPPED = {
    **dict.fromkeys(_commands("nonumber notag displaystyle textstyle scriptstyle limits nolimits qedhere qed [ ]"), 0),
    **dict.fromkeys(_commands("small large Large LARGE huge Huge normalsize footnotesize tiny hfill allowbreak"), 0),
    **dict.fromkeys(_commands("square blacksquare Box checkmark relax xspace protect displaybreak strut ! /"), 0),
    **dict.fromkeys(_commands("pause onslide hline MoveEqLeft mathstrut scriptsize centering noindent nobreak"), 0),
    **dict.fromkeys(_commands("label tag vspace phantom hphantom vphantom color require eqref ref footnote"), 1),
    **dict.fromkeys(_commands("noalign tikzmark cite"), 1),
}
# Commands that show their last argument, after this many others.
_WRAPPERS = {
    **dict.fromkeys(_commands("boxed fbox ensuremath mathrel mathbin lefteqn smash mathclap shoveleft bbox"), 0),
    **dict.fromkeys(_commands("cancel bcancel xcancel underbrace overbrace underbracket overbracket"), 0),
    **dict.fromkeys(_commands("alert structure uncover visible invisible action Aboxed mathllap mathrlap"), 0),
    **dict.fromkeys(_commands("textcolor mathcolor colorbox cancelto class cssId style htmlClass htmlId"), 1),
    **dict.fromkeys(_commands("fcolorbox"), 2),
}
_BRACES = set(_commands("underbrace overbrace underbracket overbracket"))
_STACKS = set(_commands("overset stackrel underset"))
_TEXTS = set(_commands("text textrm textit textnormal mbox hbox intertext shortintertext emph textbf mathrm"))
_RENAMED = {
    **dict.fromkeys(_commands("cr newline"), ROW),
    **dict.fromkeys([*_commands(", : > thinspace"), "$"], " "),
    **dict.fromkeys(_commands("qquad eqno"), r"\quad"),
    **dict.fromkeys([*_commands("coloneqq coloneq triangleq doteq defeq"), "≔", "≜", "≝"], ":="),
    r"\eqqcolon": "=:",
    r"\lt": "<",
    r"\gt": ">",
    "＝": "=",
    "，": ",",
    "。": ".",
}
_LAYOUTS = re.compile(rf"(?:{MATH_ENVIRONMENTS}|subequations)\*?")
_WITH_ARGUMENT = re.compile("x*align(?:ed)?at|IEEE|array|empheq")
_STACKED_ON = re.compile(r"[=<>]|\\(?:sim|approx|propto|[lg]eq?|equiv|succeq|preceq|implies|iff|to|\w*[rR]ightarrow)")
# What a remark on an equals sign makes of it. One that is in doubt, or holds in distribution, claims no equality.
_MARKED_EQUALS = {
    r".*(?:\bdef\b|Delta|triangle).*": ":=",
    r".*(?:(?<!\\)!|\bset\b).*": SET_EQUAL,
    r"\+? ?(?:[cC]|const\.?)|\+": r"\propto",
    r"\?|[dD]": r"\approx",
}
_WIDE_SPACES = {r"\;", "~", r"\space", r"\enspace"}
# Markup that is made of ordinary characters, and the token that stands for it.
_SPELLED_OUT = {
    re.compile(r"\( ?\\#eq:[^()]*\)|\{ ?\}(?= ?[-+=&])|\\(?:left|right) ?\.(?= ?(?:\\\\|&|[-+]))"): " ",
    re.compile(r"\\\\\*?(?:\[ ?-?(?:[\d.]+ ?[a-z]{2}|[\d.]*\\(?:jot|\w+skip\w*)) ?\])?"): ROW,
    re.compile(r"\\(?:[hm]skip|m?kern) ?-?[\d.]+ ?[a-z]{2}"): " ",
    re.compile(r"\\not ?="): r"\neq",
    re.compile(r"\\sim ?[_^]\{ ?(?:\\[a-z]+ ?\{)?i\.?i\.?d\.?\}?\}"): r"\sim",
}
_BARE_WORDS = re.compile(r"(?:s\.t\.?|i\.e\.|where|and|with|since|because|for|then|subject to)(?=[ ~:]|\\[;,q])")
_LONE_OPERATOR = re.compile(r"\\(?:sum|prod|int)(?:[_^](?:\{\}|\\[a-zA-Z]+|\w))*|[-+=]")
_CONNECTIVES = (
    "and|or|where|with|for|if|when|so|thus|hence|then|since|because|by|as|i.e.|s.t.|st|let|gives|set|otherwise"
)
_IS_PROSE = re.compile(rf"\W*(?:{_CONNECTIVES})\W*|.*\w[ ,:]+[\w(\\].*|\(.*|.*[:,]|[^\w+-]*|.*[^\x00-\u1fff].*", re.I)
_IS_NAME = re.compile(r"(?:arg *m(?:in|ax)|const(?:ant)?\b).*", re.I)
_OPERATOR = {"=", "+", "-"}


def tidy(tokens: Iterable[TexToken]) -> list[TexToken]:
    stream, done = deque(last_slide(tokens)), list[TexToken]()
    environments: list[bool] = []  # for each one that is open, whether it was only layout
    while stream:
        token = _next(stream, done)
        word = token.text
        if word in _DROPPED:
            if _DROPPED[word]:
                take_if(stream, "*")
                take_option(stream)
                dropped = spell(take_argument(stream))
                if word == r"\tag" and re.search(r"[a-z]{2} +[a-zA-Z$]", dropped):  # a reason, not a number
                    done.append(token._replace(text=WORDS + dropped))
        elif word in _WRAPPERS:
            _unwrap(token, stream, is_script=_last(done) in ("_", "^"))
        elif word in _STACKS:
            _unstack(token, stream, done)
        elif word in (r"\xrightarrow", r"\xRightarrow", r"\xlongequal"):
            take_option(stream)
            sign = token._replace(text="=" if word == r"\xlongequal" else r"\Rightarrow")
            _unstack(token, deque([*_grouped(token, take_argument(stream)), sign]), done)
        elif word in _WIDE_SPACES:
            is_gap = peek(stream) in _WIDE_SPACES
            done.append(token._replace(text=r"\quad" if is_gap else " "))
        elif word.startswith((r"\begin{", r"\end{")):
            _environment(token, stream, done, environments)
        elif word in _TEXTS and peek(stream) == "{":
            _text(token, stream, done)
        elif word == r"\hspace":
            take_if(stream, "*")
            take_argument(stream)
            done.append(token._replace(text=r"\quad"))
        elif word == "=" and done and done[-1].text == ":":
            done[-1] = TexToken(":=", done[-1].start, token.end)
        elif word == ":" and done and done[-1].text == "=":
            done[-1] = TexToken("=:", done[-1].start, token.end)
        else:
            done.append(token._replace(text=_RENAMED.get(word, word)))
    return _without_outer_braces(_without_idle_braces(with_plain_bars(done)))


def _last(done: list[TexToken]) -> str:
    return next((token.text for token in reversed(done) if token.text != " "), "")


def _next(stream: Stream, done: list[TexToken]) -> TexToken:
    """The next token, or one in place of the several that spell a label, a space or a word."""
    first = stream[0]
    may_be_word = first.text.isalpha() and (not done or done[-1].text in (" ", ",", "&", ROW, r"\quad"))
    if may_be_word or first.text[0] in "({\\":
        ahead = "".join(token.text for token in islice(stream, 12 if may_be_word else 100))
        for pattern, text in ({_BARE_WORDS: WORDS} if may_be_word else _SPELLED_OUT).items():
            if found := pattern.match(ahead):
                length = found.end()
                while length > 0:
                    length -= len(stream.popleft().text)
                return first._replace(text=text + found[0] * may_be_word)
    stream.popleft()
    if first.text in (r"\begin", r"\end"):  # a macro has put its name together
        return first._replace(text=f"{first.text}{{{spell(take_argument(stream)).strip()}}}")
    return first


def _unwrap(command: TexToken, stream: Stream, is_script: bool) -> None:
    take_option(stream)
    for _ in range(_WRAPPERS[command.text]):
        take_argument(stream)
    shown = take_argument(stream)
    if command.text in _BRACES and peek(stream) == ("_" if "under" in command.text else "^"):
        stream.popleft()
        if re.match(r"\\(?:text|math|[mh]box|substack)", peek(stream)):
            stream.popleft()
        take_argument(stream)
    if is_script or (command.text in _BRACES and not any(token.text == "=" for token in shown)):
        shown = _grouped(command, shown)
    stream.extendleft(reversed(shown))


def _unstack(command: TexToken, stream: Stream, done: list[TexToken]) -> None:
    """A remark on a relation goes, unless it says that the relation defines something or is to be solved."""
    remark, base = take_argument(stream), take_argument(stream)
    sign = spell(base).strip()
    if not _STACKED_ON.fullmatch(sign):
        done.append(command)
        stream.extendleft(reversed([*_grouped(command, remark), *_grouped(command, base)]))
        return
    if sign == "=" and "ref" not in spell(remark):
        said = re.sub(r"\\(?:text|math)\w*|\\rm|[{}]", "", spell(remark)).strip()
        sign = next((marked for pattern, marked in _MARKED_EQUALS.items() if re.fullmatch(pattern, said)), sign)
    done.append(next(token for token in base if token.text != " ")._replace(text=sign))


def _environment(command: TexToken, stream: Stream, done: list[TexToken], environments: list[bool]) -> None:
    """Rows of equations lose their environment. A matrix keeps it, as one token at each end."""
    end, _, name = command.text[:-1].partition("{")
    if end == r"\end":
        is_layout = environments.pop() if environments else False
    else:
        opens_row = all(token.text in (" ", ROW, r"\left", r"\{") for token in done[-3:])
        is_layout = bool(_LAYOUTS.fullmatch(name)) or (name in ("array", "cases") and opens_row)
        environments.append(is_layout)
        if is_layout and (_WITH_ARGUMENT.match(name) or re.match(r"\[[tbc]\]", spell(islice(stream, 3)))):
            take_option(stream)
        if is_layout and _WITH_ARGUMENT.match(name):
            take_argument(stream)
    if not is_layout:
        done.append(command)
    elif end == r"\begin":
        while done and done[-1].text in (" ", r"\left", r"\{"):
            done.pop()
    elif take_if(stream, r"\right"):
        take_argument(stream)


def _text(command: TexToken, stream: Stream, done: list[TexToken]) -> None:
    r"""\text{RSS} is a name, and \text{ where } is prose."""
    content = take_argument(stream)
    words = spell(content).replace("~", " ").replace("\\,", " ").replace("\\;", " ").strip()
    last = _last(done)
    if last == r"\sim" and words.replace(".", "") == "iid":
        return
    is_script = last in ("_", "^") or (last == "{" and len(done) > 1 and done[-2].text in ("_", "^"))
    set_apart = (
        last in (r"\quad", "&")
        and len(words) > 3
        and peek(stream).partition("{")[0] in (ROW, r"\end", "")
        and peek(stream) != "{"
    )
    if (_IS_PROSE.fullmatch(words) or set_apart) and not (is_script or _IS_NAME.fullmatch(words) or last in _OPERATOR):
        if words.strip(" ."):
            done.append(command._replace(text=WORDS + words))
    else:
        done.append(command)
        stream.extendleft(reversed(_grouped(command, content)))


def _grouped(at: TexToken, tokens: list[TexToken]) -> list[TexToken]:
    last = tokens[-1] if tokens else at
    return [at._replace(text="{"), *tokens, last._replace(text="}")]


def _without_idle_braces(tokens: list[TexToken]) -> list[TexToken]:
    r"""Braces around an operator alone, as in {\textstyle\sum_i} xᵢ, would part it from its operand."""
    idle: set[int] = set()
    groups: list[tuple[int, list[str]]] = [(0, [""])]  # where each open one starts, and its outline
    for k, token in enumerate(tokens):
        if token.text == "{":
            groups.append((k, [""]))
        elif token.text == "}" and len(groups) > 1:
            start, outline = groups.pop()
            if _LONE_OPERATOR.fullmatch("".join(outline)) and groups[-1][1][-1] not in ("_", "^", *_STACKS):
                idle |= {start, k}
            groups[-1][1].append("{}")
        elif token.text != " ":
            groups[-1][1].append(token.text)
    return [token for k, token in enumerate(tokens) if k not in idle]


def _without_outer_braces(tokens: list[TexToken]) -> list[TexToken]:
    """Braces around a whole equation would hide its relation."""
    solid = [k for k, token in enumerate(tokens) if token.text not in (" ", ".", ",")]
    while len(solid) > 1 and tokens[solid[0]].text == "{":
        rest = deque(tokens[solid[0] :])
        inner = take_argument(rest)
        if any(token.text not in (" ", ".", ",") for token in rest):
            break
        tokens = inner
        solid = [k for k, token in enumerate(tokens) if token.text not in (" ", ".", ",")]
    return tokens
