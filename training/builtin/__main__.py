"""Train the built-in detector: python -m training.builtin DATA WORK

WORK holds the checkpoints; run the same command again to carry on.
"""

import argparse
from pathlib import Path

from .export import export
from .fitting import STEPS, fit

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="the folder that holds sdnet2018/")
parser.add_argument("work", type=Path)
parser.add_argument("--seed", type=int, default=0)
options = parser.parse_args()
export(fit(options.data, options.work, options.seed), options.data, options.seed, STEPS)
