import base64
import sys

from verify import verify_mailland, verify_sendhq, verify_standard

for line in sys.stdin.buffer:
    profile, now, secret, encoded, *headers = line.decode().rstrip("\n").split("\t")
    signature, webhook_id, time = (value or None for value in headers)
    body = base64.b64decode(encoded)
    try:
        if profile == "mailland":
            print(verify_mailland(secret, body, signature, int(now)))
        elif profile == "sendhq":
            print(verify_sendhq(secret, body, signature))
        else:
            print(verify_standard(secret, body, webhook_id, time, signature, int(now)))
    except ValueError:
        if secret:
            raise
        print(False)
