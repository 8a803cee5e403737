"""Replicas and MIG slices, with a preinstalled driver and a certificate of the site's own."""

import shutil

from cluster_test import WATCHED_NOTE, ClusterTest
from sandbox import NODE_ADDRESS, run
from workloads import NAMESPACE

TIME_SLICED, PARTITIONED = 1, 4


class WithSharedGpus(ClusterTest):
    release_namespace = "gpu-tools"

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.slices = cls.gpus.partition(PARTITIONED, [3, 4])
        replicas = [f"{cls.gpus.uuids[TIME_SLICED]}::{replica}" for replica in range(2)]
        cls.start(replicas + cls.slices)
        cls.preinstall_driver()
        cls.add_namespace(cls.release_namespace)
        key, certificate = cls.folder / "tls.key", cls.folder / "tls.crt"
        run(
            *("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=site"),
            *("-addext", f"subjectAltName=IP:{NODE_ADDRESS}", "-keyout", key, "-out", certificate),
        )
        files = {"tls.key": key, "tls.crt": certificate, "ca.crt": certificate}
        sources = (f"--from-file={name}={path}" for name, path in files.items())
        cls.in_release("create", "secret", "generic", "own", *sources)
        cls.install({"observe": False, "server": {"tls": {"existingSecret": "own"}}})
        cls.add_namespace(NAMESPACE)
        cls.wait_for_release()

    @classmethod
    def preinstall_driver(cls):
        """In a copy of /usr/lib64 that only the sandbox sees."""
        folder = cls.folder / "lib64"
        shutil.copytree("/usr/lib64", folder, symlinks=True)
        cls.gpus.install_in(folder)
        run(*cls.sandbox.on_node("mount", "--bind", folder, "/usr/lib64"))

    def test_1_pods_that_share_a_board_share_its_energy(self):
        boards = (TIME_SLICED, PARTITIONED)
        before = {gpu: self.gpus.joules(gpu) for gpu in boards}
        # The kubelet chooses the devices, so the pods take them all.
        names = [f"part{index}" for index in range(4)]
        self.sandbox.create(*(self.work.pod(name) for name in names))
        device = {name: self.work.devices(name)[0] for name in names}
        replicas = [name for name in names if device[name] not in self.slices]
        small, large = (next(n for n in names if device[n] == each) for each in self.slices)

        # One pod may not slow its neighbour, but they may agree.
        for name in (replicas[0], small):
            self.annotate(f"pod/{name}", "cap450")
        self.annotate(f"pod/{replicas[1]}", "cap450")
        self.expect_limits({TIME_SLICED: 450})
        self.annotate(f"pod/{large}", "cap450")
        self.expect_limits(dict.fromkeys(boards, 450))
        running = {gpu: self.gpus.joules(gpu) for gpu in boards}
        self.annotate(f"pod/{replicas[1]}", None)
        self.expect_limits({PARTITIONED: 450})
        ending = {gpu: self.gpus.joules(gpu) for gpu in boards}
        self.work.finish(*names)
        self.expect_limits({})

        receipts = {name: self.receipt(name) for name in names}
        for gpu, pods in ((TIME_SLICED, replicas), (PARTITIONED, (small, large))):
            joules = [receipts[name]["gpu_energy_j"] for name in pods]
            self.assertGreater(min(joules), 0)
            self.assertGreaterEqual(sum(joules), ending[gpu] - running[gpu])
            self.assertLessEqual(sum(joules), self.gpus.joules(gpu) - before[gpu])
        self.assertAlmostEqual(receipts[small]["gpus"], 3 / 7, places=2)
        self.assertAlmostEqual(receipts[large]["gpus"], 4 / 7, places=2)
        self.assertIn(WATCHED_NOTE, " ".join(receipts[small]["notes"]))

    def test_2_two_replicas_of_a_board_are_one_gpu(self):
        self.sandbox.create(self.work.pod("all", "cap400", gpus=4))
        self.work.devices("all")
        self.expect_limits({TIME_SLICED: 400, PARTITIONED: 400})
        self.work.finish("all")
        self.expect_limits({})
        self.assertAlmostEqual(self.receipt("all")["gpus"], 2, places=2)

    def test_3_the_chart_makes_no_certificate_beside_the_sites(self):
        secrets = self.in_release("get", "secrets", "-lapp.kubernetes.io/name=joulepod", "-oname")
        self.assertEqual(secrets, "")
