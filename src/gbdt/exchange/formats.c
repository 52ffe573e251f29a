/*
 * Tells a file's format by its content, and hands it to that format's importer. A file of another
 * kind that people are likely to try is refused by name.
 *
 * No file is trusted. All memory is the arena's, so an error at any depth simply jumps out
 * (attempt.h). The result is checked with model_fault, like any model that is read from bytes.
 */
#include "gbdt/exchange/lightgbm.h"
#include "gbdt/exchange/ubjson.h"
#include "gbdt/exchange/xgboost_import.h"
#include "gbdt/model/format.h"

#define SAVE_AS_JSON "Pass the text of a file written by XGBoost's save_model(\"model.json\")."
#define SAVE_MODEL "Pass the bytes of a file written by save_model, in XGBoost or LightGBM."
#define RESAVE "Load it where it was made, and save the booster with save_model."
#define UNPACK                                                                                     \
    "Unpack it first. If that gives a pickle, load it and save the booster with save_model."
#define TREES_ONLY "Only XGBoost's and LightGBM's own files can be."

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define SPACES " \t\r\n"
#define SHOWN_BYTES 24

typedef struct File {
    Import import;
    const char *bytes;
    size_t length;
} File;

typedef struct ForeignFormat {
    const char *start;
    const char *name;
    const char *hint;
} ForeignFormat;

static const ForeignFormat foreign_formats[] = {
    {"\x80", "a Python pickle", RESAVE},
    {"X\n", "a serialized R object", RESAVE},
    {"RDX", "a serialized R object", RESAVE},
    {"\x1f\x8b", "a gzip file", UNPACK},
    {"x\x01", "a zlib file", UNPACK},
    {"x\x5e", "a zlib file", UNPACK},
    {"x\x9c", "a zlib file", UNPACK},
    {"x\xda", "a zlib file", UNPACK},
    {"BZh", "a bzip2 file", UNPACK},
    {"\xfd"
     "7zXZ",
     "an xz file", UNPACK},
    {"\x28\xb5\x2f\xfd", "a Zstandard file", UNPACK},
    {"\x04\x22\x4d\x18", "an LZ4 file", UNPACK},
    {"PK\x03\x04", "a zip archive", UNPACK},
    {"\xff\xfe", "text in UTF-16", "Save it as UTF-8."},
    {"\xfe\xff", "text in UTF-16", "Save it as UTF-8."},
    {"CBM1", "a CatBoost model", TREES_ONLY},
    {"\x08", "an ONNX model", TREES_ONLY},
    {"<", "XML, such as PMML,", TREES_ONLY},
    {"binf", "XGBoost's binary format", SAVE_AS_JSON},
    {"gbdt:", "the text of a gbdt_model", "Cast that text to gbdt_model."},
    {"version https://git-lfs", "a Git LFS pointer", "Fetch the file itself with git lfs pull."},
};

static bool begins(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static const char *after_byte_order_mark(const char *text)
{
    return text + (begins(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
}

static void refuse_foreign_format(Import *import, const char *text)
{
    for (size_t i = 0; i < COUNT_OF(foreign_formats); i++)
        if (begins(text, foreign_formats[i].start))
            UNSUPPORTED(import, foreign_formats[i].hint, "%s cannot be imported",
                        foreign_formats[i].name);
    if (begins(text, "booster[") || begins(text, "0:") ||
        begins(text + strspn(text, "[{" SPACES), "\"nodeid\""))
        UNSUPPORTED(import, SAVE_AS_JSON,
                    "a tree dump cannot be imported, as it lacks the objective and the base score");
}

static void read_json(Import *import, const char *json, bool is_translated)
{
    JsonText text = {&import->attempt, json, import->subject, import->hint, is_translated};
    Json learner, version, dumped_trees, catboost_features;
    JSON_FIND(json_parse(&text), {"learner", &learner}, {"version", &version},
              {"tree_info", &dumped_trees}, {"features_info", &catboost_features});
    if (!learner.is_there && dumped_trees.is_there)
        UNSUPPORTED(import, "Pass the file that LightGBM's save_model writes to gpu_gbdt_import.",
                    "the JSON of LightGBM's dump_model cannot be imported");
    if (!learner.is_there && catboost_features.is_there)
        UNSUPPORTED(import, TREES_ONLY, "a CatBoost model cannot be imported");
    xgboost_read(import, learner, version);
}

static void check_model(Import *import)
{
    import_check_column_names(import);
    const char *fault = model_fault(import->model, import->attempt.arena);
    if (fault)
        import_refuse(import, "%s", fault);
}

static bool is_lightgbm(const char *text)
{
    return begins(text, "tree") && strspn(text + strlen("tree"), SPACES) > 0;
}

/* A key begins with the type of its length, where JSON has a quote. */
static bool is_ubjson(const char *text)
{
    return text[0] == '{' && text[1] && strchr("iUIlL$#", text[1]);
}

/* Binary files cannot be text, so they come in one of bytea's spellings. */
static void read_text(void *context)
{
    File *file = context;
    Import *import = &file->import;
    const char *text = after_byte_order_mark(file->bytes);
    if (begins(text, "{L") || begins(text, "\\x7b4c"))
        UNSUPPORTED(import, "Pass it to gpu_gbdt_import, as a bytea.",
                    "XGBoost's UBJSON format cannot be imported from text");
    if (is_lightgbm(text))
        UNSUPPORTED(import, "Use gpu_gbdt_import(convert_to(file, 'UTF8')).",
                    "model_json holds a LightGBM model");
    if (begins(text, "\\x7b"))
        GIVE_UP(&import->attempt, SQLSTATE_INVALID_TEXT, "Use convert_from(bytes, 'UTF8').",
                "model_json holds the hexadecimal spelling of a bytea");
    if (begins(text, "\\"))
        UNSUPPORTED(import, SAVE_AS_JSON, "XGBoost's binary format cannot be imported");
    refuse_foreign_format(import, text);
    read_json(import, text, false);
    check_model(import);
}

/* XGBoost's old binary format may have no mark, but names its booster after 136 bytes of numbers.
 */
static bool is_old_binary(const char *bytes, size_t length)
{
    const size_t numbers = 136;
    const size_t names = 64;
    if (length < numbers + names || !memchr(bytes, 0, numbers))
        return false;
    return memmem(bytes + numbers, names, "gbtree", strlen("gbtree")) ||
           memmem(bytes + numbers, names, "dart", strlen("dart"));
}

static void __attribute__((noreturn)) refuse_unknown_format(Import *import, const char *text)
{
    Error error =
        error_make(SQLSTATE_INVALID_VALUE, "the file is not a model of XGBoost or LightGBM");
    int shown = 0;
    while (shown < SHOWN_BYTES && text[shown] >= ' ' && text[shown] <= '~')
        shown++;
    if (shown > 0)
        error_detail(&error, "It begins with \"%.*s\".", shown, text);
    attempt_give_up(&import->attempt, error,
                    SAVE_MODEL " For a file on the server, use pg_read_binary_file(path).");
}

static void read_bytes(void *context)
{
    File *file = context;
    Import *import = &file->import;
    char *bytes = attempt_allocate(&import->attempt, file->length + 1);
    cancellable_copy(bytes, file->bytes, file->length);
    size_t skipped = after_byte_order_mark(bytes) - bytes;
    char *text = bytes + skipped + strspn(bytes + skipped, SPACES);
    bool has_zero = strlen(bytes) < file->length;
    if (file->length == 0)
        GIVE_UP(&import->attempt, SQLSTATE_INVALID_VALUE, SAVE_MODEL, "the file is empty");
    if (is_old_binary(bytes, file->length) && !is_ubjson(bytes) && !begins(bytes, "\x80"))
        UNSUPPORTED(import, SAVE_AS_JSON, "XGBoost's binary format cannot be imported");
    refuse_foreign_format(import, text);
    if (is_ubjson(bytes)) {
        read_json(import, ubjson_as_json(import, bytes, file->length), true);
    } else if (!has_zero && is_lightgbm(text)) {
        lightgbm_read(import, bytes + skipped);
    } else if (!has_zero && *text == '{') {
        read_json(import, bytes + skipped, false);
    } else {
        refuse_unknown_format(import, text);
    }
    check_model(import);
}

static bool run_import(File *file, void (*read)(void *file), const Arena *arena, Model *model,
                       Diagnostics *diagnostics)
{
    *model = (Model){.options = "", .label = "", .weight = "", .group = ""};
    *diagnostics = (Diagnostics){0};
    Import *import = &file->import;
    import->attempt = (Attempt){.arena = arena, .error = &diagnostics->error};
    import->subject = "XGBoost model";
    import->model = model;
    import->diagnostics = diagnostics;
    return attempt_run(&import->attempt, read, file);
}

bool xgboost_import(const char *json, const ChosenColumns *columns, const Arena *arena,
                    Model *model, Diagnostics *diagnostics)
{
    File file = {{.hint = SAVE_AS_JSON, .columns = columns}, json, strlen(json)};
    return run_import(&file, read_text, arena, model, diagnostics);
}

bool model_import(const char *bytes, size_t length, Names features, const Arena *arena,
                  Model *model, Diagnostics *diagnostics)
{
    ChosenColumns columns = {.features = features};
    File file = {{.hint = SAVE_MODEL, .columns = &columns}, bytes, length};
    return run_import(&file, read_bytes, arena, model, diagnostics);
}
