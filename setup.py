"""The package, and its offline help pages, which are made from doc/widgets."""

import shutil
import sys
from pathlib import Path

import markdown
from setuptools import find_namespace_packages, setup

ROOT = Path(__file__).parent
PAGE = """<!DOCTYPE html>
<html><head><meta charset="utf-8"/><title>{title}</title><style>
body {{ font-family: sans-serif; line-height: 1.45; max-width: 52em; margin: 1em }}
img {{ max-width: 100% }}
table {{ border-collapse: collapse }}
th, td {{ border: 1px solid #ccc; padding: .25em .6em; text-align: left }}
</style></head><body>{body}</body></html>
"""


def build_help() -> None:
    source, target = ROOT / "doc" / "widgets", ROOT / "orangecontrib" / "cracks" / "help"
    shutil.rmtree(target, ignore_errors=True)
    shutil.copytree(source, target, ignore=shutil.ignore_patterns("*.md"))
    links = ""
    for page in sorted(source.glob("*.md")):
        text = page.read_text(encoding="utf-8")
        title = text.partition("\n")[0].removeprefix("# ")
        linked = text.replace(".md)", ".html)").replace(".md#", ".html#")
        body = markdown.markdown(linked, extensions=["tables", "toc"])
        html = PAGE.format(title=title, body=body)
        (target / f"{page.stem}.html").write_text(html, encoding="utf-8")
        links += f'<li><a href="{page.stem}.html">{title}</a></li>'
    index = PAGE.format(title="Crack Analysis", body=f'<div id="widgets"><ul>{links}</ul></div>')
    (target / "index.html").write_text(index, encoding="utf-8")


if sys.platform == "win32" and sys.version_info >= (3, 14):  # python_requires knows no platforms
    sys.exit(
        "On Windows, Orange3-Cracks needs Python 3.11 to 3.13: a newer one has no PyTorch that "
        "loads beside Qt. Install it into an Orange that runs on one of those."
    )
build_help()
setup(
    name="Orange3-Cracks",
    version="0.8.0",
    description="Orange add-on that finds, sorts and measures cracks in photographs of concrete.",
    long_description=(ROOT / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license_expression="GPL-3.0-or-later",
    keywords=["orange3 add-on", "concrete", "crack detection", "anomaly detection"],
    python_requires=">=3.11",
    packages=[
        *find_namespace_packages(include=["orangecontrib.cracks*"], exclude=["*.__pycache__"]),
        "orangecontrib.cracks.tutorials",
    ],
    package_dir={"orangecontrib.cracks.tutorials": "tutorials"},
    package_data={"": ["*.svg", "*.ows", "*.html", "*.png", "*.fcdd"]},
    install_requires=[
        "AnyQt",
        "filelock",
        "huggingface_hub>=1.2,<3",  # retries from 1.2; a major version may change http_get
        "jinja2",
        "matplotlib",
        "msgspec>=0.19",
        "numpy",
        "opencv-python-headless>=5",  # the full wheel brings a Qt that breaks PyQt
        "openpyxl",
        "Orange3>=3.40",
        "Orange3-ImageAnalytics>=0.13",
        "pillow>=11.3",  # reads AVIF
        "pillow-heif",
        "platformdirs",
        "pyqtgraph",
        "safetensors",
        "scikit-image",
        "scikit-learn<1.10",  # 1.10 breaks Orange's MDS and Image Grid
        "scipy>=1.11",
        "tifffile",
        "timm>=1.0.3",
        "torch>=2.6",  # before it, weights_only could be made to run code
        "torch<2.9; sys_platform == 'win32'",  # later ones can fail to load after Qt
        "torchvision",
        "tqdm",
    ],
    extras_require={
        "qt": ["PyQt6", "PyQt6-WebEngine"],
        "cluster": ["dask[distributed]"],
        "test": [
            "dask[distributed]",
            "hypothesis",
            "import-linter",
            "mypy",
            "pytest",
            "pytest-xdist",
            "ruff",
        ],
    },
    entry_points={
        "console_scripts": ["orange-cracks = orangecontrib.cracks.cli:main"],
        "orange3.addon": ["cracks = orangecontrib.cracks"],
        "orange.widgets": ["Crack Analysis = orangecontrib.cracks.widgets"],
        "orange.widgets.tutorials": ["cracks = orangecontrib.cracks.tutorials"],
        "orange.canvas.help": ["html-index = orangecontrib.cracks.widgets:WIDGET_HELP_PATH"],
    },
)
