"""How properties are searched, and mapped to fields."""

PAGE = b"""<html lang="en-GB"><head><title>Timetable</title><meta name="Keywords" content="ferry, summer"></head><body>
    <h1>Sailings</h1><h3>On <b>Sun</b>days</h3><img alt="The quay at dawn"><map><area alt="North pier"></map>
    <meta name="department" content="Operations"><![odd section]>
    <META name="outer">before <META name="inner">within</META> after</META> outside</body></html>"""
XML = b"""<?xml version="1.0"?><fleet xmlns="urn:example" xmlns:x="urn:extra">
    <ship id="A7"><name>Tern <b>II</b></name><x:port>Oban</x:port></ship>
    <ship id="B2"><name>Skua</name></ship></fleet>"""


def test_every_property_of_a_web_page_and_of_xml_can_be_a_field(rig, folder):
    names = ("department", "outer", "inner", "img.alt", "area.alt", "h3", "keywords")
    fields = {name.replace(".", "_"): name for name in names}
    fields |= {"ids": {"xpath": "ship/@id"}, "first": {"xpath": "/fleet/ship[1]/name"}, "port": {"xpath": "//x:port"}}
    rig.add(folder, extraction={"fields": fields}).write("/page.html", PAGE)
    folder.write("/fleet.xml", XML)
    rig.sync()
    page, fleet = rig.files()["/page.html"], rig.files()["/fleet.xml"]
    assert page["fields"] == {
        "department": "Operations",
        "outer": "before within after",
        "inner": "within",
        "img_alt": "The quay at dawn",
        "area_alt": "North pier",
        "h3": "On Sundays",
        "keywords": "ferry, summer",
    }
    assert (page["body"], page["language"]) == ("Sailings On Sundays before within after outside", "en")
    assert fleet["fields"] == {"ids": ["A7", "B2"], "first": "Tern II", "port": "Oban"}
    assert (fleet["body"], rig.search("B2")) == ("Tern II Oban Skua", ["/fleet.xml"])


def test_a_field_is_searchable_or_stored_or_both(rig, folder):
    fields = {
        "both": "department",
        "kept": {"property": "img.alt", "searchable": False},
        "found": {"property": "area.alt", "stored": False},
    }
    rig.add(folder, extraction={"fields": fields}).write("/page.html", PAGE)
    rig.sync()
    assert rig.run("rebuild", "files").returncode == 0

    def finds(name, word):
        query = {"query": {"match": {f"fields.{name}": word}}}
        return bool(rig.request("POST", "/{}-files/_search", query)["hits"]["hits"]), bool(rig.search(word))

    assert rig.files()["/page.html"]["fields"].keys() == {"both", "kept"}
    assert finds("both", "operations") == finds("found", "pier") == (True, True)
    assert finds("kept", "quay") == (False, False)


def test_every_property_is_searchable_with_no_setting_and_adds_no_field(rig, folder):
    rig.add(folder).write("/page.html", PAGE)
    rig.sync()
    mapping = rig.request("GET", "/{}-files/_mapping")
    tags = [f'<meta name="a..b{number}." content="value{number}">' for number in range(200)]
    for page in range(10):
        folder.write(f"/{page}.html", f"<html>{''.join(tags[page::10])}<p>text".encode())
    rig.sync()
    assert all(rig.search(word) == ["/page.html"] for word in ("operations", "quay", "pier", "within", "summer"))
    assert rig.search("value177") == ["/7.html"]
    assert rig.request("GET", "/{}-files/_mapping") == mapping


def test_titles_and_headings_rank_above_body_text(rig, folder):
    rig.add(folder)
    for name, words in {"c": "mooring rope tide", "b": "rope mooring tide", "a": "rope tide mooring"}.items():
        folder.write(f"/{name}.html", "<html><title>{}</title><h2>{}</h2><p>{}".format(*words.split()).encode())
    rig.sync()
    assert rig.search("mooring") == ["/c.html", "/b.html", "/a.html"]
