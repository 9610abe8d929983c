using System;
using System.IO;

static class Run
{
    static void Main()
    {
        var input = new StreamReader(Console.OpenStandardInput());
        for (string line; (line = input.ReadLine()) != null;)
        {
            var fields = line.Split('\t');
            for (var header = 4; header < 7; header++) if (fields[header] == "") fields[header] = null;
            var now = DateTimeOffset.FromUnixTimeSeconds(long.Parse(fields[1]));
            var secret = fields[2];
            var body = Convert.FromBase64String(fields[3]);
            try
            {
                if (fields[0] == "mailland") Console.WriteLine(Verify.Mailland(secret, body, fields[4], now));
                else if (fields[0] == "sendhq") Console.WriteLine(Verify.Sendhq(secret, body, fields[4]));
                else Console.WriteLine(Verify.Standard(secret, body, fields[5], fields[6], fields[4], now));
            }
            catch (ArgumentException) when (secret == "")
            {
                Console.WriteLine(false);
            }
        }
    }
}
