"""Unmodified third-party programs, from Debian's packages."""

import json
import re
import shutil
from pathlib import Path

import pytest

MELT = Path("/usr/share/lammps/examples/melt/in.melt")
HPCC_INPUT = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt")


def summary_of(hccl_diag, capture):
    ranks = json.loads(hccl_diag("summary", capture, "--json").stdout)["ranks"]
    assert [(rank["rank"], rank["dropped"], rank["complete"]) for rank in ranks] == [(n, 0, True) for n in range(4)]
    return ranks


@pytest.mark.skipif(not (shutil.which("lmp") and MELT.exists()), reason="needs lammps and lammps-examples")
def test_lammps_gives_the_same_physics_and_every_call_is_counted(mpirun, hccl_diag, tmp_path):
    melt = ["lmp", "-in", MELT, "-log", "none"]
    jobs = [mpirun.record(tmp_path / "job", 4, *melt), mpirun.launch("mpirun", "-np", 4, *melt).wait()]
    recorded, plain = (re.search(r"^ *Step .*?^Loop", job.output(), re.M | re.S)[0] for job in jobs)
    assert recorded == plain

    ops = summary_of(hccl_diag, tmp_path / "job")[0]["ops"]
    assert [ops[kind] for kind in ("AllReduce", "Broadcast", "Barrier", "Reduce", "Scan")] == [90, 64, 5, 3, 1]
    hccl_diag("trace", tmp_path / "job", "-o", tmp_path / "trace.json")
    assert "AllReduce" in (tmp_path / "trace.json").read_text()


@pytest.mark.skipif(not (shutil.which("hpcc") and HPCC_INPUT.exists()), reason="needs hpcc")
def test_hpcc_passes_its_own_checks(mpirun, hccl_diag, tmp_path):
    small, replaced = re.subn(r"^\d+( +Ns)$", r"160\1", HPCC_INPUT.read_text(), flags=re.M)
    assert replaced == 1
    (tmp_path / "hpccinf.txt").write_text(small)
    mpirun.record(tmp_path / "job", 4, "hpcc", cwd=tmp_path)

    results = (tmp_path / "hpccoutf.txt").read_text()
    assert "Success=1" in results and "FAILED" not in results
    assert all(rank["ops"]["CommSplit"] > 0 for rank in summary_of(hccl_diag, tmp_path / "job"))
