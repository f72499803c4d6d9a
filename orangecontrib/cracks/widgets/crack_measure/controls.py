"""Crack Measure's settings for scales and limits, with their controls."""

from functools import partial

from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Msg

from ...adapters.measures import SCALE, ScaleRule
from ...survey.document import Survey
from ...survey.hiding import PIXELS
from ...survey.scales import Kind
from ...survey.standards import MM_IN, STANDARDS, USUAL_STANDARD
from ..common.builtin_widget import BuiltinWidget
from ..common.choices import choice_combo, column_combo, offer
from .survey_settings import OWN_LIMITS

SUBFOLDER = "(sub-folder)"
# Each rule's title, what its numbers are, and whether they come from a column.
SCALE_RULES: dict[str, tuple[str, Kind | None, bool]] = {
    "none": ("None (pixels)", None, False),
    "same-scale": ("Same mm per pixel", "mm_per_pixel", False),
    "same-distance": ("Same distance (m)", "distance_m", False),
    "scale-column": ("Column of mm per pixel", "mm_per_pixel", True),
    "distance-column": ("Column of distances (m)", "distance_m", True),
}


class MeasureControls(BuiltinWidget, openclass=True):  # type: ignore[call-arg]
    """Each change calls `reassess`. The subclass adds `element_combo` to the report's fields."""

    class Warning(BuiltinWidget.Warning):
        no_column = Msg("The data has no column '{}', so it gives no scale.")

    scale_rule = Setting("none", schema_only=True)
    scale_value = Setting(0.0, schema_only=True)
    scale_column = Setting("", schema_only=True)
    element_column = Setting(SUBFOLDER, schema_only=True)
    standard = Setting(USUAL_STANDARD)
    limits = Setting("0.2 0.5")
    limits_unit = Setting("mm")
    unit = Setting("mm")
    shortest = Setting(0.0, schema_only=True)
    shortest_unit = Setting("mm", schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.saved: Survey | None = None

    def reassess(self) -> None:
        raise NotImplementedError

    def _scale_controls(self) -> None:
        box = gui.vBox(self.controlArea, "Scale of all others")
        titles = {name: rule[0] for name, rule in SCALE_RULES.items()}
        self.rule_combo = choice_combo(self, "scale_rule", titles, self._rule_changed)
        box.layout().addWidget(self.rule_combo)
        gui.doubleSpin(box, self, "scale_value", 0, 1000, 0.01, decimals=4, callback=self.reassess)
        self.scale_combo = column_combo(partial(self._use_column, "scale_column"))
        box.layout().addWidget(self.scale_combo)

    def _limit_controls(self) -> None:
        box = gui.vBox(self.controlArea, "Width limits")
        titles = {name: standard.title for name, standard in STANDARDS.items()}
        self.standard_combo = choice_combo(
            self, "standard", {**titles, OWN_LIMITS: "My own"}, self.reassess
        )
        box.layout().addWidget(self.standard_combo)
        self.limits_row = gui.hBox(box)
        gui.lineEdit(self.limits_row, self, "limits", callback=self.reassess)
        plain = {"mm": "mm", "in": "in"}
        self.limits_unit_combo = choice_combo(self, "limits_unit", plain, self.reassess)
        self.limits_row.layout().addWidget(self.limits_unit_combo)
        units = {"mm": "Show millimetres", "in": "Show inches"}
        self.unit_combo = choice_combo(self, "unit", units, self.reassess)
        box.layout().addWidget(self.unit_combo)

    def _hiding_controls(self) -> None:
        box = gui.hBox(self.controlArea, "Hide cracks shorter than")
        box.setToolTip(
            "Leave short cracks out of the lists, tables and masks. Each photograph's worst crack "
            "stays, and its caption gives the hidden total."
        )
        spin = gui.doubleSpin(box, self, "shortest", 0, 1e5, 10, decimals=1, callback=self.reassess)
        spin.setSpecialValueText("none")
        spin.setKeyboardTracking(False)
        units = {unit: unit for unit in (*MM_IN, PIXELS)}
        self.shortest_combo = choice_combo(self, "shortest_unit", units, self.reassess)
        box.layout().addWidget(self.shortest_combo)

    def _rule_changed(self) -> None:
        self.scale_value = 0.0  # a distance is no scale
        self.reassess()

    def _use_column(self, setting: str, name: str) -> None:
        setattr(self, setting, name)
        self.reassess()

    def _scale_column(self) -> str:
        """Until the user picks one, the column with the usual name, if the data has it."""
        usual = self.scale_rule == "scale-column" and self.data and SCALE in self.data.domain
        return self.scale_column or (SCALE if usual else "")

    def _show_controls(self) -> None:
        for combo, value in (  # a survey may have set them
            (self.rule_combo, self.scale_rule),
            (self.standard_combo, self.standard),
            (self.limits_unit_combo, self.limits_unit),
            (self.unit_combo, self.unit),
            (self.shortest_combo, self.shortest_unit),
        ):
            combo.setCurrentIndex(combo.findData(value))
        self.rule_combo.setItemText(0, "As in the survey" if self.saved else SCALE_RULES["none"][0])
        self.element_combo.setEnabled(self.saved is None)
        _, kind, from_column = SCALE_RULES[self.scale_rule]
        self.controls.scale_value.setVisible(kind is not None and not from_column)
        self.scale_combo.setVisible(from_column)
        self.limits_row.setVisible(self.standard == OWN_LIMITS)
        domain = self.data.domain if self.data and not self.saved else None
        columns = (*domain.variables, *domain.metas) if domain is not None else ()
        numeric = [v.name for v in columns if v.is_continuous and not v.attributes.get("hidden")]
        offer(self.scale_combo, numeric, self._scale_column())
        named = [v.name for v in columns if not v.is_continuous]
        offer(self.element_combo, [SUBFOLDER, *named], self.element_column)

    def _rule(self) -> ScaleRule | None:
        _, kind, from_column = SCALE_RULES[self.scale_rule]
        column = self._scale_column() if from_column else None
        data = None if self.saved else self.data
        missing = column is not None and (data is None or column not in data.domain)
        self.Warning.no_column(column, shown=missing and bool(column))
        return ScaleRule(kind, self.scale_value, column) if kind and not missing else None
