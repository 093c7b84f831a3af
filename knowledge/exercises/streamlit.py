"""Run a page with widgets, a table and a chart, and serve it."""

# exercise versions: >=1.0

import os

os.environ["STREAMLIT_BROWSER_GATHER_USAGE_STATS"] = "false"

import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.request import urlopen

from exercise import run, version

Path("page.py").write_text("""
import numpy, pandas, streamlit

streamlit.title("Scores")
scale = streamlit.sidebar.slider("Scale", 1, 5, 2)
frame = pandas.DataFrame({"kind": list("aba"), "value": numpy.arange(3.0) * scale})
streamlit.dataframe(frame)
streamlit.line_chart(frame[["value"]])
streamlit.image(numpy.zeros((8, 8, 3), dtype="uint8"))
streamlit.text(str(frame["value"].sum()))
""")
if version("streamlit") >= (1, 28):
    from streamlit.testing.v1 import AppTest

    page = AppTest.from_file(os.path.abspath("page.py"), default_timeout=120).run()
    assert not page.exception, page.exception
    assert page.slider[0].set_value(3).run().text[0].value == "9.0"
else:
    run(sys.executable, "page.py")

with socket.socket() as spare:
    spare.bind(("127.0.0.1", 0))
    port = spare.getsockname()[1]
# With an address given, it does not look for the machine's outside one.
options = ["--server.address=127.0.0.1", f"--server.port={port}", "--server.headless=true"]
server = subprocess.Popen(["streamlit", "run", "page.py", *options])
try:
    while True:
        assert server.poll() is None, "the server stopped"
        with socket.socket() as caller:
            if caller.connect_ex(("127.0.0.1", port)) == 0:
                break
        time.sleep(0.1)
    assert b"Streamlit" in urlopen(f"http://127.0.0.1:{port}").read()
finally:
    server.kill()
