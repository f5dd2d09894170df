"""Hints. They name a method, or point at a part of the student's own formula, and never show what belongs there."""

from collections.abc import Sequence
from itertools import islice

from derive import operators as ops
from derive.exact import holds, refute
from derive.exercises.questions import Question
from derive.notation import unicode
from derive.prover.edits import left_edits, right_edits
from derive.prover.verdict import Verdict
from derive.terms import AnyOp, Op, Statement

_MOST_EDITS, _MOST_TRIED, _TRIALS = 200, 20, 6
_BY_ROLE = {
    "gradient": "Differentiate one term at a time, and try the case in which every symbol is a number.",
    "hessian": "Differentiate the gradient. A summand gives its second derivative, times its row on either side.",
    "stationary": "Set the whole derivative to zero, and do the same to both sides at each move.",
    "optimal": "Multiply out, and use the equations to cancel the terms that are linear in the change.",
    "closed form": "Put your formula back into the equations. Mind on which side an inverse multiplies.",
}
_BY_OPERATION: dict[AnyOp, str] = {
    Op.DERIVATIVE: _BY_ROLE["gradient"],
    Op.OPTIMUM: "Ask what must hold at the optimum, and which changes to an objective leave it where it is.",
    Op.COVARIANCE: "Write the vector as a constant plus a matrix times the noise.",
    Op.EXPECTATION: "An expectation is linear: part what is random from what is not.",
    ops.density: "Write the density out, with its normalising constant.",
    Op.SUM: "Write out the sum for two terms, and look for a product of matrices that gives it.",
}


def method(question: Question) -> str:
    operations = {node.op for node in question.claims[0].left.walk()}
    suited = (hint for operation, hint in _BY_OPERATION.items() if operation in operations)
    general = "Write each name out, use what is supposed, and try the case in which every symbol is a number."
    return _BY_ROLE.get("gradient" if question.is_of_lagrangian else question.step.role) or next(suited, general)


def hint(question: Question, refuted: Verdict) -> str:
    """Where one small edit would pass exact trials, it says where the edit is."""
    claim, facts = refuted.statement, refuted.facts
    assert claim is not None and refuted.counterexample is not None
    edits = [*islice(right_edits(claim, facts), _MOST_EDITS)]
    edits += islice(left_edits(claim, facts), _MOST_EDITS if question.demand is None else 0)
    likely = (edit for edit in edits if edit.old and holds(edit.claim, refuted.counterexample, facts) is not False)
    edit = next((edit for edit in islice(likely, _MOST_TRIED) if _passes(edit.claim, facts)), None)
    if edit is None or edit.old is None:
        return method(question)
    # An exponent is named with its base: the student who wrote σ or a root sees no ½.
    powers = (node for node in claim.walk() if node.op is ops.power and node.args[1] == edit.old)
    part = next((power for power in powers if power not in edit.claim.walk()), edit.old)
    place = "" if question.demand and part == claim.right else f": look again at {unicode(part)}"
    return f"One small change would mend it{place}. {method(question)}"


def _passes(claim: Statement, facts: Sequence[Statement]) -> bool:
    trials = refute(claim, facts, _TRIALS, shrink=False)
    return trials.counterexample is None and trials.held > 0
