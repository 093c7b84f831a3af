"""The kinds of error."""

import runpy
from pathlib import Path

import pytest

from lockgen.model.errors import BadInput
from lockgen.rules.diagnosis import Log
from lockgen.rules.error_kinds import known_error_kinds, load_error_kinds

UNRELATED = runpy.run_path(str(Path(__file__).with_name("test_knowledge.py")))["UNRELATED"]
MESSAGES = {
    "gpu-no-kernel-image": [
        "RuntimeError: CUDA error: no kernel image is available for execution on the device",
        "A10G with CUDA capability sm_86 is not compatible with the current PyTorch installation.",
        "CUDADriverError: CUDA_ERROR_NO_BINARY_FOR_GPU",
    ],
    "gpu-driver-too-old": [
        "RuntimeError: The NVIDIA driver on your system is too old (found version 11040).",
        "CUDA failure 35: CUDA driver version is insufficient for CUDA runtime version ; GPU=0",
        "code=35(cudaErrorInsufficientDriver)",
    ],
    "gpu-unsupported-ptx": [
        "CUDA error: the provided PTX was compiled with an unsupported toolchain.",
        "ptxas a.ptx, line 5; fatal   : Unsupported .version 8.4; current version is '8.2'",
    ],
    "gpu-cuda-library-missing": [
        "ImportError: libcudart.so.12: cannot open shared object file: No such file or directory",
        "providers_cuda.so with error: libcublasLt.so.11: cannot open shared object file",
        "OSError: libnvrtc.so.13: cannot open shared object file",
        "Unable to load cuFFT. Is it installed?",
        "gpu_device.cc:1689] Cannot dlopen some GPU libraries. Please make sure",
    ],
    "gpu-torch-symbol-undefined": [
        "ImportError: flash_attn_2_cuda.so: undefined symbol: _ZN3c104cuda9SetDeviceEi",
        "OSError: _C.so: undefined symbol: _ZNK2at6Tensor7optionsEv",
    ],
    "gpu-torchvision-operators-missing": [
        "RuntimeError: operator torchvision::nms does not exist",
        "RuntimeError: No such operator torchvision::nms",
        "ValueError: Could not find the operator torchvision::nms",
        "RuntimeError: Couldn't load custom C++ ops. This can happen if",
    ],
    "system-library-missing": [
        "ImportError: libGL.so.1: cannot open shared object file: No such file or directory",
        "OSError: libgomp.so.1: cannot open shared object file: No such file or directory",
        "OSError: sndfile library not found",
    ],
    "system-executable-stack": [
        "ImportError: libtorch_cpu.so: cannot enable executable stack as shared object requires",
    ],
    "numpy-1-aliases": ["AttributeError: module 'numpy' has no attribute 'int'."],
    "numpy-2-names": [
        "AttributeError: `np.sctypes` was removed in the NumPy 2.0 release.",
        "AttributeError: module 'numpy' has no attribute 'bool8'. Did you mean: 'bool'?",
        "ValueError: Unable to avoid copy while creating an array as requested.",
    ],
    "numpy-2-abi": [
        "AttributeError: _ARRAY_API not found",
        "numpy.dtype size changed, may indicate binary incompatibility. "
        "Expected 96 from C header, got 88 from PyObject",
    ],
    "numpy-older-than-1-16": ["numpy.ufunc size changed. Expected 216 from C header, got 192"],
    "numpy-older-than-1-20": ["numpy.ndarray size changed. Expected 88 from C header, got 80"],
    "numpy-older-than-1-22": ["numpy.ndarray size changed. Expected 96 from C header, got 88"],
    "pkg-resources-missing": ["ModuleNotFoundError: No module named 'pkg_resources'"],
    "protobuf-old-generated-code": ["TypeError: Descriptors cannot be created directly."],
    "markupsafe-soft-unicode": ["ImportError: cannot import name 'soft_unicode' from 'markupsafe'"],
    "hub-cached-download": ["cannot import name 'cached_download' from 'huggingface_hub'"],
    "httpx-removed-arguments": ["Client.__init__() got an unexpected keyword argument 'proxies'"],
    "pillow-removed-names": ["AttributeError: module 'PIL.Image' has no attribute 'ANTIALIAS'"],
    "scipy-triangles": ["ImportError: cannot import name 'triu' from 'scipy.linalg'"],
    "setuptools-strict-requirements": [
        "'extras_require' must be a dictionary whose values are strings or lists of strings "
        "containing valid project/version requirement specifiers."
    ],
    "torch-script-removed": ["AttributeError: module 'torch.jit' has no attribute 'script'."],
    "hub-1-names": ["ImportError: cannot import name 'HfFolder' from 'huggingface_hub'"],
    "cython-3-build": ["AttributeError: 'build_ext' object has no attribute 'cython_sources'"],
}
ENTRY = """[[error]]
id = "gpu-a"
reason = "It breaks."
fixes = ["mend it"]
wording = [{ pattern = "broken", source = "our own run" }]
"""


def kinds(log):
    return [error.id for error, _ in Log(log).kinds(known_error_kinds())]


@pytest.mark.parametrize("error", known_error_kinds(), ids=lambda error: error.id)
def test_every_wording_matches_a_message_of_its_kind_alone(error):
    found = [Log(message).kinds(known_error_kinds()) for message in MESSAGES[error.id]]
    assert [[kind for kind, _ in each] for each in found] == [[error]] * len(found)
    assert {each[0][1] for each in found} == set(error.wording)


@pytest.mark.parametrize(
    "message",
    [
        *(f'  File "/env/site-packages/{file}", line 1, in f\n{text}' for file, text in UNRELATED),
        "ImportError: libcurl.so.4: cannot open shared object file: No such file or directory",
        "ImportError: _ssl.so: undefined symbol: _ZN4absl6StatusC1Ev",
        "Successfully opened dynamic library libcudart.so.11.0",
    ],
)
def test_other_errors_match_no_kind(message):
    assert kinds(message) == []


def test_the_last_error_in_the_log_comes_first():
    first, last = "gpu-no-kernel-image", "gpu-cuda-library-missing"
    assert kinds(f"{MESSAGES[first][0]}\n{MESSAGES[last][0]}") == [last, first]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (ENTRY + 'packages = ["torch<2"]', "unknown field `packages`"),
        (ENTRY.replace('"broken"', '"broken("'), "not a regular expression"),
        (ENTRY.replace('["mend it"]', "[]"), "fixes"),
        (ENTRY * 2, "listed twice"),
    ],
)
def test_the_loader_is_strict(tmp_path, text, complaint):
    (path := tmp_path / "errors.toml").write_text(text)
    with pytest.raises(BadInput, match=complaint):
        load_error_kinds(path)
