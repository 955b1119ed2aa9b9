import pytest
from recordings import Results


@pytest.fixture(scope="session")
def parse(hccl_diag, tmp_path_factory):
    """Runs `hccl-diag serving` on a directory and returns its `Results`."""

    def run(input_path, *flags, output=None, **options):
        output = output or tmp_path_factory.mktemp("parsed") / "out"
        done = hccl_diag("serving", "--input-path", input_path, "--output-path", output, *flags, **options)
        return Results(output, done)

    return run
