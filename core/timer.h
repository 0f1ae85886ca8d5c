/* What the scheduler needs from lull_timer. */
#ifndef LULL_CORE_TIMER_H
#define LULL_CORE_TIMER_H

#include "core/worker.h"

/* Makes the timer of a due alarm idle, and calls it. */
void lull__timer_fire(lull__worker *self, lull__alarm *alarm);

/* Makes every timer of the worker idle, uncalled (T5). */
void lull__timers_abandon(lull__worker *worker);

#endif
