"""A result's picture, apart from any file."""

import json
from typing import Any

from . import _native
from ._arrays import File
from ._json import decoded


class Picture:
    """A notebook shows it. `data` holds all that it shows, for drawing it again in another style."""

    def __init__(self, handle: _native.Picture) -> None:
        self._handle = handle

    @property
    def svg(self) -> str:
        """The text of an SVG file."""
        return self._handle.render("picture.svg").decode()

    @property
    def png(self) -> bytes:
        """The bytes of a PNG file."""
        return self._handle.render("picture.png")

    @property
    def data(self) -> dict[str, Any]:
        """Its `title`, and its `panels`, each with a `title`, the axes `x` and `y`, and `layers` of points."""
        return dict(decoded(json.loads(self._handle.data())))

    def save(self, path: File) -> None:
        """Write an SVG or PNG file, as its name says."""
        _native.replace_file(path, self._handle.render(path))

    def _repr_svg_(self) -> str:
        return self.svg
