"""What `export` does with a destination that is in use."""

import pytest

FOLDER_FORMATS = ["msprof", "ascend-pt"]


@pytest.fixture(scope="module")
def job(generate_job, tmp_path_factory):
    directory = tmp_path_factory.mktemp("job")
    generate_job(directory, "--steps", 2)
    return directory


def content_of(directory):
    return {path: path.is_file() and path.read_bytes() for path in directory.rglob("*")}


@pytest.mark.parametrize("form", FOLDER_FORMATS)
@pytest.mark.parametrize("folder", ["rank0_ascend_pt", "PROF_000001_20250615150640000_ABCDEFGH"])
def test_real_profiles_are_never_replaced_or_added_to(hccl_diag, job, tmp_path, form, folder):
    (tmp_path / folder).mkdir()
    (tmp_path / folder / "analysis.db").write_text("measured")
    before = content_of(tmp_path)
    assert "did not write" in hccl_diag("export", job, "--format", form, "-o", tmp_path, status=2).stderr
    assert content_of(tmp_path) == before


@pytest.mark.parametrize("form", FOLDER_FORMATS)
def test_an_export_may_be_repeated_but_not_mixed_with_another(hccl_diag, job, tmp_path, form):
    export = ("export", job, "--format", form, "-o", tmp_path)
    hccl_diag(*export)
    before = content_of(tmp_path)
    hccl_diag(*export)
    assert "is left from an export" in hccl_diag(*export, "--ranks", "0-1", status=2).stderr
    assert content_of(tmp_path) == before


@pytest.mark.parametrize("form", [*FOLDER_FORMATS, "csv", "sqlite"])
def test_a_dash_does_not_become_a_file_name(hccl_diag, job, tmp_path, form):
    assert "standard output" in hccl_diag("export", job, "--format", form, "-o", "-", status=2, cwd=tmp_path).stderr
    assert content_of(tmp_path) == {}
