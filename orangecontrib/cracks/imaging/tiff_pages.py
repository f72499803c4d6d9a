"""Which page of a TIFF is the photograph, among its previews and masks."""

import io
import struct
from contextlib import suppress
from typing import Any, NamedTuple

import tifffile
from PIL.ExifTags import Base

from ..errors import UnreadableImage

THUMBNAIL = 512  # pixels
GREY, MASK = 1, 4  # values of PhotometricInterpretation


class Pages(NamedTuple):
    """A TIFF's photograph and mask, each as the bytes of a TIFF that has it as the first page.

    The mask is 0 where there is no data. Both have their orientation tag reset, so the caller must
    apply `orientation`, the EXIF value from 1 to 8.
    """

    photograph: bytes
    mask: bytes | None = None
    orientation: int | None = None


def _area(page: Any) -> int:
    return page.imagewidth * page.imagelength


def _is_mask(page: Any) -> bool:
    return page.is_mask or page.photometric == MASK


def _is_preview(page: Any, main: Any, comes_later: bool) -> bool:
    """Whether `page` is a preview of the page `main`, rather than a second photograph.

    Some programs do not mark their previews, so size and shape are compared too.
    """
    if page.is_reduced or _area(page) > _area(main) / 2:
        return page.is_reduced
    stretch = page.imagewidth * main.imagelength / (page.imagelength * main.imagewidth)
    small = max(page.imagewidth, page.imagelength) <= THUMBNAIL
    return small or (comes_later and abs(stretch - 1) < 0.01)


def _as_first(content: bytes, page: Any) -> bytes:
    """The file's bytes, patched so that `page` is an ordinary first page with no rotation.

    Pillow has the codecs, but cannot open a sub-page or a mask.
    """
    file, patched = page.parent, io.BytesIO(content)

    def put(place: int, form: str, value: int) -> None:
        # Skip needless writes: the first one makes BytesIO copy the whole file.
        if not content.startswith(packed := struct.pack(form, value), place):
            patched.seek(place)
            patched.write(packed)

    put(8 if file.is_bigtiff else 4, file.tiff.offsetformat, page.offset)
    if page.photometric == MASK:
        put(page.tags[Base.PhotometricInterpretation].valueoffset, f"{file.byteorder}H", GREY)
    if tag := page.tags.get(Base.Orientation):
        put(tag.valueoffset, f"{file.byteorder}{tifffile.TIFF.DATA_FORMATS[tag.dtype]}", 1)
    return patched.getvalue()


def pages_of(content: bytes) -> Pages:
    """Pick out the photograph and its mask from a TIFF's bytes.

    Raises `UnreadableImage` unless the file holds exactly one photograph.
    """
    with tifffile.TiffFile(io.BytesIO(content)) as file:
        pages: list[Any] = [p for page in file.pages for p in (page, *(page.pages or ()))]
        pictures = [page for page in pages if not _is_mask(page)]
        main = max(pictures, key=_area)
        last = file.pages.next_page_offset
        if main.is_reduced or last is None or any(content[last : last + file.tiff.offsetsize]):
            raise UnreadableImage("the file is cut off, or holds only a preview")
        place = pictures.index(main)
        if not all(_is_preview(p, main, n > place) for n, p in enumerate(pictures) if n != place):
            raise UnreadableImage("it holds several pages; save each as a file of its own")
        turn = main.tags.valueof(Base.Orientation) or pages[0].tags.valueof(Base.Orientation)
        mask = next((p for p in pages if _is_mask(p) and _area(p) == _area(main)), None)
        return Pages(
            _as_first(content, main), None if mask is None else _as_first(content, mask), turn
        )


def describe_pixels(content: bytes) -> str | None:
    """A TIFF's pixel format in words, such as "5 bands of 16 bits"; None for other files."""
    with suppress(Exception), tifffile.TiffFile(io.BytesIO(content)) as file:
        page = file.pages.first
        bands = page.samplesperpixel
        return f"{bands} band{'s' * (bands > 1)} of {page.bitspersample} bits"
    return None
