"""Every key that `--json` prints is in the manual, and no key that was ever printed goes away.

tests/data/json_keys lists them by command. A new key is added there; none is ever taken out.
"""

import json
import re
import subprocess
from pathlib import Path

import profiler_traces
import pytest

SOURCE_DIR = Path(__file__).resolve().parents[2]
RACING_KERNEL = """
from mskpp import Chip, Tensor, set_flag, vexp, wait_flag
with Chip("Ascend910B1"):
    x, y = Tensor("UB"), Tensor("UB")
    for turn in range(2):
        x.load(Tensor("GM", "FP16", [1024], "ND"))
        set_flag("PIPE-MTE2", "PIPE-V", turn)
        wait_flag("PIPE-MTE2", "PIPE-V", turn)
        vexp(x, y)()
"""

# For each command: the pages or sections that describe its output, and arguments that between them fill every list.
COMMANDS = {
    "summary": (["json#Shared keys", "json#summary", "json#Parts of a step"],
                ["healthy", "demo", "pipeline-traces"]),
    "trace": (["json#Shared keys", "json#trace"], ["healthy -o trace.json"]),
    "slow": (["json#Shared keys", "json#slow"], ["straggler", "slow-link", "traces"]),
    "diff": (["json#diff", "json#Parts of a step"],
             ["healthy straggler", "straggler healthy", "healthy slow-link", "slow-link healthy", "traces traces"]),
    "hang": (["json#Shared keys", "json#hang"], ["stalled", "other-count", "restarted"]),
    "watch": (["json#watch", "json#hang"], ["stalled --stall 3s"]),
    "metrics": (["metrics"], ["data/hpcview/config.xml -o view"]),
    "pipeline": (["pipeline"], ["racing.py -o model"]),
    "serving": (["serving"], ["--input-path data/serving/vllm_single/input --output-path results"]),
}

# The keys of these objects are the job's own names.
NAMED_BY_THE_JOB = {"summary": ["ranks[].ops"], "metrics": ["scopes[].values"], "serving": ["spans_ms"]}


def key_paths(value, path, named_by_the_job):
    if isinstance(value, list):
        for each in value:
            yield from key_paths(each, path + "[]", named_by_the_job)
    elif isinstance(value, dict):
        for key, each in value.items():
            inner = f"{path}.{'*' if path in named_by_the_job else key}".lstrip(".")
            yield inner
            yield from key_paths(each, inner, named_by_the_job)


@pytest.fixture(scope="module")
def inputs(generate_job, hccl_diag, build_dir, data_dir, tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    generate_job(folder / "healthy", "--steps", 30)
    generate_job(folder / "straggler", "--steps", 30, "--fault", "straggler,step=10,factor=3")
    generate_job(folder / "slow-link", "--steps", 30, "--tasks", "--fault", "slow-link,step=0,factor=10")
    for fault in ("stalled", "other-count"):
        generate_job(folder / fault, "--rings", "--fault", fault)
    generate_job(folder / "restarted", "--rings", "--fault", "killed")
    generate_job(folder / "restarted", "--seed", 2, "--start-delay", 3600)
    hccl_diag("record", "-o", folder / "demo", "--counters", "cs", "--", build_dir / "bin" / "ring_all_reduce")
    profiler_traces.write_job(folder / "traces", slow_forward={2: 3000})
    profiler_traces.write_pipeline(folder / "pipeline-traces")
    (folder / "racing.py").write_text(RACING_KERNEL)
    (folder / "data").symlink_to(data_dir)
    return folder


def manual_text(name):
    """A whole page of the manual, or for "PAGE#HEADING" one of its sections."""
    page, _, heading = name.partition("#")
    text = (SOURCE_DIR / "docs" / f"{page}.md").read_text()
    return text.split(f"\n## {heading}\n")[1].split("\n## ")[0] if heading else text


def printed_by(tool, arguments, folder):
    command = ["timeout", "120", tool, *arguments, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=folder) as process:
        text = process.stdout.readline() if arguments[0] == "watch" else process.stdout.read()
        process.terminate()
    return json.loads(text)


@pytest.mark.parametrize("command", COMMANDS)
def test_the_keys_are_those_listed_and_the_manual_names_each(command, inputs, build_dir, data_dir):
    pages, runs = COMMANDS[command]
    printed = set()
    for arguments in runs:
        result = printed_by(build_dir / "bin" / "hccl-diag", [command, *arguments.split()], inputs)
        printed.update(key_paths(result, "", NAMED_BY_THE_JOB.get(command, [])))
    assert printed == set((data_dir / "json_keys" / command).read_text().split())

    manual = "".join(map(manual_text, pages))
    named = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", manual))))
    assert sorted(path for path in printed if path.split(".")[-1] not in named | {"*"}) == []
