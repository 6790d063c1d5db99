"""The models that the built-in provider can run."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class BuiltinModel:
    name: str
    repository: str
    download_mb: int


DEFAULT_MODEL = BuiltinModel("smollm2-360m", "HuggingFaceTB/SmolLM2-360M-Instruct", 724)
MODELS = (DEFAULT_MODEL, BuiltinModel("smollm2-135m", "HuggingFaceTB/SmolLM2-135M-Instruct", 269))


def find_model(name: str) -> BuiltinModel | None:
    """By its short name or its repository's."""
    return next((model for model in MODELS if name.lower() in (model.name, model.repository.lower())), None)
