import pytest

from derive.notes.documents.tokens import tokenize
from derive.notes.equations.chains import chains


def cut(text):
    """Each chain with its spaces removed."""
    return [
        "".join(
            member + sign for member, sign in zip(chain.texts, [*(s.text for s in chain.signs), ""], strict=True)
        ).replace(" ", "")
        for chain in chains(tokenize(text))
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"\begin{align} a &= b \\[4pt] &= c. \end{align}", ["a=b=c"]),
        (r"\begin{eqnarray*} a &=& b \\ c &=& d \end{eqnarray*}", ["a=b", "c=d"]),
        (r"\begin{equation}\label{x}\begin{split} a = &b \\ &- c \\ = &d \end{split}\end{equation}", ["a=b-c=d"]),
        (r"a &= b + \\ & c \\ -d &= e", ["a=b+c", "-d=e"]),
        (r"a &= (b \\ & c) = d", ["a=(bc)=d"]),
        (r"a = \\ = b", ["a=b"]),
        (r"a \\ &= b", ["a=b"]),
        (r"\begin{array}{rcl} a &=& b \\ &=& c \end{array}", ["a=b=c"]),
        (r"a &= b & c &= d", ["a=b", "c=d"]),
        (r"a = f(b, c), \; d = e \qquad g = h", ["a=f(b,c)", "d=e", "g=h"]),
        (r"a = 0 \quad\Rightarrow\quad b = c", ["a=0", "b=c"]),
        (r"a &= b && \text{since } A = B \\ &= c", ["a=b=c", "A=B"]),
        (r"a = b \quad (3)", ["a=b"]),
        (r"\boxed{a = \underbrace{b}_{=0} + \color{red} c} \tag{1} \nonumber", ["a={b}+c"]),
        (r"a \overset{\eqref{x}}{=} b \stackrel{\text{def}}{=} c \overset{!}{=} 0", ["a=b:=c≟0"]),
        (r"\text{RSS} = \sum_{i=1}^n x_\text{new}", [r"\text{RSS}=\sum_{i=1}^nx_\text{new}"]),
        (r"a = \begin{bmatrix} b \\ c \end{bmatrix}", [r"a=\begin{bmatrix}b\\c\end{bmatrix}"]),
        (r"a &amp;= b\_i", ["a=b_i"]),
    ],
)
def test_cuts_a_formula_into_chains(text, expected):
    assert cut(text) == expected


def test_keeps_the_words_and_arrows_between_chains():
    _, second, third = chains(tokenize(r"a = b \quad \text{where } c = d \\ \implies e = f"))
    assert (second.words, third.joint) == ("where", "arrow")
