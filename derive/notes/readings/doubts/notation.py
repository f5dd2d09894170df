"""The line may be written more loosely than it was read: its primes, numbers, indices and sizes."""

import re
from dataclasses import replace

from derive import operators as ops
from derive.notation import Family, unicode
from derive.notation.scope import Part
from derive.notation.syntax import Kind, Node
from derive.notes.context.knowledge import Knowledge
from derive.notes.prose.trees import has, is_constant, is_zero, parts
from derive.notes.readings.doubts.case import FalseLine
from derive.notes.readings.posing import symbols_of
from derive.notes.readings.trial import Result, survives
from derive.terms import Op
from derive.terms.binding import free_symbols, size_names

_LINES: tuple[Part, ...] = ("rows", "columns", "row vectors")
_DECIMAL = re.compile(r"\d\.(?!(?:5|25)(?!\d))\d")


def primes(result: Result, knowledge: Knowledge) -> str | None:
    nodes = result.question.nodes
    primed = [node for node in nodes if node.kind is Kind.TRANSPOSE and node.data == "'" and not node.args[0].args]
    if primed and (knowledge.overview.primes_are_rare or any(map(_is_applied, primed))):
        return f"it is false if the prime on {primed[0].args[0].text} is a transpose; is it one?"
    return None


def superscripts(result: Result) -> str | None:
    """qᵗ⁺¹ may be an iterate, and log(x)² the logarithm of a square."""
    nodes = result.question.nodes
    for node in (node for node in nodes if node.kind is Kind.POWER):
        base, exponent = node.args
        if base.kind is Kind.NAME and base.data.letter not in ("e", "sigma") and not is_constant(exponent):
            return f"it is false if {node.text} is a power; is the superscript an index?"
        if base.kind is Kind.FUNCTION and base.data == "log":
            return f"it is false if {node.text} is a power of the logarithm; is the power inside it?"
    return None


def _is_applied(primed: Node) -> bool:
    """φ′(x)."""
    letter, span = primed.args[0].names()[:1], primed.span
    follows = span.text[span.end :].lstrip().removeprefix(r"\left") if span else ""
    return bool(letter) and letter[0].letter in ("f", "g", "h", "phi", "psi", "sigma") and follows.startswith("(")


def _numbers(case: FalseLine) -> str | None:
    question = case.result.question
    trees = (question.left, question.right, *(entry.tree for entry in question.context(case.knowledge)[0]))
    is_arithmetic = not case.symbols and not case.line.is_display
    if is_arithmetic or any(_DECIMAL.search(tree.text) for tree in trees):
        return "it is false in exact arithmetic; are the numbers rounded?"
    is_value = any(is_constant(side) and not is_zero(side) for side in (question.left, question.right))
    if is_value and all(each.is_scalar for each in case.symbols.values()) and not has(question.left, Kind.DERIVATIVE):
        return "it is false in general; is it the value in an example?"
    return None


def _spellings(case: FalseLine) -> str | None:
    if any(node.op is ops.pinv and node.is_scalar for node in case.problem.written.walk()):
        return "it is false if ⁺ is a pseudoinverse; is it the positive part?"
    for name, symbol in case.symbols.items():
        twin = case.symbols.get(name.swapcase())
        if twin and twin is not symbol and twin.shape.rows == symbol.shape.rows and name in ("y", "Y"):
            return f"it is false unless {unicode(symbol)} and {unicode(twin)} are the same; are they?"
    return None


def _reach_of_a_derivative(case: FalseLine) -> str | None:
    question = case.result.question
    for node in question.nodes:
        operand = node.args[0] if node.kind is Kind.DERIVATIVE and node.data.is_open else None
        if operand and operand.kind is Kind.PRODUCT and (first := operand.args[0]).kind is Kind.CALL:
            return f"it is false if all of {operand.text} is differentiated; is only {first.text}?"
    return None


def _indices(case: FalseLine) -> str | None:
    sides = case.problem.claim.sides
    free = {each.data for side in sides for each in free_symbols(side) if each.op is Op.UNIT}
    summed = {node.args[1].data for side in sides for node in side.walk() if node.op in (Op.SUM, Op.PRODUCT)}
    if len(free) > 1 or free & summed:
        return f"it is false for some values of {' and '.join(sorted(free))}; which are meant?"
    return None


def _rows_or_columns(case: FalseLine) -> str | None:
    """Unless the words say which, qᵢ may be a column of Q as well as a row. Beside xᵢⱼ, xⱼ is a column."""
    question, knowledge = case.result.question, case.knowledge
    names = [*question.left.names(), *question.right.names()]
    for stem, family in case.problem.scope.families.items():
        if family.part == "entries":
            continue
        indices = {name.labels[-1].replace(",", "") for name in names if knowledge.key(name) == stem != name.text}
        if second := next((each[1] for each in sorted(indices) if len(each) == 2 and each[1] in indices), None):
            return f"it is false if {stem}_{second} is a row of {family.parent}; is it a column?"
        is_said = stem in knowledge.families and indices <= {"i"}
        for part in () if is_said else _LINES:
            other = replace(question, families=((stem, Family(family.parent, part)),))
            if part != family.part and survives(other, knowledge):
                return f"it is false unless the {stem}_i are the {part} of {family.parent}; are they?"
    return None


def _guessed_sizes(case: FalseLine) -> str | None:
    topics = {note.topic for note in case.problem.scope.notes}
    if "loose size" in topics:
        return "it is false for the size that was guessed; what size has the I, the 1 or the sum?"
    if "matrix of ones" in topics:
        return "it is false if the bold 1 is a matrix of ones; is it the number?"
    shaped = set(size_names(case.symbols.values()))
    identities = (node for node in case.problem.claim.walk() if node.op in (Op.IDENTITY, Op.ONES))
    if shaped & case.problem.scope.invented and (apart := set(size_names(identities)) - shaped):
        return f"it is false if {min(apart)} is not the size that was inferred; what are the shapes?"
    nodes = (node for side in case.problem.claim.sides for node in side.walk() if node.op is Op.SIZE)
    guessed = {name for node in nodes for name in node.data.names} & case.problem.scope.invented - set("nNm")
    left, right = (symbols_of(side) for side in case.problem.claim.sides)
    counts = (name for name in left.keys() ^ right.keys() if case.symbols[name].is_scalar)
    if unlinked := [case.symbols[name] for name in counts if parts(name).letter in ("p", "k", "d", "r", "K", "D")]:
        return f"it is false for an arbitrary {unicode(unlinked[0])}; is that one of the sizes?"
    return f"it is false if {min(guessed)} is the size that was inferred; what are the shapes?" if guessed else None


def _scalars(case: FalseLine) -> str | None:
    known = case.knowledge.matrices | set(case.knowledge.shapes)
    arrays = [name for name, symbol in case.symbols.items() if not symbol.is_scalar]
    has_entries = any(node.op is Op.UNIT for side in case.problem.claim.sides for node in side.walk())
    if arrays and known.isdisjoint(arrays) and not has_entries:
        return f"it is false if {unicode(case.symbols[arrays[0]])} is not a scalar; is it one?"
    return None


DOUBTS = (_spellings, _numbers, _reach_of_a_derivative, _indices, _rows_or_columns, _guessed_sizes, _scalars)
