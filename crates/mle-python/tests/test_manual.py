"""The manual's Python page and the notebook, run as they are printed."""

import re

import nbclient
import nbformat
import pytest
from conftest import ROOT


@pytest.mark.filterwarnings("ignore::mle.FitWarning")
def test_the_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    blocks = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert len(blocks) > 2
    exec("\n".join(blocks), {})


def test_the_notebook(tmp_path):
    notebook = nbformat.read(ROOT / "docs/tutorial.ipynb", as_version=4)
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    kinds = [kind for output in outputs for kind in output.get("data", {})]
    assert kinds.count("text/html") > 4 and "image/svg+xml" in kinds
