#include "common/folded_text.h"

#include "common/ordering.h"

#define FIRST_BEYOND_UNICODE 0x110000

/* ASCII's white space, the no-break space of spreadsheets, and the wide one of East Asian text. */
static bool is_padding(uint32_t code)
{
    return code == ' ' || (code >= '\t' && code <= '\r') || code == 0xa0 || code == 0x3000;
}

FoldedText folded_text(const char *text, size_t length)
{
    FoldedText folded = {text, .end = text};
    for (const char *next = text; next < text + length;) {
        const char *start = next;
        if (is_padding(utf8_read(&next, text + length)))
            continue;
        if (folded.end == text)
            folded.next = start;
        folded.end = next;
    }
    return folded;
}

uint32_t folded_text_next(FoldedText *text)
{
    if (text->codes_taken < text->code_count)
        return text->codes[text->codes_taken++];
    if (text->next == text->end)
        return 0;
    uint32_t code = utf8_read(&text->next, text->end);
    if (code < 0x80)
        return code >= 'A' && code <= 'Z' ? code - 'A' + 'a' : code;
    if (code == NOT_A_CHARACTER)
        return FIRST_BEYOND_UNICODE + (uint8_t)text->next[-1];
    text->code_count = unicode_fold_case(code, text->codes);
    text->codes_taken = 1;
    return text->codes[0];
}

int compare_folded(FoldedText a, FoldedText b)
{
    for (;;) {
        uint32_t first = folded_text_next(&a);
        uint32_t second = folded_text_next(&b);
        if (first != second || !first)
            return COMPARE(first, second);
    }
}
