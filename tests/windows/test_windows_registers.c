/* Every register that the x86-64 ABI of Windows has a callee keep survives a switch.
 *
 * An exception handler may read and write all the registers, so this needs no assembly of its own.
 * A handler fills them and continues in lull__switch, with a return address that faults.
 */
#include "probes.h"

#include "platform/context.h"

#include <string.h>

#define LOAD_REGISTERS 0xE0000001UL

typedef struct side {
    CONTEXT before; /* where it goes on afterwards */
    void *context;
    void **call_stack; /* the stack pointer before the call, and after it */
    struct side *other;
    unsigned char pattern;
    int returns;
} side;

static side sides[2] = {{.other = &sides[1], .pattern = 0x10}, {.other = sides, .pattern = 0x80}};
static side *running;
static char landing; /* not executable */

typedef struct kept {
    DWORD64 *integers[8];
    M128A *vectors;
} kept;

static kept kept_by(CONTEXT *registers)
{
    return (kept){{&registers->Rbx, &registers->Rbp, &registers->Rdi, &registers->Rsi,
                   &registers->R12, &registers->R13, &registers->R14, &registers->R15},
                  &registers->FltSave.XmmRegisters[6]};
}

static void fill(CONTEXT *registers, unsigned char pattern)
{
    kept places = kept_by(registers);
    for (int i = 0; i < 8; i++)
        memset(places.integers[i], pattern++, sizeof(DWORD64));
    for (int i = 0; i < 10; i++)
        memset(&places.vectors[i], pattern++, sizeof(M128A));
}

static void check_registers(CONTEXT *registers, const side *self)
{
    CONTEXT expected;
    fill(&expected, self->pattern);
    kept are = kept_by(registers);
    kept were = kept_by(&expected);
    for (int i = 0; i < 8; i++)
        CHECK_EQUAL(*are.integers[i], *were.integers[i]);
    for (int i = 0; i < 10; i++) {
        CHECK_EQUAL(are.vectors[i].Low, were.vectors[i].Low);
        CHECK_EQUAL(are.vectors[i].High, were.vectors[i].High);
    }
    CHECK_EQUAL(registers->Rip, (DWORD64)&landing);
    CHECK_EQUAL(registers->Rsp, (DWORD64)self->call_stack);
}

static LONG WINAPI steer(EXCEPTION_POINTERS *exception)
{
    CONTEXT *registers = exception->ContextRecord;
    side *self = running;
    if (exception->ExceptionRecord->ExceptionCode == LOAD_REGISTERS) {
        self->before = *registers;
        fill(registers, self->pattern);
        registers->Rsp = (DWORD64)self->call_stack - sizeof(DWORD64);
        registers->Rcx = (DWORD64)&self->context;
        registers->Rdx = (DWORD64)self->other->context;
        registers->R8 = self->pattern;
        registers->Rip = (DWORD64)lull__switch;
        running = self->other;
    } else if (registers->Rip == (DWORD64)&landing) {
        check_registers(registers, self);
        CHECK_EQUAL((int)registers->Rax, self->other->pattern);
        self->returns++;
        *registers = self->before;
    } else {
        return EXCEPTION_CONTINUE_SEARCH;
    }
    return EXCEPTION_CONTINUE_EXECUTION;
}

/* The call is made from the top of an array, which also takes the frames of the fault. */
static void switch_with_full_registers(void)
{
    _Alignas(16) void *room[4096];
    running->call_stack = &room[COUNT_OF(room) - 8];
    running->call_stack[-1] = &landing;
    RaiseException(LOAD_REGISTERS, 0, 0, NULL);
    running->call_stack = NULL;
}

static void switch_back_for_ever(void *arg)
{
    CHECK(arg == &sides[1]);
    _Alignas(16) char aligned[16];
    char *volatile address = aligned; /* or the compiler would know the answer */
    CHECK_EQUAL((uintptr_t)address % 16, 0);
    for (;;)
        switch_with_full_registers();
}

static void with_two_sides(int switches, void (*then)(void))
{
    lull__stack stack;
    CHECK_OK(lull__stacks_map(&stack, 1, 256 * 1024));
    sides[0].returns = sides[1].returns = 0;
    sides[1].context = lull__context_make(&stack, 64, switch_back_for_ever, &sides[1]);
    running = sides;
    void *handler = AddVectoredExceptionHandler(TRUE, steer);
    for (int i = 0; i < switches; i++)
        switch_with_full_registers();
    RemoveVectoredExceptionHandler(handler);
    then();
    lull__context_destroy(&stack);
    lull__stacks_unmap(&stack, 1);
}

static void count_returns(void)
{
    CHECK_EQUAL(sides[0].returns, 3);
    CHECK_EQUAL(sides[1].returns, 2);
}

static void test_a_switch_keeps_every_register(void)
{
    with_two_sides(3, count_returns);
}

/* Does what a debugger or a profiler would, from the first instruction after the prologue. */
static void unwind_the_suspended_side(void)
{
    DWORD64 image;
    RUNTIME_FUNCTION *function = RtlLookupFunctionEntry((DWORD64)lull__switch, &image, NULL);
    CHECK(function);
    if (!function)
        return;
    unsigned prologue = ((const unsigned char *)image)[function->UnwindData + 1];
    CONTEXT registers = {.ContextFlags = CONTEXT_FULL};
    registers.Rsp = (DWORD64)sides[1].context;
    registers.Rip = (DWORD64)lull__switch + prologue;
    void *data;
    DWORD64 frame;
    RtlVirtualUnwind(UNW_FLAG_NHANDLER, image, registers.Rip, function, &registers, &data, &frame,
                     NULL);
    check_registers(&registers, &sides[1]);
}

static void test_the_unwind_data_finds_every_register(void)
{
    with_two_sides(1, unwind_the_suspended_side);
}

TEST_MAIN(TEST(test_a_switch_keeps_every_register), TEST(test_the_unwind_data_finds_every_register))
