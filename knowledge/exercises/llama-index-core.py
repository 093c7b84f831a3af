"""Index a document, store the index and query it, with mock models."""

# exercise versions: >=0.10.10

from llama_index.core import (
    Document,
    MockEmbedding,
    Settings,
    StorageContext,
    VectorStoreIndex,
    load_index_from_storage,
)
from llama_index.core.llms.mock import MockLLM
from llama_index.core.node_parser import TokenTextSplitter

Settings.llm, Settings.embed_model = MockLLM(), MockEmbedding(embed_dim=8)
# The default tokenizer and sentence splitter download their data where it is not bundled.
Settings.tokenizer = str.split
Settings.node_parser = TokenTextSplitter(chunk_size=64, chunk_overlap=0, tokenizer=str.split)
index = VectorStoreIndex.from_documents([Document(text="Cats sleep all day.")])
index.storage_context.persist("index")
index = load_index_from_storage(StorageContext.from_defaults(persist_dir="index"))
assert "Cats sleep" in index.as_retriever().retrieve("Who sleeps?")[0].get_content()
assert "Cats sleep" in str(index.as_query_engine().query("Who sleeps?"))
