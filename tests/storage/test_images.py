import io

import pytest
from PIL import Image

from earmark.errors import EarmarkError
from earmark.exam import Picture
from earmark.storage.images import Images, read_image_file, supplied_png


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def add(images, data):
    return Picture(digest=images.add_png(supplied_png(data, "mine")), kind="supplied")


def added(workspace, data):
    images = Images(workspace.files)
    return Image.open(io.BytesIO(images.read(add(images, data))))


def test_a_phones_photo_is_turned_upright_shrunk_and_stripped(workspace):
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x013B: "A name"})
    image = added(workspace, saved(Image.new("RGB", (2048, 1024)), "JPEG", exif=exif))
    assert (image.format, image.size, image.info) == ("PNG", (512, 1024), {})


@pytest.mark.parametrize(
    ("mode", "colour", "kind", "seen"),
    [
        ("RGBA", (0, 0, 0, 0), "PNG", (255, 255, 255)),
        ("I;16", 128 * 257, "PNG", (128, 128, 128)),
        ("CMYK", (0, 255, 255, 0), "TIFF", (255, 0, 0)),
        ("RGB", (0, 0, 255), "GIF", (0, 0, 255)),
    ],
)
def test_colours_are_as_a_viewer_shows_them(workspace, mode, colour, kind, seen):
    assert added(workspace, saved(Image.new(mode, (4, 4), colour), kind)).getpixel((0, 0)) == seen


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"<svg/>", "not an image"),
        (lambda: saved(Image.linear_gradient("L"), "PNG")[:200], "damaged"),
        (lambda: saved(Image.new("1", (9000, 8000)), "PNG"), "64 megapixels"),
        (lambda: bytes(26 * 2**20), "25 MB"),
    ],
)
def test_a_bad_file_is_refused_by_name(tmp_path, make, cause):
    (tmp_path / "mine.png").write_bytes(make())
    with pytest.raises(EarmarkError, match=rf"mine\.png .*{cause}"):
        supplied_png(read_image_file(tmp_path / "mine.png"), "mine.png")


def test_a_damaged_image_is_noticed_and_adding_it_again_mends_it(workspace):
    images, data = Images(workspace.files), saved(Image.new("RGB", (4, 4)), "PNG")
    picture = add(images, data)
    workspace.files.write(f"images/{picture.file_name}", b"")
    with pytest.raises(EarmarkError, match="missing or damaged"):
        images.read(picture)
    assert images.read(add(images, data))
