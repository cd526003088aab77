"""Commands that share a folder, are killed, or fill the disk."""

import errno
import json
import signal
import tempfile
from pathlib import Path

import pytest

import stratfed
from stratfed import atomic
from stratfed.cli.terminal import Terminal
from stratfed.report.folder import ResultFolder
from stratfed.studies.sweep.table import Tabulator
from tests.helpers import game_of, invoke

SMALL = [f"--set={key}" for key in ("data.homes=2", "data.slots=2", "data.synthetic_days=40")]
AXES = [{"key": "seed", "values": [0, 1]}, {"slot": 0, "values": [0, 1]}]
SWEEP = ["sweep", "default", "--set=sweep.axes=[{key='seed',values=[0,1]},{slot=0,values=[0,1]}]"]
OTHERS = [
    ["solve"],
    ["run"],
    ["defend"],
    ["paper"],
    ["plan"],
    ["inspect", "scenarios/default.toml"],
]


@pytest.fixture(autouse=True)
def in_the_checkout(monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[1])


def refusal(command, out):
    return invoke(*command, *SMALL, "--out", out, status=2).stderr


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def interrupt(*arguments):
    raise KeyboardInterrupt


def test_a_sweeps_folder_is_its_own_while_it_runs_and_until_it_ends(tmp_path, monkeypatch):
    def meanwhile(*arguments):
        for command in [SWEEP, *OTHERS]:
            assert "in use by a running command" in refusal(command, tmp_path)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Tabulator, "parquet", meanwhile)
        invoke(*SWEEP, *SMALL, "--out", tmp_path, status=130)
    for command in OTHERS:
        assert "unfinished `sweep`" in refusal(command, tmp_path)
    with pytest.raises(stratfed.InputError, match="unfinished `sweep`"):
        stratfed.sweep(game_of(data__slots=2), AXES).save(tmp_path)
    assert files_in(tmp_path) == ["sweep.json"]

    (tmp_path / "result.json").write_text(json.dumps({"format": 1, "equilibria": []}))
    assert "is not this sweep's" in refusal(SWEEP, tmp_path)


def test_any_commands_folder_is_its_own_while_it_runs(tmp_path):
    with ResultFolder(tmp_path, "solve"):
        for command in [SWEEP, *OTHERS]:
            assert "in use by a running command" in refusal(command, tmp_path)
    assert not list(tmp_path.iterdir())


def test_two_commands_of_one_second_get_a_folder_each(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("stratfed.report.folder.time.strftime", lambda layout: "-now")
    first = ResultFolder(None, "solve")
    second = ResultFolder(None, "solve")
    with first, second:
        assert [first.path.name, second.path.name] == ["solve-now", "solve-now-2"]
    assert not list(tmp_path.iterdir())


def test_an_unfinished_defends_folder_is_its_own(tmp_path, monkeypatch):
    defend = "defend", "--set=defend.game=paper", "--set=defend.remedies=['median']"
    monkeypatch.setattr("stratfed.engines.defend.adapt", interrupt)
    for _ in range(2):
        invoke(*defend, *SMALL, "--out", tmp_path, status=130)
    for command in SWEEP, ["solve"]:
        assert "unfinished `defend`" in refusal(command, tmp_path)


@pytest.mark.parametrize("study", ["sweep", "defend"])
def test_python_keeps_no_part_on_disk_for_a_kill_to_leave(study, monkeypatch):
    game = game_of(
        data__slots=2, sweep__axes=AXES, defend__game="paper", defend__remedies=["median"]
    )
    monkeypatch.setattr("stratfed.engines.defend.adapt", lambda *arguments: b"[]")
    with tempfile.TemporaryDirectory(dir="/tmp") as short_path:
        monkeypatch.setattr(tempfile, "tempdir", short_path)

        def after_a_part(words):
            assert not list(Path(short_path).iterdir())
            raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            getattr(stratfed, study)(game, progress=after_a_part)


@pytest.mark.parametrize(
    ("before", "after"),
    [(signal.SIG_DFL, signal.default_int_handler), (signal.SIG_IGN, signal.SIG_IGN)],
)
def test_a_hang_up_cleans_up_as_ctrl_c_does_unless_under_nohup(before, after):
    usual = signal.signal(signal.SIGHUP, before)
    try:
        with Terminal():
            assert signal.getsignal(signal.SIGHUP) == after
    finally:
        signal.signal(signal.SIGHUP, usual)


def test_a_full_disk_leaves_no_draft_and_the_sweep_resumes(tmp_path, monkeypatch):
    publish = atomic.publish
    chunks = ["chunks/000000000-000000002.parquet", "chunks/000000002-000000004.parquet"]
    for too_large, kept in (chunks[1], chunks[:1]), ("table.parquet", chunks):

        def until_full(draft, path, too_large=too_large):
            if path == tmp_path / too_large:
                raise OSError(errno.ENOSPC, "No space left on device")
            publish(draft, path)

        monkeypatch.setattr(atomic, "publish", until_full)
        error = invoke(*SWEEP, *SMALL, "--out", tmp_path, status=1).stderr
        assert f"{tmp_path}: no room left" in error
        assert "it resumes" in error
        assert files_in(tmp_path) == [*kept, "sweep.json"]
        # What a killed command leaves, now and in 0.1.0.
        (tmp_path / f"{atomic.DRAFT}1-table.parquet").touch()
        (tmp_path / "chunks" / ".table").touch()
