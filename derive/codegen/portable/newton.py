"""The statements of a smooth problem's objective, gradient, Hessian and Newton step."""

from itertools import accumulate, pairwise

from derive.codegen.code import Binding, Code, call
from derive.codegen.lines import quoted
from derive.codegen.portable.function import Function
from derive.codegen.portable.minima import Feasible, definite_minimum
from derive.codegen.portable.printer import by_factor, concatenated
from derive.derivation.exports import Export
from derive.optimise.local_model import LocalModel
from derive.terms import ONE, Size, Term


def local_results(function: Function, model: LocalModel, export: Export) -> list[Code]:
    _, gradient, hessian, newton_step = model.functions
    if export is hessian and not model.convex.has_vectors_only:
        return [_by_columns(function, model, model.gradient_change)]
    value = _step(function, model) if export is newton_step else function.value(export.formula)
    if not (model.is_cut and export in (gradient, newton_step)):
        return [value]
    return _cut(function, model, function.assign("entries", value), stacked=False)


def _step(function: Function, model: LocalModel) -> Code:
    printer, arguments = function.printer, list(map(function.names.of, function.symbols))
    slope, curvature = (call(each.name, *arguments) for each in model.functions[1:3])
    if model.is_cut:
        slopes = [function.names.fresh(f"by_{function.names.of(unknown)}") for unknown in model.unknowns]
        function.add(f"{', '.join(slopes)} = {slope.text}")
        pairs = zip(slopes, model.unknowns, strict=True)
        slope = concatenated([Code(f"{name}{'' if ONE in u.shape else '.T'}.ravel()") for name, u in pairs])
    elif model.unknowns[0].is_scalar:
        slope, curvature = slope.attribute(".ravel()"), curvature.attribute(".reshape(1, 1)")
    # The step minimises the objective or, for a maximum, its negative.
    if model.convex.sign > 0:
        slope = Code(f"-{slope.text}", Binding.SIGN)
    else:
        curvature = Code(f"-{curvature.text}", Binding.SIGN)
    target = function.assign("descent", slope)
    if model.convex.limits:
        is_plain = model.convex.has_vectors_only
        rows = printer.dense(model.border) if is_plain else _by_columns(function, model, model.miss_change)
        within = Feasible.of(function, rows, Code(f"-{printer.flat(model.misses).within(Binding.ATOM)}"))
        step = definite_minimum(function, curvature, target, within)
    else:
        factor = call("cholesky", curvature, quoted("the Hessian is singular, to within rounding"))
        step = by_factor(function.assign("L", factor), target)
    return step.attribute("[0]") if not model.is_cut and model.unknowns[0].is_scalar else step


def _by_columns(function: Function, model: LocalModel, image: Term) -> Code:
    """The matrix of what is linear in the changes, from a move of each entry in turn."""
    count = sum((u.shape.rows * u.shape.cols for u in model.unknowns), Size())
    units = function.assign("units", call("np.eye", function.names.size(count)))
    stacks = [call("np.unstack", each).text for each in _cut(function, model, units, stacked=True)]
    moves = ", ".join(map(function.names.of, model.steps.changes.values()))
    source = call("zip", *stacks, "strict=True").text if stacks[1:] else stacks[0]
    column = function.printer.flat(function.stable(image)).text
    return call("np.stack", f"[{column} for {moves} in {source}]", "axis=-1")


def _cut(function: Function, model: LocalModel, entries: Code, stacked: bool) -> list[Code]:
    """An array for each unknown, from the list of all entries or from a stack of such lists."""
    size, shapes, pieces = function.names.size, [unknown.shape for unknown in model.unknowns], []
    ends = pairwise(accumulate((shape.rows * shape.cols for shape in shapes), initial=Size()))
    for shape, (start, end) in zip(shapes, ends, strict=True):
        place = size(start) if shape.is_scalar else f"{size(start)}:{size(end)}".removeprefix("0")
        piece = entries.attribute(f"[{':, ' * stacked}{place}]") if shapes[1:] else entries
        turned = f".reshape({'-1, ' * stacked}{size(shape.cols)}, {size(shape.rows)}).mT"
        pieces.append(piece if ONE in shape else piece.attribute(turned))
    return pieces
