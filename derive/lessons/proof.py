"""The steps of a lesson, each with how it was checked."""

from dataclasses import replace

from derive.derivation.step import Step
from derive.lessons.model import Listing, ProofBlock
from derive.report.passages import Passage, checked, passages
from derive.report.text import listed
from derive.rules import definiteness, determinants, expansions, inverses, l1, logarithms, optima, structure
from derive.rules.rule import Reformulation, Rule
from derive.rules.table import rules_in
from derive.script import Derivation


def _names(*holders: object) -> set[str]:
    """Of the rules among the arguments, and in any collections there."""
    return {rule.name for rule in rules_in(holders, Rule)} | {rule.name for rule in rules_in(holders, Reformulation)}


_TOPICS = {
    "derivatives": _names(expansions.DERIVATIVE),
    "moments": _names(expansions.MOMENTS),
    "Gaussians": _names(expansions.DENSITY, expansions.GAUSSIAN),
    "optima": _names(optima),
    "determinants": _names(determinants),
    "logarithms": {name for name in _names(logarithms) if name.startswith(("log", "exp"))},
    "powers": {name for name in _names(logarithms) if not name.startswith(("log", "exp"))},
    "absolute values": _names(l1),
    "signs": _names(definiteness),
    "inverses": _names(inverses),
    "entries": _names(structure),
}


def proof(derivation: Derivation, listings: tuple[Listing, ...]) -> ProofBlock:
    arguments = {step.number: tuple(dict.fromkeys(step.argument)) for step in derivation.steps}
    return ProofBlock(tuple(map(_with_method, passages(derivation.account), derivation.steps)), arguments, listings)


def _with_method(passage: Passage, step: Step) -> Passage:
    if not step.proofs:
        return passage
    topics = "".join(map(str, listed((topic,) for topic, names in _TOPICS.items() if names & set(step.rules))))
    method = f"by algebra and the rules for {topics}" if topics else "by algebra"
    return replace(passage, checked=checked(step, f", {method}"))
