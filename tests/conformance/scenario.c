#include "scenario.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define MOST_NUMBER INT64_C(1000000000000)

typedef enum operand { NOTHING, ANY_TEXT, NUMBER, TASK_NAME, EVENT_NAME } operand;

typedef struct syntax {
    const char *keyword;
    operand operand;
    bool opens_block;
    int64_t least, most;
} syntax;

static const syntax grammar[] = {
    [VERB_TASK] = {"task", TASK_NAME, true, 0, 0},
    [VERB_REPEAT] = {"repeat", NUMBER, true, 0, MOST_NUMBER},
    [VERB_TIMEOUT] = {"timeout", NUMBER, true, 1, MOST_NUMBER},
    [VERB_END] = {"end", NOTHING, false, 0, 0},
    [VERB_PRINT] = {"print", ANY_TEXT, false, 0, 0},
    [VERB_YIELD] = {"yield", NOTHING, false, 0, 0},
    [VERB_SLEEP] = {"sleep", NUMBER, false, -MOST_NUMBER, MOST_NUMBER},
    [VERB_SPAWN] = {"spawn", TASK_NAME, false, 0, 0},
    [VERB_AWAIT] = {"await", TASK_NAME, false, 0, 0},
    [VERB_RESULT] = {"result", TASK_NAME, false, 0, 0},
    [VERB_CANCEL] = {"cancel", TASK_NAME, false, 0, 0},
    [VERB_SET] = {"set", EVENT_NAME, false, 0, 0},
    [VERB_WAIT] = {"wait", EVENT_NAME, false, 0, 0},
    [VERB_RETURN] = {"return", NUMBER, false, 0, INT_MAX},
};

/* ---- One line ---- */

static bool is_keyword(span word, const char *keyword)
{
    if (word.size != strlen(keyword))
        return false;
    for (size_t i = 0; i < word.size; i++)
        if (tolower((unsigned char)word.start[i]) != keyword[i])
            return false;
    return true;
}

/* Stops counting once past MOST_NUMBER, so that no run of digits overflows. */
static bool read_number(span text, int64_t *number)
{
    bool negative = text.size && text.start[0] == '-';
    size_t first = negative || (text.size && text.start[0] == '+');
    int64_t value = 0;
    for (size_t i = first; i < text.size; i++) {
        if (!isdigit((unsigned char)text.start[i]))
            return false;
        if (value <= MOST_NUMBER)
            value = value * 10 + (text.start[i] - '0');
    }
    *number = negative ? -value : value;
    return text.size > first;
}

static bool read_argument(statement *current, problem *error)
{
    const syntax *form = &grammar[current->verb];
    span rest = current->argument;
    excerpt shown = excerpt_of(rest);
    if (form->operand == NOTHING && rest.size)
        return problem_set(error, current->line, "'%s' takes no argument, but has '%s'",
                           form->keyword, shown.text);
    if (form->operand == NUMBER && (!read_number(rest, &current->number) ||
                                    current->number < form->least || current->number > form->most))
        return problem_set(
            error, current->line, "bad number '%s': '%s' takes a whole number from %lld to %lld",
            shown.text, form->keyword, (long long)form->least, (long long)form->most);
    bool named = form->operand == TASK_NAME || form->operand == EVENT_NAME;
    if (named && (!span_take_word(&rest).size || rest.size))
        return problem_set(error, current->line, "bad name '%s': '%s' takes one word", shown.text,
                           form->keyword);
    return true;
}

static bool read_statement(statement *current, span line, problem *error)
{
    span word = span_take_word(&line);
    current->argument = line;
    for (size_t i = 0; i < COUNT_OF(grammar); i++) {
        if (is_keyword(word, grammar[i].keyword)) {
            current->verb = (verb)i;
            return read_argument(current, error);
        }
    }
    return problem_set(error, current->line, "unknown statement '%s'", excerpt_of(word).text);
}

/* ---- Blocks ---- */

typedef struct builder {
    buffer statements;
    size_t open[MOST_NESTING + 1]; /* the indexes of the open task and the blocks inside it */
    int depth;
} builder;

static statement *innermost(const builder *tree)
{
    return (statement *)(void *)tree->statements.bytes + tree->open[tree->depth - 1];
}

static bool missing_end(const builder *tree, problem *error)
{
    const statement *block = innermost(tree);
    return problem_set(error, block->line, "missing 'end' for '%s %s'",
                       grammar[block->verb].keyword, excerpt_of(block->argument).text);
}

static bool add_statement(builder *tree, const statement *current, problem *error)
{
    size_t count = tree->statements.size / sizeof *current;
    if (tree->depth == 0 && current->verb != VERB_TASK)
        return problem_set(error, current->line, "'%s' is outside any task",
                           grammar[current->verb].keyword);
    if (tree->depth > 0 && current->verb == VERB_TASK)
        return problem_set(error, current->line,
                           "'task' inside a block: missing 'end' for the '%s' of line %d",
                           grammar[innermost(tree)->verb].keyword, innermost(tree)->line);
    if (current->verb == VERB_END) {
        innermost(tree)->body_size = count - tree->open[tree->depth - 1] - 1;
        tree->depth--;
        return true;
    }
    if (grammar[current->verb].opens_block) {
        if (tree->depth > MOST_NESTING)
            return problem_set(error, current->line, "nesting is past the limit of %d blocks",
                               MOST_NESTING);
        tree->open[tree->depth++] = count;
    }
    buffer_append(&tree->statements, current, sizeof *current);
    return true;
}

static bool read_blocks(builder *tree, span text, problem *error)
{
    line_reader reader = lines_of(text);
    span line;
    while (lines_take(&reader, &line)) {
        statement current = {.line = reader.number};
        if (memchr(line.start, 0, line.size))
            return problem_set(error, current.line, "a zero byte: save the file as UTF-8 text");
        if (line.start[0] == '#')
            continue;
        if (!read_statement(&current, line, error) || !add_statement(tree, &current, error))
            return false;
    }
    return tree->depth == 0 || missing_end(tree, error);
}

/* ---- Names ---- */

typedef struct mention {
    statement *by;
} mention;

/* Equal names come together, with the first definition ahead. */
static int compare_mentions(const void *left_mention, const void *right_mention)
{
    const statement *left = ((const mention *)left_mention)->by;
    const statement *right = ((const mention *)right_mention)->by;
    int order = span_compare(left->argument, right->argument);
    if (!order)
        order = (right->verb == VERB_TASK) - (left->verb == VERB_TASK);
    return order ? order : left->line - right->line;
}

/* Gives each name of one kind an index, and returns how many there are. */
static size_t number_names(scenario *parsed, operand kind)
{
    mention *mentions = allocate(parsed->statement_count, sizeof *mentions);
    size_t count = 0, names = 0;
    for (size_t i = 0; i < parsed->statement_count; i++)
        if (grammar[parsed->statements[i].verb].operand == kind)
            mentions[count++].by = &parsed->statements[i];
    qsort(mentions, count, sizeof *mentions, compare_mentions);

    const statement *first = NULL;
    for (size_t i = 0; i < count; i++) {
        statement *current = mentions[i].by;
        if (!first || span_compare(first->argument, current->argument) != 0) {
            first = current;
            names++;
        }
        current->number = (int64_t)names - 1;
        current->definition = first->verb == VERB_TASK ? first : NULL;
    }
    free(mentions);
    return names;
}

static bool check_task_names(scenario *parsed, problem *error)
{
    for (size_t i = 0; i < parsed->statement_count; i++) {
        const statement *current = &parsed->statements[i];
        if (grammar[current->verb].operand != TASK_NAME)
            continue;
        if (!current->definition)
            return problem_set(error, current->line, "unknown task '%s'",
                               excerpt_of(current->argument).text);
        if (current->verb == VERB_TASK && current->definition != current)
            return problem_set(error, current->line, "task '%s' is already defined on line %d",
                               excerpt_of(current->argument).text, current->definition->line);
        if (span_compare(current->argument, span_of("main")) == 0) {
            parsed->main = current->definition;
            parsed->cancels_main |= current->verb == VERB_CANCEL;
        }
    }
    return parsed->main || problem_set(error, 1, "there is no task 'main'");
}

bool scenario_parse(scenario *parsed, span text, problem *error)
{
    builder tree = {0};
    bool well_formed = read_blocks(&tree, text, error);
    *parsed = (scenario){.statements = (statement *)(void *)tree.statements.bytes,
                         .statement_count = tree.statements.size / sizeof(statement)};
    if (!well_formed)
        return false;
    parsed->task_count = number_names(parsed, TASK_NAME);
    parsed->event_count = number_names(parsed, EVENT_NAME);
    return check_task_names(parsed, error);
}

void scenario_free(scenario *parsed)
{
    free(parsed->statements);
}
