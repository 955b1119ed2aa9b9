"""The Python half of `hccl-diag pipeline`: runs a program with this package in the place of `mskpp`."""

from __future__ import annotations

import os
import signal
import sys
from types import ModuleType, TracebackType

from . import _engine
from ._chip import CommandRun
from ._errors import ModelError

BAD_INPUT = 2


def _explain_missing_name(name: str) -> object:
    if name == "VecScope" or name.startswith("rv_"):
        raise ModelError(f"{name} is for the register pipes of a later chip, which is not modelled")
    raise AttributeError(f"module 'mskpp' has no attribute {name!r}")


def _stand_in_for_mskpp() -> None:
    """msKPP has its names in the modules `core` and `apis` as well."""
    package = sys.modules["hccl_diag.pipeline"]
    vars(package).update(core=package, apis=package, __getattr__=_explain_missing_name)
    sys.modules.update(dict.fromkeys(("mskpp", "mskpp.core", "mskpp.apis"), package))


def _run_program(path: str, arguments: list[str]) -> None:
    """Runs it as `python PATH ARGUMENTS` would."""
    with open(path, "rb") as file:
        code = compile(file.read(), path, "exec", dont_inherit=True)
    program = ModuleType("__main__")
    program.__file__ = os.path.abspath(path)
    sys.modules["__main__"] = program
    _stand_in_for_mskpp()
    sys.argv = [path, *arguments]
    sys.path[0] = os.path.dirname(os.path.realpath(path))
    try:
        exec(code, vars(program))
    except SystemExit as stop:
        if stop.code not in (None, 0):  # Its own status might be 1, which stands for a finding.
            failure = ModelError(f"the program stopped with exit({stop.code!r})")
            raise failure.with_traceback(stop.__traceback__) from None


def _entries_in_program(error: BaseException) -> list[TracebackType]:
    """The entries of the error's traceback outside this package, outermost first."""
    entries = []
    entry = error.__traceback__
    while entry is not None:
        if not str(entry.tb_frame.f_globals.get("__name__")).startswith("hccl_diag.pipeline"):
            entries.append(entry)
        entry = entry.tb_next
    return entries


def _report(error: Exception) -> None:
    entries = _entries_in_program(error)
    if isinstance(error, ModelError):
        places = [f"{entry.tb_frame.f_code.co_filename}:{entry.tb_lineno}" for entry in reversed(entries)]
        where = ", called from ".join(places[:5])
        _engine.warn(f"{where}: {error}" if where else str(error))
    else:
        error.__traceback__ = entries[0] if entries else None
        sys.excepthook(type(error), error, error.__traceback__)


def _simulate(path: str, arguments: list[str], run: CommandRun, quiet: bool) -> None:
    """With `quiet`, what the program prints goes to standard error."""
    CommandRun.active = run
    stdout = os.dup(1)
    if quiet:
        os.dup2(2, 1)
    try:
        _run_program(path, arguments)
    finally:
        sys.stdout.flush()
        os.dup2(stdout, 1)
        os.close(stdout)
    if not run.simulations:
        raise ModelError(f'{path}: no "with Chip(...)" block ran to its end, so there is nothing to model')


def main(output: str, costs: str, mskpp_rates: str, profile: str, json: str, program: str, *arguments: str) -> int:
    """An option that was not given is an empty string. Nothing is written unless the whole program succeeds."""
    for number in (signal.SIGINT, signal.SIGPIPE):  # The engine removes its partial files on these.
        signal.signal(number, signal.SIG_DFL)
    start_directory = os.getcwd()
    try:
        table = _engine.read_rates(os.fsencode(costs)) if costs else None
        run = CommandRun(table, bool(mskpp_rates), _engine.read_measured(os.fsencode(profile)) if profile else None)
        _simulate(program, list(arguments), run, quiet=bool(json))
        os.chdir(start_directory)
        summary = _engine.write_and_summarise(tuple(run.simulations), os.fsencode(output), bool(json))
        with open(1, "wb", closefd=False) as stdout:
            stdout.write(summary)
    except Exception as error:
        _report(error)
        return BAD_INPUT
    return 0
