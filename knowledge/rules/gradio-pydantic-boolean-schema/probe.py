"""Describe the API of an image demo."""

import os

os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
import gradio as gr

# Builds the API description that every page load needs; no server is launched.
demo = gr.Interface(lambda image: "cat", gr.Image(), gr.Textbox())
assert "/predict" in demo.get_api_info()["named_endpoints"]
