"""What differs on Windows, in a slim container, or in a folder with awkward files."""

import errno
import io
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from oddsmith.cli import terminal
from support import ROOT

NOT_THE_LIBRARY = "raise SystemExit('a house rule was imported')\n"


def test_a_pipe_that_windows_has_closed_is_no_error(cli, monkeypatch):
    class Closed(io.StringIO):
        def write(self, _):
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(terminal, "give_up_on_output", lambda: None)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", Closed())
        ran = cli("odds 2d6")
    assert (ran.status, ran.err) == (0, "")


def test_a_folder_that_windows_will_not_open_is_called_a_folder(cli, monkeypatch):
    def denied(*_, **__):
        raise PermissionError(errno.EACCES, "Permission denied")

    cli("--version")
    Path("party.csv").mkdir()
    Path("held.csv").touch()
    opened = Path.open
    monkeypatch.setattr(
        Path, "open", lambda path, *a, **k: (denied if path.suffix == ".csv" else opened)(path, *a, **k)
    )
    assert "it is a folder" in cli("fight party.csv party.csv").err
    assert "it is locked" in cli("fight held.csv held.csv").err


def test_workers_need_neither_psutil_nor_pgrep_and_pass_a_random_py_by(tmp_path):
    (tmp_path / "random.py").write_text(NOT_THE_LIBRARY)
    script = "import sys; sys.modules['psutil'] = None; from oddsmith.cli import main; main()"
    words = "table entaria.check attribute=1..2 --method simulate --trials 100 --jobs 2".split()  # noqa: SIM905
    ran = subprocess.run(
        [sys.executable, "-P", "-c", script, *words],
        cwd=tmp_path,
        env={**os.environ, "PATH": ""},
        capture_output=True,
        text=True,
    )
    assert (ran.returncode, ran.stderr) == (0, "")
    assert "Simulated" in ran.stdout


@pytest.mark.skipif(sys.platform == "win32", reason="stands a shell script in for the environment's Python")
def test_run_py_passes_house_rules_by_that_are_named_like_modules(tmp_path):
    for name in ("run.py", "pyproject.toml", "requirements.lock"):
        shutil.copy(ROOT / name, tmp_path)
    (python := tmp_path / ".venv" / "bin" / "python").parent.mkdir(parents=True)
    python.write_text(f'#!/bin/sh\ncase "$*" in *"-m pip"*) exit 0;; esac\nexec "{sys.executable}" "$@"\n')
    python.chmod(0o755)
    for name in ("random.py", "signal.py"):
        (tmp_path / name).write_text(NOT_THE_LIBRARY)
    ran = subprocess.run(
        [sys.executable, "run.py", "odds", "2d6"], cwd=tmp_path, capture_output=True, text=True
    )
    assert ran.returncode == 0 and "16.67%" in ran.stdout, ran.stderr
