"""A matrix unknown that is multiplied from both sides, by QR of a design with a column for each of its entries."""

from functools import reduce

from derive.codegen.code import Code, joined
from derive.codegen.portable.function import Function
from derive.codegen.portable.minima import NOT_UNIQUE, fitted, require_little_raised, solved
from derive.codegen.portable.printer import PortablePrinter, concatenated
from derive.codegen.two_sided_lowering import Sandwiches, SandwichTerms
from derive.terms import ONE, Op, Size, Term

MOST_ENTRIES = 2500  # The work grows as the cube of their number.


def sandwiched_minimum(function: Function, lowered: Sandwiches) -> Code:
    printer, size, layout, squares = function.printer, function.names.size, lowered.layout, lowered.sandwiches
    rows = sum(map(layout.length, layout.oriented), Size())
    count, sizes = size(rows * layout.columns), f"{size(rows)}, {size(layout.columns)}"
    function.require(f"{count} <= {MOST_ENTRIES}", f"the portable form takes at most {MOST_ENTRIES} unknown entries")
    units = function.assign("units", Code(f"np.eye({count}).reshape(-1, {sizes})"))
    images = (_whitened(printer, each, _image(printer, each, units)) for each in squares)
    design = concatenated([image.attribute(f".reshape({count}, -1)") for image in images], axis=1)
    q, r = function.factor("QR", function.assign("A", design).attribute(".T"), NOT_UNIQUE)
    for each in (each for each in squares if lowered.steps.conditions and _raised(printer, each) != (None, None)):
        moves = solved(r.attribute(".T"), Code(f"np.eye({count})")).attribute(f".reshape(-1, {sizes})")
        _require_own_curvature(function, each, function.assign("moves", _image(printer, each, moves)))
    targets = [
        _whitened(printer, each, printer.dense(each.target)).attribute(".ravel()")
        if each.target
        else Code(f"np.zeros({size(each.shape.rows * each.shape.cols)})")
        for each in squares
    ]
    tilt = printer.code(lowered.tilt).attribute(".ravel()") if lowered.tilt else None
    entries = fitted(q, r, function.assign("b", concatenated(targets)), tilt)
    return entries if layout.columns == ONE else entries.attribute(f".reshape({sizes})")


def _image(printer: PortablePrinter, sandwich: SandwichTerms, stack: Code) -> Code:
    """The linear part of the residual, for each matrix of a stack."""

    def product(a: Term, b: Term) -> Code:
        left, right = ([] if side.op is Op.IDENTITY else [printer.dense(side)] for side in (a, b))
        return reduce(lambda x, y: x.times("@", y), [*left, stack, *right])

    terms = [product(*pair) for pair in sandwich.plain] + [product(*p).attribute(".mT") for p in sandwich.turned]
    return joined([(False, term) for term in terms]) if terms[1:] else terms[0]


def _whitened(printer: PortablePrinter, sandwich: SandwichTerms, array: Code) -> Code:
    array = printer.whitened(sandwich.rows, array)
    if sandwich.columns:
        array = printer.whitened(sandwich.columns, array.attribute(".mT")).attribute(".mT")
    return printer.scaled(sandwich.scale, array)


def _raised(printer: PortablePrinter, sandwich: SandwichTerms) -> tuple[Term | None, Term | None]:
    rows, columns = (w if w and printer.is_raised(w) else None for w in (sandwich.rows, sandwich.columns))
    return rows, columns


def _require_own_curvature(function: Function, sandwich: SandwichTerms, moves: Code) -> None:
    printer = function.printer
    rows, columns = _raised(printer, sandwich)
    sure = sandwich._replace(rows=None if rows else sandwich.rows, columns=None if columns else sandwich.columns)
    plain = _whitened(printer, sure, moves)
    factors = [*([printer.dense(rows)] if rows else []), plain, *([printer.dense(columns)] if columns else [])]
    weighted = reduce(lambda x, y: x.times("@", y), factors)
    require_little_raised(function, _whitened(printer, sandwich, moves), plain, weighted)
