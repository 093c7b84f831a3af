"""Run a chain on a chat model that is served on loopback."""

# exercise versions: >=0.0.2

from exercise import serve, version
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_openai import ChatOpenAI, OpenAIEmbeddings

CHOICE = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": "hello"}}
REPLY = {
    "id": "1",
    "model": "small",
    "choices": [CHOICE],
    "data": [{"index": 0, "embedding": [0.5, 1.0]}],
    "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
}
place = {"api_key": "dummy", "base_url": serve(lambda method, path, body: REPLY)}
model = ChatOpenAI(model="small", **place)
chain = ChatPromptTemplate.from_template("Greet {name}") | model | StrOutputParser()
assert chain.invoke({"name": "Ada"}) == "hello"

# Counting tokens would download a vocabulary, and earlier releases always count them.
if version("langchain-openai") >= (0, 1, 7):
    embeddings = OpenAIEmbeddings(check_embedding_ctx_length=False, **place)
    assert embeddings.embed_query("hi") == [0.5, 1]
