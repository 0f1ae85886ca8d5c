//! Sockets on the loopback interface.
use crate::meter::*;
use std::time::Duration;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream, UdpSocket};
use tokio::task::spawn;

const ANY_PORT: &str = "127.0.0.1:0";
const LOAD_SLEEPERS: usize = 1000;
const MESSAGE_SIZE: usize = 64;

async fn echo_connection(mut connection: TcpStream) {
    let mut buffer = [0; 1024];
    while let Ok(received @ 1..) = connection.read(&mut buffer).await {
        if connection.write_all(&buffer[..received]).await.is_err() {
            break;
        }
    }
}

pub async fn echo() {
    let listener = TcpListener::bind(ANY_PORT).await.unwrap();
    report("port", listener.local_addr().unwrap().port().into(), 1);
    loop {
        let (connection, _) = listener.accept().await.unwrap();
        connection.set_nodelay(true).unwrap();
        spawn(echo_connection(connection));
    }
}

pub async fn echo_mixed() {
    crate::tasks::start_yielders();
    for _ in 0..LOAD_SLEEPERS {
        spawn(async {
            loop {
                tokio::time::sleep(Duration::from_millis(10)).await
            }
        });
    }
    echo().await
}

pub async fn connect_and_accept() {
    let listener = TcpListener::bind(ANY_PORT).await.unwrap();
    let address = listener.local_addr().unwrap();
    loop {
        let client = TcpStream::connect(address).await.unwrap();
        drop(listener.accept().await.unwrap());
        drop(client);
        count(1);
    }
}

async fn return_datagrams(bound: UdpSocket) {
    let mut buffer = [0; MESSAGE_SIZE];
    loop {
        let (received, sender) = bound.recv_from(&mut buffer).await.unwrap();
        bound.send_to(&buffer[..received], sender).await.unwrap();
        count(1);
    }
}

pub async fn udp() {
    let first = UdpSocket::bind(ANY_PORT).await.unwrap();
    let second = UdpSocket::bind(ANY_PORT).await.unwrap();
    first.send_to(&[0; MESSAGE_SIZE], second.local_addr().unwrap()).await.unwrap();
    spawn(return_datagrams(second));
    return_datagrams(first).await
}

pub async fn bulk() {
    let listener = TcpListener::bind(ANY_PORT).await.unwrap();
    let mut writer = TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
    let (mut reader, _) = listener.accept().await.unwrap();
    let block = vec![b'x'; size() as usize];
    writer.set_nodelay(true).unwrap();
    spawn(async move { while writer.write_all(&block).await.is_ok() {} });
    let (mut buffer, mut uncounted) = (vec![0; 256 * 1024], 0);
    loop {
        uncounted += reader.read(&mut buffer).await.unwrap() as i64;
        count(uncounted / 1024);
        uncounted %= 1024;
    }
}
