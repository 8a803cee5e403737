"""The chart's templates and the image's content, with no cluster."""

import json
import re
import tarfile
import tempfile
import unittest
from pathlib import Path

from cluster_test import CHART, PROGRAM, PROJECT
from sandbox import run


def render(*flags, **options):
    return run("helm", "template", "joulepod", CHART, *flags, **options)


class Chart(unittest.TestCase):
    def test_the_defaults_pass_lint_and_name_the_service(self):
        run("helm", "lint", "--strict", CHART)
        rendered = render("--namespace", "1234").stdout
        self.assertIn('url = "https://joulepod-server.1234.svc:9584"', rendered)
        self.assertIn("observe = true", rendered)
        self.assertEqual(set(re.findall(r"namespace: ([^,}\s]+)", rendered)), {'"1234"'})

    def test_it_and_the_examples_name_this_versions_image(self):
        image = "localhost/joulepod:" + run(PROGRAM, "--version").stdout.split()[-1]
        self.assertIn(image, render().stdout)
        for example in (PROJECT / "examples/kubernetes").iterdir():
            self.assertIn(image, example.read_text())

    def test_a_mistake_in_the_values_is_named(self):
        for value, named in (
            ("obsreve=false", "obsreve"),
            ("agent.kubeletDir=kubelet", "kubeletDir"),
            ("config.node.observe=false", "use the value observe"),
            ("server.tls.existingSecret=absent", "create it first"),
        ):
            done = render("--set", value, check=False)
            self.assertNotEqual(done.returncode, 0, value)
            self.assertIn(named, done.stderr)

    def test_the_default_label_can_be_dropped(self):
        values = {"agent": {"nodeSelector": {"nvidia.com/gpu.present": None, "pool": "gpu"}}}
        rendered = render("--values=-", stdin=json.dumps(values)).stdout
        self.assertIn('nodeSelector: {"pool":"gpu"}', rendered)


class Image(unittest.TestCase):
    def test_it_has_what_the_program_loads_late(self):
        with tempfile.TemporaryDirectory() as name:
            root = Path(name)
            run(PROJECT / "scripts/image", "--program", PROGRAM, root / "image.tar")
            with tarfile.open(root / "image.tar") as image:
                (root / "layer.tar").write_bytes(image.extractfile("layer.tar").read())
            run("tar", "--extract", "--file", root / "layer.tar", "--directory", root)
            jobs = "JobID|JobName|Start|End|AllocTRES\n"
            jobs += "7|訓練|2024-07-01T09:00:00|2024-07-01T10:00:00|gres/gpu:h100=1\n"
            (root / "tmp/jobs.txt").write_text(jobs, encoding="shift_jis")
            joulepod = ("chroot", root, "/usr/bin/joulepod")
            ledger = ("--ledger", "/tmp/ledger.sqlite")
            reading = ("--encoding", "SHIFT_JIS", "--timezone", "Asia/Tokyo")
            run(*joulepod, "import", "/tmp/jobs.txt", *ledger, *reading)
            (job,) = json.loads(run(*joulepod, "jobs", *ledger, "--json").stdout)["jobs"]
            self.assertEqual((job["name"], job["start"]), ("訓練", "2024-07-01T00:00:00Z"))
            authorities = (root / "etc/ssl/certs/ca-certificates.crt").read_text()
            self.assertGreater(authorities.count("BEGIN CERTIFICATE"), 50)
