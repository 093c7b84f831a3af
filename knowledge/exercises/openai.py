"""Ask a server on loopback for completions and embeddings."""

# exercise versions: >=0.11

import asyncio
import json

import openai
from exercise import serve, version

MESSAGE = {"role": "assistant", "content": "hello"}
CHOICE = {"index": 0, "message": MESSAGE, "delta": MESSAGE, "text": "hello"}
REPLY = {"id": "1", "created": 1, "model": "small", "choices": [CHOICE]}


def answer(method, path, body):
    if path.endswith("embeddings"):
        return {"data": [{"index": 0, "embedding": [0.5, 1.0]}]}
    if json.loads(body).get("stream"):
        return f"data: {json.dumps(REPLY)}\n\ndata: [DONE]\n\n".encode()
    return REPLY


address = serve(answer)
question = {"model": "small", "messages": [{"role": "user", "content": "hi"}]}
if version("openai") >= (1,):
    client = openai.OpenAI(api_key="dummy", base_url=address)
    assert client.chat.completions.create(**question).choices[0].message.content == "hello"
    stream = client.chat.completions.create(stream=True, **question)
    assert [chunk.choices[0].delta.content for chunk in stream] == ["hello"]
    assert client.embeddings.create(model="small", input="hi").data[0].embedding == [0.5, 1]

    async def ask():
        async with openai.AsyncOpenAI(api_key="dummy", base_url=address) as later:
            return await later.chat.completions.create(**question)

    assert asyncio.run(ask()).choices[0].message.content == "hello"
else:
    openai.api_key, openai.api_base = "dummy", address
    assert openai.Completion.create(engine="small", prompt="hi").choices[0].text == "hello"
    if version("openai") >= (0, 27):
        assert openai.ChatCompletion.create(**question).choices[0].message.content == "hello"
