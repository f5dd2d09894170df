"""Drops what does not change a formula's meaning: labels, tags, boxes, colours, braces and layout environments."""

import re
from collections import deque
from collections.abc import Iterable

from derive.notes.documents.syntax import MATH_ENVIRONMENTS
from derive.notes.documents.tokens import Stream, TexToken, peek, spell, take_argument, take_if, take_option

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
    **dict.fromkeys(_commands("label tag vspace phantom hphantom vphantom color require eqref ref footnote"), 1),
}
# Commands that show their last argument, after this many others.
_WRAPPERS = {
    **dict.fromkeys(_commands("boxed fbox ensuremath mathrel mathbin lefteqn smash mathclap shoveleft bbox"), 0),
    **dict.fromkeys(_commands("cancel bcancel xcancel underbrace overbrace underbracket overbracket"), 0),
    **dict.fromkeys(_commands("textcolor colorbox cancelto class"), 1),
}
_BRACES = set(_commands("underbrace overbrace underbracket overbracket"))
_STACKS = set(_commands("overset stackrel underset"))
_TEXTS = set(_commands("text textrm textit textnormal mbox hbox intertext shortintertext emph textbf mathrm"))
_RENAMED = {
    **dict.fromkeys(_commands("cr newline"), ROW),
    **dict.fromkeys([*_commands(", ; : > space enspace thinspace"), "$"], " "),
    **dict.fromkeys(_commands("qquad"), r"\quad"),
    **dict.fromkeys([*_commands("coloneqq coloneq triangleq doteq defeq"), "≔", "≜", "≝"], ":="),
    r"\eqqcolon": "=:",
    r"\lt": "<",
    r"\gt": ">",
    "＝": "=",
    "，": ",",
    "。": ".",
}
_LAYOUTS = re.compile(rf"(?:{MATH_ENVIRONMENTS}|subequations)\*?")
_WITH_COLUMNS = re.compile("aligned?at|alignat|IEEE|array")
_STACKED_ON = {"=", r"\sim", r"\approx", r"\propto", r"\leq", r"\geq", r"\le", r"\ge", r"\Rightarrow", r"\implies"}
_CONNECTIVES = (
    "and|or|where|with|for|if|when|so|thus|hence|then|since|because|by|as|i.e.|s.t.|st|let|gives|set|otherwise"
)
_IS_PROSE = re.compile(rf"\W*(?:{_CONNECTIVES})\W*|.*\w[ ,:]+[\w(\\].*|\(.*|.*[:,]|[^\w+-]*|.*[^\x00-\u1fff].*", re.I)
_IS_NAME = re.compile(r"(?:arg *m(?:in|ax)|const(?:ant)?\b).*", re.I)
_OPERATOR = {"=", "+", "-"}


def tidy(tokens: Iterable[TexToken]) -> list[TexToken]:
    stream, done = deque(tokens), list[TexToken]()
    environments: list[bool] = []  # for each one that is open, whether it was only layout
    while stream:
        token = stream.popleft()
        word = token.text
        if word in _DROPPED:
            if _DROPPED[word]:
                take_if(stream, "*")
                take_option(stream)
                dropped = spell(take_argument(stream))
                if word == r"\tag" and re.search(r"[a-z]{2} +[a-zA-Z$]", dropped):  # a reason, not a number
                    done.append(token._replace(text=WORDS + dropped))
        elif word in _WRAPPERS:
            _unwrap(token, stream)
        elif word in _STACKS:
            _unstack(token, stream, done)
        elif word in (r"\begin", r"\end"):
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
            if word == ROW and re.match(
                r"\[-?[\d.]+ *[a-z]{2}\]", spell(t for t, _ in zip(stream, range(12), strict=False))
            ):
                take_option(stream)
            done.append(token._replace(text=_RENAMED.get(word, word)))
    return _without_outer_braces(done)


def _unwrap(command: TexToken, stream: Stream) -> None:
    take_option(stream)
    for _ in range(_WRAPPERS[command.text]):
        take_argument(stream)
    shown = take_argument(stream)
    if command.text in _BRACES and peek(stream) == ("_" if "under" in command.text else "^"):
        stream.popleft()
        take_argument(stream)
    if command.text in _BRACES and not any(token.text == "=" for token in shown):
        shown = _grouped(command, shown)
    stream.extendleft(reversed(shown))


def _unstack(command: TexToken, stream: Stream, done: list[TexToken]) -> None:
    """A remark on a relation goes, unless it says that the relation defines something or is to be solved."""
    remark, base = take_argument(stream), take_argument(stream)
    sign = spell(base).strip()
    if sign not in _STACKED_ON:
        done.append(command)
        stream.extendleft(reversed([*_grouped(command, remark), *_grouped(command, base)]))
        return
    if sign == "=" and "ref" not in spell(remark):
        if re.search(r"\bdef\b|Delta|triangle", spell(remark)):
            sign = ":="
        elif re.search(r"(?<!\\)!|\bset\b", spell(remark)):
            sign = SET_EQUAL
    done.append(next(token for token in base if token.text != " ")._replace(text=sign))


def _environment(command: TexToken, stream: Stream, done: list[TexToken], environments: list[bool]) -> None:
    """Rows of equations lose their environment. A matrix keeps it, as one token at each end."""
    name = spell(take_argument(stream)).strip()
    if command.text == r"\end":
        is_layout = environments.pop() if environments else False
    else:
        opens_row = all(token.text in (" ", ROW, r"\left", r"\{") for token in done[-3:])
        is_layout = bool(_LAYOUTS.fullmatch(name)) or (name in ("array", "cases") and opens_row)
        environments.append(is_layout)
        if is_layout and _WITH_COLUMNS.match(name):
            take_argument(stream)
    if not is_layout:
        done.append(command._replace(text=f"{command.text}{{{name}}}"))
    elif command.text == r"\begin":
        while done and done[-1].text in (" ", r"\left", r"\{"):
            done.pop()
    elif take_if(stream, r"\right"):
        take_argument(stream)


def _text(command: TexToken, stream: Stream, done: list[TexToken]) -> None:
    r"""\text{RSS} is a name, and \text{ where } is prose."""
    content = take_argument(stream)
    words = spell(content).replace("~", " ").replace("\\,", " ").replace("\\;", " ").strip()
    last = next((token.text for token in reversed(done) if token.text != " "), "")
    is_script = last in ("_", "^") or (last == "{" and len(done) > 1 and done[-2].text in ("_", "^"))
    set_apart = last in (r"\quad", "&") and len(words) > 3 and peek(stream) in (ROW, r"\end", "")
    if (_IS_PROSE.fullmatch(words) or set_apart) and not (is_script or _IS_NAME.fullmatch(words) or last in _OPERATOR):
        if words.strip(" ."):
            done.append(command._replace(text=WORDS + words))
    else:
        done.append(command)
        stream.extendleft(reversed(_grouped(command, content)))


def _grouped(at: TexToken, tokens: list[TexToken]) -> list[TexToken]:
    last = tokens[-1] if tokens else at
    return [at._replace(text="{"), *tokens, last._replace(text="}")]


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
