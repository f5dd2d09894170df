"""Which terms are equal by bookkeeping alone: multiplying out, transposing, collecting, and AA⁻¹ = I for a letter.

Names and moments stay closed, so that opening one counts as a move.
"""

from collections.abc import Hashable, Sequence
from fractions import Fraction
from math import prod

from derive import operators as ops
from derive.kernel.algebra import Algebra
from derive.kernel.letters import OutOfBudget, sole_letter
from derive.kernel.normal_form import Normaliser, symmetric_symbols
from derive.kernel.polynomial import Atom, Letter, Monomial, Polynomial, Rational, Word, cycle, without
from derive.operators.activations import ACTIVATIONS
from derive.operators.densities import divergence
from derive.prover import products
from derive.prover.allowance import Allowance
from derive.prover.working.bookkeeping.blocks import by_blocks
from derive.prover.working.bookkeeping.factors import by_factors
from derive.terms import Op, Relation, Statement, Term, build
from derive.terms.binding import free_symbols, transform
from derive.terms.chance import MOMENTS
from derive.terms.statement import symmetric

_BUDGET = 300_000


class _Cancelling(Algebra):
    def __init__(self, symmetric: dict[Term, Statement]) -> None:
        super().__init__(symmetric, _BUDGET)
        self.inverses: dict[Letter, Letter] = {}

    def product(self, result: Polynomial, *factors: Polynomial) -> Polynomial:
        value = super().product(result, *factors)
        terms: list[tuple[Monomial, Rational]] = []
        for monomial, c in value:
            atoms = [self._shortened(atom) for atom in monomial.atoms]
            counts = [self._count(atom.word) for atom in atoms]
            rest = Monomial.of(
                self._reduced(monomial.word), (x for x, k in zip(atoms, counts, strict=True) if k is None)
            )
            terms += (
                prod(filter(None, counts), start=Polynomial(value.shape, [(rest, c)])) if any(counts) else [(rest, c)]
            )
        return Polynomial(value.shape, [(_without_reciprocals(monomial), c) for monomial, c in terms])

    def _count(self, word: Word) -> Polynomial | None:
        """1ᵀ1 = n, 1ᵀeᵢ = 1 and eᵢᵀeᵢ = 1."""
        kinds = {letter.op for letter in word} if len(word) == 2 and word[0].is_row else None
        if kinds == {Op.ONES}:
            return self.size(word[1].shape.rows)
        return (
            Polynomial.scalar()
            if kinds == {Op.ONES, Op.UNIT} or (kinds == {Op.UNIT} and word[1] == word[0].T)
            else None
        )

    def _shortened(self, atom: Atom) -> Atom:
        word = self._reduced(atom.word)
        return cycle(word) if 0 < len(word) < len(atom.word) else atom

    def _reduced(self, word: Word) -> Word:
        kept: list[Letter] = []
        for letter in word:
            if kept and self.inverses.get(kept[-1]) == letter:
                kept.pop()
            else:
                kept.append(letter)
        return tuple(kept)


def _without_reciprocals(monomial: Monomial) -> Monomial:
    atoms = list(monomial.atoms)
    for atom in monomial.atoms:
        if (letter := atom.word[0]).op is ops.pinv and letter.shape.is_scalar and len(letter.args[0]) == 1:
            pair = [atom, *letter.args[0].lead.atoms]
            atoms = atoms if without(pair, atoms) else without(atoms, pair)
    return Monomial.of(monomial.word, atoms)


class Values:
    def __init__(self, hypotheses: Sequence[Statement], allowance: Allowance) -> None:
        self.allowance = allowance
        self.symmetric = symmetric_symbols(hypotheses)
        self._algebra = _Cancelling(self.symmetric)
        self._read = Normaliser(self._algebra)
        self.remembered: dict[Hashable, Term] = {}  # what bookkeeping has made of a term
        self._values: dict[Term, Polynomial] = {}
        self._closed: dict[Term, Term] = {}
        self._stand_ins: dict[Hashable, Term] = {}
        self._meanings: dict[Term, Term] = {}
        self._hidden: dict[str, int] = {}  # how much each stand-in, or each symbol that is given a value, hides
        for symbol, value in (each.sides for each in hypotheses if each.relation is Relation.EQUAL):
            if symbol.op is Op.SYMBOL and value.op is not Op.TUPLE and symbol not in free_symbols(value):
                self._hidden[symbol.data] = self.weight(self(value)) + 2

    def __call__(self, term: Term) -> Polynomial:
        if (value := self._values.get(term)) is None:
            value = self._values[term] = self._algebra.product(self._read(self.closed(term)))
        return value

    def spend(self, work: int) -> None:
        self.allowance.left -= work
        if self.allowance.left < 0:
            raise OutOfBudget

    def closed(self, term: Term) -> Term:
        """With a symbol in place of each name and moment."""
        if term.args and term not in self._closed:
            self._closed[term] = self._close(term)
        return self._closed.get(term, term)

    def reopened(self, term: Term) -> Term:
        return transform(term, lambda node: self._meanings.get(node, node))

    def _close(self, term: Term) -> Term:
        if term.op is Op.NAMED:
            return self.stand_in(term, term, self(term.args[0]))
        if term.op in (Op.DERIVATIVE, Op.OPTIMUM, Op.INTEGRAL, ops.density, divergence, *ACTIVATIONS):
            return self.stand_in(term, term)
        if term.op in MOMENTS:
            inside = tuple(map(self, term.args))
            meaning = inside[0] * inside[1].T if term.op is Op.COVARIANCE else inside[0]
            return self.stand_in(term, (term.op, inside), meaning)
        closed = term.with_args(*map(self.closed, term.args))
        if opened := by_factors(closed) or by_blocks(closed):
            return self.closed(opened[0])
        if term.op is ops.inverse and not term.is_scalar:
            letter, inverse = sole_letter(self._read(closed.args[0])), sole_letter(self._read(closed))
            if letter is not None and inverse is not None:
                pairs = {letter: inverse, letter.T: inverse.T}
                self._algebra.inverses |= pairs | {second: first for first, second in pairs.items()}
        return closed

    def stand_in(self, term: Term, key: Hashable, meaning: Polynomial | None = None) -> Term:
        if key not in self._stand_ins:
            symbol = self._stand_ins[key] = build.symbol(f"closed{len(self._stand_ins)}", *term.shape)
            self._meanings[symbol] = self.reopened(term)
            self._hidden[symbol.data] = 30 if meaning is None else self.weight(meaning) + 2
            if meaning is not None and not term.is_scalar and meaning == meaning.T:
                self.symmetric[symbol] = symmetric(symbol)
        return self._stand_ins[key]

    def count_as_a_letter(self, name: Term) -> None:
        self._hidden[self.closed(name).data] = 1

    def weight(self, value: Polynomial) -> int:
        """How long it is once all is written out."""
        return sum(1 + sum(map(self._letter_weight, monomial.letters())) for monomial in value.terms)

    def _letter_weight(self, letter: Letter) -> int:
        return self._hidden.get(letter.data, 1) if letter.op is Op.SYMBOL else 1 + sum(map(self.weight, letter.args))

    def is_symmetric(self, term: Term) -> bool:
        return term.shape.is_square and self(term) == self(term).T

    def flipped(self, word: products.Word) -> products.Word:
        """The transpose of a product, factor by factor."""
        return tuple(
            x.args[0] if x.op is Op.TRANSPOSE else x if self.is_symmetric(x) else build.transpose(x)
            for x in reversed(word)
        )

    def ratio(self, term: Term, other: Term) -> Fraction | None:
        """The number c for which the term is c times the other."""
        ours, theirs = self(term), self(other)
        if not theirs or len(ours) != len(theirs) or theirs.lead not in ours.terms:
            return None
        c = Fraction(ours.terms[theirs.lead], theirs.terms[theirs.lead])
        return c if ours == theirs * c else None
