"""The page, driven in headless Chromium. The other files check its figures without a browser."""

import copy
import json
import shutil
import threading
import zipfile
from pathlib import Path

import gradio as gr
import pandas as pd
import pytest
import requests
from app_pages import FORMATS, tiny
from playwright.sync_api import expect, sync_playwright

from conceptlayers import ConceptModel, Tagger
from conceptlayers.app import page as pages
from conceptlayers.app.example import REVIEW
from conceptlayers.app.reports import MAX_BYTES
from conceptlayers.app.revisions import Revisions
from conceptlayers.app.writing import NEW_TOKENS, OPTIONS
from conceptlayers.cli import main

LAPTOP = {"width": 1280, "height": 800}
PHONE = {"width": 360, "height": 640}
USE_PAGE = Path(__file__).with_name("use_page.js").read_text("utf-8")
PATIENCE = 90_000  # milliseconds, for a machine that is busy with other work
PARKING = "The food was great, but parking was a nightmare."
MARKED = "<b>The prices</b> are far too high.<br />It&#39;s {{sad}} ${1}."
WRITTEN = "<b>The prices</b> are far too high. It's {{sad}} ${1}."
OPPOSED = [
    f"The view was {view}. The prices are {price}."
    for view, prices in [("lovely", "absurd terrible awful"), ("poor", "fair great excellent")]
    for price in prices.split()
]

pytestmark = [pytest.mark.full, pytest.mark.filterwarnings("ignore::DeprecationWarning:gradio")]


class Visitor:
    """One tab of the browser, which may reach nothing but its server."""

    def __init__(self, browser, address, size, edits):
        self.tab = browser.new_context(viewport=size).new_page()
        self.tab.set_default_timeout(PATIENCE)
        self.faults = []
        self.tab.route(lambda url: not url.startswith(address), self._refuse)
        self.tab.on("pageerror", lambda error: self.faults.append(error))
        self.tab.goto(address)
        self.box = self.tab.get_by_role("textbox").first
        self.explanation = self.tab.locator("#explanation")
        self.effect = self.tab.locator("#effect")
        expect((self.effect if edits else self.explanation).locator("h3")).to_be_visible()

    def _refuse(self, route):
        self.faults.append(route.request.url)
        route.abort()

    def submit(self, text):
        self.box.fill(text)
        self.box.press("Enter")

    def add(self, name, examples=""):
        self.tab.get_by_label("New concept").fill(name)
        self.tab.get_by_label("Examples").fill(examples)
        self.tab.keyboard.press("Enter")

    def slider(self, name):
        return self.tab.get_by_role("slider", name=name, exact=True)

    def pick(self, label, name):
        self.tab.get_by_label(label).click()
        self.tab.get_by_role("option", name=name, exact=True).click()
        self.tab.keyboard.press("Escape")

    def press(self, name):
        self.tab.get_by_role("button", name=name, exact=True).last.click()

    def open(self, name):
        self.tab.get_by_role("tab", name=name).click()

    def use_page(self, panel):
        """Use a panel's page of themes in its frame and as it is saved, and return its HTML."""
        with self.tab.expect_download() as download:
            self.tab.locator(panel).get_by_role("link", name="Save this page").click()
        file = download.value.path()
        file = file.rename(file.with_suffix(".html"))
        saved = self.tab.context.new_page()
        saved.on("pageerror", lambda error: self.faults.append(error))
        saved.goto(file.as_uri())
        framed = self.tab.frame_locator(f"{panel} iframe")
        for tab, page in [(saved, saved), (self.tab, framed)]:
            tab.bring_to_front()
            for size in (LAPTOP, PHONE):
                tab.set_viewport_size(size)
                page.locator("#themes tbody .name", has_text="price").click()
                expect(page.locator("dialog")).to_contain_text(WRITTEN)
                with tab.expect_download() as download:
                    page.get_by_role("button", name="Save as CSV").click()
                assert "<b>The prices</b>" in download.value.path().read_text("utf-8")
                page.get_by_role("button", name="Close").click()
                expect(page.locator("dialog")).to_be_hidden()
                assert page.locator("body").evaluate(USE_PAGE) == []
        saved.close()
        return file.read_text("utf-8")

    def fits(self):
        """Whether no panel is wider than the window, or hides a part of itself."""
        return self.tab.evaluate(
            "[...document.querySelectorAll('html, .block.result')].every(e =>"
            " e.scrollWidth <= e.clientWidth && e.getBoundingClientRect().right <= innerWidth"
            " && (e.tagName == 'HTML' || e.scrollHeight <= e.clientHeight + 8))"
        )


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=flags)
        yield launched
        launched.close()


@pytest.fixture
def visit(browser, capfd):
    """Open a server's page. No visit may leave localhost, or end in an error on either side."""
    visitors = []

    def opened(server, size=LAPTOP, edits=True):
        assert server.local_url.startswith("http://127.0.0.1:")
        visitors.append(Visitor(browser, server.local_url, size, edits))
        return visitors[-1]

    yield opened
    for visitor in visitors:
        visitor.tab.context.close()
        assert visitor.faults == []
    assert "Traceback" not in capfd.readouterr().err


@pytest.fixture
def serve():
    servers = []

    def started(model, texts=None, port=None):
        servers.append(pages.start(model, texts, port=port))
        return servers[-1]

    yield started
    for server in servers:
        server.close()


@pytest.fixture(scope="module")
def example(browser, sentences, tmp_path_factory):
    """`conceptlayers app` on its built-in model, run until it would wait. Most tests share it."""
    reviews = tmp_path_factory.mktemp("app") / "reviews.txt"
    reviews.write_text("\n".join([MARKED, *OPPOSED, *sentences[::8]]))
    start, started = pages.start, []

    def noting(model, texts, *others):
        started.append(start(model, texts, *others))
        started[0].model, started[0].texts = model, texts
        return gr.Blocks()  # This isn't running, so the command returns.

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRADIO_SERVER_NAME", "localhost")
        patch.setattr(pages, "start", noting)
        options = ["--texts", reviews, "--masked-lm", FORMATS / "1-masked_lm/model"]
        assert main(["app", *map(str, options), "--device", "cpu"]) == 0
    yield started[0]
    started[0].close()


def test_the_built_in_classifier_opens_on_an_edit_that_flips_it(example, visit, monkeypatch):
    visitor = visit(example)
    tab = visitor.tab
    expect(visitor.effect).to_contain_text("NEGATIVE → POSITIVE")
    struck = visitor.explanation.locator("s")
    expect(struck).to_have_text("the prices are far too high")
    expect(visitor.explanation.locator("tr", has_text="price")).to_contain_text("NEGATIVE")
    expect(visitor.explanation.locator("tr", has_text="food")).to_contain_text("POSITIVE")
    width = visitor.explanation.bounding_box()["width"]

    visitor.submit("Good soup, but the prices are absurd.")
    expect(visitor.effect).to_contain_text("Nothing is edited")
    expect(visitor.slider("price")).to_have_value("1")
    visitor.submit(REVIEW)
    expect(visitor.slider("price")).to_have_value("0")
    visitor.press("Reset the sliders")
    expect(struck).to_have_count(0)
    visitor.slider("price").press("End")
    expect(visitor.effect).to_contain_text("3 stresses")
    expect(tab.locator("#sliders output").first).to_have_text("3")
    expect(tab.locator("input[type=number]")).to_have_count(0)  # One could go past its slider.

    for text, message in [("", "has no words"), ("Отличная еда", "can't read this text")]:
        visitor.submit(text)
        expect(visitor.explanation).to_contain_text(message)
        expect(tab.locator("#workbench table")).to_have_count(0)
        assert visitor.explanation.bounding_box()["width"] == width

    # The model is held up, so that the sign of work can be seen on any machine.
    explain, go_on = example.model.explain, threading.Event()
    monkeypatch.setattr(
        type(example.model), "explain", lambda _, *given: go_on.wait(200) and explain(*given)
    )
    visitor.submit("The prices are far too high. " * 475)
    busy = visitor.explanation.locator(".pending")
    sign = busy.evaluate("panel => getComputedStyle(panel, '::before').content")
    go_on.set()
    assert sign == '"Working…"'
    expect(visitor.explanation).to_contain_text("and 474 more")
    expect(busy).to_have_count(0)
    expect(visitor.effect.locator("td").first).to_be_in_viewport()


def test_a_visitor_adds_and_teaches_alone(example, visit):
    visitor = visit(example)
    tab = visitor.tab
    visitor.slider("food").fill("2")
    visitor.box.fill(PARKING)
    visitor.add("price")
    expect(tab.locator("#added")).to_contain_text("correct that concept in the tab “Teach”")
    expect(tab.get_by_label("New concept")).to_have_value("price")
    visitor.add("parking")
    visitor.slider("parking").fill("0")
    expect(visitor.effect.locator("s")).to_have_text("parking was a nightmare")
    expect(visitor.effect).to_contain_text("2 stresses “The food was great”")
    expect(visitor.slider("food")).to_have_value("2")

    visitor.open("Teach")
    tick = tab.get_by_role("radiogroup", name="The food was great").get_by_label("yes")
    visitor.pick("The concept to correct", "food")
    expect(tab.locator("#questions h3")).to_contain_text("food")
    tick.check()
    visitor.pick("The concept to correct", "service")
    expect(tab.locator("#questions h3")).to_contain_text("service")
    expect(tab.get_by_role("radiogroup")).to_have_count(7)
    visitor.press("Teach")
    expect(tab.locator("#refusal")).to_contain_text("Answer yes or no")
    tab.get_by_role("radiogroup", name="parking was a nightmare").get_by_label("yes").check()
    tab.get_by_role("radiogroup", name="The food was great").get_by_label("no").check()
    tab.get_by_role("button", name="Teach", exact=True).last.dblclick()
    judged = tab.locator("#progress tr", has_text="parking was").locator("td")
    expect(judged).to_have_text(["parking was a nightmare", "yes", "no", "yes"])
    expect(tab.get_by_role("radiogroup")).to_have_count(5)
    visitor.press("Teach")
    expect(tab.locator("#refusal")).to_contain_text("have been taught")
    expect(tab.locator("#refusal .problem")).to_have_count(0)
    kept = tab.evaluate(
        "Object.entries(sessionStorage).find(([key]) => key.startsWith('conceptlayers'))[1]"
    )
    assert len(Revisions.from_json(json.loads(kept)[0]).lessons) == 1

    other = visit(example, PHONE)
    other.submit(PARKING)
    expect(other.explanation).to_contain_text(PARKING)
    names = other.explanation.locator("td mark").all_text_contents()
    assert {*names} == {*example.model.mentions(PARKING).concept}
    assert not {"parking", "service"} & {*names}

    visitor.open("Edit")
    expect(visitor.slider("service")).to_be_visible()
    visitor.open("Teach")
    tab.once("dialog", lambda question: question.dismiss())
    visitor.press("Forget my changes to this concept")
    visitor.pick("The concept to correct", "food")
    expect(tab.locator("#questions h3")).to_contain_text("food")
    expect(tick).to_be_checked()
    expect(tab.locator("#revisions")).to_contain_text("service (2 answers)")
    visitor.pick("The concept to correct", "service")
    expect(judged).to_have_count(4)
    tab.once("dialog", lambda question: question.accept())
    visitor.press("Forget my changes to this concept")
    expect(tab.locator("#progress")).to_contain_text("Nothing yet")
    expect(tab.locator("#revisions")).to_contain_text("Added: parking")


def test_a_visitor_checks_a_concept_until_it_is_taught(example, visit):
    visitor = visit(example, PHONE)
    tab = visitor.tab
    sampling = example.model.sampling("price", example.texts)
    answers = {row: "price" in example.texts[row] for row in sampling.drawn(13)}
    questions, figures = tab.locator("#sample").get_by_role("radiogroup"), tab.locator("#figures")
    visitor.open("Check")
    for start in (0, 10):  # The second round is left unfinished.
        texts = [example.texts[row] for row in sampling.drawn(start + 10)[start:]]
        expect(questions.locator("span")).to_have_text(
            [WRITTEN if t == MARKED else t for t in texts]
        )
        expect(questions.locator(":checked")).to_have_count(0)
        given = dict([*answers.items()][: start + 10])
        for place, is_yes in enumerate([*given.values()][start:]):
            questions.nth(place).get_by_label("yes" if is_yes else "no").check()
        visitor.press("Count my answers")
        expected = map(sampling.check(given).figure, ["share", "precision", "recall"])
        expect(figures.locator(".number")).to_have_text([*expected])
        expect(figures).to_be_in_viewport()
    assert visitor.fits()

    tab.reload()
    expect(visitor.effect.locator("h3")).to_be_visible()
    visitor.open("Check")
    expect(figures).to_contain_text("By 13 answers")
    visitor.open("Teach")
    tab.get_by_role("radiogroup", name="The pasta was lovely").get_by_label("no").check()
    visitor.press("Teach")
    expect(tab.locator("#revisions")).to_contain_text("price (1 answer)")
    visitor.open("Check")
    expect(figures).to_contain_text("leaves out 13 of your answers")
    expect(figures.locator("table")).to_have_count(0)


def test_a_phone_shows_a_slider_with_its_result_and_fills_a_mask(example, visit):
    visitor = visit(example, PHONE)
    tab = visitor.tab
    address = "https://example.org/" + "menu" * 40
    visitor.submit(f"{REVIEW} See {address}")
    expect(visitor.explanation).to_contain_text(address)
    slider = visitor.slider("food")
    slider.evaluate("slider => slider.scrollIntoView({block: 'start'})")
    slider.click(position={"x": 2, "y": 5})  # A click fails on what is covered.
    expect(visitor.effect).to_contain_text("food × 0")  # noqa: RUF001
    expect(slider).to_be_in_viewport()
    expect(visitor.effect.locator("td").last).to_be_in_viewport()
    assert visitor.fits()

    visitor.open("Fill a mask")
    tree = tab.locator("#dendrogram img")
    expect(tree).to_be_visible()
    table = tab.locator("#completions").bounding_box()
    assert tree.bounding_box()["width"] > 300
    assert tree.bounding_box()["y"] >= table["y"] + table["height"]
    assert visitor.fits()
    words = tab.locator("#completions td:nth-child(3)", has_text=",")
    expect(words.first).to_be_visible()
    visitor.slider("The cut").fill("0")
    expect(words).to_have_count(0)
    tab.get_by_role("textbox", name="Masked sentence").fill("No gap.")
    tab.keyboard.press("Enter")
    expect(tab.locator("#completions")).to_contain_text("The sentence has no mask")
    expect(tree).to_have_count(0)


def test_the_audit_and_an_uploaded_file_get_the_librarys_page(example, visit, sentences, tmp_path):
    visitor = visit(example, PHONE)
    tab = visitor.tab
    visitor.add("dessert", "cake")
    expect(tab.locator("#added")).to_contain_text("is ready")
    for box in ("New concept", "Examples"):
        expect(tab.get_by_label(box)).to_be_empty()
    model = copy.copy(example.model).add({"dessert": ["cake"]})

    visitor.open("Audit")
    assert visitor.use_page("#audit") == model.audit(example.texts).to_html()
    audit = tab.frame_locator("#audit iframe")
    expect(audit.locator("#both-ways")).to_contain_text("price")
    assert {*audit.locator("#themes .under").all_text_contents()} == {"POSITIVE"}

    visitor.open("Themes")
    found = tab.locator("#themes .found")
    large = tmp_path / "large.txt"
    large.write_bytes(b"a" * (MAX_BYTES + 1))
    tab.get_by_label("A file").set_input_files(large)
    expect(found).to_contain_text("takes at most 20 MB")
    texts = [MARKED, *sentences[:14], *["The waiter was rude to us."] * 15]
    towns = ["<i>Ayr</i>"] * 15 + ["Ely town"] * 15
    table = pd.DataFrame({"<b>review</b>": texts, "town": towns})
    table.assign(stars=5).to_csv(tmp_path / "reviews.csv", index=False)
    tab.get_by_label("A file").set_input_files(tmp_path / "reviews.csv")
    tab.get_by_label("The texts' column").select_option(label="stars")
    visitor.press("Show the themes")
    expect(found).to_contain_text("There are no words in the column “stars”")
    tab.get_by_label("The texts' column").select_option(label="<b>review</b>")
    tab.get_by_label("Compare by").select_option(label="town")
    tab.locator("select[name=concepts]").select_option("model")
    visitor.press("Show the themes")
    assert visitor.use_page("#themes") == model.themes(texts, table["town"]).to_html()
    themes = tab.frame_locator("#themes iframe")
    expect(themes.locator(".headlines").first).to_contain_text("The waiter was rude")
    expect(themes.locator(".differences").first).to_contain_text("for town <i>Ayr</i>")
    expect(themes.locator(".differences").first).to_contain_text("for Ely town")
    assert visitor.fits()

    for by, is_outdated in [("nothing", True), ("town", False)]:
        tab.get_by_label("Compare by").select_option(label=by)
        expect(tab.get_by_text("out of date")).to_be_visible(visible=is_outdated)
        expect(found.get_by_text("Save this page")).to_be_visible(visible=not is_outdated)
    visitor.open("Edit")
    visitor.add("wine")
    expect(tab.locator("#added")).to_contain_text("“wine” is ready")
    visitor.open("Themes")
    expect(tab.get_by_text("out of date")).to_be_visible()


def test_the_plots_of_drivers_errors_trends_and_checks_fit_too(example, browser):
    texts = [*["Lovely pasta, but absurd prices."] * 12, *["The waiter was kind."] * 12]
    model = example.model
    sampling = model.sampling("price", texts)
    check = sampling.check({row: row < 12 for row in sampling.drawn(10)})
    months = sorted(["2024-01-01", "2024-02-01", "2024-03-01"] * 8)
    shown = {
        "#drivers, #errors": model.audit(texts, ["positive"] * 24),
        "svg, .interval": model.themes(texts, months, sentiment=False, checks=[check]),
    }
    tab = browser.new_page()
    for parts, result in shown.items():
        for size in (LAPTOP, PHONE):
            tab.set_viewport_size(size)
            tab.goto("about:blank")
            tab.set_content(result.to_html())
            assert all(tab.locator(part).count() for part in parts.split(", "))
            assert tab.locator("body").evaluate(USE_PAGE) == []
    tab.close()


def test_nothing_is_lost_when_a_slider_moves_during_a_restart(example, serve, visit):
    server = serve(example.model)
    visitor = visit(server)
    text = "The <b>pasta</b> was {{lovely}} ${1}, but the wine was sour."
    name = '<i>"drinks"</i>'
    visitor.box.fill(text)
    visitor.add(name, "the wine, sour wine")
    expect(visitor.explanation).to_contain_text(text)
    visitor.pick("Steer by any concept", "service")
    visitor.slider("Steer by service").fill("2")
    expect(visitor.effect).to_contain_text("Steered towards service")

    port = server.server_port
    server.close()
    visitor.slider(name).fill("0")
    expect(visitor.tab.get_by_text("Connection to the server was lost")).to_be_visible()
    with visitor.tab.expect_event("load"):  # Gradio loads the page again.
        serve(example.model, port=port)
    expect(visitor.effect).to_contain_text(f"{name} × 0 removes the wine")  # noqa: RUF001
    expect(visitor.effect).to_contain_text("Steered towards service by 2")
    expect(visitor.box).to_have_value(text)
    expect(visitor.slider(name)).to_have_value("0")
    assert name not in example.model.concepts


def test_a_decoder_steers_the_prompt_in_the_box_and_is_downloaded(serve, visit, tmp_path):
    model = tiny("2-decoder")
    visitor = visit(serve(model), PHONE)
    heading = visitor.effect.locator("[aria-busy=false] .edited h4")
    expect(heading).to_have_text("price +1")
    visitor.box.fill("The food was")
    visitor.slider("Steer by service").fill("-2")
    expect(heading).to_have_text("service -2")
    visitor.slider("Steer by price").fill("1")
    expect(heading).to_have_text("price +1, service -2")
    written = [
        model.generate("The food was", steer=steer, max_new_tokens=NEW_TOKENS, **OPTIONS)[0]
        for steer in ({}, {"price": 1, "service": -2})
    ]
    assert written[0] != written[1]
    assert visitor.effect.locator(".written").all_text_contents() == written
    expect(visitor.effect.locator(".written").first).to_have_css("white-space", "pre-wrap")
    assert visitor.fits()

    visitor.add("tennis")
    visitor.slider("Steer by tennis").fill("1")
    expect(heading).to_have_text("price +1, service -2, tennis +1")
    visitor.submit("The prices are far too high. We had lunch")
    visitor.tab.get_by_label("Leave out price").check()
    expect(heading).to_contain_text("without price")

    visitor.open("Teach")
    visitor.tab.get_by_role("radiogroup", name="We had lunch").get_by_label("yes").check()
    visitor.press("Teach")
    expect(visitor.tab.locator("#revisions")).to_contain_text("price (1 answer)")
    assert visitor.fits()
    with visitor.tab.expect_download() as download:
        visitor.press("Download the model")
    zipfile.ZipFile(download.value.path()).extractall(tmp_path)
    taken = ConceptModel.from_pretrained(tmp_path / "model", device="cpu")
    expected = model.add(["tennis"]).teach("price", "We had lunch").mentions([REVIEW, "Tennis"])
    pd.testing.assert_frame_equal(taken.mentions([REVIEW, "Tennis"]), expected, rtol=1e-7)


def test_a_taggers_folder_is_explained_taught_and_downloaded(
    example, serve, visit, sentences, tmp_path, monkeypatch
):
    example.model.tagger.save_pretrained(tmp_path / "out")
    started = []
    with monkeypatch.context() as patch:
        patch.setattr(pages, "start", lambda model, *_: started.append(model) or gr.Blocks())
        assert main(["app", str(tmp_path / "out"), "--device", "cpu"]) == 0
    (tagger,) = started
    visitor = visit(serve(tagger, sentences[:20]), PHONE, edits=False)
    tab = visitor.tab
    expect(tab.get_by_role("tab")).to_have_text(["Explain", "Teach", "Check", "Themes"])
    expect(visitor.explanation.locator("tr", has_text="price")).to_contain_text("far too high")
    visitor.box.fill(PARKING)
    visitor.add("parking")
    expect(visitor.explanation.locator("td mark", has_text="parking")).to_be_visible()
    expect(tab.get_by_role("slider")).to_have_count(0)
    expect(tab.locator("#picking")).to_be_hidden()
    assert visitor.fits()

    visitor.open("Teach")
    visitor.pick("The concept to correct", "service")
    expect(tab.locator("#questions h3")).to_contain_text("service")
    tab.get_by_role("radiogroup", name="parking was a nightmare").get_by_label("yes").check()
    visitor.press("Teach")
    expect(tab.locator("#revisions")).to_contain_text("service (1 answer)")
    expect(tab.locator("#revisions")).to_contain_text("Tagger.from_pretrained")
    with tab.expect_download() as download:
        visitor.press("Download the model")
    zipfile.ZipFile(download.value.path()).extractall(tmp_path)
    expected = copy.copy(tagger).add(["parking"]).teach("service", "parking was a nightmare")
    taken = Tagger.from_pretrained(tmp_path / "model")
    pd.testing.assert_frame_equal(taken.mentions(PARKING), expected.mentions(PARKING))

    visitor.open("Themes")
    (tmp_path / "reviews.txt").write_text("\n".join(sentences[:20]))
    tab.get_by_label("A file").set_input_files(tmp_path / "reviews.txt")
    tab.locator("select[name=concepts]").select_option("model")
    visitor.press("Show the themes")
    expect(tab.frame_locator("#themes iframe").locator("body")).to_contain_text("in 20 texts")


def test_two_layers_of_a_bottleneck_and_a_masked_lm_that_is_missing(
    serve, visit, sentences, monkeypatch, tmp_path
):
    monkeypatch.setattr("conceptlayers.app.masks.DEFAULT_MASKED_LM", str(tmp_path))
    model = tiny("1-double")
    text = "We needed our phone lights to read the menu."
    edited = [model.encode(text, attenuate={"music": 0}, cut=cut) for cut in (1, 2)]
    assert [(each == model.encode(text)).all() for each in edited] == [False, True]
    visitor = visit(serve(model, sentences[:6]), PHONE)
    expect(visitor.tab.get_by_text("A bottleneck's concepts are fixed")).to_be_visible()
    visitor.press("Reset the sliders")
    visitor.submit(text)
    visitor.pick("Any other concept", "music")
    expect(visitor.slider("music")).to_be_disabled()
    visitor.tab.get_by_label("after block 1").check()
    visitor.slider("music").fill("0")
    cosines = model.similarity(edited[0], model.encode(sentences[:6]))[0].sort(descending=True)
    expect(visitor.effect.locator("td.now")).to_have_text([f"{c:.3f}" for c in cosines.values])
    expect(visitor.effect).to_contain_text("removes")
    assert visitor.fits()

    visitor.open("Fill a mask")
    expect(visitor.tab.locator("#completions")).to_contain_text("--masked-lm")


def test_the_server_answers_only_to_its_own_name_and_has_no_api(example):
    address = example.local_url
    assert requests.get(address, headers={"Host": "example.org"}).status_code == 400
    assert requests.get(f"{address}gradio_api/info").json()["named_endpoints"] == {}
    own = {"X-Conceptlayers": "page"}
    for route, form, headers, cause in [
        ("download", {"revisions": "[[], []]"}, {}, "Only the page itself"),
        ("download", {"revisions": "[[[1]], []]"}, own, "be read"),
        ("themes", {"column": "text"}, own, "Choose a file"),
    ]:
        refusal = requests.post(address + route, form, headers=headers)
        assert (refusal.status_code, cause in refusal.text) == (400, True)
