import subprocess

import pytest


@pytest.fixture
def compile_c(tmp_path):
    """Builds C text into a file of the given name in the test's directory."""

    def build(name, source, *flags, compiler="cc"):
        command = [compiler, "-x", "c", "-", "-x", "none", "-o", tmp_path / name, f"-L{tmp_path}",
                   f"-Wl,-rpath,{tmp_path}", *(["-shared", "-fPIC"] if ".so" in name else []), *flags]
        subprocess.run(command, input=source, text=True, check=True)
        return tmp_path / name

    return build
