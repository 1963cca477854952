"""A model's tokenizer, read without Transformers."""

from pathlib import Path
from typing import Any

from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from fewlabel.encoders.pretrained.hub import agrees, read_json

_BERT_TOKENS = {f"{kind}_token": f"[{kind.upper()}]" for kind in ("unk", "sep", "pad", "cls", "mask")}


def read_tokenizer(folder: Path, config: dict[str, Any]) -> Tokenizer | None:
    """tokenizer.json, unless Transformers would alter it after the other files."""
    if not (folder / "tokenizer.json").is_file():
        return None
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    sides = [(own or {}).get("direction", "right") for own in (tokenizer.padding, tokenizer.truncation)]
    tokenizer.no_padding()
    config = config | read_json(folder / "special_tokens_map.json")
    kind = config.get("tokenizer_class") or ""
    supported = (
        (kind in ("PreTrainedTokenizerFast", "TokenizersBackend") or _is_berts(tokenizer, config))
        and sides == ["right", "right"]
        and agrees(config, padding_side="right", truncation_side="right", split_special_tokens=False)
        and not config.keys() & {"add_bos_token", "add_eos_token", "auto_map", "processor_class"}
        and set(tokenizer.encode("a").type_ids) == {0}
        and tokenizer.encode("").ids
        and _has_added_tokens(tokenizer, config, read_json(folder / "added_tokens.json"))
    )
    return tokenizer if supported else None


def _is_berts(tokenizer: Tokenizer, config: dict[str, Any]) -> bool:
    """Transformers builds a `BertTokenizer` afresh from `config`, and keeps little but the vocabulary."""
    model, normalizer = tokenizer.model, tokenizer.normalizer
    return (
        config.get("tokenizer_class") in ("BertTokenizer", "BertTokenizerFast")
        and isinstance(model, models.WordPiece)
        and (model.unk_token, model.continuing_subword_prefix) == ("[UNK]", "##")
        and model.max_input_chars_per_word == 100
        and isinstance(tokenizer.pre_tokenizer, pre_tokenizers.BertPreTokenizer)
        and isinstance(normalizer, normalizers.BertNormalizer)
        and normalizer.clean_text
        and normalizer.lowercase == config.get("do_lower_case", True)
        and normalizer.strip_accents == config.get("strip_accents")
        and normalizer.handle_chinese_chars == config.get("tokenize_chinese_chars", True)
        and all(_content(config.get(name, token)) == token for name, token in _BERT_TOKENS.items())
        and set(_BERT_TOKENS.values()) <= set(map(str, tokenizer.get_added_tokens_decoder().values()))
        and tokenizer.encode("").tokens == ["[CLS]", "[SEP]"]
    )


def _has_added_tokens(tokenizer: Tokenizer, config: dict[str, Any], old: dict[str, int]) -> bool:
    """Whether tokenizer.json has every token that the other files add, with the same options."""
    added = {
        str(number): token.__getstate__() for number, token in tokenizer.get_added_tokens_decoder().items()
    }
    named = [token for name, token in config.items() if name.endswith("_token") and token]
    extra = [*(config.get("additional_special_tokens") or ()), *(config.get("extra_special_tokens") or ())]
    wanted = set(map(_content, [*named, *extra, *old]))
    return wanted <= set(map(_content, added.values())) and agrees(config, added_tokens_decoder=added)


def _content(token: Any) -> Any:
    return token["content"] if isinstance(token, dict) else token
