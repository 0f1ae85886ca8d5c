/* The command line of lull-conformance. */
#include "check.h"
#include "suite.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SHORTEST_TICK_MS 0.001
#define LONGEST_TICK_MS 86400000.0

typedef struct request {
    bool real_clock;
    lull_duration tick; /* 0 for the clock's default */
    char **files;
    int file_count;
} request;

static void print_usage(void)
{
    printf("usage: lull-conformance                          check every rule, on both clocks\n"
           "       lull-conformance trace [OPTIONS] FILE     print a trace; - is standard input\n"
           "       lull-conformance check [OPTIONS] FILE...  compare X.scenario with X.trace\n"
           "\n"
           "  --clock virtual|real  the default is virtual\n"
           "  --tick MS             the default is %d on the virtual clock and %d on the real one\n"
           "  --help, --version\n"
           "\n"
           "Limits: a scenario of %d MiB, %d nested blocks, %d live tasks, %d steps,\n"
           "and a trace of %d MiB.\n"
           "Exit status: 0 for a pass, 1 for a mismatch, 2 for bad input.\n",
           (int)(play_defaults(false).tick / LULL_MS(1)),
           (int)(play_defaults(true).tick / LULL_MS(1)), MOST_SCENARIO_MIB, MOST_NESTING,
           MOST_LIVE_TASKS, MOST_STEPS, MOST_TRACE_MIB);
}

static bool misuse(const char *what, const char *word)
{
    fprintf(stderr, "lull-conformance: %s '%s'; see --help\n", what,
            excerpt_of(span_of(word)).text);
    return false;
}

static bool read_clock(request *wish, const char *value)
{
    wish->real_clock = strcmp(value, "real") == 0;
    return wish->real_clock || strcmp(value, "virtual") == 0 ||
           misuse("--clock takes virtual or real, not", value);
}

static bool read_tick(request *wish, const char *value)
{
    char *end;
    double milliseconds = strtod(value, &end);
    if (*end || !(milliseconds >= SHORTEST_TICK_MS && milliseconds <= LONGEST_TICK_MS))
        return misuse("--tick takes milliseconds from 0.001 to a day, not", value);
    wish->tick = LULL_MS(milliseconds);
    return true;
}

/* Reads "--name value" or "--name=value", and leaves `*at` on the last word that it used. */
static bool read_option(request *wish, char **words, int *at)
{
    const char *word = words[*at];
    span name = {word, strcspn(word, "=")};
    bool is_clock = span_compare(name, span_of("--clock")) == 0;
    if (!is_clock && span_compare(name, span_of("--tick")) != 0)
        return misuse("unknown option", word);
    const char *value = word[name.size] ? word + name.size + 1 : words[++*at];
    if (!value)
        return misuse("a value must follow", word);
    return is_clock ? read_clock(wish, value) : read_tick(wish, value);
}

/* `words` ends with NULL. The files are gathered at its start. */
static bool read_request(request *wish, char **words)
{
    bool only_files = false;
    *wish = (request){.files = words};
    for (int at = 0; words[at]; at++) {
        if (only_files || words[at][0] != '-' || !words[at][1])
            wish->files[wish->file_count++] = words[at];
        else if (strcmp(words[at], "--") == 0)
            only_files = true;
        else if (!read_option(wish, words, &at))
            return false;
    }
    return true;
}

static verdict trace_file(const char *path, const play_options *options)
{
    buffer text = {0};
    scenario script = {0};
    recording result = {0};
    problem error;
    bool played = buffer_read_file(&text, path, MOST_SCENARIO_MIB, &error) &&
                  scenario_parse(&script, buffer_span(&text), &error) &&
                  play(&script, options, &result, &error);
    if (played)
        fwrite(result.trace.bytes, 1, result.trace.size, stdout);
    else
        problem_print(&error, path);
    if (result.woke_early)
        fprintf(stderr, "%s: a task woke early\n", path);
    else if (result.stall)
        fprintf(stderr, "%s: the machine fell %.3f ms behind; try a longer --tick\n", path,
                (double)result.stall / 1e6);
    free(result.trace.bytes);
    scenario_free(&script);
    free(text.bytes);
    if (!played)
        return VERDICT_BAD_INPUT;
    return result.woke_early || result.refused ? VERDICT_MISMATCH : VERDICT_PASS;
}

static bool read_or_explain(buffer *target, const char *path, int most_mib)
{
    problem error;
    bool complete = buffer_read_file(target, path, most_mib, &error);
    if (!complete)
        problem_print(&error, path);
    return complete;
}

static bool name_trace(buffer *trace_path, const char *path)
{
    static const char suffix[] = ".trace";
    const char *dot = strrchr(path, '.');
    if (!dot || strcmp(dot, ".scenario") != 0)
        return misuse("check takes files named X.scenario, not", path);
    buffer_append(trace_path, path, (size_t)(dot - path));
    buffer_append(trace_path, suffix, sizeof suffix);
    return true;
}

static verdict check_file(const char *path, const play_options *options, int *retries)
{
    buffer trace_path = {0}, text = {0}, expected = {0};
    verdict outcome = VERDICT_BAD_INPUT;
    if (name_trace(&trace_path, path) && read_or_explain(&text, path, MOST_SCENARIO_MIB)) {
        problem error;
        scenario script;
        if (!scenario_parse(&script, buffer_span(&text), &error))
            problem_print(&error, path);
        else if (read_or_explain(&expected, trace_path.bytes, MOST_TRACE_MIB))
            outcome = check_scenario(path, &script, buffer_span(&expected), *options, retries);
        scenario_free(&script);
    }
    free(trace_path.bytes);
    free(text.bytes);
    free(expected.bytes);
    return outcome;
}

static verdict check_files(const request *wish, const play_options *options)
{
    tally totals = {0};
    for (int i = 0; i < wish->file_count; i++)
        tally_add(&totals, check_file(wish->files[i], options, &totals.retries));
    tally_print(&totals, options->real_clock);
    return totals.worst;
}

static verdict run_command(const char *command, char **words)
{
    request wish;
    bool checking = strcmp(command, "check") == 0;
    bool known = checking || strcmp(command, "trace") == 0 || misuse("unknown command", command);
    if (!known || !read_request(&wish, words))
        return VERDICT_BAD_INPUT;
    if (wish.file_count == 0 || (!checking && wish.file_count > 1)) {
        misuse(checking ? "at least one file must follow" : "exactly one file must follow",
               command);
        return VERDICT_BAD_INPUT;
    }
    play_options options = play_defaults(wish.real_clock);
    if (wish.tick)
        options.tick = wish.tick;
    return checking ? check_files(&wish, &options) : trace_file(wish.files[0], &options);
}

static bool mentions(char **words, const char *option)
{
    for (; *words && strcmp(*words, "--") != 0; words++)
        if (strcmp(*words, option) == 0)
            return true;
    return false;
}

int main(int argc, char **argv)
{
    verdict outcome = VERDICT_PASS;
    use_binary_streams();
    if (argc < 2)
        outcome = run_suite();
    else if (mentions(argv + 1, "--help") || mentions(argv + 1, "-h"))
        print_usage();
    else if (mentions(argv + 1, "--version"))
        printf("lull-conformance %s (%s)\n", LULL_VERSION, lull_backend_name());
    else
        outcome = run_command(argv[1], argv + 2);

    if (fflush(stdout) != 0 || ferror(stdout)) {
        perror("lull-conformance: cannot write the output");
        return VERDICT_BAD_INPUT;
    }
    return (int)outcome;
}
