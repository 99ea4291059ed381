"""Compares quantities by value, in arithmetic that shares nothing with the product's."""

import re
from collections.abc import Iterable, Mapping
from fractions import Fraction

SUFFIXES = {
    **{suffix: Fraction(1000) ** (i - 3) for i, suffix in enumerate([*"num", "", *"kMGTPE"])},
    **{f"{letter}i": Fraction(1024) ** (i + 1) for i, letter in enumerate("KMGTPE")},
}


def value_of(text: str) -> Fraction:
    ((number, suffix),) = re.findall(r"^([-+]?[0-9.]+(?:[eE][-+]?[0-9]+)?)(.*)", text)
    return Fraction(number) * SUFFIXES[suffix]


def values_of(requests: Mapping[str, str] | None) -> dict[str, Fraction]:
    """Without the resources that are zero."""
    values = {name: value_of(text) for name, text in (requests or {}).items()}
    return {name: value for name, value in values.items() if value}


def sum_of(lists: Iterable[Mapping[str, str]]) -> dict[str, Fraction]:
    total: dict[str, Fraction] = {}
    for requests in lists:
        for name, value in values_of(requests).items():
            total[name] = total.get(name, 0) + value
    return {name: value for name, value in total.items() if value}
