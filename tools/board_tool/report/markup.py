"""HTML and SVG as a tree, so that a string can only ever become text."""

from __future__ import annotations

from xml.etree.ElementTree import Element


def tag(name: str, *children: Element | str, **attributes: str | float) -> Element:
    """An element. `name` may carry classes, as in `span.class.data`; `_` in an attribute's name stands for `-`."""
    name, *classes = name.split(".")
    element = Element(name, {"class": " ".join(classes)} if classes else {})
    for key, value in attributes.items():
        element.set(key.replace("_", "-"), value if isinstance(value, str) else f"{value:.5g}")
    for child in children:
        if not isinstance(child, str):
            element.append(child)
        elif len(element):
            element[-1].tail = (element[-1].tail or "") + child
        else:
            element.text = (element.text or "") + child
    return element
