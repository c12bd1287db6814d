"""Whatever a person does in whatever order, nothing that they typed or judged is lost without a word."""

import os
import random
import shutil
from pathlib import Path

import pytest
from driver import PARTS, features
from qgis.core import QgsGeometry, QgsPointXY, QgsVector


class Work:
    def __init__(self, app, seed):
        self.app, self.random, self.controller, self.typed = app, random.Random(seed), app.roof_controller, 0
        self.store, self.made = self.controller.store, 0

    def notes(self):
        return {note for _, (text,) in self.app.contents(["note"]).values() if text for note in text.split("; ")}

    def reviewed(self):
        buildings = [each for each in features(self.store.path, "buildings") if each["review"]]
        return {each["building_id"]: (each["review"], each.geometry().asWkt()) for each in buildings}

    def note(self):
        from mansard.plugin.editing.transaction import Edit, apply_edits

        for name in PARTS:
            self.typed += 1
            fid = self.random.choice(features(self.store.path, name)).id()
            apply_edits(self.store.path, [Edit(name, fid, {}, {"note": f"typed {self.typed}"})])

    def near(self, point, metres):
        return QgsPointXY(point) + QgsVector(*(self.random.uniform(-metres, metres) for _ in "xy"))

    def edit(self):
        from mansard.plugin.roofs.review import judge

        building = self.random.choice(features(self.store.path, "buildings"))
        own, number = self.app.building(building["building_id"]), {"building_id": building["building_id"]}
        inside = [self.random.choice(own["faces"]).geometry().pointOnSurface().asPoint() for _ in "ab"]
        on_edge = [self.random.choice(own["edges"]).geometry().centroid().asPoint() for _ in "ab"]
        corner, line = self.random.choice(own["corners"]).geometry().asPoint(), QgsGeometry.fromPolylineXY
        other = min(
            (each.geometry() for each in features(self.store.path, "buildings") if each.id() != building.id()),
            key=building.geometry().distance,
        )
        name, place, options = self.random.choice(
            [
                ("drag", line([corner, self.near(corner, 2)]), {"is_corner": True, **number}),
                ("drag", line([on_edge[0], self.near(on_edge[0], 2)]), {"is_corner": False, **number}),
                ("add_line", line(on_edge), number),
                ("delete_edge", QgsGeometry.fromPointXY(on_edge[0]), number),
                ("merge_faces", QgsGeometry.fromMultiPointXY(inside), {}),
                ("merge", QgsGeometry.fromMultiPointXY([inside[0], other.pointOnSurface().asPoint()]), {}),
                ("split", line([inside[0], self.near(inside[0], 2)]), {}),
                ("square", QgsGeometry.fromPointXY(inside[0]), {}),
                ("draw", QgsGeometry.fromPointXY(self.near(corner, 5)).buffer(self.random.uniform(3, 14), 1), {}),
                (self.random.choice(["accepted", "rejected"]), None, {}),
            ]
        )
        before, notes, steps = self.app.contents(), self.notes(), list(self.store.done)
        if place is None:
            self.controller.in_turn(lambda store: judge(store, [building], name))
        else:
            self.controller.edit(name, place, **options)
        self.app.settle()
        assert notes <= self.notes() or "went with the old" in " ".join(self.app.remarks)
        self.check_step(before, steps)

    def check_step(self, before, steps):
        """It was refused, or is one step that undo and redo mirror exactly."""
        after = self.app.contents()
        if after != before:
            self.made += 1
            assert self.store.done[:-1] == steps and self.store.undo() and self.app.contents() == before
            assert self.store.redo() and self.app.contents() == after

    def replay(self):
        """A note that a step had copied may go with the copy. All that was typed into what stays, stays."""
        before = {key: note for key, (_, (note,)) in self.app.contents(["note"]).items()}
        step = self.random.choice([self.store.undone, self.store.done])[-1:]
        ours = {(edit.layer, edit.fid): (edit.before or {}).get("note") for each in step for edit in each.edits}
        for each in step:
            each.is_confirmed = False
            self.controller.in_turn(lambda store, each=each: store.undo() if each in store.done else store.redo())
        after = {key: note for key, (_, (note,)) in self.app.contents(["note"]).items()}
        assert all(after.get(key) == note for key, note in before.items() if note and note != ours.get(key))

    def update(self):
        before, notes, reviewed, steps = self.app.contents(), self.notes(), self.reviewed(), list(self.store.done)
        self.app.choose(self.app.run.detail, self.random.choice(["outline", "main", "fine"]))
        self.app.press(self.app.run.update_results)
        self.app.settle()
        assert not self.app.errors and notes <= self.notes() and reviewed == self.reviewed()
        self.check_step(before, steps)

    def do(self, actions):
        for action in actions:
            action()
            assert not [(error, error.log) for error in self.app.errors if error.log or "disagree" in str(error)]
            assert "rebuilt" not in " ".join(self.app.remarks)
            self.app.errors.clear()
            self.app.remarks.clear()
        self.app.choose(self.app.run.detail, "main")


def work_on(app, seed, rounds):
    app.roof_controller.store.allow_verdicts()
    work = Work(app, seed)
    for _ in range(rounds):
        work.do([*work.random.choices([work.edit, work.note, work.replay], [5, 2, 3], k=10), work.update])
    assert work.made > rounds


@pytest.mark.parametrize("seed", range(int(os.environ.get("MANSARD_SEEDS", 1))))
def test_random_edits_notes_undos_redos_and_updates(app, scene, seed):
    app.add(scene.raster)
    app.vectorize()
    app.add_notes(every=7)
    work_on(app, seed, 2)


def test_the_roofs_of_the_last_release_open_edit_and_update(app, root, tmp_path):
    stored = Path(os.environ.get("MANSARD_DATA", root.parent / "shared/data"), "stored/0.3.0")
    if not stored.exists():
        pytest.skip(f"{stored} is absent")
    app.add(stored / "ortho.tif")
    path = Path(shutil.copyfile(stored / "roofs.gpkg", tmp_path / "roofs.gpkg"))
    before = [[each.attributes() for each in features(path, name)] for name in PARTS]
    app.roof_controller.open(path)
    app.settle()
    assert [[each.attributes() for each in features(path, name)] for name in PARTS] == before
    assert not app.errors and not app.remarks
    app.add_notes(every=50)
    Work(app, 0).update()
    work_on(app, int(os.environ.get("MANSARD_SEEDS", 1)), 1)
