//! Binary values, spelt in unpadded URL-safe base64.

use std::{fmt, str::FromStr};

use base64_simd::{AsOut, URL_SAFE_NO_PAD};

use crate::Malformed;

/// Exactly `N` bytes. Some are secrets, so `Debug` shows none.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Bytes<const N: usize>(pub [u8; N]);

/// The nonce of one AES-GCM sealing.
pub type Iv = Bytes<12>;
/// The only password-derived key that reaches the server.
pub type AuthKey = Bytes<32>;
/// A login token.
pub type Token = Bytes<32>;

impl<const N: usize> FromStr for Bytes<N> {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        let mut bytes = [0; N];
        // The length comes first, because the decoder panics if its output does not fit.
        let is_right = text.len() == URL_SAFE_NO_PAD.encoded_length(N)
            && URL_SAFE_NO_PAD.decode(text.as_bytes(), bytes.as_mut_slice().as_out()).is_ok();
        is_right.then_some(Self(bytes)).ok_or(Malformed("expected unpadded URL-safe base64 of the right length"))
    }
}

impl<const N: usize> fmt::Display for Bytes<N> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&URL_SAFE_NO_PAD.encode_to_string(self.0))
    }
}

impl<const N: usize> fmt::Debug for Bytes<N> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "[{N} bytes]")
    }
}

serde_as_text!(Bytes<N>, const N);

/// AES-GCM output: the ciphertext, then its tag.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ciphertext(Vec<u8>);

impl Ciphertext {
    /// The length of the tag, and so the least length of the whole.
    pub const TAG_BYTES: usize = 16;

    /// Ciphertext and tag.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }
}

impl TryFrom<Vec<u8>> for Ciphertext {
    type Error = Malformed;

    fn try_from(bytes: Vec<u8>) -> Result<Self, Malformed> {
        if bytes.len() < Self::TAG_BYTES {
            Err(Malformed("a ciphertext has at least 16 bytes"))
        } else {
            Ok(Self(bytes))
        }
    }
}

impl FromStr for Ciphertext {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        URL_SAFE_NO_PAD.decode_to_vec(text).map_err(|_| Malformed("expected unpadded URL-safe base64"))?.try_into()
    }
}

serde_as_text!(Ciphertext; |value| &URL_SAFE_NO_PAD.encode_to_string(&value.0));
