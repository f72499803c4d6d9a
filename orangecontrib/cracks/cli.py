"""The `orange-cracks` command's arguments. The work is in `commands`, imported only when needed."""

import argparse
import importlib
import sys
from collections.abc import Sequence
from pathlib import Path

from .errors import CrackError

Parser = argparse.ArgumentParser


def _folder_of_images(parser: Parser, labelled: bool = True) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path, help="images, in any sub-folders")
    if labelled:
        for option, meaning in (
            ("cracked", "cracks"),
            ("sound", "sound concrete"),
            ("ignore", "neither"),
        ):
            parser.add_argument(
                f"--{option}",
                metavar="SUBFOLDER",
                action="append",
                default=[],
                help=f"a sub-folder that holds {meaning}, where its name is unclear; repeatable",
            )


def _output(parser: Parser, name: str, what: str) -> None:
    parser.add_argument("-o", "--output", metavar=name, type=Path, required=True, help=what)
    parser.add_argument("--no-cache", action="store_true", help="neither read nor write the cache")
    parser.add_argument(
        "--weights",
        metavar="PATH",
        type=Path,
        help="a folder of pretrained weights, or (to train or embed) a file",
    )


def _network(parser: Parser) -> None:
    networks = ("crack-focused", "inception-v3", "vgg16", "vgg19")
    parser.add_argument("--network", choices=networks, default=networks[0])
    parser.add_argument("--model", metavar="MODEL", type=Path, help="a detector to focus with")


def _parser() -> Parser:
    parser = Parser(
        prog="orange-cracks", description="Find and sort cracks in photographs of concrete."
    )
    commands = parser.add_subparsers(metavar="COMMAND", required=True)

    def command(name: str, module: str, summary: str) -> Parser:
        added = commands.add_parser(name, help=summary, description=summary)
        added.set_defaults(run=(module, name))
        return added

    command("canvas", "canvas", "Open Orange on the first tutorial.")

    demo = command("demo", "demo", "Run everything on generated images, without a display.")
    _output(demo, "OUT", "the folder for the results")

    train = command("train", "detection", "Train a detector on sound images, and any cracked ones.")
    _folder_of_images(train)
    _output(train, "MODEL", "the model file to write (.fcdd)")
    train.add_argument("--recipe", choices=("default", "paper"), default="default")
    train.add_argument(
        "--backbone",
        metavar="NAME",
        help="general, vgg16, alexnet, resnet18, resnet34, or TIMM_NAME:LAYER",
    )
    train.add_argument("--epochs", metavar="N", type=int)
    train.add_argument("--seed", metavar="N", type=int, default=0)

    calibrate = command("calibrate", "detection", "Set a detector's threshold on labelled images.")
    calibrate.add_argument("model", metavar="MODEL", type=Path)
    _folder_of_images(calibrate)
    _output(calibrate, "MODEL2", "the model file to write")
    rule = calibrate.add_mutually_exclusive_group()
    rule.add_argument("--best-f1", action="store_true", help="in place of Youden's index")
    rule.add_argument("--max-false-alarms", metavar="PERCENT", type=_percent)
    rule.add_argument("--max-misses", metavar="PERCENT", type=_percent)

    detect = command("detect", "detection", "Score images and say which are cracked.")
    _folder_of_images(detect)
    _output(detect, "OUT", "the folder for results.csv")
    detect.add_argument("--model", metavar="MODEL", type=Path, required=True)
    detect.add_argument("--heatmaps", action="store_true", help="also write OUT/heatmaps")

    embed = command("embed", "exploration", "Turn images into vectors, on this computer.")
    _folder_of_images(embed, labelled=False)
    _output(embed, "FILE.npz", "gets the arrays 'image' and 'embedding'")
    _network(embed)

    cluster = command("cluster", "exploration", "Group images, and rank likely wrong labels.")
    _folder_of_images(cluster)
    _output(cluster, "OUT", "the folder for clusters.csv and suspects.csv")
    _network(cluster)
    cut = cluster.add_mutually_exclusive_group()
    cut.add_argument("--clusters", metavar="N", type=_positive, default=20, help="20 by default")
    cut.add_argument("--height", metavar="PERCENT", type=_percent, help="cut the tree there")
    cluster.add_argument("--distance", choices=("cosine", "euclidean"), default="cosine")
    cluster.add_argument(
        "--balanced", metavar="N", type=_positive, help="use at most N images, half of them cracked"
    )
    cluster.add_argument("--seed", metavar="N", type=int, default=0, help="for --balanced")

    weights = command("weights", "weights", "Download pretrained weights for use offline.")
    weights.add_argument("action", choices=("fetch",))
    weights.add_argument(
        "names", metavar="NAME", nargs="*", help="by default, those that the tutorials use"
    )
    weights.add_argument("--to", metavar="DIR", type=Path, help="a folder to share or carry")
    return parser


def _percent(text: str) -> float:
    if not 0 <= float(text) <= 100:
        raise argparse.ArgumentTypeError("must be from 0 to 100")
    return float(text) / 100


def _positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def main(arguments: Sequence[str] | None = None) -> int:
    """0 on success, 3 if images were skipped, 1 or 2 on any other failure."""
    options = _parser().parse_args(arguments)
    module, name = options.run
    try:
        return getattr(importlib.import_module(f"{__package__}.commands.{module}"), name)(options)
    except (CrackError, OSError) as error:
        print(f"orange-cracks: {error}", file=sys.stderr)
    except MemoryError:
        print("orange-cracks: there is not enough memory.", file=sys.stderr)
    except KeyboardInterrupt:
        print("orange-cracks: cancelled.", file=sys.stderr)
    return 1
