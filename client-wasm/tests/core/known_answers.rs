//! The known answers of `docs/protocol.md`, which were made independently with WebCrypto.

use bare_client::crypto::{
    Cipher, Identity, KeyMaterial, PasswordKeys, PrivateJwk, Secrets, Wrapping, fingerprint, is_on_curve,
};
use bare_protocol::{BlobText, Bytes, ChatId, Ciphertext, Header, HeldKey, Iv, KeyId, PublicKey, RoomId, RoomKeyId};

use crate::{
    case,
    rig::{Device, dm, nick},
};

const IV: Iv = Bytes([7; 12]);
const PLAINTEXT: &[u8] = br#"{"t":"hi"}"#;
const BLOB: &str = "LmyyCl8AeLQn3JW_aD7BB_VCdQMmAHUNjhe4RIylL-6t0EctrLddviKYsy4hFwIOSFgfMW0otHnP1le-2gDPsTpki9KBkuS9Mqar5mayO\
    wrEihBX3h2n2KLmEXD_tsdo07qLAusrU5Cz0kq41hygWcN1L4wzL2rAWdR4UWxlCq8H0GnBbfaDm255I-kLAfIfrRiz6OWcMZP3Ec3o0ecrwHQzQq-v4vPaK\
    huVpkZEKuL1NVity6reAm4jktU0HdkXoJRWvEYIe_q4bDTkp_6_jP7q9TO42WI53vl0G_1OtB0Vu0By3GVvPupFKpPEUpJs8YFUAF6EijnXjqswZeZKDvev_\
    02m8q-fYkckofOomz6FvOtTp-k4h1c7OJBUsKj9lbwDiQ";

fn bobs_keys() -> KeyMaterial {
    let (x, y) = (
        "VQ9HEAPz35fD31Bqx5f2ch-xoft7j2-D0iRJimXIjiQ".parse().unwrap(),
        "E2CT1wEuUJpzcVy9CwCjzA_0tcAbP_oZarH7MnA2uOY".parse().unwrap(),
    );
    KeyMaterial { identity: PrivateJwk { x, y, d: Bytes([2; 32]), ..Device::keys().identity }, secret: Bytes([0; 32]) }
}

async fn identity(name: &str, keys: &KeyMaterial) -> Identity {
    Identity::new(nick(name), Secrets::import(keys).await.unwrap())
}

fn ciphertext(text: &str) -> Ciphertext {
    text.parse().unwrap()
}

fn sealed(cipher: &Cipher, to: ChatId, from: &str, key_id: KeyId) -> Ciphertext {
    let header = Header { id: "01ARZ3NDEKTSV4RRFFQ69G5FAV".parse().unwrap(), to, from: nick(from), key_id };
    cipher.seal(&IV, header.aad().as_bytes(), PLAINTEXT)
}

fn room_key() -> Wrapping {
    Wrapping { room: RoomId::new([4; 16]), key_id: RoomKeyId::new([5; 16]) }
}

#[case]
async fn a_decomposed_password_gives_the_auth_key_and_opens_the_blob() {
    let rounds = 600_000.try_into().unwrap();
    let keys = PasswordKeys::derive(nick("alice"), "cafe\u{301} correct horse", rounds).await.unwrap();
    assert_eq!(keys.auth_key.to_string(), "h9OsOEHVvw8A6N8DFOw2lnNDCe_ZX4DlG17Cx36VEi8");

    let opened = keys.open(&BlobText::new(rounds, IV, ciphertext(BLOB))).unwrap();
    assert_eq!(
        (opened.public_key(), opened.identity.d, opened.secret),
        (Device::keys().public_key(), Bytes([1; 32]), Bytes([3; 32]))
    );
    assert_eq!(keys.open(&keys.seal(&opened, IV)).unwrap().secret, opened.secret);
    assert!(keys.open(&BlobText::new(700_000.try_into().unwrap(), IV, ciphertext(BLOB))).is_err(), "its rounds differ");
}

#[case]
async fn the_fingerprint_matches() {
    let expected = "256b 1be3 2745 d1d1 c9d4 9121 cc87 bc45 1c4f 2dfa 756d 89b4 c910 afae b625 8ae0";
    assert_eq!(fingerprint(&Device::keys().public_key()), expected);
}

#[case]
async fn both_sides_agree_on_the_direct_message() {
    let (alice, bob) = (Device::keys(), bobs_keys());
    let at_alice = Cipher::new(&identity("alice", &alice).await.dm_key(nick("bob"), &bob.public_key()).await.unwrap());
    let at_bob = Cipher::new(&identity("bob", &bob).await.dm_key(nick("alice"), &alice.public_key()).await.unwrap());
    for cipher in [at_alice, at_bob] {
        assert_eq!(sealed(&cipher, dm("alice"), "bob", KeyId::Dm), ciphertext("aR6AyEmp1Ah63PFa49PlID30qIQpHQH8Lwk"));
    }
}

#[case]
async fn the_wrapped_key_matches_and_unwraps_only_as_addressed() {
    let (alice, bob, what) = (Device::keys(), bobs_keys(), room_key());
    let ct = identity("alice", &alice).await.wrap(what, &[6; 32], (nick("bob"), &bob.public_key()), &IV).await.unwrap();
    assert_eq!(ct, ciphertext("Jxa5MiKh9WwusA10bzIlsqGGs4cyDzkw-UzRUmPfl0kQ7KXgUHIVOuyj59ACrWwO"));

    let (held, bob) = (HeldKey { key_id: what.key_id, from: nick("alice"), iv: IV, ct }, identity("bob", &bob).await);
    assert_eq!(bob.unwrap(what.room, &held, &alice.public_key()).await.unwrap(), Some([6; 32]));
    assert_eq!(bob.unwrap(RoomId::new([9; 16]), &held, &alice.public_key()).await.unwrap(), None);
}

#[case]
async fn the_room_message_matches() {
    let (room, key_id) = (ChatId::Room(room_key().room), KeyId::Room(room_key().key_id));
    assert_eq!(
        sealed(&Cipher::new(&[6; 32]), room, "alice", key_id),
        ciphertext("2d2GFrzFu2aZxGjVCXtyh0JZwBJf0qMAM7Y")
    );
}

#[case]
async fn a_point_off_the_curve_is_refused() {
    let key = Device::keys().public_key();
    assert!(is_on_curve(&key).await && !is_on_curve(&PublicKey { y: key.x, ..key }).await);
}
