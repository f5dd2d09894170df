"""Long inputs within the stated limits end by a count of work. benchmarks/limits.py times more of them."""

import pytest

import derive
from derive.prover import decide, prove
from derive.prover.allowance import Allowance


def chain(step, length=30):
    return ["a_0 \\in \\R", *(f"a_{{{k + 1}}} = " + step.replace("#", f"a_{{{k}}}") for k in range(length))]


def identity(order):
    return "[" + "; ".join(", ".join(str(int(i == j)) for j in range(order)) for i in range(order)) + "]"


def test_a_chain_of_squares_under_a_derivative_is_refused_as_too_long():
    with pytest.raises(derive.InputError, match="100,000 parts"):
        derive.prove(r"\frac{d}{d a_0} a_{30} = 0", chain("# # - #"))


@pytest.mark.parametrize(
    ("claim", "given"),
    [("a_{30} >= 0", chain("# #")), (rf"\det{identity(60)} = 1", [])],
    ids=["squares", "determinant"],
)
def test_work_ends_at_the_budget(claim, given):
    assert "within the search limit" in derive.prove(claim, given).reason


def test_the_links_of_a_chain_share_one_allowance(monkeypatch):
    claim = " = ".join(f"(A + {k}B)^2 - (A + {k}B)(A + {k}B)" for k in range(40))
    assert derive.prove(claim).verdict == "proved"
    monkeypatch.setattr(prove, "FOR_A_CLAIM", 5000)
    assert "used up" in derive.prove(claim).reason


def test_too_many_open_doubts_are_refused_and_not_left_untried():
    side = " + ".join(rf"\log a_{{{k}}}/b" for k in range(30))
    with pytest.raises(derive.InputError, match="too many places"):
        derive.prove(f"{side} = {side}")


def test_a_search_is_charged_whether_or_not_it_has_lemmas():
    (lemma,) = derive.prove("A + B = B + A", ["A, B: n x n"]).proofs
    claim, left = derive.prove("(AB)^{-1} = B^{-1} A^{-1}", ["A, B: n x n"]).statement, []
    for lemmas in ([], [lemma.theorem]):
        allowance = Allowance(10**6)
        assert decide.decide(claim, (), lemmas, allowance=allowance).verdict == "proved"
        left.append(allowance.left)
    assert left[0] == left[1]


@pytest.mark.parametrize("factor", ["I_{#+1}", "A_#"])
def test_a_long_product_of_sizes_is_refused(factor):
    side = " ⊗ ".join(factor.replace("#", letter) for letter in "abcdfghlmnpqrs")
    with pytest.raises(derive.InputError, match="8 factors"):
        derive.prove(f"{side} = {side}")
