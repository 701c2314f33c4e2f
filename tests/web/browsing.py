"""Real Chromium, and a player who only clicks."""

import contextlib
import os
import re
import shutil
from pathlib import Path

import pytest

PHONE, DESKTOP = {"width": 390, "height": 720}, {"width": 1366, "height": 768}
SIZES = {"phone": PHONE, "desktop": DESKTOP}
MARKUP = "</script></title><img src=x onerror=alert(1)><!-- $script"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
AXE = Path(__file__).parents[2] / "web/node_modules/axe-core/axe.min.js"

# Whether the element's first line is inside the window, with nothing over it.
_IN_VIEW = """(selector) => {
    const element = document.querySelector(selector);
    const box = element?.getClientRects()[0];
    if (!box || !element.textContent.trim()) return false;
    const top = document.elementFromPoint(box.left + 2, box.top + box.height / 2);
    return element.contains(top) && box.top >= 0 && box.bottom <= innerHeight && box.right <= innerWidth;
}"""

# The next thing to click, by a number from 0 to 1 where there is a choice.
_NEXT = """(lot) => {
    const all = (selector) => [...document.querySelectorAll(selector)];
    if (all(".ending").length) return document.querySelector(".ending");
    if (!all("fieldset.actions:enabled").length) return null;
    const lit = all(".lit[aria-pressed=false]");
    const refused = all(".turn .problem").length && all(".actions .clear").length && all(".actions .clear");
    const picking = all(".confirm").length && [all(".confirm:enabled"), all(".fill"), lit].find((one) => one.length);
    const choices = refused || picking || [...lit, ...all(".actions .move")];
    return choices[Math.floor(lot * choices.length)];
}"""


@contextlib.contextmanager
def chromium():
    playwright = pytest.importorskip("playwright.sync_api")
    names = ("chromium", "chromium-browser", "google-chrome")
    program = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, names)), None)
    if program is None:
        pytest.skip("Chromium is not installed (or set CHROMIUM to its path)")
    with (
        playwright.sync_playwright() as driver,
        contextlib.closing(driver.chromium.launch(executable_path=program, args=QUIET)) as browser,
    ):
        yield browser


@contextlib.contextmanager
def visitors(browser):
    """Gives a function that opens an address in a browser of its own. A script's error or a dialog fails the test."""
    trouble = []

    def on_console(message):
        # Tests stop servers and make bad requests, and the browser notes each.
        if not message.text.startswith("Failed to load resource"):
            trouble.append(message.text)

    def visit(url, size=DESKTOP, **settings):
        settings = {"reduced_motion": "reduce", "has_touch": size == PHONE} | settings
        context = stack.enter_context(browser.new_context(viewport=size, **settings))
        context.set_default_timeout(60_000)
        tab = context.new_page()
        tab.on("pageerror", trouble.append)
        tab.on("dialog", trouble.append)
        tab.on("console", on_console)
        tab.on("request", lambda request: request.url.startswith(home) or trouble.append(request.url))
        home = re.split("[?#]", url)[0]
        tab.goto(url)
        return tab

    with contextlib.ExitStack() as stack:
        yield visit
    assert trouble == [], trouble


def drawn(tab):
    """Wait until the page has answered a change of its size."""
    tab.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")


def in_view(tab, selector):
    return tab.evaluate(_IN_VIEW, selector)


def serious_faults(tab):
    """What axe-core finds, by rule, with the first element that breaks each."""
    if not AXE.exists():
        pytest.skip("axe-core is not installed: run web/check.sh")
    if not tab.evaluate("'axe' in window"):
        tab.evaluate(AXE.read_text("utf-8"))
    rules = {"rules": {"target-size": {"enabled": True}}, "resultTypes": ["violations"], "preload": False}
    found = tab.evaluate("(rules) => axe.run(rules).then((results) => results.violations)", rules)
    return {
        one["id"]: (one["nodes"][0]["html"][:200], one["nodes"][0]["failureSummary"])
        for one in found
        if one["impact"] in ("serious", "critical")
    }


def click_on(tab, rng, *, wait=True):
    """Click one thing that is lit, or one move. Gives "over", "clicked", or without `wait` perhaps "waiting"."""
    if wait:
        tab.wait_for_selector("fieldset.actions:enabled, .ending")
    element = tab.evaluate_handle(_NEXT, rng.random()).as_element()
    if element is None:
        return "waiting"
    # A card in a fan shows only its left edge.
    spot = element.evaluate(
        """(element) => {
            if (element.matches(".ending")) return null;
            element.scrollIntoView({ block: "nearest" });
            const box = element.getBoundingClientRect();
            const spot = [box.left + 8, box.top + box.height / 2];
            if (!element.contains(document.elementFromPoint(...spot))) throw new Error(`hidden: ${element.outerHTML}`);
            return spot;
        }"""
    )
    if spot is None:
        return "over"
    (tab.touchscreen.tap if tab.viewport_size == PHONE else tab.mouse.click)(*spot)
    return "clicked"
