"""What the tests on the stand-in stack share."""

import json
import sys
import time

HOST = ["libhccl_diag.so"]
BOTH = ["libhccl_diag_hccl.so", *HOST]

# What the word `each` calls, in order.
EACH = ["AllReduce", "Reduce", "Broadcast", "AllGather", "AllGatherV", "ReduceScatter", "ReduceScatterV", "Scatter",
        "AllToAll", "AllToAllV", "AllToAllVC", "Send", "Receive", "BatchSendRecv", "Barrier"]
# The wrapper records each item of the batch.
EACH_WRAPPED = [*EACH[:-2], "Send", "Receive", "Barrier"]


def from_python(first=""):
    """The command that loads the job as Python loads torch_npu: late, and with RTLD_LOCAL."""
    return [sys.executable, "-c", f"""import ctypes, sys
{first}
words = [word.encode() for word in sys.argv[1:]]
job = ctypes.CDLL("libstand_in_job.so", ctypes.RTLD_LOCAL)
sys.exit(job.stand_in_job(len(words), (ctypes.c_char_p * len(words))(*words)))"""]


def culprits(answer):
    return [culprit["rank"] for culprit in answer["culprits"]]


def verdict_of_waiting(stack, processes, *options):
    """Asks `hang` about ranks that end in the word `wait`, until it has a finding or 30 s have passed."""
    for process in processes:
        assert process.stdout.readline() == "waiting\n"
    deadline = time.monotonic() + 30
    while True:
        done = stack.tool("hang", stack.capture, "--json", *options, status=None)
        if done.returncode == 1 or time.monotonic() > deadline:
            return json.loads(done.stdout)
        time.sleep(0.3)
