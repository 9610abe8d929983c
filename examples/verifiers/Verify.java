import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.time.Instant;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** Checks Postern's signatures. Keep the method for your webhook's profile. The body is the raw bytes. */
public final class Verify {
  /** The signature is X-MLND-Signature, and now is Instant.now(). */
  public static boolean mailland(String secret, byte[] body, String signature, Instant now) {
    if (signature == null || !signature.startsWith("t=")) return false;
    String[] parts = signature.split(",");
    String time = parts[0].substring(2);
    String expected = "v1=" + HexFormat.of().formatHex(sign(secret.getBytes(UTF_8), time + ".", body));
    return isFresh(time, now) && anyEqual(expected, parts);
  }

  /** The signature is X-SendHQ-Signature. */
  public static boolean sendhq(String secret, byte[] body, String signature) {
    return signature != null && anyEqual(HexFormat.of().formatHex(sign(secret.getBytes(UTF_8), "", body)), signature);
  }

  /** The three headers are webhook-id, webhook-timestamp and webhook-signature. */
  public static boolean standard(String secret, byte[] body, String id, String time, String signature, Instant now) {
    byte[] key = Base64.getDecoder().decode(secret.replaceFirst("^whsec_", ""));
    String expected = "v1," + Base64.getEncoder().encodeToString(sign(key, id + "." + time + ".", body));
    return signature != null && isFresh(time, now) && anyEqual(expected, signature.split(" "));
  }

  private static byte[] sign(byte[] key, String prefix, byte[] body) {
    try {
      Mac mac = Mac.getInstance("HmacSHA256");
      mac.init(new SecretKeySpec(key, "HmacSHA256")); // Throws if the secret is empty.
      mac.update(prefix.getBytes(UTF_8));
      return mac.doFinal(body);
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  private static boolean isFresh(String time, Instant now) {
    return time != null && time.matches("[0-9]{1,12}") && Math.abs(now.getEpochSecond() - Long.parseLong(time)) <= 300;
  }

  private static boolean anyEqual(String expected, String... candidates) {
    return Arrays.stream(candidates).anyMatch(it -> MessageDigest.isEqual(expected.getBytes(UTF_8), it.getBytes(UTF_8)));
  }
}
