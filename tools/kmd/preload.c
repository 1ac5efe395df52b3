/* Puts the library in LD_PRELOAD, beside what is already there. */
#include "tools/kmd/command.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LIBRARY_NAME "libkmd.so"
#define PRELOAD_SEPARATORS ": "

static bool is_sanitizer(const char *library)
{
    static const char *const prefixes[] = {"libasan.", "libtsan.", "liblsan.", "libhwasan.",
                                           "libclang_rt."};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++) {
        if (strncmp(basename(library), prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    }
    return false;
}

/* Adds the sanitizer runtimes of LD_PRELOAD, or else its other entries, to the list in out. */
static void copy_preloads(FILE *out, bool sanitizers)
{
    char *list = format_text("%s", setting("LD_PRELOAD") ? setting("LD_PRELOAD") : "");
    for (char *rest = list, *entry; (entry = strsep(&rest, PRELOAD_SEPARATORS));) {
        bool is_ours = strcmp(basename(entry), LIBRARY_NAME) == 0;
        if (*entry && !is_ours && is_sanitizer(entry) == sanitizers)
            fprintf(out, "%s:", entry);
    }
    free(list);
}

/* Sanitizers insist on being first. Other libraries follow ours, which passes calls on to them. */
static bool set_preload(const char *entry)
{
    char *list;
    size_t length;
    FILE *out = open_memstream(&list, &length);
    if (!out)
        return complain("%m");
    copy_preloads(out, true);
    /* A program that is linked with ASan works behind this library, but must be told so. */
    if (ftell(out) == 0)
        prepend_to_list("ASAN_OPTIONS", "verify_asan_link_order=0", ":");
    fprintf(out, "%s:", entry);
    copy_preloads(out, false);
    fclose(out);

    list[length - 1] = '\0';
    setenv("LD_PRELOAD", list, 1);
    free(list);
    return true;
}

static bool preload_from(char *library)
{
    if (access(library, R_OK) != 0)
        return complain("cannot find the library at %s: %m", library);
    if (!strpbrk(library, PRELOAD_SEPARATORS))
        return set_preload(library);
    if (strpbrk(library, ":;"))
        return complain("cannot preload %s: the loader splits paths at : and ;", library);

    /* LD_PRELOAD cannot hold a space, but the search path can. */
    *strrchr(library, '/') = '\0';
    prepend_to_list("LD_LIBRARY_PATH", library, ":");
    return set_preload(LIBRARY_NAME);
}

bool preload_library(void)
{
    char *library = installed_path("lib/" LIBRARY_NAME);
    bool is_set = preload_from(library);
    free(library);
    return is_set;
}
