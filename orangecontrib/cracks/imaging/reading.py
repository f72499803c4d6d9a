"""Decoding image files into upright 8-bit RGB pixels. Every widget and command reads this way."""

import hashlib
import io
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pillow_heif
from PIL import Image, ImageFile, ImageStat, UnidentifiedImageError
from PIL.ExifTags import IFD, Base

from ..errors import UnreadableImage
from ..files import PathLike
from ..progress import Progress, Step
from .depth import deep_colour, eight_bits
from .sources import read_bytes
from .tiff_pages import describe_pixels, pages_of

if TYPE_CHECKING:
    from .no_data import Surface

MAX_PIXELS = 175_000_000
TOO_LARGE = f"it has more than {MAX_PIXELS // 10**6} megapixels"
FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP", "GIF", "AVIF", "HEIF", "JPEG2000", "PPM")
SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff"),
    *(".bmp", ".webp", ".gif", ".heic", ".heif", ".hif", ".avif"),
    *(".jp2", ".pgm", ".ppm"),
)
_TURNS = {  # what undoes each EXIF orientation
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

pillow_heif.register_heif_opener()
warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # we have a limit of our own


@dataclass(frozen=True)
class Skipped:
    """An image that a job could not read. `index` is its position in the job's list of paths."""

    index: int
    path: str
    reason: str


def describe_skipped(skipped: Sequence[Skipped]) -> str:
    """A sentence that counts the skipped images and gives the first one's reason."""
    first = skipped[0]
    if len(skipped) == 1:
        return f"1 image cannot be read, {first.path}: {first.reason}."
    return f"{len(skipped)} images cannot be read, such as {first.path}: {first.reason}."


class _StrictDecoding:
    """A context in which Pillow refuses truncated files. Several threads may be inside it.

    The Image Analytics add-on tells Pillow to accept such files, for the whole process.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._readers = 0
        self._before = False

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._readers or ImageFile.LOAD_TRUNCATED_IMAGES:
                self._before = ImageFile.LOAD_TRUNCATED_IMAGES
            ImageFile.LOAD_TRUNCATED_IMAGES = False
            self._readers += 1
        try:
            yield
        finally:
            with self._lock:
                self._readers -= 1
                if not self._readers and self._before:
                    ImageFile.LOAD_TRUNCATED_IMAGES = True


strictly = _StrictDecoding()


def content_hash(content: bytes) -> str:
    """A 32-digit hexadecimal hash of a file's bytes, which identifies it in caches and models."""
    return hashlib.sha256(content).hexdigest()[:32]


def pixel_hash(pixels: np.ndarray) -> str:
    """A 32-digit hexadecimal hash of the pixels, which identifies a photograph in a survey.

    Unlike `content_hash`, it survives changes to metadata, such as geotagging or rating.
    """
    digest = hashlib.sha256(repr(pixels.shape).encode())
    digest.update(np.ascontiguousarray(pixels).data)
    return digest.hexdigest()[:32]


def hashes_of(paths: Sequence[PathLike], progress: Progress) -> Iterator[str | UnreadableImage]:
    """Yield each file's `content_hash`, or the error if the file cannot be read."""
    for number, path in enumerate(paths):
        progress(Step(number / len(paths), "Reading images"))
        try:
            yield content_hash(read_bytes(path))
        except UnreadableImage as error:
            yield error


def decode(content: bytes) -> np.ndarray:
    """A file's pixels as upright 8-bit RGB, (height, width, 3). Raises `UnreadableImage`."""
    return _decoded(content)[0]


def decode_surface(content: bytes) -> "Surface":
    """Decode a file for analysis: as `decode`, with no-data areas marked and filled in."""
    from .no_data import surface_in  # SciPy is slow to load

    return surface_in(*_decoded(content), _has_exposure(content))


def _has_exposure(content: bytes) -> bool:
    """Whether the EXIF gives an exposure time, which marks a picture straight from a camera."""
    with suppress(Exception):  # damaged EXIF counts as none
        return Base.ExposureTime in Image.Image.getexif(_opened(content)).get_ifd(IFD.Exif)
    return False


def _decoded(content: bytes) -> tuple[np.ndarray, np.ndarray | None]:
    try:
        with strictly():
            return _without_transparency(_picture(content))
    except (UnreadableImage, MemoryError):
        raise
    except Image.DecompressionBombError as error:
        raise UnreadableImage(TOO_LARGE) from error
    except UnidentifiedImageError as error:
        if pixels := describe_pixels(content):
            advice = "save it as grey or RGB with 8 or 16 bits"
            raise UnreadableImage(f"this TIFF of {pixels} cannot be read; {advice}") from error
        raise UnreadableImage("it is not an image, or its header is damaged") from error
    except Exception as error:  # decoders raise errors of many classes
        raise UnreadableImage(f"the file is damaged or cut off ({error})") from error


def _opened(content: bytes) -> Image.Image:
    image = Image.open(io.BytesIO(content), formats=FORMATS)
    if image.width * image.height > MAX_PIXELS:
        raise UnreadableImage(TOO_LARGE)
    return image


def _picture(content: bytes) -> Image.Image:
    image, mask, orientation = _opened(content), None, None
    if image.format == "TIFF":
        content, mask, orientation = pages_of(content)
        image = _opened(content)
    _refuse_blank_end(image, content)
    picture = deep_colour(image, content) or image
    image.load()
    orientation = orientation or image.getexif().get(Base.Orientation)
    picture = _rgb(picture)
    if mask:
        picture.putalpha(_opened(mask).convert("L"))
    return picture.transpose(_TURNS[orientation]) if orientation in _TURNS else picture


def _refuse_blank_end(image: Image.Image, content: bytes) -> None:
    """Refuse a HEIF or AVIF file that ends in zeros, as an interrupted copy can.

    These formats would decode such a file without an error.
    """
    if image.format in ("HEIF", "AVIF") and not any(content[-max(len(content) // 20, 1024) :]):
        raise UnreadableImage("the file is cut off (its end is blank)")


def _rgb(image: Image.Image) -> Image.Image:
    """Convert the image to 8-bit RGB, or to RGBA if it has transparency."""
    deep = image.mode.startswith("I;16") or (image.mode == "I" and image.format == "PPM")
    if deep:  # Pillow would clip it to white
        return Image.fromarray(eight_bits(np.asarray(image))).convert("RGB")
    if image.mode in ("I", "F"):
        raise UnreadableImage("its 32-bit pixels have no fixed range; save it with 8 or 16 bits")
    if image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        from PIL import ImageCms

        with suppress(ImageCms.PyCMSError):  # a bad profile only makes the colours less exact
            screen = ImageCms.createProfile("sRGB")
            image = (
                ImageCms.profileToProfile(image, io.BytesIO(profile), screen, outputMode="RGB")
                or image
            )
    if image.has_transparency_data:
        return image.convert("RGBA")
    return image if image.mode == "RGB" else image.convert("RGB")


def _without_transparency(image: Image.Image) -> tuple[np.ndarray, np.ndarray | None]:
    """The RGB pixels, and a mask of the fully transparent ones (None if there are none).

    Transparent pixels may store any colour, so they are given the mean colour of the others.
    """
    if image.mode == "RGB":
        return np.asarray(image), None
    seen = image.getchannel("A").point(lambda alpha: 255 * (alpha > 0))
    if not seen.getbbox():
        raise UnreadableImage("it is wholly transparent")
    colours = image.convert("RGB")
    mean = tuple(map(round, ImageStat.Stat(colours, seen).mean))
    shown = Image.composite(colours, Image.new("RGB", image.size, mean), seen)
    transparent = np.asarray(seen) == 0
    return np.asarray(shown), transparent if transparent.any() else None


def read_image(path: PathLike) -> np.ndarray:
    """The upright 8-bit RGB pixels of a file or URL, as (height, width, 3)."""
    return decode(read_bytes(path))


def read_surface(path: PathLike) -> np.ndarray:
    """The pixels that networks are given: as `read_image`, with no-data areas filled in."""
    return decode_surface(read_bytes(path)).pixels


def resize(image: np.ndarray, height: int, width: int) -> np.ndarray:
    """Resize a picture or a 2-D map to `height` by `width` pixels, bilinear and anti-aliased."""
    if image.shape[:2] == (height, width):
        return image
    return np.asarray(Image.fromarray(image).resize((width, height), Image.Resampling.BILINEAR))


def thumbnail(image: np.ndarray, side: int) -> np.ndarray:
    """The whole picture with its longer side `side` pixels long."""
    height, width = (max(1, round(n * side / max(image.shape[:2]))) for n in image.shape[:2])
    return resize(image, height, width)
