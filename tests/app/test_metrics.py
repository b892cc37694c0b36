"""The headline of the Metrics page."""

from tests.app.test_classes import app_with
from tests.app.test_pages import BOX, view_of


def test_figures_name_their_threshold_and_the_best_f1_is_one_click():
    view = view_of([BOX], [[*BOX, 0.9], *([50 + n, 0, 60 + n, 10, 0.01 * n] for n in range(1, 5))], iou=0.6)
    app = app_with(view, "metrics")
    assert app.button(key="tile-AP").label == "mAP at IoU 0.60 **1.000**"
    now = "at confidence 0.00: precision **0.200**, recall **1.000**, F1 **0.333**."
    best = "at confidence 0.90: precision **1.000**, recall **1.000**, F1 **1.000**."
    assert f"**Now,** {now}  \n**Best F1,** {best}" in [each.value for each in app.markdown]
    app.button(key="best-f1").click().run()
    assert f"**Now,** {best}  \nThat is the **best F1.**" in [each.value for each in app.markdown]
    assert "best-f1" not in [each.key for each in app.button]
