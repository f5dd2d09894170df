"""What both printers share: the order of the parts, and where brackets and sizes are needed."""

from fractions import Fraction

from derive import operators as ops
from derive.notation.names import DIFFERENTIAL, FAMILY, GREEK, SQUARED, Name
from derive.notation.printing import calculus, functions, indices, randomness
from derive.notation.printing.factors_and_sizes import (
    factors_of,
    loses_a_size,
    passes_on_sizes,
    without_minus,
)
from derive.notation.printing.levels import Level, Piece, notation_of
from derive.notation.printing.writer import Writer
from derive.operators.conditions import conditions_in, position, restriction, split_factor, split_statement, split_term
from derive.operators.densities import divergence
from derive.operators.extremes import largest, smallest
from derive.operators.pieces import pieces
from derive.operators.written import Bars, Function, Infix, Labelled, Script
from derive.terms import ONE, Op, Relation, Size, Statement, Term, build
from derive.terms.entrywise import as_applied
from derive.terms.places import is_place

_BY_TOPIC = {
    Op.DERIVATIVE: calculus.derivative,
    Op.OPTIMUM: calculus.optimum,
    Op.CONSTRAINT: calculus.constraint,
    Op.APPLIED: functions.undefined,
    Op.EXPECTATION: randomness.expectation,
    Op.COVARIANCE: randomness.covariance,
    Op.GIVEN: randomness.given,
    Op.DEPENDENCE: randomness.dependence,
    Op.INTEGRAL: randomness.integral,
    Op.NORMAL: randomness.normal,
    ops.density: randomness.density,
}
_LOEWNER = {Relation.GREATER: "≻", Relation.AT_LEAST: "⪰", Relation.LESS: "≺", Relation.AT_MOST: "⪯"}


class Printer(Writer):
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
        if in_words := randomness.about_chance(self, statement):
            return in_words
        sign = (
            statement.relation.value if left.is_scalar else _LOEWNER.get(statement.relation, statement.relation.value)
        )
        is_constrained = left.op is Op.OPTIMUM and len(left.args) > 2
        shown = self.enclose(self.free(left)) if is_constrained else self.free(left)
        return shown, f"{self.sign(sign)} {self.free(right)}"

    def piece(self, term: Term) -> Piece:
        if term.op is Op.SUM and (applied := as_applied(term)):
            return functions.by_entries(self, applied)
        if shown := self._with_conditions(term):
            return shown
        if term.op is pieces:
            return functions.in_pieces(self, term)
        match notation_of(term):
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
        if show_it := _BY_TOPIC.get(term.op):
            return show_it(self, term)
        return getattr(self, f"_{term.op.name.lower()}")(term)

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

    def scripted(self, base: Term, script: str) -> Piece:
        shown = self.enclose(self.free(base)) if base.op is Op.NUMBER and script == "T" else self.at(Level.ATOM, base)
        return Piece(shown + self.above(self.sign(script)), Level.SCRIPTED)

    def size(self, size: Size) -> str:
        return size.written(self.join, self.name, self.sign("-"))

    def sized(self, text: str, *sizes: Size) -> Piece:
        label = self.sign("×").join(size.written("".join, self.name, self.sign("-")).replace(" ", "") for size in sizes)
        return Piece(text + (self.below(label) if sizes else ""), Level.ATOM)

    def symbol(self, name: str) -> Piece:
        is_raised = name.endswith((SQUARED, "′")) or {"star", "prime", "minus", "plus"} & {*Name.of(name).marks}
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
        if isinstance(written := notation_of(vector), Labelled):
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
        if term.op is Op.SUM and (by_an_entry := calculus.derivative_by_an_entry(self, term)):
            return by_an_entry
        body, unit = term.args
        is_implied = any(node.op in (Op.ENTRY, Op.ROW) and node.args[1] == unit for node in body.walk())
        limits = self.limits(self.name(unit.data), self.size(unit.shape.rows), is_implied)
        if restricted := (split_term if term.op is Op.SUM else split_factor)(body):
            limits, body = indices.limits(self, unit, *restricted) or (limits, body)
        has_product = term.op is Op.PRODUCT and any(node.op is Op.PRODUCT for node in factors_of(body)[1:])
        shown = self.at(Level.ATOM if has_product or isinstance(notation_of(body), Infix) else Level.OPERATOR, body)
        return Piece(f"{self.sign('∑' if term.op is Op.SUM else '∏')}{limits} {shown}", Level.OPERATOR)

    _product = _sum

    def _tuple(self, term: Term) -> Piece:
        return Piece(self.enclose(", ".join(map(self.free, term.args))), Level.ATOM)
