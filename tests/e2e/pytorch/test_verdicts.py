"""`slow` on real jobs of four ranks, recorded with no option."""

import re

import pytest
from report_pages import follow, texts
from torch_jobs import printed_number

STEPS = 24


def functions(stack):
    return [frame["function"] for frame in stack]


def sole_culprit(slow):
    assert (slow["verdict"], [culprit["rank"] for culprit in slow["culprits"]]) == ("straggler", [2]), slow
    return slow["culprits"][0]


@pytest.mark.parametrize("model", ["ddp", "fsdp", "1f1b"])
def test_a_healthy_job_is_healthy_and_has_its_steps(torchrun, answer, tmp_path, model):
    torchrun.record(tmp_path, "--model", model, "--steps", STEPS, "--step-ms", 100)
    slow = answer("slow", tmp_path)
    assert (slow["verdict"], slow["culprits"]) == ("healthy", []), slow
    assert (len(slow["steps"]), slow["steps_inferred"]) == (STEPS, False)
    assert answer("hang", tmp_path)["verdict"] == "healthy"


def test_a_slow_loader_is_named_with_its_cost(torchrun, answer, hccl_diag, browser, tmp_path):
    capture = tmp_path / "job"
    job = torchrun.record(capture, "--fault", "loader", "--steps", STEPS, "--at", 8, "--ms", 100)
    culprit = sole_culprit(answer("slow", capture))
    assert culprit["cost_ms"] == pytest.approx(printed_number(job, "fault_ms"), rel=0.15)
    assert functions(culprit["stack"]) == ["load_batch", "train", "main", "<module>"]
    innermost = culprit["stack"][0]
    assert "time.sleep" in open(innermost["file"]).readlines()[innermost["line"] - 1]

    place = f"load_batch (train.py:{innermost['line']})"
    assert f"more than its peers in {place}" in " ".join(hccl_diag("slow", capture).stdout.split())
    hccl_diag("report", capture, "-o", tmp_path / "report.html", status=None)
    page = browser(tmp_path / "report.html")
    assert place in page.find_element("tag name", "body").text
    for link in ".verdict a", "#late-steps a", "#late-calls a":
        follow(page, link)
    assert texts(page, "#stack li") == ["{function} {file}:{line}".format(**frame) for frame in culprit["stack"]]


def test_long_garbage_collections_are_named_as_such(torchrun, answer, hccl_diag, tmp_path):
    job = torchrun.record(tmp_path, "--fault", "gc", "--steps", STEPS, "--at", 8)
    culprit = sole_culprit(answer("slow", tmp_path))
    assert culprit["cost_ms"] == pytest.approx(printed_number(job, "fault_ms"), rel=0.15)
    assert culprit["stack"][0]["function"] == "free_memory"
    assert culprit["cause"] == "garbage_collection"
    assert "garbage collection" in hccl_diag("slow", tmp_path).stdout


def test_a_checkpoint_is_one_pause_in_its_function(torchrun, answer, hccl_diag, tmp_path):
    torchrun.record(tmp_path, "--fault", "checkpoint", "--steps", STEPS, "--ms", 1500)
    assert sole_culprit(answer("slow", tmp_path))["stack"][0]["function"] == "save_checkpoint"
    assert re.search(r"paused once, .* in save_checkpoint", hccl_diag("slow", tmp_path).stdout)
