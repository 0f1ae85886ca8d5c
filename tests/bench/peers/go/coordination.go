// Channels, select and locks, on one thread and across two.
package main

import (
	"reflect"
	"runtime"
	"sync"
)

func answer(pings, pongs chan int64) {
	for {
		pongs <- <-pings
	}
}

func serve(pings, pongs chan int64) {
	for ; ; count(1) {
		pings <- 0
		<-pongs
	}
}

func roundTrips() {
	pings, pongs := make(chan int64, 1), make(chan int64, 1)
	go answer(pings, pongs)
	serve(pings, pongs)
}

func channelBuffered() {
	items := make(chan int64, size)
	go func() {
		for {
			items <- 0
		}
	}()
	for ; ; count(1) {
		<-items
	}
}

// selectAmongChannels needs reflection for any number of cases but the two written out.
func selectAmongChannels() {
	inputs, replies := make([]chan int64, size), make(chan int64, 1)
	cases := make([]reflect.SelectCase, size)
	for i := range inputs {
		inputs[i] = make(chan int64, 1)
		cases[i] = reflect.SelectCase{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(inputs[i])}
	}
	go func() {
		for {
			for _, input := range inputs {
				input <- 0
				<-replies
			}
		}
	}()
	for ; ; count(1) {
		if size == 2 {
			select {
			case <-inputs[0]:
			case <-inputs[1]:
			}
		} else {
			reflect.Select(cases)
		}
		replies <- 0
	}
}

func future() {
	requests := make(chan chan int64, 1)
	go func() {
		for {
			<-requests <- 0
		}
	}()
	for ; ; count(1) {
		reply := make(chan int64, 1)
		requests <- reply
		<-reply
	}
}

func event() {
	for ; ; count(size) {
		set, waiting := make(chan struct{}), int64(0)
		var ended sync.WaitGroup
		ended.Add(int(size))
		task := func() { waiting++; <-set; ended.Done() }
		for i := int64(0); i < size; i++ {
			go task()
		}
		for waiting < size {
			runtime.Gosched()
		}
		close(set)
		ended.Wait()
	}
}

var mutex sync.Mutex

func mutexFree() {
	for ; ; count(1) {
		mutex.Lock()
		mutex.Unlock()
	}
}

func mutexContended() {
	repeatInEach(func() {
		for ; ; count(1) {
			mutex.Lock()
			runtime.Gosched()
			mutex.Unlock()
		}
	})
}

func parallelMutex() {
	spawnAndJoin(size, func() {
		for ; ; runtime.Gosched() {
			mutex.Lock()
			count(1)
			mutex.Unlock()
		}
	})
}

func semaphore() {
	held := make(chan struct{}, permits)
	repeatInEach(func() {
		for ; ; count(1) {
			held <- struct{}{}
			runtime.Gosched()
			<-held
		}
	})
}

func condition() {
	changed := sync.NewCond(&mutex)
	spawnAndJoin(2, func() {
		for mutex.Lock(); ; count(1) {
			changed.Signal()
			changed.Wait()
		}
	})
}

func threadRoundTrip() {
	pings, pongs := make(chan int64, 1), make(chan int64, 1)
	startOtherThread(func() { answer(pings, pongs) })
	serve(pings, pongs)
}

func post() {
	posts := make(chan func(), 1<<16)
	phaseBegin()
	startOtherThread(func() {
		for i := int64(0); i < size; i++ {
			posts <- phaseCount
		}
	})
	for {
		(<-posts)()
	}
}
