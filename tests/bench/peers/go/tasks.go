// Yielding, spawning and cancelling.
package main

import (
	"context"
	"runtime"
	"sync"
	"time"
)

func spawnAndJoin(tasks int64, body func()) {
	var group sync.WaitGroup
	group.Add(int(tasks))
	task := func() { body(); group.Done() }
	for i := int64(0); i < tasks; i++ {
		go task()
	}
	group.Wait()
}

// repeatInEach holds the goroutines until all exist, since the first could otherwise end the
// measurement before the last was made.
func repeatInEach(body func()) {
	var gate sync.WaitGroup
	gate.Add(int(size))
	warmUpTasks(size)
	spawnAndJoin(size, func() { gate.Done(); gate.Wait(); body() })
}

func startYielders() {
	go spawnAndJoin(loadYielders, func() {
		for {
			runtime.Gosched()
		}
	})
}

func yielders() {
	repeatInEach(func() {
		for ; ; count(1) {
			runtime.Gosched()
		}
	})
}

func yieldersBesideATimer() {
	go time.Sleep(time.Hour)
	yielders()
}

//go:noinline
func yieldDeeply(depth int) byte {
	var frame [64]byte
	if depth > 1 {
		frame[depth] = yieldDeeply(depth - 1)
	} else {
		runtime.Gosched()
	}
	return frame[depth/2]
}

func deepYielders() {
	repeatInEach(func() {
		for ; ; count(1) {
			yieldDeeply(callDepth)
		}
	})
}

func spawnBatches() {
	for ; ; count(size) {
		spawnAndJoin(size, func() {})
	}
}

func sleepAnHour(scope context.Context) {
	timer := time.NewTimer(time.Hour)
	select {
	case <-timer.C:
	case <-scope.Done():
		timer.Stop()
	}
}

// putToSleep returns once the goroutines sleep, with a function that cancels and joins them.
func putToSleep(tasks int64) func() {
	var begun, ended sync.WaitGroup
	begun.Add(int(tasks))
	ended.Add(int(tasks))
	scope, stop := context.WithCancel(context.Background())
	task := func() { begun.Done(); sleepAnHour(scope); ended.Done() }
	for i := int64(0); i < tasks; i++ {
		go task()
	}
	begun.Wait()
	return func() { stop(); ended.Wait() }
}

func cancel() {
	for ; ; count(size) {
		putToSleep(size)()
	}
}

func cancelSleepers() {
	cancelAndJoin := putToSleep(size)
	phaseBegin()
	cancelAndJoin()
	phaseEnd()
}

func race() {
	for ; ; count(1) {
		cancelLosers := putToSleep(size - 1)
		spawnAndJoin(1, func() {})
		cancelLosers()
	}
}
