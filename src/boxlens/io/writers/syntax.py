"""JSON, XML and lines of words, opened for editing and written again in the manner of their source."""

import json
import re
from collections.abc import Iterable
from typing import Any
from xml.etree.ElementTree import Element, SubElement, TreeBuilder, indent, tostring

from defusedxml.ElementTree import XMLParser

from boxlens.io.parsing.document import Document, as_declared

_NOT_IN_XML = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_PROLOG = re.compile(r"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*>)*", re.DOTALL)


def number_text(number: float) -> str:
    """Never with an exponent, which not every reader of text takes."""
    return f"{round(number, 9) + 0.0:.9f}".rstrip("0").rstrip(".")


def json_bytes(content: Any, like: str = "") -> bytes:
    """With the indentation, spacing, escapes and line ends of the JSON text `like`."""
    indented = re.match(r"\s*[\[{]\r?\n([ \t]*)", like)
    is_tight = re.search(r'":(\s?)', like)
    separators = (",", ":") if is_tight and not is_tight[1] else None
    ascii_only = like.isascii() and (not like or "\\u" in like)
    text = json.dumps(content, indent=indented and indented[1], separators=separators, ensure_ascii=ascii_only)
    # A lone surrogate goes back to being the escape that it was.
    return (_with_line_ends(text, like) + like[len(like.rstrip()) :]).encode(errors="backslashreplace")


def _with_line_ends(text: str, like: str) -> str:
    return text.replace("\n", "\r\n") if "\r\n" in like else text


def xml_bytes(root: Element, prolog: str = "") -> bytes:
    indent(root)
    return _NOT_IN_XML.sub(" ", prolog + tostring(root, "unicode") + "\n").encode()


def with_children(parent: Element, **texts: object) -> Element:
    """Sets the text of each named child, and adds those that it lacks."""
    for tag, text in texts.items():
        child = parent.find(tag)
        child = SubElement(parent, tag) if child is None else child
        child.text, child[:] = number_text(text) if isinstance(text, float) else str(text), []
    return parent


def elements_in(parent: Element) -> list[Element]:
    """Without comments, as readers count them."""
    return [child for child in parent if isinstance(child.tag, str)]


class XmlTree:
    """Tags are in lower case and without namespaces, as readers see them, and get their spelling back when written."""

    def __init__(self, document: Document) -> None:
        content = as_declared(document.file.read())
        self._text = content if isinstance(content, str) else content.decode(json.detect_encoding(content))
        parser = XMLParser(target=TreeBuilder(insert_comments=True, insert_pis=True))
        parser.feed(self._text)
        self.root: Element = parser.close()
        self._parents = {child: parent for parent in self.root.iter() for child in parent}
        self._spelling = {element: element.tag for element in self.root.iter() if isinstance(element.tag, str)}
        for element, tag in self._spelling.items():
            element.tag = _plain(tag)

    def append(self, parent: Element, child: Element) -> None:
        """Indented like the rest of the file."""
        before, closing = (self._parents[parent].text if parent in self._parents else "\n"), parent.text
        step = (self.root.text or "").rpartition("\n")[2] if "\n" in (self.root.text or "") else None
        if step is not None and before and before.isspace():
            margin = before.rpartition("\n")[2]
            indent(child, step, len(margin) // len(step) + 1 if step else 0)
            opening, closing = f"\n{margin}{step}", f"\n{margin}"
            if len(parent):
                parent[-1].tail = opening
            else:
                parent.text = opening
            child.tail = closing
        parent.append(child)
        self._parents |= {inner: outer for outer in child.iter() for inner in outer} | {child: parent}

    def parent(self, element: Element) -> Element:
        return self._parents[element]

    def remove(self, element: Element) -> None:
        parent = self._parents[element]
        if parent[-1] is element and len(parent) > 1:
            parent[-2].tail = element.tail
        elif len(parent) == 1:
            parent.text = element.tail
        parent.remove(element)

    def content(self) -> bytes:
        """In UTF-8. Call it last."""
        namespace = self._spelling[self.root][: self._spelling[self.root].find("}") + 1]
        for element, tag in self._spelling.items():
            if element.tag == _plain(tag):
                element.tag = tag.removeprefix(namespace)
        if namespace:
            self.root.set("xmlns", namespace[1:-1])
        source = self._text
        body = tostring(self.root, "unicode", short_empty_elements="/>" in source)
        body = body if " />" in source else body.replace(" />", "/>")
        prolog = (_PROLOG.match(source) or [""])[0]
        prolog = re.sub(r"""(encoding\s*=\s*["'])(?!utf-8)[\w-]+""", r"\1utf-8", prolog, count=1, flags=re.IGNORECASE)
        return (prolog + _with_line_ends(_NOT_IN_XML.sub(" ", body), source) + source[len(source.rstrip()) :]).encode()


def _plain(tag: str) -> str:
    return tag.rpartition("}")[2].lower()


def line_of(words: Iterable[str | float], end: str = "\n") -> str:
    return " ".join(word if isinstance(word, str) else number_text(word) for word in words) + end
