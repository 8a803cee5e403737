"""From `helm install` to `helm uninstall`, with whole boards, NRI and the GPU Operator's driver."""

import json
import re
import shlex
import subprocess
import time
from datetime import datetime, timedelta, timezone

from cluster_test import PROGRAM, PROJECT, WATCHED_NOTE, ClusterTest
from fake_gpus import BASELINE_W, COUNT, LIBRARY, MAX_Q_W
from sandbox import NODE_ADDRESS, run, wait_for
from workloads import NAMESPACE, PROFILE

FINISH_BY = "joulepod/finish-by"
STARTS_AT = "joulepod/starts-at"
THIS_HOUR = datetime.now(timezone.utc).replace(minute=0, second=0, microsecond=0)


def stamp(moment):
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def grid_file(clean_hours):
    """Hours count from this one."""
    rows = (
        f"{stamp(THIS_HOUR + timedelta(hours=hour))},{50 if hour in clean_hours else 500}"
        for hour in range(-2, 72)
    )
    return "\n".join(("time,intensity (g/kWh)", *rows, ""))


class WithNri(ClusterTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.start(cls.gpus.uuids)
        cls.notes = cls.install(
            {
                "agent": {"nriSocket": str(cls.sandbox.folder / "nri.sock")},
                "files": {"grid.csv": grid_file(clean_hours=(6, 7, 8))},
                "config": {
                    "site": {"grid": "grid.csv"},
                    "kubernetes": {
                        "allowed_namespaces": [NAMESPACE],
                        "namespace_defaults": {"serving": "cap500"},
                    },
                },
            }
        )
        # The GPU Operator's driver comes minutes after the node.
        wait_for(
            "the agent to wait for the driver",
            lambda: "agent.driverRoot" in cls.in_release("logs", "ds/joulepod-agent", check=False),
        )
        cls.install_operators_driver()
        cls.wait_for_release()

    def command_in_notes(self, ending):
        return shlex.split(re.search(rf"^ +(kubectl .*{ending})$", self.notes, re.MULTILINE)[1])

    def pod_names(self):
        return set(self.in_release("get", "pods", "--output=name").split())

    def job(self, name):
        return self.sandbox.get("job", "-n", NAMESPACE, name)

    def test_01_it_only_observes_at_first(self):
        self.add_namespace("pilot")
        self.add_namespace("serving")
        self.sandbox.create(self.work.pod("observed", namespace="serving"))
        self.work.devices("observed")
        self.assertEqual(self.gpus.limits(), [BASELINE_W] * COUNT)
        self.work.finish("observed")
        self.assertGreater(self.receipt("observed", "serving")["gpu_energy_j"], 0)

    def test_02_an_upgrade_restarts_only_what_changed_and_keeps_the_certificate(self):
        secret = ("get", "secret/joulepod-server-tls", "--output=jsonpath={.data}")
        certificate = self.in_release(*secret)
        before = self.pod_names()
        self.install({"observe": False})
        self.wait_for_release()
        self.assertEqual(self.in_release(*secret), certificate)
        self.assertRegex(" ".join(before & self.pod_names()), r"^pod/joulepod-server-\S+$")

    def test_03_the_example_runs_and_the_notes_lead_to_the_console(self):
        self.sandbox.kubectl("create", "-f", PROJECT / "examples/kubernetes/job.yaml")
        link = self.sandbox.run(*self.command_in_notes("login")).stdout.strip()
        authority = self.sandbox.run(*self.command_in_notes("crt}'")).stdout
        # The server is on the node's own network, so there is no port to forward.
        page = self.sandbox.run("curl", "-sSfL", "--cacert", "/dev/stdin", link, stdin=authority)
        self.assertIn("<html", page.stdout)

    def test_04_only_an_agents_token_proves_a_node_and_only_its_own(self):
        pod = self.in_release("get", "pods", "-lapp.kubernetes.io/component=agent", "-oname")
        bound = ("--bound-object-kind=Pod", f"--bound-object-name={pod.strip().split('/')[1]}")
        authority = self.in_release(
            "get", "cm/joulepod-agent", r"-ojsonpath={.data.server-ca\.crt}"
        )
        for node, token, refusal in (
            ("node2", ("joulepod-server",), "service account"),
            ("node2", ("joulepod-agent",), "names no node"),
            ("node2", ("joulepod-agent", *bound), "not that of node2"),
        ):
            folder = self.folder / f"agent-{len(refusal)}"
            folder.mkdir()
            (folder / "token").write_text(self.in_release("create", "token", *token))
            (folder / "ca.crt").write_text(authority)
            (folder / "config.toml").write_text(f"""
                [node]
                name = "{node}"
                observe = true
                state_dir = "state"
                nvml_library = "{self.gpus.folder / LIBRARY}"
                [server]
                url = "https://{NODE_ADDRESS}:9584"
                ca_file = "ca.crt"
                [kubernetes]
                enabled = true
                url = "https://127.0.0.1:1"
                token_file = "token"
                kubelet_dir = "."
                nri_socket = "nri.sock"
                """)
            command = ("agent", "--config", str(folder / "config.toml"))
            log = folder / "state/joulepod.log"
            with subprocess.Popen(
                self.sandbox.on_node(PROGRAM, *command), stderr=subprocess.DEVNULL
            ):
                try:
                    wait_for(
                        refusal, lambda f=log, r=refusal: f.exists() and r in f.read_text(), 15
                    )
                finally:
                    run("kill", self.sandbox.pid_of("joulepod", *command), check=False)
        self.assertEqual(self.node_states(), {"node1": "applied"})

    def test_05_nodes_get_no_key_and_may_change_no_pod(self):
        def may(account, *request):
            user = f"--as=system:serviceaccount:{self.release_namespace}:joulepod-{account}"
            return self.in_release("auth", "can-i", user, *request, check=False).startswith("yes")

        self.assertTrue(may("agent", "watch", "pods"))
        for request in ("patch pods", "create pods", "delete pods", "patch jobs", "get secrets"):
            self.assertFalse(may("agent", *request.split()), request)
        for request in ("patch pods", "create pods", "create jobs", "get secrets"):
            self.assertFalse(may("server", *request.split()), request)
        agents_own = self.in_release("get", "ds/joulepod-agent", "cm/joulepod-agent", "-ojson")
        self.assertNotIn("secretName", agents_own)
        self.assertNotIn("PRIVATE KEY", agents_own)

    def test_06_the_example_gets_its_receipt_and_its_event(self):
        receipt = self.receipt("train")
        self.assertRegex(receipt["job_id"], r"^research\.train_job-[0-9a-f]{8}$")
        self.assertEqual((receipt["partition"], receipt["profile"]), ("kubernetes", "max-q-auto"))
        self.assertTrue(10 <= receipt["duration_s"] < 20, receipt["duration_s"])
        self.assertGreater(receipt["carbon_kg"], 0)
        self.assertGreater(receipt["wasted_gpu_hours"], 0)
        listed = self.sandbox.run(*self.command_in_notes("jobs --account research")).stdout
        self.assertIn("research.train", listed)
        self.assertEqual(len(self.joulepod("jobs", "research.train")["jobs"]), 1)
        self.expect_limits({})

    def test_07_the_profile_spans_just_the_containers_life(self):
        pod = self.work.pod("exact", "cap450", gpus=2)
        main = pod["spec"]["containers"][0]
        # A container with no GPU keeps the pod running, so only NRI can tell of the other's end.
        other = {"name": "other", "image": main["image"], "command": ["sleep", "600"]}
        main["image"] = "localhost/joulepod:" + run(PROGRAM, "--version").stdout.split()[-1]
        main["securityContext"] = {"runAsUser": 0}
        look = f"joulepod profile status --json --nvml-library /gpus/{LIBRARY} >/held/.first-look"
        main["command"][2] = look + main["command"][2]
        main["volumeMounts"].append({"name": "gpus", "mountPath": "/gpus"})
        pod["spec"]["volumes"].append({"name": "gpus", "hostPath": {"path": str(self.gpus.folder)}})
        pod["spec"]["containers"].append(other)
        self.sandbox.create(pod)
        boards = self.boards_of("exact")
        seen = json.loads((self.work.folder / ".first-look").read_text())["gpus"]
        self.assertEqual(
            [gpu["index"] for gpu in seen if gpu["power_limit_w"] == 450], sorted(boards)
        )
        self.expect_limits(dict.fromkeys(boards, 450))
        self.work.finish("exact")
        self.expect_limits({})
        self.assertIn(
            self.sandbox.get("pod", "-n", NAMESPACE, "exact")["status"]["phase"],
            ("Pending", "Running"),
        )
        self.sandbox.kubectl("delete", "pod", "-n", NAMESPACE, "exact", "--wait=false")
        receipt = self.receipt("exact")
        self.assertEqual((receipt["gpus"], receipt["end_estimated"]), (2, False))
        self.assertNotIn(WATCHED_NOTE, " ".join(receipt["notes"]))

    def test_08_annotations_defaults_and_the_list(self):
        bad_limit = self.work.pod("bad-limit", "cap400")
        bad_limit["metadata"]["annotations"]["joulepod/max-slowdown"] = "a little"
        self.sandbox.create(
            self.work.pod("asks", "cap450"),
            self.work.pod("misspelt", "max-q-trainig"),
            bad_limit,
            self.work.pod("by-default", namespace="serving"),
            self.work.pod("not-listed", "cap450", namespace="pilot"),
        )
        hosts = ("asks", "misspelt", "bad-limit", "by-default", "not-listed")
        gpu = {host: self.boards_of(host)[0] for host in hosts}
        others = {gpu["bad-limit"]: 400, gpu["by-default"]: 500}
        self.expect_limits(others | {gpu["asks"]: 450})
        self.assertIn("max-q-training", self.event("misspelt", "BadAnnotation")["message"])
        self.assertIn("max-slowdown", self.event("bad-limit", "BadAnnotation")["message"])
        refusal = self.event("not-listed", "BadAnnotation", "pilot")
        self.assertIn("allowed_namespaces", refusal["message"])
        self.assertEqual(self.events("asks", "BadAnnotation"), [])

        self.annotate("pod/asks", "cap400")
        self.annotate("pod/misspelt", "max-q-training")
        self.expect_limits(others | {gpu["asks"]: 400, gpu["misspelt"]: MAX_Q_W})
        self.annotate("pod/asks", None)
        self.expect_limits(others | {gpu["misspelt"]: MAX_Q_W})
        self.work.finish(*hosts)
        self.expect_limits({})
        self.assertLessEqual({"cap450", "cap400"}, set(self.receipt("asks")["profiles_gpu_s"]))

    def test_09_a_jobs_pods_have_one_setting_and_one_receipt(self):
        asks = {PROFILE: "cap450"}
        self.sandbox.create(
            self.work.job("at-once", asks, completions=2, parallelism=2),
            self.work.job("in-turn", asks, completions=2, parallelism=1),
        )
        together = self.boards_of("at-once-0") + self.boards_of("at-once-1")
        first = self.boards_of("in-turn-0")
        self.expect_limits(dict.fromkeys(together + first, 450))
        self.annotate("job/at-once", "cap400")
        self.work.finish("in-turn-0")
        second = self.boards_of("in-turn-1")
        self.expect_limits(dict.fromkeys(together, 400) | dict.fromkeys(second, 450))
        # The annotation that was changed last holds for all of them.
        pods = ("get", "pods", "-n", NAMESPACE, "-ljob-name=at-once", "--output=name")
        self.annotate(self.sandbox.kubectl(*pods).split()[0], "cap500")
        self.expect_limits(dict.fromkeys(together, 500) | dict.fromkeys(second, 450))
        self.work.finish("at-once-0", "at-once-1", "in-turn-1")
        self.expect_limits({})
        self.assertEqual(self.receipt("at-once")["gpus"], 2)
        self.assertEqual(self.receipt("in-turn")["gpus"], 1)

    def test_10_other_owners_are_known_by_their_labels(self):
        owners = {
            "set": "jobset.sigs.k8s.io/jobset-name",
            "torch": "training.kubeflow.org/job-name",
            "leader": "leaderworkerset.sigs.k8s.io/name",
        }
        pods = [
            self.work.pod(f"{name}-{index}", profile, labels={label: name})
            for name, label in owners.items()
            for index, profile in enumerate(("cap450", None))
        ]
        # Anyone can write a label, but not another's namespace.
        pods.append(self.work.pod("stranger", namespace="pilot", labels={owners["set"]: "set"}))
        self.sandbox.create(*pods)
        hosts = [pod["metadata"]["name"] for pod in pods]
        boards = [self.boards_of(host)[0] for host in hosts]
        self.expect_limits(dict.fromkeys(boards[:-1], 450))
        self.work.finish(*hosts)
        self.expect_limits({})
        for name in owners:
            self.assertEqual(self.receipt(name)["gpus"], 2, name)
        self.assertEqual(self.receipt("set", "pilot")["gpus"], 1)

    def test_11_a_force_deleted_pod_is_metered_until_it_really_ends(self):
        pod = self.work.pod("forced", "cap450")
        pod["spec"]["terminationGracePeriodSeconds"] = 30
        self.sandbox.create(pod)
        (gpu,) = self.boards_of("forced")
        self.expect_limits({gpu: 450})
        running = self.gpus.joules(gpu)
        self.sandbox.kubectl("delete", "pod", "-n", NAMESPACE, "forced", "--force")
        time.sleep(1)
        least = self.gpus.joules(gpu) - running
        self.work.finish("forced")
        self.expect_limits({})
        self.expect_energy(self.receipt("forced"), least, self.gpus.joules(gpu))

    def test_12_nri_ends_a_job_while_the_kubelet_hangs(self):
        self.sandbox.create(self.work.pod("orphan", "cap450"))
        self.expect_limits({self.boards_of("orphan")[0]: 450})
        with self.sandbox.frozen("kubelet"):
            self.work.finish("orphan")
            self.expect_limits({}, seconds=10)
        self.assertFalse(self.receipt("orphan")["end_estimated"])

    def test_13_a_finished_job_gets_one_event(self):
        for name, kind in (
            ("train", "Job"),
            ("at-once", "Job"),
            ("in-turn", "Job"),
            ("asks", "Pod"),
        ):
            event = self.event(name, "Receipt")
            self.assertEqual(event["involvedObject"]["kind"], kind)
            self.assertRegex(event["message"], r"[0-9] (k?J|k?Wh).*[0-9] (mg|g|kg)")
        self.assertRegex(self.event("train", "Receipt")["message"], r"(?i)sav(ed|ing)")

    def test_14_a_suspended_job_waits_for_the_cleanest_start(self):
        def suspended(name, finish_by, **spec):
            return self.work.job(name, {FINISH_BY: finish_by}, suspend=True, **spec)

        self.sandbox.kubectl("create", "-f", PROJECT / "examples/kubernetes/deferred-job.yaml")
        queued = suspended("kueues", "24h", activeDeadlineSeconds=600)
        queued["metadata"]["labels"] = {"kueue.x-k8s.io/queue-name": "team"}
        self.sandbox.create(
            queued,
            self.work.job("users-own", {}, suspend=True),
            self.work.job("running", {FINISH_BY: "24h"}, activeDeadlineSeconds=600),
            suspended("due", "24h", activeDeadlineSeconds=600),
            suspended("urgent", "2h", activeDeadlineSeconds=3600),
            suspended("no-limit", "24h"),
            suspended("bad-time", "soonish", activeDeadlineSeconds=600),
        )
        self.event("overnight", "Deferred")
        cleanest = {stamp(THIS_HOUR + timedelta(hours=hour)) for hour in (6, 7)}
        self.assertIn(self.job("overnight")["metadata"]["annotations"][STARTS_AT], cleanest)
        self.assertIn("activeDeadlineSeconds", self.event("no-limit", "Resumed")["message"])
        self.assertIn(FINISH_BY, self.event("bad-time", "Resumed")["message"])
        # Starts are whole hours, so the test brings this one's forward.
        self.event("due", "Deferred")
        now = stamp(datetime.now(timezone.utc))
        self.sandbox.kubectl(
            "annotate", "--overwrite", "-n", NAMESPACE, "job/due", f"{STARTS_AT}={now}"
        )
        hosts = [f"{name}-0" for name in ("running", "due", "urgent", "no-limit", "bad-time")]
        for host in hosts:
            self.work.devices(host)
        self.assertFalse(self.job("running")["spec"]["suspend"])
        self.work.finish(*hosts)
        for name in ("overnight", "kueues", "users-own"):
            self.assertTrue(self.job(name)["spec"]["suspend"], name)
        self.assertNotIn(STARTS_AT, self.job("kueues")["metadata"]["annotations"])

    def test_15_a_restarted_server_takes_up_the_deferred_jobs(self):
        self.install({"files": {"grid.csv": grid_file(clean_hours=range(4))}})
        self.wait_for_release()
        self.event("overnight", "Resumed")
        self.assertFalse(self.job("overnight")["spec"]["suspend"])
        self.assertTrue(self.job("kueues")["spec"]["suspend"])
        self.assertEqual(len(self.events("train", "Receipt")), 1)
        self.sandbox.kubectl("delete", "job", "-n", NAMESPACE, "overnight")
        self.sandbox.kubectl("delete", "pods", "-n", NAMESPACE, "-ljob-name=overnight", "--now")

    def test_16_uninstalling_restores_the_gpus_and_keeps_the_ledger(self):
        self.sandbox.create(self.work.pod("outlasts", "cap450"))
        (gpu,) = self.boards_of("outlasts")
        self.joulepod("profile", "set", "cap500", "--nodes", "node1")
        self.expect_limits(dict.fromkeys(range(COUNT), 500) | {gpu: 450})
        self.joulepod("budget", "set", "3.6kW", "--force")
        wait_for("the limit to cap the pod's GPU", lambda: self.gpus.limits()[gpu] < 450)
        self.helm("uninstall", "joulepod")
        self.expect_limits({})
        wait_for("the pods to go", lambda: not self.pod_names())
        self.expect_limits({})
        self.assertIn("Bound", self.in_release("get", "pvc/joulepod-server"))
        ledger = self.folder / "volume/ledger.sqlite"
        kept = run(PROGRAM, "jobs", "research.train", "--ledger", ledger, "--json").stdout
        self.assertEqual(len(json.loads(kept)["jobs"]), 1)
