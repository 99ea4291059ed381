"""A real control plane from hack/cluster, and an administrator's client for it."""

import http.client
import json
import os
import re
import signal
import ssl
import subprocess
import threading
from contextlib import contextmanager

from checkout import DATA, MANIFESTS, ROOT, asset  # noqa: F401

AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "rules": [{"level": "None", "userGroups": ["system:masters"]}, {"level": "Metadata"}],
}

RBAC = "/apis/rbac.authorization.k8s.io/v1"


class ApiError(Exception):
    def __init__(self, status, body):
        super().__init__(f"HTTP {status}: {body[:2000]!r}")
        self.status = status


def objects_in(yaml):
    """The objects of a YAML stream, which kubectl reads with no server."""
    line = [asset("kubectl"), "patch", "--local", "--type=merge", "-p", "{}", "-f-", "-ojson"]
    env = {"KUBECONFIG": os.devnull}
    text = subprocess.check_output(line, input=yaml, env=env, text=True)
    return [json.loads(part) for part in re.split(r"(?m)(?<=^})\n", text) if part]


# All that the controller may do in these tests: the shipped ClusterRole, and the Role, which is
# granted everywhere here because each test has a system namespace of its own.
RULES = [
    rule
    for role in objects_in((MANIFESTS / "rbac.yaml").read_text())
    for rule in role.get("rules", [])
]


def mutating_policy_flags(version):
    """MutatingAdmissionPolicy is in beta, and off, in two releases."""
    named = subprocess.check_output([asset("kube-apiserver", version), "--version"], text=True)
    if not re.search(r"v1\.3[45]\.", named):
        return []
    return [
        "--feature-gates=MutatingAdmissionPolicy=true",
        "--runtime-config=admissionregistration.k8s.io/v1beta1=true",
    ]


class ControlPlane:
    def __init__(self, folder, version=""):
        self.dir = folder / "cluster"
        self.kubeconfig = self.dir / "kubeconfig"
        self.audit_log = folder / "audit.log"
        self.version = version
        policy = folder / "audit-policy.json"
        policy.write_text(json.dumps(AUDIT_POLICY))
        flags = [f"--audit-policy-file={policy}", f"--audit-log-path={self.audit_log}"]
        self.hack("up", "--version", version, "--", *flags, *mutating_policy_flags(version))

        self.port = int((self.dir / "port").read_text())
        self.token = (self.dir / "tokens.csv").read_text().split(",")[0]
        self.tls = ssl.create_default_context(cafile=self.dir / "ca.crt")
        self.tls.load_cert_chain(self.dir / "admin.crt", self.dir / "admin.key")
        self.local = threading.local()

    def hack(self, command, *arguments):
        line = [ROOT / "hack/cluster", command, "--dir", self.dir, *arguments]
        subprocess.run(line, check=True, stdout=subprocess.DEVNULL)
        self.local = threading.local()

    @contextmanager
    def frozen(self):
        server = int((self.dir / "kube-apiserver.pid").read_text())
        os.kill(server, signal.SIGSTOP)
        try:
            yield
        finally:
            os.kill(server, signal.SIGCONT)

    def connect(self):
        return http.client.HTTPSConnection("127.0.0.1", self.port, context=self.tls, timeout=60)

    def call(self, method, path, body=None, content_type="application/json"):
        if not hasattr(self.local, "connection"):
            self.local.connection = self.connect()
        if body is not None and not isinstance(body, bytes):
            body = json.dumps(body)
        headers = {"Content-Type": content_type, "Accept": "application/json"}
        try:
            self.local.connection.request(method, path, body, headers)
            response = self.local.connection.getresponse()
        except (OSError, http.client.HTTPException):  # the server closes idle connections
            self.local.connection = self.connect()
            self.local.connection.request(method, path, body, headers)
            response = self.local.connection.getresponse()
        answer = response.read()
        if response.status >= 300:
            raise ApiError(response.status, answer)
        return answer

    def get(self, path):
        """The object, or None if there is none."""
        try:
            return json.loads(self.call("GET", path))
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    def create(self, path, body):
        return json.loads(self.call("POST", path, body))

    def merge(self, path, body):
        self.call("PATCH", path, body, "application/merge-patch+json")

    def delete(self, path):
        self.call("DELETE", f"{path}?gracePeriodSeconds=0")

    def grant(self, name, rules, subject):
        self.create(f"{RBAC}/clusterroles", {"metadata": {"name": name}, "rules": rules})
        role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": name}
        binding = {"metadata": {"name": name}, "roleRef": role, "subjects": [subject]}
        self.create(f"{RBAC}/clusterrolebindings", binding)

    def audit(self, offset=0):
        """The requests that holdfast has made since that size of the log, in order of arrival."""
        with self.audit_log.open("rb") as log:
            log.seek(offset)
            events = [json.loads(line) for line in log if line.endswith(b"\n")]
        ours = [event for event in events if event.get("userAgent", "").startswith("holdfast/")]
        return sorted(ours, key=lambda event: event["requestReceivedTimestamp"])
