"""Reads a PROF_* directory by msprof's rules. Where msprof would silently lose something, an assertion fails."""

import bisect
import itertools
import json
import re
import struct
from collections import defaultdict
from types import SimpleNamespace

SDMA, RDMA = 0, 1
PAYLOAD = 1
SDMA_LINKS = {0: "LOCAL", 1: "HCCS", 2: "PCIE", 4: "SIO", 5: "HCCS"}  # msprof can name no other.


def one_line_json(path):
    text = path.read_text()
    assert "\n" not in text
    return json.loads(text)


def slices(folder, stem):
    return sorted(folder.glob(f"{stem}.slice_*"), key=lambda path: int(path.name.rsplit("_", 1)[1]))


def records(folder, stem, size, layout):
    for path in slices(folder, stem):
        content = path.read_bytes()
        assert 0 < len(content) <= 2 << 20 and len(content) % size == 0
        yield from (struct.unpack_from("<" + layout, content, at) for at in range(0, len(content), size))


def dictionary(folder, name):
    text = "".join(path.read_text() for path in slices(folder, f"unaging.additional.{name}"))
    return dict(line.split(":", 1) for line in text.split("\n")[:-1])


def clock_of(folder, suffix, counter_log):
    """Turns the folder's ticks into nanoseconds since 1970, after checking the files that describe it."""
    info, start, end = (one_line_json(folder / (name + suffix)) for name in ("info.json", "start_info", "end_info"))
    assert info["platform_version"] == "5" and info["CPU"] == [{"Frequency": "1000.000000"}] and info["pid"].isdigit()
    assert one_line_json(folder / "sample.json")["profLevel"] == "l1"
    header, *lines = (folder / f"host_start.log{suffix}").read_text().splitlines()
    assert header == (f"[Device{suffix[1:]}]" if suffix else "[Host]")
    steady = int(dict(line.split(": ") for line in lines)["clock_monotonic_raw"])
    counter = int(re.search(r"^cntvct: (\d+)$", (folder / counter_log).read_text(), re.MULTILINE)[1])

    def to_ns(ticks):
        monotonic = ticks - counter + steady
        assert int(start["clockMonotonicRaw"]) < monotonic < int(end["clockMonotonicRaw"]) < 2**53
        return monotonic - int(start["clockMonotonicRaw"]) + 1000 * int(start["collectionTimeBegin"])

    return to_ns


class Spans:
    """The API records of one level."""

    def __init__(self, spans):
        self.all = sorted(spans, key=lambda span: span.begin)
        self.by_thread = defaultdict(list)
        for span in self.all:
            earlier = self.by_thread[span.thread]
            assert span.begin < span.end and (not earlier or earlier[-1].end < span.begin)
            earlier.append(span)
        self.ends = {thread: [span.end for span in spans] for thread, spans in self.by_thread.items()}

    def holding(self, thread, time):
        span = self.by_thread[thread][bisect.bisect_left(self.ends[thread], time)]
        assert span.begin < time <= span.end
        return span


def read_hardware(directory):
    times = {}
    for folder in directory.glob("device_*"):
        device = int(folder.name.split("_")[1])
        to_ns = clock_of(folder, f".{device}", f"dev_start.log.{device}")
        for header, magic, stream, task, ticks in records(folder / "data", f"stars_soc.data.{device}", 64, "4HQ"):
            key = (device, stream, task, header & 63)
            assert magic == 0x6BD3 and stream < 2048 and device < 64 and key not in times
            times[key] = to_ns(ticks)
    return times


def read_ops(directory):
    """The ops by their beginning, each with its tasks."""
    data = directory / "host" / "data"
    to_ns = clock_of(directory / "host", "", "host_start.log")
    strings, types = dictionary(data, "hash_dic"), dictionary(data, "type_info_dic")

    def stream(stem, size, layout, kind):
        for magic, level, code, thread, _, time, *fields in records(data, f"unaging.{stem}", size, "HHIIIQ" + layout):
            assert magic == 0x5A5A and types[f"{level}_{code}"] in kind
            yield types[f"{level}_{code}"], thread, to_ns(time), fields

    apis = [SimpleNamespace(kind=kind, thread=thread, begin=time, end=to_ns(end), name=strings[str(name)], tasks=[])
            for kind, thread, time, (end, name) in stream("api_event.data", 40, "QQ", ("launch", "master", "slave"))]
    ops = Spans(api for api in apis if api.kind == "launch")
    tasks = Spans(api for api in apis if api.kind != "launch")
    for task in tasks.all:
        holder = ops.holding(task.thread, task.end)
        assert holder.begin < task.begin
        holder.tasks.append(task)

    for _, thread, time, (name, task_type) in stream("compact.node_basic_info", 64, "QI", ["node_basic_info"]):
        ops.holding(thread, time).basic = (strings[str(name)], task_type)
    for _, thread, time, (_, code, _, count, group) in stream("compact.hccl_op_info", 64, "BBQQQ", ["hccl_op_info"]):
        vars(ops.holding(thread, time)).update(data_type=code, count=count, group=strings[str(group)], group_id=group)
    for _, thread, time, fields in stream("additional.hccl_info", 256, "QQQ6IQIIdQQQ5I", ["hccl_info"]):
        task = tasks.holding(thread, time)
        assert strings[str(fields[0])] == task.name
        task.rank, task.peer, task.size, _, task.plane = fields[3:8]
        task.bytes, _, _, task.link, task.transport, task.rdma = fields[15:]
    hardware = read_hardware(directory)
    for _, thread, time, (device, *ids, batch, code) in stream("compact.task_track", 64, "4HQ", ["task_track"]):
        task = tasks.holding(thread, time)
        task.device, task.start, task.stop = device, hardware.pop((device, *ids, 0)), hardware.pop((device, *ids, 1))
        assert batch == 0 and f"5000_{code}" in types and task.start < task.stop
    assert not hardware

    for op in ops.all:
        masters = {task.plane for task in op.tasks if task.kind == "master"}
        assert not op.tasks or (op.basic == (op.name, 9) and op.group and len(masters) == 1)
        assert all(task.start and (task.plane in masters) == (task.kind == "master") for task in op.tasks)
    return ops.all


def transfers_and_waits(op, plane):
    """What `msprof --analyze` finds on one plane: transfers as (peer, transport, bytes, ns), and the waiting in ns."""
    tasks = sorted((task for task in op.tasks if task.plane == plane), key=lambda task: task.start)
    handshake = 2 if "send" in op.name.lower() or "receive" in op.name.lower() else 4
    assert all(task.rdma != PAYLOAD for task in tasks) or len({task.start for task in tasks}) == len(tasks)
    transfers, wait, at = [], 0, 0
    while at < len(tasks):
        task = tasks[at]
        if task.rdma == PAYLOAD:
            payloads = list(itertools.takewhile(lambda each: each.rdma == PAYLOAD, tasks[at:]))
            at += len(payloads) - 1 + handshake
            assert task.transport == RDMA and at < len(tasks), "too few tasks follow a payload"
            transfers.append((task.peer, "RDMA", sum(each.bytes for each in payloads), tasks[at].stop - task.start))
        elif task.name in ("Memcpy", "Reduce_Inline") and task.transport == SDMA:
            transfers.append((task.peer, SDMA_LINKS[task.link], task.bytes, task.stop - task.start))
        elif task.name == "Notify_Wait":
            wait += task.stop - task.start
        at += 1
    return transfers, wait


def transfers_of(op):
    return [each for plane in sorted({task.plane for task in op.tasks}) for each in transfers_and_waits(op, plane)[0]]


def analyse(op):
    """Elapse, transit and wait in milliseconds, as `msprof --analyze` works them out."""
    masters = [task for task in op.tasks if task.kind == "master"]
    transfers, wait = transfers_and_waits(op, masters[0].plane)
    transit = sum(time for _, transport, _, time in transfers if transport != "LOCAL")
    return (max(task.stop for task in masters) - min(task.start for task in masters)) / 1e6, transit / 1e6, wait / 1e6
