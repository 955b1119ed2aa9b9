"""Programs from conda-forge that tests and benchmarks run, kept in the user's cache."""

import fcntl
import os
import re
import shutil
import subprocess
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "hccl-diag"


def find_or_install(name, *packages):
    """The root of the environment `name`, which holds `packages`. None if it cannot be installed."""
    root = CACHE / name

    def is_complete():
        names = (re.match(r"[\w-]+", package)[0] for package in packages)
        return all(any(root.glob(f"conda-meta/{each}-[0-9]*.json")) for each in names)

    CACHE.mkdir(parents=True, exist_ok=True)
    with open(root.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not is_complete() and shutil.which("micromamba"):
            subprocess.run(["micromamba", "create", "-q", "-y", "-p", root, "--override-channels", "-c", "conda-forge",
                            *packages])
    return root if is_complete() else None
