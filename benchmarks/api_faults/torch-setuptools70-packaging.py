"""Describe a C++ extension, without compiling it."""

import os

import torch
from torch.utils.cpp_extension import CppExtension

extension = CppExtension("fused_ops", ["fused_ops.cpp"])
assert "torch_cpu" in extension.libraries
assert any(os.path.exists(os.path.join(d, "torch", "extension.h")) for d in extension.include_dirs)
assert torch.ones(3).sum().item() == 3
