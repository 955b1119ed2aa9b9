"""`snapshot`, archives as input, and what `watch` shows, on generated captures."""

import io
import json
import os
import pty
import shutil
import subprocess
import tarfile
import time
from pathlib import Path

import pytest

ALERTS = Path(__file__).resolve().parents[2] / "examples" / "prometheus" / "alerts.yml"


@pytest.fixture
def generate(build_dir, tmp_path):
    def run(fault):
        command = [build_dir / "bin" / "generate-job", "-o", tmp_path / "job", "--rings", "--fault", fault]
        subprocess.run(command, check=True, capture_output=True)
        return tmp_path / "job"

    return run


@pytest.fixture
def tool(build_dir):
    return build_dir / "bin" / "hccl-diag"


@pytest.mark.parametrize("command, fault", [("hang", "killed"), ("hang", "other-count"), ("slow", "straggler"),
                                            ("summary", "straggler")])
def test_an_analysis_of_snapshots_equals_that_of_the_originals(hccl_diag, tool, generate, tmp_path, command, fault):
    job = generate(fault)
    other = tmp_path / "other"
    other.mkdir()
    for path in job.glob("rank[4-7]-*"):
        shutil.move(path, other)
    hccl_diag("snapshot", job, "-o", tmp_path / "a.tar.gz")
    (tmp_path / "b").write_bytes(subprocess.check_output([tool, "snapshot", other, "-o", "-"]))
    (tmp_path / "both").write_bytes((tmp_path / "a.tar.gz").read_bytes() + (tmp_path / "b").read_bytes())
    expected = hccl_diag(command, job, other, "--json", status=None)
    for inputs in (["a.tar.gz", "b"], ["job", "b"], ["both"]):
        done = hccl_diag(command, *inputs, "--json", status=expected.returncode, cwd=tmp_path)
        assert (json.loads(done.stdout), done.stderr) == (json.loads(expected.stdout), "")


def test_no_name_or_link_in_an_archive_touches_the_disk(hccl_diag, generate, tmp_path):
    job = generate("straggler")
    (tmp_path / "place").mkdir()
    with tarfile.open(tmp_path / "place" / "odd.tar", "w") as archive:
        for kind, name in [(tarfile.SYMTYPE, "link"), (tarfile.LNKTYPE, "hard.capture"), (tarfile.FIFOTYPE, "f.ring")]:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = kind, str(tmp_path)
            archive.addfile(member)
        for path, prefix in zip(sorted(job.iterdir()), ["../", f"{tmp_path}/", "link/", "a/../../\n中/"] * 2):
            member = tarfile.TarInfo(prefix + path.name)
            member.size = path.stat().st_size
            archive.addfile(member, io.BytesIO(path.read_bytes()))
    before = sorted(tmp_path.rglob("*"))
    done = hccl_diag("summary", "odd.tar", "--json", cwd=tmp_path / "place")
    assert (len(json.loads(done.stdout)["ranks"]), done.stderr) == (8, "")
    assert sorted(tmp_path.rglob("*")) == before


def test_an_archive_that_is_cut_short_is_named_and_read_as_far_as_it_goes(hccl_diag, generate, tmp_path):
    archive = tmp_path / "cut.tar.gz"
    hccl_diag("snapshot", generate("straggler"), "-o", archive)
    os.truncate(archive, archive.stat().st_size * 3 // 4)
    done = hccl_diag("summary", archive, "--json")
    assert "cut.tar.gz: the archive is damaged or cut short" in done.stderr
    assert 7 in json.loads(done.stdout)["missing_ranks"]


@pytest.mark.parametrize("arguments, message", [
    ("snapshot empty -o out", "empty: holds no capture"), ("snapshot job -o /dev/full", "No space left"),
    ("snapshot job -o out --last soon", "--last"), ("watch absent", "absent: cannot open"),
    ("watch job --stall 0", "--stall"), ("watch job --prometheus empty", "empty"),
    ("ctl empty off", "empty: holds no capture"), ("ctl job on", "off, ops or tasks"),
    ("ctl job off --for 0", "--for")])
def test_bad_input_is_named_and_leaves_nothing(hccl_diag, generate, tmp_path, arguments, message):
    generate("stalled")
    (tmp_path / "empty").mkdir()
    before = sorted(tmp_path.rglob("*"))
    assert message in hccl_diag(*arguments.split(), status=2, cwd=tmp_path, timeout=60).stderr
    assert sorted(tmp_path.rglob("*")) == before


def test_on_a_terminal_watch_draws_a_table_with_the_culprit_first(tool, generate):
    ours, its = pty.openpty()
    with subprocess.Popen([tool, "watch", generate("stalled,rank=5")], stdout=its) as process:
        os.close(its)
        screen = b""
        while b"\x1b[J" not in screen:
            screen += os.read(ours, 4096)
        process.terminate()
    os.close(ours)
    rows = [line.split() for line in screen.decode().partition("Last call")[2].splitlines()[1:9]]
    assert rows[0][:4] == ["5", "node0", "idle,", "blamed"]
    assert sorted(row[0] for row in rows) == list("01234567")


@pytest.fixture
def metrics(tool, generate, tmp_path):
    path = tmp_path / "job.prom"
    job = generate("frozen,rank=5").rename(tmp_path / 'a "job"\\')
    with subprocess.Popen([tool, "watch", job, "--prometheus", path], stdout=subprocess.DEVNULL) as process:
        while not path.exists() and process.poll() is None:
            time.sleep(0.05)
        process.terminate()
    return path.read_text()


def test_the_example_alerts_use_only_metrics_that_watch_writes(metrics):
    words = ALERTS.read_text().translate(str.maketrans("({[", "   ")).split()
    used = {word for word in words if word.startswith("hccl_diag_")}
    assert len(used) > 5 and all(f"\n{name}{{" in metrics for name in used)


@pytest.mark.skipif(not shutil.which("promtool"), reason="needs promtool, from Debian's prometheus package")
def test_promtool_accepts_the_metrics_and_the_alerts(metrics):
    subprocess.run(["promtool", "check", "metrics"], input=metrics, text=True, check=True)
    subprocess.run(["promtool", "check", "rules", ALERTS], check=True)
