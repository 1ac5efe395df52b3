/* The report is one JSON tree, printed as JSON or as text when the probe ends. */
#pragma once

#include <cJSON.h>
#include <stdbool.h>

/* The exit codes. Scripts rely on these numbers and on their names in the JSON. */
enum outcome {
    OK = 0,
    RUNTIME_ERROR = 1,
    USAGE = 2,
    NO_RUNTIME = 3,
    NO_GPU = 4,
    BAD_FILE = 5,
    WRONG_TARGET = 6,
    UNDEFINED_SYMBOL = 7,
    MISMATCH = 8,
};

/* Returns the root, which has the arrays "agents", "code_objects" and "files". */
cJSON *report_begin(bool as_json);
/* Prints the report and returns the exit code: that of the first failure. */
int report_end(void);

/* Records a failure in `part` of the report, says it on stderr, and returns false. */
bool fail(cJSON *part, enum outcome outcome, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/*
 * The runtime's loader trusts its input. Should it crash from here on, the probe prints the report
 * as it then stands, with a failure in `part` (for NULL, the root), and exits with RUNTIME_ERROR.
 */
void blame_crash_on(cJSON *part);

/* Adds any bytes as a string; those that are not UTF-8 become '?'. A NULL key appends to an array.
 */
void add_text(cJSON *parent, const char *key, const char *text);
cJSON *append_object(cJSON *array);
void increment(cJSON *object, const char *key);
