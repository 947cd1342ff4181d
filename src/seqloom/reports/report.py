"""What `compare`, `explain` and `tour` return."""

import html
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

from seqloom.data.sources import FilePath
from seqloom.errors import require_extra
from seqloom.io.staging import staged
from seqloom.render.blocks import Block, Line, Section
from seqloom.render.page import report_page
from seqloom.render.results import Readable


def require_charts() -> None:
    require_extra("Drawing a page", "reports", ["plotly"])


class Report(Readable):
    """A page, and the numbers behind it. A notebook shows the page."""

    def __init__(
        self, title: str, summary: str, opening: Sequence[Block], sections: Sequence[Section], numbers: dict[str, Any]
    ) -> None:
        self.summary = summary
        self._title, self._opening, self._sections, self._numbers = title, opening, sections, numbers

    def to_dict(self) -> dict[str, Any]:
        return deepcopy(self._numbers)

    def to_html(self) -> str:
        """One file that needs no network."""
        require_charts()
        from plotly.offline import get_plotlyjs

        return report_page(self._title, self.summary, self._opening, self._sections, get_plotlyjs())

    def save(self, out: FilePath, *, overwrite: bool = False) -> None:
        with staged(Path(out), overwrite=overwrite) as stage:
            stage.path.write_bytes(self.to_html().encode())

    def _blocks(self) -> list[Block]:
        return [Line(self.summary)]

    def _repr_html_(self) -> str:
        frame = 'sandbox="allow-scripts" style="width: 100%; height: 45rem; border: 1px solid #d8dee4"'
        return f'<iframe {frame} srcdoc="{html.escape(self.to_html())}"></iframe>'
