"""Plots in Orange's style."""

from Orange.widgets.visualize.utils.plotutils import PlotWidget


def still_plot(bottom: str, left: str) -> PlotWidget:
    """A plot that cannot be zoomed or panned, with these titles on its axes."""
    plot = PlotWidget(enableMenu=False)
    plot.setLabels(bottom=bottom, left=left)
    plot.setMouseEnabled(False, False)
    plot.hideButtons()
    for side in ("bottom", "left"):
        plot.getAxis(side).enableAutoSIPrefix(False)
    return plot
