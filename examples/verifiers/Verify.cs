using System;
using System.Linq;
using System.Security.Cryptography;
using System.Text;

/// <summary>Checks Postern's signatures. Keep the method for your webhook's profile. The body is the raw bytes.</summary>
public static class Verify
{
    /// <summary>The signature is X-MLND-Signature, and now is DateTimeOffset.UtcNow.</summary>
    public static bool Mailland(string secret, byte[] body, string signature, DateTimeOffset now)
    {
        var parts = (signature ?? "").Split(',');
        var time = parts[0].StartsWith("t=", StringComparison.Ordinal) ? parts[0].Substring(2) : "";
        return IsFresh(time, now) && AnyEqual("v1=" + Hex(Sign(Utf8(secret), $"{time}.", body)), parts);
    }

    /// <summary>The signature is X-SendHQ-Signature.</summary>
    public static bool Sendhq(string secret, byte[] body, string signature) =>
        AnyEqual(Hex(Sign(Utf8(secret), "", body)), signature ?? "");

    /// <summary>The three headers are webhook-id, webhook-timestamp and webhook-signature.</summary>
    public static bool Standard(string secret, byte[] body, string id, string time, string signature, DateTimeOffset now)
    {
        var key = Convert.FromBase64String(secret.Replace("whsec_", ""));
        var expected = "v1," + Convert.ToBase64String(Sign(key, $"{id}.{time}.", body));
        return IsFresh(time, now) && AnyEqual(expected, (signature ?? "").Split(' '));
    }

    static byte[] Sign(byte[] key, string prefix, byte[] body)
    {
        if (key.Length == 0) throw new ArgumentException("The webhook secret is not set");
        using (var hmac = new HMACSHA256(key)) return hmac.ComputeHash(Utf8(prefix).Concat(body).ToArray());
    }

    static bool IsFresh(string time, DateTimeOffset now) =>
        long.TryParse(time, out var seconds) && Math.Abs((double)seconds - now.ToUnixTimeSeconds()) <= 300;

    static bool AnyEqual(string expected, params string[] candidates) =>
        candidates.Any(candidate => CryptographicOperations.FixedTimeEquals(Utf8(candidate), Utf8(expected)));

    static byte[] Utf8(string text) => Encoding.UTF8.GetBytes(text);

    static string Hex(byte[] bytes) => string.Concat(bytes.Select(b => b.ToString("x2")));
}
