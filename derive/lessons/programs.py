"""The generated code of a derivation in each of its forms, and why they differ."""

import ast
import textwrap
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import dropwhile, groupby
from types import ModuleType
from typing import Any

import numpy as np

from derive import operators as ops
from derive.codegen import Line, compiled, generate, listing, shipped
from derive.codegen.inline import import_lines, names_used
from derive.codegen.lines import untyped_head
from derive.codegen.source import imports_for
from derive.derivation.exports import Export, Parameter, Routine
from derive.lessons.model import Call, CodeLine, Listing
from derive.optimise.covariance.steps import CovarianceSteps
from derive.optimise.local_model import local_model
from derive.optimise.optimisation import Optimisation
from derive.report.text import Paragraph, Verbatim, listed, paragraph
from derive.script import Derivation
from derive.terms import InputError, Op, Term, build
from derive.terms.binding import unfold
from numeric.catalogue import promise_of
from numeric.generated import module_from
from numeric.promises import Technique

_TECHNIQUES = {
    Technique.STACKED_SQUARES: "The production form solves with no inverse. It takes the squares of the objective as "
    "they were written, factors them, and refines the answer against the original data with residuals in extra "
    "precision.",
    Technique.FACTORED_MATRIX: "The production form factors the matrix where the formula inverts it, and refines the "
    "answer.",
    Technique.INVERSE_FROM_FACTOR: "Where an inverse is itself the answer, the production form takes it from a factor "
    "of the data.",
}
_ROUTINES = {
    "two_sided_least_squares": "The production form never forms the Kronecker product, whose rows are as many as the "
    "unknown's entries. It diagonalises each side, and refines the answer against the original data.",
    "gaussian_estimate": "The production form keeps the residuals in extra precision, so that a large mean costs the "
    "covariance no digits.",
    "newton_minimum": "The production form takes Newton's steps, with the formulas of one summand arranged so that "
    "they cannot overflow. It factors the Hessian, and computes the last gradients in extra precision.",
    "piecewise_minimum": "The production form first finds which entries lie on a kink or a bound. With those known the "
    "conditions are linear equations, so it solves them in extra precision and then checks that they all hold.",
}
_NEWTON = (
    "The textbook form is Newton's method as it was derived. It inverts the Hessian, and takes a fixed number of "
    "steps. It checks nothing: an exponential may overflow, and where there is no optimum it still returns a number."
)
_PORTABLE = (
    "The portable form is what a careful engineer would write. It forms no inverse: where it solves, it factors by QR "
    "or Cholesky. It refuses data that break a condition. It runs on NumPy, JAX and PyTorch, and has gradients."
)
_PORTABLE_NEWTON = (
    "The portable form gives the objective, its gradient, its Hessian and one Newton step, for an iteration of your "
    "own. It runs on NumPy, JAX and PyTorch."
)
_ONE_FORM = "The steps give conditions for an optimum, but no formula that meets them. So there is no textbook form."


class Programs:
    def __init__(self, derivation: Derivation) -> None:
        self.derivation = derivation
        self.lines = listing(derivation) if derivation.functions else []
        self.textbook_lines = self._textbook_lines()
        self.portable_lines = self._portable_lines()

    @cached_property
    def production(self) -> ModuleType:
        """It imports its routines, as the solvers in `numeric` do."""
        return module_from(self._source)

    @cached_property
    def textbook(self) -> ModuleType | None:
        return compiled(self.derivation, textbook=True) if self.textbook_lines else None

    @cached_property
    def portable(self) -> ModuleType | None:
        return compiled(self.derivation, portable=True) if self.portable_lines else None

    @cached_property
    def _source(self) -> str:
        return shipped(self.derivation, {})

    def _textbook_lines(self) -> list[Line]:
        """None where `solve` is an iteration, or has no closed form. Callbacks that read the same are shown once."""
        if self.lines and all(routine.name != "solve" for routine in self.derivation.routines):
            with suppress(InputError):
                same = _functions(self.lines)
                own = [f for f in _functions(listing(self.derivation, textbook=True)) if f not in same]
                return [line for function in own for line in function]
        return []

    def _portable_lines(self) -> list[Line]:
        """Of the functions that the textbook form shows or, for Newton's method, of the first problem's."""
        shown, names = {_name(function) for function in _functions(self.textbook_lines)}, []
        if self.derivation.problem and (model := local_model(self.derivation.problem)):
            names = [export.name for export in model.functions]
        with suppress(InputError):
            functions = _functions(listing(self.derivation, portable=True)) if shown or names else []
            return [line for function in functions if _name(function) in (*shown, *names) for line in function]
        return []

    def listings(self, call: Call | None = None) -> tuple[Listing, ...]:
        """`call` is the worked example, which each program runs if it has that function."""
        if not self.lines:
            return ()
        production = Listing("The code", self._shown(self.lines), self._source, _run(generate(self.derivation), call))
        others = []
        for form, lines in (("textbook", self.textbook_lines), ("portable", self.portable_lines)):
            if lines:
                module, shown = generate(self.derivation, **{form: True}), self._shown(lines, form == "portable")
                others.append(Listing(f"{form.title()} form", shown, module, _run(module, call), f"_{form}"))
        return (*others, replace(production, title="Production form", suffix="_production") if others else production)

    def _shown(self, lines: Sequence[Line], portable: bool = False) -> tuple[CodeLine, ...]:
        """Without docstrings and types, which the lesson gives. Each comment is one line, for the page to wrap."""
        spaced = [line for function in _functions(lines) for line in (Line(""), *_shortened(function))]
        imports = import_lines(imports_for(self.derivation, "\n".join(line.text for line in spaced), {}, portable))
        shown = dropwhile(lambda line: not line.text, [*map(Line, filter(None, imports)), *spaced])
        return tuple(CodeLine(number, *line) for number, line in enumerate(shown, 1))

    def differences(self) -> list[Paragraph]:
        if any(problem.function and problem.iteration for problem in self.derivation.problems):
            return self._convex_methods()
        if not self.textbook_lines:
            return self._iteration()
        guards = "It checks its input, and names the argument at fault."
        conditional = [problem for problem in self.derivation.problems if problem.function and problem.conditions]
        if any(isinstance(part, CovarianceSteps) for problem in conditional for part in problem.parts):
            guards += " Where the estimate would be singular there is no optimum, and it says so."
        elif conditional:
            guards += " Where the solution is not unique, it returns the one of least norm and warns."
        methods = self._methods() or ["The production form computes the same value."]
        portable = [paragraph(_PORTABLE)] if self.portable_lines else []
        return [self._textbook_faults(), *portable, paragraph(" ".join([*methods, guards]))]

    def _methods(self) -> list[str]:
        called = set(names_used(ast.parse(self._source)))
        used = called | {promise_of(name).technique for name in called}
        return [says for method, says in (*_TECHNIQUES.items(), *_ROUTINES.items()) if method in used]

    def _convex_methods(self) -> list[Paragraph]:
        guards = "It checks its input, and where there is no optimum it says so and returns no number."
        return [
            paragraph(_NEWTON if self.textbook_lines else _ONE_FORM),
            *([paragraph(_PORTABLE_NEWTON)] if self.portable_lines else []),
            paragraph(" ".join([*self._methods(), guards])),
        ]

    def _textbook_faults(self) -> Paragraph:
        formulas = [value for problem in self.derivation.problems if problem.function for value in problem.solution]
        formulas += [export.formula for export in self.derivation.exports]
        inverted = [node.args[0] for term in formulas for node in unfold(term).walk() if node.op is ops.inverse]
        start = "The textbook form is the formula as it was derived. It is exact on paper, but it checks nothing"
        if gram := next((gram for matrix in inverted for node in matrix.walk() if (gram := _gram_in(node))), None):
            cost = ". That squares the condition number, and so doubles the digits that rounding costs."
            return paragraph(start, ", and it forms ", gram, cost)
        is_inverting = any(not matrix.is_scalar for matrix in inverted)
        return paragraph(start, ", and it forms an inverse, which adds work and rounding." if is_inverting else ".")

    def _iteration(self) -> list[Paragraph]:
        routine = next((routine for routine in self.derivation.routines if routine.name == "solve"), None)
        callbacks = listed((Verbatim(export.name),) for export in self.derivation.exports)
        if routine is None or not callbacks:
            return []
        return [
            paragraph(
                "The solver is an iteration, so it has one form. The textbook part is ",
                *callbacks,
                ", printed just as derived. The production part is the routine ",
                Verbatim(routine.routine),
                ", which supplies what a formula leaves open: where to start, when to stop, and how to keep "
                "rounding errors small.",
            )
        ]


def run(module: ModuleType, name: str, parameters: Sequence[Parameter], values: Mapping[Term, Any]) -> Any:
    """Call a generated function. Its warnings are not the reader's concern."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        return getattr(module, name)(*(values[symbol] for _, symbol in parameters))


def solver_of(problem: Optimisation) -> tuple[str, Sequence[Parameter]] | None:
    """The generated function that solves the problem, and its parameters."""
    if problem.function:
        return problem.function, problem.parameters
    derivation = problem.derivation
    functions: list[Routine | Export] = [*derivation.routines, *(e for e in derivation.exports if e.name == "solve")]
    same = (function for function in functions if set(function.parameters) == set(problem.parameters))
    return next(((function.name, function.parameters) for function in same), None)


def _gram_in(term: Term) -> Term | None:
    """The term without its scalar factors, if that is AᵀA or AᵀWA."""
    factors = [factor for factor in term.args if not factor.is_scalar]
    if term.op is not Op.MUL or term.is_scalar or len(factors) < 2:
        return None
    ends = factors[0], factors[-1]
    is_gram = any(one.op is Op.TRANSPOSE and one.args[0] == other for one, other in (ends, ends[::-1]))
    return build.mul(*factors) if is_gram else None


def _functions(lines: Sequence[Line]) -> list[list[Line]]:
    functions: list[list[Line]] = []
    for line in lines:
        if line.text.startswith("def "):
            functions.append([])
        functions[-1] += [line] if line.text else []
    return functions


def _name(function: Sequence[Line]) -> str:
    return function[0].text.removeprefix("def ").partition("(")[0]


def _run(module: str, call: Call | None) -> str:
    if call is None or f"\ndef {call.source.partition('(')[0]}(" not in module:
        return module
    example = textwrap.indent(f"# The lesson's worked example.\nresult = {call.source}\nprint(result)", "    ")
    return f'{module}\n\nif __name__ == "__main__":\n{example}\n'


def _shortened(function: Sequence[Line]) -> Iterator[Line]:
    (definition,) = ast.parse("\n".join(line.text for line in function)).body
    assert isinstance(definition, ast.FunctionDef)
    about = definition.body[0]
    lines = list(function)
    for inner in (node for node in definition.body if isinstance(node, ast.FunctionDef)):
        if inner.body[0].lineno == inner.lineno + 1:
            lines[inner.lineno - 1] = lines[inner.lineno - 1]._replace(text=f"    {untyped_head(inner)}")
    kept = [Line(untyped_head(definition)), *lines[about.end_lineno :]]
    for (is_comment, steps), group in groupby(kept, lambda line: (line.text.lstrip().startswith("#"), line.steps)):
        first, *rest = group
        if is_comment:
            first, rest = Line(" ".join([first.text, *(line.text.lstrip()[2:] for line in rest)]), steps), []
        yield from (first, *rest)
