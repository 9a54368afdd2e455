"""Run Eyeline from its checkout: `python run.py demo`, `python run.py test`, or any other of its commands.

Where Eyeline is not installed, this first installs the checkout into `.venv`. It needs the standard library alone.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
OWN_PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
VERSION = (ROOT / ".python-version").read_text().strip()
NEEDED = ["aiohttp", "av", "click", "cv2", "numba", "onnxruntime", "pydantic"]
NEEDED_BY_TESTS = ["hypothesis", "playwright", "pytest"]
PROBE = """
import importlib.util as util, pathlib, sys
here = pathlib.Path(util.find_spec("eyeline.app").origin).resolve().parents[1] == pathlib.Path(sys.argv[1])
sys.exit(not (here and all(map(util.find_spec, sys.argv[2:]))))
"""


def is_ready(python: str, modules: list[str]) -> bool:
    """Whether that Python runs this checkout, and has those modules."""
    probe = [python, "-P", "-c", PROBE, str(ROOT), *modules]
    return Path(python).exists() and subprocess.call(probe, stderr=subprocess.DEVNULL) == 0


def supported_python() -> list[str]:
    """The command that starts the Python of `.python-version`, for which every library has a build."""
    check = ["-c", f"import sys; sys.exit(not sys.version.startswith('{VERSION}.'))"]
    for python in ([sys.executable], [f"python{VERSION}"], ["py", f"-{VERSION}"]):
        if shutil.which(python[0]) and subprocess.run([*python, *check], cwd=ROOT, capture_output=True).returncode == 0:
            return python
    sys.exit(
        f"Eyeline and its libraries need Python {VERSION}, and this is {sys.version.split()[0]}. Install {VERSION} "
        f"beside it, from python.org or with `uv python install {VERSION}`, and run this command again."
    )


def ready_python(*, testing: bool) -> str:
    modules = NEEDED + NEEDED_BY_TESTS * testing
    for python in (sys.executable, str(OWN_PYTHON)):
        if is_ready(python, modules):
            return python
    extras = "[test,pymaxflow]" if shutil.which("c++") else "[test]"  # PyMaxflow is built from its source.
    steps = [] if is_ready(str(OWN_PYTHON), []) else [[*supported_python(), "-m", "venv", str(ENVIRONMENT)]]
    steps.append(
        [str(OWN_PYTHON), "-m", "pip", "install", "-q", "--disable-pip-version-check", "-e", "." + extras * testing]
    )
    print(f"Installing Eyeline into {ENVIRONMENT}. This happens once, and takes a minute or two.", file=sys.stderr)
    for step in steps:
        if subprocess.call(step, cwd=ROOT, stdout=sys.stderr):
            sys.exit(f"The installation failed at `{' '.join(step)}`; the lines above say why.")
    return str(OWN_PYTHON)


def main() -> None:
    arguments = sys.argv[1:] or ["--help"]
    testing = arguments[0] == "test"
    command = [
        ready_python(testing=testing),
        "-P",
        "-m",
        *(["pytest", *arguments[1:]] if testing else ["eyeline.app", *arguments]),
    ]
    if testing:
        os.chdir(ROOT)
    if os.name == "nt":  # There, exec would return to the shell at once.
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)


if __name__ == "__main__":
    main()
