"""`holdfast requests`: against the real server, and on input as people save it or get it wrong."""

import json
import os
import random
import subprocess
from fractions import Fraction

import pytest
from control_plane import ROOT, ApiError
from farm import HOLDFAST, container, run_holdfast
from kubeconfigs import assert_one_line
from quantities import sum_of, values_of
from random_pods import AMOUNTS, GPU, HUGE_PAGES, random_pod
from test_requests import charged_by_quota

SEED = int(os.environ.get("HOLDFAST_SEED", "1"))
SHOP = ROOT / "test/fuzz/seeds/manifest/shop.yaml"
GROUPS = {
    **dict.fromkeys(["Deployment", "StatefulSet", "ReplicaSet", "DaemonSet"], "apps/"),
    **dict.fromkeys(["Job", "CronJob"], "batch/"),
    "RuntimeClass": "node.k8s.io/",
    "NodePool": "karpenter.sh/",
}


def manifest(kind, name="a", metadata=None, **members):
    head = {"apiVersion": f"{GROUPS.get(kind, '')}v1", "kind": kind}
    return {**head, "metadata": {"name": name, **(metadata or {})}, **members}


def pod_spec(**spec):
    return {"containers": [container(cpu="1")], **spec}


def workload(kind, name="a", pod=None, metadata=None, **spec):
    return manifest(kind, name, metadata, spec={"template": {"spec": pod or pod_spec()}, **spec})


def run(given, *flags):
    """Pipes in bytes, text, or a list of objects."""
    if isinstance(given, list):
        given = "\n---\n".join(map(json.dumps, given))
    result = subprocess.run(
        [HOLDFAST, "requests", "-f", "-", *flags],
        input=given.encode() if isinstance(given, str) else given,
        capture_output=True,
        timeout=120,
        check=False,
    )
    result.stdout, result.stderr = result.stdout.decode(), result.stderr.decode()
    return result


def estimate(given, *flags):
    result = run(given, "-o", "json", *flags)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def per_pod(given, *flags):
    return [each["perPod"] for each in estimate(given, *flags)["workloads"]]


def random_limit_range(rng):
    sizes = {
        "min": {"cpu": "1m", "memory": "1"},
        "defaultRequest": {"cpu": "150m", "memory": "48Mi", "ephemeral-storage": "1M"},
        "default": {"cpu": "64", "memory": "1Ti", "ephemeral-storage": "2Gi"},
        "max": {"cpu": "70", "memory": "1100Gi"},
    }
    item = {
        field: {name: text for name, text in amounts.items() if rng.random() < 0.4}
        for field, amounts in sizes.items()
    }
    return {"limits": [{"type": "Container", **item}]}


def random_spec(rng, class_name):
    """Most are valid. The others break one of the server's rules for resources."""
    spec, _ = random_pod(rng)
    if "runtimeClassName" in spec:
        spec["runtimeClassName"] = class_name
    if rng.random() < 0.05:
        spec["overhead"] = {"cpu": rng.choice(["0.125", "1"]), "memory": "120Mi"}
    if rng.random() < 0.3:
        limits = {"cpu": rng.choice(["600", "600", "2"]), "memory": "9Ti", HUGE_PAGES: "1Gi"}
        chosen = rng.sample(sorted(limits.items()), rng.randint(1, 2))
        spec.setdefault("resources", {})["limits"] = dict(chosen)
        if HUGE_PAGES in dict(chosen):
            spec["resources"]["limits"]["memory"] = "9Ti"
    first = spec["containers"][0]
    if rng.random() < 0.2:
        first["resources"] = rng.choice([{}, {"requests": {"cpu": None}, "limits": {"cpu": "2"}}])
    return spec


def is_admitted(namespace, pod):
    try:
        namespace.api.create(f"{namespace.path}/pods", pod)
    except ApiError as error:
        assert error.status in (403, 422), error
        return False
    return True


def test_random_manifests_cost_what_the_server_and_the_quota_controller_say(farm, component):
    rng = random.Random(SEED)
    box = manifest("RuntimeClass", farm.id, handler="box")
    box["overhead"] = {"podFixed": {"cpu": "125m", "memory": "120Mi"}}
    farm.create("/apis/node.k8s.io/v1/runtimeclasses", box)
    namespaces = [farm.namespace(f"n{i}") for i in range(60)]
    objects, refused = [box], 0
    for namespace in namespaces:
        here = {"namespace": namespace.name}
        ranges = []
        if rng.random() < 0.5:
            ranges = [manifest("LimitRange", "range", here, spec=random_limit_range(rng))]
            farm.api.create(f"{namespace.path}/limitranges", ranges[0])
        objects += ranges
        for i in range(4):
            spec, replicas = random_spec(rng, farm.id), rng.randint(1, 3)
            kind = rng.choice(["Deployment", "StatefulSet", "ReplicaSet", "Job"])
            count = {"parallelism" if kind == "Job" else "replicas": replicas}
            made = workload(kind, f"w{i}", spec, here, **count)
            pods = [manifest("Pod", f"w{i}-{n}", spec=spec) for n in range(replicas)]
            if all(is_admitted(namespace, pod) for pod in pods):
                objects.append(made)
            else:
                refused += 1
                assert run([box, *ranges, made]).returncode == 1, (ranges, spec)
    assert 0 < refused < 120

    hard = {f"requests.{name}": "1E" for name in [*AMOUNTS, GPU, HUGE_PAGES]}
    quota = manifest("ResourceQuota", "oracle", spec={"hard": {**hard, "pods": "100"}})
    for namespace in namespaces:
        farm.api.create(f"{namespace.path}/resourcequotas", quota)
    component("kube-controller-manager", "--controllers=resourcequota", "--kube-api-qps=500")
    expected = {namespace.name: charged_by_quota(namespace) for namespace in namespaces}
    assert {name for sums in expected.values() for name in sums} == {
        *AMOUNTS,
        GPU,
        HUGE_PAGES,
        "pods",
    }

    def totals(given):
        result = estimate(given, "--kube-version", farm.api.get("/version")["gitVersion"])
        for each in result["workloads"]:
            assert sum_of(each["breakdown"].values()) == values_of(each["perPod"])
        return {
            name: values_of({**sums["requests"], "pods": str(sums["pods"])})
            for name, sums in result["namespaces"].items()
        }

    expected = {name: sums for name, sums in expected.items() if sums}
    assert totals(objects) == expected

    dumps = [farm.api.get(f"{namespace.path}/pods") for namespace in namespaces]
    assert totals([box, *dumps]) == expected
    limits = {"limits": [{"type": "Container", "max": {"cpu": "1m"}}]}
    newer = [manifest("LimitRange", "a", {"namespace": name}, spec=limits) for name in expected]
    assert totals([*newer, *dumps]) == expected


def test_the_manual_shows_real_output():
    manual = (ROOT / "docs/offline-requests.md").read_text()
    assert SHOP.read_text() in manual
    for flags in [], ["--kube-version", "1.28,1.34"]:
        result = run_holdfast("requests", "-f", SHOP, *flags)
        assert (result.returncode, result.stderr) == (0, "")
        assert f"{' '.join(['shop.yaml', *flags])}\n{result.stdout}```" in manual


def test_json_has_each_level():
    result = estimate(SHOP.read_text())
    assert result["workloads"][0] == {
        "kind": "Deployment",
        "namespace": "shop",
        "name": "web",
        "replicas": 3,
        "perPod": {"cpu": "2250m", "memory": "1152Mi"},
        "requests": {"cpu": "6750m", "memory": "3456Mi"},
        "breakdown": {
            "containers": {"cpu": "1", "memory": "1Gi"},
            "sidecars": {"cpu": "250m", "memory": "128Mi"},
            "init": {"cpu": "1"},
            "podLevel": {},
            "overhead": {},
        },
    }
    shop, daemon = result["namespaces"]["shop"], {"cpu": "100m", "memory": "200Mi"}
    assert (shop["pods"], shop["requests"]) == (4, {"cpu": "6850m", "memory": "3656Mi"})
    assert shop["perNode"] == {"pods": 1, "requests": daemon}
    assert result["nodePools"] == {"general": {"daemonSets": ["shop/logs"], "requests": daemon}}


DONE = {"conditions": [{"type": "Complete", "status": "True"}]}
JOB = {"spec": {"parallelism": 4, "template": {"spec": pod_spec()}}}


@pytest.mark.parametrize(
    "given, pods",
    [
        (manifest("Pod", spec=pod_spec()), 1),
        (manifest("Pod", spec=pod_spec(), status={"phase": "Succeeded"}), 0),
        (workload("Deployment"), 1),
        (workload("Deployment", replicas=None), 1),
        (workload("StatefulSet", replicas=0), 0),
        (workload("ReplicationController", replicas=7), 7),
        (workload("Job", completions=9), 1),
        (workload("Job", parallelism=5, completions=2), 2),
        (workload("Job", suspend=True), 0),
        ({**workload("Job"), "status": DONE}, 0),
        (manifest("CronJob", spec={"jobTemplate": JOB}), 4),
        (manifest("CronJob", spec={"jobTemplate": JOB, "suspend": True}), 0),
    ],
)
def test_pods_that_run_at_once(given, pods):
    (counted,) = estimate([given], "-n", "ci")["workloads"]
    assert (counted["namespace"], counted["replicas"]) == ("ci", pods)
    assert counted["perPod"] == {"cpu": "1"}
    assert counted["requests"] == ({"cpu": str(pods)} if pods else {})


def test_a_dump_counts_each_pod_once():
    def owned(kind, name):
        return {"ownerReferences": [{"kind": kind, "name": name, "controller": True}]}

    deployment = workload("Deployment", "web", replicas=2)
    replica_set = workload("ReplicaSet", "web-5d", metadata=owned("Deployment", "web"), replicas=2)
    pod = manifest("Pod", "web-5d-x", owned("ReplicaSet", "web-5d"), spec=pod_spec())
    for items, pods in ([deployment, replica_set, pod], 2), ([pod, deployment], 2), ([pod], 1):
        result = estimate([{"apiVersion": "v1", "kind": "List", "items": items}])
        assert result["namespaces"]["default"]["pods"] == pods

    job = workload("Job", "nightly-1", metadata=owned("CronJob", "nightly"), parallelism=4)
    for suspend in False, True:
        cron_job = manifest("CronJob", "nightly", spec={"jobTemplate": JOB, "suspend": suspend})
        assert estimate([cron_job, job])["namespaces"]["default"]["pods"] == 4


def test_an_absurd_total_saturates():
    pod = {"containers": [container(cpu="1e1000", memory="1Ei")]}
    (counted,) = estimate([workload("Deployment", pod=pod, replicas=2**31 - 1)])["workloads"]
    assert counted["saturated"]
    assert values_of(counted["requests"]) == {"cpu": 10**27, "memory": 10**27}


VERSIONED = [
    manifest(
        "Pod",
        "sidecar",
        spec=pod_spec(initContainers=[{**container(cpu="1"), "restartPolicy": "Always"}]),
    ),
    manifest("Pod", "whole", spec=pod_spec(resources={"requests": {"cpu": "3"}})),
]


@pytest.mark.parametrize(
    "flags, cores",
    [
        ("", "23"),
        ("--kube-version=1.28", "11"),
        ("--kube-version=v1.33.4-eks-2d5f260", "21"),
        ("--kube-version=1.28 --feature-gates=SidecarContainers=true", "21"),
        ("--kube-version=1.31 --feature-gates=PodLevelResources=true", "21"),
        ("--kube-version=1.32 --feature-gates=PodLevelResources=true", "23"),
        ("--kube-version=1.33 --feature-gates=SidecarContainers=false", "21"),
        ("--feature-gates=SidecarContainers=false,PodLevelResources=false", "11"),
    ],
)
def test_versions_and_gates(flags, cores):
    assert per_pod(VERSIONED, *flags.split()) == [{"cpu": each} for each in cores]


def test_two_versions_show_what_differs():
    (changed,) = estimate(VERSIONED, "--kube-version=1.33", "--kube-version=1.34")["workloads"]
    assert (changed["name"], changed["perPod"]) == ("whole", {"cpu": "3"})
    assert changed["before"]["perPod"] == {"cpu": "1"}
    assert_one_line(run(VERSIONED, "--kube-version=1.30,1.31"), 0, "the same in 1.30 and 1.31")


def requirement(key, operator, *values):
    return {"key": key, "operator": operator, "values": list(values)}


def needs(*terms):
    terms = {"nodeSelectorTerms": [{"matchExpressions": [term]} for term in terms]}
    return {"affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}}


def node_pool(name, labels=None, **spec):
    template = {"metadata": {"labels": labels}, "spec": spec}
    return manifest("NodePool", name, spec={"template": template})


TAINT = {"key": "gpu", "value": "yes", "effect": "NoSchedule"}
POOLS = [
    node_pool("plain", startupTaints=[TAINT], taints=[{**TAINT, "effect": "PreferNoSchedule"}]),
    node_pool("arm", {"team": "ci"}, requirements=[requirement("kubernetes.io/arch", "In", "arm")]),
    node_pool("gpu", taints=[TAINT], requirements=[requirement("cards", "Gte", "4")]),
    manifest(
        "RuntimeClass",
        "box",
        overhead={"podFixed": {"cpu": "1"}},
        scheduling={"nodeSelector": {"cards": "8"}, "tolerations": [TAINT]},
    ),
]
ANY_TAINT = {"tolerations": [{"operator": "Exists"}]}


@pytest.mark.parametrize(
    "spec, pools",
    [
        ({}, "arm plain"),
        (ANY_TAINT, "arm gpu plain"),
        ({"tolerations": [{**TAINT, "value": "no"}]}, "arm plain"),
        ({"tolerations": [{**TAINT, "effect": "NoExecute"}]}, "arm plain"),
        ({"nodeSelector": {"team": "ci"}}, "arm"),
        ({"nodeSelector": {"kubernetes.io/os": "linux"}}, "arm plain"),
        ({"nodeSelector": {"beta.kubernetes.io/arch": "amd64"}}, "plain"),
        ({"nodeSelector": {"karpenter.sh/nodepool": "plain"}}, "plain"),
        ({"nodeSelector": {"kubernetes.io/hostname": "old-node"}}, ""),
        (needs(requirement("team", "NotIn", "ci")), "plain"),
        (needs(requirement("team", "DoesNotExist")), "plain"),
        (needs(requirement("other", "Exists")), ""),
        (needs(requirement("other", "Exists"), requirement("team", "Exists")), "arm"),
        (needs(requirement("topology.kubernetes.io/zone", "DoesNotExist")), ""),
        ({**ANY_TAINT, **needs(requirement("cards", "Lt", "5"))}, "gpu"),
        ({**ANY_TAINT, **needs(requirement("cards", "Lt", "4"))}, ""),
        ({"runtimeClassName": "box"}, "gpu"),
    ],
)
def test_where_a_daemon_set_lands(spec, pools):
    daemons = [workload("DaemonSet", name, pod_spec(**spec)) for name in "ba"]
    result = estimate([*daemons, *POOLS])["nodePools"]
    taken = {
        "daemonSets": ["default/a", "default/b"],
        "requests": {"cpu": "4" if "runtimeClassName" in spec else "2"},
    }
    assert result == {
        name: taken if name in pools else {"daemonSets": [], "requests": {}}
        for name in ["arm", "gpu", "plain"]
    }


POD = """\
apiVersion: v1
kind: Pod
metadata:
  name: a
spec:
  containers:
    - name: app
      resources:
        requests:
          cpu: 500m
          memory: 1G
"""
SMILING = manifest(
    "Pod",
    metadata={"annotations": {"note": '\U0001f600 "}'}},
    spec={"containers": [container(cpu=0.5, memory=1e9)]},
)
SAVED = {
    "crlf": POD.replace("\n", "\r\n"),
    "bom": f"\ufeff{POD}",
    "joined boms": f"\ufeffkind: Service\n---\n\ufeff{POD}",
    "utf-16": POD.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 big-endian": f"\ufeff{POD}".encode("utf-16-be"),
    "empty documents": f"---\n# Source: none\n---\nnull\n---\n{POD}...\n---\n",
    "numbers": POD.replace("500m", ".5").replace("1G", "1e9"),
    "yaml integer": POD.replace("1G", "1_000_000_000"),
    "nulls": f"{POD}        limits:\n  initContainers: ~\n  overhead: null\nstatus:\n",
    "merge": "x: &x {cpu: 500m, memory: 2G}\n" + POD.replace("cpu: 500m", "<<: *x"),
    "repeated key": POD.replace("cpu: 500m", "cpu: 9\n          cpu: 500m"),
    "nonsense elsewhere": f"{POD}      image: {{{{ .image }}}}\n  tolerations: 5\n",
    "json": json.dumps(SMILING, indent="\t"),
    "json stream": '{"kind": "Service"}\n{"kind": "Secret"} ' + json.dumps(SMILING),
}


@pytest.mark.parametrize("form", SAVED)
def test_input_as_people_save_it(form):
    result = run(SAVED[form], "-o", "json")
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout == run(POD, "-o", "json").stdout
    (counted,) = json.loads(result.stdout)["workloads"]
    assert values_of(counted["perPod"]) == {"cpu": Fraction(1, 2), "memory": 10**9}


def bomb():
    merges = [f"a{i}: &a{i} {{<<: [*a{i - 1}, *a{i - 1}]}}" for i in range(1, 40)]
    return "\n".join(["a0: &a0 {}", *merges, "<<: *a39"])


REQUESTS = "spec.containers[0].resources.requests"
CLASS = "\n---\nkind: RuntimeClass\nmetadata: {name: box}\nscheduling: {nodeSelector: {a: b}}"
BAD = {
    "unit": (POD.replace("1G", "1GB"), f"line 11: {REQUESTS}.memory", "write 1G, or 1Gi"),
    "comma": (POD.replace("500m", "0,5"), f"line 10: {REQUESTS}.cpu", "decimal point"),
    "negative": (POD.replace("500m", "-1"), f"line 10: {REQUESTS}.cpu", "negative"),
    "empty": (POD.replace("500m", '""'), "line 10", "such as 250m"),
    "template": (POD.replace("500m", "{{ .cpu }}"), f"line 10: {REQUESTS}.cpu", "render it"),
    "comma in braces": (f"{POD}        limits: {{cpu: 1,5}}", "line 12", "decimal point"),
    "variable": ("kind: Pod\nmetadata: {name: a, namespace: $NS}", "line 2", "substitute"),
    "quoted template": (POD.replace("500m", '"{{ .cpu }}"'), "line 10", "render it"),
    "template block": (f"{POD}        limits: {{{{ .limits }}}}", "line 12", "render it"),
    "template line": (f"{{{{- if .on }}}}\n{POD}", "line 1", "render it"),
    "tab": (POD.replace("  name: a", "\tname: a"), "line 4", "not tabs"),
    "fence": (f"```yaml\n{POD}```", "line 1", "Markdown"),
    "no-break space": (POD.replace(": v1", ":\xa0v1"), "line 2", "no-break spaces"),
    "resource": (POD.replace("cpu", "gpu"), f"line 10: {REQUESTS}.gpu", "nvidia.com/gpu"),
    "no limit": (POD.replace("cpu: 500m", "a.io/gpu: 1"), "line 10", "a limit of 1"),
    "fraction": (POD.replace("cpu", "a.io/gpu"), "line 10", "whole number"),
    "over limit": (f"{POD}        limits: {{cpu: 1m}}", "line 10", "limit of 1m at line 12"),
    "misspelt": (POD.replace("requests", "request"), "line 9", "resources.request:", "spelling"),
    "no containers": (POD.replace("containers", "container"), "spec.containers is missing"),
    "no kind": (POD.replace("kind", "type"), "line 1", "kind is missing"),
    "kind's case": (POD.replace("Pod", "pod"), "line 2", "write Pod"),
    "pod level": (f"{POD}  resources: {{requests: {{cpu: 1m}}}}", "line 12", "the 500m"),
    "own overhead": (f"{POD}  overhead: {{cpu: 1}}", "line 12: spec.overhead", "RuntimeClass"),
    "overhead": (f"{POD}  overhead: {{cpu: 1}}\n  runtimeClassName: box{CLASS}", "differs"),
    "selector": (f"{POD}  nodeSelector: {{a: c}}\n  runtimeClassName: box{CLASS}", 'selects "b"'),
    "replicas": ([workload("Deployment", replicas="3")], "spec.replicas", "without quotes"),
    "operator": ([node_pool("a", requirements=[requirement("a", "in", "b")])], "use In"),
    "values": ([node_pool("a", requirements=[requirement("a", "In")])], "one or more values"),
    "binary": (b"\x1f\x8b\x08", "UTF-8"),
    "deep": ("[" * 100000, "deeper than 200"),
    "aliases": (bomb(), "aliases expand"),
    "anchors": ("".join(f"- &a{i} 1\n" for i in range(20001)), "20000 anchors"),
    "list in itself": ("&a {kind: List, items: [*a]}", "deeper than 8"),
    "large": (b" " * (65 << 20), "larger than"),
}


@pytest.mark.parametrize("mistake", BAD)
def test_bad_input_gets_one_line_and_no_total(mistake):
    given, *phrases = BAD[mistake]
    assert_one_line(run(given, "-f", SHOP), 1, "stdin: ", *phrases)


@pytest.mark.parametrize(
    "given, phrase",
    [
        (POD.replace("1G", "100m"), "100Mi is probably meant"),
        (f"{POD}  runtimeClassName: box", "overhead is unknown"),
        (f"{POD}---\n{POD}", "replaces the one at line 1"),
        (f"{POD}---\n{json.dumps(workload('Rollout'))}", "seems to hold a pod template"),
        (f"{POD}---\n{json.dumps({**workload('Job'), 'apiVersion': 'a.io/v1'})}", "not counted"),
    ],
)
def test_warnings_leave_the_result_alone(given, phrase):
    result = run(given, "-o", "json")
    assert (result.returncode, result.stderr.count("\n")) == (0, 1)
    assert phrase in result.stderr
    assert json.loads(result.stdout)["namespaces"]["default"]["requests"]["cpu"] == "500m"


def test_directories(tmp_path):
    (tmp_path / "inner").mkdir()
    assert_one_line(run_holdfast("requests", "-f", tmp_path / "inner"), 1, "has no .yaml")
    assert_one_line(run_holdfast("requests", "-f", tmp_path / "gone"), 1, "gone", "No such file")
    for name in "b.yml", "a.json", "inner/c.yaml", "notes.txt":
        (tmp_path / name).write_text(POD.replace("name: a\n", f"name: {name}\n"))
    for flags, names in ([], "a.json b.yml"), (["-R"], "a.json b.yml inner/c.yaml"):
        result = run_holdfast("requests", "-f", tmp_path, "-o", "json", *flags)
        assert [each["name"] for each in json.loads(result.stdout)["workloads"]] == names.split()
        assert ("add -R" in result.stderr) == (not flags)


@pytest.mark.parametrize(
    "flags, phrase",
    [
        ("", "-f FILE"),
        ("-f x -o yaml", "table or json"),
        ("-f x --kube-version=34", "such as 1.34"),
        ("-f x --kube-version=1.1,1.2,1.3", "two to compare"),
        ("-f x --feature-gates=Sidecars=true", "SidecarContainers or PodLevelResources"),
        ("-f x --feature-gates=SidecarContainers", "=true"),
    ],
)
def test_wrong_usage(flags, phrase):
    assert_one_line(run_holdfast("requests", *flags.split()), 2, phrase)
