import os
import tempfile
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def cluster():
    """Two Ray nodes of one CPU each, on loopback. Only PyTorch's rendezvous listens more widely."""
    with tempfile.TemporaryDirectory() as home, pytest.MonkeyPatch.context() as patch:
        # Without this file, Ray asks the cloud providers' metadata services where it runs, even with
        # usage statistics off. The home also takes the cluster's token, and is short enough for sockets.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        settings = {
            "HF_HOME": os.environ.get("HF_HOME", str(Path.home() / ".cache" / "huggingface")),
            "HOME": home,
            "FEWLABEL_CACHE": f"{home}/cache",
            "RAY_TMPDIR": home,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # On any system, this keeps Ray to loopback.
            "GLOO_SOCKET_IFNAME": "lo0" if os.uname().sysname == "Darwin" else "lo",
        }
        for name, value in settings.items():
            patch.setenv(name, value)
        from ray.cluster_utils import Cluster

        nodes, node = Cluster(), {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 2**28}
        try:
            nodes.add_node(include_dashboard=False, **node)
            nodes.add_node(**node)
            yield nodes
        finally:
            nodes.shutdown()


@pytest.fixture(scope="session")
def joined(cluster):
    """The tests share one connection, and so Ray's worker processes."""
    import ray

    ray.init(cluster.address, log_to_driver=False)
    assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"] * 2
    yield cluster.address
    ray.shutdown()
