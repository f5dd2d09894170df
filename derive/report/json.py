"""Accounts as JSON. Every command gives these keys, and adds its own, such as a place in a file."""

from typing import Any

from derive.notation import describe, unicode
from derive.report.account import Account, DerivationAccount
from derive.report.symbols import definition
from derive.report.text import plain
from derive.terms.binding import unfold


def account_json(account: Account) -> dict[str, Any]:
    common = {
        "verdict": account.verdict,
        "statement": account.statement or None,
        "latex": account.latex or None,
        "reason": account.reason,
        "inferred": account.inferred,
        "given": list(map(describe, account.given)),
        "conditions": list(map(describe, account.conditions)),
        "used": list(map(describe, account.used)),
        "rules": account.rules,
        "counterexample": account.counterexample,
        "sides": account.sides,
        "repair": account.repair,
        "repairs": [{"says": says, "statement": unicode(statement)} for says, statement in account.repairs],
    }
    if not account.number:
        return common
    names = [unicode(definition(name)) for name in account.definitions]
    step = {"checked": account.checked, "definitions": names, "rests_on": account.rests_on}
    return {"number": account.number, **common, **step}


def working_json(account: Account) -> dict[str, Any]:
    """Apart from the rest, since it takes a search that a whole document should not wait for."""
    lines = [
        {key: getattr(line, key) for key in ("latex", "text", "reason", "label", "is_move")}
        | {"heading": plain(line.heading)}
        for line in account.working
    ]
    return {"working": lines, "argument": account.argument}


def derivation_json(derivation: DerivationAccount, failure: dict[str, Any] | None = None) -> dict[str, Any]:
    """A derivation that stopped has a failure in place of a solution."""
    steps = [account_json(step) | working_json(step) for step in derivation.steps]
    head = {"title": derivation.title, "inferred": list(derivation.scope.inferred), "steps": steps}
    if failure:
        return head | {"failure": failure}
    solution = {claim.left.data: unicode(unfold(claim.right)) for claim in derivation.solution}
    return head | {"solution": solution, "conditions": list(map(describe, derivation.conditions))}
