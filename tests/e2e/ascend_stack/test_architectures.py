"""A capture written on one architecture reads the same on the other. `./run test-aarch64` runs these."""

import re
import subprocess

import pytest
from stand_ins import BOTH, EACH_WRAPPED


@pytest.mark.parametrize("writer", ["native", "emulated"])
def test_both_architectures_read_the_same_records(stack, build_dir, target_dir, emulator, writer):
    if not emulator:
        pytest.skip("needs a cross-compiled build")
    written_by = stack if writer == "emulated" else type(stack)(build_dir, [], stack.capture.parent, stack.tool)
    written_by.run("comm:通信:1:4 each allreduce:3000 destroy", preload=BOTH, HCCL_DIAG_COMPLETION=7)

    def listing(*program):
        return subprocess.run([*program, stack.capture], capture_output=True, text=True, check=True).stdout

    native = listing(build_dir / "tests/bin/list-capture")
    assert listing(*emulator, target_dir / "tests/bin/list-capture") == native
    assert re.search(r"^comm \d+ 通信 1 4$", native, re.MULTILINE) and native.count("record ") > 9000
    assert stack.query("SELECT count(*) FROM ops") == [(len(EACH_WRAPPED) + 3000,)]
