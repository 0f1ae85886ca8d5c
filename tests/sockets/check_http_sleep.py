"""Tests examples/http_sleep.c."""
import http.client
import socket
import time
import unittest

from server import PATIENCE, ServerCase, reset


class HttpSleep(ServerCase):
    def get(self, path: str) -> tuple[int, bytes]:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        self.addCleanup(connection.close)
        connection.request("GET", path, headers={"Connection": "close"})
        with connection.getresponse() as response:
            return response.status, response.read()

    def ask(self, milliseconds: int, rest: bytes = b"\r\n") -> socket.socket:
        client = self.connect()
        client.sendall(b"GET /sleep/%d HTTP/1.1\r\nHost: localhost\r\n" % milliseconds + rest)
        return client

    def test_bad_arguments(self) -> None:
        self.check_bad_ports()

    def test_it_sleeps_as_long_as_asked(self) -> None:
        self.start()
        for milliseconds in 0, 1, 50:
            began = time.monotonic()
            answer = self.get(f"/sleep/{milliseconds}")
            self.assertGreaterEqual(time.monotonic() - began, milliseconds / 1000)
            self.assertEqual(answer, (200, b"slept %d ms\n" % milliseconds))

    def test_a_bad_number_gets_400_and_another_path_404(self) -> None:
        self.start()
        for number in "", "abc", "-1", "+1", "1.5", "10ms", "1/", "9" * 30:
            self.assertEqual(self.get("/sleep/" + number)[0], 400, number)
        self.assertEqual(self.get("/")[0], 404)

    def test_sleepers_overlap_and_a_long_one_does_not_hold_up_the_end(self) -> None:
        self.start()
        self.ask(3_600_000)
        for client in [self.ask(500) for _ in range(100)][::-1]:
            self.assertIn(b" 200 ", client.recv(100))
        self.stop()

    def test_clients_that_leave_early_leak_nothing(self) -> None:
        self.start()
        before = self.descriptors()
        endings = [
            b"\r\n",
            b"Content-Length: 4\r\n\r\nbody",
            b"Content-Length: 4\r\n\r\nbo",
            b"Transfer-Encoding: chunked\r\n\r\n8\r\nhalf",
            b"Unfinished",
        ]
        clients = [self.ask(50, ending) for ending in endings * 2]
        time.sleep(0.01)
        for client in clients[: len(endings)]:
            reset(client)
        for client in clients:
            client.close()
        self.assertEqual(self.get("/sleep/60")[0], 200)
        self.eventually(lambda: self.descriptors() == before, "every descriptor is closed")
        reset(self.ask(3_600_000))
        self.assertEqual(self.get("/sleep/1")[0], 200)


if __name__ == "__main__":
    unittest.main()
