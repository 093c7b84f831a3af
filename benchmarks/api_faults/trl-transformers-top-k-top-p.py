"""Import the supervised trainer."""

from transformers import Trainer
from trl import SFTTrainer

assert issubclass(SFTTrainer, Trainer)
