"""Which symbols change with the variable of a derivative, an optimum or a function, as r does given r = y − Xw.

Each given equation that the change reaches must absorb it. A symbol that stands alone on a side does so, whichever side
that is. The equation may instead only pick a point, as Ax = b does; where either may be meant, it is a doubt.
"""

from collections.abc import Iterable, Iterator, Sequence

from derive import operators as ops
from derive.notation.choices import Amendment, Licence
from derive.notation.elaboration.reader import Reader
from derive.notation.limits import check_extent
from derive.notation.names import Name
from derive.notation.printing.text import unicode
from derive.terms import Op, Relation, Statement, Term, build
from derive.terms.binding import free_symbols, substitute
from derive.terms.chance import MOMENTS
from derive.terms.existence import constant_value, symbols_in
from derive.terms.optimum import is_optimiser
from derive.terms.places import is_place

_RESIDUALS = ("e", "r", "u", "v", "eta", "nu", "xi")  # noise, where the function compares the data with their model
_COEFFICIENTS = ("a", "b", "c", "k", "m", "alpha", "lambda")
Symbols = set[Term]


def following(reader: Reader, function: Term, variables: Iterable[Term], also: Sequence[Statement] = ()) -> Term:
    """The function, with each symbol that changes with the variables as a name for its formula.

    The equations in `also` tie symbols too, but define none.
    """
    if (facts := reader.facts) is None:
        return function
    change = _Change(reader, function, list(variables), facts)
    change.spread()
    followed = check_extent(substitute(function, change.formulas(_symbols(function))))
    if change.variables.isdisjoint(free_symbols(followed)):
        reached = _connected(change.variables, [*change.equations, *also])
        for symbol in _ordered(reached & _symbols(followed))[:1]:
            change.ask(symbol)
    return followed


class _Change:
    def __init__(self, reader: Reader, function: Term, variables: list[Term], facts: Sequence[Statement]) -> None:
        self.reader, self.function, self.variables = reader, function, set(variables)
        self.by = " and ".join(map(unicode, variables))
        self.random = random_symbols(facts)
        self.equations = [fact for fact in facts if self._can_tie(fact)]
        self.subjects = {equation: self._subject(equation) for equation in self.equations}
        self.values: dict[Term, Term] = {}
        self._named: dict[Term, Term] = {}

    def _can_tie(self, fact: Statement) -> bool:
        """A rank is locally constant, a moment does not change with an outcome, and w = argmin picks a point."""
        if any(map(is_optimiser, fact.sides)) and not self.variables.isdisjoint(fact.sides):
            return False
        kinds = {node.op for node in fact.walk()}
        is_averaged = not kinds.isdisjoint(MOMENTS) and not self.variables.isdisjoint(self.random)
        return fact.relation is Relation.EQUAL and kinds.isdisjoint({ops.rank, Op.TUPLE}) and not is_averaged

    def _subject(self, equation: Statement) -> tuple[Term, Term] | None:
        """The symbol that stands alone on a side, with its value."""
        alone = (side for side in (equation.sides, equation.sides[::-1]) if _base(side[0]).op is Op.SYMBOL)
        solved = [found for side in alone if (found := _solved(*side))]
        return next((each for each in solved if each[0] not in self.variables), None)

    def spread(self) -> None:
        """Equations with a subject go first, so that the order of the givens does not matter."""
        pending = sorted(self.equations, key=lambda equation: self.subjects[equation] is None)
        while reached := [each for each in pending if not self._changing.isdisjoint(symbols_in(each))]:
            equation = next((each for each in reached if self._open_subject(each)), reached[0])
            pending.remove(equation)
            if subject := self._open_subject(equation):
                self._absorb(equation, *subject)
            else:
                self._share_out(equation)
        self._check_defined_models()

    @property
    def _changing(self) -> Symbols:
        return self.variables | self.values.keys()

    def _open_subject(self, equation: Statement) -> tuple[Term, Term] | None:
        subject = self.subjects[equation]
        return subject if subject and subject[0] not in self.values else None

    def _reach(self, without: Statement | None) -> list[Term]:
        """The function, and the value of each subject in it, and so on."""
        values = [subject for equation, subject in self.subjects.items() if subject and equation != without]
        terms, seen = [self.function], set[Term]()
        for term in terms:
            new = _symbols(term) - seen
            seen |= new
            terms += [value for symbol, value in values if symbol in new]
        return terms

    def _absorb(self, equation: Statement, subject: Term, value: Term) -> None:
        reach, solved = self._reach(equation), dict(_summands_solved(equation))
        used = _symbols(*reach)
        is_compared = self._is_compared(subject, reach)
        is_echoed = self._is_echoed(value, subject, reach) or is_compared
        noise = self.noise(value, is_echoed)
        is_turned = _base(equation.left) != subject
        unknown = value.args[-1] if is_turned and value.op is Op.MUL else None
        if unknown and unknown.shape == subject.shape and {subject, unknown} <= used - self._changing:
            self.ask(unknown)  # Ku = f is a system for u, which may change in place of f
        if subject not in used and is_turned and subject.data not in self.reader.survey.in_formulas:
            self._share_out(equation, constant=subject)
        elif subject not in used:  # it takes up the change, unless a summand is meant to, as r is in y = Xw + r
            for symbol in (
                each for each in _ordered(used & solved.keys() - self._changing) if each == noise or not is_echoed
            ):
                if self._settle(symbol, solved[symbol], "convention" if symbol == noise else "guess", True):
                    return
            self.values[subject] = value
        elif self.variables.isdisjoint(used) and noise not in used:
            self._settle(subject, value, "stated", True)
        elif noise:  # y = Xw + ε says how the data came about. They stay as they are, whatever w is tried.
            if not self._settle(subject, value, "stated" if is_echoed else "guess", False):
                self._settle(noise, solved.get(noise), "stated", True)
        elif is_echoed or value in self.variables:
            is_system = is_turned and (value.op is Op.MUL or self._is_residual(equation, reach))
            self._settle(subject, value, "convention" if is_system else "guess", not is_system)
        else:
            self._settle(subject, value, "stated", True)

    def _share_out(self, equation: Statement, constant: Term | None = None) -> None:
        """No symbol stands alone, or the one that does has changed already, or is a constant as in pv = c."""
        reach = self._reach(equation)
        used, summands = _symbols(*reach), [term for _, term in _summands(equation)]
        is_idle, solved = self.variables.isdisjoint(used), dict(_summands_solved(equation))
        others = _ordered(set(symbols_in(equation)) - self._changing - {constant})
        is_written_out = len(others) > 1 and used.issuperset(others)
        for symbol in (symbol for symbol in others if symbol in used):
            if symbol in solved:
                is_a_point = _base(equation.left) in self.variables and self._is_compared(symbol, reach)
                is_fixed = (is_a_point or is_written_out) and not is_idle
                licence: Licence = "convention" if is_fixed or (is_idle and len(used & {*others}) == 1) else "guess"
                if self._settle(symbol, solved[symbol], licence, not is_fixed):
                    return
                continue
            company = _symbols(*(term for term in summands if symbol in free_symbols(term))) - {symbol}
            if constant is None:
                is_twin = len(others) == 1 and all(each.shape == equation.left.shape for each in symbols_in(equation))
            else:
                has_number = any(each.is_scalar for each in (symbol, *self.variables))
                is_twin = len(others) == 1 and has_number and Name.of(symbol.data).letter not in _COEFFICIENTS
            if is_twin or company.isdisjoint(used | self._changing):
                self.ask(symbol)

    def _settle(self, symbol: Term, value: Term | None, licence: Licence, moves: bool) -> bool:
        """Whether the symbol changes. `moves` is the likelier answer, and `licence` its right."""
        if value is None:
            self.ask(symbol)
            return False
        name = unicode(symbol)
        answers = {
            True: Amendment(f"{name} changes with {self.by}", f"define {name} with :="),
            False: Amendment(f"{name} stays fixed as {self.by} varies", f"leave out the equation for {name}"),
        }
        if licence == "stated":
            self.reader.note(answers[moves].says if symbol in _symbols(*self._reach(None)) else "")
        else:
            options = (moves, answers[moves]._replace(licence=licence)), (not moves, answers[not moves])
            moves = self.reader.doubt(("changes", symbol.data, self.by, moves), self.function.span, *options)
        if moves:
            self.values[symbol] = value
        return moves

    def ask(self, symbol: Term) -> None:
        name = unicode(symbol)
        question = f"Does {name} change with {self.by}? If so, define it with :=; if not, leave out what ties them."
        self.reader.gap(question, self.function.span, symbol.data, spoils_proofs=True)

    def _is_echoed(self, value: Term, subject: Term, reach: list[Term]) -> bool:
        """Whether the function writes out the part of the value that changes, as ‖y − Xw‖² does for y = Xw + b."""
        parts = [_symbols(term) for _, term in _signed(value) if not self._changing.isdisjoint(free_symbols(term))]
        nodes = [node for term in reach for node in term.walk() if subject not in free_symbols(node)]
        products = [_symbols(node) for node in nodes if node.op is not Op.ADD]
        is_written = value.args and value in nodes
        return bool(is_written) or any(part - self._changing and part <= each for part in parts for each in products)

    def _is_residual(self, equation: Statement, reach: list[Term]) -> bool:
        """Whether the function holds the difference of the two sides, as a Lagrangian does."""
        wanted = {*_summands(equation)}, {(-sign, term) for sign, term in _summands(equation)}
        return any({*_signed(node)} in wanted for each in reach for node in each.walk() if node.op is Op.ADD)

    def _is_compared(self, symbol: Term, reach: list[Term]) -> bool:
        """Whether the function adds the symbol to a variable, as in (y − μ)²."""
        sums = (
            {_base(term) for _, term in _signed(node)} for each in reach for node in each.walk() if node.op is Op.ADD
        )
        return any(symbol in summands and summands & self.variables for summands in sums)

    def noise(self, value: Term, may_be_residual: bool) -> Term | None:
        added = [_base(term) for _, term in _signed(value)] if value.op is Op.ADD else []
        for symbol in (each for each in added if each.op is Op.SYMBOL and each not in self._changing):
            letter = Name.of(symbol.data).letter
            if symbol in self.random or letter == "epsilon" or (may_be_residual and letter in _RESIDUALS):
                return symbol
        return None

    def _check_defined_models(self) -> None:
        """y := Xw + ε changes with w by its definition, but its author may think of y as data."""
        for named in (node for node in self.function.walk() if node.op is Op.NAMED and len(node.args) == 1):
            body = named.args[0]
            if self._changing.isdisjoint(free_symbols(body)) or not self.noise(body, True):
                continue
            rest = substitute(self.function, {named: build.zero(named.shape)})
            if not self._changing.isdisjoint(free_symbols(rest)):
                question = (
                    f"Is {unicode(named)} data, which stay fixed as {self.by} varies? Then give it with =, not :=."
                )
                self.reader.gap(question, self.function.span, named.data, spoils_proofs=True)

    def formulas(self, symbols: Symbols) -> dict[Term, Term]:
        """Each of the symbols that changes, in terms of the variables and of what stays fixed."""
        for symbol in (each for each in _ordered(symbols) if each in self.values and each not in self._named):
            value = self.values.pop(symbol)  # so that no value goes in a circle
            self._named[symbol] = check_extent(
                build.named(symbol.data, substitute(value, self.formulas(_symbols(value))))
            )
        return {symbol: self._named[symbol] for symbol in symbols if symbol in self._named}


def is_model(reader: Reader, equation: Statement, variables: Sequence[Term]) -> bool:
    """Whether the equation is like y = Xw + ε."""
    change = _Change(reader, equation.left, list(variables), reader.facts or ())
    return (subject := change.subjects.get(equation)) is not None and change.noise(subject[1], True) is not None


def random_symbols(facts: Iterable[Statement]) -> Symbols:
    """Those with a distribution or a moment of their own."""
    drawn = [fact.left for fact in facts if fact.relation is Relation.DISTRIBUTED]
    drawn += [each for fact in facts for side in fact.sides if side.op in MOMENTS for each in side.args]
    return {symbol for term in drawn if len(symbols := _symbols(term)) == 1 for symbol in symbols}


def _symbols(*terms: Term) -> Symbols:
    return {symbol for term in terms for symbol in free_symbols(term) if symbol.op is Op.SYMBOL}


def _ordered(symbols: Symbols) -> list[Term]:
    return sorted(symbols, key=lambda symbol: symbol.data)


def _connected(symbols: Symbols, equations: Sequence[Statement]) -> Symbols:
    reached, groups = set(symbols), [set(symbols_in(equation)) for equation in equations]
    while more := [group for group in groups if group & reached and group - reached]:
        reached.update(*more)
    return reached


def _base(term: Term) -> Term:
    """x, for xᵢ and xᵀ."""
    while term.op in (Op.ENTRY, Op.ROW, Op.TRANSPOSE):
        term = term.args[0]
    return term


def _signed(term: Term, sign: int = 1) -> Iterator[tuple[int, Term]]:
    if term.op in (Op.ADD, Op.NEG):
        for part in term.args:
            yield from _signed(part, -sign if term.op is Op.NEG else sign)
    elif term != build.zero(term.shape):
        yield sign, term


def _summands(equation: Statement) -> list[tuple[int, Term]]:
    return [*_signed(equation.left), *_signed(equation.right, -1)]


def _summands_solved(equation: Statement) -> Iterator[tuple[Term, Term]]:
    """Each symbol that is a summand, with the value that the others leave it."""
    summands = _summands(equation)
    for place, (sign, term) in enumerate(summands):
        rest = [build.neg(each) if other == sign else each for other, each in summands[:place] + summands[place + 1 :]]
        if rest and (found := _solved(term, build.add(*rest))):
            yield found


def _solved(side: Term, value: Term) -> tuple[Term, Term] | None:
    """The symbol in `side`, and the value that it has if `side` has this one for every value of its indices."""
    match side:
        case Term(Op.SYMBOL):
            inside = free_symbols(value)
            return None if side in inside or any(each.op is Op.UNIT for each in inside) else (side, value)
        case Term(Op.TRANSPOSE, [inner]):
            return _solved(inner, build.transpose(value))
        case Term(Op.ENTRY | Op.ROW, [inner, index]) if not is_place(index) and index not in free_symbols(inner):
            return _solved(inner, build.summation(build.mul(index, build.transpose(value)), index))
        case Term(Op.MUL, [factor, inner]) if constant_value(factor):
            return _solved(inner, build.div(value, factor))
    return None
