/* Linux's clocks, and the cores that a process may use. */
#include "platform/posix.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int64_t lull__clock(void)
{
    return lull__clock_read(CLOCK_MONOTONIC);
}

int64_t lull__clock_coarse(void)
{
    return lull__clock_read(CLOCK_MONOTONIC_COARSE);
}

/* A file that cannot be read is empty. */
static void read_text(const char *path, char *text, size_t size)
{
    text[0] = '\0';
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    ssize_t count = read(descriptor, text, size - 1);
    if (count > 0)
        text[count] = '\0';
    close(descriptor);
}

/* Lowers `cores` to the group's quota, rounded up. The file holds "QUOTA PERIOD" or "max PERIOD".
 */
static int within_quota(int cores, const char *group)
{
    char path[PATH_MAX];
    char text[64];
    if (snprintf(path, sizeof path, "/sys/fs/cgroup%s/cpu.max", group) >= (int)sizeof path)
        return cores;
    read_text(path, text, sizeof text);
    char *rest = NULL;
    long long quota = strtoll(text, &rest, 10);
    long long period = strtoll(rest, NULL, 10);
    if (quota <= 0 || period <= 0 || quota / period >= cores)
        return cores;
    return (int)((quota + period - 1) / period);
}

/* A container is usually limited by the quota of its control group (version 2) or of one above it,
 * and sees every core of the machine. */
static int within_control_groups(int cores)
{
    char text[2048] = "\n";
    read_text("/proc/self/cgroup", text + 1, sizeof text - 1);
    char *line = strstr(text, "\n0::");
    if (!line)
        return cores;
    char *group = line + strlen("\n0::");
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        *end = '\0';
        cores = within_quota(cores, group);
    }
    return cores;
}

int lull__core_count(void)
{
    cpu_set_t allowed[8]; /* room for the 8,192 CPUs that a kernel can be built for */
    if (sched_getaffinity(0, sizeof allowed, allowed) != 0)
        return 1;
    return within_control_groups(CPU_COUNT_S(sizeof allowed, allowed));
}
