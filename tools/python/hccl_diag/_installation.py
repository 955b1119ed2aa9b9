"""Finds the command and the libraries that belong to this copy of the package."""

from pathlib import Path


def installation_root() -> Path:
    """The directory that holds bin/, lib/ and include/.

    A wheel has it inside the package. In the build tree, the tarball and the .deb, the package is
    lib/hccl-diag/python/hccl_diag below it.
    """
    package = Path(__file__).resolve().parent
    if (package / "prefix").is_dir():
        return package / "prefix"
    return package.parent.parent.parent.parent
