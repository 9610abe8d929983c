import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Instant;
import java.util.Base64;

public class Run {
  public static void main(String[] arguments) throws Exception {
    for (String line : new String(System.in.readAllBytes(), UTF_8).split("\n")) {
      String[] fields = line.split("\t", -1);
      for (int header = 4; header < 7; header++) if (fields[header].isEmpty()) fields[header] = null;
      Instant now = Instant.ofEpochSecond(Long.parseLong(fields[1]));
      String secret = fields[2];
      byte[] body = Base64.getDecoder().decode(fields[3]);
      try {
        System.out.println(switch (fields[0]) {
          case "mailland" -> Verify.mailland(secret, body, fields[4], now);
          case "sendhq" -> Verify.sendhq(secret, body, fields[4]);
          default -> Verify.standard(secret, body, fields[5], fields[6], fields[4], now);
        });
      } catch (IllegalArgumentException error) {
        if (!secret.isEmpty()) throw error;
        System.out.println(false);
      }
    }
  }
}
