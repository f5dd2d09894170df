"""The examples in the README and docs/ run as shown, and their links lead somewhere."""

import inspect
import re
import shlex
import shutil
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import get_origin

import pytest
from markdown_it import MarkdownIt

from derive.codegen.inline import routine_homes

ROOT = Path(__file__).parents[1]
PAGES = pytest.mark.parametrize(
    "page", [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)


def fences(page):
    tokens = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    return [(token.info, token.content) for token in tokens if token.type == "fence"]


def is_shown(printed, shown):
    """A line `...` stands for any lines. Prose wraps to the terminal's width, so spacing is not compared."""
    parts = [re.escape(" ".join(part.split())) for part in re.split(r"(?m)^\s*\.\.\.$", shown)]
    return re.fullmatch(".*".join(parts), " ".join(printed.split()))


@PAGES
def test_the_examples_run_as_shown(page, command):
    shutil.copytree(ROOT / "examples", "examples")
    names = {}
    for language, text in fences(page):
        if language == "python":
            if "import jax" in text:
                pytest.importorskip("jax", reason="jax is missing; `make frameworks` installs it")
            exec(compile(text, page.name, "exec"), names)
        for session in re.split(r"(?m)^\$ ", text)[1:] if language == "console" else []:
            line, _, shown = session.partition("\n")
            line, _, status = line.partition("  # exit ")
            program, *arguments = shlex.split(line)
            found, printed = command(*arguments)
            assert (program, found) == ("derive", int(status or 0)), printed
            assert is_shown(printed, shown), f"$ {line}\n{printed}"


@PAGES
def test_links_and_named_files_exist(page):
    text = page.read_text(encoding="utf-8")
    links = [page.parent / link for link in re.findall(r"\]\((?!https?:)([^)#\s]+)[^)]*\)", text)]
    named = [ROOT / name for name in re.findall(r"`((?:derive|numeric|tests|examples|benchmarks)/[\w/.]*)`", text)]
    assert [path for path in (*links, *named) if not path.exists()] == []


def test_each_routine_that_takes_a_callback_is_listed_with_it():
    rows = (ROOT / "docs" / "derivations.md").read_text(encoding="utf-8").splitlines()
    callbacks = [
        (name, parameter.name)
        for name, home in routine_homes().items()
        if home.count(".") == 2 and inspect.isfunction(routine := getattr(import_module(home), name))
        for parameter in inspect.signature(routine).parameters.values()
        if parameter.kind is parameter.KEYWORD_ONLY and get_origin(parameter.annotation) is Callable
    ]
    assert len(callbacks) >= 7
    for name, callback in callbacks:
        assert any(row.startswith(f"| `{name}`") and f"`{callback}(" in row for row in rows), (name, callback)


def test_the_script_in_the_manual_is_the_example():
    script = (ROOT / "examples" / "anchored_ridge.py").read_text(encoding="utf-8")
    assert ("python", script) in fences(ROOT / "docs" / "derivations.md")


def test_the_code_in_the_readme_is_what_is_generated():
    (excerpt,) = [text for language, text in fences(ROOT / "README.md") if language == "py"]
    assert is_shown((ROOT / "numeric" / "solvers" / "ridge.py").read_text(encoding="utf-8"), f"...\n{excerpt}...")
