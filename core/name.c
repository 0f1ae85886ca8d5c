#include "core/run.h"

#include <string.h>

lull__name *lull__name_new(lull__run *run, const char *text)
{
    size_t length = 0;
    while (length < LULL__LONGEST_NAME && text[length])
        length++;
    for (int i = 0; i < 3 && length > 0 && (text[length] & 0xC0) == 0x80; i++)
        length--;
    lull__name *name = lull__allocate(run, sizeof *name + length + 1);
    if (name) {
        name->users.value = 1;
        memcpy(name->text, text, length);
        name->text[length] = '\0';
    }
    return name;
}

lull__name *lull__name_keep(lull__name *name)
{
    if (name)
        lull__add(&name->users, 1);
    return name;
}

void lull__name_drop(lull__run *run, lull__name *name)
{
    if (name && (lull__load(&name->users) == 1 || lull__add(&name->users, -1) == 1))
        lull__free(run, name);
}

const char *lull__name_text(const lull__name *name, int64_t id, lull__label *label)
{
    static const char prefix[] = "task-";
    if (name)
        return name->text;
    char *text = label->text + sizeof label->text;
    *--text = '\0';
    do
        *--text = (char)('0' + id % 10);
    while (id /= 10);
    for (size_t i = sizeof prefix - 1; i > 0; i--)
        *--text = prefix[i - 1];
    return text;
}
