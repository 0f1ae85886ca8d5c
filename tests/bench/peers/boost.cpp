// Boost.Fiber on its round-robin scheduler, with unguarded stacks. Short-lived fibers take theirs
// from a pool; the rest use malloc, whose addresses spread better over the cache.
#include "meter.h"

#include <boost/fiber/all.hpp>
#include <memory>
#include <vector>

namespace
{

namespace fibers = boost::fibers;
using boost::this_fiber::sleep_for;
using boost::this_fiber::yield;
using std::chrono::nanoseconds;
using channel = fibers::buffered_channel<long>;

template <class Body> fibers::fiber spawn(Body body)
{
    return fibers::fiber(std::allocator_arg, fibers::fixedsize_stack(PEER_STACK_SIZE), body);
}

template <class Body> fibers::fiber spawn_pooled(Body body)
{
    static fibers::pooled_fixedsize_stack pool(PEER_STACK_SIZE);
    return fibers::fiber(std::allocator_arg, pool, body);
}

template <class Body> void spawn_and_join(long count, Body body)
{
    std::vector<fibers::fiber> all;
    all.reserve(count);
    for (long i = 0; i < count; i++)
        all.push_back(spawn(body));
    for (auto &each : all)
        each.join();
}

// Has workload_size fibers each count `operation` for ever.
template <class Operation> void repeat_in_each(Operation operation)
{
    warm_up_tasks(workload_size);
    spawn_and_join(workload_size, [operation] {
        for (;; count_operations(1))
            operation();
    });
}

void yielders()
{
    repeat_in_each([] { yield(); });
}

void yielders_beside_a_timer()
{
    spawn([] { sleep_for(nanoseconds(HOUR)); }).detach();
    yielders();
}

void deep_yielders()
{
    repeat_in_each([] { call_deeply(CALL_DEPTH, [] { yield(); }); });
}

void spawn_batches()
{
    std::vector<fibers::fiber> all(workload_size);
    for (;; count_operations(workload_size)) {
        for (auto &each : all)
            each = spawn_pooled([] {});
        for (auto &each : all)
            each.join();
    }
}

void sleepers()
{
    phase_begin();
    spawn_and_join(workload_size, [] {
        sleeper_begin();
        sleep_for(nanoseconds(SECOND));
        sleeper_end();
    });
    phase_end();
}

void lateness()
{
    for (;; lateness_end())
        sleep_for(nanoseconds(lateness_begin()));
}

void lateness_loaded()
{
    for (int i = 0; i < LOAD_YIELDERS; i++) {
        spawn([] {
            for (;;)
                yield();
        }).detach();
    }
    lateness();
}

void answer(channel &pings, channel &pongs)
{
    for (;;)
        pongs.push(pings.value_pop());
}

template <class Receive> void round_trips(Receive receive)
{
    channel pings(2), pongs(2);
    spawn([&] { answer(pings, pongs); }).detach();
    for (;; count_operations(1)) {
        pings.push(0);
        receive(pongs);
    }
}

void channel_round_trip()
{
    round_trips([](channel &pongs) { pongs.value_pop(); });
}

void receive_in_time(channel &items)
{
    long item;
    if (items.pop_wait_for(item, nanoseconds(30 * SECOND)) != fibers::channel_op_status::success)
        fail("pop_wait_for", "gave no item");
}

void deadline_unused()
{
    warm_up_tasks(workload_size);
    spawn_and_join(workload_size, [] { round_trips(receive_in_time); });
}

void deadline_ready()
{
    channel items(2);
    for (;; count_operations(1)) {
        items.push(0);
        receive_in_time(items);
    }
}

void deadline_passes()
{
    warm_up_tasks(workload_size);
    spawn_and_join(workload_size, [] {
        channel silent(2);
        for (long item;; count_operations(1))
            silent.pop_wait_for(item, nanoseconds(MILLISECOND));
    });
}

// A channel holds one item less than its size, which must be a power of two.
void channel_buffered()
{
    size_t size = 2;
    while (size <= static_cast<size_t>(workload_size))
        size *= 2;
    channel items(size);
    spawn([&] {
        for (;;)
            items.push(0);
    }).detach();
    for (;; count_operations(1))
        items.value_pop();
}

void future()
{
    fibers::buffered_channel<fibers::promise<long>> requests(2);
    spawn([&] {
        for (;;)
            requests.value_pop().set_value(0);
    }).detach();
    for (;; count_operations(1)) {
        fibers::promise<long> promise;
        auto reply = promise.get_future();
        requests.push(std::move(promise));
        reply.get();
    }
}

void event()
{
    std::vector<fibers::fiber> all(workload_size);
    for (;; count_operations(workload_size)) {
        fibers::promise<void> promise;
        auto set = promise.get_future().share();
        for (auto &each : all)
            each = spawn_pooled([&] { set.wait(); });
        yield();
        promise.set_value();
        for (auto &each : all)
            each.join();
    }
}

void mutex_free()
{
    fibers::mutex mutex;
    for (;; count_operations(1))
        std::lock_guard<fibers::mutex> held(mutex);
}

void mutex_contended()
{
    fibers::mutex mutex;
    repeat_in_each([&] {
        std::lock_guard<fibers::mutex> held(mutex);
        yield();
    });
}

void condition()
{
    fibers::mutex mutex;
    fibers::condition_variable changed;
    spawn_and_join(2, [&] {
        std::unique_lock<fibers::mutex> held(mutex);
        for (;; count_operations(1)) {
            changed.notify_one();
            changed.wait(held);
        }
    });
}

void local()
{
    fibers::fiber_specific_ptr<long> key;
    key.reset(new long(1));
    for (;;)
        count_operations(*key);
}

void post()
{
    static fibers::buffered_channel<callback *> posts(1 << 16);
    phase_begin();
    start_other_thread([](void *arg) {
        for (long i = 0; i < workload_size; i++)
            posts.push(phase_count);
        return arg;
    });
    for (;;)
        posts.value_pop()();
}

void thread_round_trip()
{
    static channel pings(2), pongs(2);
    start_other_thread([](void *arg) {
        answer(pings, pongs);
        return arg;
    });
    for (;; count_operations(1)) {
        pings.push(0);
        pongs.value_pop();
    }
}

// The thread's main fiber is scheduled differently from the others.
void run_in_fiber(callback *body)
{
    spawn(body).join();
}

const workload workloads[] = {
    {"yield", yielders, run_in_fiber},
    {"yield_timer", yielders_beside_a_timer, run_in_fiber},
    {"yield_deep", deep_yielders, run_in_fiber},
    {"spawn", spawn_batches, run_in_fiber},
    {"sleepers", sleepers, run_in_fiber},
    {"lateness", lateness, run_in_fiber},
    {"lateness_loaded", lateness_loaded, run_in_fiber},
    {"channel", channel_round_trip, run_in_fiber},
    {"channel_buffered", channel_buffered, run_in_fiber},
    {"deadline_unused", deadline_unused, run_in_fiber},
    {"deadline_ready", deadline_ready, run_in_fiber},
    {"deadline_passes", deadline_passes, run_in_fiber},
    {"future", future, run_in_fiber},
    {"event", event, run_in_fiber},
    {"mutex_free", mutex_free, run_in_fiber},
    {"mutex", mutex_contended, run_in_fiber},
    {"condition", condition, run_in_fiber},
    {"local", local, run_in_fiber},
    {"post", post, run_in_fiber},
    {"thread_round_trip", thread_round_trip, run_in_fiber},
    {nullptr, nullptr, nullptr},
};

} // namespace

int main(int argc, char **argv)
{
    const workload *tables[] = {workloads, nullptr};
    return driver_main(argc, argv, tables);
}
