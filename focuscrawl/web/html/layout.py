"""Keep what only a browser's layout would show: a table's columns, a list's numbers, and code apart from its gutter."""

import re
from collections.abc import Iterable

from selectolax.lexbor import LexborNode

from focuscrawl.web.html.tree import Tree

LABEL = "data-list-label"
_SIGNS_OF_LAYOUT = "table table, h1, h2, h3, pre, td > p + p, td > div + div"
_LINE_NUMBERS = (
    ".ln, .lnt, .gutter, .select-none, [class*=lineno], [class*=linenum i], [class*=line-num], [style*=user-select]"
)
_GUTTERS = "td.gutter, td.linenos, td.blob-num, td.hljs-ln-numbers, td.crayon-nums, td.line_numbers"
_COUNTING = re.compile(r"[\d\s|:.]*")
_UNNUMBERED = re.compile(r"list-style(?:-type)?:\s*none|list-none|unstyled|comment|carousel|breadcrumb")
_ROMAN = {1000: "m", 900: "cm", 500: "d", 400: "cd", 100: "c", 90: "xc", 50: "l", 40: "xl", 10: "x", 9: "ix", 5: "v"}
_MAX_COLUMNS = 64
_LONGEST_REPEATED_CELL = 200


def remove(nodes: Iterable[LexborNode]) -> None:
    """A cell is emptied instead, or those after it would move into the wrong column."""
    for node in nodes:
        for part in list(node.iter(include_text=True)) if node.tag in ("td", "th") else (node,):
            part.decompose(recursive=False)  # It is only unlinked, so its descendants may still be asked about.


def remove_line_numbers(tree: Tree) -> None:
    """They would run into their code."""
    for node in tree.css(f"pre, {_GUTTERS}"):
        for number in [node] if node.tag == "td" or _is_gutter(node) else tree.css(_LINE_NUMBERS, node):
            if number.is_element_node and _COUNTING.fullmatch(text := number.text()) and text.strip():
                number.decompose(recursive=False)


def spell_out(lists_and_tables: Iterable[LexborNode]) -> None:
    for node in lists_and_tables:
        if node.tag == "ol":
            _label_items(node)
        elif node.css_first("[rowspan], [colspan]") and not lays_out_page(node):
            _split_merged_cells(node)


def lays_out_page(table: LexborNode) -> bool:
    return any(node.mem_id != table.mem_id for node in table.css(_SIGNS_OF_LAYOUT))


def _is_gutter(code: LexborNode) -> bool:
    """A table's first cell, beside the code."""
    cell = code.parent if code.parent and code.parent.tag == "td" else code.parent and code.parent.parent
    both = cell.parent.css("pre") if cell and cell.tag == "td" and cell.parent else []
    return len(both) == 2 and both[0].mem_id == code.mem_id


def _split_merged_cells(table: LexborNode) -> None:
    """A cell is repeated in each row that it spans, and followed by empty cells in its other columns."""
    for group in table.iter():
        rows = [row for row in group.iter() if row.tag == "tr"]
        carried: list[dict[int, str]] = [{} for _ in rows]
        for number, row in enumerate(rows):
            cells = carried[number]
            column = 0
            for cell in (cell for cell in row.iter() if cell.tag in ("td", "th")):
                while column in cells:
                    column += 1
                height = _integer(cell, "rowspan", 1) or len(rows)
                width = max(1, min(_integer(cell, "colspan", 1), _MAX_COLUMNS - column))
                empty, inner = f"<{cell.tag}></{cell.tag}>", cell.inner_html or ""
                whole = f"<{cell.tag}>{inner}</{cell.tag}>"
                repeated = whole if height > 1 and len(cell.text()) <= _LONGEST_REPEATED_CELL else empty
                for below in range(number, min(number + max(height, 1), len(rows)) if column < _MAX_COLUMNS else 0):
                    carried[below].update(dict.fromkeys(range(column, column + width), empty) | {column: repeated})
                cells[column] = whole
            row.inner_html = "".join(cells.get(place, "<td></td>") for place in range(max(cells, default=-1) + 1))


def _label_items(listing: LexborNode) -> None:
    """Items that are boxes, such as a forum's posts, show no number."""
    attributes = listing.attributes
    if _UNNUMBERED.search(f"{attributes.get('class')} {attributes.get('style')}"):
        return
    items = [item for item in listing.iter() if item.tag == "li"]
    if all(
        (first := next(item.iter(), None))
        and first.tag in ("div", "article")
        and first.attrs.get("class")
        and not (item.text(deep=False).strip())
        for item in items
    ):
        return
    step = -1 if "reversed" in attributes else 1
    number = _integer(listing, "start", len(items) if step < 0 else 1)
    for item in items:
        number = _integer(item, "value", number)
        item.attrs[LABEL] = _numeral(number, attributes.get("type") or "1")
        number += step


def _numeral(number: int, kind: str) -> str:
    numeral = str(number)
    if kind in ("a", "A") and 0 < number <= 26:
        numeral = chr(ord("a") + number - 1)
    elif kind in ("i", "I") and 0 < number < 4000:
        numeral = ""
        for value, letters in (*_ROMAN.items(), (4, "iv"), (1, "i")):
            times, number = divmod(number, value)
            numeral += letters * times
    return numeral.upper() if kind.isupper() else numeral


def _integer(node: LexborNode, name: str, usual: int) -> int:
    digits = re.match(r"\s*-?[0-9]{1,9}", node.attrs.get(name) or "")
    return int(digits[0]) if digits else usual
