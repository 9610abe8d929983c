"""Makes one call of each kind to a real Postern. The tenant has one email, with one attachment."""

import os
import unittest

import postern

check = unittest.TestCase()

with postern.Client(os.environ["POSTERN_URL"] + "/", os.environ["POSTERN_API_KEY"]) as operator:
    client = operator.for_tenant(os.environ["TENANT"])

    for name in "bc":
        key = client.api_keys.create({"name": name})
    check.assertEqual([key["name"] for key in client.api_keys.list(limit=1)], ["c", "b", "Test"])

    etag = client.send("GET /v1/api-keys/{id}", id=key["id"]).headers["etag"]
    check.assertEqual(client.api_keys.update(key["id"], {"name": "d"}, if_match=etag)["name"], "d")
    with check.assertRaises(postern.ApiError) as stale:
        client.api_keys.update(key["id"], {"name": "e"}, if_match=etag)
    check.assertEqual(stale.exception.status, 412)

    client.api_keys.delete(key["id"])
    check.assertEqual([key["name"] for key in client.api_keys.list()], ["b", "Test"])
    with check.assertRaisesRegex(postern.ApiError, "^name: "):
        client.domains.create({"name": "?"})

    [email] = client.emails.list()
    check.assertEqual(client.emails.attachment(email["id"], email["attachments"][0]["id"]).read(), b"file")
    raw = client.emails.raw(email["id"]).read()
    to = [f"{name}@{os.environ['DOMAIN']}" for name in ("a+1", "b")]
    check.assertNotEqual(client.inbound.submit(raw, from_="ada@sender.test", to=to)["id"], email["id"])

    twice = [client.publish("order.paid", {}, idempotency_key="order-1") for _ in range(2)]
    check.assertEqual(twice[0], twice[1])
