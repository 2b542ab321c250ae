"""Distances to a box, and the places at which a hand holds one."""

import numpy as np
import pytest

from marionette_fights.backend.world.geometry.boxes import Box, grips_of
from marionette_fights.backend.world.geometry.rotations import yaw_matrix


def test_distances_beside_a_face_off_an_edge_and_inside():
    box = Box(np.array([10.0, 0, 0]), yaw_matrix(np.pi / 2), np.array([1.0, 2, 3]))  # its long side lies along x
    distances, normals = box.distances(np.array([[14.0, 0, 0], [10, 5, 5], [10, 0, -0.75]]))
    assert distances == pytest.approx([1, 5, -0.25])
    assert normals == pytest.approx(np.array([[1, 0, 0], [0, 0.6, 0.8], [0, 0, -1]]))


def test_a_mug_is_held_by_its_middle_a_staff_near_an_end_and_a_tray_by_a_long_edge():
    assert grips_of((0.08, 0.12, 0.08)).tolist() == [[0, 0, 0]]
    assert grips_of((0.05, 0.05, 1.0)) == pytest.approx(np.array([[0, 0, 0.3], [0, 0, -0.3]]))
    assert len(grips_of((0.4, 0.02, 0.3))) == 8 and grips_of((0.4, 0.02, 0.3))[:, 1].all()


def test_the_nearest_of_several_boxes_is_found_from_their_gaps():
    random = np.random.default_rng(0)
    boxes = Box.stacked([Box.at(random.normal(size=7), random.uniform(0.5, 2, 3)) for _ in range(5)])
    points = random.normal(size=(60, 3))
    distances, normals = boxes.distances(points)
    nearest = distances.argmin(0), np.arange(60)
    assert np.array_equal(boxes.gaps(points), distances) and distances.min() < 0
    found, found_normals = boxes.distances_to_nearest(points)
    assert np.array_equal(found, distances[nearest]) and np.array_equal(found_normals, normals[nearest])
