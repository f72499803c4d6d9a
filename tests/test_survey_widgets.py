"""A survey on the canvas: out of Crack Measure, into a file, and back through Open Survey."""

import shutil
from ast import literal_eval
from dataclasses import replace
from unittest.mock import patch

import numpy as np
from AnyQt.QtCore import QPointF
from AnyQt.QtTest import QTest
from Orange.data import ContinuousVariable, Domain, StringVariable, Table

from orangecontrib import cracks
from orangecontrib.cracks.adapters import tables
from orangecontrib.cracks.adapters.folders import folder_table
from orangecontrib.cracks.imaging.folders import find_images
from orangecontrib.cracks.survey import edits
from orangecontrib.cracks.widgets.owcrackmeasure import OWCrackMeasure
from orangecontrib.cracks.widgets.owopensurvey import OWOpenSurvey

from .canvas import CrackWidgetTest, choose, messages
from .support import Page, rows, run, save, scratch, sound, two_cracks
from .surveys import edited, retag

NO_DETECTING = patch("orangecontrib.cracks.survey.inspection.compute_each", None)


class SurveyTest(CrackWidgetTest):
    def setUp(self):
        self.root = scratch()
        self.photos = self.root / "photos"
        save(self.photos / "deck" / "clean.png", sound(3, 300))
        self.two = save(self.photos / "pier" / "two.jpg", two_cracks(), quality=95)
        self.widget = self.create_widget(OWCrackMeasure)

    def data(self):
        return folder_table(find_images(self.photos))

    def reopen(self, **inputs):
        stored = literal_eval(repr(self.widget.settingsHandler.pack_data(self.widget)))
        self.widget = self.create_widget(OWCrackMeasure, stored)
        self.give(**inputs)

    def reject_the_widest(self):
        self.widget.panel.cracks.selectRow(0)
        self.widget.panel.reject.trigger()
        self.settle()

    def numbers(self):
        return self.output("cracks").get_column("crack").tolist()


class TestCrackMeasure(SurveyTest):
    def test_export_writes_what_is_on_screen(self):
        self.give(data=self.data())
        self.widget.reviewer_edit.setText("Ann")
        self.reject_the_widest()
        QTest.keyClicks(self.widget.controls.structure, "Bridge 7\r")
        assert self.output("survey").heading.structure == "Bridge 7"
        QTest.keyClicks(self.widget.panel.note.text, "wet")
        with NO_DETECTING:
            self.widget.export(out := self.root / "out")
            self.settle()
        assert [(row["crack"], row["kind"]) for row in rows(out / "cracks.csv")] == [("2", "crack")]
        assert cracks.open_survey(out).reviews == self.widget.reviews
        text = Page(out / "report.html").text
        assert "Review by Ann (20" in text and "Crack 1.2 at its widest" in text and "wet" in text

    def test_a_table_of_paths_with_gaps_and_a_column_of_scales(self):
        paths = [str(self.two), "", str(self.root / "gone.jpg"), str(self.two)]
        scales = np.array([[0.1], [np.nan], [np.inf], [0.2]])
        domain = Domain([ContinuousVariable("mm per pixel")], None, [StringVariable("file")])
        self.give(data=Table.from_numpy(domain, scales, None, np.array(paths, object)[:, None]))
        choose(self.widget.rule_combo, "scale-column")
        self.settle()
        self.widget.export(out := self.root / "out")
        self.settle()
        assert run("report", out, "-o", self.root / "again") == 0
        assert rows(self.root / "again" / "cracks.csv") == rows(out / "cracks.csv")
        assert [row["mm_per_pixel"] for row in rows(out / "images.csv")] == ["0.1", "0.2"]
        self.give(data=None, survey=cracks.open_survey(out))
        assert (len(self.output("cracks")), len(self.output("skipped"))) == (4, 2)

    def test_a_review_follows_the_pixels(self):
        self.give(data=self.data())
        self.reject_the_widest()
        retag(self.two)
        moved = self.two.rename(self.photos / "rated.jpg")
        self.reopen(data=self.data())
        assert self.numbers() == [2] and not messages(self.widget.Warning)
        moved.rename(self.root / "aside.jpg")
        self.reopen(data=self.data())
        assert "are kept.\nrated.jpg" in messages(self.widget.Information)
        save(moved, two_cracks()[::-1])
        self.reopen(data=self.data())
        assert "no longer applies.\nrated.jpg" in messages(self.widget.Warning)
        (self.root / "aside.jpg").replace(moved)
        self.reopen(data=self.data())
        assert self.numbers() == [2] and not messages(self.widget.Warning)

    def test_a_review_outlasts_another_jpeg_decoder(self):
        self.give(data=self.data())
        self.reject_the_widest()
        for setting in (self.widget.reviews, self.widget.reviewed_files):
            setting["other pixels"] = setting.popitem()[1]
        self.reopen(data=self.data())
        assert self.numbers() == [2] and "other pixels" not in self.widget.reviews

    def test_released_reviews_of_two_files_with_one_picture_are_both_kept(self):
        retag(shutil.copy(self.two, self.photos / "pier" / "copy.jpg"))
        _, copy, first = cracks.inspect(self.photos).assessed.values()
        reviews = {first.file_hash: {"note": "wet"}, copy.file_hash: {"note": "rust"}}
        self.widget = self.create_widget(OWCrackMeasure, {"reviews": reviews})
        self.give(data=self.data())
        assert self.widget.reviews == {first.hash: {"note": "wet | rust"}}


class TestOpenSurvey(SurveyTest):
    def setUp(self):
        super().setUp()
        options = {"mm_per_pixel": 0.1, "limits": [0.02], "unit": "in", "structure": "Bridge 7"}
        self.survey = cracks.inspect(self.photos, **options)
        self.opener = self.create_widget(OWOpenSurvey)

    def opened(self, *surveys):
        paths = [self.root / f"{number}.json" for number in range(len(surveys))]
        for survey, path in zip(surveys, paths, strict=True):
            cracks.save_survey(survey, path)
        self.opener.open_files(paths)
        return self.output("survey", self.opener)

    def test_further_review_runs_no_network(self):
        survey = self.opened(edited(self.survey, 1, edits.noting, "wet"))
        with NO_DETECTING:
            self.give(survey=survey)
            panel = self.widget.panel
            assert (self.widget.structure, panel.note.text.toPlainText()) == ("Bridge 7", "wet")
            bands = tables.texts_of(found := self.output("cracks"), found.domain["band"])
            assert bands == ["over 0.02 in", "within 0.02 in"]
            assert self.output("survey").criteria == survey.criteria
            self.reject_the_widest()
            panel.tools["trace"].trigger()
            for y in (100, 500):
                panel.view.click(QPointF(450, y))
            panel.view.finish_drawing()
            choose(self.widget.unit_combo, "mm")
            assert sorted(self.numbers()) == [2, 3]
            self.reopen(survey=survey)
            assert sorted(self.numbers()) == [2, 3] and self.widget.unit == "mm"
            assert "Built-in" in self.report()

    def test_merging_lists_disagreements_until_they_are_settled(self):
        ann = edited(self.survey, 1, edits.marking, True)
        widest = self.survey.assessed[1].cracks[0].crack
        merged = self.opened(ann, edited(self.survey, 1, edits.rejecting, [widest], by="Bo"))
        assert (
            self.opener.problems.rows.index(0, 1).data() == "Ann kept crack 1, and Bo rejected it"
        )
        assert "1 disagreement" in messages(self.opener.Warning)
        self.give(survey=merged)
        assert "disagree on 1 photograph" in messages(self.widget.Warning)
        self.reject_the_widest()
        self.widget.panel.reviewed.trigger()
        assert self.numbers() == [2] and not messages(self.widget.Warning)

    def test_a_missing_photograph_is_listed_and_found_again(self):
        (self.root / "card").mkdir()
        self.two.rename(self.root / "card" / "IMG_1.jpg")
        self.give(survey=self.opened(self.survey))
        assert self.opener.problems.rows.index(0, 0).data() == "pier/two.jpg"
        assert "pier/two.jpg: it is no longer there" in messages(self.widget.Warning)
        self.reject_the_widest()
        assert self.numbers() == [1, 2] and not self.widget.panel.reviewed.isEnabled()
        self.opener.search_in(str(self.root / "card"))
        stored = literal_eval(repr(self.opener.settingsHandler.pack_data(self.opener)))
        again = self.create_widget(OWOpenSurvey, stored)
        self.give(survey=self.output("survey", again))
        assert not messages(again.Warning) and self.widget.panel.reviewed.isEnabled()

    def test_each_search_adds_to_the_earlier_ones(self):
        for name in ("empty", "a", "b"):
            (self.root / name).mkdir()
        self.two.rename(self.root / "a" / "1.jpg")
        (self.photos / "deck" / "clean.png").rename(self.root / "b" / "2.png")
        self.opened(self.survey)
        for name, left in (("empty", 2), ("a", 1), ("b", 0)):
            self.opener.search_in(str(self.root / name))
            assert len(self.output("survey", self.opener).missing) == left

    def test_a_trace_on_a_photograph_that_has_gone_holds_up_nothing(self):
        self.give(survey=self.opened(self.survey))
        self.widget.panel.edit(edits.tracing, [[450, 100], [450, 500]])
        self.settle()
        self.two.unlink()
        self.reopen(survey=self.opened(self.survey))
        (trace,) = (g for g in self.output("survey").assessed[1].cracks if g.number == 3)
        assert (round(trace.surface.length), trace.band.title) == (40, "too thin to judge")
        self.widget.export(self.root / "out")
        self.settle()
        assert len(cracks.open_survey(self.root / "out").assessed[1].cracks) == 3

    def test_a_merge_leaves_the_user_s_scale_and_limits(self):
        self.give(survey=self.opened(self.survey))
        choose(self.widget.standard_combo, "aci-water")
        choose(self.widget.rule_combo, "same-scale")
        self.widget.controls.scale_value.setValue(0.3)
        bos = replace(self.survey, heading=replace(self.survey.heading, inspector="Bo"))
        self.give(survey=self.opened(self.survey, bos))
        shown = self.output("survey")
        assert (shown.assessed[1].scale.mm_per_pixel, shown.heading.inspector) == (0.3, "Bo")
        assert shown.criteria.standard.title.startswith("ACI")
        self.give(survey=self.opened(cracks.inspect(self.photos, mm_per_pixel=0.5)))
        assert self.output("survey").assessed[1].scale.mm_per_pixel == 0.5

    def test_a_damaged_file_is_an_error(self):
        self.opened(self.survey)
        (self.root / "0.json").write_text("{")
        self.opener.refresh()
        assert self.output("survey", self.opener) is None
        assert "is damaged" in messages(self.opener.Error)
