"""What standard words say of a symbol: adjectives such as "symmetric", and terms such as "the centring matrix"."""

from typing import Literal, NamedTuple

from derive.notation.parsing.spellings import TRIANGULAR

# These patterns are matched against a description, such as "an n × p matrix with orthonormal columns".
HAS = r"(?:(?:with|of) (?!(?:the |two )?(?:matri|vector))[^⟦]{0,40}?)?"
_OBJECT = r"(?:the )?(?:\w+ )?⟦(\d+)⟧"
_ENDS = r"(?= *$|,| and| with| of| in| for| whose| satisf)"
_COLUMNS = r"columns (?:\w+ ){0,4}"
_UNIT = r"unit[ -](?:\w+ )?(?:norm|length)|(?:norm|length) (?:of |equal to )?(?:one|‹?1\b)"
_NO_MEAN = r"(?:cent(?:re|ere)d|sum (?:up )?to zero|zero[ -]means?|means? (?:of )?zero)"

ADJECTIVES = {
    "symmetric": r"(?<![\w-])(?<!skew )symmetric",
    "skew-symmetric": r"(?:skew|anti)[ -]?symmetric",
    "positive definite": r"(?<!semi[ -])positive[ -]definite|\bSPD\b",
    "positive semidefinite": r"positive[ -]semi[ -]?definite|semi[ -]positive[ -]definite|non-?negative[ -]definite"
    r"|\bPSD\b",
    "invertible": r"(?<![\w-])invertible|non-?singular",
    "full column rank": rf"{HAS}(?:full[ -]column[ -]rank|independent columns|{_COLUMNS}linearly independent)",
    "full row rank": rf"{HAS}(?:full[ -]row[ -]rank|independent rows|rows linearly independent)",
    "diagonal": rf"(?<![\w-])(?<!the )(?<!main )diagonal{_ENDS}|(?<![\w-])diagonal,? (?:\S+ ){{0,3}}matri",
    "orthonormal columns": rf"column-orthonormal|{HAS}(?:orthonormal (?:columns|eigenvectors(?!.*rows))"
    rf"|{_COLUMNS}orthonormal|{_COLUMNS}(?=.*orthogonal)(?=.*\bunit\b)(?!.*orthogonal to (?!each|one)))",
    "orthogonal": r"(?<!-)(?<!semi )ortho(?:gonal|normal)(?: (?:\S+ )?(?<!projection )matri| *$|(?=,| and))",
    "idempotent": r"idempotent",
    **{name: name.replace(" ", "[ -]") + "(?! (?:part|half|entr|elem|portion))" for name in TRIANGULAR if " " in name},
    "square": r"square(?:,? (?:\w+ ){0,2}matri| *$|(?=,| and))",
    "positive": r"(?<!non-)(?<!non)positive(?: *$| (?:\w+ ){0,2}(?:scalar|constant|number|(?:hyper)?parameter))",
    "scalar": r"^(?:an? |some )?(?:\w+ )?scalars? *$",
}


Subject = Literal[
    "matrix",
    "vector",
    "number",
    "family",  # vᵢ, or v₁, …, vₙ
    "function",
    "random",
    "fixed",
    "mean",
    "samples",  # an array with a row for each sample
    "features",  # one with a column for each
    "projection",  # a matrix in a text on ordinary least squares,
    "design",  # which also calls its design X
    "fit",  # a vector beside one estimate #b, which is made from #X and #y
]


class Term(NamedTuple):
    words: str
    kind: Subject
    givens: str  # parted by ";". @ is the subject, and #1 and #2 are the formulas that the words take
    is_partial: bool = False  # it means more than the givens say


_PROJECTS = "@ symmetric; @ idempotent"
_SPAN = rf"on(?:to| to)? the (?:column space|range|span|image|space spanned by) (?:of )?(?:the columns of )?{_OBJECT}"
_PROJECTOR = r"(?:projection(?: matrix| operator)?|projector)"
_CENTRED = r"cent(?:re|ere)d(?: *$|,| and| (?:\w+ )?(?:matri|vector))"
_PLAIN = r"(?:(?:the|exactly|vector of|OLS|least.squares|‹\S+›) )*"
_LEAST_SQUARES = "X (X^T X)^{-1} X^T"

TERMS = (
    Term(r"cent(?:e?r)ing (?:matri|operator)", "matrix", rf"{_PROJECTS}; @ \mathbf{{1}} = 0", is_partial=True),
    Term(rf"(?<!oblique ){_PROJECTOR} {_SPAN}", "matrix", f"{_PROJECTS}; @ #1 = #1", is_partial=True),
    Term(rf"orthogonal {_PROJECTOR}(?! of)", "matrix", _PROJECTS, is_partial=True),
    Term(r"hat matri|annihilator|residual[ -]maker", "projection", _PROJECTS, is_partial=True),
    Term(rf"{_PROJECTOR}(?:{_ENDS}| on)|smoother|whitened|standardi[sz]ed", "matrix", "", is_partial=True),
    Term(r"hat matri", "design", f"@ = {_LEAST_SQUARES}"),
    Term(r"annihilator|residual[ -]maker", "design", f"@ = I - {_LEAST_SQUARES}"),
    Term(rf"^{_PLAIN}(?:residuals|residual(?: vector)?)(?: *$|,| and)", "fit", "@ = #y - #X #b"),
    Term(rf"^{_PLAIN}fitted (?:values|vector)(?: *$|,| and)", "fit", "@ = #X #b"),
    Term(_CENTRED, "samples", r"@^T \mathbf{1} = 0"),
    Term(_CENTRED, "features", r"@ \mathbf{1} = 0"),
    Term(rf"(?:(?:sample|empirical) mean|average) of {_OBJECT}", "mean", r"\sum_i (#1_i - @) = 0"),
    Term(rf"identity(?: matri\w+)?{_ENDS}", "matrix", "@ = I"),
    Term(r"matrix of (?:all )?(?:ones|1'?s)(?= *$|,)|all[ -]ones matrix", "matrix", r"@ = \mathbf{1} \mathbf{1}^T"),
    Term(r"(?:rotation|permutation) matri", "matrix", "@ has orthonormal columns", is_partial=True),
    Term(rf"(?<!cross.)(?:covariance|correlation)(?: matri\w+)?{_ENDS}(?! of \S+ (?:and|with) ⟦)", "matrix", "@ ⪰ 0"),
    Term(r"precision matri", "matrix", "@ ≻ 0"),
    Term(rf"{HAS}(?:{_COLUMNS}{_NO_MEAN}|{_NO_MEAN} columns|column[ -]cent)", "matrix", r"@^T \mathbf{1} = 0"),
    Term(rf"{HAS}(?:orthonormal rows|row-orthonormal|rows orthonormal)", "matrix", "@ @^T = I"),
    Term(r"vector of (?:all )?(?:\S+ )?(?:ones|1'?s)(?= *$|,| of| and)|all[ -]ones", "vector", r"@ = \mathbf{1}"),
    Term(rf"eigenvectors? of {_OBJECT},? [\w ]*?eigenvalues? ⟦(\d+)⟧", "vector", "#1 @ = #2 @", is_partial=True),
    Term(rf"unit (?:\w+ )?(?:eigen)?vector|normali[sz]ed eigenvector|{HAS}(?:{_UNIT})", "vector", "@^T @ = 1"),
    Term(rf"(?:orthogonal|perpendicular) to {_OBJECT}", "vector", "#1^T @ = 0"),
    Term(r"non-?zero(?: \w+)?(?: vector| *$)", "vector", r"@^T @ > 0"),
    Term(r"orthonormal", "family", r"@_i^T @_j = \delta_{ij}", is_partial=True),
    Term(rf"(?<!co)variance{_ENDS}|precision(?: parameter)?{_ENDS}", "number", "@ > 0"),
    Term(r"non-?negative (?:\w+ )?(?:scalar|constant|number|parameter)", "number", "@ ≥ 0"),
    Term(r"(?<!a )(?:sigmoid|logistic)(?: \w+)?(?: function|(?<=sigmoid))", "function", "@(z) := 1/(1 + e^{-z})"),
    Term(
        rf"(?<!linearly )(?<!conditionally )independent (?:of|from) {_OBJECT}(?!,? given)",
        "random",
        "@, #1 independent",
    ),
    Term(rf"uncorrelated with {_OBJECT}", "random", "@, #1 uncorrelated"),
    Term(r"(?<![\w-])random (?:column )?(?:vector|variable)", "random", "@ is random"),
    Term(
        r"\b(?:fixed|non-?random|non-?stochastic|deterministic|constant)(?! (?:point|effect|across))", "fixed", "fixed"
    ),
)
