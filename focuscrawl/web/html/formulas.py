"""Write each formula once, as LaTeX between dollar signs, however the page draws it."""

import re

from selectolax.lexbor import LexborNode

from focuscrawl.web.html.tree import Tree

_SOURCES = "math, script[type^='math/tex'], img.latex, img.tex, img.math, img[class*=mwe-math-fallback]"
# KaTeX, MathJax and MediaWiki put the source and one or two drawings of a formula into one wrapper.
_WRAPPER = re.compile(r"(?:^|\s)(?:katex|katex-display|mwe-math-element|mjx-container|MathJax\w*|mjx-chtml)(?:\s|$)")
_DRAWING = re.compile(r"MathJax|mjx-")
_STYLED = re.compile(r"\{\\(?:display|text)style\s(.*)\}", re.S)
_CDATA = re.compile(r"%\s*(?:<!\[CDATA\[|\]\]>)")
_COMMENT = re.compile(r"(?<!\\)%.*\n")
_FORMS = {
    "mfrac": r"\frac{{{}}}{{{}}}",
    "mroot": r"\sqrt[{1}]{{{0}}}",
    "msup": "{}^{{{}}}",
    "msub": "{}_{{{}}}",
    "msubsup": "{}_{{{}}}^{{{}}}",
    "munderover": "{}_{{{}}}^{{{}}}",
    "mover": r"\overset{{{1}}}{{{0}}}",
    "munder": r"\underset{{{1}}}{{{0}}}",
}
_ACCENTS = {"^": "hat", "\u02c6": "hat", "¯": "overline", "\u203e": "overline", "→": "vec", "~": "tilde", "˙": "dot"}
_TOKENS = ("mi", "mn", "mo", "mtext", "ms", "-text")
_UNSEEN = ("annotation", "annotation-xml", "mphantom", "-comment")
_ESCAPES = {
    **{ord(sign): "\\" + sign for sign in "{}%#&$_"},
    **dict.fromkeys(range(0x2061, 0x2065), ""),  # The invisible signs for "times" and "applied to".
    ord("\\"): r"\backslash ",
    0x2212: "-",
}
_MAX_DEPTH = 60


def write_formulas(tree: Tree) -> None:
    written: set[int] = set()
    # MathJax 2 draws a formula before its script, with MathML of its own, so the scripts come first.
    for source in sorted(tree.css(_SOURCES, tree.body), key=lambda node: node.tag != "script"):
        wrappers = [source, *_wrappers_of(source)]
        if any(node.mem_id in written for node in wrappers) or not (latex := _latex_of(source)):
            continue
        whole = wrappers[-1]
        marks = f"{source.attrs.get('display')} {source.attrs.get('type')} {whole.attrs.get('class')}"
        fence = "$$" if re.search("block|display", marks) else "$"
        for node in (*(_drawings_before(source) if source.tag == "script" else ()), whole):
            if node is whole:
                node.insert_before(f"{fence}{latex}{fence}")
            written.add(node.mem_id)
            node.decompose(recursive=False)


def _wrappers_of(source: LexborNode) -> list[LexborNode]:
    wrappers, node = [], source.parent
    while node is not None and node.is_element_node and node.tag not in ("p", "body"):
        if _WRAPPER.search(f"{node.tag} {node.attrs.get('class')}"):
            wrappers.append(node)
        node = node.parent
    return wrappers


def _drawings_before(script: LexborNode) -> list[LexborNode]:
    drawings, node = [], script.prev
    while node is not None and node.is_element_node and _DRAWING.search(node.attrs.get("class") or ""):
        drawings.append(node)
        node = node.prev
    return drawings


def _latex_of(source: LexborNode) -> str:
    """The author's own LaTeX, where the page has it."""
    if source.tag == "script":
        latex = _CDATA.sub("", source.text())
    elif annotation := source.css_first("annotation[encoding*=tex i]:not([encoding*=text i])"):
        latex = annotation.text()
    else:
        described = source.attrs.get("alttext") or source.attrs.get("alt") or ""
        # Alternative text may also be words for a screen reader.
        latex = described if source.tag == "img" or re.search(r"[\\^_=]", described) else _converted(source, 0)
    latex = " ".join(_COMMENT.sub(" ", latex).split())
    return (styled[1] if (styled := _STYLED.fullmatch(latex)) else latex).strip("$ ")


def _converted(node: LexborNode, depth: int) -> str:
    """Presentation MathML as LaTeX. Signs and Greek letters stay in Unicode."""
    tag = node.tag
    if tag in _TOKENS or depth > _MAX_DEPTH:
        text = node.text().strip().translate(_ESCAPES)
        if tag in ("mtext", "ms") and text:
            return rf"\text{{{node.text().translate(_ESCAPES)}}}"
        return rf"\operatorname{{{text}}}" if tag == "mi" and len(text) > 1 and text.isalpha() else text
    children = [
        child
        for child in node.iter(include_text=True)
        if child.tag not in _UNSEEN and (child.is_element_node or child.text().strip())
    ]
    parts = [_converted(child, depth + 1) for child in children]
    if tag in _FORMS and len(parts) == (3 if tag in ("msubsup", "munderover") else 2):
        if tag == "mover" and parts[1] in _ACCENTS:
            return rf"\{_ACCENTS[parts[1]]}{{{parts[0]}}}"
        if tag == "mfrac" and re.fullmatch("0[a-z]*", node.attrs.get("linethickness") or ""):
            return rf"{{{parts[0]} \atop {parts[1]}}}"
        if _FORMS[tag].startswith("{}") and children[0].tag not in _TOKENS:
            parts[0] = f"{{{parts[0]}}}"
        return _FORMS[tag].format(*parts)
    return _joined(node, parts, [child.tag for child in children])


def _joined(node: LexborNode, parts: list[str], tags: list[str | None]) -> str:
    match node.tag:
        case "msqrt":
            return rf"\sqrt{{{''.join(parts)}}}"
        case "mtable":
            return r"\begin{matrix}" + r" \\ ".join(parts) + r"\end{matrix}"
        case "mtr" | "mlabeledtr":
            return " & ".join(parts)
        case "mspace":
            return r"\,"
        case "mfenced":
            names = (("open", "("), ("separators", ","), ("close", ")"))
            left, between, right = ((node.attributes.get(name, usual) or "").strip() for name, usual in names)
            return left.translate(_ESCAPES) + between[:1].join(parts) + right.translate(_ESCAPES)
        case "mmultiscripts" if parts:
            split = tags.index("mprescripts") if "mprescripts" in tags else len(tags)
            return _scripts(parts[split + 1 :]) + parts[0] + _scripts(parts[1:split])
    return "".join(parts)


def _scripts(parts: list[str]) -> str:
    return "".join(f"{{}}_{{{low}}}^{{{high}}}" for low, high in zip(parts[::2], parts[1::2], strict=False))
