"""The HTML lessons, in a real browser."""

import re

import pytest

pytestmark = pytest.mark.slow

PAGES = ("index", "ridge", "lars", "portfolio", "updates", "markup")
PHONE, PROJECTOR = (340, 640), (1920, 1080)
PROJECTORS = [(1024, 768), (1280, 720), PROJECTOR]
# Whether the element is what one sees, both at its top and at its bottom.
UNCOVERED = """((box) => [box.top + 3, box.bottom - 3].every(
    (y) => e.contains(document.elementFromPoint(box.left + 30, y))))(e.getBoundingClientRect())"""


def lit_steps(browser):
    return browser.each(".step.lit", "e.dataset.step")


def lit_code(browser):
    return "".join(browser.each(".line.lit", "e.textContent"))


def visible(browser, selector):
    return browser.each(selector, "e.checkVisibility()")


def starts_in_view(browser, selector):
    (top,) = browser.each(selector, "e.getBoundingClientRect().top")
    return 0 <= top < browser.value("innerHeight") - 100


def test_a_step_lights_the_lines_that_it_justifies(browser, site):
    browser.open(site / "ridge.html")
    assert lit_code(browser) == ""
    browser.point_at("#step-5")
    assert lit_steps(browser) == ["5"]
    assert "np.linalg.inv" in lit_code(browser) and "least_squares" in lit_code(browser)
    browser.point_at("#step-7")
    assert "s / (s**2 + lambda_)" in lit_code(browser) and "np.linalg.inv" not in lit_code(browser)
    assert len(set(browser.each(".line.lit, .line:not(.lit)", "getComputedStyle(e).backgroundColor"))) == 2


def test_a_line_lights_the_steps_that_justify_it(browser, site):
    browser.open(site / "ridge.html")
    browser.point_at('.line[data-steps="2 3 5"]')
    assert lit_steps(browser) == ["2", "3", "5"]
    assert browser.each(".status", "e.textContent")[0].endswith("rests on steps 2, 3 and 5. Click to go there.")
    browser.point_at("h1")
    assert lit_steps(browser) == []


def test_the_code_stays_in_view_beside_the_last_step_that_has_any(browser, site):
    browser.open(site / "ridge.html", 1280, 600)
    browser.point_at("#step-8")
    box = browser.each(".line.lit", "e.getBoundingClientRect().toJSON()")[-1]
    assert box["top"] >= 0 and box["bottom"] <= 600
    assert box["left"] >= browser.each(".step", "e.getBoundingClientRect().right")[-1]


def test_the_keyboard_does_what_the_pointer_does(browser, site):
    browser.open(site / "ridge.html")
    for _ in range(len(browser.each("header a", "1")) + 1):
        browser.press("Tab")
    assert lit_steps(browser) == ["1"]
    for key in ("ArrowDown", "ArrowDown", "ArrowUp"):
        browser.press(key)
    assert lit_steps(browser) == ["2"] and "least_squares" in lit_code(browser)
    browser.press("Enter")
    assert "Step 2" in browser.value("document.activeElement.closest('.line').textContent")
    browser.press("Enter")
    assert browser.value("document.activeElement.id") == "step-2"


def test_the_arrows_light_the_step_that_they_reach_while_the_pointer_rests_on_the_proof(browser, site):
    browser.open(site / "ridge.html", 1280, 600)
    browser.click("#step-1 .number")
    browser.point_at("#step-1")
    for number in browser.each(".step", "e.dataset.step")[1:]:
        browser.press("ArrowDown")
        browser.settle()
        assert lit_steps(browser) == [number] and starts_in_view(browser, ".step.lit")


@pytest.mark.parametrize("size", [PHONE, (1280, 600), (1024, 1200)])
def test_a_click_on_a_line_goes_to_its_step(browser, site, size):
    browser.open(site / "ridge.html", *size)
    for mark in dict.fromkeys(browser.each(".line[data-steps]", "e.dataset.steps")):
        line, steps = f'.line[data-steps="{mark}"]', mark.split()
        for number in steps:
            browser.click(line)
            assert starts_in_view(browser, f"#step-{number}") and lit_steps(browser) == steps
            assert size == PHONE or browser.each(".line.lit", UNCOVERED) == [True]
    assert lit_steps(browser)


def test_the_arrows_among_lines_keep_each_line_and_its_step_in_view(browser, site):
    browser.open(site / "ridge.html", 1280, 600)
    browser.click(".line[data-steps]")
    for steps in browser.each(".line[data-steps]", "e.dataset.steps")[1:]:
        browser.press("ArrowDown")
        assert starts_in_view(browser, f"#step-{steps.split()[0]}") and browser.each(".line.lit", UNCOVERED) == [True]


@pytest.mark.parametrize("size", PROJECTORS)
def test_on_a_projector_every_lit_line_is_seen_and_can_be_read(browser, site, size):
    browser.open(site / "ridge.html", *size)
    assert min(browser.each("pre", "parseFloat(getComputedStyle(e).fontSize)")) >= 16
    browser.click("#step-1 .number")
    seen = []
    for _ in browser.each(".step", "1"):
        seen += browser.each(".line.lit", UNCOVERED)
        browser.press("ArrowDown")
    for number in browser.each(".step", "e.dataset.step"):
        browser.point_at(f"#step-{number}")
        seen += browser.each(".line.lit", UNCOVERED)
    assert set(seen) == {True}


def test_folded_code_opens_under_the_pointer_and_the_line_stays_there(browser, site):
    browser.open(site / "ridge.html", 1280, 600)
    browser.point_at("#step-5")
    assert False in visible(browser, ".listing .line")
    box = browser.each(".line.lit", "e.getBoundingClientRect().toJSON()")[-1]
    browser.send("Input.dispatchMouseEvent", type="mouseMoved", x=box["x"] + 50, y=box["y"] + 9)
    assert set(visible(browser, ".listing .line")) == {True}
    assert browser.each(".line.lit", "e.getBoundingClientRect().top") == [pytest.approx(box["top"], abs=1)]


@pytest.mark.parametrize(("size", "says"), [(PHONE, "followed by the lines"), ((1180, 820), "Tap a step")])
def test_on_a_touch_screen_the_hint_speaks_of_no_keys_and_no_pointer(browser, site, size, says):
    browser.open(site / "ridge.html", *size, touch=True)
    (hint,) = browser.each(".hint", "e.innerText")
    assert says in hint and not re.search("keys|Tab|Point|Click", hint)


@pytest.mark.parametrize("size", [PHONE, PROJECTOR])
@pytest.mark.parametrize("page", PAGES)
def test_a_page_fits_and_needs_nothing_else(browser, site, page, size):
    browser.open(site / f"{page}.html", *size)
    assert browser.value("document.documentElement.scrollWidth - document.documentElement.clientWidth") == 0
    requests = [event["request"]["url"] for event in browser.seen("Network.requestWillBeSent")]
    assert [url for url in requests if not url.startswith("data:")] == [(site / f"{page}.html").as_uri()]
    assert browser.seen("Runtime.exceptionThrown") == []
    assert all(browser.each("img", "e.naturalWidth > 0 && e.alt !== ''"))
    assert all(browser.each("use, a[href^='#']", "!!document.getElementById(e.getAttribute('href').slice(1))"))
    assert all(
        (site / link).is_file() for link in browser.each("a:not([href^='#'], [download])", "e.getAttribute('href')")
    )


@pytest.mark.parametrize("page", ["ridge", "lars"])
def test_on_a_phone_formulas_fit_and_code_follows_its_step(browser, site, page):
    browser.open(site / f"{page}.html", *PHONE)
    assert max(browser.each(".display, .run, pre", "e.scrollWidth - e.clientWidth")) <= 1
    assert set(visible(browser, ".step .excerpt")) == {True}


def test_type_grows_for_a_projector(browser, site):
    browser.open(site / "ridge.html", *PROJECTOR)
    assert browser.value("parseFloat(getComputedStyle(document.querySelector('.step p')).fontSize)") > 20


def test_print_keeps_the_proof_and_the_code_and_drops_the_controls(browser, site):
    browser.open(site / "ridge.html", 700, 1000, media="print")
    assert set(visible(browser, ".step, .excerpt, .line, figure, table")) == {True}
    assert set(visible(browser, "nav, .hint, .status, button, [download]")) == {False}
    assert max(browser.each(".listings", "e.scrollHeight - e.clientHeight")) == 0
    assert 3 <= browser.pdf().count(b"/Type /Page\n") <= 15


def test_users_text_stays_text(browser, site, markup):
    for page, selector in (("markup", "title, h1, .about"), ("index", "a[href='markup.html']")):
        browser.open(site / f"{page}.html")
        assert set(browser.each(selector, "e.textContent")) == {markup}
        assert browser.value("window.ran") is None
        assert browser.each("i", "1") == []
    browser.open(site / "markup.html")
    assert [markup in text for text in browser.each("#step-1, #slip", "e.textContent")] == [True, True]
    assert any(r"<i>$\X" in label for label in browser.each(".math", "e.ariaLabel"))
