"""The plots for users, and the book's own figures and tables."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

from mee_lit import DAClassifier, MEEClassifier, book
from mee_lit.datasets import load_pb12
from mee_lit.plots import plot_decision_regions, plot_error_density, plot_path

X, y = load_pb12(return_X_y=True)


@pytest.fixture
def ax():
    yield plt.subplots(1, 2)[1][0]  # not the current axes
    plt.close("all")


@pytest.mark.filterwarnings("error")
def test_regions_show_the_predictions_and_keep_names_as_text(ax):
    frame = pd.DataFrame(1e-9 * X, columns=[r"$\bad$", "b"])
    names = np.array(["$^$", "<b>", "_c", "d"])[y]
    model = MEEClassifier().fit(frame, names)
    assert plot_decision_regions(model, frame, names, ax=ax) is ax
    ax.figure.canvas.draw()
    assert [t.get_text() for t in ax.get_legend().get_texts()] == list(model.classes_)
    assert ax.get_xlabel() == r"$\bad$"

    mesh = ax.collections[0]
    corners = mesh.get_coordinates().data
    centres = (corners[1:, 1:] + corners[:-1, :-1]).reshape(-1, 2) / 2
    expected = model.predict(pd.DataFrame(centres, columns=frame.columns))
    assert (model.classes_[mesh.get_array().data.ravel()] == expected).all()


def test_the_error_density_has_the_right_moments(ax):
    errors = MEEClassifier().fit(X, y).errors(X, y)
    assert len(errors) == 3 * len(y)
    grid, density = plot_error_density(errors, 0.3, ax=ax).lines[0].get_data()
    moments = [np.trapezoid(density * grid**k, grid) for k in (0, 2)]
    assert moments == pytest.approx([1, np.mean(errors**2) + 0.09], abs=1e-3)


def test_paths(ax):
    mee, da = MEEClassifier().fit(X, y), DAClassifier(penalty=1).fit(X, y)
    assert (plot_path(mee, ax=ax).lines[0].get_ydata() == mee.history_).all()
    assert (plot_path(da, ax=ax).lines[1].get_ydata() == da.path_["error"]).all()


def test_bad_input_names_its_cause(ax):
    with pytest.raises(ValueError, match="not fitted"):
        plot_path(MEEClassifier(), ax=ax)
    with pytest.raises(ValueError, match="two features"):
        plot_decision_regions(MEEClassifier().fit(X, y), X[:, :1], y, ax=ax)
    with pytest.raises(ValueError, match="label"):
        MEEClassifier().fit(X, y).errors(X, y + 1)


def test_text_that_goes_into_a_page_stays_text(monkeypatch):
    shown, text = [], '"><script>alert(1)</script>'
    monkeypatch.setattr(book, "display", lambda html: shown.append(html.data))
    monkeypatch.setenv("MEE_LIT_STATIC", "1")
    book.show(plt.figure(), text, text)
    book.explore(lambda _: plt.figure(), [1, 2], text, text, text)
    book.table([text], [[text]], text)
    book.claims(2010, (text, text, text, text, "holds"))
    assert len(shown) == 4
    for page in (BeautifulSoup(html, "html.parser") for html in shown):
        assert not page.script and text in page.get_text()


@pytest.mark.parametrize("titled", [False, True])
def test_a_slider_lays_out_each_frame_as_matplotlib_would(monkeypatch, titled):
    drawn = []

    def draw(top):
        figure, axes = plt.subplots(1, 2, layout="constrained", dpi=140)
        axes[0].set(ylim=(0, top), ylabel="height")
        if titled:
            figure.supxlabel("width")
        drawn.append(figure)
        return figure

    def places(figure):
        boxes = [ax.get_position().extents for ax in figure.axes]
        return np.concatenate([*boxes, *(t.get_position() for t in figure.texts)])

    monkeypatch.setenv("MEE_LIT_STATIC", "1")
    tops = [1, 1, 50_000, 1, 50_000]  # long tick labels need a wider margin
    book.explore(draw, tops, "top", "", "")
    for top, frame in zip(tops, list(drawn), strict=True):
        alone = draw(top)
        alone.draw_without_rendering()
        plt.close(alone)
        np.testing.assert_allclose(places(frame), places(alone), atol=1e-6)
