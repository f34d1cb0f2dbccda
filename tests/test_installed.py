"""The wheel, installed outside the checkout, does the main job with real models and no server."""

import json
import os
import shutil
import site
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import jiwer
import pytest

from examples.make_podcast import make_podcast
from tests.support.commands import BIN, without_server

ROOT = Path(__file__).parents[1]
FOLDERS = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["package-dir"]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    # From a copy, because setuptools would pack whatever an earlier build left in build/.
    source = tmp_path_factory.mktemp("source")
    for folder in FOLDERS.values():
        shutil.copytree(
            ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    subprocess.run(
        [BIN / "uv", "--system-certs", "build", "--quiet", "--wheel"], cwd=source, check=True
    )
    return next(source.glob("dist/*.whl"))


def test_the_wheel_holds_every_module_and_template(wheel):
    expected = {
        f"{package.replace('.', '/')}/{file.relative_to(ROOT / folder)}"
        for package, folder in FOLDERS.items()
        for file in (ROOT / folder).rglob("[!.]*")
        if file.is_file() and file.suffix != ".pyc"
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if name.startswith("earmark/")} == expected


@pytest.mark.models
def test_the_installed_wheel_finds_the_example_podcasts_ad(wheel, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    python = tmp_path / "env/bin/python"
    subprocess.run(
        [BIN / "uv", "pip", "install", "-q", "--no-deps", "-p", python, wheel], check=True
    )
    # The dependencies are borrowed. A .pth file's folders are not searched for more .pth files,
    # so the editable install stays out of reach.
    [packages] = tmp_path.glob("env/lib/*/site-packages")
    (packages / "dependencies.pth").write_text(os.linesep.join(site.getsitepackages()))
    turns = make_podcast(tmp_path / "podcast.flac")

    arguments = "build podcast.flac --license CC0 --out release"
    line = [tmp_path / "env/bin/earmark", *arguments.split()]
    done = subprocess.run(line, cwd=tmp_path, env=without_server(), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert not any(noise in done.stderr for noise in ("Traceback", "Warning", "INFO"))

    [ads] = json.loads((tmp_path / "release/blab/advertisement_localization.json").read_text())
    [found] = ads["groundtruth"]["ads_segment"]
    [true] = [turn.span for turn in turns if turn.is_ad]
    assert (found["start"], found["end"]) == pytest.approx((true.start_s, true.end_s), abs=0.5)
    [words] = json.loads((tmp_path / "release/blab/word_localization.json").read_text())
    plain = jiwer.Compose([jiwer.ToLowerCase(), jiwer.RemovePunctuation()])
    heard = plain(" ".join(word["word"] for word in words["groundtruth"]))
    assert jiwer.wer(plain(" ".join(turn.text for turn in turns)), heard) < 0.1
