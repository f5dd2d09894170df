"""What an index runs over: the limits of a sum, a product or a maximum, and the condition of an indicator."""

from __future__ import annotations

import re
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from derive.notation.comparisons import (
    SIGNS,
    Bound,
    Comparison,
    bound_of,
    comparisons_of,
    free_letters,
    letters_in,
    node_of,
    rewritten,
)
from derive.notation.names import GREEK, Name
from derive.notation.parsing import relations, scripts
from derive.notation.parsing.cursor import CLOSERS
from derive.notation.parsing.tokens import Token
from derive.notation.syntax import Kind, Node, Sign, product, unbracketed

if TYPE_CHECKING:
    from derive.notation.parsing.expressions import Parser

MOST_INDICES = 4
_IMPLIED = ("ij", "klnmt")  # the letters that a bare Σ may run over, the likelier first
_LISTED = re.compile(r"([^=∈]+)(?:=|∈\\\{)([^,]+),(?:([0-9]+),)?…,?([^,\\]+)(?:\\\})?|([^=∈]+)∈\[(.+)\]")
_SHARED = re.compile("((?:[a-z],)+[a-z])([<≤>≥≠])([^<≤>≥≠,]+)")
_MEMBERS = re.compile(r"[a-z]∈((?![RNZ]$)[A-Z](?:_\w+)?)")
_HOW = r"write the limits as in \sum_{i=1}^n, \sum_{j=r+1}^d, \sum_{j \ne i} or \sum_{1 \le i < j \le n}"


class Limits(NamedTuple):
    indices: tuple[str, ...] = ()  # none, if only conditions are written
    first: Bound | None = None
    last: Node | None = None
    where: tuple[Comparison, ...] = ()
    chosen: Node | None = None  # the indicator of i: yᵢ = 1, or of i ∈ S


def limits(parser: Parser) -> Limits:
    below = last = None
    while script := parser.accept("_", "^"):
        if script.text == "^" and last is None:
            if "∞" in scripts.raw_ahead(parser):
                raise parser.error("an infinite series is outside the notation; sum to a size k", script)
            last = scripts.exponent(parser)
        elif script.text == "_" and below is None:
            start = parser.peek()
            if not (below := _below(scripts.raw_ahead(parser))):
                below = _chosen(parser)
            else:
                scripts.raw(parser)
            if not below:
                raise parser.error(f"an index runs over a range, and not over any other set; {_HOW}", start)
        else:
            raise parser.error("this limit is given twice", script)
    return (below or Limits())._replace(last=last)


def _chosen(parser: Parser) -> Limits | None:
    """The indices of i: yᵢ = 1, and of i ∈ S. The members of a set S are where a vector χ_S is positive."""
    opener, index, text = parser.peek(), parser.peek(1).text, scripts.raw_ahead(parser)
    if members := _MEMBERS.fullmatch(text):
        scripts.raw(parser)
        name = Name("chi", labels=(members[1].replace("_", ""), index))
        sides = parser.node(Kind.NAME, opener, data=name), parser.node(Kind.NUMBER, opener, data=Fraction(0))
        condition = parser.node(Kind.CHAIN, opener, *sides, data=(Sign(">", None),))
        return Limits((index,), chosen=replace(parser.node(Kind.INDICATOR, opener, condition), over=members[1]))
    if not re.fullmatch(r"([a-z])[:|][^,]*[_(]\1[^,]*", text):
        return None
    parser.place += 3
    with parser.nested("{"):
        condition = relations.chain(parser)
    parser.close(opener, "}")
    is_condition = condition.kind is Kind.CHAIN and all(sign.text in SIGNS for sign in condition.data)
    return Limits((index,), chosen=parser.node(Kind.INDICATOR, opener, condition)) if is_condition else None


def _only_if(chosen: Node, kind: Kind, body: Node) -> Node:
    """The term where it is chosen, and elsewhere 0 in a sum and 1 in a product."""

    def bracketed(kind: Kind, *args: Node) -> Node:
        return Node(Kind.GROUP, (Node(kind, args, span=body.span) if args[1:] else args[0],), "{", body.span)

    if kind is Kind.SUM:
        return product([chosen, bracketed(Kind.GROUP, body)], ["", "*"])
    one = Node(Kind.NUMBER, data=Fraction(1), span=body.span)
    excess = bracketed(Kind.ADD, body, Node(Kind.NEG, (one,), span=body.span))
    return bracketed(Kind.ADD, replace(one), product([chosen, excess], ["", "*"]))


def _below(text: str) -> Limits | None:
    if text in ("0", "1"):
        return Limits(first=Bound.of(text))
    if listed := _LISTED.fullmatch(text):  # i = 1, …, n or i ∈ [n]
        letters, first, last = listed[1] or listed[5], listed[2] or "1", listed[4] or listed[6]
        if listed[3] and Bound.of(listed[3]) != (Bound.of(first) or Bound("")).moved(1):
            return None
        text = ",".join([f"{letters}={first}", *(f"{letter}≤{last}" for letter in letters.replace(",", ""))])
    if (shared := _SHARED.fullmatch(text)) and len({*shared[1].split(",")}) > shared[1].count(","):  # i, j ≤ n
        each = shared[1].split(",")
        if shared[3] in each:
            return None
        text = f"{shared[1]}:{','.join(letter + shared[2] + shared[3] for letter in each)}"
    if re.search("≠[a-z]≠", text):  # the first and the last may be meant to differ too
        return None
    found = Limits()
    for part in re.split(r"[,:;|]|\\\\|s\.t\.|and", text):
        sides = re.split(f"([{''.join(SIGNS)}])", part)
        bounds = [bound for side in sides[::2] if (bound := Bound.of(side))]
        is_head = (
            not found.where and found.first is None and re.fullmatch("[A-Za-z]+", sides[0]) and sides[0] not in GREEK
        )
        if is_head and not sides[1:]:
            found = found._replace(indices=(*found.indices, *part))
        elif is_head and sides[1::2] == ["="] and sides[0] not in found.indices and (first := Bound.of(sides[2])):
            found = found._replace(indices=(*found.indices, *sides[0]), first=first)
        elif len(bounds) == len(sides[::2]) > 1:
            found = found._replace(where=(*found.where, *map(Comparison, bounds, sides[1::2], bounds[1:])))
        else:
            return None
    is_clear = len(set(found.indices)) == len(found.indices) <= MOST_INDICES
    return found if is_clear and (found.indices or letters_in(found.where)) else None


def binder(parser: Parser, token: Token, kind: Kind, written: Limits, body: Node) -> Node:
    """One node for each index. Where only conditions are written, the reader finds which of their letters run."""
    indices, first, last, where, chosen = written
    body = _only_if(chosen, kind, body) if chosen else body
    running = _running(where, body) if where and not indices else ""
    indices = indices or (running[:1] or _implied_index(parser, token, body),)
    start = None if first is None else 1
    end = bound_of(last) if last else None
    if end and end.letter in ("i", "j"):
        last, where = None, (*where, *(Comparison(Bound(index), "≤", end) for index in indices))
    if first == Bound("", 0) and (last or end):
        start, last = 0, last and _one_more(last)
    elif first and first != Bound("", 1):
        where = (*(Comparison(Bound(index), "≥", first) for index in indices), *where)
    for index in reversed(indices):
        body = rewritten(body, partial(_ending_at, index))
        node = parser.node(kind, token, body, *([last] if last else []), data=index)
        body, where = replace(node, start=start, where=where, over=running[1:]), ()
    return body


def _running(where: tuple[Comparison, ...], body: Node) -> str:
    """The letters that may be the indices: the i and j of 1 ≤ i < j ≤ n."""
    letters = [letter for letter in letters_in(where) if len(letter) == 1]
    usual = "ijkl" if where[1:] and all(each.sign in "<>" for each in where if each.right.letter in (*"kl",)) else "ij"
    return "".join([letter for letter in letters if letter in {*free_letters(body), *usual}] or letters[:1])


def _ending_at(index: str, node: Node) -> Node:
    """An upper limit that is the index of an outer sum is a condition, and no length."""
    end = bound_of(node.args[1]) if node.kind in (Kind.SUM, Kind.PROD) and node.args[1:] else None
    if not end or end.letter != index:
        return node
    ending = Comparison(Bound(node.data), "≤", end.moved(-(node.start == 0)))
    return replace(node, args=node.args[:1], where=(*node.where, ending))


def _one_more(last: Node) -> Node:
    """How many values an index has that starts at 0."""
    last = unbracketed(last)
    if last.kind is Kind.ADD and len(last.args) == 2 and repr(last.args[1]) == "neg(1)":
        return last.args[0]
    return Node(Kind.ADD, (last, Node(Kind.NUMBER, data=Fraction(1))), span=last.span)


def _implied_index(parser: Parser, token: Token, body: Node) -> str:
    labels = [label for name in body.names() for label in name.labels if len(label.replace(",", "")) <= 2]
    labels += [node.data for node in body.walk() if node.kind is Kind.SUBSCRIPT]
    bound = {node.data for node in body.walk() if node.kind in (Kind.SUM, Kind.PROD)}
    for letters in _IMPLIED:
        if found := (set("".join(labels)) - bound) & set(letters):
            if len(found) == 1:
                return found.pop()
            break
    raise parser.error("say which index this runs over, as in \\sum_i", token)


def extreme(parser: Parser) -> Node | None:
    """maxᵢ and minᵢ. Over any other letter they are optima, unless it is a subscript in what follows."""
    token, start = parser.peek(), parser.place
    if token.kind != "function" or token.text not in ("max", "min") or not parser.sees("_", ahead=1):
        return None
    parser.place += 2
    below = _below(scripts.raw_ahead(parser))
    scripts.raw(parser)
    letters = {*(below.indices or letters_in(below.where))} if below else set()
    after = "".join(each.text for each in parser.tokens[parser.place :])
    used = {letter for label in re.findall(r"_\{[a-z:],?[a-z:]?\}|_[a-z]", after) for letter in label}
    if not below or not (letters & {*"ij"} or (letters & used & {*"klmnrst"})):
        parser.place = start
        return None
    body = parser.signed() if parser.sees("-") else parser.product()
    for index in reversed(below.indices[1:] if not below.where else ()):
        inner = binder(parser, token, Kind.SUM, below._replace(indices=(index,)), body)
        body = parser.node(Kind.GATHERED, token, inner, data=token.text)
    if below.indices[1:] and below.where:
        raise parser.error(f"{token.text} runs over all values of its indices; write no conditions", token)
    outer = binder(parser, token, Kind.SUM, below._replace(indices=below.indices[:1]), body)
    return parser.node(Kind.GATHERED, token, outer, data=token.text)


def in_brackets(parser: Parser) -> Node | None:
    """The condition of Aᵢⱼ = 0 (i ≠ j), and the range of i ∈ {1, …, n} or i ∈ [n], as a clause."""
    first = parser.peek()
    if sees_condition(parser):
        parser.advance()
        with parser.nested("("):
            clause = relations.chain(parser)
        parser.close(first, ")")
        return clause
    if not (parser.sees_name(*"ijkl") and parser.sees("∈", ahead=1) and parser.sees("\\{", "[", ahead=2)):
        return None
    count = 4 + len(list(parser.inside(3)))
    listed = _LISTED.fullmatch("".join(parser.peek(ahead).text for ahead in range(count)))
    written = _below(listed[0]) if listed else None
    if not (written and written.first and written.where):
        return None
    parser.place += count
    whole = parser.node(Kind.CHAIN, first)
    members = (node_of(each, whole) for each in (written.first, Bound(first.text), written.where[0].right))
    return replace(whole, args=tuple(members), data=(Sign("≤", None),) * 2)


def sees_condition(parser: Parser) -> bool:
    is_comparison = parser.sees_name(*"ijkl", ahead=1) and parser.sees(*SIGNS, ahead=2) and parser.sees(")", ahead=4)
    return parser.sees("(") and not parser.open[-1] and parser.place > 0 and is_comparison


def indicator(parser: Parser) -> Node | None:
    """1[i = j], 𝟙{i < j}, 1_{i ≠ j}, I(i = j) and [i = j]."""
    token = parser.peek()
    is_named = (token.kind == "number" and token.text == "1") or parser.sees_name("I")
    ahead = is_named + (is_named and parser.sees("_", ahead=1))
    ahead += parser.sees("{", ahead=ahead) and parser.sees("\\{", "[", "(", ahead=ahead + 1) and is_named
    if not parser.sees(*(("[", "\\{", "(", "{") if is_named else ("[",)), ahead=ahead):
        return None
    if not any(each.kind == "sign" and each.text in SIGNS for each in parser.inside(ahead + 1)):
        return None
    if not is_named and any(each.text == "," for each in parser.inside(1)):
        return None  # [<a, b>]
    openers = [each for each in (parser.advance() for _ in range(ahead + 1)) if each.text in CLOSERS]
    with parser.nested(openers[-1].text):
        parts = [relations.chain(parser)]
        while parser.accept(",", "and"):
            parts.append(relations.chain(parser))
    for opener in reversed(openers):
        parser.close(opener, CLOSERS[opener.text])
    if any(part.kind is not Kind.CHAIN for part in parts):
        raise parser.error("an indicator takes conditions, as in 1[i = j]", token)
    found = [comparisons_of(part) for part in parts]
    if all(found) and {*letters_in(chain(*found))} & {*"ijkl"}:
        return replace(parser.node(Kind.INDICATOR, token), where=tuple(chain(*found)))
    return parser.node(Kind.INDICATOR, token, *parts)
