"""What the routines are that the generated code calls."""

import ast
import inspect
import re
from collections.abc import Sequence
from importlib import import_module

from derive.codegen import Line
from derive.codegen.inline import names_used, routine_homes
from derive.report.text import Paragraph, Text, Verbatim, listed, paragraph

# Nearly every solver rests on these, and their docstrings are too short to learn from. Others speak for themselves.
_TOLD = {
    "Block": "`Block(F, b)` stands for one squared error ‖Fw − b‖² in the unknown w. It only holds the arrays, and "
    "computes nothing. An F of `None` is the identity, and a b that is left out is zero.",
    "least_squares": "`least_squares(blocks)` returns the w for which the sum of the blocks is least. That w solves "
    "their normal equations. It is found by factoring, and then refined against the data.",
    "Loss": "`Loss(F, b, ...)` stands for a sum of one smooth function over the entries of t = Fw − b. It holds the "
    "formulas for that function's slope and curvature, and the `data` that they need. F has a matrix for each unknown.",
    "Ramp": "`Ramp(F, b, lower, upper)` stands for a sum over the entries of t = Fw − b. Each summand has a kink at 0, "
    "with the slope `lower` to its left and `upper` to its right. An infinite slope makes it a constraint. "
    "F has a matrix for each unknown.",
    "newton_minimum": "`newton_minimum(blocks, sizes, losses)` returns the unknowns, of these sizes, for which the sum "
    "of the blocks and the losses is least. It takes Newton's steps until the last digit has settled.",
    "piecewise_minimum": "`piecewise_minimum(blocks, sizes, ramps)` returns the unknowns, of these sizes, for which "
    "the sum of the blocks and the ramps is least.",
}
_FOR_EACH_UNKNOWN = {
    "damping": "`damping` has a number c for each unknown w, which adds c‖w‖² to the sum.",
    "tilt": "`tilt` has a vector t for each unknown w, which subtracts 2tᵀw from the sum.",
    "constraints": "Each block among the `constraints` is an equation Fw = b that must hold.",
}
_KEYWORDS = {
    "Block": {
        "scale": "`scale=c` multiplies the square by c.",
        "weight": "`weight=W` makes it (Fw − b)ᵀW(Fw − b).",
        "covariance": "`covariance=S` makes it (Fw − b)ᵀS⁻¹(Fw − b), with no inverse formed.",
        "name": "`name` is what an error message calls F.",
    },
    "least_squares": {
        "damping": "`damping=c` adds c‖w‖² to the sum.",
        "tilt": "`tilt=t` subtracts 2tᵀw from the sum.",
        "constraints": _FOR_EACH_UNKNOWN["constraints"],
    },
    "newton_minimum": _FOR_EACH_UNKNOWN,
    "piecewise_minimum": _FOR_EACH_UNKNOWN,
    "Ramp": {
        "factors": "`factors=c` multiplies each entry of Fw by that of c.",
        "softness": "`softness=s` rounds the kink off with the parabola t²/(2s).",
    },
}


def glossary(lines: Sequence[Line]) -> list[Paragraph]:
    """A function checks its arguments before its first comment, and computes after it."""
    tree, homes = ast.parse("\n".join(line.text for line in lines)), routine_homes()
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
    comments = [number for number, line in enumerate(lines, 1) if line.text.lstrip().startswith("#")]
    checking, computing = dict[str, None](), dict[str, None]()
    for function in functions:
        start = next((number for number in comments if function.lineno < number < (function.end_lineno or 0)), 0)
        called = set(names_used(function)) & set(homes) - {each.name for each in functions}
        for statement in function.body:
            names = (name for name in names_used(statement) if name in called)
            (checking if statement.lineno < start else computing).update(dict.fromkeys(names))
    cited = (name for routine in computing for name in re.findall(r"`(\w+)`", _docstring(routine)) if name in _TOLD)
    wanted = [*cited, *computing]
    keywords = {node.arg for node in ast.walk(tree) if isinstance(node, ast.keyword)}
    prose = [_entry(name, keywords) for name in dict.fromkeys([*(name for name in _TOLD if name in wanted), *wanted])]
    if checks := [(Verbatim(name),) for name in checking if name not in computing]:
        does = ". These check the arguments and convert them, and raise an error that names a bad one."
        prose.append(paragraph("Before any mathematics, the code calls ", *listed(checks), does))
    return prose


def _entry(name: str, keywords: set[str | None]) -> Paragraph:
    if name in _TOLD:
        options = [says for keyword, says in _KEYWORDS.get(name, {}).items() if keyword in keywords]
        return Paragraph(_marked(" ".join([_TOLD[name], *options])))
    return Paragraph(_marked(f"`{name}`: {_docstring(name) or f'A routine of `{routine_homes()[name]}`.'}"))


def _docstring(name: str) -> str:
    """Its first paragraph."""
    routine = getattr(import_module(routine_homes()[name]), name)
    return " ".join((inspect.getdoc(routine) or "" if callable(routine) else "").split("\n\n")[0].split())


def _marked(text: str) -> Text:
    """What stands between backticks is code."""
    return tuple(Verbatim(part) if place % 2 else part for place, part in enumerate(text.split("`")) if part)
