"""The laws of the table as moves: each left side that occurs in a term becomes a rewrite."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import permutations

from derive import operators as ops
from derive.operators.symbols import A, B, I_m, I_n, X, a, b, one
from derive.prover.products import Product, Scale, Word
from derive.prover.working.forms import product_of, reciprocal, shown_in, summands, term_of, tidied, total
from derive.prover.working.lines import Why, Words
from derive.prover.working.sites import Rewrite, spellings
from derive.prover.working.values import Values
from derive.rules.table import RULES
from derive.terms import Op, Relation, ShapeError, Size, Statement, Term
from derive.terms.binding import free_symbols, resize, substitute, transform
from derive.terms.build import add, div, mul, neg, number, sub, transpose
from derive.terms.existence import conditions
from derive.terms.rule import Rule
from derive.terms.statement import equal, nonnegative, positive

Binding = dict[Term | str, Term | Size]
_log, _exp, _inverse, _det = ops.log, ops.exp, ops.inverse, ops.det

# A student knows these as one move. They need no trust: the kernel proves each use.
_SHORTCUTS = [
    Rule("", equal(*sides), says, needs)
    for *sides, says, needs in [
        (_det(_inverse(A)), div(one, _det(A)), "det(A⁻¹) = 1/det A.", ()),
        (div(_exp(a), _exp(b)), _exp(sub(a, b)), "eᵃ/eᵇ = eᵃ⁻ᵇ.", ()),
        (_exp(_log(a)), a, "The exponential undoes the logarithm.", ()),
        (ops.absolute(a), neg(a), "|a| = −a.", [nonnegative(neg(a))]),
        (ops.sign(a), number(-1), "The sign of a negative number is −1.", [positive(neg(a))]),
        (mul(ops.pinv(X), X), I_n, "A⁺A = I for independent columns.", [ops.full_column_rank(X)]),
        (mul(X, ops.pinv(X)), I_m, "AA⁺ = I for independent rows.", [ops.full_column_rank(transpose(X))]),
        (
            _det(add(B, A)),
            mul(_det(A), _det(add(I_n, mul(_inverse(A), B)))),
            "A + B = A(I + A⁻¹B), and det is multiplicative.",
            (),
        ),
        (ops.power(ops.sqrt(a), 2), a, "(√a)² = a.", ()),
        (mul(transpose(X), X, ops.pinv(X)), transpose(X), "XX⁺ is symmetric, and XX⁺X = X.", ()),
        (mul(ops.pinv(X), X, transpose(X)), transpose(X), "X⁺X is symmetric, and XX⁺X = X.", ()),
    ]
]


def said(rule: Rule) -> str:
    """As a reason: without its capital, unless that is a symbol or a name, and without its full stop."""
    first, _, rest = rule.says.removesuffix(".").partition(" ")
    is_word = first.isalpha() and first.isascii() and first[1:] == first[1:].lower() and rest[:1].isalpha()
    return f"{first.lower() if is_word and first not in ('Kronecker', 'Hölder') else first} {rest}".strip()


def plain(term: Term) -> Term:
    """The kernel writes log |x| for every logarithm."""
    return transform(term, lambda x: _log(x.args[0].args[0]) if x.op is _log and x.args[0].op is ops.absolute else x)


@cache
def _equations() -> list[tuple[Rule, Term, Term, frozenset[object]]]:
    """Each with the operators that its left side needs."""
    found = []
    for rule in (*RULES.values(), *_SHORTCUTS):
        left, right = map(plain, rule.gives.sides)
        kinds = {node.op for node in left.walk() if isinstance(node.op, ops.Operator) or node.op in (Op.ONES, Op.UNIT)}
        is_whole = {*rule.symbols} <= {*free_symbols(left)} and left.op is not ops.rank
        if (
            rule.gives.relation is Relation.EQUAL
            and kinds
            and is_whole
            and rule.name not in ("inverse", "log-abs", "blocks")
        ):
            found.append((rule, left, right, frozenset(kinds)))
    return found


def rewrites(term: Term, values: Values, holds: Callable[[Statement], bool]) -> Iterator[list[Rewrite]]:
    """For each law, its instances in the term."""
    nodes = shown_in(term)
    present = {node.op for node in nodes} | {Op.UNIT for node in nodes if node.op in (Op.ENTRY, Op.ROW)}
    for rule, left, right, kinds in _equations():
        for swap in ({}, {ops.pinv: _inverse}) if ops.pinv in kinds and left.op is ops.pinv else ({},):
            if {swap.get(kind, kind) for kind in kinds} <= present:  # type: ignore[call-overload]
                sides = [transform(x, lambda t, s=swap: s[t.op](*t.args) if t.op in s else t) for x in (left, right)]  # type: ignore[misc]
                if found := list(_instances(rule, sides[0], sides[1], nodes, values, holds)):
                    yield found


def _instances(
    rule: Rule, left: Term, right: Term, nodes: Sequence[Term], values: Values, holds: Callable[[Statement], bool]
) -> Iterator[Rewrite]:
    seen = set()
    for candidate in _candidates(left, nodes, values):
        for binding in Matcher(values).term(left, candidate, {}):
            with suppress(ShapeError, KeyError):
                new, needs = (
                    tidied(_at(right, binding)),
                    [need.map(lambda x, b=binding: tidied(_at(x, b))) for need in rule.needs],
                )  # type: ignore[misc]
                if (
                    candidate not in seen
                    and new.shape == candidate.shape
                    and values(new) != values(candidate)
                    and all(map(holds, [*needs, *conditions(new)]))
                ):
                    seen.add(candidate)
                    is_case = candidate.op in (ops.absolute, ops.sign, ops.larger) and needs
                    says: Words = (equal(candidate, new), ", as ", _readable(needs[0])) if is_case else (said(rule),)
                    yield Rewrite(candidate, new, Why(says), 1)


def _readable(need: Statement) -> Statement:
    """−a ≥ 0 as a ≤ 0."""
    if need.left.op is not Op.NEG or summands(need.right):
        return need
    return Statement(
        need.left.args[0], Relation.LESS if need.relation is Relation.GREATER else Relation.AT_MOST, need.right
    )


def _candidates(pattern: Term, nodes: Sequence[Term], values: Values) -> Iterator[Term]:
    if pattern.op not in (Op.MUL, Op.DIV):
        yield from (node for node in nodes if node.op is pattern.op)
        return
    for product in dict.fromkeys(product_of(node) for node in nodes if node.op is not Op.ADD):
        if pattern.args[0].is_scalar:
            atoms = [Scale.of(atom) ** (1 if k > 0 else -1) for atom, k in product.scale.powers for _ in range(abs(k))]
            yield from (
                pattern.with_args(x.term(), (y if pattern.op is Op.MUL else y**-1).term())
                for x, y in permutations(atoms[:6], 2)
            )
        else:
            words = (word for word, _ in spellings(product, values))
            yield from (
                mul(*w[j:k]) for w in words for k in range(len(w) + 1) for j in range(k - len(pattern.args) + 1)
            )


def _at(term: Term, binding: Binding) -> Term:
    sizes = {name: size for name, size in binding.items() if isinstance(name, str) and isinstance(size, Size)}
    terms = {resize(x, sizes): y for x, y in binding.items() if isinstance(x, Term) and isinstance(y, Term)}
    return substitute(resize(term, sizes), terms)


class Matcher:
    """In a pattern, a symbol stands for any term, and in a product for any run of factors."""

    def __init__(self, values: Values) -> None:
        self.values = values

    def term(self, pattern: Term, term: Term, bound: Binding) -> Iterator[Binding]:
        bound = dict(bound)
        for ours, theirs in zip(pattern.shape, term.shape, strict=True):
            if (bound.setdefault(ours.name, theirs) if ours.name else theirs if ours.names else ours) != theirs:
                return
        if pattern.op is Op.SYMBOL or pattern.op is term.op is Op.UNIT:
            earlier = bound.setdefault(pattern, term)
            yield from [bound] * (isinstance(earlier, Term) and self.values(earlier) == self.values(term))
        elif pattern.op is Op.TRANSPOSE and term.op is not Op.TRANSPOSE and not term.is_scalar:
            scale, word = product_of(term)
            yield from self.term(
                pattern.args[0], term_of(Product(scale, self.values.flipped(word)), term.shape.T), bound
            )
        elif pattern.op in (Op.MUL, Op.DIV):
            yield from self._product(pattern, term, bound)
        elif pattern.op is Op.ADD and len(pattern.args) == 2:
            parts = summands(term)
            for k, part in enumerate(parts if parts[1:] else ()):
                yield from self._each(pattern.args, [total(parts[:k] + parts[k + 1 :], term.shape), part], bound)
        elif pattern.op is term.op and len(pattern.args) == len(term.args) and pattern.data == term.data:
            yield from self._each(pattern.args, term.args, bound)

    def _product(self, pattern: Term, term: Term, bound: Binding) -> Iterator[Binding]:
        scale, word = product_of(term)
        if not pattern.args[0].is_scalar:
            if term.op is Op.MUL and not any(factor.is_scalar for factor in term.args):
                yield from self._word(pattern.args, term.args if term.is_scalar else word, bound)
        elif not pattern.is_scalar:
            if scale != Scale():
                yield from self._each(pattern.args, [scale.term(), term_of(Product(Scale(), word), term.shape)], bound)
        elif term.op is pattern.op and len(term.args) == 2 and all(x.is_scalar for x in term.args):
            yield from self._each(pattern.args, term.args, bound)
        elif term.op is pattern.op is Op.MUL:
            first = Scale(scale.number) if abs(scale.number) != 1 else Scale(powers=scale.powers[:1])
            halves = [term_of(Product(each), term.shape) for each in (first, scale * reciprocal(first))]
            yield from self._each(pattern.args, halves, bound) if one not in halves else ()

    def _word(self, patterns: Word, word: Word, bound: Binding) -> Iterator[Binding]:
        if not patterns or not word:
            yield from [bound] * (not patterns and not word)
            return
        for k in range(1, len(word) + 1 if patterns[0].op in (Op.SYMBOL, Op.TRANSPOSE) else 2):
            for found in self.term(patterns[0], mul(*word[:k]), bound):
                yield from self._word(patterns[1:], word[k:], found)

    def _each(self, patterns: Sequence[Term], terms: Sequence[Term], bound: Binding) -> Iterator[Binding]:
        if not patterns:
            yield bound
            return
        for found in self.term(patterns[0], terms[0], bound):
            yield from self._each(patterns[1:], terms[1:], found)
