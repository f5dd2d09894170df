"""The steps of a lesson, each with how it was checked."""

from dataclasses import replace
from types import ModuleType

from derive.derivation.step import Step
from derive.lessons.model import Listing, ProofBlock
from derive.operators import FAMILIES, OPERATORS
from derive.report.passages import Passage, checked, passages
from derive.report.text import listed
from derive.rules import definiteness, expansions, optima, randomness, structure
from derive.rules.sequent import Reformulation
from derive.rules.table import rules_in
from derive.script import Derivation
from derive.terms.rule import Rule


def _names(*holders: object) -> set[str]:
    """Of the rules among the arguments, and in any collections there."""
    return {rule.name for rule in rules_in(holders, Rule)} | {rule.name for rule in rules_in(holders, Reformulation)}


def _topic(family: ModuleType) -> str:
    """The name of its file, with the capitals that the names of the operators have: Kronecker products."""
    proper = {word.lower(): word for name in OPERATORS for word in name.split()}
    return " ".join(proper.get(word, word) for word in family.__name__.rpartition(".")[2].split("_"))


_TOPICS = {
    "derivatives": _names(expansions.DERIVATIVE),
    "moments": _names(randomness.MOMENTS),
    "Gaussians": _names(expansions.DENSITY, randomness.GAUSSIAN, randomness.INTEGRAL),
    "optima": _names(optima),
    **{_topic(family): _names(family) for family in FAMILIES},
    "signs": _names(definiteness),
    "entries": _names(structure),
}


def proof(derivation: Derivation, listings: tuple[Listing, ...]) -> ProofBlock:
    return ProofBlock(tuple(map(_with_method, passages(derivation.account), derivation.steps)), listings)


def _with_method(passage: Passage, step: Step) -> Passage:
    if not step.proofs:
        return passage
    topics = "".join(map(str, listed((topic,) for topic, names in _TOPICS.items() if names & set(step.rules))))
    method = f"by algebra and the rules for {topics}" if topics else "by algebra"
    return replace(passage, checked=checked(step, f", {method}"))
