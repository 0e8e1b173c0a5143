"""Print requirements that pin the library's dependencies to their lower bounds."""

import tomllib
from pathlib import Path

# What the tests themselves import. The oldest scikit-learn lists its estimator checks
# in a generator, which pytest 10 is to refuse.
TESTING = ["pytest<10", "pytest-xdist", "pandas", "mpmath", "beautifulsoup4"]

if __name__ == "__main__":
    text = Path("pyproject.toml").read_text(encoding="utf-8")
    project = tomllib.loads(text)["project"]
    bounds = project["dependencies"] + project["optional-dependencies"]["plot"]
    print(*(bound.replace(">=", "==") for bound in bounds), *TESTING, sep="\n")
