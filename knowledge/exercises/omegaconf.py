"""Merge, interpolate, save and load configurations."""

# exercise versions: >=2.0

from dataclasses import dataclass, field
from typing import List

from omegaconf import OmegaConf


@dataclass
class Training:
    rate: float = 0.1
    name: str = "run"
    layers: List[int] = field(default_factory=list)


written = OmegaConf.create("name: run-${rate}\nlayers: [8, 4]")
config = OmegaConf.merge(
    OmegaConf.structured(Training), written, OmegaConf.from_dotlist(["rate=0.5"])
)
assert config.name == "run-0.5"
OmegaConf.save(config, "config.yaml")
loaded = OmegaConf.to_container(OmegaConf.load("config.yaml"), resolve=True)
assert loaded == {"rate": 0.5, "name": "run-0.5", "layers": [8, 4]}
assert "rate: 0.5" in OmegaConf.to_yaml(config)
