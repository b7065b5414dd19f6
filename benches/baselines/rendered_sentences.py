"""Makes the cases of benches/readings.rs with a renderer that shares nothing with evidenced.

Takes a JSONL file of Markdown or HTML pages. Prints a line for each: the page in several forms,
its sentences as a browser shows them, and altered sentences that the page does not have.
"""

import json
import random
import re
import sys
from collections.abc import Iterator
from html.parser import HTMLParser
from pathlib import Path

import yaml
from markdown_it import MarkdownIt

SENTENCES_PER_PAGE = 40
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
INLINE_TAG = re.compile(
    "a|abbr|acronym|b|big|cite|code|dfn|em|font|i|img|ins|kbd|mark|samp|small|span|strong|sub|sup|tt|u|var|wbr"
)
UNREAD_TAG = re.compile("del|pre|s|script|strike|style|svg|template|title")
SENTENCE_END = re.compile(r"(?<=[a-z)][.!?]) (?=[A-Z])|(?<=[。！？])")
LONG_ENOUGH = re.compile(r"(?:\S+ ){4}\S|[\u4e00-\u9fff]{8}")
WORD = r"(?<=\w )[a-z]{3,}(?= \w)|(?<=[\u4e00-\u9fff])[\u4e00-\u9fff](?=[\u4e00-\u9fff])"
NEGATION = r"\b(?:[Nn]ot|[Nn]o|[Nn]ever) (?=\w)|n['’]t\b|不(?=[要能可会用])"
SIGN = r"(?<![\w-])[-−+<>](?=\d)|(?<=\d)%"
# Each is a pattern, and what takes the place of one match.
ALTERATIONS = {
    "word changed": (WORD, "other"),
    "word dropped": (WORD, ""),
    "digit changed": (r"[0-68-9]", "7"),
    "digit dropped": (r"(?<=\d)\d|\d(?=\d)", ""),
    "sign added": (r"(?<=[a-z] )(?=\d)", "-"),
    "sign dropped": (SIGN, ""),
    "negation added": (r"(?:(?<= is )|(?<= are )|(?<= may ))(?=\w)", "not "),
    "negation dropped": (NEGATION, ""),
}


class Blocks(HTMLParser):
    """The text of each paragraph, heading, list item and table cell."""

    def __init__(self) -> None:
        super().__init__()
        self.blocks = [""]
        self.unread = 0

    def handle_starttag(self, tag: str, _attrs: object) -> None:
        self.cross(tag, 1)

    def handle_endtag(self, tag: str) -> None:
        self.cross(tag, -1)

    def cross(self, tag: str, step: int) -> None:
        if UNREAD_TAG.fullmatch(tag):
            self.unread = max(0, self.unread + step)
        if tag == "br":
            self.blocks[-1] += " "
        elif not INLINE_TAG.fullmatch(tag):
            self.blocks.append("")

    def handle_data(self, data: str) -> None:
        if not self.unread:
            self.blocks[-1] += data


def rendered(page: str) -> list[str]:
    is_html = re.match(r"\s*<(!doctype|\?xml|html)", page, re.IGNORECASE)
    parser = Blocks()
    parser.feed(page if is_html else MARKDOWN.render(page))
    parser.close()
    return [" ".join(block.split()) for block in parser.blocks]


def squeezed(text: str) -> str:
    return "".join(text.lower().split()).rstrip(".。:：,，;；")


def altered(sentence: str, page: str, chance: random.Random) -> Iterator[tuple[str, str]]:
    """Leaves out an alteration that the squeezed `page` happens to have in another place."""
    elsewhere = page.replace(squeezed(sentence), "\n")
    for kind, (pattern, replacement) in ALTERATIONS.items():
        if matches := list(re.finditer(pattern, sentence)):
            match = chance.choice(matches)
            quote = " ".join((sentence[: match.start()] + replacement + sentence[match.end() :]).split())
            # Without one of two equal words at its end, a sentence is merely shorter.
            is_shortened = kind == "word dropped" and quote[:-1] in sentence
            if quote != sentence and not is_shortened and squeezed(quote) not in elsewhere:
                yield kind, quote


def cases(page: str, chance: random.Random) -> dict[str, object]:
    blocks = rendered(page)
    pieces = (piece.strip() for block in blocks for piece in SENTENCE_END.split(block))
    sentences = list(dict.fromkeys(filter(LONG_ENOUGH.search, pieces)))
    sentences = chance.sample(sentences, min(len(sentences), SENTENCES_PER_PAGE))
    whole = squeezed("".join(blocks))
    result = {"id": 7, "content": page, "cached": False}
    return {
        "forms": {"page": page, "JSON": json.dumps(result), "Python": repr(result), "YAML": yaml.safe_dump(result)},
        "sentences": sentences,
        "altered": [case for sentence in sentences for case in altered(sentence, whole, chance)],
    }


def main() -> None:
    chance = random.Random(0)
    with Path(sys.argv[1]).open(encoding="utf-8") as lines:
        for line in lines:
            print(json.dumps(cases(json.loads(line)["text"], chance)))


if __name__ == "__main__":
    main()
