import pytest
from simulated_jobs import SimulatedJobs


@pytest.fixture(scope="module")
def jobs(build_dir, tmp_path_factory, hccl_diag):
    return SimulatedJobs(build_dir, tmp_path_factory.mktemp("jobs"), hccl_diag)
