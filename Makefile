# The extension builds with PGXS, and the engine with the rules in engine.mk.

# POSTGRESQL=18 picks a major version, and fetches it if it is not installed.
ifdef POSTGRESQL
override PG_CONFIG := $(or $(shell scripts/find-postgresql $(POSTGRESQL)),$(error no PostgreSQL $(POSTGRESQL)))
unexport POSTGRESQL
endif
PG_CONFIG ?= pg_config
export PG_CONFIG

# These four and `bench` install what they need first, so they must work before PGXS is there.
FRONT_DOOR := demo psql test lint bench

EXTENSION_VERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" irregpu.control)
WARNINGS = -Wall -Wextra $(if $(WERROR),-Werror)

ifneq ($(filter $(FRONT_DOOR),$(MAKECMDGOALS)),)

.NOTPARALLEL:
.PHONY: $(FRONT_DOOR)
$(FRONT_DOOR):
	+@scripts/run $@ $(ARGS)

else ifneq ($(filter dist deb,$(MAKECMDGOALS)),)

.PHONY: dist deb
dist deb:
	@scripts/package $@ $(EXTENSION_VERSION)

else ifeq ($(MAKECMDGOALS),kernel-objects)

# Without PGXS, so that CI can compile the kernels while it installs PostgreSQL.
include engine.mk

else

EXTENSION = irregpu
SQL_PARTS = core models graph pgrouting gbdt lda hough poisson

# What is new since the last release is written once, and goes into both scripts.
LAST_RELEASE = 0.1.0
SQL_ADDED = $(sort $(wildcard sql/added/*.sql))
SQL_INSTALL = sql/irregpu--$(EXTENSION_VERSION).sql
SQL_UPGRADE = sql/irregpu--$(LAST_RELEASE)--$(EXTENSION_VERSION).sql

DATA_built = $(SQL_INSTALL) $(SQL_UPGRADE)
DATA = $(filter-out $(SQL_UPGRADE),$(wildcard sql/irregpu--*--*.sql))

REGRESS = $(sort $(basename $(notdir $(wildcard test/sql/*.sql))))
REGRESS_OPTS = --inputdir=test --load-extension=irregpu --encoding=UTF8 --no-locale
ISOLATION = $(sort $(basename $(notdir $(wildcard test/specs/*.spec))))
ISOLATION_OPTS = $(REGRESS_OPTS) --outputdir=.
EXTRA_CLEAN = build

PGXS := $(shell $(PG_CONFIG) --pgxs 2>/dev/null)
ifeq ($(wildcard $(PGXS)),)
$(error PostgreSQL's server headers are missing. `make demo` installs them, or set PG_CONFIG)
endif

PG_CPPFLAGS = -DIN_BACKEND -Isrc -isystem $(shell $(PG_CONFIG) --includedir-server) \
	-idirafter src/pg/fallback
PG_CFLAGS = -std=gnu11 -ffp-contract=off $(WARNINGS) -Wno-declaration-after-statement

include $(PGXS)

ifneq ($(shell [ $(VERSION_NUM) -ge 150000 ] && echo yes),yes)
$(error irregpu needs PostgreSQL 15 or later, and $(PG_CONFIG) is of $(VERSION). Set PG_CONFIG)
endif

# A server from conda-forge names a compiler that does not come with it, and a warning of gcc 14.
ifeq ($(shell command -v $(firstword $(CC))),)
CC = gcc
override CFLAGS := $(filter-out -Wmissing-variable-declarations,$(CFLAGS))
endif

include engine.mk
-include test/c/races.mk

# MODULE_big would build in the source tree. With a folder for each major version, they share one
# engine and do not undo each other's work.
LIBRARY_DIR = build/postgresql-$(MAJORVERSION)
LIBRARY = $(LIBRARY_DIR)/irregpu.so
LIBRARY_SOURCES := $(wildcard src/pg/*.c src/pg/*/*.c src/common/*.c src/*/model/*.c src/lda/text/*.c src/gbdt/exchange/*.c)
LIBRARY_OBJECTS = $(LIBRARY_SOURCES:%.c=$(LIBRARY_DIR)/%.o)
LIBRARY_CFLAGS = $(CFLAGS) $(CFLAGS_SL) $(CFLAGS_SL_MODULE)

$(LIBRARY_DIR)/server.flags: FORCE
	$(call remember,$(VERSION) $(CC) $(LIBRARY_CFLAGS) $(CPPFLAGS))

$(LIBRARY_DIR)/link.flags: FORCE
	$(call remember,$(LIBRARY_OBJECTS))

$(LIBRARY_OBJECTS): $(LIBRARY_DIR)/%.o: %.c $(LIBRARY_DIR)/server.flags
	@mkdir -p $(@D)
	$(CC) $(LIBRARY_CFLAGS) $(CPPFLAGS) -MMD -MP -c $< -o $@

$(LIBRARY): $(LIBRARY_OBJECTS) src/pg/exports.map $(LIBRARY_DIR)/link.flags
	$(CC) $(LIBRARY_CFLAGS) -shared $(LIBRARY_OBJECTS) $(LDFLAGS) $(LDFLAGS_SL) -ldl -lm \
	    -Wl,--version-script=src/pg/exports.map -o $@

-include $(wildcard $(LIBRARY_OBJECTS:.o=.d))

$(SQL_INSTALL): $(SQL_PARTS:%=sql/parts/%.sql) $(SQL_ADDED)
	cat $^ > $@

$(SQL_UPGRADE): sql/upgrade.sql $(SQL_ADDED)
	cat $^ > $@

all: $(LIBRARY) $(ENGINE)

install: install-programs
install-programs: $(LIBRARY) $(ENGINE)
	$(MKDIR_P) '$(DESTDIR)$(pkglibdir)'
	$(INSTALL_PROGRAM) $^ '$(DESTDIR)$(pkglibdir)/'

uninstall: uninstall-programs
uninstall-programs:
	rm -f $(foreach file,$(notdir $(LIBRARY) $(ENGINE)),'$(DESTDIR)$(pkglibdir)/$(file)')

.PHONY: install-programs uninstall-programs

endif
