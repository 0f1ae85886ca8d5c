//! Channels, select and locks. Where no bound is needed, the faster unbounded channel serves.
use crate::meter::*;
use crate::tasks::{join_all, let_all_start, repeat_in_each, spawn_all, Tasks};
use std::future::poll_fn;
use std::task::Poll;
use tokio::sync::mpsc::{channel, unbounded_channel, UnboundedReceiver, UnboundedSender};
use tokio::sync::{oneshot, Mutex, Notify, Semaphore};
use tokio::task::spawn;

const PERMITS: usize = 3;

/// Shares a value without the cost of counting references.
fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

pub async fn answer(mut pings: UnboundedReceiver<i64>, pong: UnboundedSender<i64>) {
    while let Some(item) = pings.recv().await {
        pong.send(item).unwrap();
    }
}

async fn serve(ping: UnboundedSender<i64>, mut pongs: UnboundedReceiver<i64>) {
    loop {
        ping.send(0).unwrap();
        pongs.recv().await;
        count(1);
    }
}

pub async fn round_trips() {
    let ((ping, pings), (pong, pongs)) = (unbounded_channel(), unbounded_channel());
    spawn(answer(pings, pong));
    serve(ping, pongs).await
}

pub async fn thread_round_trip() {
    let ((ping, pings), (pong, pongs)) = (unbounded_channel(), unbounded_channel());
    start_other_thread(|| crate::local(answer(pings, pong)));
    serve(ping, pongs).await
}

pub async fn channel_buffered() {
    let (sender, mut items) = channel(size() as usize);
    spawn(async move { while sender.send(0i64).await.is_ok() {} });
    while items.recv().await.is_some() {
        count(1)
    }
}

/// What select! does, for any number of cases: poll each, from a random start.
async fn receive_any(inputs: &mut [UnboundedReceiver<i64>]) {
    poll_fn(|context| {
        let (before, after) = inputs.split_at_mut(random_below(size() as u64) as usize);
        match after.iter_mut().chain(before).any(|input| input.poll_recv(context).is_ready()) {
            true => Poll::Ready(()),
            false => Poll::Pending,
        }
    })
    .await
}

pub async fn select() {
    let (senders, mut inputs): (Vec<_>, Vec<_>) = (0..size()).map(|_| unbounded_channel()).unzip();
    let (reply, mut replies) = unbounded_channel();
    spawn(async move {
        for sender in senders.iter().cycle() {
            sender.send(0).unwrap();
            replies.recv().await;
        }
    });
    loop {
        receive_any(&mut inputs).await;
        reply.send(0i64).unwrap();
        count(1);
    }
}

pub async fn future() {
    let (request, mut requests) = unbounded_channel::<oneshot::Sender<i64>>();
    spawn(async move {
        while let Some(reply) = requests.recv().await {
            reply.send(0).unwrap();
        }
    });
    loop {
        let (promise, reply) = oneshot::channel();
        request.send(promise).unwrap();
        reply.await.unwrap();
        count(1);
    }
}

pub async fn event() {
    let (set, mut tasks) = (leak(Notify::new()), Tasks::new());
    loop {
        spawn_all(&mut tasks, || set.notified());
        let_all_start().await;
        set.notify_waiters();
        join_all(&mut tasks).await;
        count(size());
    }
}

/// Goes to the back of the queue. yield_now would also poll the kernel, and hide the lock's cost.
async fn requeue() {
    let mut queued = false;
    poll_fn(|context| {
        if std::mem::replace(&mut queued, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await
}

pub async fn mutex_free() {
    let mutex = Mutex::new(());
    loop {
        drop(mutex.lock().await);
        count(1);
    }
}

pub async fn mutex_contended() {
    let mutex = leak(Mutex::new(()));
    repeat_in_each(move || async move {
        loop {
            let _held = mutex.lock().await;
            requeue().await;
            count(1);
        }
    })
    .await
}

pub async fn parallel_mutex() {
    let mutex = leak(Mutex::new(()));
    repeat_in_each(move || async move {
        loop {
            let held = mutex.lock().await;
            count(1);
            drop(held);
            requeue().await;
        }
    })
    .await
}

pub async fn semaphore() {
    let permits = leak(Semaphore::new(PERMITS));
    repeat_in_each(move || async move {
        loop {
            let _held = permits.acquire().await.unwrap();
            requeue().await;
            count(1);
        }
    })
    .await
}

pub async fn post() {
    let (sender, mut posts) = unbounded_channel::<fn()>();
    phase_begin();
    start_other_thread(move || (0..size()).for_each(|_| sender.send(phase_count).unwrap()));
    while let Some(callback) = posts.recv().await {
        callback()
    }
}
