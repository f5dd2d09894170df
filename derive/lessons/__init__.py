"""Lessons: the proof beside the code, as HTML, Markdown, LaTeX or a notebook. See docs/lessons.md."""
