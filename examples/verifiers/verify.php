<?php
// Checks Postern's signatures. Keep the function for your webhook's profile.
// $body is the raw bytes: file_get_contents('php://input').

namespace Postern;

/** $signature is X-MLND-Signature. */
function verifyMailland(string $secret, string $body, ?string $signature, ?int $now = null): bool
{
    $parts = explode(',', $signature ?? '');
    $time = str_starts_with($parts[0], 't=') ? substr($parts[0], 2) : '';
    return isFresh($time, $now) && anyEqual($parts, 'v1=' . bin2hex(sign($secret, "$time.$body")));
}

/** $signature is X-SendHQ-Signature. */
function verifySendhq(string $secret, string $body, ?string $signature): bool
{
    return hash_equals(bin2hex(sign($secret, $body)), $signature ?? '');
}

/** $id, $time and $signature are webhook-id, webhook-timestamp and webhook-signature. */
function verifyStandard(string $secret, string $body, ?string $id, ?string $time, ?string $signature, ?int $now = null): bool
{
    $key = base64_decode(substr($secret, strlen('whsec_')));
    $expected = 'v1,' . base64_encode(sign($key, "$id.$time.$body"));
    return isFresh($time ?? '', $now) && anyEqual(explode(' ', $signature ?? ''), $expected);
}

function sign(string $key, string $text): string
{
    if ($key === '') {
        throw new \InvalidArgumentException('The webhook secret is not set');
    }
    return hash_hmac('sha256', $text, $key, true);
}

function isFresh(string $time, ?int $now): bool
{
    return preg_match('/\A\d{1,12}\z/', $time) && abs(($now ?? time()) - (int) $time) <= 300;
}

function anyEqual(array $candidates, string $expected): bool
{
    return array_filter($candidates, fn ($candidate) => hash_equals($expected, $candidate)) !== [];
}
