"""Functions that are taken entry by entry, defined in pieces or left undefined, as they are printed."""

from derive import operators as ops
from derive.notation.printing.levels import Level, Piece
from derive.notation.printing.writer import Writer
from derive.operators.pieces import pieces
from derive.operators.quotients import quotient
from derive.terms import Op, Term, build


def by_entries(printer: Writer, term: Term) -> Piece:
    if term.op is Op.DIV:
        above, below = (each if not each.is_scalar else build.mul(each, build.ones(*term.shape)) for each in term.args)
        return printer.piece(quotient(build.ones(*term.shape) if term.args[0] == build.number(1) else above, below))
    if term.op is ops.power:
        base, exponent = term.args
        return Piece(
            printer.at(Level.ATOM, base) + printer.above(f"{printer.sign('⊙')} {printer.free(exponent)}"),
            Level.SCRIPTED,
        )
    return printer.applied("abs", printer.closed(term.args[0])) if term.op is ops.absolute else printer.piece(term)


def in_pieces(printer: Writer, term: Term) -> Piece:
    rows = []
    while term.op is pieces:
        excess, value, term = term.args
        is_difference = excess.op is Op.ADD and len(excess.args) == 2 and excess.args[1].op is Op.NEG
        larger, smaller = (excess.args[0], excess.args[1].args[0]) if is_difference else (excess, build.number(0))
        condition = f"{printer.free(larger)} > {printer.free(smaller)}"
        rows.append((printer.free(value), f"{printer.free(excess.args[0])} < 0" if excess.op is Op.NEG else condition))
    return Piece(printer.cases(rows, printer.free(term)), Level.ATOM)


def undefined(printer: Writer, term: Term) -> Piece:
    name, by = term.data
    point, directions = (
        list(map(printer.free, each)) for each in (term.args[: -len(by) or None], term.args[len(term.args) - len(by) :])
    )
    signs = "".join("D" + (printer.below(str(place + 1)) if point[1:] else "") + " " for place in by)
    along = printer.enclose(", ".join(directions), "[]") if by else ""
    return Piece(
        signs + printer.name(name) + printer.enclose(", ".join(point)) + along, Level.PRODUCT if by else Level.ATOM
    )
