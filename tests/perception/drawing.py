"""Pictures of known objects, drawn for the tests."""

from io import BytesIO

import numpy as np
from PIL import Image, ImageDraw

SIDE = 320
PAINTS = {"red": "#d22", "green": "#2a3", "blue": "#24d", "yellow": "#ec1", "purple": "#82b", "orange": "#f80"}


def ring(radii):
    return np.array(radii) * np.exp(1j * (np.arange(len(radii)) * 2 * np.pi / len(radii) - np.pi / 2))


TURN = np.linspace(0, 2 * np.pi, 90)
CORNERS = {
    "circle": ring([1] * 90),
    "ellipse": np.cos(TURN) + 0.6j * np.sin(TURN),
    "triangle": ring([1] * 3),
    "square": ring([1] * 4) * np.exp(1j * np.pi / 4),
    "rectangle": np.array([-0.85 - 0.45j, 0.85 - 0.45j, 0.85 + 0.45j, -0.85 + 0.45j]),
    "pentagon": ring([1] * 5),
    "hexagon": ring([1] * 6),
    "star": ring([1, 0.45] * 5),
    "cross": np.outer([1, 1j, -1, -1j], [0.9 - 0.3j, 0.9 + 0.3j, 0.3 + 0.3j]).ravel(),
}
HEART = np.sin(TURN) ** 3 - 1j * sum(k * np.cos(n * TURN) for n, k in enumerate([0, 13, -5, -2, -1])) / 16


def figure(kind, x, y, radius, turn=0):
    return complex(x, y) + radius * (HEART if kind == "heart" else CORNERS[kind]) * np.exp(1j * turn)


def box(points):
    return np.array([points.real.min(), points.imag.min(), points.real.max(), points.imag.max()]) / SIDE


def drawn(figures, ground="white", smooth=True, quality=None, filled=True, line=0):
    """`figures` are points and a colour. A line around a filled figure is black."""
    scale = 3 if smooth else 1
    image = Image.new("RGB", (SIDE * scale,) * 2, ground)
    pen = ImageDraw.Draw(image)
    for points, colour in figures:
        corners = [(point.real * scale, point.imag * scale) for point in points]
        if filled:
            pen.polygon(corners, PAINTS[colour])
        if line:
            pen.line(corners + corners[:2], "black" if filled else PAINTS[colour], line * scale, "curve")
    image = image.resize((SIDE, SIDE), Image.Resampling.LANCZOS)
    if quality:
        image.save(file := BytesIO(), "JPEG", quality=quality)
        image = Image.open(file).convert("RGB")
    return image


def scattered(random, radii=(20, 42)):
    """Four figures that keep apart, each as its kind, its points and its colour."""
    things = []
    for x, y in [(80, 80), (80, 240), (240, 80), (240, 240)]:
        kind, colour = (str(random.choice(list(choices))) for choices in (CORNERS, PAINTS))
        points = figure(
            kind, *(random.uniform(-25, 25, 2) + np.array([x, y])), random.uniform(*radii), random.uniform(0, 7)
        )
        things.append((kind, points, colour))
    return things


def balls(*things):
    """Lit spheres on a floor that darkens with distance, each as x, y, radius, colour and whether it shines."""
    rows, columns = np.mgrid[: 2 * SIDE, : 2 * SIDE] / 2
    pixels = np.repeat((110 + 70 * rows / SIDE)[..., None], 3, axis=2)
    for x, y, radius, colour, shiny in things:
        shadow = np.hypot(columns - x - radius / 3, 2.5 * (rows - y - 0.8 * radius)) / radius
        pixels *= (1 - 0.45 * np.exp(-(shadow**4)))[..., None]
        across, down = (columns - x) / radius, (rows - y) / radius
        light = (-0.4 * across - 0.5 * down + 0.77 * np.sqrt((1 - across**2 - down**2).clip(0))).clip(0)[..., None]
        paint = np.array(Image.new("RGB", (1, 1), PAINTS[colour]))[0, 0]
        lit = paint * (0.2 + 0.7 * light**4) + 255 * light**300 if shiny else paint * (0.3 + 0.6 * light)
        pixels = np.where((np.hypot(across, down) < 1)[..., None], lit, pixels)
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).reduce(2)
