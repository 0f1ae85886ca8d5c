//! Tokio: the current-thread runtime, or for parallel workloads one worker for each CPU given.
mod coordination;
mod meter;
mod network;
mod tasks;
mod time;

use std::future::Future;
use tokio::runtime::{Builder, Runtime};

pub fn local_runtime() -> Runtime {
    Builder::new_current_thread().enable_all().build().unwrap()
}

fn parallel_runtime() -> Runtime {
    Builder::new_multi_thread().enable_all().build().unwrap()
}

/// Spawns `body`, because the future given to block_on is scheduled more slowly than a task.
fn run_in(runtime: Runtime, body: impl Future<Output = ()> + Send + 'static) {
    runtime.block_on(runtime.spawn(body)).unwrap()
}

pub fn local(body: impl Future<Output = ()> + Send + 'static) {
    run_in(local_runtime(), body)
}

fn parallel(body: impl Future<Output = ()> + Send + 'static) {
    run_in(parallel_runtime(), body)
}

const WORKLOADS: &[(&str, fn())] = &[
    ("yield", || local(tasks::yielders())),
    ("yield_timer", || local(tasks::yielders_beside_a_timer())),
    ("spawn", || local(tasks::spawn_batches())),
    ("group", || local(tasks::group())),
    ("race", || local(tasks::race())),
    ("cancel", || local(tasks::cancel())),
    ("cancel_sleepers", || local(tasks::cancel_sleepers())),
    ("local", || local(tasks::task_local())),
    ("run", tasks::whole_runs),
    ("offload", || local(tasks::offload())),
    ("remote_call", tasks::remote_call),
    ("sleepers", || local(time::sleepers())),
    ("lateness", || local(meter::lateness())),
    ("lateness_loaded", || local(time::lateness_loaded())),
    ("deadline_ready", || local(time::deadline_ready())),
    ("deadline_unused", || local(time::deadline_unused())),
    ("deadline_passes", || local(time::deadline_passes())),
    ("interval", || local(time::intervals())),
    ("timer_rearm", || local(time::rearm(time::within_a_minute))),
    ("timer_years", || local(time::rearm(time::within_two_years))),
    ("timer_unused", || local(time::timer_unused())),
    ("timer_fire", || local(time::fire(time::within_a_second))),
    ("timer_equal", || local(time::fire(time::in_a_moment))),
    ("channel", || local(coordination::round_trips())),
    ("channel_buffered", || local(coordination::channel_buffered())),
    ("select", || local(coordination::select())),
    ("future", || local(coordination::future())),
    ("event", || local(coordination::event())),
    ("mutex_free", || local(coordination::mutex_free())),
    ("mutex", || local(coordination::mutex_contended())),
    ("semaphore", || local(coordination::semaphore())),
    ("parallel_spawn", || parallel(tasks::spawn_batches())),
    ("parallel_spawn_main", || parallel_runtime().block_on(tasks::spawn_batches())),
    ("parallel_channel", || parallel(coordination::channel_buffered())),
    ("parallel_round_trip", || parallel(coordination::round_trips())),
    ("parallel_mutex", || parallel(coordination::parallel_mutex())),
    ("thread_round_trip", || local(coordination::thread_round_trip())),
    ("post", || local(coordination::post())),
    ("echo", || local(network::echo())),
    ("echo_mixed", || local(network::echo_mixed())),
    ("connect", || local(network::connect_and_accept())),
    ("udp", || local(network::udp())),
    ("bulk", || local(network::bulk())),
];

fn main() {
    match &std::env::args().collect::<Vec<_>>()[1..] {
        [] => WORKLOADS.iter().for_each(|(name, _)| println!("{name}")),
        [wanted, size] => {
            let found = WORKLOADS.iter().find(|(name, _)| name == wanted);
            meter::SIZE.set(size.parse().expect("the size must be a number"));
            found.expect("no such workload").1()
        }
        _ => panic!("expected WORKLOAD SIZE, or nothing for a list"),
    }
}
