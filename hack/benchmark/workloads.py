"""Pods with the 16 labels that Helm, a service mesh and their controllers leave on them."""

from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha1
from itertools import cycle, islice

SERVICES = ["checkout-api", "search", "billing-worker", "web", "notifications", "ledger", "auth"]

# What Kubernetes makes the random parts of names from.
ALPHABET = "bcdfghjklmnpqrstvwxz2456789"

# Of every 50 pods. Most workloads are small, so there are few pods to share their labels.
SIZES = [
    *(("Deployment", size) for size in (1, 2, 2, 3, 5, 17)),
    *(("StatefulSet", size) for size in (3, 5)),
    ("Jenkins", 12),
]


@dataclass(frozen=True)
class Identity:
    name: str
    labels: dict[str, str]
    owner: tuple[str, str] | None  # a kind and a name


def digest(text: str) -> str:
    return sha1(text.encode()).hexdigest()


def random_text(seed: str, length: int) -> str:
    return "".join(ALPHABET[byte % len(ALPHABET)] for byte in sha1(seed.encode()).digest()[:length])


def word(number: int) -> str:
    """A name that a person might have chosen. Numbers that are near each other get other ones."""
    syllables = [consonant + vowel for consonant in "bdklmnprst" for vowel in "aeiou"]
    return "".join(syllables[number // 50**place % 50] for place in range(3))


def shared_labels(number: int, service: str, release: str) -> dict[str, str]:
    """No two workloads have the same ones."""
    version = f"{number % 7}.{number % 31}.{number % 11}"
    return {
        "app.kubernetes.io/component": "server",
        "app.kubernetes.io/instance": release,
        "app.kubernetes.io/managed-by": "Helm",
        "app.kubernetes.io/name": service,
        "app.kubernetes.io/part-of": "storefront",
        "app.kubernetes.io/version": version,
        "helm.sh/chart": f"{service}-{version}",
        "istio.io/rev": "default",
        "security.istio.io/tlsMode": "istio",
        "service.istio.io/canonical-name": service,
        "service.istio.io/canonical-revision": version,
        "topology.istio.io/network": "network1",
        "team": f"team-{number % 300}",
    }


def pods_of(number: int, kind: str, size: int) -> Iterator[Identity]:
    service = SERVICES[number % len(SERVICES)]
    release, revision = f"{service}-{word(number)}", random_text(str(number), 10)
    for index in range(size):
        suffix = random_text(f"{number}/{index}", 10)
        if kind == "Deployment":
            name = f"{release}-{revision}-{suffix[:5]}"
            owner = "ReplicaSet", f"{release}-{revision}"
            more = {"app": service, "env": "production", "pod-template-hash": revision}
        elif kind == "StatefulSet":
            name, owner = f"{release}-{index}", (kind, release)
            more = {
                "apps.kubernetes.io/pod-index": str(index),
                "controller-revision-hash": f"{release}-{revision}",
                "statefulset.kubernetes.io/pod-name": name,
            }
        else:
            label = f"{release}-{100 + index}-{suffix[:5]}"
            name, owner = f"{label}-{suffix[5:]}", None
            more = {
                "jenkins": "agent",
                "jenkins/label": label,
                "jenkins/label-digest": digest(label),
            }
        labels = {**shared_labels(number, service, release), **more}
        yield Identity(name, dict(sorted(labels.items())), owner)


def identities(count: int) -> list[Identity]:
    workloads = enumerate(cycle(SIZES))
    pods = (pod for number, (kind, size) in workloads for pod in pods_of(number, kind, size))
    return list(islice(pods, count))
