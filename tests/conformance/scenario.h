/* A parsed scenario. docs/conformance.md defines the language. */
#ifndef LULL_CONFORMANCE_SCENARIO_H
#define LULL_CONFORMANCE_SCENARIO_H

#include "text.h"

#include <stdint.h>

enum { MOST_SCENARIO_MIB = 8, MOST_NESTING = 100 };

typedef enum verb {
    VERB_TASK,
    VERB_REPEAT,
    VERB_TIMEOUT,
    VERB_END,
    VERB_PRINT,
    VERB_YIELD,
    VERB_SLEEP,
    VERB_SPAWN,
    VERB_AWAIT,
    VERB_RESULT,
    VERB_CANCEL,
    VERB_SET,
    VERB_WAIT,
    VERB_RETURN
} verb;

/* A block's statements follow the one that opens it, and its `end` is not kept. */
typedef struct statement {
    verb verb;
    int line;
    span argument;
    int64_t number;                     /* the argument's value, or its task's or event's index */
    size_t body_size;                   /* the statements inside this one, at any depth */
    const struct statement *definition; /* of the task that it names */
} statement;

typedef struct scenario {
    statement *statements;
    size_t statement_count, task_count, event_count;
    const statement *main;
    bool cancels_main;
} scenario;

/* The scenario points into `text`. Free it whether or not this succeeds. */
bool scenario_parse(scenario *parsed, span text, problem *error);
void scenario_free(scenario *parsed);

#endif
