"""A format is one `Reader` in the registry. Nothing else has to know of it."""

import pytest

import boxlens
from boxlens.io.raw_annotations import AnnotationsBuilder, ImageRef
from boxlens.io.readers import registry
from boxlens.io.readers.reader import FileReader
from tests.io.support import counts, open_upload_set, refused, upload_set_of

GT = "TOY\nporch.jpg cat 0 0 10 10 colour=red\nporch.jpg dog 20 0 30 10\n"
PRED = "TOY\nporch.jpg cat 0 0 10 10 score=0.9\nporch.jpg cat 1 0 11 10 score=0.8\n"


def read_toy(document, source):
    builder, images = AnnotationsBuilder("toy"), {}
    for line, (image, name, *rest) in document.rows[1:]:
        if image not in images:
            images[image] = builder.add_image(ImageRef(image, sequence="walk", frame=3, fields={"light": "night"}))
        fields = dict(word.split("=") for word in rest[4:])
        score, box = float(fields.pop("score", "nan")), [float(word) for word in rest[:4]]
        builder.add(images[image], name, box, f"{document.shown}, line {line}", score, fields=fields)
    return builder.finish(document.shown)


@pytest.fixture(autouse=True)
def toy_format():
    toy = FileReader(
        name="toy", title="Toy", suffixes=(".toy",), recognises=lambda file: file.text.startswith("TOY"), read=read_toy
    )
    registry.READERS.insert(0, toy)
    yield
    registry.READERS.remove(toy)


@pytest.mark.parametrize("named", [None, "toy"])
def test_it_is_read_with_its_fields(folder_of, named):
    folder = folder_of({"gt/a.toy": GT, "gt/b.toy": "TOY\nyard.jpg cat 0 0 5 5", "gt/notes.pdf": "%PDF", "p.toy": PRED})
    data = boxlens.load(folder / "gt", folder / "p.toy", gt_format=named)
    assert counts(data) == (1, 1, 2)
    assert data.gt.fields["colour"].tolist() == ["red", None, None]
    assert (data.images[0].sequence, data.images[0].frame, data.images[0].fields) == ("walk", 3, {"light": "night"})


def test_dropped_files_get_their_roles():
    (run,) = open_upload_set(upload_set_of({"first.toy": PRED, "second.toy": GT}))
    assert (counts(run.data), run.descriptions["gt"]) == ((1, 1, 1), "Toy; corners (xyxy) in pixels")


def test_messages_list_it(folder_of):
    with refused("Unknown --gt-format 'tyo'; expected one of", "coco", "toy"):
        boxlens.load(folder_of({"a.toy": GT}), [], gt_format="tyo")
