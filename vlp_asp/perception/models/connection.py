"""One chat completion from a server, with the ways in which servers differ and fail."""

import os
from typing import Any
from urllib.parse import urlsplit

import openai

from vlp_asp.errors import PerceptionError
from vlp_asp.perception.models.completion import Complaint, Completion, read_complaint, read_completion
from vlp_asp.perception.models.interface import NoAnswer
from vlp_asp.perception.models.source import first_line
from vlp_asp.perception.settings import KEY_VARIABLE, PerceptionSettings

RETRIES = 4

OPTIONAL = {
    "thinking_token_budget": (),
    "logprobs": (),
    "max_tokens": (),
    "temperature": (),
    "top_p": (),
    "top_k": (),
    "seed": (),
    "reasoning_effort": ("reasoning effort", "not support thinking"),
    "response_format": ("schema",),
}
"""Parameters that a request can do without, and other words for them in errors that have no `param` field."""

FILTERED = ("content_filter", "content_policy_violation", "invalid_prompt")
"""Error codes."""


class Rejected(PerceptionError):
    """An error that may come from the request's own content, so that other requests may succeed."""

    def __init__(self, said: str, status: int) -> None:
        super().__init__(said)
        self.status = status


class Connection:
    def __init__(self, settings: PerceptionSettings) -> None:
        self.settings = settings
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        self._refused: set[str] = set()
        try:
            url = urlsplit(settings.server or "")
            self.name = f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"
            self._client = openai.OpenAI(
                base_url=url._replace(path=url.path.rstrip("/") or "/v1").geturl(),
                api_key=self._key or "none",
                timeout=settings.timeout,
                max_retries=RETRIES,
                http_client=openai.DefaultHttpxClient(event_hooks={"response": [_advise_retries]}),
            )
        except Exception as error:  # from urllib or from the HTTP library
            raise PerceptionError(f"The server's address is not a valid URL: {first_line(error)}") from None

    def complete(self, messages: list[Any], **options: Any) -> Completion:
        """A parameter that the server refuses is left out, now and from then on."""
        create = self._client.chat.completions.with_raw_response.create
        while True:
            sent = self._accepted(options)
            try:
                return read_completion(create(model=self.settings.model, messages=messages, extra_body=sent).content)
            except openai.APIStatusError as error:
                complaint = read_complaint(error.response.content) or Complaint(error.response.text or str(error))
                if not (refused := _refused(error.status_code, complaint, sent)):
                    raise self._explain(error.status_code, complaint) from None
                self._refused.add(refused)
            except openai.APITimeoutError:
                raise PerceptionError(f"{self.name}: no reply within {self.settings.timeout:g} s.") from None
            except openai.APIConnectionError as error:
                cause = self._quote(error.__cause__ or error)
                raise PerceptionError(f"{self.name}: cannot reach the server: {cause} Is it running?") from None
            except (openai.OpenAIError, ValueError):
                raise PerceptionError(
                    f"{self.name}: the reply is not a chat completion. The URL of the API usually ends in /v1."
                ) from None

    def _accepted(self, options: dict[str, Any]) -> dict[str, Any]:
        sent = {name: value for name, value in options.items() if name not in self._refused}
        if "logprobs" not in sent:
            sent.pop("top_logprobs", None)
        if "max_tokens" not in sent:
            sent["max_completion_tokens"] = options["max_tokens"]
        return sent

    def _explain(self, status: int, complaint: Complaint) -> PerceptionError:
        said = f"the server answered {status}: {self._quote(complaint.message or complaint.code)}"
        if complaint.code in FILTERED:
            return NoAnswer(said)
        if status == 402 or complaint.spent:
            advice = "The quota is spent."
        elif status == 429:
            advice = "It stayed busy. Try again later, or with a smaller --batch-size."
        elif status == 401:
            advice = f"Put its key in the environment variable {KEY_VARIABLE}."
        elif status == 404:
            advice = f"Check the URL, and that --model names a model it serves (now {self.settings.model})."
        else:
            return Rejected(said, status)
        return PerceptionError(f"{self.name}: {said} {advice}")

    def _quote(self, message: object) -> str:
        """A server may repeat the key in its message."""
        text = str(message).replace(self._key, "(the key)") if self._key else str(message)
        return first_line(Exception(text))


def _refused(status: int, complaint: Complaint, sent: dict[str, Any]) -> str | None:
    """The parameter to blame: by the status, by the `param` field, or, failing both, by its name in the message."""
    if status == 403 and "logprobs" in sent and complaint.code not in FILTERED:
        return "logprobs"
    if status not in (400, 422):
        return None
    blamed = str(complaint.param or complaint.message).lower()
    named = (name for name, others in OPTIONAL.items() if any(word in blamed for word in (name, *others)))
    return next((name for name in named if name in sent), None)


def _advise_retries(response: Any) -> None:
    """The client retries by the status and the headers, so what a server says only in the body is copied there."""
    if not (complaint := read_complaint(response.read())):
        return
    if response.is_success:
        response.status_code = complaint.code if complaint.code in range(400, 600) else 502
    if complaint.spent or complaint.code in FILTERED:
        response.headers["x-should-retry"] = "false"
    elif complaint.delay:
        response.headers.setdefault("retry-after", complaint.delay)
