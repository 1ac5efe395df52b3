/* kmd: the command line. docs/reference/command.md and kmd.1 describe it. */
#include "tools/kmd/command.h"

#include "kmd/base/util.h"
#include "kmd/profile/text.h"
#include "tools/kmd/trial.h"

#include <dlfcn.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

struct subcommand {
    const char *name;
    int (*function)(const struct invocation *invocation);
    const char *options; /* the letters of those that it takes */
    int min_operands;
    int max_operands;
    const char *operand_usage;
    const char *summary;
};

static const struct subcommand subcommands[] = {
    {"run", command_run, "pgtkaLNTVfcdCKXSOHW", 1, INT_MAX, " -- COMMAND [ARGUMENT...]",
     "run a command on the emulated machine"},
    {"list", command_list, "j", 0, 0, "", "list the built-in profiles"},
    {"show", command_show, "gj", 0, 1, " [PROFILE]", "print a profile with every value filled in"},
    {"check", command_check, "gj", 1, INT_MAX, " FILE...", "say whether profiles are valid"},
    {"capture", command_capture, "rsj", 0, 0, "", "print a profile of a real machine"},
    {"export", command_export, "pg", 1, 1, " DIRECTORY", "write the emulated files to a directory"},
    {"report", command_report, "Mm", 1, 2, " [OLD] FILE",
     "print counters, or how they have changed"},
    {"doctor", command_doctor, "pgRj", 0, 0, "", "check that ROCm programs can run here"},
};

static const struct {
    struct option option;
    const char *value_usage;
    const char *summary;
} options[] = {
    {{"profile", required_argument, NULL, 'p'}, " PROFILE", "a built-in name or a JSON file"},
    {{"gpus", required_argument, NULL, 'g'}, " N", "the number of cards"},
    {{"trace", optional_argument, NULL, 't'}, "[=FILE]", "log each ioctl and packet"},
    {{"kernels", required_argument, NULL, 'k'},
     " run|skip|sample",
     "the last two compute no results"},
    {{"arithmetic", required_argument, NULL, 'a'}, " fast|exact", "exact: the card's own bits"},
    {{"clock", required_argument, NULL, 'L'}, " host|model", "model: estimate the card's times"},
    {{"counters", required_argument, NULL, 'N'}, " FILE", "add each kernel's counts, as JSON"},
    {{"timeline", required_argument, NULL, 'T'}, " FILE", "add dispatches and copies to a trace"},
    {{"coverage", required_argument, NULL, 'V'}, " FILE", "add the lines that ran, as lcov"},
    {{"fault", required_argument, NULL, 'f'}, " SPEC", "cause a failure; may be repeated"},
    {{"check", optional_argument, NULL, 'C'}, "[=LIST]", "of memory,init,race,wait,barrier"},
    {{"check-kernels", required_argument, NULL, 'K'}, " LIST", "check only kernels so named"},
    {{"check-status", required_argument, NULL, 'X'}, " N", "the status after findings; 66"},
    {{"suppressions", required_argument, NULL, 'S'}, " FILE", "findings to leave out"},
    {{"report", required_argument, NULL, 'O'}, " FILE", "add findings to a SARIF file"},
    {{"shuffle", required_argument, NULL, 'H'}, " SEED", "random order, garbage in new memory"},
    {{"watchdog", required_argument, NULL, 'W'}, " SECONDS", "end a kernel that runs longer"},
    {{"config", required_argument, NULL, 'c'}, " FILE", "rocjitsu's name for --profile"},
    {{"daemon", no_argument, NULL, 'd'}, "", "rocjitsu's; processes share memory without it"},
    {{"root", required_argument, NULL, 'r'}, " DIRECTORY", "read a copy of a machine's files"},
    {{"serials", no_argument, NULL, 's'}, "", "keep serial numbers"},
    {{"runtime", required_argument, NULL, 'R'}, " FILE", "examine this HSA runtime"},
    {{"threshold", required_argument, NULL, 'M'}, " PERCENT", "fail if a kernel is so much slower"},
    {{"metric", required_argument, NULL, 'm'}, " LIST", "hold these counters to it instead"},
    {{"json", no_argument, NULL, 'j'}, "", "print JSON"},
};

static void print_help(FILE *out)
{
    fputs("Usage: kmd SUBCOMMAND [OPTION...] [OPERAND...]\n"
          "       kmd --config FILE -- COMMAND [ARGUMENT...]\n"
          "Gives programs an emulated AMD GPU.\n\n",
          out);
    for (size_t i = 0; i < ARRAY_SIZE(subcommands); i++)
        fprintf(out, "  %-9s%s\n", subcommands[i].name, subcommands[i].summary);
    fputs("\nExample: kmd run --profile mi300x --gpus 8 -- rocminfo\n"
          "`kmd SUBCOMMAND --help` lists its options, and `kmd --version` prints the version.\n",
          out);
}

static void print_subcommand_help(const struct subcommand *subcommand)
{
    printf("Usage: kmd %s [OPTION...]%s\nTo %s.\n\n", subcommand->name, subcommand->operand_usage,
           subcommand->summary);
    for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
        const struct option *option = &options[i].option;
        if (strchr(subcommand->options, option->val))
            printf("  --%s%-*s%s\n", option->name, 25 - (int)strlen(option->name),
                   options[i].value_usage, options[i].summary);
    }
}

static void add_to_list(char **list, const char *item)
{
    char *earlier = *list;
    *list = earlier ? format_text("%s,%s", earlier, item) : format_text("%s", item);
    free(earlier);
}

static void store_option(struct invocation *invocation, int letter, const char *value)
{
    if (store_check_option(invocation, letter, value))
        return;
    switch (letter) {
    case 'p':
    case 'c':
        invocation->profile = value;
        break;
    case 'g':
        invocation->gpus = value;
        break;
    case 't':
        invocation->trace = value ? value : "";
        break;
    case 'k':
        invocation->kernels = value;
        break;
    case 'a':
        invocation->arithmetic = value;
        break;
    case 'L':
        invocation->clock = value;
        break;
    case 'N':
        invocation->counters = value;
        break;
    case 'T':
        invocation->timeline = value;
        break;
    case 'V':
        invocation->coverage = value;
        break;
    case 'f':
        add_to_list(&invocation->faults, value);
        break;
    case 'M':
        invocation->threshold = value;
        break;
    case 'm':
        add_to_list(&invocation->metrics, value);
        break;
    case 'r':
        invocation->root = value;
        break;
    case 'R':
        invocation->runtime = value;
        break;
    default:
        invocation->json |= letter == 'j';
        invocation->serials |= letter == 's';
        invocation->daemon |= letter == 'd';
    }
}

static bool refuse_option(const struct subcommand *subcommand, const char *word)
{
    return complain("%s does not support the option %s; see `kmd %s --help`", subcommand->name,
                    word, subcommand->name);
}

/* words[0] is skipped. Sets *wants_help instead of going on if that is asked for. */
static bool parse_options(const struct subcommand *subcommand, int count, char **words,
                          struct invocation *invocation, bool *wants_help)
{
    struct option accepted[ARRAY_SIZE(options) + 2] = {{"help", no_argument, NULL, 'h'}};
    for (size_t i = 0, used = 1; i < ARRAY_SIZE(options); i++) {
        if (strchr(subcommand->options, options[i].option.val))
            accepted[used++] = options[i].option;
    }

    /* What follows the name of the command to run is that command's. */
    const char *letters = subcommand->function == command_run ? "+:h" : ":h";
    for (int letter, index; (letter = getopt_long(count, words, letters, accepted, &index)) >= 0;) {
        if (letter == 'h')
            return *wants_help = true;
        if (letter == '?') {
            bool is_long = strncmp(words[optind - 1], "--", 2) == 0 &&
                           (optopt == 0 || strchr(words[optind - 1], '='));
            return refuse_option(subcommand,
                                 is_long ? words[optind - 1] : (char[]){'-', (char)optopt, '\0'});
        }
        if (letter == ':')
            return complain("%s needs a value", words[optind - 1]);
        if (optarg && (!*optarg || strcmp(optarg, "--") == 0))
            return complain("--%s needs a value", accepted[index].name);
        store_option(invocation, letter, optarg);
    }

    invocation->operands = words + optind;
    if (invocation->daemon && optind == count)
        return complain("--daemon needs a command after --: libkmd has no daemon to start");
    if (count - optind > subcommand->max_operands)
        return complain("%s does not expect \"%s\"", subcommand->name,
                        invocation->operands[subcommand->max_operands]);
    return count - optind >= subcommand->min_operands ||
           complain("usage: kmd %s [OPTION...]%s", subcommand->name, subcommand->operand_usage);
}

static int invoke(const struct subcommand *subcommand, int count, char **words)
{
    struct invocation invocation = {0};
    bool wants_help = false;
    int status = EXIT_SUCCESS;
    if (!parse_options(subcommand, count, words, &invocation, &wants_help))
        status = subcommand->function == command_run ? EXIT_NOT_STARTED : EXIT_USAGE;
    else if (wants_help)
        print_subcommand_help(subcommand);
    else
        status = subcommand->function(&invocation);
    free(invocation.faults);
    free(invocation.metrics);
    for (size_t i = 0; i < CHECK_SETTINGS; i++)
        free(invocation.checking[i]);
    return status;
}

static int dispatch(int count, char **words)
{
    const char *first = words[1];
    if (strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0 || strcmp(first, "help") == 0) {
        print_help(stdout);
        return EXIT_SUCCESS;
    }
    if (strcmp(first, "--version") == 0) {
        puts("kmd " KMD_VERSION);
        return EXIT_SUCCESS;
    }
    if (strcmp(first, TRIAL_ARGUMENT) == 0)
        return trial_main();
    /* rocjitsu's command line is that of run, without the word. */
    if (first[0] == '-')
        return invoke(&subcommands[0], count, words);

    struct suggestion suggestion = {0};
    for (size_t i = 0; i < ARRAY_SIZE(subcommands); i++) {
        if (strcmp(first, subcommands[i].name) == 0)
            return invoke(&subcommands[i], count - 1, words + 1);
        suggestion_offer(&suggestion, first, subcommands[i].name);
    }
    if (suggestion.best)
        complain("no subcommand is named \"%s\"; did you mean %s?", first, suggestion.best);
    else
        complain("no subcommand is named \"%s\"; see `kmd --help`", first);
    return EXIT_USAGE;
}

int main(int count, char **words)
{
    if (count < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    /* Only the tarball has this. A RUNPATH would find it too, but not where /proc is missing. */
    char *bundled_cjson = installed_path("lib/kmd/libcjson.so.1");
    dlopen(bundled_cjson, RTLD_NOW);
    free(bundled_cjson);

    int status = dispatch(count, words);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    complain("cannot write the output: %m");
    return EXIT_FAILURE;
}
