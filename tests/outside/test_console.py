"""Walks each page of the console in headless Chromium. Set SCREENSHOTS to a folder to keep pictures of them."""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import urlencode

import pytest
from conftest import KEY, Server
from playwright.sync_api import expect, sync_playwright

MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>'
FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)


@pytest.fixture
def page(browser):
    """Fails its test on a script error or a breach of the content security policy."""
    with browser.new_context() as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on(
            "console",
            lambda line: line.type == "error" and "load resource" not in line.text and faults.append(line.text),
        )
        yield page
        assert faults == []


@pytest.fixture
def server(library):
    with Server(library, "--no-auth") as running:
        yield running


def visit(page, server, name, **parameters):
    page.goto(f"{server.url}/#/{name}?{urlencode(parameters)}")


def publish(server, id, body, **draft):
    server.call("Catalog/PublishDocuments", drafts=[{"id": id, "body": body, **draft}], supersede=True)


def cite(server, run, document, quote, **proposal):
    server.call("Evidence/Read", run_id=run, document_id=document, page_size=10)
    claims = [{"document_id": document, "quote": quote}]
    assert server.call("Evidence/Finalize", run_id=run, outcome="OUTCOME_ANSWERED", claims=claims, **proposal)[
        "accepted"
    ]


@pytest.mark.parametrize(
    ("preset", "verdict", "struck", "added"),
    [
        ("A changed number", "Not in source", ["8"], ["3"]),
        ("A dropped “not”", "Not in source", [], ["not "]),
        ("Curly quotes", "Typography", ["borrower's"], ["borrower\u2019s"]),
        ("A repeated quote", "Ambiguous", [], []),
    ],
)
def test_verify_presets(page, server, preset, verdict, struck, added):
    page.goto(server.url)
    page.get_by_role("link", name=preset).click()
    expect(page.get_by_role("link", name=preset)).to_have_attribute("aria-current", "true")
    expect(page.locator(".badge").first).to_contain_text(verdict)
    assert (page.locator("del").all_text_contents(), page.locator("ins").all_text_contents()) == (struck, added)


def test_highlights_after_emoji_and_in_right_to_left_text_survive_sharing(page, server):
    page.goto(server.url)
    page.get_by_label("Text of source 1").fill("👩‍👩‍👧 📷 due Friday.\nيجب إعادة الكاميرا 📷 يوم الجمعة صباحا")
    page.get_by_label("Answer or quotes").fill('"due Friday" and «يوم الجمعة»')
    page.get_by_role("button", name="Verify").press("Enter")
    expect(page.locator(".source mark")).to_have_text(["due Friday", "يوم الجمعة"])
    shared = page.context.new_page()
    shared.goto(page.url)
    expect(shared.locator(".source mark")).to_have_text(["due Friday", "يوم الجمعة"])


def test_ask_presets_editing_and_download(page, server):
    for preset in ["One of two terms", "A synonym that it misses", "Evidence found", "Only an outdated version"]:
        visit(page, server, "ask", preset=preset)
        expect(page.get_by_role("link", name=preset)).to_have_attribute("aria-current", "true")
        expect(page.locator(".badge")).to_contain_text("Answered" if preset == "Evidence found" else "Declined")
    page.get_by_label("Current").nth(1).check()
    page.get_by_label("Question").press("Enter")
    expect(page.locator(".badge")).to_contain_text("Answered")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download JSON").click()
    assert json.loads(download.value.path().read_text())["citations"][0]["id"] == "insurance-old"


def test_a_new_run_appears_and_its_citation_opens_the_version_that_it_read(page, server):
    visit(page, server, "runs")
    expect(page.get_by_text("No runs yet")).to_be_visible()
    publish(server, "terms", "\ufeff📷 Terms\r\nLoans 📷 are not free.")
    cite(server, "first", "terms", "not free")
    publish(server, "terms", "Loans are free now.")
    page.get_by_role("link", name="first").click()
    headings = ["Cited", "Checked by code", "Judged by the agent", "Effects with receipts", "Unknown"]
    expect(page.locator("h3")).to_have_text(headings)
    page.get_by_role("link", name="terms, line 2").click()
    expect(page.locator(".lines mark")).to_have_text("not free")
    expect(page.locator(".badge")).to_contain_text(["Superseded", "Current", "Superseded"])


def test_the_report_shows_what_was_refused_and_what_failed(page, server):
    run = {"run_id": "troubled"}
    server.call("Run/StartRun", **run, rules={"tools": {"only": ["read", "reserve", "refund"]}})
    server.call("Evidence/Read", **run, document_id="camera")
    server.call("Evidence/Reserve", **run, item_id="camera", quantity=9)
    begun = server.call("Run/BeginAction", **run, tool="refund", idempotency_key="k")
    server.call("Run/EndAction", **run, action_id=begun["action"]["id"], result='{"error": "card expired"}')
    claims = [{"quote": "thirty days"}, {"quote": "three days"}]
    server.call("Evidence/Finalize", **run, outcome="OUTCOME_DONE", actions=[{"tool": "refund"}], claims=claims)
    visit(page, server, "run", id="troubled")
    checked = page.locator("section.card", has_text="Checked by code")
    for words in ["turned down 9", 'failed: "card expired"', "claim 1: NOT_IN_SOURCE", "no action bears that out"]:
        expect(checked).to_contain_text(words)
    checked.get_by_role("link", name="camera, line").click()
    expect(page.locator(".lines mark")).to_have_text("three days")


def test_the_record_shows_prompts_and_what_was_caught_in_a_reply(page, server):
    messages = [{"role": "system", "content": MARKUP}, {"role": "user", "content": f"Where is LN-20417? {MARKUP}"}]
    server.call("Run/StartRun", run_id="chat")
    server.call("Run/AppendMessages", run_id="chat", transcript_json=json.dumps(messages))
    for loan in ["LN-30528", "LN-20417"]:
        server.call("Evidence/Finalize", run_id="chat", outcome="OUTCOME_REPLIED", reply=f"<b>I</b> cannot see {loan}.")
    visit(page, server, "run", id="chat")
    expect(page.locator(".timeline")).to_contain_text(f"The user said “Where is LN-20417? {MARKUP}”")
    expect(page.locator(".timeline mark")).to_have_text("LN-30528")
    expect(page.get_by_text("<b>I</b> cannot see LN-20417.", exact=True)).to_have_count(2)
    expect(page.get_by_text('had the unsupported identifier "LN-30528"')).to_be_visible()


def test_a_long_record_and_its_report_are_shown_in_parts(page, server):
    server.call("Run/StartRun", run_id="long", rules={"max_steps": 200})
    for quantity in range(10, 130):
        server.call("Evidence/Reserve", run_id="long", item_id="camera", quantity=quantity)
    visit(page, server, "run", id="long")
    lines = page.locator("section.card", has_text="Checked by code").locator("li")
    for items, button in [(page.locator(".timeline > li"), "Show later events"), (lines, "Show later lines")]:
        expect(items).to_have_count(100)
        page.get_by_role("button", name=button).click()
        expect(items).to_have_count(120)
        expect(page.get_by_role("button", name=button)).to_have_count(0)


def test_search_read_and_ledger(page, server):
    server.call("Evidence/Reserve", run_id="loan", item_id="camera", quantity=2)
    visit(page, server, "documents")
    page.get_by_label("Search").fill("mirrorless cameras")
    page.get_by_label("Search").press("Enter")
    page.locator("article").get_by_role("link", name="Camera", exact=True).click()
    expect(page.locator(".fact .number")).to_have_text(["2", "3", "4", "5"])
    expect(page.get_by_role("heading", name="1 in stock")).to_be_visible()
    expect(page.get_by_role("row", name="\u22122 1 loan")).to_be_visible()
    visit(page, server, "document", id="drone")
    expect(page.get_by_role("alert")).to_contain_text("There is no document")


def test_markup_in_every_field_stays_text(page, server):
    run = {"run_id": MARKUP}
    publish(server, MARKUP, f"- {MARKUP}", title=MARKUP)
    server.call("Catalog/AdjustStock", item_id=MARKUP, delta=1, idempotency_key=MARKUP)
    server.call("Run/StartRun", **run, rules={"questions": [MARKUP]})
    server.call("Evidence/Search", **run, query=MARKUP)
    server.call("Evidence/Reserve", **run, item_id=MARKUP, quantity=1)
    begun = server.call(
        "Run/BeginAction", **run, tool=MARKUP, arguments_json=json.dumps({MARKUP: MARKUP}), idempotency_key="k"
    )
    server.call("Run/EndAction", **run, action_id=begun["action"]["id"], state="ACTION_STATE_SUCCEEDED", result=MARKUP)
    server.call("Evidence/Finalize", **run, outcome="OUTCOME_ANSWERED", claims=[{"quote": f"no {MARKUP}"}])
    report = {
        "findings": [{"statement": MARKUP, "claims": [1]}],
        "answers": [{"question": 1, "status": 1, "findings": [1]}],
    }
    server.call(
        "Evidence/Finalize",
        **run,
        outcome="OUTCOME_DONE",
        actions=[{"tool": MARKUP}],
        claims=[{"quote": MARKUP}],
        **report,
    )
    sources = [{"id": MARKUP, "text": MARKUP}]
    for name, parameters, last in [
        ("verify", {"content": json.dumps({"sources": sources, "answer": MARKUP, "isList": True})}, ".source mark"),
        ("ask", {"content": json.dumps({"sources": sources, "query": MARKUP})}, "blockquote"),
        ("runs", {}, "td"),
        ("run", {"id": MARKUP}, "main"),
        ("documents", {"query": MARKUP}, "article"),
        ("document", {"id": "@1", "run": MARKUP}, ".lines"),
        ("documents", {}, "td"),
        ("document", {"id": MARKUP}, "td a"),
    ]:
        visit(page, server, name, **parameters)
        expect(page.locator(last).first).to_contain_text(MARKUP)
        assert page.locator("main img, main b").count() == 0
    # A citation is shown as it reads.
    visit(page, server, "run", id=MARKUP)
    expect(page.locator("mark").first).to_have_text("bold")
    assert "unsafe" not in page.request.get(server.url).headers["content-security-policy"]


def test_the_key_is_asked_for_once_and_kept_for_the_tab(page, library):
    with Server(library) as server:
        visit(page, server, "runs")
        for attempt, answer in [("wrong", "did not accept that key"), (KEY, "No runs yet")]:
            page.get_by_label("Key").fill(attempt)
            page.get_by_label("Key").press("Enter")
            expect(page.get_by_text(answer)).to_be_visible()
        page.reload()
        expect(page.get_by_text("No runs yet")).to_be_visible()
        other_tab = page.context.new_page()
        visit(other_tab, server, "runs")
        expect(other_tab.get_by_label("Key")).to_be_visible()
    expect(page.get_by_text("may be out of date")).to_be_visible()


def test_only_a_small_part_of_huge_data_is_laid_out(page, library):
    with Server(library) as server:
        server.call("Run/StartRun", run_id="oldest")
    with closing(sqlite3.connect(library)) as database, database:
        copied = "SELECT group_concat(name) FROM pragma_table_info('runs') WHERE name NOT IN ('number', 'id')"
        (columns,) = database.execute(copied).fetchone()
        database.execute(
            "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000000)"
            f" INSERT INTO runs (id, {columns}) SELECT printf('old-%07d', i), {columns} FROM n, runs"
        )
    huge = "长 📷 words " * (2**24 // 15 - 9) + "the needle"
    with Server(library, "--no-auth") as server:
        publish(server, "huge", huge)
        cite(server, "newest", "huge", "the needle")
        visit(page, server, "runs")
        expect(page.locator("tbody tr")).to_have_count(50)
        page.get_by_role("link", name="newest").click()
        page.get_by_role("link", name="huge, line 1").click()
        expect(page.locator(".lines mark")).to_have_text("the needle")
        assert len(page.locator("main").text_content()) < 20_000

        visit(page, server, "verify")
        paste = """(area, text) => {
            const clipboardData = new DataTransfer();
            clipboardData.setData("text/plain", text);
            area.dispatchEvent(new ClipboardEvent("paste", {clipboardData, cancelable: true}));
        }"""
        page.get_by_label("Text of source 1").fill("")
        page.get_by_label("Text of source 1").evaluate(paste, huge)
        page.get_by_label("Answer or quotes").fill('"the needle"')
        page.get_by_role("button", name="Verify").click()
        expect(page.locator(".source mark")).to_have_text(["the needle"])
        assert len(page.locator("main").text_content()) < 20_000


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (375, "dark")])
def test_no_page_is_wider_than_the_screen(page, server, width, scheme):
    for run, quantity in [("ticket-41", 9), ("01944c5e-7d1a-7c3e-9f10-3b1f6a2d8e55", 1)]:
        server.call("Evidence/Search", run_id=run, query="camera")
        server.call("Evidence/Read", run_id=run, document_id="camera")
        for _ in range(2):
            server.call("Evidence/Finalize", run_id=run, outcome="OUTCOME_RESERVED", item_id="camera", extract=True)
            server.call("Evidence/Reserve", run_id=run, item_id="camera", quantity=quantity)
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme)
    for name, parameters, last in [
        ("verify", {}, ".source"),
        ("ask", {}, ".badge"),
        ("runs", {}, "td"),
        ("run", {"id": run}, ".timeline"),
        ("documents", {}, "td"),
        ("document", {"id": "camera", "start": 120, "end": 136}, "td a"),
    ]:
        visit(page, server, name, **parameters)
        expect(page.locator(last).first).to_be_visible()
        assert page.evaluate("() => document.documentElement.scrollWidth") <= width, name
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=Path(folder) / f"{name}-{width}.png", full_page=True)
