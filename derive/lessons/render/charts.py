"""Plots as SVG, PDF or PNG. Labels are never read as markup, and the bytes are the same on every run."""

import io
import math
import warnings
from itertools import cycle
from typing import Any

import matplotlib
import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from derive.codegen.files import STAMP
from derive.lessons.model import Plot, Series, power_of_ten
from derive.report.text import tidy

# Told apart with any kind of colour blindness, and by their dashes and markers in grey.
_COLOURS, _GREY = ("#0072b2", "#d55e00", "#009e73", "#aa4499", "#8a6d00"), "#666e78"
_DASHES, _MARKERS = ("-", (0, (5, 1.5)), (0, (1, 1)), (0, (4, 1, 1, 1)), (0, (2.5, 2.5))), "os^Dv"
_FIXED_LOOKS: dict[str, dict[str, Any]] = {
    "dots": {"ls": "none", "marker": "o", "color": _GREY, "ms": 3},
    "mark": {"ls": "none", "marker": "o", "color": "black", "ms": 7},
    "cross": {"ls": "none", "marker": "x", "color": "black", "ms": 9, "mew": 2},
    "guide": {"ls": "--", "color": _GREY, "lw": 1.2},
    "bold": {"color": "black", "lw": 3},
    "filled": {"ls": "none", "marker": "o", "color": _COLOURS[0], "ms": 5},
    "hollow": {"ls": "none", "marker": "s", "color": _COLOURS[1], "ms": 5, "mfc": "white", "mew": 1.3},
    "rings": {"ls": "none", "marker": "o", "color": "black", "ms": 12, "mfc": "none", "mew": 1},
}
_STYLE: dict[str, Any] = {
    "font.size": 11,
    "text.parse_math": False,
    "svg.hashsalt": "lesson",
    "pdf.fonttype": 42,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": _GREY,
    "lines.linewidth": 2,
    "legend.frameon": False,
}
_METADATA: dict[str, dict[str, Any]] = {
    "svg": {"Date": None, "Creator": None, "Type": None, "Format": None},
    "pdf": {"CreationDate": None, "Subject": STAMP},
    "png": {"Software": None},
}


def drawn(plot: Plot, suffix: str) -> bytes:
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(5.4, 3.5))
        if plot.x_label:
            _chart(figure.add_axes((0.135, 0.15, 0.835, 0.73)), plot)
        else:
            _diagram(figure.add_axes((0.02, 0.02, 0.96, 0.96)), plot)
        figure.savefig(picture := io.BytesIO(), format=suffix, metadata=_METADATA[suffix], dpi=130)
    return picture.getvalue()


def _chart(axes: Axes, plot: Plot) -> None:
    looks = zip(cycle(_COLOURS), cycle(_DASHES), cycle(_MARKERS))
    for series in plot.series:
        if (look := _FIXED_LOOKS.get(series.style)) is None:
            colour, dashes, marker = next(looks)
            look = {"marker": marker, "ms": 4, "lw": 1.5} if series.style == "joined dots" else {"ls": dashes}
            look["color"] = colour
        axes.plot(series.x, series.y, label=tidy(series.label), **look)
    axes.set(xlabel=tidy(plot.x_label), ylabel=tidy(plot.y_label), xscale=plot.x_scale, yscale=plot.y_scale)
    axes.set_ylim(plot.y_limits)
    if plot.plane:
        axes.set(xlim=plot.plane, aspect="equal")
    for axis, scale in ((axes.xaxis, plot.x_scale), (axes.yaxis, plot.y_scale)):
        if scale == "log":
            axis.set(major_locator=LogLocator(numticks=8), minor_locator=NullLocator())
            axis.set_major_formatter(FuncFormatter(_decade))
        else:
            axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 4, 5, 10]))
    axes.grid(color="#e6e8eb", linewidth=0.7)
    if any(series.label for series in plot.series):
        axes.legend(loc="lower center", bbox_to_anchor=(0.47, 1), ncols=6, columnspacing=0.9, handletextpad=0.4)


def _decade(value: float, _: object) -> str:
    exponent = round(math.log10(value))
    return f"{value:g}" if abs(exponent) < 3 else power_of_ten(exponent)


def _diagram(axes: Axes, plot: Plot) -> None:
    axes.set_aspect("equal")
    axes.set_axis_off()
    colours = cycle(_COLOURS)
    for series in plot.series:
        if series.style == "region":
            axes.fill(series.x, series.y, facecolor="#eaf1f8", edgecolor="#b8c9db")
        else:
            _stroke(axes, series, _GREY if series.style == "faint" else next(colours))


def _stroke(axes: Axes, series: Series, colour: str) -> None:
    start, end = (series.x[0], series.y[0]), (series.x[-1], series.y[-1])
    is_faint, is_arrow = series.style == "faint", series.style != "dashed" and len(series.x) == 2
    look: dict[str, Any] = {"color": colour, "lw": 1 if is_faint else 2}
    axes.plot(series.x, series.y, ls="none" if is_arrow else "-" if is_faint else "--", **look)
    if is_arrow:
        axes.annotate("", end, start, arrowprops={"arrowstyle": "-|>", "shrinkA": 0, "shrinkB": 0, **look})
    place = ((start[0] + end[0]) / 2, (start[1] + 2 * end[1]) / 3) if series.style == "dashed" else end
    text: dict[str, Any] = {"color": colour, "size": 10 if is_faint else 13, "va": "center"}
    axes.annotate(tidy(series.label), place, (6, 0), textcoords="offset points", **text)
