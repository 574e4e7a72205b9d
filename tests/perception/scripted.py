"""A scripted server on loopback, to stage the ways in which real ones fail."""

import json
import threading
from base64 import b64decode
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO

import numpy as np
from PIL import Image, ImageColor

from vlp_asp.perception.needs import Needs
from vlp_asp.perception.perceiver import Perceiver
from vlp_asp.perception.settings import PerceptionSettings
from vlp_asp.scenes import Row, Scene, Vocabulary

WORDS = Vocabulary(("star",))
STAR, SEEN = '{"objects": [{"name": "star"}]}', Scene((Row("star"),))
COLOURS = {name: ImageColor.getrgb(name) for name in ("white", "red", "green", "blue", "purple")}


def says(text, usage=None, message=None, **choice):
    content = text if isinstance(text, str | None) else json.dumps(text)
    return 200, {"choices": [{"message": {"content": content, **(message or {})}, **choice}], "usage": usage}, {}


def refuses(status, text, headers=None, **fields):
    return status, {"error": {"message": text, **fields}}, headers or {}


def prompt(request):
    return request["messages"][0]["content"][-1]["text"]


def images(request):
    urls = [part["image_url"]["url"] for part in request["messages"][0]["content"][:-1]]
    return [Image.open(BytesIO(b64decode(url.partition(",")[2]))) for url in urls]


def limit(request):
    return request.get("max_tokens") or request["max_completion_tokens"]


def colour_of(image):
    mean = np.asarray(image).mean(axis=(0, 1))
    return min(COLOURS, key=lambda name: np.abs(mean - COLOURS[name]).sum())


def scenes(perceiver, examples, words=WORDS):
    return [example.scene for example in perceiver.describe(examples, words, Needs(words, frozenset()))]


class Server(ThreadingHTTPServer):
    """It names the colour of a test picture by its pixels, and leaves other requests to a script."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.settings = PerceptionSettings(model="seer", server=f"http://127.0.0.1:{self.server_port}")
        self.received, self.requests = [], []  # all, and those that reached the script
        self.script, self.gate = None, lambda request: None
        threading.Thread(target=self.serve_forever, args=[0.01]).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def perceiver(self, script, gate=lambda request: None, **settings):
        """The `gate` gets every request first, and may answer it or change it."""
        self.script, self.gate = script, gate
        return Perceiver(replace(self.settings, **settings))

    def answer(self, request):
        self.received.append(request)
        if reply := self.gate(request):
            return reply
        if "What colour" in prompt(request):
            return says({"colour": colour_of(images(request)[0]) if images(request) else "white"})
        self.requests.append(request)
        return self.script(request)

    def handle_error(self, *_):
        """A client that timed out has closed its end."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, body, headers = self.server.answer(request | {"key": self.headers["Authorization"], "path": self.path})
        self.send_response(status)
        for name, value in ({"Content-Type": "application/json"} | (headers or {"Retry-After-Ms": "1"})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode() if isinstance(body, str) else json.dumps(body).encode())

    def log_message(self, *_):
        pass
