"""Time the library beside its peers, and store one run for the Benchmarks appendix.

Usage: python bench/run.py OUTPUT.json [CASE ...]

Each file cases_*.py beside this one lists functions in CASES. What a function returns
is stored under its name. Naming some cases runs only those, and keeps the rest.
"""

import importlib
import json
import platform
import sys
import time
import warnings
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import torch
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits


def machine() -> dict[str, str]:
    cpu_info = Path("/proc/cpuinfo")
    lines = cpu_info.read_text().splitlines() if cpu_info.exists() else []
    names = [line.partition(": ")[2] for line in lines if line.startswith("model name")]
    packages = ("numpy", "scipy", "scikit-learn", "KDEpy", "torch")
    return {
        "processor": names[0] if names else platform.processor(),
        "system": f"{platform.system()} {platform.machine()}",
        "Python": platform.python_version(),
        **{package: version(package).partition("+")[0] for package in packages},
    }


def find_cases() -> dict[str, Callable[[], object]]:
    cases: dict[str, Callable[[], object]] = {"machine": machine}
    for path in sorted(Path(__file__).parent.glob("cases_*.py")):
        for case in importlib.import_module(path.stem).CASES:
            if case.__name__ in cases:
                raise SystemExit(f"Two cases are named {case.__name__}.")
            cases[case.__name__] = case
    return cases


def main(output: str, *chosen: str) -> None:
    cases, path = find_cases(), Path(output)
    if unknown := set(chosen) - set(cases):
        raise SystemExit(f"No case {sorted(unknown)}; there are {list(cases)}.")
    keeps = chosen and path.exists()
    results = json.loads(path.read_text(encoding="utf-8")) if keeps else {}
    torch.set_num_threads(1)
    warnings.simplefilter("ignore", ConvergenceWarning)  # the peers keep their defaults
    warnings.simplefilter("ignore", FutureWarning)
    with threadpool_limits(1):
        for name in chosen or cases:
            start = time.perf_counter()
            results[name] = cases[name]()
            seconds = time.perf_counter() - start
            print(f"{name}, in {seconds:.0f} s: {results[name]}", flush=True)
    path.write_text(json.dumps(results, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        raise SystemExit(__doc__)
    main(*sys.argv[1:])
