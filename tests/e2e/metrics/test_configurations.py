"""`hccl-diag metrics` on HPCVIEW configurations."""

import csv
import json
import re
import shutil
from xml.etree import ElementTree

import pytest


@pytest.fixture
def example(data_dir, tmp_path):
    return shutil.copytree(data_dir / "hpcview", tmp_path / "例 example")


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def profile(values, file="heat.f"):
    statements = "".join(f'<S b="{line}"><M n="0" v="{value}"/></S>' for line, value in values.items())
    return f"""<PROFILE version="3.0"><PROFILEPARAMS><METRICS><METRIC shortName="0" nativeName="n" period="9"/>
        </METRICS></PROFILEPARAMS><PROFILESCOPETREE><PGM n="heat"><F n="{file}"><P n="main">{statements}</P></F></PGM>
        </PROFILESCOPETREE></PROFILE>"""


def values_by_scope(done):
    return {scope["scope"]: scope["values"] for scope in json.loads(done.stdout)["scopes"]}


def nonzero_values(element, path=()):
    """Of an experiment.xml, to six digits."""
    path += ((element.tag, element.get("n"), element.get("b"), element.get("e")),)
    values = {(path, m.get("n")): f"{float(m.get('v')):.6g}" for m in element.findall("M") if float(m.get("v"))}
    for child in element:
        values.update(nonzero_values(child, path))
    return values


@pytest.mark.parametrize("encoding, line_end", [
    ("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("gbk", "\n"),
])
def test_the_worked_example_is_reproduced_however_it_was_saved(hccl_diag, example, tmp_path, encoding, line_end):
    edit(example / "config.xml", "worked example", "性能 &amp; more")
    edit(example / "config.xml", "<HPCVIEW>", '\n<!-- saved -->\n<?xml version="1.0"?>\n<HPCVIEW>')
    for path in example.glob("*xml"):
        path.write_bytes(path.read_text().replace("\n", line_end).encode(encoding))
    done = hccl_diag("metrics", example / "config.xml", "-o", tmp_path / "out")
    assert (tmp_path / "out" / "metrics.csv").read_bytes() == (example / "expected.csv").read_bytes()
    assert done.stdout.startswith("性能 & more: 13 of 13 scopes, by CYC") and done.stderr == ""


@pytest.mark.parametrize("declared, saved", [("Big5", "big5"), ("Shift_JIS", "sjis"), ("ISO-8859-1", "gbk")])
def test_a_declared_encoding_is_used_unless_it_is_a_templates(hccl_diag, example, tmp_path, declared, saved):
    text = (example / "config.xml").read_text().replace("worked example", "性能")
    declaration = f'<?xml version="1.0" encoding="{declared}"?>'
    (example / "config.xml").write_bytes((declaration + text[text.index("<HPCVIEW>"):]).encode(saved))
    assert hccl_diag("metrics", example / "config.xml", "-o", tmp_path / "out").stdout.startswith("性能: 13 of 13")


def test_a_declared_code_page_is_not_guessed(hccl_diag, example, tmp_path):
    text = (example / "config.xml").read_text().replace("worked example", "тест")
    declaration = '<?xml version="1.0" encoding="KOI8-R"?>'
    (example / "config.xml").write_bytes((declaration + text[text.index("<HPCVIEW>"):]).encode("koi8-r"))
    assert hccl_diag("metrics", example / "config.xml", "-o", tmp_path / "out").stdout.startswith("тест: 13 of 13")


@pytest.mark.parametrize("padding", ["", " "])  # Only an even number of bytes can pass for wide text.
@pytest.mark.parametrize("declared", ["UTF-16", "UTF-16LE", "unicode"])
def test_a_wide_encoding_that_narrow_text_declares_is_ignored(hccl_diag, example, tmp_path, declared, padding):
    text = (example / "config.xml").read_text().replace("worked example", "测试")
    declaration = f'<?xml version="1.0" encoding="{declared}"?>{padding}'
    (example / "config.xml").write_bytes((declaration + text[text.index("<HPCVIEW>"):]).encode("gbk"))
    assert hccl_diag("metrics", example / "config.xml", "-o", tmp_path / "out").stdout.startswith("测试: 13 of 13")


def test_experiment_xml_has_hpcviews_scopes_and_values(hccl_diag, example, shared_dir, tmp_path):
    hccl_diag("metrics", example / "config.xml", "-o", tmp_path)
    ours = ElementTree.parse(tmp_path / "experiment.xml").getroot()
    theirs = ElementTree.parse(shared_dir / "samples/hpcview/worked/upstream-experiment.xml").getroot()
    assert nonzero_values(ours) == nonzero_values(theirs)
    assert [each.attrib for each in ours.findall("CONFIG//")] == [each.attrib for each in theirs.findall("CONFIG//")]


def test_zero_is_a_value_undefined_is_none_and_hidden_metrics_are_not_shown(hccl_diag, example, tmp_path):
    edit(example / "config.xml", 'displayName="FLOP"', 'displayName="FLOP" display="false"')
    values = values_by_scope(hccl_diag("metrics", example / "config.xml", "-o", tmp_path, "--json"))
    assert (values["S 18"]["cpf"], values["S 28"]["cpf"], values["P sweep"]["cpf"]) == (0, None, 1200 / 650)
    assert "flop" not in values["S 18"] and "FLOP" not in (tmp_path / "metrics.csv").read_text()
    experiment = ElementTree.parse(tmp_path / "experiment.xml")
    assert experiment.find(".//S[@b='18']/M[@n='2']").get("v") == "0"
    assert experiment.find(".//S[@b='28']/M[@n='2']") is None


def test_the_top_of_the_tree_follows_the_highest_values(hccl_diag, example):
    done = hccl_diag("metrics", example / "config.xml", "--top", 5, "--json")
    assert list(values_by_scope(done)) == ["PGM solver", "LM solver", "F /build/new/stencil.c", "P sweep", "L 14-20"]


def test_bad_input_leaves_no_files(hccl_diag, example, tmp_path):
    edit(example / "run.pxml", 'v="800"', 'v="many"')
    done = hccl_diag("metrics", example / "config.xml", "-o", tmp_path / "out", status=2)
    assert 'run.pxml:26: the value "many"' in done.stderr and not (tmp_path / "out").exists()


@pytest.mark.parametrize("output", ["out", "."])
def test_a_second_run_shows_the_sources_and_not_the_first_runs_copies(hccl_diag, tmp_path, output):
    (tmp_path / "src").mkdir()
    (tmp_path / "run.pxml").write_text(profile({1: 5}))
    (tmp_path / "c.xml").write_text('<HPCVIEW><PATH name="./*" viewname="sources"/>'
                                    '<METRIC name="m"><FILE name="run.pxml"/></METRIC></HPCVIEW>')
    for version in ("call first", "call second"):
        (tmp_path / "src" / "heat.f").write_text(version)
        done = hccl_diag("metrics", "c.xml", "-o", output, "--json", cwd=tmp_path)
        assert f"F {tmp_path}/src/heat.f" in values_by_scope(done)
        assert (tmp_path / output / "sources" / "src" / "heat.f").read_text() == version


def test_the_manuals_example_works(hccl_diag, shared_dir, tmp_path):
    manual = (shared_dir / "requirements" / "hpcview-format.txt").read_text()
    (tmp_path / "heat.xml").write_text(re.search("<pre>(.*)</pre>", manual, re.S)[1])
    (tmp_path / "structure.psxml").write_text('<PGM version="4.0"/>')
    for name, value in {"fcy_hwc": 90, "ideal": 60, "gfp_hwc": 7}.items():
        (tmp_path / f"heat.single.{name}.pxml").write_text(profile({4: value}))
    values = values_by_scope(hccl_diag("metrics", tmp_path / "heat.xml", "--json"))
    assert values["S 4"] == {"fcy_hwc": 90, "ideal": 60, "ratio": 30, "gfp_hwc": 7}


@pytest.mark.parametrize("name", ["alpha", "sgi", "sgi-makefile", "sgi-smg98"])
def test_real_configurations_profiles_and_structures_are_read(hccl_diag, shared_dir, tmp_path, name):
    real = shared_dir / "samples" / "hpcview" / "real"
    config = ElementTree.parse(shutil.copy(real / f"hpcview_cfg-{name}.xml", tmp_path / "config.xml"))
    shutil.copy(real / "smg98-excerpt.psxml", tmp_path / config.find("STRUCTURE").get("name"))
    for file in config.iter("FILE"):
        shutil.copy(real / "hydro-excerpt.pxml", tmp_path / file.get("name"))
    hccl_diag("metrics", tmp_path / "config.xml", "-o", tmp_path)
    with open(tmp_path / "metrics.csv") as file:
        assert next(csv.DictReader(file))["CYCLES"] == "54218738"


def test_the_page_folds_sorts_and_shows_the_source(hccl_diag, browser, example, tmp_path):
    source = [f"code({line}); // </script><img src=x>" for line in range(1, 31)]
    (example / "src" / "deep").mkdir(parents=True)
    (example / "src" / "deep" / "stencil.c").write_text("\n".join(source))
    edit(example / "config.xml", "<STRUCTURE", '<PATH name="src/*" viewname="sources"/><STRUCTURE')
    edit(example / "config.xml", '<REPLACE in="/build/old" out="/build/new"/>',
         '<REPLACE in="/build/old" out=""/><REPLACE in="/build/new" out=""/>')
    hccl_diag("metrics", example / "config.xml", "-o", tmp_path)
    assert (tmp_path / "sources" / "deep" / "stencil.c").read_text() == "\n".join(source)
    page = browser(tmp_path / "index.html")

    def texts(selector):
        return [element.text for element in page.find_elements("css selector", selector)]

    def click(path):
        page.find_element("xpath", path).click()

    scopes = "#tree td:first-child"
    assert texts(scopes) == ["PGM solver", "LM solver", "F stencil.c", "P sweep", "loop 14-20", "line 15", "line 16",
                             "line 28", "line 11", "line 18", "F io.c"]
    assert texts("#source .selected td") == ["600", "15", source[14]]

    click("//td[contains(., 'loop')]/button")
    click("//th[.='CPF']")
    assert texts(scopes)[2:] == ["F io.c", "F stencil.c", "P sweep", "loop 14-20", "line 18", "line 11", "line 28"]
    click("//th[.='CPF']")
    assert texts(scopes)[4:] == ["line 18", "loop 14-20", "line 11", "line 28", "F io.c"]

    click("//td[contains(., 'io.c')]")
    assert texts("#source-name") == ["/build/older/io.c (not available)"]
    click("//input[@id='flat']")
    assert texts(scopes)[:3] == ["stencil.c:18", "stencil.c:16", "stencil.c:15"]


def test_the_hot_path_follows_the_largest_values_in_any_order(hccl_diag, browser, example, tmp_path):
    hccl_diag("metrics", example / "config.xml", "-o", tmp_path)
    page = browser(tmp_path / "index.html")
    for heading, order in ("th[aria-sort]", "ascending"), ("th", "ascending"), ("th", "descending"):
        page.find_element("css selector", f"#tree {heading}").click()
        assert page.find_element("css selector", "#tree th[aria-sort]").get_attribute("aria-sort") == order
        page.find_element("id", "fold-all").click()
        page.find_element("id", "hot-path").click()
        assert page.find_element("css selector", "#tree .selected td").text == "line 15"
