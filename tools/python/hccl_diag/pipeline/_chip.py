"""The blocks that a program is written in."""

from __future__ import annotations

import os
import sys
import time

from . import _engine


class Host:
    """Runs a program and takes over its results. What it sets overrides the arguments of `Chip`."""

    active: Host | None = None

    def __init__(self, costs: _engine.RateTable | None, mskpp_rates: bool, measured: _engine.MeasuredRuns | None):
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
        _engine.check_chip_name(name)
        self._name = name
        self._debug_mode = debug_mode
        self._host = Host.active or Host(None, False, None)
        self._costs = self._host.costs or (None if costs is None else _engine.RateTable(os.fsencode(costs)))
        self._mskpp_rates = self._host.mskpp_rates or mskpp_rates
        self._measured = self._host.measured
        self._output = output
        self._timeline = self._statistics = output is not None
        self._hit_ratio = 0.0
        self._open = False
        self._directory: str | None = None
        self._unwritten: _engine.Simulation | None = None

    @property
    def output_dir(self) -> str:
        """Where the enabled results are once the block has ended. Under a host, only a chip that is asked has one."""
        self._write_results()
        return self._own_directory()

    def _own_directory(self) -> str:
        if self._directory is None:
            self._directory = os.path.abspath(self._output or _new_directory())
        return self._directory

    def _write_results(self) -> None:
        simulation, self._unwritten = self._unwritten, None
        if simulation is not None:
            simulation.write(os.fsencode(self._own_directory()), self._timeline, self._statistics)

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
        except (KeyError, TypeError, ValueError):
            raise _engine.ModelError(f'expected {{"cache_hit_ratio": NUMBER}}, not {config!r}') from None
        if self._open:
            _engine.set_cache_hit_ratio(self._hit_ratio)

    def set_prof_summary_path(self, file_path: str | os.PathLike[str]) -> None:
        """Sets the times in msprof's PipeUtilization.csv beside the predicted ones."""
        self._measured = self._host.measured or _engine.MeasuredRuns(os.fsencode(file_path))

    def __enter__(self) -> Chip:
        _engine.open_chip(self._costs, self._mskpp_rates, self._hit_ratio, sys._getframe(1))
        self._open = True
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

        self.total_cycles = simulation.total_cycles
        hosted = self._host is Host.active
        if hosted:
            self._host.simulations.append(simulation)
        if (self._timeline or self._statistics) and not self._debug_mode:
            self._unwritten = simulation
            if not hosted or self._directory is not None:
                self._write_results()


class Core:
    """The instructions of a `with` block run on this core. Every core has every pipe."""

    def __init__(self, name: str) -> None:
        _engine.declare_core(name)
        self._name = name

    def __enter__(self) -> Core:
        _engine.enter_core(self._name)
        return self

    def __exit__(self, *details: object) -> None:
        _engine.leave_core()


def _new_directory() -> str:
    """Creates MSKPP<UTC time>, with a number after it if another chip has taken that second."""
    stem = time.strftime("MSKPP%Y%m%d%H%M%S", time.gmtime())
    name, number = stem, 1
    while True:
        try:
            os.mkdir(name)
            return name
        except FileExistsError:
            number += 1
            name = f"{stem}_{number}"
