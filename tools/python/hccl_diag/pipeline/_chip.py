"""The blocks that a program is written in."""

from __future__ import annotations

import os
import sys
import time

from . import _engine
from ._errors import ModelArgumentError, ModelKeyError, checked_bool


class CommandRun:
    """The options of `hccl-diag pipeline`, which override the arguments of `Chip`, and the results that it collects."""

    active: CommandRun | None = None

    def __init__(self, costs: _engine.Rates | None, mskpp_rates: bool, measured: _engine.MeasuredRuns | None):
        self.costs = costs
        self.mskpp_rates = mskpp_rates
        self.measured = measured
        self.simulations: list[_engine.Simulation] = []


class Chip:
    """Records the instructions of a `with` block. On leaving it, checks the flags, schedules, and writes the results.

    costs: a table of measured rates, in place of the built-in model.
    mskpp_rates: read the rates of loads into L0A and L0B as msKPP does, 1.72 times too fast.
    output: the directory for all results. Without it, those that were enabled go to a new MSKPP<time> directory.
    """

    total_cycles: int | None = None
    """The predicted time, once the block has ended."""

    def __init__(
        self,
        name: str,
        debug_mode: bool = False,
        *,
        costs: str | os.PathLike[str] | None = None,
        mskpp_rates: bool = False,
        output: str | os.PathLike[str] | None = None,
    ) -> None:
        if not isinstance(name, str):
            raise ModelArgumentError(f"the chip's name must be a string, not {type(name).__name__}")
        _engine.check_chip(name)
        # msKPP lacks this argument, and programs written for this package may pass a number or None for it.
        mskpp_rates = bool(mskpp_rates) if mskpp_rates in (None, 0, 1) else checked_bool(mskpp_rates, "mskpp_rates")
        self._name = name
        self._debug_mode = checked_bool(debug_mode, "debug_mode")
        self._run = CommandRun.active or CommandRun(None, False, None)
        self._costs = self._run.costs or (None if costs is None else _engine.read_rates(os.fsencode(costs)))
        self._mskpp_rates = self._run.mskpp_rates or mskpp_rates
        self._measured = self._run.measured
        self._output = output
        self._timeline = self._statistics = output is not None
        self._hit_ratio = 0.0
        self._open = False
        self._directory: str | None = None
        self._unwritten: _engine.Simulation | None = None

    @property
    def output_dir(self) -> str:
        """Where the enabled results are once the block has ended. Under the command, reading this creates it."""
        self._write_results()
        return self._own_directory()

    def _own_directory(self) -> str:
        if self._directory is None:
            self._directory = os.path.abspath(self._output or _new_directory())
        return self._directory

    def _write_results(self) -> None:
        simulation, self._unwritten = self._unwritten, None
        if simulation is not None:
            owner_only = not self._output  # msKPP keeps the files in its MSKPP<time> directory private.
            directory = os.fsencode(self._own_directory())
            _engine.write_chip(simulation, directory, self._timeline, self._statistics, owner_only)

    def enable_trace(self) -> None:
        """Asks for trace.json, timeline.csv and the chart."""
        self._timeline = True

    def enable_metrics(self) -> None:
        """Asks for the statistics, the stalls and the critical path."""
        self._statistics = True

    @staticmethod
    def disable_instr_log() -> None:
        """Does nothing: instructions are never logged."""

    def set_cache_hit_ratio(self, config: dict[str, float]) -> None:
        """Sets the L2 hit ratio for the instructions that follow: `{"cache_hit_ratio": 0.6}`."""
        try:
            self._hit_ratio = float(config["cache_hit_ratio"])
        except (KeyError, TypeError, ValueError) as error:
            kind = ModelKeyError if isinstance(error, KeyError) else ModelArgumentError
            raise kind(f'expected {{"cache_hit_ratio": NUMBER}}, not {config!r}') from None
        if self._open:
            _engine.set_cache_hit_ratio(self._hit_ratio)

    def set_prof_summary_path(self, file_path: str | os.PathLike[str]) -> None:
        """Sets the times in msprof's PipeUtilization.csv beside the predicted ones."""
        self._measured = self._run.measured or _engine.read_measured(os.fsencode(file_path))

    def __enter__(self) -> Chip:
        _engine.open_chip(self._costs, self._mskpp_rates, self._hit_ratio, sys._getframe(1))
        self._open = True
        for core in Core._entered:  # The block stands inside these cores.
            _engine.enter_core(core)
        if self.total_cycles is not None:  # Entered again: the earlier results keep their directory.
            self.total_cycles = self._directory = self._unwritten = None
        return self

    def __exit__(self, error_type: type[BaseException] | None, *details: object) -> None:
        self._open = False
        try:
            if error_type is not None:
                return
            simulation = _engine.simulate_chip(self._name, self._measured)
        finally:
            _engine.close_chip()

        self.total_cycles = _engine.total_cycles(simulation)
        under_command = self._run is CommandRun.active
        if under_command:
            self._run.simulations.append(simulation)
        if (self._timeline or self._statistics) and not self._debug_mode:
            self._unwritten = simulation
            if not under_command or self._directory is not None:
                self._write_results()


class Core:
    """The instructions of a `with` block run on this core. Every core has every pipe."""

    _entered: list[str] = []
    """The names of the cores whose blocks are open, outermost first."""

    def __init__(self, name: str) -> None:
        _engine.declare_core(name)
        self._name = name

    def __enter__(self) -> Core:
        _engine.enter_core(self._name)
        Core._entered.append(self._name)
        return self

    def __exit__(self, *details: object) -> None:
        _engine.leave_core()
        del Core._entered[-1:]


def _new_directory() -> str:
    """Creates MSKPP<UTC time>, with a number after it if another chip has taken that second."""
    stem = time.strftime("MSKPP%Y%m%d%H%M%S", time.gmtime())
    name, number = stem, 1
    while True:
        try:
            os.mkdir(name, 0o750)
            return name
        except FileExistsError:
            number += 1
            name = f"{stem}_{number}"
