import ast
import re
import tomllib

from support import ROOT

ORDER = ["app", "session", "pipeline", "capture", "calibration", "config"]


def test_imports_run_one_way():
    for rank, folder in enumerate(ORDER):
        for path in (ROOT / folder).rglob("*.py"):
            depth = len(path.relative_to(ROOT).parts)
            for node in ast.walk(ast.parse(path.read_text("utf-8"))):
                if isinstance(node, ast.ImportFrom) and node.level == depth:
                    assert (node.module or node.names[0].name).split(".")[0] in ORDER[rank:], path


def test_every_package_is_installed():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]["packages"]
    found = [path.parent.relative_to(ROOT).parts for folder in ORDER for path in (ROOT / folder).rglob("__init__.py")]
    assert sorted(listed) == sorted(".".join(("eyeline", *parts)) for parts in found)


def test_the_manuals_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles], page.name
