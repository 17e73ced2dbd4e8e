"""Where Alertmanager's calls end in tests: a webhook and a mail server, on loopback."""

import email
import email.policy
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler
from socketserver import StreamRequestHandler, ThreadingTCPServer

from tests.deploy.shipped import output_of
from tests.programs import HOST


class _Receiver(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, handler):
        super().__init__((HOST, 0), handler)
        self.address = f"{HOST}:{self.server_address[1]}"
        self.received = []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def kill(self):
        self.shutdown()
        self.server_close()


class _WebhookHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(200)
        self.end_headers()


class Webhook(_Receiver):
    def __init__(self, _folder):
        super().__init__(_WebhookHandler)

    def alerts(self, status="firing", **labels):
        alerts = (alert for call in self.received for alert in call["alerts"])
        return [alert for alert in alerts if alert["status"] == status and labels.items() <= alert["labels"].items()]


class _MailHandler(StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 test\r\n")
        while verb := self.rfile.readline()[:4]:
            if verb == b"STAR":
                self.wfile.write(b"220 go on\r\n")
                self.request = self.server.tls.wrap_socket(self.request, server_side=True)
                self.setup()
            elif verb == b"DATA":
                self.wfile.write(b"354 go on\r\n")
                self._take_message()
            else:
                replies = {b"EHLO": b"250-test\r\n250 STARTTLS\r\n", b"QUIT": b"221 bye\r\n"}
                self.wfile.write(replies.get(verb, b"250 ok\r\n"))
        self.request.close()

    def _take_message(self):
        lines = []
        while (line := self.rfile.readline()) not in (b".\r\n", b""):
            lines.append(line.removeprefix(b"."))
        self.server.received.append(email.message_from_bytes(b"".join(lines), policy=email.policy.default))
        self.wfile.write(b"250 ok\r\n")


class Mailbox(_Receiver):
    """Offers STARTTLS, without which the shipped route sends no mail."""

    def __init__(self, folder):
        self.certificate, key = folder / "mail.crt", folder / "mail.key"
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=mail"
        files = ["-out", self.certificate, "-keyout", key]
        output_of("openssl", *request.split(), "-addext", f"subjectAltName=IP:{HOST}", *files)
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(self.certificate, key)
        super().__init__(_MailHandler)

    def about(self, words):
        return [message for message in self.received if words in message["Subject"]]
