"""Products, inverses and determinants of triangular matrices."""

from derive import operators as ops
from derive.kernel.letters import sole_letter, value_of
from derive.kernel.normal_form import FactKind
from derive.kernel.polynomial import Letter, Polynomial, Word
from derive.kernel.renaming import spare_unit
from derive.operators import triangles
from derive.operators.triangles import triu
from derive.prover.search.inferences import Inference
from derive.prover.search.monomials import atoms_of
from derive.prover.tactics.entries import pick_entries
from derive.prover.tactics.structure import sum_over
from derive.prover.tactics.workspace import Workspace
from derive.terms import Op


def _upper(space: Workspace, value: Polynomial) -> Inference | None:
    """That it is upper triangular, from its factors and from what they are the inverses of."""
    if not value.shape.is_square or value.is_scalar:
        return None
    for word in (monomial.word for monomial in value.terms):
        if word[1:] and word[0].shape.is_square:
            head, tail = value_of(word[0]), Polynomial.spelled(word[1:])
            if _upper(space, head) and _upper(space, tail):
                space.learn(space.use(triangles.UPPER_PRODUCT, A=head, B=tail))
        elif word and word[0].op is ops.pinv:
            inverted = word[0].args[0].T if word[0].is_transpose else word[0].args[0]
            space.learn(_upper(space, inverted) and space.use(triangles.UPPER_INVERSE, A=inverted))
        elif not word or word[0].op is ops.diag:
            space.learn(space.use(triangles.UPPER_IDENTITY, n=value.shape.rows))
    return space.show(FactKind.ZERO, value - space.algebra.apply(triu, value))


def describe_mask(space: Workspace, letter: Letter) -> None:
    """T ⊙ A, which is the upper or the lower part of A."""
    for mask, other in (letter.args, letter.args[::-1]):
        if (steps := sole_letter(mask)) is not None and steps.op is triu:
            part = other.T if steps.is_transpose else other
            space.learn(space.use(triangles.BOTH_SIDES, A=part) if _has_both(space, letter, part) else None)
            if _upper(space, part) and letter in space.stated(ops.hadamard) and _has_signs(space):
                space.learn(space.use(triangles.UPPER_INVERTIBLE, A=part))


def _has_signs(space: Workspace) -> bool:
    return any(step.value.indices for step in space.hypotheses(FactKind.INJECTIVE, FactKind.DEFINITE))


def _has_both(space: Workspace, letter: Letter, part: Polynomial) -> bool:
    """Whether the other triangle of the same matrix is in the problem too."""
    mirrored = space.algebra.apply(triu, part.T).letters
    return letter in space.stated(ops.hadamard) and all(each in space.stated(ops.hadamard) for each in mirrored)


def describe_determinant(space: Workspace, letter: Letter) -> None:
    (value,) = letter.args
    is_diagonal = all(each.op is ops.diag for each in value.letters)
    for way in (value, value.T) if space.letters(triu) and not is_diagonal else ():
        if _upper(space, way):
            space.learn(space.use(triangles.UPPER_DETERMINANT, A=way))
            return


def study_entries(space: Workspace, value: Polynomial) -> None:
    """An entry or the trace of a product of triangular matrices."""
    for atom in atoms_of(value) if space.letters(triu) and space.letters(ops.hadamard) else ():
        first, last = atom.word[0], atom.word[-1]
        if first.op is last.op is Op.UNIT and atom.word[2:]:
            _entry(space, atom.word[1:-1], value_of(first.T), value_of(last))
        elif not first.is_row and atom.word[1:]:
            e = spare_unit(space.algebra, first.shape.rows, value.indices)
            space.learn(sum_over(space, _entry(space, atom.word, e, e), e.letters[0]))


def _entry(space: Workspace, word: Word, row: Polynomial, column: Polynomial) -> Inference | None:
    whole = Polynomial.spelled(word)
    for matrix, i, j in ((whole, row, column), (whole.T, column, row)):
        if not (step := _upper(space, matrix)):
            continue
        if i != j:
            space.learn(entry := space.multiple(step, i.T, j))
            pick_entries(space, entry.value)
            return None
        head, *tail = matrix.lead.word
        if not tail and head.op is not ops.pinv:
            return None
        other = Polynomial.spelled(tuple(tail)) if tail else head.args[0].T if head.is_transpose else head.args[0]
        found = space.use(triangles.DIAGONAL_OF_PRODUCT, A=value_of(head), B=other, i=i)
        space.learn(found)
        return found
    return None
