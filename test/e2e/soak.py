"""Pod churn with faults, for HOLDFAST_SOAK_SECONDS. Run it through hack/soak."""

import os
import random
import time

from farm import KEY, ON, container, until
from quantities import sum_of, values_of

SECONDS = int(os.environ["HOLDFAST_SOAK_SECONDS"])
NAMESPACES, PODS_EACH = 20, 25


def footprint(controller):
    """Private resident memory in KiB, and open descriptors."""
    descriptors = os.listdir(f"/proc/{controller.process.pid}/fd")
    return controller.memory("RssAnon") // 1024, len(descriptors)


class Churn:
    def __init__(self, farm):
        self.rng = random.Random(1)
        self.pods = {farm.namespace(f"n{i}", ON): {} for i in range(NAMESPACES)}
        self.on = dict.fromkeys(self.pods, True)
        self.created = 0

    def step(self):
        namespace = self.rng.choice(list(self.pods))
        pods, kind = self.pods[namespace], self.rng.random()
        if len(pods) < PODS_EACH:
            self.create(namespace)
        elif kind < 0.02:
            self.on[namespace] ^= True
            namespace.annotate({KEY: str(self.on[namespace]).lower()})
        elif kind < 0.1:
            namespace.edit_pod(self.rng.choice(list(pods)), annotations=None)
        else:
            name = self.rng.choice(list(pods))
            namespace.set_status(name, {"phase": self.rng.choice(["Running", "Succeeded"])})
            namespace.delete_pod(name)
            del pods[name]

    def create(self, namespace):
        """No two pods share a name, a label or a request, so that nothing can be reused."""
        self.created += 1
        name = f"pod-{self.created}"
        requests = {"cpu": f"{self.created}m", "memory": f"{self.rng.randint(1, 9999)}Mi"}
        namespace.add_pod(name, spec={"containers": [container(**requests)]}, labels={"id": name})
        self.pods[namespace][name] = requests


def restart_server(farm):
    farm.api.hack("stop-server")
    farm.api.hack("start-server")


def freeze_server(farm):
    with farm.api.frozen():
        time.sleep(12)


def freeze_leader(farm):
    leader = max(
        farm.controllers, key=lambda each: [line["time"] for line in each.logged("leading")][-1:]
    )
    leader.freeze()
    time.sleep(18)
    leader.thaw()


def test_soak(farm):
    churn = Churn(farm)
    flags = ["--leader-elect", "--release-delay=2s", "--status-interval=1s"]
    controllers = [farm.start(*flags) for _ in range(2)]
    faults = [restart_server, freeze_leader, freeze_server] * 3
    samples = []
    for fault in [*faults, None]:
        deadline = time.monotonic() + max(SECONDS / 10 - 10, 1)
        while time.monotonic() < deadline:
            churn.step()
        samples.append([footprint(controller) for controller in controllers])
        print(f"{churn.created} pods so far; (KiB, descriptors) of each replica: {samples[-1]}")
        if fault:
            fault(farm)

    for namespace, pods in churn.pods.items():
        held = set(pods) if churn.on[namespace] else set()
        until(namespace.held, held, patience=120)
        until(lambda n=namespace: values_of(n.status("total", "requests")), sum_of(pods.values()))
        until(lambda n=namespace: n.data("protected.pods"), str(len(held)))

    # By the fifth sample each replica has led, and has met each fault. An idle connection is a
    # descriptor and some memory, and the pool keeps one for each of the 32 writes in flight.
    for replica in range(2):
        (memory, descriptors), *later = [sample[replica] for sample in samples[4:]]
        assert max(sample[0] for sample in later) <= memory + 2048
        assert max(sample[1] for sample in later) <= descriptors + 32
