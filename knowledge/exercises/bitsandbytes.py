"""Build quantized layers, and run one where the release can without a GPU."""

# exercise versions: >=0.42
# exercise needs: torch

import bitsandbytes as bnb
import torch
from exercise import version

torch.manual_seed(0)
assert bnb.nn.Linear8bitLt(64, 8, has_fp16_weights=False).weight.shape == (8, 64)
layer = bnb.nn.Linear4bit(64, 64, quant_type="nf4", compute_dtype=torch.float32)
assert bnb.optim.AdamW8bit(torch.nn.Linear(2, 1).parameters()).param_groups

if version("bitsandbytes") >= (0, 46):
    weights = torch.randn(64, 64)
    packed, state = bnb.functional.quantize_4bit(weights, quant_type="nf4")
    assert (
        bnb.functional.dequantize_4bit(packed, state).reshape(64, 64) - weights
    ).abs().mean() < 0.2
    assert layer.to("cpu")(torch.ones(2, 64)).shape == (2, 64)
