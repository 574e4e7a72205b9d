"""The user's choices about how images are seen."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from vlp_asp.errors import PerceptionError

DEFAULT_MODEL = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"

Method = Literal["probing", "listing", "tagging"]
Strategy = Literal["auto", Method]

THINKING_TOKENS = {"none": 0, "minimal": 256, "low": 1024, "medium": 4096, "high": 16384}
"""The tokens that a thinking model gets before its answer, by effort."""

DEFAULT_EFFORT = "medium"

SAMPLING = {"temperature": 1.0, "top_p": 1.0, "top_k": 50}
"""Under a seed. All are stated, because a model's own settings may leave only one token to choose from."""

KEY_VARIABLE = "VLP_ASP_API_KEY"
"""Holds a server's key. Not OPENAI_API_KEY, which would go to every server that the user tries."""


@dataclass(frozen=True)
class PerceptionSettings:
    model: str = DEFAULT_MODEL
    """A name on the Hugging Face hub, a folder, or the model's name on the server."""
    strategy: Strategy = "auto"
    """`auto` probes small local models, has large ones write lists, and has a server tag each image."""
    server: str | None = None
    """The base URL of an OpenAI-compatible server. Its key, if it needs one, is read from the environment."""
    device: str | None = None
    """A torch device; by default the machine's accelerator, or else the CPU."""
    trust_remote_code: bool = False
    prompts: Path | None = None
    """A folder of files that replace the built-in prompts of the same name."""
    seed: int | None = None
    """Sample replies with this seed; by default decoding is greedy."""
    effort: str | None = None
    """How long a thinking model may think: none, minimal, low, medium or high."""
    revision: str | None = None
    """The commit of a hub model; by default the one already downloaded, or else the newest."""
    batch_size: int = 8
    """Prompts that a local model runs together, or requests that a server has open at once."""
    timeout: float = 300.0
    """Seconds to wait for one reply from a server."""
    boxes: bool = False
    """Whether to find where each object is. A grammar that speaks of positions turns this on."""

    def __post_init__(self) -> None:
        if self.strategy not in get_args(Strategy):
            raise PerceptionError(f"Unknown perception '{self.strategy}'. Choose auto, probing, listing or tagging.")
        if self.effort not in (None, *THINKING_TOKENS):
            raise PerceptionError(f"Unknown effort '{self.effort}'. Choose one of: {', '.join(THINKING_TOKENS)}.")
        if self.server is not None and not self.server.startswith(("http://", "https://")):
            raise PerceptionError("The server must be a URL such as http://localhost:8000/v1.")
        if self.batch_size < 1 or self.timeout <= 0:
            raise PerceptionError("The batch size and the timeout must be above zero.")
