// The mirror of common/meter.h.
package main

import (
	"fmt"
	"os"
	"runtime"
	"sort"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unsafe"
)

var (
	beganWall time.Time
	beganCPU  int64
	seed      uint64 = 88172645463325252
)

func must(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func report(metric string, total, divisor int64) {
	fmt.Printf("%s %.3f\n", metric, float64(total)/float64(divisor))
}

func cpuTime() int64 {
	const processClock = 2
	var now syscall.Timespec
	syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, processClock, uintptr(unsafe.Pointer(&now)), 0)
	return now.Nano()
}

func startClocks() { beganWall, beganCPU = time.Now(), cpuTime() }

func reportClocks(operations int64) {
	wall := time.Since(beganWall)
	report("cpu", cpuTime()-beganCPU, operations)
	report("wall", int64(wall), operations)
}

// pinThread ties the goroutine to a thread of its own on one CPU.
func pinThread(cpu int) {
	runtime.LockOSThread()
	mask := uint64(1) << cpu
	syscall.RawSyscall(syscall.SYS_SCHED_SETAFFINITY, 0, 8, uintptr(unsafe.Pointer(&mask)))
}

func startOtherThread(body func()) {
	go func() { pinThread(1); body() }()
	pinThread(0)
}

func randomBelow(limit int64) int64 {
	seed ^= seed << 13
	seed ^= seed >> 7
	seed ^= seed << 17
	return int64((seed >> 32) * uint64(limit) >> 32)
}

var (
	countdown, stride     int64 = 1, 1
	counted               int64
	firstCheck, lastCheck time.Time
)

func warmUpTasks(tasks int64) { countdown = 3 * tasks }

func count(operations int64) {
	if countdown -= operations; countdown <= 0 {
		checkMeter()
	}
}

func checkMeter() {
	now := time.Now()
	counted += stride - countdown
	if firstCheck.IsZero() {
		firstCheck = now
	}
	if now.Sub(lastCheck) < 200*time.Microsecond {
		stride *= 2
	}
	lastCheck, countdown = now, stride
	if beganWall.IsZero() && now.Sub(firstCheck) >= 10*time.Millisecond {
		counted = 0
		startClocks()
	} else if !beganWall.IsZero() && now.Sub(beganWall) >= 50*time.Millisecond {
		reportClocks(counted)
		os.Exit(0)
	}
}

func statusBytes(field string) int64 {
	text, err := os.ReadFile("/proc/self/status")
	must(err)
	_, rest, _ := strings.Cut(string(text), field)
	kibibytes, err := strconv.ParseInt(strings.Fields(rest)[0], 10, 64)
	must(err)
	return kibibytes * 1024
}

var memoryBefore, pageTables, started, asleep, mostAsleep int64

func phaseBegin() {
	pageTables = statusBytes("VmPTE:")
	memoryBefore = statusBytes("VmRSS:") + pageTables
	startClocks()
}

func phaseEnd() {
	reportClocks(size)
	if mostAsleep == 0 {
		mostAsleep = size
	}
	report("memory", statusBytes("VmHWM:")+pageTables-memoryBefore, mostAsleep)
	os.Exit(0)
}

func phaseCount() {
	if counted++; counted == size {
		phaseEnd()
	}
}

func sleeperBegin() {
	if asleep++; asleep > mostAsleep {
		mostAsleep = asleep
	}
	if started++; started == size {
		pageTables = statusBytes("VmPTE:")
	}
}

func sleeperEnd() { asleep-- }

func measureLateness() {
	delay := time.Duration(size) * time.Microsecond
	var samples []int
	for startClocks(); time.Since(beganWall) < 400*time.Millisecond; {
		began := time.Now()
		time.Sleep(delay)
		samples = append(samples, int(time.Since(began)-delay))
	}
	reportClocks(int64(len(samples)))
	sort.Ints(samples)
	report("median", int64(samples[len(samples)/2]), 1)
	report("p99", int64(samples[len(samples)*99/100]), 1)
	report("early", int64(sort.SearchInts(samples, 0)), 1)
	os.Exit(0)
}
