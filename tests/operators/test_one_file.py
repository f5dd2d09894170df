"""The manual's example of a new operator works as one added file, in a copy of the package."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_example_in_the_manual_needs_no_other_change(tmp_path):
    shutil.copytree(ROOT / "derive", tmp_path / "derive")
    shutil.copy(Path(__file__).with_name("test_table.py"), tmp_path)
    source = re.search(r"```py\n(.*?)```", (ROOT / "docs" / "operators.md").read_text(encoding="utf-8"), re.DOTALL)[1]
    (tmp_path / "derive" / "operators" / "cayley_transforms.py").write_text(source, encoding="utf-8")

    def run(*arguments):
        environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
        done = subprocess.run([sys.executable, "-m", *arguments], cwd=tmp_path, env=environment, capture_output=True)
        return done.returncode, done.stdout.decode()

    assert re.search(r"\b9 passed", run("pytest", "-q", "-k", "ayley")[1])
    assert run("derive", "prove", "cayley(A)^T cayley(A) = I", "--given", "A^T = -A")[0] == 0
    assert run("derive", "prove", "cayley(A)^T cayley(A) = I")[0] == 1
