"""How a scope takes in what has been read."""

from collections.abc import Iterable, Mapping
from fractions import Fraction

from derive import operators as ops
from derive.notation.choices import Note
from derive.notation.elaboration.naming import Naming
from derive.notation.elaboration.reader import Reader
from derive.notation.elaboration.sizes import Unifier
from derive.notation.elaboration.survey import Survey
from derive.notation.names import SQUARED
from derive.notation.scope import Scope, shape_sentence
from derive.terms import ONE, Op, Size, Statement, Term, build
from derive.terms.binding import resize, substitute, transform
from derive.terms.statement import nonnegative


def make_room(old: Scope, survey: Survey) -> Scope:
    """A copy of the scope, without the meanings that the new declarations replace."""
    scope = old.copy()
    for name, shape in survey.shapes.items():
        symbol = scope.symbols.get(name)
        if name in scope.definitions or (symbol and not _could_be(symbol, shape, scope)):
            scope.forget(name)
    for variance in survey.variances - {*old.symbols, *old.definitions}:
        root = scope.symbols.get(variance.removesuffix(SQUARED))
        if root and root.is_scalar and variance not in survey.definitions:
            _square_as_symbol(scope, root, build.symbol(variance))
    return scope


def _could_be(symbol: Term, shape: Iterable[Size], scope: Scope) -> bool:
    unifier = Unifier()
    unknowns = {name: unifier.unknown(name) for size in symbol.shape for name in size.names if name in scope.invented}
    return all(unifier.unify(old.replace(unknowns), new) for old, new in zip(symbol.shape, shape, strict=True))


def _square_as_symbol(scope: Scope, root: Term, variance: Term) -> None:
    """σ was met before σ² was made a symbol."""

    def change(term: Term) -> Term:
        if term.op is ops.power and term.args[0] == ops.sqrt(variance) and term.args[1].op is Op.NUMBER:
            half = term.args[1].data * Fraction(1, 2)
            return variance if half == 1 else ops.power(variance, half)
        return ops.sqrt(variance) if term == root else term

    for name in [name for name, defined in scope.definitions.items() if root in defined.args[1:]]:
        scope.forget(name)
    del scope.symbols[root.data]
    scope.symbols[variance.data] = variance
    scope.facts.append(nonnegative(variance))
    scope.rewrite(lambda term: transform(term, change))


def fit_redeclared(draft: Reader) -> None:
    """A declaration tells what the invented sizes of a symbol were."""
    for name, shape in draft.survey.shapes.items():
        if symbol := draft.scope.symbols.get(name):
            draft.fit_shapes(draft.known(symbol).shape, shape)


def with_sizes(old: Scope, survey: Survey, naming: Naming, resized: Mapping[str, Size]) -> Scope:
    """The scope in which the final pass reads. An invented size counts as written once it is used as a number."""
    scope = old.copy()
    scope.sizes = survey.sizes | naming.counts
    scope.unwritten = survey.unwritten
    scope.invented = {*naming.invented} - scope.sizes
    if resized:
        scope.symbols = {name: resize(symbol, resized) for name, symbol in scope.symbols.items()}
        scope.facts = [fact.map(lambda side: resize(side, resized)) for fact in scope.facts]
        scope.definitions = {name: resize(term, resized) for name, term in scope.definitions.items()}
    for name in sorted(scope.sizes & {*scope.symbols}):
        if scope.symbols[name].is_scalar:
            _replace(scope, name, build.size(name))
    return scope


def _replace(scope: Scope, name: str, meaning: Term) -> None:
    symbol = scope.symbols[name]
    if symbol.shape != meaning.shape or any(symbol in term.args[1:] for term in scope.definitions.values()):
        scope.forget(name)
        return
    del scope.symbols[name]
    scope.declared.discard(name)
    scope.rewrite(lambda term: substitute(term, {symbol: meaning}))


def finish(scope: Scope, reader: Reader, facts: list[Statement], guesses: Iterable[Note]) -> list[str]:
    """Add what the final pass found, and return what it inferred."""
    survey = reader.survey
    for name, defined in reader.definitions.items():
        if name in scope.symbols:
            _replace(scope, name, defined)
    new = [name for name in (*survey.subjects, *reader.symbols) if name in reader.symbols and name not in scope.symbols]
    scope.symbols |= {name: reader.symbols[name] for name in new}
    scope.definitions |= {name: reader.definitions[name] for name in survey.definitions}
    is_stated = survey.bounded | survey.variances
    scope.declared |= {
        name
        for name, symbol in reader.symbols.items()
        if name in survey.shapes or (name in is_stated and symbol.shape.rows == ONE)
    }
    squares = [nonnegative(scope.symbols[name]) for name in new if name in survey.squares - survey.bounded]
    scope.facts = list(dict.fromkeys([*scope.facts, *facts, *squares]))
    scope.families |= reader.families
    scope.indices, scope.fonts, scope.aliases = survey.indices, survey.fonts, survey.aliases
    notes = list(dict.fromkeys([*reader.notes, *guesses]))
    scope.notes = list(dict.fromkeys([*scope.notes, *notes]))
    scope.gaps = list(dict.fromkeys([*scope.gaps, *reader.gaps]))
    shapes = [shape_sentence(scope.symbols[name]) for name in dict.fromkeys(new) if name not in scope.declared]
    return shapes + [note.says for note in notes]
