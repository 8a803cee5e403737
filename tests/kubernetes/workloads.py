"""Pods and Jobs that hold GPUs until a test lets them go."""

from pathlib import Path

from sandbox import wait_for

NAMESPACE = "research"
PROFILE = "joulepod/power-profile"

# A pod writes its devices to a file, and ends when that is removed.
HOLD = """
echo "$NVIDIA_VISIBLE_DEVICES" >/held/.$HOSTNAME && mv /held/.$HOSTNAME /held/$HOSTNAME
while [ -e /held/$HOSTNAME ]; do sleep 0.2; done
"""


class Workloads:
    def __init__(self, folder: Path):
        folder.mkdir()
        self.folder = folder

    def spec(self, gpus=1, board=None):
        """`board` asks DRA for that GPU, in place of the device plugin."""
        container = {
            "name": "main",
            "image": "localhost/busybox:1",
            "command": ["sh", "-c", HOLD],
            "volumeMounts": [{"name": "held", "mountPath": "/held"}],
            "resources": {"limits": {"nvidia.com/gpu": gpus}},
        }
        spec = {
            "restartPolicy": "Never",
            "terminationGracePeriodSeconds": 1,
            "automountServiceAccountToken": False,
            "containers": [container],
            "volumes": [{"name": "held", "hostPath": {"path": str(self.folder)}}],
        }
        if board is not None:
            container["resources"] = {"claims": [{"name": "gpu"}]}
            spec["resourceClaims"] = [{"name": "gpu", "resourceClaimTemplateName": f"gpu-{board}"}]
        return spec

    def pod(self, name, profile=None, namespace=NAMESPACE, labels=None, **request):
        annotations = {PROFILE: profile} if profile else {}
        metadata = {"name": name, "namespace": namespace, "labels": labels or {}}
        return {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": metadata | {"annotations": annotations},
            "spec": self.spec(**request),
        }

    def job(self, name, annotations, **spec):
        """Its pods' host names are NAME-0, NAME-1 and so on."""
        return {
            "apiVersion": "batch/v1",
            "kind": "Job",
            "metadata": {"name": name, "namespace": NAMESPACE, "annotations": annotations},
            "spec": {"completionMode": "Indexed", "template": {"spec": self.spec()}} | spec,
        }

    def devices(self, host):
        """Waits until that pod runs."""
        wait_for(f"the start of {host}", (self.folder / host).exists, pause=0.05)
        return (self.folder / host).read_text().strip().split(",")

    def finish(self, *hosts):
        for host in hosts:
            (self.folder / host).unlink()


def claim_template(board, uuid):
    is_it = {"cel": {"expression": f"device.attributes['gpu.nvidia.com'].uuid == '{uuid}'"}}
    request = {"deviceClassName": "gpu.nvidia.com", "selectors": [is_it]}
    return {
        "apiVersion": "resource.k8s.io/v1",
        "kind": "ResourceClaimTemplate",
        "metadata": {"name": f"gpu-{board}", "namespace": NAMESPACE},
        "spec": {"spec": {"devices": {"requests": [{"name": "gpu", "exactly": request}]}}},
    }
