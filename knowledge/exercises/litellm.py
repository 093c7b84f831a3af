"""Ask a server on loopback for a completion."""

# exercise versions: >=1.20

import os

os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"

import litellm
from exercise import serve

litellm.telemetry = False
CHOICE = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": "hello"}}
REPLY = {
    "id": "1",
    "object": "chat.completion",
    "created": 1,
    "model": "gpt-3.5-turbo",
    "choices": [CHOICE],
    "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
}
place = {"api_key": "dummy", "api_base": serve(lambda method, path, body: REPLY)}
chat = [{"role": "user", "content": "hi"}]
reply = litellm.completion(model="openai/gpt-3.5-turbo", messages=chat, **place)
assert reply.choices[0].message.content == "hello" and reply.usage.total_tokens == 2
