"""One chat completion from a server, with the ways in which servers differ and fail."""

import os
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import openai

from vlp_asp.errors import PerceptionError
from vlp_asp.perception.models.interface import TooManyImages
from vlp_asp.perception.models.source import first_line
from vlp_asp.perception.settings import PerceptionSettings

KEY_VARIABLE = "VLP_ASP_API_KEY"
"""Not OPENAI_API_KEY, which would go to every server that the user tries."""

RETRIES = 4

OPTIONAL = {
    "max_tokens": ("max_tokens",),
    "temperature": ("temperature",),
    "seed": ("seed",),
    "reasoning_effort": ("reasoning_effort", "reasoning effort", "not support thinking"),
    "response_format": ("response_format", "json_schema", "schema"),
    "logprobs": ("logprobs",),
}
"""Parameters that a request can do without, and the words with which servers refuse them."""


class Completion(NamedTuple):
    text: str
    thought: str
    rivals: list[tuple[str, float]]
    """The likeliest first words, with their log-probabilities."""
    cut: bool
    prompt_tokens: int
    completion_tokens: int
    thinking_tokens: int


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
                http_client=openai.DefaultHttpxClient(event_hooks={"response": [_forbid_vain_retries]}),
            )
        except Exception as error:  # from urllib or from the HTTP library
            raise PerceptionError(f"The server's address is not a valid URL: {first_line(error)}") from None

    def complete(self, content: list[dict[str, Any]], **options: Any) -> Completion:
        """A parameter that the server refuses is left out, now and from then on."""
        while True:
            sent = self._accepted(options)
            try:
                messages: Any = [{"role": "user", "content": content}]
                return _read(self._client.chat.completions.create(model=self.settings.model, messages=messages, **sent))
            except openai.APIStatusError as error:
                said = str(error.body).lower()
                refused = [name for name in sent if any(sign in said for sign in OPTIONAL.get(name, ()))]
                if error.status_code not in (400, 422) or not refused:
                    raise self._explain(error, images=len(content) - 1) from None
                self._refused.add(refused[0])
            except openai.APITimeoutError:
                raise PerceptionError(f"{self.name}: no reply within {self.settings.timeout:g} s.") from None
            except openai.APIConnectionError as error:
                cause = self._quote(error.__cause__ or error)
                raise PerceptionError(f"{self.name}: cannot reach the server: {cause} Is it running?") from None
            except (openai.OpenAIError, AttributeError, LookupError, TypeError, ValueError):
                raise PerceptionError(
                    f"{self.name}: the reply is not a chat completion. The URL of the API usually ends in /v1."
                ) from None

    def _accepted(self, options: dict[str, Any]) -> dict[str, Any]:
        sent = {name: value for name, value in options.items() if name.removeprefix("top_") not in self._refused}
        return sent if "max_tokens" in sent else sent | {"max_completion_tokens": options["max_tokens"]}

    def _explain(self, error: openai.APIStatusError, images: int) -> PerceptionError:
        status, model = error.status_code, self.settings.model
        body = error.body if isinstance(error.body, dict) else {}
        said = f"{self.name}: the server answered {status}: {self._quote(body.get('message') or error.body or error)}"
        if status in (401, 403):
            return PerceptionError(f"{said} Put its key in the environment variable {KEY_VARIABLE}.")
        if status == 404:
            return PerceptionError(f"{said} Check the URL, and that --model names a model it serves (now {model}).")
        if status == 429:
            spent = _is_spent(error.response)
            return PerceptionError(f"{said} {'The quota is spent.' if spent else 'It stayed busy. Try again later.'}")
        kind = TooManyImages if images > 1 else PerceptionError
        return kind(f"{said} Check that {model} can see images, and that the server's context is long enough.")

    def _quote(self, message: object) -> str:
        """A server may repeat the key in its message."""
        text = str(message).replace(self._key, "(the key)") if self._key else str(message)
        return first_line(Exception(text))


def _is_spent(response: Any) -> bool:
    return response.status_code == 429 and "retry-after" not in response.headers and b"quota" in response.read().lower()


def _forbid_vain_retries(response: Any) -> None:
    """The client retries every 429, but a spent quota is final."""
    if _is_spent(response):
        response.headers["x-should-retry"] = "false"


def _read(reply: Any) -> Completion:
    """Servers leave out whatever they like."""
    choice, usage = reply.choices[0], reply.usage
    tokens = [token for token in getattr(choice.logprobs, "content", None) or [] if token.token.strip()]
    message = choice.message
    return Completion(
        text=(message.content or "").strip(),
        thought=getattr(message, "reasoning_content", None) or getattr(message, "reasoning", None) or "",
        rivals=[(rival.token.strip(), min(0.0, rival.logprob)) for token in tokens[:1] for rival in token.top_logprobs],
        cut=choice.finish_reason == "length",
        prompt_tokens=int(getattr(usage, "prompt_tokens", 0) or 0),
        completion_tokens=int(getattr(usage, "completion_tokens", 0) or 0),
        thinking_tokens=int(getattr(getattr(usage, "completion_tokens_details", None), "reasoning_tokens", 0) or 0),
    )
