"""The command `hccl-diag` that pip puts on PATH. It replaces itself with the program inside the package.

`record` stands in the launch lines of jobs. So this module lies outside the package, whose import would take time, and
it undoes what Python's start changes in a process.
"""

import os
import signal
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(__file__), "hccl_diag", "prefix", "bin", "hccl-diag")

    # Python ignores these two, and an ignored signal stays so in every program that the process goes on to run.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)

    # This is the environment as it was given. In the C locale, Python has since added LC_CTYPE to its own.
    with open("/proc/self/environ", "rb") as file:
        entries = [entry.partition(b"=") for entry in file.read().split(b"\0")]
    environment = {name: value for name, equals, value in entries if name and equals}
    if sys.argv[1:2] != ["record"]:
        environment.setdefault(b"HCCL_DIAG_PYTHON", os.fsencode(sys.executable))

    try:
        os.execve(program, [program, *sys.argv[1:]], environment)
    except OSError as error:
        sys.exit(f"hccl-diag: {program}: cannot run it: {error.strerror}; install the package again")
