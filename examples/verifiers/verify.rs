//! Checks Postern's signatures. Keep the function for your webhook's profile.
//! `body` is the raw bytes, and `now` is Unix time in seconds.
//!
//! cargo add hmac@0.12 sha2@0.10 data-encoding@2 subtle@2

use data_encoding::BASE64;
use hmac::{digest::Output, Hmac, Mac};
use sha2::Sha256;
use subtle::ConstantTimeEq;

/// `signature` is X-MLND-Signature.
pub fn mailland(secret: &str, body: &[u8], signature: &str, now: u64) -> bool {
    let (time, rest) = signature.strip_prefix("t=").and_then(|it| it.split_once(',')).unwrap_or_default();
    let expected = format!("v1={:x}", sign(secret.as_bytes(), &format!("{time}."), body));
    !secret.is_empty() && is_fresh(time, now) && rest.split(',').any(|it| equal(it, &expected))
}

/// `signature` is X-SendHQ-Signature.
pub fn sendhq(secret: &str, body: &[u8], signature: &str) -> bool {
    !secret.is_empty() && equal(signature, &format!("{:x}", sign(secret.as_bytes(), "", body)))
}

/// `id`, `time` and `signature` are webhook-id, webhook-timestamp and webhook-signature.
pub fn standard(secret: &str, body: &[u8], id: &str, time: &str, signature: &str, now: u64) -> bool {
    let key = BASE64.decode(secret.trim_start_matches("whsec_").as_bytes()).unwrap_or_default();
    let expected = format!("v1,{}", BASE64.encode(&sign(&key, &format!("{id}.{time}."), body)));
    !key.is_empty() && is_fresh(time, now) && signature.split(' ').any(|it| equal(it, &expected))
}

fn sign(key: &[u8], prefix: &str, body: &[u8]) -> Output<Sha256> {
    let mac = Hmac::<Sha256>::new_from_slice(key).expect("HMAC takes a key of any length");
    mac.chain_update(prefix).chain_update(body).finalize().into_bytes()
}

fn is_fresh(time: &str, now: u64) -> bool {
    matches!(time.parse::<u64>(), Ok(seconds) if seconds.abs_diff(now) <= 300)
}

fn equal(candidate: &str, expected: &str) -> bool {
    candidate.as_bytes().ct_eq(expected.as_bytes()).into()
}
