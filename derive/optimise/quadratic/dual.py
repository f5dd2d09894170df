"""The dual form of a regularised fit, whose inverse has a row for each sample and not for each feature."""

from derive.derivation.ledger import Inapplicable
from derive.notation import unicode
from derive.optimise.algebra.expander import Expander
from derive.optimise.algebra.factoring import bracketed
from derive.prover.products import Product, Scale, Sum
from derive.terms import Shape, Term, build


def dual_form(algebra: Expander, matrix: Sum, target: Sum, design: Term) -> Term:
    """Solves (XᵀMX + R)w = Xᵀq + g for an invertible R.

    With a = q − MXw it says that w = m + R⁻¹Xᵀa, where m = R⁻¹g. Putting that into a gives (MXR⁻¹Xᵀ + I)a = q − MXm.
    """
    samples, turned = Shape(design.shape.rows, design.shape.rows), (build.transpose(design),)
    fitting = [p for p in matrix.products if p.word[:1] == turned and p.word[-1] == design]
    observed = [p for p in target.products if p.word[:1] == turned]
    if not 0 < len(fitting) < len(matrix.products):
        raise Inapplicable(f"a dual form needs a term in {unicode(design)} and a penalty without it")
    weights = Sum.of(samples, (Product(scale, word[1:-1]) for scale, word in fitting))
    q = Sum.of(Shape(samples.rows, target.shape.cols), (Product(scale, word[1:]) for scale, word in observed))
    penalty = bracketed(algebra, matrix - Sum(matrix.shape, tuple(fitting)))
    m = algebra.multiply(algebra.inverse(penalty), bracketed(algebra, target - Sum(target.shape, tuple(observed))))

    # With R = cS, multiply through by c, which leaves the textbook's MXS⁻¹Xᵀ + cI.
    c: Scale = penalty.products[0].scale
    pulled_back = algebra.multiply(algebra.inverse(penalty).times(c), Sum.letter(turned[0]))
    weighted = algebra.multiply(bracketed(algebra, weights), Sum.letter(design))
    gram = algebra.multiply(weighted, pulled_back) + Sum.identity(samples).times(c)
    misfit = bracketed(algebra, q - algebra.multiply(weighted, m))
    return (m + algebra.multiply(pulled_back, algebra.inverse(gram), misfit)).term()
