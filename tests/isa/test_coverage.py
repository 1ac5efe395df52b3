"""The documented list of instructions is the executor's."""

from coverage_table import PAGE, page


def test_the_page_is_current():
    assert PAGE.read_text() == page(), "run tools/document-instructions"
