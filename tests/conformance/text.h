/* Growing buffers, reading by lines, and saying what is wrong with an input. */
#ifndef LULL_CONFORMANCE_TEXT_H
#define LULL_CONFORMANCE_TEXT_H

#include <stdbool.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Bytes that belong to someone else. No zero follows them. */
typedef struct span {
    const char *start;
    size_t size;
} span;

span span_of(const char *string);

/* Orders spans by their bytes, as strcmp does strings. */
int span_compare(span left, span right);

/* Removes the first word of `text`, and the blanks after it, and returns the word. */
span span_take_word(span *text);

/* The start of a text, made safe to show on a terminal. */
typedef struct excerpt {
    char text[128];
} excerpt;

excerpt excerpt_of(span text);

/* Lines may end in LF, CRLF or CR, and the first may follow a byte-order mark. */
typedef struct line_reader {
    span rest;
    int number; /* of the line taken last */
} line_reader;

line_reader lines_of(span text);

/* Takes the next line that is not blank, without the blanks around it. False at the end. */
bool lines_take(line_reader *reader, span *line);

/* What is wrong with an input. */
typedef struct problem {
    int line; /* 0 if it concerns the whole file */
    char cause[256];
} problem;

/* Returns false, so that a caller can fail in one statement. */
bool problem_set(problem *error, int line, const char *format, ...);

/* Writes "FILE:LINE: cause" to standard error. */
void problem_print(const problem *error, const char *file);

/* Zero it before use, and free `bytes` afterwards. */
typedef struct buffer {
    char *bytes;
    size_t size, capacity;
} buffer;

/* Both end the process if there is no memory. `allocate` zeroes what it returns. */
void *allocate(size_t count, size_t size);
void buffer_append(buffer *target, const void *bytes, size_t size);

span buffer_span(const buffer *source);

/* Reads a file, or standard input for "-". A file of more than `most_mib` MiB is a problem. */
bool buffer_read_file(buffer *target, const char *path, int most_mib, problem *error);

/* Keeps the system from rewriting line ends on the standard streams. */
void use_binary_streams(void);

#endif
