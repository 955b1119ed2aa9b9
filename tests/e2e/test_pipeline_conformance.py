"""`hccl-diag pipeline` on the golden programs, and against a cycle-by-cycle reading of the rules on random ones."""

import csv
import json
import random
from pathlib import Path

import pytest
from perfetto_rules import load_trace

CASES = Path(__file__).parent.parent / "data" / "pipeline"
# Total cycles under the 910B1 table, with repeat curves converted from GiB/s.
TOTALS = {
    "01_staged_weights": 1323, "02_matmul_double_buffer": 47120, "03_vector_add": 5123, "04_two_cores": 2609,
    "05_cross_core_flags": 10356, "06_transfer_costs": 47018, "07_compute_costs": 6071, "08_value_handshake": 2221,
    "b1_reduce_and_broadcast": 600, "b2_slice_operand": 812,
}
BROKEN = {
    "e1_count_mismatch": ["2 sets, 1 wait", "MTE2>V id 1 is set at program.py:9 but never awaited"],
    "e2_event_id_reused": ["MTE2>V id 0 is set twice (at program.py:8 and at program.py:10)"],
    "e3_duplicate_wait": ["MTE2>V id 0", "awaited twice (at program.py:10 and at program.py:11)"],
    "e4_no_partner": ["MTE2>V id 0 is set at program.py:8", "MTE3>V id 0 is awaited at program.py:9"],
    "e5_event_id_range": ["program.py:10: event_id", "65536"],
    "e6_deadlock_flags": ["program.py:8: it awaits V>MTE2 id 0", "program.py:10: it awaits MTE2>V id 0",
                          "cycle: PIPE-MTE2 -> PIPE-V -> PIPE-MTE2"],
    "e7_deadlock_unwritten": ["PIPE-V is blocked at VADD at program.py:9", "second input", "never written"],
}


def rows(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def total_cycles(done):
    return json.loads(done.stdout)["chips"][0]["total_cycles"]


def comparable_events(path):
    """msKPP draws flags longer than they are, and gives a process's name no thread."""
    trace = json.loads(path.read_text())
    assert trace["displayTimeUnit"] == "ns"
    for event in trace["traceEvents"]:
        event.pop({"SET_FLAG": "dur", "WAIT_FLAG": "dur", "process_name": "tid"}.get(event["name"]), None)
    return sorted(json.dumps(event, sort_keys=True) for event in trace["traceEvents"])


@pytest.mark.parametrize("case", TOTALS)
def test_the_vendor_table_gives_mskpps_results(hccl_diag, shared_dir, tmp_path, case):
    reference = shared_dir / "conformance" / "pipeline"
    command = ["pipeline", CASES / case / "program.py", "-o", tmp_path, "--costs", reference / "cost-910b1.tsv"]
    assert total_cycles(hccl_diag(*command, "--json")) == TOTALS[case]

    assert "cost-910b1.tsv, with loads into L0A and L0B" in hccl_diag(*command, "--mskpp-rates").stdout
    assert (tmp_path / "timeline.csv").read_bytes() == (CASES / case / "expected_timeline.csv").read_bytes()
    mskpp_is_right = not case.startswith("b")
    for name in ("Pipe_statistic.csv", "Instruction_statistic.csv"):
        corrected = CASES / case / f"expected_{name}"
        if corrected.exists() or mskpp_is_right:
            expected = corrected if corrected.exists() else reference / case / "upstream" / name
            assert sorted(map(str, rows(tmp_path / name))) == sorted(map(str, rows(expected)))
    if mskpp_is_right:
        assert comparable_events(tmp_path / "trace.json") == comparable_events(reference / case / "upstream/trace.json")


@pytest.mark.parametrize("case", TOTALS)
def test_the_built_in_model_is_within_a_tenth_and_warns_of_nothing(hccl_diag, tmp_path, case):
    done = hccl_diag("pipeline", CASES / case / "program.py", "-o", tmp_path, "--json")
    assert total_cycles(done) == pytest.approx(TOTALS[case], rel=0.1)
    assert "built-in" in done.stdout and done.stderr == ""
    assert load_trace(tmp_path / "trace.json") == []

    def without_times(path):
        return [[cell for column, cell in row.items() if "cycle" not in column] for row in rows(path)]

    assert without_times(tmp_path / "timeline.csv") == without_times(CASES / case / "expected_timeline.csv")


def test_the_built_in_model_prices_usual_converting_loads_within_a_tenth(hccl_diag, shared_dir, tmp_path):
    (tmp_path / "k.py").write_text("""from mskpp import *
with Chip("Ascend910B1"):
    for rows in (16, 32, 64, 96, 128, 256, 288, 384):
        Tensor("L1", format="NZ").load(Tensor("GM", "FP16", [rows, 256], "ND"))""")

    def cycles(*options):
        hccl_diag("pipeline", "k.py", "-o", "out", *options, cwd=tmp_path)
        return [int(row["end_cycle"]) - int(row["start_cycle"]) for row in rows(tmp_path / "out" / "timeline.csv")]

    assert cycles() == pytest.approx(cycles("--costs", shared_dir / "conformance/pipeline/cost-910b1.tsv"), rel=0.1)


@pytest.mark.parametrize("case", BROKEN)
def test_a_broken_program_names_its_lines_and_writes_nothing(hccl_diag, tmp_path, case):
    done = hccl_diag("pipeline", "program.py", "-o", tmp_path / "out", cwd=CASES / case, status=2)
    for text in BROKEN[case]:
        assert text in done.stderr
    assert list(tmp_path.iterdir()) == []


def random_program(seed):
    """Source text, and for each instruction its queue, what it needs and what it provides."""
    chance = random.Random(seed)
    lines, steps, written = [], [], {core: [] for core in "abc"}
    for n in range(400):
        core, other = chance.choice("abc"), chance.choice("abc")
        if not written[core] or chance.random() < 0.3:
            lines.append((core, f't{n} = Tensor("UB"); t{n}.load(gm[:{chance.randint(1, 9000)}])'))
            steps.append(((core, "PIPE-MTE2"), [], n))
            written[core].append(n)
        elif chance.random() < 0.6:
            x, y = chance.choice(written[core][-4:]), chance.choice(written[core])
            lines.append((core, f't{n} = vadd(t{x}[:][::2], t{y}, Tensor("UB"))()[0]'))
            steps.append(((core, "PIPE-V"), [x, y], n))
            written[core].append(n)
        else:
            source, target = chance.choices(["PIPE-MTE2", "PIPE-V", "PIPE-S", "PIPE-FIX"], k=2)
            flag = f'("{core}_{source}", "{other}_{target}", {n})'
            lines += [(core, f"set_flag{flag}"), (other, f"wait_flag{flag}")]
            steps += [((core, source), [], n), ((other, target), [n], None)]
    head = 'from mskpp import *\nwith Chip("Ascend910B1"):\n    gm = Tensor("GM", "FP16", [9000], "ND")\n'
    return head + "".join(f'    with Core("{core}"): {line}\n' for core, line in lines), steps


@pytest.mark.parametrize("seed", range(3))
def test_each_instruction_of_a_random_program_starts_as_early_as_the_rules_allow(hccl_diag, tmp_path, seed):
    source, steps = random_program(seed)
    (tmp_path / "random.py").write_text(source)
    summary = json.loads(hccl_diag("pipeline", tmp_path / "random.py", "-o", tmp_path, "--json").stdout)["chips"][0]
    queues = {}
    for row in rows(tmp_path / "timeline.csv"):
        queues.setdefault((row["core"], row["pipe"]), []).append((int(row["start_cycle"]), int(row["end_cycle"])))

    free, provided, stalled = {}, {}, 0
    for queue, needs, provides in steps:
        start, end = queues[queue].pop(0)
        assert start == max([free.get(queue, 0)] + [provided[need] for need in needs])
        stalled += start - free.get(queue, 0)
        free[queue] = provided[provides] = end

    assert sum(stall["cycles"] for stall in summary["stalls"]) == stalled
    path = rows(tmp_path / "critical_path.csv")
    assert [row["start_cycle"] for row in path] == ["0"] + [row["end_cycle"] for row in path[:-1]]
    assert int(path[-1]["end_cycle"]) == summary["total_cycles"] == max(free.values())
