"""Tests examples/echo_server.c. CONNECTIONS=10000 gives the crowd its full size."""
import os
import random
import resource
import signal
import socket
import threading
import time
import unittest

from server import ServerCase, raise_descriptor_limit, reset

CONNECTIONS = int(os.environ.get("CONNECTIONS", "200"))
SEED = int(os.environ.get("LULL_TEST_SEED", "1"))


def receive(client: socket.socket, size: int) -> bytes:
    received = bytearray()
    while len(received) < size and (part := client.recv(size - len(received))):
        received += part
    return bytes(received)


class EchoServer(ServerCase):
    def check_echo(self, client: socket.socket, message: bytes = b"hello") -> None:
        client.sendall(message)
        self.assertEqual(receive(client, len(message)), message)

    def test_bad_arguments(self) -> None:
        self.check_bad_ports()
        self.check_refused(["0", "--idle"], 2, "usage")
        self.check_refused(["0", "--idle", "0"], 2, "usage")

    def test_a_large_stream_comes_back_and_then_its_end(self) -> None:
        self.start()
        client = self.connect()
        stream = random.Random(SEED).randbytes(4 << 20)
        sender = threading.Thread(target=client.sendall, args=(stream,))
        sender.start()
        self.assertEqual(receive(client, len(stream)), stream)
        sender.join()
        client.shutdown(socket.SHUT_WR)
        self.assertEqual(client.recv(1), b"")

    def test_an_idle_client_is_dropped(self) -> None:
        self.start("--idle", "50")
        began = time.monotonic()
        self.assertEqual(self.connect().recv(1), b"")
        self.assertGreaterEqual(time.monotonic() - began, 0.05)

    def test_a_client_that_never_reads_is_dropped(self) -> None:
        self.start("--idle", "50")
        client = self.connect()
        with self.assertRaises(ConnectionError):
            for _ in range(1000):
                client.sendall(bytes(1 << 20))

    def test_sigterm_ends_it_with_clients_connected(self) -> None:
        self.start("--parallel")
        client = self.connect()
        self.check_echo(client)
        self.stop(signal.SIGTERM)
        self.assertEqual(client.recv(1), b"")
        self.assertEqual(self.complaints(), "")

    def test_out_of_descriptors_it_idles_and_recovers(self) -> None:
        self.start()
        self.check_echo(self.connect())
        limit = self.descriptors() + 4
        resource.prlimit(self.process.pid, resource.RLIMIT_NOFILE, (limit, limit))
        clients = [self.connect() for _ in range(12)]
        self.eventually(lambda: "descriptors" in self.complaints(), "accept reports the lack")
        before = self.cpu_seconds()
        time.sleep(0.3)
        self.assertLess(self.cpu_seconds() - before, 0.1)
        for client in clients:
            client.close()
        self.check_echo(self.connect())

    def misbehave(self, client: socket.socket, chance: random.Random) -> bool:
        """Ends a connection in one of five ways. Returns whether the server must time it out."""
        message = chance.randbytes(chance.randint(1, 3000))
        way = chance.choice(["reset", "reset unread", "half-close", "stall", "stall unread"])
        if way in ("reset", "stall"):
            self.check_echo(client, message)
        else:
            client.sendall(message)
        if way.startswith("reset"):
            reset(client)
        elif way == "half-close":
            client.shutdown(socket.SHUT_WR)
            self.assertEqual(receive(client, len(message) + 1), message)
            client.close()
        return way.startswith("stall")

    def check_crowd(self, *options: str) -> None:
        self.assertGreater(raise_descriptor_limit(), CONNECTIONS + 100)
        self.start("--idle", str(3000 + CONNECTIONS), *options)
        chance = random.Random(SEED)
        sockets, resident = self.sockets(), self.resident_bytes()
        clients = [self.connect() for _ in range(CONNECTIONS)]
        messages = [chance.randbytes(chance.randint(1, 3000)) for _ in clients]
        for client, message in zip(clients, messages):
            client.sendall(message)
        for client, message in zip(clients, messages):
            self.assertEqual(receive(client, len(message)), message)
        self.assertEqual(self.sockets(), sockets + CONNECTIONS)
        peak = self.resident_bytes()
        chance.shuffle(clients)
        for client in [client for client in clients if self.misbehave(client, chance)]:
            receive(client, 3001)
            self.assertEqual(client.recv(1), b"")
        self.eventually(lambda: self.sockets() == sockets, "every socket is closed")
        if not os.environ.get("SANITIZE"):
            allowance = (3 << 20) + 64 * CONNECTIONS
            self.eventually(lambda: self.resident_bytes() < resident + allowance, "memory returns")
        print(f"resident bytes: {resident}, then {peak}, then {self.resident_bytes()}")
        self.assertEqual(self.complaints(), "")

    def test_a_crowd_on_one_thread(self) -> None:
        self.check_crowd()

    def test_a_crowd_on_all_cores(self) -> None:
        self.check_crowd("--parallel")


if __name__ == "__main__":
    unittest.main()
