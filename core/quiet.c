/* Knowing when the whole run is quiet, which moves the virtual clock (T4) or is a deadlock (E2).
 *
 * Whoever gives a sleeping worker work marks it awake, and is itself busy or holds the run until
 * then. So `busy` is 0 only when nothing is under way. The run's own worker does the judging.
 */
#include "core/idle.h"

#include "core/clock.h"
#include "core/pool.h"
#include "core/shutdown.h"

/* What could end the quiet. */
typedef struct outlook {
    int64_t earliest;
    bool outside; /* I/O or another thread */
} outlook;

static outlook survey(lull__run *run)
{
    lull__pool *pool = lull__load_pointer(&run->pool);
    outlook ahead = {pool ? lull__load64(&pool->earliest) : LULL__NEVER,
                     lull__load(&run->remote_count) > 0 && !lull__load(&run->remotes_shut)};
    for (lull__worker *worker = &run->home; worker; worker = worker->next) {
        ahead.earliest = lull__earlier(ahead.earliest, worker->own_earliest);
        ahead.outside = ahead.outside || worker->rests_on_io;
    }
    return ahead;
}

static bool hopeless(const lull__run *run, outlook ahead)
{
    return ahead.earliest == LULL__NEVER && !ahead.outside && !run->hosted;
}

/* Ends the business of anything but the run's own worker, and unlocks. */
static void bow_out(lull__run *run)
{
    run->stirred = true;
    bool judged = --run->busy == 0 && (run->options.virtual_clock || hopeless(run, survey(run)));
    if (judged)
        lull__mark_awake(&run->home);
    lull__release(&run->idle_lock);
    if (judged)
        lull__backend_wake(run->home.backend);
}

void lull__busy_begin(lull__run *run)
{
    lull__acquire_always(&run->idle_lock);
    run->busy++;
    lull__release(&run->idle_lock);
}

void lull__busy_end(lull__run *run)
{
    lull__acquire_always(&run->idle_lock);
    bow_out(run);
}

bool lull__fall_asleep(lull__worker *self)
{
    lull__run *run = self->run;
    lull__acquire(self, &run->idle_lock);
    self->rests_until = self->own_earliest = lull__timers_earliest(self->timers);
    self->rests_on_io = self->io_waits > 0;
    self->stamps.credit = 0;
    /* A sender leaves its mail and then looks at `asleep`; we do the reverse. */
    if (self->shared)
        lull__exchange(&self->asleep, 1);
    else
        lull__store(&self->asleep, 1);
    bool wanted = (self->pooled && !lull__pool_rest(self)) || lull__has_mail(self) ||
                  (self->virtual_clock && self->own_earliest <= lull__now(self));
    if (self->pooled && !wanted) {
        bow_out(run);
        return true;
    }
    run->busy--;
    if (wanted)
        lull__mark_awake(self);
    lull__release(&run->idle_lock);
    return !wanted;
}

void lull__mark_awake(lull__worker *worker)
{
    lull__store(&worker->asleep, 0);
    worker->run->busy++;
    if (worker->pooled)
        lull__pool_rise(worker);
}

void lull__wake_up(lull__worker *self)
{
    lull__acquire(self, &self->run->idle_lock);
    if (lull__load(&self->asleep))
        lull__mark_awake(self);
    lull__release(&self->run->idle_lock);
}

void lull__rouse_sleeper(lull__worker *worker)
{
    lull__acquire_always(&worker->run->idle_lock);
    bool asleep = lull__load(&worker->asleep);
    if (asleep)
        lull__mark_awake(worker);
    lull__release(&worker->run->idle_lock);
    if (asleep)
        lull__backend_wake(worker->backend);
}

/* Every worker is asleep, and the idle lock is held. */
static void jump(lull__run *run, int64_t time)
{
    if (time > lull__load64(&run->virtual_now))
        lull__store64(&run->virtual_now, time);
    time = lull__load64(&run->virtual_now);
    run->grace_end = 0;
    lull__pool *pool = lull__load_pointer(&run->pool);
    bool migrants = pool && lull__load64(&pool->earliest) <= time;
    for (lull__worker *worker = run->home.next; worker; worker = worker->next) {
        if (migrants || worker->own_earliest <= time) {
            migrants = false;
            lull__mark_awake(worker);
            lull__backend_wake(worker->backend);
        }
    }
}

/* When the quiet run may act: 0 for now. Starts the grace of T4 if that is needed. */
static int64_t time_to_act(lull__run *run, outlook ahead)
{
    if (run->stirred)
        run->grace_end = 0;
    run->stirred = false;
    if (hopeless(run, ahead))
        return 0;
    if (!run->options.virtual_clock || ahead.earliest == LULL__NEVER)
        return LULL__NEVER;
    if (!ahead.outside || ahead.earliest <= lull__load64(&run->virtual_now))
        return 0;
    if (run->grace_end)
        return lull__clock() < run->grace_end ? run->grace_end : 0;
    run->grace_end = lull__later_by(lull__clock(), run->options.grace);
    return run->grace_end; /* however short it is, this has I/O polled once */
}

int64_t lull__judgement_time(lull__worker *self)
{
    lull__run *run = self->run;
    lull__acquire(self, &run->idle_lock);
    int64_t time = run->busy ? LULL__NEVER : time_to_act(run, survey(run));
    lull__release(&run->idle_lock);
    return time;
}

int64_t lull__earliest_elsewhere(lull__worker *self)
{
    lull__run *run = self->run;
    lull__acquire(self, &run->idle_lock);
    int64_t time = run->busy ? LULL__NEVER : survey(run).earliest;
    lull__release(&run->idle_lock);
    return time;
}

int64_t lull__judge(lull__worker *self)
{
    lull__run *run = self->run;
    if (self->virtual_clock && run->horizon <= lull__now(self))
        return LULL__NEVER;
    lull__acquire(self, &run->idle_lock);
    int64_t time = LULL__NEVER;
    bool deadlock = false, closing = lull__load(&run->closing);
    if (!run->busy) {
        outlook ahead = survey(run);
        ahead.earliest = lull__earlier(ahead.earliest, run->horizon);
        deadlock = hopeless(run, ahead);
        time = time_to_act(run, ahead);
        if (!time && !deadlock)
            jump(run, ahead.earliest);
    }
    lull__release(&run->idle_lock);
    if (deadlock && !lull__only_stubborn_remain(self)) {
        lull__wake_up(self);
        lull__deadlock(self, closing);
        return 0;
    }
    return deadlock ? LULL__NEVER : time;
}
