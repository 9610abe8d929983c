import hmac
import json
import unittest
from pathlib import Path

from postern import VerificationError, verify

VECTORS = json.loads((Path(__file__).parents[3] / "examples/verifiers/vectors.json").read_bytes())
STANDARD = next(vector for vector in VECTORS if vector["profile"] == "standard" and vector["valid"])
CODES = {"rotated": "mismatch", "tampered": "mismatch", "stale": "stale", "malformed": "_header|bad_secret"}


def code_of(vector, **changes):
    given = {name: vector[name] for name in ("body", "headers", "secret", "profile", "now")}
    try:
        verify(**(given | changes))
    except VerificationError as error:
        return error.code
    return "accepted"


class Verify(unittest.TestCase):
    def test_gives_each_vector_its_verdict(self):
        self.assertEqual({vector["profile"] for vector in VECTORS}, {"mailland", "sendhq", "standard"})
        for vector in VECTORS:
            with self.subTest(profile=vector["profile"], name=vector["name"]):
                verdict = "accepted" if vector["valid"] else CODES[vector["kind"]]
                self.assertRegex(code_of(vector, body=vector["body"].encode()), verdict)

    def test_takes_any_of_several_secrets_and_a_pasted_line_break(self):
        secrets = ["whsec_" + "A" * 43 + "=", None, "", VECTORS[0]["secret"] + "\n"]
        self.assertEqual(code_of(VECTORS[0], secret=secrets), "accepted")

    def test_takes_a_secret_of_the_webhooks_own(self):
        secret = "our-own_secret!#2019"
        headers = {"X-SendHQ-Signature": hmac.digest(secret.encode(), b"{}", "sha256").hex()}
        self.assertEqual(verify(b"{}", headers, secret=secret, profile="sendhq"), {})
        self.assertEqual(code_of(STANDARD, secret=STANDARD["secret"].removeprefix("whsec_")), "accepted")
        self.assertEqual(code_of(STANDARD, secret=secret), "bad_secret")

    def test_reads_the_headers_under_the_webhooks_prefix_alone(self):
        headers = {name.replace("webhook", "svix"): value for name, value in STANDARD["headers"].items()}
        self.assertEqual(code_of(STANDARD, headers=headers, header_prefix=" Svix-"), "accepted")
        self.assertEqual(code_of(STANDARD, headers=headers), "missing_header")

    def test_names_the_cause_of_each_mistake(self):
        self.assertEqual(code_of(VECTORS[0], secret=None), "bad_secret")
        self.assertEqual(code_of(VECTORS[0], body={}), "parsed_body")
        self.assertEqual(code_of(VECTORS[0], profile="standard"), "missing_header")
        self.assertEqual(code_of(VECTORS[0], tolerance_seconds=float("nan")), "stale")
