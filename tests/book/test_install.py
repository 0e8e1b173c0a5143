"""The package as a user installs it."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from chapters import ROOT


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_importing_the_package_loads_no_optional_tool():
    loaded = run(
        sys.executable, "-c", "import sys, mee_lit; print(*sys.modules)"
    ).split()
    assert not {"matplotlib", "ipywidgets", "torch", "nbdev", "fastcore"} & set(loaded)


def test_the_api_reference_can_read_the_losses_without_torch():
    program = (
        "from sphinx.ext.autodoc.mock import mock\n"
        "import mee_lit\n"
        "with mock(['torch']): import mee_lit.torch\n"
        "print(mee_lit.torch.MEELoss.__doc__)"
    )
    assert "Parameters" in run(sys.executable, "-c", program)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_package_runs_the_readme_example(source, tmp_path):
    copy, site = tmp_path / "copy", tmp_path / "site"
    shutil.copytree(ROOT / "mee_lit", copy / "mee_lit")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    pip, offline = (
        (sys.executable, "-m", "pip"),
        ("--no-deps", "--no-build-isolation", "--no-index"),
    )
    if source == "wheel":
        run(*pip, "wheel", *offline, "--wheel-dir", tmp_path, copy)
        (requirement,) = tmp_path.glob("*.whl")
    else:
        git = ("git", "-C", copy, "-c", "user.name=test", "-c", "user.email=")
        for step in (["init"], ["add", "."], ["commit", "-m", "Test"]):
            run(*git, *step)
        requirement = f"git+{copy.as_uri()}"
    run(*pip, "install", *offline, "--target", site, requirement)

    (metadata,) = site.glob("*.dist-info/METADATA")
    required = re.findall(
        r"^Requires-Dist: ([\w-]+)[^;\n]*$", metadata.read_text(), re.M
    )
    assert required == ["numpy", "scipy", "scikit-learn", "threadpoolctl", "tqdm"]
    assert "CC-BY-4.0" in metadata.read_text()
    assert (site / "mee_lit/py.typed").exists()
    terms = (site / "mee_lit/data/LICENSE").read_text()
    for data in (site / "mee_lit/data").iterdir():
        assert data.name in terms or data.name == "LICENSE"

    example = re.findall(
        r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.S
    )[0]
    program = f"{example}\nimport mee_lit\nprint(mee_lit.__file__)"
    environment = os.environ | {"PYTHONPATH": str(site)}
    *printed, location = run(
        sys.executable, "-c", program, cwd=tmp_path, env=environment
    ).splitlines()
    stated = [float(value) for value in re.findall(r"# about ([\d.]+)", example)]
    assert stated and list(map(float, printed)) == pytest.approx(stated, abs=0.015)
    assert location.startswith(str(site))
