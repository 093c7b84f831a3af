"""Ask for a completion without a key, which fails before anything is sent."""

import openai

openai.api_key, openai.api_base = None, "http://127.0.0.1:9"
try:
    openai.ChatCompletion.create(model="small", messages=[])
except openai.OpenAIError as error:
    if "No API key" not in str(error):
        raise
