"""The command line of hack/bench farm."""

import argparse
import re
from pathlib import Path

from checkout import ROOT

from ..programs import executable
from .load import SCENARIOS
from .plan import MODES

ABOUT = """Runs a build farm under Karpenter, with no holds, with holds and with retiring, and
prints what became of its builds and nodes. docs/performance.md has the method."""

# holdfast's defaults, with minutes shrunk to seconds.
RETIRE_FLAGS = {"retire": "drifted,underused", "retire-delay": "5s", "retire-timeout": "6m"}


def crds_in(folder: str) -> list[str]:
    files = sorted(str(file.absolute()) for file in Path(folder).glob("*.yaml"))
    if not files:
        raise argparse.ArgumentTypeError(f"{folder} is not a folder with .yaml files")
    return files


def budget(text: str) -> str:
    if not re.fullmatch("[0-9]+%?", text):
        raise argparse.ArgumentTypeError(f"{text} is neither a number nor a percentage")
    return text


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("hack/bench farm", description=ABOUT, allow_abbrev=False)
    add, default = parser.add_argument, "(default: %(default)s)"
    add("karpenter", type=executable, help="Karpenter, built with its kwok provider")
    add("crds", type=crds_in, nargs="+", help="the folders of its CRDs, and of the provider's")
    add("--scenarios", nargs="+", choices=SCENARIOS, default=list(SCENARIOS), help="(default: all)")
    add("--modes", nargs="+", choices=MODES, default=MODES, help="(default: all)")
    add("--seeds", nargs="+", type=int, default=[1, 2], metavar="N", help="(default: 1 2)")
    add("--jobs", type=int, default=6, metavar="N", help=f"runs side by side {default}")
    add(
        "--out",
        type=Path,
        default=ROOT / "build/farm",
        metavar="FOLDER",
        help="gets a folder for each run, in place of any earlier one (default: build/farm)",
    )
    add(
        "--beside",
        type=Path,
        metavar="FOLDER",
        help="an earlier --out, whose results are shown for the modes that are not run",
    )
    add = parser.add_argument_group("the NodePool's").add_argument
    add("--consolidate-after", default="5s", metavar="VALUE", help=default)
    add("--pool-budget", type=budget, default="10%", metavar="VALUE", help=default)
    add = parser.add_argument_group("passed to holdfast when it retires").add_argument
    for flag, value in RETIRE_FLAGS.items():
        add(f"--{flag}", dest=flag, default=value, metavar="VALUE", help=default)
    add("--retire-budget", type=budget, default="10%", metavar="VALUE", help=default)
    add("--flag", action="append", default=[], help="any other, as in --flag=--qps=50")
    options = parser.parse_args()
    if options.jobs < 1:
        parser.error("give at least one job")
    if options.beside and not options.beside.is_dir():
        parser.error(f"{options.beside} is not a folder")
    return options


def retiring_flags(options: argparse.Namespace) -> list[str]:
    named = [f"--{flag}={getattr(options, flag)}" for flag in RETIRE_FLAGS]
    return [*named, f"--retire-budget={options.retire_budget}", *options.flag]
