"""Shapes that do not fit may only show that a letter has changed its meaning, or that notation was misread."""

import re
from collections import defaultdict
from dataclasses import replace

from derive.notation.syntax import Kind, Node
from derive.notes.context.knowledge import Knowledge, Role
from derive.notes.context.lines import NoteLine
from derive.notes.prose.overview import skeleton
from derive.notes.prose.sentences import Cue
from derive.notes.prose.trees import family, has, is_constant, parts
from derive.notes.readings.doubts import meanings, properties
from derive.notes.readings.doubts.case import FalseLine
from derive.notes.readings.reshaping import fits_transposed
from derive.notes.readings.trial import Result, attempt

_CUSTOMARY = {"X", "y", "w", "beta", "theta", "lambda", "sigma", "epsilon", "A", "b", "x", "Gamma"}
_CALLED_SCALAR = re.compile(r"scalar \$([^$]+)\$|\$([^$]+)\$ (?:is|be) (?:\w+ ){0,2}scalar")
# What may make the line right after all, where it fits once the declarations are set aside.
_DOUBTS = (meanings.new_symbols, meanings.undefined_symbols, meanings.blocks, properties.decomposition)


def doubt(result: Result, line: NoteLine, knowledge: Knowledge, earlier: frozenset[str]) -> str | None:
    question = _question(result, knowledge) or _another_symbol(result, line, knowledge)
    if question := question or _another_setting(result, line, knowledge):
        return f"{result.reason}; {question}"
    if result.loose and result.loose.problem:
        case = FalseLine(result.loose, result.loose.problem, line, knowledge, earlier)
        if any(each(case) for each in _DOUBTS):
            return f"{result.reason}; do the shapes declared above still hold?"
    return None


def are_certain(result: Result, knowledge: Knowledge) -> bool:
    """A transpose would mend the product, or no shape was guessed from an unusual letter. A random X is unusual."""
    names = knowledge.variables(result.question.left, result.question.right) - knowledge.functions
    customary = _CUSTOMARY - {"X" for fact in knowledge.facts["X"] if fact.role is Role.LAW}
    is_usual = all(name in knowledge.shapes or family(name) in customary for name in names)
    return is_usual or (result.misfit.mend == "transpose a factor" and fits_transposed(result.question, knowledge))


def _question(result: Result, knowledge: Knowledge) -> str | None:
    question, misfit = result.question, result.misfit
    if misfit.where == "sum" and any(shape.is_scalar for shape in misfit.shapes):
        return "is the scalar added to each entry?"
    is_numbered = any(not size.names and size.constant > 1 for shape in misfit.shapes for size in shape)
    if is_numbered and not (result.loose and result.loose.problem):
        return "do the sizes of an example above still hold?"
    left, right = (knowledge.names(side) for side in (question.left, question.right))
    lone = next((min(side) for side in (left, right) if len(side) == 1), None)
    if lone and misfit.where == "sides" and question.left.kind is Kind.POWER and parts(lone).is_capital:
        return f"is {question.left.text} a name of its own?"
    if question.is_random and not any(entry.role is Role.LAW for entry in question.context(knowledge)[0]):
        return "is this a moment of a sample?"
    nodes = question.nodes
    matrices = {name for name in left | right if parts(name).is_capital} & {*knowledge.matrices, *knowledge.shapes}
    has_transpose = any(node.kind is Kind.TRANSPOSE and node.data != "'" for node in nodes)
    lacks_transpose = misfit.mend in ("transpose a factor", "fill") and (left | right) & knowledge.overview.transposed
    is_matrix_algebra = matrices or has_transpose or lacks_transpose
    is_opaque = (
        misfit.where == "argument" or any(node.kind is Kind.BLOCK for node in nodes) or _mixes_indices(nodes, knowledge)
    )
    if is_opaque or not is_matrix_algebra or (misfit.where == "sides" and (left ^ right) & knowledge.opaque):
        return "what are the shapes?"
    return None


def _another_symbol(result: Result, line: NoteLine, knowledge: Knowledge) -> str | None:
    """A plain β need not be the bold one that was declared, and the words may call it a scalar."""
    nodes = result.question.nodes
    scalars = {skeleton(before or after) for before, after in _CALLED_SCALAR.findall(line.nearby)}
    for node in (node for node in nodes if node.kind is Kind.NAME):
        shape = knowledge.shapes.get(node.data.text)
        was_bold = shape is not None and shape.tree.names()[0].font == "bold"
        if (was_bold and node.data.font != "bold") or skeleton(node.text) in scalars:
            return f"is {node.text} a scalar here?"
    return None


def _another_setting(result: Result, line: NoteLine, knowledge: Knowledge) -> str | None:
    """A proof may reuse a letter of its theorem. And X = [X₀ X₁] or X = 1 fixes sizes that the line names otherwise."""
    question = result.question
    lone = [knowledge.names(side) for side in (question.left, question.right) if side.kind is Kind.NAME]
    for entry in question.context(knowledge)[0]:
        if entry.place is None:
            continue
        is_later = entry.place.source is line.source and entry.place.start > line.chain.signs[0].start
        if line.says(Cue.THEOREM) and is_later and entry.role is Role.SHAPE and entry.about in lone:
            return f"is it the {entry.subject} of line {entry.place.line}?"
        is_value = entry.optional and entry.role in (Role.VALUE, Role.DEFINITION)
        is_special = is_value and (has(entry.body, Kind.BLOCK) or is_constant(entry.body))
        if is_special and attempt(replace(question, optional=False), knowledge).status != "misshapen":
            return f"does line {entry.place.line} apply, with these sizes?"
    return None


def _mixes_indices(nodes: list[Node], knowledge: Knowledge) -> bool:
    """xᵢ may be a sample where xⱼ is an entry, and m_{i:} is a row of a matrix that may be unnamed."""
    spellings = defaultdict(set)
    for name in (node.data for node in nodes if node.kind is Kind.NAME):
        if any(":" in label for label in name.labels):
            return True
        if knowledge.key(name) != name.text:
            spellings[knowledge.key(name)].add(name.labels)
    return any(len(labels) > 1 for labels in spellings.values())
