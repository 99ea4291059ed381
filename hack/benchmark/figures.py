"""How results are printed."""

from collections.abc import Sequence
from statistics import median


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def show_heading(text: str) -> None:
    print(f"\n{text}", flush=True)


def show(name: str, values: Sequence[float], unit: str = "") -> None:
    """The median, and the range if there are several."""
    spread = f"({number(min(values))} to {number(max(values))})" if len(values) > 1 else ""
    print(f"  {name:<58} {number(median(values)):>7} {unit:<6} {spread}".rstrip(), flush=True)


def show_ratio(name: str, above: Sequence[float], below: Sequence[float]) -> None:
    """Run by run, since the runs of the two took turns."""
    show(name, [a / b for a, b in zip(above, below, strict=True)], "times")


def percentile(values: Sequence[float], share: float) -> float:
    return sorted(values)[min(int(len(values) * share), len(values) - 1)]
