"""Routines from many files share one standalone module, and so one namespace."""

import pytest

from derive.codegen import inline


@pytest.fixture
def package(tmp_path, monkeypatch):
    """Puts these files, given by their paths without .py, in the place of numeric/routines."""

    def make(sources):
        for name, source in sources.items():
            path = tmp_path / f"{name}.py"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(source, encoding="utf-8")

    monkeypatch.setattr(inline, "files", lambda _: tmp_path)
    inline._index.cache_clear()
    yield make
    inline._index.cache_clear()


def test_routines_are_found_in_folders_and_follow_what_they_need(package):
    package(
        {
            "a": "from numeric.routines.deep.er.b import TWO\nFOUR = 2 * TWO",
            "deep/__init__": '"""A folder."""',
            "deep/er/b": "TWO = 2",
            "deep/unused": "THREE = 3",
        }
    )
    assert list(inline.reached(["FOUR"])) == ["TWO", "FOUR"]
    assert inline.routine_homes()["THREE"] == "numeric.routines.deep.unused"


@pytest.mark.parametrize(
    ("first", "second", "name"),
    [
        ("def f(): ...", "def f(): ...", "f"),
        ("class f: ...", "g, f = 1, 2", "f"),
        ("f = 1\nf: int = 2", "", "f"),
        ("from math import sqrt", "from numpy import sqrt", "sqrt"),
        ("from math import sqrt", "def sqrt(): ...", "sqrt"),
        ("def sqrt(): ...", "from math import sqrt", "sqrt"),
        ("import numpy as xp", "import scipy as xp", "xp"),
        ("def partial(): ...", "", "partial"),
    ],
)
def test_a_name_with_two_meanings_is_refused(package, first, second, name):
    package({"a": first, "b": second})
    with pytest.raises(ImportError, match=f"^{name} means one thing in .* and another in numeric.routines.[ab]"):
        inline.routine_homes()


def test_a_repeated_import_and_a_local_name_are_no_clash(package):
    package({name: f"from math import sqrt\n{name} = [sqrt(k) for k in (1, 4)]" for name in "ab"})
    assert set(inline.routine_homes()) == {"a", "b"}
    assert inline.imports_of(["sqrt"]) == {("math", "sqrt", "")}


@pytest.mark.parametrize(
    "line",
    [
        "from numeric.routines.b import f as g",
        "from numeric.routines import b",
        "import numeric.routines.b",
        "from .b import f",
    ],
)
def test_an_import_that_a_standalone_module_would_lose_is_refused(package, line):
    package({"a": line, "b": "def f(): ..."})
    with pytest.raises(ImportError, match="by its own name"):
        inline.routine_homes()


def test_a_standalone_module_carries_no_declaration(package):
    lines = [
        "from functools import cache",
        "from numeric.promises import Promise, declares",
        "# Why.",
        "@declares(\n    Promise(scans=True)\n)",
        "@cache",
        "def f(): ...",
    ]
    package({"a": "\n".join(lines)})
    assert inline.reached(["f"]) == {"f": ("numeric.routines.a", "# Why.\n@cache\ndef f(): ...", ("cache",))}
