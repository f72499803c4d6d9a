"""The one reader: every file becomes upright 8-bit RGB, or an error that says why not."""

import hashlib
import io
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import numpy as np
import pillow_heif
from PIL import Image, ImageFile, ImageOps, ImageStat, UnidentifiedImageError

from ..errors import UnreadableImage
from ..files import PathLike
from ..progress import Progress, Step
from .sources import read_bytes

MAX_PIXELS = 175_000_000
FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP", "GIF", "AVIF", "HEIF", "JPEG2000", "PPM")
SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff"),
    *(".bmp", ".webp", ".gif", ".heic", ".heif", ".hif", ".avif"),
    *(".jp2", ".pgm", ".ppm"),
)

pillow_heif.register_heif_opener()
warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # we have a limit of our own


@dataclass(frozen=True)
class Skipped:
    """An image that a job left out, by its place in the job's list."""

    index: int
    path: str
    reason: str


def describe_skipped(skipped: Sequence[Skipped]) -> str:
    first = skipped[0]
    return f"{len(skipped)} images cannot be read, such as {first.path}: {first.reason}."


class _StrictDecoding:
    """Refuses cut-off files while we decode; imageanalytics tells Pillow to accept them."""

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


_strictly = _StrictDecoding()


def content_hash(content: bytes) -> str:
    """What identifies an image in caches, models and workflows, wherever the file lies."""
    return hashlib.sha256(content).hexdigest()[:32]


def hashes_of(paths: Sequence[PathLike], progress: Progress) -> Iterator[str | UnreadableImage]:
    for number, path in enumerate(paths):
        progress(Step(number / len(paths), "Reading images"))
        try:
            yield content_hash(read_bytes(path))
        except UnreadableImage as error:
            yield error


def decode(content: bytes) -> np.ndarray:
    """Pixels as (height, width, 3), turned upright."""
    too_large = f"it has more than {MAX_PIXELS // 10**6} megapixels"
    try:
        with _strictly(), Image.open(io.BytesIO(content), formats=FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise UnreadableImage(too_large)
            _refuse_pages(image)
            _refuse_blank_end(image, content)
            image.load()
            image.getexif()
            image.info.pop("exif", None)  # or Pillow writes it anew, which fails on odd tags
            ImageOps.exif_transpose(image, in_place=True)
            return np.asarray(_rgb(image))
    except (UnreadableImage, MemoryError):
        raise
    except Image.DecompressionBombError as error:
        raise UnreadableImage(too_large) from error
    except UnidentifiedImageError as error:
        raise UnreadableImage("it is not an image, or its header is damaged") from error
    except Exception as error:  # decoders fail in every way
        raise UnreadableImage(f"the file is damaged or cut off ({error})") from error


def _refuse_pages(image: Image.Image) -> None:
    """Smaller pages are previews, and may be passed over; further photographs may not."""
    if image.format == "TIFF" and getattr(image, "is_animated", False):
        size = image.size
        image.seek(1)
        if image.width * image.height > size[0] * size[1] / 2:
            raise UnreadableImage("it holds several pages; save each as a file of its own")
        image.seek(0)


def _refuse_blank_end(image: Image.Image, content: bytes) -> None:
    """A copy that broke off can leave zeros, which these formats decode without complaint."""
    if image.format in ("HEIF", "AVIF") and not any(content[-max(len(content) // 20, 1024) :]):
        raise UnreadableImage("the file is cut off (its end is blank)")


def _eight_bits(deep: np.ndarray) -> np.ndarray:
    """Industrial cameras fill only the lowest 10 or 12 bits, which would come out black."""
    brightest = deep.max()
    bits = next(bits for bits in (8, 10, 12, 16) if brightest < 2**bits)
    return (deep >> (bits - 8)).astype(np.uint8)


def _rgb(image: Image.Image) -> Image.Image:
    deep = image.mode.startswith("I;16") or (image.mode == "I" and image.format == "PPM")
    if deep:  # Pillow would clip it to white
        return Image.fromarray(_eight_bits(np.asarray(image))).convert("RGB")
    if image.mode in ("I", "F"):
        raise UnreadableImage("its 32-bit pixels have no fixed range; save it with 8 or 16 bits")
    if image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        from PIL import ImageCms

        with suppress(ImageCms.PyCMSError):  # without its profile it is only off in colour
            screen = ImageCms.createProfile("sRGB")
            image = (
                ImageCms.profileToProfile(image, io.BytesIO(profile), screen, outputMode="RGB")
                or image
            )
    if image.has_transparency_data:
        return _without_the_unseen(image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def _without_the_unseen(image: Image.Image) -> Image.Image:
    """Wholly transparent pixels may hide anything; give them the mean colour of the rest."""
    seen = image.getchannel("A").point(lambda alpha: 255 * (alpha > 0))
    if not seen.getbbox():
        raise UnreadableImage("it is wholly transparent")
    colours = image.convert("RGB")
    mean = tuple(map(round, ImageStat.Stat(colours, seen).mean))
    return Image.composite(colours, Image.new("RGB", image.size, mean), seen)


def read_image(path: PathLike) -> np.ndarray:
    return decode(read_bytes(path))


def resize(image: np.ndarray, height: int, width: int) -> np.ndarray:
    """Bilinear and anti-aliased, for pictures and for maps."""
    if image.shape[:2] == (height, width):
        return image
    return np.asarray(Image.fromarray(image).resize((width, height), Image.Resampling.BILINEAR))


def thumbnail(image: np.ndarray, side: int) -> np.ndarray:
    """The whole picture with its longer side `side` pixels long."""
    height, width = (max(1, round(n * side / max(image.shape[:2]))) for n in image.shape[:2])
    return resize(image, height, width)
