import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageFile

from orangecontrib.cracks.errors import UnreadableImage
from orangecontrib.cracks.imaging.reading import decode, read_image

from .support import DATA, cracked, needs_data, save


@pytest.mark.parametrize("suffix", [".png", ".TIF", ".bmp", ".jpg", ".webp", ".heic"])
def test_formats_give_the_same_picture(tmp_path, suffix):
    pixels = cracked(1)
    found = read_image(
        save(tmp_path / f"mur fissuré 墙{suffix}", pixels, quality=95)
        if suffix != ".TIF"
        else save(tmp_path / "a.TIF", pixels)
    )
    assert np.abs(found.astype(int) - pixels).mean() < 2.5


def test_sixteen_bit_grey_keeps_its_tones(tmp_path):
    grey = cracked(1)[..., 1]
    found = read_image(save(tmp_path / "a.png", grey.astype(np.uint16) * 257))
    assert np.array_equal(found, np.dstack([grey] * 3))


def test_exif_rotation_is_undone(tmp_path):
    upright, exif = cracked(1)[:100], Image.Exif()
    exif[0x0112] = 6
    assert np.array_equal(
        read_image(save(tmp_path / "a.png", np.rot90(upright), exif=exif)), upright
    )


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_a_cut_off_file_is_refused_even_when_pillow_would_accept_it(monkeypatch, kind):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    stream = io.BytesIO()
    Image.fromarray(cracked(1)).save(stream, kind)
    with pytest.raises(UnreadableImage, match="cut off"):
        decode(stream.getvalue()[: stream.tell() // 2])
    assert ImageFile.LOAD_TRUNCATED_IMAGES


@pytest.mark.parametrize(
    ("content", "reason"), [(None, "No such"), (b"", "empty"), (b"text", "not an image")]
)
def test_the_reason_is_named(tmp_path, content, reason):
    if content is not None:
        (tmp_path / "a.jpg").write_bytes(content)
    with pytest.raises(UnreadableImage, match=reason):
        read_image(tmp_path / "a.jpg")


def test_a_huge_declared_size_is_refused(tmp_path):
    content = bytearray(save(tmp_path / "a.png", cracked(1)).read_bytes())
    content[16:24] = struct.pack(">II", 60000, 60000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    with pytest.raises(UnreadableImage, match="megapixels"):
        decode(bytes(content))


@needs_data
def test_ordinary_files_of_other_kinds():
    images = {path.name: read_image(path) for path in (DATA / "formats").iterdir()}
    assert all(image.dtype == np.uint8 and image.shape[2] == 3 for image in images.values())
    assert np.abs(images["Landscape_1.jpg"].astype(int) - images["Landscape_6.jpg"]).mean() < 6
