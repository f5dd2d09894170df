"""Dots. x₁ + … + xₙ is rewritten as Σ xᵢ, if just one pattern gives all the members that are written."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

from derive.notation.comparisons import Bound, Comparison, bound_of, labels_of, node_of, rewritten
from derive.notation.names import Name
from derive.notation.syntax import Kind, Node, Sign, cover, product, relate, unbracketed, unsigned
from derive.terms import InputError

DOTS = Name("…")
RULE = Name("…", font="upright")
_MOST_SLOTS = 6
_PIECE = re.compile(r"(?<![A-Za-z]{2})[A-Za-z](?:[-+][0-9]+)?(?![A-Za-z]{2})|[0-9]")
_ORDERS = ("=", "<", "≤", ">", "≥")


class _Slot(NamedTuple):
    """A place in a member that may count: a part of a subscript, or with no label the node itself."""

    node: Node
    value: Bound
    label: int | None = None
    start: int = 0


class _Series(NamedTuple):
    """The members from `start` up to `stop`, with the dots among them."""

    start: int
    stop: int
    first: Bound
    last: Bound
    member: Callable[[Bound], Node]


def _is_dots(node: Node) -> bool:
    return unsigned(node).kind is Kind.NAME and unsigned(node).data == DOTS


def without_rules(rows: list[list[Node]]) -> list[list[Node]]:
    """A table without the rows and the columns that hold only rules and blanks."""

    def is_ruled(line: Sequence[Node]) -> bool:
        return any(cell.data == RULE for cell in line) and all(cell.data in (RULE, DOTS) for cell in line)

    if len({len(row) for row in rows}) > 1:
        return rows
    columns = [column for column in zip(*rows, strict=True) if not is_ruled(column)]
    return [list(row) for row in zip(*columns, strict=True) if not is_ruled(row)] or rows


def _slots(node: Node) -> Iterator[_Slot]:
    for place, label in enumerate(labels_of(node)):
        pieces = re.finditer("[0-9]+", label) if label.isdigit() and label[:1] != label[1:] else _PIECE.finditer(label)
        yield from (_Slot(node, value, place, each.start()) for each in pieces if (value := Bound.of(each[0])))
    if bound := bound_of(node):
        yield _Slot(node, bound)
    else:
        for part in node.args:
            yield from _slots(part)


def _filled(node: Node, slots: Sequence[_Slot], value: Bound) -> Node:
    """A copy with this value in the slots."""
    own = [slot for slot in slots if slot.node is node]
    if any(slot.label is None for slot in own):
        return node_of(value, node)
    labels = list(labels_of(node))
    for slot in reversed(own):
        label = labels[slot.label or 0]
        labels[slot.label or 0] = label[: slot.start] + str(value) + label[slot.start + len(str(slot.value)) :]
    data = node.data if not own else node.data._replace(labels=tuple(labels)) if node.kind is Kind.NAME else labels[0]
    return replace(node, args=tuple(_filled(part, slots, value) for part in node.args), data=data)


def _tidied(node: Node) -> Node:
    """As a member is written: with no power 1, no power 0, no factor 1 and no divisor 1."""
    one = Node(Kind.NUMBER, data=Fraction(1))
    if node.kind is Kind.POWER and (node.args[1].is_number(0) or node.args[1].is_number(1)):
        return node.args[0] if node.args[1].data else one
    if node.kind is Kind.FRACTION and node.args[1].is_number(1):
        return node.args[0]
    if node.kind is Kind.PRODUCT and "/" not in node.data:
        factors = [part for each in node.args for part in (each.args if each.kind is Kind.PRODUCT else [each])]
        return product([each for each in factors if not each.is_number(1)] or [one])
    return one if repr(node) == "I" else unbracketed(node)


def _form(node: Node) -> str:
    signs = [join for each in node.walk() if each.kind is Kind.PRODUCT for join in each.data if join not in " ·*"]
    return repr(rewritten(node, _tidied)) + "".join(signs)


def _upward(members: Sequence[Node], gap: int) -> Iterator[_Series]:
    """Each pattern that is drawn from the member after the dots, and gives the one before them too."""
    if not 0 < gap < len(members) - 1:
        return
    slots, forms = list(_slots(members[gap + 1])), [_form(each) for each in members]
    starts = {*(slot.value for slot in _slots(members[gap - 1])), *(Bound("", number) for number in range(4))}
    for after in dict.fromkeys(slot.value for slot in slots):
        alike = [slot for slot in slots if slot.value == after][:_MOST_SLOTS]
        for chosen in (each for count in range(len(alike)) for each in combinations(alike, count + 1)):

            def member(value: Bound, chosen: Sequence[_Slot] = chosen) -> Node:
                return _filled(members[gap + 1], chosen, value)

            for before in (each for each in sorted(starts) if _form(member(each)) == forms[gap - 1]):
                if _rises(before, after) and (series := _extended(members, gap, before, after, member)):
                    yield series


def _rises(before: Bound, after: Bound) -> bool:
    return after.offset > before.offset if before.letter == after.letter else bool(after.letter)


def _extended(
    members: Sequence[Node], gap: int, before: Bound, after: Bound, member: Callable[[Bound], Node]
) -> _Series | None:
    """With the neighbours that go on in steps of 1. One that fits in another step or sign shows another pattern."""
    start, stop = gap - 1, gap + 2
    while start and _form(members[start - 1]) == _form(member(before.moved(-1))):
        start, before = start - 1, before.moved(-1)
    while stop < len(members) and _form(members[stop]) == _form(member(after.moved(1))):
        stop, after = stop + 1, after.moved(1)
    if stop < len(members) and _form(members[stop]) == _form(members[gap - 1]):  # each member is several summands
        return None
    others = [before.moved(-step) for step in range(1, 10)]
    if start and _form(unsigned(members[start - 1])) in (_form(unsigned(member(each))) for each in others):
        return None
    return _Series(start, stop, before, after, member)


def _series(members: Sequence[Node], gap: int, *, may_fall: bool = False) -> _Series:
    found = list(_upward(members, gap))
    if not found and may_fall:
        turned = _upward(members[::-1], len(members) - 1 - gap)
        found = [each._replace(start=len(members) - each.stop, stop=len(members) - each.start) for each in turned]
    if len(found) != 1:
        raise _unclear(members[gap])
    return found[0]


def _unclear(dots: Node) -> InputError:
    move = r"write members that count up in steps of 1, as in x_1 + \dots + x_n, or use \sum or \prod"
    return InputError(f"it is not certain what these dots stand for; {move}", dots.span)


def _spare(node: Node) -> Iterator[Bound]:
    taken = {
        letter for each in node.walk() for text in (*labels_of(each), repr(each)) if len(text) < 4 for letter in text
    }
    return (Bound(letter) for letter in "ijlqsuv" if letter not in taken)


def _over(kind: Kind, series: _Series, members: Sequence[Node], index: Bound, body: Node) -> Node:
    first, last, ending = series.first, series.last, series.last.letter in ("i", "j")
    start = int(first != Bound("", 0))
    where = [Comparison(index, "≥", first)] * (first not in (Bound("", 0), Bound("", 1)))
    where += [Comparison(index, "≤", last)] * ending
    length = [] if ending else [node_of(last.moved(1 - start), members[series.stop - 1])]
    span = cover(members[series.start], members[series.stop - 1])
    return Node(kind, (body, *length), index.letter, span, start=start, where=tuple(where))


def _alike(members: Sequence[Node]) -> Node | None:
    """The member, if the same one stands all along."""
    written = [each for each in members if not _is_dots(each)]
    is_constant = len({*map(_form, written)}) == 1 and not (_is_dots(members[0]) or _is_dots(members[-1]))
    return written[0] if is_constant else None


def _constant(members: Sequence[Node], whole: Node) -> Node | None:
    """(1, …, 1) and (0, …, 0), as columns."""
    member = _alike(members)
    is_filled = member and (member.is_number(0) or member.is_number(1))
    return Node(Kind.NAME, data=Name(repr(member), font="bold"), span=whole.span) if is_filled else None


def _without_any_member(members: Sequence[Node]) -> Sequence[Node]:
    """In x₁, …, xⱼ, …, xₙ the xⱼ only shows the pattern."""
    gap = _gap(members)
    if len(members) > gap + 3 and _is_dots(members[gap + 2]):
        shorter = [*members[: gap + 1], *members[gap + 3 :]]
        if _form(members[gap + 1]) in (_form(_series(shorter, gap).member(Bound(letter))) for letter in "ijkl"):
            return shorter
    return members


def _gathered(how: str, members: Sequence[Node], whole: Node) -> Node:
    if not any(map(_is_dots, members)):
        return Node(Kind.BLOCK, tuple(members), 1 if how == "column" else len(members), whole.span)
    if how in ("list", "row", "column") and (filled := _constant(members, whole)):
        return filled if how == "column" else Node(Kind.TRANSPOSE, (filled,), "⊤", whole.span)
    members = _without_any_member(members)
    series, index = _series(members, _gap(members)), next(_spare(whole))
    run = Node(Kind.GATHERED, (_over(Kind.SUM, series, members, index, series.member(index)),), how, whole.span)
    before, after = members[: series.start], members[series.stop :]
    if not (before or after):
        return run
    if how not in ("list", "row", "column") or any(map(_is_dots, (*before, *after))):
        raise _unclear(members[_gap(members)])
    if not {*series.member(index).names()[:1]} or _stems(*before, *after) & _stems(series.member(index)):
        raise _unclear(members[_gap(members)])  # the θ₀ of (θ₁, …, θₙ, θ₀) may belong to another pattern
    parts = (*before, replace(run, data="column" if how == "column" else "row"), *after)
    return Node(Kind.BLOCK, parts, 1 if how == "column" else len(parts), whole.span)


def _stems(*members: Node) -> set[str]:
    return {name.letter for member in members for name in member.names() if name.labels}


def _table(node: Node, rows: list[tuple[Node, ...]]) -> Node:
    """A diagonal among zeros, or rows that follow one pattern and are a column of one pattern."""
    off = (cell for i, row in enumerate(rows) for j, cell in enumerate(row) if i != j)
    if len(rows) == node.data and all(_is_dots(cell) or cell.is_number(0) for cell in off):
        diagonal = [row[i] for i, row in enumerate(rows)]
        if (member := _alike(diagonal)) and all(name.letter.islower() for name in member.names()):
            identity = Node(Kind.NAME, data=Name("I"), span=node.span)
            return identity if member.is_number(1) else replace(product([member, identity]), span=node.span)
        if not any(map(_is_dots, diagonal)):
            raise _unclear(node)
        return Node(Kind.FUNCTION, (_gathered("entries", diagonal, node),), "diag", node.span)
    lines = [next(filter(_is_dots, row)) if all(map(_is_dots, row)) else _gathered("row", row, node) for row in rows]
    return _gathered("column", lines, replace(node, args=tuple(lines)))


def _gap(members: Sequence[Node]) -> int:
    return next((place for place, each in enumerate(members) if _is_dots(each)), 0)


def _joined(node: Node) -> Node:
    """A sum or a product, with one run of dots less."""
    gap, index, members = _gap(node.args), next(_spare(node)), list(node.args)
    series = _series(members, gap, may_fall=True)
    member = series.member(index)
    if node.kind is Kind.ADD:
        if (member.kind is Kind.NEG) != (members[gap].kind is Kind.NEG):
            raise _unclear(members[gap])
        total = _over(Kind.SUM, series, members, index, unsigned(member))
        total = Node(Kind.GROUP, (total,), "(", total.span)
        members[series.start : series.stop] = [replace(member, args=(total,)) if member.kind is Kind.NEG else total]
        return replace(node, args=tuple(members)) if members[1:] else members[0]
    if {*node.data[series.start : series.stop]} - {"", " ", "·", "*", "×"}:
        raise _unclear(members[gap])
    total = _over(Kind.PROD, series, members, index, member)
    members[series.start : series.stop] = [Node(Kind.GROUP, (total,), "{", total.span)]
    return product(members, [*node.data[: series.start + 1], *node.data[series.stop :]])


def _ordered(chain: Node) -> Node:
    """λ₁ ≥ … ≥ λₙ > 0 says that λᵢ ≥ λⱼ for i < j, and that λᵢ > 0."""
    series, (i, j, *_) = _series(chain.args, _gap(chain.args)), _spare(chain)
    signs = {sign.text for sign in chain.data[series.start : series.stop - 1]}
    if len(signs) > 1 or not signs <= {*_ORDERS}:
        raise _unclear(chain.args[_gap(chain.args)])
    sign, lowest, highest = chain.data[series.start], Comparison(i, "≥", series.first), Comparison(j, "≤", series.last)
    clauses = [
        replace(relate(series.member(i), sign, series.member(j)), where=(lowest, Comparison(i, "<", j), highest))
    ]
    for places, end in ((slice(series.start + 1), series.start), (slice(series.stop - 1, None), series.stop - 1)):
        members = list(chain.args[places])
        signs_there: tuple[Sign, ...] = chain.data[: series.start] if places.start is None else chain.data[end:]
        side = replace(chain, args=tuple(members), data=signs_there)
        if signs_there and {_way(each) for each in signs_there} <= {_way(sign), "="} - {"=" * (_way(sign) != "=")}:
            members[members.index(chain.args[end])] = series.member(i)
            side = replace(side, args=tuple(members), where=(lowest, Comparison(i, "≤", series.last)))
        clauses += [side] * bool(signs_there)
    return Node(Kind.LIST, tuple(clauses), span=chain.span)


def _way(sign: Sign) -> str:
    return {"≤": "<", "≥": ">"}.get(sign.text, sign.text)


def _listed(clauses: list[Node]) -> list[Node]:
    """x₁, …, xₙ ∈ ℝᵖ is one clause with an index, and i = 1, …, n is 1 ≤ i ≤ n."""
    gap = next((k for k, each in enumerate(clauses) if _is_dots(each.args[0] if each.kind is Kind.CHAIN else each)), 0)
    if not gap or gap == len(clauses) - 1:
        return clauses
    start = gap - 1 - (gap > 1 and bound_of(clauses[gap - 1]) is not None)
    head, first = clauses[start], bound_of(clauses[start].args[-1]) if clauses[start].kind is Kind.CHAIN else None
    is_range = first and [sign.text for sign in head.data] == ["="] and bound_of(clauses[gap + 1])
    if first and is_range and (start == gap - 1 or bound_of(clauses[gap - 1]) == first.moved(1)):
        letters = [head.args[0]]
        while start and clauses[start - 1].kind is Kind.NAME:
            start, letters = start - 1, [clauses[start - 1], *letters]
        signs, span = (Sign("≤", None),) * 2, cover(head, clauses[gap + 1])
        ranges = [Node(Kind.CHAIN, (head.args[1], letter, clauses[gap + 1]), signs, span) for letter in letters]
        return _listed([*clauses[:start], *ranges, *clauses[gap + 2 :]])
    series, index = _series(clauses, gap), next(_spare(clauses[gap + 1]))
    where = (Comparison(index, "≥", series.first), Comparison(index, "≤", series.last))
    return _listed([*clauses[: series.start], replace(series.member(index), where=where), *clauses[series.stop :]])


def _parted(member: Node) -> list[Node]:
    """In a list, x₂ … , xₙ only lacks a comma."""
    parts = member.args if member.kind is Kind.PRODUCT and {*member.data} <= {"", " "} else ()
    if parts and _is_dots(parts[-1]):
        return [product(list(parts[:-1])), parts[-1]]
    return [parts[0], product(list(parts[1:]))] if parts and _is_dots(parts[0]) else [member]


def _without_dots(node: Node) -> Node:
    if node.kind is Kind.GROUP and node.args[1:] and (members := [x for each in node.args for x in _parted(each)]):
        node = replace(node, args=tuple(members)) if len(members) > len(node.args) else node
    if node.kind in (Kind.LIST, Kind.EVERY):
        flat = [part for each in node.args for part in (each.args if each.kind is Kind.LIST else [each])]
        return replace(node, args=tuple(_listed(flat)))
    if node.kind is Kind.TRANSPOSE and node.args[0].kind is Kind.GATHERED and node.args[0].data == "list":
        return replace(node, args=(replace(node.args[0], data="row"),))  # (x₁, …, xₙ)ᵀ is a column
    if not any(map(_is_dots, node.args)):
        return node
    match node.kind, node.data:
        case Kind.PRODUCT, _ if len(_parted(node)) > 1:
            return node
        case Kind.ADD | Kind.PRODUCT, _:
            return _without_dots(_joined(node))
        case Kind.CHAIN, _ if not _is_dots(node.args[0]):
            return _ordered(node)
        case Kind.GROUP, "(" if node.args[1:]:
            return _gathered("list", node.args, node)
        case Kind.BLOCK, width if width in (1, len(node.args)):
            return _gathered("column" if width == 1 else "row" if node.text[0] != "[" else "list", node.args, node)
        case Kind.BLOCK, width:
            return _table(node, [node.args[start : start + width] for start in range(0, len(node.args), width)])
        case Kind.FUNCTION, "diag":
            return replace(node, args=(_gathered("entries", node.args, node),))
        case Kind.FUNCTION, "max" | "min":
            return _gathered(node.data, node.args, node)
    return node


def expanded(tree: Node) -> Node:
    tree = rewritten(tree, _without_dots)
    for node in (node for node in tree.walk() if node.kind is Kind.NAME and node.data.letter == DOTS.letter):
        raise _unclear(node)
    return tree
