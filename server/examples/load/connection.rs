//! Just enough HTTP/1.1, so that the generator leaves the cores to the server.

use bare_protocol::api::ACK_INTERVAL_HEADER;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
};

pub struct Connection {
    socket: BufReader<TcpStream>,
    line: String,
}

#[derive(Default)]
pub struct Reply {
    pub ack_interval: u64,
    pub body: Vec<u8>,
}

impl Connection {
    pub async fn open(port: u16) -> Self {
        let socket = TcpStream::connect(("127.0.0.1", port)).await.unwrap();
        socket.set_nodelay(true).unwrap();
        Self { socket: BufReader::with_capacity(32 * 1024, socket), line: String::new() }
    }

    /// Each of `headers` ends in CRLF. Panics unless the status is 2xx.
    pub async fn start(&mut self, route: &str, headers: &str, body: &str) {
        let request =
            format!("{route} HTTP/1.1\r\nhost: localhost\r\n{headers}content-length: {}\r\n\r\n{body}", body.len());
        self.socket.write_all(request.as_bytes()).await.unwrap();
        let status = self.line().await;
        assert!(status.starts_with("HTTP/1.1 2"), "{route}: {status}");
    }

    pub async fn call(&mut self, route: &str, headers: &str, body: &str) -> Reply {
        self.start(route, headers, body).await;
        let mut reply = Reply::default();
        while let Some((name, value)) = self.line().await.trim_end().split_once(": ") {
            if name.eq_ignore_ascii_case("content-length") {
                reply.body.resize(value.parse().unwrap(), 0);
            } else if name == ACK_INTERVAL_HEADER {
                reply.ack_interval = value.parse().unwrap();
            }
        }
        self.socket.read_exact(&mut reply.body).await.unwrap();
        reply
    }

    pub async fn line(&mut self) -> &str {
        self.line.clear();
        assert!(self.socket.read_line(&mut self.line).await.unwrap() > 0, "the server closed a connection");
        &self.line
    }
}
