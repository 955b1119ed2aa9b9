"""As a program: records the ops given as JSON on standard input through the C API. Times are in microseconds."""

import ctypes
import json
import struct
import sys
import time

NONE = 2**32 - 1
TASK_TYPES = {"Memcpy": 0, "RDMASend": 1, "Reduce_Inline": 2, "Notify_Record": 4, "Notify_Wait": 5, "Ccu": 10,
              "AicpuKernel": 11, "Ub_Write_Or_Read": 16, "Dpu_Notify_Record": 20, "Dpu_Write_With_Notify": 22}
ON_CHIP, HCCS, ROCE, UB, UBOE, UNKNOWN = 0, 1, 3, 7, 8, 9


def task(name, start, duration, **fields):
    """`start` counts from the op's beginning; None is an unknown time."""
    return {"name": name, "start": start, "duration": duration, "stream": 1, "main": True, "peer": NONE, "bytes": 0,
            "link": ON_CHIP, "repeat": 1, **fields}


def op(*tasks, **fields):
    return {"comm": "world", "kind": 2, "count": 1024, "type": 4, "peer": NONE, "duration": 0, "ends": "now",
            "flags": 0, "tasks": tasks, **fields}


class Library:
    def __init__(self, path):
        self.library = ctypes.CDLL(path)
        self.library.hccl_diag_now.restype = ctypes.c_uint64
        self.comms = {}

    def call(self, function, comm, *arguments):
        assert getattr(self.library, f"hccl_diag_{function}")(self.comms[comm], *arguments) == 0, function

    def create(self, name, rank, members, device):
        text = ctypes.create_string_buffer(name.encode(errors="surrogateescape"))
        ranks = (ctypes.c_uint32 * len(members))(*members)
        description = struct.pack("IIPIIIIPII", 48, 1, ctypes.addressof(text), rank, len(members), device, NONE,
                                  ctypes.addressof(ranks), 0, 0)
        self.comms[name] = ctypes.c_void_p()
        assert self.library.hccl_diag_comm_create(description, ctypes.byref(self.comms[name])) == 0

    def now(self):
        return self.library.hccl_diag_now()

    def measure_clock(self):
        def reading():
            before, ticks, after = min(((time.monotonic_ns(), self.now(), time.monotonic_ns()) for _ in range(20)),
                                       key=lambda taken: taken[2] - taken[0])
            return ticks, (before + after) / 2000

        first = reading()
        time.sleep(0.02)
        second = reading()
        self.ticks_per_us = (second[0] - first[0]) / (second[1] - first[1])

    def add_task(self, comm, token, origin, one):
        for i in range(one["repeat"]):
            begin = 0 if one["start"] is None else origin + round((one["start"] + i) * self.ticks_per_us)
            end = begin and begin + round(one["duration"] * self.ticks_per_us)
            self.call("add_task", comm, struct.pack(
                "IBBHIIQQQQQQQIIP", 88, TASK_TYPES[one["name"]], one["link"], one["main"], one["stream"], 7, begin, end,
                2**63 + 16, 32, one["bytes"], 2**64 - 1, token.value, one["peer"], 0, 0))

    def run(self, ops):
        late = []
        for one in ops:
            token = ctypes.c_uint64()
            if "step" in one:
                self.call("step", one["comm"], ctypes.c_uint64(one["step"]))
            self.call("op_begin", one["comm"], struct.pack(
                "7IiQQP", 56, one["kind"], one["flags"], one["type"], 0, NONE, one["peer"], -1, one["count"], 0, 0),
                ctypes.byref(token))
            origin = self.now()
            for each in one["tasks"]:
                self.add_task(one["comm"], token, origin, each)
            time.sleep(one["duration"] / 1e6)
            if one["ends"] == "now":
                self.call("op_end", one["comm"], token, None)
            elif one["ends"] == "late":
                late.append((one["comm"], token))
        for comm, token in late:
            self.call("op_end", comm, token, None)


if __name__ == "__main__":
    script = json.load(sys.stdin)
    library = Library(sys.argv[1])
    for comm in script["comms"]:
        library.create(*comm)
    library.measure_clock()
    library.run(script["ops"])
