"""The many spellings of each sign, function and property."""

import re

from derive.notation.names import ACCENTS, GREEK
from derive.operators import OPERATORS
from derive.operators.written import Infix


def _table(spellings: dict[str, str]) -> dict[str, str]:
    return {spelling: meaning for meaning, each in spellings.items() for spelling in each.split()}


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# A function's node holds the first of its words. The records that share a word are told apart by their arguments.
BY_WORD = {operator.written.word: operator for operator in OPERATORS.values() if operator.written.words}
INFIXES = {each.written.sign: each.written for each in OPERATORS.values() if isinstance(each.written, Infix)}

# LaTeX commands, without their backslash.
SIGN_COMMANDS = _table(
    {
        "·": "cdot cdotp bullet centerdot",
        "×": "times",
        "*": "ast star",
        "/": "div slash",
        **{sign: written.commands for sign, written in INFIXES.items()},
        "⊤": "top intercal T transpose tran",
        "†": "dagger dag",
        "'": "prime",
        "≠": "ne neq",
        "≤": "le leq leqslant leqq",
        "≥": "ge geq geqslant geqq",
        "<": "lt",
        ">": "gt",
        "≻": "succ",
        "⪰": "succeq succcurlyeq",
        "≺": "prec",
        "⪯": "preceq preccurlyeq",
        "~": "sim thicksim",
        "∈": "in",
        ":": "colon",
        ":=": "coloneqq coloneq triangleq defeq doteq eqdef",
        "=:": "eqqcolon",
        "≡": "equiv",
        "≈": "approx simeq cong",
        "∝": "propto",
        "→": "to rightarrow longrightarrow mapsto",
        "↕": "uparrow downarrow updownarrow",
        "←": "leftarrow longleftarrow gets",
        "⇒": "Rightarrow implies Longrightarrow therefore",
        "⇔": "Leftrightarrow iff Longleftrightarrow",
        "|": "vert mid lvert rvert",
        "‖": "| Vert parallel lVert rVert",
        "⟨": "langle",
        "⟩": "rangle",
        "\\{": "{ lbrace",
        "\\}": "} rbrace",
        "[": "lbrack",
        "]": "rbrack",
        "∂": "partial",
        "∇": "nabla grad triangledown bigtriangledown",
        "∑": "sum",
        "∏": "prod",
        "∫": "int",
        "⊥": "perp bot indep",
        "√": "sqrt",
        "∞": "infty",
        "∀": "forall",
        "…": "dots ldots cdots vdots ddots dotsc dotsb",
        "\\\\": "\\ cr",
        "_": "_",
        "frac": "frac dfrac tfrac cfrac nicefrac sfrac",
        "over": "over",
        "underset": "underset",
        "overset": "overset stackrel",
        "underbrace": "underbrace overbrace",
        "norm": "norm",
    }
)
TYPED_SIGNS = {">=": "≥", "<=": "≤", "!=": "≠", "==": "=", "@": "*", "=>": "⇒", "<=>": "⇔", "->": "→"}
SIGNS = frozenset("+-=<>()[]{}^_,;:|/*'&~.") | {*SIGN_COMMANDS.values(), "**", ".T"}
RELATIONS = _words("= ≠ < ≤ > ≥ ≺ ⪯ ≻ ⪰ ~ ∈ := =: ≡ ≈ ∝ → ← ⇒ ⇔")

ACCENT_COMMANDS = {name: name for name in ACCENTS} | _table(
    {"hat": "widehat", "bar": "overline", "tilde": "widetilde", "vec": "vec Vec overrightarrow underline"}
)
LETTER_COMMANDS = {name: name for name in GREEK} | {
    f"var{name}": name for name in ("epsilon", "phi", "theta", "rho", "sigma", "kappa", "Sigma", "Phi", "Gamma")
}
FONTS = _table(
    {
        "bold": "mathbf boldsymbol bm pmb textbf bold mathbfit symbf symbfit mathbold mat Mat matr vect vb bs mb",
        "cal": "mathcal mathscr mathfrak",
        "blackboard": "mathbb Bbb mathds mathbbm",
        "upright": "mathrm mathsf mathtt mathit text textrm textsf texttt textit textnormal textup mbox operatorname",
        "": "mathop mathbin mathrel mathord ensuremath smash substack",
    }
)
FONT_SWITCHES = _table({"bold": "bf", "cal": "cal", "upright": "rm sf tt it"})
BLACKBOARD_COMMANDS = _table({"R": "R reals Reals RR Real", "E": "E EE", "N": "N", "S": "S"})
WIDE_SPACES = _words("quad qquad")
IGNORED = _words(
    ", ; : ! > ( ) [ ] enspace thinspace medspace thickspace negthinspace space limits nolimits displaystyle textstyle"
    " scriptstyle scriptscriptstyle small tiny footnotesize scriptsize normalsize large Large nonumber notag hline"
    " mathstrut strut allowbreak middle big Big bigg Bigg bigm Bigm"
)
IGNORED_WITH_ARGUMENT = _words("hspace vspace phantom hphantom vphantom label tag color textcolor")
SIDES = _table({"open": "left bigl Bigl biggl Biggl mleft", "close": "right bigr Bigr biggr Biggr mright"})
MATRICES = _words("matrix pmatrix bmatrix Bmatrix vmatrix smallmatrix psmallmatrix bsmallmatrix array cases dcases")

FUNCTIONS = _table(
    {
        "logdet": "logdet",
        "transpose": "transpose",
        "sqrt": "sqrt",
        "relu": "relu ReLU RELU",
        "E": "Expectation",
        "Cov": "Cov cov",
        "Var": "Var var",
        "min": "min minimize minimise",
        "max": "max maximize maximise",
        "arg": "arg",
        "argmin": "argmin",
        "argmax": "argmax",
    }
) | {word: each.written.word for each in OPERATORS.values() for word in each.written.words.split() if len(word) > 1}
TYPED_WORDS = _table({"∑": "sum", "∏": "prod", "∇": "grad nabla", "∂": "partial", "∈": "in", "∞": "inf infty"})
OUT_OF_REACH = _words(
    "sin cos tan arctan vec vech kron otimes oplus int iint lim sup inf Pr eig adj span"
    " ker dim perp binom lg log2 log10"
) - {*FUNCTIONS, *SIGN_COMMANDS}
WORDS = _words("RSS MSE SSE SSR SST TSS ESS NLL RMSE Loss Cost")
LABEL_WORDS = _words("OLS GLS WLS MLE MAP ML LS ij ji ii jj ls")

TRIANGULAR = [f"{kind}{side} triangular" for kind in ("", "strictly ", "unit ") for side in ("upper", "lower")]
TRIANGULAR += ["triangular"]
_PROPERTIES = {
    "positive semidefinite": r"positive[ -]semi-?definite|non-?negative[ -]definite|psd|PSD",
    "negative semidefinite": r"negative[ -]semi-?definite",
    "positive definite": r"positive[ -]definite|spd|SPD",
    "negative definite": r"negative[ -]definite",
    "skew-symmetric": r"(?:skew|anti)[ -]?symmetric",
    "symmetric": r"symmetric",
    "invertible": r"invertible|non-?singular",
    "full column rank": r"full[ -]column[ -]rank|(?:linearly )?independent columns",
    "full row rank": r"full[ -]row[ -]rank|(?:linearly )?independent rows",
    "full rank": r"full[ -]rank",
    **{name: name.replace(" ", "[ -]") for name in TRIANGULAR},
    "random": r"random(?: variables?)?",
    "independent entries": r"independent (?:entries|components|coordinates|elements)",
    "independent": r"(?:mutually )?independent(?: of)?",
    "identically distributed": r"i\.i\.d\.?|iid|IID",
    "uncorrelated": r"uncorrelated(?: with)?",
    "diagonal": r"diagonal",
    "orthonormal columns": r"orthonormal columns",
    "orthogonal": r"orthogonal|orthonormal",
    "idempotent": r"idempotent",
    "square": r"square",
    "positive": r"positive",
    "nonnegative": r"non-?negative",
    "nonzero": r"non-?zero",
    "scalar": r"scalar|real number",
    "vector": r"(?:column )?vector",
    "matrix": r"matrix|matrices",
    "real": r"real",
}
_CONNECTIVES = {
    "s.t.": r"s\.\s?t\.?|subject\s+to|such\s+that",
    "and": r"and|where|with",
    "is": r"(?:is|are|has|have)(?: an?| of)?",
    "∀": r"for\s+(?:all|each|every|any)",
    "if": r"if|when|for",
    "otherwise": r"otherwise|else",
}
PHRASES = [
    (kind, meaning, re.compile(f"(?:{pattern})(?![A-Za-z])"))
    for kind, table in (("property", _PROPERTIES), ("sign", _CONNECTIVES))
    for meaning, pattern in table.items()
]
ANY_PHRASE = re.compile("|".join(pattern.pattern for _, _, pattern in PHRASES))
