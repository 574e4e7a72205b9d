"""The models that find and outline objects. Each is loaded when first used, and takes and gives plain arrays."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

from vlp_asp.perception.models.source import Source, locate
from vlp_asp.perception.ranking import Array

if TYPE_CHECKING:
    from PIL.Image import Image

OUTLINER_SIDE = 512
"""Half of what SAM 2 was trained on. It is four times as fast, and enough for an object on a plain ground."""


class Network:
    kind: ClassVar[str]
    """Its class in transformers."""

    def __init__(self, name: str, revision: str | None, device: str | None) -> None:
        self.source: Source = locate(name, revision)
        self._device = device

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        import transformers

        from vlp_asp.perception.models.loading import load

        model, processor = load(getattr(transformers, self.kind), self.source, self._device)
        self._adapt(model)
        return model, processor

    def _adapt(self, model: Any) -> None:
        """Change the model once it is loaded."""

    def _running(self) -> Any:
        from vlp_asp.perception.models.loading import reported

        return reported(f"{self.source.name}: the model failed")


class Detector(Network):
    """DETR, which knows a fixed list of kinds."""

    kind = "AutoModelForObjectDetection"

    def labels(self) -> list[str]:
        with self._running():
            from transformers import PreTrainedConfig

            config, _ = PreTrainedConfig.get_config_dict(self.source.name, revision=self.source.commit)
            return list(config["id2label"].values())

    def detect(self, image: "Image", side: int) -> tuple[Array, Array, list[str]]:
        """Boxes, their scores and their names."""
        model, processor = self._loaded
        with self._running():
            size = {"shortest_edge": side, "longest_edge": side * 5 // 3}
            inputs = processor(images=image, size=size, return_tensors="pt")
            outputs = model(**inputs.to(model.device, model.dtype))
            scores, labels = outputs.logits[0].float().softmax(-1)[:, :-1].max(-1)
            names = [model.config.id2label[label] for label in labels.tolist()]
            return _corners(outputs.pred_boxes[0]), scores.cpu().numpy(), names


class Proposer(Network):
    """OWL-ViT, which looks for any words."""

    kind = "OwlViTForObjectDetection"

    def _adapt(self, model: Any) -> None:
        self._queries: dict[tuple[str, ...], Any] = {}

    def propose(self, image: "Image", words: Sequence[str]) -> tuple[Array, Array]:
        """Boxes, and the score of each for each word."""
        model, processor = self._loaded
        with self._running():
            if (asked := tuple(words)) not in self._queries:
                texts = [f"a photo of a {word}" for word in words]
                tokens = processor(text=texts, truncation=True, return_tensors="pt").to(model.device)
                self._queries[asked] = model.owlvit.get_text_features(**tokens).pooler_output[None]
            pixels = processor(images=image, return_tensors="pt").pixel_values.to(model.device, model.dtype)
            grid, _ = model.image_embedder(pixels)
            patches = grid.flatten(1, 2)
            logits, _ = model.class_predictor(patches, self._queries[asked])
            return _corners(model.box_predictor(patches, grid)[0]), logits[0].float().sigmoid().cpu().numpy()


class Outliner(Network):
    """SAM 2, which tells which pixels of a box are the object."""

    kind = "Sam2Model"

    def _adapt(self, model: Any) -> None:
        model.prompt_encoder.input_image_size = OUTLINER_SIDE
        model.prompt_encoder.image_embedding_size = (OUTLINER_SIDE // 16,) * 2
        model.backbone_feature_sizes = [(OUTLINER_SIDE // stride,) * 2 for stride in (4, 8, 16)]

    def outline(self, image: "Image", boxes: Array) -> tuple[Array, Array]:
        """A mask for each box, and how good the model takes it to be."""
        import torch

        model, processor = self._loaded
        with self._running():
            size = {"height": OUTLINER_SIDE, "width": OUTLINER_SIDE}
            pixels = processor.image_processor(images=image, size=size, return_tensors="pt").pixel_values
            outputs = model(
                pixel_values=pixels.to(model.device, model.dtype),
                input_boxes=torch.tensor(boxes[None] * OUTLINER_SIDE, device=model.device),
                multimask_output=False,
            )
            masks = torch.nn.functional.interpolate(outputs.pred_masks[0].float(), image.size[::-1], mode="bilinear")
            return (masks[:, 0] > 0).cpu().numpy(), outputs.iou_scores.flatten().float().cpu().numpy()


def _corners(centred: Any) -> Array:
    from torchvision.ops import box_convert

    return box_convert(centred.float(), "cxcywh", "xyxy").clamp(0, 1).cpu().numpy()  # type: ignore[no-any-return]
