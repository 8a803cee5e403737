"""DRA's devices, the watch without NRI, and what can fail round the agent."""

import os
import signal
import time

from cluster_test import PROGRAM, WATCHED_NOTE, ClusterTest
from fake_gpus import COUNT, LIBRARY, MAX_Q_W
from sandbox import run, wait_for
from workloads import NAMESPACE, claim_template

AGENT = ("joulepod", "agent")


class WithDra(ClusterTest):
    release_namespace = "default"

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.start(cls.gpus.uuids, dra=True)
        # Where GKE keeps it.
        cls.gpus.install_in(cls.folder / "nvidia/lib64")
        cls.install({"observe": False, "agent": {"driverRoot": str(cls.folder / "nvidia")}})
        cls.add_namespace(NAMESPACE)
        cls.sandbox.create(*(claim_template(*each) for each in enumerate(cls.gpus.uuids)))
        cls.wait_for_release()

    def start_pods(self, **boards):
        """Each with a cap of 450 W. Returns the GPUs' counters from before, and from after."""
        before = self.counters()
        self.sandbox.create(*(self.work.pod(n, "cap450", board=b) for n, b in boards.items()))
        for name in boards:
            self.work.devices(name)
        self.expect_limits(dict.fromkeys(boards.values(), 450))
        return before, self.counters()

    def counters(self):
        return [self.gpus.joules(gpu) for gpu in range(COUNT)]

    def expect_whole_energy(self, name, gpu, counters, ending):
        before, running = counters
        receipt = self.receipt(name)
        self.expect_energy(receipt, ending[gpu] - running[gpu], self.counters()[gpu] - before[gpu])
        return receipt

    def hook(self, name, gpu):
        job = {
            "ID": "4711",
            "GPUS": gpu,
            "USER": "nobody",
            "UID": 65534,
            "ACCOUNT": "lab",
            "PARTITION": "gpu",
            "RESTART_COUNT": 0,
        }
        variables = [f"SLURM_JOB_{key}={value}" for key, value in job.items()]
        variables += ["SLURM_CLUSTER_NAME=hpc", "SPANK_POWER_PROFILE=max-q-training"]
        driver = ("--nvml-library", self.gpus.folder / LIBRARY)
        run(*self.sandbox.on_node("env", *variables, PROGRAM, "slurm", name, *driver))

    def test_1_the_watch_follows_a_pod_within_2_s(self):
        delays = []
        # A busy machine can stall any one try.
        for name in ("try1", "try2", "try3"):
            self.sandbox.create(self.work.pod(name, "cap450", board=5))
            self.work.devices(name)
            started = time.monotonic()
            self.expect_limits({5: 450})
            late = time.monotonic() - started
            self.work.finish(name)
            ended = time.monotonic()
            self.expect_limits({})
            # The pod itself looks for its end every 0.2 s.
            delays.append(max(late, time.monotonic() - ended - 0.2))
            if delays[-1] < 2:
                break
        print("seconds:", *(f"{delay:.2f}" for delay in delays), end=" ", flush=True)
        self.assertLess(min(delays), 2, delays)
        self.assertIn(WATCHED_NOTE, " ".join(self.receipt("try1")["notes"]))

    def test_2_a_gpu_that_slurm_and_a_pod_both_claim_counts_once(self):
        before, running = self.start_pods(slurmd=2)
        self.hook("prolog", 2)
        self.expect_limits({2: MAX_Q_W})
        time.sleep(4)
        self.hook("epilog", 2)
        self.expect_limits({2: 450})
        ending = self.counters()
        self.work.finish("slurmd")
        self.expect_limits({})
        whole = self.gpus.joules(2) - before[2]
        pods = self.receipt("slurmd")["gpu_energy_j"]
        slurms = self.joulepod("jobs", "4711")["jobs"][0]["gpu_energy_j"]
        self.assertGreater(min(pods, slurms), 0)
        # The pod may take its GPU back a second or two after the epilog.
        self.assertGreater(pods + slurms, ending[2] - running[2] - slurms / 2)
        self.assertLessEqual(pods + slurms, whole)

    def test_3_a_force_deleted_pod_leaves_no_setting(self):
        counters = self.start_pods(forced=1)
        ending = self.counters()
        self.sandbox.kubectl("delete", "pod", "-n", NAMESPACE, "forced", "--force")
        self.expect_limits({})
        self.expect_whole_energy("forced", 1, counters, ending)

    def test_4_a_restarted_agent_takes_up_its_pods(self):
        counters = self.start_pods(stays=3, goes=4)
        self.joulepod("profile", "set", "cap500", "--nodes", "node1")
        everywhere = dict.fromkeys(range(COUNT), 500)
        self.expect_limits(everywhere | {3: 450, 4: 450})
        # With its node's label gone the agent stops, and keeps only the node's own profile.
        self.sandbox.kubectl("label", "node/node1", "nvidia.com/gpu.present-")
        self.expect_limits(everywhere)
        wait_for("the agent's end", lambda: not self.sandbox.pid_of(*AGENT))
        self.work.finish("goes")
        self.sandbox.kubectl(
            "wait", "-n", NAMESPACE, "pod/goes", "--for=jsonpath={.status.phase}=Succeeded"
        )
        self.sandbox.kubectl("label", "node/node1", "nvidia.com/gpu.present=true")
        self.expect_limits(everywhere | {3: 450})
        self.joulepod("profile", "clear", "--nodes", "node1")
        ending = self.counters()
        self.work.finish("stays")
        self.expect_limits({})
        self.expect_whole_energy("stays", 3, counters, ending)
        self.assertTrue(self.receipt("goes")["end_estimated"])

    def test_5_a_dead_api_server_and_a_broken_watch_lose_nothing(self):
        counters = self.start_pods(ends=0, lasts=6, orphan=7)
        # The next test's pod starts now, since the scheduler is slow to come back after this one.
        type(self).orphans_counters = counters
        start_api_server = self.sandbox.kill("kube-apiserver")
        try:
            first_ending = self.counters()
            self.work.finish("ends")
            self.expect_limits({6: 450, 7: 450})
            # The kubelet starts a killed agent again by itself.
            killed = self.sandbox.pid_of(*AGENT)
            os.kill(killed, signal.SIGKILL)
            wait_for("a new agent", lambda: self.sandbox.pid_of(*AGENT) not in (None, killed))
            time.sleep(2)
            self.expect_limits({6: 450, 7: 450})
        finally:
            start_api_server()
        # The agent has no watch when this change is made, so it must list the pods again.
        with self.sandbox.frozen(*AGENT):
            ready = ("get", "--raw", "/readyz")
            wait_for("the API server", lambda: self.sandbox.kubectl(*ready, check=False) == "ok")
            self.annotate("pod/lasts", "cap400")
        self.expect_limits({6: 400, 7: 450})
        ending = self.counters()
        self.work.finish("lasts")
        self.expect_limits({7: 450})
        self.expect_whole_energy("ends", 0, counters, first_ending)
        self.expect_whole_energy("lasts", 6, counters, ending)

    def test_6_a_dead_kubelet_leaves_no_setting(self):
        self.expect_limits({7: 450})
        start_kubelet = self.sandbox.kill("kubelet")
        try:
            ending = self.counters()
            self.work.finish("orphan")
            # The agent gives a kubelet 30 s to come back.
            self.expect_limits({}, seconds=50)
        finally:
            start_kubelet()
        self.sandbox.kubectl(
            "wait", "-n", NAMESPACE, "pod/orphan", "--for=jsonpath={.status.phase}=Succeeded"
        )
        self.expect_whole_energy("orphan", 7, self.orphans_counters, ending)
        self.expect_limits({})

    def test_7_after_all_that_no_event_and_no_joule_is_missing(self):
        self.event("ends", "Receipt")
        total = self.joulepod("report")["total"]
        self.assertEqual((total["unknown_gpu_hours"], total["unseen_gpu_hours"]), (0, 0))
        # No GPU had work, so each drew the same all along.
        watts = self.joulepod("jobs", f"{NAMESPACE}.try1")["jobs"][0]
        watts = watts["gpu_energy_j"] / (3600 * watts["gpu_hours"])
        self.assertAlmostEqual(total["gpu_energy_j"] / (3600 * total["gpu_hours"]), watts, delta=1)
        self.assertLessEqual(total["gpu_energy_j"], sum(self.counters()))
