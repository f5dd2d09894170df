"""From a checked derivation to a lesson, section by section."""

from derive.audit import check_module
from derive.lessons import evidence
from derive.lessons.example import worked_example
from derive.lessons.glossary import glossary
from derive.lessons.model import Block, Call, Lesson, Section
from derive.lessons.plots import accuracy_plots, teaching_plots
from derive.lessons.programs import Programs
from derive.lessons.proof import proof
from derive.lessons.slips import slips
from derive.notation import unicode
from derive.report.passages import setting
from derive.script import Derivation


def compose(name: str, derivation: Derivation) -> Lesson:
    programs = Programs(derivation)
    example = worked_example(derivation, programs)
    call = next((block for block in example.blocks if isinstance(block, Call)), None)
    tests, failures = _tests(derivation, programs)
    differences: list[Block] = [*programs.differences(), *accuracy_plots(derivation, programs)]
    sections = [
        Section("problem", "The problem", setting(derivation.account)),
        Section(
            "proof",
            "The proof and the code" if programs.lines else "The proof",
            [proof(derivation, programs.listings(call))],
        ),
        Section("routines", "What the code calls", glossary(programs.lines)),
        Section("example", "A worked example", example.blocks),
        Section("picture", "In a picture", teaching_plots(derivation, programs)),
        Section("slip", "A common slip", slips(derivation)),
        Section(
            "forms",
            "Why the forms differ" if programs.textbook_lines or programs.portable_lines else "Formula and routine",
            differences,
        ),
        Section("tests", "What the tests found", tests),
    ]
    failures += [] if example.agrees else [("refuted", "the code does not reproduce the worked example")]
    about = derivation.about or _outline(derivation)
    return Lesson(name, derivation.title, about, tuple(s for s in sections if s.blocks), tuple(failures))


def _outline(derivation: Derivation) -> str:
    """For a script that has no prose of its own."""
    if (problem := derivation.problem) is None:
        return f"We show that {derivation.steps[-1].statement}."
    unknowns = " and ".join(map(unicode, problem.unknowns))
    size = "small" if problem.sense == "min" else "large"
    aim = f"We look for the {unknowns} for which {unicode(problem.objective)} is as {size} as it can be"
    aim += ", within the constraints." if problem.constraints else "."
    if not any(step.role == "optimal" for step in derivation.steps):
        return aim
    if (steps := problem.iteration) and steps.kinked:
        return f"{aim} Conditions on multipliers take the place of a zero gradient, and we show that they suffice."
    return f"{aim} Setting the gradient to zero gives the candidates, and we then show that no other point does better."


def _tests(derivation: Derivation, programs: Programs) -> tuple[list[Block], list[tuple[str, str]]]:
    if not programs.lines:
        return evidence.of_steps(derivation)
    reports = check_module(derivation, programs.production)
    return evidence.of_reports(reports, derivation), [(r.verdict, r.summary) for r in reports if not r.passed]
