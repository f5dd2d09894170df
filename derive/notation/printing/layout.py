"""What both printers share: the order of the parts, and where brackets and sizes are needed."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from enum import IntEnum
from fractions import Fraction
from typing import NamedTuple

from derive import operators as ops
from derive.notation.names import DIFFERENTIAL, FAMILY, GREEK, PLACE, SQUARED, Name
from derive.notation.printing import indices
from derive.notation.printing.factors_and_sizes import (
    factors_of,
    loses_a_size,
    passes_on_sizes,
    tells_its_shape,
    without_minus,
)
from derive.operators.conditions import conditions_in, position, restriction, split_factor, split_statement, split_term
from derive.operators.densities import divergence
from derive.operators.extremes import largest, smallest
from derive.operators.pieces import pieces
from derive.operators.quotients import quotient
from derive.operators.written import Bars, Function, Infix, Labelled, Script, Written
from derive.terms import ONE, Op, Relation, Size, Statement, Term, build, chance
from derive.terms.binding import transform
from derive.terms.entrywise import as_applied, typical_entry, whole_array
from derive.terms.places import is_place


class Level(IntEnum):
    """How tightly a piece holds together."""

    OPTIMUM = 0  # takes all that follows it
    SUM = 1
    OPERATOR = 2  # takes the product that follows it: ∑, ∇
    QUOTIENT = 3  # with a slash
    PRODUCT = 4
    SCRIPTED = 5  # has a superscript, or could be thought to share one: tr(A)
    ATOM = 6


class Piece(NamedTuple):
    text: str
    level: Level
    is_call: bool = False  # such as log(x), and unlike the product p(1 − p)


_LOEWNER = {Relation.GREATER: "≻", Relation.AT_LEAST: "⪰", Relation.LESS: "≺", Relation.AT_MOST: "⪯"}


class Printer(ABC):
    def __init__(self, formula: Term | Statement) -> None:
        self.formula = formula
        terms = formula.sides if isinstance(formula, Statement) else (formula,)
        self.names = {node.data for term in terms for node in term.walk() if node.op in (Op.SYMBOL, Op.NAMED)}
        self.shows_sizes = not tells_its_shape(*terms)

    @abstractmethod
    def sign(self, text: str) -> str: ...
    @abstractmethod
    def name(self, name: str) -> str: ...
    @abstractmethod
    def word(self, word: str) -> str: ...
    @abstractmethod
    def enclose(self, text: str, brackets: str = "()") -> str: ...
    @abstractmethod
    def below(self, text: str) -> str: ...
    @abstractmethod
    def above(self, text: str) -> str: ...
    @abstractmethod
    def join(self, factors: Sequence[str]) -> str: ...
    @abstractmethod
    def quotient(self, numerator: Piece, denominator: Piece) -> Piece: ...
    @abstractmethod
    def root(self, radicand: Piece) -> Piece: ...
    @abstractmethod
    def matrix(self, rows: list[list[str]]) -> str: ...
    @abstractmethod
    def cases(self, rows: list[tuple[str, str]], otherwise: str) -> str: ...

    @abstractmethod
    def partial(self, variable: Piece) -> str: ...
    @abstractmethod
    def limits(self, index: str, length: str, is_implied: bool) -> str: ...

    def show(self) -> str:
        formula = self.formula
        return self.statement(formula) if isinstance(formula, Statement) else self.free(formula)

    def statement(self, statement: Statement) -> str:
        return " ".join(self.halves(statement))

    def halves(self, statement: Statement) -> tuple[str, str]:
        """The left side, and the rest."""
        if restricted := split_statement(statement):
            left_half, rest = self.halves(restricted[1])
            return left_half, f"{rest}{self.sign(', ')}{indices.listed(self, conditions_in(restricted[0]))}"
        left, right = statement.sides
        if in_words := self._about_chance(statement):
            return in_words
        sign = (
            statement.relation.value if left.is_scalar else _LOEWNER.get(statement.relation, statement.relation.value)
        )
        is_constrained = left.op is Op.OPTIMUM and len(left.args) > 2
        shown = self.enclose(self.free(left)) if is_constrained else self.free(left)
        return shown, f"{self.sign(sign)} {self.free(right)}"

    def free(self, term: Term) -> str:
        """A term in a place that gives a zero its shape."""
        return "0" if term.op is Op.ZERO else self.piece(term).text

    def at(self, level: Level, term: Term) -> str:
        return self.held(level, self.piece(term))

    def held(self, level: Level, piece: Piece) -> str:
        return piece.text if piece.level >= level else self.enclose(piece.text)

    def closed(self, term: Term) -> str:
        return self.closed_piece(term).text

    def closed_piece(self, term: Term) -> Piece:
        """An argument whose shape cannot be told from outside: tr(Iₙ)."""
        outside, self.shows_sizes = self.shows_sizes, not tells_its_shape(term)
        piece, self.shows_sizes = self.piece(term), outside
        return piece

    def piece(self, term: Term) -> Piece:
        if term.op is Op.SUM and (applied := as_applied(term)):
            return self._by_entries(applied)
        if shown := self._with_conditions(term):
            return shown
        if term.op is pieces:
            return self._pieces(term)
        match _written(term):
            case Function() if term.op is divergence:
                normals = (self.free(build.normal(*term.args[k : k + 2])) for k in (0, 2))
                return self.applied("KL", f" {self.sign('‖')} ".join(normals))
            case Labelled(name=name) if term.is_scalar and ONE not in term.args[0].shape:
                return Piece(self.name(name) + self.enclose(self.closed(term.args[0])), Level.ATOM)
            case Function(word=word) if term.op is not ops.density:
                return self.applied(word, ", ".join(map(self.closed, term.args)))
            case Script(script=script):
                return self.scripted(term.args[0], script)
            case Infix(sign=sign):
                show = self.piece if passes_on_sizes(term) else self.closed_piece
                sides = (x.text if x.is_call else self.held(Level.SCRIPTED, x) for x in map(show, term.args))
                return Piece(f" {self.sign(sign)} ".join(sides), Level.OPERATOR)
            case Bars(word=word, below=label) if word and label and ONE in term.args[0].shape:
                return self.applied(word, self.closed(term.args[0]))  # the bars would mean the norm of a vector
            case Bars(bar=bar, below=label):
                return self._between_bars(term, bar, label)
        return self._density(term) if term.op is ops.density else getattr(self, f"_{term.op.name.lower()}")(term)

    def _with_conditions(self, term: Term) -> Piece | None:
        """An index as a number, an indicator, and the largest value over an index."""
        if term.op is position and term.args[0].op is Op.UNIT:
            return Piece(indices.shown(self, term.args[0]), Level.ATOM if not is_place(term.args[0]) else Level.SUM)
        if term.op is restriction and split_term(term):
            return self._mul(build.mul(*term.args[::-1]))
        if term.is_scalar and (found := conditions_in(term)) and found[0].left != found[0].right:
            label = indices.label(found[0].left, found[0].right)
            if [each.sign for each in found] == ["="] and {*label} <= {*"ijkl"} and "delta" not in self.names:
                return self.symbol(f"delta_{label}")
            return Piece(self.sign("ones") + self.enclose(indices.listed(self, found), "[]"), Level.ATOM)
        if term.op in (largest, smallest) and (entries := indices.typical_entry(term.args[0])):
            over = self.word("max" if term.op is largest else "min") + self.below(self.name(entries[1].data))
            return Piece(f"{over} {self.at(Level.PRODUCT, entries[0])}", Level.OPERATOR)
        return None

    def _by_entries(self, term: Term) -> Piece:
        if term.op is Op.DIV:
            above, below = (
                each if not each.is_scalar else build.mul(each, build.ones(*term.shape)) for each in term.args
            )
            return self.piece(quotient(build.ones(*term.shape) if term.args[0] == build.number(1) else above, below))
        if term.op is ops.power:
            base, exponent = term.args
            return Piece(
                self.at(Level.ATOM, base) + self.above(f"{self.sign('⊙')} {self.free(exponent)}"), Level.SCRIPTED
            )
        return self.applied("abs", self.closed(term.args[0])) if term.op is ops.absolute else self.piece(term)

    def _pieces(self, term: Term) -> Piece:
        rows = []
        while term.op is pieces:
            excess, value, term = term.args
            is_difference = excess.op is Op.ADD and len(excess.args) == 2 and excess.args[1].op is Op.NEG
            larger, smaller = (excess.args[0], excess.args[1].args[0]) if is_difference else (excess, build.number(0))
            condition = f"{self.free(larger)} > {self.free(smaller)}"
            rows.append((self.free(value), f"{self.free(excess.args[0])} < 0" if excess.op is Op.NEG else condition))
        return Piece(self.cases(rows, self.free(term)), Level.ATOM)

    def _applied(self, term: Term) -> Piece:
        name, by = term.data
        point, directions = (
            list(map(self.free, each))
            for each in (term.args[: -len(by) or None], term.args[len(term.args) - len(by) :])
        )
        signs = "".join("D" + (self.below(str(place + 1)) if point[1:] else "") + " " for place in by)
        along = self.enclose(", ".join(directions), "[]") if by else ""
        return Piece(
            signs + self.name(name) + self.enclose(", ".join(point)) + along, Level.PRODUCT if by else Level.ATOM
        )

    def applied(self, word: str, arguments: str) -> Piece:
        return Piece(self.word(word) + self.enclose(arguments), Level.PRODUCT, is_call=True)

    def scripted(self, base: Term, script: str) -> Piece:
        shown = self.enclose(self.free(base)) if base.op is Op.NUMBER and script == "T" else self.at(Level.ATOM, base)
        return Piece(shown + self.above(self.sign(script)), Level.SCRIPTED)

    def size(self, size: Size) -> str:
        return size.written(self.join, self.name, self.sign("-"))

    def sized(self, text: str, *sizes: Size) -> Piece:
        label = self.sign("×").join(size.written("".join, self.name, self.sign("-")).replace(" ", "") for size in sizes)
        return Piece(text + (self.below(label) if sizes else ""), Level.ATOM)

    def symbol(self, name: str) -> Piece:
        is_raised = name.endswith((SQUARED, "′")) or {"star", "prime"} & {*Name.of(name).marks}
        return Piece(self.name(name), Level.SCRIPTED if is_raised and self.stacks_badly(name) else Level.ATOM)

    def stacks_badly(self, name: str) -> bool:
        return True

    def _number(self, term: Term) -> Piece:
        value: Fraction = term.data
        if value < 0:
            return Piece(self.sign("-") + self._number(build.number(-value)).text, Level.SUM)
        if value.denominator == 1:
            return Piece(str(value), Level.ATOM)
        return self.quotient(Piece(str(value.numerator), Level.ATOM), Piece(str(value.denominator), Level.ATOM))

    def _pi(self, term: Term) -> Piece:
        return self.symbol("pi")

    def _symbol(self, term: Term) -> Piece:
        return self.symbol(term.data)

    def _size(self, term: Term) -> Piece:
        return Piece(self.size(term.data), Level.ATOM if term.data.name else Level.SUM)

    def _identity(self, term: Term) -> Piece:
        return self.sized("I", *term.shape[: self.shows_sizes]) if not term.is_scalar else Piece("1", Level.ATOM)

    def _zero(self, term: Term) -> Piece:
        return self.sized("0", *term.shape[: 1 if term.shape.cols == ONE else 2])

    def _ones(self, term: Term) -> Piece:
        count = 2 if term.shape.cols != ONE else int(self.shows_sizes or term.is_scalar)
        return self.sized(self.sign("ones"), *term.shape[:count])

    def _unit(self, term: Term) -> Piece:
        return Piece(self.sign("unit") + self.below(indices.shown(self, term)), Level.ATOM)

    def _named(self, term: Term) -> Piece:
        if term.data == DIFFERENTIAL:
            inside = self.piece(term.args[1])
            is_bare = term.args[1].op in (Op.SYMBOL, Op.NAMED)
            return Piece(self.word("d") + (inside.text if is_bare else self.enclose(inside.text)), Level.PRODUCT, True)
        name = self.symbol(term.data)
        if len(term.args) == 1:
            return name
        return Piece(name.text + self.enclose(", ".join(map(self.free, term.args[1:]))), Level.ATOM)

    def _add(self, term: Term) -> Piece:
        texts = []
        for place, summand in enumerate(term.args):
            if place and (negated := without_minus(summand)):
                texts.append(f"{self.sign('-')} {self.at(Level.OPERATOR, negated)}")
                continue
            text = "0" if summand.op is Op.ZERO else self.at(Level.SUM, summand)
            texts.append(text if not place else f"+ {self.enclose(text) if text[0] == self.sign('-') else text}")
        return Piece(" ".join(texts), Level.SUM)

    def _neg(self, term: Term) -> Piece:
        return Piece(self.sign("-") + self.at(Level.OPERATOR, term.args[0]), Level.SUM)

    def _mul(self, term: Term) -> Piece:
        if negated := without_minus(term):
            return self._neg(build.neg(negated))
        factors = factors_of(term)
        outside = self.shows_sizes
        self.shows_sizes = (outside and not term.is_scalar) or loses_a_size(factors)
        pieces, self.shows_sizes = [self.piece(factor) for factor in factors], outside
        is_open = factors[-1].op in (Op.SUM, Op.PRODUCT)
        texts = [
            self.enclose(piece.text)
            if factor.op is Op.MUL and piece.level < Level.ATOM
            else self.held(Level.PRODUCT, piece)
            for factor, piece in zip(factors, pieces, strict=True)
        ]
        texts[-1] = pieces[-1].text if is_open else texts[-1]
        return Piece(self.join(texts), Level.OPERATOR if is_open else Level.PRODUCT)

    def _div(self, term: Term) -> Piece:
        return self.quotient(*map(self.piece, term.args))

    def _power(self, term: Term) -> Piece:
        base, exponent = term.args
        value = exponent.data if exponent.op is Op.NUMBER else None
        if value == Fraction(1, 2) and base.is_scalar:
            return self.root(self.piece(base))
        if base.op is Op.SYMBOL and base.data.endswith(SQUARED) and value is not None and value.denominator == 1:
            root = self.symbol(base.data.removesuffix(SQUARED))
            return Piece(self.held(Level.ATOM, root) + self.above(str(2 * value)), Level.SCRIPTED)
        text = self.piece(exponent).text if value is None else str(value)
        text = f"({text})" if text in ("T", "H") else text
        is_unambiguous = base.op in (ops.trace, ops.det) and value != -1
        shown = self.at(Level.PRODUCT if is_unambiguous else Level.ATOM, base)
        return Piece(shown + self.above(text), Level.SCRIPTED)

    def _block(self, term: Term) -> Piece:
        rows = [[self.free(b) if b.op is Op.ZERO else self.closed(b) for b in row] for row in build.block_rows(term)]
        return Piece(self.matrix(rows), Level.ATOM)

    def _transpose(self, term: Term) -> Piece:
        return self.scripted(term.args[0], "T")

    def _entry(self, term: Term) -> Piece:
        vector, unit = term.args
        if isinstance(written := _written(vector), Labelled):
            name = self.name(f"{written.name}_{indices.label(unit)}")
            return Piece(name + self.enclose(self.closed(*vector.args)), Level.ATOM)
        if vector.op is not Op.ROW:
            return self.indexed(vector, indices.label(unit))
        return self.indexed(vector.args[0], indices.label(vector.args[1], unit))

    def _row(self, term: Term) -> Piece:
        matrix, unit = term.args
        if matrix.op is Op.TRANSPOSE:
            return self.indexed(matrix.args[0], f":,{indices.label(unit)}")
        small = matrix.data[0].lower() + matrix.data[1:] if matrix.op is Op.SYMBOL else ""
        is_invented = small in GREEK and matrix.data not in GREEK  # the matrix whose rows are μᵢ
        is_free = small not in self.names and small != "e" and (small[:1] == small or small == "phi" or is_invented)
        if small and is_free and not is_place(unit):
            return self.symbol(f"{small}_{unit.data}")
        return Piece(self.indexed(matrix, f"{indices.label(unit)},:").text + self.above(self.sign("T")), Level.SCRIPTED)

    def indexed(self, term: Term, label: str) -> Piece:
        is_name = term.op is Op.SYMBOL or (term.op is Op.NAMED and len(term.args) == 1)
        name = term.data.removesuffix(FAMILY) if is_name else SQUARED
        if not Name.of(name).labels and not name.endswith((SQUARED, "′")):
            return self.symbol(f"{name}_{label}")
        return Piece(self.enclose(self.closed(term)) + self.below(label), Level.ATOM)

    def _between_bars(self, term: Term, bar: str, label: str) -> Piece:
        label = "F" if term.op is ops.norm and ONE not in term.args[0].shape else self.sign(label)
        inner = self.closed(term.args[0])
        inner = self.enclose(inner) if inner.isdigit() and bar == "‖" else inner
        return Piece(self.enclose(inner, bar * 2) + (label and self.below(label)), Level.ATOM)

    def _sum(self, term: Term) -> Piece:
        if term.op is Op.SUM and (by_an_entry := self._derivative_by_an_entry(term)):
            return by_an_entry
        body, unit = term.args
        is_implied = any(node.op in (Op.ENTRY, Op.ROW) and node.args[1] == unit for node in body.walk())
        limits = self.limits(self.name(unit.data), self.size(unit.shape.rows), is_implied)
        if restricted := (split_term if term.op is Op.SUM else split_factor)(body):
            limits, body = indices.limits(self, unit, *restricted) or (limits, body)
        has_product = term.op is Op.PRODUCT and any(node.op is Op.PRODUCT for node in factors_of(body)[1:])
        shown = self.at(Level.ATOM if has_product or isinstance(_written(body), Infix) else Level.OPERATOR, body)
        return Piece(f"{self.sign('∑' if term.op is Op.SUM else '∏')}{limits} {shown}", Level.OPERATOR)

    _product = _sum

    def _derivative(self, term: Term) -> Piece:
        function, variable, point = term.args
        if at_a_point := self._derivative_of_a_name(term):
            return at_a_point
        shown = self.piece(term.data(variable) if term.data else variable)
        is_hessian = function.op is Op.DERIVATIVE and function.args[1:] == (variable, variable)
        if is_hessian and function.args[0].is_scalar and not variable.is_scalar:
            function, operator = function.args[0], self.sign("∇") + self.above("2") + self.below(shown.text)
        elif function.is_scalar and not variable.is_scalar:
            operator = self.sign("∇") + self.below(shown.text)
        else:
            operator = self.partial(shown)
        operand = self.piece(function)
        is_plain = isinstance(_written(function), Function) or operand.level > Level.PRODUCT
        text = f"{operator} {operand.text if is_plain else self.enclose(operand.text)}"
        point = variable if point.op is Op.NAMED and point.data == variable.data and not point.args[1:] else point
        if point != variable:
            text += self.sign("at") + self.below(f"{self.free(variable)} = {self.free(point)}")
        return Piece(text, Level.OPERATOR if point == variable else Level.OPTIMUM)

    def _derivative_by_an_entry(self, term: Term) -> Piece | None:
        """∂F/∂Xᵢⱼ, which is made of the entry (i, j) of the gradient of each entry of F."""
        entry, indices = typical_entry(term) or (term, [])
        gradient = entry
        while gradient.op in (Op.ENTRY, Op.ROW) and gradient.args[1] not in indices:
            gradient = gradient.args[0]
        if gradient is entry or gradient.op is not Op.DERIVATIVE or gradient.args[1] != gradient.args[2]:
            return None
        function = whole_array(gradient.args[0], indices, term.shape)
        if function is None or function.is_scalar:
            return None
        variable = transform(entry, lambda node: gradient.args[1] if node == gradient else node)
        return Piece(f"{self.partial(self.piece(variable))} {self.at(Level.SCRIPTED, function)}", Level.OPERATOR)

    def _derivative_of_a_name(self, term: Term) -> Piece | None:
        """f′(a), ∇f(a) and ∇²f(a), for a function of one variable."""
        (function, variable, point), order = term.args, 1
        while function.op is Op.DERIVATIVE and function.args[1:] == (variable, variable):
            function, order = function.args[0], order + 1
        is_call = function.op in (Op.NAMED, Op.APPLIED) and function.args[function.op is Op.NAMED :] == (variable,)
        if (
            not is_call
            or point == variable
            or not (variable.is_scalar or (variable.data == PLACE and function.is_scalar))
        ):
            return None
        name, at = (
            self.name(function.data if function.op is Op.NAMED else function.data.name),
            self.enclose(self.free(point)),
        )
        if variable.is_scalar:
            return Piece(name + self.sign("′") * order + at, Level.ATOM)
        return Piece(self.sign("∇") + self.above("2") * (order > 1) + " " + name + at, Level.OPERATOR)

    def _optimum(self, term: Term) -> Piece:
        objective, variables, *constraints = term.args
        over = ", ".join(map(self.free, build.parts(variables)))
        text = f"{self.word(term.data)}{self.below(over)} {self.at(Level.SUM, objective)}"
        subject_to = f" {self.sign('s.t.')} {', '.join(map(self.free, constraints))}" if constraints else ""
        return Piece(text + subject_to, Level.OPTIMUM)

    def _constraint(self, term: Term) -> Piece:
        return Piece(self.statement(Statement.from_constraint(term)), Level.OPTIMUM)

    def _tuple(self, term: Term) -> Piece:
        return Piece(self.enclose(", ".join(map(self.free, term.args))), Level.ATOM)

    def _expectation(self, term: Term) -> Piece:
        return Piece(self.word("E") + self.enclose(self.piece(term.args[0]).text, "[]"), Level.ATOM)

    def _covariance(self, term: Term) -> Piece:
        parts = dict.fromkeys(term.args)
        shown = [*(self.closed(chance.operand_of(part)) for part in [*parts][:-1]), self.closed(term.args[1])]
        return self.applied("Var" if term.is_scalar and len(parts) == 1 else "Cov", ", ".join(shown))

    def _given(self, term: Term) -> Piece:
        operand, *conditions = map(self.closed, term.args)
        shown = [self.enclose(each) if "|" in each else each for each in (operand, *conditions)]
        return Piece(f"{shown[0]} {self.sign('|')} {', '.join(shown[1:])}", Level.OPTIMUM)

    def _dependence(self, term: Term) -> Piece:
        return self.applied("dependence", ", ".join(map(self.closed, term.args)))

    def _about_chance(self, statement: Statement) -> tuple[str, str] | None:
        parts = statement.left.args
        if parts and statement == chance.is_random(parts[0]) and parts[0].op is Op.SYMBOL:
            return self.free(parts[0]), self.sign("is random")
        if statement != chance.independent(*parts):
            return None
        if len(parts) == 2:
            return self.free(parts[0]), f"{self.sign('is independent of')} {self.free(parts[1])}"
        if len(parts) == 1 and parts[0].shape.cols == ONE:
            return self.free(parts[0]), self.sign("has independent entries")
        parts = parts if parts[1:] else (build.row(parts[0], build.unit("i", parts[0].shape.rows)),)
        return ", ".join(map(self.free, parts)), self.sign("are independent")

    def _integral(self, term: Term) -> Piece:
        body, variable, *normal = term.args
        if normal:
            law = self.below(f"{self.free(variable)} {self.sign('~')} {self.free(*normal)}")
            return Piece(self.word("E") + law + self.enclose(self.piece(body).text, "[]"), Level.ATOM)
        shown = self.at(Level.PRODUCT if body.op is not Op.INTEGRAL else Level.OPERATOR, body)
        return Piece(f"{self.sign('∫')} {shown} {self.sign('d')}{self.free(variable)}", Level.OPERATOR)

    def _normal(self, term: Term) -> Piece:
        return self.applied("N", ", ".join(map(self.free, term.args)))

    def _density(self, term: Term) -> Piece:
        return self.applied("N", "{}; {}, {}".format(*map(self.free, term.args)))


def _written(term: Term) -> Written | None:
    return term.op.written if isinstance(term.op, ops.Operator) else None
