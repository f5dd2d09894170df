"""The claims in this folder's text files."""

from pathlib import Path
from typing import NamedTuple


class Case(NamedTuple):
    label: str  # true, false, open (true, but beyond the prover), or ask (it cannot be read in just one way)
    claim: str
    given: list[str]


def cases():
    lines = (
        line for path in sorted(Path(__file__).parent.glob("*.txt")) for line in path.read_text("utf-8").splitlines()
    )
    for label, text in (line.split(" ", 1) for line in lines if line and not line.startswith("#")):
        claim, _, given = text.partition(" if ")
        yield Case(label, claim, given.split(" ;; ") if given else [])
