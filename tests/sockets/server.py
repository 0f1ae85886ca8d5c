"""Runs the example server that the environment variable SERVER names, on loopback."""
import os
import resource
import signal
import socket
import struct
import subprocess
import tempfile
import time
import unittest
from pathlib import Path
from typing import Callable

PROGRAM = os.environ["SERVER"]
PATIENCE = 30


def reset(client: socket.socket) -> None:
    client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    client.close()


def raise_descriptor_limit() -> int:
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    return hard


class ServerCase(unittest.TestCase):
    """A case that starts one server, which must in the end exit 0 on SIGINT."""

    def start(self, *options: str) -> None:
        self.errors = tempfile.TemporaryFile("w+")
        self.process = subprocess.Popen(
            [PROGRAM, "0", *options], stdout=subprocess.PIPE, stderr=self.errors, text=True
        )
        self.addCleanup(self.finish)
        assert self.process.stdout
        with self.process.stdout as output:
            line = output.readline()
        self.assertRegex(line, r"^port \d+\n$")
        self.port = int(line.split()[1])
        self.proc = Path("/proc", str(self.process.pid))

    def stop(self, number: int = signal.SIGINT) -> None:
        self.process.send_signal(number)
        # TSan defers signals, and now and then drops one without calling its handler.
        if "thread" in os.environ.get("SANITIZE", ""):
            try:
                self.process.wait(5)
            except subprocess.TimeoutExpired:
                self.process.send_signal(number)
        self.assertEqual(self.process.wait(PATIENCE), 0, self.complaints())

    def finish(self) -> None:
        with self.errors, self.process:
            try:
                self.stop()
            finally:
                self.process.kill()

    def complaints(self) -> str:
        return os.pread(self.errors.fileno(), 1 << 16, 0).decode()

    def connect(self) -> socket.socket:
        client = socket.create_connection(("127.0.0.1", self.port), PATIENCE)
        self.addCleanup(client.close)
        return client

    def descriptors(self) -> int:
        return len(os.listdir(self.proc / "fd"))

    def sockets(self) -> int:
        count = 0
        for entry in (self.proc / "fd").iterdir():
            try:
                count += os.readlink(entry).startswith("socket:")
            except FileNotFoundError:
                pass  # closed meanwhile
        return count

    def resident_bytes(self) -> int:
        return int((self.proc / "statm").read_text().split()[1]) * resource.getpagesize()

    def cpu_seconds(self) -> float:
        fields = (self.proc / "stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def eventually(self, holds: Callable[[], bool], what: str) -> None:
        limit = time.monotonic() + PATIENCE
        while not holds():
            self.assertLess(time.monotonic(), limit, what)
            time.sleep(0.005)

    def check_refused(self, arguments: list[str], status: int, message: str) -> None:
        ended = subprocess.run(
            [PROGRAM, *arguments], capture_output=True, text=True, timeout=PATIENCE
        )
        self.assertEqual((ended.returncode, ended.stdout), (status, ""))
        self.assertIn(message, ended.stderr)

    def check_bad_ports(self) -> None:
        self.start()
        self.check_refused([], 2, "usage")
        for arguments in ["http"], ["-1"], [""], ["0", "--unknown"]:
            self.check_refused(arguments, 2, "usage")
        self.check_refused(["65536"], 1, "port")
        self.check_refused([str(self.port)], 1, "address")
