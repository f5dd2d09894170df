"""Moments, distributions, integrals and independence as they are printed."""

from derive.notation.printing.levels import Level, Piece
from derive.notation.printing.writer import Writer
from derive.terms import ONE, Op, Statement, Term, build, chance


def expectation(printer: Writer, term: Term) -> Piece:
    return Piece(printer.word("E") + printer.enclose(printer.piece(term.args[0]).text, "[]"), Level.ATOM)


def covariance(printer: Writer, term: Term) -> Piece:
    parts = dict.fromkeys(term.args)
    shown = [*(printer.closed(chance.operand_of(part)) for part in [*parts][:-1]), printer.closed(term.args[1])]
    return printer.applied("Var" if term.is_scalar and len(parts) == 1 else "Cov", ", ".join(shown))


def given(printer: Writer, term: Term) -> Piece:
    operand, *conditions = map(printer.closed, term.args)
    shown = [printer.enclose(each) if "|" in each else each for each in (operand, *conditions)]
    return Piece(f"{shown[0]} {printer.sign('|')} {', '.join(shown[1:])}", Level.OPTIMUM)


def dependence(printer: Writer, term: Term) -> Piece:
    return printer.applied("dependence", ", ".join(map(printer.closed, term.args)))


def about_chance(printer: Writer, statement: Statement) -> tuple[str, str] | None:
    parts = statement.left.args
    if parts and statement == chance.is_random(parts[0]) and parts[0].op is Op.SYMBOL:
        return printer.free(parts[0]), printer.sign("is random")
    if statement != chance.independent(*parts):
        return None
    if len(parts) == 2:
        return printer.free(parts[0]), f"{printer.sign('is independent of')} {printer.free(parts[1])}"
    if len(parts) == 1 and parts[0].shape.cols == ONE:
        return printer.free(parts[0]), printer.sign("has independent entries")
    parts = parts if parts[1:] else (build.row(parts[0], build.unit("i", parts[0].shape.rows)),)
    return ", ".join(map(printer.free, parts)), printer.sign("are independent")


def integral(printer: Writer, term: Term) -> Piece:
    body, variable, *normal = term.args
    if normal:
        law = printer.below(f"{printer.free(variable)} {printer.sign('~')} {printer.free(*normal)}")
        return Piece(printer.word("E") + law + printer.enclose(printer.piece(body).text, "[]"), Level.ATOM)
    shown = printer.at(Level.PRODUCT if body.op is not Op.INTEGRAL else Level.OPERATOR, body)
    return Piece(f"{printer.sign('∫')} {shown} {printer.sign('d')}{printer.free(variable)}", Level.OPERATOR)


def normal(printer: Writer, term: Term) -> Piece:
    return printer.applied("N", ", ".join(map(printer.free, term.args)))


def density(printer: Writer, term: Term) -> Piece:
    return printer.applied("N", "{}; {}, {}".format(*map(printer.free, term.args)))
