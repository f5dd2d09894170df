"""Which terms are quadratic in the unknowns, and why another is refused."""

from collections.abc import Collection
from functools import lru_cache

from derive import operators as ops
from derive.notation import unicode
from derive.optimise.algebra.expander import can_open, involves, is_length, whole_exponent
from derive.rules.moments import UnknownMoment, degree
from derive.terms import InputError, Op, Term
from derive.terms.binding import transform, unfold


def quadratic_degree(term: Term, unknowns: Collection[Term]) -> int:
    """0, 1 or 2. Any other term, or one that cannot be multiplied out, is an InputError that points at the cause."""
    return _checked(term, tuple(unknowns))


@lru_cache(maxsize=1 << 12)
def degree_bound(term: Term, unknowns: tuple[Term, ...]) -> int:
    """3 stands for anything beyond a quadratic."""
    try:
        return min(degree(transform(unfold(term), _as_norm), set(unknowns)), 3)
    except UnknownMoment:
        return 3


@lru_cache(maxsize=1 << 12)
def _checked(term: Term, unknowns: tuple[Term, ...]) -> int:
    if not involves(term, unknowns):
        return 0
    found = degree_bound(term, unknowns)
    if can_open(term, unknowns):
        for part in _parts(term):
            _checked(part, unknowns)
    elif found <= 2:
        move = "write it with sums and matrix products instead"
        raise InputError(f"{unicode(term)} holds {_names(term, unknowns)}; {move}", term.span)
    if found > 2:
        raise _not_quadratic(term, unknowns)
    return found


def _parts(term: Term) -> tuple[Term, ...]:
    """Those that must be quadratic too. Under a square, a norm itself need not be."""
    if term.op is ops.power and is_length(term.args[0]) and (whole_exponent(term) or 0) > 1:
        return term.args[0].args
    return term.args[:1] if term.op is Op.NAMED else term.args


def _as_norm(node: Term) -> Term:
    """|t| is not a polynomial, but as for any norm, its square is."""
    return ops.norm(node.args[0]) if node.op is ops.absolute else node


def _not_quadratic(term: Term, unknowns: Collection[Term]) -> InputError:
    hint = "beside a variance or a covariance, the other unknowns must enter quadratically"
    if is_length(term):
        hint = "did you mean its square?"
    elif sum(involves(term, [unknown]) for unknown in unknowns) > 1:
        hint = "solve for one of them at a time, or see that no term multiplies more than two unknowns"
    return InputError(f"{unicode(term)} is not quadratic in {_names(term, unknowns)}: {hint}", term.span)


def _names(term: Term, unknowns: Collection[Term]) -> str:
    return " and ".join(unicode(unknown) for unknown in unknowns if involves(term, [unknown]))
