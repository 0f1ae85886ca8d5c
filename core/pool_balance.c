/* When a worker does better to leave the shared queue to the others. None of this is needed for
 * correctness, and none of it holds a task back for long.
 *
 * Sharing very short tasks between cores costs more than it gains, so a worker that sees the others
 * getting through the queue that fast stays aloof. While the queue is in use, an idle worker
 * patrols: it looks after each short nap, so that the others need not wake it.
 */
#include "core/pool.h"

#include "core/clock.h"
#include "core/idle.h"

#define LONGEST_DEFERRAL LULL_MS(1)
#define SHORT_TASK 700 /* ns */
#define GLANCE LULL_US(2)
#define NAP LULL_US(100)

enum { TAKES_PER_LOOK = 64, FEWEST_TO_JUDGE_BY = 4 };

/* A task that starts here stays for good, so leave it to a worker with clearly fewer, if that is
 * idle or we have our own to run. Not for long, though: that worker may be busy for a while. */
bool lull__pool_should_defer(lull__worker *self, bool occupied)
{
    lull__pool *pool = self->run->pool;
    int64_t own = lull__load(&self->residents);
    if (!own || !lull__load(&pool->settlers) ||
        (self->sharing.deferring && lull__clock() - self->sharing.deferring > LONGEST_DEFERRAL))
        return false;
    for (lull__worker *other = lull__next_worker(&self->run->home); other;
         other = lull__next_worker(other)) {
        bool idle = lull__load(&other->asleep) || lull__load(&other->searching);
        if ((idle || occupied) && (int64_t)lull__load(&other->residents) * 8 < own * 7) {
            lull__rouse(other);
            return true;
        }
    }
    return lull__load(&pool->unstarted) && lull__pool_grow(self->run) == LULL_OK;
}

/* Whether, since the last look, the others have taken most of a stream of short tasks. */
static bool stand_aloof(lull__worker *self, lull__pool *pool)
{
    lull__sharing *sharing = &self->sharing;
    int64_t now = lull__clock();
    uint32_t taken = (uint32_t)lull__load(&pool->taken), all = taken - sharing->all_taken;
    uint32_t others = all - sharing->own_taken;
    bool aloof = others >= FEWEST_TO_JUDGE_BY && others >= sharing->own_taken &&
                 now - sharing->looked < (int64_t)all * SHORT_TASK;
    sharing->aloof_until = aloof ? now + NAP : 0;
    sharing->looked = now;
    sharing->all_taken = taken;
    sharing->own_taken = 0;
    return aloof;
}

/* For a worker that was idle. Another that is working may be about to take the task, with its cache
 * still warm; and a spawner that is still spawning is best not disturbed. */
static bool worth_joining(lull__worker *self, lull__pool *pool)
{
    stand_aloof(self, pool);
    int64_t start = self->sharing.looked;
    if (lull__load(&pool->started) > lull__load(&pool->sleepers) + lull__load(&pool->searching)) {
        lull__spin_until(start + GLANCE);
        return !stand_aloof(self, pool);
    }
    for (int64_t span = GLANCE / 8, seen = 0;
         span <= 4 * GLANCE && lull__load(&pool->queued) > seen; span *= 2) {
        seen = lull__load(&pool->queued);
        lull__spin_until(start + span);
    }
    return true;
}

bool lull__pool_should_take(lull__worker *self)
{
    lull__pool *pool = self->run->pool;
    const lull__sharing *sharing = &self->sharing;
    bool searching = lull__load(&self->searching);
    if (!searching && sharing->aloof_until && lull__clock() < sharing->aloof_until)
        return false;
    if ((sharing->aloof_until || sharing->patrol_until) && stand_aloof(self, pool))
        return false;
    bool was_idle = searching || sharing->patrol_until;
    return !was_idle || !lull__load(&pool->queued) || worth_joining(self, pool);
}

bool lull__pool_should_go_on(lull__worker *self)
{
    return ++self->sharing.own_taken < TAKES_PER_LOOK || !stand_aloof(self, self->run->pool);
}

void lull__pool_plan_patrol(lull__worker *self, bool last)
{
    lull__sharing *sharing = &self->sharing;
    int32_t taken = lull__load(&((lull__pool *)self->run->pool)->taken);
    if (last)
        sharing->aloof_until = 0;
    sharing->patrol_until = sharing->aloof_until;
    if (!last && !sharing->patrol_until && taken != sharing->taken_at_rest)
        sharing->patrol_until = lull__clock() + NAP;
    sharing->taken_at_rest = taken;
}
