"""What a test does when the machine lacks something that it needs."""

import os

import pytest


def lacks(what):
    """Skips the test, but fails it in CI, where a skip would hide that it never runs."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs {what}")
