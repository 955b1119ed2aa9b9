"""The package hccl_diag: its analyses, its frames, its report in a notebook, and `step`."""

import datetime
import importlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path("lib/hccl-diag/python")


@pytest.fixture
def package(build_dir, monkeypatch):
    monkeypatch.syspath_prepend(build_dir / PACKAGE)
    return importlib.import_module("hccl_diag")


@pytest.fixture
def with_package(build_dir):
    """The environment of a Python that can import the package."""
    return {**os.environ, "PYTHONPATH": str(build_dir / PACKAGE), "PYTHONDONTWRITEBYTECODE": "1"}


@pytest.fixture(scope="module")
def jobs(generate_job, tmp_path_factory):
    """Generated jobs of four ranks and twelve steps."""
    folder = tmp_path_factory.mktemp("jobs")
    for name, options in {"healthy": [], "slow": ["--fault", "straggler,rank=2,step=4,factor=3"],
                          "hung": ["--fault", "stalled,rank=1,step=6"], "unmarked": ["--no-step-marks"]}.items():
        generate_job(folder / name, "--tensor", 2, "--data", 2, "--pipeline", 1, "--steps", 12, *options)
    return folder


@pytest.mark.parametrize("analysis, names, status", [
    ("slow", ["slow"], 0), ("summary", ["slow"], 0), ("hang", ["hung"], 1), ("diff", ["healthy", "slow"], 1)])
def test_an_analysis_returns_the_commands_json_whatever_the_verdict(package, hccl_diag, jobs, analysis, names, status):
    paths = [jobs / name for name in names]
    assert getattr(package, analysis)(*paths) == json.loads(hccl_diag(analysis, *paths, "--json", status=status).stdout)


def test_a_diff_that_cannot_tell_is_no_error(package, hccl_diag, jobs, data_dir):
    unrelated = data_dir / "capture" / "v1"
    hccl_diag("diff", jobs / "healthy", unrelated, status=2)
    assert package.diff(jobs / "healthy", unrelated)["verdict"] == "unknown"


@pytest.mark.parametrize("options, words", [
    ({"ranks": [0, 2], "attempt": 1, "until": None}, ["--ranks", "0,2", "--attempt", "1"]),
    ({"ranks": range(1, 3)}, ["--ranks", "1-2"]),
    ({"ranks": 0}, ["--ranks", "0"]),
    ({"since": "-0.1s"}, ["--since=-0.1s"]),
    ({"last": datetime.timedelta(milliseconds=100)}, ["--last", "100ms"]),
])
def test_keyword_arguments_are_the_commands_options(package, hccl_diag, jobs, options, words):
    selected = package.summary(jobs / "slow", **options)
    assert selected == json.loads(hccl_diag("summary", jobs / "slow", *words, "--json").stdout)
    assert selected != package.summary(jobs / "slow")


def test_a_datetime_and_an_option_of_two_words_select_a_window(package, hccl_diag, jobs):
    times = package.ops(jobs / "slow")["begin_ns"]
    microseconds = int(times.sort_values().iloc[len(times) // 3]) // 1000
    epoch = datetime.datetime(1970, 1, 1, tzinfo=datetime.timezone.utc)
    moment, text = epoch + datetime.timedelta(microseconds=microseconds), f"@{microseconds}us"
    done = hccl_diag("diff", jobs / "slow", "--since", text, "--baseline-until", text, "--json", status=None)
    assert package.diff(jobs / "slow", since=moment, baseline_until=moment) == json.loads(done.stdout)


@pytest.mark.parametrize("function", ["slow", "hang", "summary", "ops", "steps", "report"])
def test_a_failure_is_an_exception_with_the_commands_message(package, hccl_diag, tmp_path, function):
    with pytest.raises(package.Error, match="absent") as caught:
        getattr(package, function)(tmp_path / "absent")
    assert f"hccl-diag: {caught.value}\n" == hccl_diag("slow", tmp_path / "absent", status=2).stderr


@pytest.mark.parametrize("options, message", [
    ({"lats": "1m"}, "--lats"), ({"last": "soon"}, '"soon" is not a duration'), ({"ranks": []}, "--ranks is empty")])
def test_a_wrong_option_is_named(package, jobs, options, message):
    with pytest.raises(package.Error, match=message):
        package.slow(jobs / "slow", **options)


def test_warnings_reach_pythons_standard_error(package, jobs, tmp_path, capsys):
    job = shutil.copytree(jobs / "slow", tmp_path / "job")
    damaged = min(job.glob("*.capture"))
    content = bytearray(damaged.read_bytes())
    content[len(content) // 2] ^= 0xFF
    damaged.write_bytes(content)
    assert package.summary(job)["ranks"]
    assert damaged.name in capsys.readouterr().err


@pytest.mark.parametrize("name", ["--help", "-", "[a,b]", "hang", "作业 $HOME"])
def test_any_name_is_a_path(package, jobs, tmp_path, monkeypatch, name):
    (tmp_path / name).symlink_to(jobs / "slow")
    monkeypatch.chdir(tmp_path)
    assert [culprit["rank"] for culprit in package.slow(name)["culprits"]] == [2]


def test_ops_keeps_every_nanosecond_in_a_column_with_gaps(package, hccl_diag, jobs, tmp_path, monkeypatch):
    monkeypatch.setattr("hccl_diag._analyses._ROWS_AT_A_TIME", 100)
    frame = package.ops(jobs / "hung")
    hccl_diag("export", jobs / "hung", "--format", "csv", "-o", tmp_path)
    assert frame.to_csv(index=False) == (tmp_path / "ops.csv").read_text()
    assert frame["end_ns"].isna().any() and frame["end_ns"].max() > 2**53 and frame["end_ns"].dtype == "Int64"
    assert len(frame) > 100 and list(frame.index) == list(range(len(frame)))


NAMED_COMMUNICATORS = """
import sys
from hccl_diag_pytorch import library, operators
calls = library.Library()
for name in sys.argv[1:]:
    comm = calls.create_comm(name, 0, [0])
    calls.end_op(comm, calls.begin_op(comm, operators.BARRIER, library.BLOCKING, 0, 0, 0, 0, 0, 0, 0), 0)
"""


@pytest.mark.parametrize("names", [["007", "1e3"], ["NA", "null", "=1+1", "组"]])
def test_names_stay_text(package, hccl_diag, tmp_path, names):
    hccl_diag("record", "-o", tmp_path, "--", sys.executable, "-B", "-c", NAMED_COMMUNICATORS, *names)
    assert list(package.ops(tmp_path)["comm"]) == names


def test_steps_has_a_row_for_each_rank_and_step(package, jobs):
    frame = package.steps(jobs / "slow", ranks=[0, 2])
    assert list(zip(frame["rank"], frame["step"])) == [(rank, step) for rank in (0, 2) for step in range(12)]
    lengths = frame[frame["rank"] == 0].set_index("step")["length_ns"]
    assert lengths[8] > 1.5 * lengths[2]


def test_without_marked_steps_the_frame_is_empty_and_a_message_says_why(package, jobs, capsys):
    frame = package.steps(jobs / "unmarked")
    assert frame.empty and frame["length_ns"].dtype == "Int64"
    assert "hccl_diag.step()" in capsys.readouterr().err


def test_without_pandas_only_the_frames_are_missing(package, jobs, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    assert package.slow(jobs / "healthy")["verdict"] == "healthy"
    with pytest.raises(ImportError, match="pip install pandas"):
        package.ops(jobs / "healthy")


def test_the_report_works_inside_another_page_and_leaves_that_alone(package, jobs, browser, tmp_path):
    report = package.report(jobs / "slow")
    assert package.report(jobs / "slow", output=tmp_path / "saved.html").html == report.html
    assert (tmp_path / "saved.html").read_text() == report.html
    (tmp_path / "notebook.html").write_text(f'<meta charset="utf-8"><header>Notebook</header>{report._repr_html_()}')
    page = browser(tmp_path / "notebook.html")
    assert page.find_element("tag name", "header").value_of_css_property("background-color") == "rgba(0, 0, 0, 0)"

    page.switch_to.frame(0)
    assert page.find_element("css selector", ".verdict strong").text == package.slow(jobs / "slow")["summary"]
    page.execute_script("document.querySelector('.verdict a').click()")
    wait = importlib.import_module("selenium.webdriver.support.wait").WebDriverWait(page, 30)
    wait.until(lambda _: page.find_element("id", "trail").text == "Rank 2")
    page.switch_to.default_content()
    assert page.current_url.endswith("notebook.html")


@pytest.mark.parametrize("package_at, command_at", [(PACKAGE, "bin"), ("site", "site/hccl_diag/prefix/bin")],
                         ids=["tarball", "wheel"])
def test_a_copy_of_the_package_runs_its_own_command(build_dir, tmp_path, package_at, command_at):
    shutil.copytree(build_dir / PACKAGE, tmp_path / package_at, ignore=shutil.ignore_patterns("pipeline"))

    def run():
        return subprocess.run([sys.executable, "-c", "import hccl_diag; hccl_diag.slow('absent')"], text=True,
                              cwd=tmp_path / package_at, stderr=subprocess.PIPE).stderr

    (tmp_path / command_at).mkdir(parents=True)
    assert f"Error: {tmp_path / command_at}/hccl-diag: cannot run it" in run()
    (tmp_path / command_at / "hccl-diag").symlink_to(build_dir / "bin" / "hccl-diag")
    assert "Error: absent" in run()


def test_outside_a_recording_importing_and_stepping_load_nothing_else(with_package):
    program = ("import os, sys; before = set(sys.modules); import hccl_diag; hccl_diag.step(); "
               "print(*sorted(set(sys.modules) - before), 'hccl_diag.so' in open('/proc/self/maps').read())")
    printed = subprocess.check_output([sys.executable, "-S", "-c", program], env=with_package, text=True)
    assert printed.split() == ["hccl_diag", "hccl_diag._step", "False"]


def test_a_process_that_is_no_rank_leaves_no_capture_by_stepping(hccl_diag, with_package, tmp_path):
    command = [sys.executable, "-c", "import hccl_diag; hccl_diag.step(); hccl_diag.step()"]
    assert "nothing was recorded" in hccl_diag("record", "-o", tmp_path, "--", *command, env=with_package).stderr
    subprocess.run(command, env={**with_package, "HCCL_DIAG_OUTPUT": str(tmp_path)}, check=True)
    assert list(tmp_path.iterdir()) == []


def test_steps_are_marked_in_an_mpi_job_and_not_by_a_forked_worker(package, mpirun, with_package, tmp_path):
    job = tmp_path / "job"
    mpirun.record(job, 2, sys.executable, "-c", """
import os, hccl_diag
from mpi4py import MPI
for _ in range(3):
    hccl_diag.step()
    if os.fork() == 0:
        hccl_diag.step()
        os._exit(0)
    os.wait()
    MPI.COMM_WORLD.Barrier()
""", env=with_package)
    barriers = package.ops(job).query("kind == 'Barrier'")
    assert list(zip(barriers["rank"], barriers["step"])) == [(rank, step) for rank in (0, 1) for step in range(3)]
    assert len(list(job.glob("*.capture"))) == 2
    assert package.slow(job)["steps_inferred"] is False
