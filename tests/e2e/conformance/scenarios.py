"""Steps of a scenario, and a view of what hccl-diag-replay printed."""

import json

API, TASK_TIME, DETAILS, CCU = 0x1, 0x800, 0x2, 0x2000
ALL_ON = API | TASK_TIME | DETAILS
GRAPH, EAGER = 0, 1
ALL_REDUCE, ALL_GATHER, GATHER = 2, 6, 11


def step(action, **fields):
    return {"do": action, **fields}


def comm(name="a", **fields):
    return step("comm", **{"comm": name, "rank": 1, "size": 8, **fields})


def start(mask=ALL_ON, **fields):
    return step("start", mask=mask, **fields)


def stop():
    return step("stop")


def register(name="a", **fields):
    return step("reg", **{"comm": name, "opMode": EAGER, "opType": ALL_REDUCE, "dataType": 4, "dataCount": 1024,
                          "engine": 1, **fields})


def task(name="a", **fields):
    return step("task", **{"comm": name, "type": "NOTIFY_WAIT", "stream": 5, "task": 1, "begin": 10, "end": 20,
                           **fields})


def ccu_task(name="a"):
    return task(name, type="CCU", ccu=[{"name": "Mesh", "kind": kind} for kind in range(3)])


def report(name="a", **fields):
    return step("report_op", comm=name, begin=5, **fields)


class Output:
    def __init__(self, text):
        self.text = text
        self.lines = [json.loads(line) for line in text.splitlines()]

    def records(self, *kinds, at=None):
        """The records of these kinds, or of any, that arrived during step `at`, or at any time."""
        return [line for line in self.lines
                if "rec" in line and (not kinds or line["rec"] in kinds) and at in (None, line["step"])]

    def kinds(self, at=None):
        return [record["rec"] for record in self.records(at=at)]

    def field(self, kind, name, at=None):
        return [record["data"][name] for record in self.records(kind, at=at)]

    def codes(self):
        """Each step's return code, or its whole result line if it has none."""
        return [line.get("rc", line) for line in self.lines if "fn" not in line and "rec" not in line]
