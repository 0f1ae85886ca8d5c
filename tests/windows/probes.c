#include "probes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The entry of the program's import table through which calls of `name` go. */
static lull__any_fn **find_import(const char *name)
{
    char *image = (char *)GetModuleHandleW(NULL);
    IMAGE_NT_HEADERS *headers = (void *)(image + ((IMAGE_DOS_HEADER *)image)->e_lfanew);
    DWORD table =
        headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
    for (IMAGE_IMPORT_DESCRIPTOR *module = (void *)(image + table); module->Name; module++) {
        ULONG_PTR *names = (void *)(image + module->OriginalFirstThunk);
        for (size_t i = 0; names[i]; i++) {
            const IMAGE_IMPORT_BY_NAME *import = (void *)(image + names[i]);
            if (!IMAGE_SNAP_BY_ORDINAL(names[i]) && strcmp((const char *)import->Name, name) == 0)
                return (lull__any_fn **)(image + module->FirstThunk) + i;
        }
    }
    fprintf(stderr, "this program does not import %s\n", name);
    abort();
}

lull__any_fn *replace_import(const char *name, lull__any_fn *fn)
{
    lull__any_fn **entry = find_import(name);
    lull__any_fn *previous = *entry;
    DWORD protection;
    CHECK(VirtualProtect((void *)entry, sizeof *entry, PAGE_READWRITE, &protection));
    *entry = fn;
    VirtualProtect((void *)entry, sizeof *entry, protection, &protection);
    return previous;
}

int count_handles(void)
{
    enum { STEP = 4, LONGEST_GAP = 64 * STEP }; /* the system hands out low values first */
    int count = 0;
    for (ULONG_PTR value = STEP, last = 0; value < last + LONGEST_GAP; value += STEP) {
        DWORD flags;
        if (GetHandleInformation((HANDLE)value, &flags)) {
            count++;
            last = value;
        }
    }
    return count;
}
