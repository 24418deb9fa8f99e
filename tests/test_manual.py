"""Every example in the README, the docs and examples/ runs."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

from fitrank.cli.main import app, invoke
from fitrank.config import load_config
from fitrank.models import families

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = sorted((ROOT / "examples").glob("*.*"))
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# A configuration that starts with a comment naming a file is saved under that name.
NAMED = re.compile(r"# (\S+\.yaml)\n")


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("MPLBACKEND", "agg")


def name(path):
    return path.name


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_a_pages_examples_run_in_order(page):
    namespace = {"__name__": "__main__"}
    for language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        elif language == "yaml":
            file = Path(found[1] if (found := NAMED.match(code)) else "fragment.yaml")
            file.write_text(code, encoding="utf-8")
            missing = (("data", "path"), ("data", "target"))
            assert not [p for p in load_config(file).problems if p.key_path not in missing]
        elif language in ("sh", "console"):
            for line in code.replace("\\\n", " ").splitlines():
                words = shlex.split(line.removeprefix("$ "), comments=True)
                if words[:1] == ["fitrank"]:
                    assert invoke(words[1 : words.index(">") if ">" in words else None]) in (
                        0,
                        4,
                    ), line


@pytest.mark.parametrize("example", EXAMPLES, ids=name)
def test_an_example_runs(example, capsys):
    if example.suffix == ".py":
        runpy.run_path(str(example), run_name="__main__")
    else:
        assert invoke(["run", str(example)]) == 0
    assert capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert not [target for target in targets if not (page.parent / target).exists()]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert not [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme]


def test_the_references_cover_every_command_option_and_model():
    from typer.main import get_command

    manual = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    commands = get_command(app).commands
    options = {
        o for command in commands.values() for p in command.params for o in p.opts if "--" in o
    }
    assert not [
        word for word in (*(f"fitrank {c}" for c in commands), *options) if word not in manual
    ]
    manual = (ROOT / "docs/models.md").read_text(encoding="utf-8")
    built_in = [name for name, family in families.FAMILIES.items() if family.grids]
    assert not [name for name in built_in if f"`{name}`" not in manual]
