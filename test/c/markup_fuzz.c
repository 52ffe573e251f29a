/*
 * What is left of marked-up text: by example, and for examples that are damaged and spliced.
 * Usage: markup_fuzz [--brief | TRIALS [FIRST_TRIAL]]. It finds most under the sanitizers.
 */
#include "fuzz.h"
#include "lda/text/markup.h"
#include "lda/text/tokenizer.h"

typedef struct Example {
    const char *name;
    const char *text;
    const char *words; /* NULL if the text must stay as it is */
} Example;

#define ALTERNATIVES "Content-Type: multipart/alternative; boundary=a\n\n"
#define PLAIN_PART "--a\nContent-Type: text/plain\n\n"
#define HTML_PART "--a\nContent-Type: text/html\n\n"
#define DATA_LINE "R0lGODlhEAAQAMQAAORHHOVSKudfOulrSOp3WOyDZu6QdvCchPGolfO0o/XBs/fNwfjZ0frl3/zy"

static const Example examples[] = {
    {"comparisons", "a<b and c>d, x < y, 1<2>0, if (i<n && j>m) i<<=1", NULL},
    {"types", "vector<int> and Map<String, Object> or List<Table>", NULL},
    {"remarks", "<see appendix>, <name> <your address here> <3 <-> <!> <title>", NULL},
    {"ampersands", "R&D; AT&T, salt & pepper, &c., this&that; &copy that &#; &", NULL},
    {"colons and signs", "Note: data:many at 10:30, a@b, @home, and/or x=1 1+1=2 node.js", NULL},
    {"paths", "/usr/share/postgresql/tsearch_data/EnglishStopWords/AnotherFolder", NULL},
    {"lines like headers", "Date: tomorrow\nTo: whom it may concern\n\nSubject: none\nlate", NULL},
    {"a ticket", "Subject: printer\nStatus: toner leaking\nDate: today", NULL},
    {"a form", "-----\nReceived: two chairs\nFrom: Acme @ Leeds\nContent-Type: fragile", NULL},
    {"prose about a script", "Add a <script> tag (or two), then end it with </script>", NULL},
    {"prose about a comment", "He wrote <!-- oops. Bananas grow. Then A --> B", NULL},
    {"rules", "-----\nbegin 100 years ago\n--\nIt is 1=\n2 and x=AB\n======\n", NULL},
    {"an open comment", "left <!-- right", NULL},

    {"tags", "<td><font face=\"arial\" size=2>late</font></TD><td nowrap>parcel", "late parcel"},
    {"inline and block", "<b>W</b>ord<wbr>s<br>two<p>three<h2>four</h2>", "words two three four"},
    {"other elements", "<o:p>a</o:p><item>b</item><my-tag x='1'>c<rule/>d", "a b c d"},
    {"signs in a value", "<a title=\"x > y\" href='z'>link</a>", "link"},
    {"scripts and styles", "a<script>if (b<c) d('</p>')</script>e<STYLE x=1>p {f}</style>g",
     "a e g"},
    {"a script that is cut off", "<b>a</b> <script>var hidden", "a"},
    {"code alone", "a <script>let b = c + d</script> e <!-- more -->", "a e"},
    {"a comment in a page", "a <!-- this is not shown --> b<br>", "a b"},
    {"links", "<a href=\"/1\">Home</a><a href=\"/2\">Product</a>s <a>x</a><b>y</b>",
     "home products x y"},
    {"declarations", "<?xml version=\"1\"?><!DOCTYPE html>a <!-- b > c --><![CDATA[d]]>", "a d"},
    {"entities", "caf&eacute; caf&#233; caf&#xE9; &Scaron;koda it&#146;ll a&nbsp;b&nbsp c&amp;d",
     "café café café škoda it'll a b c&d"},
    {"escaped tags", "&lt;table&gt; &#0;&#xd800;&#99999999999;x", "table x"},
    {"URLs", "see https://t.co/x1?a=b&c, (www.example.org/y) example.com/z or Amazon.com.",
     "see or amazon"},
    {"a URL in Chinese", "见http://example.com/a北京", "见 北京"},
    {"addresses", "Ann <ann.lee+x@mail.example.com>, mailto:bob@example.org.", "ann"},
    {"data", "a data:image/png;base64,iVBOR+w0K/Ggo= b " DATA_LINE " c", "a b c"},
    {"lines of base64", "a\n> " DATA_LINE "\n> " DATA_LINE "\n> QUJD\nBest wishes",
     "a best wishes"},
    {"uuencode", "a\nbegin 644 cat.txt\n/0V%T(&%N9\"!D;V<@86YD\n`\nend\nb", "a b"},
    {"headers",
     "From ann Sat Jan  3 01:05:34 1996\r\nReceived: from a\r\n\tby b\r\nFrom: a@b.c\r\n"
     "Subject: Re: =?utf-8?Q?caf=C3=A9_cr?=\r\n =?ISO-8859-1?B?6G1l?=\r\nX-Mailer: c\r\n\r\nbody",
     "café crème body"},
    {"a quoted message", "yes\n-----Original Message-----\nFrom: Ann\nSent: Monday\nTo: Bob\n\nno",
     "yes no"},
    {"a ticket by mail", "\xef\xbb\xbfTo: a@b.c\nDate: today\nStatus: leaking", "status leaking"},
    {"quoted parts",
     "a\n> Content-Type: multipart/mixed;\n>  boundary=\"Part\"\n>\n> --Part\n"
     "> Content-Type: text/plain;\n> \tformat=flowed\n>\n> b\n> --Part--\n",
     "a b"},
    {"a signature",
     "-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA1\n\nthanks\n-----BEGIN PGP SIGNATURE-----\n"
     "Version: GnuPG v1\n\n" DATA_LINE "\nQUJD\n=Xk3d\n-----END PGP SIGNATURE-----\nbye",
     "thanks bye"},
    {"parts",
     "MIME-Version: 1.0\nContent-Type: multipart/mixed;\n boundary=\"Part_x\"\n\n"
     "This is a multi-part message in MIME format.\n--Part_x\n"
     "Content-Type: text/html\nContent-Transfer-Encoding: quoted-printable\n\n"
     "<p class=3D\"a\">par=\ncel gr=F6=DFe caf=C3=\n=A9</p>\n--Part_x\n"
     "Content-Type: text/plain\nContent-Transfer-Encoding: base64\n\nbGF0ZSBpbnZvaWNl\n\n--Part_x\n"
     "Content-Type: application/pdf\nContent-Transfer-Encoding: base64\n\nc2VjcmV0\n--Part_x--\n",
     "parcel größe café late invoice"},
    {"plain text and HTML",
     "Content-Type: multipart/mixed; boundary=m\n\n--m\n" ALTERNATIVES PLAIN_PART "late parcel\n"
     "--a\nContent-Type: multipart/related; boundary=r\n\n--r\nContent-Type: text/html\n"
     "Content-Transfer-Encoding: base64\n\nPHA+bGF0ZSA8Yj5wYXJjZWw8L2I+PC9wPg==\n--r--\n--a--\n"
     "--m\nContent-Type: text/plain\n\nfooter\n--m\nContent-Type: text/html\n\n<p>note</p>\n--m--\n",
     "late parcel footer note"},
    {"both, without the mail's headers", PLAIN_PART "late\n" HTML_PART "<p>late</p>\n--a--\nbye",
     "late bye"},
    {"a plain part that only points to the HTML",
     ALTERNATIVES PLAIN_PART "see https://example.com/a/long/address\n" HTML_PART
                             "<p>my parcel is late</p>\n--a--\n",
     "my parcel is late"},
    {"HTML that is only a picture",
     ALTERNATIVES PLAIN_PART "late parcel\n" HTML_PART
                             "<style>p {color: navy}</style><img src=\"a.png\">\n--a--\n",
     "late parcel"},
    {"HTML that is cut short", ALTERNATIVES PLAIN_PART "late\n" HTML_PART "<p>parcel",
     "late parcel"},
    {"parts that are no alternatives",
     "Content-Type: multipart/mixed; boundary=a\n\n" PLAIN_PART "late\n" HTML_PART
     "<p>parcel</p>\n--a--\n",
     "late parcel"},
    {"character sets",
     "Subject: =?koi8-r?B?zcnS?=\nContent-Type: text/plain; charset=\"ISO-8859-2\"\n"
     "Content-Transfer-Encoding: quoted-printable\n\n=B3=F3d=BC\n--a\n"
     "Content-Type: text/plain; charset=iso-2022-jp\n\n\x1b$B2YJ*\x1b(B\n--a\n"
     "Content-Type: text/plain; charset=gb2312\nContent-Transfer-Encoding: base64\n\nsPy5/P8=\n--a\n"
     "Content-Type: text/plain; charset=windows-1251\n\nуже\n--a\n"
     "Content-Type: text/plain; charset=unheard-of\nContent-Transfer-Encoding: base64\n\nY2Fm6Q==\n",
     "мир łódź 荷物 包裹 уже café"},
    {"quoted-printable without headers", "it=E2=80=99ll ship to=\nday=20\n", "it'll ship today"},

    {"terms", "C++ c++11 C#, F# AT&T's R&D U.S. u.s U.S.'s e.g. new_york __init__ über_all",
     "c++ c++ c# f# at&t r&d u.s. u.s. u.s. e.g. new_york init über_all"},
    {"not terms", "a+b c+++ salt&pepper a#b x.yz J. Doe", "a b c salt pepper a b x yz j doe"},
    {"acronyms", "The WHO’s IT staff, US NATO and “GPU”", "the WHO IT staff US NATO and GPU"},
    {"capitals", "WHO IS IT\nIT\nsold AS IS WITH IT. DON'T go, MAX_SIZE",
     "who is it it sold as is with it don't go max_size"},
};

/* It has exactly the room that it may need. */
static Word stripped(Trial *trial, Bytes text)
{
    return strip_markup((Word){text.start, text.length}, scratch(trial, markup_room(text.length)),
                        (Patience){0});
}

static Bytes copy_of(Trial *trial, Word text)
{
    return spliced(trial, (Bytes){"", 0}, 0, 0, (Bytes){(char *)text.bytes, text.length}, false);
}

/* The words with spaces between them, or NULL if one is not sound. */
static const char *words_of(Trial *trial, Word text, bool marks_breaks)
{
    static Tokenizer tokenizer;
    const TextRules rules = {.keeps_terms = true, .joins_phrases = marks_breaks};
    char *line = scratch(trial, 16 * text.length + 1);
    char *to = line;
    tokenizer_start_text(&tokenizer, copy_of(trial, text).start, text.length, &rules);
    while (tokenizer_advance(&tokenizer))
        for (const Word *word = tokenizer.words; word < tokenizer.words + tokenizer.count; word++) {
            if (word->length == 0 || word->length > MAX_SPELLING_BYTES ||
                !utf8_is_valid(word->bytes, word->length))
                return NULL;
            if (!is_break(*word))
                to += sprintf(to, "%s%.*s", to > line ? " " : "", (int)word->length, word->bytes);
        }
    return line;
}

static const char *try_example(Trial *trial)
{
    const Example *example = &examples[trial->dice.seed];
    Word clean = stripped(trial, copy_of(trial, word_of(example->text)));
    const char *words = words_of(trial, clean, false);
    trial->accepted = example->words ? words && strcmp(words, example->words) == 0
                                     : words_are_equal(clean, word_of(example->text));
    if (!trial->accepted)
        printf("# %s: %s\n", example->name, words);
    return trial->accepted ? NULL : example->name;
}

static const char *try_damage(Trial *trial)
{
    Dice *dice = &trial->dice;
    Bytes text = {"", 0};
    for (uint32_t parts = 1 + roll(dice, 4); parts--;) {
        text = spliced(trial, text, roll(dice, 2) ? roll(dice, text.length + 1) : text.length, 0,
                       copy_of(trial, word_of(PICK(dice, examples).text)), false);
        for (uint32_t changes = roll(dice, 3); changes--;)
            text = mutated_blindly(trial, text, false);
    }
    Word clean = stripped(trial, text);
    trial->accepted = clean.length < text.length;
    if (clean.length > markup_room(text.length))
        return "the text has outgrown its room";
    const char *words = words_of(trial, clean, false);
    const char *marked = words_of(trial, clean, true);
    return !words || !marked            ? "a word is not sound"
           : strcmp(words, marked) != 0 ? "breaks change the words"
                                        : NULL;
}

/* Each of these opens something that never ends. A search for the end at each would take hours. */
static const char *const openings[] = {"<!--",    "<script>", "<a x=\"",
                                       "<?php ",  "<b ",      "a@",
                                       "a.",      "=?a?q?",   "From: a\n ",
                                       "a+",      "--a\n",    "=\n",
                                       "&#1",     "x='",      "AB ",
                                       "<a>",     "a.b.",     "begin 644 a\n",
                                       "To: a\n", "--a:-\n",  "-----BEGIN PGP A-\n"};

static const char *try_repeats(Trial *trial)
{
    enum { BYTES = 1 << 21 };
    Word opening = word_of(openings[trial->dice.seed]);
    Bytes text = {scratch(trial, BYTES), BYTES};
    for (size_t i = 0; i < BYTES; i++)
        text.start[i] = opening.bytes[i % opening.length];
    trial->accepted = true;
    return stripped(trial, text).length <= markup_room(BYTES) ? NULL
                                                              : "the text has outgrown its room";
}

int main(int argc, char **argv)
{
    Trials trials = trials_asked(argc, argv);
    run_trials("examples", try_example, 0, COUNT_OF(examples));
    run_trials("damaged examples", try_damage, trials.first, trials.count);
    run_trials("openings without an end", try_repeats, 0, COUNT_OF(openings));
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
