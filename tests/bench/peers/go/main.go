// Go, with one processor for each CPU that it is given. Nearly all workloads get one, which is why
// their goroutines share the meter without a lock.
package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"
)

const (
	callDepth    = 32
	loadYielders = 100
	loadSleepers = 1000
	permits      = 3
	messageSize  = 64
)

var size int64

var workloads = map[string]func(){
	"yield":               yielders,
	"yield_timer":         yieldersBesideATimer,
	"yield_deep":          deepYielders,
	"spawn":               spawnBatches,
	"group":               spawnBatches,
	"race":                race,
	"cancel":              cancel,
	"cancel_sleepers":     cancelSleepers,
	"sleepers":            sleepers,
	"lateness":            measureLateness,
	"lateness_loaded":     latenessLoaded,
	"deadline_ready":      deadlineReady,
	"deadline_unused":     deadlineUnused,
	"deadline_passes":     deadlinePasses,
	"interval":            interval,
	"timer_rearm":         func() { rearm(withinAMinute) },
	"timer_years":         func() { rearm(withinTwoYears) },
	"timer_unused":        timerUnused,
	"timer_fire":          func() { fire(withinASecond) },
	"timer_equal":         func() { fire(inAMoment) },
	"channel":             roundTrips,
	"channel_buffered":    channelBuffered,
	"select":              selectAmongChannels,
	"future":              future,
	"event":               event,
	"mutex_free":          mutexFree,
	"mutex":               mutexContended,
	"semaphore":           semaphore,
	"condition":           condition,
	"parallel_spawn":      spawnBatches,
	"parallel_spawn_main": spawnBatches,
	"parallel_channel":    channelBuffered,
	"parallel_round_trip": roundTrips,
	"parallel_mutex":      parallelMutex,
	"thread_round_trip":   threadRoundTrip,
	"post":                post,
	"echo":                echo,
	"echo_mixed":          echoMixed,
	"connect":             connectAndAccept,
	"udp":                 udp,
	"bulk":                bulk,
}

func main() {
	if len(os.Args) == 1 {
		for name := range workloads {
			fmt.Println(name)
		}
		return
	}
	if len(os.Args) != 3 || workloads[os.Args[1]] == nil {
		must(errors.New("expected WORKLOAD SIZE, or nothing for a list"))
	}
	var err error
	size, err = strconv.ParseInt(os.Args[2], 10, 64)
	must(err)
	workloads[os.Args[1]]()
	select {}
}
