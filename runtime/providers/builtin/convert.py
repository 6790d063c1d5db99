"""Turns a Llama-shaped model's bfloat16 weights into CTranslate2's int8 format, without torch."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import Activation, TransformerDecoderModelSpec
from numpy.typing import NDArray
from tokenizers import Tokenizer


def convert(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    spec = TransformerDecoderModelSpec.from_config(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        num_heads_kv=config["num_key_value_heads"],
        activation=Activation.SWISH,
        ffn_glu=True,
        rms_norm=True,
        rotary_dim=0,
        rotary_interleave=False,
        rotary_base=config["rope_theta"],
    )
    _fill(spec.decoder, _Weights(source / "model.safetensors"))

    tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
    vocabulary = [tokenizer.id_to_token(token) for token in range(config["vocab_size"])]
    spec.register_vocabulary(vocabulary)
    spec.config.unk_token = vocabulary[0]
    spec.config.bos_token = vocabulary[config["bos_token_id"]]
    spec.config.eos_token = vocabulary[config["eos_token_id"]]
    spec.config.layer_norm_epsilon = config["rms_norm_eps"]

    spec.validate()
    spec.optimize(quantization="int8_float32")
    spec.save(str(target))
    shutil.copy(source / "tokenizer.json", target)


class _Weights:
    """A safetensors file. Its own library cannot hand bfloat16 to numpy."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as file:
            self._index = json.loads(file.read(int.from_bytes(file.read(8), "little")))
            self._start = file.tell()

    def __getitem__(self, name: str) -> NDArray[np.float16]:
        tensor = self._index[f"model.{name}.weight"]
        begin, end = tensor["data_offsets"]
        halves = np.fromfile(self._path, "<u2", count=(end - begin) // 2, offset=self._start + begin)
        # A bfloat16 is the upper half of a float32. Waiting as float16 halves the memory that converting takes.
        return (halves.astype(np.uint32) << 16).view(np.float32).astype(np.float16).reshape(tensor["shape"])


def _fill(decoder: Any, weights: _Weights) -> None:
    decoder.scale_embeddings = False
    decoder.embeddings.weight = decoder.projection.weight = weights["embed_tokens"]
    decoder.layer_norm.gamma = weights["norm"]
    for number, layer in enumerate(decoder.layer):
        at, attention, ffn = f"layers.{number}", layer.self_attention, layer.ffn
        attention.layer_norm.gamma = weights[f"{at}.input_layernorm"]
        attention.linear[0].weight = np.concatenate([weights[f"{at}.self_attn.{part}_proj"] for part in "qkv"])
        attention.linear[1].weight = weights[f"{at}.self_attn.o_proj"]
        ffn.layer_norm.gamma = weights[f"{at}.post_attention_layernorm"]
        ffn.linear_0.weight = weights[f"{at}.mlp.gate_proj"]
        ffn.linear_0_noact.weight = weights[f"{at}.mlp.up_proj"]
        ffn.linear_1.weight = weights[f"{at}.mlp.down_proj"]
