"""Embed, search, rerank and fine-tune with a tiny random encoder."""

# exercise versions: >=2.0
# exercise partners: datasets accelerate

import os

os.environ["HF_HUB_OFFLINE"] = "1"
os.environ["HF_DATASETS_OFFLINE"] = "1"
os.environ["TRANSFORMERS_OFFLINE"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import sentence_transformers as st
import transformers
from exercise import locked, version
from sentence_transformers import losses, util

transformers.set_seed(0)
words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "cat", "dog", "sat", "ran"]
sizes = {
    "hidden_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "intermediate_size": 16,
}
config = transformers.BertConfig(vocab_size=len(words), num_labels=1, **sizes)
for folder, kind in (("bert", "BertModel"), ("ranker", "BertForSequenceClassification")):
    getattr(transformers, kind)(config).save_pretrained(folder)
    with open(f"{folder}/vocab.txt", "w") as file:
        file.write("\n".join(words))

st.SentenceTransformer("bert", device="cpu").save("encoder")
model = st.SentenceTransformer("encoder", device="cpu")
texts = ["cat sat", "dog ran", "cat ran"]
vectors = model.encode(texts)
assert vectors.shape == (3, 16)
assert abs(util.cos_sim(vectors, vectors)[0, 0].item() - 1) < 1e-4
assert util.semantic_search(vectors[1:2], vectors, top_k=1)[0][0]["corpus_id"] == 1
ranker = st.CrossEncoder("ranker", max_length=16, device="cpu")
assert len(ranker.predict([["cat", text] for text in texts])) == 3

loss = losses.MultipleNegativesRankingLoss(model)
if version("sentence-transformers") < (3,):
    from torch.utils.data import DataLoader

    examples = [st.InputExample(texts=[text, text[:3]]) for text in texts]
    model.fit([(DataLoader(examples, batch_size=3), loss)], show_progress_bar=False)
elif locked("datasets") and locked("accelerate"):
    from datasets import Dataset

    pairs = Dataset.from_dict({"anchor": texts, "positive": [text[:3] for text in texts]})
    arguments = st.SentenceTransformerTrainingArguments("out", max_steps=1, report_to=[])
    trainer = st.SentenceTransformerTrainer(model, arguments, train_dataset=pairs, loss=loss)
    assert trainer.train().training_loss > 0
