//! AES-256-GCM for long texts and files, where the platform's is many times as fast as [`Cipher`].

use std::cell::OnceCell;

use bare_protocol::Iv;

use super::{
    Cipher, outputs,
    platform::{Bulk, BulkCipher},
};
use crate::{Code, Error, Result};

pub async fn seal_bulk(key: &[u8; 32], iv: &Iv, aad: &[u8], plaintext: Vec<u8>) -> Result<Vec<u8>> {
    let sealed = once(BulkCipher::seal, key, iv, aad, plaintext).await;
    sealed.ok_or_else(|| Error::new(Code::BadResponse, "WebCrypto failed to encrypt."))
}

pub fn open_bulk(key: &[u8; 32], iv: &Iv, aad: &[u8], sealed: Vec<u8>) -> impl Future<Output = Option<Vec<u8>>> {
    once(BulkCipher::open, key, iv, aad, sealed)
}

type Operation = fn(&BulkCipher, &Iv, &[u8], &[u8]) -> Bulk;

async fn once(operation: Operation, key: &[u8; 32], iv: &Iv, aad: &[u8], input: Vec<u8>) -> Option<Vec<u8>> {
    let work = operation(&BulkCipher::new(key).await.ok()?, iv, aad, &input);
    // Before the output comes, since the module's memory never shrinks.
    drop(input);
    outputs(vec![work]).await.next()?
}

/// A chat's key, for messages of any length.
pub struct ReadingKey {
    pub cipher: Cipher,
    key: [u8; 32],
    bulk: OnceCell<BulkCipher>,
}

impl ReadingKey {
    /// From keys that lie end to end.
    pub fn all(bytes: &[u8]) -> Vec<Self> {
        bytes
            .as_chunks()
            .0
            .iter()
            .map(|key| Self { cipher: Cipher::new(key), key: *key, bulk: OnceCell::new() })
            .collect()
    }

    pub async fn bulk(&self) -> Result<&BulkCipher> {
        if let Some(bulk) = self.bulk.get() {
            return Ok(bulk);
        }
        let bulk = BulkCipher::new(&self.key).await?;
        Ok(self.bulk.get_or_init(|| bulk))
    }
}

impl std::fmt::Debug for ReadingKey {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("ReadingKey")
    }
}
