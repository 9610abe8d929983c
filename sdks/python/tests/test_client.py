import threading
import unittest
from datetime import datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from unittest.mock import patch

from postern import ApiError, Client


class Handler(BaseHTTPRequestHandler):
    """Each request takes the server's next fault. When none is left, it succeeds."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.headers["Idempotency-Key"], body))
        fault = self.server.faults.pop(0) if self.server.faults else 200
        if fault == "closed":
            return
        self.send_response(fault)
        self.send_header("Content-Type", "application/json")
        self.send_header("Retry-After", self.server.retry_after)
        self.end_headers()
        self.wfile.write(b'{"event_id": "evt_1", "detail": "Not now."}')

    do_DELETE = do_POST

    def log_message(self, *_):
        pass


class Retries(unittest.TestCase):
    def setUp(self):
        self.server = self.enterContext(HTTPServer(("127.0.0.1", 0), Handler))
        self.server.faults, self.server.seen, self.server.retry_after = [], [], "0"
        threading.Thread(target=self.server.serve_forever, args=(0.01,)).start()
        self.addCleanup(self.server.shutdown)
        self.sleep = self.enterContext(patch("time.sleep"))
        self.client = self.enterContext(Client(f"http://127.0.0.1:{self.server.server_port}", retries=2))

    def test_publishes_again_under_one_key_and_takes_a_new_key_for_the_next_event(self):
        self.server.faults, self.server.retry_after = ["closed", 503], "7"
        self.assertEqual([self.client.publish("a", {}) for _ in range(2)], ["evt_1", "evt_1"])
        first, *others, last = self.server.seen
        self.assertEqual(others, [first, first])
        self.assertNotEqual(last[0], first[0])
        self.sleep.assert_called_with(7)

    def test_leaves_the_callers_own_key_alone(self):
        self.client.publish("a", {}, idempotency_key="mine")
        self.client.domains.create({"name": "a.test"}, idempotency_key="mine")
        self.assertEqual([key for key, _ in self.server.seen], [None, "mine"])

    def test_gives_up_after_its_retries_on_a_refusal_and_on_too_long_a_wait(self):
        for faults, retry_after in ([503, 502, 500], "0"), ([422], "0"), ([429], "31"):
            self.server.faults, self.server.retry_after = [*faults], retry_after
            with self.assertRaisesRegex(ApiError, "^Not now.$") as raised:
                self.client.publish("a", {})
            self.assertEqual(raised.exception.status, faults[-1])

    def test_does_not_repeat_a_call_that_may_have_been_carried_out_and_has_no_key(self):
        self.server.faults = [429, 503]
        with self.assertRaises(ApiError) as raised:
            self.client.webhooks.delete("a")
        self.assertEqual(raised.exception.status, 503)

    def test_sends_nothing_that_would_mean_something_else(self):
        self.assertRaises(ValueError, self.client.webhooks.delete, "..")
        self.assertRaises(ValueError, self.client.for_tenant, "")
        self.assertRaises(ValueError, Client, "http://127.0.0.1", tenant_id="")
        self.assertRaises(ValueError, self.client.publish, "a", {"n": float("nan")})
        self.assertRaises(ValueError, self.client.publish, "a", {}, occurred_at=datetime(2020, 1, 1))
        self.assertEqual(self.server.seen, [])
