//! A push service on loopback, with a browser behind it: it checks the VAPID token and decrypts the payload.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpListener,
    sync::{Arc, mpsc},
    thread,
    time::Duration,
};

use aes_gcm::{Aes128Gcm, KeyInit, aead::Aead};
use hkdf::Hkdf;
use p256::{
    PublicKey, SecretKey,
    ecdsa::{Signature, VerifyingKey, signature::Verifier},
    elliptic_curve::sec1::ToSec1Point,
};
use sha2::Sha256;
use tokio_rustls::rustls::{ServerConfig, ServerConnection, StreamOwned, pki_types::PrivateKeyDer};

use super::{Value, b64, json, unb64};

const AUTH: [u8; 16] = [8; 16];

fn browser_key() -> SecretKey {
    SecretKey::from_slice(&[9; 32]).unwrap()
}

pub fn subscription(endpoint: &str) -> Value {
    let keys = json!({ "p256dh": b64(browser_key().public_key().to_sec1_point(false)), "auth": b64(AUTH) + "==" });
    json!({ "subscription": { "endpoint": endpoint, "expirationTime": null, "keys": keys } })
}

pub struct PushService {
    pub port: u16,
    pub certificate: Vec<u8>,
    requests: mpsc::Receiver<Push>,
}

/// A request that is waiting for its answer.
pub struct Push {
    pub head: String,
    body: Vec<u8>,
    socket: Box<dyn Write + Send>,
}

impl PushService {
    pub fn start() -> Self {
        let made = rcgen::generate_simple_self_signed(["127.0.0.1".into(), "localhost".into()]).unwrap();
        let key = PrivateKeyDer::try_from(made.signing_key.serialize_der()).unwrap();
        #[expect(deprecated, reason = "the server is built with this provider alone")]
        let config = ServerConfig::builder().with_no_client_auth().with_single_cert(vec![made.cert.der().clone()], key);
        let (config, listener) = (Arc::new(config.unwrap()), TcpListener::bind("127.0.0.1:0").unwrap());
        let (port, (received, requests)) = (listener.local_addr().unwrap().port(), mpsc::channel());
        thread::spawn(move || {
            for socket in listener.incoming() {
                let mut socket =
                    BufReader::new(StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), socket.unwrap()));
                let lines = (&mut socket).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
                let head = lines.collect::<Vec<_>>().join("\n");
                let Some(length) = header(&head, "content-length") else { continue };
                let mut body = vec![0; length.parse().unwrap()];
                if socket.read_exact(&mut body).is_ok() {
                    let _ = received.send(Push { head, body, socket: Box::new(socket.into_inner()) });
                }
            }
        });
        Self { port, certificate: made.cert.der().to_vec(), requests }
    }

    pub fn next(&self) -> Push {
        self.requests.recv_timeout(Duration::from_secs(120)).unwrap()
    }

    pub fn received(&self) -> Option<Push> {
        self.requests.try_recv().ok()
    }
}

impl Push {
    pub fn header(&self, name: &str) -> &str {
        header(&self.head, name).unwrap()
    }

    /// The token's claims, once its signature has been checked against this key.
    pub fn claims(&self, public_key: &str) -> Value {
        let (token, key) = self.header("authorization").strip_prefix("vapid t=").unwrap().split_once(", k=").unwrap();
        assert_eq!(key, public_key);
        let (signed, signature) = token.rsplit_once('.').unwrap();
        let signature = Signature::from_slice(&unb64(signature)).unwrap();
        VerifyingKey::from_sec1_bytes(&unb64(key)).unwrap().verify(signed.as_bytes(), &signature).unwrap();
        let parts: Vec<Value> = signed.split('.').map(|part| serde_json::from_slice(&unb64(part)).unwrap()).collect();
        assert_eq!(parts[0]["alg"], "ES256");
        parts[1].clone()
    }

    pub fn payload(&self) -> Value {
        let (salt, sender, record) = (&self.body[..16], &self.body[21..86], &self.body[86..]);
        let shared = p256::ecdh::diffie_hellman(
            browser_key().to_nonzero_scalar(),
            PublicKey::from_sec1_bytes(sender).unwrap().as_affine(),
        );
        let (mut secret, mut key, mut nonce) = ([0; 32], [0; 16], [0; 12]);
        let receiver = browser_key().public_key().to_sec1_point(false);
        let agreement = Hkdf::<Sha256>::new(Some(&AUTH), shared.raw_secret_bytes());
        agreement.expand_multi_info(&[b"WebPush: info\0", receiver.as_bytes(), sender], &mut secret).unwrap();
        let content = Hkdf::<Sha256>::new(Some(salt), &secret);
        content.expand(b"Content-Encoding: aes128gcm\0", &mut key).unwrap();
        content.expand(b"Content-Encoding: nonce\0", &mut nonce).unwrap();
        let plain = Aes128Gcm::new(&key.into()).decrypt(&nonce.into(), record).unwrap();
        serde_json::from_slice(plain.strip_suffix(&[2]).unwrap()).unwrap()
    }

    /// Returns the payload.
    pub fn answer(mut self, status: u16) -> Value {
        write!(self.socket, "HTTP/1.1 {status} \r\nlocation: /moved\r\ncontent-length: 0\r\n\r\n").unwrap();
        self.socket.flush().unwrap();
        self.payload()
    }
}

fn header<'a>(head: &'a str, name: &str) -> Option<&'a str> {
    head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
}
