//! What a password gives: the key that signs in, and the key that opens the account's blob.

use bare_protocol::{AuthKey, BlobText, Bytes, Iterations, Iv, Nick};

use super::{Cipher, KeyMaterial, hkdf, platform, sha256};
use crate::{Code, Error, Result, from_json, text::nfc, to_json};

pub struct PasswordKeys {
    pub auth_key: AuthKey,
    kek: Cipher,
    iterations: Iterations,
    aad: String,
}

impl PasswordKeys {
    /// Slow on purpose.
    pub async fn derive(nick: Nick, password: &str, iterations: Iterations) -> Result<Self> {
        let salt = sha256(format!("bare-v1:{nick}").as_bytes());
        let master = platform::pbkdf2(nfc(password).as_bytes(), &salt, iterations.get()).await?;
        Ok(Self {
            auth_key: Bytes(hkdf(&master, &[], "bare-auth-v1")),
            kek: Cipher::new(&hkdf(&master, &[], "bare-kek-v1")),
            iterations,
            aad: format!("bare-blob-v1|{nick}"),
        })
    }

    pub fn seal(&self, material: &KeyMaterial, iv: Iv) -> BlobText {
        BlobText::new(self.iterations, iv, self.kek.seal(&iv, self.aad.as_bytes(), to_json(material).as_bytes()))
    }

    pub fn open(&self, blob: &BlobText) -> Result<KeyMaterial> {
        let blob = blob.blob();
        let plaintext = self.kek.open(&blob.iv, self.aad.as_bytes(), blob.ct.as_bytes());
        let material = plaintext.filter(|_| blob.iter == self.iterations);
        let material = material.and_then(|plaintext| from_json(&plaintext));
        material
            .ok_or_else(|| Error::new(Code::BadResponse, "The password does not open the keys that the server gave."))
    }
}
