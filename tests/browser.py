"""A real browser, which can reach nothing but this machine."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")

needs_chromium = pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="needs Chromium on PATH")

_FAINT_TEXT = """() => {
  const channels = colour => colour.match(/[\\d.]+/g).map(Number);
  const linear = value => value <= 10 ? value / 255 / 12.92 : ((value / 255 + 0.055) / 1.055) ** 2.4;
  const luminance = ([red, green, blue]) => 0.2126 * linear(red) + 0.7152 * linear(green) + 0.0722 * linear(blue);
  const behind = element => {
    const colour = channels(getComputedStyle(element).backgroundColor);
    return colour[3] === 0 ? behind(element.parentElement) : colour;
  };
  const hasText = element => [...element.childNodes].some(node => node.nodeType === 3 && node.data.trim());
  return [...document.querySelectorAll("body *")].filter(element => hasText(element) && element.checkVisibility())
    .filter(element => {
      const both = [channels(getComputedStyle(element).color), behind(element)].map(luminance);
      return (Math.max(...both) + 0.05) / (Math.min(...both) + 0.05) < 4.5;
    }).map(element => element.outerHTML);
}"""


@contextmanager
def chromium():
    """Gives a function that opens an address. The page's `problems` are its errors and console messages."""
    with sync_playwright() as playwright:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=[only_loopback])

        def open_page(address, width=1280, **settings):
            permissions = ["clipboard-read", "clipboard-write"]
            page = browser.new_page(viewport={"width": width, "height": 800}, permissions=permissions, **settings)
            page.set_default_timeout(120_000)
            page.problems = []
            page.on("pageerror", lambda error: page.problems.append(error))
            page.on("console", lambda message: page.problems.append(message.text))
            page.goto(address)
            return page

        yield open_page


def faint_text(page):
    """The elements whose text has less contrast than WCAG AA asks for."""
    return page.evaluate(_FAINT_TEXT)


def tab_to(page, selector):
    for _ in range(200):
        page.keyboard.press("Tab")
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
    raise AssertionError(f"Tab never reaches {selector}")
