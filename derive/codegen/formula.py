"""The body of an exported formula, in its production form."""

import ast
import itertools
from collections.abc import Sequence

from derive.codegen.code import call
from derive.codegen.expressions import is_matrix
from derive.codegen.inputs import Inputs
from derive.codegen.lines import INDENT, Line, code
from derive.codegen.names import Names
from derive.codegen.production import Production
from derive.codegen.sharing import shared
from derive.codegen.stability import Stabiliser
from derive.proof.functions import Export
from derive.proof.propose.algebra import Algebra
from derive.terms import ONE, Op, Statement, Term

# These see to range and rounding themselves.
_SOLVES = ("least_squares(", "inverse_gram(", "solve_square(")


def formula_lines(
    export: Export, assumed: Sequence[Statement], names: Names, is_callback: bool
) -> tuple[list[Line], list[Line]]:
    """The checks of the arguments, and the rest. A routine's callback checks nothing."""
    printer, marks = Production(names, Algebra(assumed)), (export.step.number,)
    symbols = [symbol for _, symbol in export.parameters]

    def computed_once(statements: Sequence[str], indent: str) -> list[Line]:
        texts = shared(
            statements,
            lambda text: names.fresh(printer.titles[text]) if text in printer.titles else names.numbered("part"),
        )
        return [line for text in texts for line in code(text, marks, indent)]

    if is_callback:
        return [], computed_once([f"return {printer.text(Stabiliser(lambda _: False).stable(export.formula))}"], INDENT)
    inputs = Inputs(symbols, assumed, printer)
    printer.may_cancel = lambda total: not inputs.stabiliser.is_nonnegative(total)
    matrices, vectors = (
        [names.of(s) for s in symbols if s.shape.rows != ONE and is_matrix(s.shape) == wanted]
        for wanted in (True, False)
    )
    printer.predictions = set(itertools.product(matrices, vectors))
    printer.is_exact = _adds_to_a_solve(export.formula)
    value = printer.text(inputs.stabiliser.stable(export.formula))
    statements = [*inputs.requirements(), f"return {value}"]
    head = inputs.conversions(marks)
    if value.startswith(_SOLVES) and _is_one_call(value) and len(statements) == 1 and "watched(" not in value:
        return head, computed_once(statements, INDENT)
    inner, arguments = names.fresh("formula"), list(map(names.of, symbols))
    body = code(f"def {inner}({', '.join(f'{name}: Any' for name in arguments)}) -> Any:", marks)
    body += computed_once(statements, 2 * INDENT)
    narrow = ["widen=False"] if "Block(" in "".join(statements) else []
    return head, [*body, Line(""), *code(f"return {call('evaluated', inner, *arguments, *narrow).text}", marks)]


def _is_one_call(text: str) -> bool:
    return isinstance(ast.parse(text, mode="eval").body, ast.Call)


def _adds_to_a_solve(formula: Term) -> bool:
    """A residual such as y − XX⁺y would cancel down to the rounding of the solve."""
    if formula.op is Op.ADD and not _is_transcendental(formula):
        return any(map(_is_solve, formula.walk()))
    return not _is_solve(formula) and any(map(_adds_to_a_solve, formula.args))


def _is_solve(term: Term) -> bool:
    return term.op in (Op.INVERSE, Op.PINV) and not term.args[0].is_scalar


def _is_transcendental(term: Term) -> bool:
    return any(node.op in (Op.EXP, Op.LOG) for node in term.walk())
