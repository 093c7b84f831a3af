"""Query a stand-in hub, read the cache, write a model card, and run the command line."""

# exercise versions: >=0.2

import os

from exercise import locked, run, serve, version

MODEL = {"id": "me/tiny", "modelId": "me/tiny", "sha": "a" * 40, "siblings": [{"rfilename": "x"}]}
# Some releases insist on fields that the real hub always sends.
MODEL.update(private=False, downloads=0, likes=0, tags=[])
os.environ["HF_ENDPOINT"] = serve(lambda method, path, body: MODEL)
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_UPDATE_CHECK"] = "1"
os.environ["HF_HUB_OFFLINE"] = "0"
os.environ["TRANSFORMERS_OFFLINE"] = "0"

import huggingface_hub as hub  # noqa: E402

release = version("huggingface-hub")
info = hub.HfApi(endpoint=os.environ["HF_ENDPOINT"]).model_info("me/tiny")
assert [each.rfilename for each in info.siblings] == ["x"]
assert hub.hf_hub_url("me/tiny", "x").endswith("/me/tiny/resolve/main/x")

if release >= (0, 10):
    snapshot = os.path.join("cache", "models--me--tiny", "snapshots", MODEL["sha"])
    os.makedirs(snapshot)
    open(os.path.join(snapshot, "x"), "w").close()
    found = hub.hf_hub_download("me/tiny", "x", revision=MODEL["sha"], cache_dir="cache")
    assert os.path.samefile(found, os.path.join(snapshot, "x"))
    assert hub.ModelCard("---\nlicense: mit\n---\n# Tiny\n").data.license == "mit"
    if locked("jinja2"):
        assert "license: mit" in str(hub.ModelCard.from_template(hub.ModelCardData(license="mit")))

os.environ["HF_HUB_OFFLINE"] = "1"
assert "usage" in run("hf" if release >= (0, 34) else "huggingface-cli", "--help").lower()
