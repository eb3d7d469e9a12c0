// What Swift can't import from SQLite.
#pragma once

#include <sqlite3.h>
#include <stddef.h>

// The file may be a stranger's work, so nothing in its schema may run.
static inline int pinlatch_sqlite_distrust(sqlite3 *db) {
    int status = sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    if (status == SQLITE_OK) status = sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    if (status == SQLITE_OK) status = sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    if (status == SQLITE_OK) status = sqlite3_db_config(db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    return status;
}

// Reads through SQLite's own descriptor: closing a second one would drop all of the process's locks on the file.
// What lies past the file's end is read as zeros.
static inline int pinlatch_sqlite_read_start(sqlite3 *db, unsigned char *out, int count, sqlite3_int64 *size) {
    sqlite3_file *file = NULL;
    int status = sqlite3_file_control(db, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    if (status != SQLITE_OK || file == NULL || file->pMethods == NULL) return SQLITE_IOERR;
    status = file->pMethods->xRead(file, out, count, 0);
    if (status != SQLITE_OK && status != SQLITE_IOERR_SHORT_READ) return status;
    return file->pMethods->xFileSize(file, size);
}

// A null pointer would bind NULL in place of an empty value.
static inline int pinlatch_sqlite_bind_copy(sqlite3_stmt *statement, int index, const void *bytes, size_t count,
                                            int is_text) {
    const char *start = count == 0 ? "" : (const char *)bytes;
    return is_text ? sqlite3_bind_text64(statement, index, start, count, SQLITE_TRANSIENT, SQLITE_UTF8)
                   : sqlite3_bind_blob64(statement, index, start, count, SQLITE_TRANSIENT);
}
