import io
import struct
import subprocess
import sys
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from calibration import photos
from calibration.errors import BadInput
from calibration.photos import decode_photo, load_photo
from companion.storage.lessons import MOST_PHOTOS, Lesson

RGB = cv2.resize(np.random.default_rng(0).integers(30, 225, (6, 8, 3), np.uint8), (320, 240))
PICTURE = Image.fromarray(RGB)


def same(photo):
    return photo.image.shape == RGB.shape and np.abs(photo.image[..., ::-1].astype(int) - RGB).mean() < 3


@pytest.mark.parametrize(
    ("name", "mode", "options"),
    [
        ("é à.JPG", "RGB", {"progressive": True}),
        ("a.jpeg", "CMYK", {}),
        ("a.png", "RGBA", {}),
        ("a.webp", "RGB", {"quality": 95}),
        ("a.AVIF", "RGB", {"quality": 95}),
        ("png inside.jpg", "RGB", {"format": "PNG"}),
        ("two pictures.jpg", "RGB", {"format": "MPO", "save_all": True, "append_images": [PICTURE.rotate(180)]}),
    ],
)
def test_formats_read_like_a_plain_jpeg(tmp_path, name, mode, options):
    PICTURE.convert(mode).save(tmp_path / name, **options)
    assert same(load_photo(tmp_path / name))


def test_sixteen_bits_in_colour_and_grey(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), RGB[..., ::-1].astype(np.uint16) * 257)
    assert same(load_photo(tmp_path / "a.png"))
    cv2.imwrite(str(tmp_path / "a.png"), RGB[..., 0].astype(np.uint16) * 257)
    assert (load_photo(tmp_path / "a.png").image[..., 1] == RGB[..., 0]).all()


def test_heic(request):
    """The file is this module's picture, encoded once with libheif."""
    assert same(load_photo(request.path.with_name("picture.heic")))


@pytest.mark.parametrize(("orientation", "turn"), [(3, 180), (6, 90), (8, 270)])
@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp", "a.avif", "a.tif"])
def test_exif_turns_it_upright(tmp_path, orientation, turn, name):
    exif = Image.Exif()
    exif[0x0112] = orientation
    PICTURE.rotate(turn, expand=True).save(tmp_path / name, exif=exif, **({} if "tif" in name else {"quality": 95}))
    assert same(load_photo(tmp_path / name))


@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
def test_a_large_webp_reads_like_a_small_one(tmp_path, monkeypatch, mode):
    exif, picture = Image.Exif(), PICTURE.convert(mode)
    exif[0x0112] = 6
    picture.putpixel((0, 0), (0, 0, 0, 0)[: len(mode)])
    picture.save(tmp_path / "a.webp", exif=exif, lossless=True)
    small = load_photo(tmp_path / "a.webp").image
    monkeypatch.setattr(photos, "LARGE_WEBP_PIXELS", 100)
    assert np.array_equal(load_photo(tmp_path / "a.webp").image, small)


@pytest.mark.long
@pytest.mark.parametrize(
    ("name", "mode", "options"),
    [
        ("a.jpg", "CMYK", {"progressive": True}),
        ("a.png", "RGBA", {"compress_level": 1}),
        ("a.webp", "RGBA", {"method": 0}),
        ("a.webp", "RGB", {"method": 0, "lossless": True, "quality": 0}),
        ("a.avif", "RGBA", {"speed": 10, "subsampling": "4:4:4"}),
        ("a.tif", "RGBA", {"compression": "tiff_adobe_deflate", "tiffinfo": {317: 2, 274: 6}}),
        ("a.bmp", "1", {}),
    ],
)
def test_the_largest_photo_is_read_within_a_gigabyte(tmp_path, name, mode, options):
    height = int((0.75 * (photos.MOST_AVIF_PIXELS if "avif" in name else photos.MOST_PIXELS)) ** 0.5)
    picture = PICTURE.resize((height * 4 // 3, height), Image.Resampling.NEAREST).convert(mode)
    if mode == "RGBA":
        picture.putpixel((0, 0), (0, 0, 0, 0))
    picture.save(tmp_path / name, **options)
    script = """
import pathlib, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9))
from calibration.photos import load_photo
print(max(load_photo(pathlib.Path(sys.argv[1])).image.shape))
"""
    done = subprocess.run([sys.executable, "-c", script, tmp_path / name], capture_output=True, text=True)
    assert done.stdout.strip() == str(photos.WORKING_PIXELS), done.stderr


@pytest.mark.parametrize("size", [(4000, 3000), (6000, 8000)])
def test_a_large_photo_is_shrunk_and_its_points_keep_their_meaning(tmp_path, size):
    PICTURE.resize(size, Image.Resampling.NEAREST).save(tmp_path / "a.jpg")
    photo = load_photo(tmp_path / "a.jpg")
    assert max(photo.image.shape) == photos.WORKING_PIXELS
    assert photo.in_file(photo.image.shape[1::-1]) == list(size)


def test_too_many_pixels_are_refused_from_the_header():
    content = io.BytesIO()
    PICTURE.save(content, "PNG")
    png = bytearray(content.getvalue())
    png[16:24] = struct.pack(">II", 9000, 9000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    with pytest.raises(BadInput, match="megapixels"):
        decode_photo(io.BytesIO(png), "a.png")


def test_missing_cut_off_and_oversized_files_are_named(tmp_path):
    with pytest.raises(BadInput, match=r"no photo .*a\.jpg"):
        load_photo(path := tmp_path / "a.jpg")
    PICTURE.save(path)
    path.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(BadInput, match="damaged"):
        load_photo(path)
    with path.open("wb") as file:
        file.truncate(photos.MOST_BYTES + 1)
    with pytest.raises(BadInput, match="larger than"):
        load_photo(path)


@given(st.sampled_from(["JPEG", "PNG", "WEBP", "TIFF", "AVIF"]), st.integers(0, 400), st.binary(max_size=8))
def test_a_damaged_photo_opens_or_is_refused(kind, at, damage):
    content = io.BytesIO()
    PICTURE.save(content, kind)
    content.seek(at)
    content.write(damage)
    content.seek(0)
    try:
        assert decode_photo(content, "a").image.shape[2] == 3
    except BadInput as error:
        assert str(error).startswith("a ")


def test_a_lesson_ignores_litter_and_letter_case(tmp_path):
    for name in ("Tiles-10.JPG", "tiles-2.jpeg", "__MACOSX/tiles-3.jpg"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        PICTURE.save(tmp_path / name)
    for name in (".DS_Store", "._tiles-2.jpeg", "Thumbs.db"):
        (tmp_path / name).write_bytes(b"litter")
    lesson = Lesson(tmp_path)
    assert lesson.names() == ["tiles-2", "Tiles-10"]
    assert lesson.photo("tiles-10").shape == RGB.shape
    with pytest.raises(BadInput, match=r"no photo hose\.jpg"):
        lesson.photo("hose")
    with pytest.raises(BadInput, match="outside"):
        lesson.taps("tiles-2", [[500, 10]])


def test_a_lesson_of_too_many_photos(tmp_path):
    for number in range(MOST_PHOTOS + 1):
        (tmp_path / f"{number}.jpg").touch()
    with pytest.raises(BadInput, match="more than"):
        Lesson(tmp_path)
