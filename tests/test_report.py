"""The report, in a real browser."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from tests.browser import chromium, faint_text, needs_chromium, tab_to
from tests.written import ROOT, cake_no_dog, draw, manifest
from vlp_asp import check, solve, solve_classes
from vlp_asp.views.paths import short_note
from vlp_asp.views.report import report_html

MIRROR = ROOT / "examples/mirror"

pytestmark = needs_chromium


@pytest.fixture(scope="module")
def visit():
    with chromium() as open_page:
        yield lambda file="run/report.html", **settings: open_page(
            Path(file).absolute().as_uri(), offline=True, **settings
        )


def shown(page):
    return page.locator(".card:not([hidden]) .name").all_text_contents()


def with_a_wrong_label():
    rows = draw(cake_no_dog, 30) + draw(cake_no_dog, 10, split="query")
    rows[4]["label"] = False
    rows[-1]["label"] = None
    solve(manifest(rows), objective="mdl", price=5, out="run")
    return rows


def test_it_is_one_file_and_a_click_shows_where_a_test_holds(visit):
    shutil.copytree(MIRROR, "my task")
    shutil.move("my task/query/positive/3.png", "my task/query/negative/odd.png")
    solve("my task", grammar="my task/mirror.vlp", out="run")
    shutil.move("run/report.html", "alone.html")
    shutil.rmtree("my task")
    page = visit("alone.html")
    assert page.inner_text("h1").lower().startswith("the image is symmetric about its vertical axis and")
    assert "new images" in page.inner_text("h1 + .accuracy")
    assert page.locator(".card.mistake .name").all_text_contents() == shown(page)[:1] == ["query/negative/odd.png"]
    assert page.locator(".card img").first.evaluate("image => image.decode().then(() => image.naturalWidth)") == 128

    page.locator(".tree button", has_text="dark").click()
    assert shown(page) == [*(f"negative/{number}.png" for number in (1, 4, 5, 6)), "query/negative/1.png"]
    assert page.inner_text("#count") == "Showing 5 of 18"
    assert page.locator(".card:not([hidden])").first.bounding_box()["y"] < 400
    page.get_by_role("button", name="Show all").click()
    assert len(shown(page)) == 18
    assert not page.problems


def test_search_and_filters(visit):
    rows = with_a_wrong_label()
    page = visit()
    page.get_by_label("Name").fill("QUERY-1")
    assert shown(page) == ["query-1.jpg"]
    for choices, wanted in [
        ({"outcome": "Mistakes"}, ["support-4.jpg"]),
        ({"label": "Unlabelled"}, ["query-9.jpg"]),
        ({"split": "Held back", "label": "Positive"}, [f"query-{number}.jpg" for number in range(0, 10, 2)]),
        ({"test": "False: there is a cake"}, [row["image"] for row in rows if "cake" not in str(row["objects"])]),
    ]:
        page.get_by_role("button", name="Show all").click()
        for name, option in choices.items():
            page.select_option(f"[name={name}]", label=option)
        assert shown(page) == wanted


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 360)])
def test_by_keyboard_a_name_in_a_remark_opens_its_image(visit, scheme, width):
    rows = with_a_wrong_label()
    page = visit(color_scheme=scheme, width=width)
    assert not faint_text(page)
    tab_to(page, ".remark a")
    page.keyboard.press("Enter")
    assert page.inner_text("#viewer-name") == "support-4.jpg"
    assert page.inner_text("#viewer .answer").split("\n") == ["Mistake", "Rule says yes", "Negative, learnt from"]
    facts = page.locator("#viewer .facts li").all_inner_texts()
    assert facts == [f"{name} ({colour})" for name, colour in rows[4]["objects"]]
    assert not faint_text(page)
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#viewer-name") == "support-0.jpg"
    page.keyboard.press("Escape")
    assert page.evaluate("document.activeElement.textContent") == "support-4.jpg"
    assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.skipif(os.name == "nt", reason="runs a POSIX shell")
def test_the_command_runs_as_copied_from_anywhere_and_the_file_has_no_absolute_path(visit, cli, monkeypatch):
    Path("Ann's  folder").mkdir()
    monkeypatch.chdir("Ann's  folder")
    rows = [row | {"image": str(Path(row["image"]).absolute())} for row in draw(cake_no_dog)]
    task = manifest(rows, "a  b\N{NARROW NO-BREAK SPACE}c.jsonl").absolute()
    first = cli("solve", task, f"--out={Path('run').absolute()}", "--json").json
    assert str(Path.cwd().parent) not in Path("run/report.html").read_text()
    page = visit()
    assert shown(page)[0] == "support-0.jpg"
    page.get_by_role("button", name="Copy the command").click()
    page.get_by_text("Copied").wait_for()
    copied = page.evaluate("navigator.clipboard.readText()")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    again = subprocess.check_output(copied, shell=True, cwd="..", env=environment)
    assert json.loads(again)["program"] == first["program"]


def test_a_note_keeps_all_but_the_folders():
    Path("a b/c").mkdir(parents=True)
    note = (
        f"{Path('a b/c/x.vlp').absolute()}:3: 1/2 of and/or, such as {Path('y.txt').absolute()} (see http://host/v1)."
    )
    assert short_note(note) == "x.vlp:3: 1/2 of and/or, such as y.txt (see http://host/v1)."


def test_text_stays_text_also_in_a_notebook(visit):
    word = "<script>document.title='x'</script>"
    rows = [{"image": f'"><img src=x>{n}', "label": n % 2, "objects": [[word if n % 2 else "b"]]} for n in range(6)]
    solution = solve(manifest(rows), out="run")
    page = visit()
    assert word in page.text_content("h1")
    assert shown(page)[0] == '"><img src=x>0'
    page.locator(".card .open").nth(1).click()
    assert page.inner_text("#viewer .facts") == word
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
    Path("notebook.html").write_text(solution._repr_html_() + solution.rule._repr_html_())
    page = visit("notebook.html")
    assert word in page.frame_locator("iframe").locator("h1").text_content()
    assert word in page.inner_text("b")


def test_a_cut_keeps_the_queries_the_mistakes_and_both_labels():
    support = sorted(draw(cake_no_dog, 200), key=lambda row: row["label"])
    support[-1]["label"] = False
    solution = solve(manifest(support + draw(cake_no_dog, 30, split="query")), objective="mdl", price=5, analyse=False)
    page = report_html(solution, None, most_images=41)
    cards = re.findall(r'data-split="(\w+)" data-label="(\w+)" data-answer="\w+" data-outcome="(\w+)"', page)
    assert [split for split, _, _ in cards].count("query") == 30
    assert cards[0] == ("support", "false", "mistake")
    assert cards.count(("support", "true", "right")) == cards.count(("support", "false", "right")) == 5
    assert "41 of the 230 images" in page


def test_the_report_of_one_class_leaves_most_images_to_the_others():
    rows = [{"image": f"{kind}{n}", "label": f"c{kind}", "objects": [[kind]]} for kind in "abcdefgh" for n in range(4)]
    solve_classes(manifest(rows), out="run", analyse=False)
    names = re.findall(r'class="name">(\w+)', Path("run/cc/report.html").read_text())
    assert {"c0", "c1", "c2", "c3"} < set(names)
    assert len(names) <= 9


def test_boxes_lie_on_their_objects_and_all_that_match_are_marked(visit):
    rows = []
    for number in range(12):
        x = 0.1 + 0.02 * number
        places = (x, x - 0.1, 0.7) if number % 2 else (0.7, 0.85, x)
        boxes = [[left, 0.2, left + 0.1, 0.6] for left in (*places, 0.45)]
        Image.new("RGB", (400, 200), "white").save(f"{number}.png")
        names = "<cat>", "<cat>", "dog", "tree"
        objects = [{"name": name, "box": box} for name, box in zip(names, boxes, strict=True)]
        rows.append({"image": f"{number}.png", "label": number % 2, "objects": objects})
    program = '(exists (get_objects IMG) (is A "<cat>") (is B dog) (left_of A B))'
    Path("report.html").write_text(report_html(check(manifest(rows), program, grammar="spatial"), None))
    page = visit("report.html")
    assert page.locator(".box").count() == 48
    assert page.locator("#image-0 .box.marked").count() == 0
    page.click("#image-1 .open")
    assert page.locator("#viewer .box.marked title").all_text_contents() == ["<cat>", "<cat>", "dog"]
    assert page.locator("#viewer .matches").all_inner_texts() == ["matches as A", "matches as A", "matches as B"]
    assert page.locator("#viewer svg text").count() == 0
    frame = page.locator("#viewer img").bounding_box()
    assert frame["width"] > 600
    page.locator("#viewer .facts li", has_text="dog").focus()
    dog = page.locator("#viewer .pointed rect").evaluate("rect => rect.getBoundingClientRect()")
    assert (dog["x"] - frame["x"]) / frame["width"] == pytest.approx(0.7, abs=0.02)
    assert (dog["y"] - frame["y"] - frame["height"] / 2) / (frame["width"] / 2) == pytest.approx(-0.3, abs=0.02)
    page.locator("#viewer").get_by_label("Boxes").uncheck()
    assert page.locator("svg:visible").count() == 0
    assert not page.problems
