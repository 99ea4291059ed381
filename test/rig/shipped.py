"""The shipped manifests and chart, as the tools that users run render them."""

import json
import os
import subprocess

from checkout import MANIFESTS, asset, objects_in
from command import SPARE_HOME

CHART = MANIFESTS / "chart"
SYSTEM = "holdfast-system"
ENABLED = {"enabled": True}
POLICIES = {"validatingPolicy": ENABLED, "mutatingPolicy": ENABLED}
MONITORING = {"serviceMonitor": ENABLED, "prometheusRule": ENABLED, "dashboard": ENABLED}


def tool(program, *arguments, api=None, stdin=None, status=0):
    """Runs kubectl or helm, as the administrator of `api` or with no cluster in reach."""
    version = os.environ.get("HOLDFAST_HELM", "") if program == "helm" else ""
    env = {"HOME": str(api.dir), "KUBECONFIG": str(api.kubeconfig)} if api else {}
    result = subprocess.run(
        [asset(program, version), *map(str, arguments)],
        env={"HOME": SPARE_HOME.name, "KUBECONFIG": os.devnull, **env},
        input=stdin,
        capture_output=True,
        text=True,
        timeout=150,
        check=False,
    )
    assert result.returncode == status, result.stdout + result.stderr
    return result


def template(values, *flags, namespace=SYSTEM, status=0):
    line = ["template", "holdfast", CHART, "-n", namespace, "-f", "-", *flags]
    return tool("helm", *line, stdin=json.dumps(values), status=status)


def by_name(yaml):
    return {f"{each['kind']}/{each['metadata']['name']}": each for each in objects_in(yaml)}


def rendered(values, *flags):
    return by_name(template(values, *flags).stdout)


def overlay(folder, *components, **more):
    """Writes a user's kustomization on top of the base, and returns its folder."""
    folder = folder / "overlay"
    folder.mkdir(exist_ok=True)
    base = os.path.relpath(MANIFESTS, folder)
    parts = {"resources": [base], "components": [f"{base}/components/{c}" for c in components]}
    (folder / "kustomization.yaml").write_text(json.dumps({**parts, **more}))
    return folder


def container_of(deployment):
    return deployment["spec"]["template"]["spec"]["containers"][0]
