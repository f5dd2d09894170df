import importlib.util
import shutil
from pathlib import Path

import pytest

from derive.lessons.book import build

FORMATS = ("html", "md", "tex", "ipynb")
# A closed form with a path, an iteration, a user's own problem, and identities with no code.
ENTRIES = ("ridge", "lars")
SCRIPTS = Path(__file__).with_name("scripts")


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """One book in every format, which no test changes."""
    folder = tmp_path_factory.mktemp("site")
    book = build([*ENTRIES, *map(str, sorted(SCRIPTS.glob("*.py")))], folder, FORMATS)
    assert [lesson.failures for lesson in book.lessons if lesson.failures] == []
    return folder


@pytest.fixture(scope="session")
def markup():
    """The text that scripts/markup.py puts wherever a user can put text."""
    return (SCRIPTS / "markup.txt").read_text(encoding="utf-8").strip()


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("no browser: install chromium to test the HTML lessons")
    # Tests are imported by path, so a helper beside them is too.
    spec = importlib.util.spec_from_file_location("browser", Path(__file__).with_name("browser.py"))
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    opened = module.Browser(program, tmp_path_factory.mktemp("profile"))
    yield opened
    opened.close()
