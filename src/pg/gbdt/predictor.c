#include "postgres.h"

#include "access/htup_details.h"
#include "gbdt/model/lists.h"
#include "miscadmin.h"
#include "pg/connection/client.h"
#include "pg/gbdt/fields.h"
#include "pg/gbdt/predictor.h"
#include "pg/gbdt/type.h"
#include "pg/models/model_cache.h"
#include "pg/read/spellings.h"
#include "utils/memutils.h"
#include "utils/typcache.h"

static void build_vectors(Predictor *predictor)
{
    MemoryContext scratch =
        AllocSetContextCreate(CurrentMemoryContext, "irregpu bounds", ALLOCSET_DEFAULT_SIZES);
    Arena passing = arena_in(scratch);
    vector_forest_build(&predictor->forest, &backend_arena, &passing, &predictor->vectors);
    MemoryContextDelete(scratch);
}

/* The current memory context becomes the predictor's. */
static void *unpack(Datum value)
{
    Predictor *predictor = palloc0(sizeof *predictor);
    predictor->context = CurrentMemoryContext;
    Model *model = &predictor->model;
    *model = model_in_server_encoding(value);
    const UsedFeatures *used = &predictor->used;
    model_used_features(model, &backend_arena, &predictor->used);
    forest_build(model, model->trees, model->tree_count, used, &backend_arena, &predictor->forest);
    build_vectors(predictor);
    predictor->first_used = ARENA_ARRAY(&backend_arena, uint32_t, model->field_count + 1);
    predictor->categories = ARENA_ARRAY(&backend_arena, NameIndex, model->field_count);
    for (uint32_t i = 0; i < model->field_count; i++) {
        CHECK_FOR_INTERRUPTS();
        const Field *field = &model->fields[i];
        predictor->first_used[i + 1] =
            first_not_below(used->features, used->count, field->first + field->width);
        if (field_has_names(field->kind))
            name_index_build(&predictor->categories[i], field->categories, &backend_arena);
    }
    predictor->slots = ARENA_ARRAY(&backend_arena, double, forest_slot_count(&predictor->forest));
    predictor->margins = ARENA_ARRAY(&backend_arena, double, model->output_count);
    return predictor;
}

Predictor *predictor_for(FunctionCallInfo fcinfo)
{
    return model_cache_get(fcinfo, unpack);
}

static void list_numbers(const Predictor *predictor, Binding *binding)
{
    binding->numbers = palloc(binding->columns.count * sizeof(NumberColumn));
    binding->number_count = 0;
    binding->has_others = false;
    for (uint32_t number = 0, at = 0; number < predictor->model.field_count; number++, at++) {
        const Column *column = &binding->columns.items[at];
        uint32_t place = predictor->first_used[number];
        if (column->kind == COLUMN_REAL && place < predictor->first_used[number + 1])
            binding->numbers[binding->number_count++] =
                (NumberColumn){column->type, place, 0, column->attribute, (int16)at};
        binding->has_others |= column->kind != COLUMN_REAL;
        at += predictor->model.fields[number].kind == FIELD_SPARSE;
    }
}

static bool find_offsets(Binding *binding)
{
    uint32_t *offsets = palloc(binding->type->natts * sizeof *offsets);
    int fixed = 0;
    for (uint32_t end = 0; fixed < binding->type->natts; fixed++) {
        Form_pg_attribute attribute = TupleDescAttr(binding->type, fixed);
        if (attribute->attlen < 0)
            break;
        offsets[fixed] = att_align_nominal(end, attribute->attalign);
        end = offsets[fixed] + attribute->attlen;
    }
    for (NumberColumn *own = binding->numbers; own < binding->numbers + binding->number_count;
         own++) {
        if (own->attribute > fixed)
            return false;
        own->offset = offsets[own->attribute - 1];
    }
    return true;
}

static Binding *binding_for(Predictor *predictor, Oid type, int32 modifier)
{
    uint64 identifier = assign_record_type_identifier(type, modifier);
    for (Binding *binding = predictor->bindings; binding < predictor->bindings + KEPT_BINDINGS;
         binding++)
        if (binding->type_identifier == identifier)
            return binding;
    Binding *binding = &predictor->bindings[predictor->bindings_made++ % KEPT_BINDINGS];
    binding->type_identifier = 0;
    if (binding->context)
        MemoryContextReset(binding->context);
    else
        binding->context =
            AllocSetContextCreate(predictor->context, "irregpu row type", ALLOCSET_SMALL_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(binding->context);
    binding->type = lookup_rowtype_tupdesc_copy(type, modifier);
    InputTable row = {.source = {.label = "the row", .row_type = binding->type}};
    take_fields(&row, &predictor->model);
    binding->columns = row.columns;
    list_numbers(predictor, binding);
    binding->has_offsets = !binding->has_others && find_offsets(binding);
    binding->values = palloc(binding->type->natts * sizeof(Datum));
    binding->nulls = palloc(binding->type->natts * sizeof(bool));
    binding->type_identifier = identifier;
    MemoryContextSwitchTo(caller);
    return binding;
}

static NumberList *list_in(const Predictor *predictor, const Column *column)
{
    int place = column->attribute - 1;
    return predictor->row->nulls[place] ? NULL
                                        : value_as_list(column, predictor->row->values[place]);
}

static void load_array(Predictor *predictor, uint32_t number, NumberList *list)
{
    const Field *field = &predictor->model.fields[number];
    Error error;
    if (!array_fits(field, list_count(list), &error))
        client_report(ERROR, &error);
    for (uint32_t i = predictor->first_used[number]; i < predictor->first_used[number + 1]; i++) {
        uint32_t element = predictor->used.features[i] - field->first;
        row_set(predictor->slots, i, element < list_count(list) ? list_items(list)[element] : NAN);
    }
}

static void load_sparse(Predictor *predictor, uint32_t number, NumberList *indexes,
                        NumberList *values)
{
    const Field *field = &predictor->model.fields[number];
    size_t count = list_count(values);
    SparseEntry *entries = palloc(Min(count, MAX_SPARSE_ENTRIES) * sizeof *entries);
    Error error;
    if (!sparse_entries(field, indexes, values, entries, &error))
        client_report(ERROR, &error);
    size_t next = 0;
    for (uint32_t i = predictor->first_used[number]; i < predictor->first_used[number + 1]; i++) {
        uint32_t index = predictor->used.features[i] - field->first;
        while (next < count && entries[next].index < index)
            next++;
        bool is_there = next < count && entries[next].index == index;
        row_set(predictor->slots, i, is_there ? entries[next].value : NAN);
    }
}

static double category_in(const Predictor *predictor, uint32_t number, const Column *column)
{
    Datum value = predictor->row->values[column->attribute - 1];
    if (predictor->row->nulls[column->attribute - 1])
        return NAN;
    Text name = value_as_text(column, value);
    int64_t code = name_index_find(&predictor->categories[number], name.bytes, name.length);
    if (code < 0 && column->spellings)
        code = spellings_find(column->spellings, name);
    return code < 0 ? NAN : (double)code;
}

static double number_in(const Binding *row, const NumberColumn *own, Datum datum)
{
    return value_as_number(&row->columns.items[own->column], own->type, datum).real;
}

static void load_numbers(const Binding *row, double *slots)
{
    for (const NumberColumn *own = row->numbers; own < row->numbers + row->number_count; own++) {
        int at = own->attribute - 1;
        row_set(slots, own->place, row->nulls[at] ? NAN : number_in(row, own, row->values[at]));
    }
}

static void load_numbers_in_place(const Binding *row, const char *data, double *slots)
{
    for (const NumberColumn *own = row->numbers; own < row->numbers + row->number_count; own++) {
        const char *stored = data + own->offset;
        Form_pg_attribute attribute = TupleDescAttr(row->type, own->attribute - 1);
        row_set(slots, own->place,
                own->type == FLOAT8OID ? *(const float8 *)stored
                                       : number_in(row, own, fetchatt(attribute, stored)));
    }
}

static void load_others(Predictor *predictor)
{
    const Column *column = predictor->row->columns.items;
    for (uint32_t number = 0; number < predictor->model.field_count; number++, column++) {
        uint32_t place = predictor->first_used[number];
        if (column->kind != COLUMN_LIST) {
            if (column->kind != COLUMN_REAL && place < predictor->first_used[number + 1])
                row_set(predictor->slots, place, category_in(predictor, number, column));
        } else if (predictor->model.fields[number].kind != FIELD_SPARSE) {
            load_array(predictor, number, list_in(predictor, column));
        } else {
            NumberList *indexes = list_in(predictor, column++);
            load_sparse(predictor, number, indexes, list_in(predictor, column));
        }
    }
}

void predictor_deform_row(const Predictor *predictor, HeapTupleHeader row)
{
    HeapTupleData tuple = {.t_len = HeapTupleHeaderGetDatumLength(row), .t_data = row};
    heap_deform_tuple(&tuple, predictor->row->type, predictor->row->values, predictor->row->nulls);
}

void predictor_load_row(Predictor *predictor, HeapTupleHeader row)
{
    const Binding *binding = predictor->row =
        binding_for(predictor, HeapTupleHeaderGetTypeId(row), HeapTupleHeaderGetTypMod(row));
    /* A stored value lacks the columns that were added to its type later. */
    if (binding->has_offsets && !(row->t_infomask & HEAP_HASNULL) &&
        (int)HeapTupleHeaderGetNatts(row) >= binding->type->natts) {
        load_numbers_in_place(binding, (const char *)row + row->t_hoff, predictor->slots);
    } else {
        predictor_deform_row(predictor, row);
        load_numbers(binding, predictor->slots);
        if (binding->has_others)
            load_others(predictor);
    }
    forest_derive(&predictor->forest, predictor->slots);
}

void predictor_load_array(Predictor *predictor, Datum array)
{
    const Model *model = &predictor->model;
    NumberList *list = value_as_list(&(Column){.type = FLOAT8OID}, array);
    const Field *last = &model->fields[model->field_count - 1];
    bool any_length = last->kind == FIELD_SPARSE || last->kind == FIELD_RAGGED_ARRAY;
    if (any_length ? list->count < last->first : list->count != model_feature_count(model))
        ereport(
            ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
            errmsg("the array has %d elements, but the model has %u features", (int)list->count,
                   model_feature_count(model)),
            errhint("gpu_gbdt_features(model) gives their positions. NULL is a missing value."));
    for (uint32_t number = 0; number < model->field_count; number++) {
        const Field *field = &model->fields[number];
        for (uint32_t i = predictor->first_used[number]; i < predictor->first_used[number + 1];
             i++) {
            uint32_t feature = predictor->used.features[i];
            double value = feature < list->count ? list_items(list)[feature] : NAN;
            bool unseen =
                field_has_names(field->kind) && !(value >= 0 && value < field->categories.count);
            row_set(predictor->slots, i, unseen ? NAN : value);
        }
    }
    forest_derive(&predictor->forest, predictor->slots);
}

Margins predictor_margins(Predictor *predictor)
{
    const Model *model = &predictor->model;
    memcpy(predictor->margins, model->base_margins, model->output_count * sizeof(double));
    vector_forest_add_margins(&predictor->vectors, predictor->slots, predictor->margins);
    return (Margins){predictor->margins, 1, model->output_count};
}
