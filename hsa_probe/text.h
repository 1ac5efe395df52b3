/* The report as people read it. */
#pragma once

#include <cJSON.h>
#include <stdio.h>

void print_report(FILE *out, const cJSON *report);
/* One line with the failure recorded in a part of the report. */
void print_error(FILE *out, const cJSON *part);
