import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orangecontrib.cracks.imaging.splits import TRAINING, UNUSED, SplitPlan, split


def sizes(parts, truth):
    return [[int(((parts == p) & (truth == c)).sum()) for c in (0, 1)] for p in range(3)]


def images(sound, cracks):
    return [f"{n}.jpg" for n in range(sound + cracks)], np.r_[np.zeros(sound), np.ones(cracks)]


@pytest.mark.parametrize(
    ("counts", "cracks", "expected"),
    [
        ((250, 171), 4, [[125, 4], [50, 50], [75, 117]]),
        ((250, 171), 0, [[125, 0], [50, 50], [75, 121]]),
        ((849, 308), 22, [[424, 22], [170, 170], [255, 116]]),
    ],
)
def test_the_papers_tables(counts, cracks, expected):
    names, truth = images(*counts)
    assert sizes(split(names, truth, plan=SplitPlan(training_cracks=cracks)), truth) == expected


def test_counts_and_balance():
    names, truth = images(900, 500)
    plan = SplitPlan((340, 50, 80), counts=True, training_cracks=22, balanced=True)
    assert sizes(split(names, truth, plan=plan), truth) == [[340, 22], [50, 50], [80, 80]]


def test_training_can_have_its_full_share_of_cracks():
    names, truth = images(300, 200)
    plan = SplitPlan((65, 0, 35), training_cracks=0, all_cracks=True)
    assert sizes(split(names, truth, plan=plan), truth) == [[195, 130], [0, 0], [105, 70]]
    assert UNUSED not in split(names, truth, [str(n % 23) for n in range(500)], plan)


def test_few_cracks_reach_every_set():
    names, truth = images(100, 8)
    assert [cracks for _, cracks in sizes(split(names, truth), truth)] == [2, 4, 2]


def test_rare_cracks_are_not_wasted_on_training():
    names, truth = images(200, 12)
    groups = [str(n % 20) for n in range(200)] + [str(n % 3) for n in range(12)]
    parts = split(names, truth, groups, SplitPlan(training_cracks=0))
    assert (parts[truth == 1] > TRAINING).all()


@given(
    st.lists(
        st.tuples(st.sampled_from([0, 0, 1, np.nan]), st.integers(0, 12)), min_size=1, max_size=90
    ),
    st.integers(0, 5),
    st.booleans(),
    st.integers(0, 99),
)
def test_groups_stay_apart_whatever_the_row_order(rows, cracks, balanced, seed):
    names = np.array([f"{n}.jpg" for n in range(len(rows))])
    truth = np.array([label for label, _ in rows], float)
    groups = np.array([str(group) if group else None for _, group in rows])
    plan = SplitPlan(training_cracks=cracks, balanced=balanced, seed=seed)
    parts = split(names, truth, groups.tolist(), plan)
    for group in set(groups) - {None}:
        assert len(set(parts[groups == group]) - {UNUSED}) <= 1
    assert (parts[np.isnan(truth)] == UNUSED).all()
    assert sizes(parts, truth)[TRAINING][1] <= cracks
    order = np.random.default_rng(seed).permutation(len(rows))
    assert np.array_equal(
        split(names[order], truth[order], groups[order].tolist(), plan), parts[order]
    )


def test_another_seed_gives_another_split():
    names, truth = images(50, 20)
    assert not np.array_equal(split(names, truth), split(names, truth, plan=SplitPlan(seed=1)))
