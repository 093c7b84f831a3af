"""Convert a notebook to HTML, Markdown and a script, and execute it."""

# exercise versions: >=5.6
# exercise partners: ipykernel

import nbformat
from exercise import requested, run
from nbconvert import HTMLExporter, MarkdownExporter, PythonExporter
from nbformat import v4

text = v4.new_markdown_cell("# Scores\n\nSome **bold** words and $x^2$.")
notebook = v4.new_notebook(cells=[text, v4.new_code_cell("print(6 * 7)")])
nbformat.write(notebook, "report.ipynb")
assert "<strong>bold</strong>" in HTMLExporter().from_filename("report.ipynb")[0]
assert "**bold**" in MarkdownExporter().from_notebook_node(notebook)[0]
assert "print(6 * 7)" in PythonExporter().from_notebook_node(notebook)[0]

is_executed = requested("ipykernel")
options = ["--execute"] if is_executed else []
output = run("jupyter-nbconvert", "--to", "markdown", "--stdout", *options, "report.ipynb")
assert ("42" if is_executed else "6 * 7") in output
