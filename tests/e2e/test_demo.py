import json
import subprocess
from pathlib import Path

DEMO = Path(__file__).resolve().parents[2] / "examples" / "demo"


def test_the_demo_records_four_ranks_and_draws_their_notifies(build_dir, hccl_diag, tmp_path):
    shown = subprocess.run([DEMO, build_dir, tmp_path], capture_output=True, text=True, check=True).stdout
    assert "every sum is right" in shown and "AllReduce" in shown and str(tmp_path / "trace.json") in shown

    verdict, wrote = shown.splitlines()[-2:]
    assert verdict.startswith("Rank 2 ") and verdict in (tmp_path / "report.html").read_text()
    assert wrote == f"Wrote {tmp_path / 'report.html'}"

    ranks = json.loads(hccl_diag("summary", tmp_path / "job", "--json").stdout)["ranks"]
    assert [(rank["ops"], rank["dropped"]) for rank in ranks] == [({"AllReduce": 60}, 0)] * 4
    trace = json.loads((tmp_path / "trace.json").read_text())
    events = trace["traceEvents"] if isinstance(trace, dict) else trace
    assert sum(event["ph"] == "s" for event in events) == 4 * 60 * 6
