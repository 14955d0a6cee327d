import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hive3migrate.common.spreadsheet import cell_text, protect


@pytest.mark.parametrize(
    ("text", "cell"),
    [("=1+1", "'=1+1"), ("\t@SUM(A1)", "'@SUM(A1)"), ("a;-2", "a;'-2"), ("'=x", "''=x"), ("a-b = c", "a-b = c")],
)
def test_only_what_could_start_a_formula_is_marked(text, cell):
    assert protect(text) == cell


@settings(max_examples=400)
@given(st.text(st.sampled_from("a =+-@'\";\t\r\n"), max_size=8))
def test_no_cell_starts_a_formula_under_any_separator_and_the_text_comes_back(text):
    cell = protect(text)
    assert not any(piece.lstrip(' "').startswith(tuple("=+-@")) for piece in re.split(r"[;\t\r\n]", cell))
    assert cell_text(cell) == text.strip()
