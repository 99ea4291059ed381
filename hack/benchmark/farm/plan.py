"""What one run is given, and what it gives back. Both are kept as JSON in the run's folder."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

MODES = NO_HOLDS, HOLDS, RETIRING = "no-holds", "holds", "retiring"


@dataclass(frozen=True)
class Plan:
    scenario: str
    mode: str
    seed: int
    karpenter: str
    crds: list[str]
    consolidate_after: str
    pool_budget: str
    holdfast: str
    flags: list[str]
    retire_budget: str

    def save(self, folder: Path) -> None:
        (folder / "plan.json").write_text(json.dumps(asdict(self), indent=2))

    @staticmethod
    def load(folder: Path) -> "Plan":
        return Plan(**json.loads((folder / "plan.json").read_text()))


@dataclass(frozen=True)
class Result:
    """Of the time after the change. Times are in seconds."""

    killed: int
    waits: list[float]
    drifted: int
    replaced_at: list[float]
    first_nodes: int
    peak_nodes: int
    mean_nodes: float
    mean_running: float
    peak_closed: int
    closings: int
    reopenings: int
    lateness: float
    cores: float

    def save(self, folder: Path) -> None:
        (folder / "result.json").write_text(json.dumps(asdict(self), indent=2))

    @staticmethod
    def load(folder: Path) -> "Result":
        return Result(**json.loads((folder / "result.json").read_text()))


def run_name(scenario: str, mode: str, seed: int) -> str:
    return f"{scenario}-{seed}-{mode}"
