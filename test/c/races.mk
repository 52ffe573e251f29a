# `make races`: the C tests that use the engine's threads, under ThreadSanitizer. It sets up no
# server, and uses no GPU.

# The algorithms' tests and the fuzzer of messages take --brief. The models' fuzzers have one thread.
THREADED_SOURCES := $(filter-out %model_fuzz.c,$(shell grep -l -e --brief test/c/*.c)) \
	test/c/corpus.c test/c/sort.c
THREADED_TESTS = $(THREADED_SOURCES:%.c=build/races/%)
RACE_OBJECTS = $(patsubst %.c,build/races/%.o,$(sort $(ENGINE_SOURCES) src/engine/device/no_cuda.c))
# The loader would pick among a function's clones before the sanitizer is ready, and crash.
RACE_FLAGS = -O1 -g1 -fsanitize=thread '-Dtarget_clones(...)=unused'

build/races/%.o: %.c
	@mkdir -p $(@D)
	$(ENGINE_CC) -std=gnu11 -D_GNU_SOURCE $(EXACT_MATH) -Isrc $(RACE_FLAGS) -MMD -MP -c $< -o $@

$(THREADED_TESTS): %: %.o $(RACE_OBJECTS)
	$(ENGINE_CC) -pthread $(RACE_FLAGS) $^ $(ENGINE_LIBRARIES) -o $@

# The sanitizer needs its fixed addresses free, which a kernel that randomizes widely does not
# ensure. Some containers forbid turning that off.
FIXED_ADDRESSES = $(shell setarch -R true 2>/dev/null && echo setarch -R)

RACE_ARGUMENTS = --brief
# It alone drives connections and jobs, and its trials are quick.
build/races/test/c/message_fuzz.run: RACE_ARGUMENTS = $(TRIALS)

# A program that met a race ends with status 66. Of its results, only the failures are shown.
$(THREADED_TESTS:=.run): %.run: %
	$(FIXED_ADDRESSES) $< $(RACE_ARGUMENTS) >$<.log || { grep -v '^ok ' $<.log; exit 1; }

races: $(THREADED_TESTS:=.run)

.PHONY: races $(THREADED_TESTS:=.run)

-include $(wildcard $(RACE_OBJECTS:.o=.d) $(THREADED_TESTS:=.d))
