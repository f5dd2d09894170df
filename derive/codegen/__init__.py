"""From a checked derivation to a plan, and from the plan to source."""

from derive.codegen.lines import Line
from derive.codegen.source import compiled, generate, listing, shipped

__all__ = ["Line", "compiled", "generate", "listing", "shipped"]
