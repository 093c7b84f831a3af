"""Render templates with inheritance, filters, escaping and a sandbox."""

# exercise versions: >=2.10

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment

templates = {
    "base": "<p>{% block body %}{% endblock %}</p>",
    "page": "{% extends 'base' %}{% block body %}{{ names|map('upper')|join(' ') }}{% endblock %}",
}
environment = jinja2.Environment(loader=jinja2.DictLoader(templates), autoescape=True)
assert environment.get_template("page").render(names=["a", "<b>"]) == "<p>A &lt;B&gt;</p>"
chat = ImmutableSandboxedEnvironment().from_string("{% for m in chat %}{{ m|tojson }}{% endfor %}")
assert chat.render(chat=[{"role": "user"}]) == '{"role": "user"}'
