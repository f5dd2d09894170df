"""Which clauses a condition such as i ≠ j governs. It is never a fact: one with free indices holds for all of them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from derive.notation.comparisons import Comparison, comparisons_of, free_letters, letters_in, omitted_by, subscripts_of
from derive.notation.scope import Family, Scope
from derive.notation.syntax import Kind, Node, Sign, clauses, links, symbol_name, unbracketed
from derive.terms import InputError

Conditions = tuple[Comparison, ...]
_PLACES = {"i", "j"}


def attached(formulas: Sequence[Node], given: Sequence[Node], scope: Scope) -> tuple[list[Node], list[Node]]:
    """The formulas, and the clauses of the givens, each with its conditions in `where`.

    A condition beside clauses with its indices is theirs. One that stands apart is of every clause with its indices;
    where that is in doubt it goes to `maybe_where`.
    """
    _check_fixed_places(given)
    wholes = {name.text for tree in (*formulas, *given) for name in tree.names()} | scope.declared
    trees = [[_declaring(_of_entries(clause, wholes), scope) for clause in _parts(tree)] for tree in given]
    trees += [list(_parts(tree)) for tree in formulas]
    everything = [clause for tree in trees for clause in tree]
    sorter = _Sorter(everything, scope) if any(map(comparisons_of, everything)) else None
    if not (sorter and any(map(sorter.conditions, everything))):
        return list(formulas), [clause for tree in trees[: len(given)] for clause in tree]
    apart: list[Node] = []
    owned: list[Node] = []
    trees = [sorter.within(tree, apart, owned if place < len(given) else []) for place, tree in enumerate(trees)]
    facts, claims = [clause for tree in trees[: len(given)] for clause in tree], trees[len(given) :]
    for condition in apart:
        stated = [clause for tree in claims for clause in tree if sorter.governs(condition, clause)]
        assumed = [each for each in facts if sorter.governs(condition, each) and not _says_when(each)]
        if not (stated or assumed) and not _is_range(comparisons_of(condition)):
            move = "write it in one string with the claim or the given that it restricts"
            raise InputError(f"nothing here has the indices of this condition; {move}", condition.span)
        facts = [_under(each, condition, is_sure=not stated) if each in assumed else each for each in facts]
        claims = [[_under(each, condition) if each in stated else each for each in tree] for tree in claims]
    for condition in owned:
        claims = [
            [
                _under(each, condition, is_sure=False) if sorter.governs(condition, each) and not each.where else each
                for each in tree
            ]
            for tree in claims
        ]
    if not all(claims):
        raise InputError("a condition on indices is no claim; write it after the claim that it restricts")
    return [
        tree[0] if not tree[1:] else Node(Kind.LIST, tuple(tree), span=whole.span)
        for tree, whole in zip(claims, formulas, strict=True)
    ], facts


def _check_fixed_places(given: Sequence[Node]) -> None:
    """A given holds for all its indices. But xⱼ ≥ xᵢ, and a ∀ that leaves j out, single out one place j."""
    orders = (each for tree in given for clause in _parts(tree) for each in comparisons_of(clause) if each.sign != "≠")
    is_sorted = any({*letters_in([each])} == _PLACES for each in orders)
    for tree in given:
        said = [part for clause in clauses(tree) if clause.kind is Kind.EVERY for part in clause.args]
        named = {name.text for part in said for name in part.names()}
        named |= {letter for part in said for letter in letters_in(comparisons_of(part))}
        for clause in (clause for clause in clauses(tree) if clause.kind is Kind.CHAIN and not clause.where):
            left_out = free_letters(clause) & _PLACES - named if named & _PLACES else set()
            if left_out or (not is_sorted and any(_compares_places(*link) for link in links(clause))):
                index = min(left_out, default="j")
                move = f"for one fixed place write k in place of {index}, and give k \\in \\mathbb{{N}}"
                raise InputError(f"a given holds for every {index}, which may not be meant; {move}", clause.span)


def _compares_places(left: Node, sign: Sign, right: Node) -> bool:
    """Whether an order has the same symbols on each side, at i on one and at j on the other."""
    for gap, zero in ((left, right), (right, left)):
        if gap.kind is Kind.ADD and zero.is_number(0) and [each.kind is Kind.NEG for each in gap.args] == [False, True]:
            left, right = gap.args
    places = sorted("".join(free_letters(side) & _PLACES) for side in (left, right))
    ours, theirs = ({name.letter for name in side.names()} for side in (left, right))
    return sign.text in "<>≤≥" and places == ["i", "j"] and ours == theirs


def _parts(tree: Node) -> Iterator[Node]:
    """The clauses. What follows ∀ stands for itself, if it starts with a condition on i or j."""
    for clause in clauses(tree):
        chains = [each for each in clause.args if not symbol_name(each)] if clause.kind is Kind.EVERY else []
        if chains and {*letters_in(comparisons_of(chains[0]))} & {*"ijklt"} and _has_subscripts(tree, chains[0]):
            yield from (part for each in chains for part in _parts(each))
        else:
            yield clause


def _has_subscripts(tree: Node, condition: Node) -> bool:
    return not free_letters(tree).isdisjoint(letters_in(comparisons_of(condition)))


def _under(clause: Node, condition: Node, *, is_sure: bool = True) -> Node:
    found = comparisons_of(condition)
    if is_sure or _is_range(found):
        return replace(clause, where=(*clause.where, *found))
    return replace(clause, maybe_where=(*clause.maybe_where, *found))


def _is_range(found: Conditions) -> bool:
    """1 ≤ i ≤ n"""
    return (
        [each.sign for each in found] == ["≤", "≤"]
        and found[0].left == ("", 1)
        and found[1].right.letter in (*"nNmpd",)
    )


def _says_when(clause: Node) -> bool:
    """A given with δᵢⱼ, an indicator or a condition of its own covers its cases itself."""
    has_delta = any(name.letter == "delta" and len(name.labels[-1:] and name.labels[-1]) > 1 for name in clause.names())
    return (
        has_delta
        or len(letters_in(clause.where)) > 1
        or any(each.kind in (Kind.INDICATOR, Kind.PIECES) for each in clause.walk())
    )


class _Sorter:
    def __init__(self, everything: Sequence[Node], scope: Scope) -> None:
        nodes = [node for clause in everything for node in clause.walk()]
        self.sizes = written_sizes(nodes, scope)
        self.free = set().union(*map(free_letters, everything)) - self.sizes
        self.usual = {*scope.indices, *(node.data for node in nodes if node.kind in (Kind.SUM, Kind.PROD))}
        members = (link for each in everything if each.kind is Kind.CHAIN for link in links(each))
        self.declared = {symbol_name(left) for left, _, right in members if right.kind is Kind.SET} | scope.declared

    def conditions(self, clause: Node) -> Conditions:
        """k < 1 may bound a number, whatever subscripts there are. But k ≠ l and 1 ≤ k ≤ n are about indices."""
        found = comparisons_of(clause)
        running = {*letters_in(found)} & self.free - self.declared
        is_about_indices = (
            running & self.usual or len(running) > 1 or (running and found[1:] and clause.data[0].span is None)
        )
        is_plain = all(
            letter in {*running, *self.sizes, *self.usual} or letter in "nNrkpdmTK" for letter in letters_in(found)
        )
        return found if is_about_indices and is_plain else ()

    def indices(self, condition: Node) -> set[str]:
        """r is a fixed number in i > r, but k is an index in k ≠ l."""
        letters = {*letters_in(comparisons_of(condition))} - self.sizes
        return letters & self.usual or letters & self.free

    def governs(self, condition: Node, clause: Node) -> bool:
        return clause.kind is Kind.CHAIN and self.indices(condition) <= free_letters(clause)

    def within(self, tree: list[Node], apart: list[Node], owned: list[Node]) -> list[Node]:
        """The clauses of one string. A condition goes to those just before it, or else to those just after."""
        runs = [list(run) for _, run in groupby(tree, lambda clause: bool(self.conditions(clause)))]
        for place, run in enumerate(runs):
            for condition in run if self.conditions(run[0]) else ():
                beside = [runs[k] for k in (place - 1, place + 1) if 0 <= k < len(runs)]
                own = next((each for each in beside if any(self.governs(condition, clause) for clause in each)), None)
                if own:
                    own[:] = [_under(each, condition) if self.governs(condition, each) else each for each in own]
                elif any(self.indices(condition) & free_letters(clause) for each in beside for clause in each):
                    move = "for one fixed place use another letter, as in i ≠ k with k ∈ ℕ"
                    raise InputError(f"an index of this condition is not in its clause; {move}", condition.span)
                (owned if own else apart).append(condition)
        return [clause for run in runs if not self.conditions(run[0]) for clause in run]


def written_sizes(nodes: Sequence[Node], scope: Scope) -> set[str]:
    """The letters of the shapes and of the upper limits."""
    parts = [node for node in nodes if node.kind is Kind.SET and node.data[0] in "RS"]
    parts += [node.args[1] for node in nodes if node.kind in (Kind.SUM, Kind.PROD) and node.args[1:]]
    parts += [
        node.args[0] for node in nodes if node.kind is Kind.CHAIN and node.args[1].data == "N" and not node.args[1].args
    ]
    return {name.text for part in parts for name in part.names()} | scope.sizes - scope.unwritten


def letters_of_conditions(nodes: Sequence[Node], indices: set[str], scope: Scope) -> tuple[set[str], set[str]]:
    """The indices among them, and the sizes. In Σ_{j > r} the r is one number throughout, and so a size."""
    conditioned = [node for node in nodes if node.where or node.maybe_where]
    if not conditioned:
        return set(), set()
    sizes, found, letters = written_sizes(nodes, scope), set[str](), set[str]()
    for node in conditioned:
        own = {*letters_in((*node.where, *node.maybe_where))}
        inside = set().union(*map(free_letters, node.args)) if node.args else own & {*"ijkl"}
        inside |= {*node.over} - {each.data.text for each in nodes if each.kind is Kind.NAME}
        if node.kind is Kind.CHAIN and own & indices:  # the k of xₖ ≥ xᵢ, i ≠ k is one place
            pairs = (letters for each in node.walk() if len(letters := subscripts_of(each)) > 1)
            inside &= {*indices, *"l"}.union(*pairs)
        letters, found = letters | own, found | (own & inside - sizes)
    return found, letters - found - indices


def _names_a_remainder(name: Node, value: Node) -> bool:
    """S = Σ_{j≠i} xⱼxⱼᵀ names what changes with i. As a fact, it would say that all those sums are equal."""
    if name.kind is not Kind.NAME or name.data in value.names():
        return False
    letters = {letter for each in value.walk() for letter in letters_in(each.where)}
    letters |= {omitted_by(each) for each in value.names()}
    return bool(letters & free_letters(value) & {*"ij"} - (set() if omitted_by(name.data) else subscripts_of(name)))


def _of_entries(clause: Node, wholes: set[str]) -> Node:
    """Beside K, Kᵢⱼ := … gives its entries, and names nothing new."""
    if clause.kind is not Kind.CHAIN or [sign.text for sign in clause.data] != [":="]:
        return clause
    entry, value = clause.args
    if entry.kind is not Kind.NAME or entry.data in value.names() or not (places := subscripts_of(entry)):
        return clause
    stem = entry.data._replace(labels=entry.data.labels[:-1])
    stems = {stem.text, stem.capitalised.text if len(entry.data.labels[-1]) > 1 else stem.text}
    is_entry = places <= _PLACES and stems & wholes
    return replace(clause, data=(clause.data[0]._replace(text="="),)) if is_entry else clause


def _declaring(clause: Node, scope: Scope) -> Node:
    """X = [x₁, …, xₙ] tells the scope that xᵢ is column i of X, and its transpose that xᵢ is row i."""
    if clause.kind is not Kind.CHAIN or [sign.text for sign in clause.data] not in (["="], [":="]):
        return clause
    if _names_a_remainder(*clause.args):
        return replace(clause, data=(clause.data[0]._replace(text=":="),))
    whole, value = clause.args[::-1] if clause.args[1].kind is Kind.NAME else clause.args
    listed = unbracketed(value.args[0]) if value.kind is Kind.TRANSPOSE else value
    member = listed.args[0].args[0] if listed.kind is Kind.GATHERED and listed.data in ("list", "row") else None
    if not (member and member.kind is whole.kind is Kind.NAME):
        return clause
    stem = member.data._replace(labels=member.data.labels[:-1])
    if whole.data.is_capital and not stem.is_capital:
        scope.families[stem.text] = Family(whole.data.text, "columns" if listed is value else "rows")
    is_circular = whole.data.text == stem.text or stem.text in scope.families
    return replace(clause, data=(clause.data[0]._replace(text="="),)) if is_circular else clause
