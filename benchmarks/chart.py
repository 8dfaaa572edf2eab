"""Groups of horizontal bars, as SVG."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

COLOURS = ["#0b7a75", "#9aa3ab", "#d9a441"]
WIDTH, LABELS, TOP, BAR, GAP = 760, 190, 58, 11, 9
# The value at full width. A longer bar is cut there, and its number tells the rest.
LIMIT = 2.0
SCALE = (WIDTH - LABELS - 50) / LIMIT


def bars(title: str, groups: dict[str, dict[str, float]]) -> str:
    """Each group has a value for each series, in the same order."""
    series = list(next(iter(groups.values())))
    step = len(series) * BAR + GAP
    height = TOP + len(groups) * step
    svg = Element("svg", attributes(xmlns="http://www.w3.org/2000/svg", width=WIDTH, height=height))
    svg.attrib |= attributes(viewBox=f"0 0 {WIDTH} {height}", font_family="sans-serif", font_size=13)
    add(svg, "title", title)
    add(svg, "rect", width=WIDTH, height=height, fill="white")
    add(svg, "text", title, x=LABELS, y=20, font_weight="bold")
    for index, (name, colour) in enumerate(zip(series, COLOURS, strict=True)):
        add(svg, "rect", x=LABELS + 90 * index, y=33, width=BAR, height=BAR, fill=colour)
        add(svg, "text", name, x=LABELS + 90 * index + 16, y=43)
    for index, (name, values) in enumerate(groups.items()):
        top = TOP + index * step
        add(svg, "text", name, x=LABELS - 8, y=top + step // 2, text_anchor="end")
        for line, (value, colour) in enumerate(zip(values.values(), COLOURS, strict=True)):
            y, length = top + line * BAR, round(min(value, LIMIT) * SCALE)
            add(svg, "rect", x=LABELS, y=y, width=length, height=BAR - 1, fill=colour)
            add(svg, "text", f"{value:.2f}", x=LABELS + length + 4, y=y + BAR - 2, font_size=10)
    indent(svg)
    return tostring(svg, encoding="unicode") + "\n"


def add(parent: Element, tag: str, text: str | None = None, **values: str | int) -> None:
    SubElement(parent, tag, attributes(**values)).text = text


def attributes(**values: str | int) -> dict[str, str]:
    return {name.replace("_", "-"): str(value) for name, value in values.items()}
