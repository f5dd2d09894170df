"""Shapes and properties that are declared in words: "an n × p matrix", "symmetric", "of full column rank"."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from derive.notation import Family
from derive.notation.parsing.spellings import TRIANGULAR

# In the text that is searched, a formula stands as ⟦k⟧ if it may be a subject, and as ‹its LaTeX› if it is a size.
_SUBJECT = r"⟦\d+⟧"
_SUBJECTS = rf"{_SUBJECT}(?:(?:, | and |, and ){_SUBJECT})*"
_SIZE = r"(?:‹[^›]*›|\b[b-zB-Z]\b|\b\d+\b|\(\w ?[-+] ?\d\))"
_TIMES = r"(?:\\times|×)"
_NOUN = r"(?:matri(?:x|ces)|vectors?|scalars?|numbers?|constants?|parameter)"
_VERB = r"(?:is|are|be|being|has|have|having|denotes?|represents?|as|of|with)"
_STOP_WORDS = re.compile(
    r".*(?:[⟧.;:]|\b(?:is|are|be|of(?! ‹)|to|for|that|then|where|the|an?|with|we|in|from|on|if|as)\b)"
)
_AFTER = re.compile(
    rf"({_SUBJECTS})(?: \([^()]*\))?(,? (?:to |must |also |which |will )?{_VERB}\b|,? (?=an? |the ‹)|:)"
    r"((?:(?!, (?:and|the|then|we|so|it|let)\b| and (?:let|that|the|an?)\b"
    r"|\b(?:then|where|such|if|so|whose|when|because|since|for)\b)[^⟦.;:])*)"
)
_BEFORE = re.compile(rf"\b(?:{_NOUN}|symmetric|invertible|definite|general|arbitrary)[*_]* (?=({_SUBJECTS}))")

_SHAPES = [
    re.compile(pattern)
    for pattern in (
        rf"‹\(?([^›]+?){_TIMES}([^›]+?)\)?›",
        rf"({_SIZE})[ -]?(?:×|\bx\b|by)[ -]?({_SIZE})",
        rf"({_SIZE}) rows,? and ({_SIZE}) columns",
        rf"({_SIZE})(?:[ -]dimensional|[ -]length|-element)? (?:\w+ ){{0,2}}vector()",
        rf"({_SIZE})-vector()",
        rf"vectors? (?:of|with) (?:length|size|dimension) ({_SIZE})()",
        rf"vectors? (?:of|with) ({_SIZE}) (?:entries|elements|components)()",
        rf"^ *(?:length|dimension) ({_SIZE})()",
    )
]
_PROPERTIES = {
    "symmetric": r"(?<![\w-])symmetric",
    "positive definite": r"positive[ -]definite|\bSPD\b",
    "positive semidefinite": r"positive[ -]semi-?definite|\bPSD\b|(?<!cross-)(?:covariance|correlation) matrix",
    "invertible": r"(?<![\w-])invertible|non-?singular",
    "full column rank": r"full[ -]column[ -]rank|independent columns",
    "full row rank": r"full[ -]row[ -]rank|independent rows",
    "diagonal": r"(?<![\w-])diagonal(?! (?:of|entr|elem))",
    "orthonormal columns": r"orthonormal columns",
    "orthogonal": r"ortho(?:gonal|normal)(?: matri\w+| *$|(?=,| and))",
    "idempotent": r"idempotent",
    **{name: name.replace(" ", "[ -]") + "(?! (?:part|half|entr|elem|portion))" for name in TRIANGULAR if " " in name},
    "square": r"square(?: matri\w+| *$|(?=,| and))",
    "positive": r"positive(?: *$| (?:real |\w+ )?(?:scalar|constant|number|parameter))",
    "scalar": r"^(?: an?| some)?(?: \w+)? scalars? *$",
}
_DENIAL = re.compile(
    r"\b(?:not|no|never|n't|nor|may|might|whether|unless|almost|nearly|block)\b|\bnon-?(?=sym|inv|sq|diag)"
)
_FRESH = re.compile(r"\b(?:any|arbitrary|general|generic)\b")
_PART = re.compile(r"(?:of|to|by|with|times|than|from|on|in|about|minus|plus) (?:the )?$")
_LINES = re.compile(r"\b(rows?|columns?)\b(?! (?:vector|rank|space|of (?:ones|1)))")
_GAUSSIAN = re.compile(r"\b(?:Gaussian|[Nn]ormal(?:ly)?)\b")
_MEAN = re.compile(rf"mean[ -](?:zero|‹0›|0\b)|zero[ -]mean|mean (?:vector )?({_SUBJECT}|‹[^›]*›)")
_SPREAD = re.compile(rf"\b(?:co)?variance(?: matrix)? ({_SUBJECT}|‹[^›]*›)")


class Declaration(NamedTuple):
    subject: int  # the formula that it is about
    sizes: tuple[str, ...]  # empty if none were said
    properties: tuple[str, ...]
    is_fresh: bool  # "for any matrix A": what was said of A before no longer holds
    start: int


class StatedDistribution(NamedTuple):
    subject: int
    mean: str  # LaTeX, or the mark of a formula
    spread: str
    is_gaussian: bool


def declarations(text: str) -> Iterator[Declaration]:
    described = [_described(found) for found in _AFTER.finditer(text) if not _is_about_another(text, found)]
    described += [(found[1], _phrase_before(text, found.end()), found.start()) for found in _BEFORE.finditer(text)]
    for subjects, words, start in described:
        is_denied = _DENIAL.search(words) or re.search(r"\b(?:not|whether)\b[^,]*$", text[max(0, start - 25) : start])
        properties = () if is_denied else tuple(name for name, says in _PROPERTIES.items() if re.search(says, words))
        sizes, is_fresh = _sizes(words), bool(_FRESH.search(words))
        if sizes or properties or is_fresh:
            yield from (Declaration(int(k), sizes, properties, is_fresh, start) for k in re.findall(r"\d+", subjects))


def _phrase_before(text: str, end: int) -> str:
    """ "symmetric n × n matrix", without what leads up to it."""
    return _STOP_WORDS.sub("", text[max(0, end - 100) : end], count=1)


def _described(found: re.Match[str]) -> tuple[str, str, int]:
    subjects, verb, words = found.groups()
    if re.search(r"\b(?:is|has|denotes|represents)$", verb) or re.match(
        r" *(?:an?|the) (?!.*(?:matrices|vectors))", words
    ):
        subjects = subjects[subjects.rindex("⟦") :]
    if re.search(r"\b(?:has|have|having|with|of)$", verb):  # "x has covariance matrix Σ" describes Σ
        words = "" if re.search(_NOUN, words) else words
    return subjects, words, found.start()


def _is_about_another(text: str, found: re.Match[str]) -> bool:
    """ "The inverse of A is symmetric" is not about A, and "P is idempotent if …" only explains a word."""
    if re.match(r"if|when", text[found.end() :]):
        return True
    before = text[max(0, found.start() - 12) : found.start()]
    return bool(_PART.search(before)) and not re.search(r"(?:^|, )[Ww]ith $", before)


def _sizes(words: str) -> tuple[str, ...]:
    found = next((found for pattern in _SHAPES if (found := pattern.search(words))), None)
    if found is None:
        return ()
    sizes = [_balanced(size.strip("‹› ")) for size in found.groups() if size]
    return ("1", *sizes) if len(sizes) == 1 and "row vector" in words else tuple(sizes)


def _balanced(size: str) -> str:
    return "(" * (size.count(")") - size.count("(")) + size + ")" * (size.count("(") - size.count(")"))


def family_in(text: str, indexed: list[str], matrices: list[str]) -> tuple[str, Family] | None:
    """ "X has rows xᵢᵀ", or "the xᵢ are the columns of X"."""
    parts = {word.removesuffix("s") for word in _LINES.findall(text)}
    if len(parts) != 1 or not indexed or len(set(matrices)) != 1:
        return None
    stem = next((each for each in indexed if each.lower() == matrices[0].lower()), None)
    if stem is None or stem == matrices[0]:
        return None
    return stem, Family(matrices[0], "rows" if parts == {"row"} else "columns")


def law_in(text: str) -> StatedDistribution | None:
    """ "The noise ε is Gaussian, with mean zero and covariance σ²I"."""
    mean, spread = _MEAN.search(text), _SPREAD.search(text)
    if not (mean and spread) or _PART.search(text[: mean.start()].replace("with ", "")):
        return None
    subjects = re.findall(r"⟦(\d+)⟧", text[: min(mean.start(), spread.start())])
    if not subjects:
        return None
    return StatedDistribution(
        int(subjects[-1]), (mean[1] or "0").strip("‹›"), spread[1].strip("‹›"), bool(_GAUSSIAN.search(text))
    )
