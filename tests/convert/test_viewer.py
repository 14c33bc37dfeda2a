"""The interactive view, driven in headless Chromium where there is one."""

import json
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread

import multiplexwalk as mw
from tests.convert.conftest import AWKWARD, ring, toy_network, with_evidence

# cytoscape.js applies changed styles only when it next draws, so the count waits for that.
SHOWN = """async group => {
    for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
    return cy[group]().filter(element => element.visible()).length;
}"""


@pytest.fixture
def visit(browser, tmp_path, request):
    """Open a page. The test fails if it logs anything or asks for anything but itself."""
    page, path, events = (
        browser.new_page(**getattr(request, "param", {})),
        tmp_path / "view.html",
        [],
    )
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda happening: events.append(str(happening)))
    page.on("request", lambda request: events.append(request.url))

    def open_page(html):
        path.write_text(html, "utf-8")
        page.goto(path.as_uri())
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        return page

    yield open_page
    page.close()
    assert set(events) == {path.as_uri()}


def place_of(page, name):
    place = page.evaluate(
        "name => cy.nodes().filter(n => n.data('name') === name)[0].renderedPosition()", name
    )
    box = page.locator("#network").bounding_box()
    return box["x"] + place["x"], box["y"] + place["y"]


def hover(page, name):
    page.mouse.move(*place_of(page, name), steps=2)


def lit(page):
    return set(
        page.evaluate("cy.nodes('.spot').not('.faded, .off').map(node => node.data('name'))")
    )


def details(page):
    return page.inner_text("#details").split()


def looks(page, aspect):
    return dict(page.evaluate("a => cy.nodes().map(n => [n.data('name'), n.style(a)])", aspect))


def test_layer_switches_and_the_weight_slider(visit, multiplex):
    page = visit(multiplex.show().html)
    assert (page.evaluate(SHOWN, "nodes"), page.evaluate(SHOWN, "edges")) == (5, 6)
    page.get_by_label("protein").uncheck()
    assert page.evaluate(SHOWN, "edges") == 3
    page.locator("#weight").fill("60")
    assert (page.evaluate(SHOWN, "edges"), page.inner_text("#threshold")) == (2, "60%")
    page.get_by_label("protein").check()
    assert page.inner_text("#counts") == "Nodes: 5 · Edges: 4"


def test_the_threshold_is_fair_to_layers_of_unlike_scale(visit):
    layer = ring(list("abcdefghijk"))
    scaled = mw.Layer(layer.adjacency * 1000, layer.nodes)
    flat = mw.Layer((layer.adjacency > 0) * 1e-6, layer.nodes)
    page = visit(mw.Multiplex({"small": layer, "large": scaled, "flat": flat}).show().html)
    page.locator("#weight").fill("50")
    shown = page.evaluate("cy.edges().not('.off').map(edge => edges.layer[edge.data('row')])")
    assert np.bincount(shown).tolist() == [6, 6, 11]
    assert page.locator("#layers .figure").all_inner_texts()[:2] == ["≥ 0.167", "≥ 167"]


@pytest.mark.parametrize("view", ["merged", "copies"])
@pytest.mark.parametrize("by_click", [True, False])
def test_the_highlight_and_the_panel_follow_every_filter(visit, multiplex, view, by_click):
    page = visit(multiplex.show(view=view).html)
    page.mouse.click(*place_of(page, "B")) if by_click else page.fill("#find", "b")
    assert lit(page) == set("ABCD")
    assert " ".join(details(page)).endswith(
        "age missing smoker false stage NA rna 2 A 1 C 0.5 protein 2 A 2 D 1e-300"
    )
    page.get_by_label("protein").uncheck()
    assert lit(page) == set("ABC")
    page.locator("#weight").fill("100")
    assert lit(page) == set("AB")
    assert " ".join(details(page)).endswith("rna 1 of 2 A 1 protein 0 of 2")
    page.select_option("#layout", "stacked")
    assert lit(page) == set("AB")
    page.locator("#details button.entry").click()
    assert details(page)[0] == "A"


def test_edge_attributes_are_listed_and_colour_the_edges(visit):
    page = visit(with_evidence().show().html)
    page.fill("#find", "B")
    assert "→ A sign -1 · evidence =1+1" in " ".join(details(page))
    page.select_option("#line", label="sign")
    assert page.inner_text("#legend").split() == ["sign", "(edges)", "-1", "1", "missing"]
    assert page.evaluate("new Set(cy.edges().map(edge => edge.data('color'))).size") == 3


def test_the_best_rank_is_darkest_and_a_gap_is_no_low_value(visit):
    page = visit(
        ring(list("abcd")).with_attributes(rank={"a": 1, "b": 2, "c": 3}).show(color="rank").html
    )
    brightness = {
        name: sum(json.loads(f"[{rgb[4:-1]}]"))
        for name, rgb in looks(page, "background-color").items()
    }
    assert sorted(brightness, key=brightness.get) == list("abcd")
    assert [name for name, style in looks(page, "border-style").items() if style == "dashed"] == [
        "d"
    ]
    assert page.inner_text("#legend").split() == ["rank", "1", "3", "missing"]


def test_communities_get_colours_and_discs_and_light_from_the_legend(visit):
    layer = mw.Layer.from_edges(
        [(3 * i + a, 3 * i + b) for i in range(14) for a, b in ((0, 1), (1, 2))]
    )
    labels = mw.communities(layer).labels
    page = visit(layer.with_attributes(labels).show(layout="groups").html)
    assert len(set(looks(page, "background-color").values())) == 14
    points = np.array(page.evaluate("cy.nodes().map(node => Object.values(node.position()))"))
    distances = np.linalg.norm(points[:, None] - points, axis=2) + np.diag([np.inf] * 42)
    assert (labels.to_numpy()[distances.argmin(axis=1)] == labels).all()
    page.locator("#legend button").nth(2).click()
    assert lit(page) == {str(node) for node in labels.index[labels == 3]}


@pytest.mark.parametrize("view", ["merged", "copies"])
def test_stacked_layers_lie_on_planes_of_their_own(visit, multiplex, view):
    page = visit(multiplex.show(view=view, layout="stacked").html)
    heights = page.evaluate(
        "cy.edges('.own').map(e => [edges.layer[e.data('row')], e.source().position('y')])"
    )
    assert max(y for layer, y in heights if layer == 0) < min(
        y for layer, y in heights if layer == 1
    )
    page.get_by_label("rna").uncheck()
    assert page.evaluate("cy.nodes('.plane').map(plane => plane.data('name'))") == ["protein"]


def test_a_layout_that_cannot_be_drawn_is_refused():
    for layout, message in (("groups", "needs a color"), ("stacked", "several layers")):
        with pytest.raises(mw.InputError, match=message):
            ring(list("abc")).show(layout=layout)


def test_the_saved_picture_has_the_legend(visit, multiplex, tmp_path):
    frame = (page := visit(multiplex.show()._repr_html_())).frame_locator("iframe")
    with page.expect_download() as download:
        frame.locator("#save").click()
    download.value.save_as(tmp_path / "picture.png")
    pixels = (255 * imread(tmp_path / "picture.png")[..., :3]).round()
    for part in (pixels[:, :-630], pixels[:, -630:]):
        for color in ((0, 114, 178), (230, 159, 0)):
            assert (part == color).all(axis=2).sum() > 200


def test_by_keyboard_alone(visit, multiplex):
    page = visit(multiplex.show().html)
    while page.evaluate("document.activeElement.id") != "network":
        page.keyboard.press("Tab")
    zoom, left = page.evaluate("[cy.zoom(), cy.pan().x]")
    page.keyboard.press("ArrowLeft")
    assert page.evaluate("cy.pan().x") > left
    page.keyboard.press("-")
    assert page.evaluate("cy.zoom()") < zoom
    for key, name in (("n", "A"), ("n", "alone"), ("p", "A"), ("Enter", "A"), ("Enter", "B")):
        page.keyboard.press(key)
        assert details(page)[0] == name
    page.keyboard.press("Escape")
    assert page.is_hidden("#details")
    assert (len(lit(page)), page.evaluate("document.activeElement.id")) == (5, "network")


@pytest.mark.parametrize(
    "visit", [{"viewport": {"width": 390, "height": 700}, "has_touch": True}], indirect=True
)
def test_by_touch_in_a_narrow_window(visit, multiplex):
    page = visit(multiplex.show().html)
    box = page.locator("#network").bounding_box()
    assert (box["width"], page.evaluate("document.body.scrollWidth")) == (390, 390)
    assert box["height"] > 500
    page.touchscreen.tap(*place_of(page, "C"))
    page.wait_for_selector("#details")
    assert details(page)[:6] == ["C", "×", "subtype", "2", "age", "47.5"]
    zoom = page.evaluate("cy.zoom()")
    page.tap("#zoom-in")
    assert page.evaluate("cy.zoom()") > zoom
    page.tap("summary")
    page.get_by_label("rna").tap()
    assert lit(page) == {"C"}


def test_after_back_the_picture_agrees_with_the_controls(visit, multiplex):
    page = visit(multiplex.show().html)
    page.get_by_label("protein").uncheck()
    page.goto("about:blank")
    page.go_back()
    assert page.evaluate(SHOWN, "edges") == (6 if page.get_by_label("protein").is_checked() else 3)
    # Some browsers put the old values back, and fire no event but this.
    page.evaluate("byId('weight').value = 100; dispatchEvent(new Event('pageshow'))")
    page.wait_for_function("() => byId('threshold').textContent === '100%'")


def test_a_switch_hides_a_layers_copies_and_their_coupling(visit, multiplex):
    page = visit(multiplex.show(view="copies").html)
    page.get_by_label("rna").uncheck()
    assert (page.evaluate(SHOWN, "nodes"), page.evaluate(SHOWN, "edges")) == (3, 3)


def test_colour_size_and_legend_follow_the_choice(visit, multiplex):
    page = visit(multiplex.show().html)
    colors = looks(page, "background-color")
    assert colors["A"] == colors["B"] == "rgb(0,114,178)" != colors["C"]
    assert page.inner_text("#legend").split() == ["subtype", "1", "2", "missing"]
    page.select_option("#color", label="stage")
    assert page.inner_text("#legend").split() == ["stage", "II", "IV", "NA", "missing"]
    assert looks(page, "background-color")["B"] == "rgb(0,158,115)"
    page.select_option("#size", label="age")
    assert [looks(page, "width")[name] for name in "ABC"] == ["50px", "12px", "18px"]


def test_find_pan_zoom_and_fit(visit, fused):
    page = visit(fused.show().html)
    assert "10 strongest edges" in page.inner_text("#note")
    view = "[cy.zoom(), cy.pan().x]"
    zoom, left = page.evaluate(view)
    page.mouse.move(230, 20)
    page.mouse.down()
    page.mouse.move(330, 20, steps=4)
    page.mouse.up()
    assert page.evaluate(view)[1] > left + 50
    page.wait_for_timeout(100)
    page.mouse.wheel(0, -300)
    for _ in range(50):
        if page.evaluate(view)[0] > zoom:
            break
        page.mouse.wheel(0, -300)
    assert page.evaluate(view)[0] > zoom
    page.click("#fit")
    assert page.evaluate(view) == pytest.approx([zoom, left])
    page.fill("#find", (name := fused.nodes[17]).swapcase())
    assert lit(page) == {name, *fused.prune(10).neighbors(name).index}
    page.fill("#find", "nobody")
    assert page.inner_text("#found") == "None found"


def test_awkward_names_stay_text(visit, awkward):
    page = visit(awkward.show().html)
    assert list(looks(page, "label").values()) == AWKWARD
    assert page.locator("#layers label").all_inner_texts() == list(awkward)
    assert set(page.locator("#legend .entry").all_inner_texts()) == set(AWKWARD)
    hover(page, AWKWARD[0])
    assert page.inner_text("#tip strong") == AWKWARD[0]
    assert f"subtype {AWKWARD[-1]}" in page.inner_text("#tip")
    assert page.locator("b").count() == 0


def test_the_notebook_frame_runs(visit):
    frame = visit(toy_network().show()._repr_html_()).frame_locator("iframe")
    assert frame.locator("#counts").inner_text() == "Nodes: 7 · Edges: 11"
    assert frame.locator("#legend").inner_text().split()[:3] == ["kind", "disease", "gene"]


def test_cyjs_loads_in_cytoscape_js(visit, awkward, tmp_path):
    awkward.write(tmp_path / "g.cyjs")
    document = json.loads((tmp_path / "g.cyjs").read_text("utf-8"))
    library = (Path(mw.__file__).parent / "view/vendor/cytoscape.min.js").read_text("utf-8")
    page = visit(f'<meta charset="utf-8"><link rel="icon" href="data:,"><script>{library}</script>')
    names, n_edges = page.evaluate(
        """({elements}) => { const loaded = cytoscape({elements, layout: {name: 'preset'}});
        return [loaded.nodes().map(node => node.data('name')), loaded.edges().length]; }""",
        document,
    )
    assert names[:8] == AWKWARD
    assert (len(names), n_edges) == (15, len(document["elements"]["edges"]))


def content(view):
    return json.loads(view.html.split('type="application/json">')[1].split("</script>")[0])


def test_a_large_graph_is_cut_to_its_strongest_edges_and_says_so():
    weights = np.triu(np.random.default_rng(0).random((40, 40)), 1)
    layer = mw.Layer.from_adjacency(weights + weights.T)
    view = layer.show(max_edges=60)
    shown = content(view)
    assert "Showing 60 of 780 edges" in shown["note"]
    assert "Showing 60 of 780 edges" in repr(view)
    assert set(layer.prune(1).adjacency.data) <= set(shown["edges"]["weight"])
    assert set(shown["edges"]["weight"]) <= set(layer.prune(3).adjacency.data)


def test_too_many_nodes_are_cut_to_the_best_scored_or_to_whole_neighbourhoods():
    edges = [("hub", leaf, 5) for leaf in "abc"] + [("x", "y", 6), ("y", "z", 1)]
    layer = mw.Layer.from_edges(edges)
    shown = content(layer.show(max_nodes=4))
    assert set(shown["names"]) == {"hub", *"abc"}
    assert "4 of 7 nodes" in shown["note"]
    scored = layer.with_attributes(score={"z": 0.5, "a": 0.2, "b": 0.1})
    assert content(scored.show(max_nodes=2))["names"] == ["a", "z"]


def test_the_page_carries_the_licence_and_is_the_html_export(multiplex, tmp_path):
    multiplex.write(tmp_path / "Multiplex.html")
    multiplex.show().write(tmp_path / "view.html")
    page = (tmp_path / "view.html").read_text("utf-8")
    assert page == (tmp_path / "Multiplex.html").read_text("utf-8")
    assert "Permission is hereby granted" in page
