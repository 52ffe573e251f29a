/*
 * gpu_lda_draw: a model's topics as an SVG.
 *
 * The picture is a table with a row for each topic, since nothing in a table can overlap, however
 * many topics there are. A row has the topic's share of the tokens, its keywords, and its
 * neighbours. Similar topics are in adjacent rows, and arcs in the margin join the nearest, so that
 * families of topics stand out. A table that would be too tall goes on in another panel.
 *
 * Colours are attributes, which every viewer shows. The picture brings its own background, and a
 * style sheet darkens it all for a viewer that asks for that. Lengths are whole pixels where they
 * can be.
 */
#include "postgres.h"

#include "common/largest.h"
#include "lda/model/top_words.h"
#include "pg/arguments/arguments.h"
#include "pg/lda/neighbours.h"
#include "pg/lda/svg_word.h"
#include "pg/lda/type.h"

/* More is past reading. These two bound the time and the picture's size. */
#define MAX_DRAWN_TOPICS 1000
#define MAX_DRAWN_WORDS 50

#define RELEVANCE                                                                                  \
    0.6 /* gpu_lda_keywords' default, which served Sievert and Shirley's readers best */
#define NEIGHBOURS 3          /* a line for each fits beside two lines of words */
#define LEAST_SIMILARITY 0.02 /* less is a stray word or two in common */
#define LONGEST_ARC 20        /* in rows; the ends of a longer one are not on one screen */

enum {
    MARGIN = 16,
    GAP = 12,
    HEADING_HEIGHT = 84,
    MAX_PANEL_HEIGHT = 30000, /* Cairo, which many converters use, stops at 32,767 */

    /* From a panel's left edge. */
    NODE_X = 76,
    NUMBER_X = NODE_X + GAP,
    SHARE_X = NUMBER_X + 52,
    SHARE_WIDTH = 60,
    WORDS_X = SHARE_X + SHARE_WIDTH + 2 * GAP,

    WORDS_PER_LINE = 5,
    LINE_HEIGHT = 23,
    MIN_WORD_WIDTH = 70,
    MAX_WORD_WIDTH = 200, /* about 25 Latin letters, or 15 Chinese characters */
    ROW_PADDING = 5,
    NEIGHBOUR_HEIGHT = 17,
    NUMBER_WIDTH = 48,     /* five digits */
    SIMILARITY_WIDTH = 34, /* as in 0.25 */
    MIN_WIDTH = 760,       /* for the heading */
};

/* A class for the style sheet, and its colour on a light background. */
#define PAPER "class=\"paper\" fill=\"#fff\""
#define STRIPE "class=\"stripe\" fill=\"#f3f5f8\""
#define INK "class=\"ink\" fill=\"#1f2328\""
#define FAINT "class=\"faint\" fill=\"#59636e\""
#define BLUE "#3b82d0" /* these two show on either background */
#define ORANGE "#dd7a1c"

/* The rules name the picture's class, so that they touch nothing else in a page that holds it. */
static const char dark_style[] = "<style>@media (prefers-color-scheme: dark) {"
                                 " .irregpu-topics .paper { fill: #0d1117 }"
                                 " .irregpu-topics .stripe { fill: #181e27 }"
                                 " .irregpu-topics .ink { fill: #e6edf3 }"
                                 " .irregpu-topics .faint { fill: #9aa4af } }</style>\n";

typedef struct Point {
    int x;
    int y;
} Point;

/* What is shown of one topic. */
typedef struct DrawnTopic {
    uint32_t number;
    double share;
    const uint32_t *words;
    const uint32_t *counts;
    int word_count;
    PlacedNumber neighbours[NEIGHBOURS];
    int neighbour_count;
    int row;
} DrawnTopic;

typedef struct Drawing {
    const TopicModel *model;
    uint64_t tokens;
    uint32_t topics_with_tokens;
    DrawnTopic *topics; /* the largest first */
    int count;
    const uint32_t *order;

    int word_width;
    int name_width; /* of a topic's first word, by which its neighbours name it */
    int neighbours_x;
    int row_height;
    int panel_width;
    int panel_rows;
    int panels;

    StringInfo svg;
} Drawing;

static TopicList choose_topics(Drawing *drawing)
{
    uint32_t topics = drawing->model->topic_count;
    const uint64_t *totals = topic_totals(drawing->model, &backend_arena);
    double *sizes = palloc(topics * sizeof *sizes);
    for (uint32_t topic = 0; topic < topics; topic++) {
        sizes[topic] = (double)totals[topic];
        drawing->tokens += totals[topic];
        drawing->topics_with_tokens += totals[topic] > 0;
    }
    uint32_t count = Min(drawing->topics_with_tokens, MAX_DRAWN_TOPICS);
    PlacedNumber *largest = palloc(count * sizeof *largest);
    find_largest(sizes, 1, topics, largest, count);
    TopicList list = {palloc(count * sizeof *list.topics), count};
    drawing->topics = palloc(count * sizeof *drawing->topics);
    drawing->count = (int)count;
    for (uint32_t place = 0; place < count; place++) {
        list.topics[place] = largest[place].place;
        drawing->topics[place] =
            (DrawnTopic){.number = largest[place].place + 1,
                         .share = largest[place].number / (double)drawing->tokens};
    }
    return list;
}

static void choose_words(const Drawing *drawing, uint32_t wanted)
{
    const TopicModel *model = drawing->model;
    TopWords top;
    relevant_words_of_topics(model, relevance_weights(model, RELEVANCE, &backend_arena), 0,
                             model->topic_count, wanted, &backend_arena, &top);
    for (DrawnTopic *topic = drawing->topics; topic < drawing->topics + drawing->count; topic++) {
        size_t first = (size_t)(topic->number - 1) * top.per_topic;
        topic->words = top.words + first;
        topic->counts = top.counts + first;
        while (topic->word_count < (int)top.per_topic && topic->counts[topic->word_count] > 0)
            topic->word_count++;
    }
}

static void choose_neighbours(Drawing *drawing, TopicList list)
{
    const double *similarities = topic_similarities(drawing->model, list);
    int most = Min(NEIGHBOURS, drawing->count);
    drawing->order = order_by_similarity(similarities, list.count);
    for (int row = 0; row < drawing->count; row++) {
        size_t place = drawing->order[row];
        DrawnTopic *topic = &drawing->topics[place];
        topic->row = row;
        find_largest(similarities + place * list.count, 1, list.count, topic->neighbours, most);
        while (topic->neighbour_count < most &&
               topic->neighbours[topic->neighbour_count].number >= LEAST_SIMILARITY)
            topic->neighbour_count++;
    }
}

static const char *word_of(const Drawing *drawing, const DrawnTopic *topic, int rank)
{
    return drawing->model->words.items[topic->words[rank]];
}

static void lay_out(Drawing *drawing)
{
    int most_words = 1;
    drawing->word_width = drawing->name_width = MIN_WORD_WIDTH;
    for (DrawnTopic *topic = drawing->topics; topic < drawing->topics + drawing->count; topic++) {
        allow_cancel();
        most_words = Max(most_words, topic->word_count);
        for (int rank = 0; rank < topic->word_count; rank++) {
            int width = svg_word_width(word_of(drawing, topic, rank));
            width = Min(width, MAX_WORD_WIDTH);
            drawing->word_width = Max(drawing->word_width, width);
            if (rank == 0)
                drawing->name_width = Max(drawing->name_width, width);
        }
    }
    int lines = (int)divide_up(most_words, WORDS_PER_LINE);
    drawing->row_height = Max(lines * LINE_HEIGHT, NEIGHBOURS * NEIGHBOUR_HEIGHT) + 2 * ROW_PADDING;
    drawing->neighbours_x = WORDS_X + Min(most_words, WORDS_PER_LINE) * (drawing->word_width + GAP);
    drawing->panel_width =
        drawing->neighbours_x + SIMILARITY_WIDTH + NUMBER_WIDTH + drawing->name_width + 2 * GAP;
    drawing->panels = drawing->count / (MAX_PANEL_HEIGHT / drawing->row_height) + 1;
    drawing->panel_rows = (int)divide_up(drawing->count, drawing->panels);
}

/* The top left corner of a row. */
static Point row_corner(const Drawing *drawing, int row)
{
    return (Point){MARGIN + row / drawing->panel_rows * drawing->panel_width,
                   HEADING_HEIGHT + row % drawing->panel_rows * drawing->row_height};
}

static Point node_of(const Drawing *drawing, int row)
{
    Point corner = row_corner(drawing, row);
    return (Point){corner.x + NODE_X, corner.y + drawing->row_height / 2};
}

/* For the picture's own text, which needs no escaping. */
static void add_label(StringInfo svg, Point at, const char *attributes, const char *text)
{
    appendStringInfo(svg, "<text x=\"%d\" y=\"%d\" %s>%s</text>", at.x, at.y, attributes, text);
}

static void add_box(StringInfo svg, Point at, int width, int height, const char *attributes)
{
    appendStringInfo(svg, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" %s/>", at.x, at.y,
                     width, height, attributes);
}

/* Even the least part is a pixel long. */
static int bar_length(double part, int whole_length)
{
    return (int)ceil(part * whole_length);
}

static const char *with_commas(uint32_t number)
{
    return number < 1000 ? psprintf("%u", number)
                         : psprintf("%s,%03u", with_commas(number / 1000), number % 1000);
}

static const char *counted(uint32_t count, const char *noun)
{
    return psprintf("%s %s%s", with_commas(count), noun, count == 1 ? "" : "s");
}

static const char *title_of(const Drawing *drawing)
{
    const TopicModel *model = drawing->model;
    StringInfo title = makeStringInfo();
    if (drawing->topics_with_tokens > MAX_DRAWN_TOPICS)
        appendStringInfo(title, "The largest %s of ", with_commas(MAX_DRAWN_TOPICS));
    appendStringInfo(title, "%s in %s", counted(model->topic_count, "topic"),
                     counted(model->documents, "document"));
    uint32_t empty = model->topic_count - drawing->topics_with_tokens;
    if (empty > 0)
        appendStringInfo(title, "; %s %s empty", with_commas(empty), empty == 1 ? "is" : "are");
    return title->data;
}

static void add_heading(const Drawing *drawing, const char *title)
{
    StringInfo svg = drawing->svg;
    add_label(svg, (Point){MARGIN, 30}, "font-size=\"16\" font-weight=\"bold\"", title);
    add_label(svg, (Point){MARGIN, 50}, FAINT " font-size=\"12\"",
              "Size is the share of all tokens. A word's bar is its probability. "
              "An arc joins a topic to its most similar one.");
    const char *style = FAINT " font-size=\"11\" font-weight=\"bold\"";
    for (int row = 0; row < drawing->count; row += drawing->panel_rows) {
        int x = row_corner(drawing, row).x;
        int y = HEADING_HEIGHT - 8;
        add_label(svg, (Point){x + NUMBER_X, y}, style, "Topic");
        add_label(svg, (Point){x + SHARE_X, y}, style, "Size");
        add_label(svg, (Point){x + WORDS_X, y}, style, "Words");
        add_label(svg, (Point){x + drawing->neighbours_x + GAP, y}, style, "Most similar topics");
    }
    appendStringInfoChar(svg, '\n');
}

/* Half an ellipse, which bulges more the longer it is, so that arcs lie one inside another. */
static void add_arc(const Drawing *drawing, int upper_row, int lower_row, double similarity)
{
    Point from = node_of(drawing, upper_row);
    Point to = node_of(drawing, lower_row);
    int rows = lower_row - upper_row;
    if (from.x != to.x || rows > LONGEST_ARC)
        return;
    int bulge = bar_length(sqrt((double)rows / LONGEST_ARC), NODE_X - GAP / 2);
    appendStringInfo(drawing->svg,
                     "<path d=\"M%d %dA%d %.1f 0 0 0 %d %d\" stroke-width=\"%.1f\""
                     " stroke-opacity=\"%.2f\"/>\n",
                     from.x, from.y, bulge, (to.y - from.y) / 2.0, to.x, to.y, 0.8 + 5 * similarity,
                     0.5 + 0.5 * similarity);
}

/* Only the nearest neighbour gets an arc, since more make a tangle. */
static void add_arcs(const Drawing *drawing)
{
    appendStringInfoString(drawing->svg, "<g fill=\"none\" stroke=\"" ORANGE "\">\n");
    for (uint32_t place = 0; place < (uint32_t)drawing->count; place++) {
        const DrawnTopic *topic = &drawing->topics[place];
        if (topic->neighbour_count == 0)
            continue;
        const DrawnTopic *other = &drawing->topics[topic->neighbours[0].place];
        bool is_mutual = other->neighbours[0].place == place;
        if (topic->row < other->row || !is_mutual)
            add_arc(drawing, Min(topic->row, other->row), Max(topic->row, other->row),
                    topic->neighbours[0].number);
    }
    appendStringInfoString(drawing->svg, "</g>\n");
}

static void add_share(const Drawing *drawing, const DrawnTopic *topic, Point at)
{
    double percent = 100 * topic->share;
    const char *label =
        percent < 0.01 ? "&lt;0.01%" : psprintf("%.*f%%", percent < 1 ? 2 : 1, percent);
    add_label(drawing->svg, (Point){at.x, at.y - 3}, "class=\"size\"", label);
    add_box(drawing->svg, (Point){at.x, at.y + 3},
            bar_length(topic->share / drawing->topics[0].share, SHARE_WIDTH), 10,
            "fill=\"" BLUE "\"");
}

static void add_words(const Drawing *drawing, const DrawnTopic *topic, Point at)
{
    uint32_t greatest = 1;
    for (int rank = 0; rank < topic->word_count; rank++)
        greatest = Max(greatest, topic->counts[rank]);
    int top = at.y - (int)divide_up(topic->word_count, WORDS_PER_LINE) * LINE_HEIGHT / 2;
    appendStringInfoString(drawing->svg, "<g class=\"words\">");
    for (int rank = 0; rank < topic->word_count; rank++) {
        Point cell = {at.x + rank % WORDS_PER_LINE * (drawing->word_width + GAP),
                      top + rank / WORDS_PER_LINE * LINE_HEIGHT};
        add_box(drawing->svg, (Point){cell.x - 3, cell.y + 2},
                bar_length((double)topic->counts[rank] / greatest, drawing->word_width + 6),
                LINE_HEIGHT - 4, "fill=\"" BLUE "\" fill-opacity=\".22\"");
        svg_add_word(drawing->svg, word_of(drawing, topic, rank), cell.x, cell.y + 16,
                     drawing->word_width);
    }
    appendStringInfoString(drawing->svg, "</g>");
}

static void add_neighbours(const Drawing *drawing, const DrawnTopic *topic, Point at)
{
    StringInfo svg = drawing->svg;
    at.y += WORD_FONT_SIZE - topic->neighbour_count * NEIGHBOUR_HEIGHT / 2;
    for (int i = 0; i < topic->neighbour_count; i++, at.y += NEIGHBOUR_HEIGHT) {
        const DrawnTopic *other = &drawing->topics[topic->neighbours[i].place];
        int number_end = at.x + SIMILARITY_WIDTH + NUMBER_WIDTH - GAP / 2;
        appendStringInfoString(svg, "<g class=\"neighbour\">");
        add_label(svg, at, FAINT " font-size=\"11\"",
                  psprintf("%.2f", topic->neighbours[i].number));
        add_label(svg, (Point){number_end, at.y},
                  "font-size=\"11\" font-weight=\"bold\" text-anchor=\"end\"",
                  psprintf("%u", other->number));
        svg_add_word(svg, word_of(drawing, other, 0), number_end + GAP / 2, at.y,
                     drawing->name_width);
        appendStringInfoString(svg, "</g>");
    }
}

static void add_topic(const Drawing *drawing, const DrawnTopic *topic)
{
    StringInfo svg = drawing->svg;
    Point corner = row_corner(drawing, topic->row);
    Point node = node_of(drawing, topic->row);
    appendStringInfoString(svg, "<g class=\"topic\">");
    if (topic->row % drawing->panel_rows % 2 == 0)
        add_box(svg, (Point){node.x, corner.y}, drawing->panel_width - NODE_X, drawing->row_height,
                STRIPE);
    appendStringInfo(svg, "<circle cx=\"%d\" cy=\"%d\" r=\"4\" fill=\"" ORANGE "\"/>", node.x,
                     node.y);
    add_label(svg, (Point){corner.x + NUMBER_X, node.y + 5}, "font-weight=\"bold\"",
              psprintf("%u", topic->number));
    add_share(drawing, topic, (Point){corner.x + SHARE_X, node.y});
    add_words(drawing, topic, (Point){corner.x + WORDS_X, node.y});
    add_neighbours(drawing, topic, (Point){corner.x + drawing->neighbours_x + GAP, node.y});
    appendStringInfoString(svg, "</g>\n");
}

static void add_picture(const Drawing *drawing)
{
    StringInfo svg = drawing->svg;
    const char *title = title_of(drawing);
    int width = Max(drawing->panels * drawing->panel_width + 2 * MARGIN, MIN_WIDTH);
    int height = HEADING_HEIGHT + drawing->panel_rows * drawing->row_height + MARGIN;
    appendStringInfo(svg,
                     "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"irregpu-topics\""
                     " width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\" direction=\"ltr\""
                     " font-family=\"" WORD_FONT_FAMILY "\" font-size=\"%d\">\n"
                     "<title>%s</title>\n%s",
                     width, height, width, height, WORD_FONT_SIZE, title, dark_style);
    add_box(svg, (Point){0, 0}, width, height, PAPER);
    appendStringInfoString(svg, "<g " INK ">\n");
    add_heading(drawing, title);
    add_arcs(drawing);
    for (int row = 0; row < drawing->count; row++) {
        allow_cancel();
        add_topic(drawing, &drawing->topics[drawing->order[row]]);
    }
    appendStringInfoString(svg, "</g></svg>");
}

SQL_FUNCTION(gpu_lda_draw)
{
    Call call = call_of(fcinfo);
    uint32_t words = argument_count(&call, "words", MAX_DRAWN_WORDS);
    if (argument(&call, "model").isnull)
        PG_RETURN_NULL();
    TopicModel model = topic_model_of(argument(&call, "model").value);
    Drawing drawing = {.model = &model, .svg = makeStringInfo()};
    TopicList list = choose_topics(&drawing);
    choose_words(&drawing, words);
    choose_neighbours(&drawing, list);
    lay_out(&drawing);
    add_picture(&drawing);
    PG_RETURN_TEXT_P(bytea_of_bytes(bytes_of_buffer(drawing.svg)));
}
