#include "play.h"

#include "pace.h"

#include <stdio.h>
#include <stdlib.h>

/* A statement gives LULL_OK, an interruption, or this to end its task with `value`. */
enum { RETURNED = 1 };

typedef struct player player;

typedef struct instance {
    player *run;
    const statement *definition;
    struct instance *older, *newer; /* among the live ones */
    lull_task handle;
    int ordinal; /* 2 for NAME#2 */
    int holders; /* its own task, its name while it is the newest, and each task that awaits it */
    int value;
} instance;

typedef struct task_name {
    instance *newest;
    int spawned;
} task_name;

struct player {
    const scenario *script;
    const play_options *options;
    recording *result;
    problem *error;
    pace clock;
    task_name *names;
    lull_event *events;
    instance live; /* the head of a ring */
    int live_count, steps;
    bool failed;
    bool closing; /* every task is cancelled, and so is each new one */

    /* A run's main task has no handle to ask, so its end is kept here. */
    instance *main;
    lull_event main_ended;
    int main_result;
};

/* A `timeout` block that a task is in. */
typedef struct timeout_block {
    const struct timeout_block *outer;
    int64_t tick;
} timeout_block;

static int run_block(instance *self, const statement *block, const timeout_block *timeouts);
static int live_and_end(void *arg);

/* ---- Giving up ---- */

static void cancel_all(player *run)
{
    run->closing = true;
    for (instance *other = run->live.newer; other != &run->live; other = other->newer)
        lull_cancel(other->handle);
}

/* Keeps the first problem and ends every task. Main, which may have no handle, ends at its next
 * statement or in a deadlock. */
static int fail(player *run, int line, const char *format, int limit, const char *detail)
{
    if (!run->failed) {
        run->failed = true;
        problem_set(run->error, line, format, limit, detail);
        cancel_all(run);
    }
    return LULL_CANCELLED;
}

static int take_step(player *run, const statement *current)
{
    int most = run->options->most_steps;
    if (run->failed || ++run->steps > most)
        return fail(run, current->line, "the run is past the limit of %d steps", most, "");
    if (run->result->trace.size > (size_t)MOST_TRACE_MIB << 20)
        return fail(run, current->line, "the trace is past the limit of %d MiB", MOST_TRACE_MIB,
                    "");
    return LULL_OK;
}

/* ---- The trace ---- */

static void write_text(player *run, span text)
{
    buffer_append(&run->result->trace, text.start, text.size);
}

static void write_number(player *run, const char *prefix, int64_t number)
{
    char text[32];
    snprintf(text, sizeof text, "%s%lld", prefix, (long long)number);
    write_text(run, span_of(text));
}

static void write_name(const instance *named)
{
    write_text(named->run, named->definition->argument);
    if (named->ordinal > 1)
        write_number(named->run, "#", named->ordinal);
}

static void begin_line(instance *self)
{
    write_number(self->run, "", pace_read(&self->run->clock));
    write_text(self->run, span_of(" "));
    write_name(self);
    write_text(self->run, span_of(" "));
}

static void say(instance *self, span text, const char *ending)
{
    if (self->run->failed)
        return;
    begin_line(self);
    write_text(self->run, text);
    write_text(self->run, span_of(ending));
}

static void say_outcome(instance *self, const instance *other, int outcome)
{
    begin_line(self);
    write_name(other);
    if (outcome == LULL_PENDING)
        write_text(self->run, span_of(" is pending"));
    else if (outcome == LULL_CANCELLED)
        write_text(self->run, span_of(" is cancelled"));
    else
        write_number(self->run, " is ", outcome);
    write_text(self->run, span_of("\n"));
}

/* ---- Instances ---- */

static void release(instance *held)
{
    if (held && --held->holders == 0) {
        lull_detach(held->handle);
        free(held);
    }
}

static instance *add_instance(player *run, const statement *definition)
{
    task_name *name = &run->names[definition->number];
    instance *added = allocate(1, sizeof *added);
    *added = (instance){.run = run,
                        .definition = definition,
                        .older = run->live.older,
                        .newer = &run->live,
                        .ordinal = ++name->spawned,
                        .holders = 2};
    added->older->newer = added->newer->older = added;
    run->live_count++;
    release(name->newest);
    name->newest = added;
    return added;
}

static void remove_instance(instance *ended)
{
    ended->older->newer = ended->newer;
    ended->newer->older = ended->older;
    ended->run->live_count--;
    release(ended);
}

static int start_instance(instance *added, int line)
{
    player *run = added->run;
    int status = lull_spawn(&added->handle, live_and_end, added);
    if (status != LULL_OK) {
        remove_instance(added);
        return fail(run, line, "this system has no room past %d live tasks: %s", run->live_count,
                    lull_strerror(status));
    }
    return run->closing ? lull_cancel(added->handle) : LULL_OK;
}

static int live_and_end(void *arg)
{
    instance *self = arg;
    player *run = self->run;
    int status = run_block(self, self->definition, NULL);
    int result = status < 0 ? status : self->value;
    if (status == LULL_CANCELLED) {
        say(self, span_of("cancelled"), "\n");
    } else if (status < 0) {
        say(self, span_of(lull_strerror(status)), ", which no rule allows\n");
        run->result->refused = true;
    }

    bool is_main = self == run->main;
    remove_instance(self);
    if (is_main) {
        run->main_result = result;
        lull_event_set(run->main_ended);
        if (run->script->cancels_main)
            cancel_all(run);
    }
    return result;
}

/* ---- Statements ---- */

static int run_spawn(player *run, const statement *current)
{
    int most = run->options->most_live_tasks;
    if (run->live_count >= most)
        return fail(run, current->line, "the run is past the limit of %d live tasks", most, "");
    return start_instance(add_instance(run, current->definition), current->line);
}

static int observe(const instance *self, const instance *other, bool wait, int *outcome)
{
    player *run = self->run;
    /* lull_await refuses a task that awaits itself. In a scenario that is a wait with no end. */
    if (wait && other == self)
        return lull_sleep(LULL_FOREVER);
    if (other != run->main)
        return wait ? lull_await(other->handle, outcome) : lull_result(other->handle, outcome);
    int status = wait ? lull_event_wait(run->main_ended) : LULL_OK;
    *outcome = run->main_result;
    return status;
}

static int run_on_newest(instance *self, const statement *current)
{
    instance *other = self->run->names[current->number].newest;
    if (!other) {
        say(self, current->argument, " is not spawned\n");
        return LULL_OK;
    }
    if (current->verb == VERB_CANCEL)
        return lull_cancel(other->handle);

    int outcome = LULL_PENDING;
    other->holders++;
    int status = observe(self, other, current->verb == VERB_AWAIT, &outcome);
    if (status == LULL_PENDING && current->verb == VERB_RESULT)
        status = LULL_OK;
    if (status == LULL_OK)
        say_outcome(self, other, outcome);
    release(other);
    return status;
}

/* Stores the tick that lies the statement's number ahead, and when it starts. */
static int look_ahead(player *run, const statement *current, int64_t *tick, lull_time *start)
{
    *tick = pace_read(&run->clock) + current->number;
    if (!pace_start_of(&run->clock, *tick, start))
        return fail(run, current->line, "time is past the clock's limit of %d years", 292, "");
    return LULL_OK;
}

static int run_sleep(player *run, const statement *current)
{
    lull_duration length = run->clock.tick;
    if (current->number <= 0)
        return lull_sleep(current->number < INT64_MIN / length ? INT64_MIN
                                                               : current->number * length);
    int64_t tick;
    lull_time start;
    int status = look_ahead(run, current, &tick, &start);
    if (status == LULL_OK)
        status = lull_sleep_until(start);
    if (status == LULL_OK && pace_read(&run->clock) < tick)
        run->result->woke_early = true;
    return status;
}

static bool any_passed(const timeout_block *timeouts, int64_t tick)
{
    while (timeouts && timeouts->tick > tick)
        timeouts = timeouts->outer;
    return timeouts != NULL;
}

static int run_timeout(instance *self, const statement *current, const timeout_block *outer)
{
    player *run = self->run;
    timeout_block block = {outer, 0};
    lull_time deadline;
    int status = look_ahead(run, current, &block.tick, &deadline);
    if (status != LULL_OK)
        return status;

    lull_time previous = lull_deadline_push(deadline);
    status = run_block(self, current, &block);
    lull_deadline_pop(previous);
    if (status != LULL_TIMED_OUT)
        return status;

    int64_t now = pace_read(&run->clock);
    if (any_passed(outer, now))
        return status;
    run->result->woke_early |= now < block.tick;
    say(self, span_of("timed out"), "\n");
    return LULL_OK;
}

static int run_repeat(instance *self, const statement *current, const timeout_block *timeouts)
{
    int status = LULL_OK;
    for (int64_t turn = 0; status == LULL_OK && turn < current->number; turn++) {
        status = take_step(self->run, current);
        if (status == LULL_OK)
            status = run_block(self, current, timeouts);
    }
    return status;
}

static int run_statement(instance *self, const statement *current, const timeout_block *timeouts)
{
    player *run = self->run;
    switch (current->verb) {
    case VERB_REPEAT:
        return run_repeat(self, current, timeouts);
    case VERB_TIMEOUT:
        return run_timeout(self, current, timeouts);
    case VERB_PRINT:
        say(self, current->argument, "\n");
        return LULL_OK;
    case VERB_YIELD:
        return lull_yield();
    case VERB_SLEEP:
        return run_sleep(run, current);
    case VERB_SPAWN:
        return run_spawn(run, current);
    case VERB_AWAIT:
    case VERB_RESULT:
    case VERB_CANCEL:
        return run_on_newest(self, current);
    case VERB_SET:
        return lull_event_set(run->events[current->number]);
    case VERB_WAIT:
        return lull_event_wait(run->events[current->number]);
    case VERB_RETURN:
        self->value = (int)current->number;
        return RETURNED;
    case VERB_TASK:
    case VERB_END:
        break;
    }
    return LULL_INVALID;
}

static int run_block(instance *self, const statement *block, const timeout_block *timeouts)
{
    int status = LULL_OK;
    for (size_t at = 1; status == LULL_OK && at <= block->body_size;
         at += 1 + block[at].body_size) {
        status = take_step(self->run, &block[at]);
        if (status == LULL_OK)
            status = run_statement(self, &block[at], timeouts);
        /* A stall shows even where a task prints nothing. */
        pace_read(&self->run->clock);
    }
    return status;
}

/* ---- The run ---- */

/* The scenario's main is the run's own, so that lull is what ends the other tasks (E1). Only one
 * that must be cancelled needs a handle; it is spawned, and cancels the others itself. */
static int begin(void *arg)
{
    player *run = arg;
    int status = lull_event_new(&run->main_ended);
    for (size_t i = 0; status == LULL_OK && i < run->script->event_count; i++)
        status = lull_event_new(&run->events[i]);
    if (status != LULL_OK)
        return status;

    run->main = add_instance(run, run->script->main);
    run->main->holders++;
    pace_start(&run->clock);
    if (!run->script->cancels_main)
        live_and_end(run->main);
    else if (start_instance(run->main, run->script->main->line) == LULL_OK)
        lull_event_wait(run->main_ended);
    return LULL_OK;
}

/* The trace says all that the log would about a deadlock. */
static void ignore_log(const char *line, void *arg)
{
    (void)line;
    (void)arg;
}

static bool play_once(player *run)
{
    run->names = allocate(run->script->task_count, sizeof *run->names);
    run->events = allocate(run->script->event_count, sizeof *run->events);
    run->live.older = run->live.newer = &run->live;
    run->main_result = LULL_PENDING;
    run->result->trace.size = 0;

    lull_run_options options = {.virtual_clock = run->clock.rehearsal, .log = ignore_log};
    int status = lull_run_with(&options, begin, run);
    write_text(run, span_of(status == LULL_DEADLOCK ? "end deadlock\n" : "end ok\n"));
    run->result->stall = run->clock.stall;

    for (size_t i = 0; i < run->script->task_count; i++)
        release(run->names[i].newest);
    release(run->main);
    free(run->names);
    free(run->events);
    if (!run->failed && status != LULL_OK && status != LULL_DEADLOCK)
        return problem_set(run->error, 0, "the run failed: %s", lull_strerror(status));
    return !run->failed;
}

play_options play_defaults(bool real_clock)
{
    return (play_options){real_clock, LULL_MS(real_clock ? 10 : 1), MOST_LIVE_TASKS, MOST_STEPS};
}

bool play(const scenario *script, const play_options *options, recording *result, problem *error)
{
    buffer marks = {0};
    *result = (recording){0};
    player real = {.script = script, .options = options, .result = result, .error = error};
    real.clock = (pace){.tick = options->tick, .marks = options->real_clock ? &marks : NULL};
    player rehearsal = real;
    rehearsal.clock.rehearsal = true;

    bool played = play_once(&rehearsal) && (!options->real_clock || play_once(&real));
    free(marks.bytes);
    return played;
}
