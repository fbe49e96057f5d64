import cv2
import numpy as np
import pytest

from edge_runtime.capture import sources
from edge_runtime.capture.files import identities_in, media_in
from edge_runtime.domain.errors import InputError

FRAME = np.full((48, 64), 99, np.uint8)


def test_folders_are_in_natural_order_without_strays(tmp_path):
    for name in ["10.PNG", "2.jpg", "Thumbs.db", "._2.jpg", "a.txt", "b/1.mp4", "__MACOSX/1.jpg"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert [path.name for path in media_in(tmp_path)] == ["2.jpg", "10.PNG", "1.mp4"]
    assert list(identities_in(tmp_path)) == ["b"]


def test_a_folder_that_links_to_itself_is_read_once(tmp_path, saved):
    path = saved("a/1.png", FRAME)
    (tmp_path / "a/again").symlink_to(tmp_path)
    assert media_in(tmp_path) == [path]


def test_a_video_keeps_its_own_time(tmp_path):
    writer = cv2.VideoWriter(
        str(tmp_path / "a.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 10, (64, 48), False
    )
    for _ in range(3):
        writer.write(FRAME)
    writer.release()
    frames = list(sources.video_frames((tmp_path / "a.avi").rename(tmp_path / "ладонь.AVI")))
    assert [frame.start for frame in frames] == pytest.approx([0, 0.1, 0.2])
    assert np.abs(frames[0].image - FRAME.astype(int)).max() <= 2


def test_a_cut_off_video_is_named(tmp_path):
    path, rng = tmp_path / "cut.avi", np.random.default_rng(0)
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 10, (64, 48), False)
    for _ in range(40):
        writer.write(rng.integers(256, size=(48, 64), dtype=np.uint8))
    writer.release()
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=r"cut.avi: the video is cut off after \d+ of 40"):
        list(sources.video_frames(path))


def test_a_folder_goes_on_after_a_bad_file(tmp_path, saved):
    (tmp_path / "1.mp4").touch()
    saved("2.png", FRAME)
    error, frame = sources.folder_frames(tmp_path)
    assert "1.mp4" in str(error)
    assert np.array_equal(frame.image, FRAME)
