"""A new model's figures beside those of the model that it started from."""

from ...detection.comparison import Comparison
from .figure_table import table_html


def comparison_html(comparison: Comparison | None) -> str:
    """A title and a table, for a label or a report. Empty without a comparison."""
    if comparison is None:
        return ""
    return f"{comparison.title}:{table_html(('Before', 'After'), comparison.rows())}"
