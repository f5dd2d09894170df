import pytest


def sampled(cases, every):
    """Parameters of which `make test` runs one in every so many, and `make slow-tests` the others."""
    return [pytest.param(case, marks=[pytest.mark.slow] if k % every else []) for k, case in enumerate(cases)]
