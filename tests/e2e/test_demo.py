import json
import subprocess
from pathlib import Path

from report_pages import follow, texts

DEMO = Path(__file__).resolve().parents[2] / "examples" / "demo"


def trace_events(path):
    trace = json.loads(path.read_text())
    return trace["traceEvents"] if isinstance(trace, dict) else trace


def test_the_demo_says_that_it_is_simulated_and_names_the_slow_card(build_dir, hccl_diag, tmp_path):
    shown = subprocess.run([DEMO, build_dir, tmp_path], capture_output=True, text=True, check=True).stdout
    assert "is simulated" in shown and "AllReduce" in shown and str(tmp_path / "trace.json") in shown

    verdict, wrote = shown.splitlines()[-2:]
    assert verdict.startswith("Rank 2 ") and "The card of rank 2 is slow" in shown
    assert wrote == f"Wrote {tmp_path / 'report.html'}" and verdict in (tmp_path / "report.html").read_text()

    slow = json.loads(hccl_diag("slow", tmp_path / "job", "--json", status=None).stdout)
    assert [(culprit["rank"], culprit["where"]) for culprit in slow["culprits"]] == [(2, "card")]
    assert sum(event.get("name") == "AllReduce" for event in trace_events(tmp_path / "trace.json")) >= 4 * 24 * 8


def test_the_example_of_the_c_api_records_four_ranks_and_their_notifies(build_dir, hccl_diag, tmp_path):
    job = tmp_path / "job"
    assert "every sum is right" in hccl_diag("record", "-o", job, "--", build_dir / "bin" / "ring_all_reduce").stdout

    verdict = hccl_diag("report", job, "-o", tmp_path / "report.html").stdout.splitlines()[0]
    assert verdict.startswith("Rank 2 ") and verdict in (tmp_path / "report.html").read_text()
    ranks = json.loads(hccl_diag("summary", job, "--json").stdout)["ranks"]
    assert [(rank["ops"], rank["dropped"]) for rank in ranks] == [({"AllReduce": 60}, 0)] * 4
    hccl_diag("trace", job, "-o", tmp_path / "trace.json")
    assert sum(event["ph"] == "s" for event in trace_events(tmp_path / "trace.json")) == 4 * 60 * 6


def test_the_examples_call_site_is_the_line_of_its_call(build_dir, hccl_diag, browser, tmp_path):
    source = (DEMO.parent / "ring_all_reduce" / "ring_all_reduce.cpp").read_text().splitlines()
    line = 1 + source.index("    ring.all_reduce(gradients);")
    hccl_diag("record", "-o", tmp_path / "job", "--", build_dir / "bin" / "ring_all_reduce")
    scopes = json.loads(hccl_diag("metrics", tmp_path / "job", "--json").stdout)["scopes"]
    assert scopes[-1]["line"] == line

    hccl_diag("report", tmp_path / "job", "-o", tmp_path / "report.html")
    page = browser(tmp_path / "report.html")
    for link in ".verdict a", "#late-steps a", "#late-calls a":
        follow(page, link)
    assert texts(page, "#call-site")[0].endswith(f"ring_all_reduce.cpp:{line})")
