/*
 * A word may hold any character, and the viewer chooses the font. So each word is an element of its
 * own, which keeps a right-to-left word or a directional control from reordering its neighbours.
 * Its width is estimated on the wide side, and a word that would not fit is cut short, with more of
 * it in a tooltip. No estimate holds for all of Unicode, where one character may be ten letters
 * wide, so a word beyond ASCII is also clipped to its room.
 */
#include "postgres.h"

#include "common/unicode.h"
#include "mb/pg_wchar.h"
#include "pg/lda/svg_word.h"

/* The tokenizer's longest word. It bounds the picture's size, since marks take no room. */
#define MAX_CHARACTERS 64

#define ELLIPSIS 0x2026
#define RIGHT_TO_LEFT_MARK 0x200f
#define REPLACEMENT_CHARACTER 0xfffd
#define CONTROL_PICTURES 0x2400 /* a visible sign for each control character of ASCII */
#define DELETE_PICTURE 0x2421

/* A word's characters as they are shown. */
typedef struct ShownWord {
    uint32_t codes[MAX_CHARACTERS];
    int count;
    bool has_more;
    bool is_ascii;
} ShownWord;

/* XML has no way to write most controls, or U+FFFE and U+FFFF. The others would break the line. */
static uint32_t visible_character(uint32_t code)
{
    if (code < ' ')
        return CONTROL_PICTURES + code;
    if (code == 0x7f)
        return DELETE_PICTURE;
    bool is_unfit = (code >= 0x80 && code < 0xa0) || code == 0x2028 || code == 0x2029 ||
                    code == 0xfffe || code == 0xffff || code == NOT_A_CHARACTER;
    return is_unfit ? REPLACEMENT_CHARACTER : code;
}

static ShownWord shown_word(const char *word)
{
    ShownWord shown = {.is_ascii = true};
    const char *end = word + strlen(word);
    while (word < end && shown.count < MAX_CHARACTERS) {
        uint32_t code = shown.codes[shown.count++] = visible_character(utf8_read(&word, end));
        shown.is_ascii &= code < 0x80;
    }
    shown.has_more = word < end;
    return shown;
}

/* The blocks that Unicode sets aside for such scripts. */
static bool is_right_to_left(uint32_t code)
{
    return (code >= 0x590 && code < 0x900) || (code >= 0xfb1d && code < 0xfe00) ||
           (code >= 0xfe70 && code < 0xff00) || (code >= 0x10800 && code < 0x11000) ||
           (code >= 0x1e800 && code < 0x1f000);
}

/* In ems. These cover DejaVu Sans, which is the widest of the fonts that viewers fall back on. */
static double ascii_width(char character)
{
    if (strchr("ijl'", character))
        return 0.28;
    if (strchr(" !(),-./:;I[\\]|frt", character))
        return 0.42;
    if (strchr("%@MWm", character))
        return 1;
    return strchr("#&+<=>^w~", character) || (character >= 'A' && character <= 'Z') ? 0.84 : 0.64;
}

static double character_width(uint32_t code)
{
    uint32_t base = unicode_base(code);
    if (base < 0x80)
        return ascii_width((char)base);
    char bytes[MAX_UTF8_BYTES + 1] = {0};
    utf8_write(bytes, code);
    int columns = pg_encoding_dsplen(PG_UTF8, bytes); /* of a terminal: 0 for a mark, 2 for CJK */
    if (columns == 0)
        return 0;
    if (unicode_kind(code) == KIND_SEPARATOR)
        return 1.25;              /* an emoji, at worst */
    bool is_small = code < 0x900; /* Latin, Greek, Cyrillic, Hebrew, Arabic and the like */
    return is_small ? 0.75 : 1;
}

static double width_of(const ShownWord *shown)
{
    double ems = shown->has_more ? 1 : 0;
    for (int i = 0; i < shown->count; i++)
        ems += character_width(shown->codes[i]);
    return ems * WORD_FONT_SIZE;
}

int svg_word_width(const char *word)
{
    ShownWord shown = shown_word(word);
    return (int)width_of(&shown) + 1;
}

/* A viewer reads the file as UTF-8, so in any other encoding the picture keeps to ASCII. */
static void add_character(StringInfo svg, uint32_t code)
{
    char bytes[MAX_UTF8_BYTES];
    if (code < 0x80 ? strchr("<>&\"'", (int)code) != NULL : GetDatabaseEncoding() != PG_UTF8)
        appendStringInfo(svg, "&#%u;", code);
    else
        appendBinaryStringInfo(svg, bytes, (int)(utf8_write(bytes, code) - bytes));
}

static void add_characters(StringInfo svg, const ShownWord *shown)
{
    for (int i = 0; i < shown->count; i++)
        add_character(svg, shown->codes[i]);
    if (!shown->has_more)
        return;
    add_character(svg, ELLIPSIS);
    /* Without this, the ellipsis would stand at the right, where such a word begins. */
    if (shown->count > 0 && is_right_to_left(shown->codes[shown->count - 1]))
        add_character(svg, RIGHT_TO_LEFT_MARK);
}

/* Marks have no width, so they stay with their letter or go with it. */
static ShownWord cut_to_width(ShownWord shown, int width)
{
    if (width_of(&shown) <= width)
        return shown;
    ShownWord cut = shown;
    cut.has_more = true;
    double room = (double)width / WORD_FONT_SIZE - 1; /* an ellipsis takes an em */
    for (cut.count = 0; cut.count < shown.count; cut.count++)
        if ((room -= character_width(shown.codes[cut.count])) < 0)
            break;
    return cut;
}

void svg_add_word(StringInfo svg, const char *word, int x, int y, int width)
{
    ShownWord whole = shown_word(word);
    ShownWord cut = cut_to_width(whole, width);
    /* An inner picture clips what it holds. Its view keeps the coordinates of the outer one. */
    if (!whole.is_ascii) {
        int top = y - WORD_FONT_SIZE;
        int height = WORD_FONT_SIZE * 4 / 3;
        appendStringInfo(
            svg, "<svg x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" viewBox=\"%d %d %d %d\">", x,
            top, width, height, x, top, width, height);
    }
    appendStringInfo(svg, "<text x=\"%d\" y=\"%d\">", x, y);
    add_characters(svg, &cut);
    if (cut.count < whole.count) {
        appendStringInfoString(svg, "<title>");
        add_characters(svg, &whole);
        appendStringInfoString(svg, "</title>");
    }
    appendStringInfoString(svg, whole.is_ascii ? "</text>" : "</text></svg>");
}
