import pytest


def sampled(cases, every):
    """Parameters of which `make test` runs one in every so many, and `make sweeps` the others."""
    return [pytest.param(case, marks=[pytest.mark.sweep] if k % every else []) for k, case in enumerate(cases)]
