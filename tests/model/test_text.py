"""Other people's text."""

from hypothesis import given
from hypothesis import strategies as st

from lockgen.model.secrets import without_credentials
from lockgen.model.text import one_line


@given(st.text(), st.from_regex(r"[A-Z%:@!]{1,9}", fullmatch=True))
def test_text_stays_on_one_line_and_loses_its_password(text, password):
    assert len(one_line(text).splitlines()) <= 1
    assert without_credentials(f"see https://me:{password}@host/a@b") == "see https://host/a@b"
