/*
 * Changes calls and the conversations that carry them. The engine must answer or refuse, stop when
 * its client hangs up, and keep no memory. Usage: message_fuzz [--brief | TRIALS [FIRST_TRIAL]].
 */
#include "engine/memory/resident.h"
#include "engine/server/registry.h"
#include "engine/server/server_settings.h"
#include "message_client.h"

#define MEMORY_LIMIT ((size_t)96 << 20)
#define PATIENCE_MS 150
#define USUAL_TRIALS_PER_CONVERSATION 30 /* which costs as much as many of the other fuzzers' */

/* These are the administrator's, and other values would let a trial take the machine. */
static const Settings settings = {.threads = 2, .host_memory_limit = MEMORY_LIMIT};

static Step *add_step(Script *script, MessageType type, const Store *payload)
{
    Step *step = &script->steps[script->count++];
    *step = (Step){message_make(type), .length = sizeof(Message)};
    if (payload)
        step->payload = (Bytes){(char *)payload->bytes, payload->length};
    return step;
}

/*
 * A key stands for its input, so it is a hash of all of the call. Calls with one order are of one
 * lineage, and seem to differ only in the second of their two parts.
 */
static void add_find(Script *script)
{
    Hasher hasher = hasher_start((Digest){0});
    hasher_add_bytes(&hasher, &script->call->order, sizeof script->call->order);
    Digest lineage = hasher_finish(hasher);
    hasher_add_bytes(&hasher, script->call, sizeof *script->call);
    Digest exact = hasher_finish(hasher);
    script->parts[0] = (PartKey){0, lineage};
    script->parts[1] = (PartKey){1, exact};
    NotesKey notes = {lineage, lineage, .bytes = sizeof script->parts};
    add_step(script, MESSAGE_RECALL, NULL)->message.notes = notes;
    Step *find = add_step(script, MESSAGE_FIND, NULL);
    find->payload = (Bytes){(char *)script->parts, sizeof script->parts};
    find->message.key = (ResidentKey){exact,
                                      lineage,
                                      .input = script->call->kept_input,
                                      .versions = 1,
                                      COUNT_OF(script->parts),
                                      .can_send_parts = true};
    add_step(script, MESSAGE_REMEMBER, NULL)->message.notes = notes;
}

static void add_chunk(Script *script, uint32_t input, uint32_t first_row, uint32_t end,
                      uint64_t position)
{
    const Call *call = script->call;
    if (first_row == end)
        return;
    if (call->order.inputs[input].shape.counts[CELL_BLOB] > 0 && first_row > 0) {
        Step *ahead = add_step(script, MESSAGE_OVERFLOW, &call->heap);
        uint32_t bytes = round_up(call->heap.length, sizeof(Value));
        ahead->payload.length = bytes;
        ahead->message.overflow = (OverflowNote){input, 0, bytes, bytes, position};
    }
    Step *step = add_step(script, MESSAGE_CHUNK, NULL);
    step->first_row = first_row;
    step->by_worker = first_row == 0;
    step->message.chunk =
        (ChunkNote){input,           first_row > 0,
                    end - first_row, call->heap.length,
                    position,        memchr(call->nulls, true, sizeof call->nulls) != NULL};
}

static void write_script(const Call *call, Script *script)
{
    script->call = call;
    script->count = 0;
    JobOrder *order = &add_step(script, MESSAGE_OPEN_JOB, NULL)->message.order;
    *order = call->order;
    order->settings = settings;
    for (int i = 0; i < MAX_INPUTS; i++) {
        const Store *value = &call->values[i];
        if (i == call->kept_input && i > 0)
            add_find(script);
        if (order->inputs[i].kind == VALUE_INPUT)
            order->inputs[i] = order_of_value(value->bytes, value->length);
        if (value->length > SHORT_VALUE_BYTES)
            add_step(script, MESSAGE_PIECE, value)->message.piece = (PieceNote){i, value->length};
    }
    if (call->kept_input == 0)
        add_find(script);
    if (call->is_streamed)
        add_step(script, MESSAGE_START, NULL);
    uint32_t second_input =
        order->inputs[GBDT_VALIDATION].kind == ROW_INPUT ? GBDT_VALIDATION : GRAPH_LINES;
    uint32_t first_rows = call->rows - LESSER(call->validation_rows, call->rows);
    add_chunk(script, 0, first_rows / 2, first_rows, (uint64_t)1 << 32);
    add_chunk(script, 0, 0, first_rows / 2, 0);
    uint32_t second_rows =
        order->inputs[second_input].kind == ROW_INPUT ? call->rows - first_rows : 0;
    add_chunk(script, second_input, first_rows, first_rows + second_rows, 0);
    /* Restrictions, where a call has them, are made of the same rows as its lines. */
    uint32_t more_rows =
        order->inputs[GRAPH_RESTRICTIONS].kind == ROW_INPUT ? call->rows - first_rows : 0;
    add_chunk(script, GRAPH_RESTRICTIONS, first_rows, first_rows + more_rows, 0);
    add_step(script, MESSAGE_RUN, NULL)->message.rows_sent = first_rows + second_rows + more_rows;
    add_step(script, MESSAGE_FETCH, NULL)->message.fetch = (Fetch){1, 0};
    add_step(script, MESSAGE_FETCH, NULL)->message.fetch = (Fetch){0, CALL_ROWS};
}

/* Has the order bring the key that the script would ask for. False if it asks for none. */
static bool send_key_ahead(Script *script)
{
    JobOrder *order = &script->steps[0].message.order;
    for (const Step *step = script->steps; step < script->steps + script->count; step++)
        if (step->message.type == MESSAGE_FIND) {
            order->keys_ahead[step->message.key.input % MAX_INPUTS] = step->message.key;
            order->has_key_ahead = true;
        }
    return order->has_key_ahead;
}

static Outcome make_call(const Call *call)
{
    static Script script;
    write_script(call, &script);
    return play(&script);
}

static Store bytes_from(const Call *call)
{
    Outcome outcome = make_call(call);
    Store bytes = {0};
    const Value *cells = (const Value *)outcome.first_column.bytes;
    store(&bytes, cells + 1, cells->integer);
    return bytes;
}

static Value odd_cell(Dice *dice)
{
    static const double reals[] = {NAN,  INFINITY, -INFINITY, -0.0,  5e-324,  1e-300,
                                   1e-9, 0.5,      1,         -1,    2,       20,
                                   360,  1e9,      1e30,      1e200, DBL_MAX, -DBL_MAX};
    static const int64_t integers[] = {0, 1, -1, 7, INT32_MAX, UINT32_MAX, INT64_MAX, INT64_MIN};
    return roll(dice, 4) ? (Value){.real = PICK(dice, reals)}
                         : (Value){.integer = PICK(dice, integers)};
}

/* In place, and aligned as a field of that size would be. */
static void change_field(Dice *dice, void *fields, size_t size)
{
    static const uint32_t words[] = {0,   1,   2,    3,     4,     5,         8,
                                     255, 256, 4097, 16384, 65536, INT32_MAX, UINT32_MAX};
    Value cell = odd_cell(dice);
    uint32_t word = PICK(dice, words);
    size_t width = PICK(dice, ((size_t[]){1, sizeof word, sizeof word, sizeof cell, sizeof cell}));
    if (width == 1 && roll(dice, 2))
        word = roll(dice, 256);
    if (size >= width)
        memcpy((char *)fields + roll(dice, size / width) * width,
               width == sizeof cell ? (void *)&cell : &word, width);
}

static void change_store(Trial *trial, Store *bytes, bool keeps_length)
{
    if (keeps_length || roll(&trial->dice, 2)) {
        change_field(&trial->dice, bytes->bytes, bytes->length);
        return;
    }
    Bytes changed = mutated(trial, (Bytes){bytes->bytes, bytes->length});
    bytes->length = 0;
    store(bytes, changed.start, changed.length);
}

static void change_shape(Dice *dice, RowShape *shape)
{
    RowShape changed = {0};
    int columns = shape->columns + PICK(dice, ((int[]){-1, 0, 0, 1}));
    int odd_one = (int)roll(dice, CALL_COLUMNS);
    for (int column = 0; column < LESSER(columns, CALL_COLUMNS); column++)
        shape_add(&changed, column == odd_one ? roll(dice, CELL_KINDS) : shape->kinds[column]);
    *shape = changed;
}

/* Another call's values are likelier than odd ones to be accepted. */
static void change_parameters(Dice *dice, JobOrder *order)
{
    size_t used = MAX_PARAMETER_BYTES;
    while (used > sizeof(Value) && !order->parameters[used - sizeof(Value)])
        used--;
    const JobOrder *other = &calls[roll(dice, call_count)].order;
    size_t at = roll(dice, used / sizeof(uint32_t)) * sizeof(uint32_t);
    if (other->algorithm == order->algorithm)
        memcpy(order->parameters + at, other->parameters + at, LESSER(16, used - at));
    else
        change_field(dice, order->parameters, used);
}

static void change_cells(Dice *dice, Call *call)
{
    uint32_t column = roll(dice, GREATER(call->order.inputs[0].shape.columns, 1));
    uint32_t first = roll(dice, 4) ? roll(dice, call->rows + 1) : 0;
    uint32_t end = first ? LESSER(first + 1 + roll(dice, 2), CALL_ROWS) : CALL_ROWS;
    Value cell = roll(dice, 4) ? odd_cell(dice) : call->cells[column][0];
    int how = (int)roll(dice, 4);
    for (uint32_t row = first; row < end; row++)
        if (how == 0)
            call->nulls[column][row] = true;
        else if (how == 1)
            call->cells[column][row].real *= cell.real;
        else
            call->cells[column][row] = cell;
}

static Store *some_value(Dice *dice, Call *call)
{
    uint32_t first = roll(dice, MAX_INPUTS);
    for (uint32_t i = first; i < first + MAX_INPUTS; i++)
        if (call->order.inputs[i % MAX_INPUTS].kind == VALUE_INPUT)
            return &call->values[i % MAX_INPUTS];
    return &call->heap;
}

static void change_call(Trial *trial, Call *call)
{
    Dice *dice = &trial->dice;
    uint32_t what = roll(dice, 20);
    if (what < 7)
        change_parameters(dice, &call->order);
    else if (what < 11)
        change_cells(dice, call);
    else if (what < 16)
        change_store(trial, some_value(dice, call), false);
    else if (what == 16)
        change_store(trial, &call->heap, roll(dice, 2));
    else if (what == 17)
        call->rows = roll(dice, LESSER(call->rows, 5) + 1);
    else if (what == 18)
        change_shape(
            dice,
            roll(dice, 4)
                ? &call->order.inputs[call->validation_rows && roll(dice, 2) ? GBDT_VALIDATION : 0]
                       .shape
                : &call->order.output);
    else
        call->order.algorithm = roll(dice, ALGORITHM_COUNT + 1);
}

static void change_message(Dice *dice, Message *message)
{
    JobOrder *order = &message->order;
    if (message->type == MESSAGE_FIND && roll(dice, 2))
        message->key.versions = roll(dice, 3);
    else if (message->type == MESSAGE_FIND && roll(dice, 2))
        change_field(dice, &message->key.part_count, 2 * sizeof(uint32_t));
    else if (message->type == MESSAGE_FIND)
        message->key.input = roll(dice, MAX_INPUTS + 1);
    else if (message->type == MESSAGE_RECALL || message->type == MESSAGE_REMEMBER)
        change_field(dice, &message->notes, sizeof message->notes);
    else if (message->type != MESSAGE_OPEN_JOB)
        change_field(dice, &message->overflow, sizeof message->overflow);
    else if (roll(dice, 3) == 0)
        change_field(dice, &order->algorithm,
                     offsetof(JobOrder, inputs) - offsetof(JobOrder, algorithm));
    else
        change_field(dice, &order->inputs[roll(dice, MAX_INPUTS)],
                     offsetof(InputOrder, shape.kinds[CALL_COLUMNS]));
}

static void change_script(Dice *dice, Script *script)
{
    Step *step = &script->steps[roll(dice, script->count)];
    Step *later = &script->steps[1 + roll(dice, script->count - 1)];
    Step *end = script->steps + script->count;
    Step copy = *step;
    uint32_t what = roll(dice, 12);
    if (what < 4) {
        change_message(dice, &step->message);
    } else if (what < 8) {
        /* A repeat, or a move. */
        memmove(later + 1, later, (char *)end - (char *)later);
        *later = copy;
        step += step >= later;
        if (what < 6 || step == script->steps)
            script->count++;
        else
            memmove(step, step + 1, (char *)end - (char *)step);
    } else if (what == 8 && script->count > 2) {
        memmove(later, later + 1, (char *)end - (char *)(later + 1));
        script->count--;
    } else if (what == 9) {
        step->by_worker ^= true;
    } else if (what == 10 && step->message.type != MESSAGE_FIND) {
        step->message.type = roll(dice, MESSAGE_FAILED + 2);
    } else {
        step->length -= roll(dice, 2) * roll(dice, sizeof(Message));
        step->message.version += roll(dice, 2);
    }
}

static const char *check_memory(void)
{
    size_t count;
    free(resident_list((Provenance){0}, true, &count));
    Device *host = devices_cpu();
    return host->used == buffers_idle_bytes(host) ? NULL : "the engine keeps memory";
}

/* What is kept is asked for again, and should then be found; and again with its key ahead. */
static const char *play_trial(Trial *trial, Script *script)
{
    script->patience_ms = PATIENCE_MS;
    if (script->steps[0].message.type != MESSAGE_JOIN_JOB)
        script->steps[0].message.order.settings = settings;
    Outcome outcome = play(script);
    trial->accepted = outcome.has_result;
    if (!outcome.fault && script->call->kept_input != NO_COLUMN)
        outcome = play(script);
    if (!outcome.fault && script->steps[0].message.type == MESSAGE_OPEN_JOB &&
        send_key_ahead(script))
        outcome = play(script);
    return outcome.fault ? outcome.fault : check_memory();
}

static const char *try_call(Trial *trial)
{
    Call *call = scratch(trial, sizeof *call);
    *call = calls[roll(&trial->dice, call_count)];
    for (uint32_t changes = 1 + roll(&trial->dice, 3); changes--;)
        change_call(trial, call);
    Script *script = scratch(trial, sizeof *script);
    write_script(call, script);
    return play_trial(trial, script);
}

/* A sound graph is resident, and the changed one is derived from it. */
static const char *try_revision(Trial *trial)
{
    Call *call = scratch(trial, sizeof *call);
    do
        *call = calls[roll(&trial->dice, call_count)];
    while (call->kept_input != GRAPH_EDGES);
    make_call(call);
    change_cells(&trial->dice, call);
    if (roll(&trial->dice, 2))
        change_store(trial, &call->heap, true);
    Script *script = scratch(trial, sizeof *script);
    write_script(call, script);
    if (roll(&trial->dice, 2))
        change_script(&trial->dice, script);
    return play_trial(trial, script);
}

/* Each column of each call in turn, including those in which no backend leaves a NULL. */
static const char *try_null_column(Trial *trial)
{
    Call *call = scratch(trial, sizeof *call);
    *call = calls[trial->dice.seed / CALL_COLUMNS];
    int column = (int)(trial->dice.seed % CALL_COLUMNS);
    if (column >= call->order.inputs[0].shape.columns)
        return NULL;
    memset(call->nulls[column], true, CALL_ROWS);
    Script *script = scratch(trial, sizeof *script);
    write_script(call, script);
    return play_trial(trial, script);
}

static const char *try_conversation(Trial *trial)
{
    Script *script = scratch(trial, sizeof *script);
    write_script(&calls[roll(&trial->dice, call_count)], script);
    for (uint32_t changes = 1 + roll(&trial->dice, 3); changes--;)
        change_script(&trial->dice, script);
    return play_trial(trial, script);
}

/* The order is all that is sent. */
static bool runs_at_once(const Call *call, const Store *first_column)
{
    static Script script;
    static Outcome outcome;
    write_script(call, &script);
    send_key_ahead(&script);
    script.count = 1;
    outcome = play(&script);
    return !outcome.fault && outcome.has_result &&
           outcome.first_column.length == first_column->length &&
           memcmp(outcome.first_column.bytes, first_column->bytes, first_column->length) == 0;
}

static const char *check_sound_calls(void)
{
    static Outcome outcome;
    bool is_called[ALGORITHM_COUNT] = {0};
    for (const Call *call = calls; call < calls + call_count; call++) {
        outcome = make_call(call);
        if (outcome.fault || outcome.error.code[0])
            return outcome.fault ? outcome.fault : outcome.error.message;
        if (call->kept_input != NO_COLUMN && !make_call(call).found)
            return "an input is not kept";
        if (call->kept_input == GRAPH_EDGES &&
            call->values[GRAPH_IDS].length <= SHORT_VALUE_BYTES &&
            !runs_at_once(call, &outcome.first_column))
            return "a key that comes ahead gives other rows";
        is_called[call->order.algorithm] |= outcome.first_column.length > 0;
    }
    return memchr(is_called, false, sizeof is_called) ? "one has no call that gives rows"
                                                      : check_memory();
}

int main(int argc, char **argv)
{
    if (!registry_start())
        abort();
    server_settings_take(&settings);
    add_calls();
    report("sound calls", "every algorithm", check_sound_calls());
    run_trials("columns of NULLs", try_null_column, 0, call_count * CALL_COLUMNS);
    Trials trials = trials_asked(argc, argv);
    uint64_t count = divide_up(trials.count, USUAL_TRIALS_PER_CONVERSATION);
    run_trials("changed calls", try_call, trials.first, count);
    run_trials("changed conversations", try_conversation, trials.first, divide_up(count, 2));
    run_trials("revisions", try_revision, trials.first, divide_up(count, 4));
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
