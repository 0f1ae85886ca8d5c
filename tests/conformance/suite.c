#include "suite.h"

#include "lateness.h"
#include "probes.h"

#include <stdio.h>
#include <string.h>

typedef struct rule {
    const char *label, *summary;
    bool (*probe)(void); /* for what no scenario can say */
} rule;

static const rule rules[] = {
    {"O1", "the ready queue is first in, first out", NULL},
    {"O2", "a yield gives every ready task one turn", NULL},
    {"O3", "due timers come first, in order; one yield is enough", probe_one_yield_is_enough},
    {"O4", "yielders starve nothing", probe_yielders_starve_nothing},
    {"O5", "calls finish at once if they can, but starve nobody", probe_busy_channel_takes_turns},
    {"T1", "a sleep is never short", probe_sleep_after_work},
    {"T2", "time is monotonic and saturates", probe_time_saturates},
    {"T3", "an idle run blocks in the kernel", probe_idle_run_blocks},
    {"T4", "the virtual clock jumps to the next deadline", probe_virtual_clock_jumps},
    {"T5", "timers re-arm and stop", probe_timers},
    {"C1", "cancellation is permanent; a shield holds it off", probe_shield},
    {"C2", "cancelling keeps the order of the queue", NULL},
    {"C3", "an interrupted wait goes to the back, once", NULL},
    {"C4", "a call that moved something reports it", probe_item_outranks_cancellation},
    {"C5", "a scope outlasts its tasks", probe_scope_waits},
    {"C6", "ignoring cancellation is logged and does not spin", probe_ignored_cancellation},
    {"E1", "the end of main cancels the rest, oldest first", NULL},
    {"E2", "a deadlock is reported", NULL},
    {"P1", "a task runs on its spawner's thread", probe_spawn_keeps_thread},
    {"P2", "a parallel task runs on a worker", probe_parallel_leaves_thread},
    {"P3", "a started task stays on its thread", probe_started_task_stays},
    {"P4", "handles work between threads", probe_channel_between_threads},
    {"H1", "a host cannot wait; closing ends the tasks", probe_host_cannot_wait},
    {"H2", "a step runs one round", probe_step_is_one_round},
    {"S1", "an overflow stops the process, so it is not tried here", NULL},
    {"S2", "stacks have their stated size", probe_stack_sizes},
};

/* The checks of each rule. */
typedef struct results {
    tally of[COUNT_OF(rules)];
    int retries;
} results;

/* Counts an outcome for each rule whose label is among the words. */
static void credit(results *all, span labels, verdict outcome)
{
    while (labels.size) {
        span label = span_take_word(&labels);
        for (size_t i = 0; i < COUNT_OF(rules); i++)
            if (span_compare(label, span_of(rules[i].label)) == 0)
                tally_add(&all->of[i], outcome);
    }
}

/* A built-in scenario's first line is "# Rules: O1 O2". */
static span labels_of(const built_in_scenario *item)
{
    return (span){item->text, strcspn(item->text, "\r\n")};
}

static void check_built_in(results *all, const built_in_scenario *item)
{
    scenario script;
    problem error;
    if (scenario_parse(&script, span_of(item->text), &error)) {
        for (int real_clock = 0; real_clock <= 1; real_clock++)
            credit(all, labels_of(item),
                   check_scenario(item->file, &script, span_of(item->trace),
                                  play_defaults(real_clock), &all->retries));
    } else {
        problem_print(&error, item->file);
        credit(all, labels_of(item), VERDICT_BAD_INPUT);
    }
    scenario_free(&script);
}

static verdict verdict_of(bool held)
{
    return held ? VERDICT_PASS : VERDICT_MISMATCH;
}

static tally print_verdicts(const results *all)
{
    tally totals = {.retries = all->retries};
    printf("\nRule  Verdict  Checks\n");
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        const tally *checks = &all->of[i];
        int count = checks->passed + checks->failed;
        const char *word = "skipped";
        if (count) {
            word = checks->failed ? "FAIL" : "pass";
            tally_add(&totals, checks->worst);
        }
        printf("%-4s  %-7s  %3d/%-3d %s\n", rules[i].label, word, checks->passed, count,
               rules[i].summary);
    }
    return totals;
}

verdict run_suite(void)
{
    results all = {0};
    printf("lull %s, backend %s\n", LULL_VERSION, lull_backend_name());
    printf("%d scenarios against asyncio's traces, on the virtual clock and on the real one\n",
           (int)built_in_scenario_count);
    fflush(stdout);
    for (size_t i = 0; i < built_in_scenario_count; i++)
        check_built_in(&all, &built_in_scenarios[i]);
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (rules[i].probe)
            tally_add(&all.of[i], verdict_of(rules[i].probe()));

    lateness idle, busy;
    credit(&all, span_of("T1"), verdict_of(lateness_measure(&idle, 0)));
    credit(&all, span_of("T1"), verdict_of(lateness_measure(&busy, 2)));

    tally totals = print_verdicts(&all);
    lateness_print(&idle, &busy);
    tally_print(&totals, true);
    return totals.worst;
}
