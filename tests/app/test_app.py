"""The app, as a user starts it, in Chromium."""

import http.client
import os
import shutil
import signal
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

NAME = "<img src=x onerror=alert(1)>$x$.fasta"
FASTA = ">=1+1\nACGT\n><script>alert(1)</script>\nACGA\n>$x$\nTCGA\n"
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, elsewhere = (
        tmp_path_factory.mktemp("watched"),
        tmp_path_factory.mktemp("elsewhere") / "private.fasta",
    )
    elsewhere.write_text(FASTA)
    (folder / "link.fasta").symlink_to(elsewhere)
    return folder


@pytest.fixture(scope="module")
def address(folder):
    command = [sys.executable, "-m", "coalescent", "app", folder, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield server.stdout.readline().split()[0]
        server.send_signal(signal.SIGINT)


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser, address):
    with browser.new_page() as page:
        dialogs = []
        page.on("dialog", lambda dialog: (dialogs.append(dialog.message), dialog.dismiss()))
        page.goto(address)
        expect(page.locator("#result")).to_contain_text("press Run")
        yield page
        assert not dialogs


def run(page, analysis, wanted):
    page.select_option("#analysis", analysis)
    page.click("#run")
    expect(page.locator("#result")).to_contain_text(wanted)


def test_estimate_and_download(page):
    run(page, "mle", "θ = 4.8")
    with page.expect_download() as download:
        page.click("#report")
    assert "55 sequences" in download.value.path().read_text(encoding="utf-8")
    page.check("#alleles")
    run(page, "mle", "infinite-alleles model")


def test_other_analyses(page):
    page.select_option("#bundled", "wakeley-2009")
    run(page, "count", "13 configurations")
    run(page, "ancestry", "TMRCA")
    expect(page.locator("#result img")).to_have_count(4)
    run(page, "abc", "Posterior under B")


def test_a_race_is_live_and_can_be_cancelled(page):
    page.select_option("#analysis", "race")
    page.fill("#seconds", "600")
    page.click("#run")
    expect(page.get_by_alt_text("the race so far")).to_be_visible()
    page.click("#cancel")
    expect(page.locator("#result")).to_contain_text("Cancelled")


def test_the_folder_is_watched_and_names_stay_text(page, folder):
    page.get_by_label("From the folder").check()
    (folder / NAME).write_text(FASTA)
    expect(page.locator("#file option")).to_have_text([NAME])
    run(page, "tree", "<script>alert(1)</script>: 1 sequence")
    expect(page.locator("#result h3")).to_have_text(NAME)
    page.evaluate("Shiny.setInputValue('file', 'link.fasta')")
    run(page, "tree", "choose a file first")


def test_upload(page):
    page.get_by_label("Upload").check()
    page.set_input_files(
        "#upload", {"name": "mine.fasta", "mimeType": "text/plain", "buffer": FASTA.encode()}
    )
    expect(page.locator("#upload_progress")).to_contain_text("complete")
    run(page, "mle", "3 sequences of 4 sites")


def test_a_typed_table_shows_its_tree_or_its_fault(page):
    page.get_by_label("Type a table").check()
    expect(page.get_by_alt_text("the table's gene tree")).to_be_visible()
    page.fill("#table", ">a\nAC\n>b\nACG\n")
    expect(page.locator("#preview .alert")).to_be_visible()


def test_only_its_own_page_is_served(address):
    host = urlsplit(address).netloc
    upgrade = {
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": "A" * 22 + "==",
    }

    query = urlsplit(address).query

    def answer(path, token=query, **headers):
        connection = http.client.HTTPConnection(host)
        connection.request("GET", f"{path}?{token}", headers=headers)
        response = connection.getresponse()
        response.close()
        connection.close()
        return response.status, response.getheader("X-Frame-Options")

    assert answer("/") == (200, "DENY")
    for wrong in ("", "token=", "token=%C3%A9", query[:-1]):
        assert answer("/", wrong)[0] == answer("/websocket/", wrong, **upgrade)[0] == 403
    assert answer("/", Host="other.example")[0] == 403
    assert answer("/websocket/", Origin=f"http://{host}", **upgrade)[0] == 101
    assert answer("/websocket/", Origin="http://other.example", **upgrade)[0] == 403
