def test_version_is_printed(hccl_diag):
    assert hccl_diag("--version").stdout.startswith("hccl-diag ")


def test_bad_usage_has_status_2(hccl_diag):
    assert "--help" in hccl_diag("--no-such-option", status=2).stderr
