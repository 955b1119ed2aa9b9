"""Fixtures for every Python test. CTest sets HCCL_DIAG_BUILD_DIR; without it, build/ is used."""

import json
import os
import shlex
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from mpi_jobs import ON_LOOPBACK, MpiRun
from needs import lacks

SOURCE_DIR = Path(__file__).resolve().parent.parent
CTEST_SKIPPED = 77


@pytest.fixture(scope="session")
def build_dir():
    return Path(os.environ.get("HCCL_DIAG_BUILD_DIR", SOURCE_DIR / "build"))


@pytest.fixture(scope="session")
def target_dir(build_dir):
    """The build whose in-job libraries are tested: HCCL_DIAG_CROSS_BUILD_DIR, else the native one."""
    return Path(os.environ.get("HCCL_DIAG_CROSS_BUILD_DIR", build_dir))


@pytest.fixture(scope="session")
def emulator():
    """The words to put before a program of `target_dir`, from HCCL_DIAG_EMULATOR."""
    return shlex.split(os.environ.get("HCCL_DIAG_EMULATOR", ""))


@pytest.fixture(scope="session")
def data_dir():
    return SOURCE_DIR / "tests" / "data"


@pytest.fixture(scope="session")
def shared_dir():
    """Third-party files that may not be redistributed. Tests that need them are skipped without."""
    path = SOURCE_DIR.parent / "shared"
    if not path.is_dir():
        pytest.skip(f"needs {path}")
    return path


@pytest.fixture(scope="session")
def hccl_diag(build_dir):
    """Runs the tool, checks its exit status (unless `status` is None) and returns the finished process."""

    def run(*args, status=0, timeout=300, **options):
        command = [build_dir / "bin" / "hccl-diag", *map(str, args)]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=timeout, **options)
        assert status in (None, done.returncode), done.stdout + done.stderr
        return done

    return run


@pytest.fixture
def compile_c(tmp_path):
    """Builds source text into a file of the given name in the test's directory."""

    def build(name, source, *flags, compiler="cc", language="c"):
        command = [compiler, "-x", language, "-", "-x", "none", "-o", tmp_path / name, f"-L{tmp_path}",
                   f"-Wl,-rpath,{tmp_path}", *(["-shared", "-fPIC"] if ".so" in name else []), *flags]
        subprocess.run(command, input=source, text=True, check=True)
        return tmp_path / name

    return build


@pytest.fixture
def analyse(hccl_diag):
    """Runs a command with --json, and returns what it printed."""
    return lambda command, *args: json.loads(hccl_diag(command, *args, "--json").stdout)


@pytest.fixture
def select(hccl_diag, tmp_path):
    """Queries the job as the readers see it."""

    def run(job, sql):
        hccl_diag("export", job, "--format", "sqlite", "-o", tmp_path / "tables.db")
        with closing(sqlite3.connect(tmp_path / "tables.db")) as database:
            return database.execute(sql).fetchall()

    return run


@pytest.fixture(scope="session")
def generate_job(build_dir):
    """Writes the captures of a simulated job, and returns its faults and their cost. See `generate-job --help`."""

    def generate(directory, *options):
        command = [build_dir / "bin" / "generate-job", "-o", directory, *map(str, options)]
        return json.loads(subprocess.check_output(command))

    return generate


@pytest.fixture(scope="session")
def read_capture(build_dir):
    """The processes of a capture by rank. Each has `comms`, and `ops` with their `marks` and `end`.

    The ops are in the order in which they began, which a capture keeps only within each communicator."""

    def read(directory):
        dump = subprocess.check_output([build_dir / "tests" / "bin" / "capture_dump", directory])
        processes = sorted(json.loads(dump), key=lambda process: process["rank"])
        for process in processes:
            ops = {}
            for event in process.pop("events"):
                key = event["comm"], event["op"]
                if event["event"] == "begin":
                    ops[key] = {**event, "marks": [], "end": None}
                elif event["event"] == "mark":
                    ops[key]["marks"].append(event["mark"])
                else:
                    assert ops[key]["end"] is None, "an op ended twice"
                    ops[key]["end"] = event
            process["ops"] = sorted(ops.values(), key=lambda op: op.pop("time"))
        return processes

    return read


@pytest.fixture(scope="module")
def mpirun(build_dir):
    """Records MPI jobs: `mpirun.record(directory, 4, mpirun.faulty_job, "--fault=sleep")`. Stops any that are left."""
    if not shutil.which("mpirun") or not (build_dir / "lib" / "libhccl_diag_mpi.so").exists():
        lacks("Open MPI and the MPI adapter")
    if subprocess.run([ON_LOOPBACK, "true"], capture_output=True).returncode != 0:
        lacks("a network namespace, to keep mpirun off the network")
    runner = MpiRun(build_dir)
    yield runner
    runner.close()


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    """One headless Chromium for the session. It resolves no host name, and its driver listens on loopback only."""
    webdriver = pytest.importorskip("selenium.webdriver")
    program, driver_program = shutil.which("chromium"), shutil.which("chromedriver")
    if not program or not driver_program:
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    for flag in ("headless=new", "no-sandbox", "disable-gpu", "disable-dev-shm-usage", "window-size=1280,1000",
                 "no-proxy-server", "host-resolver-rules=MAP * ~NOTFOUND", "disable-background-networking",
                 "disable-component-update", "remote-debugging-pipe",
                 f"user-data-dir={tmp_path_factory.mktemp('chromium')}"):
        options.add_argument(f"--{flag}")
    options.ignore_local_proxy_environment_variables()
    driver = webdriver.Chrome(service=webdriver.chrome.service.Service(driver_program), options=options)
    yield driver
    driver.quit()


@pytest.fixture
def browser(chromium):
    """Opens a file and returns the Selenium driver. A script error or a blocked request fails the test."""

    def open_page(path):
        chromium.get(Path(path).resolve().as_uri())
        return chromium

    yield open_page
    assert [entry["message"] for entry in chromium.get_log("browser")] == []


def pytest_sessionfinish(session, exitstatus):
    """Tells CTest when a whole file was skipped."""
    outcomes = session.config.pluginmanager.get_plugin("terminalreporter").stats
    if exitstatus == 0 and "passed" not in outcomes:
        session.exitstatus = CTEST_SKIPPED
