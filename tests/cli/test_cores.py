"""Work that is shared among the cores gives what one core gives."""

import json
import os
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from derive import cores

pytestmark = pytest.mark.skipif(cores.core_count() < 2, reason="it takes two cores")

SCRIPT = """import os, derive
open({name!r}, "w").write(str(os.getpid()))
d = derive.Derivation({name!r}, given=["A: n x n", "B: n x n"])
d.step({claim!r}, "Why not.")
"""


def on_one_core_too(command, monkeypatch, *arguments):
    shared = command(*arguments)
    monkeypatch.setattr(cores, "core_count", lambda: 1)
    assert command(*arguments) == shared
    return shared


def test_scripts_run_in_other_processes_and_are_shown_in_order(command, monkeypatch):
    for name, claim in {"a": "(AB)' = B'A'", "b": "AB = BA", "c": "tr(AB) = tr(BA)" + " " * 999}.items():
        Path(f"{name}.py").write_text(SCRIPT.format(name=name, claim=claim))
    status, printed = command("run", "a.py", "b.py", "c.py", "--json")
    assert (status, [result["verdict"] for result in json.loads(printed)]) == (1, ["proved", "refuted", "proved"])
    assert str(os.getpid()) not in {Path(name).read_text() for name in "abc"}
    assert on_one_core_too(command, monkeypatch, "run", "a.py", "b.py", "c.py")[1].endswith("1 of 3 failed: b.py\n")


def test_an_error_in_a_worker_names_its_line(command):
    Path("a.py").write_text("\n1 / 0")
    assert command("run", "a.py", "ols") == (2, "error: a.py:2: ZeroDivisionError: division by zero\n")


def test_a_folder_with_a_shared_chapter(command, monkeypatch):
    Path("notes").mkdir()
    Path("notes/shared.tex").write_text(r"\[ (AB)^T = A^T B^T \]")
    for name in "ab":
        lines = (rf"\[ (A + B)^T + {k}A^T = {k + 1}A^T + B^T \]" for k in range(2, 42))
        Path(f"notes/{name}.tex").write_text("\\input{shared}\n\n" + "\n\n".join(lines))
    status, printed = on_one_core_too(command, monkeypatch, "check", "notes")
    assert status == 1 and "81 statements in 2 files: 80 proved, 1 refuted" in printed


@pytest.mark.skipif(sys.platform == "win32", reason="it sends signals")
@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_no_worker_outlives_the_command(tmp_path, stop, status):
    for name in "ab":
        (tmp_path / f"{name}.py").write_text("import time\nprint('asleep', flush=True)\ntime.sleep(600)")
    arguments = [sys.executable, "-m", "derive", "run", "a.py", "b.py"]
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # A job in the background ignores it.
    with subprocess.Popen(arguments, cwd=tmp_path, stderr=subprocess.PIPE, text=True, preexec_fn=heed) as process:
        assert "asleep" in process.stderr.readline()
        process.send_signal(stop)
        # The pipe closes only once every process that holds it has ended.
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == status
