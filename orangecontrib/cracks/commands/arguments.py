"""Every command's arguments. It imports nothing heavy, so that --help is quick."""

import argparse
import re
from pathlib import Path

from ..survey.scales import LARGEST, SMALLEST, number_in
from ..survey.standards import STANDARDS

Parser = argparse.ArgumentParser
MOST_COUNTED, LAST_SEED = 1_000_000, 2**63 - 1
RECIPE = "paper is FCDD as Gao et al. (2022) published it"


def _folder_of_images(
    parser: Parser, labelled: bool = True, what: str = "images, in any sub-folders"
) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path, help=what)
    if labelled:
        for names, meaning in (
            (["--cracked"], "cracks"),
            (["--uncracked", "--sound"], "uncracked concrete"),
            (["--ignore"], "neither"),
        ):
            parser.add_argument(
                *names,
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
    networks = ("crack-focused", "crack-focused-general", "inception-v3", "vgg16", "vgg19")
    parser.add_argument("--network", choices=networks, default=networks[0])
    parser.add_argument("--model", metavar="MODEL", type=Path, help="a detector to focus with")


def _model(parser: Parser) -> None:
    parser.add_argument(
        "--model", metavar="MODEL", type=Path, help="a file, builtin (the default) or builtin-1"
    )


def _inspect(parser: Parser) -> None:
    _folder_of_images(parser, labelled=False)
    _output(parser, "OUT", "the folder for survey.json, report.html, the tables and the masks")
    _model(parser)
    scale = parser.add_mutually_exclusive_group()
    scale.add_argument("--mm-per-pixel", metavar="X", type=_size, help="of every photograph")
    scale.add_argument(
        "--distance-m", metavar="X", type=_size, help="from the camera, with the EXIF focal length"
    )
    parser.add_argument(
        "--scales",
        metavar="FILE",
        type=Path,
        help="scales as CSV or xlsx: columns image, and mm_per_pixel or distance_m",
    )
    parser.add_argument(
        "--reviews", metavar="SURVEY", type=Path, help="carry over this survey's reviews"
    )
    _report_fields(parser, "the first by default")


def _saved_survey(parser: Parser, what: str, name: str = "SURVEY") -> None:
    parser.add_argument("survey", metavar=name, type=Path, help="survey.json, or its folder")
    parser.add_argument("-o", "--output", metavar="OUT", type=Path, required=True, help=what)
    parser.add_argument(
        "--photographs", metavar="DIR", type=Path, help="where to look for any that have moved"
    )


def _report_fields(parser: Parser, default_standard: str) -> None:
    limits = parser.add_mutually_exclusive_group()
    limits.add_argument(
        "--standard",
        metavar="NAME",
        type=str.lower,
        choices=list(STANDARDS),
        help=f"{', '.join(STANDARDS)}; {default_standard}",
    )
    limits.add_argument(
        "--limit", metavar="WIDTH", type=_size, action="append", help="your own; repeatable"
    )
    parser.add_argument("--inches", action="store_true", help="for the results and for --limit")
    for name in ("structure", "inspector", "date"):
        parser.add_argument(f"--{name}", metavar="TEXT", default="", help="for the report")


def _evaluate(parser: Parser) -> None:
    _folder_of_images(parser)
    _output(parser, "OUT", "the folder for table.md, runs.csv and each run's split and scores")
    parser.add_argument("--repeats", metavar="N", type=_positive, default=10)
    compared = parser.add_argument_group("to compare several, repeat the option")
    compared.add_argument("--recipe", choices=("default", "paper"), action="append", help=RECIPE)
    compared.add_argument(
        "--backbone", metavar="NAME", action="append", help="general, or vgg16 with --recipe paper"
    )
    compared.add_argument(
        "--cracks", metavar="N", type=_count, action="append", help="real ones to train on"
    )
    parser.add_argument("--split", choices=("photograph", "random"), default="photograph")
    parser.add_argument(
        "--uncracked-counts",
        "--sound-counts",
        metavar=("TRAINING", "CALIBRATION", "TEST"),
        type=_positive,
        nargs=3,
        help="uncracked images in each set; by default 50, 20 and 30 percent",
    )
    parser.add_argument(
        "--balanced", action="store_true", help="test on as many cracked as uncracked"
    )
    parser.add_argument("--epochs", metavar="N", type=_positive)
    parser.add_argument("--seed", metavar="N", type=_seed, default=0, help="of the first run")
    parser.add_argument("--keep-best", action="store_true", help="write best.fcdd, by calibration")


def argument_parser() -> Parser:
    parser = Parser(
        prog="orange-cracks",
        description="Find, sort and measure cracks in photographs of concrete.",
    )
    commands = parser.add_subparsers(metavar="COMMAND", required=True)

    def command(name: str, module: str, summary: str) -> Parser:
        added = commands.add_parser(name, help=summary, description=summary)
        added.set_defaults(run=(module, name))
        return added

    command("canvas", "canvas", "Open Orange on the first tutorial.")

    demo = command("demo", "demo", "Run everything on generated images, without a display.")
    _output(demo, "OUT", "the folder for the results")

    train = command("train", "training", "Train a detector on images, outlines or reviews.")
    _folder_of_images(train, what="images, in any sub-folders; or a survey with reviews")
    _output(train, "MODEL", "the model file to write (.fcdd)")
    train.add_argument("--recipe", choices=("default", "paper"), default="default", help=RECIPE)
    train.add_argument(
        "--backbone",
        metavar="NAME",
        help="builtin, builtin-1, general, vgg16, alexnet, resnet18, resnet34, or TIMM_NAME:LAYER",
    )
    train.add_argument("--epochs", metavar="N", type=_positive)
    train.add_argument("--seed", metavar="N", type=_seed, default=0)
    train.add_argument(
        "--masks", metavar="MASKS", type=Path, help="the folder of masks or LabelMe files"
    )
    train.add_argument(
        "--model", metavar="START", type=Path, help="the model that outlines or reviews teach"
    )
    train.add_argument(
        "--photographs", metavar="DIR", type=Path, help="where a survey's have moved to"
    )
    train.add_argument(
        "--keep-worse", action="store_true", help="write the new model even if it is worse"
    )
    outlines = command("outlines", "training", "Write a survey's reviews as masks and for LabelMe.")
    _saved_survey(outlines, "a new folder for images and masks")

    calibrate = command("calibrate", "detection", "Set a detector's threshold on labelled images.")
    calibrate.add_argument("model", metavar="MODEL", type=Path, help="a file, builtin or builtin-1")
    _folder_of_images(calibrate)
    _output(calibrate, "MODEL2", "the model file to write")
    rule = calibrate.add_mutually_exclusive_group()
    rule.add_argument("--best-f1", action="store_true", help="in place of Youden's index")
    rule.add_argument("--max-false-alarms", metavar="PERCENT", type=_percent)
    rule.add_argument("--max-misses", metavar="PERCENT", type=_percent)

    detect = command("detect", "detection", "Score images and say which are cracked.")
    _folder_of_images(detect)
    _output(detect, "OUT", "the folder for results.csv")
    _model(detect)
    detect.add_argument("--heatmaps", action="store_true", help="also write OUT/heatmaps")

    inspect = command("inspect", "survey", "Measure the cracks in photographs, and write a report.")
    _inspect(inspect)
    report = command("report", "survey", "Write a saved survey's tables and report.")
    _saved_survey(report, "the folder for report.html and the tables")
    _report_fields(report, "the survey's by default")
    merge = command("merge", "survey", "Join several people's surveys of one job.")
    _saved_survey(merge, "the folder for what inspect writes, and disagreements.csv")
    merge.add_argument("others", metavar="SURVEY", type=Path, nargs="+", help="the other surveys")
    mosaic = command("mosaic", "survey", "Join overlapping photographs, and count each crack once.")
    _saved_survey(mosaic, "the folder for what inspect writes, and mosaics.csv")
    compare = command("compare", "survey", "List how the cracks have changed between two surveys.")
    compare.add_argument("earlier", metavar="EARLIER", type=Path, help="the earlier survey")
    _saved_survey(compare, "the folder for changes.csv and changes.html", "LATER")
    card = command("card", "survey", "Write the scale card, to print.")
    card.add_argument(
        "-o", "--output", metavar="FILE", type=Path, required=True, help=".pdf or .png"
    )
    _evaluate(command("evaluate", "evaluation", "Split, train, calibrate and test, repeatedly."))

    embed = command("embed", "exploration", "Turn images into vectors, on this computer.")
    _folder_of_images(embed, labelled=False)
    _output(embed, "FILE.npz", "gets the arrays 'image' and 'embedding'")
    _network(embed)
    for survey in (detect, inspect, embed):
        survey.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")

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
    cluster.add_argument("--seed", metavar="N", type=_seed, default=0, help="for --balanced")

    weights = command("weights", "weights", "Download pretrained weights for use offline.")
    weights.add_argument("action", choices=("fetch",))
    weights.add_argument(
        "names", metavar="NAME", nargs="*", help="by default, general and inception-v3"
    )
    weights.add_argument("--to", metavar="DIR", type=Path, help="a folder to share or carry")
    return parser


def _number(text: str, least: float, most: float) -> float:
    if not least <= (value := number_in(text)) <= most:
        raise argparse.ArgumentTypeError(f"must be a number from {least:g} to {most:g}")
    return value


def _whole(text: str, least: int, most: int = MOST_COUNTED) -> int:
    if not (re.fullmatch(r"\d{1,20}", text.strip()) and least <= int(text) <= most):
        raise argparse.ArgumentTypeError(f"must be a whole number from {least} to {most}")
    return int(text)


def _percent(text: str) -> float:
    return _number(text, 0, 100) / 100


def _size(text: str) -> float:
    return _number(text, SMALLEST, LARGEST)


def _count(text: str) -> int:
    return _whole(text, 0)


def _positive(text: str) -> int:
    return _whole(text, 1)


def _seed(text: str) -> int:
    return _whole(text, 0, LAST_SEED)
