#include "kmd/observe/timing/line_history.h"

#include <stdlib.h>
#include <string.h>

#include "kmd/base/hash.h"

enum {
    TABLE_SIZE = 1 << 16,
    NEIGHBOURS = 4, /* lines that stay side by side in the table, to spare the host's cache */
};

bool line_history_init(struct line_history *history)
{
    *history = (struct line_history){calloc(TABLE_SIZE, sizeof(struct line)), .epoch = 1};
    return history->table != NULL;
}

void line_history_destroy(struct line_history *history)
{
    free(history->table);
}

void line_history_clear(struct line_history *history)
{
    history->count = history->fills = 0;
    if (++history->epoch == 0) {
        memset(history->table, 0, TABLE_SIZE * sizeof(struct line));
        history->epoch = 1;
    }
}

struct line *touch_line(struct line_history *history, uint64_t number, enum line_use use,
                        bool *is_new)
{
    if (history->count == TABLE_SIZE / 2)
        line_history_clear(history);
    uint64_t key = number * LINE_USES + use;
    uint64_t place =
        scramble(number / NEIGHBOURS * LINE_USES + use) * NEIGHBOURS + number % NEIGHBOURS;
    for (;; place += NEIGHBOURS + 1) {
        struct line *line = &history->table[place % TABLE_SIZE];
        *is_new = line->epoch != history->epoch;
        if (*is_new) {
            *line = (struct line){.key = key, .epoch = history->epoch};
            history->count++;
        }
        if (line->key == key)
            return line;
    }
}
