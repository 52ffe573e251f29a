"""The README and docs/ as data: each page's code blocks, links and anchors."""

import re
from collections import Counter
from typing import NamedTuple

from harness import ROOT

FENCED = re.compile(r"^ *(```+|~~~+)(.*)\n((?s:.*?))^ *\1 *\n", re.MULTILINE)
SQL = re.compile(
    r"\b(SELECT|INSERT|UPDATE|DELETE|CREATE|ALTER|DROP|GRANT|REVOKE|SET|LOAD|VACUUM|EXPLAIN)\s"
    r"|(?i:\bselect\b.*\bfrom\b|\b(gpu|irregpu)_\w+\()"
)


class Block(NamedTuple):
    language: str
    text: str
    shown: str | None = None  # the output, which is an unlabelled block on the very next line


class Page:
    def __init__(self, path, root=ROOT):
        self.path = path
        self.name = str(path.relative_to(root))
        self.text = path.read_text()
        self.prose = FENCED.sub("\n", self.text)

    def blocks(self):
        blocks, end = [], None
        for found in FENCED.finditer(self.text):
            block = Block(found[2].strip(), found[3])
            if found.start() == end and not block.language and blocks[-1].language == "sql":
                blocks[-1] = blocks[-1]._replace(shown=block.text)
            else:
                blocks.append(block)
            end = found.end()
        indented = re.findall(r"\n\n((?:(?: {4}|\t).*\n)+)", self.prose)
        return blocks + [Block("", text) for text in indented]

    def examples(self):
        """The blocks to run: SQL, and shell commands that hold some."""
        return [
            block
            for block in self.blocks()
            if block.language == "sql" or (block.language == "sh" and SQL.search(block.text))
        ]

    def headings(self, marks="#+"):
        return re.findall(rf"^{marks} (.*)", self.prose, re.MULTILINE)

    def anchors(self):
        """As GitHub makes them, which numbers a heading that comes again."""
        slugs = (re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in self.headings())
        counts = Counter(slugs)
        return {f"{slug}-{n}" if n else slug for slug in counts for n in range(counts[slug])}

    def links(self, text=None):
        """The file and the anchor of each relative link."""
        for target in re.findall(r"\]\((?!\w+:)([^)]*)\)", text or self.prose):
            file, _, anchor = target.partition("#")
            yield (self.path.parent / file).resolve() if file else self.path, anchor


README = Page(ROOT / "README.md")
DOCS = [Page(path) for path in sorted(ROOT.glob("docs/**/*.md"))]
PAGES = {page.name: page for page in [README, *DOCS]}
