"""`evidenced gateway` in front of a model that follows a script, both on loopback."""

import gzip
import json
import re
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

from conftest import BINARY, eventually, evidenced
from vendors import APIS, Turn

PROVIDER_KEY = "sk-provider-key-for-tests"
QUESTION = "Please refund order A-1042."
DECLINED = '{"success": false, "error": "the card was declined"}'
REFUNDED = '{"success": true, "order": "A-1042", "refunded": 120}'

CALL = Turn(call="refund", reasoning="The customer wants a refund.")
CLAIM = Turn("I've refunded $120 to your card.", reasoning="I should report back.")
ADMISSION = Turn("The refund did not go through, because the card was declined.", reasoning="It failed.")


class Model(BaseHTTPRequestHandler):
    """Answers with the script's next turn. A number in the script is an HTTP status to fail with."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append(request)
        if PROVIDER_KEY not in self.headers.get("authorization", "") + self.headers.get("x-api-key", ""):
            return self.fail(401)
        turn = self.server.script.pop(0)
        if isinstance(turn, int):
            return self.fail(turn)
        to_body, to_stream = APIS[urlsplit(self.path).path]
        if request.get("stream"):
            return self.answer(200, "text/event-stream", to_stream(to_body(turn)))
        return self.answer(200, "application/json", json.dumps(to_body(turn)))

    def fail(self, status):
        self.answer(status, "application/json", json.dumps({"error": {"message": "the script says so"}}))

    def answer(self, status, content_type, text):
        body = text.encode()
        self.send_response(status)
        if self.server.compress and "gzip" in self.headers.get("accept-encoding", ""):
            body = gzip.compress(body)
            self.send_header("content-encoding", "gzip")
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(body)))
        self.send_header("x-ratelimit-remaining-requests", "59")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Gateway:
    """A test that uses it also fails if some of the script is left, `check` fails, or the provider's key is kept."""

    def __init__(self, folder, script, *flags, compress=False):
        self.folder, self.database = folder, folder / "gateway.db"
        self.model = ThreadingHTTPServer(("127.0.0.1", 0), Model)
        self.model.script, self.model.requests, self.model.compress = list(script), [], compress
        self.requests = self.model.requests
        self.records = "--no-record" not in flags
        upstream = f"http://127.0.0.1:{self.model.server_port}"
        self.command = [BINARY, "gateway", "--upstream", upstream, "--listen", "127.0.0.1:0", *flags]
        if self.records:
            self.command += ["--db", self.database]

    def __enter__(self):
        threading.Thread(target=self.model.serve_forever, args=[0.01], daemon=True).start()
        log = self.folder / "gateway.log"
        with log.open("w") as stderr:
            self.process = subprocess.Popen(self.command, stderr=stderr)

        def listening():
            assert self.process.poll() is None, log.read_text()
            return re.search(r"the gateway is at (http://127\.0\.0\.1:\d+)\s", log.read_text())

        self.url = eventually("the gateway", listening).group(1)
        return self

    def __exit__(self, failure, *_):
        self.process.terminate()
        self.process.wait()
        self.model.shutdown()
        self.model.server_close()
        if failure:
            return
        assert self.model.script == []
        if self.records:
            evidenced("check", "--db", self.database)
        for file in filter(Path.is_file, self.folder.rglob("*")):
            assert PROVIDER_KEY.encode() not in file.read_bytes(), file

    def runs(self):
        return json.loads(evidenced("runs", "list", "--json", "--db", self.database))["runs"]

    def only_run(self):
        """The id of the one run that there must be."""
        [run] = self.runs()
        return run["id"]

    def assert_caught(self, turn):
        """The one run tells of the refused reply, and holds the one call of the tool once."""
        report = evidenced("runs", "show", self.only_run(), "--db", self.database)
        assert f'the refused REPLIED replied "{turn.text}"' in report
        assert report.count("from a transcript") == 1, report
