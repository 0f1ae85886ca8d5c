//! The mirror of common/meter.h.
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::time::Duration;

const MILLISECOND: i64 = 1_000_000;

/// Used by one thread at a time, so plain loads and stores do.
pub struct Cell(AtomicI64);

impl Cell {
    pub const fn new(value: i64) -> Self {
        Cell(AtomicI64::new(value))
    }
    pub fn get(&self) -> i64 {
        self.0.load(Relaxed)
    }
    pub fn set(&self, value: i64) {
        self.0.store(value, Relaxed)
    }
    pub fn add(&self, change: i64) -> i64 {
        let value = self.get() + change;
        self.set(value);
        value
    }
}

pub static SIZE: Cell = Cell::new(0);
static BEGAN_WALL: Cell = Cell::new(0);
static BEGAN_CPU: Cell = Cell::new(0);
static COUNTDOWN: Cell = Cell::new(1);
static COUNTED: Cell = Cell::new(0);
static MEMORY_BEFORE: Cell = Cell::new(0);
static PAGE_TABLES: Cell = Cell::new(0);
static ASLEEP: Cell = Cell::new(0);
static MOST_ASLEEP: Cell = Cell::new(0);

pub fn size() -> i64 {
    SIZE.get()
}

pub fn report(metric: &str, total: i64, divisor: i64) {
    println!("{metric} {:.3}", total as f64 / divisor as f64)
}

fn read_clock(clock: libc::clockid_t) -> i64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    unsafe { libc::clock_gettime(clock, &mut time) };
    time.tv_sec * 1000 * MILLISECOND + time.tv_nsec
}

fn wall_time() -> i64 {
    read_clock(libc::CLOCK_MONOTONIC)
}

fn start_clocks() {
    BEGAN_WALL.set(wall_time());
    BEGAN_CPU.set(read_clock(libc::CLOCK_PROCESS_CPUTIME_ID));
}

fn report_clocks(operations: i64) {
    let wall = wall_time() - BEGAN_WALL.get();
    report("cpu", read_clock(libc::CLOCK_PROCESS_CPUTIME_ID) - BEGAN_CPU.get(), operations);
    report("wall", wall, operations);
}

fn pin_thread(cpu: usize) {
    unsafe {
        let mut cpus: libc::cpu_set_t = std::mem::zeroed();
        libc::CPU_SET(cpu, &mut cpus);
        assert_eq!(libc::sched_setaffinity(0, std::mem::size_of_val(&cpus), &cpus), 0);
    }
}

pub fn start_other_thread(body: impl FnOnce() + Send + 'static) {
    pin_thread(1);
    std::thread::spawn(body);
    pin_thread(0);
}

pub fn random_below(limit: u64) -> u64 {
    static STATE: Cell = Cell::new(88172645463325252);
    let mut state = STATE.get() as u64;
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    STATE.set(state as i64);
    ((state >> 32) * limit) >> 32
}

pub fn warm_up_tasks(tasks: i64) {
    COUNTDOWN.set(3 * tasks)
}

#[inline]
pub fn count(operations: i64) {
    if COUNTDOWN.add(-operations) <= 0 {
        check_meter()
    }
}

#[cold]
fn check_meter() {
    static STRIDE: Cell = Cell::new(1);
    static FIRST_CHECK: Cell = Cell::new(0);
    static LAST_CHECK: Cell = Cell::new(0);
    let now = wall_time();
    COUNTED.add(STRIDE.get() - COUNTDOWN.get());
    if FIRST_CHECK.get() == 0 {
        FIRST_CHECK.set(now);
    }
    if now - LAST_CHECK.get() < MILLISECOND / 5 {
        STRIDE.add(STRIDE.get());
    }
    LAST_CHECK.set(now);
    COUNTDOWN.set(STRIDE.get());
    if BEGAN_WALL.get() == 0 && now - FIRST_CHECK.get() >= 10 * MILLISECOND {
        COUNTED.set(0);
        start_clocks();
    } else if BEGAN_WALL.get() != 0 && now - BEGAN_WALL.get() >= 50 * MILLISECOND {
        report_clocks(COUNTED.get());
        std::process::exit(0);
    }
}

fn status_bytes(field: &str) -> i64 {
    let text = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = text.lines().find(|line| line.starts_with(field)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<i64>().unwrap() * 1024
}

pub fn phase_begin() {
    PAGE_TABLES.set(status_bytes("VmPTE:"));
    MEMORY_BEFORE.set(status_bytes("VmRSS:") + PAGE_TABLES.get());
    start_clocks();
}

pub fn phase_end() {
    report_clocks(size());
    let memory = status_bytes("VmHWM:") + PAGE_TABLES.get() - MEMORY_BEFORE.get();
    report("memory", memory, if MOST_ASLEEP.get() > 0 { MOST_ASLEEP.get() } else { size() });
    std::process::exit(0);
}

pub fn phase_count() {
    if COUNTED.add(1) == size() {
        phase_end()
    }
}

pub fn sleeper_begin() {
    MOST_ASLEEP.set(MOST_ASLEEP.get().max(ASLEEP.add(1)));
    if COUNTED.add(1) == size() {
        PAGE_TABLES.set(status_bytes("VmPTE:"));
    }
}

pub fn sleeper_end() {
    ASLEEP.add(-1);
}

pub async fn lateness() {
    let mut samples = Vec::new();
    start_clocks();
    while wall_time() - BEGAN_WALL.get() < 400 * MILLISECOND {
        let began = wall_time();
        tokio::time::sleep(Duration::from_micros(size() as u64)).await;
        samples.push(wall_time() - began - size() * 1000);
    }
    report_clocks(samples.len() as i64);
    samples.sort();
    report("median", samples[samples.len() / 2], 1);
    report("p99", samples[samples.len() * 99 / 100], 1);
    report("early", samples.partition_point(|&sample| sample < 0) as i64, 1);
    std::process::exit(0);
}
