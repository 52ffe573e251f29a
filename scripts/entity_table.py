"""Prints src/lda/text/entity_table.h: the named characters of HTML, from Python's own list."""

import html.entities
import textwrap

# The standard's list is closed. A few of its names stand for two characters, none of them letters.
names = sorted(
    (name.removesuffix(";"), ord(text))
    for name, text in html.entities.html5.items()
    if name.endswith(";") and len(text) == 1
)
print("/* Made by scripts/entity_table.py. The names are in byte order. */")
print("#pragma once\n\n/* clang-format off */\nstatic const Entity entities[] = {")
items = " ".join(f'{{"{name}",{code:#x}}},' for name, code in names)
print(textwrap.fill(items, 100, initial_indent="    ", subsequent_indent="    "))
print("};\n/* clang-format on */")
