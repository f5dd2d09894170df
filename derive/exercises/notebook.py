"""The exercise notebook. It holds the questions alone: the answers are derived again when it runs."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from derive import library
from derive.codegen.files import STAMP, check_replaceable
from derive.exercises.prompts import introduction, prompt, title
from derive.exercises.questions import questions
from derive.report.markdown import JUPYTER, escaped
from derive.script import Derivation
from derive.terms import InputError

_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
_HOW = r"""Run the next cell first. Then type each answer between its quotes, and run its cell to have it marked.

- Write LaTeX, such as `\frac{1}{2} (A^\top B)^{-1} \|v\|^2`, or plain text, such as `1/2 (A'B)^-1 ||v||^2`.
  Part several equations with a semicolon.
- Or give SymPy in place of the quotes. `s = exercises.symbols(1)` has the symbols of exercise 1.
- Any equivalent form is right. $\mathrm{answer}_1$ stands for the answer to exercise 1."""
_SCRIPT = "\n- The next cell needs the script that it names. If this notebook has been moved, mend the path there."


def notebooks(targets: Sequence[str], folder: Path) -> list[tuple[Path, bytes]]:
    """One for each derivation, named after its lesson. None would replace someone's work."""
    scripts = {library.path_of(target).resolve(): target for target in targets}
    lessons = {script.stem.casefold() for script in map(library.path_of, scripts.values())}
    files = [(folder / name, content) for target in scripts.values() for name, content in _of_script(target, folder)]
    for path, _ in files:
        if path.stem.casefold() in lessons:
            raise InputError(f"a lesson and exercises would both be called {path.stem}; rename a script")
        check_replaceable(path)
    return files


def _of_script(target: str, folder: Path) -> Iterator[tuple[str, bytes]]:
    path, derivations = library.path_of(target), library.load_all(target)
    source = Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix() if target.endswith(".py") else path.stem
    for variable, derivation in derivations.items():
        is_alone = len(derivations) == 1
        name = path.stem if is_alone else path.stem + "-" + re.sub(r"\W", "_", variable)
        yield f"{name}-exercises.ipynb", _notebook(derivation, [source] if is_alone else [source, variable])


def _notebook(derivation: Derivation, arguments: Sequence[str]) -> bytes:
    asked = questions(derivation)
    if not asked:
        raise InputError(f"{derivation.title} has no proved step that works a formula out, so it has no exercises")
    digests = " ".join(question.digest for question in asked)
    opening = f"Exercises({', '.join(map(repr, arguments))}, printed={digests!r})"
    cells = [
        new_markdown_cell(f"# {escaped(derivation.title)}: exercises\n\n{JUPYTER.prose(introduction(derivation))}"),
        new_markdown_cell(_HOW + _SCRIPT * arguments[0].endswith(".py")),
        new_code_cell(f"from derive import Exercises\n\nexercises = {opening}"),
    ]
    for place, question in enumerate(asked):
        heading = ": ".join(filter(None, [f"Exercise {question.number}", escaped(title(question))]))
        cells.append(new_markdown_cell(f"## {heading}\n\n{JUPYTER.prose(prompt(question, asked[:place], derivation))}"))
        cells.append(new_code_cell(f'exercises.check({question.number}, r"")'))
    for place, cell in enumerate(cells):
        cell.id = f"cell-{place}"  # in place of a random one, so that a rebuild changes nothing
    metadata = {"kernelspec": _KERNEL, "language_info": {"name": "python"}, "matrix_derive": STAMP}
    return (nbformat.writes(new_notebook(cells=cells, metadata=metadata)) + "\n").encode()
