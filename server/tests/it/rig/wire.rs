//! Blocking HTTP/1.0, in which a body simply runs to the end of its connection.

use std::{
    io::{self, BufRead, BufReader, ErrorKind, Read, Write},
    net::{SocketAddr, TcpStream},
    time::Duration,
};

use bare_server::{Request, Response};

pub fn exchange(address: SocketAddr, request: Request<Vec<u8>>) -> io::Result<Response<Vec<u8>>> {
    let (head, mut socket) = start(address, request)?.into_parts();
    let mut body = Vec::new();
    socket.read_to_end(&mut body)?;
    Ok(Response::from_parts(head, body))
}

pub fn start(address: SocketAddr, request: Request<Vec<u8>>) -> io::Result<Response<BufReader<TcpStream>>> {
    let mut head =
        format!("{} {} HTTP/1.0\r\ncontent-length: {}\r\n", request.method(), request.uri(), request.body().len());
    for (name, value) in request.headers() {
        head += &format!("{name}: {}\r\n", value.to_str().unwrap());
    }
    let mut socket = TcpStream::connect(address)?;
    socket.set_read_timeout(Some(Duration::from_secs(120)))?;
    socket.write_all(&[head.as_bytes(), b"\r\n", request.body()].concat())?;

    let mut socket = BufReader::new(socket);
    let mut lines = (&mut socket).lines().map_while(Result::ok);
    let status = lines.next().ok_or(ErrorKind::UnexpectedEof)?;
    let mut response = Response::builder().status(status.split(' ').nth(1).unwrap());
    for line in lines.take_while(|line| !line.is_empty()) {
        let (name, value) = line.split_once(": ").unwrap();
        response = response.header(name, value);
    }
    Ok(response.body(socket).unwrap())
}
