"""Changes what a sensor's driver finds in its own process."""

import os
from pathlib import Path


def before_the_driver(monkeypatch, folder, code):
    """Run `code` at the start of every Python process from now on. It can import the modules of this folder."""
    (folder / "hook").mkdir()
    (folder / "hook/sitecustomize.py").write_text(code)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(str, (folder / "hook", Path(__file__).parent))))


def failing_import(monkeypatch, folder, module, error):
    """Make the driver's import of `module` raise `error`, which is source code."""
    (folder / f"{module}.py").write_text(f"raise {error}")
    monkeypatch.syspath_prepend(folder)
