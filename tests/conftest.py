import gc
import sys

import pytest

from derive.cli.app import main
from derive.garbage import collect_old_garbage_rarely


def pytest_collection_finish():
    gc.freeze()
    collect_old_garbage_rarely()


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """Runs `derive` in an empty folder, and gives its status and what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["derive", *arguments])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        return stop.value.code, out if "--json" in arguments else out + err

    return run
