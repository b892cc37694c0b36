"""A selection as the cards of the grid, each of which opens on Inspect."""

from functools import partial

import numpy as np
import streamlit as st

from boxlens.app.state.explore import CROPS, PHOTOS, SELECTION_KEYS, shown_as
from boxlens.app.state.view import View
from boxlens.app.widgets.gallery.grid import Card, CardShape, Gallery
from boxlens.app.widgets.navigation import page_file
from boxlens.core.images import Images
from boxlens.features.explore.pictures import SMALL_CROP, crop_tile, photo_tile
from boxlens.features.explore.selection import Selection
from boxlens.render.drawing.marks import image_marks

_NOTHING = "No box passes all these filters. Take one off, or move a slider."
_PHOTOS_MEASURED = 1000


def gallery_of(view: View, selection: Selection, show: str) -> Gallery:
    items = selection.images if show == PHOTOS else selection.boxes

    def card(index: int) -> Card:
        item = int(items[index])
        tile = photo_tile(selection, item) if show == PHOTOS else crop_tile(selection, item, show != CROPS)
        return Card(tile.picture, tile.title, tile.text, tile.colour, (tile.image, tile.box), tile.hint)

    title = "Images" if show == PHOTOS else "Boxes"
    shape = _shape(selection, show)
    return Gallery(len(items), card, partial(_inspect, view, selection), shape, title, empty=_NOTHING)


def _shape(selection: Selection, show: str) -> CardShape:
    if show == PHOTOS:
        return CardShape(190, _usual_ratio(selection.judged.data.images), lines=1)
    if show == CROPS:
        return CardShape(140, SMALL_CROP[0] / SMALL_CROP[1], lines=1)
    return CardShape(lines=8 if selection.figure and selection.figure.also_under else 4)


def _usual_ratio(images: Images) -> float:
    width, height = images.size[images.size[:, 0] > 0][:_PHOTOS_MEASURED].T
    return float(np.clip(np.median(width / height), 3 / 4, 2)) if len(width) else 4 / 3


def _inspect(view: View, selection: Selection, image: int, box: str | None) -> None:
    view.show(image, box)
    if selection.evaluation.conf != view.evaluation.conf:
        view.change(conf=selection.evaluation.conf, class_conf=selection.evaluation.settings.class_conf)
    view.inspect.worst_first = False
    view.inspect.hidden -= {mark.style.key for mark in image_marks(view.evaluation, image) if mark.id == box}
    keys: dict[str, object] = {key: view.place.get_all(key) for key in SELECTION_KEYS}
    view.navigation.places[""].set(**keys | {"show": shown_as(view.place)})
    st.switch_page(page_file("inspect"))
