"""Real little wheels and source releases."""

import base64
import hashlib
import io
import struct
import tarfile
import zipfile


def core_metadata(name, version, requires=(), extras=(), python=None):
    lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    lines += [f"Requires-Python: {python}"] if python else []
    lines += [f"Provides-Extra: {extra}" for extra in extras]
    lines += [f"Requires-Dist: {requirement}" for requirement in requires]
    return "\n".join(lines) + "\n"


def wheel(name, version, metadata, tag="py3-none-any", code="", files=None, module=None):
    stem = name.replace("-", "_").replace(".", "_")
    info = f"{stem}-{version}.dist-info"
    main = {f"{module or stem}/__init__.py": f"__version__ = {version!r}\n{code}"}
    members = {
        **({} if module is False else main),
        **(files or {}),
        f"{info}/METADATA": metadata,
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
    }
    members = {k: v.encode() if isinstance(v, str) else v for k, v in members.items()}
    record = [f"{path},sha256={_digest(data)},{len(data)}" for path, data in members.items()]
    members[f"{info}/RECORD"] = "\n".join([*record, f"{info}/RECORD,,", ""]).encode()
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, data in members.items():
            archive.writestr(zipfile.ZipInfo(path), data, zipfile.ZIP_DEFLATED)
    return f"{stem}-{version}-{tag}.whl", buffer.getvalue()


def sdist(name, version, files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for path, text in files.items():
            member = tarfile.TarInfo(f"{name}-{version}/{path}")
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return f"{name}-{version}.tar.gz", buffer.getvalue()


def backend_files(name, version, code="", requires="[]", tools=()):
    """A source tree whose own backend runs `code`, and works out the expression `requires`."""
    filename, content = wheel(name, version, "")
    backend = f"""import io, os, sys, zipfile
{code}
def build_wheel(folder, config_settings=None, metadata_directory=None):
    metadata = {core_metadata(name, version)!r}
    metadata += "".join("Requires-Dist: %s\\n" % each for each in {requires})
    plain = zipfile.ZipFile(io.BytesIO({content!r}))
    with zipfile.ZipFile(os.path.join(folder, {filename!r}), "w") as made:
        for member in plain.namelist():
            made.writestr(member, metadata if member.endswith("METADATA") else plain.read(member))
    return {filename!r}
"""
    system = f'requires = {list(tools)}\nbuild-backend = "backend"\nbackend-path = ["."]'
    return {"pyproject.toml": f"[build-system]\n{system}\n", "backend.py": backend}


def torch_files(cuda, architectures):
    flags = ";".join(f"-gencode;arch=compute_{n},code=sm_{n}" for n in architectures)
    return {
        "torch/version.py": f"cuda: Optional[str] = {cuda!r}\n",
        "torch/include/ATen/cuda/CUDAConfig.h": f'#define NVCC_FLAGS_EXTRA "{flags}"\n',
    }


def _digest(data):
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()


def fatbin(cubins=(), ptx=(), ptx_version=(8, 7)):
    """One container, with headers as nvcc writes them and no real code."""
    entries = b""
    for kind, architectures in ((2, cubins), (1, ptx)):
        for architecture in map(str, architectures):
            flags = {"a": 0x100000, "f": 0x200000}.get(architecture[-1], 0)
            major, minor = ptx_version if kind == 1 else (1, 7)
            fields = kind, 64, 16, minor, major, int(architecture.rstrip("af")), flags
            entries += struct.pack("<H2xIQ8xHHI8xQ16x", *fields) + bytes(16)
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entries)) + entries


def cuda_library(*needed, **kernels):
    names = b"".join(b"\0" + name.encode() for name in ("__cudaRegisterFatBinary", *needed))
    return b"\x7fELF" + names + b"\0" + fatbin(**kernels)
