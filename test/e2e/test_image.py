"""The container image in $HOLDFAST_IMAGE, run with no engine: its root file system, read-only, as
its user and process 1, with no capabilities. `hack/test image` builds it. Needs root."""

import json
import os
import signal
import subprocess
import tarfile
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from checkout import MANIFESTS
from farm import HOLD, ON, until
from shipped import CHART

MOUNT_POINT = "var/run/secrets/kubernetes.io/serviceaccount"
# Its arguments are the root, the token's folder, the user, and the command.
ENTER = f"""
root=$1 token=$2 user=$3 && shift 3
mount --bind -o ro "$root" "$root"
mount --bind -o ro "$token" "$root/{MOUNT_POINT}"
exec setpriv --no-new-privs --inh-caps=-all --bounding-set=-all,+sys_chroot,+setuid,+setgid \
    chroot --userspec="$user" --groups= "$root" "$@"
"""


class Contained(subprocess.Popen):
    """unshare passes on no signal but its own death."""

    def inner(self):
        return int(Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text())

    def terminate(self):
        if self.poll() is None:
            os.kill(self.inner(), signal.SIGTERM)


class Image:
    def __init__(self, archive, root):
        self.root = root
        with tarfile.open(archive) as outer:
            (manifest,) = json.load(outer.extractfile("manifest.json"))
            self.config = json.load(outer.extractfile(manifest["Config"]))["config"]
            for layer in manifest["Layers"]:
                with tarfile.open(fileobj=outer.extractfile(layer)) as files:
                    files.extractall(root, numeric_owner=True)
        (root / MOUNT_POINT).mkdir(parents=True)

    def launch(self, arguments, env, mount, log):
        line = ["unshare", "--mount", "--pid", "--kill-child", "sh", "-ec", ENTER, "sh"]
        line += [self.root, mount, self.config["User"], *self.config["Entrypoint"], *arguments]
        env = {**env, "PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}
        return Contained(line, env=env, stdout=log, stderr=log)


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    return Image(os.environ["HOLDFAST_IMAGE"], tmp_path_factory.mktemp("image") / "root")


def test_it_has_one_program_and_the_certificates(image):
    programs = [path.name for path in image.root.glob("**/*bin/*")]
    assert programs == ["holdfast"]
    assert "BEGIN CERTIFICATE" in (image.root / "etc/ssl/certs/ca-certificates.crt").read_text()
    assert (image.root / "var/lib/dpkg/status.d/libc6").exists()


def test_the_deployment_runs_in_it_and_knows_time_zones(stage, image):
    stage.kubelet.launch = image.launch
    stage.kubectl("apply", "-k", MANIFESTS)
    stage.await_rollout()
    containers = list(stage.kubelet.running().values())
    for container in containers:
        process = Path(f"/proc/{container.process.inner()}")
        status = dict(line.split(":\t") for line in (process / "status").read_text().splitlines())
        user = container.pod["spec"]["securityContext"]["runAsUser"]
        assert (status["Name"], status["Uid"].split()) == ("holdfast", [str(user)] * 4)
        assert (int(status["CapPrm"], 16), status["NSpid"].split()[-1]) == (0, "1")
        assert os.statvfs(process / "root").f_flag & os.ST_RDONLY

    # Open now in Kathmandu, and so not in UTC.
    zone = "Asia/Kathmandu"
    start = datetime.now(ZoneInfo(zone)) - timedelta(minutes=10)
    window = f"{start.minute} {start.hour} * * * for 1h in "
    ci = stage.namespace("ci", {**ON, "holdfast.sh/allow-window": window + zone})
    ci.add_pod("build")
    until(lambda: ci.data("policy"), "WindowOpen")
    assert ci.held() == set()
    ci.annotate({"holdfast.sh/allow-window": window + "UTC"})
    until(lambda: ci.annotations("build"), HOLD)

    stage.kubectl("-n", stage.system.name, "scale", "deployment/holdfast", "--replicas=0")
    assert [container.process.wait(45) for container in containers] == [0, 0]


def test_the_charts_hook_runs_in_it(stage, image):
    stage.kubelet.launch = image.launch
    ci = stage.namespace("ci", ON)
    ci.add_pod("build")
    stage.helm("install", "holdfast", CHART, "--create-namespace")
    until(ci.held, {"build"})
    stage.helm("uninstall", "holdfast")
    assert (ci.annotations("build"), ci.data()) == ({}, {})
