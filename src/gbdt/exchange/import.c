#include "gbdt/exchange/import.h"

void import_refuse(Import *import, const char *format, ...)
{
    char fault[sizeof((Error){0}.message)];
    FORMAT_INTO(fault, format);
    GIVE_UP(&import->attempt, SQLSTATE_INVALID_VALUE, import->hint, "invalid %s: %s",
            import->subject, fault);
}

void import_outputs(Import *import, uint32_t class_count)
{
    Model *model = import->model;
    bool is_multiclass = link_has_class_outputs(model->objective->link);
    if (!is_multiclass && class_count > 1)
        UNSUPPORTED(import, "Use multi:softprob for several classes.",
                    "a model of %u outputs with the objective \"%s\" cannot be imported",
                    class_count, model->objective->name);
    if (is_multiclass && (class_count < 2 || class_count > MAX_CLASSES))
        UNSUPPORTED(import,
                    attempt_format(&import->attempt, "A model has 2 to %d classes.", MAX_CLASSES),
                    "a model whose num_class is %u cannot be imported", class_count);
    model->output_count = is_multiclass ? class_count : 1;
    model->base_margins = ATTEMPT_ARRAY(&import->attempt, double, model->output_count);
    if (model->objective->task != TASK_CLASSIFICATION)
        return;
    model->classes.count = is_multiclass ? class_count : 2;
    model->classes.items = ATTEMPT_ARRAY(&import->attempt, const char *, model->classes.count);
    for (uint32_t i = 0; i < model->classes.count; i++)
        model->classes.items[i] = attempt_format(&import->attempt, "%u", i);
    model->positive_class = model->classes.count == 2 ? 1 : NO_CLASS;
}

bool names_equal(Names a, Names b)
{
    for (uint32_t i = 0; a.count == b.count && i < a.count; i++) {
        allow_cancel();
        if (strcmp(a.items[i], b.items[i]) != 0)
            return false;
    }
    return a.count == b.count;
}

void import_tree(Import *import, const NodeSource *source, Tree *tree)
{
    const char *fault = lay_out_tree(&import->attempt, source, tree);
    if (fault)
        import_refuse(import, "%s", fault);
}

uint32_t *import_set(Import *import, uint32_t codes)
{
    if (codes > MAX_CATEGORY_CODE + 1)
        UNSUPPORTED(import,
                    attempt_format(&import->attempt, "Codes go up to %d.", MAX_CATEGORY_CODE),
                    "the category code %u is too large to import", codes - 1);
    size_t words = divide_up(codes, 32);
    import->set_bytes += words * sizeof(uint32_t);
    if (import->set_bytes > MAX_CATEGORY_SET_BYTES)
        UNSUPPORTED(import, "Number each feature's categories from 0, without gaps.",
                    "category splits that take more than %s cannot be imported",
                    spell_bytes(MAX_CATEGORY_SET_BYTES).text);
    return ATTEMPT_ARRAY(&import->attempt, uint32_t, words);
}
