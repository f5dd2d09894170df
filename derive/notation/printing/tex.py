"""LaTeX that needs only amsmath and amssymb. It reads back as the same term, and no name can break out of it."""

import re
from collections.abc import Sequence
from itertools import pairwise

from derive.notation.names import ACCENTS, GREEK, SQUARED, Name
from derive.notation.parsing.spellings import INFIXES
from derive.notation.printing.layout import Printer
from derive.notation.printing.levels import Level, Piece
from derive.terms import Statement, Term

_SIGNS = {
    "T": r"\top",
    "≠": r"\neq",
    "≥": r"\geq",
    "≤": r"\leq",
    "≻": r"\succ",
    "⪰": r"\succeq",
    "≺": r"\prec",
    "⪯": r"\preceq",
    "~": r"\sim",
    "×": r" \times ",
    **{sign: f"\\{written.commands.split()[0]}" for sign, written in INFIXES.items()},
    "′": "'",
    ", ": r", \quad ",
    "∞": r"\infty",
    "∑": r"\sum",
    "∏": r"\prod",
    "∫": r"\int",
    "d": r"\, \mathrm{d} ",
    "|": r"\mid",
    "‖": r"\,\|\,",
    **{
        words: f"\\text{{ {words} }}"
        for words in ("is random", "is independent of", "has independent entries", "are independent")
    },
    "∇": r"\nabla",
    "ones": r"\mathbf{1}",
    "unit": r"\mathbf{e}",
    "at": r" \Big|",
    "s.t.": r"\quad \text{subject to} \quad",
}
_WORDS = {"E": r"\mathbb{E}", "N": r"\mathcal{N}", "argmin": r"\arg\min", "argmax": r"\arg\max"}
_WORDS |= {word: f"\\{word}" for word in ("det", "log", "exp", "min", "max")}
_BRACKETS = {"‖‖": (r"\lVert ", r" \rVert"), "||": (r"\lvert ", r" \rvert")}
_TALL = re.compile(r"\\(frac|sum|prod|begin)")
_LETTERS = {character: name for name, character in GREEK.items()}


def latex(formula: Term | Statement) -> str:
    return _Latex(formula).show()


def latex_name(name: str) -> str:
    if name.endswith(SQUARED):
        root = latex_name(name.removesuffix(SQUARED))
        return (f"{{{root}}}" if "^" in root else root) + "^{2}"
    letter, marks, labels, _ = Name.of(name.rstrip("′") or name)
    shown = _letters(letter)
    for mark in marks:
        shown = f"\\{mark}{{{shown}}}" if mark in ACCENTS else shown
    for place, label in enumerate(labels):
        shown = (f"{{{shown}}}" if place else shown) + f"_{{{_label(label)}}}"
    primes = marks.count("prime") + len(name) - len(name.rstrip("′") or name)
    raised = r"\ast" * marks.count("star") + r"\prime" * primes + "-" * ("minus" in marks) + "+" * ("plus" in marks)
    return shown + (f"^{{{raised}}}" if raised else "")


def _letters(word: str) -> str:
    word = _LETTERS.get(word, word)
    if word in GREEK:
        return f"\\{word}"
    if re.fullmatch("[A-Za-z]", word):
        return word
    if re.fullmatch("[A-Za-z0-9]+", word):
        return f"\\mathrm{{{word}}}"
    return f"\\text{{{re.sub('[^A-Za-z0-9 +,.-]', lambda found: f'(U+{ord(found[0]):04X})', word)}}}"


def _label(label: str) -> str:
    if label == "ast":
        return r"\ast"
    is_plain = re.fullmatch("[-+,:|()A-Za-z0-9]+", label) and not re.search("[A-Za-z]{3}", label) and label not in GREEK
    return label.replace("|", r" \mid ") if is_plain else _letters(label)


def latex_halves(statement: Statement) -> tuple[str, str]:
    return _Latex(statement).halves(statement)


class _Latex(Printer):
    def sign(self, text: str) -> str:
        return _SIGNS.get(text, text)

    def name(self, name: str) -> str:
        return latex_name(name)

    def word(self, word: str) -> str:
        return _WORDS.get(word, f"\\mathrm{{{word}}}")

    def enclose(self, text: str, brackets: str = "()") -> str:
        opener, closer = _BRACKETS.get(brackets, (brackets[0], brackets[1]))
        if _TALL.search(text):
            return f"\\left{opener.strip()} {text} \\right{closer.strip()}"
        return opener + text + closer

    def below(self, text: str) -> str:
        return f"_{{{text}}}"

    def above(self, text: str) -> str:
        return f"^{{{text}}}"

    def join(self, factors: Sequence[str]) -> str:
        text = factors[0]
        for before, factor in pairwise(factors):
            is_mixed_number = before[-1].isdigit() and factor.startswith(r"\frac")
            if factor[0].isdigit() or before == "1" or is_mixed_number:
                text += r" \cdot"
            elif factor.startswith(r"\mathrm") or re.match(r"\\mathrm\{\w+\}$", before):
                text += r" \,"
            text += f" {factor}"
        return text

    def quotient(self, numerator: Piece, denominator: Piece) -> Piece:
        return Piece(f"\\frac{{{numerator.text}}}{{{denominator.text}}}", Level.SCRIPTED)

    def root(self, radicand: Piece) -> Piece:
        return Piece(f"\\sqrt{{{radicand.text}}}", Level.SCRIPTED)

    def matrix(self, rows: list[list[str]]) -> str:
        body = r" \\ ".join(" & ".join(row) for row in rows)
        return f"\\begin{{bmatrix}} {body} \\end{{bmatrix}}"

    def cases(self, rows: list[tuple[str, str]], otherwise: str) -> str:
        body = "".join(rf"{value} & \text{{if }} {condition} \\ " for value, condition in rows)
        return rf"\begin{{cases}} {body}{otherwise} & \text{{otherwise}} \end{{cases}}"

    def partial(self, variable: Piece) -> str:
        return f"\\frac{{\\partial}}{{\\partial {variable.text}}}"

    def limits(self, index: str, length: str, is_implied: bool) -> str:
        return f"_{{{index}=1}}^{{{length}}}"
