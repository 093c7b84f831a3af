"""Tokenize, and run tiny random models through the Auto classes, generate and pipelines."""

# exercise versions: >=4.0
# exercise partners: torch pillow jinja2 sentencepiece protobuf

import json
import os

os.environ["HF_HUB_OFFLINE"] = "1"
os.environ["HF_DATASETS_OFFLINE"] = "1"
os.environ["TRANSFORMERS_OFFLINE"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import transformers
from exercise import locked, requested, version

words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "good", "bad", "film"]
os.mkdir("bert")
with open("bert/vocab.txt", "w") as file:
    file.write("\n".join(words))
sizes = {
    "hidden_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "intermediate_size": 16,
}
config = transformers.BertConfig(vocab_size=len(words), **sizes)
config.save_pretrained("bert")
transformers.AutoTokenizer.from_pretrained("bert").save_pretrained("bert")
tokenizer = transformers.AutoTokenizer.from_pretrained("bert")
batch = tokenizer(["a good film", "bad"], padding=True, return_tensors="np")
assert batch["input_ids"].tolist() == [[2, 5, 6, 8, 3], [2, 7, 3, 0, 0]]
assert tokenizer.decode(batch["input_ids"][0], skip_special_tokens=True) == "a good film"
if locked("jinja2") and version("transformers") >= (4, 34):
    tokenizer.chat_template = "{% for m in messages %}{{ m['content'] }}{% endfor %}"
    chat = [{"role": "user", "content": "a film"}]
    assert tokenizer.apply_chat_template(chat, tokenize=False) == "a film"

if requested("sentencepiece") and locked("protobuf"):
    import sentencepiece

    os.mkdir("t5")
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["a good film", "a bad film"]),
        model_prefix="t5/spiece",
        vocab_size=30,
        hard_vocab_limit=False,
    )
    transformers.T5Config().save_pretrained("t5")
    pieces = transformers.AutoTokenizer.from_pretrained("t5")
    assert pieces.decode(pieces.encode("a good film", add_special_tokens=False)) == "a good film"

if locked("torch"):
    import torch

    torch.manual_seed(0)
    transformers.BertForSequenceClassification(config).save_pretrained("bert")
    classify = transformers.pipeline("sentiment-analysis", model="bert", tokenizer="bert")
    assert 0.5 <= classify("a good film")[0]["score"] <= 1

    tokens = {"vocab_size": len(words), "pad_token_id": 0, "bos_token_id": 2, "eos_token_id": 3}
    configs = [transformers.GPT2Config(n_embd=16, n_layer=1, n_head=2, **tokens)]
    if version("transformers") >= (4, 28):
        configs.append(transformers.LlamaConfig(**sizes, **tokens))
    for each in configs:
        transformers.AutoModelForCausalLM.from_config(each).save_pretrained(each.model_type)
        model = transformers.AutoModelForCausalLM.from_pretrained(each.model_type)
        for options in ({}, {"do_sample": True, "top_p": 0.9}, {"num_beams": 2}):
            output = model.generate(torch.tensor([[2, 5]]), min_length=6, max_length=6, **options)
            assert output.shape == (1, 6)

    if requested("pillow") and version("transformers") >= (4, 26):
        from PIL import Image

        # transformers 5 prepares images with torchvision.
        if version("transformers") < (5,) or locked("torchvision"):
            with open("preprocessor_config.json", "w") as file:
                json.dump({"image_processor_type": "ViTImageProcessor"}, file)
            processor = transformers.AutoImageProcessor.from_pretrained(".")
            pixels = processor(Image.new("RGB", (8, 8)), return_tensors="pt")["pixel_values"]
            assert pixels.shape == (1, 3, 224, 224)
