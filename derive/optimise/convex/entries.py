"""An objective as a list of summands, each a formula in numbers that is summed over up to two indices."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from derive import operators as ops
from derive.operators.activations import logsumexp, softmax
from derive.optimise.algebra.degrees import degree_bound
from derive.optimise.algebra.expander import involves, whole_exponent
from derive.optimise.convex.refusals import OutOfReach
from derive.terms import ONE, SCALAR, Op, Size, Term, build
from derive.terms.binding import free_symbols, fresh, substitute
from derive.terms.entrywise import entry_at, typical_entry
from derive.terms.places import is_place

Index = Term | None  # None for a side of length 1


class Summand(NamedTuple):
    """Σ weight · formula over the indices. Only the formula holds unknowns."""

    indices: tuple[Term, ...]
    weight: Term
    formula: Term
    written: Term  # the term of the objective that it comes from

    @property
    def body(self) -> Term:
        return times(self.weight, self.formula)

    def renamed(self) -> "Summand":
        """With the indices i and j."""
        if len(self.indices) > 2:
            raise OutOfReach("has more than two indices; write it with matrices")
        names = {old: build.unit(new, old.shape.rows) for old, new in zip(self.indices, "ij", strict=False)}
        weight, formula = (substitute(each, names) for each in (self.weight, self.formula))
        return Summand(tuple(names.values()), weight, formula, self.written)


def times(*factors: Term) -> Term:
    """The product, with its signs in front and without factors of 1."""
    plain, is_negative = [], False
    for factor in factors:
        while factor.op is Op.NEG:
            factor, is_negative = factor.args[0], not is_negative
        plain += [] if factor == build.number(1) else [factor]
    product = build.mul(*plain) if plain else build.number(1)
    return build.neg(product) if is_negative else product


def summed(body: Term, indices: Sequence[Term]) -> Term:
    return build.summation(summed(body, indices[1:]), indices[0]) if indices else body


class EntryTaker:
    """Takes entries of arrays until each unknown stands in an affine number, such as (Xw)ᵢ."""

    def __init__(self, unknowns: Sequence[Term], beside: Sequence[Term] = ()) -> None:
        self.unknowns, self._taken = unknowns, list(beside)

    def degree(self, term: Term) -> int:
        return degree_bound(term, tuple(self.unknowns))

    def summands(self, written: Term) -> Iterator[Summand]:
        for indices, weight, formula in self._split(self.number(written), self.degree(written) == 1):
            own = tuple(index for index in indices if index in free_symbols(formula))
            weight = times(weight)
            size = weight.args[0] if weight.op is Op.NEG else weight
            for index in (index for index in indices if index not in own):
                plain = fresh(build.unit("j", index.shape.rows), [size])
                size = build.summation(substitute(size, {index: plain}), plain)
            yield Summand(own, build.neg(size) if weight.op is Op.NEG else size, formula, written)

    def _split(self, term: Term, is_linear: bool) -> Iterator[tuple[tuple[Term, ...], Term, Term]]:
        """A term that is linear as a whole, such as yᵀXw, is opened as an inner product."""
        varying, split = (
            [arg for arg in term.args if involves(arg, self.unknowns)],
            partial(self._split, is_linear=is_linear),
        )
        match term:
            case Term(Op.ADD, parts) if self.degree(term) > 1:
                yield from (each for part in parts for each in split(part))
            case Term(Op.SUM, [body, index]) if varying:
                own = self._index(index.shape.rows)
                inner = self._split(substitute(body, {index: own}), False)
                yield from (((own, *rest), c, f) for rest, c, f in inner)
            case Term(Op.NEG | Op.DIV, [inner, *below]) if varying == [inner]:
                yield from ((rest, term.with_args(c, *below), f) for rest, c, f in split(inner))
            case Term(Op.MUL, parts) if len(varying) == 1 and all(part.is_scalar for part in parts):
                others = [part for part in parts if part not in varying]
                yield from ((rest, times(*others, c), f) for rest, c, f in split(varying[0]))
            case Term(Op.MUL, [row, *word]) if is_linear and row not in varying and row.shape.cols != ONE:
                k = self._index(row.shape.cols)
                yield (k,), self.entry(row, None, k), self._of_word(word, k, None)
            case Term(ops.log, [Term(Op.DIV, [Term(ops.exp, [exponent]), Term(Op.SUM) as total])]):
                yield from split(build.sub(exponent, ops.log(total)))
            case Term(ops.log, [Term(Op.MUL, [share, Term(Op.SUM) as total])]) if not involves(share, self.unknowns):
                yield from split(build.add(ops.log(total), ops.log(share)))
            case _:
                yield (), build.number(1), term

    def _index(self, length: Size) -> Term:
        """One that no other sum has."""
        self._taken.append(fresh(build.unit("k", length), self._taken))
        return self._taken[-1]

    def number(self, term: Term) -> Term:
        """The same scalar, without arrays in which an unknown stands under a function."""
        if not involves(term, self.unknowns):
            return term
        match term:
            case Term(Op.NAMED, [body, *arguments]) if not arguments or not all(a.is_scalar for a in arguments):
                return self.number(body)
            case Term(Op.NAMED, [body, *_]) if Op.SUM in (node.op for node in self.number(body).walk()):
                return self.number(body)
            case Term(Op.TRANSPOSE, [inner]):
                return self.number(inner)
            case Term(Op.ENTRY, [vector, index]):
                return self.entry(vector, index, None)
            case Term(Op.SUM, [body, index]):
                return build.summation(self.number(body), index)
            case Term(Op.MUL, factors) if not all(factor.is_scalar for factor in factors):
                return self._of_product(term, None, None)
            case Term(ops.one_norm, [array]):
                return self._total(array, ops.absolute)
            case Term(ops.norm, [inner]) if inner.is_scalar:
                return ops.absolute(self.number(inner))
            case Term(ops.power, [Term(ops.norm, [array]), _]) if whole_exponent(term) == 2 and self.degree(array) > 1:
                return self._total(array, lambda entry: ops.power(entry, 2))
            case Term(ops.trace, [square]) if self.degree(square) > 1:
                index = self._index(square.shape.rows)
                return build.summation(self.entry(square, index, index), index)
            case Term(operator, [vector]) if operator is logsumexp:
                return ops.log(self._total(vector, ops.exp))
        if not all(part.is_scalar for part in term.args):
            return term
        return term.with_args(*map(self.number, term.args)).at(term.span)

    def _total(self, array: Term, function: Callable[[Term], Term]) -> Term:
        i, j = (None if length == ONE else self._index(length) for length in array.shape)
        return summed(function(self.entry(array, i, j)), [index for index in (i, j) if index])

    def entry(self, array: Term, i: Index, j: Index) -> Term:
        if array.is_scalar:
            return self.number(array)
        if found := typical_entry(array):
            return self.number(substitute(found[0], dict(zip(found[1], filter(None, (i, j)), strict=True))))
        match array:
            case Term(Op.ONES | Op.ZERO):
                return build.number(array.op is Op.ONES)
            case Term(Op.NAMED, [body, *_]):
                return self.entry(body, i, j)
            case Term(Op.TRANSPOSE, [inner]):
                return self.entry(inner, j, i)
            case Term(Op.ROW, [matrix, index]):
                return self.entry(matrix, index, i)
            case Term(Op.ADD | Op.NEG | Op.DIV | ops.hadamard, parts):
                entries = tuple(self.entry(part, i, j) for part in parts)
                return Term(Op.MUL if array.op is ops.hadamard else array.op, entries, SCALAR, None, array.span)
            case Term(Op.MUL):
                return self._of_product(array, i, j)
            case Term(operator, [vector]) if operator is softmax:
                return build.div(ops.exp(self.entry(vector, i, j)), self._total(vector, ops.exp))
            case Term(Op.SYMBOL) if array in self.unknowns and i and not j and is_place(i):
                return build.mul(build.transpose(i), array)
        return entry_at(array, [index for index in (i, j) if index])

    def _of_product(self, product: Term, i: Index, j: Index) -> Term:
        factors = build.group_scalars(product.args)
        scalars, word = [self.number(f) for f in factors if f.is_scalar], [f for f in factors if not f.is_scalar]
        return times(*scalars, self._of_word(word, i, j)) if word else times(*scalars)

    def _of_word(self, word: Sequence[Term], i: Index, j: Index) -> Term:
        first, *rest = word
        if not rest:
            return self.entry(first, i, j)
        if first.op is ops.diag:
            return times(self.entry(first.args[0], i, None), self._of_word(rest, i, j))
        whole = build.mul(*word)
        if self.degree(whole) <= 1 and ONE not in (letter.shape.cols for letter in word[:-1]):
            return entry_at(whole, [index for index in (i, j) if index])
        # Cut beside the factor that hides an unknown, so that what is affine stays whole.
        cut = max(max(range(len(word)), key=lambda k: self.degree(word[k])), 1)
        k = None if word[cut].shape.rows == ONE else self._index(word[cut].shape.rows)
        return summed(times(self._of_word(word[:cut], i, k), self._of_word(word[cut:], k, j)), [k] if k else [])
