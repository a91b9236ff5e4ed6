"""Check in a browser that a figure's text stays inside it, and clear of other text."""

from itertools import combinations

import numpy as np

# The second is wider than any sans-serif font that a reader may have in place of ours.
_STYLES = {"its own font": "", "a wide font": "text { font-family: monospace !important; letter-spacing: 0.1em }"}
_SLACK = 0.75

# A line's box runs from the top of its capitals to the foot of its descenders, and turns with it.
_BOXES = """svg => {
  const frame = svg.getBoundingClientRect();
  const texts = [...svg.querySelectorAll("text")];
  const shown = texts.filter((text) => text.textContent.trim() && getComputedStyle(text).opacity !== "0");
  const boxes = shown.map((text) => {
    const { x, width } = text.getBBox();
    const baseline = text.getStartPositionOfChar(0).y;
    const size = parseFloat(getComputedStyle(text).fontSize);
    const [top, foot] = [baseline - 0.75 * size, baseline + 0.22 * size];
    const corners = [[x, top], [x + width, top], [x + width, foot], [x, foot]].map((corner) => {
      const point = new DOMPoint(...corner).matrixTransform(text.getScreenCTM());
      return [point.x - frame.x, point.y - frame.y];
    });
    return [text.textContent, corners];
  });
  return [[frame.width, frame.height], boxes];
}"""


def text_faults(browser, svgs):
    """`svgs` has each figure's SVG, by a name. Returns a line for each text that is cut or overlaps another."""
    page, faults = browser.new_page(), []
    for font, style in _STYLES.items():
        page.set_content(f"<style>{style}</style>" + "".join(f"<div>{svg}</div>" for svg in svgs.values()))
        figures = page.eval_on_selector_all("div > svg", f"svgs => svgs.map({_BOXES})")
        for name, (size, boxes) in zip(svgs, figures, strict=True):
            assert boxes, f"{name} has no text"
            faults += [f"{name}, in {font}: {fault}" for fault in _faults(np.array(size), boxes)]
    page.close()
    return faults


def _faults(size, boxes):
    boxes = [(text, np.array(corners)) for text, corners in boxes]
    for text, corners in boxes:
        if (corners < -_SLACK).any() or (corners > size + _SLACK).any():
            yield f"{text!r} is cut"
    for (text, corners), (other, others) in combinations(boxes, 2):
        if _overlap(corners, others):
            yield f"{text!r} overlaps {other!r}"


def _overlap(first, second):
    """Two rectangles are apart just if their shadows on one of their sides are."""
    for side in (box[corner] - box[0] for box in (first, second) for corner in (1, 3)):
        one, other = (box @ side / np.hypot(*side) for box in (first, second))
        if min(one.max(), other.max()) - max(one.min(), other.min()) < _SLACK:
            return False
    return True
