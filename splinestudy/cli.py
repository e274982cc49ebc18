"""The `splinestudy` command: write a paper's tables and figures without building the book."""

import argparse
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor
from importlib import import_module
from pathlib import Path

from splinestudy import __version__
from splinestudy._output import RECORD, staged
from splinestudy.studies import IncompleteStudyWarning

PAPERS = ("montoya", "yanagihara")
MOST_REPLICATES = 100_000  # Montoya et al.'s rows then fill several gigabytes


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    options = _parse(arguments)
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)  # tidy up as for Ctrl-C
    try:
        # A paper's tables are never made from part of its study.
        with warnings.catch_warnings(action="error", category=IncompleteStudyWarning):
            names = reproduce(options)
    except IncompleteStudyWarning as warning:
        return _fail(warning.__cause__)
    except (KeyboardInterrupt, OSError, MemoryError, BrokenExecutor) as error:
        return _fail(error)
    finally:
        signal.signal(signal.SIGTERM, previous)
    print(f"Wrote {len(names)} files to {options.out}: {', '.join(names)}")
    return 0


def _fail(cause: BaseException | None) -> int:
    """Say why the run stopped, and return the exit status."""
    if isinstance(cause, KeyboardInterrupt):
        print("splinestudy: interrupted", file=sys.stderr)
        return 130
    message = str(cause)
    if isinstance(cause, MemoryError | BrokenExecutor):
        message = "out of memory, or a worker died: use fewer --replicates or --jobs"
    print(f"splinestudy: error: {message}", file=sys.stderr)
    return 1


def reproduce(options: argparse.Namespace) -> list[str]:
    """Run a paper's study, write its tables and figures, and return the files' names."""
    study = import_module(f"splinestudy.studies.{options.paper}")
    replicates = options.replicates or study.REPLICATES
    settings = {"paper": options.paper, "version": __version__, "seed": options.seed}
    with staged(Path(options.out), settings | {"replicates": replicates}) as folder:
        rows = study.run(options.seed, replicates, options.jobs)
        for stem, table in study.tables(rows).items():
            # A laid-out table keeps its row labels in a named index.
            table.to_csv(folder / f"{stem}.csv", index=any(table.index.names), float_format="%.8g")
        if options.figures:
            # Imported here, as the plotting libraries take about as long to load as a study to run.
            import matplotlib.pyplot as plt

            from splinestudy.plots.style import STYLE

            plt.switch_backend("agg")
            with plt.rc_context(STYLE):
                plots = import_module(f"splinestudy.plots.{options.paper}")
                for stem, figure in plots.figures(rows, options.seed, options.jobs):
                    figure.savefig(folder / f"{stem}.png")
                    plt.close(figure)
        return sorted(path.name for path in folder.iterdir())


def _parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser("splinestudy", description="Penalized splines and their knots")
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    command = parser.add_subparsers(required=True, dest="command").add_parser(
        "reproduce",
        help="rerun a paper's simulation study",
        description="Write a paper's tables as CSV and its figures as PNG. A finished run replaces "
        f"the same paper's last run in DIR, and no other file. {RECORD} lists what it wrote.",
    )
    add = command.add_argument
    add("paper", choices=PAPERS, help="Montoya et al. (2014), or Yanagihara and Ohtaki (2003)")
    add("--out", required=True, metavar="DIR", help="the folder to write to")
    add("--seed", type=int, default=0, metavar="N", help="the random seed (default: 0)")
    add("--replicates", type=int, metavar="N", help="data sets a setting (default: the paper's)")
    add("--jobs", type=int, default=1, metavar="N", help="processes; -1 for all cores (default: 1)")
    add("--no-figures", dest="figures", action="store_false", help="write only the tables")
    options = parser.parse_args(arguments)
    if not options.out or Path(options.out).is_file():
        command.error(f"argument --out: must name a folder, and {options.out!r} is not one")
    if options.seed < 0:
        command.error("argument --seed: must not be negative")
    if options.replicates is not None and not 2 <= options.replicates <= MOST_REPLICATES:
        command.error(f"argument --replicates: must be from 2 to {MOST_REPLICATES:,}")
    if options.jobs < 1 and options.jobs != -1:
        command.error("argument --jobs: must be at least 1, or -1 for all cores")
    options.jobs = min(options.jobs, os.cpu_count() or 1)
    return options
