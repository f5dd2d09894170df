"""Every rule that the kernel accepts, each under a name of its own. The tables cannot be changed."""

from collections import Counter
from collections.abc import Iterator, Mapping
from types import MappingProxyType, ModuleType
from typing import TypeVar

from derive.rules import (
    definiteness,
    determinants,
    expansions,
    inverses,
    l1,
    logarithms,
    optima,
    structure,
    substitution,
    termwise,
)
from derive.rules.rule import Reformulation, Rule

AnyRule = TypeVar("AnyRule", Rule, Reformulation)


def rules_in(holder: object, kind: type[AnyRule]) -> Iterator[AnyRule]:
    """Those among the constants of a module, and in any collections there."""
    if isinstance(holder, kind):
        yield holder
    elif isinstance(holder, ModuleType):
        yield from rules_in([value for name, value in vars(holder).items() if name.isupper()], kind)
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


RULES = _table(Rule, definiteness, determinants, inverses, l1, logarithms, structure)
REFORMULATIONS = _table(Reformulation, expansions, optima, substitution, termwise)
