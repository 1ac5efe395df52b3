#include "kmd/observe/report/json_text.h"

void print_json_text(FILE *out, const char *text)
{
    fputc('"', out);
    for (const unsigned char *next = (const unsigned char *)text; *next;) {
        unsigned length = *next < 0x80                   ? 1
                          : *next < 0xc2 || *next > 0xf4 ? 0
                          : *next < 0xe0                 ? 2
                          : *next < 0xf0                 ? 3
                                                         : 4;
        for (unsigned i = 1; i < length; i++)
            length = (next[i] & 0xc0) == 0x80 ? length : 0;
        if (*next < ' ' || *next == '"' || *next == '\\')
            fprintf(out, "\\u%04x", *next);
        else if (length)
            fwrite(next, 1, length, out);
        else
            fputc('?', out);
        next += length ? length : 1;
    }
    fputc('"', out);
}
