"""After `pthread_exit` in `main`, a process ends with the job's last thread, whichever of our libraries it has."""

import json
import sqlite3
import sys
from contextlib import closing

import pytest
from stand_ins import BOTH

pytestmark = pytest.mark.native_only

# The last thread bears the name of one of ours, as it would if a callback had started it.
JOB = """import ctypes, sys, threading, time
libc = ctypes.CDLL(None)

def report_exit(_):
    blocked = next(line for line in open("/proc/thread-self/status") if line.startswith("SigBlk"))
    print("exit with signals", "blocked" if int(blocked.split()[1], 16) else "open", flush=True)
    time.sleep(1.5)  # Time for a second thread to call exit, which would cut this short.
    print("handler done", flush=True)

def work():
    open("/proc/thread-self/comm", "w").write("hccl-diag-poll")
    time.sleep(2.5)
    if "serving" in sys.argv:
        serving.MarkEventEx(b"last", b"Engine", b"{}")
    if "collectives" in sys.argv:
        job.stand_in_job(1, (ctypes.c_char_p * 1)(b"allreduce:1"))
    print("work done", flush=True)

if "serving" in sys.argv:
    serving = ctypes.CDLL("libms_service_profiler.so")
    serving.IsEnable(0)
if "collectives" in sys.argv:
    job = ctypes.CDLL("libstand_in_job.so")
    job.stand_in_job(2, (ctypes.c_char_p * 2)(b"comm:a:0:1", b"allreduce:1"))
handler = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(report_exit)
libc.__cxa_atexit(handler, None, None)
threading.Thread(target=work).start()
libc.pthread_exit(None)
"""


@pytest.mark.parametrize("libraries", ["serving", "collectives", "serving collectives"])
def test_the_process_exits_once_and_all_is_recorded(stack, tmp_path, libraries):
    config = tmp_path / "config.json"
    config.write_text(json.dumps({"enable": 1, "prof_dir": str(tmp_path / "profiles")}))
    process = stack.start(libraries, [sys.executable, "-c", JOB], preload=BOTH, HCCL_DIAG_COMPLETION=1,
                          STAND_IN_QUIET=1, SERVICE_PROF_CONFIG_PATH=config)
    try:
        printed, warnings = process.communicate(timeout=60)
    finally:
        process.kill()
    assert (process.returncode, printed) == (0, "work done\nexit with signals open\nhandler done\n"), warnings

    if "collectives" in libraries:
        assert stack.query("SELECT state FROM ops") == [("seen_complete",)] * 2
    if "serving" in libraries:
        (database,) = (tmp_path / "profiles").rglob("*.db")
        with closing(sqlite3.connect(database)) as connection:
            assert connection.execute("SELECT name FROM slice").fetchall() == [("last",)]
