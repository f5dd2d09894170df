"""Any text as ASCII LaTeX that prints that text, under pdflatex with no package beyond amssymb."""

import re
import unicodedata

from derive.notation.names import ACCENTS, GREEK, SUBSCRIPTS, SUPERSCRIPTS
from derive.report.text import tidy

_TEXT = {character: "\\" + character for character in "#$%&_{}"} | {c: f"{{{c}}}" for c in "[]*"}
_TEXT |= {
    character: f"\\{command}{{}}"
    for character, command in zip(
        "\\^~<>|`\"'“”‘’„«»–—…§¶°£€©¿¡ßæÆœŒøØłŁðÐþÞđĐı†•",
        """textbackslash textasciicircum textasciitilde textless textgreater textbar textasciigrave textquotedbl
        textquoteright textquotedblleft textquotedblright textquoteleft textquoteright quotedblbase guillemotleft
        guillemotright textendash textemdash dots S P textdegree pounds texteuro textcopyright textquestiondown
        textexclamdown ss ae AE oe OE o O l L dh DH th TH dj DJ i dag textbullet""".split(),  # noqa: SIM905
        strict=True,
    )
}
_MATH = {character: f"\\{name}" for name, character in GREEK.items()}
_MATH |= {
    character: f"\\{command}"
    for character, command in zip(
        "×·⋅÷±∓≤≥≠≈≡∼∝≻⪰≺⪯≪≫∈∉⊂⊆∪∩∅∀∃¬∧∨→←↔⇒⇐⇔↦∞∇∂∑∏∫√⊙⊗⊕⊥∘⟨⟩‖⊤ϵϕϑµ∆⋯✓",
        """times cdot cdot div pm mp leq geq neq approx equiv sim propto succ succeq prec preceq ll gg in notin subset
        subseteq cup cap emptyset forall exists neg wedge vee to leftarrow leftrightarrow Rightarrow Leftarrow
        Leftrightarrow mapsto infty nabla partial sum prod int surd odot otimes oplus perp circ langle rangle Vert top
        epsilon phi vartheta mu Delta cdots checkmark""".split(),  # noqa: SIM905
        strict=True,
    )
}
_MATH |= {"−": "-", "′": "{}'", "½": r"\tfrac12", "¼": r"\tfrac14", "𝟏": r"\mathbf{1}", "𝒩": r"\mathcal{N}"}
_MATH |= {character: rf"\mathbb{{{letter}}}" for character, letter in zip("ℝℕℤℚℂ𝔼", "RNZQCE", strict=True)}
_RAISED = {raised: r"\top " if plain == "T" else plain for plain, raised in SUPERSCRIPTS.items()}
_LOWERED = {lowered: plain for plain, lowered in SUBSCRIPTS.items()}
_TEXT_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328", "`'^~=u.\"rHvck", strict=True)
)
_MATH_ACCENTS = {mark: name for name, mark in ACCENTS.items()}
_UNIT = re.compile(f"[{''.join(_RAISED)}]+|[{''.join(_LOWERED)}]+|.[\u0300-\u036f]*")
_LONGEST_WORD = 40


def escaped(text: str) -> str:
    """A character that these fonts lack is named by its code point. A word of any length can break."""
    return " ".join(map(_word, unicodedata.normalize("NFC", tidy(text)).split(" ")))


def typewritten(code: str) -> str:
    """With every space and straight quotes."""
    shown = escaped(code).replace(r"\textquoteright{}", r"\textquotesingle{}")
    return re.sub(r"(?<![^ ]) ", r"\\ ", shown)


def _word(word: str) -> str:
    shown = [_unit(unit) for unit in _UNIT.findall(word)]
    joint = r"\allowbreak{}" if len(shown) > _LONGEST_WORD or r"\missing" in "".join(shown) else ""
    return re.sub(r"([-,])(?=\1)", r"\1{}", joint.join(shown))


def _unit(unit: str) -> str:
    for script, characters in (("^", _RAISED), ("_", _LOWERED)):
        if all(character in characters for character in unit):
            return f"${script}{{{''.join(characters[character] for character in unit)}}}$"
    if unit in _TEXT or unit.isascii():
        return _TEXT.get(unit, unit)
    if unit in _MATH:
        return f"${{{_MATH[unit]}}}$"
    base, *marks = list(unicodedata.normalize("NFD", unit))
    if len(marks) == 1 and base in _MATH and marks[0] in _MATH_ACCENTS:
        return f"$\\{_MATH_ACCENTS[marks[0]]}{{{_MATH[base]}}}$"
    if len(marks) == 1 and base.isascii() and base.isalpha() and marks[0] in _TEXT_ACCENTS:
        return f"\\{_TEXT_ACCENTS[marks[0]]}{{{base}}}"
    plain = unicodedata.normalize("NFKC", unit)
    return escaped(plain) if plain != unit else "".join(rf"\missing{{{ord(character):04X}}}" for character in unit)
