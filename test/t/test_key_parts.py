"""Each part of the key and each guard is needed: a library that lacks it breaks a promise.

test_resident_keys.py and test_replication.py play the same scripts with the whole library.
"""

import subprocess
from typing import NamedTuple

import pytest

from clusters import Copy, Primary
from harness import ROOT, pg_config
from schedules import SCHEDULES
from shifting_inputs import CASES, ROLES, SETTINGS
from stage import PROMPT_WAL, BrokenPromiseError, Stage, check_copied_databases
from support import ServerTest


class Omission(NamedTuple):
    """Text that is once in a file, what stands in its place, and the script that notices."""

    text: str
    script: str  # a case, or a schedule and perhaps its kind of table
    instead: str = ""


def setting(name, script):
    return Omission(f'"{name}"', script, '"port"')


def catalog(index, script):
    call = "hash_catalog(&catalogs[i],"
    return Omission(call, script, f"if (catalogs[i].index != {index}) {call}")


OMISSIONS = {
    "job/resident_keys.c": {
        "arguments": Omission(
            "hasher_add_bytes(&hasher, input->shaping.data, input->shaping.size);",
            "other_arguments",
        ),
        "attributes": Omission(
            "hasher_add_word(hasher, leaf_attribute(leaf, column))", "other_column"
        ),
        "definitions": Omission(
            "hash_definitions(reader->query->plannedstmt, &hasher);", "added_column"
        ),
        "query": Omission("hasher_add_bytes(&hasher, tree, strlen(tree));", "policy_setting"),
        "role": Omission("hash_role(&hasher);\n    }", "stranger_by_tables", "}"),
        "role of content": Omission(
            "if (!is_whole(reader))\n", "stranger_by_content", "if (false)"
        ),
        "settings": Omission("hash_settings(&hasher)", "time_zone"),
        "catalogs": Omission("hash_catalogs(&hasher)", "nested_function"),
        "generation": Omission(
            "reader->catalog_generation == catalog_generation()", "replaced_during_planning", "true"
        ),
        "enum columns": Omission("purity.reads_catalogs |= column->is_enum;", "enum_direction"),
        "catalogs as tables": Omission(
            "!is_user_defined(scans->tables[i].table)", "catalog_updated_in_place", "false"
        ),
        "only heaps": Omission("scans->are_all_heaps &&", "foreign_partition"),
        "files": Omission(
            "hasher_add_bytes(&hasher, &fingerprint->tables, sizeof fingerprint->tables);", "packed"
        ),
        "other tables": Omission(
            "hash_parts(fingerprint, scans->leaf_parts, scans->parts, &hasher);", "joined_table"
        ),
        "leaves": Omission("hash_parts(fingerprint, 0, scans->leaf_parts, &hasher);", "update"),
        "content": Omission("hasher_add_bytes(&hasher, &rows, sizeof rows);", "volatile_function"),
    },
    "read/fingerprint.c": {
        "database": Omission("hasher_add_word(&hasher, MyDatabaseId);", "databases"),
        "file": Omission("hasher_add_word(&hasher, table->rd_rel->relfilenode);", "packed"),
    },
    "read/row_versions.c": {
        "xmin": Omission("(uint64)xmin << 32 |", "reused_slot"),
        "offset": Omission("| offset;", "other_row_of_the_page", ";"),
        "page": Omission("words[count++] = number;", "other_page_of_the_part"),
        "cmin": Omission(
            "(uint64)HeapTupleHeaderGetRawCommandId(header) << 32 |", "refilled_in_place"
        ),
        "LSN of the map": Omission(
            "hasher_add_word(&look->map, BufferGetLSNAtomic(versions->map));", "update_and_vacuum"
        ),
        "LSNs of unmarked pages": Omission("hasher_add_word(&look->map, lsn)", "update fresh"),
        "LSNs of all pages": Omission("hasher_add_word(&look->lsns, lsn);", "update"),
        "logged tables": Omission("RelationIsPermanent(table) &&", "update unlogged"),
        "own files": Omission("&& !scanned->file_is_own", "frozen_copy"),
        "inserters": Omission(
            "note_transaction(look, HeapTupleHeaderGetRawXmin(header))", "open_insert"
        ),
        "deleters": Omission(
            "note_transaction(look, HeapTupleHeaderGetUpdateXid(header))", "open_delete"
        ),
        "running writers": Omission(
            "XidInMVCCSnapshot(xid, look->versions->snapshot)", "prepared_update", "false"
        ),
        "own writes": Omission(
            "TransactionIdIsCurrentTransactionId(xid) ||", "own_write_overtaken"
        ),
        "older snapshots": Omission("|| !sees_all_ended", "old_after_update"),
        "newest writer": Omission("note->newest_xid = look->newest_xid;", "old_after_delete"),
        "number running": Omission("|| (a.xmax == b.xmax && a.running > b.running)", "same_bounds"),
        "running on a standby": Omission("(size_t)snapshot->subxcnt", "same_bounds standby", "0"),
        "own id": Omission(
            "GetTopTransactionIdIfAny();\n    count", "own_id_in_no_snapshot", "0; count"
        ),
        "notes of a writer": Omission("if (look->is_settled || !has_written())", "own_delete"),
        "notes for a writer": Omission("&& !has_written() &&", "own_write", "&&"),
        "notes for serializable": Omission(
            "&& !IsolationIsSerializable())\n", "skew_of_a_reader", ")"
        ),
        "predicate lock": Omission(
            "PredicateLockRelation(table, GetActiveSnapshot());", "skew_read_first"
        ),
        "conflicts": Omission("HeapCheckForSerializableConflictOut", "skew_of_a_reader", "(void)"),
    },
    "read/definitions.c": {
        "default by value": Omission("hasher_add_word(hasher, missing)", "added_column"),
        "default by reference": Omission(
            "else if (!is_null)", "added_numeric_column", "else if (false)"
        ),
        "names of columns": Omission(
            "hash_string(NameStr(definition->attname), hasher);", "whole_row"
        ),
        "collations of columns": Omission("| definition->attcollation", "whole_row_collation"),
        "TimeZone": setting("TimeZone", "time_zone"),
        "abbreviations": setting("timezone_abbreviations", "zone_in_a_function"),
        "DateStyle": setting("DateStyle", "date_style"),
        "IntervalStyle": setting("IntervalStyle", "interval_style"),
        "float digits": setting("extra_float_digits", "float_digits"),
        "bytea_output": setting("bytea_output", "bytea_output"),
        "search_path": Omission("hash_string(namespace_search_path, hasher);", "search_path"),
        "quoting": setting("quote_all_identifiers", "quoting"),
        "functions": catalog("ProcedureOidIndexId", "plpgsql_function"),
        "operators": catalog("OperatorOidIndexId", "nested_operator"),
        "types": catalog("TypeOidIndexId", "type_in_a_function"),
        "casts": catalog("CastOidIndexId", "cast_in_a_function"),
        "collations": catalog("CollationOidIndexId", "collation_in_a_function"),
        "schemas": catalog("NamespaceOidIndexId", "swapped_schemas"),
        "fields": Omission(
            "CacheRegisterSyscacheCallback(ATTNUM, count_change, 0);", "field_in_a_function"
        ),
        "labels": catalog("EnumOidIndexId", "enum_label"),
        "xmin of a definition": Omission(
            "hasher_add_word(hasher, HeapTupleHeaderGetRawXmin(cached->t_data));",
            "replaced_and_vacuumed",
        ),
        "place of a definition": Omission(
            "hasher_add_bytes(hasher, &cached->t_self, sizeof cached->t_self);",
            "replaced_twice_in_a_transaction",
        ),
        "invalidation": Omission("generation++;", "plpgsql_function"),
    },
    "read/purity.c": {
        "stable functions": Omission("volatility != PROVOLATILE_IMMUTABLE ||", "stable_in_c"),
        "stable built-ins": Omission(
            "purity->is_impure |= !builtin_is_pure(function);", "setting_named_by_a_column"
        ),
        "aggregates": Omission(
            "get_func_prokind(function) != PROKIND_FUNCTION ||", "stable_aggregate"
        ),
        "JSON aggregates": Omission(
            "purity->is_impure |= is_json_type(exprType(node));", "json_aggregate"
        ),
        "times": Omission("depends_only_on_settings(function) ||", "zone_abbreviations"),
        "texts of functions": Omission(
            "function_seems_mutable(function, builtin_is_pure)", "lie_about_a_table", "false"
        ),
        "output functions": Omission("== CSTRINGOID", "output_function", "== InvalidOid"),
        "users' types": Omission("purity->reads_catalogs |= is_user_defined(type);", "enum_label"),
        "text search": Omission("type == REGCONFIGOID ||", "text_search"),
        "system columns": Omission("attribute < 0", "system_column", "false"),
        "domains": Omission(
            "purity->is_impure = purity->needs_leader",
            "constraint_of_a_domain",
            "purity->needs_leader",
        ),
        "limits": Omission("query->limitCount ||", "rerun_limit"),
    },
    "read/function_text.c": {
        "tables in a text": Omission("(reads_rows && has_table) ||", "lie_about_a_quoted_table"),
        "words in a text": Omission("is_among(word, mutables) ||", "lie_about_the_clock"),
        "calls in a text": Omission("(is_call &&", "lie_about_a_setting", "(false &&"),
        "texts of those called": Omission(
            "||\n           is_suspect(function, inquiry)", "lie_by_another"
        ),
        "operators in a text": Omission(
            "has_mutable_operator(text, inquiry)", "lie_by_an_operator", "false"
        ),
        "defaults in a text": Omission("has_defaults ?", "lie_by_a_default", "false ?"),
    },
    "read/simplify.c": {
        "volatile functions": Omission("|| folded.is_volatile", "setting_made_by_each_row"),
        "grouping sets": Omission("((Query *)node)->groupingSets", "grouping_sets", "false"),
        "order under a limit": Omission("!query->limitCount &&", "limited"),
    },
    "read/scans.c": {
        "own files in workers": Omission(
            ".file_is_own = file_is_from_this_transaction(table)", "refilled_in_place workers"
        ),
        "filters": Omission("|| leaf->top->qual", "policy_setting"),
        "outer joins": Omission("keeps_no_inner_rows ?", "nullable_side", "true ?"),
    },
}
PARTS = {name: (path, each) for path, parts in OMISSIONS.items() for name, each in parts.items()}


class TestKeyParts(ServerTest):
    @pytest.fixture(scope="class")
    @classmethod
    def cluster(cls):
        with Primary(SETTINGS | PROMPT_WAL) as primary:
            with primary.connect() as session:
                session.run(ROLES)
            yield primary

    def install_library_without(self, path, omission):
        """Builds irregpu.so with one file of src/pg altered, for this cluster's new sessions."""
        source = (ROOT / "src/pg" / path).read_text()
        assert source.count(omission.text) == 1
        linked = (ROOT / f"build/postgresql-{self.cluster.version}/link.flags").read_text().split()
        objects = [ROOT / name for name in linked if not name.endswith(f"/{path[:-1]}o")]
        folders = ROOT / "src", ROOT / "src/pg/fallback", pg_config("--includedir-server")
        flags = [*(f"-I{folder}" for folder in folders), "-D_GNU_SOURCE", "-DIN_BACKEND", "-fPIC"]
        library = self.cluster.staged(pg_config("--pkglibdir")) / "irregpu.so"
        original = library.rename(library.with_suffix(".whole"))
        self.cleanup.callback(original.replace, library)
        command = ["gcc", "-w", "-s", "-shared", *flags, "-o", library, *objects, "-x", "c", "-"]
        altered = source.replace(omission.text, omission.instead)
        subprocess.run(command, input=altered, text=True, check=True)

    def play(self, name, kind="vacuumed"):
        if name == "databases":
            check_copied_databases(self.cluster)
        elif kind == "standby":
            with (
                Copy(self.cluster, is_standby=True) as standby,
                Stage(self.connect, standby.connect) as stage,
            ):
                stage.play_schedule(SCHEDULES[name])
        elif name in CASES:
            with Stage(self.connect) as stage:
                stage.play_case(name)
        else:
            with Stage(self.connect) as stage:
                stage.play_schedule(SCHEDULES[name], kind)

    @pytest.mark.parametrize("part", PARTS)
    def test_a_promise_is_broken_without(self, part):
        path, omission = PARTS[part]
        self.install_library_without(path, omission)
        with pytest.raises(BrokenPromiseError):
            self.play(*omission.script.split())
