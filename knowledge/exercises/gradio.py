"""Launch a demo, load its page and ask it for a prediction."""

# exercise versions: >=3.1

import os

os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
os.environ["GRADIO_SSR_MODE"] = "False"

import json
import socket
from urllib.request import Request, urlopen

import gradio
from exercise import version

with gradio.Blocks(analytics_enabled=False) as demo:
    gradio.Markdown("# Demo")
    others = [gradio.Image(), gradio.Dataframe(), gradio.File()]
    name, times, answer = gradio.Textbox(), gradio.Slider(1, 3), gradio.Textbox()
    gradio.Button("Go").click(lambda text, n: text * int(n), [name, times], answer, api_name="go")
    gradio.Button("Chat").click(lambda *values: [], others, gradio.Chatbot())

with socket.socket() as spare:
    spare.bind(("127.0.0.1", 0))
    port = spare.getsockname()[1]
demo.launch(server_name="127.0.0.1", server_port=port, share=False, prevent_thread_lock=True)
address = f"http://127.0.0.1:{port}"
assert b"gradio" in urlopen(address).read()
assert len(json.load(urlopen(address + "/config"))["components"]) >= 9

if version("gradio") >= (4,):
    from gradio_client import Client

    client = Client(address)
    assert client.predict("ab", 2, api_name="/go") == "abab"
else:
    body = json.dumps({"data": ["ab", 2], "fn_index": 0}).encode()
    request = Request(address + "/api/predict/", body, {"Content-Type": "application/json"})
    assert json.load(urlopen(request))["data"] == ["abab"]
demo.close()
