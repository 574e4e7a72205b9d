"""Renews docs/teach.png, docs/report.png and docs/cracks.jpg: python -m scripts.screenshots

The pile is made of crops from photos that come with scikit-image. They are CC0 or in the public domain.
"""

from contextlib import chdir
from importlib.resources import files
from pathlib import Path
from random import Random
from shutil import copytree
from tempfile import TemporaryDirectory
from threading import Thread

from PIL import Image

from tests.browser import chromium
from vlp_asp import Teaching, solve, teaching_server

ROOT = Path(__file__).parents[1]
WANTED = "chelsea.png", "coffee.png"
OTHERS = "astronaut.png", "rocket.jpg", "camera.png", "hubble_deep_field.jpg", "brick.png", "grass.png", "coins.png"


def make_pile(folder: Path) -> dict[str, bool]:
    folder.mkdir()
    random, labels = Random(0), {}
    for number, source in enumerate(random.sample((WANTED + OTHERS) * 12, 108)):
        photo = Image.open(files("skimage.data") / source).convert("RGB")
        side = round(min(photo.size) * random.uniform(0.35, 0.95))
        left, top = (random.randint(0, length - side) for length in photo.size)
        name = f"IMG_{4200 + number}.jpg"
        photo.crop((left, top, left + side, top + side)).resize((400, 400)).save(folder / name)
        labels[name] = source in WANTED
    return labels


def contact_sheet() -> None:
    sheet, step = Image.new("RGB", (6 * 140 - 4, 2 * 140 - 4), "white"), 140
    for row, side in enumerate(("positive", "negative")):
        for column, file in enumerate(sorted((ROOT / "examples/cracks" / side).glob("*.jpg"))):
            sheet.paste(Image.open(file).resize((step - 4, step - 4)), (column * step, row * step))
    sheet.save(ROOT / "docs/cracks.jpg", quality=85)


def main() -> None:
    contact_sheet()
    with TemporaryDirectory() as folder, chdir(folder), chromium() as visit:
        labels = make_pile(Path("photos"))
        with Teaching("photos", fast=True) as teaching:
            teaching.describe("a cat or a cup of coffee")
            for number in (number for _ in range(2) for number in teaching.wait().to_label()):
                teaching.label(number, labels[teaching.pile.examples[number].name])
            teaching.wait()
            server, address = teaching_server(teaching)
            Thread(target=server.serve_forever, daemon=True).start()
            page = visit(address)
            page.wait_for_selector("body[data-settled=true] .card:focus-within")
            for name in page.locator(".card .name").all_text_contents()[:3]:
                page.keyboard.press("y" if labels[name] else "n")
            page.wait_for_timeout(1000)
            teaching.wait()
            page.wait_for_timeout(1000)
            page.screenshot(path=ROOT / "docs/teach.png")

        copytree(ROOT / "examples/shapes", "shapes")
        solve("shapes", grammar="spatial", out="runs/shapes", command="vlp-asp solve shapes --grammar spatial")
        copytree("runs/shapes", "sent")  # so that the page shows no folder of this machine
        page = visit(Path("sent/report.html").absolute().as_uri())
        page.set_viewport_size({"width": 1280, "height": 1300})
        page.screenshot(path=ROOT / "docs/report.png")


if __name__ == "__main__":
    main()
