"""The app, as a user starts it, in Chromium."""

import http.client
import os
import shutil
import signal
import subprocess
import sys
import zipfile
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from coalescent.app.analyses import ANALYSES
from oracles.examples import TWO, dated_fasta

NAME = "<img src=x onerror=alert(1)>$x$.fasta"
FASTA = ">=1+1\nACGT\n><script>alert(1)</script>\nACGA\n>$x$\nTCGA\n"
RESET = """() => {
  $('.control input[type=text]').val('').trigger('change');
  $('.control input[type=checkbox]').prop('checked', false).trigger('change');
  $('.control select').val('').trigger('change');
  $('#num_threads').val('1').trigger('change');
}"""
WATCH = """() => {
  window.arrivals = [];
  new MutationObserver(() => arrivals.push({running: !document.querySelector('#report')}))
    .observe(document.querySelector('#sections'), {childList: true});
}"""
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
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=folder) as server:
        yield server.stdout.readline().split()[0]
        server.send_signal(signal.SIGINT)


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(scope="module")
def tab(browser, address):
    """One session serves all tests, since each new one starts a process."""
    with browser.new_page(viewport={"width": 1300, "height": 900}) as page:
        faults = []
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(address)
        expect(page.locator("#status")).to_contain_text("press Run")
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        yield page
        assert not faults


@pytest.fixture
def page(tab):
    tab.evaluate(RESET)
    tab.get_by_label("Bundled").check()
    tab.select_option("#bundled", "wakeley-2009")
    yield tab
    expect(tab.locator(".shiny-output-error")).to_have_count(0)


def choose(page, **values):
    for name, value in values.items():
        field = page.locator(f"#{name}")
        if value is True:
            field.check()
        elif field.evaluate("field => field.tagName") == "SELECT":
            field.select_option(value)
        else:
            field.fill(str(value))
            field.blur()


def run(page, wanted, button="#run", **values):
    """Waits for the end of the run, which is a problem if the status has what is wanted."""
    choose(page, **values)
    page.evaluate("document.querySelectorAll('#status > *, #sections > *').forEach(each => each.remove())")
    page.click(button)
    expect(page.locator("#status .alert, #report")).to_be_visible()
    expect(page.locator("#main")).to_contain_text(wanted)


def use(page, *names):
    page.get_by_label("Your files").check()
    page.select_option("#files", list(names))


def sections(page):
    return page.locator("#sections section").evaluate_all("all => all.map(each => each.dataset.name)")


def test_the_report_comes_section_by_section_with_figures_first(page):
    choose(page, analysis="report", inheritance="mitochondrial", bundled="griffiths-tavare-1994")
    choose(page, mutation_rate="1e-4", generation_time=20, draws=1000, random_seed=1)
    page.evaluate(WATCH)
    run(page, "That is an effective size of")
    assert page.evaluate("arrivals.length") > 2
    assert page.evaluate("arrivals[0].running")
    assert sections(page)[:-1] == [
        "data",
        "diversity",
        "neutrality",
        "network",
        "theta",
        "growth",
        "skyline",
        "tmrca",
        "migration",
    ]
    expect(page.locator("[data-name=tmrca] .finding")).to_contain_text("years ago")
    expect(page.locator("[data-name=theta] figure").first.locator("img")).to_be_visible()
    assert page.locator("#sections img").evaluate_all("all => all.every(each => each.naturalWidth > 300)")
    with page.expect_download() as download:
        page.click("#report")
    text = download.value.path().read_text(encoding="utf-8")
    assert "coalescent report griffiths-tavare-1994 --inheritance=mitochondrial" in text
    with page.expect_download() as download:
        page.click("#archive")
    names = zipfile.ZipFile(download.value.path()).namelist()
    assert sum(name.endswith(".svg") for name in names) == text.count("<img")


# Each analysis that has no test of its own: what to choose, and what it then says.
OTHERS = {
    "check": ({}, "The data fit the infinite-sites model"),
    "describe": ({}, "Two sequences differ"),
    "network": ({}, "The network joins 4 haplotypes"),
    "mle": ({"model": "infinite-alleles"}, "Ewens"),
    "posterior": ({"prior": "uniform(1, 19)"}, "under the prior uniform(1, 19)"),
    "skyline": ({"draws": 300}, "mutations per locus ago"),
    "ancestry": ({"mutation_rate": 1e-4, "mutation_rate_sd": 1e-5, "draws": 2000}, "years ago"),
    "likelihood": ({"theta": 1, "method": "exact"}, "the log-likelihood -"),
    "count": ({}, "13 configurations"),
    "benchmark": ({"sizes": 5, "data_sets": 1, "draws": 200, "seconds": 0.01}, "raced at 3 settings"),
    "abc": ({"study": "tutorial"}, "Under the model B"),
}


@pytest.mark.parametrize("analysis", OTHERS)
def test_each_analysis(page, analysis):
    values, wanted = OTHERS[analysis]
    run(page, wanted, analysis=analysis, **values)
    expect(page.locator("#sections img").first).to_be_visible()


def test_every_analysis_is_tested():
    assert {*OTHERS, "report", "race", "tree", "migration"} == set(ANALYSES)


def test_populations_that_differ_are_a_choice(page, folder):
    (folder / "two.fasta").write_text("".join(f">{name}\n{row}\n" for name, row in TWO.items()))
    places = "".join(f"{name}\t{name[:-2]}\n" for name in TWO).encode()
    page.set_input_files("#upload", {"name": "places.tsv", "mimeType": "text/plain", "buffer": places})
    use(page, "two.fasta")
    run(page, "clearly differ", analysis="mle", population_map="places.tsv (uploaded)")
    expect(page.locator("#choices label")).to_have_text(["By population", "Pool"])
    run(page, "θ ranges from", "#again", offer_by_population=True)
    expect(page.locator("#by_population")).to_be_checked()
    expect(page.locator("[data-name=theta] img")).to_have_count(1)
    expect(page.locator("#choices label")).to_have_count(0)
    run(page, "Gene flow since the split", analysis="migration", split=True, draws=300)


def test_dates_in_names_are_a_choice_within_a_report(page, folder):
    (folder / "dated.fasta").write_text(dated_fasta())
    use(page, "dated.fasta")
    choose(page, analysis="report", draws=300)
    for name in ("describe", "network", "theta", "growth", "skyline"):
        page.locator(f"#skip [value={name}]").check()
    run(page, "Left out. The names seem to end in sampling dates", site_mutation_rate=0.002)
    expect(page.locator("#choices")).to_contain_text("The names seem to end in sampling dates")
    run(page, "Its median date is 19", "#again", offer_dates="names")


def test_a_missing_option_is_asked_for(page):
    run(page, "--inheritance", analysis="mle", mutation_rate=1e-4, generation_time=20)
    run(page, "females", "#again", offer_inheritance="mitochondrial")


def test_a_race_is_live_and_can_be_cancelled(page):
    choose(page, analysis="race", theta=1, seconds=600)
    page.click("#run")
    expect(page.get_by_alt_text("the race so far")).to_be_visible()
    page.click("#cancel")
    expect(page.locator("#status")).to_contain_text("Cancelled")
    run(page, "most effective draws", seconds=0.02)


def test_the_folder_is_watched_and_names_stay_text(page, folder):
    (folder / NAME).write_text(FASTA)
    use(page, NAME)
    assert "link.fasta" not in page.locator("#files option").all_text_contents()
    run(page, "<script>alert(1)</script>", analysis="tree")
    expect(page.locator("[data-name=data]")).to_contain_text(NAME)


def test_the_page_names_no_code_and_no_other_file(page, folder):
    private = str((folder / "link.fasta").resolve())
    marker = folder / "imported"
    (folder / "rule.py").write_text(f"open({str(marker)!r}, 'w')")
    choose(page, analysis="mle")
    for name, value in (
        ("method", "rule:weigh"),
        ("population_map", private),
        ("dates", "../x"),
        ("demography", "link.fasta"),
    ):
        page.evaluate("([name, value]) => Shiny.setInputValue(name, value)", [name, value])
        run(page, "not among the choices")
        page.evaluate("name => Shiny.setInputValue(name, '')", name)
    page.evaluate("path => Shiny.setInputValue('upload', [{name: 'x', datapath: path}])", private)
    run(page, "invalid float", growth="1 --method=rule:weigh")
    assert not marker.exists()
    page.get_by_label("Your files").check()
    page.evaluate("path => Shiny.setInputValue('files', ['link.fasta', 'x (uploaded)', path])", private)
    run(page, "choose a file first")


def test_uploaded_loci_are_chosen_at_once(page):
    files = [{"name": f"{name}.fasta", "mimeType": "text/plain", "buffer": FASTA.encode()} for name in "ab"]
    page.set_input_files("#upload", files)
    expect(page.locator("#files")).to_have_values(["a.fasta (uploaded)", "b.fasta (uploaded)"])
    run(page, "2 loci with up to 3 sequences", analysis="mle")


def test_a_typed_table_shows_its_tree_or_its_fault(page):
    page.get_by_label("Type a table").check()
    expect(page.locator("#preview img")).to_be_visible()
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
