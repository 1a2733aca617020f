"""The page, driven in headless Chromium. test_app_logic.py checks its figures without a browser."""

import shutil

import gradio as gr
import pytest
from gradio_client import Client
from gradio_client.exceptions import AppError
from playwright.sync_api import expect, sync_playwright
from samples import ROOT

from conceptlayers import ConceptModel
from conceptlayers.app import page as pages
from conceptlayers.app.example import REVIEW
from conceptlayers.app.writing import NEW_TOKENS, OPTIONS
from conceptlayers.cli import main

LAPTOP = {"width": 1280, "height": 800}
PHONE = {"width": 360, "height": 640}
PATIENCE = 180_000  # milliseconds, for a machine that is busy with other work
PARKING = "The food was great, but parking was a nightmare."

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:gradio")


def tiny(name):
    return ConceptModel.from_pretrained(ROOT / "tests/formats" / name / "model", device="cpu")


class Visitor:
    """One tab of the browser, which may reach nothing but its server."""

    def __init__(self, browser, address, size):
        self.tab = browser.new_page(viewport=size)
        self.tab.set_default_timeout(PATIENCE)
        self.outside = []
        self.tab.route(lambda url: not url.startswith(address), self._refuse)
        self.tab.goto(address)
        self.explanation = self.tab.locator("#explanation")
        self.effect = self.tab.locator("#effect")
        expect(self.explanation.locator("p").first).to_be_visible()

    def _refuse(self, route):
        self.outside.append(route.request.url)
        route.abort()

    def submit(self, text):
        self.tab.get_by_role("textbox").first.fill(text)
        self.tab.keyboard.press("Enter")

    def slider(self, name):
        return self.tab.get_by_label(f"range slider for {name}", exact=True)

    def pick(self, name):
        self.tab.get_by_label("Any other concept").click()
        self.tab.get_by_role("option", name=name, exact=True).click()

    def open(self, name):
        self.tab.get_by_role("tab", name=name).click()

    def fits(self):
        return self.tab.evaluate(
            "[...document.querySelectorAll('html, .result')].every("
            "e => e.scrollWidth <= e.clientWidth && e.getBoundingClientRect().right <= innerWidth)"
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
    """Open a server's page. No visit may leave localhost, or make the server print a traceback."""
    visitors = []

    def opened(server, size=LAPTOP):
        assert server.local_url.startswith("http://127.0.0.1:")
        visitors.append(Visitor(browser, server.local_url, size))
        return visitors[-1]

    yield opened
    for visitor in visitors:
        visitor.tab.close()
        assert visitor.outside == []
    assert "Traceback" not in capfd.readouterr().err


@pytest.fixture
def serve():
    servers = []

    def started(model, texts=None, port=None):
        servers.append(pages.build(model, texts, None))
        pages.launch(servers[-1], port, wait=False)
        return servers[-1]

    yield started
    for server in servers:
        server.close()


def command(*arguments):
    """Run `conceptlayers app` until it would wait, and return its server."""
    servers = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRADIO_SERVER_NAME", "localhost")
        patch.setattr(gr.Blocks, "block_thread", lambda server: servers.append(server))
        assert main(["app", *map(str, arguments), "--device", "cpu"]) == 0
    return servers[0]


@pytest.fixture(scope="module")
def reviews(sentences, tmp_path_factory):
    path = tmp_path_factory.mktemp("app") / "reviews.txt"
    path.write_text("\n".join(["<b>The prices</b> are far too high.", *sentences[::6]]))
    return path


@pytest.fixture(scope="module")
def example(browser, reviews):
    server = command("--texts", reviews)
    yield server
    server.close()


@pytest.fixture(scope="module")
def bottleneck(saved, reviews):
    server = command(saved, "--texts", reviews)
    yield server
    server.close()


def test_the_built_in_classifier_opens_on_an_edit_that_flips_it(example, visit):
    visitor = visit(example)
    tab = visitor.tab
    expect(visitor.effect).to_contain_text("NEGATIVE → POSITIVE")
    struck = visitor.explanation.locator("s")
    assert "".join(struck.all_text_contents()) == "but the prices are far too high."
    expect(visitor.explanation.locator("tr", has_text="price")).to_contain_text("NEGATIVE")
    expect(visitor.explanation.locator("tr", has_text="food")).to_contain_text("POSITIVE")
    width = visitor.explanation.bounding_box()["width"]

    tab.get_by_label("Reset to default value").first.click()
    expect(struck).to_have_count(0)
    visitor.slider("price").fill("2")
    expect(visitor.effect).to_contain_text("stresses")
    tab.get_by_label("number input for price").fill("")
    expect(visitor.effect).to_contain_text("Nothing is edited")

    visitor.pick("service")
    expect(visitor.slider("Its factor")).to_be_disabled()
    expect(tab.get_by_text("This can't act")).to_be_visible()

    for text, message in [("", "has no words"), ("Отличная еда", "can't read this text")]:
        visitor.submit(text)
        expect(visitor.explanation).to_contain_text(message)
        expect(tab.locator("#workbench table")).to_have_count(0)
        assert visitor.explanation.bounding_box()["width"] == width

    visitor.submit("The prices are far too high. " * 475)
    expect(visitor.explanation).to_contain_text("of the 13,775 characters")
    expect(visitor.effect.locator("td").first).to_be_in_viewport()

    visitor.open("Audit")
    price = tab.locator("#audit details", has=tab.locator("summary", has_text="price"))
    expect(price.locator("summary")).to_contain_text("flips")
    quoted = price.get_by_text("<b>The prices</b> are far too high.")
    expect(quoted).to_be_hidden()
    price.locator("summary").click()
    expect(quoted).to_be_visible()


def test_a_new_concept_acts_at_once_for_its_visitor_alone(example, visit):
    visitor = visit(example)
    visitor.tab.get_by_role("textbox").first.fill(PARKING)
    visitor.tab.get_by_label("New concept").fill("parking")
    visitor.tab.keyboard.press("Enter")
    visitor.slider("parking").fill("0")
    expect(visitor.effect).to_contain_text("NEGATIVE → POSITIVE")
    expect(visitor.effect.locator("s")).to_have_text("but parking was a nightmare.")

    other = visit(example, PHONE)
    other.submit(PARKING)
    expect(other.explanation).to_contain_text(PARKING)
    expect(other.explanation.locator("td mark")).to_have_text(["food"])


def test_a_phone_shows_a_slider_with_its_result(example, visit):
    visitor = visit(example, PHONE)
    address = "https://example.org/" + "menu" * 40
    visitor.submit(f"{REVIEW} See {address}")
    expect(visitor.explanation).to_contain_text(address)
    assert visitor.fits()
    slider = visitor.slider("food")
    slider.evaluate("slider => slider.scrollIntoView({block: 'end'})")
    slider.click(position={"x": 2, "y": 2})  # A click fails on what is covered.
    expect(visitor.effect).to_contain_text("food × 0")  # noqa: RUF001
    expect(slider).to_be_in_viewport()
    expect(visitor.effect.locator("td").last).to_be_in_viewport()


def test_an_attached_encoder_goes_on_after_a_restart(attached, sentences, serve, visit):
    server = serve(attached, sentences[::4])
    visitor = visit(server)
    text = "The <b>pasta</b> was {{lovely}} ${1}, but the wine was sour."
    name = "<i>drinks</i>"
    visitor.tab.get_by_role("textbox").first.fill(text)
    visitor.tab.get_by_label("New concept").fill(name)
    visitor.tab.get_by_label("Examples").fill("the wine, sour wine")
    visitor.tab.keyboard.press("Enter")
    expect(visitor.explanation).to_contain_text(text)
    visitor.slider(name).fill("0")
    expect(visitor.effect).to_contain_text(f"{name} × 0 removes but the wine")  # noqa: RUF001
    before = visitor.effect.text_content()
    visitor.slider(name).fill("1")
    expect(visitor.effect).to_contain_text("Nothing is edited")

    port = server.server_port
    server.close()
    serve(attached, sentences[::4], port)
    visitor.slider(name).fill("0")
    expect(visitor.effect.locator("table")).to_contain_text("Nearest texts")
    expect(visitor.effect).to_have_text(before)
    assert name not in attached.concepts

    visitor.pick("service")
    visitor.slider("Its steering").fill("2")
    expect(visitor.effect).to_contain_text("Steered towards service")


def test_a_bottleneck_explains_intervenes_and_fills_a_mask(bottleneck, visit):
    visitor = visit(bottleneck, PHONE)
    tab = visitor.tab
    expect(tab.get_by_text("A bottleneck's concepts are fixed")).to_be_visible()
    text = "<b>Good</b> wine, but the prices are absurd."
    visitor.submit(text)
    expect(visitor.explanation).to_contain_text(text)
    expect(visitor.effect).to_contain_text("Nothing is edited")
    expect(visitor.explanation.locator("p mark", has_text="prices")).to_be_visible()
    nearest = visitor.effect.locator("table").text_content()
    visitor.slider("price").fill("0")
    expect(visitor.effect.locator("table")).not_to_have_text(nearest)
    expect(visitor.explanation.locator("s", has_text="prices")).to_be_visible()

    visitor.open("Fill a mask")
    tree = tab.locator("#dendrogram img")
    expect(tree).to_be_visible()
    table = tab.locator("#completions").bounding_box()
    assert tree.bounding_box()["width"] > 300
    assert tree.bounding_box()["y"] >= table["y"] + table["height"]
    assert visitor.fits()
    words = tab.locator("#completions td:nth-child(3)", has_text=",")
    expect(words.first).to_be_visible()
    tab.get_by_label("range slider for Granularity").fill("0")
    expect(words).to_have_count(0)
    tab.get_by_role("textbox", name="Masked sentence").fill("No gap.")
    tab.keyboard.press("Enter")
    expect(tab.locator("#completions")).to_contain_text("The sentence has no mask")
    expect(tree).to_have_count(0)


def test_the_routes_of_the_api(bottleneck):
    client = Client(bottleneck.local_url, verbose=False, analytics_enabled=False)
    assert [*client.view_api(return_format="dict")["named_endpoints"]] == [
        "/read",
        "/move",
        "/lambda",
    ]
    with pytest.raises(AppError, match="Call /read first"):
        client.predict(name="price", factor=0, api_name="/move")
    explanation, effect, _, *sliders = client.predict(text=REVIEW, api_name="/read")
    assert "prices" in explanation
    assert [len(sliders), sliders[0]["label"]] == [5, "price"]
    by_name = client.predict(name="price", factor=0, api_name="/move")
    assert client.predict(name=None, param_3=0, api_name="/move") == by_name != effect
    table, plot = client.predict(text="I ate a [MASK].", cut=0.5, api_name="/lambda")
    assert "Weight" in table
    assert plot["plot"].startswith("data:image/png")
    client.close()


def test_a_decoder_writes_steered_text_beside_the_unsteered(serve, visit):
    model = tiny("2-decoder")
    visitor = visit(serve(model))
    expect(visitor.effect.locator(".steered h4")).to_have_text("price +1")
    visitor.submit("The food was")
    expect(visitor.explanation).to_contain_text("The food was")
    visitor.slider("service").fill("-2")
    expect(visitor.effect.locator("[aria-busy=false] .steered h4")).to_contain_text("service -2")
    written = [
        model.generate("The food was", steer=steer, max_new_tokens=NEW_TOKENS, **OPTIONS)[0]
        for steer in ({}, {"price": 1, "service": -2})
    ]
    assert written[0] != written[1]
    assert visitor.effect.locator(".new").all_text_contents() == written


def test_a_masked_lm_shows_its_completions(serve, visit):
    visitor = visit(serve(tiny("1-masked_lm")))
    visitor.submit("The food was great.")
    expect(visitor.effect).to_contain_text("Write [MASK]")
    expect(visitor.explanation).to_contain_text("great")
    visitor.submit("The food was average, while the service was first rate. <mask>")
    expect(visitor.effect.locator("th").first).to_have_text("Completion")
    unedited = visitor.effect.locator("table").text_content()
    visitor.pick("price")
    visitor.slider("Its factor").fill("3")
    expect(visitor.effect.locator("table")).not_to_have_text(unedited)
    visitor.open("Fill a mask")
    expect(visitor.tab.locator("#dendrogram img")).to_be_visible()


def test_two_layers_and_a_masked_lm_that_is_missing(serve, visit, monkeypatch, tmp_path):
    monkeypatch.setattr("conceptlayers.app.masks.DEFAULT_MASKED_LM", str(tmp_path))
    model = tiny("1-double")
    text = "We needed our phone lights to read the menu."
    edited = [model.encode(text, attenuate={"music": 0}, cut=cut) for cut in (1, 2)]
    assert [(each == model.encode(text)).all() for each in edited] == [False, True]
    visitor = visit(serve(model, ["good food"]))
    visitor.submit(text)
    expect(visitor.explanation).to_contain_text(text)
    visitor.pick("music")
    expect(visitor.slider("Its factor")).to_be_disabled()
    visitor.tab.get_by_label("after block 1").check()
    expect(visitor.slider("Its factor")).to_be_hidden()
    visitor.pick("music")
    visitor.slider("Its factor").fill("0")
    cosine = model.similarity(edited[0], model.encode("good food")).item()
    expect(visitor.effect.locator("td.now")).to_have_text(f"{cosine:.3f}")
    expect(visitor.effect).to_contain_text("removes")

    visitor.open("Fill a mask")
    expect(visitor.tab.locator("#completions")).to_contain_text("--masked-lm")


def test_a_masked_lm_that_is_named_and_missing_is_refused_at_the_start(tmp_path, capsys):
    folder = ROOT / "tests/formats/1-classifier/model"
    assert main(["app", str(folder), "--masked-lm", str(tmp_path)]) == 1
    assert "Error: There is no masked LM" in capsys.readouterr().err
