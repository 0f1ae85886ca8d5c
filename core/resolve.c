/* Names, looked up on the offload pool. */
#include "core/offload.h"
#include "core/socket.h"

enum { MOST_ADDRESSES = 64, LONGEST_NAME = 254 /* DNS's limit, with a final dot */ };

/* It owns all that the resolver touches, so its caller may leave before it ends. */
typedef struct lookup {
    lull__job job;
    int system_error;
    size_t count;
    char name[LONGEST_NAME + 1];
    lull_address addresses[MOST_ADDRESSES];
} lookup;

static int look_up(void *arg)
{
    lookup *query = arg;
    int status = lull__name_lookup(query->name, query->addresses, MOST_ADDRESSES, &query->count);
    query->system_error = lull__system_code();
    return status;
}

static void discard(lull__run *run, lull__job *job)
{
    lull__free(run, job->arg);
}

/* Resolvers disagree on text such as "127.1", so only a name is put to them. */
static bool could_be_a_name(const char *host)
{
    return strlen(host) <= LONGEST_NAME && !strpbrk(host, ":[]%/ \t\r\n") &&
           host[strspn(host, "0123456789.")] != '\0';
}

static int resolve_name(lull__task *task, const char *name, lull_address *addresses,
                        size_t capacity, size_t *count)
{
    lull__run *run = task->worker->run;
    lookup *query = lull__allocate_zeroed(run, sizeof *query);
    if (!query)
        return LULL_NO_MEMORY;
    query->job = (lull__job){.fn = look_up, .arg = query, .discard = discard};
    memcpy(query->name, name, strlen(name) + 1);
    int status = lull__offload(task, &query->job);
    if (status != LULL_OK)
        return status;
    status = query->job.result;
    if (status == LULL_OK) {
        *count = query->count < capacity ? query->count : capacity;
        memcpy(addresses, query->addresses, *count * sizeof *addresses);
    } else {
        task->system_error = query->system_error;
    }
    discard(run, &query->job);
    return status;
}

int lull_resolve(const char *host, int port, lull_address *addresses, size_t capacity,
                 size_t *count)
{
    size_t unwanted;
    count = count ? count : &unwanted;
    *count = 0;
    lull__task *task = lull__current();
    if (!task)
        return LULL_NOT_IN_TASK;
    int status = capacity > 0 ? lull_address_parse(addresses, host, port) : LULL_INVALID;
    if (status == LULL_OK)
        *count = 1;
    else if (status == LULL_BAD_ADDRESS && could_be_a_name(host))
        status = resolve_name(task, host, addresses, capacity, count);
    for (size_t i = 0; i < *count; i++)
        addresses[i].port = (uint16_t)port;
    return status;
}
