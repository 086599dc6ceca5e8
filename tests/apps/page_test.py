"""Checks the page of `corbel inspect --report`, which CORBEL_PROGRAM writes."""

import base64
import os
import random
import re
import struct
import subprocess
import tempfile
import unittest
import zlib
from html.parser import HTMLParser
from pathlib import Path

PROGRAM = os.environ["CORBEL_PROGRAM"]
Entries = dict[tuple[int, int], float]
Cells = set[tuple[int, int]]


def filled_cells(url: str) -> Cells:
    """The pixels of a PNG that are not transparent."""
    png = base64.b64decode(url.removeprefix("data:image/png;base64,"), validate=True)
    chunks = {}
    place = len(b"\x89PNG\r\n\x1a\n")
    while place < len(png):
        (size,) = struct.unpack_from(">I", png, place)
        body = png[place + 4 : place + 8 + size]
        assert struct.unpack_from(">I", png, place + 8 + size) == (zlib.crc32(body),)
        chunks[body[:4]] = body[4:]
        place += size + 12
    (side,) = struct.unpack_from(">I", chunks[b"IHDR"])
    rows = zlib.decompress(chunks[b"IDAT"])
    square = ((i, j) for i in range(side) for j in range(side))
    return {(i, j) for i, j in square if chunks[b"tRNS"][rows[i * (side + 1) + 1 + j]]}


def eliminate(pattern: Cells) -> Cells:
    """The pattern of L, by Gaussian elimination on that of A + Aᵀ."""
    lower = {(max(cell), min(cell)) for cell in pattern}
    for k in range(max(max(pattern)) + 1):
        below = [i for i, j in lower if j == k]
        lower |= {(i, j) for i in below for j in below if i >= j} | {(k, k)}
    return lower


class Page(HTMLParser):
    def __init__(self, html: str) -> None:
        super().__init__()
        self.html = html
        self.tags: set[str] = set()
        self.links: list[str] = []
        self.text = ""
        self.feed(html)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.tags.add(tag)
        self.links += [value or "" for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data: str) -> None:
        self.text += data


class PageTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def inspect(self, *arguments: str) -> int:
        command = [PROGRAM, "inspect", "--device", "cpu", *arguments]
        return subprocess.run(command, cwd=self.folder, capture_output=True).returncode

    def page(self, *arguments: str) -> Page:
        self.assertEqual(self.inspect(*arguments, "--report", "r.html"), 0)
        page = Page((self.folder / "r.html").read_text(encoding="utf-8"))
        self.assertTrue(all(link.startswith("data:") for link in page.links))
        self.assertNotRegex(re.sub(r"data:\S*", "", page.html), r"\b-?(nan|inf)\b")
        return page

    def save(self, n: int, entries: Entries, name: str = "a.mtx", comments: bytes = b"") -> str:
        lines = [f"{n} {n} {len(entries)}"] + [
            f"{i + 1} {j + 1} {v}" for (i, j), v in entries.items()
        ]
        banner = b"%%MatrixMarket matrix coordinate real general\n"
        (self.folder / name).write_bytes(banner + comments + "\n".join([*lines, ""]).encode())
        return name

    def test_pictures_show_the_matrix_and_its_exact_fill(self) -> None:
        draw = random.Random(1)
        n = 40
        shuffled = draw.sample(range(n), n)
        scattered = {(draw.randrange(n), draw.randrange(n)): 1.0 for _ in range(60)}
        symmetric = scattered | {(j, i): 1.0 for i, j in scattered} | {(i, i): 9 for i in range(n)}
        general = scattered | {(i, shuffled[i]): 9.0 for i in range(n)}
        for entries in (symmetric, general):
            page = self.page(self.save(n, entries))
            given, reordered, factor = map(filled_cells, page.links)
            self.assertEqual(given, set(entries))
            self.assertEqual(len(reordered), len(entries))
            lower = eliminate(reordered)
            upper = {(j, i) for i, j in lower if entries is general}
            self.assertEqual(factor, lower | upper)
            self.assertIn(f"Nonzeros of L{len(lower)}", page.text)

    def test_levels_add_up_for_a_dense_matrix(self) -> None:
        page = self.page(
            self.save(8, {(i, j): 1 + 8 * (i == j) for i in range(8) for j in range(8)})
        )
        self.assertIn("All18204 flop288 bytes0 bytes", page.text)

    def test_names_and_comments_are_escaped(self) -> None:
        name = "<img src=x onerror='a'>&\".mtx"
        comments = b"% </pre><script>alert(1)</script> &lt; \xc3\xa9 \xff\xed\xa0\x80\x1b\n"
        page = self.page(self.save(1, {(0, 0): 1}, name, comments + b"% many\n" * 5000))
        self.assertNotIn("script", page.tags)
        self.assertIn(name, page.text)
        self.assertIn("</pre><script>alert(1)</script> &lt; é " + "\ufffd" * 5, page.text)
        self.assertLess(len(page.html), 20_000)

    def test_advice_fits_the_matrix(self) -> None:
        cases: list[tuple[Entries, str]] = [
            ({(0, 0): 1}, "The matrix is singular"),
            ({(0, 0): 2, (1, 1): 2, (0, 1): 1, (1, 0): 1 + 1e-9}, "nearly symmetric"),
            ({(0, 1): 1, (1, 0): 1}, "The diagonal has zeros"),
            ({(0, 0): 1e-30, (1, 1): 1}, "span a wide range"),
            ({(0, 0): 1, (1, 1): 1, (0, 1): 0}, "stored entries are zero"),
        ]
        for entries, heading in cases:
            text = self.page(self.save(2, entries)).text
            self.assertEqual([other for _, other in cases if other in text], [heading])
        self.assertIn("does not fit", self.page("model:kkt3d-4", "--memory-limit", "1K").text)
        self.assertIn("is symmetric", self.page("model:helmholtz3d-3", "--kind", "general").text)

    def test_empty_and_larger_matrices(self) -> None:
        self.assertEqual(self.page(self.save(0, {})).links, [])
        self.assertEqual(len(self.page(self.save(3, {})).links), 3)
        page = self.page("model:poisson2d-200", "--precision", "single")
        self.assertLess(len(page.html), 100_000)
        self.assertIn("mirror image100%", page.text)

    def test_a_failure_leaves_files_as_they_were(self) -> None:
        self.save(1, {(0, 0): 1})
        (self.folder / "r.html").write_text("old")
        before = {path: path.read_bytes() for path in self.folder.iterdir()}
        for matrix, report in (
            ("absent.mtx", "r.html"),
            ("a.mtx", "a.mtx"),
            ("a.mtx", "no/r.html"),
        ):
            self.assertEqual(self.inspect(matrix, "--report", report), 2)
        self.assertEqual({path: path.read_bytes() for path in self.folder.iterdir()}, before)


if __name__ == "__main__":
    unittest.main()
