/* Captured KFD nodes in a profile. A record is the text of a properties file: "key value" lines. */
#pragma once

#include "kmd/profile/recipe.h"

/* What sysfs can show. */
#define RECORD_MAX_SIZE 4096
#define LIST_MAX_RECORDS 4096

/* record.c */
const char *record_from_json(struct reading *reading, const cJSON *object);
bool record_find(const char *record, const char *key, uint64_t *value);
uint64_t record_value(const char *record, const char *key); /* 0 if it is not there */
void captured_node_print(const struct captured_node *node, const char *indent, FILE *out);

/* nodes.c: reads the nodes of one card, and sets the card's keys from what they show. */
bool nodes_read_card(struct reading *reading, const cJSON *list, struct draft *draft);
bool nodes_read_cpus(struct reading *reading, const cJSON *list, struct recipe *recipe);

/* Gives each GPU node its captured ids, and checks that the nodes fit together. */
bool nodes_replay(struct machine *machine, struct profile_error *error);
