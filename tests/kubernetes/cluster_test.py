"""What the suites share: a sandbox with the chart installed, and questions to ask it."""

import contextlib
import json
import os
import shutil
import sys
import tempfile
import unittest
from pathlib import Path

from fake_gpus import BASELINE_W, COUNT, FakeGpus
from sandbox import NODE_ADDRESS, Sandbox, run, wait_for
from workloads import NAMESPACE, PROFILE, Workloads

PROJECT = Path(__file__).resolve().parents[2]
CHART = PROJECT / "packaging/helm/joulepod"
SANDBOX_SCRIPT = PROJECT.parent / "shared/sandbox/k8s-sandbox.sh"
BUILD = Path(os.environ.get("JOULEPOD_BUILD", PROJECT / "build")).resolve()
PROGRAM = BUILD / "bin/joulepod"
WATCHED_NOTE = "within 2 s"
SERVER_UID = 65532


def merged(base, more):
    both = {key: merged(base[key], more[key]) for key in more if isinstance(base.get(key), dict)}
    return base | more | both


class ClusterTest(unittest.TestCase):
    """One sandbox for the whole class. Its tests run in the order of their names."""

    maxDiff = None
    release_namespace = "joulepod"

    @classmethod
    def setUpClass(cls):
        # A socket's path is short, so $TMPDIR may not do.
        cls.folder = Path(tempfile.mkdtemp(prefix="joulepod-k8s-", dir="/tmp"))
        cls.addClassCleanup(shutil.rmtree, cls.folder, ignore_errors=True)
        cls.gpus = FakeGpus(BUILD, cls.folder / "gpus")
        cls.work = Workloads(cls.folder / "held")
        cls.sandbox = Sandbox(SANDBOX_SCRIPT, cls.folder / "sandbox")
        cls.addClassCleanup(cls.sandbox.down)

    @classmethod
    def start(cls, devices, dra=False):
        """A labelled node with the image, and a volume for the server."""
        sandbox = cls.sandbox
        sandbox.up(devices, dra)
        image = cls.folder / "image.tar"
        run(PROJECT / "scripts/image", "--program", PROGRAM, image)
        importing = ("--namespace", "k8s.io", "images", "import", "--snapshotter", "native", image)
        run(*sandbox.on_node("ctr", *importing))
        sandbox.kubectl("label", "node/node1", "nvidia.com/gpu.present=true")
        volume = cls.folder / "volume"
        volume.mkdir()
        os.chown(volume, SERVER_UID, SERVER_UID)
        spec = {
            "capacity": {"storage": "20Gi"},
            "accessModes": ["ReadWriteOnce"],
            "hostPath": {"path": str(volume)},
        }
        sandbox.create(
            {
                "apiVersion": "v1",
                "kind": "PersistentVolume",
                "metadata": {"name": "v"},
                "spec": spec,
            }
        )
        # With no DNS and no Services, agents reach the server by its node's address.
        cls.values = {
            "server": {"host": NODE_ADDRESS, "hostNetwork": True},
            "config": {
                "server": {"report_interval": "0.5s"},
                "profile": {f"cap{watts}": {"cap": f"{watts}W"} for watts in (400, 450, 500)},
            },
        }

    @classmethod
    def install_operators_driver(cls):
        cls.gpus.install_in(cls.sandbox.path("/run/nvidia/driver/usr/lib64"))
        ready = cls.sandbox.path("/run/nvidia/validations/driver-ready")
        ready.parent.mkdir()
        ready.write_text("IS_HOST_DRIVER=false\nNVIDIA_DRIVER_ROOT=/run/nvidia/driver\n")

    @classmethod
    def add_namespace(cls, name):
        cls.sandbox.kubectl("create", "namespace", name)
        cls.sandbox.kubectl("wait", "--for=create", "-n", name, "serviceaccount/default")

    @classmethod
    def helm(cls, *words, **options):
        namespace = ("--namespace", cls.release_namespace)
        home = f"HOME={cls.folder}"
        return cls.sandbox.run("env", home, "helm", *namespace, *words, **options).stdout

    @classmethod
    def install(cls, values):
        """Installs or upgrades, with these values on top of the earlier ones. Returns the notes."""
        cls.values = merged(cls.values, values)
        words = ("upgrade", "--install", "--create-namespace", "joulepod", CHART, "--values=-")
        return cls.helm(*words, stdin=json.dumps(cls.values))

    @classmethod
    def wait_for_release(cls):
        try:
            for each in ("deploy/joulepod-server", "daemonset/joulepod-agent"):
                cls.in_release("rollout", "status", "--timeout=60s", each)
            wait_for("the node's report", lambda: cls.node_states() == {"node1": "applied"})
        except AssertionError:
            cls.print_logs()
            raise

    @classmethod
    def in_release(cls, *words, **options):
        return cls.sandbox.kubectl("--namespace", cls.release_namespace, *words, **options)

    @classmethod
    def joulepod(cls, *words):
        """The JSON of a command in the server's pod."""
        command = ("exec", "deploy/joulepod-server", "--", "joulepod", *words, "--json")
        return json.loads(cls.in_release(*command))

    @classmethod
    def node_states(cls):
        return {node["name"]: node["state"] for node in cls.joulepod("node", "list")["nodes"]}

    @classmethod
    def print_logs(cls):
        for words in (
            ("get", "pods", "--all-namespaces"),
            ("get", "events", "--all-namespaces", "--field-selector=type=Warning"),
            ("logs", "--tail=30", "deploy/joulepod-server"),
            ("get", "pods", "--output=jsonpath={..lastState}"),
            ("logs", "--tail=10", "--previous", "daemonset/joulepod-agent"),
            ("logs", "--tail=30", "daemonset/joulepod-agent"),
        ):
            print(cls.in_release("--request-timeout=5s", *words, check=False), file=sys.stderr)
        with contextlib.suppress(OSError):
            log = cls.sandbox.path("/var/lib/joulepod/joulepod.log").read_text()
            print(*log.splitlines()[-30:], sep="\n", file=sys.stderr)

    def run(self, result=None):
        faults = len(result.failures) + len(result.errors)
        super().run(result)
        if len(result.failures) + len(result.errors) > faults:
            self.print_logs()
            # So that the next test has the GPUs.
            self.work.finish(*(held.name for held in self.work.folder.glob("[!.]*")))
        return result

    def boards_of(self, host):
        return [self.gpus.uuids.index(uuid) for uuid in self.work.devices(host)]

    def annotate(self, what, profile):
        change = f"{PROFILE}={profile}" if profile else f"{PROFILE}-"
        self.sandbox.kubectl("annotate", "--overwrite", "-n", NAMESPACE, what, change)

    def expect_limits(self, watts_by_gpu, seconds=20):
        """Every other GPU must be at its baseline."""
        wanted = [watts_by_gpu.get(gpu, BASELINE_W) for gpu in range(COUNT)]
        with contextlib.suppress(AssertionError):
            wait_for("the limits", lambda: self.gpus.limits() == wanted, seconds, pause=0.02)
        self.assertEqual(self.gpus.limits(), wanted)

    def receipts(self, name, namespace=NAMESPACE):
        jobs = self.joulepod("jobs", "--account", namespace, "--limit", "100")["jobs"]
        return [job for job in jobs if job["job_id"].startswith(f"{namespace}.{name}_")]

    def receipt(self, name, namespace=NAMESPACE):
        """Waits for the job's end. It must have just one receipt."""

        def ended():
            receipts = self.receipts(name, namespace)
            return all(each["state"] != "RUNNING" for each in receipts) and receipts

        receipts = wait_for(f"the receipt of {name}", ended)
        self.assertEqual(len(receipts), 1, receipts)
        return receipts[0]

    def events(self, name, reason, namespace=NAMESPACE):
        selector = f"--field-selector=source=joulepod,involvedObject.name={name},reason={reason}"
        return self.sandbox.get("events", "-n", namespace, selector)["items"]

    def event(self, name, reason, namespace=NAMESPACE):
        """Waits for it. There must be just one."""
        events = wait_for(f"{reason} on {name}", lambda: self.events(name, reason, namespace))
        self.assertEqual(len(events), 1, events)
        return events[0]

    def expect_energy(self, receipt, least, most):
        """Between what its GPUs counted while it surely ran, and over the whole test."""
        self.assertEqual(receipt["gpu_methods"], ["counter"])
        self.assertEqual(receipt["unknown_gpu_hours"], 0)
        self.assertGreaterEqual(receipt["gpu_energy_j"], least)
        self.assertLessEqual(receipt["gpu_energy_j"], most)
