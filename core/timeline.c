/* A ring of the latest spans, written in the Trace Event Format with a track for each task. */
#include "core/log.h"
#include "core/observe.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct lull__timeline {
    lull__lock lock;
    uint64_t added;
    int64_t origin;
    char *path; /* follows the spans */
    lull__span spans[];
} lull__timeline;

static size_t span_count(const lull__run *run)
{
    uint64_t added = run->timeline->added;
    return added < run->options.timeline_spans ? (size_t)added : run->options.timeline_spans;
}

static int refuse(lull__run *run, const char *path)
{
    LULL_LOG(run, "cannot write the timeline '%s': %s", path, strerror(errno));
    return LULL_SYSTEM_ERROR;
}

int lull__timeline_open(lull__run *run)
{
    const char *path = run->options.timeline;
    size_t count = run->options.timeline_spans, path_size = strlen(path) + 1;
    if (count > PTRDIFF_MAX / sizeof(lull__span))
        return LULL_INVALID;
    FILE *file = fopen(path, "ab"); /* leaves an earlier trace whole until there is a new one */
    if (!file)
        return refuse(run, path);
    fclose(file);
    lull__timeline *timeline =
        lull__allocate(run, sizeof *timeline + count * sizeof(lull__span) + path_size);
    if (!timeline)
        return LULL_NO_MEMORY;
    memset(timeline, 0, sizeof *timeline);
    timeline->origin = run->options.virtual_clock ? 0 : lull__clock();
    timeline->path = memcpy(&timeline->spans[count], path, path_size);
    run->timeline = timeline;
    return LULL_OK;
}

void lull__timeline_add(lull__run *run, lull__span span)
{
    lull__timeline *timeline = run->timeline;
    lull__name_keep(span.name);
    lull__acquire_always(&timeline->lock);
    span.order = timeline->added++;
    lull__span *place = &timeline->spans[span.order % run->options.timeline_spans];
    lull__name *replaced = span.order < run->options.timeline_spans ? NULL : place->name;
    *place = span;
    lull__release(&timeline->lock);
    lull__name_drop(run, replaced);
}

void lull__timeline_close(lull__run *run)
{
    if (!run->timeline)
        return;
    for (size_t i = 0; i < span_count(run); i++)
        lull__name_drop(run, run->timeline->spans[i].name);
    lull__free(run, run->timeline);
    run->timeline = NULL;
}

/* ---- Writing ---- */

/* The length of the UTF-8 sequence for one character beyond ASCII, or 0 if it is not one. */
static int sequence_length(const unsigned char *text)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    int length = 0;
    while (length < 5 && (text[0] & (0x80 >> length)))
        length++;
    if (length < 2 || length > 4)
        return 0;
    uint32_t code = text[0] & (0x7FU >> length);
    for (int i = 1; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3FU);
    }
    return code >= least[length] && code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF) ? length
                                                                                         : 0;
}

static void write_text(FILE *file, const char *name)
{
    for (const unsigned char *text = (const unsigned char *)name; *text;) {
        int length = *text < 0x80 ? 1 : sequence_length(text);
        if (!length)
            fputs("\\ufffd", file);
        else if (*text == '"' || *text == '\\')
            fprintf(file, "\\%c", *text);
        else if (*text < ' ')
            fprintf(file, "\\u%04x", *text);
        else
            fwrite(text, 1, (size_t)length, file);
        text += length ? length : 1;
    }
}

static int compare(int64_t one, int64_t other)
{
    return (one > other) - (one < other);
}

static int by_task_and_time(const void *first, const void *second)
{
    const lull__span *one = first, *other = second;
    if (one->id != other->id)
        return compare(one->id, other->id);
    if (one->start != other->start)
        return compare(one->start, other->start);
    if (one->end != other->end)
        return compare(one->end, other->end);
    return compare((int64_t)one->order, (int64_t)other->order);
}

static void write_track(FILE *file, const lull__span *span)
{
    fprintf(
        file,
        ",\n{\"ph\":\"M\",\"pid\":1,\"tid\":%lld,\"name\":\"thread_name\",\"args\":{\"name\":\"",
        (long long)span->id);
    write_text(file, LULL_TASK_NAME(span));
    fputs("\"}}", file);
}

/* Times are microseconds. Printing them from integers keeps the locale out. */
static void write_span(FILE *file, const lull__span *span, long long start, long long length)
{
    fprintf(file,
            ",\n{\"ph\":\"X\",\"pid\":1,\"tid\":%lld,\"name\":\"%s\",\"ts\":%lld.%03lld,\"dur\":%"
            "lld.%03lld",
            (long long)span->id, span->state, start / 1000, start % 1000, length / 1000,
            length % 1000);
    if (span->reason)
        fprintf(file, ",\"args\":{\"for\":\"%s\"}", span->reason);
    fputc('}', file);
}

int lull__timeline_write(lull__run *run)
{
    lull__timeline *timeline = run->timeline;
    FILE *file = fopen(timeline->path, "wb");
    if (!file)
        return refuse(run, timeline->path);
    size_t count = span_count(run);
    qsort(timeline->spans, count, sizeof(lull__span), by_task_and_time);
    fputs("{\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":1,\"name\":\"process_name\",\"args\":{"
          "\"name\":\"lull\"}}",
          file);
    for (size_t i = 0; i < count; i++) {
        const lull__span *span = &timeline->spans[i];
        if (i == 0 || span[-1].id != span->id)
            write_track(file, span);
        /* A wait begins just before its task stops running, and spans must not overlap. */
        bool cut = i + 1 < count && span[1].id == span->id && span[1].start < span->end;
        write_span(file, span, span->start - timeline->origin,
                   (cut ? span[1].start : span->end) - span->start);
    }
    fputs("\n]}\n", file);
    bool failed = ferror(file);
    return fclose(file) || failed ? refuse(run, timeline->path) : LULL_OK;
}
