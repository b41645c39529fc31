// Fills, indexes, joins and sums a database in memory. It needs SQLITE_OS_OTHER.
#include <stdio.h>

#include "sqlite3.h"

static const char script[] =
    "create table t(a integer primary key, b integer, c text);"
    "with recursive n(i) as (select 1 union all select i + 1 from n where i < 300)"
    " insert into t select i, i * 7919 % 101, 'row ' || i from n;"
    "create index by_b on t(b);"
    "update t set b = b + 1 where a % 3 = 0;"
    "select count(*), sum(x.a) from t x join t y on x.b = y.a where x.c like '%1%';"
    "select b, count(*) from t group by b order by 2 desc, 1 limit 3;";

static int no_randomness(sqlite3_vfs *system, int count, char *bytes) { return count; }

int sqlite3_os_init(void) {
    static sqlite3_vfs no_files = {.iVersion = 1, .mxPathname = 64, .zName = "none", .xRandomness = no_randomness};
    return sqlite3_vfs_register(&no_files, 1);
}

int sqlite3_os_end(void) { return SQLITE_OK; }

static int print_row(void *unused, int count, char **values, char **names) {
    for (int column = 0; column < count; column++) printf("%s%c", values[column], column + 1 < count ? ' ' : '\n');
    return 0;
}

int main(void) {
    sqlite3 *database;
    return sqlite3_open(":memory:", &database) || sqlite3_exec(database, script, print_row, NULL, NULL);
}
