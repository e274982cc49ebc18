import json
import shutil
import signal
import subprocess
import sys
import warnings
from concurrent.futures import BrokenExecutor
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
import pytest

from splinestudy._output import RECORD
from splinestudy.cli import PAPERS, main
from splinestudy.plots import montoya as plots
from splinestudy.studies import montoya, runner

# Written by version 0.1.0, with `reproduce yanagihara --replicates 2 --no-figures`.
RELEASED = Path(__file__).parent / "reference" / "run-0.1.0"


def reproduce(out, *more):
    return main(["reproduce", "montoya", "--out", str(out), "--replicates", "4", *more])


@pytest.mark.parametrize("paper", PAPERS)
def test_tables_alone_load_no_slow_library(tmp_path, paper):
    command = [sys.executable, "-X", "importtime", "-m", "splinestudy", "reproduce", paper]
    command += ["--out", tmp_path, "--replicates", "2", "--no-figures"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "pandas" in imports
    # Yanagihara and Ohtaki's tables include paired tests, which need statsmodels.
    for slow in ["matplotlib"] + ["statsmodels", "scipy.stats"] * (paper == "montoya"):
        assert f" {slow}" not in imports
    assert len(pd.read_csv(tmp_path / "summary.csv")) > 0
    record = json.loads((tmp_path / RECORD).read_text())
    assert (record["paper"], record["seed"], record["replicates"]) == (paper, 0, 2)


def test_the_summary_depends_on_the_seed_and_not_on_the_jobs(tmp_path):
    def summary(*more):
        assert reproduce(tmp_path, "--no-figures", *more) == 0
        return (tmp_path / "summary.csv").read_bytes()

    assert summary("--seed", "1") != summary() == summary("--jobs", "2")
    written = pd.read_csv(tmp_path / "summary.csv")
    assert written["sed"].tolist() == pytest.approx(montoya.summary(montoya.run(0, 4))["sed"])
    assert list(pd.read_csv(tmp_path / "table-1-sed-g1.csv"))[:3] == ["method", "n", "source"]


def test_figures_are_written_and_do_not_outlive_their_run(tmp_path, monkeypatch):
    monkeypatch.setattr(plots, "figures", lambda rows, seed, jobs: [("picture", plt.figure())])
    assert reproduce(tmp_path) == 0
    assert (tmp_path / "picture.png").read_bytes().startswith(b"\x89PNG")
    assert reproduce(tmp_path, "--no-figures") == 0
    assert not (tmp_path / "picture.png").exists()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_the_last_one(tmp_path, monkeypatch, capsys, stop):
    reproduce(tmp_path, "--no-figures")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    monkeypatch.setattr(plots, "figures", lambda rows, seed, jobs: signal.raise_signal(stop))
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job has none
    try:
        assert reproduce(tmp_path, "--seed", "1") == 130
    finally:
        signal.signal(signal.SIGINT, previous)
    assert "interrupted" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("stop", "status", "message"),
    [
        (KeyboardInterrupt, 130, "interrupted"),
        (BrokenExecutor, 1, "a worker died"),
        (MemoryError, 1, "out of memory"),
    ],
)
@pytest.mark.parametrize("finished", [0, 1])
def test_part_of_a_study_writes_nothing(
    tmp_path, monkeypatch, capsys, stop, status, message, finished
):
    calls, fit = iter(range(99)), runner._fit

    def stopping(*task):
        if next(calls) == finished:
            raise stop
        return fit(*task)

    monkeypatch.setattr(runner, "_fit", stopping)
    with warnings.catch_warnings(action="ignore"):
        assert reproduce(tmp_path, "--no-figures") == status
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_folder_of_the_first_release_is_replaced_by_its_own_paper(tmp_path):
    out = shutil.copytree(RELEASED, tmp_path / "out")
    (out / "notes.txt").write_text("mine")
    command = ["reproduce", "yanagihara", "--out", str(out), "--replicates", "3", "--no-figures"]
    assert main(command) == 0
    assert set(pd.read_csv(out / "summary.csv")["fits"]) == {3}
    assert (out / "notes.txt").read_text() == "mine"


def test_another_papers_folder_is_refused_before_the_study(tmp_path, monkeypatch, capsys):
    out = shutil.copytree(RELEASED, tmp_path / "out")
    before = {path: path.read_bytes() for path in out.iterdir()}
    monkeypatch.delattr(montoya, "run")
    assert reproduce(out) == 1
    assert "holds the results of yanagihara" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in out.iterdir()} == before


@pytest.mark.parametrize(
    "bad",
    [
        ("--seed", "-1"),
        ("--seed", "1.5"),
        ("--replicates", "0"),
        ("--replicates", str(10**30)),
        ("--jobs", "0"),
        ("--out", ""),
    ],
)
def test_a_bad_argument_is_named(tmp_path, capsys, bad):
    with pytest.raises(SystemExit, match="2"):
        reproduce(tmp_path / "out", *bad)
    assert f"argument {bad[0]}: " in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("out", ["summary.csv/inside", "."])
def test_an_unusable_folder_fails_before_the_study(tmp_path, monkeypatch, capsys, out):
    (tmp_path / "summary.csv").write_text("mine")
    monkeypatch.delattr(montoya, "run")
    assert reproduce(tmp_path / out) == 1
    assert "summary.csv" in capsys.readouterr().err
    assert (tmp_path / "summary.csv").read_text() == "mine"
