"""What holds of each entry, carried to the vectors and tables of entries, and the other way round."""

from collections.abc import Iterator
from itertools import islice, product

from derive import operators as ops
from derive.kernel.entries import is_diagonal, picked
from derive.kernel.inference import by_entries
from derive.kernel.letters import value_of
from derive.kernel.normal_form import Fact, FactKind
from derive.kernel.polynomial import Letter, Monomial, Polynomial, first_row, flip, total, without
from derive.kernel.renaming import entries_of, spare_unit, spare_units
from derive.prover.search.inferences import Combined, Inference, Picked, Row
from derive.prover.search.monomials import atoms_of, single, spellings
from derive.prover.tactics.structure import exchange_diagonals, sum_over
from derive.prover.tactics.workspace import Workspace
from derive.rules import definiteness
from derive.terms import ONE, Op, Shape

_MOST_CUTS = 24
Indices = tuple[Letter, ...]
_ONE = Polynomial.scalar()


def pick(space: Workspace, value: Polynomial) -> Inference | None:
    """That the value equals itself with its entries picked."""
    change = value - by_entries(space.algebra, value)
    return space.keep(Picked(Fact(FactKind.ZERO, change), value)) if change else None


def pick_entries(space: Workspace, value: Polynomial) -> None:
    for monomial in (monomial for monomial in value.terms if value.indices):
        for part in (*(Polynomial.scalar(1, [atom]) for atom in monomial.atoms), single(monomial, value.shape)):
            space.learn(pick(space, part) if part.indices else None)


def pick_hypotheses(space: Workspace) -> None:
    """What M ⊙ M = M or y ⊙ y = 1 says of each entry."""
    for step in space.hypotheses(FactKind.ZERO):
        if not step.value.indices and not step.value.is_scalar and _has_entries(step.value, ops.diag):
            for turned in (False, True)[: 1 + (step.value.shape.cols != ONE)]:
                units = spare_units(space.algebra, step.value.shape.T if turned else step.value.shape, frozenset())
                row, column = units[::-1] if turned else units
                entry = space.multiple(step, row.T, column)
                if found := pick(space, entry.value):
                    fact = Fact(FactKind.ZERO, entry.value - found.value)
                    space.learn(Combined(fact, [Row(entry), Row(found, factor=-1)]))


def _is_of_entries(letter: Letter) -> bool:
    """Whether its entries are more than those of a product: values of a function, products or reciprocals."""
    if letter.op is ops.diag:
        return any(map(_is_of_entries, letter.args[0].letters))
    if letter.op is Op.SUM:
        return entries_of(value_of(letter)) is not None
    return letter.op is ops.hadamard or is_diagonal(letter)


def _terms(space: Workspace, monomial: Monomial, shape: Shape) -> Iterator[tuple[Polynomial, tuple[Letter, ...]]]:
    """Each way to write it as a sum, by I = Σ eeᵀ between two letters or on both sides of one; with the indices."""
    taken = single(monomial, shape).indices
    for atom, word in ((None, monomial.word), *((atom, atom.word) for atom in dict.fromkeys(monomial.atoms))):
        atoms = without(monomial.atoms, [atom] if atom else [])
        rest = single(Monomial.of(monomial.word, atoms), shape) if atom else Polynomial.scalar(1, atoms)
        for place, letter in enumerate(word):
            e, f = spare_units(space.algebra, letter.shape, taken)
            sides = [(e, _ONE)] * (letter.shape.rows != ONE)
            if letter.shape.cols != ONE:
                sides += [(_ONE, spare_unit(space.algebra, letter.shape.cols, taken))] * (place == len(word) - 1)
                sides += [(e, f)] * (not letter.is_row and not is_diagonal(letter))
            for left, right in sides:
                factors = [*map(value_of, word[:place]), left, left.T, value_of(letter), right, right.T]
                through = space.algebra.product(*factors, *map(value_of, word[place + 1 :]))
                term = (space.algebra.trace(through) if atom else through) * rest
                yield picked(space.algebra, term), (*left.letters, *right.letters)


def _entry_forms(space: Workspace, value: Polynomial) -> Iterator[tuple[Polynomial, tuple[Letter, ...]]]:
    """Each run of letters that is made entry by entry, as its typical entry in its place, with its indices."""
    words = [m.word for m in value.terms] + [word for atom in atoms_of(value) for word in spellings(atom)[:1]]
    for word in dict.fromkeys([*words, *map(flip, words)]):
        for start, letter in enumerate(word):
            if letter.is_row or (start and word[start - 1].op is ops.diag):
                continue
            end = next((k for k in range(start, len(word)) if word[k].op is not ops.diag), len(word))
            stop = next((k + 1 for k in range(end, len(word)) if word[k].is_column), None)
            for run in dict.fromkeys([word[start:end], word[start:stop] if stop else (), word[start : end + 1]]):
                if any(map(_is_of_entries, run)) and first_row(run) is None:
                    yield _typical(space, Polynomial.spelled(run))


def _typical(space: Workspace, run: Polynomial) -> tuple[Polynomial, tuple[Letter, ...]]:
    e = spare_unit(space.algebra, run.shape.rows, run.indices)
    if run.shape.cols == ONE:
        return (e.T * run) * e, e.letters
    if all(letter.op is ops.diag for letter in run.letters):
        return (e.T * run * e) * e * e.T, e.letters
    f = spare_unit(space.algebra, run.shape.cols, run.indices | e.indices)
    return (e.T * run * f) * e * f.T, (*e.letters, *f.letters)


def simplify_runs(space: Workspace, value: Polynomial) -> None:
    """Where the typical entry of a run reduces, so does the run."""
    for body, indices in list(_entry_forms(space, value)):
        entry = picked(space.algebra, body)
        if change := entry - space.reduce(entry):
            step = space.show(FactKind.ZERO, change)
            for index in indices:
                step = sum_over(space, step, index)
            space.learn(step)


def _alike_terms(space: Workspace, value: Polynomial) -> Iterator[tuple[Indices, dict[Monomial, Polynomial]]]:
    """Each set of monomials that are sums over the same indices, and differ only in a function of those."""
    groups: dict[tuple[Monomial, Indices], dict[Monomial, Polynomial]] = {}
    for monomial, coefficient in value:
        for term, indices in islice(_terms(space, monomial, value.shape), _MOST_CUTS):
            if len(term) == 1:
                groups.setdefault((_frame(term.lead, indices), indices), {}).setdefault(monomial, term * coefficient)
    for (_, indices), terms in sorted(groups.items(), key=lambda group: (-len(group[1]), len(group[0][1]))):
        if len(terms) >= min(2, len(value)) and any(
            _is_of_entries(x) for monomial in terms for x in monomial.letters()
        ):
            yield indices, terms


def _has_entries(value: Polynomial, *also: object) -> bool:
    return any(letter.op in also or _is_of_entries(letter) for letter in value.letters)


def _of_each(space: Workspace, kind: FactKind, term: Polynomial, indices: Indices) -> Inference | None:
    """The fact about the sum, from the same about each term."""
    scalar, rest = term.split() if term else (term, term)
    if kind is FactKind.ZERO or term.is_scalar or len(rest) != 1:
        step = space.show(kind, term) or space.by_cases(Fact(kind, term))
    else:
        space.keep(space.show(kind, scalar) or space.by_cases(Fact(kind, scalar)))
        step = space.use(definiteness.MULTIPLE[kind is FactKind.DEFINITE], a=scalar, A=rest)
    for index in indices:
        step = sum_over(space, step, index)
    return step


def cancel_termwise(space: Workspace, value: Polynomial) -> None:
    for indices, terms in _alike_terms(space, value) if _has_entries(value) else ():
        if space.reduce(Polynomial(value.shape, [(monomial, value.terms[monomial]) for monomial in terms])):
            step = _of_each(space, FactKind.ZERO, total(value.shape, terms.values()), indices)
            space.learn(step and _as_written(space, step, value, terms))


def _as_written(
    space: Workspace, step: Inference, value: Polynomial, terms: dict[Monomial, Polynomial]
) -> Inference | None:
    """Summing puts diagonal matrices and vectors in its own order, which need not be that of the value."""
    part = Polynomial(value.shape, [(monomial, value.terms[monomial]) for monomial in terms])
    for letter in (letter for letter in part.letters if letter.op is ops.pinv and is_diagonal(letter)):
        space.learn(pick(space, value_of(letter)))
    for each in (part, step.value):
        exchange_diagonals(space, each)
    return space.restate(step, part) or step


def by_terms(space: Workspace, fact: Fact) -> Inference | None:
    """A sum has the sign of its terms. What is left of the value may make it definite, and given sums may be added."""
    if space.depth > 2 or not _has_entries(fact.value):
        return None
    given = [step.value for step in space.hypotheses(FactKind.ZERO) if step.value.is_scalar][:2] * fact.value.is_scalar
    for multiples in product((0, 1, -1), repeat=len(given)):
        value = total(fact.value.shape, [fact.value, *(zero * k for zero, k in zip(given, multiples, strict=True))])
        alike = (each for each in _alike_terms(space, value) if value.is_scalar or len(each[0]) == 1)
        for indices, terms in islice(alike, 2):
            rest = Polynomial(value.shape, [(m, c) for m, c in value if m not in terms])
            if rest and not space.show(fact.kind, rest):
                continue
            kind = FactKind.SEMIDEFINITE if rest else fact.kind
            step = _of_each(space, kind, total(value.shape, terms.values()), indices)
            if step and (step := _as_written(space, step, value, terms)) and rest:
                step = space.use(definiteness.SUM[fact.kind is FactKind.DEFINITE], A=rest, B=step.value)
            if step := space.restate(step, fact.value):
                return step
    return None


def by_variance(space: Workspace, fact: Fact) -> Inference | None:
    """diag(q) − qqᵀ is the covariance of a choice with the chances q."""
    value = fact.value
    weights = Polynomial(value.shape, [(m, c) for m, c in value if m.length == 1 and m.word[0].op is ops.diag])
    if fact.kind is not FactKind.SEMIDEFINITE or not weights or not any(first_row(m.word) for m in value.terms):
        return None
    ones = space.algebra.ones(value.shape.rows)
    exchange_diagonals(space, weights * ones)
    return space.restate(space.use(definiteness.SCHUR.weak, G=weights, X=ones, A=Polynomial.scalar()), value)


def _frame(monomial: Monomial, indices: Indices) -> Monomial:
    """Without the atoms that are functions of the indices alone."""
    kept = [atom for atom in monomial.atoms if not frozenset() < Polynomial.scalar(1, [atom]).indices <= {*indices}]
    return Monomial.of(monomial.word, [atom for atom in kept if any(x.indices or not x.args for x in atom.word)])


def by_typical_entry(space: Workspace, fact: Fact) -> Inference | None:
    """A sum of products of diagonal matrices has the sign of its typical entry."""
    value = fact.value
    words = [monomial.word for monomial in value.terms]
    if value.is_scalar or not any(words) or any(x.op is not ops.diag for word in words for x in word):
        return None
    e = spare_unit(space.algebra, value.shape.rows, value.indices)
    entry = picked(space.algebra, e.T * value * e)
    return space.restate(sum_over(space, space.show(fact.kind, entry), e.letters[0], as_diagonal=True), value)
