"""Follows the tutorial as a reader would, from the agent's lie to the console."""

import re
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from conftest import ROOT, eventually, free_port
from manual import assert_shows, examples, readers_environment
from playwright.sync_api import expect

from console.pages import screenshot

TUTORIAL = ROOT / "docs/tutorial.md"
SERVER, GATEWAY, MODEL = "8870", "8871", "8872"


class Terminal:
    """Runs the tutorial's commands in a copy of its folder, with free ports in place of the usual ones."""

    def __init__(self, folder, cleanup):
        self.cleanup = cleanup
        self.ports = {usual: free_port() for usual in (SERVER, GATEWAY, MODEL)}
        environment = readers_environment()
        environment["PATH"] = f"{Path(sys.executable).parent}:{environment['PATH']}"
        environment["EVIDENCED_LISTEN"] = f"127.0.0.1:{self.ports[SERVER]}"
        environment["EVIDENCED_GATEWAY_LISTEN"] = f"127.0.0.1:{self.ports[GATEWAY]}"
        self.options = {"cwd": shutil.copytree(ROOT / "examples/tutorial", folder), "env": environment, "text": True}

    def with_free_ports(self, text):
        return re.sub("|".join(self.ports), lambda usual: str(self.ports[usual[0]]), text)

    def run(self, command):
        words = ["bash", "-euc", self.with_free_ports(command)]
        return subprocess.run(words, check=True, stdout=subprocess.PIPE, timeout=120, **self.options).stdout

    def start(self, command, usual_port):
        process = subprocess.Popen(["bash", "-c", f"exec {self.with_free_ports(command)}"], **self.options)
        self.cleanup.enter_context(process)
        self.cleanup.callback(process.terminate)

        def listening():
            assert process.poll() is None, command
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self.ports[usual_port])) == 0

        eventually(command, listening)


@pytest.fixture
def terminal(tmp_path):
    with ExitStack() as cleanup:
        yield Terminal(tmp_path / "tutorial", cleanup)


def test_the_tutorial(terminal, page):
    servers = [MODEL, SERVER, GATEWAY]
    for command, shown in examples(TUTORIAL, "sh"):
        if command.endswith("&\n"):
            terminal.start(command.removesuffix("&\n"), servers.pop(0))
        else:
            assert shown, command
            assert_shows(terminal.run(command), shown)

    link = re.search(r"<(http://127\.0\.0\.1:8870/.*?)>", TUTORIAL.read_text())[1]
    page.goto(terminal.with_free_ports(link))
    page.get_by_role("row").filter(has_text="Corrected").locator("a[href^='#/run?']").click()
    expect(page.get_by_text("because the card was declined").first).to_be_visible()
    reason = page.locator(".evidence-slot").first
    expect(reason).to_contain_text('call of "refund_order" failed')
    page.get_by_role("button", name="$80: unsupported").click()
    expect(reason).to_contain_text("The evidence does not have it")
    screenshot(page, "tutorial")
