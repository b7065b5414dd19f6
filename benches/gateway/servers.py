"""Starts the mock upstream and the proxies, each as one process on one core of its caller's choice."""

import json
import os
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import conversation

# Keeps LiteLLM from fetching its cost map and other lists.
LITELLM_LOCAL = ["MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS", "BLOG_POSTS", "POLICY_TEMPLATES"]


@dataclass
class Server:
    port: int
    command: list[str]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def nginx(work: Path, location: str, upstream: str = "") -> Server:
    port = free_port()
    config = work / f"nginx-{port}.conf"
    temporary = "".join(f"{kind}_temp_path {work};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    config.write_text(f"""
        daemon off; master_process off; pid {config}.pid; events {{}}
        http {{
            access_log off; keepalive_requests 10000000; client_body_buffer_size 64k; {temporary} {upstream}
            server {{ listen 127.0.0.1:{port}; location / {{ {location} }} }}
        }}""")
    return Server(port, ["nginx", "-e", "stderr", "-c", str(config)])


def mock(work: Path) -> Server:
    return nginx(work, f"default_type application/json; return 200 '{conversation.response()}';")


def nginx_proxy(work: Path, upstream: Server) -> Server:
    pool = f"upstream mock {{ server 127.0.0.1:{upstream.port}; keepalive 64; keepalive_requests 10000000; }}"
    return nginx(work, 'proxy_pass http://mock; proxy_http_version 1.1; proxy_set_header Connection "";', pool)


def litellm(program: str, work: Path, upstream: Server) -> Server:
    port, config = free_port(), work / "litellm.yaml"
    model = {"model": "openai/mock", "api_base": f"http://127.0.0.1:{upstream.port}/v1", "api_key": "sk-for-the-mock"}
    settings = {
        "model_list": [{"model_name": "mock", "litellm_params": model}],
        "general_settings": {"master_key": "sk-for-the-mock"},
    }
    config.write_text(json.dumps(settings))
    variables = [f"LITELLM_LOCAL_{name}=True" for name in LITELLM_LOCAL]
    variables += ["LITELLM_TELEMETRY_DISABLED=true", "LITELLM_LOG=ERROR"]
    flags = ["--config", str(config), "--host", "127.0.0.1", "--port", str(port)]
    return Server(port, ["env", *variables, program, *flags])


def gateway(program: str, upstream: Server, *flags: str) -> Server:
    port = free_port()
    addresses = ["--upstream", f"http://127.0.0.1:{upstream.port}", "--listen", f"127.0.0.1:{port}"]
    return Server(port, [program, "gateway", *addresses, *flags])


@contextmanager
def running(server: Server, core: int, work: Path) -> Iterator[int]:
    """Gives the id of the process, once it listens."""
    log = work / f"{server.port}.log"
    command = ["taskset", "--cpu-list", str(core), *server.command]
    # The caller's own keys, databases and proxies must play no part.
    environment = {"PATH": os.environ["PATH"]}
    with log.open("w") as output, subprocess.Popen(command, env=environment, stdout=output, stderr=output) as process:
        try:
            deadline = time.monotonic() + 120
            while not is_listening(server.port):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise SystemExit(f"{' '.join(server.command)} did not start:\n{log.read_text()}")
                time.sleep(0.05)
            yield process.pid
        finally:
            process.terminate()
