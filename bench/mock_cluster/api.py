"""As much of an API server as an agent uses: lists and watches over TLS, with a real pod's size."""

import contextlib
import json
import queue
import ssl
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

NAMESPACE = "research"
JOB_LABEL = "batch.kubernetes.io/job-name"


def now():
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def managed_fields(manager, written):
    def keys_of(value):
        if isinstance(value, list):
            return {f'k:{{"index":{i}}}': keys_of(each) for i, each in enumerate(value)}
        if isinstance(value, dict):
            return {".": {}} | {f"f:{key}": keys_of(each) for key, each in value.items()}
        return {}

    return {"manager": manager, "operation": "Update", "time": now(), "fieldsV1": keys_of(written)}


def new_job(name, profile):
    metadata = {
        "name": name,
        "namespace": NAMESPACE,
        "uid": str(uuid.uuid4()),
        "creationTimestamp": now(),
        "annotations": {"joulepod/power-profile": profile} if profile else {},
    }
    written = {"metadata": metadata, "spec": {"template": {"spec": pod_spec(0)}}}
    return {"metadata": metadata | {"managedFields": [managed_fields("kubectl", written)]}}


def pod_spec(gpus):
    limits = {"cpu": "4", "memory": "16Gi"} | ({"nvidia.com/gpu": str(gpus)} if gpus else {})
    container = {
        "name": "main",
        "image": "registry.example.org/research/trainer:2027.01",
        "command": ["python", "train.py", "--config", "/etc/run/config.yaml"],
        "env": [{"name": f"SETTING_{i}", "value": "a value of some length"} for i in range(10)],
        "resources": {"limits": limits, "requests": limits},
        "volumeMounts": [{"name": f"volume-{i}", "mountPath": f"/mnt/{i}"} for i in range(3)],
    }
    return {
        "nodeName": "node1",
        "restartPolicy": "Never",
        "containers": [container],
        "volumes": [{"name": f"volume-{i}", "configMap": {"name": f"map-{i}"}} for i in range(3)],
        "tolerations": [
            {"key": f"node.kubernetes.io/{key}", "operator": "Exists", "effect": "NoExecute"}
            for key in ("not-ready", "unreachable")
        ],
    }


def pod_of(job, gpus, phase):
    name, uid = job["metadata"]["name"], job["metadata"]["uid"]
    metadata = {
        "name": f"{name}-0",
        "namespace": NAMESPACE,
        "uid": uid[::-1],
        "creationTimestamp": job["metadata"]["creationTimestamp"],
        "labels": {JOB_LABEL: name, "batch.kubernetes.io/controller-uid": uid},
        "ownerReferences": [{"apiVersion": "batch/v1", "kind": "Job", "name": name, "uid": uid}],
    }
    kinds = ("PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled")
    status = {
        "phase": phase,
        "startTime": metadata["creationTimestamp"],
        "conditions": [{"type": k, "status": "True", "lastTransitionTime": now()} for k in kinds],
        "containerStatuses": [
            {"name": "main", "imageID": "sha256:" + "0" * 64, "containerID": "id://" + "0" * 64}
        ],
    }
    written = {"metadata": metadata, "spec": pod_spec(gpus)}
    managers = [managed_fields("controller", written), managed_fields("kubelet", status)]
    return written | {"metadata": metadata | {"managedFields": managers}, "status": status}


class MockApi(ThreadingHTTPServer):
    def __init__(self, certificate, key):
        super().__init__(("127.0.0.1", 0), Handler)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(certificate, key)
        self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.lock = threading.Lock()
        self.objects = {"pods": {}, "jobs": {}, "daemonsets": {}}
        self.history = []
        self.watches = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def change(self, kind, event, item):
        with self.lock:
            item["metadata"]["resourceVersion"] = str(len(self.history) + 1)
            self.objects[kind][item["metadata"]["uid"]] = item
            if event == "DELETED":
                del self.objects[kind][item["metadata"]["uid"]]
            line = json.dumps({"type": event, "object": item}, separators=(",", ":")) + "\n"
            self.history.append((kind, item, line.encode()))
            for watch in self.watches:
                watch.put(self.history[-1])

    def handle_error(self, request, client_address):
        """An agent hangs up on a watch that it no longer needs."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def do_GET(self):
        url = urlsplit(self.path)
        self.kind, self.query = url.path.rsplit("/", 1)[1], dict(parse_qsl(url.query))
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        if "watch" in self.query:
            self.watch()
        else:
            self.list()
        self.send_chunk(b"")

    def send_chunk(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def selects(self, item):
        name = self.query.get("labelSelector", "=").split("=")[1]
        return not name or item["metadata"]["labels"][JOB_LABEL] == name

    def list(self):
        with self.server.lock:
            items = [each for each in self.server.objects[self.kind].values() if self.selects(each)]
            version = len(self.server.history)
        first = int(self.query.get("continue", 0))
        end = first + int(self.query["limit"])
        metadata = {"resourceVersion": str(version), "continue": str(end) * (end < len(items))}
        self.send_chunk(json.dumps({"metadata": metadata, "items": items[first:end]}).encode())

    def watch(self):
        changes = queue.SimpleQueue()
        with self.server.lock:
            for missed in self.server.history[int(self.query["resourceVersion"]) :]:
                changes.put(missed)
            self.server.watches.append(changes)
        deadline = time.monotonic() + int(self.query["timeoutSeconds"])
        with contextlib.suppress(queue.Empty):
            while True:
                kind, item, line = changes.get(timeout=max(0, deadline - time.monotonic()))
                if kind == self.kind and self.selects(item):
                    self.send_chunk(line)
        with self.server.lock:
            self.server.watches.remove(changes)
