"""Teaching, through its API and through its page, with the real embedder on one small pile."""

import csv
import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from threading import Thread
from urllib.parse import urlsplit

import pytest
from PIL import Image, ImageDraw
from playwright.sync_api import expect

from tests.browser import chromium, faint_text, needs_chromium, tab_to
from tests.written import manifest
from vlp_asp import Rule, Teaching, VlpError, load_task, solve, teaching_server
from vlp_asp.perception.models.keeping import keeping_models

COLOURS = ("red", "green", "blue", "orange", "purple", "black")
CIRCLES = [f"circle-{colour}.png" for colour in COLOURS]
OTHERS = [f"more/{shape}-{colour}.png" for shape in ("square", "triangle") for colour in COLOURS]
ODD = "=1+1 <b>é.png"

expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """The pile and a cache, so that each image is embedded once, and the model loaded once."""
    folder = tmp_path_factory.mktemp("teach")
    (folder / "pile/more").mkdir(parents=True)
    for number, name in enumerate([*CIRCLES, *OTHERS, ODD]):
        picture, shift = Image.new("RGB", (224, 224), "white"), number * 3 - 25
        circle = (112 + shift, 112 - shift // 2, 70)
        sides = 4 if "square" in name else 3 if "triangle" in name else 90
        ImageDraw.Draw(picture).regular_polygon(circle, sides, fill=COLOURS[number % 6])
        picture.save(folder / "pile" / name)
    (folder / "pile/broken.jpg").write_text("no image")
    with keeping_models():
        yield folder


@pytest.fixture
def pile(shared, own_folders, monkeypatch):
    monkeypatch.setenv("VLP_ASP_CACHE", str(shared / "cache"))
    files = {file: file.stat().st_mtime_ns for file in (shared / "pile").rglob("*")}
    yield shared / "pile"
    assert files == {file: file.stat().st_mtime_ns for file in (shared / "pile").rglob("*")}


@pytest.fixture
def teaching(pile):
    with Teaching(pile, "task", fast=True) as opened:
        opened.wait()
        yield opened


def teach_circles(teaching):
    for name in (*CIRCLES[:3], *OTHERS[3:9]):
        teaching.label(name, name in CIRCLES)
    return teaching.wait()


def names(teaching, numbers):
    return [teaching.pile.examples[number].name for number in numbers]


def stored(folder="task"):
    rows = map(json.loads, Path(folder, "task.jsonl").read_text().splitlines())
    return {row["image"].partition("pile/")[2]: row["label"] for row in rows}


def test_a_description_or_one_example_ranks_the_pile(teaching):
    teaching.describe("a circle")
    assert set(names(teaching, teaching.wait().best_matches()[:7])) == {*CIRCLES, ODD}
    teaching.undo()
    teaching.label("more/triangle-red.png", True)
    state = teaching.wait()
    assert all("triangle" in name for name in names(teaching, state.best_matches()[:2]))
    assert state.solution is None
    assert len(set(state.to_label()) - set(state.labels)) == 8
    assert ["1 image cannot be read" in problem for problem in state.problems] == [True]


def test_the_ranking_the_export_and_the_run_folder_agree(teaching, pile):
    teaching.describe("a circle")
    state = teach_circles(teaching)
    readable = [*CIRCLES, *OTHERS, ODD]
    predicted = dict(
        zip(readable, Rule.load("task/runs/fast").predict([pile / name for name in readable]), strict=True)
    )
    assert predicted == {name: name not in OTHERS for name in readable}
    assert predicted == {name: state.ranking.margins()[teaching.pile.numbers[name]] > 0 for name in readable}
    assert solve("task", fast=True).program == state.solution.program

    exported = teaching.export_csv()
    assert (exported.yes, exported.no, exported.unanswered, state.yes_count) == (7, 12, 1, 7)
    rows = {row["image"]: row for row in csv.DictReader(exported.path.read_text(encoding="utf-8").splitlines())}
    assert [rows[name]["decided_by"] for name in (CIRCLES[0], CIRCLES[5], f"'{ODD}")] == ["user", "rule", "rule"]
    assert "not an image" in rows["broken.jpg"]["error"]


def test_a_label_wins_over_the_rule_and_a_second_export_moves_the_link(teaching, pile):
    teach_circles(teaching)
    teaching.export_links()
    assert Path("task/sorted/positive", CIRCLES[5]).resolve() == pile / CIRCLES[5]
    for name in (*CIRCLES, *OTHERS):
        teaching.label(name, name in CIRCLES[:5] or name == OTHERS[0])
    teaching.export_links()
    assert {link.name for link in Path("task/sorted/positive").iterdir()} - {ODD} == {*CIRCLES[:5], "square-red.png"}
    with pytest.raises(VlpError, match="never changed"):
        teaching.export_links(pile / "sorted")


def test_words_are_stored_beside_the_users_own_options_and_can_be_undone(pile):
    Path("task").mkdir()
    Path("task/vlp-asp.toml").write_text("# mine\ntime-limit = 30\n")
    with Teaching(pile, "task", fast=True) as teaching:
        first = teach_circles(teaching).solution
        word = next(iter(teaching.state.ranking.similarities))
        teaching.strike(word)
        teaching.add("disk, ring")
        assert teaching.state.words.symbols == ("disk", "ring")
        assert word not in teaching.wait().ranking.similarities
        assert Path("task/vlp-asp.toml").read_text().startswith("# mine\ntime-limit = 30\n")
        assert solve("task", fast=True).program == teaching.state.solution.program
        assert [teaching.undo(), teaching.undo()] == [None, None]
        assert teaching.wait().solution.program == first.program
        assert names(teaching, [teaching.undo()]) == [OTHERS[8]]
        assert OTHERS[8] not in stored()


def test_the_parts_of_a_description_are_tests_that_can_be_struck_out(teaching):
    teaching.describe("a circle or a triangle")
    for name in (*CIRCLES[:4], *OTHERS[:4], *OTHERS[6:10]):
        teaching.label(name, "square" not in name)
    state = teaching.wait()
    assert {"circle", "triangle"} <= set(state.solution.considered)
    assert state.yes_count == 13
    teaching.strike("triangle")
    assert "triangle" not in teaching.wait().solution.program
    teaching.describe("a triangle but no circle")
    assert "(not " not in teaching.wait().solution.program
    assert len(list(Path("task/runs/fast").glob("earlier-rule-*"))) == 1


def test_a_rule_from_slow_evidence_takes_over_and_answers_for_the_pile(pile):
    Path("task").mkdir()
    Path("task/vlp-asp.toml").write_text('grammar = "spatial"')  # which finds drawn shapes without a large model
    with Teaching(pile, "task") as teaching:
        assert "looks" in teach_circles(teaching).fast.english
        state = teaching.wait("full")
        assert state.solution.english == Rule.load("task/runs/full").english == "there is a circle"
        assert set(names(teaching, state.where(0))) == {*CIRCLES, ODD}
        assert teaching.export_csv()[1:] == (7, 12, 1, 0)


def test_it_goes_on_from_a_task_of_folders_and_from_its_own_folder(pile):
    for side, chosen in (("positive", CIRCLES[:2]), ("negative", OTHERS[:2])):
        Path("task", side).mkdir(parents=True)
        shutil.copy(pile / chosen[0], Path("task", side, "copy.png"))
        Path("task", side, "link.png").symlink_to(pile / chosen[1])
    with Teaching(pile, "task", fast=True) as teaching:
        assert teaching.state.labels[teaching.pile.numbers[CIRCLES[1]]] is True
        assert teaching.wait().solution.support.images == 4
        teaching.label(CIRCLES[2], True)
        with pytest.raises(VlpError, match="being taught already"):
            Teaching(pile, "task")
    with Teaching("task", fast=True) as teaching:
        assert (teaching.pile.size, teaching.wait().solution.support.images) == (20, 5)


def test_a_manifests_queries_and_own_columns_are_kept(pile):
    Path("task").mkdir()
    rows = [{"image": str(pile / name), "label": name in CIRCLES, "by": "Ann"} for name in (CIRCLES[0], OTHERS[0])]
    rows += [{"image": str(pile / CIRCLES[1]), "label": True, "split": "query"}]
    rows += [{"image": str(pile / CIRCLES[2]), "split": "query"}]
    with Teaching(pile, manifest(rows, "task/task.jsonl"), fast=True) as teaching:
        teaching.label(CIRCLES[2], True)
        solution = teaching.wait().solution
    task = load_task("task")
    assert (solution.support.images, solution.query.images) == (len(task.support), len(task.query)) == (3, 1)
    assert Path("task/task.jsonl").read_text().count('"by": "Ann"') == 2


def test_bad_input_gets_a_message_and_the_default_task_is_never_in_the_pile(pile, monkeypatch):
    Path("empty").mkdir()
    for arguments, message in [(["none"], "no such folder"), (["empty"], "no images"), ([pile, pile / "t"], "never")]:
        with pytest.raises(VlpError, match=message):
            Teaching(*arguments)
    assert os.listdir() == ["empty"]  # noqa: PTH208
    monkeypatch.chdir(pile / "more")
    with Teaching("..", fast=True) as teaching:
        assert teaching.folder == pile.with_name("pile-task")
        with pytest.raises(VlpError, match="no such image"):
            teaching.label("../secret.png", True)
        with pytest.raises(VlpError, match="200 characters"):
            teaching.describe("x" * 201)


def ask(address, path, body=None, **headers):
    connection = HTTPConnection(urlsplit(address).netloc)
    connection.request("GET" if body is None else "POST", path, body and json.dumps(body), headers)
    response = connection.getresponse()
    return response.status, response.read()


@contextmanager
def served(teaching):
    server, address = teaching_server(teaching)
    Thread(target=server.serve_forever, daemon=True).start()
    yield address
    server.shutdown()


def test_the_server_needs_its_token_host_and_origin_and_serves_only_numbered_images(teaching):
    with served(teaching) as address:
        token, mark = f"?{urlsplit(address).query}", {"number": 0, "label": True}
        assert address.startswith("http://127.0.0.1:")
        assert ask(address, f"/{token}")[0] == 200
        assert ask(address, f"/image/2{token}")[1].startswith(b"\xff\xd8")
        for path in ("/", "/?token=", "/?token=%C3%A9", "/image/2", f"/{token}x"):
            assert ask(address, path)[0] == 403
        assert ask(address, f"/{token}", Host="example.test")[0] == 403
        for origin in ("http://example.test", "null", "http://127.0.0.1:1"):
            assert ask(address, f"/label{token}", mark, Origin=origin)[0] == 403
        for path in (
            "/image/99",
            "/image/../task/task.jsonl",
            "/static/x",
            f"/image/{teaching.pile.numbers['broken.jpg']}",
        ):
            assert ask(address, path + token)[0] == 404
        for body in ({"number": -1, "label": True}, {"number": 0, "label": "yes"}, [1]):
            assert ask(address, f"/label{token}", body)[0] == 400
        assert not teaching.state.labels
        with pytest.raises(VlpError, match="Choose another --port"):
            teaching_server(teaching, urlsplit(address).port)


def test_the_command_prints_its_address_first_and_a_kill_loses_no_click(teaching, pile):
    command = [sys.executable, "-m", "vlp_asp", "teach", pile, "--task", "mine", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = process.stdout.readline().strip()
            for name in (CIRCLES[0], OTHERS[0]):
                mark = {"number": teaching.pile.numbers[name], "label": name in CIRCLES}
                assert ask(address, f"/label?{urlsplit(address).query}", mark)[0] == 200
        finally:
            process.kill()
    with Teaching(pile, "mine", fast=True) as again:
        assert dict(zip(names(again, again.state.labels), again.state.labels.values(), strict=True)) == stored("mine")
    assert stored("mine") == {CIRCLES[0]: True, OTHERS[0]: False}


@pytest.fixture(scope="module")
def visit():
    with chromium() as open_page:
        yield open_page


def in_view(page):
    return page.locator(".card .name").all_text_contents()


@needs_chromium
def test_the_loop_by_keyboard(teaching, visit):
    with served(teaching) as address:
        page = visit(address, color_scheme="dark")
        expect(page.locator(".card")).to_have_count(8)
        page.keyboard.type("a circle")
        page.keyboard.press("Enter")
        expect(page.locator("#count")).to_contain_text("teach the rule most")
        expect(page.locator(".card .open").first).to_be_focused()
        offered = in_view(page)
        for name in offered:
            page.keyboard.press("n" if name in OTHERS else "y")
        expect(page.locator(".card .name").first).not_to_have_text(offered[0])
        assert stored() == {name: name not in OTHERS for name in offered}
        assert not set(offered) & set(in_view(page))
        expect(page.locator("#headline .rule")).to_have_text(teaching.wait().solution.english)
        assert not faint_text(page)

        page.keyboard.press("u")
        expect(page.locator(".card:focus-within .name")).to_have_text(offered[-1])
        assert offered[-1] not in stored()
        page.keyboard.press("Enter")
        expect(page.locator("#viewer-name")).to_have_text(offered[-1])
        page.keyboard.press("Escape")
        tab_to(page, "[data-export=csv]")
        page.keyboard.press("Enter")
        expect(page.locator("#exported")).to_contain_text("answers.csv, with 7 yes and 12 no")
        assert not [problem for problem in page.problems if "404" not in str(problem)]


@needs_chromium
def test_tests_words_and_the_least_sure_by_touch_on_a_phone(teaching, visit):
    state = teach_circles(teaching)
    with served(teaching) as address:
        page = visit(address, width=375, has_touch=True)
        page.locator(".tree button").first.tap()
        expect(page.locator("#count")).to_have_text(f"The test is true of {len(state.where(0))} images.")
        assert set(in_view(page)) == {*CIRCLES, ODD}
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        assert not faint_text(page)

        word = page.locator("[data-action=strike]").first.get_attribute("data-word")
        page.get_by_label(f"Strike out {word}", exact=True).tap()
        expect(page.get_by_label(f"Strike out {word}", exact=True)).to_have_count(0)
        page.get_by_label("A word to add").fill("disk")
        page.get_by_role("button", name="Add").tap()
        expect(page.get_by_label("Remove disk")).to_be_visible()
        assert teaching.wait().words == ((), ("disk",), (word,))

        expect(page.locator("#doubts")).to_contain_text("Its closest rivals")
        page.get_by_role("button", name="Least sure").tap()
        expect(page.locator(".card .name")).to_have_text(names(teaching, teaching.state.least_sure()[:8]))
        page.get_by_label("Search by name").fill("<B>")
        expect(page.locator(".card .name")).to_have_text([ODD])
        page.get_by_role("button", name="No", exact=True).tap()
        expect(page.locator("#tally")).to_contain_text("3 yes and 7 no")
        page.get_by_role("button", name="Export folders of links").tap()
        expect(page.locator("#exported")).to_contain_text("Wrote")
        assert Path("task/sorted/negative", ODD).is_symlink()


@needs_chromium
def test_a_click_that_cannot_be_saved_is_taken_back_and_said(teaching, visit):
    Path("task/task.jsonl").mkdir()
    with served(teaching) as address:
        page = visit(address)
        page.get_by_role("button", name="Yes", exact=True).first.click()
        expect(page.get_by_role("alert")).to_contain_text("cannot write")
        expect(page.locator("[data-mark][aria-pressed=true]")).to_have_count(0)
        assert not teaching.state.labels
