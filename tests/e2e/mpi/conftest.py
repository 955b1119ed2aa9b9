import json
import subprocess

import pytest


@pytest.fixture(scope="session")
def read_capture(build_dir):
    """The processes of a capture by rank. Each has `comms`, and `ops` with their `marks` and `end`."""

    def read(directory):
        dump = subprocess.check_output([build_dir / "tests" / "bin" / "capture_dump", directory])
        processes = sorted(json.loads(dump), key=lambda process: process["rank"])
        for process in processes:
            ops = {}
            for event in process.pop("events"):
                key = event["comm"], event["op"]
                if event["event"] == "begin":
                    ops[key] = {**event, "marks": [], "end": None}
                elif event["event"] == "mark":
                    ops[key]["marks"].append(event["mark"])
                else:
                    assert ops[key]["end"] is None, "an op ended twice"
                    ops[key]["end"] = event
            process["ops"] = list(ops.values())
        return processes

    return read


@pytest.fixture
def compile_c(tmp_path):
    """Builds C text into a file of the given name in the test's directory."""

    def build(name, source, *flags, compiler="cc"):
        command = [compiler, "-x", "c", "-", "-x", "none", "-o", tmp_path / name, f"-L{tmp_path}",
                   f"-Wl,-rpath,{tmp_path}", *(["-shared", "-fPIC"] if ".so" in name else []), *flags]
        subprocess.run(command, input=source, text=True, check=True)
        return tmp_path / name

    return build
