"""The recipes in deploy/, with the real programs."""

import json
import os
import shutil
import socket
import sqlite3
import subprocess
import threading
import time
from contextlib import closing, contextmanager

import pytest
from conftest import KEY, ROOT, Server, eventually, evidenced


@contextmanager
def running(command, **environment):
    with subprocess.Popen(command, env={**os.environ, **environment}) as process:
        try:
            yield process
        finally:
            process.terminate()


def output(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture
def certificate(tmp_path):
    certificate, key = tmp_path / "tenants.crt", tmp_path / "tenants.key"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    extensions = (
        "-addext subjectAltName=DNS:localhost,DNS:north.example,DNS:south.example -addext basicConstraints=CA:FALSE"
    )
    subprocess.run([*request.split(), *extensions.split(), "-out", certificate, "-keyout", key], check=True)
    return certificate, key


def test_tls_for_grpc_json_and_the_command_line(library, certificate, monkeypatch):
    address = f"localhost:{free_port()}"
    with Server(library, "--tls-cert", certificate[0], "--tls-key", certificate[1], listen=address):
        stock = ["evidence.v1.CatalogService/ListStock"]
        bearer = ["-H", f"authorization: Bearer {KEY}"]
        assert "camera" in output("grpcurl", "-cacert", certificate[0], *bearer, address, *stock)
        for version in ["--http1.1", "--http2"]:
            assert "camera" in output(
                "curl", version, "--cacert", certificate[0], *bearer, "--json", "{}", f"https://{address}/{stock[0]}"
            )
        assert "camera" not in output("curl", *bearer, "--json", "{}", f"http://{address}/{stock[0]}")

        assert "camera" in evidenced("stock", "list", "--db", library)
        monkeypatch.setenv("EVIDENCED_KEY", KEY)
        assert "camera" in evidenced("stock", "list", "--server", f"https://{address}", "--tls-ca", certificate[0])
        with pytest.raises(subprocess.CalledProcessError):
            evidenced("stock", "list", "--server", f"https://{address}")


def test_a_deleted_database_comes_back_from_litestream(library, tmp_path):
    replica, config, copy = f"file://{tmp_path}/replica", ROOT / "deploy/litestream.yml", tmp_path / "copy.db"
    acknowledged = {}

    def reserve(server, worker):
        for count in range(50_000):
            try:
                reply = server.call("Evidence/Reserve", run_id=f"{worker}-{count}", item_id="camera", quantity=1)
            except (OSError, json.JSONDecodeError):
                return
            acknowledged[reply["receipt"]["id"]] = time.monotonic()

    def replicated():
        copy.unlink(missing_ok=True)
        output("litestream", "restore", "-o", copy, replica)
        with closing(sqlite3.connect(copy)) as database:
            has_tables = database.execute("SELECT count(*) FROM sqlite_schema").fetchone()[0]
            return {row[0] for row in database.execute("SELECT receipt_id FROM ledger")} if has_tables else set()

    evidenced("stock", "adjust", "camera", 1_000_000, "--db", library)
    with (
        Server(library) as server,
        running(["litestream", "replicate", "-config", config], DATABASE=str(library), REPLICA=replica) as litestream,
    ):
        workers = [threading.Thread(target=reserve, args=[server, worker]) for worker in range(4)]
        for worker in workers:
            worker.start()
        early = eventually("some load", lambda: len(acknowledged) > 2000 and set(acknowledged))
        eventually("the replica to have it", lambda: early <= replicated())
        time.sleep(0.9)
        litestream.kill()
        server.process.kill()
        lost_at = time.monotonic()
        for worker in workers:
            worker.join()
    for path in tmp_path.glob("*library.db*"):
        shutil.rmtree(path) if path.is_dir() else path.unlink()

    kept = replicated()
    evidenced("restore", copy, "--db", library)

    assert evidenced("check", "--db", library).startswith("ok")
    ledger = json.loads(evidenced("ledger", "camera", "--db", library, "--json"))["entries"]
    assert early <= {entry["receipt_id"] for entry in ledger}
    assert json.loads(evidenced("runs", "show", "0-0", "--db", library, "--json"))["events"][1]["restored"]
    lost = [when for receipt, when in acknowledged.items() if receipt not in kept]
    print(f"lost {len(lost)} of {len(acknowledged)} receipts, the last {lost_at - min(lost, default=lost_at):.2f} s")


def test_two_tenants_behind_nginx(library, tmp_path, certificate):
    port, south_key = free_port(), "south-key-0123456789"
    with Server(library) as north, Server(tmp_path / "south.db", key=south_key) as south:
        recipe = (ROOT / "deploy/tenants.nginx.conf").read_text().replace(":8443", f":{port}")
        for placeholder, server in [("127.0.0.1:8871", north), ("127.0.0.1:8872", south)]:
            recipe = recipe.replace(placeholder, server.url.removeprefix("http://"))
        folders = " ".join(f"{kind}_temp_path {kind};" for kind in ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"])
        (tmp_path / "nginx.conf").write_text(
            f"daemon off; pid pid; events {{}} http {{ access_log off; {folders}\n{recipe} }}"
        )

        def over_grpc(host, key):
            flags = ["-cacert", certificate[0], "-authority", host, "-H", f"authorization: Bearer {key}"]
            return output("grpcurl", *flags, f"127.0.0.1:{port}", "evidence.v1.CatalogService/ListStock")

        def over_json(host, key):
            flags = [
                "--cacert",
                certificate[0],
                "--resolve",
                f"{host}:{port}:127.0.0.1",
                "--noproxy",
                "*",
                "--json",
                "{}",
            ]
            headers = ["-H", f"authorization: Bearer {key}", "-H", f"origin: https://{host}:{port}"]
            return output("curl", *flags, *headers, f"https://{host}:{port}/evidence.v1.CatalogService/ListStock")

        with running(["nginx", "-p", tmp_path, "-c", tmp_path / "nginx.conf", "-e", "stderr"]):
            eventually("nginx", (tmp_path / "pid").exists)
            for call in [over_grpc, over_json]:
                assert "camera" in call("north.example", KEY)
                assert json.loads(call("south.example", south_key)) == {}
                assert "camera" not in call("north.example", south_key)
