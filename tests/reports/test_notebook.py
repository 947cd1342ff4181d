from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.slow
def test_the_example_notebook_runs_and_its_results_draw(browser):
    notebook = nbformat.read(EXAMPLES / "notebook.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": EXAMPLES}}).execute()
    results = [
        output
        for cell in notebook.cells
        for output in cell.get("outputs", ())
        if output.output_type == "execute_result"
    ]
    tagged, *pages = (output.data["text/html"] for output in results)
    assert "New York <small><b>GPE" in tagged
    assert len(pages) == 3
    page = browser.new_page(offline=True)
    page.set_content(pages[0])
    page.frame_locator("iframe").locator(".chart .main-svg").first.wait_for()
