"""Runs the snippets of the README and the manual as a reader would, and follows their links."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import BINARY, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.fixture
def reader(tmp_path):
    """Runs a program in a copy of the checkout, beside `evidenced demo`. Also gives the lines that the demo offers."""
    shutil.copytree(ROOT / "data", tmp_path / "data")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("EVIDENCED_")}
    environment["PATH"] = f"{Path(BINARY).parent}:{environment['PATH']}"
    with subprocess.Popen([BINARY, "demo", "--listen", "127.0.0.1:0"], stdout=subprocess.PIPE, text=True) as demo:
        lines = (line for line in demo.stdout if "grpcurl" in line)
        offered = [next(lines) for _ in range(3)]
        address = re.search(r"127\.0\.0\.1:\d+", offered[0]).group()

        def run(*command):
            command = [word.replace("127.0.0.1:8870", address) for word in command]
            return subprocess.run(
                command, cwd=tmp_path, env=environment, check=True, stdout=subprocess.PIPE, text=True
            ).stdout

        try:
            yield run, offered
        finally:
            demo.terminate()


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "(?:sh|python)")], ids=lambda page: page.name)
def test_snippets_succeed(reader, page):
    run, _ = reader
    printed = run("bash", "-euo", "pipefail", "-c", "\n".join(blocks(page, "sh")))
    printed += "".join(run(sys.executable, "-c", block) for block in blocks(page, "python"))
    assert printed
    if page.name == "README.md":
        assert printed.index("NOT_OBSERVED") < printed.index('"accepted": true')


def test_the_lines_that_the_demo_offers(reader):
    run, offered = reader
    assert "REFUSAL_REASON_NOT_OBSERVED" in run("bash", "-e", "-c", "".join(offered))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", page.read_text())
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
