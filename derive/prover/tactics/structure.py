"""Relations of blocks, diagonal matrices, unit vectors and index sums."""

from collections.abc import Iterable
from itertools import permutations

from derive import operators as ops
from derive.kernel.letters import sole_letter, value_of
from derive.kernel.normal_form import Fact, FactKind
from derive.kernel.polynomial import Letter, Monomial, Polynomial, first_row
from derive.kernel.renaming import bound_name
from derive.kernel.sums import summed
from derive.operators import diagonals, norms
from derive.operators.inverses import LEFT_INVERSE, RIGHT_FACTOR
from derive.prover.search.inferences import Inference, Summed
from derive.prover.search.monomials import atoms_of, is_open, spellings
from derive.prover.tactics.workspace import Workspace, first
from derive.rules import definiteness
from derive.rules import structure as rules
from derive.terms import ONE, Op, Size

_ONE = Polynomial.scalar()


def describe_block(space: Workspace, letter: Letter) -> None:
    m, n, _ = letter.data
    for rule in rules.BLOCKS:
        space.learn(space.use(rule, m=m, n=n))
    if any(ones.shape.rows == m + n for ones in space.letters(Op.ONES)):
        space.learn(space.use(rules.BLOCKS_OF_ONES, m=m, n=n))


def describe_ones(space: Workspace, letter: Letter) -> None:
    space.learn(space.use(rules.ONES, n=letter.shape.rows))


def describe_unit(space: Workspace, letter: Letter) -> None:
    unit = value_of(letter)
    space.learn(space.use(rules.UNIT, i=unit))
    for other in (other for other in space.letters(Op.ONES, ops.diag) if other.shape.rows == letter.shape.rows):
        if other.op is Op.ONES:
            space.learn(space.use(rules.UNIT_ONES, i=unit))
        elif letter in space.goal.indices or all(x.op is Op.SYMBOL for x in other.args[0].letters):
            space.learn(space.use(diagonals.DIAG_UNIT, u=other.args[0], i=unit))


def describe_diagonal(space: Workspace, letter: Letter) -> None:
    (vector,) = letter.args
    if (word := vector.lead.word)[0].op is ops.diag:
        space.learn(space.use(diagonals.DIAG_PRODUCT, u=word[0].args[0], v=Polynomial.spelled(word[1:])))
    for other in space.letters(ops.diag):
        if other < letter and other.shape == letter.shape:
            space.learn(space.use(diagonals.DIAG_COMMUTE, u=vector, v=other.args[0]))


def describe_sum(space: Workspace, letter: Letter) -> None:
    _simplify_sum(space, letter.args[0], letter.data)
    _sum_inner_sums(space, letter.args[0].lead, letter.data)
    if letter.is_column and (found := entry(space, value_of(letter))):
        _simplify_sum(space, *found)


def _sum_inner_sums(space: Workspace, body: Monomial, index: Letter) -> None:
    """Reduction keeps an inner sum whose value is a longer word, so put that value in here."""
    for place, inner in enumerate(body.word):
        for step in space.facts(FactKind.ZERO) if inner.op is Op.SUM and not inner.is_transpose else ():
            if isinstance(step, Summed) and value_of(inner).lead in step.value.terms:
                before = Polynomial.scalar(1, body.atoms) * Polynomial.spelled(body.word[:place])
                space.learn(
                    sum_over(space, space.multiple(step, before, Polynomial.spelled(body.word[place + 1 :])), index)
                )


def simplify_sums(space: Workspace, sums: Iterable[tuple[Polynomial, Letter]]) -> None:
    for body, index in sums:
        if any(index in letter.indices and letter != index for letter in body.letters):
            _simplify_sum(space, body, index)


def _simplify_sum(space: Workspace, body: Polynomial, index: Letter) -> None:
    if change := body - space.reduce(body):
        space.learn(sum_over(space, space.show(FactKind.ZERO, change), index))


def invert_diagonal(space: Workspace, letter: Letter) -> None:
    """The inverse of a diagonal matrix is that of the reciprocals."""
    inverted = sole_letter(letter.args[0])
    found = entry(space, inverted.args[0]) if inverted is not None and inverted.op is ops.diag else None
    if found and space.algebra.pinv(found[0]).letters[0] in space.generations:
        space.learn(sum_over(space, space.use(LEFT_INVERSE, X=found[0]), found[1], as_diagonal=True))


def row_blocks(space: Workspace, value: Polynomial) -> tuple[Polynomial, ...]:
    """The two embeddings that part the rows of a block matrix, if it is one."""
    for letter in value.letters:
        if letter.op is Op.BLOCK and letter.shape.rows == value.shape.rows:
            return tuple(space.algebra.embedding(list(letter.data[:2]), half) for half in (0, 1))
    return ()


def blocks(space: Workspace, value: Polynomial) -> tuple[Polynomial, ...]:
    return row_blocks(space, value) if value.shape.is_square else ()


def split_equation(space: Workspace, step: Inference) -> None:
    """Learn an equation between block matrices block by block."""
    parts = [space.multiple(step, rows.T, _ONE) for rows in row_blocks(space, step.value)]
    for part in parts or [space.multiple(step, _ONE, cols) for cols in row_blocks(space, step.value.T)]:
        if reduced := space.restate(part, space.reduce(part.value)):
            split_equation(space, reduced)
    space.learn(step)


def by_blocks(space: Workspace, fact: Fact) -> Inference | None:
    """A block matrix has the sign of the Schur complement of a definite block."""
    if not (halves := blocks(space, fact.value)):
        return None
    first_block, corner, _, last = (space.reduce(i.T * fact.value * j) for i in halves for j in halves)
    is_strict = fact.kind is FactKind.DEFINITE
    attempts = (space.use(rule[is_strict], G=first_block, X=corner, A=last) for rule in definiteness.BLOCKS)
    return space.restate(first(attempts), fact.value)


def sign_of_blocks(space: Workspace, step: Inference) -> None:
    """The diagonal blocks of a semidefinite matrix, and their Schur complements, have its sign."""
    halves, rule = blocks(space, step.value), definiteness.GRAM[step.fact.kind is FactKind.DEFINITE]
    for one, other in permutations(halves, 2):
        pivot = space.reduce(one.T * step.value * one)
        space.learn(space.restate(space.use(rule, X=one, G=step.value), pivot))
        if space.show(FactKind.INJECTIVE, pivot):
            frame = other - one * space.algebra.pinv(pivot) * space.reduce(one.T * step.value * other)
            space.restate(space.show(FactKind.INJECTIVE, other.T * other), other.T * frame)
            space.use(RIGHT_FACTOR, X=other.T, Z=frame)
            complement = space.use(rule, X=frame, G=step.value)
            space.learn(complement and space.restate(complement, space.reduce(complement.value)))


def sum_over(space: Workspace, step: Inference | None, index: Letter, as_diagonal: bool = False) -> Inference | None:
    """Σᵢ of a fact, or the diagonal matrix of its values. What a case supposes of one index holds for no other."""
    if step is None or isinstance(index.data, Size) or any(index in fact.value.indices for fact in space.supposed):
        return None
    body = step.value * value_of(index) * value_of(index.T) if as_diagonal else step.value
    return space.keep(Summed(Fact(step.fact.kind, summed(space.algebra, body, index)), [step], index, as_diagonal))


def entry(space: Workspace, vector: Polynomial) -> tuple[Polynomial, Letter] | None:
    """The typical entry of a vector, and its index."""
    if (letter := sole_letter(vector)) is not None and letter.op is Op.SUM:
        ((monomial, _),) = letter.args[0]
        return (Polynomial.scalar(1, monomial.atoms), letter.data) if monomial.word == (letter.data,) else None
    unit = space.algebra.unit(bound_name(0), vector.shape.rows)
    return None if unit.letters[0] in vector.indices else (unit.T * vector, unit.letters[0])


def by_entries(space: Workspace, fact: Fact) -> Inference | None:
    """A diagonal matrix has the sign of its entries, and so has their sum."""
    value = fact.value
    if (letter := sole_letter(value)) is not None and letter.op is ops.diag and (found := entry(space, letter.args[0])):
        return space.restate(sum_over(space, space.show(fact.kind, found[0]), found[1], as_diagonal=True), value)
    if fact.kind is FactKind.INJECTIVE or len(value) > 1 or not value.is_scalar or len(value.lead.atoms) != 1:
        return None
    (atom,) = value.lead.atoms
    if is_open(atom) and space.letters(Op.UNIT) and all(x.op is ops.diag for x in atom.word[1:-1]):
        vectors = [value_of(atom.word[0].T), *(x.args[0] for x in atom.word[1:-1]), value_of(atom.word[-1])]
        entries = [found for vector in vectors if (found := entry(space, vector))]
        if len(entries) == len(vectors):
            product = space.algebra.product(*(typical for typical, _ in entries))
            return space.restate(sum_over(space, space.show(fact.kind, product), entries[0][1]), value)
    return None


def by_largest_entry(space: Workspace, fact: Fact) -> Inference | None:
    """a ≥ ‖u‖∞, from a ≥ ±uᵢ."""
    for letter in fact.value.letters if fact.kind is FactKind.SEMIDEFINITE and fact.value.is_scalar else ():
        if letter.op is ops.max_norm and letter not in (bound := fact.value + value_of(letter)).letters:
            if not (found := entry(space, letter.args[0])):
                continue
            for side in (bound - found[0], bound + found[0]):
                sum_over(space, space.show(fact.kind, side), found[1], as_diagonal=True)
            return space.use(norms.LARGEST_ENTRY, a=bound, u=letter.args[0])
    return None


def sum_equations(space: Workspace) -> None:
    """What holds for each index, said of whole vectors and matrices."""
    for step in space.hypotheses(FactKind.ZERO):
        for index in sorted(step.value.indices):
            shape = step.value.shape
            if shape.cols == ONE:
                space.learn(sum_over(space, space.multiple(step, _ONE, value_of(index.T)), index))
            if shape.is_scalar and space.letters(ops.diag):
                space.learn(sum_over(space, step, index, as_diagonal=True))
            if shape.cols != ONE or shape.is_scalar:
                space.learn(sum_over(space, step, index))


def exchange_diagonals(space: Workspace, value: Polynomial) -> None:
    """diag(u)v = diag(v)u, wherever a diagonal matrix stands before a vector, and its like under a trace."""
    words = [w for m in (*value.terms, *value.T.terms) for w in [m.word]]
    words += [word for atom in atoms_of(value) for word in spellings(atom)]
    for word in words:
        for position in (position for position, letter in enumerate(word) if letter.op is ops.diag):
            rest = word[position + 1 :]
            end = next((k for k, letter in enumerate(rest, 1) if letter.is_column), 0)
            if end:
                space.learn(
                    space.use(diagonals.DIAG_EXCHANGE, u=word[position].args[0], v=Polynomial.spelled(rest[:end]))
                )
            elif position == 0 and value.is_scalar and first_row(word) is None:
                rest_value = Polynomial.spelled(rest, word[0].shape.rows)
                space.learn(space.use(diagonals.DIAG_TRACE, u=word[0].args[0], A=rest_value))
