import re

CODE = re.compile(r"^```.*?^```", re.DOTALL | re.MULTILINE)
LINK = re.compile(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)")


def prose(page):
    return CODE.sub("", page.read_text("utf-8"))


def anchors(page):
    """As GitHub makes them of the headings."""
    headings = re.findall("^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page, file, anchor):
    target = page.parent / (file or page.name)
    return target.exists() and (not anchor or anchor in anchors(target))


def test_every_relative_link_and_anchor_resolves(root):
    links = [
        (page, *link) for page in [*root.glob("*.md"), *root.glob("docs/*.md")] for link in LINK.findall(prose(page))
    ]
    broken = [
        f"{page.name}: {file}#{anchor}" for page, file, anchor in links if not leads_somewhere(page, file, anchor)
    ]
    assert links and not broken
