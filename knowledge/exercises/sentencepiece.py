"""Train a tokenizer, and encode with it."""

# exercise versions: >=0.1.85

import sentencepiece

with open("text.txt", "w") as file:
    file.write("the quick brown fox jumps over the lazy dog\n" * 20)
sentencepiece.SentencePieceTrainer.Train(
    "--input=text.txt --model_prefix=pieces --vocab_size=40 --model_type=bpe --minloglevel=2"
)
tokenizer = sentencepiece.SentencePieceProcessor()
tokenizer.Load("pieces.model")
assert tokenizer.GetPieceSize() == 40
assert tokenizer.DecodeIds(tokenizer.EncodeAsIds("the lazy fox")) == "the lazy fox"
assert tokenizer.DecodePieces(tokenizer.EncodeAsPieces("the dog")) == "the dog"
