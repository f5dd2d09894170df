"""The steps of a lesson, each with how it was checked."""

from dataclasses import replace

from derive.kernel.certificate import Reformulation, Rule
from derive.lessons.model import Listing, Proof
from derive.proof.derivation import Derivation
from derive.proof.display.passages import Passage, passages
from derive.proof.display.text import listed
from derive.proof.step import Step
from derive.rules import definiteness, determinants, expansions, inverses, l1, logarithms, optima, structure


def _names(*holders: object) -> set[str]:
    """Of the rules among the arguments, and in any collections there."""
    names = set()
    for holder in holders:
        if isinstance(holder, Rule | Reformulation):
            names.add(holder.name)
        elif isinstance(holder, tuple | list | dict):
            names |= _names(*(holder.values() if isinstance(holder, dict) else holder))
    return names


_TOPICS = {
    "derivatives": _names(expansions.DERIVATIVE),
    "moments": _names(expansions.MOMENTS),
    "Gaussians": _names(expansions.DENSITY, expansions.GAUSSIAN),
    "optima": _names(vars(optima)),
    "determinants": _names(vars(determinants)),
    "logarithms": {name for name in _names(vars(logarithms)) if name.startswith(("log", "exp"))},
    "powers": {name for name in _names(vars(logarithms)) if not name.startswith(("log", "exp"))},
    "absolute values": _names(vars(l1)),
    "signs": _names(vars(definiteness)),
    "inverses": _names(vars(inverses)),
    "entries": _names(vars(structure)),
}


def proof(derivation: Derivation, listings: tuple[Listing, ...]) -> Proof:
    arguments = {
        step.number: tuple(dict.fromkeys(line for verdict in step.proofs for line in verdict.argument))
        for step in derivation.steps
    }
    return Proof(tuple(map(_with_method, passages(derivation), derivation.steps)), arguments, listings)


def _with_method(passage: Passage, step: Step) -> Passage:
    if not step.proofs:
        return passage
    used = {name for verdict in step.proofs for name in verdict.rules}
    topics = "".join(map(str, listed((topic,) for topic, names in _TOPICS.items() if used & names)))
    method = f"by algebra and the rules for {topics}" if topics else "by algebra"
    sentences = passage.checked.removesuffix(".").split(". ")
    told = (f"{sentence}, {method}" if sentence.startswith("Checked for") else sentence for sentence in sentences)
    return replace(passage, checked=". ".join(told) + ".")
