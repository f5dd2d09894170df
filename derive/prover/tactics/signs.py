"""Showing that a scalar or a matrix is semidefinite, or definite."""

from collections.abc import Iterator, Sequence

from derive import operators as ops
from derive.kernel.letters import sole_letter, value_of
from derive.kernel.normal_form import Fact, FactKind
from derive.kernel.polynomial import Atom, Letter, Monomial, Polynomial
from derive.operators import logarithms
from derive.operators.eigenvalues import largest_eigenvalue
from derive.operators.inverses import GRAM_ZERO
from derive.prover.search.factoring import factors
from derive.prover.search.inferences import Inference
from derive.prover.search.monomials import common_frames, ratio, sign_parts, single
from derive.prover.search.squares import SquarePiece, SumOfSquares, frames
from derive.prover.tactics import inverses, laws
from derive.prover.tactics.bounds import bounds
from derive.prover.tactics.elementary import HALF
from derive.prover.tactics.workspace import Workspace, first, sign_kind
from derive.rules import definiteness as rules
from derive.terms import Op, Size

_CANCELLING = 500  # work enough to cancel a scalar factor


def known(space: Workspace, fact: Fact) -> Inference | None:
    is_strict, value = fact.kind is FactKind.DEFINITE, space.reduce(fact.value)
    if value.constant is not None:
        return space.restate(space.show(fact.kind, value), fact.value)
    for step in space.facts(fact.kind):
        if step.value.shape == value.shape and (factor := ratio(value, space.reduce(step.value)) or 0) > 0:
            scaled = space.use(rules.MULTIPLE[is_strict], a=Polynomial.scalar(factor), A=step.value)
            return space.restate(scaled, fact.value)
    return None


def by_monomial(space: Workspace, fact: Fact) -> Inference | None:
    """From the signs of its factors, its letters and the centre of its word."""
    is_strict, value = fact.kind is FactKind.DEFINITE, fact.value
    if len(value) > 1:
        return None
    if (letter := sole_letter(value)) is not None:
        return _of_letter(space, letter, is_strict)
    ((monomial, coefficient),) = value
    with space.limited(space.effort if space.depth < 3 else 1):
        if not value.is_scalar and (coefficient != 1 or monomial.atoms):
            return space.use(rules.MULTIPLE[is_strict], **dict(zip("aA", value.split(), strict=True)))
        if coefficient == 1 and len(monomial.atoms) <= 1:
            pieces = (
                SquarePiece(Polynomial.scalar(), f.inner, outer, f.against)
                for f in reversed(list(frames(monomial, value.shape)))
                if (outer := f.right).constant is None or f.against
            )
            return first(_of_piece(space, piece, is_strict) for piece in pieces)
        return by_scalar_factors(space, fact)


def by_scalar_factors(space: Workspace, fact: Fact) -> Inference | None:
    is_strict, value = fact.kind is FactKind.DEFINITE, fact.value
    head, *rest = factors(value) if value.is_scalar else [value]
    if not rest:
        return None
    if head in rest:
        rest.remove(head)
        return space.use(rules.GRAM[is_strict], X=head, G=space.algebra.product(Polynomial.scalar(), *rest))
    product = space.algebra.product(*rest)
    if head.constant == -1 and len(rest) > 1:
        head, product = -rest[0], space.algebra.product(*rest[1:])
    attempts = (space.use(rules.MULTIPLE[is_strict], a=head * sign, A=product * sign) for sign in (1, -1))
    return first(attempts)


def _of_letter(space: Workspace, letter: Letter, is_strict: bool) -> Inference | None:
    """π and sizes are positive, and what is positive by a law is not negative."""
    value = value_of(letter)
    if letter.op is Op.PI:
        space.use(rules.PI_POSITIVE)
    elif letter.op is Op.SIZE and space.use(rules.SIZE, n=Size.of(letter.data)):
        space.use(rules.SUM.strict, A=Polynomial.scalar(), B=value - Polynomial.scalar())
    elif not space.keep(laws.by_law(space, Fact(FactKind.DEFINITE, value))):
        return None
    return space.show(FactKind.DEFINITE, value) if is_strict else space.use(rules.WEAKEN, A=value)


def _of_piece(space: Workspace, piece: SquarePiece, is_strict: bool) -> Inference | None:
    if is_strict and piece.against is not None and piece.against.constant == 1 and piece.outer.constant is None:
        step = space.use(rules.TRACED_GRAM, X=piece.outer, G=piece.inner)
        if step := step and space.use(rules.MULTIPLE.strict, a=piece.scale, A=step.value):
            return step
    if piece.outer.constant == 1:
        step = space.show(sign_kind(is_strict), piece.inner)
    else:
        step = space.use(rules.GRAM[is_strict], X=piece.outer, G=piece.inner)
    if step and piece.against is not None:
        step = space.use(rules.TRACE[is_strict], A=step.value, B=piece.against)
    if step and piece.scale.constant != 1:
        step = space.use(rules.MULTIPLE[is_strict], a=piece.scale, A=step.value)
    return step


class _Knowledge:
    """The workspace, as the search for a sum of squares sees it."""

    def __init__(self, space: Workspace) -> None:
        self.space, self.algebra, self.reduce = space, space.algebra, space.reduce

    def is_semidefinite(self, value: Polynomial) -> bool:
        with self.space.limited(0):
            return self.space.show(FactKind.SEMIDEFINITE, value) is not None

    def is_definite(self, value: Polynomial) -> bool:
        with self.space.limited(0):
            return self.space.show(FactKind.DEFINITE, value) is not None

    def sign(self, atoms: Sequence[Atom]) -> int:
        """What turns the product upright: the letter of λ_min(A) is λ_max(−A), and is negative where A is definite."""
        ends = [atom for atom in atoms if atom.word[0].op is largest_eigenvalue]
        return (-1) ** sum(self.is_semidefinite(Polynomial.scalar(-1, [atom])) for atom in ends)

    def reciprocal(self, value: Polynomial) -> Polynomial:
        return self.algebra.pinv(value)

    def bounds(self, value: Polynomial, bad: Monomial) -> Sequence[Polynomial]:
        with self.space.limited(min(1, self.space.effort - 1)):
            return list(dict.fromkeys(step.value for step in bounds(self.space, value, bad) if step and step.value))


def by_squares(space: Workspace, fact: Fact) -> Inference | None:
    is_strict, value = fact.kind is FactKind.DEFINITE, fact.value
    if space.reduce(value - value.T):
        return None
    knowledge = _Knowledge(space)
    searches = [(SumOfSquares(knowledge, False), value), (SumOfSquares(knowledge, True), space.reduce(value))]
    for moves in range(space.effort + 1):
        for search, start in searches:
            for pieces in search.decompose(start, moves):
                with space.limited(1):
                    if step := space.restate(_of_sum(space, pieces, is_strict), value):
                        return step
    return None


def _of_sum(space: Workspace, pieces: list[SquarePiece], is_strict: bool) -> Inference | None:
    for k, piece in enumerate(pieces):
        if total := _of_piece(space, piece, is_strict):
            for other in pieces[:k] + pieces[k + 1 :]:
                step = _of_piece(space, other, False)
                total = total and step and space.use(rules.SUM[is_strict], A=total.value, B=step.value)
            return total
    return None


def by_invertibility(space: Workspace, fact: Fact) -> Inference | None:
    """What is semidefinite is definite if it is known to be invertible, or is the Gram matrix of what is."""
    if space.keep(inverses.known(space, Fact(FactKind.INJECTIVE, fact.value))):
        return space.use(rules.STRENGTHEN, A=fact.value)
    for factor in (step.value for step in space.facts(FactKind.INJECTIVE) if len(step.value) > 1 and space.depth < 4):
        if factor.shape.cols == fact.value.shape.cols and not space.reduce(factor.T * factor - fact.value):
            gram = space.use(rules.GRAM.strict, X=factor, G=Polynomial.identity(factor.shape.rows))
            return space.restate(gram, fact.value)
    return None


def by_projection(space: Workspace, fact: Fact) -> Inference | None:
    """P = PᵀP."""
    value = fact.value
    if value.is_scalar or len(value) > 4 or space.reduce(value.T * value - value):
        return None
    return space.restate(space.use(rules.GRAM.weak, X=value, G=Polynomial.identity(value.shape.rows)), value)


def by_congruence(space: Workspace, fact: Fact) -> Inference | None:
    """Take off a frame that all monomials share, or clear an inverse from both sides."""
    is_strict, value = fact.kind is FactKind.DEFINITE, fact.value
    if space.effort < 2:
        return None
    with space.limited(space.effort - 1):
        for piece in _congruent_pieces(space, value):
            if step := space.restate(_of_piece(space, piece, is_strict), value):
                return step
    return None


def _congruent_pieces(space: Workspace, value: Polynomial) -> Iterator[SquarePiece]:
    one, unit = Polynomial.scalar(), Polynomial.identity(value.shape.rows)
    for inner, outer, is_traced in common_frames(value):
        yield SquarePiece(one, inner, outer, Polynomial.identity(outer.shape.cols) if is_traced else None)
    for letter in reversed(value.letters):
        if (
            letter.op is ops.pinv
            and letter.shape in (value.shape, one.shape)
            and space.show(FactKind.INJECTIVE, *letter.args)
        ):
            (cleared,), inverse = letter.args, value_of(letter)
            if cleared.is_scalar:
                yield SquarePiece(inverse, space.reduce(cleared * value), unit)
            yield SquarePiece(one, space.reduce(cleared.T * value * cleared), inverse * unit)


def by_roots(space: Workspace, fact: Fact) -> Inference | None:
    """c√a ≥ d√b from c²a ≥ d²b, while a and b are still as they were written."""
    value = fact.value
    # One monomial is taken away, and the rest share a root, as in (1 − t)√a.
    taken = [single(m, value.shape) * -c for m, c in value if c < 0 and _roots_in(m)] if value.is_scalar else []
    smaller = next((part for part in taken if len({_roots_in(m) for m in (value + part).terms}) == 1), None)
    if smaller is None:
        return None
    larger = value + smaller
    if not (first_square := _squared(space, larger)) or not (second_square := _squared(space, smaller)):
        return None
    step = space.restate(space.show(fact.kind, first_square - second_square), larger * larger - smaller * smaller)
    return step and space.use(rules.SQUARES[fact.kind is FactKind.DEFINITE], a=larger, b=smaller)


def _roots_in(monomial: Monomial) -> tuple[Letter, ...]:
    return tuple(x for atom in monomial.atoms if (x := atom.word[0]).op is ops.power and x.args[1] == HALF)


def _squared(space: Workspace, product: Polynomial) -> Polynomial | None:
    """With a in place of √a·√a. None if it has no root, or has one twice."""
    parts = factors(product)
    letters = {part: x for part in parts if (x := sole_letter(part)) is not None and x.op is ops.power}
    radicands = {part: x.args[0] for part, x in letters.items() if x.args[1] == HALF}
    if not radicands or any(parts.count(root) > 1 for root in radicands):
        return None
    return space.algebra.product(*(radicands.get(part, part * part) for part in parts))


def by_monotony(space: Workspace, fact: Fact) -> Inference | None:
    """Compare the squares of the two sides, or their logarithms."""
    is_strict, value = fact.kind is FactKind.DEFINITE, fact.value
    larger, smaller = sign_parts(value)
    if not value.is_scalar or not smaller or space.effort < 2:
        return None
    kinds = {letter.op for letter in value.letters}
    with space.limited(space.effort - 1):
        by_logarithms = kinds & {ops.exp, ops.power} and len(value) == 2
        step = space.use(logarithms.LOGS_ORDER[is_strict], a=larger, b=smaller) if by_logarithms else None
        if not step and kinds & {ops.power, ops.absolute, *ops.NORMS}:
            step = space.use(rules.SQUARES[is_strict], a=larger, b=smaller)
    return step


def split_zero_sum(space: Workspace, zero: Inference) -> None:
    """Where semidefinite pieces sum to zero, each is zero."""
    if not zero.value.is_scalar or not zero.value:
        return
    for value in (zero.value, -zero.value):
        pieces = next(filter(None, SumOfSquares(_Knowledge(space), False).decompose(value, 2)), [])
        for k, piece in enumerate(pieces):
            others = pieces[:k] + pieces[k + 1 :]
            part, rest = _of_piece(space, piece, False), _of_sum(space, others, False)
            if part and (not others or space.restate(rest, -part.value)):
                space.learn(space.use(rules.SQUEEZE, A=part.value, B=part.value * 0))
                if space.show(FactKind.INJECTIVE, piece.scale):
                    space.meet(space.algebra.pinv(piece.scale))
                    space.equations.advance(_CANCELLING)
                space.learn(space.use(GRAM_ZERO, G=piece.inner, X=piece.outer))


def consequences(space: Workspace, step: Inference) -> None:
    value = step.value
    if not value.is_scalar and value != value.T:
        space.learn(space.use(rules.SYMMETRIC, A=value))
    if Fact(FactKind.SEMIDEFINITE, -value) in space.known:
        space.learn(space.use(rules.SQUEEZE, A=value, B=value * 0))
