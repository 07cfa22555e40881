"""Formulas, raised text, tables, lists and code mean the same in the text as on the page."""

import pytest

from focuscrawl.core.records import Reply, SiteTemplate
from focuscrawl.web.conversion import as_markdown
from focuscrawl.web.reading import read_document

HTML = "text/html; charset=utf-8"


def both(markup):
    """As plain text and as Markdown."""
    document = read_document("http://a.test/x", markup.encode(), HTML)
    return document.text, as_markdown(document, Reply(200, (("Content-Type", HTML),), markup.encode()), SiteTemplate())


SOURCE = "<semantics><mi>drawn</mi><annotation encoding='application/x-tex'>{}</annotation></semantics>"
FORMULAS = {
    r"$\frac{5}{x+1}$": "<math><mfrac><mn>5</mn><mrow><mi>x</mi><mo>+</mo><mn>1</mn></mrow></mfrac></math>",
    r"$\sqrt[3]{a_{i}^{2}}$": "<math><mroot><msubsup><mi>a</mi> <mi>i</mi><mn>2</mn></msubsup><mn>3</mn></mroot>",
    r"$$\begin{matrix}1 & 0\end{matrix}$$": "<math display=block><mtable><mtr><mtd><mn>1</mn></mtd><mtd><mn>0</mn>",
    r"$a_1 * b$": f"<span class=katex><span><math>{SOURCE.format('a_1 * b')}</math></span><span>a1*b</span></span>",
    r"$E=hf$": "<span class=mwe-math-element><span style='display: none'><math>"
    + SOURCE.format(r"{\displaystyle E=hf}")
    + "</math></span><img class=mwe-math-fallback-image-inline alt='E=hf'></span>",
    r"$$n < 9$$": "<span class=MathJax_Preview>n</span><span class=MathJax>n9<math><mi>n</mi></math></span>"
    "<script type='math/tex; mode=display'>n < 9</script>",
    r"$y^{2}$": "<mjx-container><svg></svg><mjx-assistive-mml><math><msup><mi>y</mi><mn>2</mn></msup></math>",
    r"$\pi r^2$": r"<img class=latex alt='\pi r^2' src=f.png>",
    r"\(x_1 * x_2\)": r"\(x_1 * x_2\)",
}


@pytest.mark.parametrize("latex", FORMULAS)
def test_a_formula_comes_once_as_latex(latex):
    assert both(f"<p>Take {FORMULAS[latex]}</p>") == (f"Take {latex}",) * 2


def test_a_formula_brings_no_tag_into_markdown_and_prices_are_no_formula():
    assert both("<p>$&lt;b&gt;x$ for $5 *or* $6</p>")[1] == r"$< b>x$ for $5 \*or\* $6"


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<i>7</i><sup>&minus;2</sup> m<sup>2</sup>", "7⁻² m²"),
        ("H<sub>2</sub>O 11<sub>8</sub>", "H₂O 11₈"),
        ("3<sup><i>k</i></sup> 9<sup>0.5</sup> v<sub>max</sub>", "3^k 9^{0.5} v_{max}"),
        ("e<sup>x<sup>2</sup></sup>", "e^{x²}"),
        ("4<sup>th</sup> Acme<sup>®</sup> so<sup><a href=#n>[2]</a></sup>", "4th Acme® so[2]"),
    ],
)
def test_raised_and_lowered_text(markup, text):
    plain, markdown = both(f"<p>{markup}</p>")
    assert plain == text == markdown.replace("\\", "").replace("*", "")


def test_cells_stay_in_their_columns():
    plain, markdown = both(
        "<table><tr><th>Bird<th>Month<th>Eggs<tr><td rowspan=2>wren<td>May<td><p>6</p><tr><td><td>5"
        "<tr><td colspan=2>all<td>11<tr><td><td>June<td>0</table>"
    )
    rows = [["Bird", "Month", "Eggs"], ["wren", "May", "6"], ["wren", "", "5"], ["all", "", "11"], ["", "June", "0"]]
    assert [line.split("\t") for line in plain.split("\n")] == rows
    lines = [line for line in markdown.split("\n") if "---" not in line]
    assert [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines] == rows


@pytest.mark.parametrize(
    ("markup", "items"),
    [
        ("<ol><li><p>oak</p><li>ash</ol>", ["1. oak", "2. ash"]),
        ("<ol start=3><li>oak<li value=9>ash<li>elm</ol>", ["3. oak", "9. ash", "10. elm"]),
        ("<ol reversed><li>oak<li>ash</ol>", ["2. oak", "1. ash"]),
        ("<ol type=I start=4><li>oak<li>ash</ol>", ["IV. oak", "V. ash"]),
    ],
)
def test_items_keep_their_numbers(markup, items):
    for text in both(markup):
        assert [line.removeprefix("- ") for line in text.split("\n") if line] == items


@pytest.mark.parametrize(
    "markup",
    [
        "<pre data-lang=ruby><span style='user-select: none'>8</span>x = <span class=mi>1</span></pre>",
        "<pre class='sourceCode ruby'><span class=line-number><span class=lineno>8 </span>x = 1</span></pre>",
        "<table><tr><td class=gutter><div>8</div><td><pre><code class=language-ruby>x = 1</code></pre></table>",
    ],
)
def test_code_has_its_language_and_no_line_numbers(markup):
    assert both(markup) == ("x = 1", "```ruby\nx = 1\n```")
