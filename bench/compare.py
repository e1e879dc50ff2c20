#!/usr/bin/env python3
"""Time longrun beside the scipy/numba baseline on the twelve workloads, in one run.

Prints a Markdown table. Both sides close an interval to 1e-6 of the gain, and loading
is left out of both times. Fails if longrun does not certify a model, or if its interval
misses the baseline's or the known gain. Needs Go, numpy, scipy and numba.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
METHODS = ["rvi", "mpi", "lu", "krylov"]
OPEN_AFTER = 40.0  # seconds; a baseline still open by then counts as this


@dataclass(frozen=True)
class Workload:
    gain: str  # to the digits that are known
    fastest: str | None  # the baseline's best method; none of them handles a multichain model


SUITE = {
    "garnet": Workload("0.9155561", "rvi"),
    "dense": Workload("0.9757504", "mpi"),
    "forest": Workload("0.47368421", "rvi"),
    "service": Workload("-2.0694035", "lu"),
    "tandem": Workload("-4.8750020", "mpi"),
    "crisscross": Workload("-14.862411", "krylov"),
    "fourqueue": Workload("-14.24834", "mpi"),
    "lostsales": Workload("-7.0580202", "rvi"),
    "seasonal": Workload("16.830396", "krylov"),
    "maintenance": Workload("-0.20528412", "krylov"),
    "maze": Workload("1.5604644", "mpi"),
    "islands": Workload("1.405485", None),
}

Run = dict[str, Any]


def run_longrun(command: Path, model: Path) -> Run:
    child = subprocess.Popen([command, "solve", model, "--json", "--timeout", "120s"], stdout=subprocess.PIPE)
    assert child.stdout is not None
    result: Run = json.load(child.stdout)
    usage = os.wait4(child.pid, 0)[2]
    result["peak"] = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return result


def run_baseline(model: Path, method: str, limit: float) -> Run:
    arguments = [sys.executable, str(HERE / "baseline.py"), str(model), method, "1e-6", str(limit)]
    try:
        # One factorisation can outlast the limit, which is looked at between rounds.
        result: Run = json.loads(subprocess.check_output(arguments, timeout=limit + 20))
    except (subprocess.TimeoutExpired, subprocess.CalledProcessError):
        result = {"method": method, "closed": False}
    if not result["closed"]:
        result["solve_s"] = OPEN_AFTER
    return result


def fastest_method(model: Path, likely: str) -> str:
    best = run_baseline(model, likely, OPEN_AFTER)
    for method in METHODS:
        if method != likely:
            best = min(best, run_baseline(model, method, best["solve_s"]), key=lambda run: run["solve_s"])
    return str(best["method"])


def check(name: str, ours: Run, theirs: list[Run]) -> None:
    known = SUITE[name].gain
    slack = 1e-6 * abs(float(known))  # the tolerance to which it was found
    intervals = [(float(known) - slack, float(known) + slack)]
    intervals += [(run["lower"] - 1e-3 * slack, run["upper"] + 1e-3 * slack) for run in theirs if run["closed"]]
    if ours["status"] != "optimal" or any(ours["upper"] < lower or upper < ours["lower"] for lower, upper in intervals):
        sys.exit(f"{name}: {ours['status']} with [{ours['lower']}, {ours['upper']}], against {intervals}")


def compare(name: str, command: Path, model: Path, options: argparse.Namespace) -> tuple[float, bool] | None:
    """Print one row. Return the ratio and whether the baseline closed, if it ran."""
    method = None if options.check else SUITE[name].fastest
    if method and options.all_methods:
        method = fastest_method(model, method)
    ours: list[Run] = []
    theirs: list[Run] = []
    for _ in range(1 if options.check else options.repeat):
        ours.append(run_longrun(command, model))
        if method and all(run["closed"] for run in theirs):
            theirs.append(run_baseline(model, method, OPEN_AFTER))
        check(name, ours[-1], theirs)
    seconds = statistics.median(run["seconds"]["solve"] for run in ours)
    peak, arrays = max(run["peak"] for run in ours), model.stat().st_size
    cells = [name, f"{ours[0]['states']:,}", ours[0]["method"], f"{seconds:.3g}", "", ""]
    outcome = None
    if theirs:
        baseline, closed = statistics.median(run["solve_s"] for run in theirs), theirs[-1]["closed"]
        cells[4:] = [f"{baseline:.3g} {method}" if closed else "open", f"{baseline / seconds:.1f}"]
        outcome = baseline / seconds, closed
    print("|", " | ".join([*cells, f"{peak / 1e6:.0f}", f"{arrays / 1e6:.0f}"]), "|", flush=True)
    return outcome


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="MODEL", help="default: all of " + ", ".join(SUITE))
    parser.add_argument("--models", type=Path, help="a folder in which to keep the models between runs (1.3 GB)")
    parser.add_argument("--repeat", type=int, default=3, help="runs of each side, in turns; the median counts")
    parser.add_argument("--all-methods", action="store_true", help="find the baseline's fastest method afresh")
    parser.add_argument("--check", action="store_true", help="only check longrun's gains, without the baseline")
    options = parser.parse_args()
    if unknown := set(options.names) - set(SUITE):
        parser.error(f"unknown models: {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as scratch:
        command, folder = Path(scratch) / "longrun", options.models or Path(scratch)
        subprocess.run(["go", "build", "-o", command, "./cmd/longrun"], cwd=HERE.parent, check=True)
        print("| Model | States | Method | longrun, s | Baseline, s | Ratio | Peak, MB | Arrays, MB |")
        print("|---|--:|---|--:|--:|--:|--:|--:|")
        outcomes = []
        for name in options.names or SUITE:
            model = folder / f"{name}.npz"
            if not model.exists():
                subprocess.run([sys.executable, HERE / "workloads.py", folder, name], check=True, stdout=subprocess.DEVNULL)
            if outcome := compare(name, command, model, options):
                outcomes.append(outcome)
    closed = [ratio for ratio, has_closed in outcomes if has_closed]
    for label, ratios in ("where the baseline closes", closed), ("with open runs as 40 s", [r for r, _ in outcomes]):
        if ratios:
            print(f"\nGeometric mean {label}: {statistics.geometric_mean(ratios):.1f} (least {min(ratios):.1f})")


if __name__ == "__main__":
    main()
