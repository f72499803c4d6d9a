"""A crack's sizes in words."""

from ..measuring.cracks import Crack
from .grading import THIN, Graded
from .mapping import Scale
from .standards import length_text
from .widest import has_chosen_width


def size_text(size: float, scale: Scale | None, unit: str, digits: int = 2) -> str:
    """A length in `unit`. `size` is in millimetres if there is a scale, and otherwise in pixels."""
    if scale is None:
        return f"{size:.0f} px" if size >= 10 else f"{size:.1f} px"
    return length_text(size, unit, digits)


def measured_text(crack: Crack, scale: Scale | None, unit: str) -> str:
    """The greatest width that was measured on a crack, such as "0.4 mm" or "under 2.1 px"."""
    if not crack.is_measurable:
        return "not measurable"
    sized = scale.on_surface(crack) if scale else crack
    if crack.max_width < THIN:
        return f"under {size_text(sized.width_range[1], scale, unit)}"
    return size_text(sized.max_width, scale, unit)


def width_text(graded: Graded, scale: Scale | None, unit: str) -> str:
    """A crack's greatest width, which says so if the user has read it or chosen its place."""
    if graded.gauge is None:
        measured = measured_text(graded.crack, scale, unit)
        return f"{measured} (chosen)" if has_chosen_width(graded.crack) else measured
    read = length_text(graded.gauge, unit, 3)
    if graded.ungauged is None or graded.high == graded.gauge:
        return f"{read} (gauge)"
    return f"{measured_text(graded.ungauged, scale, unit)}; in part {read} (gauge)"
