# `make fuzz`: the fuzzers under ASan and UBSan. It sets up no server, and uses no GPU.

TRIALS = 9000
FIRST_TRIAL = 0
FUZZERS = $(addprefix build/fuzz/test/c/,tokenizer $(basename $(notdir $(wildcard test/c/*_fuzz.c))))
FUZZ_OBJECTS = $(patsubst %.c,build/fuzz/%.o,$(sort $(ENGINE_SOURCES) src/engine/device/no_cuda.c))
# Without optimization or inlining, since a short run's time goes mostly to compiling.
FUZZ_FLAGS = -O0 -Dalways_inline=unused -g1 -fsanitize=address,undefined -fno-sanitize-recover=all

build/fuzz/%.o: %.c
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -D_GNU_SOURCE $(EXACT_MATH) -Isrc $(FUZZ_FLAGS) -MMD -MP -c $< -o $@

$(FUZZERS): %: %.o $(FUZZ_OBJECTS)
	$(CC) -pthread $(FUZZ_FLAGS) $^ $(ENGINE_LIBRARIES) -o $@

fuzz: $(FUZZERS)
	set -e; export ASAN_OPTIONS=abort_on_error=1 UBSAN_OPTIONS=abort_on_error=1:print_stacktrace=1; \
	    for fuzzer in $^; do $$fuzzer $(TRIALS) $(FIRST_TRIAL); done

.PHONY: fuzz

-include $(wildcard $(FUZZ_OBJECTS:.o=.d) $(FUZZERS:=.d))
