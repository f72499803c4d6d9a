"""The mouse actions that bring a bridge photograph in line with its outline, and their speed.

A simulated reviewer sees the whole photograph in Crack Measure's pane, at 1366 by 768, and never
zooms. It has two gestures: a loop with Shorten around lines that the outline lacks, and a stroke
with Trace along the outline. It makes the one that mends most, and stops at the wanted line F1.
Its hand strays by 2 pixels of the screen. Each gesture is an action, and so are the first click on
each tool and the last click on "Reviewed, Next".
"""

import os
import tempfile
import time
from itertools import combinations

import numpy as np
from datasets import outline_of, parser
from line_f1 import NEAR, count_near, line_f1
from scipy import ndimage
from scipy.sparse import csgraph
from scipy.spatial import ConvexHull, KDTree
from skimage.morphology import skeletonize

from orangecontrib.cracks.detection.builtin import builtin_detector
from orangecontrib.cracks.imaging.reading import read_image
from orangecontrib.cracks.measuring.jobs import grey_of
from orangecontrib.cracks.measuring.lines import evenly
from orangecontrib.cracks.measuring.snapping import HAND_REACH, snapped
from orangecontrib.cracks.reporting.masks import mask_of
from orangecontrib.cracks.survey import crack_edits, edits
from orangecontrib.cracks.survey.editor import Editor
from orangecontrib.cracks.survey.inspection import Photograph, inspect, reassessed
from orangecontrib.cracks.survey.polygons import corners_of, in_polygons

PANE = 445, 720  # height and width, in the screen's pixels
HAND_ERROR, HAND_SMOOTHING, LOOP_MARGIN = 2, 10, 5  # in the screen's pixels
GAP = 30  # pixels; a stroke passes over a shorter gap in the outline
GOALS = 0.9, 0.95  # line F1
MOST_GESTURES = 12


def by_hand(line, pixel, random):
    """The line as a hand draws it, with a point for each 3 pixels of the screen."""
    points = evenly(np.array(line, float), 3 * pixel)
    noise = random.normal(size=(len(points) + 200, 2))
    noise = ndimage.gaussian_filter1d(noise, HAND_SMOOTHING / 3, 0)
    return points + (noise / noise.std() * HAND_ERROR * pixel)[100:-100]


def best_stroke(centre, missed):
    """The path along the outline's centre line that has most missed points, and their number."""
    near = KDTree(centre).sparse_distance_matrix(KDTree(centre), GAP, output_type="coo_matrix")
    tree = csgraph.minimum_spanning_tree(near).tocoo()
    tree.data = missed[tree.row] + 1e-6
    labels, paths = csgraph.connected_components(tree, False)[1], []
    for label in np.unique(labels[missed]):
        end = np.flatnonzero(labels == label)[0]
        for _ in range(2):  # the farthest from the farthest gives a tree's longest path
            gains, before = csgraph.dijkstra(tree, False, end, return_predecessors=True)
            end = np.where(np.isfinite(gains), gains, -1).argmax()
        path = [end]
        while before[path[-1]] >= 0:
            path.append(before[path[-1]])
        needed = np.flatnonzero(missed[path])
        if len(needed) > 1:
            paths.append((len(needed), centre[path[needed[0] : needed[-1] + 1]]))
    return max(paths, key=lambda path: path[0], default=(0, None))


def loop_around(points, margin):
    ring = margin * np.array([(np.cos(a), np.sin(a)) for a in np.arange(8) * np.pi / 4])
    grown = (points[::4, None] + ring).reshape(-1, 2)
    corners = grown[ConvexHull(grown).vertices]
    return np.vstack([corners, corners[0]])


def best_loop(centre, wrong, pixel):
    """The convex loop that holds the most wrong points beyond the right ones, and that number."""
    points = centre[wrong]
    if not len(points):
        return 0, None

    def gain(group):
        inside = in_polygons(centre, [loop_around(group, LOOP_MARGIN * pixel)])
        return int((inside & wrong).sum() - (inside & ~wrong).sum())

    near = KDTree(points).sparse_distance_matrix(KDTree(points), GAP, output_type="coo_matrix")
    count, labels = csgraph.connected_components(near, False)
    groups = sorted((points[labels == n] for n in range(count)), key=len)[-10:]
    best = max([*groups, *map(np.vstack, combinations(groups, 2))], key=gain)
    for group in groups[::-1]:
        best = max(best, np.vstack([best, group]), key=gain)
    return gain(best), loop_around(best, LOOP_MARGIN * pixel)


def review(path, random):
    """The line F1 at the start and after each gesture, with the actions spent, and the editor."""
    editor, true, grey = Editor({}), outline_of(path), grey_of(read_image(path))
    editor.use(inspect(builtin_detector(), [Photograph(path.name, str(path))]))
    theirs, pixel = np.argwhere(skeletonize(true))[:, ::-1], np.divide(true.shape, PANE).max()
    outline, tools, history = KDTree(np.argwhere(true)[:, ::-1]), set(), []
    for gestures in range(MOST_GESTURES + 1):
        mask = np.asarray(mask_of(editor.photo(0))) > 0
        ours = np.argwhere(skeletonize(mask))[:, ::-1]
        wrong = outline.query(ours, distance_upper_bound=NEAR + 0.01)[0] == np.inf
        counts = (~wrong).sum(), len(ours), count_near(theirs[:, ::-1], mask, NEAR), len(theirs)
        history.append((line_f1([counts])[0], gestures + len(tools) + 1))
        if history[-1][0] >= max(GOALS):
            break
        # What lies within a few pixels of the screen looks right to the reviewer.
        missed = KDTree(ours).query(theirs)[0] > 2 * pixel + NEAR
        wrong = outline.query(ours)[0] > 2 * pixel
        (traced, stroke), (erased, loop) = (
            best_stroke(theirs, missed),
            best_loop(ours, wrong, pixel),
        )
        if max(traced, erased) < 5 * pixel:
            break
        if traced > erased:
            line = snapped(grey, by_hand(stroke, pixel, random), HAND_REACH * pixel)
            editor.edit([0], lambda photo: edits.tracing(photo, line))
        else:
            corners = corners_of(by_hand(loop, pixel, random), pixel)
            editor.edit([0], lambda photo: crack_edits.erasing(photo, corners))
        tools.add(traced > erased)
        survey = editor.survey
        editor.use(reassessed(survey, survey.photographs, survey.criteria, editor.reviews))
    return history, editor


def count_actions(paths, seed):
    histories = []
    for number, path in enumerate(paths):
        histories.append(review(path, np.random.default_rng([seed, number]))[0])
        print(path.name, " ".join(f"{f1:.2f} ({n})" for f1, n in histories[-1]), flush=True)
    for goal in GOALS:
        actions = [next((n for f1, n in each if f1 >= goal), np.inf) for each in histories]
        reached = f"{np.isfinite(actions).sum()} of {len(actions)} reach it"
        print(f"Line F1 {goal}: a median of {np.median(actions):g} actions; {reached}")
    within = [[f1 for f1, n in each if n <= 5][-1] for each in histories]
    start = np.median([each[0][0] for each in histories])
    print(f"Median line F1: {start:.3f} at the start, {np.median(within):.3f} after 5 actions")


def time_edits(path):
    """Seconds from each gesture's end until the window is painted, and until the outputs follow."""
    from AnyQt.QtCore import QPointF
    from AnyQt.QtWidgets import QApplication

    from orangecontrib.cracks.adapters.folders import folder_table
    from orangecontrib.cracks.imaging.folders import find_images
    from orangecontrib.cracks.widgets.owcrackmeasure import OWCrackMeasure

    application = QApplication.instance() or QApplication([])
    widget = OWCrackMeasure()
    panel, view = widget.panel, widget.panel.view

    def settle():
        while widget.task or not panel.next.isEnabled():
            application.processEvents()
            time.sleep(0.005)

    data = folder_table(find_images(path.parent))
    widget.show()
    widget.set_data(data[[n for n, name in enumerate(data.metas[:, 0]) if path.stem in name]])
    widget.handleNewSignals()
    settle()
    longest = max((graded.crack for graded in panel.photo.cracks), key=lambda crack: crack.length)
    line = max(longest.lines, key=len)
    middle, (height, width) = line[len(line) // 2], panel.photo.findings.shape
    top = height * np.random.default_rng().uniform(0.25, 0.35)  # so that no cache has the trace
    stroke = np.linspace((100, top), (width - 100, height / 2), 200).tolist()
    loop = (middle + 400 * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])).tolist()
    gestures = [
        ("select", "reject", lambda: (panel.cracks.select([0]), panel.reject.trigger())),
        ("select", "join all", panel.join.trigger),
        ("trace", "trace", lambda: view.stroked.emit(stroke)),
        ("split", "split", lambda: view.click(QPointF(*middle))),
        ("shorten", "shorten", lambda: view.stroked.emit(loop)),
        ("width", "widest", lambda: (view.click(QPointF(*middle)), panel.profile.use.click())),
        ("keep", "keep", lambda: view.drawn.emit(np.rint(loop).astype(int).tolist())),
        ("defect", "defect", lambda: view.stroked.emit(loop)),
    ]
    print(f"{path.name}, {height * width / 1e6:.0f} megapixels, {len(panel.photo.lines)} lines")
    for tool, title, gesture in gestures:
        panel.tools[tool].trigger()
        panel.cracks.selectAll()
        application.processEvents()
        afterwards = ("then Reviewed", panel.reviewed.trigger), ("then Undo", panel.undo.trigger)
        for name, act in (title, gesture), *afterwards:
            start, before = time.perf_counter(), widget.reviews
            act()  # an edit paints the panel before it returns
            shown = time.perf_counter() - start
            assert widget.reviews != before, f"{name} changed nothing"
            settle()
            print(f"  {name}: {shown:.3f} s; outputs after {time.perf_counter() - start:.2f} s")
        while panel.undo.isEnabled():
            panel.undo.trigger()
        settle()
    widget.onDeleteWidget()


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--only", choices=("actions", "times"))
    arguments.add_argument("--seed", type=int, default=0)
    options = arguments.parse_args()
    paths = sorted((options.data / "checking" / "bridges" / "images").glob("*.jpg"))
    if options.only != "times":
        count_actions(paths, options.seed)
    if options.only != "actions":
        survey = inspect(builtin_detector(), [Photograph(p.name, str(p)) for p in paths])
        photos = survey.assessed.values()
        largest = max(photos, key=lambda photo: (np.prod(photo.findings.shape), len(photo.lines)))
        busiest = max(photos, key=lambda photo: sum(g.crack.length for g in photo.lines))
        with tempfile.TemporaryDirectory() as folder:
            os.environ["ORANGE_CRACKS_DATA"] = folder  # for the journal of unsaved reviews
            for photo in (largest, busiest):
                time_edits(paths[0].with_name(photo.photograph.name))
