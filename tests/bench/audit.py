"""Times `ropecheck.audit` on a 70B architecture built tiny, and on SmolLM2 with its weights."""

import contextlib
import io
import time

import torch
import transformers

import ropecheck
from ropecheck._tiny_model import tiny_model

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
LARGE = transformers.LlamaConfig(
    hidden_size=8192, num_attention_heads=64, num_key_value_heads=8, num_hidden_layers=80,
    intermediate_size=28672, vocab_size=128256, max_position_embeddings=131072,
)  # fmt: skip
AUTO = transformers.AutoModelForCausalLM
MODELS = {
    "Llama 70B, built tiny": lambda: tiny_model(LARGE, AUTO, None, trusted=False),
    "SmolLM2-135M in f32": lambda: AUTO.from_pretrained(SMOL, dtype=torch.float32),
    "SmolLM2-135M in bf16": lambda: AUTO.from_pretrained(SMOL, dtype=torch.bfloat16),
}

for name, load in MODELS.items():
    start = time.perf_counter()
    with contextlib.redirect_stderr(io.StringIO()):
        result = ropecheck.audit(load, seed=1)
    seconds = time.perf_counter() - start
    print(f"audit of {name}: {seconds:.1f} s with loading, for {result['total']['calls']} calls")
