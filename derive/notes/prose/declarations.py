"""What a sentence says of each symbol in it: "an n × p matrix", "symmetric", "the rows of X".

In the text that is searched, a formula stands as ⟦k⟧ if it may be a subject, and as ‹its LaTeX› if it is a size.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from derive.notes.prose.glossary import FOREIGN
from derive.notes.prose.terms import ADJECTIVES, HAS

_SUBJECT = r"⟦\d+⟧"
_SUBJECTS = rf"{_SUBJECT}(?:(?:, | and |, and ){_SUBJECT})*"
_SIZE = r"(?:‹[^›]*›|\b[b-zB-Z]\b|\b\d+\b|\(\w ?[-+] ?\d\))"
_PARTS = r"(?:rows?|columns?|diagonal (?:entr|elem)\w+)"
_NOUN = (
    r"(?:matri(?:x|ces)|\w*vectors?|scalars?|numbers?|constants?|\w*parameter|variables?|basis|\w*variance|precision"
    r"|projector|function|sigmoid|identity|ones|values?|eigenvalues|residuals?|symmetric|invertible|definite|general"
    r"|arbitrary)"
)
_VERB = r"(?:is|are|be|being|has|have|having|denotes?|represents?|stands? for|refers? to|forms?|as|of|with|both)"
_BARE = r"(?:symmetric|invertible|ortho\w+|diagonal|(?:positive|upper|lower)[ -]\w+)(?: *$|[,.;)]| and)"
_CLAUSE_END = (
    rf", (?:and|the|then|we|so|it|let|which|but|while)\b| and (?:let|that|the|an?|we)\b|{_SUBJECT} (?:is|are|has|be)\b"
    r"|\b(?:then|where|such|if|iff|so|when|because|since|for|i\.e)\b"
)
_AFTER = re.compile(
    rf"({_SUBJECTS})(?: \([^()]*\))?"
    rf"(,? (?:to |must |also |which |will |each )?{_VERB}\b|,? (?=an? |the [‹\w ]*(?:‹|matrix|vector))|:| (?={_BARE}))"
    rf"(?=((?:(?!{_CLAUSE_END})[^.;:]){{0,200}}))"
)
_BEFORE = re.compile(
    rf"\b{_NOUN} (?=((?<=s ){_SUBJECT}(?:, {_SUBJECT})*(?:,? and {_SUBJECT})?(?! (?:is|has|be)\b)|{_SUBJECT}))"
)
_INTRODUCED = re.compile(
    rf"\b(?:let ({_SUBJECTS}) be (?:an?|some) |(?:for|given|consider|take) (?:an?|some) [^⟦,.;]{{0,50}}?"
    rf"(?:matrix|vector) ({_SUBJECT}))",
    re.IGNORECASE,
)
_SIZED = re.compile(rf"({_SUBJECT}) \( ?(‹[^›]*›) ?\)")
_LEADS_UP = re.compile(
    rf".*(?:[⟧.;:]|{FOREIGN}|[)›],? and"
    r"|\b(?:is|are|be|of(?! ‹| ones| all)|to|for|that|then|where|the|an?|with|we|in|from|on|if|as|by|has)\b)"
)
_HEAD_END = re.compile(
    r"⟦|(?<=ed )(?<!called )(?<!named )(?:an?|the)\b"
    r"|\b(?:of|with|without|in|into|on|onto|along|to|from|(?<![›\w][ -]by)by(?![ -]‹)|as|at|under|over|between|except"
    r"|than|(?<!\\)times|plus|minus|that|which|whose|(?:contain|consist|hold|satisfy|represent|correspond)ing)\b(?!-)|$"
)
# Other ways to say "X with columns …" and "X is …".
_PARAPHRASES = [
    (re.compile(pattern, re.I), plain)
    for pattern, plain in (
        (r"\b(?:assumed|taken|chosen|known|required|constrained|supposed|defined) (?:to be|as) ", ""),
        (r"\b(?:is|are) (?:assumed|taken|chosen|known|required) to have\b", "has"),
        (r"\b(matri\w+|vectors?) (?:that|which) (?:is|are)\b", r"\1,"),
        (r"\b(matri\w+|vectors?) (?:that|which) ha(?:s|ve)\b", r"\1 with"),
        (rf"\b(?:whose|and its) (?:\S+th )?({_PARTS}) (?:is|are|have|form)\b", r"with \1"),
        (
            rf"(?:\b(?:the|each|every|all) )*(?:\S+th )?({_PARTS}) of (?:the )?(?:\w+ )?({_SUBJECT})"
            r" (?:is|are|(?:to |must )?(?:be|ha(?:ve|s))|form|by|(?=sum))\b ?",
            r"\2 has \1 ",
        ),
        (r"\b(has|with) (row|column) (?!rank|space|vector)", r"\1 \2s "),
        (rf"\b(?:write ({_SUBJECTS}) for|denote by ({_SUBJECTS}))", r"\1\2 be"),
        (rf"(?<=\w),? \(?denoted (?:by |as )?(?={_SUBJECT})", " "),
    )
]
_SHAPES = [
    re.compile(pattern)
    for pattern in (
        r"(?:(?:with|of) (?:size|shape|order|dimensions?) )?‹\(?([^›]+?)(?:\\times|×)([^›]+?)\)?›",
        rf"(?:(?:with|of) (?:size|shape|order|dimensions?) )?({_SIZE})[ -]?(?:×|\bx\b|by)[ -]?({_SIZE})",
        rf"{HAS}({_SIZE}) rows(?: \([^()]*\))?,? and ({_SIZE}) columns",
        rf"{HAS}(?={_SIZE} columns,? and ({_SIZE}) rows)({_SIZE})",
        rf"({_SIZE})(?:[ -]dimensional|[ -]length|-element)? (?:\w+ ){{0,2}}vector",
        rf"({_SIZE})-vector",
        rf"vectors? (?:of|with) (?:length|size|dimension) ({_SIZE})",
        rf"vectors? (?:of|with) ({_SIZE}) (?:entries|elements|components)",
        rf"^(?:with |of |an? )?(?:length|dimension) ({_SIZE})",
    )
]
_UNSURE = re.compile(
    r"\b(?:not|no|never|nor|or|may|might|whether|unless|almost|nearly|approximately|roughly|usually|often|typically"
    r"|sometimes|block|root|pseudo)\b|n't\b|\bnon[- ]?(?=sym|inv|sq|diag|orth)|" + FOREIGN
)
_UNSURE_BEFORE = re.compile(
    r"(?:\b(?:not|no|never|whether|unless|without|show|prove|verify|check)|n't)\b[^,;:⟦]*$", re.I
)
_FRESH = re.compile(r"\b(?:any|arbitrary|general|generic)\b")
_PART = re.compile(
    r"\b(?:of|to|by|with|times|than|from|on|onto|in|into|about|between|minus|plus) (?:the )?(?:matrix )?$"
)
_GAUSSIAN = re.compile(r"\b(?:Gaussian|[Nn]ormal(?:ly)?)\b")
_MEAN = re.compile(rf"mean[ -](?:zero|‹0›|0\b)|zero[ -]mean|mean (?:vector )?({_SUBJECT}|‹[^›]*›)")
_SPREAD = re.compile(rf"\b(?:co)?variance(?: matrix)? ({_SUBJECT}|‹[^›]*›)")


class Declaration(NamedTuple):
    subject: int  # the formula that it is about
    words: str  # "a square matrix with orthonormal columns"
    start: int
    is_sure: bool  # it is neither denied, nor hedged, nor set as a task
    others: tuple[int, ...]  # the subjects before it that share these words

    def says(self, pattern: str | re.Pattern[str], *, if_sure: bool = True) -> re.Match[str] | None:
        """A phrase counts if it starts before the first preposition: what comes later describes something else."""
        found, end = re.search(pattern, self.words), _HEAD_END.search(self.words)
        return found if found and end and found.start() <= end.start() and (self.is_sure or not if_sure) else None

    @property
    def properties(self) -> tuple[str, ...]:
        is_function = self.says("function|kernel(?! matri)")
        return () if is_function else tuple(name for name, words in ADJECTIVES.items() if self.says(words))

    @property
    def sizes(self) -> tuple[str, ...]:
        """Empty if none were said."""
        found = next((found for pattern in _SHAPES if (found := self.says(pattern, if_sure=False))), None)
        sizes = [_balanced(size.strip("‹› ")) for size in found.groups()] if found else []
        return ("1", *sizes) if len(sizes) == 1 and "row vector" in self.words else tuple(sizes)

    @property
    def is_fresh(self) -> bool:
        """ "For any matrix A": what was said of A before no longer holds."""
        return bool(self.says(_FRESH, if_sure=False))


class StatedDistribution(NamedTuple):
    subject: int
    mean: str  # LaTeX, or the mark of a formula
    spread: str
    is_gaussian: bool


def declarations(text: str) -> Iterator[Declaration]:
    if "⟦" not in text:
        return
    for pattern, plain in _PARAPHRASES:
        text = pattern.sub(plain, text)
    described = [each for found in _AFTER.finditer(text) for each in _described(text, found)]
    described += [(found[1], _phrase_before(text, found.end()), found.start()) for found in _BEFORE.finditer(text)]
    described += [(found[1], found[2], found.start()) for found in _SIZED.finditer(text)]
    for subjects, words, start in described:
        own = re.split(r"\(|⟦| but ", words, maxsplit=1)[0]
        is_unsure = _UNSURE.search(own) or _UNSURE_BEFORE.search(text[max(0, start - 40) : start]) or text[-1] == "?"
        numbers = [int(k) for k in re.findall(r"\d+", subjects)]
        yield from (
            Declaration(k, words.strip(), start, not is_unsure, (*numbers[:at],)) for at, k in enumerate(numbers)
        )


def introduced(text: str) -> list[int]:
    """The formulas that are brought in as if for the first time: "let A be a …", or "for a … matrix A"."""
    return [int(k) for found in _INTRODUCED.finditer(text) for k in re.findall(r"\d+", found[1] or found[2])]


def _phrase_before(text: str, end: int) -> str:
    """ "symmetric n × n matrix", without what leads up to it."""
    return _LEADS_UP.sub("", text[max(0, end - 100) : end], count=1)


def _described(text: str, found: re.Match[str]) -> Iterator[tuple[str, str, int]]:
    """ "The inverse of A is symmetric" is not about A, and "P is idempotent if …" only explains a word."""
    subjects, verb, words = found.groups()
    is_singular = re.match(r" *(?:an?|the) (?!.*(?:matrices|vectors|basis|set|rows|columns|values))", words)
    if is_singular or re.search(r"\b(?:is|has|denotes|represents)$", verb):
        subjects = subjects[subjects.rindex("⟦") :]
    start = found.end(1) - len(subjects)
    before = text[max(0, start - 24) : start]
    is_object = _PART.search(before) and not re.search(r"(?:^|[,⟧] )[Ww]ith $", before)
    if not is_object and not re.match(r"iff?\b|when", text[found.end(3) :]):
        yield subjects, "with" * bool(re.search(r"\b(?:has|have|having|with|of)$", verb)) + words, start


def _balanced(size: str) -> str:
    size = f"({size})" if re.fullmatch(r"[^()]+[-+][^()]+", size) else size
    return "(" * (size.count(")") - size.count("(")) + size + ")" * (size.count("(") - size.count(")"))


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
