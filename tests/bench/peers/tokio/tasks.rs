//! Yielding, spawning, cancelling, and whole runs.
use crate::meter::*;
use std::future::{pending, Future};
use std::sync::atomic::{compiler_fence, Ordering};
use std::time::Duration;
use tokio::task::{spawn, spawn_blocking, yield_now, JoinHandle, JoinSet};

const LOAD_YIELDERS: usize = 100;

pub type Tasks = Vec<JoinHandle<()>>;

pub fn spawn_all<F: Future<Output = ()> + Send + 'static>(tasks: &mut Tasks, make: impl Fn() -> F) {
    tasks.extend((0..size()).map(|_| spawn(make())))
}

pub async fn join_all(tasks: &mut Tasks) {
    for task in tasks.drain(..) {
        task.await.unwrap();
    }
}

pub async fn repeat_in_each<F: Future<Output = ()> + Send + 'static>(make: impl Fn() -> F) {
    let mut tasks = Tasks::new();
    warm_up_tasks(size());
    spawn_all(&mut tasks, make);
    join_all(&mut tasks).await
}

pub fn start_yielders() {
    for _ in 0..LOAD_YIELDERS {
        spawn(async {
            loop {
                yield_now().await
            }
        });
    }
}

async fn sleep_an_hour() {
    tokio::time::sleep(Duration::from_secs(3600)).await
}

pub async fn yielders() {
    repeat_in_each(|| async {
        loop {
            yield_now().await;
            count(1);
        }
    })
    .await
}

pub async fn yielders_beside_a_timer() {
    spawn(sleep_an_hour());
    yielders().await
}

pub async fn spawn_batches() {
    let mut tasks = Tasks::new();
    loop {
        spawn_all(&mut tasks, || async {});
        join_all(&mut tasks).await;
        count(size());
    }
}

pub async fn group() {
    loop {
        let mut members = JoinSet::new();
        for _ in 0..size() {
            members.spawn(async {});
        }
        while members.join_next().await.is_some() {}
        count(size());
    }
}

/// A race of tasks, as lull's is. select! would race futures inside one task.
pub async fn race() {
    loop {
        let mut racers = JoinSet::new();
        for _ in 1..size() {
            racers.spawn(sleep_an_hour());
        }
        racers.spawn(async {});
        racers.join_next().await;
        racers.shutdown().await;
        count(1);
    }
}

/// Tasks start in order, so all before it have started once a new one has ended. A yield would do
/// too, but it polls the kernel.
pub async fn let_all_start() {
    spawn(async {}).await.unwrap()
}

async fn cancel_and_join(tasks: &mut Tasks) {
    tasks.iter().for_each(JoinHandle::abort);
    for task in tasks.drain(..) {
        task.await.unwrap_err();
    }
}

pub async fn cancel() {
    let mut tasks = Tasks::new();
    loop {
        spawn_all(&mut tasks, sleep_an_hour);
        let_all_start().await;
        cancel_and_join(&mut tasks).await;
        count(size());
    }
}

pub async fn cancel_sleepers() {
    let mut tasks = Tasks::new();
    spawn_all(&mut tasks, sleep_an_hour);
    let_all_start().await;
    phase_begin();
    cancel_and_join(&mut tasks).await;
    phase_end()
}

pub async fn task_local() {
    tokio::task_local!(static KEY: i64);
    KEY.scope(1, async {
        loop {
            count(KEY.get());
            compiler_fence(Ordering::SeqCst); // or the read is hoisted out of the loop
        }
    })
    .await
}

pub fn whole_runs() {
    loop {
        crate::local_runtime().block_on(async {});
        count(1);
    }
}

pub async fn offload() {
    repeat_in_each(|| async {
        loop {
            spawn_blocking(|| ()).await.unwrap();
            count(1);
        }
    })
    .await
}

pub fn remote_call() {
    let runtime = crate::local_runtime();
    let remote = runtime.handle().clone();
    start_other_thread(move || loop {
        remote.block_on(remote.spawn(async {})).unwrap();
        count(1);
    });
    runtime.block_on(pending())
}
