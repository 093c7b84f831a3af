"""Ask a server on loopback for a message, with and without asyncio."""

# exercise versions: >=0.3

import asyncio

import anthropic
from exercise import serve, version

REPLY = {
    "id": "1",
    "type": "message",
    "role": "assistant",
    "model": "small",
    "content": [{"type": "text", "text": "hello"}],
    "completion": "hello",
    "stop_reason": "end_turn",
    "usage": {"input_tokens": 1, "output_tokens": 1},
}
place = {"api_key": "dummy", "base_url": serve(lambda method, path, body: REPLY)}
has_messages = version("anthropic") >= (0, 16)


def ask(client):
    if has_messages:
        chat = [{"role": "user", "content": "hi"}]
        return client.messages.create(model="small", max_tokens=8, messages=chat)
    return client.completions.create(model="small", max_tokens_to_sample=8, prompt="hi")


async def ask_later():
    async with anthropic.AsyncAnthropic(**place) as client:
        return await ask(client)


for reply in ask(anthropic.Anthropic(**place)), asyncio.run(ask_later()):
    assert (reply.content[0].text if has_messages else reply.completion) == "hello"
