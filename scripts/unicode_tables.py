"""Writes src/common/unicode_tables.h: `python3.11 scripts/unicode_tables.py`.

Stored models rely on text being split and folded as when they were trained, so the tables stay
with one version of Unicode. A change to them needs a new version of the models' format.
"""

import sys
import unicodedata
from collections.abc import Callable, Iterable
from pathlib import Path

VERSION = "14.0.0"
HEADER = Path(__file__).resolve().parents[1] / "src/common/unicode_tables.h"
WIDTH = 100

# As in the enum CharacterKind.
SEPARATOR, IGNORED, POINT, MARK, DIGIT, LETTER, KATAKANA, UNSPACED = range(8)

UNSPACED_NAMES = ("CJK", "IDEOGRAPHIC", "HIRAGANA", "THAI", "LAO", "KHMER", "MYANMAR")
ARABIC_LETTER_MARKS = "\u0653\u0654\u0655"  # madda and hamza
STAND_INS = {
    **dict.fromkeys("\u00b4\u2018\u2019\u02bc\uff07", "'"),
    **dict.fromkeys("\u2010\u2011\uff0d", "-"),
    "\u00b5": "\u00b5",  # the Latin encodings have the micro sign, but not the letter mu
    "\u0130": "i",  # whose lower case would keep the dot as a mark
    "\u013f": "l",
    "\u0140": "l",
    "\u0e33": "\u0e33",  # these two vowels are never written in their parts
    "\u0eb3": "\u0eb3",
    "\u03c2": "\u03c3",  # the tokenizer decides which sigma is final
}
# Rare, and without a pattern: Arabic word ligatures and mathematics, and more compatibility Han.
RARE_FORMS = (range(0xFC00, 0xFE00), range(0x1EE00, 0x1EF00), range(0x2F800, 0x2FA20))
# Folded, these would join into syllables that nobody wrote, or be letters that EUC_KR lacks.
LONE_HANGUL_LETTERS = range(0x3131, 0x318F)
NOT_FOLDED = (*RARE_FORMS, LONE_HANGUL_LETTERS)


def kind_of(character: str) -> int:
    category = unicodedata.category(character)
    name = unicodedata.name(character, "")
    if category in ("Cf", "Me") or "VARIATION SELECTOR" in name or character in "\u034f\u0640":
        return IGNORED
    if category[0] == "M" or character == "\u30fc":  # which lengthens the kana before it
        is_point = name.startswith(("HEBREW", "ARABIC")) and character not in ARABIC_LETTER_MARKS
        return POINT if is_point else MARK
    if category == "Nd":
        return DIGIT
    if category[0] != "L" and character != "\u3007":  # the Han zero
        return SEPARATOR
    if name.startswith("KATAKANA"):
        return KATAKANA
    return UNSPACED if name.startswith(UNSPACED_NAMES) else LETTER


def folded(character: str) -> str:
    if character in STAND_INS:
        return STAND_INS[character]
    if kind_of(character) < POINT or any(ord(character) in block for block in NOT_FOLDED):
        return character
    lower = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", character).lower())
    return "".join(STAND_INS.get(part, part) for part in lower).lstrip(" ")


def without_case(character: str) -> str:
    """Unicode's full case folding, but for the dot that it leaves on a Turkish capital I."""
    return "i" if character == "\u0130" else character.casefold()


def kind_runs(characters: list[str]) -> list[str]:
    """An unassigned code continues the run before it, which halves the table."""
    runs, last = [], -1
    for character in characters:
        traits = unicodedata.combining(character) << 3 | kind_of(character)
        if traits != last:
            runs.append(f"{ord(character) << 11 | traits:#x}")
        last = traits
    return runs


def fold_ranges(changes: dict[int, str]) -> list[str]:
    runs: list[list[int]] = []
    for code, target in ((code, ord(to)) for code, to in changes.items() if len(to) == 1):
        if runs:
            first, last, step, to = runs[-1]
            in_step = code - last == step or (first == last and code - last == 2)
            if in_step and target - code == to - first:
                runs[-1] = [first, code, code - last, to]
                continue
        runs.append([code, code, 1, target])
    return [f"{{{first},{last - first},{step},{to}}}" for first, last, step, to in runs]


def compositions(characters: list[str]) -> list[tuple[int, ...]]:
    found = []
    for character in characters:
        parts = unicodedata.decomposition(character).split()
        if len(parts) == 2 and parts[0][0] != "<" and folded(character) == character:
            found.append((ord(character), *(int(part, 16) for part in parts)))
    return [entry for entry in found if unicodedata.is_normalized("NFC", chr(entry[0]))]


def braced(numbers: Iterable[int]) -> str:
    return "{" + ",".join(map(str, numbers)) + "}"


def table(declaration: str, items: Iterable[str]) -> str:
    lines = [""]
    for item in items:
        if len(lines[-1]) + len(item) >= WIDTH:
            lines.append("")
        lines[-1] += item + ","
    return "\n".join([f"static const {declaration}[] = {{", *lines, "};\n"])


def folding_tables(name: str, fold: Callable[[str], str], characters: list[str]) -> list[str]:
    changes = {ord(c): fold(c) for c in characters if fold(c) != c}
    expansions = (f"{{{code},{braced(map(ord, to))}}}" for code, to in changes.items() if to[1:])
    return [
        table(f"FoldRange {name}_ranges", fold_ranges(changes)),
        table(f"Expansion {name}_expansions", expansions),
    ]


def main() -> None:
    if unicodedata.unidata_version != VERSION:
        sys.exit(f"This Python has Unicode {unicodedata.unidata_version}, not {VERSION}.")
    characters = [c for c in map(chr, range(0x110000)) if unicodedata.category(c) != "Cn"]
    pairs = compositions(characters)
    by_mark = sorted(range(len(pairs)), key=lambda place: pairs[place][:0:-1])
    sections = [
        f"/* From Unicode {VERSION}, by scripts/unicode_tables.py. Only unicode.c includes it. */",
        "/* clang-format off */",
        table("uint32_t kind_runs", kind_runs(characters)),
        *folding_tables("fold", folded, characters),
        *folding_tables("case", without_case, characters),
        table("Composition compositions", map(braced, pairs)),
        table("uint16_t compositions_by_mark", map(str, by_mark)),
    ]
    HEADER.write_text("\n".join(sections))


if __name__ == "__main__":
    main()
