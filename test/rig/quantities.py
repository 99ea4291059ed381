"""Compares quantities by value, in arithmetic that shares nothing with the product's."""

import re
from fractions import Fraction

SUFFIXES = {
    **{suffix: Fraction(1000) ** (i - 3) for i, suffix in enumerate([*"num", "", *"kMGTPE"])},
    **{f"{letter}i": 1024 ** (i + 1) for i, letter in enumerate("KMGTPE")},
}


def value_of(text):
    number, suffix = re.fullmatch(r"([-+]?[0-9.]+(?:[eE][-+]?[0-9]+)?)(.*)", text).groups()
    return Fraction(number) * SUFFIXES[suffix]


def values_of(requests):
    """Without the resources that are zero."""
    values = {name: value_of(text) for name, text in (requests or {}).items()}
    return {name: value for name, value in values.items() if value}


def sum_of(lists):
    total = {}
    for requests in lists:
        for name, value in values_of(requests).items():
            total[name] = total.get(name, 0) + value
    return {name: value for name, value in total.items() if value}
