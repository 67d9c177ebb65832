"""Prints each game's figures beside SIFT. Times are one thread's on the processor, not the wall clock's."""

import argparse
import compileall
import multiprocessing
import os
import statistics
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from rich.console import Console
from rich.table import Table

from benchmarks import measures
from companion.games import NAMES

T = TypeVar("T")


def alone(measure: Callable[..., T], *arguments: Any) -> T:
    """In a process of its own, so that its peak memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), measures.one_thread) as pool:
        return pool.submit(measure, *arguments).result()


def figures(game: str, seeds: int) -> dict[str, str]:
    taught, played, cold, sifts, ready = [], [], [], [], []
    for seed in range(1, seeds + 1):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            alone(measures.write_lessons, game, seed, folder)
            taught.append(alone(measures.teach, game, folder))
            played.append(alone(measures.play, game, seed, folder))
            cold += alone(measures.read_cold, game, folder)
            sifts += alone(measures.sift, folder)
            ready.append(measures.until_ready(game, folder))
    sift = statistics.median(sifts)
    looks = sorted(seconds for one in played for seconds in one.looks)
    racing = [seconds for one in played for seconds in one.racing]

    def beside_sift(seconds: float) -> str:
        return f"{seconds * 1000:.1f} ms, {seconds / sift:.2g}×"

    return {
        "Games played to the end": f"{sum(one.agreed for one in played)} of {seeds}",
        "Moves": str(sum(one.moves for one in played)),
        "Mistakes caught": str(sum(one.mistakes for one in played)),
        "Doubts": str(sum(one.doubts for one in played)),
        "SIFT, one frame": f"{sift * 1000:.0f} ms",
        "Teaching": beside_sift(statistics.median(seconds for seconds, _ in taught)),
        "Reading cold": beside_sift(statistics.mean(cold)),
        "Still frame to verdict, median": beside_sift(statistics.median(looks)),
        "Still frame to verdict, 99 in 100": beside_sift(looks[len(looks) * 99 // 100]),
        "Still frame to verdict, worst": beside_sift(looks[-1]),
        "A frame that is read around a hand, median": beside_sift(statistics.median(racing)) if racing else "",
        "A frame that is read around a hand, worst": beside_sift(max(racing)) if racing else "",
        "Watching, a frame": beside_sift(statistics.mean(seconds for one in played for seconds in one.glances)),
        "Ready to play": beside_sift(statistics.median(ready)),
        "companion --help": beside_sift(statistics.median(measures.until_line(["--help"], "") for _ in range(5))),
        "Peak memory, playing": f"{max(one.megabytes for one in played)} MB",
        "Peak memory, teaching": f"{max(megabytes for _, megabytes in taught)} MB",
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("games", nargs="*", metavar="GAME", default=NAMES)
    parser.add_argument("--seeds", type=int, default=3, help="how many practice boxes of each game")
    arguments = parser.parse_args()
    os.environ.update(OPENBLAS_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")
    for package in ("companion", "calibration", "hardware"):  # as pip does when it installs them
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)
    columns = [figures(game, arguments.seeds) for game in arguments.games]
    table = Table("", *arguments.games, caption="× is the ratio to SIFT on the same frames")
    for row in columns[0]:
        table.add_row(row, *(column[row] for column in columns))
    Console(width=120).print(table)


if __name__ == "__main__":
    main()
