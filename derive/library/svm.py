"""The support vector machine: its optimality conditions, its dual, and why only some samples matter."""

from derive import Derivation

d = Derivation(
    "The support vector machine",
    about="""Each sample xᵢ has a label yᵢ, which is −1 or 1, and we predict it by the sign of the score xᵢᵀw + b.
    The scores from −1 to 1 form a street, which is 2/‖w‖ wide. We want it wide, and we want each sample on its own
    side: we pay C for each unit by which the margin yᵢ(xᵢᵀw + b) falls short of 1. That hinge has a corner, so there
    is no gradient to set to zero. We find the conditions that take its place, and then the dual problem.""",
    given=["X: n x p", "y: n", r"C \in \R", "C > 0", "w: p", r"b \in \R", "y_i^2 = 1"],
)
margin = "y_i (x_i'w + b)"
fit = d.minimize(rf"1/2 ||w||^2 + C \sum_i max(0, 1 - {margin})", over=["w", "b"])

hinge, line, box = f"C max(0, 1 - {margin})", f"u_i (1 - {margin})", ["u: n", "0 <= u_i <= C"]
fit.rewrite(reason="Let zᵢ be the amount by which the margin of sample i falls short of 1.")
d.step(
    f"{hinge} >= {line}",
    """The hinge has the slopes 0 and C. A line through its corner lies beneath it, if its slope uᵢ is between those.
    That slope is the sample's multiplier.""",
    given=box,
)
fit.lower_bound("Move w and b by any amount. These lines, with the tangent of ½‖w‖², give a plane that f lies above.")
fit.optimal(
    """Suppose that each line touches its hinge, and that the plane is level in w and in b. These are the optimality
    conditions, of Karush, Kuhn and Tucker. Then no move does better, so this is a global minimum. It is also true
    that every minimum has such multipliers, which we do not check here."""
)
fit.unique("A second minimum would make every part of that difference zero. So it has the same w, though b may differ.")

lagrangian = rf"L(w, b, u) := 1/2 ||w||^2 + \sum_i {line}"
d.step(
    rf"f(w, b) - L(w, b, u) = \sum_i ({hinge} - {line}) >= 0",
    "Now for the dual. Put each line in the place of its hinge. This gives the Lagrangian L, which has no corners.",
    given=[*box, lagrangian],
)
rows = r"\sum_i u_i y_i x_i"
dual = rf"g(u) := \sum_i u_i - 1/2 ||{rows}||^2"
d.step(
    rf"L(w, b, u) = g(u) + 1/2 ||w - {rows}||^2 - b \sum_i u_i y_i",
    """Complete the square in w. The Lagrangian is linear in b, so it falls without end unless the factor of b is zero.
    A useful bound therefore needs the multipliers of the two classes to balance.""",
    given=["u: n", lagrangian, dual],
)
d.step(
    f"argmin_w L(w, b, u) = {rows}",
    "The square is least where it is zero. So the best w is a combination of the samples, with the weights uᵢyᵢ.",
    given=["u: n", lagrangian],
)
feasible = [*box, r"\sum_i u_i y_i = 0", lagrangian, dual]
d.step(
    "f(w, b) >= L(w, b, u) >= g(u)",
    """This is weak duality: for any u in the box that balances, g(u) lies below every value of f. The dual problem
    asks for the best such bound. It maximises g over these u.""",
    given=feasible,
)
d.step(
    "f(w, b) = L(w, b, u) = g(u)",
    """Under the optimality conditions each line touches its hinge, and the square is zero. So there is no gap:
    u solves the dual, and the two problems have the same value.""",
    given=[*feasible, f"w = {rows}", f"{hinge} = {line}"],
)

touching = [r"m \in \R", r"alpha \in \R", "C max(0, 1 - m) = alpha (1 - m)"]
d.step(
    "alpha = C max(0, 1 - m)/(1 - m) = 0",
    """Take one sample, with the margin m and the multiplier α. If it is safely on its own side, the hinge is flat,
    and so is a line that touches it. So such a sample has no part in w. Those that have are the support vectors.""",
    given=[*touching, "m > 1"],
)
d.step(
    "alpha = C max(0, 1 - m)/(1 - m) = C",
    "A sample in the street, or on the wrong side, has the largest multiplier. Further astray, it pulls no harder.",
    given=[*touching, "m < 1"],
)
d.step(
    ["x_i'w + b = y_i^2 (x_i'w + b) = y_i", "b = y_i - x_i'w"],
    "So a sample with 0 < uᵢ < C lies exactly on the edge of the street. Any such sample gives the intercept.",
    given=f"{margin} = 1",
)
d.step(
    [r"g(u) = \sum_i u_i - 1/2 \sum_i \sum_j u_i u_j y_i y_j x_i'x_j", r"v'w + b = \sum_i u_i y_i x_i'v + b"],
    """The samples enter the dual only through inner products, and the same is true of the score of a new point v.
    Put a kernel in the place of the inner product, and the same method draws a curved boundary.""",
    given=["u: n", "v: p", dual, f"w = {rows}"],
)

d.slip(
    f"{hinge} >= {line}",
    "The limit uᵢ ≤ C is forgotten. Only a hard margin, which lets no sample into the street, can do without it.",
    given=["u: n", "u_i >= 0"],
)
d.slip(
    "f(w, b) >= g(u)",
    "The balance of the two classes is forgotten. Only a machine with no intercept can do without it.",
    given=[*box, dual],
)
