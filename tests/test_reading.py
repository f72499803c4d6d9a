import io
import struct
import zlib
from functools import partial
from itertools import product

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageFile
from skimage.color import rgb2lab

from orangecontrib.cracks.errors import UnreadableImage
from orangecontrib.cracks.imaging.folders import find_images
from orangecontrib.cracks.imaging.reading import decode, read_image

from .support import DATA, cracked, needs_data, save


def encoded(kind):
    stream = io.BytesIO()
    Image.fromarray(cracked(1)).save(stream, kind)
    return stream.getvalue()


@pytest.mark.parametrize(
    "suffix", [".png", ".TIF", ".bmp", ".jpg", ".webp", ".heic", ".avif", ".jp2", ".ppm"]
)
def test_formats_give_the_same_picture(tmp_path, suffix):
    pixels = cracked(1)
    options = {} if suffix == ".TIF" else {"quality": 95}
    save(tmp_path / f"mur fissuré 墙{suffix}", pixels, **options)
    found = read_image(*find_images(tmp_path).paths)
    assert np.abs(found.astype(int) - pixels).mean() < 2.5


@pytest.mark.parametrize("suffix", ["png", "tif", "pgm"])
@pytest.mark.parametrize("factor", [257, 64, 16, 4, 1])
def test_sixteen_bit_grey_keeps_its_tones_however_many_bits_are_used(tmp_path, suffix, factor):
    grey = cracked(1)[..., 1]
    found = read_image(save(tmp_path / f"a.{suffix}", grey.astype(np.uint16) * factor))
    assert np.array_equal(found, np.dstack([grey] * 3))


def deep_png(path, samples):
    """Pillow writes no 16-bit colour."""
    height, width, bands = samples.shape
    header = struct.pack(">IIBB3x", width, height, 16, {2: 4, 3: 2, 4: 6}[bands])
    lines = zlib.compress(b"".join(b"\0" + row.astype(">u2").tobytes() for row in samples))
    chunks = (b"IHDR" + header, b"IDAT" + lines, b"IEND")
    framed = (struct.pack(f">I{len(c)}sI", len(c) - 4, c, zlib.crc32(c)) for c in chunks)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))


@pytest.mark.parametrize("factor", [257, 64, 16, 4, 1])
def test_sixteen_bit_colour_keeps_its_tones_however_many_bits_are_used(tmp_path, factor):
    pixels = cracked(1)[:100]
    deep = pixels.astype(np.uint16) * factor
    opaque = np.dstack([deep, np.full_like(deep[..., 0], 255 * factor)])
    deep_png(tmp_path / "rgb.png", deep)
    deep_png(tmp_path / "rgba.png", opaque)
    (tmp_path / "a.ppm").write_bytes(b"P6 256 100 65535\n" + deep.astype(">u2").tobytes())
    for number, (order, packing) in enumerate(product("<>", (None, "zlib"))):
        write = partial(tifffile.imwrite, photometric="rgb", byteorder=order, compression=packing)
        write(tmp_path / f"rgb {number}.tif", deep, predictor=bool(packing))
        write(tmp_path / f"rgba {number}.tif", opaque, extrasamples=["unassalpha"], tile=(64, 64))
        write(tmp_path / f"planes {number}.tif", deep.transpose(2, 0, 1), planarconfig="separate")
    assert [f.name for f in tmp_path.iterdir() if not np.array_equal(read_image(f), pixels)] == []
    deep_png(tmp_path / "grey.png", opaque[..., 2:])
    assert np.array_equal(read_image(tmp_path / "grey.png"), pixels[..., [2, 2, 2]])


def test_a_white_border_does_not_darken_twelve_bits_nor_is_a_dark_picture_brightened(tmp_path):
    grey = cracked(1)[..., 1]
    framed = np.pad(grey.astype(np.uint16) * 16, 9, constant_values=65535)
    found = read_image(save(tmp_path / "a.tif", framed))[..., 0]
    assert np.array_equal(found, np.pad(grey, 9, constant_values=255))
    dark = save(tmp_path / "b.tif", (grey // 8).astype(np.uint16) * 257)
    assert np.array_equal(read_image(dark)[..., 0], grey // 8)


def tiff(*pages, **options):
    """Each page is its pixels and tifffile's options for it."""
    stream = io.BytesIO()
    with tifffile.TiffWriter(stream, **options) as writer:
        for pixels, said in pages:
            writer.write(pixels, compression="zlib", metadata=None, **said)
    return stream.getvalue()


PREVIEW, MASK = {"subfiletype": 1}, {"subfiletype": 4, "photometric": "mask"}


@pytest.mark.parametrize("options", [{}, {"byteorder": ">"}, {"bigtiff": True}])
@pytest.mark.parametrize("first", [{}, PREVIEW, {**PREVIEW, "subifds": 1}])
def test_a_tiff_with_its_thumbnail_first_is_read_in_full(first, options):
    pixels = cracked(1)[:100]
    turned, turn = np.rot90(pixels), {"extratags": [(0x0112, "H", 1, 6)]}
    assert np.array_equal(decode(tiff((pixels[::4, ::4], first), (pixels, {}), **options)), pixels)
    whole = tiff((turned[::4, ::4], first | turn), (turned, {}), **options)
    assert np.array_equal(decode(whole), pixels)
    for length in (len(tiff((turned[::4, ::4], turn), **options)) + 8, len(whole) - 999):
        with pytest.raises(UnreadableImage, match="cut off"):
            decode(whole[:length])


def test_a_tiffs_mask_page_is_its_transparency(tmp_path):
    pixels, seen = cracked(1)[:100], np.tri(100, 256, 90, bool)
    pages = (pixels, {}), (seen, MASK), (pixels[::2, ::2], PREVIEW)
    overview_mask = seen[::2, ::2], MASK | {"subfiletype": 5}
    transparent = save(tmp_path / "a.png", np.dstack([pixels, seen * np.uint8(255)]))
    assert np.array_equal(decode(tiff(*pages, overview_mask)), read_image(transparent))


def test_a_further_photograph_in_a_tiff_is_no_preview():
    large, other = np.zeros((900, 1200), np.uint8), np.zeros((600, 600), np.uint8)
    for pages in (
        (large, other),
        (large[:450, :600], large),
        (large, large[::9, ::9], large),
    ):
        with pytest.raises(UnreadableImage, match="several pages"):
            decode(tiff(*((page, {}) for page in pages)))


def test_a_tiff_of_unusual_pixels_is_not_called_damaged():
    bands = np.zeros((9, 9, 5), np.uint16), {"photometric": "minisblack", "planarconfig": "contig"}
    with pytest.raises(UnreadableImage, match="5 bands of 16 bits"):
        decode(tiff(bands))


def test_exif_rotation_is_undone(tmp_path):
    upright, exif = cracked(1)[:100], Image.Exif()
    exif[0x0112] = 6
    assert np.array_equal(
        read_image(save(tmp_path / "a.png", np.rot90(upright), exif=exif)), upright
    )


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_a_cut_off_file_is_refused_even_when_pillow_would_accept_it(monkeypatch, kind):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    content = encoded(kind)
    with pytest.raises(UnreadableImage, match="cut off"):
        decode(content[: len(content) // 2])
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


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "HEIF", "AVIF"])
def test_a_copy_that_broke_off_and_left_zeros_is_refused(kind):
    content = encoded(kind)
    with pytest.raises(UnreadableImage, match="cut off"):
        decode(content[: len(content) // 2].ljust(len(content), b"\0"))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "BMP", "WEBP"])
def test_a_damaged_header_stops_no_job(kind):
    whole, refused = encoded(kind), 0
    for place in range(200):
        try:
            assert decode(whole[:place] + b"\2" + whole[place + 1 :]).shape[2] == 3
        except UnreadableImage:
            refused += 1
    assert refused


def test_an_odd_exif_tag_does_not_stop_the_turning(tmp_path):
    upright = cracked(1)[:100]
    turn, text_for_a_number = (0x0112, 3, 1, b"\0\6\0\0"), (0x011A, 2, 3, b"72\0\0")
    tags = b"".join(struct.pack(">HHI4s", *tag) for tag in (turn, text_for_a_number))
    exif = b"Exif\0\0MM\0*\0\0\0\x08\0\2" + tags + bytes(4)
    path = save(tmp_path / "a.png", np.rot90(upright), exif=exif)
    assert np.array_equal(read_image(path), upright)


def printers_profile():
    """An ICC profile of a press on which only black ink shows, and lightness falls evenly."""
    straight = bytes(range(256))
    corners = bytes([255, 128, 128, 0, 128, 128]) * 8
    identity = struct.pack(">9i", *(np.eye(3, dtype=int).ravel() << 16))
    table = b"mft1" + bytes([0, 0, 0, 0, 4, 3, 2, 0]) + identity + straight * 4 + corners
    table += straight * 3
    header = struct.pack(">I4xI12s12x4s", 144 + len(table), 2 << 24, b"scnrCMYKLab ", b"acsp")
    return header.ljust(128, b"\0") + struct.pack(">I4sII", 1, b"A2B0", 144, len(table)) + table


def test_cmyk_is_read_by_its_profile(tmp_path):
    grey = np.dstack([cracked(1)[..., 1]] * 3)
    black = np.rint(255 - 2.55 * rgb2lab(grey)[..., 0])
    inks = np.dstack([np.full_like(grey, 90), black]).astype(np.uint8)
    image = Image.frombytes("CMYK", black.shape, inks.tobytes())
    image.save(tmp_path / "a.tif", icc_profile=printers_profile())
    assert np.abs(read_image(tmp_path / "a.tif").astype(int) - grey).mean() < 2


@needs_data
def test_ordinary_files_of_other_kinds():
    images = {path.name: read_image(path) for path in (DATA / "formats").iterdir()}
    assert all(image.dtype == np.uint8 and image.shape[2] == 3 for image in images.values())
    assert np.abs(images["Landscape_1.jpg"].astype(int) - images["Landscape_6.jpg"]).mean() < 6
