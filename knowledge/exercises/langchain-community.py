"""Load documents, search them, and ask a scripted model."""

# exercise versions: >=0.0.10
# exercise partners: faiss-cpu

from pathlib import Path

from exercise import locked
from langchain_community.chat_message_histories import ChatMessageHistory
from langchain_community.document_loaders import CSVLoader, TextLoader
from langchain_community.embeddings import DeterministicFakeEmbedding
from langchain_community.llms.fake import FakeListLLM
from langchain_community.utilities import SQLDatabase
from langchain_community.vectorstores import FAISS
from langchain_core.prompts import PromptTemplate

Path("pets.csv").write_text("pet\ncat\ndog\n")
documents = CSVLoader("pets.csv").load()
assert [each.page_content for each in documents] == ["pet: cat", "pet: dog"]
assert "dog" in TextLoader("pets.csv").load()[0].page_content
chain = PromptTemplate.from_template("Greet {name}") | FakeListLLM(responses=["hello"])
history = ChatMessageHistory()
history.add_ai_message(chain.invoke({"name": "Ada"}))
assert history.messages[0].content == "hello"
assert "42" in SQLDatabase.from_uri("sqlite://").run("select 6 * 7")

if locked("faiss-cpu"):
    store = FAISS.from_documents(documents, DeterministicFakeEmbedding(size=8))
    assert store.similarity_search("pet: dog", k=1)[0].page_content == "pet: dog"
