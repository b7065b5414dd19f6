#!/usr/bin/env python3
"""Shows which findings a change adds and removes, by running two builds of `evidenced scan` on the same transcripts."""

import argparse
import json
import subprocess
import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

LEVELS = {"MENTION_STATUS_UNSUPPORTED": "error", "MENTION_STATUS_DOUBTFUL": "warning"}


@dataclass(frozen=True, order=True)
class Finding:
    """Two are equal if they mark the same words at the same level, whatever their rule and wording."""

    file: str
    line: int
    record: int
    """Its index in a list of records, or -1."""
    message: int
    span: tuple[int, int]
    level: str
    text: str
    rule: str = field(compare=False)
    reason: str = field(compare=False)

    def place(self) -> str:
        record = f", record {self.record}" if self.record >= 0 else ""
        return f"{self.file}:{self.line}{record}, message {self.message}"


def read_finding(reply: dict[str, Any], mention: dict[str, Any]) -> Finding:
    span = mention.get("utf8") or {}
    return Finding(
        file=reply["file"],
        line=reply["line"],
        record=-1 if reply["record"] is None else reply["record"],
        message=reply["message"],
        span=(span.get("start", 0), span.get("end", 0)),
        level=LEVELS[mention["status"]],
        text=mention.get("text", ""),
        rule=mention.get("rule") or mention["kind"].removeprefix("MENTION_KIND_"),
        reason=mention.get("message", ""),
    )


def run_scan(binary: str, *arguments: str) -> str:
    try:
        done = subprocess.run([binary, "scan", *arguments], stdout=subprocess.PIPE, encoding="utf-8", check=False)
    except OSError as error:
        sys.exit(f"cannot run {binary}: {error.strerror}")
    # 1 says that a reply was flagged. 2 may only mean a bad line, which the scan names, and which leaves a report.
    if done.returncode not in (0, 1, 2):
        sys.exit(f"{binary} scan ended with the code {done.returncode}")
    return done.stdout


def scan(binary: str, paths: list[str], config: str | None, warnings: bool) -> set[Finding]:
    flags = ["--config", config] if config else []
    # A build from before there were warnings would refuse the flag.
    if warnings and "--explain" in run_scan(binary, "--help"):
        flags.append("--explain")
    try:
        report = json.loads(run_scan(binary, "--json", *flags, "--", *paths))
    except json.JSONDecodeError:
        sys.exit(f"{binary} scan printed no report")
    if not report["totals"]["conversations"]:
        sys.exit(f"{binary} scan read no conversation")
    findings = {
        read_finding(reply, mention)
        for reply in report["findings"]
        for mention in reply["mentions"]
        if mention["status"] in LEVELS
    }
    return {finding for finding in findings if warnings or finding.level == "error"}


def by_rule(findings: Iterable[Finding]) -> Counter[str]:
    return Counter(finding.rule for finding in findings)


def print_changes(added: set[Finding], removed: set[Finding]) -> None:
    changed = added | removed
    for rule in sorted(by_rule(changed)):
        print(rule)
        for finding in sorted(each for each in changed if each.rule == rule):
            sign, text = "+" if finding in added else "-", json.dumps(finding.text, ensure_ascii=False)
            print(f"{sign} {finding.place()}: {finding.level} {text}\n    {finding.reason}")
        print()


def print_counts(columns: dict[str, Counter[str]]) -> None:
    rules = sorted(set().union(*columns.values()))
    rows = [
        ["rule", *columns],
        *([rule, *(str(counts[rule]) for counts in columns.values())] for rule in rules),
        ["total", *(str(counts.total()) for counts in columns.values())],
    ]
    width = max(len(row[0]) for row in rows)
    for name, *cells in rows:
        print(name.ljust(width), *(cell.rjust(8) for cell in cells))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", metavar="OLD_BINARY")
    parser.add_argument("new", metavar="NEW_BINARY")
    parser.add_argument("paths", metavar="PATH", nargs="+", help="a log, or a folder of logs")
    parser.add_argument("--config", metavar="FILE", help="the settings for both builds")
    parser.add_argument("--warnings", action="store_true", help="compare doubtful mentions too")
    args = parser.parse_args()
    old, new = (scan(binary, args.paths, args.config, args.warnings) for binary in (args.old, args.new))
    added, removed = new - old, old - new
    print_changes(added, removed)
    print_counts({"old": by_rule(old), "new": by_rule(new), "added": by_rule(added), "removed": by_rule(removed)})


if __name__ == "__main__":
    main()
