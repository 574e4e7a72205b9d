"""The local page's server. It answers only this machine, and only requests that carry the token of its address."""

import secrets
import socket
from typing import Any, TypeVar

import msgspec
from flask import Flask, Response, abort, request
from werkzeug.serving import BaseWSGIServer, WSGIRequestHandler, make_server

from vlp_asp.errors import TaskError, VlpError
from vlp_asp.tasks.images import thumbnail
from vlp_asp.teach.page import Listing, Page
from vlp_asp.teach.teaching import Teaching

HOST = "127.0.0.1"

_SMALL, _LARGE = 400, 1400
_LONGEST_WAIT = 20.0
"""Seconds for which a request for the next state is held."""

Body = TypeVar("Body")


class _Mark(msgspec.Struct):
    number: int
    label: bool | None


class _Text(msgspec.Struct):
    text: str


class _Since(msgspec.Struct):
    after: int | None = None


class _Quiet(WSGIRequestHandler):
    def log(self, *_: Any) -> None:
        """Each line would show the token."""


def teaching_server(teaching: Teaching, port: int = 0) -> tuple[BaseWSGIServer, str]:
    """A server that is ready for `serve_forever`, and the address of its page. Port 0 is any free one."""
    token = secrets.token_urlsafe(24)
    try:
        listening = socket.create_server((HOST, port))
    except OSError as error:
        raise VlpError(f"Cannot listen on port {port}: {error.strerror}. Choose another --port.") from None
    with listening:
        port = listening.getsockname()[1]
        app = _app(teaching, token, port)
        server = make_server(HOST, port, app, threaded=True, request_handler=_Quiet, fd=listening.fileno())
    return server, f"http://{HOST}:{port}/?token={token}"


def _app(teaching: Teaching, token: str, port: int) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = 2**20
    _guard(app, token, port)

    def known(*numbers: int | None) -> None:
        if not all(number is None or 0 <= number < len(teaching.pile.examples) for number in numbers):
            raise TaskError("There is no such image in the pile.")

    @app.get("/")
    def page() -> Response:
        nonce = secrets.token_urlsafe()
        response = Response(Page(teaching, teaching.state).whole(nonce))
        response.headers["Content-Security-Policy"] = (
            f"default-src 'none'; script-src 'nonce-{nonce}'; style-src 'unsafe-inline'; img-src 'self' data:; "
            "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
        )
        return response

    @app.get("/image/<int:number>")
    def image(number: int) -> Response:
        """No path comes from the request, and no file is sent as it is."""
        try:
            known(number)
            example = teaching.pile.examples[number]
            assert example.image
            jpeg = thumbnail(example.image, _LARGE if "large" in request.args else _SMALL, example.crop)
        except TaskError:
            abort(404)
        return Response(jpeg, mimetype="image/jpeg", headers={"Cache-Control": "private, max-age=3600"})

    @app.post("/state")
    def state() -> dict[str, Any]:
        after = _body(_Since).after
        now = teaching.state if after is None else teaching.next_state(after, _LONGEST_WAIT)
        flags = {name: getattr(now, name) for name in ("version", "is_ranked", "is_embedding", "can_undo")}
        return flags | {"parts": Page(teaching, now).parts()}

    @app.post("/cards")
    def cards() -> dict[str, Any]:
        wanted = _body(Listing)
        known(*wanted.numbers, wanted.first, wanted.number if wanted.view == "similar" else None)
        return Page(teaching, teaching.state).listing(wanted, token)

    @app.post("/label")
    def label() -> dict[str, Any]:
        mark, before = _body(_Mark), teaching.state
        teaching.label(mark.number, mark.label)
        return {"is_first_hint": teaching.state.has_hint and not before.has_hint}

    @app.post("/undo")
    def undo() -> dict[str, Any]:
        return {"number": teaching.undo(), "description": Page(teaching, teaching.state).description}

    @app.post("/<any(describe, add, strike, forget):action>")
    def words(action: str) -> dict[str, Any]:
        getattr(teaching, action)(_body(_Text).text)
        return {}

    @app.post("/export/<any(csv, links):kind>")
    def export(kind: str) -> dict[str, Any]:
        return {"message": str(teaching.export_csv() if kind == "csv" else teaching.export_links())}

    @app.errorhandler(VlpError)
    def refuse(error: VlpError) -> tuple[dict[str, str], int]:
        return {"error": str(error)}, 400

    return app


def _guard(app: Flask, token: str, port: int) -> None:
    """`Host` stops a site whose name was pointed at this machine, and `Origin` one that posts to it."""
    hosts = {f"{name}:{port}".removesuffix(":80") for name in (HOST, "localhost")}

    @app.before_request
    def check() -> None:
        host, given = request.headers.get("Host"), request.args.get("token", "")
        is_ours = host in hosts and request.headers.get("Origin", f"http://{host}") == f"http://{host}"
        if not is_ours or not secrets.compare_digest(given.encode(errors="replace"), token.encode()):
            abort(403, "Open the address that vlp-asp teach printed, with its token.")

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.setdefault("Cache-Control", "no-store")
        response.headers.update({"Referrer-Policy": "same-origin", "X-Content-Type-Options": "nosniff"})
        return response


def _body(kind: type[Body]) -> Body:
    try:
        return msgspec.json.decode(request.get_data(), type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise VlpError(f"The request cannot be read: {error}") from None
