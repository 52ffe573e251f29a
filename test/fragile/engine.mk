# The engine's own objects, with every request for a resource renamed to one in resources.c.

FRAGILE_ENGINE = build/fragile/irregpu-engine
FRAGILE_SYMBOLS = malloc calloc realloc aligned_alloc free mmap munmap memfd_create fallocate \
	pthread_create cudaMallocFromPoolAsync cudaFreeAsync cudaStreamCreateWithFlags \
	cudaStreamDestroy cudaHostRegister cudaHostUnregister
FRAGILE_OBJECTS = $(patsubst build/%,build/fragile/%,build/src/engine/server/main.o $(ENGINE_OBJECTS))

$(FRAGILE_OBJECTS): build/fragile/%: build/% test/fragile/engine.mk
	@mkdir -p $(@D)
	objcopy $(foreach name,$(FRAGILE_SYMBOLS),--redefine-sym $(name)=fragile_$(name)) $< $@

$(FRAGILE_ENGINE): build/test/fragile/resources.o $(FRAGILE_OBJECTS) build/link.flags
	$(ENGINE_LINK) $(filter %.o,$^) $(ENGINE_LIBRARIES) -o $@

c-tests: $(FRAGILE_ENGINE)
