/* The context switch, on two stacks and without the scheduler. */
#include "harness.h"
#include "platform/context.h"

#include <fenv.h>
#include <signal.h>

static lull__stack home, away;
static void *home_context, *away_context;

static void go_away(void)
{
    lull__context_pass(&home_context, away_context, &away, 0);
}

static void go_home(void)
{
    lull__context_pass(&away_context, home_context, &home, 0);
}

static void enter(void *arg)
{
    lull__context_entered();
    (*(void (**)(void))arg)();
    lull__context_exit_with(&away_context, home_context, &home, 0);
}

/* Calls `here` once a context is ready to call `there`, which must have returned by its end. */
static void with_context(size_t skip, void (*there)(void), void (*here)(void))
{
    lull__context_of_thread(&home);
    if (!CHECK_OK(lull__stacks_map(&away, 1, 256 * 1024)))
        return;
    for (int use = 0; use < 2; use++) {
        away_context = lull__context_make(&away, skip, enter, &there);
        here();
        lull__context_destroy(&away);
    }
    lull__stacks_unmap(&away, 1);
}

/* ---- Where a context starts ---- */

static uintptr_t first_frame;

static void note_frame(void)
{
    _Alignas(16) char aligned = 0;
    char *volatile address = &aligned;
    CHECK_EQUAL((uintptr_t)address % 16, 0);
    first_frame = (uintptr_t)__builtin_frame_address(0);
}

static void test_a_context_starts_aligned_below_the_skipped_bytes(void)
{
    for (size_t skip = 0; skip <= 8192; skip += skip + 64) {
        with_context(skip, note_frame, go_away);
        CHECK_BETWEEN((uintptr_t)(away.low + away.size) - skip - first_frame, 1, 2048);
    }
}

static void double_away(void)
{
    int value = lull__context_pass(&away_context, home_context, &home, LULL_CANCELLED);
    CHECK_EQUAL(lull__context_pass(&away_context, home_context, &home, 2 * value), 0);
}

static void double_at_home(void)
{
    CHECK_EQUAL(lull__context_pass(&home_context, away_context, &away, 1), LULL_CANCELLED);
    CHECK_EQUAL(lull__context_pass(&home_context, away_context, &away, 21), 42);
    go_away();
}

static void test_a_switch_hands_over_a_value(void)
{
    with_context(0, double_away, double_at_home);
}

/* ---- What a switch keeps ---- */

/* More values are live across each switch than any ABI has registers for. */
static double mix(unsigned seed, void (*pause)(void))
{
    unsigned a = seed, b = 2, c = 3, d = 5, e = 7, f = 11, g = 13, h = 17, i = 19, j = 23, k = 29;
    double p = seed, q = 1, r = 2, s = 3, t = 4, u = 5, v = 6, w = 7, x = 8;
    for (int round = 0; round < 5; round++) {
        a += k, b += a, c ^= b, d += c, e ^= d, f += e, g ^= f, h += g, i ^= h, j += i, k ^= j;
        p += x, q += p, r += q, s += r, t += s, u += t, v += u, w += v, x += w;
        pause();
    }
    return (double)(a + b + c + d + e + f + g + h + i + j + k) + p + q + r + s + t + u + v + w + x;
}

static void stay(void)
{
}

static void mix_away(void)
{
    CHECK_EQUAL(mix(1000, go_home), mix(1000, stay));
}

static void mix_at_home(void)
{
    CHECK_EQUAL(mix(77, go_away), mix(77, stay));
    go_away();
}

static void test_live_values_survive(void)
{
    with_context(0, mix_away, mix_at_home);
}

#ifdef HAS_REGISTER_PROBE

uint64_t switch_with_pattern(void **save, void *context, uint64_t pattern);
uintptr_t stack_pointer_at_call(void);

static void probe(void **save, void **context, lull__stack *to, uint64_t pattern)
{
    for (uint64_t round = 0; round < 3; round++) {
        void *frames = NULL;
        void *target = *context;
        lull__sanitizer_leave(&frames, to);
        uint64_t changed = switch_with_pattern(save, target, pattern + 100 * round);
        lull__sanitizer_arrive(frames);
        CHECK_EQUAL(changed, 0);
        CHECK_EQUAL(stack_pointer_at_call() % 16, 0);
    }
}

static void probe_away(void)
{
    probe(&away_context, &home_context, &home, 0x1122334455667788);
}

static void probe_at_home(void)
{
    probe(&home_context, &away_context, &away, 0x7766554433221100);
    go_away();
}

static void test_every_callee_saved_register_survives(void)
{
    with_context(64, probe_away, probe_at_home);
}

#else

static void test_every_callee_saved_register_survives(void)
{
    test_skip("there is no probe in assembly for this processor");
}

#endif

/* ---- What it leaves to the thread ---- */

static void set_thread_state(int rounding, int how)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    pthread_sigmask(how, &set, NULL);
    fesetround(rounding);
}

static void check_thread_state(int rounding, bool blocked)
{
    sigset_t set;
    pthread_sigmask(SIG_BLOCK, NULL, &set);
    CHECK_EQUAL(sigismember(&set, SIGUSR1), blocked);
    CHECK_EQUAL(fegetround(), rounding);
}

static void change_state_away(void)
{
    check_thread_state(FE_UPWARD, true);
    set_thread_state(FE_TONEAREST, SIG_UNBLOCK);
}

static void change_state_at_home(void)
{
    set_thread_state(FE_UPWARD, SIG_BLOCK);
    go_away();
    check_thread_state(FE_TONEAREST, false);
}

static void test_rounding_and_the_signal_mask_stay_with_the_thread(void)
{
    with_context(0, change_state_away, change_state_at_home);
}

TEST_MAIN(TEST(test_a_context_starts_aligned_below_the_skipped_bytes),
          TEST(test_a_switch_hands_over_a_value), TEST(test_live_values_survive),
          TEST(test_every_callee_saved_register_survives),
          TEST(test_rounding_and_the_signal_mask_stay_with_the_thread))
