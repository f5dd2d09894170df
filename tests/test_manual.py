"""The examples in the README and docs/ run as shown, and their links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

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


def test_the_script_in_the_manual_is_the_example():
    script = (ROOT / "examples" / "anchored_ridge.py").read_text(encoding="utf-8")
    assert ("python", script) in fences(ROOT / "docs" / "derivations.md")


def test_the_code_in_the_readme_is_what_is_generated():
    (excerpt,) = [text for language, text in fences(ROOT / "README.md") if language == "py"]
    assert is_shown((ROOT / "numeric" / "solvers" / "ridge.py").read_text(encoding="utf-8"), f"...\n{excerpt}...")
