"""Opens photos as people really bring them."""

import re
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import cv2
import numpy as np
from PIL import ExifTags, ImageOps
from PIL import Image as Pillow

from calibration.errors import BadInput
from calibration.images import Array, Image, Point, fit_within
from calibration.lens import Lens
from calibration.problems import Problem

SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".heic", ".heif", ".avif", ".bmp", ".tif", ".tiff"}
FORMATS = ["JPEG", "PNG", "WEBP", "BMP", "TIFF"]
MOST_PIXELS = 65_000_000  # above a 64 megapixel phone
MOST_AVIF_PIXELS = 51_000_000  # its decoder holds three copies of the picture, and the smallest Pi has a gigabyte
LARGE_WEBP_PIXELS = 4096  # along a side
STRIP_ROWS = 128
MOST_BYTES = 60_000_000
LEAST_SIDE_PIXELS = 16
# The Pi camera's width. More pixels than that show no more of a table and only cost time.
WORKING_PIXELS = 2304


@dataclass(frozen=True)
class Photo:
    """A photo made upright, straight and of a workable size, and the way to and from its own pixels."""

    image: Image
    scale: float = 1.0
    lens: Lens | None = None

    def from_file(self, points: Array) -> Array:
        """Where points of the file lie in `image`."""
        scaled = np.asarray(points, np.float64).reshape(-1, 2) * self.scale
        return self.lens.straighten_points(scaled) if self.lens and len(scaled) else scaled

    def to_file(self, points: Array) -> Array:
        """Where points of `image` lie in the file."""
        rows = np.asarray(points, np.float64).reshape(-1, 2)
        return (self.lens.bend_points(rows) if self.lens and len(rows) else rows) / self.scale

    def in_file(self, point: Point) -> list[int]:
        """The file's pixel under a point of `image`."""
        x, y = self.to_file(np.array(point))[0]
        return [round(x), round(y)]


def is_photo(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not path.name.startswith(".") and path.is_file()


def photos_in(folder: Path) -> list[Path]:
    """The folder's photos, with 2 before 10."""

    def by_number(path: Path) -> list[str]:
        return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", path.name.lower())]

    return sorted(filter(is_photo, folder.iterdir()), key=by_number)


def load_photo(path: Path, lens: Lens | None = None) -> Photo:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise Problem(
                f"{path} is larger than {MOST_BYTES // 1_000_000} MB. Save it as a JPEG, or smaller.", "photo_too_large"
            )
        with path.open("rb") as file:
            return decode_photo(file, str(path), lens)
    except FileNotFoundError:
        raise BadInput(f"There is no photo {path}. Check its name and folder.") from None
    except IsADirectoryError:
        raise BadInput(f"{path} is a folder. Name the photos in it.") from None
    except OSError as error:
        raise BadInput(f"{path} cannot be opened: {error.strerror}. Check that you may read it.") from None


def decode_photo(file: IO[bytes], name: str, lens: Lens | None = None) -> Photo:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            picture: Pillow.Image = Pillow.open(file, formats=_formats_for(file))
            most = MOST_AVIF_PIXELS if picture.format == "AVIF" else MOST_PIXELS
            if picture.width * picture.height > most:
                raise _too_large(name, most)
            if min(picture.size) < LEAST_SIDE_PIXELS:
                size = f"{picture.width}×{picture.height}"
                raise Problem(f"{name} is only {size} pixels. Use the full photo.", "photo_too_small")
            longest = max(picture.size)
            if picture.format == "WEBP" and longest > LARGE_WEBP_PIXELS:
                details = picture.info
                del picture  # its decoder has reserved two copies already
                picture = _large_webp(file, details)
            image = _pixels(picture)
    except Pillow.DecompressionBombError:
        raise _too_large(name, MOST_PIXELS) from None
    except MemoryError:
        raise Problem(f"There is no memory for {name}. Take it at a smaller size.", "photo_too_large") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, cv2.error):
        mend = "Copy it again, or take it again as a JPEG."
        raise Problem(f"{name} is damaged or is not a photo. {mend}", "photo_damaged") from None
    lens = lens if lens and lens.took(image, longest) else None
    return Photo(lens.straighten(image) if lens else image, max(image.shape[:2]) / longest, lens)


def _too_large(name: str, most: int) -> Problem:
    mend = "Take it at a smaller size." if most == MOST_PIXELS else "Save it as a JPEG, or smaller."
    return Problem(f"{name} has more than {most // 1_000_000} megapixels. {mend}", "photo_too_large")


def _formats_for(file: IO[bytes]) -> list[str]:
    head = file.read(64)
    file.seek(0)
    if head[4:8] != b"ftyp":
        return FORMATS
    brands = head[8 : int.from_bytes(head[:4])]
    if b"avif" in brands or b"avis" in brands:
        return ["AVIF"]
    import pi_heif  # slow to import, and only iPhones need it

    pi_heif.register_heif_opener()
    return ["HEIF"]


def _large_webp(file: IO[bytes], details: dict[Any, Any]) -> Pillow.Image:
    """Pillow would hold four copies of it, and OpenCV holds one."""
    file.seek(0)
    pixels = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise ValueError("not a still WebP")
    mode, order = ("RGBA", "BGRA") if pixels.shape[2] == 4 else ("RGB", "BGR")
    picture = Pillow.frombuffer(mode, pixels.shape[1::-1], pixels, "raw", order, 0, 1)
    picture.info = details
    return picture


def _pixels(picture: Pillow.Image) -> Image:
    shrink = max(picture.size) / WORKING_PIXELS
    if shrink >= 2:
        # A JPEG can be decoded at a fraction of its size, in a fraction of the memory.
        picture.draft(None, (round(picture.width / shrink), round(picture.height / shrink)))
    picture.load()
    # Converted and shrunk in strips, since each copy of the largest photo would take a quarter of a gigabyte.
    times = max(1, max(picture.size) // WORKING_PIXELS)
    small = Pillow.new("RGB", (-(-picture.width // times), -(-picture.height // times)))
    for top in range(0, picture.height, rows := STRIP_ROWS * times):
        strip = picture.crop((0, top, picture.width, min(top + rows, picture.height)))
        small.paste(_on_paper(strip).reduce(times), (0, top // times))
    small.getexif()[ExifTags.Base.Orientation] = picture.getexif().get(ExifTags.Base.Orientation, 1)
    ImageOps.exif_transpose(small, in_place=True)
    image: Image = cv2.cvtColor(fit_within(np.asarray(small), WORKING_PIXELS), cv2.COLOR_RGB2BGR)
    return image


def _on_paper(picture: Pillow.Image) -> Pillow.Image:
    """In eight bits of red, green and blue, with white behind what is transparent."""
    if picture.mode.startswith("I"):
        picture = Pillow.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    if not picture.has_transparency_data:
        return picture.convert("RGB")
    picture = picture.convert("RGBA")
    paper = Pillow.new("RGB", picture.size, "white")
    paper.paste(picture, mask=picture)
    return paper
