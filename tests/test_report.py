"""The report, in a real browser."""

import os
import shutil
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

from tests.written import ROOT, cake_no_dog, draw, manifest
from vlp_asp import solve

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
MIRROR = ROOT / "examples/mirror"

pytestmark = pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="needs Chromium on PATH")


@pytest.fixture
def visit():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--host-resolver-rules=MAP * ~NOTFOUND"])

        def open_page(file="run/report.html", width=1200):
            page = browser.new_page(viewport={"width": width, "height": 800}, offline=True)
            page.problems = []
            page.on("pageerror", lambda error: page.problems.append(error))
            page.on("console", lambda message: page.problems.append(message.text))
            page.goto(Path(file).absolute().as_uri())
            return page

        yield open_page


def test_it_is_one_file_and_a_click_shows_where_a_test_holds(visit, cli):
    shutil.copytree(MIRROR, "my task")
    shutil.move("my task/query/positive/3.png", "my task/query/negative/odd.png")
    cli("solve", "my task", "--grammar", "my task/mirror.vlp", "--out", "run")
    shutil.move("run/report.html", "alone.html")
    shutil.rmtree("my task")
    page = visit("alone.html")
    assert page.inner_text("h1").lower().startswith("the image is symmetric about its vertical axis and")
    assert page.inner_text("#command") == "vlp-asp solve 'my task' --grammar 'my task/mirror.vlp' --out run"
    assert page.locator(".card").count() == 18
    assert page.locator(".card.wrong .name").all_inner_texts() == ["query/negative/odd.png"]
    assert page.locator(".card .name").first.inner_text() == "query/negative/odd.png"
    assert page.locator(".card img").first.evaluate("image => image.decode().then(() => image.naturalWidth)") == 128

    dark = page.locator(".tree button", has_text="dark")
    dark.click()
    lit = page.locator(".card.lit .name").all_text_contents()
    assert lit == [*(f"negative/{number}.png" for number in (1, 4, 5, 6)), "query/negative/1.png"]
    dark.click()
    assert page.locator(".card.lit").count() == 0
    assert not page.problems


def test_text_stays_text_also_in_a_notebook(visit):
    word = "<script>document.title='x'</script>"
    rows = [{"image": f'"><img src=x>{n}', "label": n % 2, "objects": [[word if n % 2 else "b"]]} for n in range(6)]
    solution = solve(manifest(rows), out="run")
    page = visit()
    assert word in page.text_content("h1")
    assert page.locator(".name").first.inner_text() == '"><img src=x>0'
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
    Path("notebook.html").write_text(solution._repr_html_() + solution.rule._repr_html_())
    page = visit("notebook.html")
    assert word in page.frame_locator("iframe").locator("h1").text_content()
    assert word in page.inner_text("b")


def test_a_thousand_images_fit_a_phone(visit):
    solve(manifest(draw(cake_no_dog, 1000)), out="run")
    page = visit(width=360)
    assert page.locator(".card").count() == 1000
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_boxes_lie_on_their_objects_and_the_rules_objects_are_marked(visit):
    rows = []
    for number in range(12):
        x = 0.1 + 0.02 * number
        places = (x, 0.7) if number % 2 else (0.7, x)
        boxes = [[left, 0.2, left + 0.1, 0.6] for left in (*places, 0.45)]
        picture = Image.new("RGB", (400, 200), "white")
        picture.save(f"{number}.png")
        objects = [{"name": name, "box": box} for name, box in zip(("<cat>", "dog", "tree"), boxes, strict=True)]
        rows.append({"image": f"{number}.png", "label": number % 2, "objects": objects})
    solve(manifest(rows), grammar="spatial", forbid=["in_part", "tree", "near"], require=["dog"], out="run")
    page = visit()
    assert page.locator(".box").count() == 36
    positive, negative = (page.locator(".card", has=page.get_by_text(f"{n}.png", exact=True)) for n in (1, 0))
    assert "dog" in positive.locator(".box.marked title").all_text_contents()
    assert positive.locator(".box.marked text").all_text_contents() in (["A ", "B "], ["B ", "A "])
    assert negative.locator(".box.marked").count() == 0
    frame = positive.locator("img").bounding_box()
    dog = positive.locator(".box", has_text="dog").locator("rect").evaluate("rect => rect.getBoundingClientRect()")
    assert (dog["x"] - frame["x"]) / frame["width"] == pytest.approx(0.7, abs=0.02)
    assert (dog["y"] - frame["y"]) / frame["height"] == pytest.approx(0.25 + 0.2 / 2, abs=0.02)
    page.locator(".tree button").first.click()
    assert positive.locator(".box.lit").count() == 2
    assert not page.problems
