# The extension builds with PGXS, and the engine with the rules in engine.mk.

PG_CONFIG ?= pg_config
export PG_CONFIG

# These four and `bench` install what they need first, so they must work before PGXS is there.
FRONT_DOOR := demo psql test lint bench

WARNINGS = -Wall -Wextra $(if $(WERROR),-Werror)

ifneq ($(filter $(FRONT_DOOR),$(MAKECMDGOALS)),)

.NOTPARALLEL:
.PHONY: $(FRONT_DOOR)
$(FRONT_DOOR):
	+@scripts/run $@ $(ARGS)

else ifeq ($(MAKECMDGOALS),kernel-objects)

# Without PGXS, so that CI can compile the kernels while it installs PostgreSQL.
include engine.mk

else

EXTENSION = irregpu
EXTENSION_VERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" irregpu.control)
SQL_PARTS = core graph pgrouting gbdt xgboost lda_model lda hough hough_draw

MODULE_big = irregpu
OBJS = $(patsubst %.c,%.o,$(wildcard src/pg/*.c src/pg/*/*.c src/common/*.c src/*/model/*.c))
DATA_built = sql/irregpu--$(EXTENSION_VERSION).sql
SHLIB_LINK = -ldl -lm -Wl,--version-script=src/pg/exports.map

REGRESS = $(sort $(basename $(notdir $(wildcard test/sql/*.sql))))
REGRESS_OPTS = --inputdir=test --load-extension=irregpu --encoding=UTF8 --no-locale
ISOLATION = $(sort $(basename $(notdir $(wildcard test/specs/*.spec))))
ISOLATION_OPTS = $(REGRESS_OPTS) --outputdir=.
EXTRA_CLEAN = build

PGXS := $(shell $(PG_CONFIG) --pgxs 2>/dev/null)
ifeq ($(wildcard $(PGXS)),)
$(error PostgreSQL's server headers are missing. `make demo` installs them, or set PG_CONFIG)
endif

PG_CPPFLAGS = -Isrc -isystem $(shell $(PG_CONFIG) --includedir-server)
PG_CFLAGS = -std=gnu11 -ffp-contract=off $(WARNINGS) -Wno-declaration-after-statement

# Nothing here gains from being inlined by the JIT, and its bitcode would need clang.
override with_llvm = no

include $(PGXS)
include engine.mk

$(OBJS): $(wildcard src/pg/*.h src/pg/*/*.h src/common/*.h src/*/model/*.h src/*/*parameters.h) \
	build/server.flags

build/server.flags: FORCE
	$(call remember,$(includedir_server) $(CC) $(CFLAGS))

$(DATA_built): $(SQL_PARTS:%=sql/parts/%.sql)
	cat $^ > $@

all: $(ENGINE)

install: install-engine
install-engine: $(ENGINE) installdirs
	$(INSTALL_PROGRAM) $(ENGINE) '$(DESTDIR)$(pkglibdir)/'

uninstall: uninstall-engine
uninstall-engine:
	rm -f '$(DESTDIR)$(pkglibdir)/$(notdir $(ENGINE))'

.PHONY: install-engine uninstall-engine

endif
