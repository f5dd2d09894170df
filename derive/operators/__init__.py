"""The table of operators. Each file here is one family, and every record that it makes is in the table."""

from collections.abc import Mapping
from importlib import import_module
from pkgutil import iter_modules
from types import MappingProxyType

# Other packages know these by name. A new operator need not be among them.
# ruff: noqa: F401
from derive.operators.absolute_values import absolute, larger, sign
from derive.operators.densities import density
from derive.operators.determinants import adj, det
from derive.operators.diagonals import diag, diagonal, hadamard, is_diagonal
from derive.operators.inverses import full_column_rank, inverse, pinv, rank
from derive.operators.logarithms import exp, log
from derive.operators.norms import NORMS, max_norm, norm, one_norm, spectral_norm, squared_norm
from derive.operators.powers import power, sqrt
from derive.operators.record import Operator, made, written_out
from derive.operators.traces import trace

FAMILIES = tuple(import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__))
OPERATORS: Mapping[str, Operator] = MappingProxyType({operator.name: operator for operator in made})
if len(OPERATORS) < len(made):
    raise ValueError("two operators share a name")
