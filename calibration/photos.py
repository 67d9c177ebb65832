"""Opens photos as people really bring them."""

import re
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import cv2
import numpy as np
from PIL import Image as Pillow
from PIL import ImageOps

from calibration.errors import BadInput
from calibration.images import Array, Image, Point, fit_within
from calibration.lens import Lens

SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".heic", ".heif", ".bmp", ".tif", ".tiff"}
FORMATS = ["JPEG", "PNG", "WEBP", "BMP", "TIFF"]
MOST_PIXELS = 65_000_000  # above a 64 megapixel phone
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
        return self.lens.straighten_points(scaled) if self.lens else scaled

    def in_file(self, point: Point) -> list[int]:
        """Where a point of `image` lies in the file."""
        points = np.array([point], np.float64)
        x, y = (self.lens.bend_points(points) if self.lens else points)[0] / self.scale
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
            raise BadInput(f"{path} is larger than {MOST_BYTES // 1_000_000} MB. Save it as a JPEG, or smaller.")
        with path.open("rb") as file:
            return decode_photo(file, str(path), lens)
    except FileNotFoundError:
        raise BadInput(f"There is no photo {path}. Check its name and folder.") from None
    except IsADirectoryError:
        raise BadInput(f"{path} is a folder. Name the photos in it.") from None
    except OSError as error:
        raise BadInput(f"{path} cannot be opened: {error.strerror}. Check that you may read it.") from None


def decode_photo(file: IO[bytes], name: str, lens: Lens | None = None) -> Photo:
    too_large = BadInput(f"{name} has more than {MOST_PIXELS // 1_000_000} megapixels. Take it at a smaller size.")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            picture = Pillow.open(file, formats=_formats_for(file))
            if picture.width * picture.height > MOST_PIXELS:
                raise too_large
            if min(picture.size) < LEAST_SIDE_PIXELS:
                raise BadInput(f"{name} is only {picture.width}×{picture.height} pixels. Use the full photo.")
            longest = max(picture.size)
            image = _pixels(picture)
    except Pillow.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError):
        raise BadInput(f"{name} is damaged or is not a photo. Copy it again, or take it again as a JPEG.") from None
    lens = lens if lens and lens.took(image, longest) else None
    return Photo(lens.straighten(image) if lens else image, max(image.shape[:2]) / longest, lens)


def _formats_for(file: IO[bytes]) -> list[str]:
    head = file.read(12)
    file.seek(0)
    if head[4:8] != b"ftyp":
        return FORMATS
    import pi_heif  # slow to import, and only iPhones need it

    pi_heif.register_heif_opener()
    return ["HEIF"]


def _pixels(picture: Pillow.Image) -> Image:
    shrink = max(picture.size) / WORKING_PIXELS
    if shrink >= 2:
        # A JPEG can be decoded at a fraction of its size, in a fraction of the memory.
        picture.draft(None, (round(picture.width / shrink), round(picture.height / shrink)))
    ImageOps.exif_transpose(picture, in_place=True)
    if picture.mode.startswith("I"):
        picture = Pillow.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    if picture.mode in ("RGB", "RGBA", "L") and (times := max(picture.size) // WORKING_PIXELS) > 1:
        picture = picture.reduce(times)  # before the copies below
    if picture.has_transparency_data:
        picture = picture.convert("RGBA")
        paper = Pillow.new("RGB", picture.size, "white")
        paper.paste(picture, mask=picture)
        picture = paper
    if picture.mode != "RGB":
        picture = picture.convert("RGB")
    image: Image = cv2.cvtColor(fit_within(np.asarray(picture), WORKING_PIXELS), cv2.COLOR_RGB2BGR)
    return image
