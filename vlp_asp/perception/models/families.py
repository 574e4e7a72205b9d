"""Opening a local model, with the fastest way of running it that its architecture allows."""

from transformers import AutoModelForImageTextToText, PreTrainedConfig
from transformers.models.auto.modeling_auto import MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES

from vlp_asp.errors import PerceptionError
from vlp_asp.perception.models import loading, one_pass, shared_image
from vlp_asp.perception.models.interface import Usage
from vlp_asp.perception.models.local import LocalModel
from vlp_asp.perception.models.source import Source
from vlp_asp.perception.settings import PerceptionSettings


def open_local(source: Source, settings: PerceptionSettings, usage: Usage) -> LocalModel:
    with loading.reported(f"{source.name}: cannot load the model"):
        _check_kind(source)
    model, processor = loading.load(AutoModelForImageTextToText, source, settings.device, settings.trust_remote_code)
    with loading.reported(f"{source.name}: cannot use the model"):
        if model.config.model_type in one_pass.MODEL_TYPES:
            return one_pass.OnePassModel(model, processor, settings, usage, source.version)
        if model.config.model_type in shared_image.MODEL_TYPES:
            return shared_image.SharedImageModel(model, processor, settings, usage)
        return LocalModel(model, processor, settings, usage)


def _check_kind(source: Source) -> None:
    """A model may bring code of its own with another interface. That is found before any of it is fetched or run."""
    config, _ = PreTrainedConfig.get_config_dict(source.name, revision=source.commit)
    kind = config.get("model_type")
    own_classes = [name for name in config.get("auto_map", ()) if name.startswith("AutoModel")]
    if (
        not own_classes
        or "AutoModelForImageTextToText" in own_classes
        or kind in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES
    ):
        return
    ways = "Serve it with vLLM or the like, and pass --server URL."
    if kind == "internvl_chat":
        converted = f"{source.name}-hf" if source.commit else "OpenGVLab/InternVL3-8B-hf"
        ways = f"Use a checkpoint whose name ends in -hf, such as {converted}, or serve it and pass --server URL."
    raise PerceptionError(f"{source.name}: transformers cannot run a model of type '{kind}' on images and text. {ways}")
