"""`hccl-diag metrics` and `export --format profile` on recordings of a real MPI job."""

import json
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

SOURCE = Path(__file__).resolve().parent / "two_phases" / "two_phases.c"
MANUAL = Path(__file__).parents[3] / "docs" / "metrics.md"
SOLVE, CHECK = (next(number for number, line in enumerate(SOURCE.read_text().splitlines(), 1) if text in line)
                for text in ("MPI_SUM", "MPI_LAND"))


@pytest.fixture(scope="module")
def runs(mpirun, build_dir, tmp_path_factory):
    """Two recordings. The solving line is the slowest in both, but it is the check that got slower."""
    directory = tmp_path_factory.mktemp("runs")
    program = shutil.copy(build_dir / "tests" / "bin" / "two_phases", directory)
    mpirun.record(directory / "before", 2, program, 150, 0)
    mpirun.record(directory / "after", 2, program, 150, 100)
    return directory


@pytest.fixture
def program(runs, build_dir):
    """The file that ran, which a test may change."""
    yield runs / "two_phases"
    shutil.copy(build_dir / "tests" / "bin" / "two_phases", runs)


def scopes(done):
    return {scope["scope"]: scope["values"] for scope in json.loads(done.stdout)["scopes"]}


def test_snapshots_and_single_files_give_what_their_directory_does(hccl_diag, runs, tmp_path):
    hccl_diag("snapshot", runs / "after", "-o", tmp_path / "snapshot")
    expected = scopes(hccl_diag("metrics", runs / "after", "--json"))
    assert scopes(hccl_diag("metrics", tmp_path / "snapshot", "--json")) == expected
    assert scopes(hccl_diag("metrics", *(runs / "after").glob("*.capture"), "--json")) == expected


def test_a_capture_needs_no_configuration(hccl_diag, runs, tmp_path):
    done = hccl_diag("metrics", runs / "after", "-o", tmp_path, "--json")
    values = scopes(done)
    assert list(values)[:3] == ["PGM two_phases", f"LM {runs}/two_phases", f"F {SOURCE}"]
    assert values["P check"] == values[f"S {CHECK}"]
    solve = values[f"S {SOLVE}"]
    assert (solve["calls"], solve["bytes"], values[f"S {CHECK}"]["bytes"]) == (10, 8000, 40)
    assert solve["wait"] > 400 and solve["time"] == pytest.approx(solve["wait"] + solve["transfer"])
    assert "MPI_LAND" in (tmp_path / "index.html").read_text() and done.stderr == ""


def test_one_rank_can_be_shown_alone(hccl_diag, runs):
    punctual, late = (scopes(hccl_diag("metrics", runs / "after", "--ranks", rank, "--json")) for rank in (0, 1))
    assert punctual[f"S {SOLVE}"]["calls"] == late[f"S {SOLVE}"]["calls"] == 5
    assert punctual[f"S {SOLVE}"]["wait"] > 400 > late[f"S {SOLVE}"]["wait"]
    assert "none of the ranks" in hccl_diag("metrics", runs / "after", "--ranks", 7, status=2).stderr


def test_the_manuals_subtraction_finds_the_line_that_got_slower(hccl_diag, runs):
    examples = re.findall(r"```xml\n(.*?)```", MANUAL.read_text(), re.S)
    (runs / "slower.xml").write_text(next(example for example in examples if 'name="before"' in example))
    assert re.search(rf"Top lines.*\n +two_phases.c:{CHECK} ", hccl_diag("metrics", runs / "slower.xml").stdout)


def test_an_exported_profile_gives_what_the_capture_gives(hccl_diag, runs, tmp_path):
    hccl_diag("export", runs / "after", "--format", "profile", "--ranks", 0, "-o", tmp_path / "after.pxml")
    declared = ElementTree.parse(tmp_path / "after.pxml").iter("METRIC")
    metrics = "".join(f'<METRIC name="{each.get("nativeName")}"><FILE name="after.pxml" '
                      f'select="{each.get("shortName")}"/></METRIC>' for each in declared)
    (tmp_path / "all.xml").write_text(f"<HPCVIEW>{metrics}</HPCVIEW>")
    exported = scopes(hccl_diag("metrics", tmp_path / "all.xml", "--json"))
    direct = scopes(hccl_diag("metrics", runs / "after", "--ranks", 0, "--json"))
    assert list(exported[f"S {CHECK}"]) == ["calls", "bytes", "time", "wait", "transfer"]
    assert exported == direct


@pytest.mark.parametrize("strip, procedure", [("--strip-debug", "P main$"), ("--strip-all", r"P two_phases\+0x\w+$")])
def test_a_stripped_program_is_resolved_as_far_as_its_symbols_allow(hccl_diag, runs, program, strip, procedure):
    subprocess.run(["strip", strip, program], check=True)
    done = hccl_diag("metrics", runs / "after", "--json")
    assert list(scopes(done))[2] == "F Unknown file in two_phases" and re.match(procedure, list(scopes(done))[3])
    assert done.stderr.count("build it with -g") == 1


def test_separate_debug_information_is_followed(hccl_diag, runs, program):
    subprocess.run(["objcopy", "--only-keep-debug", program, runs / "two_phases.debug"], check=True)
    subprocess.run(["objcopy", "--strip-all", f"--add-gnu-debuglink={runs}/two_phases.debug", program], check=True)
    assert f"S {CHECK}" in scopes(hccl_diag("metrics", runs / "after", "--json"))
    (runs / "two_phases.debug").unlink()


def test_a_rebuilt_program_is_not_trusted_but_a_copy_in_the_capture_is(hccl_diag, runs, program, build_dir, tmp_path):
    capture = shutil.copytree(runs / "after", tmp_path / "copied")
    shutil.move(program, capture / "original")
    shutil.copy(build_dir / "bin" / "hccl-diag", program)
    done = hccl_diag("metrics", capture, "--json")
    assert "has been rebuilt" in done.stderr and "P main" not in scopes(done)
    assert scopes(done)["PGM two_phases"]["bytes"] == 8040

    (capture / "original").rename(capture / "two_phases")
    assert f"S {CHECK}" in scopes(hccl_diag("metrics", capture, "--json"))


def test_launches_without_call_sites_are_listed_by_kind_and_have_no_wait(hccl_diag, build_dir, tmp_path):
    generator = build_dir / "bin" / "generate-job"
    if not generator.exists():
        pytest.skip("needs the generator of jobs, which is built with the benchmarks")
    shape = ["--tensor", "2", "--data", "1", "--pipeline", "1", "--steps", "3", "--launch-only"]
    generated = json.loads(subprocess.check_output([generator, "-o", tmp_path / "job", *shape]))
    values = scopes(hccl_diag("metrics", tmp_path / "job", "--json"))["P AllReduce from an unknown place"]
    assert list(values) == ["calls", "bytes", "time"] and values["calls"] == generated["calls"]
