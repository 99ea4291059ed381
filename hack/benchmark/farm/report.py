"""Prints a scenario's figures: a table for each seed, with a column for each mode."""

import math
from statistics import mean, median

from ..figures import percentile
from .load import SCENARIOS, Scenario, builds_of, nodes_needed
from .plan import NO_HOLDS, RETIRING, Plan, Result

Column = dict[str, str]


def allowed_by(budget: str, nodes: int) -> int:
    return math.ceil(int(budget[:-1]) * nodes / 100) if budget.endswith("%") else int(budget)


def drift_figures(plan: Plan, result: Result, unheld: Result | None) -> Column:
    times, needed = result.replaced_at, nodes_needed(builds_of(SCENARIOS[plan.scenario], plan.seed))
    return {
        "drifted nodes replaced": f"{len(times)} of {result.drifted}",
        "  the median one after, s": f"{median(times):.0f}" if times else "",
        "  all after, s": f"{max(times):.0f}" if times and len(times) == result.drifted else "",
        "nodes at the peak": str(result.peak_nodes),
        "  more than with no holds": f"{result.peak_nodes - unheld.peak_nodes:+}" if unheld else "",
        "  more than the load needs": f"{result.peak_nodes - needed:+}",
    }


def retiring_figures(plan: Plan, result: Result) -> Column:
    return {
        "the budget allows, at the peak": str(allowed_by(plan.retire_budget, result.peak_nodes)),
        "most nodes closed at once": str(result.peak_closed),
        "closings, reopenings": f"{result.closings}, {result.reopenings}",
    }


def column(scenario: Scenario, plan: Plan, result: Result, unheld: Result | None) -> Column:
    retiring = retiring_figures(plan, result)
    ratio = f"{result.mean_nodes / unheld.mean_nodes:.2f}" if unheld else ""
    return {
        "builds that arrived": str(len(result.waits)),
        "builds killed": str(result.killed),
        "nodes at the change": str(result.first_nodes),
        **(drift_figures(plan, result, unheld) if scenario.drifts else {}),
        **(retiring if plan.mode == RETIRING else dict.fromkeys(retiring, "")),
        "mean nodes": f"{result.mean_nodes:.1f}",
        "  times that with no holds": ratio,
        "mean builds running": f"{result.mean_running:.1f}",
        "wait for a node: mean, s": f"{mean(result.waits):.2f}",
        "  95th percentile, s": f"{percentile(result.waits, 0.95):.2f}",
        "  longest, s": f"{max(result.waits):.2f}",
        "the run's cores": f"{result.cores:.2f}",
        "its timers' worst lateness, s": f"{result.lateness:.2f}",
    }


def show(runs: list[tuple[Plan, Result]]) -> None:
    """They share a scenario and a seed."""
    first = runs[0][0]
    scenario = SCENARIOS[first.scenario]
    unheld = next((result for plan, result in runs if plan.mode == NO_HOLDS), None)
    columns = [column(scenario, plan, result, unheld) for plan, result in runs]
    heading = f"{scenario.title} ({scenario.seconds} s), seed {first.seed}"
    print(f"\n{heading:<40}" + "".join(f"{plan.mode:>11}" for plan, _ in runs))
    for figure in columns[0]:
        if any(each[figure] for each in columns):
            print(f"  {figure:<38}" + "".join(f"{each[figure] or '-':>11}" for each in columns))
    for plan, _ in runs:
        pool = f"consolidateAfter {plan.consolidate_after}, NodePool budget {plan.pool_budget}"
        print(f"  {plan.mode}: {pool}", *plan.flags)
