"""A framework's side of libms_service_profiler.so, through ctypes as in vLLM. Recorder tests import it in a child."""

import ctypes
import json
import os
import time
from contextlib import contextmanager
from ctypes import c_bool, c_char_p, c_int, c_uint32, c_uint64, c_void_p
from pathlib import Path

INFO = 20
Callback = ctypes.CFUNCTYPE(None)
lib = ctypes.CDLL("libms_service_profiler.so")
for symbol, result, *parameters in (
    ("IsEnable", c_bool, c_uint32), ("IsValidDomain", c_bool, c_char_p), ("StartSpanWithName", c_uint64, c_char_p),
    ("SpanEndEx", None, c_char_p, c_char_p, c_char_p, c_uint64), ("MarkEventEx", None, c_char_p, c_char_p, c_char_p),
    ("MarkSpanAttr", None, c_char_p, c_uint64), ("EndSpan", None, c_uint64), ("SetProfilerCurrentStep", None, c_int),
    ("GetProfPath", c_char_p), ("GetAclTaskTimeLevel", c_char_p), ("GetTorchProfStack", c_bool),
    ("GetTorchProfModules", c_bool), ("GetTorchProfilerEnable", c_bool), ("GetEnableDomainFilter", c_bool),
    ("IsTraceEnable", c_bool), ("NewSpanData", c_void_p, c_char_p), ("StartSpan", c_uint64),
):
    function = getattr(lib, symbol)
    function.restype, function.argtypes = result, parameters


def wanted(domain, level):
    return lib.IsEnable(level) and lib.IsValidDomain(domain.encode())


def event(domain, name, attributes=None, level=INFO):
    if wanted(domain, level):
        lib.MarkEventEx(name.encode(), domain.encode(), json.dumps(attributes or {}).encode())


@contextmanager
def span(domain, name, attributes=None):
    handle = lib.StartSpanWithName(name.encode())
    yield
    if wanted(domain, INFO):
        lib.SpanEndEx(name.encode(), domain.encode(), json.dumps(attributes or {}).encode(), handle)
    lib.EndSpan(handle)


def config_path():
    return Path(os.environ["SERVICE_PROF_CONFIG_PATH"])


def configure(**changes):
    config_path().write_text(json.dumps({**json.loads(config_path().read_text()), **changes}))


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.005)


def switch(on, **changes):
    configure(enable=int(on), **changes)
    wait_until(lambda: lib.IsEnable(0) == on)
