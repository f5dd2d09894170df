"""The shell's conventions, and that status 1 is only ever a verdict."""

import json
import os
import runpy
import subprocess
import sys
from contextlib import suppress
from importlib.metadata import version
from inspect import signature
from pathlib import Path

import pytest

import derive

TRUE, FALSE = "(AB)' = B'A'", "(A + B)' = A' - B'"
POSIX = pytest.mark.skipif(os.name != "posix", reason="needs the pipes and terminals of POSIX")


def process(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **environment):
    inherited = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    line = [sys.executable, "-m", "derive", *arguments]
    return subprocess.run(line, stdout=stdout, stderr=stderr, env=inherited | environment, check=False)


@pytest.mark.parametrize(
    ("arguments", "status", "shows"),
    [(["prove", TRUE], 0, "✓"), (["prove", "λ = ("], 2, "λ"), (["code", "ols", "--textbook"], 0, "‖y − Xw‖²")],
)
def test_output_is_utf8_in_any_locale(arguments, status, shows):
    run = process(*arguments, PYTHONIOENCODING="cp1252")
    assert (run.returncode, shows in (run.stdout + run.stderr).decode()) == (status, True)


@POSIX
@pytest.mark.parametrize("arguments", [["prove", FALSE], ["--help"], ["prove", "-h"]])
def test_a_closed_pipe_ends_quietly(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        run = process(*arguments, stdout=pipe)
    assert (run.returncode, run.stderr) == (141, b"")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no device that is always full")
def test_a_full_disk_is_an_error_and_no_verdict():
    with open("/dev/full", "wb") as full:
        run = process("prove", FALSE, stdout=full)
        assert (run.returncode, run.stderr) == (2, b"error: No space left on device\n")
        assert process("prove", "--no-such-option", stderr=full).returncode == 2


@POSIX
def test_output_that_is_cut_short_is_an_error_even_if_unbuffered(tmp_path):
    line = ["sh", "-c", 'ulimit -f 1; exec "$0" -B -u -m derive code ols >solver.py', sys.executable]
    run = subprocess.run(line, cwd=tmp_path, capture_output=True, check=False)
    assert (run.returncode, run.stderr) == (2, b"error: File too large\n")


@pytest.mark.parametrize(
    "error", [KeyError("lost"), MemoryError(), RecursionError(), EOFError(), GeneratorExit()], ids=repr
)
def test_a_failure_of_the_program_is_no_verdict(command, monkeypatch, error):
    def fail(*_):
        raise error

    monkeypatch.setitem(vars(derive), "prove", fail)
    status, text = command("prove", TRUE)
    assert (status, text.startswith("error: "), text.count("\n")) == (2, True, 1)


@POSIX
@pytest.mark.parametrize(("value", "is_coloured"), [("", True), ("1", False)])
def test_no_color_keeps_a_terminal_plain(value, is_coloured):
    screen, terminal = os.openpty()
    process("prove", TRUE, stdout=terminal, stderr=terminal, NO_COLOR=value, TERM="xterm")
    os.close(terminal)
    shown = b""
    with open(screen, "rb", buffering=0) as file, suppress(OSError):  # Linux raises at the end.
        while chunk := file.read(4096):
            shown += chunk
    assert (b"proved" in shown, b"\x1b" in shown) == (True, is_coloured)


def test_version_and_short_help(command):
    assert command("--version") == (0, f"derive {version('matrix-derive')}\n")
    for words in (["-h"], ["solve", "-h"], ["prove", TRUE, "-h"]):
        status, text = command(*words)
        assert (status, text.startswith("Usage: derive")) == (0, True)


@pytest.mark.parametrize("claim", ["-x = -x", "-omega = -omega", "-h = -h", "--x = x", "-(-A)=A", "-v=-v"])
def test_a_claim_may_begin_with_a_minus_sign(command, claim):
    assert command("prove", claim)[0] == 0
    assert command("prove", "--json", "--", claim)[0] == 0


def test_an_objective_may_begin_like_an_option(command):
    status, _ = command("solve", "-omega^2 + 2 a omega", "--for", "omega", "--maximize", "-osolver.py")
    assert (status, runpy.run_path("solver.py")["solve"](3.0)) == (0, 3.0)


def test_a_file_may_begin_with_a_minus_sign(command):
    Path("-a.md").write_text(f"$${FALSE}$$")
    Path("--json").write_text(f"$${FALSE}$$")
    assert command("check", "-a.md", "-v")[1].startswith("-a.md:1: refuted")
    Path("-notes").write_text(f"$${FALSE}$$")
    assert "2 refuted" in command("check", "-a.md", "-notes")[1]
    assert command("check", "--", "--json")[1].startswith("--json:1: refuted")
    assert command("code", "ols", "--textbook", "-o", "-s.py") == (0, "wrote -s.py\n")
    assert Path("-s.py").is_file()


@pytest.mark.parametrize("words", [["prove", TRUE, "-x"], ["prove", TRUE, "--jsn"], ["code", "ols", "-o"]])
def test_a_mistyped_option_is_still_refused(command, words):
    status, text = command(*words)
    assert (status, words[-1] in text, list(Path().iterdir())) == (2, True, [])


@pytest.mark.parametrize("given", ["lambda > 0", "X: n x p; y: n; lambda > 0"])
def test_solve_shows_the_signature_that_it_wrote(command, given):
    words = ["solve", "||y - Xw||^2 + lambda ||w||^2", "--for", "w", "--given", given, "-o", "solver.py"]
    _, text = command(*words)
    written = f"solve({', '.join(signature(runpy.run_path('solver.py')['solve']).parameters)})"
    assert text.endswith(f"wrote solver.py\n  {written}\n")
    assert json.loads(command(*words, "--json")[1])["signature"] == written
