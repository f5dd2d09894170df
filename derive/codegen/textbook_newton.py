"""Newton's method as a textbook states it, from the derived gradient and Hessian."""

from itertools import accumulate

from derive.codegen.code import Binding
from derive.codegen.expressions import CodePrinter
from derive.codegen.lines import INDENT, Line, code, comment, numbers
from derive.optimise.convex import second_order
from derive.optimise.convex.steps import ConvexSteps
from derive.optimise.quadratic.layout import joined
from derive.terms import Size
from derive.terms.binding import unfold


def has_textbook_form(steps: ConvexSteps) -> bool:
    """Plain Newton needs a gradient, vectors, and the freedom to start at 0 and to go anywhere."""
    is_free = not (steps.kinked or steps.convex.limits or any(part.allowed(part.argument) for part in steps.smooth))
    return is_free and steps.convex.has_vectors_only


def newton_lines(steps: ConvexSteps, printer: CodePrinter) -> list[Line]:
    convex, names, unknowns = steps.convex, printer.names, steps.unknowns
    marks, deeper = numbers(steps.done.get(role) for role in ("gradient", "hessian", "newton")), 2 * INDENT
    cost, step, t, point = names.fresh("cost"), names.fresh("step"), names.fresh("t"), list(map(names.of, unknowns))
    lines = [Line(""), *code(f"def {cost}({', '.join(f'{each}: Any' for each in point)}) -> Any:")]
    lines += [*code(f"return {printer.text(unfold(convex.cost))}", indent=deeper), Line("")]
    for unknown, name in zip(unknowns, point, strict=True):
        lines += code(f"{name} = {'0.0' if unknown.is_scalar else f'np.zeros({printer.dimensions(unknown.shape)})'}")
    gradient = joined([[convex.gradient(unknown).term()] for unknown in unknowns])
    hessian = joined([[second_order.block(convex, a, b).term() for b in unknowns] for a in unknowns])
    vector = f"[{printer.text(gradient)}]" if gradient.is_scalar else printer.code(gradient).within(Binding.SIGN)
    solved = f"np.linalg.inv({printer.two_dimensional(hessian).text}) @ {vector}"
    ends = [names.size(end) for end in accumulate((u.shape.rows for u in unknowns), initial=Size())]
    parts = [f"[{ends[k]}]" if u.is_scalar else f"[{ends[k]} : {ends[k + 1]}]" for k, u in enumerate(unknowns)]
    parts = [""] if len(unknowns) == 1 and not unknowns[0].is_scalar else parts
    moved = ", ".join(f"{name} - {t} * {step}{part}" for name, part in zip(point, parts, strict=True))
    here = f"{cost}({', '.join(point)})"
    body = [*(f"{name} = {value}" for name, value in printer.definitions.items()), f"{step} = {solved}", f"{t} = 1.0"]
    lines += comment(f"Steps {' and '.join(map(str, marks[:2]))} give the gradient and the Hessian.", marks)
    lines += code("for _ in range(50):") + [line for text in body for line in code(text, marks, deeper)]
    lines += code(f"while not {cost}({moved}) <= {here} + 1e-9 * abs({here}) and {t}:", marks, deeper)
    lines += code(f"{t} /= 2", marks, 3 * INDENT) + code(f"{', '.join(point)} = {moved}", marks, deeper)
    return lines + code(f"return {', '.join(point)}", marks)
