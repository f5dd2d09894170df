"""Regenerate numeric/solvers in a checkout."""

from pathlib import Path

import numeric.solvers
from derive.library._shipping import shipped_sources

for name, source in shipped_sources().items():
    path = Path(numeric.solvers.__file__).with_name(name)
    if not path.exists() or path.read_text(encoding="utf-8") != source:
        path.write_text(source, encoding="utf-8")
        print(f"wrote {path}")
