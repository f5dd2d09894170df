"""The trace. That it is cyclic is part of the kernel's normal form."""

from derive.arithmetic import matrices
from derive.operators.record import Operator, always, itself_of_a_number
from derive.operators.written import Function

trace = Operator(
    name="trace",
    written=Function("tr Tr trace Trace TR", sympy="Trace"),
    shape="n×n -> 1×1",
    means=itself_of_a_number,
    linear_in=(0,),
    transposes_inside=True,
    exists=always,
    smooth=True,
    differential=None,
    exact=matrices.trace,
    code="{0}.trace()",
    laws=list,
)
