"""Terms with indices as whole-array code. Each index becomes an axis, so that Σᵢ cᵢxᵢ is printed as `c @ X`."""

import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from derive import operators as ops
from derive.codegen.code import Code, call
from derive.optimise.algebra.expander import involves, whole_exponent
from derive.terms import ONE, SCALAR, Op, Term, build
from derive.terms.binding import free_symbols
from derive.terms.entrywise import typical_entry

Axes = tuple[int, ...]  # Each axis has a number. Axes with the same number are paired.
Scope = Mapping[Term, int]  # The axis of each index.


class NeedsLoop(Exception):
    """Something varies with the index that has no whole-array form, such as an inverse."""


class ArrayPrinter(Protocol):
    """What the vectoriser asks of the printer that it serves."""

    def code(self, term: Term) -> Code: ...
    def standing_for(self, term: Term, code: Code) -> Term: ...
    def densified(self, array: Code) -> Code: ...
    def matrix_times(self, left: Code, right: Code) -> Code: ...
    def applied(self, inverse: Term, operand: Code, turned: bool) -> Code: ...


class Tensor(NamedTuple):
    code: Code
    axes: Axes = ()
    may_be_sparse: bool = False
    inverse: Term | None = None  # The term, if it is an inverse, which is better applied than formed.
    is_identity: bool = False

    def arranged(self, axes: Axes) -> Code:
        """With its axes in this order, ready to broadcast along those that it lacks."""
        order = [self.axes.index(axis) for axis in axes if axis in self.axes]
        code = self.code
        if order != sorted(order):
            code = code.attribute(".T") if len(order) == 2 else call("np.transpose", code, str(tuple(order)))
        slots = list(
            itertools.dropwhile(lambda slot: slot == "None", (":" if a in self.axes else "None" for a in axes))
        )
        return code.attribute(f"[{', '.join(slots)}]") if "None" in slots else code


class Vectoriser:
    def __init__(self, printer: ArrayPrinter) -> None:
        self.printer, self.numbers = printer, itertools.count()

    def whole(self, terms: Sequence[Term], indices: Sequence[Term] = ()) -> list[Code]:
        """Terms of one shape, as arrays that broadcast together: the axes of the indices come first."""
        scope = {index: next(self.numbers) for index in indices}
        row, column = next(self.numbers), next(self.numbers)
        axes = (*scope.values(), *_own_axes(terms[0], row, column))
        found = (self._joined(self._varying(term, row, column, scope), axes) for term in terms)
        return [(self._dense(tensor) if indices else tensor).arranged(axes) for tensor in found]

    def _tensor(self, term: Term, row: int, column: int, scope: Scope) -> Tensor:
        return self._joined(self._factors(term, row, column, scope), (*scope.values(), *_own_axes(term, row, column)))

    def _factors(self, term: Term, row: int, column: int, scope: Scope) -> list[Tensor]:
        """Tensors whose product is the term, once it is summed over all axes but these and those of the scope."""
        if involves(term, scope):
            return self._varying(term, row, column, scope)
        axes = _own_axes(term, row, column)
        if len(set(axes)) < len(axes):
            return [Tensor(self.printer.code(term).attribute(".diagonal()"), (row,))]
        if term.op is Op.TRANSPOSE:
            return self._factors(term.args[0], column, row, scope)
        inverse = term if term.op is ops.inverse and axes else None
        return [Tensor(self.printer.code(term), axes, len(axes) == 2, inverse, term.op is Op.IDENTITY and bool(axes))]

    def _varying(self, term: Term, row: int, column: int, scope: Scope) -> list[Tensor]:
        inner = next(self.numbers)
        match term:
            case Term(Op.SUM) if (found := typical_entry(term)) and {*found[1]} <= {*free_symbols(found[0])}:
                own = dict(zip(found[1], _own_axes(term, row, column), strict=True))
                return self._factors(found[0], inner, inner, {**scope, **own})
            case Term(Op.SUM, [Term(Op.ADD, parts), index]) if ONE not in term.shape:
                return self._factors(build.add(*(build.summation(part, index) for part in parts)), row, column, scope)
            case Term(Op.SUM | Op.PRODUCT, [body, index]):
                factors = self._factors(body, row, column, {**scope, index: inner})
                return self._reduced(term, factors, inner, (*scope.values(), row, column))
            case _ if not involves(term, scope):
                return self._factors(term, row, column, scope)
            case Term(Op.NAMED, [body, *_]):
                return self._factors(body, row, column, scope)
            case Term(Op.TRANSPOSE, [argument]):
                return self._factors(argument, column, row, scope)
            case Term(Op.ENTRY | Op.ROW, [whole, index]) if index in scope:
                return self._factors(whole, scope[index], row, scope)
            case Term(Op.UNIT):
                return self._factors(build.identity(term.shape.rows), scope[term], row, scope)
            case Term(ops.trace | ops.diagonal, [square]):
                along = inner if term.is_scalar else row
                return self._factors(square, along, along, scope)
            # Numbers are kept out of a sum of outer products, so that it stays one product of matrices.
            case Term(Op.DIV, [above, below]) if not term.is_scalar:
                return self._chain([ops.inverse(below), above], row, column, scope)
            case Term(Op.NEG, [argument]) if ONE not in term.shape:
                return self._chain([build.number(-1), argument], row, column, scope)
            case Term(ops.hadamard, parts):
                return [factor for part in parts for factor in self._factors(part, row, column, scope)]
            case Term(Op.MUL, factors):
                return self._chain(build.group_scalars(factors), row, column, scope)
            case Term(ops.power, [Term(ops.norm, [inside]), _]) if whole_exponent(term) == 2:
                return [self._tensor(inside, inner, next(self.numbers), scope)] * 2
            case Term(ops.norm, [inside]):
                return self._factors(ops.sqrt(ops.squared_norm(inside)), row, column, scope)
            case Term(ops.one_norm | ops.max_norm, [inside]) if not inside.is_scalar:
                tensor = self._dense(self._tensor(inside, inner, column, scope))
                sizes = Tensor(call("abs", tensor.code), tensor.axes)
                return [_along(sizes, "np.sum" if term.op is ops.one_norm else "np.max", inner)]
            case Term(Op.ADD | Op.NEG | Op.DIV) | Term(ops.Operator(takes_numbers=True)):
                return [self._entrywise(term, row, column, scope)]
            case Term(ops.power | ops.inverse) if term.is_scalar:
                return [self._entrywise(term, row, column, scope)]
        raise NeedsLoop

    def _reduced(self, term: Term, factors: list[Tensor], axis: int, kept: Axes) -> list[Tensor]:
        """A sum, a product or a stand-in such as the maximum, along the axis of its index."""
        if not any(axis in factor.axes for factor in factors):
            factors.append(Tensor(self.printer.code(build.ones(term.args[1].shape.rows)), (axis,)))
        if term.op is Op.SUM and not term.data:
            return factors
        return [_along(self._dense(self._joined(factors, (*kept, axis))), term.data or "np.prod", axis)]

    def _chain(self, factors: Sequence[Term], row: int, column: int, scope: Scope) -> list[Tensor]:
        word = [factor for factor in factors if not factor.is_scalar]
        links = [row, *(next(self.numbers) for _ in word[1:]), column]
        picking = set()
        for k, (left, right) in enumerate(itertools.pairwise(word), 1):
            # A unit vector only picks an entry from its neighbour.
            if right in scope or (left.op is Op.TRANSPOSE and left.args[0] in scope):
                links[k] = scope[right if right in scope else left.args[0]]
                picking.add(k if right in scope else k - 1)
        parts = [(factor, row, column) for factor in factors if factor.is_scalar]
        parts += [(factor, links[k], links[k + 1]) for k, factor in enumerate(word) if k not in picking]
        return [tensor for part in parts for tensor in self._factors(*part, scope)]

    def _entrywise(self, term: Term, row: int, column: int, scope: Scope) -> Tensor:
        """The printer sees a scalar in the place of each array."""
        signed = [(term.op is Op.ADD and part.op is Op.NEG, part) for part in term.args]
        parts = [part.args[0] if negative else part for negative, part in signed]
        arrays = {
            p: self._dense(self._tensor(p, row, column, scope)) for p in parts if not p.is_scalar or involves(p, scope)
        }
        axes = tuple(dict.fromkeys(a for t in sorted(arrays.values(), key=lambda t: -len(t.axes)) for a in t.axes))
        stand_ins = {part: self.printer.standing_for(part, tensor.arranged(axes)) for part, tensor in arrays.items()}
        arguments = [stand_ins.get(part, part) for part in parts]
        arguments = [
            build.neg(part) if negative else part for (negative, _), part in zip(signed, arguments, strict=True)
        ]
        return Tensor(self.printer.code(Term(term.op, tuple(arguments), SCALAR, term.data)), axes)

    def _dense(self, tensor: Tensor) -> Tensor:
        return Tensor(self.printer.densified(tensor.code), tensor.axes) if tensor.may_be_sparse else tensor

    def _joined(self, factors: list[Tensor], kept: Axes) -> Tensor:
        """Multiply in pairs, each time those whose product has the fewest axes. Numbers come last."""
        numbers, arrays = [f for f in factors if not f.axes], _without_identities([f for f in factors if f.axes], kept)

        def needed(*taken: int) -> set[int]:
            return {*kept, *(axis for k, other in enumerate(arrays) if k not in taken for axis in other.axes)}

        def cost(pair: tuple[int, int]) -> tuple[bool, int, int]:
            left, right = (set(arrays[k].axes) for k in pair)
            return not left & right, len((left | right) & needed(*pair)), len(left | right)

        arrays = [_summed(array, needed(k)) for k, array in enumerate(arrays)]
        while len(arrays) > 1:
            i, j = min(itertools.combinations(range(len(arrays)), 2), key=cost)
            arrays[i] = self._pair(arrays[i], arrays[j], needed(i, j))
            del arrays[j]
        *numbers, result = numbers + [_summed(array, set(kept)) for array in arrays]
        for number in reversed(numbers):
            result = result._replace(code=number.code.times("*", result.code), inverse=None, is_identity=False)
        return result

    def _pair(self, left: Tensor, right: Tensor, needed: set[int]) -> Tensor:
        shared, every = set(left.axes) & set(right.axes), tuple(dict.fromkeys(left.axes + right.axes))
        if len(shared) == 1 and not shared & needed and max(len(left.axes), len(right.axes)) <= 2:
            left, right = (right, left) if right.inverse else (left, right)
            before, after = (tuple(axis for axis in side.axes if axis not in shared) for side in (left, right))
            operand = right.arranged((*shared, *after))
            if left.inverse:
                product = self.printer.applied(left.inverse, operand, turned=left.axes[0] in shared)
            else:
                product = self.printer.matrix_times(left.arranged((*before, *shared)), operand)
            return _summed(Tensor(product, before + after, left.may_be_sparse and right.may_be_sparse), needed)
        if len(every) > 2:
            left, right = self._dense(left), self._dense(right)
        axes = right.axes if len(right.axes) == len(every) else every
        product = left.arranged(axes).times("*", right.arranged(axes))
        return _summed(Tensor(product, axes, left.may_be_sparse or right.may_be_sparse), needed)


def _without_identities(arrays: list[Tensor], kept: Axes) -> list[Tensor]:
    """Summed along one of its axes, an identity only renames that axis of the other factors."""
    for k, identity in ((k, each) for k, each in enumerate(arrays) if each.is_identity):
        others = arrays[:k] + arrays[k + 1 :]
        for old, new in (identity.axes, identity.axes[::-1]):
            holders = [other for other in others if old in other.axes]
            if old not in kept and holders and not any(new in holder.axes for holder in holders):
                renamed = [other._replace(axes=tuple(new if a == old else a for a in other.axes)) for other in others]
                return _without_identities(renamed, kept)
    return arrays


def _own_axes(term: Term, row: int, column: int) -> Axes:
    return tuple(axis for axis, size in zip((row, column), term.shape, strict=True) if size != ONE)


def _summed(tensor: Tensor, needed: set[int]) -> Tensor:
    if tensor.axes and not needed & set(tensor.axes):
        return Tensor(tensor.code.attribute(".sum()"))
    for axis in [axis for axis in tensor.axes if axis not in needed]:
        rest = tuple(other for other in tensor.axes if other != axis)
        tensor = Tensor(tensor.code.attribute(f".sum(axis={tensor.axes.index(axis)})"), rest)
    return tensor


def _along(tensor: Tensor, function: str, axis: int) -> Tensor:
    rest = tuple(other for other in tensor.axes if other != axis)
    return Tensor(call(function, tensor.code, *([f"axis={tensor.axes.index(axis)}"] if rest else [])), rest)
