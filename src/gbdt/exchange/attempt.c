#include "gbdt/exchange/attempt.h"

#include <stdarg.h>
#include <stdio.h>

bool attempt_run(Attempt *attempt, void (*work)(void *context), void *context)
{
    if (setjmp(attempt->exit))
        return false;
    work(context);
    return true;
}

void attempt_give_up(Attempt *attempt, Error error, const char *hint)
{
    error_hint(&error, "%s", hint);
    *attempt->error = error;
    longjmp(attempt->exit, 1);
}

static void __attribute__((noreturn)) fail_without_memory(Attempt *attempt)
{
    GIVE_UP(attempt, SQLSTATE_OUT_OF_MEMORY, "Use fewer or shallower trees.",
            "there is no memory for the model");
}

void *attempt_allocate(Attempt *attempt, size_t bytes)
{
    void *memory = attempt->arena->allocate(attempt->arena->context, bytes);
    if (!memory)
        fail_without_memory(attempt);
    return memory;
}

char *attempt_format(Attempt *attempt, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = attempt_allocate(attempt, size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

NameIndex attempt_name_index(Attempt *attempt, Names names)
{
    NameIndex index;
    if (!name_index_build(&index, names, attempt->arena))
        fail_without_memory(attempt);
    return index;
}
