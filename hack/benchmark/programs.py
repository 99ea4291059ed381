"""The programs that are measured, and how they reach the control plane."""

import argparse
import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from control_plane import RULES, ControlPlane
from process import Process

from .figures import BASELINE, HOLDFAST

PATIENCE = 600


def executable(path: str) -> Path:
    if not shutil.which(os.path.abspath(path)):
        raise argparse.ArgumentTypeError(f"{path} is not an executable file")
    return Path(path).absolute()


@dataclass(frozen=True)
class Build:
    """An executable of holdfast, and its name in the report."""

    name: str
    path: Path


class Programs:
    """They connect with a token, as in a pod. It is an administrator's, which is not throttled."""

    def __init__(self, api: ControlPlane, holdfast: Path, baseline: Path | None, runs: int) -> None:
        self.api, self.runs = api, runs
        self.flags = ["--listen=127.0.0.1:0"]  # the metrics server is on, as it is deployed
        self.builds = [Build(HOLDFAST, holdfast)]
        if baseline:
            self.builds.append(Build(BASELINE, baseline))
        user = {"token": api.admin_token}
        self.kubeconfig = api.write_kubeconfig(api.dir / "measured-kubeconfig", user=user)

        # Only this user's requests are in the audit log.
        api.grant("holdfast", RULES, {"kind": "User", "name": "holdfast"})
        self.audited_kubeconfig = api.write_kubeconfig(api.dir / "audited-kubeconfig")

    def rounds(self) -> Iterator[list[Build]]:
        """The builds, once for each run. They take turns to go first."""
        for run in range(self.runs):
            yield self.builds[::-1] if run % 2 else self.builds

    def start(self, line: list[str]) -> Process:
        return Process(line, self.api.dir / "measured.log")

    def holdfast(self, build: Build, *flags: str, kubeconfig: Path | None = None) -> list[str]:
        connection = f"--kubeconfig={kubeconfig or self.kubeconfig}"
        return [str(build.path), "run", connection, *self.flags, *flags]

    def peer(self) -> list[str]:
        """At holdfast's rate of writes."""
        flags = "--controllers=resourcequota", "--kube-api-qps=200"
        connection = f"--kubeconfig={self.kubeconfig}"
        return self.api.component("kube-controller-manager", connection, *flags)

    def curl(self, *options: str) -> list[str]:
        credentials = ["--cacert", str(self.api.dir / "ca.crt")]
        credentials += "--oauth2-bearer", self.api.admin_token
        return ["curl", "--no-progress-meter", "--fail", "--http1.1", *credentials, *options]

    def url(self, path: str) -> str:
        return f"https://127.0.0.1:{self.api.port}{path}"
