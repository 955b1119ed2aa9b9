"""`pip install` of the source, with this machine's compiler and libraries. Each case compiles the whole tool."""

from pathlib import Path

import pytest
from environments import Environment, output_of

CHECKOUT = Path(__file__).resolve().parents[2]


@pytest.mark.parametrize("source", [".", "git+file://{clone}"])
def test_pip_installs_the_last_commit(toolchain, tmp_path, source):
    clone = tmp_path / "clone"
    output_of("git", "clone", "--quiet", CHECKOUT, clone)
    # This Python has scikit-build-core, so pip needs no index.
    environment = Environment(toolchain / "bin" / "python3", tmp_path / "environment")
    environment.install("--no-build-isolation", source.format(clone=clone), cwd=clone)

    prefix = environment.prefix
    environment.run("cc", clone / "tests" / "package" / "client.c", f"-I{prefix}/include", f"-L{prefix}/lib",
                    "-lhccl_diag", "-o", "client")
    environment.run("hccl-diag", "record", "-o", "job", "--", "./client")
    assert "'Barrier': 1" in environment.run("python", "-c", "import hccl_diag; print(hccl_diag.summary('job'))")
    environment.run("hccl-diag", "pipeline", clone / "examples" / "pipeline" / "double_buffer.py", "-o", "kernel")
    assert (environment.folder / "kernel" / "timeline.csv").stat().st_size > 0
