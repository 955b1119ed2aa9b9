"""Every Python of a recorded job runs this as it starts, so it parses in any version and imports next to nothing."""

import os
import sys

_here = os.path.dirname(os.path.abspath(__file__))

if sys.version_info >= (3, 8) and os.environ.get("HCCL_DIAG_OUTPUT") and os.environ.get("HCCL_DIAG_PYTORCH") != "0":
    import hccl_diag_pytorch

    hccl_diag_pytorch.attach_after_import()

# This module hides the job's own of the same name, which now takes its place.
sys.path[:] = [_entry for _entry in sys.path if os.path.abspath(_entry) != _here]
_this = sys.modules.pop("sitecustomize")
try:
    __import__("sitecustomize")
except ImportError as _error:
    if getattr(_error, "name", "sitecustomize") != "sitecustomize":
        raise
finally:
    sys.modules.setdefault("sitecustomize", _this)
