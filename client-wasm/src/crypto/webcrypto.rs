//! The primitives in a browser. `native.rs` has the same items.

use bare_protocol::{Iv, PublicKey, read_json};
use js_sys::{Array, JSON, Promise, Reflect, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

use super::{Entropy, KeyMaterial, PrivateJwk};
use crate::{
    Code, Error, Result,
    js::{describe, member, object},
    to_json,
};

#[wasm_bindgen(js_namespace = ["crypto", "subtle"])]
extern "C" {
    #[wasm_bindgen(js_name = importKey)]
    fn import_key(format: &str, data: &JsValue, algorithm: &JsValue, extractable: bool, usages: &Array) -> Promise;
    #[wasm_bindgen(js_name = exportKey)]
    fn export_key(format: &str, key: &JsValue) -> Promise;
    #[wasm_bindgen(js_name = generateKey)]
    fn generate_key(algorithm: &JsValue, extractable: bool, usages: &Array) -> Promise;
    #[wasm_bindgen(js_name = deriveBits)]
    fn derive_bits(algorithm: &JsValue, key: &JsValue, bits: u32) -> Promise;
    fn encrypt(algorithm: &JsValue, key: &JsValue, data: &[u8]) -> Promise;
    fn decrypt(algorithm: &JsValue, key: &JsValue, data: &[u8]) -> Promise;
}

/// The private key and the account secret as non-extractable `CryptoKey`s, which IndexedDB can keep.
#[derive(Clone)]
pub struct Secrets(pub(crate) Array);

impl Secrets {
    pub async fn import(material: &KeyMaterial) -> Result<Self> {
        let jwk = JSON::parse(&to_json(&material.identity)).map_err(failure)?;
        let identity = settle(import_key("jwk", &jwk, &p256(), false, &for_deriving())).await?;
        Ok(Self(Array::of2(&identity, &import_secret(&material.secret.0, "HKDF").await?)))
    }

    pub(super) async fn agree(&self, other: &PublicKey) -> Result<[u8; 32]> {
        derive(&[("name", "ECDH".into()), ("public", import_public(other).await?)], &self.0.get(0)).await
    }

    pub(super) async fn derive(&self, salt: &[u8], info: &str) -> Result<[u8; 32]> {
        let info = bytes(info.as_bytes());
        derive(&[("name", "HKDF".into()), sha256(), ("salt", bytes(salt)), ("info", info)], &self.0.get(1)).await
    }
}

/// The browser draws its own randomness.
pub(super) async fn generate(_: &dyn Entropy) -> Result<PrivateJwk> {
    let pair = settle(generate_key(&p256(), true, &for_deriving())).await?;
    let jwk = settle(export_key("jwk", &Reflect::get(&pair, &"privateKey".into()).map_err(failure)?)).await?;
    let json = String::from(JSON::stringify(&jwk).map_err(failure)?);
    read_json(&json).ok_or_else(|| failure(JsValue::NULL))
}

pub async fn is_on_curve(key: &PublicKey) -> bool {
    import_public(key).await.is_ok()
}

pub(super) async fn pbkdf2(password: &[u8], salt: &[u8], rounds: u32) -> Result<[u8; 32]> {
    let key = import_secret(password, "PBKDF2").await?;
    derive(&[("name", "PBKDF2".into()), sha256(), ("salt", bytes(salt)), ("iterations", rounds.into())], &key).await
}

/// A key for the browser's AES-256-GCM. Each call costs more than with [`Cipher`](super::Cipher), and each byte far less.
pub struct BulkCipher(JsValue);

impl BulkCipher {
    pub async fn new(key: &[u8; 32]) -> Result<Self> {
        let usages = Array::of2(&"encrypt".into(), &"decrypt".into());
        settle(import_key("raw", &bytes(key), &"AES-GCM".into(), false, &usages)).await.map(Self)
    }

    pub fn seal(&self, iv: &Iv, aad: &[u8], plaintext: &[u8]) -> Bulk {
        Bulk(encrypt(&gcm(iv, aad), &self.0, plaintext))
    }

    pub fn open(&self, iv: &Iv, aad: &[u8], sealed: &[u8]) -> Bulk {
        Bulk(decrypt(&gcm(iv, aad), &self.0, sealed))
    }
}

/// Work that is under way, on a copy of its input.
pub struct Bulk(Promise);

/// `None` for each that failed. Waiting for them one by one would cost more than the work.
pub async fn outputs(work: Vec<Bulk>) -> impl Iterator<Item = Option<Vec<u8>>> {
    let promises: Array = work.into_iter().map(|bulk| bulk.0).collect();
    let outcomes = settle(Promise::all_settled(&promises)).await.map_or_else(|_| Array::new(), JsCast::unchecked_into);
    outcomes.into_iter().map(|outcome| {
        Some(member(&outcome, "value"))
            .filter(|value| !value.is_undefined())
            .map(|value| Uint8Array::new(&value).to_vec())
    })
}

fn gcm(iv: &Iv, aad: &[u8]) -> JsValue {
    object(&[("name", "AES-GCM".into()), ("iv", bytes(&iv.0)), ("additionalData", bytes(aad))])
}

fn import_public(key: &PublicKey) -> impl Future<Output = Result<JsValue>> {
    settle(import_key("raw", &bytes(&key.to_sec1()), &p256(), false, &Array::new()))
}

fn import_secret(secret: &[u8], algorithm: &str) -> impl Future<Output = Result<JsValue>> {
    settle(import_key("raw", &bytes(secret), &algorithm.into(), false, &for_deriving()))
}

async fn derive(algorithm: &[(&str, JsValue)], key: &JsValue) -> Result<[u8; 32]> {
    let bits = settle(derive_bits(&object(algorithm), key, 256)).await?;
    Uint8Array::new(&bits).to_vec().try_into().map_err(|_| failure(bits))
}

async fn settle(promise: Promise) -> Result<JsValue> {
    JsFuture::from(promise).await.map_err(failure)
}

/// Every key that WebCrypto can refuse came from the server.
fn failure(cause: JsValue) -> Error {
    Error::new(Code::BadResponse, format!("WebCrypto refused a key ({}).", describe(&cause)))
}

fn bytes(bytes: &[u8]) -> JsValue {
    Uint8Array::from(bytes).into()
}

fn p256() -> JsValue {
    object(&[("name", "ECDH".into()), ("namedCurve", "P-256".into())])
}

fn sha256() -> (&'static str, JsValue) {
    ("hash", "SHA-256".into())
}

fn for_deriving() -> Array {
    Array::of1(&"deriveBits".into())
}
