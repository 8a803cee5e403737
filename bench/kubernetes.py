"""The agent's cost on a node with 110 pods, 8 of them with a GPU, where one starts every second.

The agent and the server are real, and the GPUs are fake. The API server, the kubelet and the
runtime are mocks, since real ones cannot start a pod a second beside 110 others on a small machine.
Usage: python3 bench/kubernetes.py [BUILD_FOLDER [SECONDS]]
"""

import contextlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import deque
from pathlib import Path

from mock_cluster.api import MockApi, new_job, pod_of
from mock_cluster.node import MockKubelet, MockRuntime

PODS = 110
PROFILE = "max-q-training"


class Node:
    """Each pod has a Job of its own, and goes through the changes that a real one does."""

    def __init__(self, folder):
        self.api = MockApi(folder / "tls.crt", folder / "tls.key")
        (folder / "pod-resources").mkdir()
        self.kubelet = MockKubelet(folder / "pod-resources/kubelet.sock")
        self.runtime = MockRuntime(folder / "nri.sock")
        self.has_plugin = False
        self.started = 0

    def start_pod(self, gpu):
        """Returns its Job, and how long the agent held its container's start."""
        self.started += 1
        job = new_job(f"job{self.started}", PROFILE if gpu else None)
        name, gpus = f"job{self.started}-0", int(bool(gpu))
        self.api.change("jobs", "ADDED", job)
        self.api.change("pods", "ADDED", pod_of(job, gpus, "Pending"))
        self.api.change("jobs", "MODIFIED", job)
        self.kubelet.pods[name] = gpu
        self.api.change("pods", "MODIFIED", pod_of(job, gpus, "Pending"))
        held = 0
        if self.has_plugin:
            # The runtime first makes the pod's sandbox.
            time.sleep(0.3)
            began = time.monotonic()
            self.runtime.tell("CreateContainer", name)
            held = time.monotonic() - began
        self.api.change("pods", "MODIFIED", pod_of(job, gpus, "Running"))
        self.api.change("jobs", "MODIFIED", job)
        return job, held

    def end_pod(self, job):
        """Returns the GPU that it had."""
        name = job["metadata"]["name"] + "-0"
        gpu = self.kubelet.pods[name]
        gpus = int(bool(gpu))
        self.runtime.tell("StopContainer", name)
        self.api.change("pods", "MODIFIED", pod_of(job, gpus, "Running"))
        time.sleep(0.3)
        del self.kubelet.pods[name]
        for event in ("MODIFIED", "MODIFIED", "DELETED"):
            self.api.change("pods", event, pod_of(job, gpus, "Succeeded"))
            self.api.change("jobs", event, job)
        return gpu


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@contextlib.contextmanager
def running(*command):
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.terminate()


def cpu_seconds(pid):
    """Of all its threads, also those that have ended."""
    user, system = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def peak_mb(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def runtime_folder(pid):
    """Root's agent keeps one outside its state folder."""
    files = (descriptor.resolve() for descriptor in Path(f"/proc/{pid}/fd").iterdir())
    return next(file.parent for file in files if file.name == "agent.lock")


def print_figure(what, value, unit, target=""):
    print(f"{what:<64}{value:>10.4g} {unit:<8}{target and 'target ' + target}", flush=True)


def write_config(folder, api_port, server_url):
    (folder / "config.toml").write_text(f"""
        [node]
        name = "node1"
        state_dir = "state"
        nvml_library = "{folder}/libnvidia-ml.so.1"
        [slurm]
        jobs_directory = "jobs"
        [server]
        url = "{server_url}"
        ca_file = "tls.crt"
        token_file = "token"
        [kubernetes]
        enabled = true
        url = "https://127.0.0.1:{api_port}"
        ca_file = "tls.crt"
        token_file = "token"
        kubelet_dir = "."
        nri_socket = "nri.sock"
        daemon_set = "joulepod/joulepod-agent"
        """)


def measure(build, folder, seconds, with_gpus):
    joulepod = build / "bin/joulepod"
    shutil.copy(build / "fake-nvml/libnvidia-ml.so.1", folder)
    output_of(
        *("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=bench"),
        *("-addext", "subjectAltName=IP:127.0.0.1"),
        *("-keyout", folder / "tls.key", "-out", folder / "tls.crt"),
    )
    (folder / "server.toml").write_text("""
        [server]
        listen = "127.0.0.1:0"
        state_dir = "server"
        munge = false
        tls_certificate = "tls.crt"
        tls_key = "tls.key"
        """)
    servers = ("--config", folder / "server.toml")
    token = output_of(joulepod, "server", "token", "create", "node1", "--role=agent", *servers)
    (folder / "token").write_text(token)
    nodes = ("--config", folder / "config.toml")

    def gpus():
        return json.loads(output_of(joulepod, "profile", "status", "--json", *nodes))["gpus"]

    node = Node(folder)
    with running(joulepod, "server", "--json", *servers) as server:
        write_config(folder, node.api.server_port, json.loads(server.stdout.readline())["url"])
        holders = deque(node.start_pod(gpu["uuid"])[0] for gpu in gpus())
        others = deque(node.start_pod(None)[0] for _ in range(PODS - len(holders)))
        turning = holders if with_gpus else others
        with running(joulepod, "agent", *nodes) as agent:
            node.runtime.accept()
            node.has_plugin = True
            time.sleep(3)
            runtime = runtime_folder(agent.pid)
            holds = []
            began, used = time.monotonic(), cpu_seconds(agent.pid)
            for second in range(1, seconds + 1):
                job, held = node.start_pod(node.end_pod(turning.popleft()))
                turning.append(job)
                holds.append(held)
                time.sleep(max(0, began + second - time.monotonic()))
            share = (cpu_seconds(agent.pid) - used) / (time.monotonic() - began)
            memory = peak_mb(agent.pid)
            if any(gpu["profile"] != PROFILE for gpu in gpus()):
                sys.exit("error: the agent did not give each pod its profile")
    metered = json.loads(output_of(joulepod, "jobs", "--local", "--json", "--limit=9999", *nodes))
    shutil.rmtree(runtime)
    if len(metered["jobs"]) != len(holders) + seconds * with_gpus:
        sys.exit(f"error: the agent metered {len(metered['jobs'])} jobs, which is not all")

    case = f"{PODS} mock pods, one a second with {'a' if with_gpus else 'no'} GPU"
    print_figure(f"{case}: agent's CPU", 100 * share, "% core", "under 1")
    print_figure(f"{case}: agent's memory", memory, "MB", "under 30")
    print_figure(f"{case}: NRI's median hold", 1000 * statistics.median(holds), "ms")


def main():
    build = Path(sys.argv[1] if len(sys.argv) > 1 else Path(__file__).parent / "../build").resolve()
    seconds = int(sys.argv[2]) if len(sys.argv) > 2 else 60
    for with_gpus in (False, True):
        with tempfile.TemporaryDirectory(prefix="joulepod-bench-", dir="/tmp") as folder:
            measure(build, Path(folder), seconds, with_gpus)


if __name__ == "__main__":
    main()
