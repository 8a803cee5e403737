"""A private cluster of one node, with a real control plane, kubelet and containerd."""

import contextlib
import json
import os
import signal
import subprocess
import time
from pathlib import Path

NODE_ADDRESS = "192.0.2.129"


def run(*command, stdin=None, check=True, env=None):
    words = [str(word) for word in command]
    done = subprocess.run(
        words, input=stdin, env=env, capture_output=True, text=True, timeout=180, check=False
    )
    if check and done.returncode != 0:
        raise AssertionError(f"{' '.join(words)} fails:\n{done.stdout}{done.stderr}")
    return done


def wait_for(what, probe, seconds=40, pause=0.2):
    """Returns the first true value of `probe`."""
    deadline = time.monotonic() + seconds
    while not (value := probe()):
        if time.monotonic() > deadline:
            raise AssertionError(f"after {seconds} s, still waiting for {what}")
        time.sleep(pause)
    return value


class Sandbox:
    def __init__(self, script: Path, folder: Path):
        self.script = script
        self.folder = folder
        self.init = 0

    def up(self, devices, dra):
        settings = {"SANDBOX_GPUS": " ".join(devices), "SANDBOX_DRA": str(int(dra))}
        run(self.script, "up", self.folder, env=os.environ | settings)
        self.init = int((self.folder / "init.pid").read_text().split()[0])

    def down(self):
        run(self.script, "down", self.folder, check=False)

    def path(self, on_node):
        """One of the node's own files, as this process reaches it."""
        return Path(f"/proc/{self.init}/root{on_node}")

    def on_node(self, *command):
        """The words that run a command among the node's files and processes."""
        namespaces = ("--net", "--mount", "--pid", "--uts", "--ipc")
        return ["nsenter", "--target", str(self.init), *namespaces, "--", *map(str, command)]

    def run(self, *command, **options):
        return run(self.folder / "run", *command, **options)

    def kubectl(self, *words, **options):
        return self.run("kubectl", *words, **options).stdout

    def get(self, *words):
        return json.loads(self.kubectl("get", "--output=json", *words))

    def create(self, *objects):
        listed = {"apiVersion": "v1", "kind": "List", "items": objects}
        self.kubectl("create", "--filename=-", stdin=json.dumps(listed))

    def pid_of(self, program, *arguments):
        """Of the one such process on this sandbox's network or in its pods, or None."""
        own = os.readlink(f"/proc/{self.init}/ns/pid")
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if os.readlink(process / "ns/pid") != own:
                    continue
                name, *rest = (process / "cmdline").read_text().split("\0")
                if Path(name).name == program and tuple(rest[: len(arguments)]) == arguments:
                    return int(process.name)
        return None

    @contextlib.contextmanager
    def frozen(self, *command):
        pid = self.pid_of(*command)
        os.kill(pid, signal.SIGSTOP)
        try:
            yield
        finally:
            os.kill(pid, signal.SIGCONT)

    def kill(self, daemon):
        """Kills one of the cluster's daemons, and returns a function that starts it again."""
        pid = self.pid_of(daemon)
        command = Path(f"/proc/{pid}/cmdline").read_text().split("\0")[:-1]
        os.kill(pid, signal.SIGKILL)
        wait_for(f"the end of {daemon}", lambda: not self.pid_of(daemon))

        def start():
            with (self.folder / "log" / f"{daemon}.log").open("a") as log:
                subprocess.run(
                    self.on_node("setsid", "--fork", *command),
                    env={"PATH": os.environ["PATH"]},
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    check=True,
                )

        return start
