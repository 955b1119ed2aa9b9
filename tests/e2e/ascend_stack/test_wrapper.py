"""libhccl_diag_hccl.so, which wraps HCCL's public calls on every chip."""

import json
import subprocess
import sys

import pytest
from stand_ins import BOTH, EACH, EACH_WRAPPED, from_python

JOB = "comm:world:1:4:3 each group destroy"
STACKS = {"950": {}, "910B": {"STAND_IN_CHIP": "910B"}, "old release": {"release": "old"}}


@pytest.mark.parametrize("command", [None, pytest.param(from_python(), marks=pytest.mark.native_only)],
                         ids=["program", "python"])
@pytest.mark.parametrize("chip", STACKS)
def test_each_call_is_passed_on_and_counted_once(stack, chip, command):
    alone = stack.run(JOB, **STACKS[chip])
    assert ("HcclDfxRegOpInfoByCommId" in alone) == (chip == "950")
    assert stack.run(JOB, command, preload=BOTH, **STACKS[chip]) == alone
    assert stack.query("SELECT kind, state FROM ops") == [
        (kind, "launch_only") for kind in [*EACH_WRAPPED, "Send", "Receive"]]


def test_the_capture_has_the_arguments(stack):
    stack.run("comm:world:1:4 each", preload=BOTH, STAND_IN_CHIP="910B")
    assert stack.query("SELECT kind, count, bytes, reduce, comm_root, comm_peer FROM ops") == [
        ("AllReduce", 1024, 4096, "MAX", None, None), ("Reduce", 11, 22, "SUM", 2, None),
        ("Broadcast", 12, 48, None, 3, None), ("AllGather", 13, 26, None, None, None),
        ("AllGatherV", 14, 56, None, None, None), ("ReduceScatter", 15, 30, "SUM", None, None),
        ("ReduceScatterV", 10, 40, "MAX", None, None), ("Scatter", 17, 34, None, 1, None),
        ("AllToAll", 18, 72, None, None, None), ("AllToAllV", 26, 52, None, None, None),
        ("AllToAllVC", 26, 104, None, None, None), ("Send", 19, 38, None, None, 3), ("Receive", 20, 80, None, None, 0),
        ("Send", 100, 200, None, None, 1), ("Receive", 200, 400, None, None, 2), ("Barrier", 0, 0, None, None, None)]
    sites = [site for site, in stack.query("SELECT call_site FROM ops")]
    assert len(set(sites)) == len(EACH) and all("libstand_in_job.so+0x" in site for site in sites)


@pytest.mark.native_only
def test_a_python_job_can_mark_its_steps(stack, build_dir):
    program = """import ctypes, hccl_diag
job = ctypes.CDLL("libstand_in_job.so", ctypes.RTLD_LOCAL)
def call(word):
    job.stand_in_job(1, (ctypes.c_char_p * 1)(word))
call(b"comm:world:1:4")
for _ in range(3):
    hccl_diag.step()
    call(b"allreduce:1")"""
    stack.run("", [sys.executable, "-B", "-c", program], preload=BOTH, PYTHONPATH=build_dir / "lib/hccl-diag/python")
    assert stack.query("SELECT rank, step FROM ops") == [(1, 0), (1, 1), (1, 2)]


def test_where_both_layers_fire_the_op_gets_what_each_knows(stack):
    stack.run("comm:world:1:4 capture:1 each", preload=BOTH)
    assert stack.query("SELECT comm_peer, algorithm, engine, mode FROM ops WHERE count = 19") == [
        (3, "Mesh1D", "AICPU_TS", "stream capture")]
    assert stack.query("SELECT kind FROM tasks JOIN ops USING (comm, point_to_point, number) ORDER BY task_id") == [
        (kind,) for kind in [*EACH[:-2], "Receive", "Barrier"]]


def test_a_refused_call_keeps_its_result_and_is_recorded_as_failed(stack):
    words = "comm:world:0:4 wrong allreduce:1"
    assert stack.run(words, preload=BOTH) == stack.run(words)
    assert stack.query("SELECT state FROM ops") == [("failed",), ("launch_only",)]


def test_a_rank_that_never_reaches_an_op_is_still_a_known_member(stack):
    for process in stack.start_ranks(["allreduce:1", ""], preload=BOTH, STAND_IN_CHIP="910B"):
        stack.finish(process)
    assert stack.query("SELECT comm_rank, rank FROM members") == [(0, 0), (1, 1)]


def test_a_rank_outside_a_sub_communicator_gets_none(stack):
    stack.run("comm:world:0:1 outside allreduce:1", preload=BOTH)
    assert stack.query("SELECT comm, kind FROM ops") == [("world", "AllReduce")]


def test_a_creation_from_a_rank_table_that_fails_shows_who_came(stack, tmp_path):
    for rank in (0, 2):
        table = tmp_path / f"table{rank}.json"
        table.write_text(json.dumps({"server_list": [{"device": [{"rank_id": str(each)} for each in range(4)]}]}))
        stack.run(f"table:{table}:{rank}", preload=BOTH, RANK=rank)
    assert stack.query("SELECT rank, kind, state FROM ops") == [(0, "CommInit", "failed"), (2, "CommInit", "failed")]
    summary = json.loads(stack.tool("summary", stack.capture, "--json").stdout)
    assert ([comm["size"] for comm in summary["communicators"]], summary["missing_ranks"]) == ([4], [1, 3])


def test_a_communicator_is_looked_up_once(stack):
    printed = stack.run("comm:world:2:4 lookups each each lookups", preload=BOTH, STAND_IN_QUIET=1,
                        STAND_IN_CHIP="910B")
    assert printed == "lookups 3\nlookups 3\n"


def test_a_communicator_destroyed_through_dlsym_is_retired(stack):
    stack.run("comm:a:0:2 allreduce:1 destroy-by-dlsym comm:b:0:2 allreduce:1", preload=BOTH, release="old")
    assert stack.query("SELECT comm, number FROM ops") == [("a", 1), ("b", 1)]


def test_without_a_capture_calls_are_only_passed_on(stack):
    assert stack.run(f"{JOB} lookups", preload=BOTH, capture=False) == stack.run(f"{JOB} lookups")


@pytest.mark.native_only
def test_dlsym_from_python_still_fails_and_searches_as_before(stack):
    script = """import ctypes
hccl = ctypes.CDLL("libhccl.so")
for name in ("HcclCommInitRootInfo", "HcclUnheardOf", "unheard_of"):
    try:
        getattr(hccl, name)
    except AttributeError as error:
        print(error)
print(hasattr(hccl, "HcclGetRankId"), hasattr(ctypes.CDLL("libm.so.6"), "HcclAllReduce"), ctypes.CDLL(None).abs(-3))"""
    printed = stack.run("", [sys.executable, "-c", script], preload=BOTH)
    assert printed == stack.run("", [sys.executable, "-c", script])
    assert printed.count("undefined symbol") == 3 and printed.endswith("True False 3\n")


@pytest.mark.native_only
def test_no_wrapper_makes_a_call_seem_present_that_the_job_lacks(stack):
    script = """import ctypes
names = ("aclrtSynchronizeStreamWithTimeout", "HcclCommResume", "HcclAllReduce")
everything = ctypes.CDLL(None)
everything.dlsym.restype = ctypes.c_void_p
def probe():
    print([(hasattr(ctypes.CDLL(None), name), bool(everything.dlsym(None, name.encode()))) for name in names])
probe()
ctypes.CDLL("libhccl.so", ctypes.RTLD_GLOBAL)
probe()"""
    printed = stack.run("", [sys.executable, "-c", script], preload=BOTH)
    assert printed == stack.run("", [sys.executable, "-c", script]) and printed.count("True") == 2


@pytest.mark.native_only
def test_a_runtime_under_another_name_that_was_opened_privately_is_still_called(stack, tmp_path):
    (tmp_path / "runtime.c").write_text("int aclrtSynchronizeDevice(void) { return 42; }\n"
                                        "int synchronize(void) { return aclrtSynchronizeDevice(); }\n")
    subprocess.run(["cc", "-shared", "-fPIC", "runtime.c", "-o", "libother.so"], cwd=tmp_path, check=True)
    script = f"import ctypes; print(ctypes.CDLL({str(tmp_path / 'libother.so')!r}).synchronize())"
    assert stack.run("", [sys.executable, "-c", script], preload=BOTH) == "42\n"


def test_rtld_next_still_starts_from_its_caller(stack):
    assert stack.run("next", preload=BOTH) == stack.run("next") == "next finds itself 0\nnext finds HCCL 1\n"


@pytest.mark.native_only
def test_record_sets_it_all_up_and_spares_bystanders(stack):
    environment = stack.environment(capture=False, STAND_IN_CHIP="910B", STAND_IN_QUIET=1)
    done = stack.tool("record", "-o", stack.capture, "--", "sh", "-c", f'ls / >/dev/null && "$0" {JOB}', stack.job,
                      env=environment)
    assert done.stderr == ""
    assert len(stack.query("SELECT * FROM ops")) == len(EACH_WRAPPED) + 2


@pytest.mark.native_only
def test_record_gives_reasons_when_nothing_was_recorded(stack):
    done = stack.tool("record", "-o", stack.capture, "--", stack.job, env=stack.environment(capture=False))
    assert "nothing was recorded" in done.stderr and "statically" in done.stderr


@pytest.mark.native_only
def test_it_exports_only_what_it_wraps(stack):
    listed = subprocess.run(["nm", "-D", "--defined-only", "-j", stack.lib / BOTH[0]], capture_output=True, text=True)
    names = listed.stdout.split()
    assert len(names) == 43
    assert {name for name in names if not name.startswith(("Hccl", "acl"))} == {"dlsym", "_exit", "_Exit"}
