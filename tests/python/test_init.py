"""Where `init` puts its workflow, and what it writes there."""

import json
import re
from pathlib import Path

import pytest


def value_of(key, workflow):
    return re.search(rf"^ *{key}: (.*)$", Path(workflow).read_text(), re.MULTILINE)[1]


@pytest.mark.parametrize(("start", "folder"), [(".", "gates/rope"), ("gates", "rope/")])
def test_in_a_subfolder_the_workflow_goes_to_the_top(command, monkeypatch, start, folder):
    top = Path.cwd()
    for each in (".git", "gates"):
        Path(each).mkdir()
    monkeypatch.chdir(start)
    assert command("init", "python", folder).returncode == 0
    (workflow,) = top.rglob("*.yml")
    assert workflow == top / ".github/workflows/ropecheck-gates-rope.yml"
    assert value_of("working-directory", workflow) == '"gates/rope"'


def test_outside_a_repository_the_folder_is_taken_for_the_top_of_one(command):
    assert "no git repository yet" in command("init", "c", "gate").stdout
    assert value_of("working-directory", "gate/.github/workflows/ropecheck.yml") == '"."'


def test_the_place_of_the_package_stays_text(command):
    assert command("init", "c", "--from", "${{ secrets.KEY }}").returncode == 2
    assert list(Path().iterdir()) == []
    place = 'ropecheck @ https://example.com/"a"\n#@RUNNER@.whl'
    assert command("init", "c", "--from", place).returncode == 0
    assert json.loads(value_of("ROPECHECK_SOURCE", ".github/workflows/ropecheck.yml")) == place
