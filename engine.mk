# irregpu-engine and the C tests: plain C and CUDA, with none of PostgreSQL's headers or flags.

# NVCC= builds without CUDA. CUDA_ARCHS=90 builds for one kind of card, which is much quicker.
# CUDA_ARCHS=all builds for the usual ones even under `make test`, which would pick one.
# sudo has a PATH of its own, so installing keeps to the nvcc of the last build.
ifneq ($(and $(filter install,$(MAKECMDGOALS)),$(wildcard build/nvcc.path)),)
NVCC ?= $(file <build/nvcc.path)
endif
NVCC ?= $(firstword $(shell command -v nvcc) $(wildcard /usr/local/cuda/bin/nvcc))
CUDA_MAJOR := $(if $(NVCC),$(shell $(NVCC) --version | sed -n 's/.*release \([0-9]*\)\..*/\1/p'))
HAVE_CUDA := $(shell [ 0$(CUDA_MAJOR) -ge 12 ] && echo yes)

ENGINE = build/irregpu-engine
# Not the server's compiler, so that one build serves every server.
ENGINE_CC := $(if $(filter command line,$(origin CC)),$(CC),gcc)
# Both devices must round alike. Not trapping changes no value, and lets loops be vectorized.
EXACT_MATH = -ffp-contract=off -fno-trapping-math
ENGINE_CFLAGS = -std=gnu11 -D_GNU_SOURCE -O3 -g -pthread $(EXACT_MATH) -Isrc $(WARNINGS) $(ENGINE_FLAGS)
ENGINE_LIBRARIES = -lpng -ljpeg -ltiff -lwebp -lmetis -lm
ENGINE_SOURCES := $(filter-out src/pg/% src/engine/server/main.c,$(wildcard src/*/*.c src/*/*/*.c))

ifeq ($(HAVE_CUDA),yes)
KNOWN_ARCHS := $(filter-out 5% 6% 70 72,$(subst sm_,,$(shell $(NVCC) --list-gpu-code)))
USUAL_ARCHS := $(filter $(KNOWN_ARCHS),75 80 86 89 90 100 120)
# A card that this nvcc does not know gets PTX, which runs on any newer one.
CUDA_ARCHS ?= $(if $(CARD_ARCHS),$(or $(filter $(KNOWN_ARCHS),$(CARD_ARCHS)),$(lastword $(USUAL_ARCHS))),$(USUAL_ARCHS))
ifeq ($(CUDA_ARCHS),all)
override CUDA_ARCHS := $(USUAL_ARCHS)
endif
space := $() $()
KERNEL_DIR := build/kernels-$(subst $(space),-,$(strip $(CUDA_ARCHS)))
# Making PTX is most of the work, and sm_86 and sm_89 add nothing to sm_80's that the kernels use.
ptx_for = compute_$(or $(and $(filter 86 89,$(1)),$(filter 80,$(CUDA_ARCHS))),$(1))
NVCC_FLAGS := -std=c++17 -O3 -lineinfo --fmad=false -Isrc -Ikernels -DHAVE_CUDA \
	$(addprefix -Xcompiler=,$(filter-out -Werror,$(WARNINGS))) $(if $(WERROR),-Werror=all-warnings) \
	$(foreach arch,$(CUDA_ARCHS),-gencode=arch=$(call ptx_for,$(arch)),code=sm_$(arch)) \
	-gencode=arch=compute_$(lastword $(CUDA_ARCHS)),code=compute_$(lastword $(CUDA_ARCHS))
KERNEL_OBJECTS := $(patsubst kernels/%.cu,$(KERNEL_DIR)/%.o,$(wildcard kernels/*/*.cu))
ENGINE_SOURCES := $(filter-out src/engine/device/no_cuda.c,$(ENGINE_SOURCES))
ENGINE_CFLAGS += -DHAVE_CUDA
ENGINE_LINK = $(NVCC) --cudart=static -Wno-deprecated-gpu-targets $(addprefix -Xcompiler=,-pthread $(ENGINE_FLAGS))
ENGINE_KIND = with CUDA, for $(addprefix sm_,$(CUDA_ARCHS))
else
ENGINE_LINK = $(ENGINE_CC) -pthread $(ENGINE_FLAGS)
ENGINE_KIND = for the CPU only: GPU support needs nvcc 12 or later
endif

ENGINE_OBJECTS := $(ENGINE_SOURCES:%.c=build/%.o) $(KERNEL_OBJECTS)
C_TESTS := $(patsubst %.c,build/%,$(wildcard test/c/*.c))
BENCH_PROGRAMS := $(patsubst %.c,build/%,$(wildcard bench/*.c))

# Keeps a setting in the target file, which changes only when the setting does.
remember = @mkdir -p $(@D); echo '$(1)' | cmp -s - $@ || echo '$(1)' > $@

build/engine.flags: FORCE
	$(call remember,$(ENGINE_CC) $(ENGINE_CFLAGS))

build/nvcc.path: FORCE
	$(call remember,$(NVCC))

build/link.flags: FORCE | build/nvcc.path
	$(call remember,$(ENGINE_OBJECTS))

$(filter build/src/image/%,$(ENGINE_OBJECTS)): | image-libraries

image-libraries:
	@$(ENGINE_CC) $(ENGINE_FLAGS) -E -include png.h -include jpeglib.h -include tiffio.h \
	    -include webp/decode.h -x c /dev/null >/dev/null 2>&1 || { \
	    echo "irregpu needs the headers of libpng, libjpeg-turbo, libtiff and libwebp. Install" \
	        "libpng-dev libjpeg-dev libtiff-dev libwebp-dev (Debian, Ubuntu), or" \
	        "libpng-devel libjpeg-turbo-devel libtiff-devel libwebp-devel (Red Hat)." >&2; exit 1; }

$(filter build/src/graph/hierarchy/%,$(ENGINE_OBJECTS)): | metis-library

metis-library:
	@$(ENGINE_CC) $(ENGINE_FLAGS) -E -include metis.h -x c /dev/null >/dev/null 2>&1 || { \
	    echo "irregpu needs the header of METIS 5. Install libmetis-dev (Debian, Ubuntu)," \
	        "or metis-devel (Red Hat, from EPEL)." >&2; exit 1; }

build/%.o: %.c build/engine.flags
	@mkdir -p $(@D)
	$(ENGINE_CC) $(ENGINE_CFLAGS) -MMD -MP -c $< -o $@

ifeq ($(HAVE_CUDA),yes)
$(KERNEL_DIR)/nvcc.flags: FORCE
	$(call remember,$(NVCC) $(NVCC_FLAGS))

$(KERNEL_DIR)/%.o: kernels/%.cu $(KERNEL_DIR)/nvcc.flags
	@mkdir -p $(@D)
	$(NVCC) $(NVCC_FLAGS) -MMD -MP -c $< -o $@

# This test has a pass of its own.
build/test/c/sum: $(KERNEL_DIR)/sum_kernels.o
-include $(wildcard $(KERNEL_DIR)/sum_kernels.d)

$(KERNEL_DIR)/sum_kernels.o: test/c/sum_kernels.cu $(KERNEL_DIR)/nvcc.flags
	$(NVCC) $(NVCC_FLAGS) -MMD -MP -c $< -o $@
endif

$(ENGINE): build/src/engine/server/main.o $(ENGINE_OBJECTS) build/link.flags
	$(ENGINE_LINK) $(filter %.o,$^) $(ENGINE_LIBRARIES) -o $@
	@echo "irregpu: built the engine $(ENGINE_KIND)"

$(C_TESTS): %: %.o $(ENGINE_OBJECTS) build/link.flags
	$(ENGINE_LINK) $(filter %.o,$^) $(ENGINE_LIBRARIES) -o $@

$(BENCH_PROGRAMS): %: %.o
	$(ENGINE_CC) $(ENGINE_FLAGS) $< -ljpeg -lm -o $@

kernel-objects: $(KERNEL_OBJECTS)
c-tests: $(C_TESTS)
bench-programs: $(BENCH_PROGRAMS)

-include test/c/fuzz.mk test/fragile/engine.mk

HOST_ONLY_TESTS = corpus disc_scenes hash image_fuzz images line_scenes lines mark_cover markup_fuzz message_fuzz model_fuzz parking point_scenes significance sort text_fuzz tokenizer topic_draw topic_model_fuzz tree_walks_fuzz turns wkb_fuzz

# Every kernel on a real GPU, under each of compute-sanitizer's tools.
sanitize: $(filter-out $(addprefix %/,$(HOST_ONLY_TESTS)),$(C_TESTS))
	set -e; for tool in memcheck initcheck racecheck synccheck; do for test in $^; do \
	    compute-sanitizer --tool $$tool --error-exitcode 1 $$test --brief; done; done

.PHONY: image-libraries metis-library kernel-objects c-tests bench-programs sanitize FORCE

-include $(wildcard $(ENGINE_OBJECTS:.o=.d) build/src/engine/server/main.d $(C_TESTS:=.d) $(BENCH_PROGRAMS:=.d))
