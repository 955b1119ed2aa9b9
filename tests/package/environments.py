"""Virtual environments outside the checkout, used as a user's shell would use them."""

import os
import subprocess


def output_of(*command, status=0, **options):
    """Runs a command, checks its exit status and returns its standard output."""
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


class Environment:
    def __init__(self, base_python, folder):
        output_of(base_python, "-m", "venv", "--system-site-packages", "--without-pip", folder)
        self.folder = folder
        self.python = folder / "bin" / "python"
        self.command = folder / "bin" / "hccl-diag"
        # The tests' own helpers and the checkout's package are not to be found.
        self.variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        self.variables["PATH"] = f"{folder / 'bin'}:{os.environ['PATH']}"

    def run(self, *command, **options):
        return output_of(*command, **{"env": self.variables, "cwd": self.folder, **options})

    def install(self, *arguments, **options):
        self.run(self.python, "-m", "pip", "install", "--no-index", *arguments, **options)

    @property
    def prefix(self):
        """The installation inside the package."""
        (found,) = self.folder.glob("lib/python3.*[0-9]/site-packages/hccl_diag/prefix")
        return found
