"""The tokenizer, prompt and pooling that a Sentence Transformers folder describes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from fewlabel.encoders.pretrained.hub import agrees, read_json
from fewlabel.encoders.pretrained.tokenizer import read_tokenizer

FILES = [
    "modules.json",
    "config.json",
    "config_sentence_transformers.json",
    "sentence_bert_config.json",
    "1_Pooling/config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
]
_MODULES = [("Transformer", ""), ("Pooling", "1_Pooling"), ("Normalize", "2_Normalize")]
_TRANSFORMER = {
    "do_lower_case": False,
    "transformer_task": "feature-extraction",
    "modality_config": {"text": {"method": "forward", "method_output_name": "last_hidden_state"}},
    "module_output_name": "token_embeddings",
}
_OLD_POOLING = {"pooling_mode_mean_tokens": "mean", "pooling_mode_cls_token": "cls"}


@dataclass(frozen=True)
class SentenceSettings:
    tokenizer: Tokenizer
    prompt: str
    pooling: str
    tokens: int


def read_settings(folder: Path, positions: int) -> SentenceSettings | None:
    """None unless the model is a transformer and then mean or class-token pooling, with no other option."""
    modules = [
        (module["type"].rpartition(".")[2], module["path"])
        if module["type"].startswith("sentence_transformers.")
        else None
        for module in read_json(folder / "modules.json")
    ]
    model = read_json(folder / "config_sentence_transformers.json")
    transformer = read_json(folder / "sentence_bert_config.json")
    pooling = read_json(folder / "1_Pooling/config.json")
    prompt = model.get("prompts", {}).get(model.get("default_prompt_name")) or ""
    old = [_OLD_POOLING.get(name) for name, on in pooling.items() if name.startswith("pooling_mode_") and on]
    modes: list[Any] = [pooling["pooling_mode"]] if "pooling_mode" in pooling else old
    supported = (
        modules in (_MODULES, _MODULES[:2])
        and agrees(model, model_type="SentenceTransformer", truncate_dim=None, requirements=None)
        and transformer
        and transformer.keys() <= {"max_seq_length", *_TRANSFORMER}
        and agrees(transformer, **_TRANSFORMER)
        and modes in (["mean"], ["cls"])
        and (not prompt or agrees(pooling, include_prompt=True))
    )
    config = read_json(folder / "tokenizer_config.json")
    if not supported or not (tokenizer := read_tokenizer(folder, config)):
        return None
    longest = transformer.get("max_seq_length") or min(config.get("model_max_length") or positions, positions)
    tokenizer.enable_truncation(int(longest))
    return SentenceSettings(tokenizer, prompt, modes[0], int(longest))
