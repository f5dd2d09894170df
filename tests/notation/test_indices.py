"""How conditions, places and dots print, and what is refused of them."""

import pytest

import derive
from derive.notation import latex, parse, read, unicode

GIVEN = ["x: n", "A: n x n", "Z: n x p", "y: n"]
PRINTED = [
    (r"\sum_{j \ne i} x_j = 0", "∑_{j=1, i ≠ j}^{n} xⱼ = 0"),
    (r"\sum_{i < j} A_{ij} = 0", "∑ᵢ ∑_{j=i+1}^{n} Aᵢⱼ = 0"),
    (r"\sum_{j=r+1}^n x_j = \sum_{j=1}^r x_j", "∑_{j=r+1}^{n} xⱼ = ∑_{j=1}^{r} xⱼ"),
    (r"\prod_{j < i} x_j = 1", "∏_{j=1}^{i−1} xⱼ = 1"),
    (r"1/(x_i - x_j) > 0 \text{ for } i < j", "1/(xᵢ − xⱼ) > 0, i < j"),
    (r"A_{ij} A \ne 0 \quad (i \ne j)", "AᵢⱼA ≠ 0, i ≠ j"),
    (r"x_1 + x_{n-1} = A_{1n}", "x₁ + xₙ₋₁ = A₁ₙ"),
    (r"A_{ij} + 1[i = j] = \mathbb{1}\{i \le j\}", "Aᵢⱼ + δᵢⱼ = 𝟏[i ≤ j]"),
    (r"\max(x_1, \dots, x_n) = \min_i |x_i|", "maxᵢ xᵢ = minᵢ |xᵢ|"),
    (r"I + A + \dots + A^{k-1} = 0", "∑_{i=1}^{k} Aⁱ⁻¹ = 0"),
    (r"Z_{(i)}^T y_{(i)} = 0", "Z₍ᵢ₎ᵀy₍ᵢ₎ = 0"),
    ("A upper triangular", "A = triu(A)"),
]


@pytest.mark.parametrize(("written", "shown"), PRINTED)
def test_it_prints_in_a_form_that_reads_back(written, shown):
    reading = read([written], GIVEN)
    ((claim,),) = reading.items
    assert unicode(claim) == shown
    for text in (shown, latex(claim)):
        assert read([text], scope=reading.scope).items == [(claim,)]


@pytest.mark.parametrize(
    ("claim", "given", "move"),
    [
        ("x_j = 0", r"x_i = 0, i \ne j", "k ∈ ℕ"),
        ("x_i = 0", r"i \ne j", "in one string"),
        (r"Z_{ij} = 0, i < j", "x: n", "same values"),
        (r"\sum_{i=1}^m A_{ii} = 0", "x: n", "give m ≤ n"),
        (r"\operatorname{rank} Z_{(i)} = p", "x: n", r"write \sum_{j \ne i}"),
        (r"\sum_i B_i = 0", "B_i: n x n", "two or three"),
        (r"\max_i x_i + y_i = 0", "x: n", "put brackets"),
        ("A triangular", "x: n", "upper triangular or lower"),
    ],
)
def test_a_refusal_says_what_to_write(claim, given, move):
    with pytest.raises(derive.InputError) as refusal:
        read([claim], [*GIVEN, given])
    assert move in refusal.value.message


def test_a_chain_with_dots_gives_no_links_to_take_apart():
    with pytest.raises(derive.InputError, match="whole claim or given"):
        parse(r"x_1 \ge \dots \ge x_n")


def test_a_given_bound_on_an_unknown_is_refused_as_it_was_written():
    with pytest.raises(derive.InputError, match=r"^w ≥ 0 restricts"):
        derive.minimize(r"\|y - Xw\|^2", "w", given=[r"w \geq 0"])
