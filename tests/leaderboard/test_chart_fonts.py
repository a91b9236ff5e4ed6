"""A figure's text takes the same room in any font."""

import re

import altair as alt
import pytest
from figure_bounds import text_faults

from rejoinder.leaderboard.charts import draw

pytestmark = pytest.mark.slow


def test_text_fits_in_any_font_and_the_check_can_fail(browser):
    rows = [{"name": name, "value": 1} for name in ("a first, rather long label", "a second & <last>")]
    title = alt.Title(["A title that is wider than the plot", "and has two lines"], subtitle="Łódź, 東京")
    bars = alt.Chart({"values": rows}, title=title, width=60).mark_bar().encode(x="value:Q", y="name:N")
    crowded = bars.encode(x=alt.X("name:N", axis=alt.Axis(labelAngle=0)), y="value:Q")
    (roomy, crowded), _ = draw([bars, crowded])
    assert text_faults(browser, {"roomy": roomy.svg}) == []
    loose = re.sub(r' textLength="[^"]+"', "", roomy.svg)
    faults = text_faults(browser, {"loose": loose, "crowded": crowded.svg})
    assert "loose, in a wide font: 'a first, rather long label' is cut" in faults
    assert "crowded, in its own font: 'a first, rather long label' overlaps 'a second & <last>'" in faults
