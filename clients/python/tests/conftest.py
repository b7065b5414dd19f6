import contextlib
import json
import os
import socket
import subprocess
import threading
import time
from pathlib import Path

import pytest

from evidenced import Client

DATA = Path(__file__).parents[3] / "data"
KEY = "a-key-for-these-tests"


class Server:
    def __init__(self, folder):
        self.binary, self.db = os.environ["EVIDENCED"], folder / "test.db"
        self.cli("import", DATA / "docs", "--stock", DATA / "stock.csv")
        self.address = "127.0.0.1:0"
        self.start()

    def cli(self, *arguments):
        subprocess.run([self.binary, *arguments, "--db", self.db], check=True, capture_output=True)

    def start(self):
        lock = Path(f"{self.db}.lock")
        lock.write_text("")
        command = [self.binary, "serve", "--db", self.db, "--listen", self.address, "--log", "error"]
        self.process = subprocess.Popen(command, env={"EVIDENCED_KEY": KEY})
        for _ in range(3000):
            assert self.process.poll() is None
            with contextlib.suppress(ValueError):
                self.url = json.loads(lock.read_text())["url"]
                self.address = self.url.removeprefix("http://")
                return
            time.sleep(0.01)
        self.kill()
        pytest.fail("the server did not start")

    def kill(self):
        self.process.kill()
        self.process.wait()


class Proxy:
    """Forwards to the server, but cuts the connection at the first request or reply that holds a marker."""

    def __init__(self, server):
        host, port = server.address.split(":")
        self.target = (host, int(port))
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self.listener.getsockname()[1]}"
        self.lose = {}
        self.on_cut = lambda: None
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                near, _ = self.listener.accept()
                far = socket.create_connection(self.target)
                for route in ((near, far, "request"), (far, near, "reply")):
                    threading.Thread(target=self.forward, args=route, daemon=True).start()

    def forward(self, source, sink, direction):
        with source, contextlib.suppress(OSError):
            while data := source.recv(65536):
                if direction in self.lose and self.lose[direction] in data:
                    del self.lose[direction]
                    self.on_cut()
                    break
                sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("EVIDENCED_KEY", KEY)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = Server(tmp_path)
    monkeypatch.setenv("EVIDENCED_URL", server.url)
    yield server
    server.kill()


@pytest.fixture
def proxy(server):
    proxy = Proxy(server)
    with proxy.listener:
        yield proxy


@pytest.fixture
def client(server):
    with Client(server.url) as client:
        yield client


@pytest.fixture
def run(client):
    with client.run() as run:
        yield run
