"""Ask a server on loopback for a completion, with and without asyncio."""

# exercise versions: >=0.4

import asyncio

import groq
from exercise import serve

CHOICE = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": "hello"}}
place = {"api_key": "dummy", "base_url": serve(lambda method, path, body: {"choices": [CHOICE]})}
question = {"model": "small", "messages": [{"role": "user", "content": "hi"}]}


async def ask_later():
    async with groq.AsyncGroq(**place) as client:
        return await client.chat.completions.create(**question)


for reply in groq.Groq(**place).chat.completions.create(**question), asyncio.run(ask_later()):
    assert reply.choices[0].message.content == "hello"
