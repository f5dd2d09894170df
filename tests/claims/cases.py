"""The claims in this folder's text files. A line is `label[uses] claim if fact ;; fact`.

The uses say which tests take it: `prover`, which is meant where there are no brackets, `exact` or `soundness`.
"""

import re
from pathlib import Path
from typing import NamedTuple

_LINE = re.compile(r"(true|false|open|ask)(?:\[((?:,?(?:prover|exact|soundness))+)\])? (.*?)(?: if (.*))?")


class Case(NamedTuple):
    label: str  # true, false, open (true, but beyond the prover), or ask (it cannot be read in just one way)
    claim: str
    given: list[str]


def cases(*wanted):
    """Those for any of these uses, or else those for the prover."""
    paths = sorted(Path(__file__).parent.glob("*.txt"))
    for line in (line for path in paths for line in path.read_text("utf-8").splitlines()):
        if line and not line.startswith("#"):
            parts = _LINE.fullmatch(line)
            assert parts, line
            label, uses, claim, given = parts.groups()
            if set((uses or "prover").split(",")) & set(wanted or ["prover"]):
                yield Case(label, claim, given.split(" ;; ") if given else [])
