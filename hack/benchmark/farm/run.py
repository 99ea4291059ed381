"""One run, on a cluster of its own. It reads a plan from a folder, and leaves the result there."""

import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from control_plane import RULES, ControlPlane
from process import Process, cpu_seconds
from waiting import until

from .. import objects
from ..programs import PATIENCE
from . import karpenter
from .load import SCENARIOS, WARM_UP, builds_of
from .loop import Loop
from .plan import NO_HOLDS, RETIRING, Plan, Result
from .players import NAMESPACE, NODES, PODS, Players
from .record import Record

# No node controller runs to take the not-ready taint off.
SERVER_FLAGS = ["--disable-admission-plugins=TaintNodesByCondition"]

RETIRING_RULES = [
    {"apiGroups": [""], "resources": ["nodes"], "verbs": ["patch"]},
    {"apiGroups": ["karpenter.sh"], "resources": ["nodeclaims"], "verbs": ["get", "list", "watch"]},
]


def bring_loopback_up() -> None:
    """Karpenter listens on every interface, so there must be no other."""
    if subprocess.check_output(["ip", "link", "show", "up"]):
        sys.exit("a run needs a new network namespace; start it with hack/bench farm")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)


def start_holdfast(api: ControlPlane, plan: Plan, log: Path) -> Process:
    rules = RULES + (RETIRING_RULES if plan.mode == RETIRING else [])
    api.grant("holdfast", rules, {"kind": "User", "name": "holdfast"})
    kubeconfig = api.write_kubeconfig(api.dir / "holdfast-kubeconfig")
    return Process([plan.holdfast, "run", f"--kubeconfig={kubeconfig}", *plan.flags], log)


def check_alive(programs: list[Process]) -> None:
    for program in programs:
        if program.has_ended():
            sys.exit(f"{program.log_path.stem} has ended:\n{program.log()[-2000:]}")


def start_programs(stack: ExitStack, api: ControlPlane, plan: Plan, folder: Path) -> list[Process]:
    """Returns once they are at work. They run until the stack is closed."""
    programs: list[Process] = []

    def keep(program: Process) -> None:
        programs.append(stack.enter_context(program))

    def are_ready() -> bool:
        time.sleep(0.5)
        check_alive(programs)
        status = f"/api/v1/namespaces/{NAMESPACE}/configmaps/holdfast-status"
        return karpenter.pool_is_ready(api) and (not holding or bool(api.get(status)))

    holding = plan.mode != NO_HOLDS
    annotations = {objects.KEY: "true"} if holding else {}
    api.create("/api/v1/namespaces", {"metadata": {"name": NAMESPACE, "annotations": annotations}})
    karpenter.install_crds(api, plan.crds)
    karpenter.add_pool(api, plan.consolidate_after, plan.pool_budget)
    keep(Process(api.component("kube-scheduler"), folder / "kube-scheduler.log"))
    keep(karpenter.start(api, plan.karpenter, folder / "karpenter.log"))
    if holding:
        keep(start_holdfast(api, plan, folder / "holdfast.log"))
    until(are_ready, patience=PATIENCE)
    return programs


def play(api: ControlPlane, plan: Plan, folder: Path, programs: list[Process]) -> Result:
    def cpu() -> float:
        servers = (int(file.read_text()) for file in api.dir.glob("*.pid"))
        return time.process_time() + sum(map(cpu_seconds, servers)) + sum(p.cpu() for p in programs)

    scenario, cpu_before = SCENARIOS[plan.scenario], cpu()
    with (
        api.watch(PODS) as pods,
        api.watch(NODES) as nodes,
        (folder / "timeline.tsv").open("w") as timeline,
        (folder / "events.log").open("w") as events,
    ):
        loop = Loop(first_second=-WARM_UP)
        record = Record(loop.clock, timeline, events)
        record.note(f"the time is {time.strftime('%H:%M:%S', time.gmtime())} UTC")
        players = Players(api, loop, record, builds_of(scenario, plan.seed))
        loop.follow(pods, players.pod_event)
        loop.follow(nodes, players.node_event)
        for second in range(-WARM_UP, scenario.seconds + 1):
            loop.at(second, partial(record.sample, second))
            loop.at(second, partial(check_alive, programs))
        if scenario.drifts:
            loop.at(0, partial(karpenter.change_pool, api))
        loop.at(scenario.seconds, loop.stop)
        loop.run()
        return record.result(loop.lateness, (cpu() - cpu_before) / (WARM_UP + scenario.seconds))


def main() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    folder = Path(sys.argv[1])
    plan = Plan.load(folder)
    bring_loopback_up()
    with ControlPlane(folder, flags=SERVER_FLAGS) as api, ExitStack() as stack:
        api.patience = PATIENCE
        stack.callback(shutil.copy, api.dir / "kube-apiserver.log", folder)
        play(api, plan, folder, start_programs(stack, api, plan, folder)).save(folder)


main()
