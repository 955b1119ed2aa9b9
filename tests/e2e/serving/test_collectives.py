"""An hccl-diag capture beside a serving profile."""

import json
import subprocess

import pytest
from perfetto_rules import load_trace
from recordings import EPOCH_NS, column, span, write_process

CAPTURE_START_MS = (1_790_000_000 * 10**9 - EPOCH_NS) // 10**6


def capture_two_ranks(build_dir, directory, *flags):
    """A generated job of the processes 4000 and 4001 on the host node0."""
    subprocess.run([build_dir / "bin" / "generate-job", "-o", directory / "capture", "--tensor", "2", "--data", "1",
                    "--pipeline", "1", "--steps", "4", "--clock-offset", "0", *flags], check=True, capture_output=True)


def record_forwards(directory, start_ms, host="node0"):
    write_process(directory, [span(start_ms + 50 * n, start_ms + 50 * n + 40, "Execute", "forward",
                                   {"rid": ["a"], "batch_type": "Decode"}) for n in range(20)], host, pid=4000)


def test_collectives_join_the_trace_and_each_forward_gets_their_time(parse, build_dir, tmp_path):
    capture_two_ranks(build_dir, tmp_path)
    record_forwards(tmp_path, CAPTURE_START_MS)
    results = parse(tmp_path, "--json")
    collectives = [event for event in results.trace("X") if event["tid"].startswith("Collectives")]
    assert {event["pid"] for event in collectives} == {4000, 4001} and "AllReduce" in column(collectives, "name")
    assert len(results.table("slice")) == len(collectives) + 20
    assert len(load_trace(results.directory / "chrome_tracing.json")) == 19

    def overlap_ms(a, b):
        return max(0, min(a["ts"] + a["dur"], b["ts"] + b["dur"]) - max(a["ts"], b["ts"])) / 1000

    expected = [sum(overlap_ms(call, forward) for call in collectives if call["pid"] == 4000)
                for forward in results.trace("X") if forward["name"] == "forward"]
    assert max(expected) > 0
    assert column(results.csv("forward"), "communication_time(ms)") == pytest.approx(expected, abs=1e-6)
    assert json.loads(results.stdout)["forward_communication_ms"]["max"] == pytest.approx(max(expected))


def test_the_summary_says_when_only_launches_were_seen(parse, build_dir, tmp_path):
    capture_two_ranks(build_dir, tmp_path, "--launch-only")
    record_forwards(tmp_path, CAPTURE_START_MS)
    assert "until their launch returned" in parse(tmp_path).stdout


@pytest.mark.parametrize("start_ms, host, warning", [(0, "node0", "no collective in the time of the recording"),
                                                     (CAPTURE_START_MS, "other", "no process of the capture")])
def test_a_capture_of_another_run_gives_no_communication_time(parse, build_dir, tmp_path, start_ms, host, warning):
    capture_two_ranks(build_dir, tmp_path)
    record_forwards(tmp_path, start_ms, host)
    results = parse(tmp_path)
    assert warning in results.stderr and "communication_time(ms)" not in results.csv("forward")[0]
