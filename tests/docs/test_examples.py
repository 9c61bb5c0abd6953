"""The examples in the README and under docs/.

A block fenced as `sh tested` or `python tested` is run. A page's blocks run in order, in a folder that holds
only what `modsense demo` saves, and its Python blocks share their names. Lines that begin with `pip ` are
skipped. In any other `sh` block, each modsense command must at least parse.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from itertools import takewhile
from pathlib import Path

import numpy as np
import pytest
from typer.main import get_command
from typer.testing import CliRunner

import modsense
from modsense.cli.main import app
from modsense.models.card import Card
from modsense.modulations import FAMILY_OF
from modsense.workflows.demo import run_demo

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
COMMANDS = get_command(app).commands


def blocks_of(page):
    """(language, whether it is to be run, code)"""
    return re.findall(r"^```(\w*)( tested)?\n(.*?)^```$", page.read_text("utf-8"), re.M | re.S)


def run_shell(code):
    script = re.sub(r"^pip .*", "", code, flags=re.M)
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    subprocess.run(["bash", "-euo", "pipefail", "-c", script], env=os.environ | {"PATH": path}, check=True)


def parse_calls(code):
    """Check the options of each modsense command without running it, and return the commands' names."""
    names = []
    for line in code.replace("\\\n", " ").splitlines():
        if call := re.search(r"(?:^|[|&;] )modsense (\w.*)", line):
            words = shlex.split(call[1], comments=True)
            name, *arguments = takewhile(lambda word: word[0] not in "|<>&", words)
            if "--help" not in arguments:
                COMMANDS[name].make_context(name, arguments)
            names.append(name)
    return names


@pytest.fixture(scope="module")
def demo_folder(tmp_path_factory):
    return run_demo(tmp_path_factory.mktemp("demo"), seed=0).recording.parent


@pytest.fixture
def _beside_the_demo(demo_folder, tmp_path, monkeypatch):
    shutil.copytree(demo_folder, tmp_path / "modsense-demo")
    monkeypatch.chdir(tmp_path)


@pytest.mark.usefixtures("_beside_the_demo")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_of_a_page_work(page):
    names = {"__name__": "__main__"}
    for language, is_run, code in blocks_of(page):
        assert not is_run or language in ("sh", "python")
        if language == "sh":
            (run_shell if is_run else parse_calls)(code)
        elif language == "python":
            program = compile(code, page.name, "exec")
            if is_run:
                exec(program, names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_of_a_page_lead_to_files(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)[^)]*\)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("name", COMMANDS)
def test_the_help_of_a_command_has_an_example_that_parses(name):
    shown = CliRunner().invoke(app, [name, "--help"], env={"COLUMNS": "200"}).output
    assert f"Example: modsense {name}" in re.sub(r"\x1b\[[\d;]*m", "", shown)
    assert name in parse_calls(COMMANDS[name].help.partition("Example: ")[2])


@pytest.mark.usefixtures("_beside_the_demo")
def test_a_model_runs_with_numpy_and_onnx_runtime_alone(Air):
    (_, _, copy), (_, _, program), *_ = (
        block for block in blocks_of(ROOT / "docs/deployment.md") if block[1]
    )
    run_shell(copy)
    air = Air(60_000)
    np.save("fsk.npy", air.add(air.fsk(60_000, 40, 2.0), offset=0.2, power_db=15).iq)
    blocked = "import sys; sys.modules.update(dict.fromkeys(['modsense', 'scipy', 'torch', 'onnx']))"
    ours = "frames = cut_frames(np.load('fsk.npy'), 0.2, 0.09); np.savez('out', frames, predict(frames))"
    subprocess.run([sys.executable, "-c", f"{blocked}\n{program}\n{ours}"], check=True)

    frames, probabilities = np.load("out.npz").values()
    model = modsense.load_model()
    np.testing.assert_allclose(probabilities, model.predict(frames), atol=1e-3)
    assert FAMILY_OF[model.labels[probabilities.mean(axis=0).argmax()]] == "fsk"


def test_every_key_of_the_card_is_documented():
    page = (ROOT / "docs/deployment.md").read_text("utf-8")
    assert [key for key in Card.model_fields if f"`{key}`" not in page] == []
