"""The same boxes in every format. Each writer takes rows as `support.rows` returns them, and gives files by name."""

from itertools import groupby

from tests.io.support import photo

WIDTH, HEIGHT = 200, 100
LABELS = [
    ("porch.jpg", "dog", 30, 40, 90, 90),
    ("porch.jpg", "traffic light", 100, 10, 140, 40),
    ("yard.jpg", "cat", 20.5, 10, 60, 50),
]
PREDICTIONS = [
    ("porch.jpg", "dog", 32, 40, 90, 88, 0.75),
    ("yard.jpg", "cat", 21, 11.5, 61, 51, 0.9),
    ("yard.jpg", "traffic light", 150, 5, 180, 35, 0.25),
]
COUNTS = (2, 1, 1)
PHOTOS = {"porch.jpg": photo(WIDTH, HEIGHT), "yard.jpg": photo(WIDTH, HEIGHT)}


def by_image(rows):
    return [(image, [row[1:] for row in group]) for image, group in groupby(rows, lambda row: row[0])]


def classes_of(rows):
    return sorted({row[1] for row in rows})


def line(*cells, between=" "):
    return between.join(f"{cell:g}" if isinstance(cell, float) else str(cell) for cell in cells) + "\n"


def scored(score):
    return {"score": score[0]} if score else {}


def coco(rows):
    images, classes = [image for image, _ in by_image(rows)], classes_of(rows)
    content = {
        "images": [{"id": i, "file_name": name, "width": WIDTH, "height": HEIGHT} for i, name in enumerate(images, 1)],
        "categories": [{"id": i, "name": name} for i, name in enumerate(classes, 1)],
        "annotations": [
            {"image_id": images.index(image) + 1, "category_id": classes.index(name) + 1}
            | {"bbox": [x1, y1, x2 - x1, y2 - y1], **scored(score)}
            for image, name, x1, y1, x2, y2, *score in rows
        ],
    }
    return {"boxes.json": content}


def yolo(rows):
    classes = classes_of(rows)

    def row(name, x1, y1, x2, y2, *score):
        box = (x1 + x2) / 2 / WIDTH, (y1 + y2) / 2 / HEIGHT, (x2 - x1) / WIDTH, (y2 - y1) / HEIGHT
        return line(classes.index(name), *box, *score)

    files = {f"{image[:-4]}.txt": "".join(row(*box) for box in boxes) for image, boxes in by_image(rows)}
    return files | {"classes.txt": "\n".join(classes)}


def voc_object(name, x1, y1, x2, y2, score=None, more=""):
    corners = f"<xmin>{x1}</xmin><ymin>{y1}</ymin><xmax>{x2}</xmax><ymax>{y2}</ymax>"
    more += "" if score is None else f"<score>{score}</score>"
    return f"<object><name>{name}</name>{more}<bndbox>{corners}</bndbox></object>\n"


def voc_file(objects, filename="", size=(WIDTH, HEIGHT)):
    head = f"<filename>{filename}</filename><size><width>{size[0]}</width><height>{size[1]}</height></size>"
    return f"<annotation>{head}\n{objects}</annotation>"


def voc(rows):
    return {
        f"{image[:-4]}.xml": voc_file("".join(voc_object(*box) for box in boxes), image)
        for image, boxes in by_image(rows)
    }


def cvat(rows):
    def box(name, x1, y1, x2, y2, *score):
        attribute = "".join(f'<attribute name="score">{value}</attribute>' for value in score)
        return f'<box label="{name}" xtl="{x1}" ytl="{y1}" xbr="{x2}" ybr="{y2}">{attribute}</box>\n'

    images = "".join(
        f'<image name="{image}" width="{WIDTH}" height="{HEIGHT}">{"".join(box(*b) for b in boxes)}</image>'
        for image, boxes in by_image(rows)
    )
    return {"boxes.xml": f"<annotations><version>1.1</version>{images}</annotations>"}


def rectangle(name, x1, y1, x2, y2, *score, **more):
    value = {"x": x1 / 2, "y": y1, "width": (x2 - x1) / 2, "height": y2 - y1, "rectanglelabels": [name], **more}
    size = {"original_width": WIDTH, "original_height": HEIGHT}
    return {"type": "rectanglelabels", "value": value, **size, **scored(score)}


def label_studio(rows):
    key = "predictions" if len(rows[0]) > 6 else "annotations"
    tasks = [
        {"data": {"image": image}, key: [{"result": [rectangle(*box) for box in boxes]}]}
        for image, boxes in by_image(rows)
    ]
    return {"boxes.json": tasks}


def labelme(rows):
    def shape(name, x1, y1, x2, y2, *score):
        return {"label": name, "points": [[x1, y1], [x2, y2]], "shape_type": "rectangle", **scored(score)}

    head = {"imageWidth": WIDTH, "imageHeight": HEIGHT, "imageData": None}
    return {
        f"{image[:-4]}.json": {"imagePath": image, **head, "shapes": [shape(*box) for box in boxes]}
        for image, boxes in by_image(rows)
    }


def txt(rows):
    return {
        f"{image[:-4]}.txt": "".join(line(box[0], *box[5:], *box[1:5]) for box in boxes)
        for image, boxes in by_image(rows)
    }


def _table(header, rows, cells):
    header += ",score" if len(rows[0]) > 6 and "Confidence" not in header else ""
    return {"boxes.csv": header + "\n" + "".join(line(*cells(*row), between=",") for row in rows)}


def csv(rows):
    return _table("image,label,x1,y1,x2,y2", rows, lambda *row: row)


def tensorflow(rows):
    header = "filename,width,height,class,xmin,ymin,xmax,ymax"
    return _table(header, rows, lambda image, *rest: (image, WIDTH, HEIGHT, *rest))


def open_images(rows):
    def cells(image, name, x1, y1, x2, y2, score=1):
        return image[:-4], "xclick", name, score, x1 / WIDTH, x2 / WIDTH, y1 / HEIGHT, y2 / HEIGHT, 0, -1

    return _table("ImageID,Source,LabelName,Confidence,XMin,XMax,YMin,YMax,IsGroupOf,IsInside", rows, cells)


WRITERS = [coco, yolo, voc, cvat, label_studio, labelme, txt, csv, tensorflow, open_images]


def by_stem(rows):
    """Some formats keep an image's extension and some do not."""
    return [(image.removesuffix(".jpg"), *rest) for image, *rest in rows]
