"""Relations of blocks, diagonal matrices, unit vectors and index sums."""

from derive.kernel.algebra import sole_letter, value_of
from derive.kernel.certificate import Step, Summed
from derive.kernel.normal_form import Fact, Kind, bound_name
from derive.kernel.polynomial import Letter, Polynomial, first_row
from derive.kernel.sums import summed
from derive.proof.tactics.workspace import Workspace
from derive.rules import structure as rules
from derive.search.words import atoms_of, is_open, spellings
from derive.terms import ONE, Op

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
    for other in (other for other in space.letters(Op.ONES, Op.DIAG) if other.shape.rows == letter.shape.rows):
        is_ones = other.op is Op.ONES
        space.learn(
            space.use(rules.UNIT_ONES, i=unit) if is_ones else space.use(rules.DIAG_UNIT, u=other.args[0], i=unit)
        )


def describe_diagonal(space: Workspace, letter: Letter) -> None:
    (vector,) = letter.args
    if (word := vector.lead.word)[0].op is Op.DIAG:
        space.learn(space.use(rules.DIAG_PRODUCT, u=word[0].args[0], v=Polynomial.spelled(word[1:])))
    for other in space.letters(Op.DIAG):
        if other < letter and other.shape == letter.shape:
            space.learn(space.use(rules.DIAG_COMMUTE, u=vector, v=other.args[0]))


def describe_sum(space: Workspace, letter: Letter) -> None:
    (body,) = letter.args
    if change := body - space.reduce(body):
        space.learn(sum_over(space, space.show(Kind.ZERO, change), letter.data))


def sum_over(space: Workspace, step: Step | None, index: Letter, as_diagonal: bool = False) -> Step | None:
    """Σᵢ of a fact, or the diagonal matrix of its values. What a case supposes of one index holds for no other."""
    if step is None or any(index in fact.value.indices for fact in space.supposed):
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


def by_entries(space: Workspace, fact: Fact) -> Step | None:
    """A diagonal matrix has the sign of its entries, and so has their sum."""
    value = fact.value
    if (letter := sole_letter(value)) is not None and letter.op is Op.DIAG and (found := entry(space, letter.args[0])):
        return space.restate(sum_over(space, space.show(fact.kind, found[0]), found[1], as_diagonal=True), value)
    if fact.kind is Kind.INJECTIVE or len(value) > 1 or not value.is_scalar or len(value.lead.atoms) != 1:
        return None
    (atom,) = value.lead.atoms
    if is_open(atom) and space.letters(Op.UNIT) and all(x.op is Op.DIAG for x in atom.word[1:-1]):
        vectors = [value_of(atom.word[0].T), *(x.args[0] for x in atom.word[1:-1]), value_of(atom.word[-1])]
        entries = [found for vector in vectors if (found := entry(space, vector))]
        if len(entries) == len(vectors):
            product = space.algebra.product(*(typical for typical, _ in entries))
            return space.restate(sum_over(space, space.show(fact.kind, product), entries[0][1]), value)
    return None


def sum_equations(space: Workspace) -> None:
    """What holds for each index, said of whole vectors and matrices."""
    for step in [step for step in space.facts(Kind.ZERO) if step.value.indices]:
        for index in sorted(step.value.indices):
            shape = step.value.shape
            if shape.cols == ONE:
                space.learn(sum_over(space, space.multiple(step, _ONE, value_of(index.T)), index))
            if shape.is_scalar and space.letters(Op.DIAG):
                space.learn(sum_over(space, step, index, as_diagonal=True))
            if shape.cols != ONE:
                space.learn(sum_over(space, step, index))


def exchange_diagonals(space: Workspace, value: Polynomial) -> None:
    """diag(u)v = diag(v)u, wherever a diagonal matrix stands before a vector, and its like under a trace."""
    words = [w for m in (*value.terms, *value.T.terms) for w in [m.word]]
    words += [word for atom in atoms_of(value) for word in spellings(atom)]
    for word in words:
        for position in (position for position, letter in enumerate(word) if letter.op is Op.DIAG):
            rest = word[position + 1 :]
            end = next((k for k, letter in enumerate(rest, 1) if letter.is_column), 0)
            if end:
                space.learn(space.use(rules.DIAG_EXCHANGE, u=word[position].args[0], v=Polynomial.spelled(rest[:end])))
            elif position == 0 and value.is_scalar and first_row(word) is None:
                rest_value = Polynomial.spelled(rest, word[0].shape.rows)
                space.learn(space.use(rules.DIAG_TRACE, u=word[0].args[0], A=rest_value))
