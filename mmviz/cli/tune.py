"""`mmviz tune`: run the tuning experiment into a results file, and print its summary."""

import argparse
from pathlib import Path

DATASETS = "raisin, maternal, banknotes (from UCI), or iris, wine, breast_cancer (bundled with scikit-learn)"
SHOW_DEFAULT = " (default: %(default)s)"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options on its parser."""
    parser.add_argument(
        "dataset", metavar="DATASET", nargs="?", type=str.lower, default="iris", help=DATASETS + SHOW_DEFAULT
    )
    parser.add_argument(
        "--data", metavar="DIR", type=Path, help="the folder of UCI files (default: download and cache them)"
    )
    parser.add_argument(
        "--rounds", metavar="N", type=int, default=300, help="models that each method tries in a repeat" + SHOW_DEFAULT
    )
    parser.add_argument(
        "--repeats",
        metavar="N",
        type=int,
        default=20,
        help="repeats, each with its own split and features" + SHOW_DEFAULT,
    )
    parser.add_argument("--seed", metavar="S", type=int, default=0, help="fixes every random choice" + SHOW_DEFAULT)
    parser.add_argument(
        "--out", metavar="FILE.csv", type=Path, help="the results, resumed if there (default: tuning-DATASET.csv)"
    )
    parser.add_argument(
        "--jobs", metavar="N", type=int, default=-1, help="repeats to run at once (default: one for each core)"
    )
    parser.add_argument("--curves", action="store_true", help="also keep every round's accuracy, in FILE.curves.npz")
    parser.add_argument(
        "--leaky", action="store_true", help="let duplicate rows cross the split, to see what that does"
    )


def run(options: argparse.Namespace) -> None:
    """Run the repeats that the results file still lacks, and print the summary."""
    from mmviz.lessons.tuning.datasets import load
    from mmviz.lessons.tuning.experiment import Experiment, run_experiment

    path = (options.out or Path(f"tuning-{options.dataset}.csv")).expanduser()
    data = load(options.dataset, folder=options.data)
    experiment = Experiment(data, rounds=options.rounds, seed=options.seed, leaky=options.leaky)
    scoreboard = run_experiment(experiment, options.repeats, path, jobs=options.jobs, curves=options.curves)
    print(scoreboard)
    print(f"The results are in {path}.")
