"""The client is packaged by itself and with Referee, and its pages tell the truth."""

import os
import re
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

import referee_client
from tests.cli.manual import blocks, run_shell

ROOT = Path(__file__).parents[2]
CLIENT = ROOT / "clients/python"


def build(project, target, folder):
    pytest.importorskip("hatchling")
    command = [sys.executable, "-m", "hatchling", "build", "--target", target, "--directory", folder]
    subprocess.run(command, cwd=project, check=True, capture_output=True)
    [built] = folder.iterdir()
    return built


@pytest.mark.slow
def test_by_itself_the_client_installs_with_the_generated_code_and_without_the_engine(tmp_path):
    sdist = build(CLIENT, "sdist", tmp_path / "sdist")
    with tarfile.open(sdist) as archive:
        archive.extractall(tmp_path, filter="data")
    wheels = [
        zipfile.ZipFile(build(project, "wheel", tmp_path / name))
        for name, project in (("direct", CLIENT), ("from-sdist", tmp_path / sdist.name.removesuffix(".tar.gz")))
    ]
    assert wheels[0].namelist() == wheels[1].namelist()
    wheels[0].extractall(tmp_path / "site")
    # With -S the checkout, which is installed by a .pth file, is out of reach.
    path = os.pathsep.join([str(tmp_path / "site"), str(Path(pytest.__file__).parents[1])])
    script = "import sys, referee_client; print(*(name for name in sys.modules if name.startswith('referee.')))"
    found = subprocess.run(
        [sys.executable, "-S", "-P", "-c", script], env={"PYTHONPATH": path}, check=True, capture_output=True, text=True
    )
    assert {name.split(".")[1] for name in found.stdout.split()} == {"v1"}


@pytest.mark.slow
def test_referees_own_wheel_holds_the_client(tmp_path):
    names = zipfile.ZipFile(build(ROOT, "wheel", tmp_path)).namelist()
    ours = {f"referee_client/{file.name}" for file in (CLIENT / "referee_client").iterdir() if file.is_file()}
    assert {name for name in names if "referee_client" in name} == ours


@pytest.mark.slow
def test_the_first_bot_page_runs_as_written(tmp_path):
    page = ROOT / "docs/first-bot-python.md"
    names = re.findall(r"Save\s+this\s+as\s+`(.+?)`", page.read_text("utf-8"))
    for name, code in zip(names, blocks(page, "python"), strict=True):
        (tmp_path / name).write_text(code)
    told = run_shell(blocks(page, "sh"), tmp_path)
    assert "forfeit" not in told.replace("Forfeits", "").replace("forfeits or aborts", "")
    assert told.count("to the same result") == 3 and "follow_suit" in told


@pytest.mark.slow
def test_the_readme_bot_plays_and_the_readme_names_the_whole_surface(tmp_path):
    readme = CLIENT / "README.md"
    (tmp_path / "bot.py").write_text(blocks(readme, "python")[0])
    assert "Result(winners=" in run_shell(["referee play kuhn_poker --seats bot.py,random"], tmp_path)
    named = set(re.findall(r"\w+", readme.read_text("utf-8")))
    assert set(referee_client.__all__) - named == set()
