"""From a checked derivation to a plan, and from the plan to source."""

from derive.codegen.lines import Line
from derive.codegen.source import compiled, form_of, generate, generated_function, listing, refusals, shipped

__all__ = ["Line", "compiled", "form_of", "generate", "generated_function", "listing", "refusals", "shipped"]
