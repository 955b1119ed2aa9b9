"""START and STOP order the records around them, though the pipeline is never given time to settle."""

from scenarios import GRAPH, comm, register, report, start, stop, task

DEVICES = range(4)


def ops(count, **fields):
    return [step for number in range(count) for device in DEVICES for step in (
        register(f"on{device}", dataCount=number, **fields), task(f"on{device}", repeat=5), report(f"on{device}"))]


def comms():
    return [comm(f"on{device}", device=device) for device in DEVICES]


def test_stop_returns_after_everything_before_it_and_nothing_follows(replay, threads):
    before = [*comms(), start(), *ops(25), stop()]
    output = replay(*before, *ops(25), settle=False, settings=threads)
    stopped = output.lines.index({"step": len(before), "rc": 0})
    assert len(output.records("hccl_info")) == 25 * len(DEVICES) * 5
    assert [line for line in output.lines[stopped:] if "fn" in line] == []


def test_start_replays_graph_ops_that_are_still_in_the_pipeline(replay, threads):
    before = [*comms(), *ops(25, opMode=GRAPH), start()]
    output = replay(*before, *ops(5), settle=False, settings=threads)
    infos = output.records("op_info")
    assert [record["aging"] for record in infos] == [0] * 25 * len(DEVICES) + [1] * 5 * len(DEVICES)
    assert {record["step"] for record in infos if record["aging"] == 0} == {len(before)}
    assert len(output.records("hccl_info")) == 30 * len(DEVICES) * 5


def test_types_are_registered_before_any_record(replay, threads):
    output = replay(*comms(), *ops(10), start(), *ops(10), settle=False, settings=threads)
    calls = [line["fn"] for line in output.lines if "fn" in line]
    assert calls[0] == "MsprofRegTypeInfo" and "MsprofRegTypeInfo" not in calls[1:]
    assert len(output.records("op_info")) == 10 * len(DEVICES)
