import json
import shutil


def test_a_captured_walk_is_supported_although_its_floor_rises(marionette, shared, tmp_path):
    shutil.copy(shared("capture/accad/Male1_B3_Walk.bvh.xz"), tmp_path)
    status, printed, errors = marionette("bench", "--only", "capture", "--capture", tmp_path, "--json")
    assert status == 0, errors
    assert json.loads(printed)["capture"]["unsupported"] < 0.03
