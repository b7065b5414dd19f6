"""Times the import of a folder of PDFs beside pypdf, and checks PDFium's sentences against the imported text.

Usage: EVIDENCED=target/release/evidenced python benches/baselines/pdf_sentences.py FOLDER [--misses] [--pypdf]
With --pypdf the sentences are pypdf's, which runs words together in some files.
"""

import json
import logging
import os
import random
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from pypdf import PdfReader
from pypdfium2 import PdfDocument  # type: ignore[import-untyped]

SENTENCES_PER_FILE = 200
SUPPORTED = ("exact", "repaired")
# From a capital to a full stop, with no other stop between.
SENTENCE = re.compile(r"(?<=[.!?]\s)[A-Z][a-z](?:[^.!?]|[.!?](?=\S))+[a-z)][.!?](?=\s)")


def evidenced(*arguments: str | Path) -> str:
    done = subprocess.run(
        [os.environ["EVIDENCED"], *arguments],
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode > 1:
        sys.exit(done.stderr)
    return done.stdout


def one_line(text: str) -> str:
    return " ".join(text.split())


def supported(counts: Counter[str]) -> int:
    return sum(counts[outcome] for outcome in SUPPORTED)


def outcomes(source: Path, pages: list[str]) -> list[tuple[str, str]]:
    """Each sampled sentence with its outcome. A sentence that is on several pages is right on any of them."""
    found = sorted({one_line(sentence) for page in pages for sentence in SENTENCE.findall(page)})
    sentences = [sentence for sentence in found if 6 <= len(sentence.split()) <= 60]
    sample = random.Random(0).sample(sentences, min(len(sentences), SENTENCES_PER_FILE))
    if not sample:
        return []
    checks = json.loads(evidenced("verify", "--json", "--repair", "--source", source, "--quote", *sample))["checks"]
    results = []
    for sentence, check in zip(sample, checks, strict=True):
        outcome = check["verdict"].removeprefix("VERDICT_").lower()
        if outcome in SUPPORTED and sentence not in one_line(pages[check["citation"]["page"] - 1]):
            outcome = "wrong page"
        results.append((sentence, outcome))
    return results


def main(folder: Path, scratch: Path) -> None:
    paths = sorted(folder.glob("*.pdf"))
    start = time.perf_counter()
    extracted = {path: [page.extract_text() for page in PdfReader(path).pages] for path in paths}
    print(f"{len(paths)} files, {sum(map(len, extracted.values()))} pages")
    print(f"pypdf: {time.perf_counter() - start:.2f} s")

    database = scratch / "evidenced.db"
    for label in ["import, with storing and indexing", "second import"]:
        start, before = (
            time.perf_counter(),
            resource.getrusage(resource.RUSAGE_CHILDREN),
        )
        imported = json.loads(evidenced("import", folder, "--db", database, "--json"))
        seconds, after = (
            time.perf_counter() - start,
            resource.getrusage(resource.RUSAGE_CHILDREN),
        )
        processor = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        print(f"{label}: {seconds:.2f} s, {processor:.2f} s of processor time")

    totals: Counter[str] = Counter()
    refused = {skipped["location"]: skipped["reason"] for skipped in imported["skip_reasons"]}
    for path, pages in extracted.items():
        if str(path) in refused:
            print(f"{path.name}: refused: {refused[str(path)]}")
            continue
        source = scratch / "text.txt"
        source.write_text(json.loads(evidenced("docs", "show", path.stem, "--db", database, "--json"))["body"])
        if "--pypdf" not in sys.argv:
            pages = [page.get_textpage().get_text_range() for page in PdfDocument(path)]
        results = outcomes(source, pages)
        counts = Counter(outcome for _, outcome in results)
        totals += counts
        print(f"{path.name}: {supported(counts)} of {counts.total()}")
        for sentence, outcome in results:
            if outcome not in SUPPORTED and "--misses" in sys.argv:
                print(f"  {outcome}: {sentence}")
    print(
        f"supported on the right page: {supported(totals) / totals.total():.1%} of {totals.total()}",
        dict(totals),
    )


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), Path(temporary))
