// Sockets on the loopback interface.
package main

import (
	"bytes"
	"context"
	"net"
	"time"
)

// Keep-alive is on by default, and would cost system calls that no other driver makes.
const noKeepAlive = -1

func listen() net.Listener {
	options := net.ListenConfig{KeepAlive: noKeepAlive}
	listener, err := options.Listen(context.Background(), "tcp4", "127.0.0.1:0")
	must(err)
	return listener
}

func accept(listener net.Listener) net.Conn {
	connection, err := listener.Accept()
	must(err)
	return connection
}

func connect(address string) net.Conn {
	connection, err := (&net.Dialer{KeepAlive: noKeepAlive}).Dial("tcp4", address)
	must(err)
	return connection
}

func echoConnection(connection net.Conn) {
	defer connection.Close()
	for buffer := make([]byte, 1024); ; {
		received, err := connection.Read(buffer)
		if err == nil {
			_, err = connection.Write(buffer[:received])
		}
		if err != nil {
			return
		}
	}
}

func echo() {
	listener := listen()
	report("port", int64(listener.Addr().(*net.TCPAddr).Port), 1)
	for {
		go echoConnection(accept(listener))
	}
}

func echoMixed() {
	startYielders()
	go spawnAndJoin(loadSleepers, func() {
		for {
			time.Sleep(10 * time.Millisecond)
		}
	})
	echo()
}

func connectAndAccept() {
	listener := listen()
	for address := listener.Addr().String(); ; count(1) {
		client := connect(address)
		must(accept(listener).Close())
		must(client.Close())
	}
}

func bindUDP() *net.UDPConn {
	bound, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(err)
	return bound
}

func returnDatagrams(bound *net.UDPConn) {
	for buffer := make([]byte, messageSize); ; count(1) {
		received, sender, err := bound.ReadFromUDPAddrPort(buffer)
		must(err)
		_, err = bound.WriteToUDPAddrPort(buffer[:received], sender)
		must(err)
	}
}

func udp() {
	first, second := bindUDP(), bindUDP()
	go returnDatagrams(second)
	_, err := first.WriteTo(make([]byte, messageSize), second.LocalAddr())
	must(err)
	returnDatagrams(first)
}

func bulk() {
	listener := listen()
	writer := connect(listener.Addr().String())
	reader := accept(listener)
	go func() {
		for block := bytes.Repeat([]byte{'x'}, int(size)); ; {
			_, err := writer.Write(block)
			must(err)
		}
	}()
	for buffer, uncounted := make([]byte, 256*1024), 0; ; uncounted %= 1024 {
		received, err := reader.Read(buffer)
		must(err)
		uncounted += received
		count(int64(uncounted / 1024))
	}
}
