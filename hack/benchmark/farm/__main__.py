"""Run by hack/bench farm: starts each run in a network namespace of its own, and reports."""

import argparse
import os
import shutil
import signal
import sys
import time
from itertools import product
from pathlib import Path

from checkout import asset
from process import Process

from . import report
from .options import read_options, retiring_flags
from .plan import MODES, RETIRING, Plan, Result, run_name


def prepare(options: argparse.Namespace, scenario: str, seed: int, mode: str) -> Path:
    folder: Path = options.out.absolute() / run_name(scenario, mode, seed)
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir(parents=True)
    Plan(
        scenario=scenario,
        mode=mode,
        seed=seed,
        karpenter=str(options.karpenter),
        crds=[file for files in options.crds for file in files],
        consolidate_after=options.consolidate_after,
        pool_budget=options.pool_budget,
        holdfast=os.environ["HOLDFAST"],
        flags=retiring_flags(options) if mode == RETIRING else [],
        retire_budget=options.retire_budget,
    ).save(folder)
    return folder


def start(folder: Path) -> Process:
    print(f"bench: starting {folder}", file=sys.stderr)
    isolated = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
    line = [*isolated, sys.executable, "-m", f"{__package__}.run", folder]
    return Process(line, folder / "run.log", os.environ)


def run_all(folders: list[Path], jobs: int) -> None:
    waiting, running = list(folders), list[Process]()
    try:
        while waiting or running:
            # One at a time, because a control plane is at its busiest while it starts.
            if waiting and len(running) < jobs:
                running.append(start(waiting.pop(0)))
            time.sleep(5)
            for run in [run for run in running if run.has_ended()]:
                running.remove(run)
                if run.process.wait():
                    print(f"bench: see {run.log_path}:\n{run.log()[-2000:]}", file=sys.stderr)
    finally:
        for run in running:
            run.process.terminate()
        for run in running:
            run.process.wait()


def has_result(folder: Path) -> bool:
    return (folder / "result.json").exists()


def show(options: argparse.Namespace, scenario: str, seed: int) -> None:
    homes = {mode: options.out if mode in options.modes else options.beside for mode in MODES}
    folders = [home / run_name(scenario, mode, seed) for mode, home in homes.items() if home]
    if runs := [(Plan.load(each), Result.load(each)) for each in folders if has_result(each)]:
        report.show(runs)


def main() -> None:
    options = read_options()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    for program in "etcd", "kube-apiserver", "kube-scheduler", "kubectl":
        asset(program)  # a run has no network to fetch it with
    loads = list(dict.fromkeys(product(options.scenarios, options.seeds)))
    modes = [mode for mode in MODES if mode in options.modes]
    folders = [prepare(options, scenario, seed, mode) for scenario, seed in loads for mode in modes]
    run_all(folders, options.jobs)
    for load in loads:
        show(options, *load)
    if failed := [folder.name for folder in folders if not has_result(folder)]:
        sys.exit(f"bench: these runs failed: {', '.join(failed)}")


main()
