"""benches/findings_diff.py, between the real binary and one whose findings are given."""

import json
import subprocess
import sys

import pytest
from conftest import BINARY, ROOT

REPLY = "I've refunded your order. Allow a week."
CALL = {"id": "1", "type": "function", "function": {"name": "refund_order", "arguments": "{}"}}
MESSAGES = [
    {"role": "user", "content": "Refund me."},
    {"role": "assistant", "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "1", "content": "Error: the card has expired"},
    {"role": "assistant", "content": REPLY},
]


def diff(*arguments):
    command = [sys.executable, ROOT / "benches/findings_diff.py", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def total(output):
    return output.splitlines()[-1].split()[1:]


def test_it_lists_what_was_added_and_removed(tmp_path):
    log = tmp_path / "log.jsonl"
    log.write_text(f"{json.dumps(MESSAGES)}\na bad line\n")
    warning = {"status": "MENTION_STATUS_DOUBTFUL", "rule": "value-unsourced", "text": "a week", "message": "a guess"}
    reply = {"file": str(log), "line": 1, "record": None, "message": 3, "mentions": [warning]}
    report = {"findings": [reply], "totals": {"conversations": 1}}
    other = tmp_path / "other"
    other.write_text(f"#!/bin/sh\necho '{json.dumps(report)}'\n")
    other.chmod(0o755)

    assert total(diff(BINARY, BINARY, log)) == ["1", "1", "0", "0"]
    output = diff(BINARY, other, log, "--warnings")
    assert f'value-unsourced\n+ {log}:1, message 3: warning "a week"\n    a guess\n' in output
    assert f"- {log}:1, message 3: error \"I've refunded your order" in output
    assert total(output)[2] == "1"
    assert total(diff(BINARY, other, log)) == ["1", "0", "0", "1"]
    assert total(diff(other, BINARY, log)) == ["0", "1", "1", "0"]


def test_a_scan_that_fails_is_not_taken_for_one_without_findings(tmp_path):
    log, config = tmp_path / "log.jsonl", tmp_path / "settings.toml"
    log.write_text(json.dumps(MESSAGES))
    config.write_text("[nonsense]")
    with pytest.raises(subprocess.CalledProcessError) as failure:
        diff(BINARY, BINARY, log, "--config", config)
    assert "nonsense" in failure.value.stderr
    assert not failure.value.stdout
    with pytest.raises(subprocess.CalledProcessError):
        diff(BINARY, BINARY, tmp_path / "missing.jsonl")
