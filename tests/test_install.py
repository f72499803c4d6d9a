import os
import shutil
import subprocess
import sys

from .support import ROOT

CHECK = """
import sys
from importlib.metadata import distribution
from pathlib import Path
from AnyQt.QtWidgets import QApplication
from AnyQt.QtTest import QTest
from orangecanvas.help.manager import get_help_provider_for_distribution
from orangecanvas.registry import WidgetRegistry
from orangecanvas.resources import icon_loader
from orangewidget.workflow.discovery import WidgetDiscovery

app = QApplication([])
ours = distribution("Orange3-Cracks")
registry = WidgetRegistry()
WidgetDiscovery(registry).run(ours.entry_points.select(group="orange.widgets"))
(category,) = registry.categories()
assert category.name == "Crack Analysis"
import orangecontrib.cracks.widgets as package
assert package.__file__.startswith(sys.argv[1]), package.__file__
assert "torch" not in sys.modules
from orangecontrib.cracks.networks import catalog, weights
assert weights.needs_consent(catalog.WEIGHTS["vgg16.tv_in1k"])
provider = get_help_provider_for_distribution(ours)
QTest.qWait(300)
for item in [category, *registry.widgets()]:
    assert Path(icon_loader.from_description(item).find(item.icon)).is_file()
for widget in registry.widgets():
    page = Path(provider.search(widget).toLocalFile())
    text = page.read_text("utf-8")
    assert (page.parent / text.split('src="')[1].split('"')[0]).is_file()
    assert all(signal.name in text for signal in [*widget.inputs, *widget.outputs]), widget.name
(tutorials,) = ours.entry_points.select(group="orange.widgets.tutorials")
print(len(registry.widgets()), len(list(Path(tutorials.load().__file__).parent.glob("*.ows"))))
"""


def test_an_installed_copy_has_every_widget_icon_help_page_and_tutorial(tmp_path):
    leave = shutil.ignore_patterns(".*", "build", "*.egg-info", "help", "__pycache__")
    source, target = shutil.copytree(ROOT, tmp_path / "source", ignore=leave), tmp_path / "site"
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target"]
    subprocess.run([*pip, target, source], check=True)
    environment = {**os.environ, "PYTHONPATH": str(target)}
    found = subprocess.run(
        [sys.executable, "-c", CHECK, target],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )
    widgets, tutorials = (
        ROOT.glob("orangecontrib/cracks/widgets/ow*.py"),
        ROOT.glob("tutorials/*.ows"),
    )
    assert found.stdout.split() == [str(len(list(widgets))), str(len(list(tutorials)))], (
        found.stderr
    )
