"""An SMTP server that puts off the first mail. Until its input ends, it prints its port and then each mail."""

import asyncio
import email
import email.policy
import json
import sys

from aiosmtpd.smtp import SMTP


class Handler:
    is_first = True

    async def handle_DATA(self, _server, _session, envelope):  # noqa: N802
        if self.is_first:
            self.is_first = False
            return "451 try again later"
        mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
        parts = {"subject": mail["subject"], "type": mail.get_content_type(), "text": mail.get_content()}
        print(json.dumps({"to": envelope.rcpt_tos, **parts}), flush=True)
        return "250 OK"


async def main():
    handler = Handler()
    server = await asyncio.get_running_loop().create_server(lambda: SMTP(handler, hostname="test"), "127.0.0.1", 0)
    print(server.sockets[0].getsockname()[1], flush=True)
    await asyncio.to_thread(sys.stdin.read)


asyncio.run(main())
