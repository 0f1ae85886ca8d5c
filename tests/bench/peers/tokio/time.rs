//! Sleeps, deadlines, intervals and timers.
use crate::coordination::answer;
use crate::meter::*;
use crate::tasks::{join_all, repeat_in_each, spawn_all, start_yielders, Tasks};
use std::future::{pending, poll_fn, Future};
use std::pin::Pin;
use std::task::Poll;
use std::time::Duration;
use tokio::sync::mpsc::{unbounded_channel, UnboundedReceiver, UnboundedSender};
use tokio::task::{spawn, unconstrained, yield_now};
use tokio::time::{interval, sleep, sleep_until, timeout, Instant, MissedTickBehavior, Sleep};

const CHANGES_PER_ROUND: i64 = 1024;
const MILLISECOND: Duration = Duration::from_millis(1);
const SECOND: Duration = Duration::from_secs(1);
const HALF_A_MINUTE: Duration = Duration::from_secs(30);

pub async fn sleepers() {
    let mut tasks = Tasks::new();
    phase_begin();
    spawn_all(&mut tasks, || async {
        sleeper_begin();
        sleep(SECOND).await;
        sleeper_end();
    });
    join_all(&mut tasks).await;
    phase_end()
}

pub async fn lateness_loaded() {
    start_yielders();
    lateness().await
}

async fn count_receives_in_time(sent: UnboundedSender<i64>, mut received: UnboundedReceiver<i64>) {
    loop {
        sent.send(0).unwrap();
        timeout(HALF_A_MINUTE, received.recv()).await.unwrap();
        count(1);
    }
}

pub async fn deadline_ready() {
    let (sender, receiver) = unbounded_channel();
    count_receives_in_time(sender, receiver).await
}

pub async fn deadline_unused() {
    repeat_in_each(|| {
        let ((ping, pings), (pong, pongs)) = (unbounded_channel(), unbounded_channel());
        spawn(answer(pings, pong));
        count_receives_in_time(ping, pongs)
    })
    .await
}

pub async fn deadline_passes() {
    repeat_in_each(|| async {
        let (_sender, mut silent) = unbounded_channel::<i64>();
        loop {
            timeout(MILLISECOND, silent.recv()).await.unwrap_err();
            count(1);
        }
    })
    .await
}

pub async fn intervals() {
    repeat_in_each(|| async {
        let mut ticks = interval(MILLISECOND);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Skip);
        loop {
            ticks.tick().await;
            count(1);
        }
    })
    .await
}

pub fn within_a_second() -> Duration {
    Duration::from_micros(random_below(1_000_000))
}

pub fn within_a_minute() -> Duration {
    Duration::from_micros(1_000_000 + random_below(59_000_000))
}

pub fn within_two_years() -> Duration {
    Duration::from_micros((1_000_000 + random_below(1_000_000)) << random_below(26))
}

pub fn in_a_moment() -> Duration {
    Duration::from_millis(100)
}

/// A Sleep enters the wheel when it is first polled.
async fn enter_wheel(mut timer: Pin<&mut Sleep>) {
    unconstrained(poll_fn(|context| Poll::Ready(_ = timer.as_mut().poll(context)))).await
}

async fn arm_all(delay: impl Fn() -> Duration) -> Vec<Pin<Box<Sleep>>> {
    let now = Instant::now();
    let mut timers: Vec<_> = (0..size()).map(|_| Box::pin(sleep_until(now + delay()))).collect();
    for timer in &mut timers {
        enter_wheel(timer.as_mut()).await
    }
    timers
}

pub async fn rearm(delay: impl Fn() -> Duration + Copy) {
    let mut timers = arm_all(delay).await;
    loop {
        let now = Instant::now();
        for _ in 0..CHANGES_PER_ROUND {
            timers[random_below(size() as u64) as usize].as_mut().reset(now + delay());
        }
        count(CHANGES_PER_ROUND);
        yield_now().await;
    }
}

/// Dropping a Sleep is the only way to stop it.
pub async fn timer_unused() {
    let mut timers = arm_all(|| HALF_A_MINUTE).await;
    let mut indices = (0..timers.len()).cycle();
    loop {
        let deadline = Instant::now() + HALF_A_MINUTE;
        for oldest in indices.by_ref().take(CHANGES_PER_ROUND as usize) {
            timers[oldest].set(sleep_until(deadline));
            enter_wheel(timers[oldest].as_mut()).await
        }
        count(CHANGES_PER_ROUND);
        yield_now().await;
    }
}

/// Tokio has no timer callbacks, so each timer is a task.
pub async fn fire(delay: impl Fn() -> Duration) {
    phase_begin();
    let now = Instant::now();
    for _ in 0..size() {
        let deadline = now + delay();
        spawn(async move {
            sleep_until(deadline).await;
            phase_count()
        });
    }
    pending().await
}
