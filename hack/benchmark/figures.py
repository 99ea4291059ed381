"""Collects the results of a part, and prints them."""

from collections.abc import Sequence
from statistics import median

HOLDFAST, BASELINE = "holdfast", "baseline"


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def show(name: str, values: Sequence[float], unit: str) -> None:
    """The median, and the range if there are several."""
    spread = f"({number(min(values))} to {number(max(values))})" if len(values) > 1 else ""
    print(f"    {name:<26} {number(median(values)):>7} {unit:<6} {spread}".rstrip(), flush=True)


def percentile(values: Sequence[float], share: float) -> float:
    return sorted(values)[min(int(len(values) * share), len(values) - 1)]


class Figures:
    """Each figure has one value for each program and run."""

    def __init__(self) -> None:
        self.values: dict[tuple[str, str], dict[str, list[float]]] = {}

    def add(self, figure: str, program: str, value: float, unit: str = "") -> None:
        self.values.setdefault((figure, unit), {}).setdefault(program, []).append(value)

    def show(self, heading: str, *ratios: tuple[str, str]) -> None:
        """A ratio is of two programs. It is taken run by run, for each figure that both have."""
        print(f"\n{heading}")
        for (figure, unit), programs in self.values.items():
            print(f"  {figure}")
            for program, values in programs.items():
                show(program, values, unit)
            for above, below in (HOLDFAST, BASELINE), *ratios:
                if above in programs and below in programs and 0 not in programs[below]:
                    pairs = zip(programs[above], programs[below], strict=True)
                    show(f"{above} / {below}", [a / b for a, b in pairs], "times")
