"""A report's plots. On a screen, a wide one is drawn a second time for phones."""

from oddsmith.output import figures
from oddsmith.output.reports.document import Block

PLOT_HEIGHT = {"a4": 2.9, "letter": 2.45}  # inches; Letter is the shorter page
_ENLARGED = 1.12  # a plot is drawn larger than it is printed, so that its 9 pt notes come out at 8


def picture(draw: figures.Drawing, width: float, height: float, on_screen: bool) -> Block:
    """`width` is in points on the page, and `height` in inches."""
    figure = draw((width / 72 * _ENLARGED, height))
    block = Block(svg=figures.rendered(figure, "svg").decode())
    if on_screen and figure.get_figwidth() > figures.NARROW:
        figure = draw(figures.PHONE)
        block.phone_svg = figures.rendered(figure, "svg").decode()
    block.phone_width = figure.get_figwidth() * 72
    return block
