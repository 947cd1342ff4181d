"""What `compare`, `explain` and `tour` return."""

import hashlib
import html
from base64 import b64encode
from collections.abc import Sequence
from copy import deepcopy
from importlib.resources import files
from pathlib import Path
from typing import Any

from seqloom.data.sources import FilePath
from seqloom.errors import require_extra
from seqloom.io.output import encodable
from seqloom.io.staging import staged
from seqloom.render.blocks import Block, Line, Section
from seqloom.render.page import render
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
        """One file that needs no network. It runs its own two scripts and no other."""
        require_charts()
        from plotly.offline import get_plotlyjs

        scripts = [get_plotlyjs(), (files("seqloom.render") / "templates" / "draw.js").read_text("utf-8")]
        hashes = (f"'sha256-{b64encode(hashlib.sha256(each.encode()).digest()).decode()}'" for each in scripts)
        parts = {"title": self._title, "lead": self.summary, "opening": self._opening, "sections": self._sections}
        return encodable(render("report.html", **parts, scripts=scripts, script_hashes=" ".join(hashes)))

    def save(self, out: FilePath, *, overwrite: bool = False) -> None:
        with staged(Path(out), overwrite=overwrite) as stage:
            stage.path.write_bytes(self.to_html().encode())

    def _blocks(self) -> list[Block]:
        return [Line(self.summary)]

    def _repr_html_(self) -> str:
        frame = 'sandbox="allow-scripts" style="width: 100%; height: 45rem; border: 1px solid #d8dee4"'
        return f'<iframe {frame} srcdoc="{html.escape(self.to_html())}"></iframe>'
