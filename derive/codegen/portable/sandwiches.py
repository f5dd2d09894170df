"""A matrix unknown that is multiplied from both sides, by QR of a design with a column for each of its entries."""

from functools import reduce

from derive.codegen.code import Code, joined
from derive.codegen.portable.function import Function
from derive.codegen.portable.minima import Rows, fitted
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
    design = function.assign("A", design).attribute(".T")
    targets = [
        _whitened(printer, each, printer.dense(each.target)).attribute(".ravel()")
        if each.target
        else Code(f"np.zeros({size(each.shape.rows * each.shape.cols)})")
        for each in squares
    ]
    tilt = printer.code(lowered.tilt).attribute(".ravel()") if lowered.tilt else None
    entries = fitted(
        function,
        design,
        [_rows(function, each, count) for each in squares],
        function.assign("b", concatenated(targets)),
        tilt,
    )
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


def _rows(function: Function, sandwich: SandwichTerms, count: str) -> Rows:
    printer, (height, width) = function.printer, map(function.names.size, sandwich.shape)
    left, right = ([w] if w and printer.has_no_root(w) else [] for w in (sandwich.rows, sandwich.columns))

    def weigh(rows: Code) -> Code:
        stack = rows.attribute(f".T.reshape(-1, {height}, {width})")
        factors = [*map(printer.unit_weight, left), stack, *map(printer.unit_weight, right)]
        return reduce(lambda x, y: x.times("@", y), factors).attribute(f".reshape({count}, -1).T")

    return Rows(sandwich.shape.rows * sandwich.shape.cols, weigh if left or right else None)
