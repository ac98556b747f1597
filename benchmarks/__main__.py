"""Run benchmarks: `python -m benchmarks [NAME ...] [--data FOLDER]`."""

import argparse
import os
from importlib import import_module
from pathlib import Path


def main() -> None:
    # One thread for us and for every peer. It must be set before NumPy loads.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    from benchmarks.harness import Bench

    known = sorted(path.stem for path in Path(__file__).parent.glob("*.py") if "\ndef run(" in path.read_text())
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(known)}; all by default")
    parser.add_argument("--data", type=Path, help="the folder of data sets")
    parser.add_argument("--quick", action="store_true", help="a smoke test, whose figures mean nothing")
    parser.add_argument("--jobs", type=int, default=1, help="cases to run at once, where CPU time is measured")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(known):
        parser.error(f"no benchmark is called {', '.join(sorted(unknown))}")
    for name in arguments.names or known:
        import_module(f"benchmarks.{name}").run(Bench(arguments.data, arguments.quick, arguments.jobs))


if __name__ == "__main__":
    main()
