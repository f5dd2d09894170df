"""Every rule that the kernel accepts, each under a name of its own. The tables cannot be changed."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache
from types import MappingProxyType, ModuleType
from typing import TypeVar

from derive.operators import FAMILIES, OPERATORS, Operator
from derive.rules import (
    convexity,
    definiteness,
    expansions,
    exponents,
    optima,
    powers,
    randomness,
    spectra,
    structure,
    substitution,
    termwise,
)
from derive.rules.sequent import Reformulation
from derive.terms.rule import Rule

AnyRule = TypeVar("AnyRule", Rule, Reformulation)


@cache
def laws_of(operator: Operator) -> tuple[Rule, ...]:
    return tuple(operator.laws())


def rules_in(holder: object, kind: type[AnyRule]) -> Iterator[AnyRule]:
    """Those among the constants of a module, the laws of its operators, and any collections there."""
    if isinstance(holder, kind):
        yield holder
    elif isinstance(holder, Operator):
        yield from rules_in(laws_of(holder), kind)
    elif isinstance(holder, ModuleType):
        constants = [value for name, value in vars(holder).items() if name.isupper()]
        yield from rules_in([constants, [each for each in OPERATORS.values() if each.family == holder.__name__]], kind)
    elif isinstance(holder, tuple | list | dict):
        for item in holder.values() if isinstance(holder, dict) else holder:
            yield from rules_in(item, kind)


def _table(kind: type[AnyRule], *modules: ModuleType) -> Mapping[str, AnyRule]:
    """Forms of one rule are numbered: gram, gram/2, gram/3."""
    table, forms = {}, Counter[str]()
    for rule in dict.fromkeys(rules_in(modules, kind)):
        forms[rule.name] += 1
        table[rule.name if forms[rule.name] == 1 else f"{rule.name}/{forms[rule.name]}"] = rule
    return MappingProxyType(table)


RULES = _table(Rule, definiteness, structure, *FAMILIES)
REFORMULATIONS = _table(
    Reformulation, convexity, expansions, exponents, optima, powers, randomness, spectra, substitution, termwise
)
