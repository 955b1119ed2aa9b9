"""Walks through the report as a user does, and compares what it shows with the commands' JSON."""

import csv
import json

import profiler_traces
import pytest
from report_pages import click_at_pointer, facts, follow, navigate, point_at, rows, texts

FIGURES = {"Length": "length_ms", "Compute": "compute_ms", "Exposed comm": "exposed_communication_ms",
           "Idle": "idle_ms", "Exposed wait": "exposed_wait_ms", "Exposed transfer": "exposed_transfer_ms",
           "Overlap": "overlap_ms"}


def nanoseconds(milliseconds):
    """`slow` rounds to the microsecond."""
    return pytest.approx(milliseconds * 1e6, abs=501)


def picture(page, caption):
    return page.find_element("xpath", f'//figure[contains(figcaption, "{caption}")]/*[1]')


@pytest.fixture(scope="module")
def answer(hccl_diag):
    return lambda command, job: json.loads(hccl_diag(command, job, "--json", status=None).stdout)


@pytest.fixture
def report_of(hccl_diag, browser, tmp_path):
    def open_report(job):
        hccl_diag("report", job, "-o", tmp_path / "report.html")
        return browser(tmp_path / "report.html")

    return open_report


@pytest.fixture(scope="module")
def job(generate_job, tmp_path_factory):
    """Sixteen ranks in two stages, of which rank 13 is slow from step 10."""
    folder = tmp_path_factory.mktemp("generated") / "job"
    generate_job(folder, "--tensor", 2, "--data", 4, "--pipeline", 2, "--steps", 20,
                 "--fault", "straggler,rank=13,step=10,factor=3")
    return folder


def test_clicks_lead_from_the_verdict_to_one_call(job, answer, report_of):
    slow, page = answer("slow", job), report_of(job)
    assert texts(page, ".verdict strong") == [slow["summary"]]
    assert [row["Gain"] for row in rows(page, "findings")] == [nanoseconds(one["gain_ms"]) for one in slow["findings"]]

    follow(page, ".verdict a")
    shown, rank = facts(page), slow["ranks"][13]
    assert texts(page, "#trail") == ["Rank 13"] and shown["Host"] == slow["culprits"][0]["host"]
    assert shown["Cost"] == nanoseconds(slow["culprits"][0]["cost_ms"])
    assert [shown[name] for name in ("Excess", "Own time", "Wait", "Transfer")] == [
        nanoseconds(rank[key]) for key in ("excess_ms", "own_ms", "wait_ms", "transfer_ms")]
    lengths = {step["step"]: step["duration_ms"] for step in slow["steps"]}
    steps = [step for step in rows(page, "late-steps") if step["Step"] != "unknown"]
    assert [step["Step time"] for step in steps] == [nanoseconds(lengths[step["Step"]]) for step in steps]
    slow_steps = {number for number in lengths if number >= 10}
    assert {step["Step"] for step in steps[:len(slow_steps)]} == slow_steps

    follow(page, "#late-steps td[data-v] a")
    call = rows(page, "late-calls")[0]
    follow(page, "#late-calls a")
    assert texts(page, "#trail") == [f"Rank 13 › Step {steps[0]['Step']:.0f} › {call['Call']}"]
    members = rows(page, "arrivals")
    assert members[0]["Rank"] == 13 and members[-1]["Arrival"] == 0
    assert max(member["Wait"] for member in members) == call["Others waited"]
    assert texts(page, "#stack h3") == ["Stack"]

    follow(page, "#explorer dd a")
    assert sorted(row["Rank"] for row in rows(page, "members")) == sorted(member["Rank"] for member in members)
    navigate(page, page.back)
    page.refresh()
    assert rows(page, "arrivals") == members
    follow(page, "#close")
    assert not page.find_element("id", "explorer").is_displayed()


def test_a_call_shows_the_arrivals_that_were_recorded(generate_job, hccl_diag, report_of, tmp_path):
    generate_job(tmp_path / "job", "--tensor", 1, "--data", 4, "--pipeline", 1, "--fault", "straggler,rank=2,factor=3")
    page = report_of(tmp_path / "job")
    for link in ".verdict a", "#late-steps a", "#late-calls a":
        follow(page, link)
    number = texts(page, "#trail b")[0].split("#")[1]
    hccl_diag("export", tmp_path / "job", "--format", "csv", "-o", tmp_path / "tables")
    with open(tmp_path / "tables" / "ops.csv") as file:
        begins = {int(call["rank"]): int(call["begin_ns"]) for call in csv.DictReader(file)
                  if (call["comm"], call["number"]) == (facts(page)["Communicator"], number)}
    assert len(begins) == 4
    assert {member["Rank"]: member["Arrival"] for member in rows(page, "arrivals")} == {
        rank: begin - min(begins.values()) for rank, begin in begins.items()}


def test_pictures_and_cells_tell_exact_values_and_lead_to_their_rank(job, answer, report_of):
    slow, page = answer("slow", job), report_of(job)
    rank = slow["ranks"][13]

    def milliseconds(tip, label=""):
        (line,) = (line for line in tip.splitlines() if line.startswith(label))
        return pytest.approx(float(line.split()[-2].replace(",", "")), abs=1e-3)

    cost = page.find_element("css selector", "#findings td:nth-child(3)")
    assert slow["findings"][0]["gain_ms"] == milliseconds(point_at(page, cost))
    tip = point_at(page, picture(page, "A straggler has more own time"), across=13.5 / 16)
    assert tip.startswith("Rank 13\n") and rank["wait_ms"] == milliseconds(tip, "Wait")
    tip = point_at(page, picture(page, "Step time"), across=0.99)
    assert slow["steps"][-1]["duration_ms"] == milliseconds(tip, "Step time")
    assert point_at(page, picture(page, "share of each moment"), 0.9, 13.5 / 16).startswith("Rank 13\n")

    tip = point_at(page, picture(page, "A column is one pipeline"), across=5.5 / 8, down=0.75)
    assert tip.startswith("Rank 13\nStage 1 of pipeline 5\n") and rank["excess_ms"] == milliseconds(tip, "Excess")
    click_at_pointer(page)
    assert texts(page, "#trail") == ["Rank 13"]


def test_the_search_finds_ranks_hosts_and_communicators(job, answer, report_of):
    summary, page = answer("summary", job), report_of(job)
    search = page.find_element("id", "search")

    def find(query):
        navigate(page, lambda: search.send_keys(query + "\n"))
        return texts(page, "#trail")[0]

    assert find("1") == "Rank 1" and find("rank 12") == "Rank 12"
    host = summary["ranks"][9]["host"]
    assert find(host.upper()) == f"Host {host}"
    assert [row["Rank"] for row in rows(page, "members")] == [
        rank["rank"] for rank in summary["ranks"] if rank["host"] == host]
    comm = summary["communicators"][0]
    assert find(comm["name"]) == f"Communicator {comm['name']}" and len(rows(page, "members")) == comm["size"]
    search.send_keys("no such name")
    assert texts(page, "#matches") == ["Nothing has that name."]


def test_a_rank_that_waits_in_several_calls_at_once_has_one_waiting_time(answer, report_of, tmp_path):
    for rank in range(2):
        events = [profiler_traces.event("kernel", "ncclDevKernel_AllReduce", 7 + stream,
                                        1_000_000 + 10_000 * step + 3000 * rank, 4000 - 3000 * rank, stream=7 + stream,
                                        **profiler_traces.collective("allreduce", str(stream), [0, 1]))
                  for step in range(5) for stream in range(2)]
        profiler_traces.write_trace(tmp_path / "job" / f"worker{rank}.pt.trace.json", rank, 2, events)
    waits = [rank["wait_ms"] for rank in answer("summary", tmp_path / "job")["ranks"]]
    assert waits == pytest.approx([5 * 3, 0], abs=0.01)
    shown = {row["Rank"]: row["Wait"] for row in rows(report_of(tmp_path / "job"), "ranks")}
    assert shown == {rank: nanoseconds(wait) for rank, wait in enumerate(waits)}


@pytest.mark.parametrize("sample", ["ddp-text-level1", "ddp-db-level0"])
def test_the_breakdown_of_a_real_profile_has_the_figures_of_summary(answer, report_of, shared_dir, sample):
    job = shared_dir / "samples" / "ascend" / sample
    summary, page = answer("summary", job), report_of(job)

    def assert_equal(shown, expected):
        assert len(shown) == len(expected) > 0
        for row, figures in zip(shown, expected):
            known = {heading: figures[key] for heading, key in FIGURES.items() if figures[key] is not None}
            assert "Compute" in known
            assert {heading: row[heading] / 1e6 for heading in known} == pytest.approx(known, abs=2e-6)

    assert texts(page, ".verdict strong") == [answer("slow", job)["summary"]]
    assert_equal(rows(page, "breakdown-ranks"), summary["ranks"])
    assert_equal(rows(page, "breakdown-steps"), summary["steps"])
    assert [row["Time"] for row in rows(page, "kernels")] == [nanoseconds(one["time_ms"]) for one in summary["kernels"]]
    assert [row["Length"] for row in rows(page, "idle-gaps")] == [
        nanoseconds(gap["length_ms"]) for gap in summary["idle_gaps"]]

    follow(page, "#breakdown-ranks tr:last-child a")
    last = summary["ranks"][-1]
    assert_equal(rows(page, "rank-breakdown"), [*last["steps"], last])
    assert facts(page)["Wait"] == nanoseconds(last["wait_ms"])


def test_a_real_pipeline_shows_the_bubbles_of_summary(answer, report_of, shared_dir):
    job = shared_dir / "samples" / "ascend" / "pp2dp2-4rank"
    first, last = answer("summary", job)["stages"]
    assert [row["Bubble"] for row in rows(report_of(job), "breakdown-stages")] == [
        nanoseconds(first["bubble_ms"]), nanoseconds(last["bubble_ms"])]
