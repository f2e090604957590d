//! RFC 8291: a payload encrypted for one browser, as a single `aes128gcm` record.

use aes_gcm::{Aes128Gcm, KeyInit, aead::Aead};
use bare_protocol::Bytes;
use hkdf::Hkdf;
use p256::{PublicKey, SecretKey, ecdh, elliptic_curve::sec1::ToSec1Point};
use sha2::Sha256;

const RECORD_BYTES: u32 = 4096;
const LAST_RECORD: u8 = 2;

/// `own` and `salt` must be fresh. `None` if `theirs` is not on the curve.
pub fn seal(payload: &[u8], theirs: &Bytes<65>, auth: &Bytes<16>, own: &SecretKey, salt: Bytes<16>) -> Option<Vec<u8>> {
    let shared = ecdh::diffie_hellman(own.to_nonzero_scalar(), PublicKey::from_sec1_bytes(&theirs.0).ok()?.as_affine());
    let ours = own.public_key().to_sec1_point(false);
    let info = [b"WebPush: info\0", &theirs.0[..], ours.as_bytes()].concat();
    let secret: [u8; 32] = derive(&auth.0, shared.raw_secret_bytes(), &info);
    let key: [u8; 16] = derive(&salt.0, &secret, b"Content-Encoding: aes128gcm\0");
    let nonce: [u8; 12] = derive(&salt.0, &secret, b"Content-Encoding: nonce\0");
    let record = Aes128Gcm::new(&key.into()).encrypt(&nonce.into(), &[payload, &[LAST_RECORD]].concat()[..]).ok()?;
    Some([&salt.0[..], &RECORD_BYTES.to_be_bytes(), &[ours.len() as u8], ours.as_bytes(), &record].concat())
}

fn derive<const N: usize>(salt: &[u8], secret: &[u8], info: &[u8]) -> [u8; N] {
    let mut output = [0; N];
    Hkdf::<Sha256>::new(Some(salt), secret).expand(info, &mut output).expect("a short output");
    output
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_the_example_in_rfc_8291() {
        let theirs = "BCVxsr7N_eNgVRqvHtD0zTZsEc6-VV-JvLexhqUzORcxaOzi6-AYWXvTBHm4bjyPjs7Vd8pZGH6SRpkNtoIAiw4";
        let own: Bytes<32> = "yfWPiYE-n46HLnH0KqZOF1fJJU3MYrct3AELtAQ-oRw".parse().unwrap();
        let sealed = seal(
            b"When I grow up, I want to be a watermelon",
            &theirs.parse().unwrap(),
            &"BTBZMqHH6r4Tts7J_aSIgg".parse().unwrap(),
            &SecretKey::from_slice(&own.0).unwrap(),
            "DGv6ra1nlYgDCS1FRnbzlw".parse().unwrap(),
        );
        let expected = "DGv6ra1nlYgDCS1FRnbzlwAAEABBBP4z9KsN6nGRTbVYI_c7VJSPQTBtkgcy27mlmlMoZIIgDll6e3vCYLocInmYWAmS6Tlz\
                        AC8wEqKK6PBru3jl7A_yl95bQpu6cVPTpK4Mqgkf1CXztLVBSt2Ks3oZwbuwXPXLWyouBWLVWGNWQexSgSxsj_Qulcy4a-fN";
        assert_eq!(sealed.unwrap(), expected.parse::<Bytes<144>>().unwrap().0);
    }
}
