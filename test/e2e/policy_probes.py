"""Asks the server what its admission policies would do, and stores nothing."""

import json

from farm import MARKER, container

ADMISSION = "admissionregistration.k8s.io"


def mutating_api(api):
    """The apiVersion of MutatingAdmissionPolicy on this server."""
    kinds = {each["kind"] for each in api.get(f"/apis/{ADMISSION}/v1")["resources"]}
    return f"{ADMISSION}/v1" if "MutatingAdmissionPolicy" in kinds else f"{ADMISSION}/v1beta1"


def holds_at_creation(namespace):
    pod = {"metadata": {"name": "probe"}, "spec": {"containers": [container()]}}
    created = namespace.api.create(f"{namespace.path}/pods?dryRun=All", pod)
    return MARKER in created["metadata"].get("annotations", {})


def answer_to_holdfast(system, namespace, pod, patch):
    """Why the server refuses this patch from the account `holdfast` of `system`, or "allowed"."""
    connection = system.api.connect()
    headers = {
        "Content-Type": "application/strategic-merge-patch+json",
        "Impersonate-User": f"system:serviceaccount:{system.name}:holdfast",
    }
    path = f"{namespace.path}/pods/{pod}?dryRun=All"
    connection.request("PATCH", path, json.dumps(patch), headers)
    answer = json.load(connection.getresponse())
    connection.close()
    return answer.get("message", "allowed")


def is_confined(system, namespace, pod):
    patch = {"metadata": {"labels": {"probe": "x"}}}
    return "holdfast may not" in answer_to_holdfast(system, namespace, pod, patch)
