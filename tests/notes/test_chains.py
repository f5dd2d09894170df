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
        (r"a = b. (\#eq:first-one)", ["a=b"]),
        (
            r"a = \frac1n{\textstyle\sum_{i=1}^n} b_i + {\displaystyle\prod}_j c_j",
            [r"a=\frac1n\sum_{i=1}^nb_i+\prod_jc_j"],
        ),
        (r"a = {\textstyle\sum_i b_i} c^{+}", [r"a={\sum_ib_i}c^{+}"]),
        (r"a = \underbrace{b}_\text{first} + c", ["a={b}+c"]),
        (r"a = b^\textcolor{red}{-1}", ["a=b^{-1}"]),
        (r"a = b^- \\ c = d^+ \\ e = f", ["a=b^-", "c=d^+", "e=f"]),
        (r"a = b \;\; c = d \ \ \ e = f\;g", ["a=b", "c=d", "e=fg"]),
        (r"a ={}& b \\[\jot] &{}+ c \\* &{=} d", ["a=b+c=d"]),
        (r"a = \left( b \right. \\ \left. + c \right)", [r"a=\left(b+c\right)"]),
        (r"a = f(b + & c)", ["a=f(b+c)"]),
        (r"a = b,\ s.t.\ c = d \quad where \; e = f o r", ["a=b", "c=d", "e=for"]),
        (r"a = b \quad \Big| \cdot c \\ d = e \,\big|\, \text{expand}", ["a=b", "d=e"]),
        (r"a = b \;\; (c + d)", ["a=b(c+d)"]),
        (r"y | X, b \sim N(Xb, S)", ["y|X,b~N(Xb,S)"]),
        (r"a = b \quad |c|", ["a=b|c|"]),
        (r"a = b \qquad \left(c \ne 0\right)", ["a=b"]),
        (r"a = b \quad \text{(as } c = f(d)) \\ = e", ["a=b=e", "c=f(d)"]),
        (r"a = \left\{ t = b \right\} = c = [\text{by parts}] = d", ["a=c=d"]),
        (r"a = \{ t : t = b \} = c", [r"a=\{t:t=b\}=c"]),
        (r"a \overset{+C}{=} b \overset{(c)}{=} c \stackrel{d}{=} d \xlongequal{\text{def}} e", ["a∝b=c≈d:=e"]),
        (r"a \not= b \xrightarrow{c = 0} d = e", ["a≠b", "d=e"]),
        (r"\begin{empheq}[box=\fbox]{align} a &= b \end{empheq}", ["a=b"]),
        (r"\begin{aligned}[t] a &= b \end{aligned}", ["a=b"]),
        (r"\begin{aligned} [a, b] &= c \end{aligned}", ["[a,b]=c"]),
        (r"a &= \alert<2>{b} \pause \\ \onslide<3->{&= c} \uncover<4->{\\ &= \color<5>{red} d}", ["a=b=c=d"]),
        (r"a = \only<1>{?}\only<2-3>{b}\only<3->{+c} + \alt<1>{d}{e}", ["a=b+c+e"]),
        (r"a = \only<+>{b}\only<+>{c}", ["a=c"]),
    ],
)
def test_cuts_a_formula_into_chains(text, expected):
    assert cut(text) == expected


def test_keeps_the_words_and_arrows_between_chains():
    _, second, third = chains(tokenize(r"a = b \quad \text{where } c = d \\ \implies e = f"))
    assert (second.words, third.joint) == ("where", "arrow")
