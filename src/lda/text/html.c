/*
 * Tells HTML's tags and entities from plain text that has "<" and "&" in it.
 *
 * A browser takes "<b and c>" for a tag, but here it may well be part of "a<b and c>d". So a tag
 * has to show that it is one: it closes an element, has an attribute with a value, is closed later
 * in the text, or is so usual in HTML that it is hardly anything else. "vector<int>" and
 * "<see appendix>" do none of these, and stay. So does prose between "<script>" and "</script>",
 * or "<!--" and "-->", in a text without other markup: it speaks of them.
 */
#include "lda/text/html.h"

#include <stdlib.h>

#define MAX_NAME_BYTES 40
#define MAX_ENTITY_BYTES 32
#define LEAST_PROSE_SPACES 3 /* a shorter comment is a marker, such as "<!-- more -->" */
#define NO_BREAK_SPACE 0xa0

/* These do not end a word: "<b>W</b>ord" is one. */
static const char inline_elements[] = " a b i u s q em strong span font sub sup small big code tt "
                                      "abbr acronym mark strike wbr ins del cite var kbd samp ";

/* These are tags even in a text that closes none. */
static const char usual_elements[] = " p br hr li ul ol td tr th div span font html tbody b i u em "
                                     "strong wbr blockquote h1 h2 h3 h4 h5 h6 ";

/* These go unclosed, by HTML's rules or in a page that is cut short. So they are tags in a text
 * that closes any. */
static const char unclosed_elements[] =
    " body head table thead tfoot dd dt dl option center pre col colgroup img input meta link a "
    "script style ";

static const char code_elements[] = " script style ";

static const char attributes_without_value[] =
    " nowrap noshade checked selected disabled hidden async defer compact controls open required "
    "readonly multiple autofocus allowfullscreen itemscope border crossorigin download ";

static Word name_at(const char *next, const char *end)
{
    Word name = {next, 0};
    if (next < end && is_ascii_letter(*next))
        for (; next < end && name.length <= MAX_NAME_BYTES &&
               (is_alphanumeric(*next) || *next == ':' || *next == '-' || *next == '_');
             next++)
            name.length++;
    return name;
}

static uint32_t bit_of_name(Word name)
{
    uint32_t hash = 0;
    for (size_t i = 0; i < name.length; i++)
        hash = hash * 37 + (uint8_t)in_lower_case(name.bytes[i]);
    return hash % CLOSED_BITS;
}

static void look_ahead(const Scan *scan, HtmlNotes *notes)
{
    const char *end = scan->end;
    for (const char *next = scan->next;
         !notes->has_looked_ahead && (next = memchr(next, '<', end - next)); next++) {
        allow_cancel();
        bool closes = begins_with(next, end, "</");
        Word name = name_at(next + 1 + closes, end);
        notes->has_markup |= closes ? name.length > 0 && !is_among(name, code_elements)
                                    : is_among(name, usual_elements) &&
                                          begins_with(name.bytes + name.length, end, ">");
        if (closes && name.length > 0) {
            notes->has_closing_tag = true;
            notes->closed[bit_of_name(name) / 8] |= 1 << bit_of_name(name) % 8;
        }
    }
    notes->has_looked_ahead = true;
}

static bool is_bare_tag(const Scan *scan, HtmlNotes *notes, Word name)
{
    look_ahead(scan, notes);
    return notes->closed[bit_of_name(name) / 8] >> bit_of_name(name) % 8 & 1 ||
           is_among(name, usual_elements) ||
           (notes->has_closing_tag && is_among(name, unclosed_elements));
}

static const char *pass_blanks(const char *next, const char *end)
{
    while (next < end && is_blank(*next))
        next++;
    return next;
}

/*
 * The ">" that ends the attributes, or NULL. A value in quotes may hold one. A "<" ends the search
 * outside a value, and a value ends at the next quote, so no byte is searched more than a few
 * times.
 */
static const char *end_of_tag(const char *next, const char *end)
{
    for (; next < end && *next != '<'; next++) {
        allow_cancel();
        if (*next == '>')
            return next;
        const char *value = *next == '=' ? pass_blanks(next + 1, end) : end;
        if (value < end && (*value == '"' || *value == '\'')) {
            const char *quote = value + 1;
            while (quote < end && *quote != *value && *quote != '<')
                quote++;
            next = quote < end && *quote == *value ? quote : next;
        }
    }
    return NULL;
}

/* Whether what follows a tag's name begins as attributes do, and not as prose or a formula. */
static bool begins_attributes(Word element, const char *next, const char *end)
{
    Word name = name_at(pass_blanks(next, end), end);
    if (name.length == 0 || name.bytes == next)
        return false;
    const char *sign = pass_blanks(name.bytes + name.length, end);
    if (sign == end || *sign != '=')
        return memmem(next, end - next, "=\"", 2) ||
               (is_among(name, attributes_without_value) &&
                (is_among(element, usual_elements) || is_among(element, unclosed_elements)));
    const char *value = pass_blanks(sign + 1, end);
    return (value < end && (*value == '"' || *value == '\'')) ||
           (sign == name.bytes + name.length &&
            (is_among(element, usual_elements) || is_among(element, unclosed_elements) ||
             is_among(element, " iframe form area ")));
}

typedef enum Section { COMMENT, SCRIPT, STYLE, INSTRUCTION } Section;

/* What follows the end of a section whose content is not text, or NULL. */
static const char *after_section(const char *next, const char *end, Section section,
                                 HtmlNotes *notes)
{
    static const char *const ends[] = {"-->", "</script", "</style", "?>"};
    const char *wanted = ends[section];
    for (; !(notes->unended >> section & 1) && (next = memchr(next, *wanted, end - next)); next++) {
        allow_cancel();
        if (begins_with(next, end, wanted)) {
            next += strlen(wanted);
            return next + (*wanted == '<' && next < end && *next == '>');
        }
    }
    notes->unended |= 1U << section;
    return NULL;
}

/* Code and style sheets assign, call or have blocks. */
static bool reads_as_prose(const char *first, const char *end)
{
    size_t spaces = 0;
    for (const char *next = first + 1; next < end; next++) {
        allow_cancel();
        if (*next == '=' || *next == '{' || (*next == '(' && is_alphanumeric(next[-1])))
            return false;
        spaces += is_blank(*next) && !is_blank(next[-1]);
    }
    return spaces >= LEAST_PROSE_SPACES;
}

/* Whether the section that begins here is prose, which then stays as it is. */
static bool keeps_section(const Scan *scan, HtmlNotes *notes, const char *after)
{
    look_ahead(scan, notes);
    if (notes->has_markup || !reads_as_prose(scan->next, after))
        return false;
    notes->prose_end = after;
    return true;
}

/* A comment, or the like of <?xml ?>, <!DOCTYPE> and <![endif]>. CDATA keeps its text. */
static bool pass_declaration(Scan *scan, HtmlNotes *notes)
{
    const char *next = scan->next;
    const char *end = scan->end;
    const char *after = NULL;
    if (begins_with(next, end, "<!--")) {
        after = after_section(next + strlen("<!"), end, COMMENT, notes);
        if (!after || keeps_section(scan, notes, after))
            return false;
        scan->next = after;
        return true;
    }
    if (begins_with(next, end, "<![cdata[")) {
        after = next + strlen("<![cdata[");
    } else if (begins_with(next, end, "<?php")) {
        after = after_section(next, end, INSTRUCTION, notes);
    } else if (begins_with(next, end, "<!doctype") || begins_with(next, end, "<![") ||
               begins_with(next, end, "<?xml")) {
        after = end_of_tag(next + 1, end);
        after = after ? after + 1 : NULL;
    }
    if (after)
        scan_skip_to(scan, after);
    notes->has_markup |= after != NULL;
    return after != NULL;
}

/* A page that was cut short may end within a script or a style. */
static const char *after_content(const Scan *scan, HtmlNotes *notes, Word name, const char *after)
{
    bool is_script = name.length == strlen("script") && begins_with(name.bytes, after, "script");
    bool is_style = name.length == strlen("style") && begins_with(name.bytes, after, "style");
    if (!is_script && !is_style)
        return after;
    const char *rest = after_section(after, scan->end, is_script ? SCRIPT : STYLE, notes);
    return rest ? rest : notes->has_closing_tag ? scan->end : after;
}

bool pass_tag(Scan *scan, HtmlNotes *notes)
{
    const char *next = scan->next + 1;
    if (next < notes->prose_end)
        return false;
    if (next < scan->end && (*next == '!' || *next == '?'))
        return pass_declaration(scan, notes);
    bool closes = next < scan->end && *next == '/';
    Word name = name_at(next + closes, scan->end);
    const char *rest = name.bytes + name.length;
    const char *last = name.length > 0 ? end_of_tag(rest, scan->end) : NULL;
    if (!last)
        return false;
    bool is_empty = last[-1] == '/';
    bool is_bare = pass_blanks(rest, last) >= last - is_empty;
    if (is_bare ? !closes && !is_empty && !is_bare_tag(scan, notes, name)
                : closes || !begins_attributes(name, rest, last))
        return false;
    notes->has_closing_tag |= closes;
    notes->has_markup |= !is_among(name, code_elements);
    const char *after = closes || is_empty ? last + 1 : after_content(scan, notes, name, last + 1);
    if (after > last + 1 && keeps_section(scan, notes, after))
        return false;
    if (!is_among(name, inline_elements))
        scan_skip_to(scan, after);
    else if (is_among(name, " a ") && (!closes || begins_with(after, scan->end, "<")))
        *scan->to++ = ' '; /* the links of a menu have nothing between them */
    scan->next = after;
    return true;
}

typedef struct Entity {
    char name[MAX_ENTITY_BYTES]; /* with no pointer, the table needs no relocation */
    uint32_t code;
} Entity;

#include "lda/text/entity_table.h"

static int by_name(const void *name, const void *entity)
{
    return strcmp(name, ((const Entity *)entity)->name);
}

/* Both read what follows the "&", and return NOT_A_CHARACTER if it is no entity. */
static uint32_t read_named(const char **next, const char *end)
{
    char name[MAX_ENTITY_BYTES] = {0};
    size_t length = 0;
    while (*next < end && length + 1 < sizeof name && is_alphanumeric(**next))
        name[length++] = *(*next)++;
    bool is_ended = *next < end && **next == ';';
    /* Browsers do without the semicolon after more names, but those are words too: "&copy". */
    if (!is_ended && !is_among((Word){name, length}, " nbsp amp quot lt gt "))
        return NOT_A_CHARACTER;
    const Entity *entity = bsearch(name, entities, COUNT_OF(entities), sizeof *entity, by_name);
    return entity ? entity->code : NOT_A_CHARACTER;
}

static uint32_t read_numbered(const char **next, const char *end)
{
    enum { LAST_CODE = 0x10ffff, FIRST_SURROGATE = 0xd800, SURROGATES = 0x800 };
    bool is_hexadecimal = begins_with(*next, end, "#x");
    int base = is_hexadecimal ? 16 : 10;
    const char *first = *next += 1 + is_hexadecimal;
    uint32_t code = 0;
    for (int digit; *next < end && code <= LAST_CODE && *next - first < MAX_ENTITY_BYTES &&
                    (digit = hexadecimal_value(**next)) >= 0 && digit < base;
         ++*next)
        code = code * base + digit;
    if (*next == first)
        return NOT_A_CHARACTER;
    if (code == 0 || code > LAST_CODE || code - FIRST_SURROGATE < SURROGATES)
        return ' ';
    return code <= UINT8_MAX ? code_of_windows_byte(code) : code;
}

bool pass_entity(Scan *scan)
{
    const char *next = scan->next + 1;
    const char *end = scan->end;
    uint32_t code = next < end && *next == '#' ? read_numbered(&next, end) : read_named(&next, end);
    if (code == NOT_A_CHARACTER)
        return false;
    /* No entity is shorter than its character's UTF-8. */
    scan->to = utf8_write(scan->to, code == NO_BREAK_SPACE ? ' ' : code);
    scan->next = next + (next < end && *next == ';');
    return true;
}
