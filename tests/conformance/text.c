#include "text.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

span span_of(const char *string)
{
    return (span){string, strlen(string)};
}

int span_compare(span left, span right)
{
    int order = memcmp(left.start, right.start, left.size < right.size ? left.size : right.size);
    return order ? order : (left.size > right.size) - (left.size < right.size);
}

static span take(span *text, size_t size)
{
    span taken = {text->start, size};
    text->start += size;
    text->size -= size;
    return taken;
}

static bool take_prefix(span *text, const char *prefix)
{
    size_t size = strlen(prefix);
    if (text->size < size || memcmp(text->start, prefix, size) != 0)
        return false;
    take(text, size);
    return true;
}

static bool is_blank(char byte)
{
    return isspace((unsigned char)byte);
}

static void trim(span *text)
{
    while (text->size && is_blank(text->start[0]))
        take(text, 1);
    while (text->size && is_blank(text->start[text->size - 1]))
        text->size--;
}

span span_take_word(span *text)
{
    size_t size = 0;
    while (size < text->size && !is_blank(text->start[size]))
        size++;
    span word = take(text, size);
    trim(text);
    return word;
}

excerpt excerpt_of(span text)
{
    static const char ellipsis[] = "...";
    excerpt result = {{0}};
    size_t room = sizeof result.text - sizeof ellipsis;
    for (size_t i = 0; i < text.size && i < room; i++) {
        result.text[i] = text.start[i];
        if (iscntrl((unsigned char)text.start[i]) && text.start[i] != '\t')
            result.text[i] = '?';
    }
    if (text.size > room)
        memcpy(result.text + room, ellipsis, sizeof ellipsis);
    return result;
}

line_reader lines_of(span text)
{
    take_prefix(&text, "\xEF\xBB\xBF");
    return (line_reader){text, 0};
}

bool lines_take(line_reader *reader, span *line)
{
    span *rest = &reader->rest;
    while (rest->size) {
        size_t size = 0;
        while (size < rest->size && rest->start[size] != '\n' && rest->start[size] != '\r')
            size++;
        *line = take(rest, size);
        take_prefix(rest, "\r");
        take_prefix(rest, "\n");
        reader->number++;
        trim(line);
        if (line->size)
            return true;
    }
    return false;
}

bool problem_set(problem *error, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->cause, sizeof error->cause, format, arguments);
    va_end(arguments);
    error->line = line;
    return false;
}

void problem_print(const problem *error, const char *file)
{
    fflush(stdout);
    if (error->line)
        fprintf(stderr, "%s:%d: %s\n", file, error->line, error->cause);
    else
        fprintf(stderr, "%s: %s\n", file, error->cause);
}

static void *or_exit(void *memory)
{
    if (!memory) {
        fputs("lull-conformance: out of memory\n", stderr);
        exit(2);
    }
    return memory;
}

void *allocate(size_t count, size_t size)
{
    return or_exit(calloc(count ? count : 1, size));
}

void buffer_append(buffer *target, const void *bytes, size_t size)
{
    if (!target->bytes || size > target->capacity - target->size) {
        target->capacity = 2 * (target->size + size) + 64;
        target->bytes = or_exit(realloc(target->bytes, target->capacity));
    }
    memcpy(target->bytes + target->size, bytes, size);
    target->size += size;
}

span buffer_span(const buffer *source)
{
    return (span){source->bytes ? source->bytes : "", source->size};
}

static bool read_stream(buffer *target, FILE *stream, int most_mib, problem *error)
{
    size_t most = (size_t)most_mib << 20;
    char chunk[4096];
    while (target->size <= most && !feof(stream) && !ferror(stream))
        buffer_append(target, chunk, fread(chunk, 1, sizeof chunk, stream));
    if (ferror(stream))
        return problem_set(error, 0, "cannot read it: %s", strerror(errno));
    if (target->size <= most)
        return true;

    line_reader reader = lines_of((span){target->bytes, most + 1});
    span line;
    while (lines_take(&reader, &line))
        continue;
    return problem_set(error, reader.number, "the file is past the limit of %d MiB", most_mib);
}

bool buffer_read_file(buffer *target, const char *path, int most_mib, problem *error)
{
    if (strcmp(path, "-") == 0)
        return read_stream(target, stdin, most_mib, error);
    FILE *stream = fopen(path, "rb");
    if (!stream)
        return problem_set(error, 0, "cannot open it: %s", strerror(errno));
    bool complete = read_stream(target, stream, most_mib, error);
    fclose(stream);
    return complete;
}
