"""Sums, fractions and blocks."""

import re
from dataclasses import replace
from typing import Literal

from derive import operators as ops
from derive.notation.choices import Amendment
from derive.notation.elaboration import constants, entrywise, indices
from derive.notation.elaboration.reader import Reader, is_column, is_matrix
from derive.notation.printing.text import unicode
from derive.notation.syntax import Kind, Node, cover, symbol_name, unsigned
from derive.terms import InputError, Misfit, Op, ShapeError, Term, build
from derive.terms.binding import free_symbols
from derive.terms.entrywise import each as at_each_entry


def group(reader: Reader, node: Node) -> Term:
    """A list is a row of blocks where it is transposed, as (a, b)ᵀ is. Elsewhere it may be an inner product."""
    if len(node.args) == 1:
        return reader.term(node.args[0])
    transposed = (repr(each.args[0]) for each in reader.survey.nodes if each.kind is Kind.TRANSPOSE)
    if node.data != "(" or repr(node) not in transposed:
        raise InputError("a list is not a value; for a block matrix write [A, B; C, D]")
    entries = [constants.operand(reader, entry) for entry in node.args]
    if any(map(is_column, entries)):
        reader.gap(f"Do the parts of {node.text} stand side by side? Write [a, b] for that, or [a; b].", node.span)
    if not all(reader.fit(entry.shape.rows, entries[0].shape.rows) for entry in entries):
        raise InputError("the parts of this list do not fit side by side; to stack them write [a; b]")
    return build.block([list(map(reader.now, entries))])


def add(reader: Reader, node: Node) -> Term:
    indices.check_sums_are_closed(node)
    if whole := _summed_whole(reader, node):
        return reader.term(whole)
    terms = []
    for place, summand in enumerate(node.args):
        if wider := _widened(reader, summand, node.args[place + 1 :] if summand.kind is Kind.DERIVATIVE else ()):
            terms.append(reader.term(wider))
            break
        terms.append(constants.operand(reader, summand, is_summand=True))
    terms = reader.alike(*entrywise.spread(reader, node, terms))
    for term in terms:
        if term.shape != terms[0].shape:
            _check_is_no_other_sum(reader, node, terms[0], term)
            raise unlike(f"cannot add {terms[0].shape} and {term.shape}", "sum", terms[0], term)
    reader.sums[node] = terms[0].shape
    return build.add(*terms)


def _summed_whole(reader: Reader, node: Node) -> Node | None:
    """Whoever brackets nothing after a Σ may mean Σ(xᵢ − μ) by Σxᵢ − μ. The sum in that way, if it is taken."""
    first, *rest = node.args
    if first.kind is not Kind.SUM or any(each.kind is Kind.SUM for part in rest for each in part.walk()):
        return None
    bodies = (each.args[0] for each in reader.survey.nodes if each.kind is Kind.SUM)
    if any(part.kind is Kind.ADD for body in bodies for part in body.walk()):
        return None
    whole = replace(first, args=(replace(node, args=(first.args[0], *rest)), *first.args[1:]), span=node.span)
    narrow = Amendment(f"the sum ends after {first.args[0].text}", "put it last", "stated")
    wide = Amendment(f"the sum takes all of {node.text}", "bracket what is summed")
    return reader.doubt(("summed", first), node.span, (None, narrow), (whole, wide))


def _check_is_no_other_sum(reader: Reader, node: Node, *terms: Term) -> None:
    """1 − p may subtract entry by entry, and x − x′ may hold two symbols. X′X + λ is a known slip."""
    number, array = sorted(
        (term.args[0] if term.op is Op.NEG else term for term in terms), key=lambda t: not t.is_scalar
    )
    is_plain = reader.survey.has_entrywise or not (number.args or array.shape.is_square)
    if number.is_scalar and is_plain:
        reader.gap("A number is not added entry by entry.", node.span)
    # A − λ and 1 − P are written on purpose, for A − λI and I − P.
    is_shift = any(term.op is Op.NEG and term.is_scalar for term in terms)
    if number.is_scalar and not number.args and (is_shift or number == build.number(1)):
        check_is_no_identity(reader, number, array)
    plain = list(map(unsigned, node.args))
    for primed in (each for each in plain if each.kind is Kind.TRANSPOSE and each.data == "'"):
        if not is_matrix(array) and symbol_name(primed.args[0]) in map(symbol_name, plain):
            reader.gap(f"Declare {primed.text} if it is a symbol of its own.", node.span)


def check_is_no_identity(reader: Reader, number: Term, array: Term) -> None:
    """Beside a square matrix, a number may stand for that multiple of I. Beside xxᵀ, a transpose is misplaced."""
    if array.shape.is_square and any(map(is_matrix, free_symbols(array))):
        meant = "I" if number == build.number(1) else f"{unicode(number)}I"
        reader.gap(f"Does {unicode(number)} stand for {meant}? Write {meant}.", number.span)


def _widened(reader: Reader, summand: Node, rest: tuple[Node, ...]) -> Node | None:
    """∇f + g is (∇f) + g, unless only ∇(f + g) fits."""
    if not rest or not summand.data.is_open:
        return None
    whole = Node(Kind.ADD, (summand.args[0], *rest), span=cover(summand.args[0], rest[-1]))
    wider = replace(summand, args=(whole, *summand.args[1:]), span=cover(summand, whole))
    narrow = Amendment(f"the derivative applies only to {summand.args[0].text}", "add brackets", "stated")
    wide = Amendment(f"the derivative applies to all of {whole.text}", "add brackets", cost=0.5)
    return reader.doubt(("wide", summand), summand.span, (None, narrow), (wider, wide), reshapes=True)


def unlike(message: str, where: Literal["sum", "sides"], first: Term, second: Term) -> ShapeError:
    """The error for two terms that should have the same shape, with the likely move."""
    misfit = Misfit(where, (first.shape, second.shape))
    if first.shape == second.shape.T:
        return ShapeError(f"{message}; is a transpose missing?", second.span, misfit._replace(mend="transpose a term"))
    for number, other in ((first, second), (second, first)):
        if number.is_scalar and (other.shape.is_square or is_column(other)):
            number = number.args[0] if number.op is Op.NEG else number
            filled = build.ones(other.shape.rows) if is_column(other) else build.identity(other.shape.rows)
            if not number.args:
                meant = unicode(filled if number == build.number(1) else build.mul(number, filled))
                return ShapeError(f"{message}; did you mean {meant}?", second.span, misfit._replace(mend="fill"))
    return ShapeError(message, second.span, misfit)


def fraction(reader: Reader, node: Node) -> Term:
    above, below = map(reader.term, node.args)
    is_gram = any(part.kind is Kind.TRANSPOSE for part in node.args[1].walk()) or any(
        reader.survey.is_defined(name.text) for name in node.args[1].names()
    )
    if is_gram and not above.is_scalar and (quotient := _by_a_matrix(reader, node, reader.now(above), below)):
        return quotient
    return entrywise.divided(reader, above, below)


def _by_a_matrix(reader: Reader, node: Node, above: Term, below: Term) -> Term | None:
    """PHᵀ/(HPHᵀ + R) has the inverse on the side where it fits. Where it fits on both, neither is the usual one."""
    if not (below.shape.is_square and any(map(is_matrix, free_symbols(below)))) or reader.survey.has_entrywise:
        return None
    inverse, options = ops.inverse(below), []
    says = f"the inverse of {node.args[1].text} stands on the"
    if above.shape.cols == below.shape.rows:
        options += [(build.mul(above, inverse), Amendment(f"{says} right", "write the inverse"))]
    if above.shape.rows == below.shape.rows:
        options += [(build.mul(inverse, above), Amendment(f"{says} left", "write the inverse"))]
    if above.shape == below.shape:
        options += [(at_each_entry(build.div, above, below), Amendment("each entry is divided", "write ⊘", cost=2))]
    return reader.doubt(("quotient", node), node.span, *options) if options else None


def _is_column_after_all(reader: Reader, node: Node) -> bool:
    """In Python [[1, 2], [3, 4]] lists rows, and [1, 2] is a vector."""
    if node.data != len(node.args) or not node.text.startswith("["):
        return False
    if all(each.kind in (Kind.BLOCK, Kind.GROUP) and re.fullmatch(r"\[[^;]*\]", each.text) for each in node.args):
        reader.note("a list of lists is read row by row")
        return True
    return reader.excuse(node, f"{node.text} is a column", "part its entries with ;")


def _has_equal_blocks(reader: Reader, node: Node) -> bool:
    """Nothing sizes the blocks of [0, I; −I, 0], which are often meant to be alike."""
    free = Amendment(f"each I in {node.text} has its own size", "write the sizes, as in I_n", "stated")
    return reader.doubt(("blocks", node), node.span, (False, free), (True, Amendment("all have one size", "write I_n")))


def block(reader: Reader, node: Node) -> Term:
    entries = [constants.operand(reader, entry) for entry in node.args]
    if reader.survey.has_only_pairs and all(map(is_matrix, entries)):
        reader.gap(f"Is {node.text} a commutator? Write it out, or use bmatrix for a row of blocks.", node.span)
    width = 1 if _is_column_after_all(reader, node) else node.data
    rows = [entries[start : start + width] for start in range(0, len(entries), width)]
    for row in rows:
        for entry, top in zip(row, rows[0], strict=True):
            reader.fit(entry.shape.rows, row[0].shape.rows)
            reader.fit(entry.shape.cols, top.shape.cols)
    heights, widths = [row[0].shape.rows for row in rows], [top.shape.cols for top in rows[0]]
    if len(rows) == width > 1 and {name.text for name in node.names()} == {"I"} and _has_equal_blocks(reader, node):
        for size in (*heights, *widths):
            reader.fit(size, heights[0])
    reader.unifier.partitions = [*reader.unifier.partitions[-20:], *(p for p in (heights, widths) if len(p) > 1)]
    return build.block([[reader.now(entry) for entry in row] for row in rows]) if len(entries) > 1 else entries[0]
