"""Generated scenarios, which mix what HCCL's own scenarios show one at a time, against a sequential model."""

import random

import pytest
from host_model import DPU_TASKS, TASKS, HostModel
from scenarios import step

ACTIONS = {"comm": 2, "destroy": 1, "soc": 1, "start": 4, "stop": 3, "reg": 10, "task": 16, "dpu_task": 4,
           "aicpu_kernel": 4, "aiv_kernel": 3, "report_op": 9, "mc2": 2}
ON_LEGACY = ["destroy", "reg", "aicpu_kernel", "aiv_kernel", "report_op"]


def fields_of(action, draw):
    def wide(*names, bits=64):
        return {name: draw.getrandbits(draw.choice([4, bits])) for name in names}

    launch = wide("begin") | wide("stream", "task", bits=31)
    if action == "comm":
        return {"rank": draw.randrange(8), "size": 8, "device": draw.choice([0, 1, 64]), "v2": draw.random() < 0.8,
                "dpu_stream": draw.choice([60, 70_000])}
    if action == "soc":
        return {"type": draw.choice(["910B", "910_93", "950", "960"])}
    if action == "start":
        return {"mask": sum(bit for bit in (0x1, 0x2, 0x8, 0x800, 0x2000) if draw.random() < 0.5)}
    if action == "reg":
        return {"opMode": draw.choice([0, 1, 1, 2, 3, 258]), "opType": draw.choice([*range(22), 100, 103, 130, 258]),
                "reduceOp": draw.choice([0, 1, 2, 3, 4, 255]), "dataType": draw.choice([*range(20), 255, 260]),
                "engine": draw.randrange(-1, 6), **wide("dataCount")}
    if action == "mc2":
        return {"streams": draw.sample(range(99), draw.randrange(18)), **wide("kfc_stream", "parent_rank", bits=32)}
    if action.endswith("kernel"):
        return {**launch, "name": draw.choice(["Launch", "Größe"]), "rt_fail": draw.random() < 0.2}
    if not action.endswith("task"):
        return wide("begin")
    task = {**launch, **wide("end", "src", "dst", "size", "notify"), "master": draw.random() < 0.5,
            "type": draw.choice(DPU_TASKS if action == "dpu_task" else [*TASKS, "CCU", "CCU"]),
            "link": draw.randrange(10), **draw.choice([{}, {"remote": draw.randrange(8)}])}
    if task["type"] == "CCU":
        task["ccu"] = [{"name": f"step{index}", "kind": draw.randrange(4), **wide("instr", bits=16)}
                       for index in range(draw.randrange(4))]
    return task


def generate(seed, count=400):
    """The first communicator is a V2 one, since that is what loads the profiler."""
    draw = random.Random(seed)
    steps = [step("comm", comm="a", tid=1, **{**fields_of("comm", draw), "v2": True})]
    is_v2 = {"a": True}
    while len(steps) < count:
        (action,), name = draw.choices(list(ACTIONS), list(ACTIONS.values())), draw.choice("abc")
        if name not in is_v2:
            action = "comm"
        elif action == "comm" or not (is_v2[name] or action in ON_LEGACY):
            continue
        steps.append(step(action, comm=name, tid=draw.randint(1, 3), **fields_of(action, draw)))
        if action == "comm":
            is_v2[name] = steps[-1]["v2"]
        elif action == "destroy":
            del is_v2[name]
    return steps


def cut_down(record, like):
    return {key: cut_down(record.get(key, {}), value) if key == "data" else record.get(key)
            for key, value in like.items()}


@pytest.mark.parametrize("seed", range(4))
def test_a_generated_scenario_gives_what_the_model_gives(replay, threads, seed):
    steps, model = generate(seed), HostModel()
    output = replay(*steps, settings=threads)
    sent = {}
    for record in output.records():
        sent.setdefault(record["step"], []).append(record)
    for number, (action, code) in enumerate(zip(steps, output.codes(), strict=True), 1):
        expected_code, expected = model.run(action)
        records = [cut_down(*pair) for pair in zip(sent.get(number, []), expected, strict=True)]
        assert (code, records) == (expected_code, expected), f"step {number}: {action}"
