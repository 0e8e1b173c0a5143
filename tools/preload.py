"""What most notebooks need, loaded once and inherited by each notebook's process.

Nothing of mee_lit belongs here: a notebook must import it in its own order.
"""

import ipywidgets  # noqa: F401
import scipy.stats  # noqa: F401
import sklearn.calibration
import sklearn.cluster
import sklearn.datasets  # noqa: F401
import sympy  # type: ignore[import-untyped]  # noqa: F401
from matplotlib.mathtext import MathTextParser

import tools.runner  # noqa: F401

MathTextParser("path").parse("$x$")  # the first formula builds a grammar
