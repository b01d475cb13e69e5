import re

import ml_dtypes
import numpy as np
import pytest
from manual_tables import ROOT, pages

import ropecheck

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_the_generated_tables_are_current():
    for file, text in pages().items():
        assert file.read_text() == text, "run `make docs`"


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"


def test_the_bound_that_is_worked_with_numbers_is_the_judges():
    spec = ropecheck.Spec(128, pairing="half")
    x = np.zeros((1, 1, 1, 128), ml_dtypes.bfloat16)
    x[..., 16] = 1
    y = ropecheck.reference(x, [100_000], spec).astype(x.dtype)
    y[..., 16] = -0.9169
    with pytest.raises(AssertionError, match=r"exact -0\.9522, allowed ±0\.013 "):
        ropecheck.assert_close(y, x, [100_000], spec, precision="framework,recipe=pow")
    assert "**0.013**" in (ROOT / "docs/concepts.md").read_text()
