"""Peak memory of loading the default models in bfloat16, with their files mapped and with them read.

python -m benchmarks.loading
"""

import multiprocessing
import resource
from contextlib import nullcontext

import torch
import transformers

from vlp_asp.perception.models import loading
from vlp_asp.perception.models.source import locate
from vlp_asp.perception.settings import DEFAULT_MODEL

MODELS = {
    "google/siglip2-base-patch16-224": transformers.AutoModel,
    DEFAULT_MODEL: transformers.AutoModelForImageTextToText,
    "facebook/detr-resnet-50": transformers.AutoModelForObjectDetection,
}


def measure(way: str) -> None:
    loading.precision = lambda device: torch.bfloat16
    if way == "mapped":
        loading._unmapped = nullcontext
    models = [loading.load(kind, locate(name), "cpu") for name, kind in MODELS.items()]
    print(f"{way}: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB for {len(models)} models")


if __name__ == "__main__":
    for way in ("mapped", "read"):
        process = multiprocessing.Process(target=measure, args=[way])
        process.start()
        process.join()
