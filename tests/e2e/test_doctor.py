"""`doctor` in environments that the tests lay out themselves."""

import json
import shutil
import subprocess
import sys

import pytest


@pytest.fixture
def doctor(hccl_diag, tmp_path):
    """Runs it with nothing on PATH but tmp_path, and returns the recordable kinds and the checks by name."""

    def run(status, **variables):
        done = hccl_diag("doctor", "--json", status=status, env={"PATH": str(tmp_path), **variables})
        result = json.loads(done.stdout)
        return result["recordable"], {check["name"]: check for check in result["checks"]}

    return run


def write_program(path, output):
    path.write_text(f"#!/bin/sh\necho '{output}'\n")
    path.chmod(0o755)


def test_an_empty_environment_gets_advice_for_each_lack(doctor, hccl_diag, tmp_path):
    recordable, checks = doctor(status=1)

    assert recordable == []
    assert checks["installation"]["ok"]
    for name in ("CANN", "HCCL", "PyTorch", "MPI", "py-spy"):
        assert not checks[name]["ok"] and checks[name]["advice"]
    assert set(checks) >= {"/dev/shm", "counters", "stacks"}
    text = hccl_diag("doctor", status=1, env={"PATH": str(tmp_path)}).stdout
    assert "nothing to record" in text and "pip install py-spy" in text


def test_cann_is_found_where_the_loader_finds_it(doctor, build_dir):
    cann = build_dir.resolve() / "tests" / "ascend_stack" / "cann"
    recordable, checks = doctor(status=0, LD_LIBRARY_PATH=str(cann))

    assert recordable == ["HCCL"]
    assert checks["CANN"]["found"] == str(cann / "libacl_rt.so")
    assert checks["HCCL"]["found"] == str(cann / "libhccl.so")


def test_a_library_that_cannot_load_says_what_it_lacks(doctor, build_dir, tmp_path):
    shutil.copy(build_dir / "tests" / "ascend_stack" / "cann" / "libhccl.so", tmp_path)
    _, checks = doctor(status=1, LD_LIBRARY_PATH=str(tmp_path))

    assert "which lacks libhcomm.so" in checks["HCCL"]["found"]


@pytest.mark.parametrize("version, recordable", [("2.6.0+cpu", ["PyTorch"]), ("1.13.1", [])])
def test_pytorch_is_judged_by_its_version(doctor, tmp_path, version, recordable):
    (tmp_path / "python3").symlink_to(sys.executable)
    write_program(tmp_path / "py-spy", "")
    for name, number in (("torch", version), ("torch_npu", "2.6.0.post1")):
        (tmp_path / f"{name}-{number}.dist-info").mkdir()
        (tmp_path / f"{name}-{number}.dist-info" / "METADATA").write_text(f"Name: {name}\nVersion: {number}\n")
    kinds, checks = doctor(status=None, PYTHONPATH=str(tmp_path))

    assert kinds == recordable
    assert checks["PyTorch"]["found"].startswith(f"{version} with torch_npu 2.6.0.post1 in ")
    assert checks["py-spy"]["found"] == str(tmp_path / "py-spy")


@pytest.mark.parametrize("banner, recordable", [
    ("mpirun (Open MPI) 4.1.4", ["MPI"]), ("mpirun (Open MPI) 5.0.11", ["MPI"]), ("HYDRA build details:", ["MPI"]),
    ("mpirun (Open MPI) 3.1.6", []), ("Intel(R) MPI Library for Linux* OS, Version 2021.9", [])])
def test_mpi_is_judged_by_its_launcher(doctor, tmp_path, banner, recordable):
    write_program(tmp_path / "mpirun", banner)

    assert doctor(status=None)[0] == recordable


def test_a_small_dev_shm_is_a_lack(build_dir):
    script = 'mount -t tmpfs -o size=64k none /dev/shm && echo mounted && "$0" doctor'
    done = subprocess.run(["unshare", "-rm", "sh", "-c", script, build_dir / "bin" / "hccl-diag"],
                          capture_output=True, text=True)
    if not done.stdout.startswith("mounted"):
        pytest.skip("needs a mount namespace")

    assert "lacking /dev/shm      64.0 KiB free" in done.stdout and "--shm-size" in done.stdout
