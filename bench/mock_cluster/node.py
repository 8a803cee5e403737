"""The kubelet's pod-resources socket, and a container runtime's end of NRI.

The numbers are those of protobuf fields, in the two protocols' api.proto.
"""

import socket
import socketserver
import struct
import threading

from .api import NAMESPACE


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, *parts):
    body = b"".join(part.encode() if isinstance(part, str) else part for part in parts)
    return varint(number << 3 | 2) + varint(len(body)) + body


def http2_frame(kind, flags, stream, payload=b""):
    return len(payload).to_bytes(3, "big") + struct.pack(">BBI", kind, flags, stream) + payload


class GrpcCall(socketserver.StreamRequestHandler):
    """One call on a connection of its own, as the agent makes them. The frames are RFC 9113's."""

    DATA, HEADERS, SETTINGS = 0, 1, 4
    END_STREAM, END_HEADERS = 1, 4

    def handle(self):
        self.rfile.read(len(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"))
        self.wfile.write(http2_frame(self.SETTINGS, 0, 0))
        while header := self.rfile.read(9):
            kind, flags, stream = struct.unpack(">BBI", header[3:])
            self.rfile.read(int.from_bytes(header[:3], "big"))
            if kind == self.DATA and flags & self.END_STREAM:
                self.answer(stream)

    def answer(self, stream):
        reply = self.server.list()
        # In HPACK, :status 200 and grpc-status 0.
        status, trailer = b"\x88", b"\0\x0bgrpc-status\x010"
        self.wfile.write(
            http2_frame(self.HEADERS, self.END_HEADERS, stream, status)
            + http2_frame(self.DATA, 0, stream, struct.pack(">BI", 0, len(reply)) + reply)
            + http2_frame(self.HEADERS, self.END_HEADERS | self.END_STREAM, stream, trailer)
        )


class MockKubelet(socketserver.UnixStreamServer):
    def __init__(self, path):
        super().__init__(str(path), GrpcCall)
        # By pod, the UUID of its GPU or None.
        self.pods = {}
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, request, client_address):
        """The agent hangs up as soon as it has its answer."""

    def list(self):
        reply = b""
        for name, gpu in list(self.pods.items()):
            devices = field(2, field(1, "nvidia.com/gpu"), field(2, gpu)) if gpu else b""
            container = field(3, field(1, "main"), devices)
            reply += field(1, field(1, name), field(2, NAMESPACE), container)
        return reply


class MockRuntime:
    def __init__(self, path):
        self.listener = socket.socket(socket.AF_UNIX)
        self.listener.bind(str(path))
        self.listener.listen()
        self.listener.settimeout(20)
        self.stream = 1

    def accept(self):
        self.plugin = self.listener.accept()[0]
        self.plugin.settimeout(20)
        self.answers = self.plugin.makefile("rb")
        self.read_frame()
        self.call("Configure", b"")
        self.call("Synchronize", b"")

    def read_frame(self):
        _, length = struct.unpack(">II", self.answers.read(8))
        self.answers.read(length)

    def call(self, method, payload):
        request = field(1, "nri.pkg.api.v1alpha1.Plugin") + field(2, method) + field(3, payload)
        message = struct.pack(">IIBB", len(request), self.stream, 1, 0) + request
        self.stream += 2
        self.plugin.sendall(struct.pack(">II", 1, len(message)) + message)
        self.read_frame()

    def tell(self, method, pod):
        """Returns when the plugin has answered."""
        self.call(method, field(1, field(2, pod), field(4, NAMESPACE)) + field(2, field(3, "main")))
