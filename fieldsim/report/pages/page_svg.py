"""A figure as the SVG of a page. Its field maps are JPEG, which is smaller and far quicker to write than PNG."""

import base64
import io
from typing import Any

import numpy as np
from matplotlib.backend_bases import GraphicsContextBase
from matplotlib.backends.backend_mixed import MixedModeRenderer
from matplotlib.backends.backend_svg import FigureCanvasSVG, RendererSVG
from matplotlib.figure import Figure
from PIL import Image

# The resolution of the rasterized parts of a figure, such as a field map.
DPI = 150
POINTS_PER_INCH = 72
# JPEG has no transparency, so it takes only the images of which this share is opaque. They lie on white.
OPAQUE = 0.97
# Narrower images, such as colour bars, are small as PNG too.
LEAST_PIXELS = 64
QUALITY = 92


class _Renderer(RendererSVG):
    def draw_image(self, gc: GraphicsContextBase, x: float, y: float, im: Any, transform: Any = None) -> None:
        if transform is not None or min(im.shape[:2]) < LEAST_PIXELS or np.mean(im[..., 3] == 255) < OPAQUE:
            super().draw_image(gc, x, y, im, transform)  # type: ignore[no-untyped-call]
            return
        pixels, buffer = Image.fromarray(im[::-1]), io.BytesIO()
        on_white = Image.new("RGB", pixels.size, "white")
        on_white.paste(pixels, mask=pixels)
        on_white.save(buffer, "jpeg", quality=QUALITY, subsampling=0)
        width, height = (POINTS_PER_INCH * count / DPI for count in pixels.size)
        box = {"x": x, "y": self.height - y - height, "width": width, "height": height}
        source = "data:image/jpeg;base64," + base64.b64encode(buffer.getvalue()).decode()
        self.writer.element(  # type: ignore[no-untyped-call]
            "image", attrib={name: f"{each:.3f}" for name, each in box.items()} | {"xlink:href": source}
        )


def page_svg(figure: Figure) -> bytes:
    """Return the SVG, within `house_style`. The figure keeps this layout, so its files need no second one."""
    text, (width, height) = io.StringIO(), figure.get_size_inches()
    own_canvas, own_dpi = figure.canvas, figure.dpi
    try:
        # The layout measures its text on the figure's canvas.
        FigureCanvasSVG(figure)
        figure.dpi = POINTS_PER_INCH
        vectors = _Renderer(  # type: ignore[no-untyped-call]
            POINTS_PER_INCH * width, POINTS_PER_INCH * height, text, image_dpi=DPI, metadata={"Date": None}
        )
        renderer: Any = MixedModeRenderer(figure, width, height, DPI, vectors)  # type: ignore[no-untyped-call]
        figure.draw(renderer)
        vectors.finalize()  # type: ignore[no-untyped-call]
        figure.set_layout_engine(None)
    finally:
        figure.set_canvas(own_canvas)
        figure.dpi = own_dpi
    return text.getvalue().encode()
