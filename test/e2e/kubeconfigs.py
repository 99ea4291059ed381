import json


def write_kubeconfig(farm, cluster=None, user=None, context=None):
    """A kubeconfig for the user `holdfast`. `cluster` and `context` add to it; `user` replaces."""
    cluster = {
        "server": f"https://127.0.0.1:{farm.api.port}",
        "certificate-authority": str(farm.api.dir / "ca.crt"),
        **(cluster or {}),
    }
    config = {
        "current-context": "test",
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": {"token": farm.api.token} if user is None else user}],
        "contexts": [
            {"name": "test", "context": {"cluster": "test", "user": "test", **(context or {})}}
        ],
    }
    path = farm.folder / "kubeconfig"
    path.write_text(json.dumps(config))
    return path
