"""A line of a terminal. A command that only prints its workers' lines has no need to load the prover."""

from typing import NamedTuple


class TerminalLine(NamedTuple):
    text: str = ""
    indent: int = 0
    verdict: str = ""  # gives the colour
    bold: bool = False
