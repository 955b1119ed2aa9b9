"""Where ms_service_profiler.parse is wrong, our results follow from the input."""

import json
import sqlite3
from collections import Counter, defaultdict
from contextlib import closing
from statistics import mean, median

import pytest
from recordings import EPOCH_NS, column, generate, instant, recorded_events, simple_request, span, write_process

SCHEDULES = ("BatchSchedule", "batchFrameworkProcessing")
EPOCH_MS = EPOCH_NS / 1e6
RUNS = {
    "vllm_preempting": "vllm 30 --seed 11 --dp 2 --blocks 24 --rate 60 --max-output 40",
    "vllm_cut_short": "vllm 30 --seed 12 --stop-ms 400 --rate 200 --max-batch 4",
    "mindie_swapping": "mindie 30 --seed 13 --dp 2 --blocks 24 --rate 60 --max-output 40",
    "pd_bare": "pd 10 --seed 14 --dp 2 --bare-pull",
}


@pytest.fixture(scope="module")
def run(parse, data_dir, tmp_path_factory):
    """The events and results of one of RUNS, or of a recording in tests/data."""
    done = {}

    def get(name):
        if name not in done:
            directory = data_dir / "serving" / name / "input"
            if name in RUNS:
                directory = generate(tmp_path_factory.mktemp(name), RUNS[name])
            done[name] = recorded_events(directory), parse(directory)
        return done[name]

    return get


def named(events, *names):
    return [event for event in events if event.name in names]


def by_request(results, name):
    return {row["http_rid"]: row[name] for row in results.csv("request")}


def near(expected):
    return pytest.approx(expected, abs=0.002)


@pytest.mark.parametrize("name", ["vllm_single", "vllm_preempting"])
def test_first_token_is_the_first_detokenize_that_lists_the_request(run, name):
    events, results = run(name)
    expected = {arrival.ids[0]: next(e.end for e in named(events, "detokenize") if arrival.ids[0] in e.ids)
                - arrival.start for arrival in named(events, "httpReq")}
    assert by_request(results, "first_token_latency(ms)") == near(expected)
    curve = results.table("first_token_latency")
    assert curve[0]["p50_alltime"] == near(median(expected.values()))
    assert min(column(curve, "min_value")) == near(min(expected.values()))


def test_a_request_that_is_cut_off_between_prefill_chunks_has_no_first_token(parse, tmp_path):
    write_process(tmp_path, simple_request("done") + [instant(14.5, "Engine", "detokenize", {"rid": ["done"]})]
                  + simple_request("cut off", 20)[:-1])
    assert by_request(parse(tmp_path), "first_token_latency(ms)") == {"done": 14.5, "cut off": None}


@pytest.mark.parametrize("name", ["vllm_preempting", "mindie_swapping", "pd_disaggregated"])
def test_queue_wait_sums_the_stays_outside_the_running_queue(run, name):
    events, results = run(name)
    expected, stays = defaultdict(float), Counter()
    for event in named(events, "Enqueue", "Dequeue"):
        if (event.args.get("status") or event.args["scope#QueueName"]).lower() != "running":
            expected[event.ids[0]] += event.end if event.name == "Dequeue" else -event.start
            stays[event.ids[0]] += event.name == "Dequeue"
    assert max(stays.values()) > 1
    assert by_request(results, "queue_wait_time(ms)") == pytest.approx(expected, abs=0.01)


def test_what_is_unknown_of_an_unfinished_request_is_null_and_it_sorts_by_arrival(run):
    events, results = run("vllm_cut_short")
    rows, arrivals = results.csv("request"), named(events, "httpReq")
    assert column(rows, "http_rid") == [event.ids[0] for event in arrivals]
    assert column(rows, "start_time(ms)") == [EPOCH_MS + int(event.start) for event in arrivals]
    admitted = {event.ids[0] for event in named(events, "Dequeue")}
    waiting = [row for row in rows if row["http_rid"] not in admitted]
    assert waiting
    for row in waiting:
        assert row["queue_wait_time(ms)"] is row["first_token_latency(ms)"] is row["execution_time(ms)"] is None


@pytest.mark.parametrize("name", ["vllm_single", "mindie_single", "pd_disaggregated"])
def test_prefill_speed_counts_tokens(run, name):
    events, results = run(name)
    speeds = []
    for batch in named(events, *SCHEDULES):
        end = next(e.end for e in named(events, "modelExec", "Execute") if e.entries == batch.entries)
        tokens = sum(entry.get("num_scheduled_tokens", entry.get("num_scheduled_tokens="))
                     for entry in batch.entries if entry.get("type", entry["iter"]) == 0)
        speeds += [(batch.start, tokens / (end - batch.start) * 1000) for entry in batch.entries if entry["iter"] == 0]
    windows = defaultdict(list)
    for time, speed in speeds:
        windows[(time - speeds[0][0]) // 100].append(speed)
    assert column(results.table("prefill_gen_speed"), "avg") == pytest.approx(list(map(mean, windows.values())), 1e-4)


@pytest.mark.parametrize("name", ["vllm_single", "vllm_preempting", "mindie_swapping", "pd_bare"])
def test_batch_tables_join_on_the_number_of_the_schedule_event(run, name):
    events, results = run(name)
    number, latest, expected, pending = 0, {}, [], {}
    for event in named(events, *SCHEDULES, "modelExec", "Execute", "modelRunnerExec", "preprocess", "forward"):
        if event.name in SCHEDULES:
            latest[tuple(event.ids)] = number = number + 1
        if event.name == "preprocess":
            pending[event.pid] = event
            continue
        for part in filter(None, (pending.pop(event.pid, None), event)):
            expected.append((latest[tuple(event.ids)], part.name, part.pid))
    parts = [(row["batch_id"], row["event"], row["pid"]) for row in results.table("batch_exec")]
    assert sorted(parts) == sorted(expected)
    members = [(number, rid, entry["iter"]) for number, batch in enumerate(named(events, *SCHEDULES), 1)
               for rid, entry in zip(batch.ids, batch.entries)]
    assert sorted((row["batch_id"], row["rid"], row["iter"]) for row in results.table("batch_req")) == sorted(members)


@pytest.mark.parametrize("name", ["mindie_single", "mindie_swapping", "pd_disaggregated"])
def test_a_requests_blocks_are_those_at_its_position_in_the_forward(run, name):
    events, results = run(name)
    batches, forwards = named(events, *SCHEDULES), named(events, "forward")
    for row in results.table("batch_req"):
        forward = next(e for e in forwards if e.start >= batches[row["batch_id"] - 1].start and row["rid"] in e.ids)
        assert row["block"] == forward.args["blocks"][forward.ids.index(row["rid"])]


def test_batch_times_are_in_milliseconds_and_the_manuals_columns_follow(run):
    events, results = run("mindie_single")
    rows = results.csv("batch")
    assert column(rows, "end_time(ms)") == near([EPOCH_MS + e.end for e in named(events, "BatchSchedule", "Execute")])
    assert all((row["start_time"], row["end_time"], row["total_batch_size"], row["total_blocks"])
               == (row["start_datetime"], row["end_datetime"], row["batch_size"], None) for row in rows)


def test_a_workers_entries_take_their_phase_from_the_scheduler(run):
    sizes = None
    for row in run("vllm_single")[1].csv("batch"):
        sizes = (row["prefill_batch_size"], row["decode_batch_size"]) if row["name"] in SCHEDULES else sizes
        assert (row["prefill_batch_size"], row["decode_batch_size"]) == sizes


def test_kv_usage_is_known_wherever_free_blocks_are(run):
    rows = run("mindie_swapping")[1].csv("kvcache")
    assert {"SwapIn", "SwapOut"} <= set(column(rows, "name"))
    assert column(rows, "kvcache_usage_rate") == pytest.approx([1 - row["device_kvcache_left"] / 24 for row in rows])
    pulls = [row for row in run("pd_disaggregated")[1].csv("kvcache") if row["name"] == "PullKVCache"]
    assert set(column(pulls, "kvcache_usage_rate")) == {None}


def test_kv_usage_is_known_in_a_recording_without_allocations(parse, tmp_path):
    write_process(tmp_path, [instant(0, "KVCache", "SwapIn", {"deviceBlock=": 25}),
                             instant(1, "KVCache", "Free", {"deviceBlock=": 100, "UsagePercent=": 0.5})])
    assert column(parse(tmp_path).csv("kvcache"), "kvcache_usage_rate") == [0.75, 0.5]


def test_each_kv_cache_has_its_own_size(parse, tmp_path):
    changes = [("Allocate", 0, 50), ("Allocate", 1, 50), ("Allocate", 2, 50), ("Free", 0, 100), ("Free", 1, 200)]
    write_process(tmp_path, [instant(time, "KVCache", name, {"rid": "a", "scope#dp": dp, "deviceBlock=": left})
                             for time, (name, dp, left) in enumerate(changes)])
    assert column(parse(tmp_path).csv("kvcache"), "kvcache_usage_rate") == [0.5, 0.75, None, 0, 0]


@pytest.mark.parametrize("name", ["vllm_single", "mindie_single", "pd_disaggregated"])
def test_the_block_counter_shows_every_known_value_and_no_other(run, name):
    events, results = run(name)
    free = [event.args.get("FreeBlocks=", event.args.get("deviceBlock=")) for event in events]
    free = [count for count in free if count is not None]
    assert [event["args"]["Device Block"] for event in results.trace("C")] == free
    assert [count for count in column(results.csv("kvcache"), "free_blocks") if count is not None] == free


def test_a_release_does_not_claim_an_empty_cache(run):
    releases = [row for row in run("vllm_single")[1].csv("kvcache") if row["name"] == "Free"]
    assert {(row["total_blocks"], row["used_blocks"], row["blocks_freed"]) for row in releases} == {(None, None, None)}


def test_a_forward_has_the_dp_rank_of_its_process(run):
    ranks = {(row["prof_id"][-4:], row["dp_rank"]) for row in run("vllm_preempting")[1].csv("forward")}
    assert ranks == {("4200", 0), ("4250", 0), ("4350", 1), ("4400", 1)}


def test_pulls_without_block_tables_are_listed(run):
    events, results = run("pd_bare")
    pulls = results.csv("pd_split_kvcache")
    assert [(row["rid"], row["rank"], row["block_tables"], row["seq_len"]) for row in pulls] == [
        (event.ids[0], event.args["rank"], None, None) for event in named(events, "PullKVCache")]


def test_the_coordinator_table_is_the_same_from_both_formats(run, parse, tmp_path):
    current = parse(generate(tmp_path, "pd 12 --seed 8 --rate 3.5 --max-output 8"))
    assert current.csv("coordinator") == run("pd_disaggregated")[1].csv("coordinator")
    assert current.table("coordinator_info") == current.table("coordinator")


def test_an_idle_coordinator_bucket_carries_the_running_count(parse, tmp_path):
    write_process(tmp_path, [
        instant(0, "Coordinator", "RequestDispatch", {"rid": "a", "PrefillAddress": "p", "DecodeAddress": "d"}),
        instant(10_000, "Coordinator", "GenerateToken", {"rid": "a", "Phase": "prefill"}),
        instant(20_000, "Coordinator", "ReqFinish", {"rid": "a"})])
    rows = parse(tmp_path).csv("coordinator")
    assert [row["time"][-2:] for row in rows[::2]] == ["00", "05", "10", "15", "20"]
    assert column(rows, "running_count") == [0, 1, 0, 1, 1, 0, 1, 0, 0, 0]


def test_any_grouped_matmul_version_and_layer_count(parse, tmp_path):
    generate(tmp_path, "mspti 1 --tp 1")
    with closing(sqlite3.connect(next(tmp_path.rglob("*.db")))) as database, database:
        database.execute("UPDATE Api SET name = replace(name, 'V4', 'V5')")
        durations = [row[0] for row in database.execute("SELECT end - start FROM Kernel ORDER BY correlationId")]
        exchanges = sorted(row[0] for row in database.execute("SELECT end - start FROM Communication"))
    results = parse(tmp_path, "--moe-layers", 2)
    assert results.csv("ep_balance") == [{"5200": sum(durations[0::4] + durations[1::4]), "layer": 0},
                                         {"5200": sum(durations[2::4] + durations[3::4]), "layer": 1}]
    [row] = results.csv("moe_analysis")
    assert row["CI Lower"] == pytest.approx(exchanges[2] + 0.875 * (exchanges[3] - exchanges[2]))
    assert row["CI Upper"] == pytest.approx(exchanges[112] + 0.125 * (exchanges[113] - exchanges[112]))


def test_npu_samples_wrapped_attributes_and_both_tables_are_read(parse, tmp_path):
    wrapped = r'{"name": "httpRes", "domain": "Request", "msg": "{\"rid\": \"a\", \"replyTokenSize=\": 7}"}'
    write_process(tmp_path, [instant(0, "Request", "httpReq", {"rid": "a"}), instant(1, "npu", "", {"usage=": 41})],
                  mstx=[(EPOCH_NS + 5_000_000, EPOCH_NS + 5_000_000, wrapped)])
    results = parse(tmp_path)
    assert [(event["name"], event["args"]) for event in results.trace("C")] == [("NPU Usage", {"Usage": 41})]
    assert [(row["reply_token_size"], row["execution_time(ms)"]) for row in results.csv("request")] == [(7, 5)]


def test_queue_lengths_have_one_form_whatever_the_framework(run):
    events, results = run("vllm_single")
    assert [(row["status"], row["QueueSize="]) for row in results.table("request_status")] == [
        (event.args["scope#QueueName"], event.args["QueueSize="]) for event in named(events, "Enqueue", "Dequeue")]
    assert max(column(results.table("Request_Status_curve"), "running")) == 5
    legacy = run("mindie_legacy")[1].table("request_status")
    assert {row["status"]: row["QueueSize="] for row in legacy} == {"WAITING": 0, "RUNNING": 0, "END": 8}


def test_the_lane_order_names_real_lanes(run):
    results = run("vllm_single")[1]
    order = {(event["pid"], event["tid"]): event["args"]["sort_index"]
             for event in results.trace("M") if event["name"] == "thread_sort_index"}
    assert set(order) == {(event["pid"], event["tid"]) for event in results.trace("XIC")}
    assert order[4150, "Execute(4150)"] < order[4150, "Schedule(4150)"] < order[4150, "Schedule.KVCache"]
    assert {(int(row["pid"]), row["tid"]): row["thread_sort_index"] for row in results.table("thread")} == {
        lane: index for lane, index in order.items() if " (" not in lane[1]}


@pytest.mark.parametrize("name", ["vllm_single", "mindie_single", "mindie_legacy", "pd_disaggregated", "eplb_dynamic"])
def test_each_flow_starts_once_and_finishes_once(run, name):
    results, phases = run(name)[1], defaultdict(str)
    for event in results.trace("stf"):
        phases[event["cat"]] += event["ph"]
    assert all(text == "s" + "t" * (len(text) - 2) + "f" for text in phases.values())
    assert set(phases) == (set() if name == "eplb_dynamic" else set(column(results.csv("request"), "http_rid")))
    assert column(results.table("flow"), "type") == column(results.trace("stf"), "ph")


def test_expert_pictures_are_drawn_beside_other_recordings(parse, tmp_path):
    generate(tmp_path / "experts", "eplb 3 --periods 0")
    generate(tmp_path / "server", "mindie 2")
    assert "server-d0_eplb_0_summed_hot_map_by_rank.png" in parse(tmp_path).files()


def test_equal_pids_on_two_hosts_stay_apart(parse, tmp_path):
    for host in ("a", "b"):
        write_process(tmp_path, [span(0, 1, "Execute", f"on {host}", {"rid": "r", "id": 3, "pid": 4})], host, pid=7)
    results = parse(tmp_path)
    labels = {event["pid"]: event["args"]["labels"] for event in results.trace("M") if "labels" in event["args"]}
    assert {event["name"]: labels[event["pid"]] for event in results.trace("X")} == {"on a": "a", "on b": "b"}
    assert all((event["args"]["id"], event["args"]["pid"]) == (3, 4) for event in results.trace("X"))


@pytest.mark.parametrize("types, prefill_ms, decode_ms", [
    (["prefill", "decode", "decode"], 50, 40), (["Prefill", "Decode", "Decode"], 50, 40),
    (["prefill", "prefill", "decode"], 70, 20), (["unknown"] * 3, 50, 40)])
def test_sglangs_batches_of_plain_ids_count_in_their_phase(parse, tmp_path, types, prefill_ms, decode_ms):
    rows = [instant(0, "Request", "httpReq", {"rid": "r0"}), instant(100, "Request", "httpRes", {"rid": "r0"})]
    for batch_type, (start, end) in zip(types, [(1, 51), (52, 72), (73, 93)]):
        batch = {"rid": ["r0"], "batch_type": batch_type}
        rows += [span(start, start + 1, "Schedule", "batchFrameworkProcessing", batch),
                 span(start + 1, end, "ModelExecute", "modelExec", batch)]
    write_process(tmp_path, rows)
    results = parse(tmp_path, "--json")
    [request] = json.loads(results.stdout)["slowest_requests"]
    assert (request["stages_ms"]["prefill"], request["stages_ms"]["decode"]) == (prefill_ms, decode_ms)
    assert [(row["batch_type"], row["prefill_batch_size"], row["decode_batch_size"])
            for row in results.csv("batch") if row["name"] == "modelExec"] == [
        (name, name.lower() == "prefill", name.lower() == "decode") for name in types]
