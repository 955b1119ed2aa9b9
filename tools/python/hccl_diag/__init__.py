"""Analyses a distributed job from Python, and marks the steps of a job that is being recorded.

The analyses run the `hccl-diag` command. Their keyword arguments are its options: `last="10m"` is `--last 10m`.
"""

from ._step import step

__all__ = ["Error", "Report", "diff", "hang", "ops", "report", "slow", "step", "steps", "summary"]

# Every rank of a job may import this package for `step` alone, so the rest is loaded when it is first used.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._analyses import Error, Report, diff, hang, ops, report, slow, steps, summary
else:
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from . import _analyses

        return getattr(_analyses, name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
