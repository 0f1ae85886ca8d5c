// Sleeps, deadlines, tickers and timers.
package main

import (
	"runtime"
	"time"
)

const changesPerRound = 1024

func sleepers() {
	phaseBegin()
	spawnAndJoin(size, func() {
		sleeperBegin()
		time.Sleep(time.Second)
		sleeperEnd()
	})
	phaseEnd()
}

func latenessLoaded() {
	startYielders()
	measureLateness()
}

// receiveWithin reuses one timer, which is cheaper than a context.
func receiveWithin(items chan int64, timer *time.Timer, limit time.Duration) {
	timer.Reset(limit)
	select {
	case <-items:
		timer.Stop()
	case <-timer.C:
	}
}

func countReceivesInTime(sent, received chan int64) {
	for timer := time.NewTimer(time.Hour); ; count(1) {
		sent <- 0
		receiveWithin(received, timer, 30*time.Second)
	}
}

func deadlineReady() {
	items := make(chan int64, 1)
	countReceivesInTime(items, items)
}

func deadlineUnused() {
	repeatInEach(func() {
		pings, pongs := make(chan int64, 1), make(chan int64, 1)
		go answer(pings, pongs)
		countReceivesInTime(pings, pongs)
	})
}

func deadlinePasses() {
	repeatInEach(func() {
		for silent, timer := make(chan int64), time.NewTimer(time.Hour); ; count(1) {
			receiveWithin(silent, timer, time.Millisecond)
		}
	})
}

func interval() {
	repeatInEach(func() {
		for range time.Tick(time.Millisecond) {
			count(1)
		}
	})
}

func microsecondsBelow(limit int64) time.Duration {
	return time.Duration(randomBelow(limit)) * time.Microsecond
}

func withinASecond() time.Duration  { return microsecondsBelow(1_000_000) }
func withinAMinute() time.Duration  { return time.Second + microsecondsBelow(59_000_000) }
func withinTwoYears() time.Duration { return (time.Second + withinASecond()) << randomBelow(26) }
func inAMoment() time.Duration      { return 100 * time.Millisecond }
func inHalfAMinute() time.Duration  { return 30 * time.Second }

func armAll(delay func() time.Duration) []*time.Timer {
	timers := make([]*time.Timer, size)
	for i := range timers {
		timers[i] = time.AfterFunc(delay(), func() {})
	}
	runtime.GC()
	return timers
}

func rearm(delay func() time.Duration) {
	for timers := armAll(delay); ; runtime.Gosched() {
		for i := 0; i < changesPerRound; i++ {
			timers[randomBelow(size)].Reset(delay())
		}
		count(changesPerRound)
	}
}

func timerUnused() {
	for timers, oldest := armAll(inHalfAMinute), 0; ; runtime.Gosched() {
		for i := 0; i < changesPerRound; i++ {
			timers[oldest].Stop()
			timers[oldest].Reset(inHalfAMinute())
			if oldest++; oldest == len(timers) {
				oldest = 0
			}
		}
		count(changesPerRound)
	}
}

func fire(delay func() time.Duration) {
	phaseBegin()
	for i := int64(0); i < size; i++ {
		time.AfterFunc(delay(), phaseCount)
	}
}
