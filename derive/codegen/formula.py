"""The body of an exported formula, in its production form."""

import ast
from collections.abc import Sequence

from derive.codegen.code import call
from derive.codegen.inputs import Inputs
from derive.codegen.lines import INDENT, Line, code
from derive.codegen.names import Names
from derive.codegen.production import Production
from derive.codegen.sharing import shared
from derive.codegen.stability import Stabiliser
from derive.derivation.exports import Export
from derive.operators import written_out
from derive.optimise.algebra.expander import Expander
from derive.terms import Op, Statement, Term

# These see to range and rounding themselves.
_SOLVES = ("least_squares(", "inverse_gram(", "solve_square(")


def formula_lines(
    export: Export, assumed: Sequence[Statement], names: Names, is_callback: bool
) -> tuple[list[Line], list[Line]]:
    """The checks of the arguments, and the rest. A routine's callback checks nothing."""
    printer, marks = Production(names, Expander(assumed)), (export.step.number,)
    symbols, formula = [symbol for _, symbol in export.parameters], written_out(export.formula)

    def computed_once(statements: Sequence[str], indent: str) -> list[Line]:
        texts = shared(
            statements,
            lambda text: names.fresh(printer.titles[text]) if text in printer.titles else names.numbered("part"),
        )
        return [line for text in texts for line in code(text, marks, indent)]

    if is_callback:
        return [], computed_once([f"return {printer.text(Stabiliser(lambda _: False).stable(formula))}"], INDENT)
    inputs = Inputs(symbols, assumed, printer)
    stable = inputs.stabiliser.stable(formula)
    value = printer.text(stable)
    if not _is_one_solve(value, stable) or inputs.requirements():
        printer.is_carried = True
        value = printer.text(stable)
    statements = [*inputs.requirements(), f"return {value}"]
    head = inputs.conversions(marks)
    if not printer.is_carried:
        return head, computed_once(statements, INDENT)
    inner, arguments = names.fresh("formula"), list(map(names.of, symbols))
    body = code(f"def {inner}({', '.join(f'{name}: Any' for name in arguments)}) -> Any:", marks)
    body += computed_once(statements, 2 * INDENT)
    narrow = ["widen=False"] if "Block(" in "".join(statements) else []
    return head, [*body, Line(""), *code(f"return {call('evaluated', inner, *arguments, *narrow).text}", marks)]


def _is_one_solve(text: str, formula: Term) -> bool:
    """Whether a routine gives the value from unrounded operands. A sum over an index rounds its own."""
    is_call = text.startswith(_SOLVES) and isinstance(ast.parse(text, mode="eval").body, ast.Call)
    return is_call and not any(node.op is Op.SUM for node in formula.walk())
