"""Find a page's main content: take out what surrounds it, then choose among the blocks that are left."""

from collections import defaultdict
from collections.abc import Iterable

from selectolax.lexbor import LexborNode

from focuscrawl.web.html.blocks import Blocks, visible_length
from focuscrawl.web.html.boilerplate import Part, marked_parts
from focuscrawl.web.html.choice import keep_main_blocks
from focuscrawl.web.html.formulas import write_formulas
from focuscrawl.web.html.headline import post_of
from focuscrawl.web.html.layout import remove, remove_line_numbers, spell_out
from focuscrawl.web.html.tree import Tree, is_inside

# Annotations such as ruby are here, because they would be spliced into the words that they stand above.
_NEVER_READ = (
    "script, style, template, svg, iframe, canvas, select, textarea, datalist, dialog, title, noembed, audio, video, "
    "rt, rp, annotation"
)
_SIGNS_OF_A_POST = (
    "#commentform, #respond, .hentry, #disqus_thread, meta[property='og:type'][content=article], "
    "meta[property='article:published_time'], [itemtype*=Article], article h1, .commentlist, a[rel~=category]"
)
_ARTICLES = ("[itemprop=articleBody], .entry-content, .post-content, .article-body", "article")
_MAIN = "main, [role=main]"

_LEAST_PROSE = 500  # With less, a page's lists of links may be its content.
_MASTHEAD = 100  # A site's name and tagline, which can outweigh a short post.

# Shares of the page's prose, which is its text outside links.
_TOO_MUCH_FOR_A_FRAME = 0.5
_ENOUGH_FOR_AN_ARTICLE = 0.5
_ENOUGH_FOR_MAIN = 0.25
_ENOUGH_FOR_A_POST = 0.75
_ENOUGH_FOR_REPLIES = 0.6
_LINK_LIST = 0.8  # The share of an element's text that is in links.
_PROSE_PAGE = 0.4


def main_content(tree: Tree, is_thread: bool = False) -> LexborNode | None:
    """This prunes the tree, so it comes after all other reading."""
    body = tree.body
    if body is None:
        return None
    is_post = not is_thread and _is_post(tree)
    write_formulas(tree)
    remove(tree.css(_NEVER_READ, body))
    remove_line_numbers(tree)
    post = post_of(tree) if is_post else None
    marked = marked_parts(tree)
    remove(node for node, part in marked if part is Part.NOTICE)

    comments = _outermost(node for node, part in marked if part is Part.COMMENT and not node.css_first("h1"))
    if is_post and comments and (post or _prose(body) - sum(map(_prose, comments)) > _LEAST_PROSE / 2):
        remove(comments)
    _remove_frames(body, [node for node, part in marked if part in (Part.FRAME, Part.UNSEEN)], post)
    comments = [node for node in comments if is_inside(node, body)]
    is_thread = is_thread or bool(comments and sum(map(_prose, comments)) > _ENOUGH_FOR_REPLIES * _prose(body))
    remove(() if is_thread else comments)
    root, prose = _declared_content(tree, body, is_thread, post)
    if prose >= _LEAST_PROSE:
        root, prose, length = keep_main_blocks(Blocks(tree), root, is_post, is_thread)
        if prose >= max(_LEAST_PROSE, _PROSE_PAGE * length):
            _drop_link_lists(tree, root)
    if is_post:
        _drop_last_headings(root)
    spell_out(tree.css("ol, table", root))
    return root


def all_but_menus(tree: Tree) -> LexborNode | None:
    """For a page of which `main_content` leaves nothing, although it has prose. A post may be only a picture."""
    if (body := tree.body) is None or (_is_post(tree) and post_of(tree)):
        return None
    remove(body.css(f"{_NEVER_READ}, nav, footer"))
    remove(node for node, part in marked_parts(tree) if part is Part.NOTICE)
    return body if _prose(body) > _LEAST_PROSE else None


def _is_post(tree: Tree) -> bool:
    return tree.css_first(_SIGNS_OF_A_POST) is not None


def _remove_frames(body: LexborNode, frames: list[LexborNode], post: LexborNode | None) -> None:
    """Parts of one name that hold most of the page are misnamed, or one has been left open around the article."""
    most = _TOO_MUCH_FOR_A_FRAME * _prose(body) if frames else 0
    alike: defaultdict[object, list[LexborNode]] = defaultdict(list)
    for node in frames:
        alike[node.tag, node.attributes.get("class") or node.mem_id].append(node)
    for nodes in alike.values():
        if _length(*nodes) < most or sum(map(_prose, _outermost(nodes))) < most:
            remove(nodes)
        elif post:  # Beside a short post, a side bar may well hold most of the page.
            remove([node for node in nodes if not (is_inside(node, post) or is_inside(post, node))])


def _declared_content(tree: Tree, node: LexborNode, is_thread: bool, post: LexborNode | None) -> tuple[LexborNode, int]:
    """The element that the markup names as the content, or else the body. Also how much prose it has."""
    total = _prose(node)
    choices = [] if is_thread else [(selector, _ENOUGH_FOR_AN_ARTICLE) for selector in _ARTICLES]
    for selector, share in (*choices, (_MAIN, _ENOUGH_FOR_MAIN)):
        best = max(tree.css(selector, node)[:50], key=_length, default=None)
        if best and (inner := _prose(best)) > share * total:
            return best, inner
    if post and (inner := _prose(post)) > _ENOUGH_FOR_A_POST * total - _MASTHEAD and is_inside(post, node):
        return post, inner
    return node, total


def _drop_link_lists(tree: Tree, root: LexborNode) -> None:
    for node in tree.css("ul, ol, div, section", root):
        links = node.css("a[href]")
        if len(links) > 1 and _length(*links) > _LINK_LIST * _length(node) and node.mem_id != root.mem_id:
            node.decompose(recursive=False)


def _drop_last_headings(root: LexborNode) -> None:
    """They stood above the comments or the related posts."""
    text = root.text_lexbor().rstrip()
    for heading in reversed(root.css("h2, h3, h4, h5, h6")):
        own = heading.text_lexbor().strip()
        if not text.endswith(own) or not (text := text.removesuffix(own).rstrip()):
            return
        remove([heading])


def _outermost(nodes: Iterable[LexborNode]) -> list[LexborNode]:
    outermost: list[LexborNode] = []
    for node in nodes:
        if not (outermost and is_inside(node, outermost[-1])):
            outermost.append(node)
    return outermost


def _length(*nodes: LexborNode) -> int:
    return visible_length("".join(map(LexborNode.text_lexbor, nodes)))


def _prose(node: LexborNode) -> int:
    return _length(node) - _length(*node.css("a[href]"))
