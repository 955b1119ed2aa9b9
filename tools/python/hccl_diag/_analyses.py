"""Runs the command's analyses, and turns what they write into Python values."""

from __future__ import annotations

import html
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, Union

from ._installation import installation_root

if TYPE_CHECKING:
    import pandas

InputPath = Union[str, "os.PathLike[str]"]
Option = Union[str, float, bool, None, datetime, timedelta, "os.PathLike[str]", Iterable[int]]

_ROWS_AT_A_TIME = 50_000


class Error(Exception):
    """The command has failed, and this is its message."""

    __module__ = "hccl_diag"  # Tracebacks then show the name that programs catch.


def slow(path: InputPath, *more_paths: InputPath, **options: Option) -> dict[str, Any]:
    """Names the rank or link that slows a job, as `hccl-diag slow --json` does."""
    return _json_result("slow", [path, *more_paths], options)


def hang(path: InputPath, *more_paths: InputPath, **options: Option) -> dict[str, Any]:
    """Names the rank that a running or dead job waits for, as `hccl-diag hang --json` does."""
    return _json_result("hang", [path, *more_paths], options)


def summary(path: InputPath, *more_paths: InputPath, **options: Option) -> dict[str, Any]:
    """Counts a job's ops, bytes and time, as `hccl-diag summary --json` does."""
    return _json_result("summary", [path, *more_paths], options)


def diff(path: InputPath, other: InputPath | None = None, **options: Option) -> dict[str, Any]:
    """Compares `other` with the baseline `path`, or two windows of `path`, as `hccl-diag diff --json` does."""
    return _json_result("diff", [path] if other is None else [path, other], options)


def ops(path: InputPath, *more_paths: InputPath, **options: Option) -> pandas.DataFrame:
    """Returns a row for each rank's part in each op: the table `ops` of `hccl-diag export`."""
    return _exported_table("ops", "1", [path, *more_paths], options)


def steps(path: InputPath, *more_paths: InputPath, **options: Option) -> pandas.DataFrame:
    """Returns a row for each rank and marked step, from the table `breakdown` of `hccl-diag export`."""
    frame = _exported_table("breakdown", "step IS NOT NULL", [path, *more_paths], options)
    if frame.empty:
        sys.stderr.write("hccl-diag: found no marked steps; a job marks them with an optimiser or hccl_diag.step()\n")
    return frame


class Report:
    """The page of `hccl-diag report`. A notebook shows it when it is the value of a cell."""

    def __init__(self, page: str) -> None:
        self.html = page

    def __repr__(self) -> str:
        return f"<hccl_diag.Report of {len(self.html):,} characters; its text is in .html>"

    def _repr_html_(self) -> str:
        # The frame keeps the page's styles and scripts apart from the notebook's. Without the base, a link within the
        # page would be taken as relative to the notebook's address, and would load the notebook into the frame.
        page = self.html.replace("<head>", '<head><base href="about:srcdoc">', 1)
        return ('<iframe title="hccl-diag report" sandbox="allow-scripts" style="width: 100%; height: 720px; border: 0"'
                f' srcdoc="{html.escape(page)}"></iframe>')


def report(path: InputPath, *more_paths: InputPath, output: InputPath | None = None, **options: Option) -> Report:
    """Returns the verdicts on a job and their evidence as one page. With `output`, writes it to that file as well."""
    paths = [path, *more_paths]
    if output is None:
        return Report(_run("report", paths, {**options, "output": "-"}).decode())
    _run("report", paths, {**options, "output": Path(output).absolute()})
    return Report(Path(output).read_text(encoding="utf-8"))


def _json_result(subcommand: str, paths: list[InputPath], options: dict[str, Option]) -> dict[str, Any]:
    result: dict[str, Any] = json.loads(_run(subcommand, paths, {**options, "json": True}))
    return result


def _exported_table(table: str, condition: str, paths: list[InputPath], options: dict[str, Option]) -> pandas.DataFrame:
    """Goes through SQLite, whose columns have types. In a CSV file, a communicator "007" would read as a number."""
    import sqlite3

    try:
        import pandas
    except ImportError as error:
        raise ImportError(f"hccl_diag.ops and hccl_diag.steps need pandas (pip install pandas): {error}") from error

    with tempfile.TemporaryDirectory(prefix="hccl-diag-") as directory:
        file = Path(directory) / "job.db"
        _run("export", paths, {**options, "format": "sqlite", "output": file})
        with closing(sqlite3.connect(file)) as database:
            types = dict(database.execute("SELECT name, type FROM pragma_table_info(?)", [table]))
            cursor = database.execute(f"SELECT * FROM {table} WHERE {condition}")
            frames = [_frame(types, rows) for rows in iter(lambda: cursor.fetchmany(_ROWS_AT_A_TIME), [])]
    return pandas.concat(frames or [_frame(types, [])], ignore_index=True)


def _frame(types: dict[str, str], rows: list[tuple[Any, ...]]) -> pandas.DataFrame:
    """pandas would take integers with gaps through floating point, which cannot hold nanoseconds since 1970."""
    import numpy
    import pandas

    columns: dict[str, Any] = {}
    for position, (name, sql_type) in enumerate(types.items()):
        values = numpy.array([row[position] for row in rows], dtype=object)
        if sql_type == "INTEGER":
            missing = pandas.isna(values)
            values[missing] = 0
            columns[name] = pandas.arrays.IntegerArray(values.astype(numpy.int64), missing)
        else:
            columns[name] = pandas.array(values, dtype="string")
    return pandas.DataFrame(columns)


def _run(subcommand: str, paths: list[InputPath], options: dict[str, Option]) -> bytes:
    """Returns what the command printed, and passes its warnings on to `sys.stderr`, which a notebook shows."""
    command = installation_root() / "bin" / "hccl-diag"
    words = [word for name, value in options.items() for word in _option_words(name, value)]
    try:
        done = subprocess.run([command, subcommand, *words, "--", *map(_path_word, paths)],
                              stdin=subprocess.DEVNULL, capture_output=True)
    except OSError as error:
        raise Error(f"{command}: cannot run it: {error.strerror}") from error
    messages = done.stderr.decode(errors="replace")
    # A verdict has a status too: 1 for a finding, and 2 where `diff` cannot tell. A failure prints no whole result.
    is_verdict = done.returncode in (1, 2) and done.stdout.rstrip().endswith(b"\n}")
    if done.returncode != 0 and not is_verdict:
        lines = [line.removeprefix("hccl-diag: ") for line in messages.splitlines()]
        if done.returncode < 0:
            lines.append(f"hccl-diag {subcommand} was killed by signal {-done.returncode}")
        raise Error("\n".join(lines) or f"hccl-diag {subcommand} ended with status {done.returncode}")
    sys.stderr.write(messages)
    return done.stdout


def _path_word(path: InputPath) -> str:
    """The command would take a leading dash for an option, and a leading bracket for a list."""
    text = os.fsdecode(path)
    return f"./{text}" if text.startswith(("-", "[")) else text


def _option_words(name: str, value: Option) -> list[str]:
    option = "--" + name.replace("_", "-")
    if value is None or value is False:
        return []
    if value is True:
        return [option]
    if isinstance(value, timedelta):
        text = f"{value.total_seconds():f}s"
    elif isinstance(value, Iterable) and not isinstance(value, str):
        text = ",".join(map(str, value))
    else:
        text = os.fspath(value) if isinstance(value, os.PathLike) else str(value)
    if not text:  # The command would take the next word for the value.
        raise Error(f"{option} is empty")
    return [f"{option}={text}"]
