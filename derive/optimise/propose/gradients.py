"""Gradients by the product rule, with residuals left as they were written."""

from collections.abc import Collection
from functools import lru_cache

from derive import operators as ops
from derive.notation import unicode
from derive.optimise.propose.expander import Expander, involves, is_length, whole_exponent
from derive.optimise.propose.products import Scale, Sum
from derive.terms import ONE, InputError, Op, Term, build
from derive.terms.binding import fresh

_LINEAR = (Op.NEG, Op.TRANSPOSE, ops.trace)


def degree(term: Term, unknowns: Collection[Term]) -> int:
    """The degree of the term in the unknowns. Raises InputError, pointing at the cause, unless it is at most 2."""
    return _degree(term, tuple(unknowns))


@lru_cache(maxsize=1 << 12)
def _degree(term: Term, unknowns: tuple[Term, ...]) -> int:
    if not involves(term, unknowns):
        return 0
    match term:
        case Term(Op.SYMBOL):
            found = 1
        case Term(Op.ADD, parts):
            found = max(_degree(part, unknowns) for part in parts)
        case Term(op, factors) if op is Op.MUL or (op is ops.hadamard and term.shape.cols == ONE):
            found = sum(_degree(factor, unknowns) for factor in factors)
            if op is ops.hadamard and found > 1:
                raise not_quadratic(term, unknowns)
        case Term(op, [argument, *_]) if op in (*_LINEAR, Op.NAMED):
            found = _degree(argument, unknowns)
        case Term(Op.DIV, [above, below]) if not involves(below, unknowns):
            found = _degree(above, unknowns)
        case Term(ops.power, [base, _]) if (exponent := whole_exponent(term) or 0) > 0:
            found = exponent * _degree(base.args[0] if is_length(base) and exponent > 1 else base, unknowns)
        case _:
            raise not_quadratic(term, unknowns)
    if found > 2:
        raise not_quadratic(term, unknowns)
    return found


def not_quadratic(term: Term, unknowns: Collection[Term]) -> InputError:
    names = " and ".join(unicode(unknown) for unknown in unknowns if involves(term, [unknown]))
    hint = "only quadratic objectives and Gaussian likelihoods have a closed form here"
    if term.op is ops.one_norm:
        hint = "the 1-norm has no closed form; for the lasso, see `derive code lasso`"
    elif is_length(term):
        hint = "did you mean its square?"
    elif term.op in (Op.BLOCK, ops.diag, ops.diagonal, ops.hadamard):
        return InputError(f"{unicode(term)} holds {names}; write it with sums and matrix products instead", term.span)
    elif " and " in names:
        hint = "solve for one of them at a time, or see that no term multiplies more than two unknowns"
    return InputError(f"{unicode(term)} is not quadratic in {names}: {hint}", term.span)


def gradient(algebra: Expander, function: Term, unknown: Term) -> Sum:
    """Read the gradient G off the differential df = tr(Gᵀ dU)."""
    change = fresh(unknown, [function])
    expanded = algebra.expand(_differential(function, unknown, change), lambda term: involves(term, [change]))
    total = Sum(unknown.shape)
    for scale, _ in expanded.products:
        atom = next(atom for atom, _ in scale.powers if involves(atom, [change]))
        total += _coefficient(algebra, atom, change).times(scale / Scale.of(atom))
    return total


def cycle(atom: Term) -> tuple[Term, ...]:
    """The factors of a scalar uᵀAv or tr(AB), which may be rotated freely."""
    inside = atom.args[0] if atom.op is ops.trace else atom
    return inside.args if inside.op is Op.MUL else (inside,)


def _coefficient(algebra: Expander, atom: Term, change: Term) -> Sum:
    """For tr(A dU B) this is AᵀBᵀ."""
    word = cycle(atom)
    word = word if change in word else algebra.flip(word)
    at = word.index(change)
    return Sum(change.shape, (algebra.product(Scale(), algebra.flip(word[at + 1 :] + word[:at])),))


def _differential(function: Term, unknown: Term, change: Term) -> Term:
    def d(term: Term) -> Term:
        if not involves(term, [unknown]):
            return build.zero(term.shape)
        match term:
            case Term(Op.SYMBOL):
                return change
            case Term(Op.NAMED, [body, *_]):
                return d(body)
            case Term(Op.MUL | ops.hadamard, factors):
                varying = [k for k, factor in enumerate(factors) if involves(factor, [unknown])]
                return build.add(*(term.with_args(*factors[:k], d(factors[k]), *factors[k + 1 :]) for k in varying))
            case Term(Op.DIV, [above, below]):
                return build.div(d(above), below)
            case Term(ops.power, [base, _]) if whole_exponent(term) == 1:
                return d(base)
            case Term(ops.power, [base, _]) if is_length(base):
                return d(ops.trace(build.mul(build.transpose(base.args[0]), base.args[0])))
            case Term(ops.power, [base, _]):
                return d(build.mul(base, base))
        return term.with_args(*map(d, term.args))

    return d(function)
