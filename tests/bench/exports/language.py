"""Text models."""

import shutil
from pydoc_data.topics import topics

import numpy as np
import torch
import transformers
from huggingface_hub import hf_hub_download
from torch import Tensor, nn

from bench.exports.recording import record, trace
from harness.cases import Case, DataSet
from harness.compare import Array
from harness.oracle import Oracle


def sentences(batch: int, length: int) -> list[Array]:
    """BERT's three inputs. Each sentence is shorter than the one before, and padded."""
    tokens = np.random.default_rng(length).integers(2000, 20000, (batch, length))
    mask = (np.arange(length) < length - 3 * np.arange(batch)[:, None]).astype(np.int64)
    return [tokens * mask, mask, np.zeros_like(tokens)]


def minilm(case: Case, sizes: list[tuple[int, int]]) -> None:
    shutil.copyfile(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), case.model)
    record(case, *(sentences(batch, length) for batch, length in sizes))


class CachedDecoder(nn.Module):
    """Spells a language model's key-value cache out as inputs and outputs: key, value, layer by layer."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, tokens: Tensor, mask: Tensor, positions: Tensor, *past: Tensor) -> tuple[Tensor, ...]:
        cache = transformers.DynamicCache()
        for layer, (key, value) in enumerate(zip(past[::2], past[1::2], strict=True)):
            cache.update(key, value, layer)
        result = self.model(tokens, attention_mask=mask, position_ids=positions, past_key_values=cache)
        return result.logits, *(part for layer in cache.layers for part in (layer.keys, layer.values))


def decoder_inputs(tokens: Array, past: list[Array]) -> list[Array]:
    seen = past[0].shape[2]
    total = seen + tokens.shape[1]
    return [tokens, np.ones((1, total), np.int64), np.arange(seen, total)[None], *past]


def distilgpt2(case: Case) -> None:
    """The data sets continue one text: a prompt on an empty cache, two single tokens, then three at once."""
    model = transformers.GPT2LMHeadModel.from_pretrained("distilbert/distilgpt2", attn_implementation="eager")
    config = model.config
    parts = [f"{layer}.{part}" for layer in range(config.n_layer) for part in ("key", "value")]
    past_names, present_names = ([f"{role}.{part}" for part in parts] for role in ("past", "present"))

    def blank_cache(length: int) -> list[Array]:
        return [
            np.zeros((1, config.n_head, length, config.n_embd // config.n_head), np.float32) for _ in parts
        ]

    text = np.array([[464, 2068, 7586, 21831, 18045, 625, 262, 16931, 3290, 13]])
    names = ["input_ids", "attention_mask", "position_ids", *past_names]
    axes = {name: {0: "batch", 1: "sequence"} for name in ("input_ids", "position_ids", "logits")}
    axes["attention_mask"] = {0: "batch", 1: "total"}
    axes |= {name: {0: "batch", 2: "past"} for name in past_names}
    axes |= {name: {0: "batch", 2: "total"} for name in present_names}
    example = dict(zip(names, decoder_inputs(text[:, :4], blank_cache(3)), strict=True))
    trace(case, CachedDecoder(model), example, ["logits", *present_names], axes)

    with torch.no_grad():
        uncached = model(torch.from_numpy(text)).logits.numpy()
    oracle, past = Oracle(case.model), blank_cache(0)
    for number, span in enumerate((slice(0, 5), slice(5, 6), slice(6, 7), slice(7, 10))):
        inputs = decoder_inputs(text[:, span], past)
        logits, *past = oracle.run(inputs)
        np.testing.assert_allclose(logits, uncached[:, span], atol=1e-2, err_msg="the trace froze a size")
        case.write_data_set(number, DataSet(inputs, [logits, *past]))


class Logits(nn.Module):
    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, tokens: Tensor) -> Tensor:
        return self.model(tokens, attention_mask=torch.ones_like(tokens), use_cache=False).logits


def next_words(case: Case, source: str) -> None:
    """The passages are the openings of the topics in Python's own help."""
    length = 48
    tokenizer = transformers.AutoTokenizer.from_pretrained(source)
    rows = [tokenizer(" ".join(text.replace("*", "").split()[:200])).input_ids for text in topics.values()]
    passages = np.array(list(dict.fromkeys(tuple(row[:length]) for row in rows if len(row) >= length))[:32])
    np.save(case.folder / "passages.npy", passages)
    model = transformers.AutoModelForCausalLM.from_pretrained(
        source, attn_implementation="eager", dtype=torch.float32
    )
    trace(case, Logits(model), {"input_ids": passages[:1]}, ["logits"])
    record(case, [passages[:1]])
