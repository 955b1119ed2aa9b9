"""On torch_npu the HCCL wrapper records the ops. This runs real PyTorch on a stand-in for it and on simulated cards."""

from collections import Counter


def test_the_adapter_adds_only_steps_groups_and_stacks(torchrun, build_dir, read_capture, answer, tmp_path):
    stack, capture = build_dir / "examples" / "simulated_stack", tmp_path / "job"
    (tmp_path / "cards").touch()
    simulated = {"LD_LIBRARY_PATH": f"{stack}/current:{stack}", "SIMULATED_STACK_FILE": str(tmp_path / "cards")}
    torchrun.record(capture, script="fake_npu/train.py", env=simulated)
    third = read_capture(capture)[2]
    assert Counter((op["comm"], op["count"]) for op in third["ops"] if op["kind"] in ("AllReduce", "Barrier")) == {
        ("group_name_0", 1024): 10, ("group_name_1 (tensor)", 8): 10}
    assert third["comms"]["group_name_1 (tensor)"] == {"rank": 1, "members": [0, 2]}

    slow = answer("slow", capture)
    assert (len(slow["steps"]), slow["steps_inferred"]) == (10, False)
    assert [(culprit["rank"], culprit["stack"][0]["function"]) for culprit in slow["culprits"]] == [(1, "load_batch")]
