<?php
require __DIR__ . '/verify.php';

foreach (file('php://stdin', FILE_IGNORE_NEW_LINES) as $line) {
    [$profile, $now, $secret, $base64, $signature, $id, $time] = explode("\t", $line);
    $body = base64_decode($base64);
    try {
        $valid = match ($profile) {
            'mailland' => Postern\verifyMailland($secret, $body, $signature ?: null, (int) $now),
            'sendhq' => Postern\verifySendhq($secret, $body, $signature ?: null),
            'standard' => Postern\verifyStandard($secret, $body, $id ?: null, $time ?: null, $signature ?: null, (int) $now),
        };
    } catch (InvalidArgumentException $error) {
        $valid = $secret === '' ? false : throw $error;
    }
    echo json_encode($valid), "\n";
}
